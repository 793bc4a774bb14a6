"""Long downloads, which go on from where they stopped."""

import hashlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import httpx

from terrain.errors import ChangedError, SourceError, UnavailableError
from terrain.sources.remote.fetch import Fetcher, host_of
from terrain.sources.remote.retries import Result, TransientError, with_retries

# In seconds, between attempts. They start over whenever an attempt has got further than those before.
PAUSES = (0.5, 2.0, 5.0, 15.0)
# In seconds. A longer Retry-After is left to the user.
_LONGEST_WAIT = 60.0
# In seconds of silence. A busy mirror stalls for longer than a tile server may.
_TIMEOUT = 30.0


class Download(NamedTuple):
    url: str
    """After redirects."""
    size: int
    validator: str
    """Its strong ETag or its date, or empty if the server gives neither."""
    md5: str | None = None

    @property
    def version(self) -> str:
        """Bytes of different versions are never joined."""
        return hashlib.sha256(repr((self.size, self.validator, self.md5)).encode()).hexdigest()[:16]


def probe(fetcher: Fetcher, url: str) -> Download | None:
    """What the server says of a file when asked for its first byte. None if it is absent."""

    def attempt() -> Download | None:
        with _request(fetcher, url, {"Range": "bytes=0-0"}) as response:
            if response.status_code == 404:
                return None
            if not (size := _size(response)):
                raise SourceError(f"{host_of(url)} has an empty file, or does not tell its size")
            if response.status_code == 206:
                # Reading the byte keeps the connection for the next file.
                response.read()
            return Download(str(response.url), size, _validator(response), _s3_md5(response))

    return _persist(url, attempt)


def transfer(fetcher: Fetcher, file: Download, path: Path, on_progress: Callable[[int], None]) -> None:
    """Add to `path` until it is as long as the file. Raises `ChangedError` or `UnavailableError`."""

    def attempt() -> None:
        start = length_of(path)
        on_progress(start)
        if start >= file.size:
            return
        condition = {"If-Range": file.validator} if file.validator else {}
        with _request(fetcher, file.url, {"Range": f"bytes={start}-", **condition} if start else {}) as reply:
            if reply.status_code == 404 or (_size(reply), _validator(reply)) != (file.size, file.validator):
                raise ChangedError("it changed on the server meanwhile")
            is_rest = reply.status_code == 206
            if is_rest and not reply.headers["Content-Range"].startswith(f"bytes {start}-"):
                raise SourceError(f"{host_of(file.url)} sent another range than was asked for")
            # A server without ranges sends it all again.
            with path.open("ab" if is_rest else "wb") as output:
                for chunk in reply.iter_raw():
                    output.write(chunk)
                    on_progress(output.tell())
        if length_of(path) < file.size:
            raise TransientError("sent only a part of the file")

    _persist(file.url, attempt, lambda: length_of(path))


def length_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _persist(url: str, attempt: Callable[[], Result], progress: Callable[[], int] = int) -> Result:
    try:
        return with_retries(attempt, PAUSES, _LONGEST_WAIT, progress)
    except TransientError as error:
        raise UnavailableError(f"{host_of(url)} {error}") from None


def _request(fetcher: Fetcher, url: str, headers: dict[str, str]) -> AbstractContextManager[httpx.Response]:
    """A reply of 200, 206, 404 or 416. The last means that the file is shorter than it was."""
    return fetcher.stream(url, {**headers, "Accept-Encoding": "identity"}, _TIMEOUT, absent=(404, 416))


def _size(response: httpx.Response) -> int | None:
    """Of the whole file."""
    header = "Content-Length" if response.status_code == 200 else "Content-Range"
    text = response.headers.get(header, "").rpartition("/")[2]
    return int(text) if text.isdecimal() else None


def _validator(response: httpx.Response) -> str:
    etag: str = response.headers.get("ETag", "")
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")


def _s3_md5(response: httpx.Response) -> str | None:
    """S3's ETag is the MD5 of a file that was uploaded in one piece. Other servers' only look like it."""
    found = re.fullmatch(r'"([0-9a-f]{32})"', response.headers.get("ETag", ""))
    return found[1] if found and "x-amz-request-id" in response.headers else None
