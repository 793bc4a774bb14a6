"""Outgoing HTTP. Every request of the product is made here, so `--offline` holds for them all."""

import ipaddress
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from importlib.metadata import version
from urllib.parse import urlsplit

import httpx

from terrain.caching.disk import DiskCache
from terrain.errors import SourceError, UnavailableError
from terrain.sources.remote.retries import TransientError, with_retries

# In seconds. A server that wants a pause over the longest is not waited for.
_TIMEOUT, _PAUSES, _LONGEST_PAUSE = 10.0, (0.25, 0.5, 1.0), 5.0
# After all attempts have failed, a host is left alone for this long.
_REST = 2.0
# What a server said was absent is asked for again after a week.
_ABSENCE_PERIOD = 7 * 86400
_CONNECTIONS = 4
_ABSENT, _PRESENT = b"-", b"+"

Check = Callable[[bytes], object]
Inspect = Callable[[httpx.Headers], object]


class ForbiddenError(UnavailableError):
    """A 403. S3 and CloudFront also answer so for a key that they lack."""


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_private(url: str) -> bool:
    """Whether its host is this machine, or by its name or address on the same network."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan", ".home.arpa"))


class Fetcher:
    def __init__(self, cache: DiskCache, *, offline: bool = False) -> None:
        self.cache = cache
        self.offline = offline
        self._resting: dict[str, tuple[float, str]] = {}

    def __getstate__(self) -> dict[str, object]:
        return {"cache": self.cache, "offline": self.offline, "_resting": {}}

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(
            headers={"User-Agent": f"earth-view/{version('earth-view')}"},
            timeout=_TIMEOUT,
            follow_redirects=True,
            limits=httpx.Limits(max_connections=_CONNECTIONS),
            # A hook sees each redirect too.
            event_hooks={"request": [self._check_allowed]},
            # A proxy could not reach this machine's loopback.
            mounts={f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")},
        )

    def get(
        self,
        url: str,
        check: Check = bytes,
        *,
        span: range | None = None,
        refresh: bool = False,
        timeout: float | None = None,
        tag: str = "",
        inspect: Inspect | None = None,
    ) -> bytes | None:
        """A body, or the bytes of `span` in it, or None for a 404 or 204. Raises `UnavailableError`.

        A body is kept only if `check` raises no `ValueError` for it, and `inspect` nothing for its headers.
        With `refresh` the cache is only a fallback, also for what the server has lost. With `timeout` there
        is one attempt, of so many seconds. `tag` is added to the cache's key.
        """
        kept = self.cache.get(_key(url, span, tag))
        body = kept[1:] if kept and kept[:1] == _PRESENT else None
        is_stale = kept and body is None and time.time() - float(kept[1:]) > _ABSENCE_PERIOD
        if kept is None or refresh or is_stale:
            try:
                fresh = self.download(url, check, span=span, timeout=timeout, inspect=inspect)
            except UnavailableError:
                if kept is None:
                    raise
            else:
                body = body if fresh is None else fresh
                self.keep(url, body, span, tag)
        return body

    def has_asked(self, url: str) -> bool:
        """Whether the cache has its body, or knows that it has none."""
        return self.cache.get(_key(url)) is not None

    def kept(self, url: str) -> bytes | None:
        """The body, if the cache has one."""
        entry = self.cache.get(_key(url))
        return entry[1:] if entry and entry[:1] == _PRESENT else None

    def keep(self, url: str, body: bytes | None, span: range | None = None, tag: str = "") -> None:
        self.cache.put(
            _key(url, span, tag), _ABSENT + b"%d" % time.time() if body is None else _PRESENT + body
        )

    def download(
        self,
        url: str,
        check: Check = bytes,
        *,
        span: range | None = None,
        timeout: float | None = None,
        inspect: Inspect | None = None,
    ) -> bytes | None:
        """`get`, without the cache."""
        host = host_of(url)
        until, reason = self._resting.get(host, (0.0, ""))
        if time.monotonic() < until:
            raise UnavailableError(reason)
        attempt = partial(self._attempt, url, check, span, timeout or _TIMEOUT, inspect)
        try:
            return with_retries(attempt, () if timeout else _PAUSES, _LONGEST_PAUSE)
        except TransientError as error:
            reason = f"{host} {error}"
            self._resting[host] = time.monotonic() + max(_REST * (not timeout), error.wait), reason
            raise UnavailableError(reason) from None

    @contextmanager
    def stream(
        self, url: str, headers: dict[str, str], timeout: float, absent: Container[int]
    ) -> Iterator[httpx.Response]:
        """One attempt, whose status is 200, 206 or in `absent`. Raises `TransientError` if another may do."""
        try:
            with self._client.stream("GET", url, headers=headers, timeout=timeout) as response:
                status = response.status_code
                if status in (408, 429) or status >= 500:
                    raise TransientError(f"answered {status}", _retry_after(response))
                if status in (200, 206):
                    if "html" in response.headers.get("Content-Type", ""):
                        raise TransientError("sent a web page instead of data")
                elif status not in absent:
                    refusal = ForbiddenError if status == 403 else UnavailableError
                    raise refusal(f"{host_of(url)} answered {status} {response.reason_phrase}")
                yield response
        except httpx.TimeoutException:
            raise TransientError(f"did not answer within {timeout:g} s") from None
        except httpx.HTTPError as error:
            raise TransientError(f"cannot be read: {error}") from None

    def size_of(self, url: str, *, tag: str = "") -> int:
        """From the reply to a range request, which more hosts answer than HEAD."""
        key = f"{url} size {tag}"
        if (kept := self.cache.get(key)) is None:
            try:
                with self._client.stream("GET", url, headers={"Range": "bytes=0-0"}) as response:
                    kept = b"%d" % int(response.headers["Content-Range"].split("/")[1])
            except (httpx.HTTPError, KeyError, ValueError):
                raise UnavailableError(f"{host_of(url)} does not answer a range request") from None
            self.cache.put(key, kept)
        return int(kept)

    def _attempt(
        self, url: str, check: Check, span: range | None, timeout: float, inspect: Inspect | None
    ) -> bytes | None:
        headers = (
            {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"} if span else {}
        )
        with self.stream(url, headers, timeout, absent=(204, 404)) as response:
            if (status := response.status_code) in (204, 404):
                return None
            start = span.start if span and status == 200 else 0
            if span and status == 200 and int(response.headers.get("Content-Length", 2**63)) > span.stop:
                raise SourceError(f"{host_of(url)} does not serve range requests, which this file needs")
            body = response.read()[start:]
        try:
            if span and status == 206 and len(body) != _promised(response):
                raise ValueError("a range was cut short")
            check(body)
        except ValueError as error:
            raise TransientError(f"sent damaged data: {error}") from None
        if inspect:
            inspect(response.headers)
        return body

    def _check_allowed(self, request: httpx.Request) -> None:
        if self.offline and not is_loopback(request.url.host):
            raise UnavailableError(f"{request.url.host} is not contacted when offline")


def _key(url: str, span: range | None = None, tag: str = "") -> str:
    return f"{url} {span or ''} {tag}"


def host_of(url: str) -> str:
    """Messages name only this, since the rest of a URL may hold a key."""
    try:
        return httpx.URL(url).netloc.decode()
    except httpx.InvalidURL as error:
        raise SourceError(f"not a URL: {error}") from None


def _promised(response: httpx.Response) -> int:
    first, last = response.headers.get("Content-Range", "").removeprefix("bytes ").split("/")[0].split("-")
    return int(last) - int(first) + 1


def _retry_after(response: httpx.Response) -> float:
    text = response.headers.get("Retry-After", "0").strip()
    try:
        return (
            float(text) if text.isdigit() else max(parsedate_to_datetime(text).timestamp() - time.time(), 0.0)
        )
    except ValueError:
        return 0.0
