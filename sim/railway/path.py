"""The way that one train has to itself."""

import math
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from sim.convoys import HEADING, PITCH, X, Y, Z
from sim.railway.stock import RollingStock
from sim.traffic.tramways import BOX_STEP
from terrain.arrays import Floats, distances_along, lengths
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees
from terrain.kernels.jit import kernel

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
        self._points = np.column_stack([points[:, 0], rows[:, 2], points[:, 1]])
        self.length = float(self.along[-1])

    def poses(self, noses: Floats, cars: int = 1) -> Floats:
        """Of so many cars on their bogies, for each place of their front end in turn."""
        poses = np.empty((len(noses) * cars, 5))
        place_cars(self.along, self._points, noses, self.stock.size[0], poses)
        return poses

    def cars(self, *noses: float) -> Floats:
        """The poses of a whole train, for each place of its nose in turn."""
        return self.poses(np.array(noses, float), self.stock.cars)

    @cached_property
    def sweep(self) -> Floats:
        """The pose of a car whose front end is at each `STEP`."""
        return self.poses(np.arange(0.0, self.length + STEP, STEP).clip(self.stock.size[0], self.length))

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

    def meets(self, nose: float, other: "Path", other_nose: float) -> bool:
        """Whether two trains could touch anywhere on what is left of their paths."""
        own, theirs = self.ahead_of(nose), other.ahead_of(other_nose)
        halves = np.array([self.stock.size[:2], other.stock.size[:2]]) / 2 + (STEP / 2, _CLEARANCE / 2)
        trees = cKDTree(own[:, [X, Z]]), cKDTree(theirs[:, [X, Z]])
        pairs = trees[0].sparse_distance_matrix(trees[1], lengths(halves).sum(), output_type="ndarray")
        a, b = own[pairs["i"]], theirs[pairs["j"]]
        is_touching = np.abs(a[:, Y] - b[:, Y]) < max(self.stock.size[2], other.stock.size[2])
        turns = a[:, HEADING] - b[:, HEADING]
        along, across = np.abs(np.cos(turns)), np.abs(np.sin(turns))
        # By separating axes.
        for poses, (length, width), (long, wide) in ((a, *halves), (b, *halves[::-1])):
            offsets = (b[:, X] - a[:, X] + 1j * (b[:, Z] - a[:, Z])) * np.exp(-1j * poses[:, HEADING])
            is_touching &= np.abs(offsets.imag) < length + long * along + wide * across
            is_touching &= np.abs(offsets.real) < width + long * across + wide * along
        return bool(is_touching.any())


@kernel
def place_cars(along: Floats, points: Floats, noses: Floats, length: float, poses: Floats) -> None:
    """Fill in the poses of equally many cars for each nose, on a line of points (x, y, z)."""
    cars = len(poses) // len(noses)
    for i in range(len(poses)):
        pose, end = poses[i], noses[i // cars] - length * (i % cars)
        front = _point_at(along, points, end - length * _FRONT_BOGIE)
        rear = _point_at(along, points, end - length * _REAR_BOGIE)
        pose[X], pose[Y], pose[Z] = (
            (front[X] + rear[X]) / 2,
            (front[Y] + rear[Y]) / 2,
            (front[Z] + rear[Z]) / 2,
        )
        pose[HEADING] = math.atan2(front[X] - rear[X], rear[Z] - front[Z])
        pose[PITCH] = math.atan2(front[Y] - rear[Y], math.hypot(front[X] - rear[X], front[Z] - rear[Z]))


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
