"""Results that several tiles need are built once for all processes, and kept in the cache."""

import gzip
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from terrain.remote.cache import DiskCache

if sys.platform != "win32":
    import fcntl


def compress(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=3, mtime=0)


class Stages:
    """`key` names the code and the sources. Without a cache, each result is built when it is asked for."""

    def __init__(self, cache: DiskCache | None = None, key: str = "") -> None:
        self._cache, self._key = cache, key

    def kept(self, name: str) -> bytes | None:
        return self._cache.get(f"{self._key}/{name}") if self._cache else None

    def once(self, name: str, build: Callable[[], bytes]) -> bytes:
        """While one process builds it, the others wait. A build may ask only for earlier stages."""
        if self._cache is None:
            return build()
        with _turn(self._cache.folder, f"{self._key}/{name}"):
            if (data := self.kept(name)) is None:
                self._cache.put(f"{self._key}/{name}", data := build())
            return data


UNKEPT = Stages()


@contextmanager
def _turn(folder: Path, name: str) -> Iterator[None]:
    """It locks one byte of a file, which the system frees if the process dies."""

    def lock(is_taken: bool) -> None:
        # Without a lock, the work is only done twice.
        with suppress(OSError):
            if sys.platform != "win32":
                action = fcntl.LOCK_EX if is_taken else fcntl.LOCK_UN
                fcntl.lockf(_lock_file(folder), action, 1, zlib.crc32(name.encode()))

    lock(True)
    try:
        yield
    finally:
        lock(False)


@cache
def _lock_file(folder: Path) -> int:
    """It stays open, since closing it would drop all of this process's locks."""
    return os.open(folder / "stages.lock", os.O_CREAT | os.O_WRONLY, 0o666)
