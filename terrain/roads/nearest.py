"""The car lane nearest to a point."""

import math
from typing import NamedTuple, Protocol

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, closest_on_segments, leftward, lengths, unit
from terrain.geodesy.mercator import around, ground_scale, true_heading
from terrain.layout import TUNNEL
from terrain.roads.lanes import Lane
from terrain.roads.profiles import Profile
from terrain.roads.road import STATION_SPACING, Road

_FIRST_SEARCH = 100.0
# No lane lies farther from its way, in metres.
_WIDEST_OFFSET = 30.0
# Keeps a car that is set down clear of the edge of the data, in metres.
_EDGE_CLEARANCE = 10.0
# Map units between the spots that are tried on a lane that is partly taken.
_FREE_SPACING = 1.0


class RoadMap(Protocol):
    """What is needed of `Profiles`."""

    def roads(self, bounds: Bounds) -> list[Road]: ...

    def within(self, bounds: Bounds) -> list[Profile]: ...


class LaneSpot(NamedTuple):
    point: Floats
    height: float
    """Of the road's profile. The surface that was built on it can differ by centimetres."""
    heading: float
    width: float
    way_id: int
    kerbside: Floats
    """The map vector of one metre toward the side to keep to in a lane of both directions, else zero."""


def nearest_lane(
    profiles: RoadMap,
    footprint: Geometry,
    point: Floats,
    heading: float,
    reach: float,
    taken: Geometry = None,
    in_tunnel: bool = False,
) -> LaneSpot | None:
    """Either in a tunnel or out of one, and outside the area that is `taken`.

    A lane of both directions is taken the way that is nearer to `heading`.
    """
    scale = ground_scale(point[1])
    inland = footprint.buffer(-_EDGE_CLEARANCE / scale)
    shapely.prepare([inland, taken])
    radius = min(_FIRST_SEARCH, reach)
    while True:
        options = [
            (*_closest(road.lane_points(lane), point, inland, taken), road, lane)
            for road in profiles.roads(around(point, radius + _WIDEST_OFFSET))
            if (road.surface == TUNNEL) == in_tunnel
            for lane in road.section.lanes
            if lane.for_cars and (lane.direction != "both" or road.is_single_track)
        ]
        best = min(options, key=lambda option: option[0], default=None)
        if best and best[0] * scale <= radius:
            return _describe(profiles, *best[1:], heading)
        if radius >= reach:
            return None
        radius = min(4 * radius, reach)


def _closest(
    points: Floats, point: Floats, within: Geometry, taken: Geometry
) -> tuple[float, Floats, Floats]:
    """(distance, spot, direction) of the nearest spot of a line that lies within an area and is free."""
    if shapely.intersects(taken, line := shapely.linestrings(points)):
        points = shapely.get_coordinates(line.segmentize(_FREE_SPACING))
    spots = closest_on_segments(point, points[:-1], points[1:])
    is_free = shapely.contains_xy(within, *spots.T) & ~shapely.contains_xy(taken, *spots.T)
    distances = np.where(is_free, lengths(spots - point), np.inf)
    best = distances.argmin()
    return float(distances[best]), spots[best], unit(points[best + 1] - points[best])


def _describe(
    profiles: RoadMap, spot: Floats, along: Floats, road: Road, lane: Lane, wish: float
) -> LaneSpot:
    is_shared = lane.direction == "both"
    if is_shared and math.cos(true_heading(spot, along) - wish) < 0:
        along = -along
    kerbside = leftward(along) / road.scale * is_shared * (1 if road.keep_left else -1)
    nearby = profiles.within(around(spot, road.half_width + 3 * STATION_SPACING))
    profile = next(profile for profile in nearby if profile.road.key == road.key)
    height = profile.at(road.line.project(shapely.points(spot)) * road.scale)
    return LaneSpot(spot, float(height), true_heading(spot, along), lane.width, road.feature.id, kerbside)
