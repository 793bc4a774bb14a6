"""Requests and replies, shared by Python and HTTP."""

from typing import Annotated, Literal

from pydantic import Field

from sim.conditions import Conditions
from sim.specs import Model, Share
from sim.traffic.ambient import TrafficSettings
from terrain.errors import InvalidInputError

MOST_POINTS = 100_000
MOST_AVOIDED = 1000
LONGEST_STEP = 3600.0

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Altitude = Annotated[float, Field(ge=-500, le=15_000)]
Color = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
Scale = Annotated[float, Field(ge=0.02, le=4)]
Mode = Literal["orbit", "walk", "drive", "fly", "boat"]
Camera = Literal["chase", "cockpit"]


class Point(Model):
    latitude: Latitude
    longitude: Longitude


class GeoPose(Point):
    heading: float = 0.0


class Start(Model):
    """Where something starts. What is left out stays as it is."""

    latitude: Latitude | None = None
    longitude: Longitude | None = None
    heading: float | None = None

    def resolve(self, otherwise: GeoPose) -> GeoPose:
        heading = otherwise.heading if self.heading is None else self.heading
        if self.latitude is not None and self.longitude is not None:
            return GeoPose(latitude=self.latitude, longitude=self.longitude, heading=heading)
        if self.latitude is not None or self.longitude is not None:
            raise InvalidInputError("latitude and longitude: give both or neither")
        return otherwise.model_copy(update={"heading": heading})


class Orbit(Model):
    """Where a page's camera is, from the point that it looks at."""

    distance: Annotated[float, Field(gt=0, le=1e8)]
    elevation: Annotated[float, Field(ge=-2, le=2)]


class ViewRequest(Start, Conditions):
    clamp: bool = False
    """Whether a start up to 5 km beyond the data moves to its edge, where it would be refused."""
    clock: Literal["realtime", "manual"] = "realtime"
    traffic: TrafficSettings | None = None
    """By default there is some in real time, and none on a manual clock."""


class ViewChange(Model):
    paused: bool


class CameraRequest(Model):
    view: Camera


class ModeRequest(Start):
    mode: Mode
    vehicle: str | None = None
    altitude: Altitude | None = None
    speed: Annotated[float, Field(ge=0, le=300)] | None = None
    power: Share | None = None
    airborne: bool | None = None
    airfield: bool | None = None
    stamp: str | None = None
    scale: Scale | None = None
    orbit: Orbit | None = None
    """Snapshots keep it for the page."""
    force: bool = False


class ActorRequest(GeoPose):
    altitude: Altitude | None = None
    """Picks the level: the highest surface at or under it."""
    color: Color | None = None


class SpawnRequest(ActorRequest):
    type: str


class Circle(Point):
    radius: Annotated[float, Field(ge=0, le=2000)] = 5.0


class SpawnNearRequest(GeoPose):
    type: str
    color: Color | None = None
    avoid: Annotated[tuple[Circle, ...], Field(max_length=MOST_AVOIDED)] = ()


class BoardRequest(Model):
    vehicle: str | None = None
    seat: str | None = None
    force: bool = False


class Behaviour(Model):
    kind: Literal["board", "alight", "walk", "idle"]
    vehicle: str | None = None
    seat: str | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None


class WavesRequest(Model):
    points: Annotated[list[tuple[Latitude, Longitude]], Field(max_length=MOST_POINTS)]
    time: Annotated[float, Field(ge=-1e9, le=1e9)] | None = None


class FailureRequest(Model):
    failed: bool


class StepRequest(Model):
    seconds: Annotated[float, Field(ge=0, le=LONGEST_STEP)]


class NearestLane(GeoPose):
    height: float
    width: float
    way_id: int
    distance: float
