"""The water of one block that is deep enough for a hull, and free of what it cannot pass under."""

from collections.abc import Iterator
from typing import NamedTuple

import contourpy
import numpy as np
import shapely
from scipy import ndimage

from earth_view.tiles.map_queries import Block, MapQueries, block_bounds, block_corners, padded
from terrain.arrays import Bounds, Geometry
from terrain.geodesy.mercator import ground_scale
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.profiles import Profile
from terrain.shapes import area_of, polygons_of
from terrain.surface.supports import COLUMN_RADIUS, column_chainages

# In metres: the water left under the keel, and from the top of a deck to the top of what passes under it.
_UNDER_KEEL, _UNDER_DECK = 0.2, 1.2
# No paving reaches farther from its way, in map units.
_WIDEST_ROAD = 60.0


class HullSize(NamedTuple):
    """In metres and seconds. Its `height` is above the water."""

    length: float = 6.0
    beam: float = 2.0
    draft: float = 0.0
    height: float = 0.0
    turning_radius: float = 10.0
    top_speed: float = 5.0

    @property
    def margin(self) -> float:
        """The least distance from its middle to anything that it could hit."""
        return self.beam / 2 + max(0.75, 0.05 * self.length)

    @property
    def offing(self) -> float:
        """The distance from the shore at which it would like to be."""
        return 25.0 + 2.0 * self.length


class NavigableWater(NamedTuple):
    open: Geometry
    pools: Geometry
    """An array of the polygons in which the hull's middle can be, by what is in this block."""


def navigable(queries: MapQueries, block: Block, hull: HullSize, only_files: bool) -> NavigableWater:
    bounds = block_bounds(block)
    box, scale = shapely.box(*bounds), ground_scale(bounds[1])
    is_closed = only_files and not queries.files_area.intersects(box)
    water = shapely.MultiPolygon() if is_closed else queries.water(block)
    if not water.is_empty:
        obstacles = [
            *queries.piers(bounds),
            *_roads(queries, water, bounds, hull),
            *_shoals(queries, block, hull),
        ]
        water = area_of(water.difference(shapely.union_all(obstacles)))
    if water.is_empty:
        return NavigableWater(water, polygons_of(water))
    shore = shapely.clip_by_rect(water.boundary, *padded(bounds, -0.01))
    return NavigableWater(water, polygons_of(water.difference(shore.buffer(hull.margin / scale, 2))))


def _roads(queries: MapQueries, water: Geometry, bounds: Bounds, hull: HullSize) -> Iterator[Geometry]:
    """Causeways, low bridges, and the columns of the others."""
    for road in queries.roads(padded(bounds, _WIDEST_ROAD)):
        if road.surface == TUNNEL or not water.dwithin(road.line, road.half_width / road.scale):
            continue
        if road.surface != BRIDGE:
            yield road.outline()
        elif not (wet := road.outline().intersection(water)).is_empty:
            near = queries.within(padded(wet.bounds, road.half_width / road.scale + 10.0))
            yield from (x for own in near if own.road.key == road.key for x in _low_spans(queries, own, hull))
            yield from shapely.buffer(
                shapely.points(road.at(column_chainages(road))), COLUMN_RADIUS / road.scale, 2
            )


def _low_spans(queries: MapQueries, bridge: Profile, hull: HullSize) -> Geometry:
    road = bridge.road
    points, chainage = road.stations.points, road.stations.chainage
    levels = queries.water_levels(points)
    if len(wet := np.flatnonzero(~np.isnan(levels))):
        is_low = bridge.heights - np.interp(chainage, chainage[wet], levels[wet]) < hull.height + _UNDER_DECK
    else:
        is_low = np.ones(len(points), bool)
    spans = np.stack([points[:-1], points[1:]], axis=1)[is_low[:-1] | is_low[1:]]
    return shapely.buffer(shapely.linestrings(spans), road.half_width / road.scale, 2)


def _shoals(queries: MapQueries, block: Block, hull: HullSize) -> list[Geometry]:
    """Water whose depth has not been measured is taken to be deep enough, as the physics does."""
    bed = queries.bed(block)
    if np.isnan(bed).all():
        return []
    corners = block_corners(block)
    levels = queries.water_levels(corners).reshape(bed.shape)
    nearest = ndimage.distance_transform_edt(np.isnan(levels), return_distances=False, return_indices=True)
    depths = np.ma.masked_invalid(levels[tuple(nearest)] - bed)
    x, y = corners.T.reshape(2, *bed.shape)
    contours = contourpy.contour_generator(x, y, depths, fill_type="OuterOffset")
    outlines, offsets = contours.filled(-np.inf, hull.draft + _UNDER_KEEL)[:2]
    rings = (
        np.split(np.asarray(points), np.asarray(cuts)[1:-1])
        for points, cuts in zip(outlines, offsets, strict=True)
    )
    return [shapely.make_valid(shapely.Polygon(outer, holes)) for outer, *holes in rings]
