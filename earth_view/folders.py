"""What a place's folder holds."""

import re
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from earth_view.models import Home
from sim.parsing import describe_errors
from sim.specs import Model
from terrain.elevation.files import is_elevation
from terrain.errors import SourceError
from terrain.osm.reader import osm_format
from terrain.remote.tilesets import is_tile_set

MANIFEST = "place.json"
_CREDIT_FILES = {"source", "sources", "credits", "attribution"}
_CREDIT_LINE = re.compile(r"\bAttribution:[ \t]*(.+)", re.IGNORECASE)


class Manifest(Model):
    """The optional `place.json`."""

    version: Literal[1] = 1
    name: str | None = None
    home: Home | None = None
    attribution: list[str] | None = None


def list_sources(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """Elevation files, map files and tile sets."""
    entries = _entries(folder)
    tile_sets = [entry for entry in (folder, *entries) if is_tile_set(str(entry))]
    files = [entry for entry in entries if entry.is_file() and entry not in tile_sets]
    return [f for f in files if is_elevation(f)], [f for f in files if osm_format(f)], tile_sets


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.exists():
        return Manifest()
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise SourceError(f"{path.name}: {describe_errors(error)}") from error
    except (OSError, UnicodeError) as error:
        raise SourceError(f"cannot read {path.name}: {error}") from error


def credit_lines(folder: Path) -> list[str]:
    """The `Attribution:` lines of the folder's notes, other than OpenStreetMap's."""
    notes = [
        f for f in _entries(folder) if f.stem.lower() in _CREDIT_FILES and f.suffix.lower() in (".txt", ".md")
    ]
    lines = [line for path in notes for line in _CREDIT_LINE.findall(path.read_text("utf-8", "replace"))]
    return [
        line.strip().strip('"').replace("(c)", "©") for line in lines if "openstreetmap" not in line.lower()
    ]


def _entries(folder: Path) -> list[Path]:
    """Those of the folder and of its direct subfolders, without hidden ones."""
    if not folder.exists():
        raise SourceError(f"no such folder: {folder}")
    if not folder.is_dir():
        raise SourceError(f"{folder} is a file: give its folder, or give it to --dem or --osm")
    try:
        entries = [entry for entry in folder.resolve().iterdir() if not entry.name.startswith(".")]
        return sorted(
            entries + [inner for entry in entries if entry.is_dir() for inner in entry.glob("[!.]*")]
        )
    except OSError as error:
        raise SourceError(f"cannot read folder {folder}: {error.strerror}") from error
