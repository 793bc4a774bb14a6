"""A place: the elevation and map files in a folder."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from earth_view.models import Home, describe_errors
from sim.specs import Model
from terrain.elevation.files import DemFile, is_elevation, open_dem_files
from terrain.errors import SourceError
from terrain.osm.reader import osm_format

MANIFEST = "place.json"
_OSM_CREDIT = "© OpenStreetMap contributors"
_CREDIT_FILES = {"source", "sources", "credits", "attribution"}
_CREDIT_LINE = re.compile(r"\bAttribution:[ \t]*(.+)", re.IGNORECASE)


class Manifest(Model):
    """The optional `place.json`."""

    version: Literal[1] = 1
    name: str | None = None
    home: Home | None = None
    attribution: list[str] | None = None


@dataclass(frozen=True)
class Place:
    name: str
    dem_files: tuple[DemFile, ...]
    osm_files: tuple[Path, ...]
    bathymetry_files: tuple[DemFile, ...]
    home: Home | None
    attribution: tuple[str, ...]
    fingerprint: str
    """Changes whenever one of the files does."""

    @classmethod
    def from_folder(cls, folder: Path, bathymetry: Sequence[Path] = ()) -> "Place":
        files = _list_files(folder)
        folder = folder.resolve()
        rasters = [path for path in files if is_elevation(path)]
        dem_files = tuple(file for path in rasters for file in open_dem_files(path))
        if not dem_files:
            raise SourceError(f"no elevation file in {folder}: add a DEM such as a GeoTIFF, .hgt or .asc")
        osm_files = tuple(path for path in files if osm_format(path))
        beds = tuple(file for path in bathymetry for file in _open_bathymetry(path))
        manifest = _read_manifest(folder / MANIFEST)
        stamps = [
            (str(path), path.stat().st_size, path.stat().st_mtime_ns)
            for path in (*rasters, *osm_files, *bathymetry)
        ]
        return cls(
            manifest.name or folder.name,
            dem_files,
            osm_files,
            beds,
            manifest.home,
            tuple(manifest.attribution or _credits(files, dem_files, bool(osm_files))),
            hashlib.sha256(repr((stamps, dem_files, beds)).encode()).hexdigest(),
        )


def _open_bathymetry(path: Path) -> list[DemFile]:
    if not path.is_file():
        raise SourceError(f"no such bathymetry file: {path}")
    if not (files := open_dem_files(path.resolve())):
        raise SourceError(f"no raster in bathymetry file {path}")
    return files


def _list_files(folder: Path) -> list[Path]:
    """The folder's files and those of its direct subfolders, without hidden ones."""
    if not folder.exists():
        raise SourceError(f"no such folder: {folder}")
    if not folder.is_dir():
        raise SourceError(f"{folder} is a file: give the folder that holds the elevation and map files")
    try:
        entries = [entry for entry in folder.resolve().iterdir() if not entry.name.startswith(".")]
        entries += [inner for entry in entries if entry.is_dir() for inner in entry.glob("[!.]*")]
    except OSError as error:
        raise SourceError(f"cannot read folder {folder}: {error.strerror}") from error
    return sorted(entry for entry in entries if entry.is_file())


def _read_manifest(path: Path) -> Manifest:
    if not path.exists():
        return Manifest()
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise SourceError(f"{path.name}: {describe_errors(error)}") from error
    except (OSError, UnicodeError) as error:
        raise SourceError(f"cannot read {path.name}: {error}") from error


def _credits(files: list[Path], dem_files: tuple[DemFile, ...], has_osm: bool) -> list[str]:
    """The `Attribution:` lines of the folder's notes, or else the name of its DEM."""
    notes = [
        path
        for path in files
        if path.stem.lower() in _CREDIT_FILES and path.suffix.lower() in (".txt", ".md")
    ]
    lines = [line for path in notes for line in _CREDIT_LINE.findall(path.read_text("utf-8", "replace"))]
    own = [
        line.strip().strip('"').replace("(c)", "©") for line in lines if "openstreetmap" not in line.lower()
    ]
    others = f" and {len(dem_files) - 1} more" if len(dem_files) > 1 else ""
    return [_OSM_CREDIT] * has_osm + (list(dict.fromkeys(own)) or [f"Elevation: {dem_files[0].name}{others}"])
