"""What is asked of a race, and what is told of it. Times are in seconds."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from earth_view.models import Altitude, GeoPose, Point
from earth_view.worlds.autopilots.autopilot import Waypoint
from sim.specs import Heading, Latitude, Longitude, Model, Name, NotNegative, Result

RaceMode = Literal["drive", "fly", "boat"]
RacerState = Literal["waiting", "countdown", "racing", "finished", "retired"]

MOST_RACE_POINTS, MOST_GATES, MOST_SLOTS, MOST_RESULTS = 100, 500, 200, 200
# Five minutes at the full rate. A longer run is kept at a lower one.
MOST_POSES = 1500

_Size = Annotated[float, Field(gt=0, le=1000)]
_Splits = Annotated[list[NotNegative], Field(max_length=MOST_GATES)]


class RacePoint(Point):
    altitude: Altitude | None = None
    """Of a ring, unless that is too low. At a car's start it tells a bridge from the road under it."""


class RaceRequest(Model):
    waypoints: Annotated[list[RacePoint], Field(min_length=2, max_length=MOST_RACE_POINTS)]
    mode: RaceMode = "drive"
    vehicle: str | None = None
    """The type that the course is laid out for. By default it is the mode's usual one."""
    heading: Heading | None = None
    """The way that cars face at the first waypoint."""
    slots: Annotated[int, Field(ge=1, le=MOST_SLOTS)] | None = None
    """How many places the grid should have."""
    anyone_starts: bool = False
    """Whether guests may start it while the maker is present."""


class GridSlot(GeoPose, Result):
    """A place on the starting grid."""

    altitude: Altitude


class RaceGate(GridSlot):
    """It is passed on its `heading`, `along` metres of the course's line.

    The position is the middle of a ring, or that of the ground or the water under an arch.
    """

    width: _Size
    height: _Size
    along: NotNegative


class RaceCourse(Result):
    """A race's way. The first gate is the start, and the last is the finish.

    Attributes:
        distance: The metres from the start to the finish.
        line: Rows of longitude, latitude and height.
        waypoints: What takes an autopilot from the grid through all the gates.
    """

    mode: RaceMode
    vehicle: Name
    distance: NotNegative
    gates: Annotated[list[RaceGate], Field(min_length=2, max_length=MOST_GATES)]
    grid: Annotated[list[GridSlot], Field(min_length=1, max_length=MOST_SLOTS)]
    line: Annotated[list[tuple[Longitude, Latitude, float]], Field(min_length=2)]
    waypoints: list[Waypoint]


class RaceRun(Result):
    player: Annotated[str, Field(max_length=40)]
    name: Annotated[str, Field(max_length=100)]
    vehicle: Name
    """The type's id."""
    autopilot: bool
    """Whether that steered any of it."""
    penalty: NotNegative
    """What recovering has added to its time."""


class RaceResult(RaceRun):
    """A player's best run in one type of vehicle, by hand or by autopilot, out of so many `runs`.

    `splits` has the time at each gate, from zero at the start to `time` at the finish.
    """

    time: NotNegative
    splits: _Splits
    runs: Annotated[int, Field(ge=1)] = 1


class RaceGhost(RaceResult):
    """The best run. A pose is a time, a latitude, a longitude, an altitude, a heading, a pitch and a roll."""

    poses: Annotated[
        list[tuple[float, Latitude, Longitude, float, float, float, float]],
        Field(min_length=1, max_length=MOST_POSES),
    ]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if (times := [pose[0] for pose in self.poses]) != sorted(set(times)):
            raise ValueError("poses: their times should rise")
        return self


class RaceStanding(RaceRun):
    """How one who has entered stands.

    Attributes:
        gates: How many have been passed, and so the number of the next.
        split: The run's time at the last of those.
        starts_at: The world's time at which the countdown ends.
        began_at: The world's time less the run's, once the start line has been crossed.
        problem: Why it has retired.
    """

    place: int
    state: RacerState
    gates: int
    split: float | None
    starts_at: float | None
    began_at: float | None
    problem: str | None


class RaceStatus(Result):
    """A race as one player sees it.

    Attributes:
        course, finishes: Numbers that change with the course, and with its results.
        best: The ghost's time.
        entered, waiting: How many are in the order, and how many of those wait for a start.
        order: Those who have entered, the leader first. The stream has only the first five.
        own: This player's standing.
        may_start, may_change: Whether this player may start the race, and replace or remove it.
    """

    course: int
    finishes: int
    best: float | None
    entered: int
    waiting: int
    order: list[RaceStanding]
    own: RaceStanding | None
    may_start: bool
    may_change: bool
