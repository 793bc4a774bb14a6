"""Where the page, the packs and the cache are, in a checkout and in an installed wheel."""

import hashlib
import os
from pathlib import Path

import platformdirs

from terrain.errors import SourceError

PACKAGE = Path(__file__).parent
ROOT = PACKAGE.parent
# A wheel holds these two inside the package. A checkout has them beside it.
_DATA = PACKAGE if (PACKAGE / "packs").is_dir() else ROOT
PACKS = _DATA / "packs"
PAGE = _DATA / "static" / "dist"
# For our own processes. At Python's usual 700, collections take a fifth of the time to start.
GC_THRESHOLD = 30_000


def cache_folder(choice: str | os.PathLike[str] | None) -> Path:
    folder = Path(choice or os.environ.get("EARTH_VIEW_CACHE") or platformdirs.user_cache_dir("earth-view"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SourceError(f"cannot use {folder} as the cache: {error.strerror}") from error
    return folder.resolve()


def cache_key(inputs: str, *builders: Path) -> str:
    """Names what the code in some folders makes of some inputs. Changed code never reads stale results."""
    digest = hashlib.sha256(inputs.encode())
    for path in sorted(path for folder in builders for path in folder.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]
