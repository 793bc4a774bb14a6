"""What is reported of people, light cars and the airfield. Each kind of vehicle has its own status."""

from typing import Literal

from earth_view.models import GeoPose
from sim.specs import Latitude, Longitude, Model, Result
from sim.statuses import Status
from terrain.sampling.stop_lines import Aspect


class Behaviour(Model):
    kind: Literal["board", "alight", "walk", "idle"]
    vehicle: str | None = None
    seat: str | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None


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


class LightCar(GeoPose, Result):
    """A parked car, an ambient car or a moored boat that is no full vehicle."""

    id: str
    type: str
    color: str
    altitude: float
    pitch: float
    roll: float
    speed: float = 0.0


class PedestrianStatus(GeoPose, Result):
    """An ambient pedestrian, who is no actor."""

    id: str
    color: str
    altitude: float
    speed: float
    state: Literal["walking", "waiting", "crossing"]
    """One who is `waiting` stands at a crossing."""


class SignalStatus(GeoPose, Result):
    """The middle of a stop line with lights, and the heading of the traffic that it holds."""

    state: Aspect
    inferred: bool
    """The map has no signals, and this junction is one that would."""


class AirfieldStatus(GeoPose, Result):
    """The practice airfield, at the middle of its runway."""

    altitude: float
    length: float
    aircraft: dict[str, str]
    """The id of each that belongs there, by type."""
