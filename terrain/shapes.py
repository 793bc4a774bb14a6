"""Shapely geometries as arrays: their parts, edges and triangles, and distances to their outlines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Bounds, Floats, Geometry, Ints, closest_on_segments, cross, lattice, lengths

# An outline's squares repeat after so many.
_SQUARES = 512


def polygons_of(shape: Geometry) -> Geometry:
    """The array of polygons in a geometry, without the stray lines and points of an overlay."""
    parts = shapely.get_parts(shape)
    if not isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
        parts = shapely.get_parts(parts)
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)]


def area_of(shape: Geometry) -> Geometry:
    """The polygons of a geometry, as one multipolygon."""
    is_single = isinstance(shape, shapely.Polygon) and not shape.is_empty
    polygons = [shape] if is_single else polygons_of(shape)
    return shapely.multipolygons(polygons) if len(polygons) else shapely.MultiPolygon()


def clip_area(shape: Geometry, bounds: Bounds) -> Geometry:
    return area_of(shapely.intersection(shape, shapely.box(*bounds)))


def contains(shape: Geometry, points: Floats) -> Bools:
    shapely.prepare(shape)
    inside: Bools = shapely.contains_xy(shape, points[..., 0], points[..., 1])
    return inside


def segments_of(lines: Geometry) -> tuple[Floats, Floats, Ints]:
    """The starts and ends of the segments of an array of lines or rings, and the line of each."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = line[1:] == line[:-1]
    return points[:-1][joined], points[1:][joined], line[1:][joined]


def edges_of(shapes: Geometry) -> tuple[Floats, Floats, Ints]:
    """Like `segments_of`, for areas. The inside lies to the left of each edge."""
    polygons, shape = shapely.get_parts(shapes, return_index=True)
    rings, polygon = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
    starts, ends, ring = segments_of(rings)
    return starts, ends, shape[polygon[ring]]


def triangles_of(polygons: Geometry) -> tuple[Floats, Ints]:
    """Anticlockwise triangles that fill an array of polygons, and the polygon of each."""
    filled = shapely.constrained_delaunay_triangles(polygons)
    points, polygon = shapely.get_coordinates(filled, return_index=True)
    triangles = points.reshape(-1, 4, 2)[:, :3]
    clockwise = cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) < 0
    triangles[clockwise] = triangles[clockwise, ::-1]
    return triangles, polygon[::4]


class Proximity(NamedTuple):
    """The points near an outline, by index, with the nearest spot of the outline to each."""

    near: Ints
    distance: Floats
    spot: Floats
    shape: Ints


class Outline:
    """Exact distances to the edges of some areas, for many points at once."""

    # The nearest of short segments is among the few whose midpoints are nearest.
    _CANDIDATES = 4

    def __init__(self, shapes: Sequence[Geometry], reach: float) -> None:
        self._reach = reach
        pieces = shapely.segmentize(np.array(shapes, object), reach / 4)
        self._starts, self._ends, self._shapes = edges_of(pieces)
        self._tree, self._search = cKDTree((self._starts + self._ends) / 2), 1.2 * reach
        # Most points are far from any shore, which a look at their square tells much sooner than the tree.
        self._is_near = np.zeros((_SQUARES, _SQUARES), bool)
        for step in lattice(*[np.arange(-1.0, 2.0)] * 2):
            self._is_near[self._squares(self._tree.data, step)] = True

    def _squares(self, points: Floats, step: Floats | int = 0) -> tuple[Ints, Ints]:
        x, y = ((np.floor(points / self._search) + step).astype(np.int64) & (_SQUARES - 1)).T
        return x, y

    def near(self, points: Floats) -> Proximity:
        near = np.flatnonzero(self._is_near[self._squares(points)])
        found = self._tree.query(points[near], k=self._CANDIDATES, distance_upper_bound=self._search)[1]
        is_found = found < self._tree.n
        near, found = near[is_found[:, 0]], np.where(is_found, found, found[:, :1])[is_found[:, 0]]
        spots = closest_on_segments(points[near, None], self._starts[found], self._ends[found])
        distances = lengths(spots - points[near, None])
        best = np.arange(len(near)), distances.argmin(axis=1)
        return Proximity(near, distances[best], spots[best], self._shapes[found[best]])

    def distances(self, points: Floats) -> Floats:
        """Distances, capped at the reach."""
        result = np.full(len(points), self._reach)
        proximity = self.near(points)
        result[proximity.near] = np.minimum(proximity.distance, self._reach)
        return result
