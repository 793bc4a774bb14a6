"""A player's own part of a world."""

import colorsys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from earth_view.models import Camera, GeoPose, Orbit
from earth_view.runtime.callers import check_still_wanted
from earth_view.worlds.tracks.track import PlayerTrack
from sim.people.seating import Person
from sim.statuses import Status
from terrain.errors import RefusedError
from terrain.geodesy.frame import Position

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

HOST = "player"
"""The id of a private world's player, and of the maker of a shared one."""
_GOLDEN_TURN = (3 - 5**0.5) / 2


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
    world: "EarthWorld"
    """The region that it is in."""
    focus: Placement
    """What an orbit looks at, which then counts as the player's position."""
    orbit: Orbit | None = None
    cameras: dict[bool, Camera] = field(default_factory=lambda: {False: "cockpit", True: "chase"})
    """By whether the player is seated."""
    mode_vehicles: list[str] = field(default_factory=list)
    """The vehicles that its modes have made, the oldest first."""
    following: str | None = None
    """The player whom its orbit keeps to."""
    name: str = ""
    track: PlayerTrack = field(default_factory=PlayerTrack)
    is_away: bool = False
    """It keeps its place and its vehicle, which wait out of the others' sight."""
    has_left: bool = False
    report: Report = field(init=False)
    """The latest state. It is replaced whole, so reading it needs no lock."""

    def __post_init__(self) -> None:
        start, altitude = self.focus.start, self.focus.altitude
        status = Status(
            time=0.0, **dict(start), altitude=altitude, position=(0.0, altitude, 0.0), view="orbit"
        )
        self.report = Report(status, {})

    @property
    def person(self) -> Person | None:
        """None in orbit."""
        return self.world.people.by_id.get(self.id)

    @property
    def position(self) -> Position:
        return person.body.position if (person := self.person) else self.focus.start.position

    @property
    def pose(self) -> GeoPose:
        status = self.report.status
        return GeoPose(latitude=status.latitude, longitude=status.longitude, heading=status.heading)

    @property
    def is_maker(self) -> bool:
        return self.id == HOST

    @property
    def color(self) -> str:
        """Steps of the golden angle keep the hues of any number of players apart. The maker's is red."""
        hue = _GOLDEN_TURN * int(self.id.partition("-")[2] or 0) % 1
        return "#" + bytes(round(255 * x) for x in colorsys.hsv_to_rgb(hue, 0.7, 0.9)).hex()

    def move_to(self, region: "EarthWorld") -> None:
        """Its person, if it has one, has to be there."""
        if region is not self.world:
            self.world, region.players[self.id] = region, self.world.players.pop(self.id)

    def require_steering(self) -> Person:
        if (person := self.person) is None:
            raise RefusedError("this view has no vehicle: set its mode to walk, drive, fly or boat first")
        if not person.steers:
            raise RefusedError(
                f"only the driver steers, and this is a passenger's seat of the {person.body.design.label}"
            )
        return person

    def check_member(self) -> None:
        """It may be sent away while one of its commands searches the map."""
        if self.has_left:
            raise RefusedError("this view has been closed, or its player has been sent away")

    def check_waiting(self) -> None:
        self.check_member()
        check_still_wanted()
