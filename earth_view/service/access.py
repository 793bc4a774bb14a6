"""Who may use the service. HTTP and the WebSocket both ask here."""

import hmac
import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import urlencode

from flask import Flask, Response, redirect, request
from werkzeug import Request
from werkzeug import Response as Reply
from werkzeug.exceptions import Forbidden, Unauthorized

from earth_view.service.origins import PREFLIGHT, Origins
from terrain.errors import InvalidInputError

TOKEN = "token"
_COOKIE = "earth-view-token"
# A page imports the module, and a load balancer asks, with no way to send a token.
_OPEN_ENDPOINTS = "static", "place.health"
_SOUND_TOKEN = re.compile(r"[\w.~-]{12,200}", re.ASCII)
_HOST = re.compile(r"(\[[^\]]*\]|[^:]*)(:\d*)?")


class Access:
    def __init__(
        self, allow_origins: Iterable[str] | str = (), token: str | None = None, public: bool = False
    ) -> None:
        if token is not None and not _SOUND_TOKEN.fullmatch(token):
            raise InvalidInputError("--token: should be 12 to 200 letters, digits or any of . _ ~ -")
        if token and public:
            raise InvalidInputError("--token and --public: give one or the other")
        self.origins = Origins(allow_origins, trusts_proxy=bool(token or public))
        self.token = token
        self.is_private = not (token or public)
        """To this machine."""

    def check(self, asked: Request, *, needs_token: bool = True) -> None:
        headers = asked.headers
        # Any site can point its own name at 127.0.0.1, and is then its own origin.
        if self.is_private and not is_loopback(host := _host_name(headers.get("Host", ""))):
            raise Forbidden(
                f"Host: {host[:80]} is not this machine: serve other names with --token or --public"
            )
        if not self.origins.admits(asked):
            raise Forbidden(f"Origin: {headers['Origin'][:80]} is not allowed: name it with --allow-origin")
        bearer = headers.get("Authorization", "").partition(" ")[2]
        given = bearer, asked.args.get(TOKEN, ""), asked.cookies.get(_COOKIE, "")
        if self.token and needs_token and not any(map(self._is_token, given)):
            raise Unauthorized(
                "token: send this service's as `Authorization: Bearer TOKEN`, or as ?token=TOKEN"
            )

    def guard(self, app: Flask) -> None:
        @app.before_request
        def refuse_strangers() -> Reply | None:
            self.check(
                request, needs_token=request.method != "OPTIONS" and request.endpoint not in _OPEN_ENDPOINTS
            )
            if request.endpoint == "page" and self.token and self._is_token(request.args.get(TOKEN, "")):
                return self._sign_in(self.token)
            return None

        @app.after_request
        def share(response: Response) -> Response:
            response.vary.add("Origin")
            if request.origin and self.origins.admits(request):
                response.access_control_allow_origin = request.origin
                if request.method == "OPTIONS":
                    response.headers.update(PREFLIGHT)
            return response

    def _is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), (self.token or "").encode())

    def _sign_in(self, token: str) -> Reply:
        """The token moves to a cookie, so that a link copied from the address bar does not give it away."""
        rest = urlencode([x for x in request.args.items(multi=True) if x[0] != TOKEN], safe=",")
        response = redirect(f"./?{rest}".rstrip("?"), 303)
        response.set_cookie(
            _COOKIE,
            token,
            path=request.script_root or "/",
            secure=request.is_secure,
            httponly=True,
            samesite="Lax",
        )
        return response


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host.lower()}".endswith(".localhost")


def _host_name(header: str) -> str:
    return match[1].strip("[]") if (match := _HOST.fullmatch(header)) else ""
