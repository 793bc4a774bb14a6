"""Results that several tiles need are built once for all processes, and kept in the cache."""

import gzip
import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
from numpy.typing import NDArray

from terrain.caching.code import code_digest
from terrain.caching.disk import DiskCache
from terrain.caching.locks import build_lock
from terrain.caching.packing import pack, unpack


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

    def cached(self, name: str) -> bytes | None:
        return self._cache.get(f"{self._key}/{name}") if self._cache else None

    def once(self, name: str, build: Callable[[], bytes]) -> bytes:
        """While one process builds it, the others wait. A build may ask only for earlier stages."""
        if self._cache is None:
            return build()
        with build_lock(self._cache.folder, f"{self._key}/{name}"):
            if (data := self.cached(name)) is None:
                self._cache.put(f"{self._key}/{name}", data := build())
            return data

    def columns(self, name: str, build: Callable[[], Sequence[NDArray[Any]]]) -> Sequence[NDArray[Any]]:
        """`once`, for a result that is some arrays."""
        return unpack(self.once(name, lambda: pack(build()))) if self._cache else build()

    def is_being_built(self, name: str) -> bool:
        """Whether by another process."""
        if self._cache is None:
            return False
        with build_lock(self._cache.folder, f"{self._key}/{name}", wait=False) as is_free:
            return not is_free


def digest_of(*parts: bytes) -> str:
    """A name for a stage by what goes into it."""
    return hashlib.sha256(b"".join(len(part).to_bytes(8) + part for part in parts)).hexdigest()[:32]


def code_key(code: Callable[..., object]) -> str:
    """Name a function or class by its module's code. A script's own is pickled whole, and named by that."""
    return digest_of(cloudpickle.dumps(code), code_digest(code.__module__).encode())


UNCACHED = Stages()
