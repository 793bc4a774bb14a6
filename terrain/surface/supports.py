"""The columns that bridges and aqueducts stand on."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from shapely.ops import substring

from terrain.arrays import Floats, Geometry, distances_along, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.shapes import contains
from terrain.surface.aqueducts import TROUGH_DEPTH, Aqueduct
from terrain.surface.buildings import Prism
from terrain.surface.footways import Footway
from terrain.surface.relief import Relief
from terrain.surface.verges import Verges, post_solids

# In metres.
_SPACING = 28.0
COLUMN_RADIUS = 0.9
_FOOTING = 6.0
_DECK_DEPTH = 0.9
_FOOTBRIDGE_SPACING, _FOOTBRIDGE_DEPTH, _POST_RADIUS, _LOWEST_POST = 12.0, 0.3, 0.25, 2.5


def column_chainages(road: Road) -> Floats:
    """Return the metres along a bridge at which its columns stand."""
    length = road.stations.chainage[-1]
    return np.linspace(0, length, round(length / _SPACING) + 1)[1:-1]


def bridge_columns(relief: Relief, profiles: Sequence[Profile], area: shapely.Polygon) -> Iterator[Prism]:
    """Those whose middles lie in `area`. None stands in another road."""
    for profile in profiles:
        road = profile.road
        if road.surface != BRIDGE or not len(chainage := column_chainages(road)):
            continue
        feet, tops = road.at(chainage), profile.at(chainage) - _DECK_DEPTH
        lower = [other for other, *_ in profiles if other.level < road.level]
        reaches = np.array([(x.half_width + 2.5 * COLUMN_RADIUS) / x.scale for x in lower])
        lines = np.array([x.line for x in lower], object)
        is_free = contains(area, feet) & ~shapely.dwithin(lines, shapely.points(feet)[:, None], reaches).any(
            1
        )
        for foot, top, ground in zip(feet[is_free], tops[is_free], relief.land(feet)[is_free], strict=True):
            yield Prism(
                shapely.Point(foot).buffer(COLUMN_RADIUS / road.scale, 2), min(ground, top) - _FOOTING, top
            )


def aqueduct_columns(
    relief: Relief,
    aqueducts: Sequence[Aqueduct],
    profiles: Sequence[Profile],
    waters: Sequence[Geometry],
    area: shapely.Polygon,
) -> Iterator[Prism]:
    """Walls across the trough's width, whose middles lie in `area`. None stands in a road or a fairway."""
    for aqueduct in aqueducts:
        scale, top = aqueduct.scale, aqueduct.level - TROUGH_DEPTH
        for line in shapely.get_parts(aqueduct.line):
            for along in np.linspace(0, line.length, round(line.length * scale / _SPACING) + 1)[1:-1]:
                piece = substring(line, along - COLUMN_RADIUS / scale, along + COLUMN_RADIUS / scale)
                wall = piece.buffer(aqueduct.width / 2 / scale, cap_style="flat")
                is_free = not shapely.intersects(waters, wall).any() and not any(
                    x.road.line.dwithin(wall, (x.road.half_width + COLUMN_RADIUS) / scale) for x in profiles
                )
                if is_free and area.contains(wall.centroid):
                    ground = relief.land(shapely.get_coordinates(wall)).min()
                    yield Prism(wall, min(ground, top) - _FOOTING, top)


def footbridge_posts(
    footways: Sequence[Footway], relief: Relief, verges: Verges, grid: TileGrid
) -> list[Prism]:
    """Those in and about a tile. None stands in a road, a track or a building."""
    feet = [np.zeros((0, 3))]
    for footway in footways:
        along = distances_along(footway.points[:, :2]) * grid.scale
        places = np.linspace(0, along[-1], math.ceil(along[-1] / _FOOTBRIDGE_SPACING) + 1)[1:-1]
        feet.append(np.column_stack([np.interp(places, along, values) for values in footway.points.T]))
    points = np.concatenate(feet)
    points = points[contains(shapely.box(*grid.padded(1 / grid.scale)), points[:, :2])]
    if not len(points):
        return []
    land, tops = relief.land(points[:, :2]), points[:, 2] - _FOOTBRIDGE_DEPTH
    is_needed = (tops - land > _LOWEST_POST) & verges.is_clear(points[:, :2], _POST_RADIUS)
    under = with_heights(points[:, :2], land - _FOOTING)[is_needed]
    return post_solids(under, _POST_RADIUS, tops[is_needed] - under[:, 2], grid.scale)
