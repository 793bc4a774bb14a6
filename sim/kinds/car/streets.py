"""The street that a car is on, asked at every tick. A town's tile has thousands of pieces of road."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from sim.kinds.bodies import Body
from terrain.arrays import Floats
from terrain.geodesy.mercator import ground_scale
from terrain.sampling.roadside import Roadside, Street

# In metres: how far a car goes before the pieces about it are listed again, and more than any that counts
# lies beyond its own half width.
_STRAY, _MARGIN = 60.0, 10.0
_NEARBY: WeakKeyDictionary[Body, tuple[Roadside, list[float], float, Roadside]] = WeakKeyDictionary()


def street_of(car: Body, roadside: Roadside, point: Floats, height: float, heading: float) -> Street | None:
    """Just what `Roadside.street_at` gives."""
    here, known = point.tolist(), _NEARBY.get(car)
    if not (known and known[0] is roadside and math.dist(here, known[1]) < known[2]):
        signs, scale = roadside.signs, ground_scale(here[1])
        apart = np.hypot(signs["x"] - here[0], signs["y"] - here[1])
        reach = np.hypot(signs["east"], signs["north"]) + (signs["half_width"] + _STRAY + _MARGIN) / scale
        known = _NEARBY[car] = roadside, here, _STRAY / scale, roadside._replace(signs=signs[apart < reach])
    return known[3].street_at(point, height, heading)
