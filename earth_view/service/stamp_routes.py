"""Routes for the stamps, which all views share."""

from typing import Annotated, Any

from flask import Blueprint, request, url_for
from pydantic import Field

from earth_view.models import Latitude, Longitude
from earth_view.service.saving_routes import saved_body
from earth_view.service.view_routes import json_body
from earth_view.stamps import StampRequest, Stamps
from sim.parsing import parse
from sim.specs import Model
from terrain.frame import Position


class _Near(Model):
    lat: Latitude
    lon: Longitude
    radius: Annotated[float, Field(ge=0, le=100_000)] = 5000.0


def stamp_routes(stamps: Stamps) -> Blueprint:
    routes = Blueprint("stamps", __name__, url_prefix="/api/stamps")

    @routes.get("")
    def listed() -> list[dict[str, Any]]:
        near = parse(_Near, request.args.to_dict()) if request.args else None
        found = stamps.near(Position(near.lat, near.lon), near.radius) if near else stamps.list()
        return [stamp.model_dump() for stamp in found]

    @routes.post("")
    def add() -> tuple[dict[str, Any], int, dict[str, str]]:
        stamp = stamps.place(parse(StampRequest, json_body()))
        return stamp.model_dump(), 201, {"Location": url_for(".read", name=stamp.id)}

    @routes.get("/snapshot")
    def snapshot() -> dict[str, Any]:
        return stamps.snapshot()

    @routes.put("/snapshot")
    def restore() -> tuple[str, int]:
        stamps.restore(saved_body())
        return "", 204

    @routes.get("/<name>")
    def read(name: str) -> dict[str, Any]:
        return stamps.get(name).model_dump()

    @routes.patch("/<name>")
    def change(name: str) -> dict[str, Any]:
        return stamps.change(name, json_body()).model_dump()

    @routes.delete("/<name>")
    def remove(name: str) -> tuple[str, int]:
        stamps.remove(name)
        return "", 204

    return routes
