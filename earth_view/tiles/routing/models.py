"""What is asked of the router, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from sim.specs import Spec
from terrain.arrays import Floats

RouteMode: TypeAlias = Literal["drive", "walk", "boat"]
Streaming: TypeAlias = Literal["none", "map", "public"]
"""What a place reads piece by piece: nothing, its map, or anything from a public server."""
Maneuver: TypeAlias = Literal[
    "depart",
    "straight",
    "slight left",
    "left",
    "sharp left",
    "slight right",
    "right",
    "sharp right",
    "uturn",
    "roundabout",
    "ferry",
    "waypoint",
    "arrive",
]


class RouteRequest(NamedTuple):
    points: Sequence[tuple[float, float]]
    """Latitude and longitude of two or more."""
    mode: RouteMode = "drive"
    spec: Spec | None = None
    """Of the vehicle. Without one, no limit of size or weight applies."""
    heading: float | None = None
    """True, of the vehicle at the first point. The route starts that way unless turning round saves much."""
    altitude: float | None = None
    """Of the vehicle at the first point, which tells a bridge from the road under it."""
    ferries: bool = True
    avoid: frozenset[int] = frozenset()
    """Ids of ways that it must not enter. It may start on one."""
    heights: bool = True
    """Without them, the line's heights, the ascent and the descent are zero."""
    keeps_heading: bool = False
    """It starts the way of `heading` wherever a road lets it, whatever turning round would save."""

    def position(self, number: int) -> str:
        """Return one of the points as a message has it."""
        return "{:.5f},{:.5f}".format(*self.points[number])


class RouteArm(NamedTuple):
    """The lanes of one direction between two junctions.

    Each leads on to the next by a turn of the lane graph, by turning round at a dead end, or by a ferry.
    """

    id: str
    """That of its links in the lane graph, without their last part, which is the lane's number."""
    lanes: int
    start: float
    end: float
    """Metres along the route at which it is entered and left."""
    leg: int
    """The one in which it is entered. An arm with a waypoint on it is listed once."""
    offset: float = 0.0
    """Metres along the arm at which it is entered. Only the first arm of a route has any."""


class PlanStep(NamedTuple):
    """What to do at a point, and the way from there to the next step."""

    instruction: str
    name: str
    distance: float
    duration: float
    latitude: float
    longitude: float
    turn: Maneuver
    exit: int | None = None
    """Which exit of a roundabout to take, from 1."""


@dataclass(frozen=True, eq=False)
class RoutePlan:
    line: Floats
    """Rows of longitude, latitude and height, along the middle of each way. There are at least two."""
    distances: Floats
    """Metres along the line to each of its points, on the level."""
    distance: float
    duration: float
    ascent: float
    descent: float
    way_ids: list[int]
    steps: list[PlanStep]
    legs: list[float]
    """Metres along the line at which each point after the first is reached."""
    arms: list[RouteArm]
    """By car only."""
    leeway: Floats | None = None
    """By boat only: the metres by which it can leave the line, from each point to the next."""
