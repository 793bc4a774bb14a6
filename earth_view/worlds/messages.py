"""What a view's WebSocket sends. It is described and not validated, which would slow every tick."""

from types import GenericAlias
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field

# pydantic cannot read the one in `typing` before Python 3.12.
from typing_extensions import TypedDict

from earth_view.models import Orbit
from earth_view.worlds.races.models import RaceStatus
from earth_view.worlds.roster import Roster
from sim.statuses import Status


class ProjectileRows(TypedDict):
    """Each row starts with a serial number, and metres east, up and south of the aircraft.

    A shot goes on with its velocity and whether it is a missile, a target with its radius, its heading and
    whether it is a ring, and a burst with its radius.
    """

    shots: list[tuple[float, float, float, float, float, float, float, float]]
    targets: list[tuple[float, float, float, float, float, float, float]]
    bursts: list[tuple[float, float, float, float, float]]


class StateMessage(TypedDict):
    """The player's state, up to 60 times a second. Vectors are east, up and south at its position.

    A wave is its amplitude, its wave vector east and south, its frequency, and its phase here and now.
    `cuts` rises with each restore, and `orbit` is the camera that was saved with an orbit.
    While the autopilot is engaged, `itinerary` is a number that changes when it is given another.
    `following` is the player whom an orbit keeps to.
    """

    status: Status
    velocity: tuple[float, float, float]
    parts: dict[str, float]
    waves: list[tuple[float, float, float, float, float]]
    gallery: NotRequired[ProjectileRows]
    itinerary: NotRequired[int]
    following: NotRequired[str]
    paused: bool
    tape: Literal["recording", "full", "replaying"] | None
    cuts: int
    orbit: Orbit | None


def _row(**entries: Any) -> Any:
    """An array whose entries have names in the OpenAPI document, and cost none on the wire."""
    return GenericAlias(tuple, tuple(Annotated[kind, Field(title=name)] for name, kind in entries.items()))


_POSE = "latitude", "longitude", "altitude", "heading", "pitch", "roll", "east", "up", "south"
ROW = {"id": str, "type": str, "color": str | None, **dict.fromkeys(_POSE, float)}
_CrowdRow: Any = _row(**ROW, parts=dict[str, float]) | _row(**ROW)
_RiderRow: Any = _row(id=str, color=str | None, vehicle=str, seat=str)


class CrowdAirfield(TypedDict):
    """A deck is its back, front, left and right, in metres from the middle of the runway."""

    latitude: float
    longitude: float
    altitude: float
    heading: float
    decks: tuple[tuple[float, float, float, float], ...]


class Crowd(TypedDict):
    """What is near the player. `stamps` rises with each change of those, and `absent` names emptied bays."""

    time: float
    rows: list[_CrowdRow]
    riders: list[_RiderRow]
    airfield: CrowdAirfield | None
    stamps: int
    absent: list[str]


class CrowdMessage(TypedDict):
    """Sent up to 12 times a second, when more than its time has changed."""

    crowd: Crowd


_SeatRow: Any = _row(id=str, color=str | None, seat=str)
_OccupantRow: Any = _row(
    slot=int, id=str, type=str, color=str | None, parts=list[str] | None, riders=list[_SeatRow]
)


class CrowdChanges(TypedDict, total=False):
    """What is not a pose. `absent` names the bays that were emptied, and `present` those filled again."""

    removed: list[int]
    added: list[_OccupantRow]
    absent: list[str]
    present: list[str]
    airfield: CrowdAirfield | None
    stamps: int


class ChangesMessage(TypedDict):
    """Sent only in the compact format, before the binary message with the poses that go with it."""

    changes: CrowdChanges


class WorldMessage(TypedDict):
    """Sent in a shared world when its players, its settings, its conditions or its traffic have changed."""

    world: Roster


class RaceMessage(TypedDict):
    """Sent when the world's race has changed, and with null when it has been removed."""

    race: RaceStatus | None
