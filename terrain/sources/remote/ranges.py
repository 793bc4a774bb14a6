"""A file on a host that serves range requests."""

import hashlib
import io
from typing import Any, NamedTuple

import httpx

from terrain.errors import SourceError, UnavailableError
from terrain.sources.remote.fetch import Fetcher, host_of
from terrain.sources.versions import changed

_BLOCK = 64 * 1024
# Its first bytes hold a PMTiles archive's root directory, or a COG's index, so they change when it does.
_HEAD = range(16 * 1024)


class RemoteVersion(NamedTuple):
    digest: str
    """Of its first bytes. It keys the cached ranges, so that those of an older file are not mixed in."""
    etag: str | None


def remote_version(url: str, fetcher: Fetcher) -> RemoteVersion:
    headers = httpx.Headers()
    head = fetcher.get(url, span=_HEAD, refresh=True, inspect=headers.update)
    if head is None:
        raise SourceError(f"{host_of(url)} has no file {file_name(url)}")
    return RemoteVersion(_digest(head), headers.get("ETag"))


def _digest(head: bytes) -> str:
    return hashlib.sha256(head).hexdigest()[:16]


def file_name(url: str) -> str:
    return url.split("?")[0].rstrip("/").rsplit("/", 1)[-1]


class RemoteFile:
    """It is also an `opener` for rasterio."""

    def __init__(self, url: str, fetcher: Fetcher, version: RemoteVersion) -> None:
        self._url = url
        self._fetcher = fetcher
        self._version = version

    def __call__(self, name: str, mode: str = "rb") -> io.RawIOBase:
        return _Reader(self)

    def read_exactly(self, start: int, size: int) -> bytes:
        span, tag = range(start, start + size), self._version.digest
        data = (
            self._fetcher.get(self._url, span=span, tag=tag, inspect=self._check_unchanged) if size else b""
        )
        if data is None or len(data) < size:
            raise UnavailableError(f"{file_name(self._url)} on {host_of(self._url)} is gone or cut short")
        return data

    def _check_unchanged(self, headers: httpx.Headers) -> None:
        """A CDN's servers may each give an ETag of their own, so another is only a reason to look."""
        if self._version.etag is None or headers.get("ETag") != self._version.etag:
            head = self._fetcher.download(self._url, span=_HEAD)
            if head is None or _digest(head) != self._version.digest:
                raise changed(f"{file_name(self._url)} on {host_of(self._url)}")

    @property
    def size(self) -> int:
        return self._fetcher.size_of(self._url, tag=self._version.digest)

    def read(self, start: int, size: int) -> bytes:
        """By whole blocks, so that the cache is asked for the same ranges each time."""
        total = self.size
        firsts = range(start - start % _BLOCK, min(start + size, total), _BLOCK)
        data = b"".join(self.read_exactly(first, min(_BLOCK, total - first)) for first in firsts)
        return data[start % _BLOCK :][:size]


class _Reader(io.RawIOBase):
    def __init__(self, file: RemoteFile) -> None:
        self._file = file
        self._position = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = self._file.size if whence == io.SEEK_END else self._position * (whence == io.SEEK_CUR)
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
