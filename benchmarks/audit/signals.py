"""Whether each signal that the map has on a road for cars comes out as lights that work."""

import math
from collections import defaultdict

import numpy as np
import pyproj

from earth_view import Earth
from earth_view.tiles.sources import Sources
from terrain.arrays import Floats
from terrain.geodesy.mercator import to_degrees
from terrain.shapes import contains
from terrain.sources.osm.features import FeatureKind

# A signal's stop line is within this many metres of it, and shows all its states within these seconds.
_NEAR, _LONGEST_CYCLE = 50.0, 240
# No amber is shorter, in seconds.
_LOOK = 2
_GEOD = pyproj.Geod(ellps="WGS84")


def mapped_signals(sources: Sources) -> Floats:
    """The map points of the signals on roads that are open to cars."""
    found = []
    for node in sources.index.query(FeatureKind.TRAFFIC_CONTROL, sources.dem.footprint.bounds):
        roads = sources.profiles.roads(node.shape.buffer(1.0).bounds)
        is_signal = "traffic_signals" in (node.tags.get("highway"), node.tags.get("crossing"))
        if is_signal and any(road.is_open and node.id in road.feature.nodes for road in roads):
            found.append(node.shape.coords[0])
    points = np.reshape(found, (-1, 2))
    return points[contains(sources.dem.footprint, points)]


def works(earth: Earth, point: Floats) -> bool:
    """Whether a line near a map point goes through green, amber and red."""
    longitude, latitude = to_degrees(point).tolist()
    view, seen = earth.view(latitude=latitude, longitude=longitude), defaultdict(set)
    try:
        for _ in range(math.ceil(_LONGEST_CYCLE / _LOOK)):
            for line in view.signals():
                if _GEOD.inv(longitude, latitude, line.longitude, line.latitude)[2] < _NEAR:
                    seen[line.latitude, line.longitude, line.heading].add(line.state)
            if all(len(states) == 3 for states in seen.values()):
                return bool(seen)
            view.step(_LOOK)
        return False
    finally:
        view.close()
