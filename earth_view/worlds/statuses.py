"""What is reported of vehicles and people."""

from typing import Annotated, Literal

from pydantic import Field

from earth_view.models import Behaviour, GeoPose
from sim.pool import Kind
from sim.specs import Model


class Status(Model):
    """A view with no vehicle has no kind, and reports the point that it looks at."""

    kind: Kind | None = None
    id: str | None = None
    type: str | None = None
    label: str | None = None
    time: float
    latitude: float
    longitude: float
    altitude: float
    position: tuple[float, float, float]
    heading: float
    pitch: float = 0.0
    roll: float = 0.0
    speed: float = 0.0
    view: Literal["orbit", "chase", "cockpit"] = "chase"
    waiting_for_terrain: bool = False
    near_edge: bool = False
    color: str | None = None
    seat: str | None = None
    """The one that the player, or this person, is in."""
    steers: bool = False
    """Whether the player's controls act on it."""


class Nearby(Model):
    id: str
    label: str


class WalkerStatus(Status):
    """A rider is reported where the seat is."""

    grounded: bool
    vehicle: str | None
    nearby: Nearby | None
    behaviour: Behaviour
    problem: str | None


class VehicleStatus(Status):
    riders: dict[str, str]
    """Who is in which seat."""


class CarStatus(VehicleStatus):
    grounded: bool
    parked: bool
    blocked: bool
    street: str | None
    speed_limit: float | None
    speed_limit_inferred: bool


class LightCar(GeoPose):
    """A parked or an ambient car that is no full vehicle."""

    id: str
    type: str
    color: str
    altitude: float
    pitch: float
    roll: float
    speed: float = 0.0


class BoatStatus(VehicleStatus):
    headway: float
    on_route: bool
    anchored: bool
    grounded: bool


class EngineStatus(Model):
    rpm: float
    rotor_angle: float
    running: bool
    failed: bool
    thrust: float


class WeaponsStatus(Model):
    rounds: int
    missiles: int
    score: int


class AircraftStatus(VehicleStatus):
    model: str
    airspeed: float
    altitude_agl: Annotated[float | None, Field(alias="altitudeAGL")]
    vertical_speed: float
    power: float
    engine: bool
    rpm: float
    rotor_angle: float
    engines: dict[str, EngineStatus]
    gear_down: bool
    flaps: bool
    stalled: bool
    grounded: bool
    crashed: bool
    impact: str | None
    phase: Literal["flying", "rolling", "landed", "crashed"]
    scale: float
    weapons: WeaponsStatus | None
    turning_back: bool


class AirfieldStatus(GeoPose):
    """Of the middle of its runway."""

    altitude: float
    length: float
    aircraft: dict[str, str]
    """The id of each that belongs there, by type."""
