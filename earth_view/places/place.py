"""A place: its elevation and map sources, from a folder, from options and from the public services."""

import hashlib
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from earth_view.models import GeoPose
from earth_view.places.credits import OPENSTREETMAP, elevation_credits
from earth_view.places.folders import (
    Listing,
    PlaceManifest,
    credit_lines,
    list_folder,
    name_in,
    read_manifest,
)
from earth_view.places.online import choose_online, geocoder
from terrain.elevation.selection import choose_terrain
from terrain.errors import InvalidInputError, SourceError
from terrain.sources.omissions import Omissions
from terrain.sources.osm.formats import is_fictional, is_map
from terrain.sources.rasters.files import DemFile, open_dem_files, open_remote_dem
from terrain.sources.rasters.reference import HeightUnit
from terrain.sources.remote.fetch import Fetcher, host_of, is_private, is_url
from terrain.sources.remote.ranges import RemoteFile, file_name, remote_version
from terrain.sources.remote.tilesets import TileSet, describe_tiles, is_tile_set
from terrain.sources.vector.store import check_schema
from terrain.sources.versions import FileVersion
from water.depth import has_land_and_sea

Location: TypeAlias = str | os.PathLike[str]

log = logging.getLogger(__name__)

# The zoom at which vector tile sets usually end, for one that does not say.
_DEEPEST_MAP = 14


@dataclass(frozen=True)
class SourceOptions:
    """What the user has named besides a folder."""

    dem: Sequence[str] = ()
    osm: Sequence[str] = ()
    bathymetry: Sequence[str] = ()
    online: bool = False
    dem_unit: Literal["m", "ft"] | None = None
    dem_crs: str | None = None
    raw_dem: bool = False


@dataclass(frozen=True)
class Place:
    """Among sources of one kind, files win over tile sets, and an earlier tile set over a later."""

    name: str
    fetcher: Fetcher
    dem_files: tuple[DemFile, ...]
    dem_tiles: tuple[TileSet, ...]
    raw_dem: bool
    """Its heights are to stand, roofs and treetops and all."""
    osm_files: tuple[FileVersion, ...]
    overpass: str | None
    map_tiles: tuple[TileSet, ...]
    bathymetry_files: tuple[DemFile, ...]
    geocoder: str | None
    home: GeoPose | None
    attribution: tuple[str, ...]
    fingerprint: str
    """Changes whenever one of the sources does."""
    public_server: str | None
    """The host of one that it streams tiles from, which is neither this machine nor on its network."""
    notice: str | None
    """Why a public source is not the usual one."""

    @property
    def osm_paths(self) -> list[Path]:
        return [Path(file.path) for file in self.osm_files]

    @property
    def is_streamed(self) -> bool:
        return bool(self.dem_tiles or self.map_tiles or self.overpass)


@dataclass
class _PlaceBuilder:
    fetcher: Fetcher
    options: SourceOptions
    dem_files: list[DemFile] = field(default_factory=list)
    dem_tiles: list[TileSet] = field(default_factory=list)
    osm_files: list[FileVersion] = field(default_factory=list)
    map_tiles: list[TileSet] = field(default_factory=list)
    overpass: str | None = None
    remote_files: list[str] = field(default_factory=list)
    omissions: Omissions = field(default_factory=Omissions)

    def add_dem(self, location: str) -> None:
        if is_tile_set(location):
            self.dem_tiles.append(_tiles(location, self.fetcher, is_vector=False))
        else:
            self.dem_files += self._rasters(
                location, "elevation", self.options.dem_unit, self.options.dem_crs
            )

    def add_osm(self, location: str) -> None:
        if is_url(location) and file_name(location) == "interpreter":
            self.overpass = location
        elif is_url(location) and "{z}" not in location and _is_named_as_map(file_name(location)):
            raise InvalidInputError(f"--osm: {file_name(location)} cannot be streamed: download it first")
        elif is_tile_set(location):
            self.map_tiles.append(_tiles(location, self.fetcher, is_vector=True))
        elif is_map(path := _file(location, "map")):
            self.osm_files.append(FileVersion.of(path))
        else:
            raise SourceError(f"{path.name} is not an OpenStreetMap file or a vector tile set")

    def add_folder(self, folder: Path, listing: Listing, taken: set[Path]) -> None:
        """Its sources go under those of the options, which have `taken` some of its files."""
        for archive in map(str, listing.tile_sets):
            (self.add_osm if describe_tiles(archive, self.fetcher).is_vector else self.add_dem)(archive)
        rasters = []
        for path in (path for path in listing.files if path.resolve() not in taken):
            if is_map(path):
                self.osm_files.append(FileVersion.of(path))
            rasters += open_dem_files(
                path,
                self.fetcher.cache.folder,
                self.omissions,
                name=name_in(folder, path),
                unit=self.options.dem_unit,
                crs=self.options.dem_crs,
            )
        is_alone = not (self.dem_files or self.dem_tiles or self.options.online)
        self.dem_files += choose_terrain(rasters, self.omissions, is_alone=is_alone)

    def beds(self, location: str) -> list[DemFile]:
        """The options for a DEM apply only to one that cannot do without, since GEBCO needs neither."""
        try:
            return self._rasters(location, "bathymetry", None, None)
        except SourceError:
            if not (self.options.dem_unit or self.options.dem_crs):
                raise
            return self._rasters(location, "bathymetry", self.options.dem_unit, self.options.dem_crs)

    def _rasters(self, location: str, role: str, unit: HeightUnit | None, crs: str | None) -> list[DemFile]:
        if is_url(location):
            version = remote_version(location, self.fetcher)
            self.remote_files.append(f"{location} {version.digest}")
            opener = RemoteFile(location, self.fetcher, version)
            return [open_remote_dem(file_name(location), opener, unit=unit, crs=crs)]
        path, omissions = _file(location, role), Omissions()
        files = open_dem_files(path, self.fetcher.cache.folder, omissions, unit=unit, crs=crs)
        files = choose_terrain(files, omissions, is_alone=True) if len(files) > 1 else files
        if not files:
            raise SourceError(f"no {role} in {'; '.join(omissions.lines()) or path.name}")
        omissions.report()
        return files


