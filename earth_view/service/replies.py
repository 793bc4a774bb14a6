"""The shapes of the replies that only HTTP has."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from flask import Response, jsonify, url_for

from earth_view.models import GeoPose, Point
from earth_view.worlds.statuses import WalkerStatus
from sim.kinds.registry import KINDS
from sim.specs import Model
from sim.statuses import Status


def any_of(field: str, *more: type, vehicles_only: bool = False) -> Any:
    """The union of a model that each kind has, for the OpenAPI document."""
    models = (getattr(kind, field) for kind in KINDS.values() if kind.is_vehicle or not vehicles_only)
    return reduce(or_, (*models, *more))


AnyStatus = Annotated[Status, any_of("status", WalkerStatus, Status, vehicles_only=True)]
AnyControls = any_of("controls")


class Health(Model):
    status: Literal["ok"]
    version: str
    preparing: bool
    """Whether the solvers are still being compiled or loaded."""


class PlaceInfo(Model):
    name: str
    bounds: tuple[float, float, float, float]
    home: GeoPose
    attribution: list[str]
    has_sea: bool
    has_imagery: bool
    notice: str | None


class GroundAt(Model):
    state: Literal["ground", "unloaded"]
    height: float | None = None
    surface: Literal["terrain", "road", "bridge", "tunnel", "runway", "water"] | None = None


class Grounds(Model):
    results: list[GroundAt]


class WaterAt(Model):
    state: Literal["water", "dry", "unloaded"]
    height: float | None = None
    depth: float | None = None
    current: tuple[float, float] | None = None


class Waters(Model):
    results: list[WaterAt]


class ViewInfo(Model):
    id: str
    clock: Literal["realtime", "manual"]
    paused: bool
    tape: str | None
    frame: Point


class WaveHeights(Model):
    time: float
    heights: list[float]


class Named(Model):
    id: str


class Length(Model):
    seconds: float


def created(reply: Model, route: str, **parts: str) -> Response:
    response = jsonify(reply.model_dump())
    response.status_code, response.location = 201, url_for(route, **parts)  # type: ignore[arg-type]
    return response
