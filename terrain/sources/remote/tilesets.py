"""A set of tiles, described once at start so that every worker reads the same one."""

import html
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import mercantile
import numpy as np
import shapely

from terrain.arrays import Geometry
from terrain.errors import SourceError
from terrain.geodesy.mercator import HALF_WORLD, TileGrid, from_degrees, to_degrees
from terrain.layout import PHYSICS_ZOOM
from terrain.sources.remote.archives import Address, Archive, Folder, MBTiles, PMTiles, Template, Withdrawn
from terrain.sources.remote.fetch import Fetcher, host_of, is_url
from terrain.sources.remote.ranges import RemoteVersion, file_name, remote_version
from terrain.sources.versions import FileVersion

# The world runs on past the antimeridian, so that tiles there have ground on both sides.
WORLD = shapely.box(-1.5 * HALF_WORLD, -HALF_WORLD, 1.5 * HALF_WORLD, HALF_WORLD)
_ARCHIVES = (".pmtiles", ".mbtiles")
_VECTOR_FORMATS = ("pbf", "mvt", "application/x-protobuf", "application/vnd.mapbox-vector-tile")
_MOST_LISTED = 20_000
# Five years of weekly releases.
_MOST_TEMPLATES = 260


@dataclass(frozen=True)
class TileSet:
    name: str
    """For messages and credits."""
    location: str
    """A URL template, or an archive's URL or path, or a folder."""
    version: FileVersion | RemoteVersion | None
    zooms: range
    extent: bytes
    """As WKB, in map units."""
    is_vector: bool | None
    attribution: str | None
    layers: frozenset[str]
    """Of a vector set that lists them."""
    earlier: tuple[str, ...] = ()
    """The templates that its TileJSON named before, the latest first."""
    is_withdrawn: bool = False

    @property
    def area(self) -> Geometry:
        return shapely.from_wkb(self.extent)

    @property
    def is_listed(self) -> bool:
        """It is known in advance where it has tiles."""
        return "{z}" not in self.location

    def open(self, fetcher: Fetcher) -> Archive:
        if self.is_listed:
            return _archive(self.location, fetcher, self.version)
        return (Withdrawn if self.is_withdrawn else Template)(self.location, fetcher, self.earlier)

    @contextmanager
    def reading(self, address: Address) -> Iterator[None]:
        """Within it, a `ValueError` says that this tile is damaged."""
        try:
            yield
        except ValueError as error:
            raise SourceError(
                "cannot read tile {}/{}/{} of {}: {}".format(*address, self.name, error)
            ) from error

    @property
    def key(self) -> object:
        """Names its contents."""
        version = self.version.digest if isinstance(self.version, RemoteVersion) else self.version
        return self.location, version, self.zooms, self.extent

    def first_address(self) -> Address:
        """Of the lowest zoom, where it should have a tile."""
        longitude, latitude = to_degrees(shapely.get_coordinates(self.area.point_on_surface())[0])
        x, y, z = mercantile.tile(longitude, latitude, self.zooms[0])
        return z, x, y


def is_tile_set(location: str) -> bool:
    if is_url(location):
        return "{z}" in location or not file_name(location).lower().endswith((".tif", ".tiff"))
    return location.lower().endswith(_ARCHIVES) or next(Folder(Path(location)).addresses(), None) is not None


