"""Drives a route in the sedan by its autopilot, and watches how that goes."""

import math
from typing import NamedTuple

import numpy as np

from earth_view import Earth, RefusedError
from earth_view.tiles.routing.models import RoutePlan
from earth_view.worlds.autopilots.autopilot import Waypoint
from earth_view.worlds.autopilots.driving.journey import outset_along
from earth_view.worlds.autopilots.registry import autopilot_for
from terrain.arrays import Floats
from terrain.geodesy.mercator import from_degrees, ground_scale, to_map
from terrain.layout import SURFACE_NAMES, TERRAIN

# Seconds between two looks at the car, and the most for each metre.
_LOOK, _SLOWEST = 0.5, 1.0
# It has finished within these metres of the end, unless what was left ever rose by the second.
_THERE, _DETOUR = 15.0, 30.0
# In m/s.
_BACKING = 0.2


class Drive(NamedTuple):
    outcome: str
    point: Floats
    """Where it ended, on the map."""
    reversed_at: Floats | None
    """Where the car first had to back up."""
    bumped_at: Floats | None
    """Where it first touched something."""
    unpaved_at: Floats | None
    """Where its middle first left the paving."""


def drive(earth: Earth, route: RoutePlan, height: float) -> Drive:
    """From where it begins, at some height. The autopilot is given the route itself, and no other."""
    line, fleet = from_degrees(route.line[:, :2]), earth.fleet()
    start, goal = ({"latitude": row[1], "longitude": row[0]} for row in route.line[[0, -1]].tolist())
    ahead = line[np.searchsorted(route.distances, min(1.0, route.distance))] - line[0]
    try:
        car = fleet.add("sedan", **start, altitude=height, heading=math.atan2(*ahead))
        outset = outset_along(earth.place_data, route, line[0], [Waypoint(**goal)], [])
    except RefusedError:
        return Drive("refused", line[0], None, None, None)
    world = fleet._world
    body = world.bodies[str(car)]
    world.pilots[body] = pilot = autopilot_for(world, body)
    pilot.engage(body, outset)
    seen = [fleet.states(car)]
    while seen[-1].autopilot == "following" and fleet.time < seen[0].remaining * _SLOWEST + 60:
        fleet.step(_LOOK)
        seen.append(fleet.states(car))
    track = np.array(seen).view(np.recarray)
    points = to_map(latitude=track.latitude, longitude=track.longitude)
    ground = earth.ground_at(latitude=track.latitude, longitude=track.longitude, below=track.altitude + 1.0)
    backward = track.vz * np.cos(track.heading) - track.vx * np.sin(track.heading)
    spots = backward > _BACKING, track.contacts > 0, ground.surface == SURFACE_NAMES[TERRAIN]
    is_there = math.dist(points[-1], line[-1]) * ground_scale(line[0, 1]) < _THERE
    outcome = "finished" if track.autopilot[-1] == "arrived" and is_there else "stuck"
    if outcome == "finished" and (np.diff(track.remaining) > _DETOUR).any():
        outcome = "off the route"
    return Drive(outcome, points[-1], *(points[x.argmax()] if x.any() else None for x in spots))
