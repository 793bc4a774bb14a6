"""A player's own part of a world."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from earth_view.models import Camera, GeoPose, Orbit
from earth_view.runtime.callers import check_still_wanted
from earth_view.worlds.tracks.track import PlayerTrack
from sim.people.seating import People, Person
from sim.statuses import Status
from terrain.errors import RefusedError
from terrain.geodesy.frame import Position

HOST = "player"
"""The id of a world's first player, whose settings its snapshots hold."""


class Placement(NamedTuple):
    start: GeoPose
    altitude: float
    airspeed: float | None = None
    scale: float = 1.0


class Report(NamedTuple):
    status: Status
    scene: dict[str, Any]
    """What the page needs besides, with vectors as true (east, up, south) at the reported position."""


@dataclass(eq=False)
class Player:
    id: str
    people: People
    focus: Placement
    """What an orbit looks at, which then counts as the player's position."""
    orbit: Orbit | None = None
    cameras: dict[bool, Camera] = field(default_factory=lambda: {False: "cockpit", True: "chase"})
    """By whether the player is seated."""
    mode_vehicles: list[str] = field(default_factory=list)
    """The vehicles that its modes have made, the oldest first."""
    track: PlayerTrack = field(default_factory=PlayerTrack)
    has_left: bool = False
    report: Report = field(init=False)
    """The latest state. It is replaced whole, so reading it needs no lock."""

    @property
    def person(self) -> Person | None:
        """None in orbit."""
        return self.people.by_id.get(self.id)

    @property
    def position(self) -> Position:
        return person.body.position if (person := self.person) else self.focus.start.position

    @property
    def pose(self) -> GeoPose:
        status = self.report.status
        return GeoPose(latitude=status.latitude, longitude=status.longitude, heading=status.heading)

    def require_steering(self) -> Person:
        if (person := self.person) is None:
            raise RefusedError("this view has no vehicle: set its mode to walk, drive, fly or boat first")
        if not person.steers:
            raise RefusedError(
                f"only the driver steers, and this is a passenger's seat of the {person.body.design.label}"
            )
        return person

    def check_waiting(self) -> None:
        if self.has_left:
            raise RefusedError("this view has been closed")
        check_still_wanted()
