"""The room that parked cars take, and the patterns that they stand in. Sizes are in metres."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Ints, leftward

# The largest car, with enough to spare for the map's distortion.
CAR_LENGTH, CAR_WIDTH = 5.1, 2.04
BAY_LENGTH, BAY_WIDTH = 5.15, 2.5
PARALLEL_BAY_LENGTH = 6.2
# What a car needs behind it to back out.
BACKING_ROOM = 4.4


class Pattern(NamedTuple):
    angle: float
    """Between a car and its row."""
    pitch: float

    @property
    def depth(self) -> float:
        """Across the row."""
        return CAR_LENGTH * math.sin(self.angle) + CAR_WIDTH * math.cos(self.angle)


PARALLEL = Pattern(0.0, PARALLEL_BAY_LENGTH)
DIAGONAL = Pattern(math.pi / 4, BAY_WIDTH * math.sqrt(2))
PERPENDICULAR = Pattern(math.pi / 2, BAY_WIDTH)
PATTERNS = {"parallel": PARALLEL, "diagonal": DIAGONAL, "perpendicular": PERPENDICULAR}


class Stalls(NamedTuple):
    """Where cars would stand. In the methods, `scale` is the metres in one unit of `middles`."""

    middles: Floats
    noses: Floats
    """Unit vectors."""
    angles: Floats
    """Of their patterns. All but parallel ones are left by backing out."""

    @classmethod
    def in_row(cls, middles: Floats, ahead: Floats, outward: Floats, pattern: Pattern) -> "Stalls":
        """As entered by a car that drives `ahead` and turns `outward`."""
        noses = ahead * math.cos(pattern.angle) + outward * math.sin(pattern.angle)
        return cls(middles, np.broadcast_to(noses, middles.shape), np.full(len(middles), pattern.angle))

    @classmethod
    def joined(cls, groups: Iterable["Stalls"]) -> "Stalls":
        none = cls(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0))
        return cls(*map(np.concatenate, zip(none, *groups, strict=True)))

    @property
    def total(self) -> int:
        return len(self.middles)

    def only(self, chosen: Bools | Ints) -> "Stalls":
        return Stalls(self.middles[chosen], self.noses[chosen], self.angles[chosen])

    def points(self, offsets: Floats, scale: float = 1.0) -> Floats:
        """For each stall, the points at some (ahead, left) offsets from its middle."""
        ahead, left = self.noses[:, None], leftward(self.noses)[:, None]
        return self.middles[:, None] + (ahead * offsets[:, :1] + left * offsets[:, 1:]) / scale

    def cars(self, scale: float = 1.0, width: float = CAR_WIDTH) -> Geometry:
        return self._rectangles(-CAR_LENGTH / 2, CAR_LENGTH / 2, width, scale)

    def exits(self, scale: float = 1.0, room: float = BACKING_ROOM) -> Geometry:
        """The ground that each backs out over, or None."""
        behind = self._rectangles(-CAR_LENGTH / 2 - room, -BAY_LENGTH / 2, CAR_WIDTH, scale)
        behind[self.angles == 0] = None
        return behind

    def _rectangles(self, back: float, front: float, width: float, scale: float) -> Geometry:
        corners = np.array([(back, -width / 2), (front, -width / 2), (front, width / 2), (back, width / 2)])
        return shapely.polygons(self.points(corners, scale))


def spaced(length: float, pitch: float) -> Floats:
    """The middles of as many stalls as fit in a length, centred on it."""
    count = max(math.floor(length / pitch), 0)
    return length / 2 + pitch * (np.arange(count) - (count - 1) / 2)


def meets(shapes: Geometry, others: Geometry) -> Bools:
    """Which of an array of shapes touch any of another."""
    is_met = np.zeros(len(shapes), bool)
    is_met[shapely.STRtree(shapes).query(np.asarray(others, object), "intersects")[1]] = True
    return is_met
