"""Locks between processes, which the system frees if one dies. Windows has none, and only repeats work.

The `filelock` package has neither byte ranges nor locks on the very files and folders that are in use.
"""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextmanager
def build_lock(folder: Path, name: str, *, wait: bool = True) -> Iterator[bool]:
    """Keep other processes from building the same thing meanwhile. Yield whether the lock was had."""
    with ExitStack() as stack:
        is_held = False
        with suppress(OSError):
            if sys.platform != "win32":
                handle, byte = _lock_file(folder), zlib.crc32(name.encode())
                fcntl.lockf(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, byte)
                stack.callback(fcntl.lockf, handle, fcntl.LOCK_UN, 1, byte)
            is_held = True
        yield is_held


@contextmanager
def in_use(path: Path, *, alone: bool = False) -> Iterator[bool]:
    """Mark a file or folder as in use, and yield whether that worked. `alone` fails if it is so already."""
    with ExitStack() as stack:
        is_held = False
        with suppress(OSError):
            if sys.platform != "win32":
                stack.callback(os.close, handle := os.open(path, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
            is_held = True
        yield is_held


@cache
def _lock_file(folder: Path) -> int:
    """It stays open, since closing it would drop all of this process's locks."""
    return os.open(folder / "stages.lock", os.O_CREAT | os.O_WRONLY, 0o666)
