"""A place: its elevation and map sources, from a folder, from options and from the public services."""

import hashlib
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from earth_view.models import GeoPose
from earth_view.places import folders, source_types
from earth_view.places.credits import OPENSTREETMAP, elevation_credits
from earth_view.places.online import choose_online, geocoder
from earth_view.places.source_types import ElevationSource, ElevationTiles, MapSource, Source, VectorTiles
from terrain.caching.stages import code_key
from terrain.elevation.selection import choose_terrain
from terrain.errors import SourceError
from terrain.sources.omissions import Omissions
from terrain.sources.osm.formats import is_fictional, is_map
from terrain.sources.rasters.files import DemFile, open_dem_files, open_remote_dem
from terrain.sources.rasters.reference import HeightUnit
from terrain.sources.remote.fetch import Fetcher, host_of, is_private, is_url
from terrain.sources.remote.ranges import RemoteFile, file_name, remote_version
from terrain.sources.remote.tilesets import TileSet, describe_tiles
from terrain.sources.versions import FileVersion
from water.depth import has_land_and_sea

Location: TypeAlias = str | os.PathLike[str]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceOptions:
    """The sources besides a folder. Each field is the argument of `Earth.open` that has its name."""

    dem: Sequence[str] = ()
    osm: Sequence[str] = ()
    bathymetry: Sequence[str] = ()
    online: bool = False
    dem_unit: Literal["m", "ft"] | None = None
    dem_crs: str | None = None
    raw_dem: bool = False


@dataclass(frozen=True)
class Place:
    """Among sources of one kind, files win over all others, and an earlier one over a later."""

    name: str
    fetcher: Fetcher
    dem_files: tuple[DemFile, ...]
    dem_sources: tuple[ElevationSource, ...]
    raw_dem: bool
    """Its heights are to stand, roofs and treetops and all."""
    osm_files: tuple[FileVersion, ...]
    map_sources: tuple[MapSource, ...]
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
    def map_tiles(self) -> list[TileSet]:
        return [source.tiles for source in self.map_sources if isinstance(source, VectorTiles)]


@dataclass
class _PlaceBuilder:
    fetcher: Fetcher
    options: SourceOptions
    dem_files: list[DemFile] = field(default_factory=list)
    osm_files: list[FileVersion] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    remote_files: list[str] = field(default_factory=list)
    omissions: Omissions = field(default_factory=Omissions)

    @property
    def dem_sources(self) -> tuple[ElevationSource, ...]:
        return tuple(source for source in self.sources if isinstance(source, ElevationSource))

    @property
    def map_sources(self) -> tuple[MapSource, ...]:
        return tuple(source for source in self.sources if isinstance(source, MapSource))

    def add_dem(self, location: str) -> None:
        if not self._add_source(location, ElevationSource):
            self.dem_files += self._rasters(
                location, "elevation", self.options.dem_unit, self.options.dem_crs
            )

    def add_osm(self, location: str) -> None:
        if not self._add_source(location, MapSource):
            if not is_map(path := _file(location, "map")):
                raise SourceError(f"{path.name} is not an OpenStreetMap file or a vector tile set")
            self.osm_files.append(FileVersion.of(path))

    def _add_source(self, location: str, role: type) -> bool:
        for source_type in source_types.SOURCE_TYPES:
            if issubclass(source_type, role) and source_type.accepts(location):
                self.sources.append(source_type.describe(location, self.fetcher))
                return True
        return False

    def add_folder(self, folder: Path, listing: folders.Listing, taken: set[Path]) -> None:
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
                name=folders.name_in(folder, path),
                unit=self.options.dem_unit,
                crs=self.options.dem_crs,
            )
        is_alone = not (self.dem_files or self.dem_sources or self.options.online)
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
    listing = folders.list_folder(folder, found.omissions) if folder else None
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
    if not (found.dem_files or found.dem_sources):
        where = f"no elevation file in {folder.resolve()}" if folder else "no elevation"
        raise SourceError(f"{where}: add a DEM such as a GeoTIFF, .hgt or .asc, or use --dem or --online")
    manifest = folders.read_manifest(folder) if folder else folders.PlaceManifest()
    found.sources.sort(key=lambda source: source_types.SOURCE_TYPES.index(type(source)))
    sources = [(code_key(type(source)), source.location, source.version) for source in found.sources]
    identity = found.remote_files, found.dem_files, found.osm_files, beds, sources, options.raw_dem
    return Place(
        manifest.name or (folder.resolve().name if folder else _name(found)),
        fetcher,
        tuple(found.dem_files),
        found.dem_sources,
        options.raw_dem,
        tuple(found.osm_files),
        found.map_sources,
        beds,
        geocoder() if options.online else None,
        manifest.home,
        _credits(found, manifest, folders.credit_lines(folder) if folder else []),
        hashlib.sha256(repr(identity).encode()).hexdigest(),
        _public_server(found),
        notice,
    )


def _add_online(found: _PlaceBuilder) -> str | None:
    elevation, features = choose_online(found.fetcher)
    found.sources += ElevationTiles(elevation.tiles), VectorTiles(features.tiles)
    notice = " ".join(filter(None, (elevation.notice, features.notice)))
    if notice:
        log.warning("%s", notice)
    return notice or None


def _public_server(found: _PlaceBuilder) -> str | None:
    """An archive or a COG is one file, which its host means to be read in any amount."""
    if found.options.online:
        return found.map_sources[-1].name
    servers = (x.location for x in (*found.dem_sources, *found.map_sources) if not x.is_archive)
    return next((host_of(url) for url in servers if is_url(url) and not is_private(url)), None)


def _file(location: str, role: str) -> Path:
    path = Path(location).resolve()
    if not path.is_file():
        raise SourceError(f"no such {role} file: {location}")
    return path


def _name(found: _PlaceBuilder) -> str:
    return "Earth" if found.options.online else (found.dem_files or found.dem_sources)[0].name


def _credits(found: _PlaceBuilder, manifest: folders.PlaceManifest, notes: list[str]) -> tuple[str, ...]:
    """The manifest's replace only the line that names a file."""
    files = found.dem_files
    required = [*notes, *elevation_credits(file.name for file in files)]
    others = f" and {len(files) - 1} more" if len(files) > 1 else ""
    own = manifest.attribution or [f"Elevation: {file.name}{others}" for file in files[:1] if not required]
    has_map = found.map_sources or not all(is_fictional(Path(x.path)) for x in found.osm_files)
    is_credited = any(OPENSTREETMAP in line for line in own)
    lines = [
        *([OPENSTREETMAP] if has_map and not is_credited else []),
        *own,
        *required,
        *(source.attribution or f"Elevation: {source.name}" for source in found.dem_sources),
        *((source.attribution or "").replace(OPENSTREETMAP, "").strip() for source in found.map_sources),
    ]
    return tuple(dict.fromkeys(filter(None, lines)))
