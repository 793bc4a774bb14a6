"""A traffic tile's railways: the lines that trains run on, and the booms of level crossings."""

import numpy as np

from terrain.arrays import Floats, Ints

# The kinds of rolling stock.
TRAIN, RAILCAR, TRAM = range(3)
# A straight piece of a running line. Its ends are map x, map y and the height of the rails. `speed` is the
# limit, and `stop` the share of its length at which trains call, or NaN. `sense` is 1 if trains should run
# from start to end, -1 if the other way, and 0 if either will do.
RAIL_EDGE = np.dtype(
    [("start", "f8", 3), ("end", "f8", 3), ("speed", "f4"), ("stop", "f4"), ("sense", "i1"), ("stock", "i1")]
)
# It pivots about `point`, and reaches `length` metres toward the true heading `across`. It holds the cars
# whose heading is `along`, or if it `is_full` all, and guards the tracks within `reach` metres.
BOOM = np.dtype(
    [("point", "f8", 3), *((name, "f4") for name in ("across", "along", "length", "reach")), ("is_full", "?")]
)
# Points within this many map units are one.
_GRID = 1 / 16


def point_keys(points: Floats) -> Ints:
    """Return a number for each point of the map, which is the same in every tile."""
    column, row = np.rint(points[..., :2] / _GRID).astype(np.int64).T
    keys: Ints = column * 2**31 + row
    return keys
