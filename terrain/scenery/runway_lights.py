"""The lights of runways and taxiways, after ICAO Annex 14, chapter 5.3. They are flush, and not solid."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.road import Road
from terrain.scenery.lights import light_part
from terrain.scenery.parts import Part
from terrain.scenery.thresholds import runway_goes_on
from terrain.sources.osm.features import is_set

EDGE_LIGHT, THRESHOLD_LIGHT, END_LIGHT = (255, 244, 214), (70, 255, 130), (255, 70, 60)
_CAUTION_LIGHT, _TAXIWAY_LIGHT = (255, 200, 40), (60, 110, 255)
# The radii of their glows, in metres.
RUNWAY_GLOW, _TAXIWAY_GLOW = 1.1, 0.5
# In metres: the most between edge lights, those across an end and a taxiway's, and their gap from the paving.
_EDGE_SPACING, _END_SPACING, _TAXIWAY_SPACING, _GAP = 60.0, 3.0, 30.0, 1.0
# Edge lights show yellow for the last of this many metres, or the last third if that is less.
_CAUTION_ZONE = 600.0
_HEIGHT = 0.3

# Map points, their colour, and the heading toward which they show.
_Row = tuple[Floats, tuple[int, int, int], float]


def runway_light_parts(
    grid: TileGrid,
    roads: Sequence[Road],
    roads_in: Callable[[Bounds], Sequence[Road]],
    aprons: Sequence[Geometry],
    heights: Callable[[Floats], Floats],
) -> Iterator[Part]:
    """A paved way is lit unless it is tagged `lit=no`, and a grass strip only if it is tagged as lit."""
    airside = [road for road in roads if road.kind in ("runway", "taxiway")]
    paved = shapely.STRtree([*(road.outline() for road in airside), *aprons])
    for road in airside:
        if not (is_set(road.feature.tags, "lit") if "lit" in road.feature.tags else road.is_paved):
            continue
        is_runway = road.kind == "runway"
        for points, colour, facing in (
            _runway_rows(road, roads_in) if is_runway else _taxiway_rows(road, paved)
        ):
            points = points[grid.holds(points)]
            points = with_heights(points, heights(points) + _HEIGHT)
            glow = RUNWAY_GLOW if is_runway else _TAXIWAY_GLOW
            yield light_part(points[~np.isnan(points[:, 2])], colour, glow, facing=facing)


def _runway_rows(road: Road, roads_in: Callable[[Bounds], Sequence[Road]]) -> Iterator[_Row]:
    length, edge = road.stations.chainage[-1], road.section.width / 2
    chainage = _spread(length, _EDGE_SPACING)
    is_white = np.ones(len(chainage), bool)
    ends = [end for end in (0, -1) if not runway_goes_on(road, road.points[end], roads_in)]
    for end in ends:
        at = -end * length
        inward = math.atan2(*(road.points[1 if end == 0 else -2] - road.points[end]))
        lefts = np.linspace(-edge, edge, math.ceil(2 * edge / _END_SPACING) + 1)
        bar = np.vstack([road.beside(np.array([at]), left) for left in lefts])
        is_last = np.abs(chainage - at) < min(_CAUTION_ZONE, length / 3)
        is_white &= ~is_last
        last = _edges(road, chainage[is_last])
        yield from ((bar, THRESHOLD_LIGHT, inward + math.pi), (last, EDGE_LIGHT, inward + math.pi))
        yield from ((bar, END_LIGHT, inward), (last, _CAUTION_LIGHT, inward))
    yield _edges(road, chainage[is_white]), EDGE_LIGHT, math.nan


def _taxiway_rows(road: Road, paved: shapely.STRtree) -> Iterator[_Row]:
    points = _edges(road, _spread(road.stations.chainage[-1], _TAXIWAY_SPACING))
    yield (
        np.delete(points, paved.query(shapely.points(points), "intersects")[0], axis=0),
        _TAXIWAY_LIGHT,
        math.nan,
    )


def _spread(length: float, spacing: float) -> Floats:
    count = max(math.ceil(length / spacing), 1)
    return (np.arange(count) + 0.5) * (length / count)


def _edges(road: Road, chainage: Floats) -> Floats:
    return np.vstack([road.beside(chainage, side * (road.half_width + _GAP)) for side in (1, -1)])
