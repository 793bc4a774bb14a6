"""The heights of a route's line, without any ground tile."""

import math

import numpy as np
import shapely
from scipy import ndimage

from earth_view.tiles.map_queries import MapQueries, by_block, land_heights
from earth_view.tiles.routing.network import RoutingGraph
from terrain.arrays import Bools, Floats, Ints, bounds_of
from terrain.geodesy.mercator import ground_scale
from terrain.roads.road import STATION_SPACING

# In metres: the step at which the land is taken, and the length over which its roughness is evened out.
_STEP, _SMOOTHING = 10.0, 30.0


def road_heights(network: RoutingGraph, rows: Ints, ways: Ints) -> Floats:
    """Return the heights to which roads are graded, at some of a network's points. NaN is unknown."""
    graph = network.graph
    heights: Floats = graph.heights[rows]
    if len(missing := np.flatnonzero(np.isnan(heights))):
        points = graph.points[rows[missing], :2]
        groups = [own for _, own in by_block(points)]
        found = network.backend.ask_each(_graded, [(points[own], ways[missing[own]]) for own in groups])
        heights[missing[np.concatenate(groups)]] = np.concatenate(found)
        # The network may have grown meanwhile.
        network.graph.heights[rows[missing]] = heights[missing]
    return heights


def _graded(queries: MapQueries, points: Floats, ways: Ints) -> Floats:
    """For points in one block."""
    bounds = bounds_of(points, 2 * STATION_SPACING / ground_scale(points[0, 1]))
    heights, gaps = np.full(len(points), np.nan), np.full(len(points), np.inf)
    wanted, spots = set(ways.tolist()), shapely.points(points)
    for profile in queries.within(bounds):
        if (road := profile.road).feature.id in wanted:
            # A way may be in several pieces.
            own = np.flatnonzero(ways == road.feature.id)
            own = own[road.line.distance(spots[own]) < gaps[own]]
            found = profile.at(road.line.project(spots[own]) * road.scale)
            gaps[own], heights[own] = road.line.distance(spots[own]), found
    return heights


def estimated_heights(queries: MapQueries, points: Floats, along: Floats, on_land: Bools) -> Floats:
    """Return the land's heights along a line, evened out. Bridges and tunnels run straight on."""
    steps = np.linspace(0, along[-1], math.ceil(along[-1] / _STEP) + 2)
    heights = np.interp(steps, along[on_land], land_heights(queries, points[on_land]))
    pad = math.ceil(4 * _SMOOTHING / _STEP)
    # Mirrored through its ends, which thus keep their heights.
    even = ndimage.gaussian_filter1d(np.pad(heights, pad, "reflect", reflect_type="odd"), _SMOOTHING / _STEP)
    return np.asarray(np.interp(along, steps, even[pad:-pad]))


def filled(heights: Floats, along: Floats) -> Floats:
    """Return heights whose gaps have been closed by straight lines."""
    if not (is_missing := np.isnan(heights)).any():
        return heights
    known = np.flatnonzero(~is_missing)
    return np.interp(along, along[known], heights[known]) if len(known) else np.zeros(len(heights))
