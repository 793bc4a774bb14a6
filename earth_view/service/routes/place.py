"""Routes that ask about the place."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import earth_view
from earth_view.api.earth import Earth
from earth_view.api.routes import RouteQuery, find_route
from earth_view.catalogue.catalogue import MODES
from earth_view.models import MOST_POINTS, NearestLane
from earth_view.search import SearchResult
from earth_view.service.api import Api
from earth_view.service.replies import GroundReply, Grounds, Health, PlaceInfo, RouteFeature, WaterAt, Waters
from sim.kinds.registry import vehicle_kinds
from sim.specs import Heading, Latitude, Longitude, Model


class _At(Model):
    lat: Latitude
    lon: Longitude
    wait: bool = True


class _GroundAt(_At):
    below: float | None = None


class _LaneAt(_At):
    heading: Heading = 0.0


class _SearchQuery(Model):
    q: str
    lat: Latitude | None = None
    lon: Longitude | None = None


class _Wait(Model):
    wait: bool = True


class Points(_Wait):
    points: Annotated[list[tuple[Latitude, Longitude]], Field(max_length=MOST_POINTS)]


class GroundPoints(Points):
    below: float | None = None


def place_routes(earth: Earth, has_quotas: bool) -> Api:
    api = Api("place", "/api")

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

    @api.on("GET /health", "Whether queries can be answered")
    def health() -> Health:
        return Health(status="ok", version=earth_view.__version__, preparing=earth.solvers.are_preparing)

    @api.on("GET /place", "The place's name, extent and credits")
    def place() -> PlaceInfo:
        return PlaceInfo(
            name=earth.name,
            bounds=earth.bounds,
            home=earth.home,
            attribution=earth.attribution,
            has_sea=earth.has_sea,
            has_imagery=earth.imagery is not None,
            has_quotas=has_quotas,
            notice=earth.notice,
            modes={kind.name: MODES[kind.medium] for kind in vehicle_kinds()},
        )

    @api.on("GET /search", "Positions for a name, an address, coordinates or a link")
    def search(query: _SearchQuery) -> Annotated[list[dict[str, Any]], list[SearchResult]]:
        found = earth.search(query.q, latitude=query.lat, longitude=query.lon)
        return [result.model_dump(exclude_none=True) for result in found]

    @api.on("GET /groundHeight", "The height and the surface at a point")
    def ground_height(query: _GroundAt) -> Annotated[dict[str, Any], GroundReply]:
        return ground([(query.lat, query.lon)], query.below, query.wait)[0]

    @api.on("POST /groundHeight", "The height and the surface at many points")
    def ground_heights(query: _Wait, body: GroundPoints) -> Annotated[dict[str, Any], Grounds]:
        return {"results": ground(body.points, body.below, body.wait and query.wait)}

    @api.on("GET /waterAt", "The water at a point")
    def water_at(query: _At) -> Annotated[dict[str, Any], WaterAt]:
        return water([(query.lat, query.lon)], query.wait)[0]

    @api.on("POST /waterAt", "The water at many points")
    def waters_at(query: _Wait, body: Points) -> Annotated[dict[str, Any], Waters]:
        return {"results": water(body.points, body.wait and query.wait)}

    @api.on("GET /nearestLane", "The nearest car lane")
    def nearest_lane(query: _LaneAt) -> NearestLane:
        return earth.nearest_lane(latitude=query.lat, longitude=query.lon, heading=query.heading)

    @api.on("POST /route", "The quickest way through some points, by car, on foot or by boat")
    def route(body: RouteQuery) -> Annotated[dict[str, Any], RouteFeature]:
        return find_route(earth.place_data, earth.catalogue, body).__geo_interface__

    return api


def _columns(points: list[tuple[float, float]]) -> dict[str, Any]:
    latitude, longitude = np.reshape(points, (-1, 2)).T
    return {"latitude": latitude, "longitude": longitude}


def _millimetres(heights: Any) -> Any:
    """Rounded, since tiles hold float32, whose further digits are noise."""
    return heights.round(3).tolist()
