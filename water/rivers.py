"""The levels of flowing water, which fall smoothly from source to mouth."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from terrain.arrays import Floats, Geometry, lengths
from terrain.elevation.dem import Dem
from terrain.mercator import around, ground_scale
from terrain.osm.features import Feature, Kind, waterway_width
from terrain.osm.index import FeatureIndex
from terrain.shapes import contains, polygons_of, triangles_of
from water.levels import Levels, along_lines, evenly_along, falling_levels, pinned

_FLOWING = {"river", "stream", "rapids", "stream_pool", "canal", "ditch", "drain"}
# In metres: between the samples of a course, and how far its water lies under the ground.
_SPACING = 10.0
_FREEBOARD = 0.4
# A course that climbs by more than this many metres was drawn from its mouth to its source.
_WRONG_WAY_RISE = 8.0
# Among the courses in a river's outline, those this long beside the longest are its arms, not tributaries.
_ARM_SHARE = 0.25
# A course that runs this share of an outline's length within it runs from end to end.
_WHOLE_SHARE = 0.3
# An outline is a river's if its length squared is this many times its area, and it has no tag to say.
_RIVER_THINNESS = 250.0
_CACHED = 2048


class _Course(NamedTuple):
    points: Floats
    levels: Floats


class Rivers:
    def __init__(self, index: FeatureIndex, dem: Dem, still_levels: Callable[[Floats], Floats]) -> None:
        """`still_levels` gives the level of the lake or sea at some points, and NaN off them."""
        self._index = index
        self._dem = dem
        self._still_levels = still_levels
        self._alone = lru_cache(_CACHED)(self._settle_alone)
        self._joined = lru_cache(_CACHED)(self._settle_joined)
        self._arms = lru_cache(_CACHED)(self._find_arms)
        self._of_course = lru_cache(_CACHED)(lambda course: along_lines([self._joined(course)]))
        self.of_outline = lru_cache(_CACHED)(self._outline_levels)

    def is_river(self, water: Feature) -> bool:
        if water.tags.get("water") in _FLOWING or water.tags.get("waterway") == "riverbank":
            return True
        is_thin = water.shape.length**2 > _RIVER_THINNESS * water.shape.area
        is_untyped = water.tags.get("natural") == "water" and "water" not in water.tags
        return bool(is_untyped and is_thin and self._arms(water.shape))

    def course_levels(self, course: int, points: Floats) -> Floats:
        return self._of_course(course)(points)

    def _outline_levels(self, shape: Geometry, is_joined: bool = True) -> Levels:
        settle = self._joined if is_joined else self._alone
        arms = [settle(course) for course in self._arms(shape)]
        return along_lines(arms or [self._fall(_axis(polygon), 0.0) for polygon in polygons_of(shape)])

    def _find_arms(self, shape: Geometry) -> tuple[int, ...]:
        """The courses that give an outline its level. None do if they leave much of it out."""
        inside = {
            c.id: c.shape.intersection(shape).length for c in self._index.query(Kind.COURSE, shape.bounds)
        }
        arms = tuple(course for course in inside if inside[course] > _ARM_SHARE * max(inside.values()))
        rim = sum(polygon.exterior.length for polygon in polygons_of(shape))
        return arms if sum(inside[course] for course in arms) > _WHOLE_SHARE * rim else ()

    def _fall(self, line: Geometry, least_rise: float) -> _Course:
        scale = ground_scale(line.bounds[1])
        points = evenly_along(line, _SPACING / scale)
        ground = self._dem.heights(points, _SPACING / scale / 2) - _FREEBOARD
        upper, *_, lower = map(np.median, np.array_split(ground, 3))
        step = -1 if lower - upper > least_rise else 1
        points, ground = points[::step], ground[::step]
        pins = self._still_levels(points)
        return _Course(points, pinned(falling_levels(np.where(np.isnan(pins), ground, pins), _SPACING), pins))

    def _settle_alone(self, course: int) -> _Course:
        return self._fall(self._index.by_id(Kind.COURSE, course)[0].shape, _WRONG_WAY_RISE)

    def _settle_joined(self, course: int) -> _Course:
        """A tributary meets its river as that would be alone, so no level waits on a chain of others."""
        points, levels = self._alone(course)
        pins = self._still_levels(points)
        line = shapely.linestrings(points)
        own = self._index.by_id(Kind.COURSE, course)[0]
        for end in (0, -1):
            spot = shapely.Point(points[end])
            for other in self._index.query(Kind.COURSE, around(points[end], 0.1)):
                passes = other.shape.dwithin(spot, 0.1) and not other.shape.boundary.dwithin(spot, 0.1)
                if other.id != course and passes and waterway_width(other.tags) >= waterway_width(own.tags):
                    pins[end] = along_lines([self._alone(other.id)])(points[[end]])[0]
        for water in self._index.query(Kind.WATER, line.bounds):
            if self.is_river(water) and course not in self._arms(water.shape):
                within = contains(water.shape, points)
                if within.any():
                    pins[within] = self.of_outline(water.shape, False)(points[within])
        return _Course(points, pinned(levels, pins))


def _axis(polygon: Geometry) -> Geometry:
    """The longest way through an outline, along the sides of its triangles."""
    spacing = max(2 * polygon.area / polygon.length, polygon.length / 4000)
    corners = triangles_of(np.array([polygon.segmentize(spacing)]))[0]
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    points, numbers = np.unique(middles.reshape(-1, 2), axis=0, return_inverse=True)
    a, b = numbers.ravel(), np.roll(numbers.reshape(-1, 3), 1, axis=1).ravel()
    graph = sparse.csr_matrix((lengths(points[a] - points[b]), (a, b)), (len(points),) * 2)
    path = [0]
    for _ in range(2):
        distances, previous = dijkstra(graph, False, path[0], return_predecessors=True)
        path = [int(np.where(np.isfinite(distances), distances, 0).argmax())]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return shapely.linestrings(points[path])
