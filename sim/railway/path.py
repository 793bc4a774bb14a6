"""The way that one train has to itself."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from sim.convoys import HEADING, PITCH, X, Y, Z
from sim.railway.stock import RollingStock
from terrain.arrays import Floats, distances_along, lengths
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees

# The columns of a path's rows, after map x, map y and height. Both are of the piece that ends there.
SPEED, STOP = 3, 4
# The metres between the poses of a sweep.
STEP = 2.0
# A car's bogies are these shares of its length from its front end.
_BOGIES = np.array([[-0.15], [-0.85]])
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
        # As x + iz, which is interpolated in one go.
        self._plan, self._heights = points @ np.array([1, 1j]), rows[:, 2].copy()
        self.length = float(self.along[-1])

    def poses(self, noses: Floats) -> Floats:
        """Of a car on its bogies, for each place of its front end."""
        bogies = noses + self.stock.size[0] * _BOGIES
        (front, rear), (high, low) = (np.interp(bogies, self.along, x) for x in (self._plan, self._heights))
        middles, spans, poses = (front + rear) / 2, front - rear, np.empty((len(noses), 5))
        poses[:, X], poses[:, Y], poses[:, Z] = middles.real, (high + low) / 2, middles.imag
        poses[:, HEADING] = np.arctan2(spans.real, -spans.imag)
        poses[:, PITCH] = np.arctan2(high - low, np.abs(spans))
        return poses

    def cars(self, *noses: float) -> Floats:
        """The poses of a whole train, for each place of its nose in turn."""
        car, count = self.stock.size[0], self.stock.cars
        return self.poses(np.array([nose - car * number for nose in noses for number in range(count)]))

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
