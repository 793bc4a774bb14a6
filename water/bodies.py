"""The lakes, rivers and sea of an area."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, bounds_of
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import ground_scale
from terrain.shapes import Outline, area_of, clip_area, contains, polygons_of
from terrain.sources.osm.features import Feature, FeatureKind, is_dry, is_in_the_open, is_set, waterway_width
from terrain.sources.osm.source import FeatureSource
from terrain.surface.aqueducts import Aqueduct
from water.aqueducts import Aqueducts
from water.levels import Levels, flat, lake_level
from water.outlines import with_adjoining
from water.rivers import Rivers
from water.sea import Sea

# A waterway narrower than this many metres is a stream, which gives way to roads.
_STREAM_WIDTH = 6.0
# No waterway's half width is more, in map units.
_WIDEST_BANK = 500.0
_CACHED_BODIES = 4096


class WaterBody(NamedTuple):
    kind: str
    """`sea`, `lake`, `river` or `stream`."""
    name: str | None
    shape: Geometry
    levels: Levels
    courses: Callable[[], list[Floats]] | None = None
    """The lines along which it flows, each from source to mouth."""

    @property
    def is_minor(self) -> bool:
        return self.kind == "stream"


class WaterBodies:
    def __init__(self, index: FeatureSource, dem: Dem, sea: Sea) -> None:
        self._index = index
        self._dem = dem
        self._sea = sea
        self.aqueducts = Aqueducts(index, dem)
        self._rivers = Rivers(index, dem, self.aqueducts, self._still_levels)
        self._lake_levels: dict[tuple[int, Bounds], float] = {}
        self._without_islands = lru_cache(_CACHED_BODIES)(self._cut_out_islands)

    def within(self, bounds: Bounds, spacing: float = 0.0, *, streams: bool = True) -> list[WaterBody]:
        """Bodies clipped to `bounds`, without those under `spacing` across. The first wins an overlap.

        They lie on the ground, so the water on aqueducts is not among them.
        """
        seas, aqueducts = self._sea.within(self._index, bounds, spacing), self.aqueducts.within(bounds)
        bodies = [WaterBody("sea", None, shape, flat(level)) for shape, level in seas]
        outlines = self._index.query(FeatureKind.WATER, bounds, spacing)
        for feature in sorted(outlines, key=lambda f: -f.shape.area):
            whole = feature.shape if feature.clip else self._without_islands(feature.shape)
            shape, name = clip_area(whole, bounds), feature.tags.get("name")
            for aqueduct in aqueducts:
                if self._rivers.carries(aqueduct, feature):
                    shape = area_of(shape.difference(aqueduct.outline(aqueduct.width)))
            if not shape.is_empty:
                kind = "river" if self._rivers.is_river(feature) else "lake"
                flows = kind == "river" and feature.tags.get("water") != "canal"
                courses = partial(self._rivers.lines_in, feature) if flows else None
                levels = partial(self._outline_levels, feature, kind)
                bodies.append(WaterBody(kind, name, shape, levels, courses))
        bodies = sorted((body for body in bodies if not body.shape.is_empty), key=lambda b: b.kind == "river")
        return bodies + self._waterways(bounds, spacing, bodies, aqueducts, streams)

    def levels_near(self, points: Floats, reach: float) -> Floats:
        """The level of the water at each point or within `reach` of it, or NaN. Streams do not count."""
        return nearest_water(self.within(bounds_of(points, 2 * reach), streams=False), points, reach)[0]

    def _waterways(
        self, bounds: Bounds, spacing: float, areas: list[WaterBody], aqueducts: list[Aqueduct], streams: bool
    ) -> list[WaterBody]:
        """What is mapped only as a line, widest first."""
        scale = ground_scale(bounds[1])
        near = tuple(np.add(bounds, np.multiply(_WIDEST_BANK, (-1, -1, 1, 1))))
        least = max(spacing * scale, 0.0 if streams else _STREAM_WIDTH)
        ways = [way for way in self._index.query(FeatureKind.WATERWAY, near, spacing) if _is_wet(way, least)]
        bodies = []
        mapped = shapely.union_all([body.shape for body in areas]) if ways else None
        # A river's line runs on through a lake, and over the islands in it.
        outlines = self._index.query(FeatureKind.WATER, bounds) if ways else []
        islands = shapely.union_all(
            [
                shapely.Polygon(x.exterior).difference(x)
                for f in outlines
                for x in polygons_of(f.shape)
                if x.interiors
            ]
        )
        for way in sorted(ways, key=lambda way: -waterway_width(way.tags)):
            width = waterway_width(way.tags)
            reach = width / 2 / ground_scale(way.shape.bounds[1])
            line = way.shape.intersection(shapely.box(*bounds).buffer(reach, join_style="mitre"))
            # Where an outline is mapped as well, the line's assumed width must not spill over its banks.
            line = (
                line.difference(mapped)
                if width < _STREAM_WIDTH
                else line.difference(mapped).difference(islands)
            )
            spans = [x.outline(width) for x in aqueducts if x.line.boundary.dwithin(way.shape, 1.0)]
            shape = line.buffer(reach, 2)
            shape = clip_area(shape.difference(shapely.union_all(spans)) if spans else shape, bounds)
            if not shape.is_empty:
                levels = partial(self._rivers.course_levels, int(way.tags["course"]))
                kind = "stream" if width < _STREAM_WIDTH else "river"
                flows = way.tags["waterway"] != "canal"
                courses = partial(self._rivers.course_line, int(way.tags["course"])) if flows else None
                bodies.append(WaterBody(kind, way.tags.get("name"), shape, levels, courses))
        return bodies

    def _outline_levels(self, water: Feature, kind: str, points: Floats) -> Floats:
        levels = self._rivers.of_water(water) if kind == "river" else flat(self._lake_level(water))
        return levels(points)

    def _cut_out_islands(self, shape: Geometry) -> Geometry:
        """An island may be a hole in only another outline of the same water, or be only a named place."""
        holes = [
            shapely.Polygon(ring)
            for other in self._index.query(FeatureKind.WATER, shape.bounds)
            for polygon in polygons_of(other.shape)
            for ring in polygon.interiors
        ]
        holes += [islet.shape for islet in self._index.query(FeatureKind.ISLET, shape.bounds)]
        islands = [hole for hole in holes if shape.contains_properly(hole) or _is_mostly_round(shape, hole)]
        return area_of(shape.difference(shapely.union_all(islands))) if islands else shape

    def _lake_level(self, lake: Feature) -> float:
        key = lake.id, lake.shape.bounds
        if key not in self._lake_levels:
            whole = self._index.whole(lake) if lake.clip else self._largest_around(lake)
            if not whole.clip:
                whole = with_adjoining(self._index, whole, self._is_same_lake(whole))
            whole_key = whole.id, whole.shape.bounds
            level = (
                self._lake_levels[whole_key]
                if whole_key in self._lake_levels
                else lake_level(whole, self._dem)
            )
            self._lake_levels |= {key: level, whole_key: level}
        return self._lake_levels[key]

    def _is_same_lake(self, lake: Feature) -> Callable[[Feature], bool]:
        return lambda other: (
            other.tags.get("name") == lake.tags.get("name") and not self._rivers.is_river(other)
        )

    def _largest_around(self, lake: Feature) -> Feature:
        """A lake that lies mostly in a larger one is a bay of it, or the same lake again."""
        around = [
            other
            for other in self._index.query(FeatureKind.WATER, lake.shape.bounds, lake.size)
            if not (other.clip or self._rivers.is_river(other))
            and self._without_islands(other.shape).intersection(lake.shape).area > lake.shape.area / 2
        ]
        return max(around, key=lambda other: other.shape.area, default=lake)

    def _still_levels(self, points: Floats) -> Floats:
        levels = self._sea.levels_at(self._index, points)
        for feature in self._index.query(FeatureKind.WATER, (*points.min(axis=0), *points.max(axis=0))):
            within = contains(feature.shape, points)
            if within.any() and not self._rivers.is_river(feature):
                levels[within] = self._lake_level(feature)
        return levels


def nearest_water(bodies: list[WaterBody], points: Floats, reach: float) -> tuple[Floats, Floats]:
    """Return its level and its distance, which is zero right on it. Beyond `reach` both are NaN."""
    owner, (levels, distances) = np.full(len(points), -1), np.full((2, len(points)), np.nan)
    if bodies:
        shore = Outline([body.shape for body in bodies], reach).near(points)
        is_near = shore.distance < reach
        owner[shore.near[is_near]] = shore.shape[is_near]
        distances[shore.near[is_near]] = np.maximum(shore.distance[is_near], 1e-9)
    for number, body in reversed(list(enumerate(bodies))):
        within = contains(body.shape, points)
        owner[within], distances[within] = number, 0.0
    for number in np.unique(owner[owner >= 0]):
        levels[owner == number] = bodies[number].levels(points[owner == number])
    return levels, distances


def _is_wet(way: Feature, least_width: float) -> bool:
    is_absent = is_dry(way.tags) or is_set(way.tags, "bridge")
    return is_in_the_open(way.tags) and not is_absent and waterway_width(way.tags) >= least_width


def _is_mostly_round(water: Geometry, island: Geometry) -> bool:
    """Whether water floods an island and lies about it too, unlike a pond that is on it."""
    flooded = water.intersection(island).area
    return bool(flooded > island.area / 2 and water.area > 2 * flooded)
