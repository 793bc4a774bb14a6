"""Routes that find a position by its name or coordinates, and the names in a tile."""

from typing import Any

from flask import Blueprint, Response, jsonify, request

from earth_view.earth import Earth
from earth_view.search.labels import GROUPS, Label
from sim.parsing import parse
from sim.specs import Model


class _Query(Model):
    q: str


def search_routes(earth: Earth) -> Blueprint:
    routes = Blueprint("search", __name__)

    @routes.get("/api/search")
    def search() -> list[dict[str, Any]]:
        query = parse(_Query, request.args.to_dict())
        return [result.model_dump(exclude_none=True) for result in earth.search(query.q)]

    @routes.get("/tiles/names/<int:z>/<int:x>/<int:y>.geojson")
    def names(z: int, x: int, y: int) -> Response:
        response = jsonify(type="FeatureCollection", features=list(map(_feature, earth.labels(z, x, y))))
        response.content_type = "application/geo+json"
        response.cache_control.no_cache = True
        response.add_etag()
        response.make_conditional(request)
        return response

    return routes


def _feature(label: Label) -> dict[str, Any]:
    fields = label._asdict() | {"group": GROUPS[label.kind], "prominence": round(label.prominence, 2)}
    return {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [fields.pop("longitude"), fields.pop("latitude")]},
        "properties": {name: value for name, value in fields.items() if value is not None},
    }
