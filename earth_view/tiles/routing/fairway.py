"""A boat's line across some water: short, off the shore where there is room, and without corners."""

import math
from itertools import pairwise

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay, cKDTree

from earth_view.tiles.routing.waters import HullSize
from terrain.arrays import Floats, Geometry, cross, distances_along, lattice, lengths, unit
from terrain.shapes import contains

# The most points along the shore and over open water that a mesh is given, and that the shore is measured by.
_SHORE_POINTS, _OPEN_POINTS, _SOUNDINGS = 5000, 1500, 100_000
# A metre on the very shore counts so many more, and then again this many that fade within a few margins.
_INSHORE, _SCRAPING = 4.0, 4.0
# A straighter line may cost this share of the offing more than what it replaces, and a rounded corner so
# many times as much.
_STRAIGHTER, _ROUNDER = 0.01, 1.15
# Leeway is measured at so many points of each stretch, out to so many offings.
_LEEWAY_SAMPLES, _MOST_LEEWAY = 11, 4.0
# In map units, for rounding.
_SLACK = 0.05
_MOST_SAMPLES, _ARC_POINTS, _HALVINGS = 20_000, 7, 5


class Fairway:
    """`room` is a polygon in which the hull's middle can be, and `scale` the metres in a map unit."""

    def __init__(self, room: Geometry, hull: HullSize, scale: float) -> None:
        self._room, self._loose = room, room.buffer(_SLACK, 1)
        shapely.prepare(self._loose)
        self._margin, self._offing = hull.margin / scale, hull.offing / scale
        self._radius = 2 * hull.turning_radius / scale
        spacing = max(self._margin / 2, room.length / _SOUNDINGS)
        self._shore = cKDTree(shapely.get_coordinates(room.segmentize(spacing)), balanced_tree=False)

    def line(self, start: Floats, end: Floats) -> Floats | None:
        """Return the points from one place in the room to another."""
        straight = np.array([start, end])
        if self._is_as_good(straight, math.dist(start, end)):
            return straight
        points = self._across_mesh(straight)
        return None if points is None else self._rounded(self._straightened(points))

    def openness(self, points: Floats) -> Floats:
        """Return how far points are from the shore, from 0 on it to 1 at the hull's offing."""
        distances = self._shore.query(points, distance_upper_bound=self._offing)[0]
        return np.asarray(np.minimum(distances / self._offing, 1.0))

    def leeway(self, line: Floats) -> Floats:
        """Return the least distance to the shore from each point to the next, as far as some offings."""
        ends, most = np.vstack([line[1:], line[-1]]), _MOST_LEEWAY * self._offing
        spots = np.linspace(line, ends, _LEEWAY_SAMPLES)
        return np.asarray(self._shore.query(spots, distance_upper_bound=most)[0].min(axis=0).clip(max=most))

    def _weights(self, points: Floats) -> Floats:
        share = self.openness(points)
        return np.asarray(
            1
            + _INSHORE * (1 - share) ** 2
            + _SCRAPING * (1 - share) / (1 + 2 * share * self._offing / self._margin)
        )

    def _cost(self, points: Floats) -> float:
        along = distances_along(points)
        count = int(np.clip(8 * along[-1] / self._offing, 16, _MOST_SAMPLES))
        wanted = (np.arange(count) + 0.5) * (along[-1] / count)
        return float(
            along[-1] * self._weights(np.column_stack([np.interp(wanted, along, x) for x in points.T])).mean()
        )

    def _is_clear(self, points: Floats) -> bool:
        return bool(self._loose.covers(shapely.linestrings(points)))

    def _is_as_good(self, points: Floats, cost: float) -> bool:
        return self._is_clear(points) and self._cost(points) <= cost + _STRAIGHTER * self._offing

    def _across_mesh(self, ends: Floats) -> Floats | None:
        """The nodes are triangles' corners and the middles of their sides, which run down any channel."""
        corners = self._corners(ends)
        mesh = Delaunay(corners - ends[0])
        triangles = mesh.simplices[contains(self._room, corners[mesh.simplices].mean(axis=1))].astype(
            np.int64
        )
        triangles = triangles[shapely.covers(self._loose, shapely.polygons(corners[triangles]))]
        if not len(triangles):
            return None
        pairs = np.sort(np.stack([np.roll(triangles, 1, axis=1), np.roll(triangles, 2, axis=1)]), axis=0)
        codes, opposite = np.unique(pairs[0] * len(corners) + pairs[1], return_inverse=True)
        sides, opposite = (
            np.column_stack(np.divmod(codes, len(corners))),
            len(corners) + opposite.reshape(-1, 3),
        )
        nodes, middles = (
            np.vstack([corners, corners[sides].mean(axis=1)]),
            len(corners) + np.arange(len(sides)),
        )
        a = np.concatenate([triangles.ravel(), opposite.ravel(), *sides.T])
        b = np.concatenate([opposite.ravel(), np.roll(opposite, 1, axis=1).ravel(), middles, middles])
        weights = self._weights(nodes)
        costs = lengths(nodes[a] - nodes[b]) * (weights[a] + weights[b]) / 2
        # An end that is all but on another corner is not one itself.
        used = np.unique(triangles)
        first, last = (int(used[lengths(corners[used] - end).argmin()]) for end in ends)
        graph = sparse.csr_matrix((costs, (a, b)), (len(nodes),) * 2)
        before, path = dijkstra(graph, False, first, return_predecessors=True)[1], [last]
        while path[-1] != first:
            if (previous := int(before[path[-1]])) < 0:
                return None
            path.append(previous)
        return np.vstack([ends[0], nodes[path[-2:0:-1]], ends[1]])

    def _corners(self, ends: Floats) -> Floats:
        room, offshore = self._room, self._room.buffer(-0.8 * self._offing, 2)
        spacing = max(self._offing / 3, room.length / _SHORE_POINTS)
        step = max(1.5 * self._offing, math.sqrt(room.area / _OPEN_POINTS))
        west, south, east, north = room.bounds
        grid = lattice(np.arange(west, east, step), np.arange(south, north, step * math.sqrt(0.75)))
        grid[:, 0] += step / 2 * (np.rint((grid[:, 1] - south) / (step * math.sqrt(0.75))) % 2)
        rings = room.segmentize(spacing), offshore.simplify(self._offing / 10).segmentize(2 * spacing)
        return np.unique(
            np.vstack([ends, shapely.get_coordinates(rings), grid[contains(offshore, grid)]]), axis=0
        )

    def _straightened(self, points: Floats) -> Floats:
        kept, count = list(points), 0
        while count != len(kept):
            count, i = len(kept), 1
            while i < len(kept) - 1:
                corner = np.array(kept[i - 1 : i + 2])
                if self._is_as_good(corner[::2], self._cost(corner)):
                    del kept[i]
                i += 1
        return np.array(kept)

    def _rounded(self, points: Floats) -> Floats:
        line, t = [points[:1]], np.linspace(0, 1, _ARC_POINTS)[:, None]
        for (incoming, outgoing), corner in zip(pairwise(np.diff(points, axis=0)), points[1:-1], strict=True):
            angle = abs(math.atan2(cross(incoming, outgoing), incoming @ outgoing))
            reach = min(
                self._radius * math.tan(angle / 2), math.hypot(*incoming) / 2, math.hypot(*outgoing) / 2
            )
            for _ in range(_HALVINGS):
                sharp = np.array([corner - unit(incoming) * reach, corner, corner + unit(outgoing) * reach])
                arc = (1 - t) ** 2 * sharp[0] + 2 * t * (1 - t) * corner + t**2 * sharp[2]
                if self._is_clear(arc) and self._cost(arc) <= _ROUNDER * self._cost(sharp):
                    break
                reach /= 2
            else:
                arc = corner[None]
            line.append(arc)
        return np.vstack([*line, points[-1]])
