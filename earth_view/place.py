"""A place: its elevation and map sources, from a folder, from options and from the public services."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from earth_view.folders import Manifest, credit_lines, list_sources, read_manifest
from earth_view.models import Home
from earth_view.online import choose_online, geocoder
from terrain.elevation.files import DemFile, open_dem_files, open_remote_dem
from terrain.errors import InvalidInputError, SourceError
from terrain.osm.reader import osm_format
from terrain.remote.fetch import Fetcher, is_url
from terrain.remote.ranges import RemoteFile, file_name, remote_version
from terrain.remote.tilesets import TileSet, describe_tiles, is_tile_set
from terrain.vector.schemas import KNOWN_LAYERS

Location: TypeAlias = str | os.PathLike[str]

OSM_CREDIT = "© OpenStreetMap contributors"
# The zoom at which vector tile sets usually end, for one that does not say.
_DEEPEST_MAP = 14


@dataclass(frozen=True)
class Choices:
    """What the user has named besides a folder."""

    dem: Sequence[str] = ()
    osm: Sequence[str] = ()
    bathymetry: Sequence[str] = ()
    online: bool = False
    dem_unit: Literal["m", "ft"] | None = None
    dem_crs: str | None = None


@dataclass(frozen=True)
class Place:
    """Among sources of one kind, files win over tile sets, and an earlier tile set over a later."""

    name: str
    fetcher: Fetcher
    dem_files: tuple[DemFile, ...]
    dem_tiles: tuple[TileSet, ...]
    osm_files: tuple[Path, ...]
    overpass: str | None
    map_tiles: tuple[TileSet, ...]
    bathymetry_files: tuple[DemFile, ...]
    geocoder: str | None
    home: Home | None
    attribution: tuple[str, ...]
    fingerprint: str
    """Changes whenever one of the sources does."""

    @property
    def is_streamed(self) -> bool:
        return bool(self.dem_tiles or self.map_tiles or self.overpass)


@dataclass
class _Found:
    fetcher: Fetcher
    choices: Choices
    dem_files: list[DemFile] = field(default_factory=list)
    dem_tiles: list[TileSet] = field(default_factory=list)
    osm_files: list[Path] = field(default_factory=list)
    map_tiles: list[TileSet] = field(default_factory=list)
    overpass: str | None = None
    stamps: list[str] = field(default_factory=list)

    def add_dem(self, location: str) -> None:
        if is_tile_set(location):
            self.dem_tiles.append(_tiles(location, self.fetcher, is_vector=False))
        else:
            self.dem_files += self.rasters(location, "elevation", self.choices.dem_unit, self.choices.dem_crs)

    def add_osm(self, location: str) -> None:
        if is_url(location) and file_name(location) == "interpreter":
            self.overpass = location
        elif is_url(location) and "{z}" not in location and osm_format(Path(file_name(location))):
            raise InvalidInputError(f"--osm: {file_name(location)} cannot be streamed: download it first")
        elif is_tile_set(location):
            self.map_tiles.append(_tiles(location, self.fetcher, is_vector=True))
        elif osm_format(path := self._file(location, "map")):
            self.osm_files.append(path)
        else:
            raise SourceError(f"{path.name} is not an OpenStreetMap file or a vector tile set")

    def rasters(
        self, location: str, role: str, unit: Literal["m", "ft"] | None = None, crs: str | None = None
    ) -> list[DemFile]:
        if is_url(location):
            version = remote_version(location, self.fetcher)
            self.stamps.append(f"{location} {version}")
            return [
                open_remote_dem(
                    file_name(location), RemoteFile(location, self.fetcher, version), unit=unit, crs=crs
                )
            ]
        return open_dem_files(self._file(location, role), unit=unit, crs=crs)

    def _file(self, location: str, role: str) -> Path:
        path = Path(location).resolve()
        if not path.is_file():
            raise SourceError(f"no such {role} file: {location}")
        self.stamps.append(f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}")
        return path


def find_place(folder: Path | None, fetcher: Fetcher, choices: Choices) -> Place:
    found = _Found(fetcher, choices)
    dems, maps, archives = list_sources(folder) if folder else ([], [], [])
    for archive in map(str, archives):
        (maps if describe_tiles(archive, fetcher).is_vector else dems).append(Path(archive))
    for location in (*choices.dem, *map(str, dems)):
        found.add_dem(location)
    for location in (*choices.osm, *map(str, maps)):
        found.add_osm(location)
    beds = tuple(file for location in choices.bathymetry for file in found.rasters(location, "bathymetry"))
    if choices.online:
        elevation, features = choose_online(fetcher)
        found.dem_tiles.append(elevation)
        found.map_tiles.append(features)
    if not (found.dem_files or found.dem_tiles):
        where = f"no elevation file in {folder.resolve()}" if folder else "no elevation"
        raise SourceError(f"{where}: add a DEM such as a GeoTIFF, .hgt or .asc, or use --dem or --online")
    manifest = read_manifest(folder) if folder else Manifest()
    tiles = [(x.location, x.version, x.zooms, x.extent) for x in (*found.dem_tiles, *found.map_tiles)]
    identity = found.stamps, found.dem_files, beds, tiles, found.overpass
    return Place(
        manifest.name or (folder.resolve().name if folder else _name(found)),
        fetcher,
        tuple(found.dem_files),
        tuple(found.dem_tiles),
        tuple(found.osm_files),
        found.overpass,
        tuple(found.map_tiles),
        beds,
        geocoder() if choices.online else None,
        manifest.home,
        _credits(found, manifest, credit_lines(folder) if folder else []),
        hashlib.sha256(repr(identity).encode()).hexdigest(),
    )


def _tiles(location: str, fetcher: Fetcher, *, is_vector: bool) -> TileSet:
    tiles = (
        describe_tiles(location, fetcher, deepest=_DEEPEST_MAP)
        if is_vector
        else describe_tiles(location, fetcher)
    )
    if tiles.is_vector not in (None, is_vector):
        holds, option = ("map features", "--osm") if tiles.is_vector else ("images", "--dem")
        raise InvalidInputError(f"{tiles.name} holds {holds}: give it to {option}")
    if tiles.layers and tiles.layers.isdisjoint(KNOWN_LAYERS):
        raise SourceError(f"{tiles.name} is not in the OpenMapTiles, Shortbread or Protomaps schema")
    return tiles


def _name(found: _Found) -> str:
    names = [*(file.name for file in found.dem_files), *(tiles.name for tiles in found.dem_tiles)]
    return "Earth" if found.choices.online else names[0]


def _credits(found: _Found, manifest: Manifest, notes: list[str]) -> tuple[str, ...]:
    files = found.dem_files
    others = f" and {len(files) - 1} more" if len(files) > 1 else ""
    own = notes or [f"Elevation: {file.name}{others}" for file in files[:1]]
    has_map = bool(found.osm_files or found.map_tiles or found.overpass)
    lines = [
        *(manifest.attribution or [OSM_CREDIT] * has_map + own),
        *(tiles.attribution or f"Elevation: {tiles.name}" for tiles in found.dem_tiles),
        *((tiles.attribution or "").replace(OSM_CREDIT, "").strip() for tiles in found.map_tiles),
    ]
    return tuple(dict.fromkeys(filter(None, lines)))
