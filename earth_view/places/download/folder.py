"""Filling a place's folder, in which nothing appears until everything is there and verified."""

import hashlib
import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from earth_view.places.credits import COPERNICUS, OPENSTREETMAP
from earth_view.places.download.plan import Item, Plan
from earth_view.places.download.transfer import length_of, transfer
from terrain.errors import ChangedError, RefusedError, SourceError, UnavailableError
from terrain.sources.remote.fetch import Fetcher

# Hidden, so that opening the folder does not see it.
STAGING = ".earth-view-download"
_MANIFEST = "place.json"
_CREDITS = (OPENSTREETMAP, *COPERNICUS)
# A second try mends a file that changed meanwhile, or a damaged part from an earlier run.
_TRIES = 2

OnProgress = Callable[[str, int], None]
"""Takes a file's name, and how many of its bytes are there."""


def fill_folder(fetcher: Fetcher, plan: Plan, folder: Path, on_progress: OnProgress) -> None:
    staging = folder / STAGING
    try:
        manifest = _manifest(folder / _MANIFEST, plan.region.name)
        staging.mkdir(parents=True, exist_ok=True)
        wanted = []
        for item in plan.items:
            if _fault(item, folder / item.name):
                wanted.append(item)
            else:
                on_progress(item.name, item.file.size)
        _check_room(staging, sum(item.file.size - length_of(_part(staging, item)) for item in wanted))
        parts = {item.name: _fetch(fetcher, item, staging, on_progress) for item in wanted}
        parts[_MANIFEST] = staging / _MANIFEST
        parts[_MANIFEST].write_text(json.dumps(manifest, ensure_ascii=False, indent=2) + "\n", "utf-8")
        for name, part in parts.items():
            part.replace(folder / name)
        shutil.rmtree(staging)
    except OSError as error:
        raise SourceError(f"cannot write to {folder}: {error.strerror}") from error
    except UnavailableError as error:
        raise UnavailableError(f"{error}; the same command goes on from here") from None


def _fetch(fetcher: Fetcher, item: Item, staging: Path, on_progress: OnProgress) -> Path:
    """A whole and verified file in the staging folder."""
    for is_retry in range(_TRIES):
        if is_retry:
            item = item._replace(file=item.find_again() or item.file)
        part = _part(staging, item)
        for stale in set(staging.glob(f"{item.name}.*.part")) - {part}:
            stale.unlink()
        try:
            transfer(fetcher, item.file, part, partial(on_progress, item.name))
            fault = _fault(item, part)
        except ChangedError as error:
            fault = str(error)
        if not fault:
            return part
        part.unlink(missing_ok=True)
    raise SourceError(f"{item.name} was discarded, since {fault}: try again later")


def _part(staging: Path, item: Item) -> Path:
    return staging / f"{item.name}.{item.file.version}.part"


def _fault(item: Item, path: Path) -> str | None:
    """Why the file at `path` is not the one on the server."""
    if length_of(path) != item.file.size:
        return "its size is wrong"
    if item.file.md5:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False))
        if digest.hexdigest() != item.file.md5:
            return "it does not match its MD5 checksum"
    try:
        if item.check:
            item.check(path)
    except ValueError as error:
        return str(error)
    return None


def _check_room(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise RefusedError(f"{decimal(needed)} are needed in {folder.parent}, and {decimal(free)} are free")


def _manifest(path: Path, name: str) -> dict[str, Any]:
    """What the user has set in an earlier one stays."""
    try:
        kept = json.loads(path.read_bytes()) if path.is_file() else {}
        credits = list(dict.fromkeys([*(kept.get("attribution") or ()), *_CREDITS]))
    except (AttributeError, TypeError, ValueError):
        raise SourceError(f"{path} is not a place's manifest: mend it or remove it") from None
    return {"version": 1, "name": name, **kept, "attribution": credits}