def find_place(
    folder: Path | None, fetcher: Fetcher, options: SourceOptions, imagery: str | None = None
) -> Place:
    found = _PlaceBuilder(fetcher, options)
    listing = list_folder(folder, found.omissions) if folder else None
    for location in options.dem:
        found.add_dem(location)
    for location in options.osm:
        found.add_osm(location)
    beds = tuple(file for location in options.bathymetry for file in found.beds(location))
    if folder and listing:
        # A survey of the bed is no land, but a model such as GEBCO is both.
        depths = [file.versions[0].path for file in beds if file.versions and not has_land_and_sea(file)]
        named = (*options.dem, *options.osm, *depths, *filter(None, [imagery]))
        found.add_folder(folder, listing, {Path(x).resolve() for x in named if not is_url(x)})
    found.omissions.report()
    notice = _add_online(found) if options.online else None
    if not (found.dem_files or found.dem_tiles):
        where = f"no elevation file in {folder.resolve()}" if folder else "no elevation"
        raise SourceError(f"{where}: add a DEM such as a GeoTIFF, .hgt or .asc, or use --dem or --online")
    manifest = read_manifest(folder) if folder else PlaceManifest()
    tiles = [tiles.key for tiles in (*found.dem_tiles, *found.map_tiles)]
    identity = (
        found.remote_files,
        found.dem_files,
        found.osm_files,
        beds,
        tiles,
        found.overpass,
        options.raw_dem,
    )
    return Place(
        manifest.name or (folder.resolve().name if folder else _name(found)),
        fetcher,
        tuple(found.dem_files),
        tuple(found.dem_tiles),
        options.raw_dem,
        tuple(found.osm_files),
        found.overpass,
        tuple(found.map_tiles),
        beds,
        geocoder() if options.online else None,
        manifest.home,
        _credits(found, manifest, credit_lines(folder) if folder else []),
        hashlib.sha256(repr(identity).encode()).hexdigest(),
        _public_server(found),
        notice,
    )


def _add_online(found: _PlaceBuilder) -> str | None:
    elevation, features = choose_online(found.fetcher)
    found.dem_tiles.append(elevation.tiles)
    found.map_tiles.append(features.tiles)
    notice = " ".join(filter(None, (elevation.notice, features.notice)))
    if notice:
        log.warning("%s", notice)
    return notice or None


def _public_server(found: _PlaceBuilder) -> str | None:
    """An archive or a COG is one file, which its host means to be read in any amount."""
    if found.options.online:
        return found.map_tiles[-1].name
    servers = [tiles.location for tiles in (*found.dem_tiles, *found.map_tiles) if not tiles.is_listed]
    return next((host_of(url) for url in (*servers, found.overpass) if url and not is_private(url)), None)


def _file(location: str, role: str) -> Path:
    path = Path(location).resolve()
    if not path.is_file():
        raise SourceError(f"no such {role} file: {location}")
    return path


def _is_named_as_map(name: str) -> bool:
    return not {".osm", ".pbf", ".o5m"}.isdisjoint(Path(name.lower()).suffixes)


def _tiles(location: str, fetcher: Fetcher, *, is_vector: bool) -> TileSet:
    tiles = (
        describe_tiles(location, fetcher, deepest=_DEEPEST_MAP)
        if is_vector
        else describe_tiles(location, fetcher)
    )
    if tiles.is_vector not in (None, is_vector):
        holds, option = ("map features", "--osm") if tiles.is_vector else ("images", "--dem")
        raise InvalidInputError(f"{tiles.name} holds {holds}: give it to {option}")
    if is_vector:
        check_schema(tiles, fetcher)
    return tiles


def _name(found: _PlaceBuilder) -> str:
    names = [*(file.name for file in found.dem_files), *(tiles.name for tiles in found.dem_tiles)]
    return "Earth" if found.options.online else names[0]


def _credits(found: _PlaceBuilder, manifest: PlaceManifest, notes: list[str]) -> tuple[str, ...]:
    """The manifest's replace only the line that names a file."""
    files = found.dem_files
    required = [*notes, *elevation_credits(file.name for file in files)]
    others = f" and {len(files) - 1} more" if len(files) > 1 else ""
    own = manifest.attribution or [f"Elevation: {file.name}{others}" for file in files[:1] if not required]
    has_map = (
        found.map_tiles or found.overpass or not all(is_fictional(Path(x.path)) for x in found.osm_files)
    )
    is_credited = any(OPENSTREETMAP in line for line in own)
    lines = [
        *([OPENSTREETMAP] if has_map and not is_credited else []),
        *own,
        *required,
        *(tiles.attribution or f"Elevation: {tiles.name}" for tiles in found.dem_tiles),
        *((tiles.attribution or "").replace(OPENSTREETMAP, "").strip() for tiles in found.map_tiles),
    ]
    return tuple(dict.fromkeys(filter(None, lines)))
