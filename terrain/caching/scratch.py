"""Files in the cache that other processes must not take away while they are in use."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

if sys.platform != "win32":
    import fcntl

_PREFIX = "indexing-"
# In seconds. A new folder is not locked yet, and on Windows none ever is.
_GRACE = 24 * 3600 if sys.platform == "win32" else 10


@contextmanager
def in_use(path: Path) -> Iterator[None]:
    """The system lets go of it if the process is killed."""
    with ExitStack() as stack:
        with suppress(OSError):
            if sys.platform != "win32":
                stack.callback(os.close, handle := os.open(path, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_SH)
        yield


def remove_if_unused(path: Path) -> bool:
    with suppress(OSError), ExitStack() as stack:
        if time.time() - path.stat().st_mtime < _GRACE:
            return False
        if sys.platform != "win32":
            stack.callback(os.close, handle := os.open(path, os.O_RDONLY))
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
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
