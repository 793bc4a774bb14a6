"""The paved ground about a harbour. Maps have its shore and its piers, but seldom what lies behind them."""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Geometry

# In metres: the berths within the first of one make its harbour, and paving reaches at most the second.
_HARBOUR, _BROADEST = 200.0, 110.0
QUAY_REACH = _HARBOUR + _BROADEST
# It reaches this many times the side of the square that the harbour's boats would fill.
_BREADTH = 1.2


def quay_areas(middles: Floats, square_metres: Floats, scale: float) -> list[Geometry]:
    """Return a disc about each berth, which covers the quay behind it. A large harbour has broad quays."""
    harbours = cKDTree(middles).query_ball_point(middles, _HARBOUR / scale)
    radii = np.minimum(_BREADTH * np.sqrt([square_metres[own].sum() for own in harbours]), _BROADEST)
    return list(shapely.buffer(shapely.points(middles), radii / scale))
