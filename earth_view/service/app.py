"""The Flask app."""

from collections.abc import Iterable

from flask import Flask, Response, send_from_directory

from earth_view.earth import Earth
from earth_view.resources import PACKS, PAGE
from earth_view.service.crowd_routes import crowd_routes
from earth_view.service.origins import Origins
from earth_view.service.place_routes import place_routes
from earth_view.service.problems import problem_response
from earth_view.service.saving_routes import saving_routes
from earth_view.service.search_routes import search_routes
from earth_view.service.stamp_routes import stamp_routes
from earth_view.service.tile_routes import revalidated, tile_routes
from earth_view.service.view_routes import view_routes
from earth_view.service.views import Views

VIEWS_EXTENSION = "earth_view.views"
# Room for the largest batch of points, written out in full.
_LARGEST_BODY = 8 * 2**20


def create_app(earth: Earth, *, allow_origins: Iterable[str] | str = ()) -> Flask:
    """Every route but the WebSocket, which needs the ASGI server of `earth-view serve`.

    Pages on `allow_origins`, such as `https://example.org`, or `*` for all, may use them too.
    """
    app = Flask(__name__, static_folder=PAGE, static_url_path="/static")
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_BODY
    app.json.sort_keys = False  # type: ignore[attr-defined]
    Origins(allow_origins).guard(app)
    views = app.extensions[VIEWS_EXTENSION] = Views()
    of_views = view_routes(earth, views), crowd_routes(views), saving_routes(views)
    for routes in (
        place_routes(earth),
        search_routes(earth),
        tile_routes(earth),
        stamp_routes(earth.stamps),
        *of_views,
    ):
        app.register_blueprint(routes)
    app.register_error_handler(Exception, problem_response)

    @app.get("/")
    def page() -> Response:
        return send_from_directory(PAGE, "index.html")

    @app.get("/models/<name>")
    def model(name: str) -> Response:
        response = Response(earth.catalogue.model(name), content_type="model/gltf-binary")
        return revalidated(response, response.data)

    @app.get("/api/schemas/<name>")
    def schema(name: str) -> Response:
        return send_from_directory(PACKS / "schemas", name, mimetype="application/schema+json")

    return app
