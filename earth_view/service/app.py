"""The Flask app."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from flask import Flask, Response

from earth_view.api.earth import Earth
from earth_view.runtime.resources import PAGE
from earth_view.service.access import Access
from earth_view.service.api import LARGEST_BODY, LARGEST_DOCUMENT
from earth_view.service.caching import cacheable, finish, keep_for
from earth_view.service.metering import Meter
from earth_view.service.openapi import openapi
from earth_view.service.problems import problem_response
from earth_view.service.quotas import Quotas
from earth_view.service.routes.crowd import crowd_routes
from earth_view.service.routes.packs import pack_routes
from earth_view.service.routes.place import place_routes
from earth_view.service.routes.quota import quota_routes
from earth_view.service.routes.races import race_routes
from earth_view.service.routes.saving import saving_routes
from earth_view.service.routes.sensors import sensor_routes
from earth_view.service.routes.stamps import stamp_routes
from earth_view.service.routes.tiles import tile_routes
from earth_view.service.routes.views import view_routes
from earth_view.service.routes.worlds import world_routes
from earth_view.service.views import Views
from terrain.caching.packing import PARSING
from terrain.errors import InvalidInputError

VIEWS_EXTENSION, ACCESS_EXTENSION = "earth_view.views", "earth_view.access"
METER_EXTENSION = "earth_view.meter"


def create_app(
    earth: Earth,
    *,
    allow_origins: Iterable[str] | str = (),
    token: str | None = None,
    public: bool = False,
    quota: Mapping[str, object] | None = None,
    address_quota: Mapping[str, object] | None = None,
    tile_max_age: int = 0,
) -> Flask:
    """Return a Flask app with the page and every route but the WebSocket, which needs `earth-view serve`.

    It answers only to this machine's own names, unless it has a `token` or is `public`. Pages on
    `allow_origins`, such as `https://example.org`, or `*` for all, may use it too. Caches may keep a tile
    for `tile_max_age` seconds. A public one has quotas for each visitor and for each address, which `quota`
    and `address_quota` change, such as `{"views": 4}`.
    """
    quotas = Quotas.of(quota or {}, address_quota or {}, is_public=public)
    if not (isinstance(tile_max_age, int) and tile_max_age >= 0):
        raise InvalidInputError(f"tile_max_age: should be a whole number of seconds, not {tile_max_age!r}")
    access = Access(allow_origins, token, public)
    meter = Meter(quotas, LARGEST_DOCUMENT) if public else None
    views = Views(earth, meter)
    # Flask compiles each route with `ast`, and kept stamps may be reading their tiles already.
    with PARSING:
        return _routed_app(earth, access, meter, views, tile_max_age)


def _routed_app(earth: Earth, access: Access, meter: Meter | None, views: Views, tile_max_age: int) -> Flask:
    app = Flask(__name__, static_folder=PAGE, static_url_path="/static")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions |= {ACCESS_EXTENSION: access, METER_EXTENSION: meter, VIEWS_EXTENSION: views}
    access.guard(app)
    if meter:
        meter.guard(app)
        meter.budgets.is_clock_running = lambda: views.clock.is_ticking
    app.after_request(finish)
    app.register_error_handler(Exception, problem_response)
    tiles = tile_routes(earth)
    tiles.after_request(lambda response: keep_for(response, tile_max_age, is_shared=not access.token))
    of_views = (
        view_routes(earth, views, access),
        world_routes(views),
        race_routes(earth, views),
        crowd_routes(views),
        saving_routes(views),
    )
    of_visitors = stamp_routes(earth.stamps, meter), quota_routes(meter, views, earth.stamps)
    apis = (
        place_routes(earth, meter is not None),
        sensor_routes(earth, views),
        pack_routes(earth.catalogue),
        tiles,
        *of_views,
        *of_visitors,
    )
    for api in apis:
        app.register_blueprint(api)

    @app.get("/")
    def page() -> Response:
        html = (PAGE / "index.html").read_text("utf-8")
        response = cacheable(html.encode(), "text/html; charset=utf-8")
        response.headers["Content-Security-Policy"] = _policy(html, access)
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    @app.get("/api/openapi.json")
    @cache
    def described() -> dict[str, Any]:
        return openapi(apis)

    return app


def _policy(html: str, access: Access) -> str:
    """Textures come out of a GLB as `blob:` and `data:` addresses."""
    styles = (
        hashlib.sha256(css.encode()).digest() for css in re.findall("<style>(.*?)</style>", html, re.DOTALL)
    )
    rules = {
        "default-src": "'none'",
        "script-src": "'self'",
        # The page's bundle holds the script that decodes tiles.
        "worker-src": "blob:",
        "style-src": " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in styles),
        "img-src": "'self' blob: data:",
        "connect-src": "'self' blob: data:",
        "base-uri": "'none'",
        "form-action": "'none'",
        "frame-ancestors": " ".join(["'self'", *sorted(access.origins.allowed)]),
    }
    return "; ".join(f"{name} {sources}" for name, sources in rules.items())
