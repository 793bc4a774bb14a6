"""A line on the Earth, by the metres along it."""

from typing import Any, NamedTuple

import numpy as np
import pyproj
from numpy.typing import ArrayLike

from earth_view.worlds.races.models import GridSlot, RaceGate
from terrain.arrays import Floats

GEOD = pyproj.Geod(ellps="WGS84")
# A line's heading is that of the chord from this many metres before a point to as many after it.
_CHORD = 3.0


class RaceLine(NamedTuple):
    points: Floats
    """Rows of longitude, latitude and height."""
    distances: Floats

    @classmethod
    def through(cls, points: Floats) -> "RaceLine":
        return cls(points, np.append(0.0, np.cumsum(GEOD.line_lengths(points[:, 0], points[:, 1]))))

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def at(self, along: ArrayLike) -> tuple[Any, Any, Any]:
        """Longitudes, latitudes and heights."""
        columns = np.unwrap(self.points[:, 0], period=360.0), self.points[:, 1], self.points[:, 2]
        longitude, latitude, height = (
            np.interp(np.asarray(along, float), self.distances, x) for x in columns
        )
        return (longitude + 180.0) % 360.0 - 180.0, latitude, height

    def heading(self, along: ArrayLike) -> Any:
        before, after = self.at(np.subtract(along, _CHORD)), self.at(np.add(along, _CHORD))
        return np.radians(GEOD.inv(*before[:2], *after[:2])[0])

    def turns(self, along: Floats, reach: float) -> Floats:
        """The radians by which it turns from some metres before each point to as many after it."""
        ends = (self.heading((along + x).clip(0, self.length)) for x in (-reach, reach))
        return np.asarray(np.abs(wrapped(next(ends) - next(ends))))

    def slot(self, along: float, right: float = 0.0) -> GridSlot:
        longitude, latitude, height = map(float, self.at(along))
        on_line = GridSlot(
            latitude=latitude, longitude=longitude, altitude=height, heading=self.heading(along)
        )
        return shifted(on_line, 0.0, right)

    def rows(self) -> list[Any]:
        return np.column_stack([self.points[:, :2].round(7), self.points[:, 2].round(2)]).tolist()  # type: ignore[no-any-return]


def wrapped(angles: Any) -> Any:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def shifted(slot: GridSlot, ahead: float, right: float) -> GridSlot:
    """By some metres on the level. It is rounded, to be short when it is saved."""
    bearing = np.degrees(slot.heading + np.arctan2(right, ahead))
    longitude, latitude, _ = GEOD.fwd(slot.longitude, slot.latitude, bearing, np.hypot(ahead, right))
    return GridSlot(
        latitude=round(latitude, 8),
        longitude=round(longitude, 8),
        altitude=round(slot.altitude, 2),
        heading=round(slot.heading % (2 * np.pi), 4),
    )


def gate_at(slot: GridSlot, width: float, height: float, along: float) -> RaceGate:
    return RaceGate(**slot, width=round(width, 1), height=round(height, 1), along=round(along, 1))
