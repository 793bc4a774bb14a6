"""The contract of an autopilot."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import Field, model_validator

from earth_view.models import Altitude, GeoPose, Point
from sim.kinds.bodies import Body
from sim.piloting import AutopilotStatus
from sim.specs import Model, Speed
from terrain.arrays import Ints, Records

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

Plan = TypeVar("Plan")

MOST_WAYPOINTS = 1000
# Autopilots steer on every so many steps, and those of aircraft more often.
PERIOD, QUICK_PERIOD = 12, 4


class Waypoint(Point):
    altitude: Altitude | None = None
    altitude_agl: Annotated[float | None, Field(ge=0, le=15_000, alias="altitudeAGL")] = None
    speed: Speed | None = None
    """The most on the way to it, or an aircraft's airspeed."""

    @model_validator(mode="after")
    def _check_height(self) -> Self:
        if self.altitude is not None and self.altitude_agl is not None:
            raise ValueError("altitude and altitudeAGL: give one or neither")
        return self


class Itinerary(Model):
    waypoints: Annotated[list[Waypoint], Field(min_length=1, max_length=MOST_WAYPOINTS)]
    land: bool = False


class Engagement(NamedTuple):
    """What an autopilot was told. Its number tells a client that it has been told something new."""

    number: int
    itinerary: Itinerary


class Origin(NamedTuple):
    """A vehicle as its trip is planned. The world runs on meanwhile, so it is no use to read its state."""

    body: Body
    pose: GeoPose
    altitude: float
    speed: float
    is_grounded: bool

    @classmethod
    def of(cls, body: Body) -> "Origin":
        state = body.state
        pose = GeoPose(**body.position._asdict(), heading=state.heading + body.north)
        speed = (state.vx**2 + state.vy**2 + state.vz**2) ** 0.5
        return cls(body, pose, state.y, speed, bool(state.grounded))


class Autopilot(ABC, Generic[Plan]):
    """It steers all engaged vehicles of one kind in one world, by the controls that a player has.

    What it does depends only on the world's state and on what `save` holds, so that a run repeats bit for bit
    after a restore. Its vehicles may fall asleep, and the world's frame may change between two calls.
    """

    period: ClassVar[int] = PERIOD

    def __init__(self, world: "EarthWorld") -> None:
        self.world = world

    def warm_up(self, body: Body) -> None:
        """Compile its kernels. It is called without the world's lock, and changes nothing."""

    @abstractmethod
    def plan(self, origin: Origin, itinerary: Itinerary) -> Plan:
        """Search the map, without the world's lock. Raise `RefusedError` where there is no way."""

    @abstractmethod
    def engage(self, body: Body, plan: Plan) -> None:
        """Take over a body that has no autopilot."""

    def prepare(self) -> None:
        """Bring up to date what the stepper and the traffic read of it. It is called before either."""

    @abstractmethod
    def steer(self) -> None:
        """Set the controls for the next `period` of steps."""

    def ways_ahead(self) -> tuple[Records, Ints] | None:
        """For sensors: points, and for each row of its kind's pool the span of them that is still ahead.

        A span runs from the last point that was passed to one past the last. A point has `y`, and either `x`
        and `z` in the world's frame or `u` and `v` in the map's cells.
        """
        return None

    def why_asleep(self, body: Body) -> str | None:
        """The problem of a vehicle that is too far away to be stepped."""
        if self.world.is_awake(body):
            return None
        return f"it stands still, as does all that is over {self.world.reach / 1000:g} km from the player"

    @abstractmethod
    def status(self, body: Body) -> AutopilotStatus: ...

    @abstractmethod
    def release(self, body: Body) -> None:
        """Forget a body's trip, and leave its controls fit for a driver to take over."""

    @abstractmethod
    def save(self, body: Body) -> dict[str, Any]:
        """Return a body's trip as JSON values."""

    @abstractmethod
    def load(self, body: Body, saved: dict[str, Any]) -> None:
        """Take up a saved trip, and leave the controls as they are. Bad data raises `InvalidInputError`."""
