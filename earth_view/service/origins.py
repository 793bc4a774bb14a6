"""Which other sites' pages may use the service."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from werkzeug import Request

from terrain.errors import InvalidInputError

ANY = "*"
_DEFAULT_PORTS = {"http": 80, "https": 443}
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-Tile-Distance, X-Visitor-Key",
    # In seconds, and the most that Chromium honours.
    "Access-Control-Max-Age": "7200",
}


class Origins:
    def __init__(self, allowed: Iterable[str] | str, *, trusts_proxy: bool) -> None:
        self._own_names = ["Host", *["X-Forwarded-Host"] * trusts_proxy]
        self.allowed = frozenset(map(_normalised, [allowed] if isinstance(allowed, str) else allowed))

    def admits(self, request: Request) -> bool:
        """A request without an origin is no page's, and one from the service's own page is always welcome."""
        origin, *hosts = map(request.headers.get, ("Origin", *self._own_names))
        return origin is None or bool({ANY, origin} & self.allowed) or origin.partition("://")[2] in hosts


def _normalised(text: str) -> str:
    """As a browser writes it."""
    if text == ANY:
        return text
    try:
        url = urlsplit(text)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
        is_bare = url.path in ("", "/") and not (url.query or url.fragment or url.username)
    except ValueError:
        host, is_bare = "", False
    if not (is_bare and host and ANY not in host and url.scheme in _DEFAULT_PORTS):
        raise InvalidInputError(
            f"--allow-origin: should be a scheme and a host, such as https://example.org, or *, not {text!r}"
        )
    suffix = "" if port in (None, _DEFAULT_PORTS[url.scheme]) else f":{port}"
    return f"{url.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"
