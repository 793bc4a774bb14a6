"""The rectangles over which roofs are pitched. Each is four corners, anticlockwise from a ridge's side."""

from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, cross, lattice, leftward, lengths, unit
from terrain.shapes import contains

# In metres: walls that are closer than this to one line are on it.
_IN_LINE = 0.35
# A footprint has no wings to speak of if its walls lie on more lines than this along either axis.
_MOST_LINES = 6
# Wings have to fit a footprint to within this share of its area.
_MISFIT = 0.04

# The numbers of its first and last line across the first axis, and then across the second.
_Block = tuple[int, int, int, int]


class _Wing(NamedTuple):
    ends: tuple[float, float]
    sides: tuple[float, float]
    is_turned: bool
    """Its ridge runs along the footprint's second axis."""

    def turned(self) -> "_Wing":
        return _Wing(self.sides, self.ends, not self.is_turned)

    def ended_in(self, wider: list["_Wing"]) -> "_Wing":
        first, last = self.ends
        for other in wider:
            if (
                other.is_turned != self.is_turned
                and other.ends[0] <= self.sides[0] < self.sides[1] <= other.ends[1]
            ):
                ridge = sum(other.sides) / 2
                first, last = (
                    ridge if first == other.sides[0] else first,
                    ridge if last == other.sides[1] else last,
                )
        return self._replace(ends=(first, last))

    def corners(self) -> list[tuple[float, float]]:
        (first, last), (near, far) = self.ends, self.sides
        if self.is_turned:
            return [(far, first), (far, last), (near, last), (near, first)]
        return [(first, near), (last, near), (last, far), (first, far)]


def least_rectangles(shapes: Geometry) -> Floats:
    """Return the least rectangle about each shape, long side first."""
    corners = shapely.get_coordinates(
        shapely.oriented_envelope(shapely.buffer(shapes, 1e-3, quad_segs=1))
    ).reshape(-1, 5, 2)
    clockwise = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    starts_short = lengths(corners[:, 1] - corners[:, 0]) < lengths(corners[:, 2] - corners[:, 1])
    frames: Floats = np.where(starts_short[:, None, None], corners[:, 1:], corners[:, :4])
    return frames


def rectangle_facing(shape: Geometry, heading: float, error: float) -> Floats:
    """Return the rectangle about a shape whose first side faces a heading, or a wall that nearly does."""
    points, facing = shapely.get_coordinates(shape), np.array([np.sin(heading), np.cos(heading)])
    walls = np.diff(points, axis=0)
    walls = np.vstack([walls, leftward(walls)])
    walls = walls * np.sign(walls @ facing)[:, None]
    if len(near := walls[unit(walls) @ facing > np.cos(error)]):
        facing = unit(near[lengths(near).argmax()])
    axes = np.array([leftward(facing), -facing])
    local = (points - points[0]) @ axes.T
    (left, front), (right, back) = local.min(axis=0), local.max(axis=0)
    return np.asarray(
        points[0] + np.array([(left, front), (right, front), (right, back), (left, back)]) @ axes
    )


def wings_of(shape: Geometry, scale: float, *, end_at_ridges: bool) -> Floats | None:
    """Return overlapping rectangles that make up a square-cornered footprint, or None if none do.

    Args:
        end_at_ridges: A wing that runs into a wider one ends in the middle of that, as a gabled one does.
    """
    points = shapely.get_coordinates(shape)
    walls = np.diff(shapely.get_coordinates(shapely.get_exterior_ring(shapely.get_parts(shape)[0])), axis=0)
    along = unit(walls[lengths(walls).argmax()])
    axes = np.array([along, leftward(along)])
    xs, ys = (_lines(column, _IN_LINE / scale) for column in ((points - points[0]) @ axes.T).T)
    if not 2 <= min(len(xs), len(ys)) <= max(len(xs), len(ys)) <= _MOST_LINES:
        return None
    middles = lattice(*(np.array([(a + b) / 2 for a, b in pairwise(lines)]) for lines in (xs, ys)))
    is_in = contains(shape, points[0] + middles @ axes).reshape(len(ys) - 1, -1)
    wings: list[_Wing] = []
    for i, j, k, m in _cover({(x, y) for y, x in np.argwhere(is_in).tolist()}, xs, ys):
        wing = _Wing((xs[i], xs[j]), (ys[k], ys[m]), is_turned=False)
        wing = wing.turned() if xs[j] - xs[i] < ys[m] - ys[k] else wing
        wings.append(wing.ended_in(wings) if end_at_ridges else wing)
    frames: Floats = points[0] + np.reshape([wing.corners() for wing in wings], (-1, 4, 2)) @ axes
    misfit = shapely.union_all(shapely.polygons(frames)).symmetric_difference(shape).area if wings else np.inf
    return frames if misfit < _MISFIT * shape.area else None


def _lines(values: Floats, gap: float) -> list[float]:
    """The middle of each cluster of values."""
    clusters: list[list[float]] = []
    for value in sorted(values.tolist()):
        if not clusters or value - clusters[-1][0] > gap:
            clusters.append([])
        clusters[-1].append(value)
    return [(cluster[0] + cluster[-1]) / 2 for cluster in clusters]


def _cover(cells: set[tuple[int, int]], xs: list[float], ys: list[float]) -> list[_Block]:
    """Blocks of the cells, the widest first, until all are covered."""

    def size(block: _Block) -> list[float]:
        sides = xs[block[1]] - xs[block[0]], ys[block[3]] - ys[block[2]]
        return sorted(round(side, 1) for side in sides)

    spans = product(combinations(range(len(xs)), 2), combinations(range(len(ys)), 2))
    blocks = {(*x, *y): set(product(range(*x), range(*y))) for x, y in spans}
    chosen, left = [], set(cells)
    for block in sorted((block for block in blocks if blocks[block] <= cells), key=size, reverse=True):
        if left & blocks[block]:
            chosen.append(block)
            left -= blocks[block]
    return chosen
