"""The way that one train has to itself."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from sim.convoys import HEADING, X, Y, Z
from sim.railway.stock import RollingStock
from terrain.arrays import Floats, distances_along, lengths
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees

# The columns of a path's rows, after map x, map y and height. Both are of the piece that ends there.
SPEED, STOP = 3, 4
# The metres between the poses of a sweep.
STEP = 2.0
# A car's bogies are this share of its length from its middle.
_BOGIE = 0.35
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
        self._points = in_frame(rows, frame)
        self.along = distances_along(self._points)
        self.length = float(self.along[-1])

    def poses(self, noses: Floats) -> Floats:
        """Of a car on its bogies, for each place of its front end."""
        car = self.stock.size[0]
        bogies = noses - car / 2 + _BOGIE * car * np.array([[1], [-1]])
        x, y, z = (
            np.interp(bogies, self.along, c)
            for c in (self._points[:, 0], self.rows[:, 2], self._points[:, 1])
        )
        east, south = x[0] - x[1], z[0] - z[1]
        angles = np.arctan2(east, -south), np.arctan2(y[0] - y[1], np.hypot(east, south))
        return np.column_stack([(x[0] + x[1]) / 2, (y[0] + y[1]) / 2, (z[0] + z[1]) / 2, *angles])

    def cars(self, nose: float) -> Floats:
        """The poses of a whole train."""
        return self.poses(nose - self.stock.size[0] * np.arange(self.stock.cars))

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