def describe_tiles(
    location: str, fetcher: Fetcher, *, deepest: int = PHYSICS_ZOOM, timeout: float | None = None
) -> TileSet:
    """`deepest` is the last zoom of a set that does not say."""
    name = host_of(location) if is_url(location) else Path(location).name
    notes: dict[str, Any] = {}
    version: FileVersion | RemoteVersion | None = None
    earlier: tuple[str, ...] = ()
    try:
        if not is_url(location):
            path = Path(location).resolve()
            location, version = str(path), Folder(path).version() if path.is_dir() else FileVersion.of(path)
        elif file_name(location).lower().endswith(".pmtiles"):
            version = remote_version(location, fetcher)
        elif file_name(location).lower().endswith(".mbtiles"):
            raise ValueError("an MBTiles file cannot be read over HTTP: download it, or use PMTiles")
        elif "{z}" not in location:
            notes, location, earlier = _follow_tile_json(location, fetcher, timeout)
        archive = _archive(location, fetcher, version)
        notes |= archive.describe()
        layers = frozenset(layer["id"] for layer in notes.get("vector_layers") or ())
        zooms = int(notes.get("minzoom", 0)), int(notes.get("maxzoom", deepest))
        area = _listed_area(archive) or _declared_area(notes.get("bounds"), max(zooms))
    except (OSError, ValueError, TypeError, KeyError, EOFError, sqlite3.Error) as error:
        raise SourceError(
            f"cannot read the tiles of {name}: {getattr(error, 'strerror', None) or error}"
        ) from error
    is_vector = notes["format"] in _VECTOR_FORMATS if "format" in notes else bool(layers) or None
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
        earlier,
    )


def _archive(location: str, fetcher: Fetcher, version: FileVersion | RemoteVersion | None) -> Archive:
    if version is None:
        return Template(location, fetcher)
    if isinstance(version, RemoteVersion) or location.lower().endswith(".pmtiles"):
        return PMTiles(location, fetcher, version)
    return (
        MBTiles(version)
        if location.lower().endswith(".mbtiles")
        else Folder(Path(location), version.modified)
    )


def _follow_tile_json(
    url: str, fetcher: Fetcher, timeout: float | None
) -> tuple[dict[str, Any], str, tuple[str, ...]]:
    """Its fields, its template, and its earlier ones: some providers move their tiles every week."""

    def parse(data: bytes) -> tuple[dict[str, Any], str]:
        notes = json.loads(data)
        if not (isinstance(notes, dict) and isinstance(notes.get("tiles"), list) and notes["tiles"]):
            raise ValueError("it is not TileJSON, nor is its URL a {z}/{x}/{y} template")
        template = urljoin(url, str(notes["tiles"][0]))
        return notes, template.replace("{y}", "{-y}") if notes.get("scheme") == "tms" else template

    before, key = fetcher.kept(url), f"{url} templates"
    data = fetcher.get(url, parse, refresh=True, timeout=timeout)
    if data is None:
        raise ValueError(f"it has nothing at {file_name(url)}")
    notes, template = parse(data)
    if not (is_url(template) and "{z}" in template):
        raise ValueError("its tiles are not at an http or https URL with {z}, {x} and {y}")
    known = [template, parse(before or data)[1], *json.loads(fetcher.cache.get(key) or "[]")]
    templates = list(dict.fromkeys(known))[:_MOST_TEMPLATES]
    fetcher.cache.put(key, json.dumps(templates).encode())
    return notes, template, tuple(templates[1:])


def _listed_area(archive: Archive) -> Geometry | None:
    """That of its lowest zooms, as many as are quickly listed. Deeper tiles lie within those."""
    first = list(islice(archive.addresses(), _MOST_LISTED))
    addresses = {address for address in first if len(first) < _MOST_LISTED or address[0] < first[-1][0]}
    tops = [(z, x, y) for z, x, y in addresses if (z - 1, x // 2, y // 2) not in addresses]
    if any(z == 0 for z, _, _ in tops):
        return WORLD
    boxes = [_box(address).buffer(1e-3, join_style="mitre") for address in tops]
    return shapely.union_all(boxes).simplify(0.01) if boxes else None


def _box(address: Address) -> Geometry:
    z, x, y = address
    return shapely.box(*TileGrid(mercantile.Tile(x, y, z)).bounds)


def _declared_area(bounds: list[float] | None, zoom: int) -> Geometry:
    """Whole tiles of the last zoom, since some archives declare only the spot that they were cut for."""
    if not bounds or bounds[2] - bounds[0] > 359:
        return WORLD
    size = 2 * HALF_WORLD / 2**zoom
    low, high = from_degrees(np.reshape(bounds, (2, 2))) / size
    return shapely.box(
        *(size * np.floor(low + 0.01)), *(size * np.maximum(np.ceil(high - 0.01), np.floor(low + 0.01) + 1))
    )
