"""What is reported of anything that a player can be or be in."""

from typing import Literal

from sim.piloting import AutopilotStatus
from sim.specs import Result


class Status(Result):
    """Where something is and how it moves, in metres, seconds and radians. Each kind adds fields.

    A view in orbit has no `kind`, and reports the point that it looks at.
    """

    kind: str | None = None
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
    autopilot: AutopilotStatus | None = None
    odometer: float = 0.0
    """The metres that it has travelled."""
    energy: float = 0.0
    """The joules of work that its engines have done."""
    contacts: int = 0
    """How many times it has hit something, or has been hit."""


class VehicleStatus(Status):
    riders: dict[str, str]
    """Who is in which seat."""
