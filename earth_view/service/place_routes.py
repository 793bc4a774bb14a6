"""Routes that ask about the place."""

import math
from typing import Annotated, Any

import numpy as np
from flask import Blueprint, request
from pydantic import Field

import earth_view
from earth_view.earth import Earth
from earth_view.models import MOST_POINTS, Latitude, Longitude
from sim.parsing import parse
from sim.specs import Model


class _At(Model):
    lat: Latitude
    lon: Longitude
    wait: bool = True


class _GroundAt(_At):
    below: float | None = None


class _LaneAt(_At):
    heading: float = 0.0


class _Wait(Model):
    wait: bool = True


class _Points(_Wait):
    points: Annotated[list[tuple[Latitude, Longitude]], Field(max_length=MOST_POINTS)]


class _GroundPoints(_Points):
    below: float | None = None


def place_routes(earth: Earth) -> Blueprint:
    routes = Blueprint("place", __name__, url_prefix="/api")

    def ground(points: list[tuple[float, float]], below: float | None, wait: bool) -> list[dict[str, Any]]:
        found = earth.ground_at(**_columns(points), below=below, wait=wait)
        return [
            {"state": state, "height": height, "surface": surface} if state == "ground" else {"state": state}
            for state, height, surface in zip(
                found.state.tolist(), _millimetres(found.height), found.surface.tolist(), strict=True
            )
        ]

    def water(points: list[tuple[float, float]], wait: bool) -> list[dict[str, Any]]:
        found = earth.water_at(**_columns(points), wait=wait)
        columns = found.state.tolist(), _millimetres(found.height), _millimetres(found.depth)
        return [
            {"state": state}
            | {key: x for key, x in (("height", height), ("depth", depth)) if not math.isnan(x)}
            | ({} if math.isnan(current[0]) else {"current": current})
            for state, height, depth, current in zip(*columns, _millimetres(found.current), strict=True)
        ]

    @routes.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "version": earth_view.__version__}

    @routes.get("/place")
    def place() -> dict[str, Any]:
        about = {"name": earth.name, "bounds": earth.bounds, "home": earth.home.model_dump()}
        has = {"hasSea": earth.has_sea, "hasImagery": earth.imagery is not None}
        return {**about, "attribution": earth.attribution, **has, "notice": earth.notice}

    @routes.get("/types")
    def types() -> list[dict[str, Any]]:
        return [vehicle_type.model_dump() for vehicle_type in earth.catalogue.types.values()]

    @routes.get("/person")
    def person() -> dict[str, Any]:
        return earth.catalogue.person.model_dump()

    @routes.get("/groundHeight")
    def ground_height() -> dict[str, Any]:
        query = parse(_GroundAt, request.args.to_dict())
        return ground([(query.lat, query.lon)], query.below, query.wait)[0]

    @routes.post("/groundHeight")
    def ground_heights() -> dict[str, Any]:
        body = parse(_GroundPoints, request.get_data())
        return {"results": ground(body.points, body.below, _waits(body))}

    @routes.get("/waterAt")
    def water_at() -> dict[str, Any]:
        query = parse(_At, request.args.to_dict())
        return water([(query.lat, query.lon)], query.wait)[0]

    @routes.post("/waterAt")
    def waters_at() -> dict[str, Any]:
        body = parse(_Points, request.get_data())
        return {"results": water(body.points, _waits(body))}

    @routes.get("/nearestLane")
    def nearest_lane() -> dict[str, Any]:
        query = parse(_LaneAt, request.args.to_dict())
        return earth.nearest_lane(latitude=query.lat, longitude=query.lon, heading=query.heading).model_dump()

    return routes


def _waits(body: _Wait) -> bool:
    """A batch takes `wait` in its body or in its query string."""
    return body.wait and parse(_Wait, request.args.to_dict()).wait


def _columns(points: list[tuple[float, float]]) -> dict[str, Any]:
    latitude, longitude = np.reshape(points, (-1, 2)).T
    return {"latitude": latitude, "longitude": longitude}


def _millimetres(heights: Any) -> Any:
    """Rounded, since tiles hold float32, whose further digits are noise."""
    return heights.round(3).tolist()
