"""The levels of flowing water, which fall smoothly from source to mouth."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from terrain.arrays import Bounds, Floats, Geometry, lattice, lengths
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import HALF_WORLD, around, ground_scale
from terrain.shapes import contains, polygons_of, triangles_of
from terrain.sources.osm.features import Feature, FeatureKind, is_set, waterway_width
from terrain.sources.osm.source import FeatureSource
from terrain.surface.aqueducts import Aqueduct
from water.aqueducts import APPROACH, Aqueducts
from water.banks import ground_along
from water.levels import FREEBOARD, Levels, along_lines, evenly_along, falling_levels, pinned
from water.outlines import with_adjoining

_FLOWING = {"river", "stream", "rapids", "stream_pool", "canal", "ditch", "drain"}
# In metres, between the samples of a course.
_SPACING = 10.0
# A course that climbs by more than this many metres was drawn from its mouth to its source.
_WRONG_WAY_RISE = 8.0
# Among the courses in a river's outline, those this long beside the longest are its arms, not tributaries.
_ARM_SHARE = 0.25
# A course that runs this share of an outline's length within it runs from end to end.
_WHOLE_SHARE = 0.3
# An outline is a river's if its length squared is this many times its area, and it has no tag to say.
_RIVER_THINNESS = 250.0
# Without a course in it, its halves must also differ by more metres than a DEM tilts a lake.
_LAKE_TILT, _AXIS_SAMPLES = 10.0, 40
# Still water this many metres above a course that reaches it lies behind a lock or a pump.
_LOCK_RISE = 2.5
# A level at a tile's edge is this percentile of the DEM within so many of the course's widths.
_EDGE_PERCENTILE, _EDGE_WIDTHS = 25, 4.0
# No course is farther from the bank of its river, in map units.
_PIECE_REACH = 300.0
_CACHED = 2048


class _RiverProfile(NamedTuple):
    points: Floats
    levels: Floats
    pins: Floats
    """The levels that it was made to pass through, and NaN elsewhere."""


class Rivers:
    def __init__(
        self, index: FeatureSource, dem: Dem, aqueducts: Aqueducts, still_levels: Callable[[Floats], Floats]
    ) -> None:
        """`still_levels` gives the level of the lake or sea at some points, and NaN off them."""
        self._index = index
        self._dem = dem
        self._aqueducts = aqueducts
        self._still_levels = still_levels
        self._is_threaded = lru_cache(_CACHED)(self._has_course_along)
        self._is_sloping = lru_cache(_CACHED)(self._falls_from_end_to_end)
        self._alone = lru_cache(_CACHED)(self._settle_alone)
        self._joined = lru_cache(_CACHED)(self._settle_joined)
        self._arms = lru_cache(_CACHED)(self._find_arms)
        self._of_course = lru_cache(_CACHED)(lambda course: along_lines([self._joined(course)]))
        self._in_outline = lru_cache(_CACHED)(self._outline_courses)
        self._of_outline = lru_cache(_CACHED)(lambda *outline: along_lines(self._in_outline(*outline)))

    def is_river(self, water: Feature) -> bool:
        if water.tags.get("water") in _FLOWING or water.tags.get("waterway") == "riverbank":
            return True
        if water.tags.get("natural") != "water" or "water" in water.tags:
            return False
        whole = self._index.whole(water) if water.clip else water
        if whole.shape.length**2 <= _RIVER_THINNESS * whole.shape.area:
            return False
        has_course = self._is_threaded(whole.shape, whole.clip) if whole.clip else self._arms(water.shape)
        return bool(has_course) or self._is_sloping(whole.shape, whole.resolution)

    def carries(self, aqueduct: Aqueduct, water: Feature) -> bool:
        """Whether an outline is the aqueduct's own canal, and not what it crosses."""
        if water.tags.get("water") == "canal" or is_set(water.tags, "bridge"):
            return True
        # What it crosses does not go on beyond its ends.
        ends = shapely.get_parts(aqueduct.line.boundary)
        return self.is_river(water) and bool(shapely.dwithin(water.shape, ends, 1.0).any())

    def course_levels(self, course: int, points: Floats) -> Floats:
        return self._of_course(course)(points)

    def of_water(self, water: Feature, is_joined: bool = True) -> Levels:
        return self._of_outline(water.shape, water.clip is not None, is_joined)

    def course_line(self, course: int) -> list[Floats]:
        """Its points, from source to mouth."""
        return [self._joined(course).points]

    def lines_in(self, water: Feature) -> list[Floats]:
        return [course.points for course in self._in_outline(water.shape, water.clip is not None, True)]

    def _outline_courses(self, shape: Geometry, is_piece: bool, is_joined: bool) -> list[_RiverProfile]:
        settle = self._joined if is_joined else self._alone
        if arms := self._arms(shape, is_piece):
            return [settle(course) for course in arms]
        water = next(f for f in self._index.query(FeatureKind.WATER, shape.bounds) if f.shape == shape)
        whole = self._index.whole(water) if is_piece else with_adjoining(self._index, water, self.is_river)
        axes = [water._replace(shape=_axis(polygon), clip=None) for polygon in polygons_of(whole.shape)]
        return [self._fall(axis, 0.0, whole.resolution) for axis in axes]

    def _find_arms(self, shape: Geometry, is_piece: bool = False) -> tuple[int, ...]:
        """The courses that give an outline its level. None do if they leave much of it out."""
        if is_piece:
            # Pieces on both sides of a tile's edge must see the same courses there.
            near = shape.buffer(_PIECE_REACH, 1)
            courses = [
                c for c in self._index.query(FeatureKind.COURSE, near.bounds) if c.shape.intersects(near)
            ]
            widest = max((waterway_width(course.tags) for course in courses), default=0.0)
            return tuple(course.id for course in courses if waterway_width(course.tags) == widest)
        inside = {
            c.id: c.shape.intersection(shape).length
            for c in self._index.query(FeatureKind.COURSE, shape.bounds)
        }
        arms = tuple(course for course in inside if inside[course] > _ARM_SHARE * max(inside.values()))
        rim = sum(polygon.exterior.length for polygon in polygons_of(shape))
        return arms if sum(inside[course] for course in arms) > _WHOLE_SHARE * rim else ()

    def _has_course_along(self, shape: Geometry, clip: Bounds) -> bool:
        """`_find_arms` for an outline from vector tiles, whose courses end at each tile's edge."""
        size = clip[2] - clip[0]
        index = self._index.at_zoom(round(math.log2(2 * HALF_WORLD / size)))
        low, high = np.reshape(shape.bounds, (2, 2))
        corners = lattice(
            *(np.arange(a - (a - x) % size, b, size) for a, b, x in zip(low, high, clip[:2], strict=True))
        )
        tiles = shapely.box(*(corners + 1).T, *(corners + size - 1).T)
        courses = {
            course.id: course.shape
            for tile in tiles[shapely.intersects(shape, tiles)]
            for course in index.query(FeatureKind.COURSE, tile.bounds)
        }
        rim = sum(polygon.exterior.length for polygon in polygons_of(shape))
        return bool(sum(line.intersection(shape).length for line in courses.values()) > _WHOLE_SHARE * rim)

    def _falls_from_end_to_end(self, shape: Geometry, resolution: float) -> bool:
        """Banks only add to the DEM, so the low parts of each half are compared."""
        axis = _axis(max(polygons_of(shape), key=lambda polygon: polygon.area))
        ground = self._dem.raw.heights(evenly_along(axis, axis.length / _AXIS_SAMPLES), resolution)
        first, second = (np.percentile(half, _EDGE_PERCENTILE) for half in np.array_split(ground, 2))
        return bool(abs(first - second) > _LAKE_TILT)

    def _fall(self, course: Feature, least_rise: float, resolution: float) -> _RiverProfile:
        scale = ground_scale(course.shape.bounds[1])
        spacing = max(_SPACING / scale, resolution)
        points = evenly_along(course.shape, spacing)
        ground = ground_along(self._index, self._dem, points, spacing) - FREEBOARD
        aloft = self._on_aqueducts(course, points, ground)
        upper, *_, lower = map(np.median, np.array_split(ground, 3))
        step = -1 if lower - upper > least_rise else 1
        points, ground, aloft = points[::step], ground[::step], aloft[::step]
        pins = np.where(np.isnan(aloft), self._still_levels(points), aloft)
        levels = falling_levels(np.where(np.isnan(pins), ground, pins), spacing * scale)
        pins[(pins > levels + _LOCK_RISE) & np.isnan(aloft)] = np.nan
        for end in (0, -1):
            if course.clip and np.isnan(pins[end]) and _is_on_edge(points[end], course.clip):
                pins[end] = self._level_at_edge(points[end], waterway_width(course.tags), resolution)
        return _RiverProfile(points, pinned(levels, pins), pins)

    def _on_aqueducts(self, course: Feature, points: Floats, ground: Floats) -> Floats:
        """Their levels, and NaN off them. It raises `ground` to those on their embankments."""
        levels = np.full(len(points), np.nan)
        for aqueduct in self._aqueducts.within(course.shape.bounds):
            if course.shape.intersection(aqueduct.line.buffer(0.1)).length > 1.0:
                metres = shapely.distance(aqueduct.line, shapely.points(points)) * aqueduct.scale
                levels[metres < _SPACING] = aqueduct.level
                ground[metres < APPROACH] = np.maximum(ground[metres < APPROACH], aqueduct.level)
        return levels

    def _level_at_edge(self, point: Floats, width: float, resolution: float) -> float:
        """Where a course runs on in the next vector tile, both halves take a level from the DEM close by."""
        steps = np.linspace(-1, 1, 7) * _EDGE_WIDTHS * width / ground_scale(point[1])
        heights = self._dem.heights(point + lattice(steps, steps), max(steps[-1] / 3, resolution / 2))
        return float(np.percentile(heights, _EDGE_PERCENTILE)) - FREEBOARD

    def _settle_alone(self, number: int) -> _RiverProfile:
        (course,) = self._index.by_id(FeatureKind.COURSE, number)
        return self._fall(course, _WRONG_WAY_RISE, course.resolution)

    def _settle_joined(self, course: int) -> _RiverProfile:
        """A tributary meets its river as that would be alone, so no level waits on a chain of others."""
        points, levels, pins = self._alone(course)
        pins = pins.copy()
        line = shapely.linestrings(points)
        own = self._index.by_id(FeatureKind.COURSE, course)[0]
        for end in (0, -1):
            spot = shapely.Point(points[end])
            for other in self._index.query(FeatureKind.COURSE, around(points[end], 0.1)):
                passes = other.shape.dwithin(spot, 0.1) and not other.shape.boundary.dwithin(spot, 0.1)
                if other.id != course and passes and waterway_width(other.tags) >= waterway_width(own.tags):
                    pins[end] = along_lines([self._alone(other.id)])(points[[end]])[0]
        # Neither of two waters that cross at an aqueduct takes the other's level.
        crossings = shapely.MultiPolygon()
        for aqueduct in self._aqueducts.within(line.bounds):
            crossings = crossings.union(aqueduct.outline(aqueduct.width))
        for water in self._index.query(FeatureKind.WATER, line.bounds):
            if self.is_river(water) and course not in self._arms(water.shape, water.clip is not None):
                within = contains(water.shape, points) & ~contains(crossings, points)
                if within.any():
                    pins[within] = self.of_water(water, False)(points[within])
        return _RiverProfile(points, pinned(levels, pins), pins)


def _is_on_edge(point: Floats, clip: Bounds) -> bool:
    return bool(point[0] in clip[::2] or point[1] in clip[1::2])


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
