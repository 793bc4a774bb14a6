"""What a place's folder holds."""

import json
import logging
import math
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import charset_normalizer
from pydantic import ValidationError

from earth_view.models import GeoPose
from sim.parsing import describe_errors
from sim.specs import Model
from terrain.errors import SourceError
from terrain.sources.omissions import Omissions, reason_for, suffix_of
from terrain.sources.remote.tilesets import is_tile_set

log = logging.getLogger(__name__)

MANIFEST = "place.json"
MANIFEST_VERSION = 1
_CREDIT_FILES = {"source", "sources", "credits", "attribution"}
_CREDIT_LINE = re.compile(r"\bAttribution:[ \t]*(.+)", re.IGNORECASE)
# A folder that was opened by mistake may hold a whole disk.
_MOST_DEEP_FILES = 2000


class PlaceManifest(Model):
    """The optional `place.json`."""

    version: Literal[1] = 1
    name: str | None = None
    home: GeoPose | None = None
    attribution: list[str] | None = None


class Listing(NamedTuple):
    files: list[Path]
    tile_sets: list[Path]


def list_folder(folder: Path, omissions: Omissions) -> Listing:
    """What lies in it and in its direct subfolders. Data that lies deeper goes into `omissions`."""
    entries, root = _entries(folder), folder.resolve()
    tile_sets = [entry for entry in (root, *entries) if is_tile_set(str(entry))]
    outside = [entry for entry in entries if entry not in tile_sets]
    # The folders of a tile set's zooms are no strays.
    below = [x for x in outside if x.parent != root and x.is_dir() and {x.parent, root}.isdisjoint(tile_sets)]
    deep = (file for entry in below for file in _files_under(entry))
    for file in islice(deep, _MOST_DEEP_FILES):
        if reason_for(file) or suffix_of(file) == ".asc":
            omissions.add(name_in(root, file), "only the folder and its direct subfolders are read")
    for entry in outside:
        if not entry.exists():
            omissions.add(name_in(root, entry), "it is a link to nothing")
    return Listing([entry for entry in outside if entry.is_file()], tile_sets)


def name_in(folder: Path, path: Path) -> str:
    return path.relative_to(folder.resolve()).as_posix()


def read_manifest(folder: Path) -> PlaceManifest:
    path = folder / MANIFEST
    if not path.exists():
        return PlaceManifest()
    text = _text_of(path)
    try:
        fields = json.loads(text)
        if (
            isinstance(fields, dict)
            and isinstance(version := fields.get("version"), int)
            and version > MANIFEST_VERSION
        ):
            raise SourceError(
                f"{path.name} is of version {version}, and this earth-view reads up to version"
                f" {MANIFEST_VERSION}: upgrade earth-view"
            )
        manifest = PlaceManifest.model_validate_json(text)
    except ValidationError as error:
        raise SourceError(f"{path.name}: {describe_errors(error)}") from error
    except (json.JSONDecodeError, RecursionError) as error:
        raise SourceError(f"{path.name} is not valid JSON: {error}") from error
    if manifest.home and abs(heading := manifest.home.heading) > 2 * math.tau:
        advice = f"if it is in degrees, write {math.radians(heading):.4f}"
        log.warning(
            "%s: home.heading is read as radians, and %g is over two turns: %s", path.name, heading, advice
        )
    return manifest


def credit_lines(folder: Path) -> list[str]:
    """The `Attribution:` lines of the folder's notes, other than OpenStreetMap's."""
    notes = [
        f for f in _entries(folder) if f.stem.lower() in _CREDIT_FILES and f.suffix.lower() in (".txt", ".md")
    ]
    lines = [x for path in notes for line in _text_of(path).splitlines() for x in _CREDIT_LINE.findall(line)]
    return [
        line.strip().strip('"').replace("(c)", "©") for line in lines if "openstreetmap" not in line.lower()
    ]


def _text_of(path: Path) -> str:
    try:
        match = charset_normalizer.from_path(
            path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
        ).best()
    except OSError as error:
        raise SourceError(f"cannot read {path.name}: {error.strerror}") from error
    if match is None:
        raise SourceError(f"cannot read {path.name}: save it as UTF-8")
    return str(match)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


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
