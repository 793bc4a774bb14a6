"""The street that a car is on, asked at every tick. A town's tile has thousands of pieces of road."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sim.kinds.bodies import Body
from terrain.arrays import Floats
from terrain.geodesy.mercator import ground_scale
from terrain.sampling.roadside import Roadside, Street

# In metres: how far a car goes before the pieces about it are listed again, and more than any that counts
# lies beyond its own half width.
_STRAY, _MARGIN = 60.0, 10.0


class _NearStreets(NamedTuple):
    whole: Roadside
    point: list[float]
    reach: float
    """In map units, within which `part` does for the whole."""
    part: Roadside
    streets: dict[tuple[int, int], Street | None]
    """Of the pieces of that part on which the car has been."""


_NEARBY: WeakKeyDictionary[Body, _NearStreets] = WeakKeyDictionary()


def street_of(car: Body, roadside: Roadside, point: Floats, height: float, heading: float) -> Street | None:
    """Just what `Roadside.street_at` gives."""
    here, known = point.tolist(), _NEARBY.get(car)
    if not (known and known.whole is roadside and math.dist(here, known.point) < known.reach):
        signs, scale = roadside.signs, ground_scale(here[1])
        apart = np.hypot(signs["x"] - here[0], signs["y"] - here[1])
        reach = np.hypot(signs["east"], signs["north"]) + (signs["half_width"] + _STRAY + _MARGIN) / scale
        part = roadside._replace(signs=signs[apart < reach])
        known = _NEARBY[car] = _NearStreets(roadside, here, _STRAY / scale, part, {})
    if (piece := known.part.piece_at(point, height, heading)) not in known.streets:
        known.streets[piece] = known.part.street_of_piece(*piece)
    return known.streets[piece]
