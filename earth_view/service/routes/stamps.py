"""Routes for the stamps, which all views share."""

from collections.abc import Sequence
from typing import Annotated

from flask import Response
from pydantic import Field

from earth_view.service.api import LARGEST_DOCUMENT, Api
from earth_view.service.replies import created
from earth_view.service.routes.saving import Saved, SavedBody
from earth_view.stamps.collection import Stamps
from earth_view.stamps.models import Stamp, StampChange, StampRequest
from sim.specs import Latitude, Longitude, Model
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import Position


class _Near(Model):
    lat: Latitude | None = None
    lon: Longitude | None = None
    radius: Annotated[float, Field(ge=0, le=100_000)] = 5000.0


def stamp_routes(stamps: Stamps) -> Api:
    api = Api("stamps", "/api/stamps")

    @api.on("GET", "All stamps, or those near a point")
    def listed(query: _Near) -> Sequence[Stamp]:
        if not query.model_fields_set:
            return stamps.list()
        if query.lat is None or query.lon is None:
            raise InvalidInputError("lat and lon: give both")
        return stamps.near(Position(query.lat, query.lon), query.radius)

    @api.on("POST", "Place a stamp", status=201)
    def add(body: StampRequest) -> Annotated[Response, Stamp]:
        stamp = stamps.add(**dict(body))
        return created(stamp, ".read", name=stamp.id)

    @api.on("GET /snapshot", "Save the stamps")
    def snapshot() -> Saved:
        return stamps.snapshot()

    @api.on("PUT /snapshot", "Put saved stamps in place of all", largest=LARGEST_DOCUMENT)
    def restore(body: SavedBody) -> None:
        stamps.restore(body)

    @api.on("POST /snapshot", "Add saved stamps to those that there are")
    def merge(body: SavedBody) -> None:
        stamps.merge(body)

    @api.on("GET /<name>", "A stamp")
    def read(name: str) -> Stamp:
        return stamps.get(name)

    @api.on("PATCH /<name>", "Move, turn, scale or paint a stamp")
    def change(name: str, body: Annotated[bytes, StampChange]) -> Stamp:
        return stamps.change(name, body)

    @api.on("DELETE /<name>", "Remove a stamp")
    def remove(name: str) -> None:
        stamps.remove(name)

    return api
