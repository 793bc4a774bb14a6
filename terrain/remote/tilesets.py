"""A set of tiles, described once at start so that every worker reads the same one."""

import html
import json
import re
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import mercantile
import numpy as np
import shapely

from terrain.arrays import Geometry
from terrain.errors import SourceError
from terrain.layout import PHYSICS_ZOOM
from terrain.mercator import HALF_WORLD, TileGrid, from_degrees
from terrain.remote.archives import Address, Archive, Folder, MBTiles, PMTiles, Template
from terrain.remote.fetch import Fetcher, host_of, is_url
from terrain.remote.ranges import file_name, remote_version

# The world runs on past the antimeridian, so that tiles there have ground on both sides.
WORLD = shapely.box(-1.5 * HALF_WORLD, -HALF_WORLD, 1.5 * HALF_WORLD, HALF_WORLD)
_ARCHIVES = (".pmtiles", ".mbtiles")


@dataclass(frozen=True)
class TileSet:
    name: str
    """For messages and credits."""
    location: str
    """A URL template, or an archive's URL or path, or a folder."""
    version: str
    zooms: range
    extent: bytes
    """As WKB, in map units."""
    is_vector: bool | None
    attribution: str | None
    layers: frozenset[str]
    """Of a vector set that lists them."""

    @property
    def area(self) -> Geometry:
        return shapely.from_wkb(self.extent)

    @property
    def is_listed(self) -> bool:
        """It is known in advance where it has tiles."""
        return "{z}" not in self.location

    def open(self, fetcher: Fetcher) -> Archive:
        return _archive(self.location, fetcher, self.version)


def is_tile_set(location: str) -> bool:
    if is_url(location):
        return "{z}" in location or not file_name(location).lower().endswith((".tif", ".tiff"))
    return location.lower().endswith(_ARCHIVES) or next(Folder(Path(location)).addresses(), None) is not None


def describe_tiles(
    location: str, fetcher: Fetcher, *, deepest: int = PHYSICS_ZOOM, patience: float | None = None
) -> TileSet:
    """`deepest` is the last zoom of a set that does not say."""
    name = host_of(location) if is_url(location) else Path(location).name
    notes: dict[str, Any] = {}
    version = ""
    try:
        if not is_url(location):
            location, stamp = str(Path(location).resolve()), Path(location).stat()
            version = f"{stamp.st_size} {stamp.st_mtime_ns}"
        elif file_name(location).lower().endswith(".pmtiles"):
            version = remote_version(location, fetcher)
        elif file_name(location).lower().endswith(".mbtiles"):
            raise ValueError("an MBTiles file cannot be read over HTTP: download it, or use PMTiles")
        elif "{z}" not in location:
            notes = _tile_json(location, fetcher, patience)
            location = urljoin(location, notes["tiles"][0])
            location = location.replace("{y}", "{-y}") if notes.get("scheme") == "tms" else location
            if not is_url(location):
                raise ValueError("its tiles are not at an http or https URL")
        archive = _archive(location, fetcher, version)
        notes |= archive.describe()
        layers = frozenset(layer["id"] for layer in notes.get("vector_layers", ()))
        listed = set(archive.addresses())
        zooms = [z for z, _, _ in listed] or [
            int(notes.get("minzoom", 0)),
            int(notes.get("maxzoom", deepest)),
        ]
        area = _listed_area(listed) if listed else _declared_area(notes.get("bounds"), max(zooms))
    except (OSError, ValueError, TypeError, KeyError, EOFError, sqlite3.Error) as error:
        raise SourceError(
            f"cannot read the tiles of {name}: {getattr(error, 'strerror', None) or error}"
        ) from error
    is_vector = notes["format"] in ("pbf", "mvt") if "format" in notes else None
    credit = " ".join(html.unescape(re.sub("<[^>]*>", "", str(notes.get("attribution") or ""))).split())
    return TileSet(
        name,
        location,
        version,
        range(min(zooms), max(zooms) + 1),
        area.wkb,
        is_vector,
        credit or None,
        layers,
    )


def _archive(location: str, fetcher: Fetcher, version: str) -> Archive:
    if "{z}" in location:
        return Template(location, fetcher)
    if is_url(location) or location.lower().endswith(".pmtiles"):
        return PMTiles(location, fetcher, version)
    return MBTiles(Path(location)) if location.lower().endswith(".mbtiles") else Folder(Path(location))


def _tile_json(url: str, fetcher: Fetcher, patience: float | None) -> dict[str, Any]:
    def parse(data: bytes) -> dict[str, Any]:
        notes = json.loads(data)
        if not (isinstance(notes, dict) and isinstance(notes.get("tiles"), list) and notes["tiles"]):
            raise ValueError("it is not TileJSON, nor is its URL a {z}/{x}/{y} template")
        return notes

    # Some providers move their tiles with each release.
    data = fetcher.get(url, parse, refresh=True, patience=patience)
    if data is None:
        raise ValueError(f"it has nothing at {file_name(url)}")
    return parse(data)


def _listed_area(addresses: set[Address]) -> Geometry:
    tops = [(z, x, y) for z, x, y in addresses if (z - 1, x // 2, y // 2) not in addresses]
    if any(z == 0 for z, _, _ in tops):
        return WORLD
    boxes = [
        shapely.box(*TileGrid(mercantile.Tile(x, y, z)).bounds).buffer(1e-3, join_style="mitre")
        for z, x, y in tops
    ]
    return shapely.union_all(boxes).simplify(0.01)


def _declared_area(bounds: list[float] | None, zoom: int) -> Geometry:
    """Whole tiles of the last zoom, since some archives declare only the spot that they were cut for."""
    if not bounds or bounds[2] - bounds[0] > 359:
        return WORLD
    size = 2 * HALF_WORLD / 2**zoom
    low, high = from_degrees(np.reshape(bounds, (2, 2))) / size
    return shapely.box(
        *(size * np.floor(low + 0.01)), *(size * np.maximum(np.ceil(high - 0.01), np.floor(low + 0.01) + 1))
    )
