"""Drives a route in the sedan by its autopilot, and watches how that goes."""

import math
from typing import NamedTuple

import numpy as np

from earth_view import Earth, RefusedError
from terrain.arrays import Floats, distances_along
from terrain.geodesy.mercator import ground_scale, to_degrees, to_map
from terrain.layout import SURFACE_NAMES, TERRAIN

# Seconds between two looks at the car, and the most for each metre.
_LOOK, _SLOWEST = 0.5, 1.0
# Metres between waypoints. They keep the autopilot to the route, rather than to the quickest way to its end.
_WAYPOINTS = 100.0
# It has finished within these metres of the end, and on its level within the second.
_THERE, _OFF_LEVEL = 15.0, 2.5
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


def drive(earth: Earth, route: Floats) -> Drive:
    """`route` is from `route_points`."""
    (longitudes, latitudes), scale = to_degrees(route[:, :2]).T, ground_scale(route[0, 1])
    along, fleet = distances_along(route[:, :2]) * scale, earth.fleet()
    # A waypoint does not say which level it is on, so none is under anything.
    tops = earth.ground_height(latitude=latitudes, longitude=longitudes)
    is_open = np.flatnonzero((tops - route[:, 2] < _OFF_LEVEL) | (along == 0))
    route, along = route[: max(is_open[-1], 1) + 1], along[is_open]
    rows = is_open[[*np.searchsorted(along, np.arange(_WAYPOINTS, along[-1] - _THERE, _WAYPOINTS)), -1]]
    start = {"latitude": latitudes[0], "longitude": longitudes[0], "altitude": route[0, 2]}
    try:
        car = fleet.add("sedan", **start, heading=math.atan2(*(route[1, :2] - route[0, :2])))
        fleet.follow(car, [{"latitude": latitudes[row], "longitude": longitudes[row]} for row in rows])
    except RefusedError as error:
        print(error)
        return Drive("refused", route[0, :2], None, None, None)
    seen = [fleet.states(car)]
    while seen[-1].autopilot == "following" and fleet.time < seen[0].remaining * _SLOWEST + 60:
        fleet.step(_LOOK)
        seen.append(fleet.states(car))
    track = np.array(seen).view(np.recarray)
    points = to_map(latitude=track.latitude, longitude=track.longitude)
    ground = earth.ground_at(latitude=track.latitude, longitude=track.longitude, below=track.altitude + 1.0)
    backward = track.vz * np.cos(track.heading) - track.vx * np.sin(track.heading)
    spots = backward > _BACKING, track.contacts > 0, ground.surface == SURFACE_NAMES[TERRAIN]
    if track.autopilot[-1] != "arrived" or math.dist(points[-1], route[-1, :2]) * scale > _THERE:
        outcome = "stuck"
    else:
        outcome = "finished" if abs(track.altitude[-1] - route[-1, 2]) < _OFF_LEVEL else "wrong level"
    return Drive(outcome, points[-1], *(points[x.argmax()] if x.any() else None for x in spots))
