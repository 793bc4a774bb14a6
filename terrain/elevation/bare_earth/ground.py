"""The ground under a surface model whose clutter is known only roughly."""

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats, smoothstep
from terrain.elevation.bare_earth.blurring import blur
from terrain.elevation.bare_earth.shares import Held

# The error of the clutter's height, as a share of it: of buildings, of a town with its yards and street
# trees within so many metres, and of forest.
_BUILDING_DOUBT, _TOWN_DOUBT, _TOWN_REACH, _FOREST_DOUBT = 0.3, 0.4, 60.0, 0.15
# In metres: the doubt from which the DEM begins to be replaced, and from which it is so wholly.
_REPLACED = (0.05, 0.3)
# Relief is split into bands at these sizes, in metres. Each band holds such a share of the clutter's error.
_SIZES, _ERRORS = (25.0, 50.0, 100.0, 200.0), (0.6, 0.4, 0.3, 0.15)
# Terrain is this high beside that of the next larger band, and on a plain this share of its band's size.
_FINER, _PLAIN = 0.5, 0.002
# The map lacks many trees and heights, so what stands this many doubts over a first estimate is cut off.
_OUTLIER = 1.0
# No more than so many doubts are taken off.
_MOST = 4.0
# In metres: land is not lowered under the sea unless it is so within this reach.
_DRY, _POLDER_REACH = 1.0, 200.0


def ground_under(heights: Floats, held: Held, cell: float) -> tuple[Floats, Floats]:
    """Return the ground, and the share that it takes from the DEM in each cell. `cell` is in metres.

    The clutter is subtracted. Landforms are then taken from what is left, from large to small, as far as
    they stand out from the doubt about it. A plain thus loses its lumps, and a hillside keeps its shape.
    """
    town = blur(held.buildings, _TOWN_REACH / cell)
    doubt = _BUILDING_DOUBT * held.buildings + _TOWN_DOUBT * town + _FOREST_DOUBT * held.forest
    rest = heights - held.buildings - held.forest
    ground = _terrain_in(rest, doubt, cell)
    ground = _terrain_in(np.clip(ground + _OUTLIER * doubt, rest - _MOST * doubt, rest), doubt, cell)
    lowest = ndimage.minimum_filter(heights, 2 * round(_POLDER_REACH / cell) + 1)
    floor = np.maximum(np.minimum(lowest + _DRY, _DRY), rest - _MOST * doubt)
    return np.minimum(np.maximum(ground, floor), heights), smoothstep(*_REPLACED, doubt)


def _terrain_in(heights: Floats, doubt: Floats, cell: float) -> Floats:
    """A Wiener filter on each band of relief. The larger bands tell how much terrain a smaller one holds."""
    levels = [heights, *(blur(heights, size / cell, keeps_slopes=True) for size in _SIZES)]
    ground, larger = levels[-1], levels[-2] - levels[-1]
    relief = blur((larger / _FINER) ** 2, _SIZES[-2] / cell)
    for band in reversed(range(len(_SIZES))):
        power = _FINER**2 * relief + (_PLAIN * _SIZES[band]) ** 2
        kept = (levels[band] - levels[band + 1]) * power / (power + (_ERRORS[band] * doubt) ** 2)
        ground = ground + kept
        if band:
            relief = (_FINER**2 * relief + blur(kept**2, _SIZES[band - 1] / cell)) / 2
    return ground
