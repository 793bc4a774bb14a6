"""Where the page, the packs, the cache and the user's data are, in a checkout and in an installed wheel."""

import atexit
import hashlib
import logging
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

from terrain.caching.cache_warnings import warn_of_cache
from terrain.errors import SourceError

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE.parent
# A wheel holds these two inside the package. A checkout has them beside it.
_DATA = PACKAGE if (PACKAGE / "packs").is_dir() else ROOT
PACKS = _DATA / "packs"
PAGE = _DATA / "static" / "dist"


def cache_folder(choice: str | os.PathLike[str] | None) -> Path:
    """In place of one that cannot be written to, a temporary one for as long as this process runs."""
    wanted = choice or os.environ.get("EARTH_VIEW_CACHE") or platformdirs.user_cache_dir("earth-view")
    folder = Path(wanted).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"room")
    except (FileExistsError, NotADirectoryError) as error:
        raise SourceError(f"cannot use {folder} as the cache: it is not a folder") from error
    except OSError as error:
        warn_of_cache(folder, f"it cannot be written to ({error.strerror}), so nothing is kept for next time")
        return _spare_folder()
    return folder.resolve()


def data_folder() -> Path | None:
    """The user's. None if it cannot be written to, as in a container with no home."""
    folder = platformdirs.user_data_path("earth-view")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        log.warning(
            "Stamps and worlds will not outlast this run, since %s cannot be written to (%s):"
            " name a folder with --data",
            folder,
            error.strerror,
        )
        return None
    return folder


@cache
def _spare_folder() -> Path:
    try:
        folder = tempfile.mkdtemp(prefix="earth-view-")
    except OSError as error:
        raise SourceError(
            "there is no room for a cache, nor for a temporary one: name one with --cache"
        ) from error
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()


def cache_key(inputs: str, *builders: Path) -> str:
    """Names what the code in some folders makes of some inputs. Changed code never reads stale results."""
    digest = hashlib.sha256(inputs.encode())
    for path in sorted(path for folder in builders for path in folder.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]
