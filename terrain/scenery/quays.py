"""The paved ground about a harbour. Maps have its shore and its piers, but seldom what lies behind them."""

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry

# Paving reaches so many of a berth's lengths from its middle, since large boats lie at broad quays.
_LENGTHS = 2.4
# In metres: the farthest that it does.
QUAY_REACH = 110.0


def quay_areas(middles: Floats, lengths: Floats, scale: float) -> list[Geometry]:
    """Return areas that cover the quays, and the water beside them, for berths of some lengths in metres."""
    radii = np.minimum(_LENGTHS * lengths, QUAY_REACH) / scale
    return list(shapely.buffer(shapely.points(middles), radii))
