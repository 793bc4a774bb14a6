"""Files in the cache that other processes must not take away while they are in use."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from terrain.caching.locks import in_use

_PREFIX = "indexing-"
# In seconds. A new folder is not locked yet, and on Windows none ever is.
_GRACE = 24 * 3600 if sys.platform == "win32" else 10


def remove_if_unused(path: Path) -> bool:
    with suppress(OSError), in_use(path, alone=True) as is_unused:
        if is_unused and time.time() - path.stat().st_mtime >= _GRACE:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            return True
    return False


@contextmanager
def scratch_folder(cache: Path) -> Iterator[Path]:
    """In the cache, since the system's temporary folder may be held in memory."""
    with TemporaryDirectory(prefix=_PREFIX, dir=cache) as name, in_use(Path(name)):
        yield Path(name)


def remove_abandoned_scratch(cache: Path) -> None:
    for folder in cache.glob(f"{_PREFIX}*"):
        remove_if_unused(folder)
