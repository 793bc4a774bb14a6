"""The shapes of the replies that only HTTP has."""

from typing import Annotated, Literal

from flask import Response, jsonify, url_for

from earth_view.models import GeoPose, Point
from earth_view.worlds.statuses import AircraftStatus, BoatStatus, CarStatus, Status, WalkerStatus
from sim.kinds.aircraft.specs import AircraftControls
from sim.specs import BoatControls, CarControls, Model, WalkerControls

AnyStatus = Annotated[Status, CarStatus | AircraftStatus | BoatStatus | WalkerStatus | Status]
AnyControls = CarControls | AircraftControls | BoatControls | WalkerControls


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


class Ground(Model):
    state: Literal["ground", "unloaded"]
    height: float | None = None
    surface: Literal["terrain", "road", "bridge", "tunnel", "runway", "water"] | None = None


class Grounds(Model):
    results: list[Ground]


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
