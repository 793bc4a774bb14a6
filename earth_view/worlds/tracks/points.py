"""The points of a track, and the rule that divides them into legs."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from sim.fleet.fleet import is_of_fleet
from sim.kinds.bodies import Body
from terrain.arrays import Ints, Records

# With the decimals that each is written with.
FIELDS = {
    "time": 3,
    "latitude": 8,
    "longitude": 8,
    "altitude": 3,
    "heading": 5,
    "pitch": 5,
    "roll": 5,
    "speed": 3,
    "odometer": 3,
    "energy": 0,
    "contacts": 0,
}
POINT = np.dtype([("leg", "i8"), *((name, "i8" if name == "contacts" else "f8") for name in FIELDS)])
# Whatever turns up this many metres farther off than it can have gone has been put there.
_JUMP = 10.0
# No degree of latitude is shorter.
_METRES_PER_DEGREE = 110_500.0


class Traveller(NamedTuple):
    id: str | int
    type: str
    kind: str
    label: str

    @classmethod
    def of(cls, body: Body) -> "Traveller":
        name = int(body.id) if is_of_fleet(body) else body.id
        return cls(name, body.design.id, body.kind.name, body.design.label)


class TrackData(NamedTuple):
    points: Records
    """Leg by leg."""
    owners: Ints
    """For each point, the number of its traveller."""
    travellers: list[Traveller]
    began: datetime
    """By the wall clock."""
    is_concurrent: bool
    """Whether its travellers moved at the same time, and were not one player's bodies in turn."""

    @property
    def leg_starts(self) -> Ints:
        is_new = np.diff(self.points["leg"], prepend=-1) | np.diff(self.owners, prepend=-1)
        return np.flatnonzero(is_new)

    def column(self, name: str) -> Any:
        """Return a field of its travellers for each point."""
        return np.array([getattr(x, name) for x in self.travellers])[self.owners]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def is_jump(old: Any, new: Any, longest: Any) -> Any:
    """Whether a point cannot follow another within the `longest` time. They may be arrays."""
    seconds, travel = new["time"] - old["time"], new["odometer"] - old["odometer"]
    east = ((new["longitude"] - old["longitude"] + 180) % 360 - 180) * np.cos(np.radians(new["latitude"]))
    metres = np.hypot(new["latitude"] - old["latitude"], east) * _METRES_PER_DEGREE
    # A replay that follows its keyframes moves bodies by their speed, whatever their odometers say.
    reach = np.maximum(travel, np.maximum(old["speed"], new["speed"]) * np.maximum(seconds, 0))
    return (seconds < 0) | (seconds > longest) | (travel < 0) | (metres > reach + _JUMP)


def has_stood(old: Any, new: Any) -> Any:
    """A halt needs only its two ends."""
    return (old["odometer"] == new["odometer"]) & (old["latitude"] == new["latitude"])
