"""The route that finds a position by its name or coordinates."""

from typing import Any

from flask import Blueprint, request

from earth_view.earth import Earth
from earth_view.models import parse
from sim.specs import Model


class _Query(Model):
    q: str


def search_routes(earth: Earth) -> Blueprint:
    routes = Blueprint("search", __name__, url_prefix="/api")

    @routes.get("/search")
    def search() -> list[dict[str, Any]]:
        query = parse(_Query, request.args.to_dict())
        return [result.model_dump(exclude_none=True) for result in earth.search(query.q)]

    return routes
