"""The way that one train has to itself."""

import math
from functools import cached_property

import numpy as np

from sim.convoys import HEADING, PITCH, X, Y, Z
from sim.physics.rotation import Vector
from sim.railway.stock import RollingStock
from sim.traffic.tramways import BOX_STEP
from terrain.arrays import Floats, distances_along
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box, overlaps, upright

# The columns of a path's rows, after map x, map y and height. Both are of the piece that ends there.
SPEED, STOP = 3, 4
# The metres between the poses of a sweep.
STEP = BOX_STEP
# A car's bogies are these shares of its length from its front end.
_FRONT_BOGIE, _REAR_BOGIE = 0.15, 0.85
# In m/s², what standing passengers put up with in a curve. In m/s, the slowest that any curve is taken at.
_SIDEWAYS, _CRAWL = 1.0, 3.0
# Of stops within this many of a train's lengths, it calls at the first.
_SAME_STOP = 3.0
# The metres that two trains leave between them.
_CLEARANCE = 0.25


def in_frame(points: Floats, frame: Frame) -> Floats:
    """Return (x, z) for points of the map."""
    longitudes, latitudes = to_degrees(points[:, :2]).T
    return np.column_stack(frame.to_locals(latitudes.copy(), longitudes.copy()))


class Path:
    """Its `rows` lie on the map. All else follows from them, in metres along it in one frame."""

    def __init__(self, rows: Floats, stock: RollingStock, frame: Frame) -> None:
        self.rows, self.stock = rows, stock
        points = in_frame(rows, frame)
        self.along = distances_along(points)
        self.points = np.column_stack([points[:, 0], rows[:, 2], points[:, 1]])
        self.length = float(self.along[-1])

    def cars(self, nose: float) -> Floats:
        """The poses of a whole train."""
        poses = np.empty((self.stock.cars, 5))
        place_cars(self.along, self.points, nose, self.stock.size[0], poses)
        return poses

    @cached_property
    def sweep(self) -> Floats:
        """The pose of a car whose front end is at each `STEP`."""
        poses = np.empty((math.ceil(self.length / STEP) + 1, 5))
        sweep_car(self.along, self.points, self.stock.size[0], poses)
        return poses

    @cached_property
    def speeds(self) -> Floats:
        """The limit at each `STEP`. Maps draw curves with corners, so a radius is taken over two cars."""
        headings, reach = np.unwrap(self.sweep[:, HEADING]), round(self.stock.size[0] / STEP)
        padded = np.pad(headings, reach, "edge")
        curvatures = np.abs(padded[2 * reach :] - padded[: -2 * reach]) / (2 * reach * STEP)
        pieces = np.searchsorted(self.along, STEP * np.arange(len(headings))).clip(1, len(self.rows) - 1)
        in_curves = np.sqrt(_SIDEWAYS / np.maximum(curvatures, 1e-9))
        return np.asarray(np.minimum(in_curves, self.rows[pieces, SPEED]).clip(_CRAWL, self.stock.top_speed))

    @cached_property
    def stops(self) -> list[float]:
        """Where its nose comes to rest, with its middle at a station."""
        marks = self.along[:-1] + np.diff(self.along) * self.rows[1:, STOP]
        stops: list[float] = []
        for nose in np.minimum(marks[~np.isnan(marks)] + self.stock.length / 2, self.length).tolist():
            if not stops or nose > stops[-1] + _SAME_STOP * self.stock.length:
                stops.append(nose)
        return stops

    def ahead_of(self, nose: float) -> Floats:
        """The part of the sweep that a train has yet to clear."""
        return self.sweep[max(int((nose - self.stock.length + self.stock.size[0]) / STEP), 0) :]

    def cut(self, metres: float, frame: Frame) -> "Path":
        """Itself, as far as the first of its rows that is at least so far along."""
        return Path(self.rows[: np.searchsorted(self.along, metres) + 1], self.stock, frame)

    def meets(self, nose: float, other: "Path", other_nose: float) -> bool:
        """Whether two trains could touch anywhere on what is left of their paths."""
        return sweeps_meet(self.ahead_of(nose), self.stock.size, other.ahead_of(other_nose), other.stock.size)


@kernel
def place_cars(along: Floats, points: Floats, nose: float, length: float, poses: Floats) -> None:
    """Fill in the poses of cars of some length, one behind the other, on a line of points (x, y, z)."""
    for car in range(len(poses)):
        pose, end = poses[car], nose - length * car
        front = _point_at(along, points, end - length * _FRONT_BOGIE)
        rear = _point_at(along, points, end - length * _REAR_BOGIE)
        pose[X], pose[Z] = (front[X] + rear[X]) / 2, (front[Z] + rear[Z]) / 2
        pose[Y], pose[HEADING] = (front[Y] + rear[Y]) / 2, math.atan2(front[X] - rear[X], rear[Z] - front[Z])
        pose[PITCH] = math.atan2(front[Y] - rear[Y], math.hypot(front[X] - rear[X], front[Z] - rear[Z]))


@kernel
def sweep_car(along: Floats, points: Floats, length: float, poses: Floats) -> None:
    for step in range(len(poses)):
        place_cars(along, points, min(max(step * STEP, length), along[-1]), length, poses[step : step + 1])


@kernel
def sweeps_meet(own: Floats, size: Vector, theirs: Floats, their_size: Vector) -> bool:
    """It leaps over the poses that are far from the other's."""
    reach, i = (size[0] + size[1] + their_size[0] + their_size[1]) / 2 + 2 * STEP, 0
    while i < len(own):
        least, k = math.inf, 0
        while k < len(theirs):
            gap = math.sqrt((own[i, X] - theirs[k, X]) ** 2 + (own[i, Z] - theirs[k, Z]) ** 2) - reach
            if gap < 0 and overlaps(_room_of(own[i], size), _room_of(theirs[k], their_size)):
                return True
            least, k = min(least, gap / 2), k + max(int(gap / 2 / STEP), 1)
        i += max(int(min(least / STEP, len(own))), 1)
    return False


@kernel
def _room_of(pose: Floats, size: Vector) -> Box:
    return upright(pose[X], pose[Y], pose[Z], pose[HEADING], (size[0] + STEP, size[1] + _CLEARANCE, size[2]))


@kernel
def _point_at(along: Floats, points: Floats, metres: float) -> tuple[float, float, float]:
    low, high = 0, len(along) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if along[middle] <= metres else (low, middle)
    share = min(max((metres - along[low]) / max(along[high] - along[low], 1e-9), 0.0), 1.0)
    a, b = points[low], points[high]
    return a[X] + (b[X] - a[X]) * share, a[Y] + (b[Y] - a[Y]) * share, a[Z] + (b[Z] - a[Z]) * share


@kernel
def nearest_gap(poses: Floats, centres: Floats) -> float:
    """The least distance from any pose to any point (x, z)."""
    square = math.inf
    for i in range(len(poses)):
        for k in range(len(centres)):
            square = min(square, (poses[i, X] - centres[k, 0]) ** 2 + (poses[i, Z] - centres[k, 1]) ** 2)
    return math.sqrt(square)
