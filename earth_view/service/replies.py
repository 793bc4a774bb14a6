"""The shapes of the replies that only HTTP has."""

from functools import reduce
from operator import or_
from types import GenericAlias
from typing import Annotated, Any, Literal, NamedTuple

from flask import Response, jsonify, url_for

from earth_view.api.routes import RouteStep
from earth_view.models import GeoPose, Point
from earth_view.worlds.commons import WorldSettings
from earth_view.worlds.roster import PlayerStatus
from earth_view.worlds.statuses import WalkerStatus
from sim.kinds.registry import vehicle_kinds
from sim.kinds.walker.specs import WalkerControls
from sim.specs import Model
from sim.statuses import Status


class OfEachKind(NamedTuple):
    """A shape that is worked out with the OpenAPI document, when a program has added its kinds."""

    field: str
    more: tuple[type, ...] = ()
    is_list: bool = False

    def resolve(self) -> Any:
        shape = reduce(or_, (*(getattr(kind, self.field) for kind in vehicle_kinds()), *self.more))
        return GenericAlias(list, shape) if self.is_list else shape


AnyStatus = Annotated[Status, OfEachKind("status", (WalkerStatus, Status))]
AnyControls = OfEachKind("controls", (WalkerControls,))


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
    has_quotas: bool
    """Whether the service is public, so that a client should send a visitor's key."""
    notice: str | None
    modes: dict[str, Literal["drive", "fly", "boat"]]
    """The usual mode of each kind of vehicle."""


class GroundReply(Model):
    state: Literal["ground", "unloaded"]
    height: float | None = None
    surface: Literal["terrain", "road", "bridge", "tunnel", "runway", "water"] | None = None


class Grounds(Model):
    results: list[GroundReply]


class WaterAt(Model):
    state: Literal["water", "dry", "unloaded"]
    height: float | None = None
    depth: float | None = None
    current: tuple[float, float] | None = None


class Waters(Model):
    results: list[WaterAt]


class RouteLine(Model):
    type: Literal["LineString"]
    coordinates: list[tuple[float, float, float]]
    """Longitude, latitude and height."""


class RouteProperties(Model):
    distance: float
    duration: float
    ascent: float
    descent: float
    way_ids: list[int]
    steps: list[RouteStep]
    legs: list[float]


class RouteFeature(Model):
    type: Literal["Feature"]
    geometry: RouteLine
    properties: RouteProperties


class ViewInfo(Model):
    id: str
    clock: Literal["realtime", "manual"]
    paused: bool
    tape: str | None
    frame: Point
    world: str | None
    """The id of its world, if that is shared."""
    player: str
    """The player's id among the actors and riders."""
    name: str
    is_maker: bool
    away: bool


class WorldInfo(WorldSettings):
    id: str
    time: float
    clock: Literal["realtime", "manual"]
    paused: bool
    players: list[PlayerStatus]
    kept_for: float
    """The seconds for which it is kept after its last use."""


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
