"""Where aircraft can take off: the runways and helipads of a map, and the best line for a new runway."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from earth_view.tiles.map_queries import MapQueries, cells_of
from terrain.arrays import Floats, Geometry, lattice, lengths
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import around, ground_scale, to_degrees, true_heading
from terrain.shapes import contains, segments_of

# In metres: a shorter runway is for models, and these are the starts that are tried from its end.
_SHORTEST_RUNWAY = 250.0
_STARTS = (25.0, 55.0, 85.0)
# A runway that bends by fewer metres is straight.
_STRAIGHT = 5.0
# A runway is followed this many metres beyond a piece that was found, since a map may have it in several.
_BEYOND = 1500.0
# A new runway is judged by the land in this strip about its middle, and by a climb of 1 in 10 from its end.
_HALF_LENGTH, _HALF_WIDTH, _CLIMB_OUT, _CLIMB = 500.0, 50.0, 2500.0, 0.1
_HEADINGS = 36


class Stand(NamedTuple):
    point: Floats
    heading: float


def stands(
    queries: MapQueries, point: Floats, heading: float, reach: float, with_helipads: bool
) -> list[list[Stand]]:
    """For each runway or helipad in reach, the nearest first, the places on it to start from.

    A runway is taken in the direction that is nearer to `heading`.
    """
    here, scale = shapely.points(point), ground_scale(point[1])
    found = [
        (here.distance(runway), _runway_stands(runway, heading, scale))
        for runway in _runways(queries, point, reach)
    ]
    pads = queries.helipads(around(point, reach)) if with_helipads else np.zeros((0, 2))
    found += [(float(lengths(pad - point)), [Stand(pad, heading)]) for pad in pads]
    return [
        [stand for stand in each if contains(queries.footprint, stand.point[None])[0]]
        for distance, each in sorted(found, key=lambda entry: entry[0])
        if distance * scale <= reach
    ]


class Airstrips(NamedTuple):
    runways: list[tuple[Position, Position]]
    """The ends of each straight stretch."""
    helipads: list[Position]


def airstrips(queries: MapQueries, point: Floats, reach: float) -> Airstrips:
    """Those within the data, and about as far as the reach."""
    scale = ground_scale(point[1])
    inside = shapely.get_parts([x.intersection(queries.footprint) for x in _runways(queries, point, reach)])
    starts, ends, _ = segments_of(shapely.simplify(inside, _STRAIGHT / scale))
    is_long = lengths(ends - starts) * scale >= _SHORTEST_RUNWAY
    runways = list(zip(_positions(starts[is_long]), _positions(ends[is_long]), strict=True))
    return Airstrips(runways, _positions(queries.helipads(around(point, reach))))


def _positions(points: Floats) -> list[Position]:
    return [Position(latitude, longitude) for longitude, latitude in to_degrees(points).tolist()]


def runway_heading(queries: MapQueries, point: Floats, preferred: float) -> float:
    """The heading at which a deck is lowest and has the clearest way out, or else nearest to `preferred`."""
    strip = lattice(np.linspace(-_HALF_WIDTH, _HALF_WIDTH, 5), np.arange(-_CLIMB_OUT, _CLIMB_OUT + 1, 25.0))
    beyond = np.abs(strip[:, 1]) - _HALF_LENGTH

    def cost(heading: float) -> float:
        axes = np.array([(math.cos(heading), -math.sin(heading)), (math.sin(heading), math.cos(heading))])
        points = point + strip @ axes / ground_scale(point[1])
        is_known = contains(queries.footprint, points)
        land = np.zeros(len(points))
        land[is_known] = queries.land(cells_of(points[is_known])) / 10
        deck = land[(beyond <= 0) & is_known].max(initial=-math.inf)
        excess = np.where(is_known, land - deck - _CLIMB * beyond, 0.0).clip(0) * (beyond > 0)
        departure, approach = excess[strip[:, 1] > 0].max(), excess[strip[:, 1] < 0].max()
        return float(
            deck + 2 * departure + approach / 2 + 100 * np.mean(~is_known) - math.cos(heading - preferred)
        )

    return min((preferred + math.tau * turn / _HEADINGS for turn in range(_HEADINGS)), key=cost)


def _runways(queries: MapQueries, point: Floats, reach: float) -> list[Geometry]:
    pieces = queries.runways(around(point, reach))
    if pieces:
        pieces = queries.runways(shapely.union_all(pieces).buffer(_BEYOND / ground_scale(point[1])).bounds)
    runways = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(pieces))) if pieces else []
    return [runway for runway in runways if runway.length * ground_scale(point[1]) >= _SHORTEST_RUNWAY]


def _runway_stands(runway: Geometry, preferred: float, scale: float) -> list[Stand]:
    first, last = shapely.get_coordinates(runway)[[0, -1]]
    if math.cos(true_heading(first, last - first) - preferred) < 0:
        runway, first, last = runway.reverse(), last, first
    points = shapely.get_coordinates(runway.interpolate(np.divide(_STARTS, scale)))
    return [Stand(start, true_heading(start, last - start)) for start in points]
