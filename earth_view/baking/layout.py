"""What the writer and the reader of an archive agree on. docs/baking.md describes it."""

import gzip
import json
import struct
import zlib
from collections.abc import Iterable, Mapping

import mercantile
import shapely
from pydantic import PositiveInt, TypeAdapter

from earth_view.models import GeoPose
from earth_view.search.entries import NameEntry
from earth_view.tiles.map_queries import BLOCK_ZOOM, Block
from earth_view.tiles.summary import Summary
from sim.specs import Model
from terrain.layout import PHYSICS_ZOOM

# Raise this with any change to this module, to a query block, or to the ground or mesh tile's layout.
# Archives of every earlier version must still open.
FORMAT_VERSION = 4
METADATA_KEY = "earthView"
DEEPEST_ZOOM = PHYSICS_ZOOM
# Query blocks have a zoom to themselves, so that a search through many blocks reads no meshes.
QUERY_ZOOM = DEEPEST_ZOOM + 1
BAKED_PRODUCTS = "ground", "traffic", "mesh", "terrain", "lanes", "graph", "water"
# Archives of version 1 lack these.
OPTIONAL_PARTS = ("ways",)
NAMES_TILE = mercantile.Tile(0, 0, 0)

_CHECKSUM = struct.Struct("<I")
_PART = struct.Struct("<8sI")
_ENTRIES = TypeAdapter(list[NameEntry])


class Metadata(Model):
    version: PositiveInt
    digest: str
    """Of all the bundles."""
    name: str
    attribution: tuple[str, ...]
    home: GeoPose
    has_sea: bool
    footprint: str
    """As WKB in hexadecimal, in map units."""

    @classmethod
    def from_summary(cls, summary: Summary, digest: str) -> "Metadata":
        fields = summary._asdict() | {"footprint": summary.footprint.wkb_hex}
        return cls(version=FORMAT_VERSION, digest=digest, **fields)

    def to_summary(self) -> Summary:
        return Summary(self.name, self.attribution, self.home, shapely.from_wkb(self.footprint), self.has_sea)


def query_tile(block: Block) -> mercantile.Tile:
    """The tile in the block's north-west corner."""
    x, y = (number << (QUERY_ZOOM - BLOCK_ZOOM) for number in block)
    return mercantile.Tile(x, y, QUERY_ZOOM)


def block_of(tile: mercantile.Tile) -> Block:
    return tile.x >> (tile.z - BLOCK_ZOOM), tile.y >> (tile.z - BLOCK_ZOOM)


def zipped(text: str) -> bytes:
    return gzip.compress(text.encode(), mtime=0)


def pack(parts: Mapping[str, bytes]) -> bytes:
    body = b"".join(_PART.pack(name.encode(), len(data)) + data for name, data in sorted(parts.items()))
    return _CHECKSUM.pack(zlib.crc32(body)) + body


def unpack(bundle: bytes) -> dict[str, bytes]:
    """Raises `ValueError` for a damaged bundle."""
    start, parts = _CHECKSUM.size, {}
    if bundle[:start] != _CHECKSUM.pack(zlib.crc32(bundle[start:])):
        raise ValueError("a checksum does not match")
    while start + _PART.size <= len(bundle):
        name, size = _PART.unpack_from(bundle, start)
        start += _PART.size + size
        parts[name.rstrip(b"\0").decode()] = bundle[start - size : start]
    return parts


def pack_names(entries: Iterable[NameEntry]) -> bytes:
    rows = [(result.model_dump(), sorted(forms), *rest) for result, forms, *rest in entries]
    return zipped(json.dumps(rows, separators=(",", ":")))


def unpack_names(data: bytes) -> list[NameEntry]:
    return _ENTRIES.validate_json(gzip.decompress(data))
