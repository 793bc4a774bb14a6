"""Which other sites' pages may use the service."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

from terrain.errors import InvalidInputError

ANY = "*"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_READING = ("GET", "HEAD")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Content-Type, X-Tile-Distance",
    # In seconds, and the most that Chromium honours.
    "Access-Control-Max-Age": "7200",
}


class Origins:
    def __init__(self, allowed: Iterable[str] | str = ()) -> None:
        self._allowed = frozenset(map(_normalised, [allowed] if isinstance(allowed, str) else allowed))

    def admits(self, origin: str | None, host: str | None, forwarded_host: str | None = None) -> bool:
        """A request without an origin is no page's, and one from the service's own page is always welcome."""
        if origin is None or ANY in self._allowed or origin in self._allowed:
            return True
        return origin.partition("://")[2] in (host, forwarded_host)

    def guard(self, app: Flask) -> None:
        """Answer allowed origins with CORS headers, and let no other change anything."""

        def is_admitted() -> bool:
            return self.admits(*map(request.headers.get, ("Origin", "Host", "X-Forwarded-Host")))

        @app.before_request
        def refuse_strangers() -> None:
            # A browser sends a plain POST without asking first, and hides only the reply.
            if request.method not in _READING and not is_admitted():
                raise Forbidden(f"Origin: {request.origin} is not allowed: name it with --allow-origin")

        @app.after_request
        def share(response: Response) -> Response:
            if self._allowed:
                response.vary.add("Origin")
            if request.origin and is_admitted():
                response.access_control_allow_origin = request.origin
                if request.method == "OPTIONS":
                    response.headers.update(_PREFLIGHT)
            return response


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
