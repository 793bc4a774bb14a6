"""The ground that moving traffic sweeps, where nothing may be parked."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, distances_along, lengths, unit
from terrain.roads.joints import Joints
from terrain.roads.lanes import Lane
from terrain.roads.road import Road

# From a lane's middle, in metres: half a car, and room to pass.
_CLEARANCE = 1.35
# On a bend a car strays by a share of the lane's bulge over a chord of twice this many metres.
_HALF_CHORD, _STRAY, _LEAST_STRAY = 4.0, 0.7, 0.05
# Ways that join at less than this angle run straight on.
_STRAIGHT_ON = math.radians(20)
_CACHED_ROADS = 2048


def moving_lanes(road: Road) -> list[Lane]:
    return [lane for lane in road.section.lanes if lane.use not in ("parking", "cycle")]


def swept_areas(roads: Sequence[Road], joints: Joints) -> Geometry:
    """An array of polygons, for roads on the ground."""
    areas = [area for road in roads for area in _along(road)]
    for road in roads:
        # A turning car passes over the corner where the edges of two such roads meet.
        reach = math.sqrt(2) * road.section.width / 2 + _CLEARANCE
        corners = shapely.points(road.points[list(junctions(road, joints))])
        areas += list(shapely.buffer(corners, reach / road.scale, quad_segs=4))
    return np.array(areas, object)


def junctions(road: Road, joints: Joints) -> Iterator[int]:
    """The vertices at which traffic may turn on to or off a road."""
    for vertex in range(len(road.points)):
        if len(others := joints.others_at(road, vertex)) > 1:
            yield vertex
        elif others:
            arms = [arm for other, at in [(road, vertex), *others] for arm in _arms(other, at)]
            if len(arms) > 2 or arms[0] @ arms[1] > -math.cos(_STRAIGHT_ON):
                yield vertex


def _arms(road: Road, vertex: int) -> Floats:
    neighbours = [at for at in (vertex - 1, vertex + 1) if 0 <= at < len(road.points)]
    return unit(road.points[neighbours] - road.points[vertex])


@lru_cache(_CACHED_ROADS)
def _along(road: Road) -> list[Geometry]:
    areas = [] if road.section.lanes else [road.outline()]
    for lane in moving_lanes(road):
        points = road.lane_points(lane)
        chainage = distances_along(points) * road.scale
        before, after = (
            np.column_stack([np.interp(chainage + step, chainage, values) for values in points.T])
            for step in (-_HALF_CHORD, _HALF_CHORD)
        )
        # The ends have no chord, and are left to the junctions.
        strays = _STRAY * lengths((before + after) / 2 - points)[1:-1] * road.scale
        bends = strays > _LEAST_STRAY
        shapes = [shapely.linestrings(points), *shapely.points(points[1:-1][bends])]
        areas += list(
            shapely.buffer(shapes, (_CLEARANCE + np.append(0, strays[bends])) / road.scale, quad_segs=4)
        )
    return areas
