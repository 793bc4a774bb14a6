"""Results that several tiles need are built once for all processes, and kept in the cache."""

import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from terrain.caching.code import code_digest
from terrain.caching.disk import DiskCache
from terrain.caching.packing import pack, unpack

if sys.platform != "win32":
    import fcntl


def compress(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=4, mtime=0)


class Stages:
    """`key` names the sources. Without a cache, each result is built when it is asked for."""

    def __init__(self, cache: DiskCache | None = None, key: str = "") -> None:
        self._cache, self._key = cache, key

    def of(self, code: Callable[..., object]) -> "Stages":
        """Return those whose results last until a function's module, or one that it imports, has changed."""
        return Stages(self._cache, f"{self._key}/{code_digest(code.__module__)[:16]}")

    def part(self, name: str) -> "Stages":
        return Stages(self._cache, f"{self._key}/{name}")

    def kept(self, name: str) -> bytes | None:
        return self._cache.get(f"{self._key}/{name}") if self._cache else None

    def once(self, name: str, build: Callable[[], bytes]) -> bytes:
        """While one process builds it, the others wait. A build may ask only for earlier stages."""
        if self._cache is None:
            return build()
        self._lock(name, wait=True)
        try:
            if (data := self.kept(name)) is None:
                self._cache.put(f"{self._key}/{name}", data := build())
            return data
        finally:
            self._unlock(name)

    def columns(self, name: str, build: Callable[[], Sequence[NDArray[Any]]]) -> Sequence[NDArray[Any]]:
        """`once`, for a result that is some arrays."""
        return unpack(self.once(name, lambda: pack(build()))) if self._cache else build()

    def is_being_built(self, name: str) -> bool:
        """Whether by another process."""
        is_free = self._lock(name, wait=False)
        self._unlock(name)
        return not is_free

    def _lock(self, name: str, *, wait: bool) -> bool:
        """It locks one byte of a file, which the system frees if the process dies."""
        if sys.platform == "win32":
            return True
        return self._flock(name, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))

    def _unlock(self, name: str) -> None:
        if sys.platform != "win32":
            self._flock(name, fcntl.LOCK_UN)

    def _flock(self, name: str, action: int) -> bool:
        # Without a lock, the work is only done twice.
        with suppress(OSError):
            if self._cache and sys.platform != "win32":
                byte = zlib.crc32(f"{self._key}/{name}".encode())
                fcntl.lockf(_lock_file(self._cache.folder), action, 1, byte)
            return True
        return False


def digest_of(*parts: bytes) -> str:
    """A name for a stage by what goes into it."""
    return hashlib.sha256(b"".join(len(part).to_bytes(8) + part for part in parts)).hexdigest()[:32]


UNCACHED = Stages()


@cache
def _lock_file(folder: Path) -> int:
    """It stays open, since closing it would drop all of this process's locks."""
    return os.open(folder / "stages.lock", os.O_CREAT | os.O_WRONLY, 0o666)
