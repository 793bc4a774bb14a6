"""How far the land goes with its roads, where those have left a coarse DEM.

A road that is graded ten metres under such a DEM is in no trench: the DEM is wrong there.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats, lattice, lengths, smoothstep
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import ground_scales, to_cells
from terrain.roads.profiles import Profile

# In cells of the finest tiles. A road moves the land less than one more than this away.
RADIUS = 5
_STEPS = np.arange(1.0 - RADIUS, RADIUS)
_KERNEL = np.maximum(1 - (lengths(lattice(_STEPS, _STEPS)) / RADIUS) ** 2, 0).reshape(len(_STEPS), -1) ** 2
# The land goes all the way with this share of the weight that a straight road has on its own line.
_FULL_WEIGHT = 0.5 * _KERNEL[RADIUS - 1].sum()
# So many metres are ordinary cut and fill.
_EARTHWORKS = 1.5
# A DEM with pixels under the first of these metres is right, and the road is on a bank or in a cutting.
_PIXELS = (5.0, 20.0)


class Warp:
    def __init__(self, profiles: Sequence[Profile], dem: Dem) -> None:
        self._shifts: Floats | None = None
        rows = [np.column_stack([x.road.stations.points, x.heights]) for x in profiles if x.road.is_on_ground]
        if not rows or dem.is_raw:
            return
        # Each edge counts by its length, at its middle.
        starts, ends = (np.concatenate([each[part] for each in rows]) for part in (np.s_[:-1], np.s_[1:]))
        is_known = ~np.isnan(starts[:, 2] + ends[:, 2])
        starts, ends = starts[is_known], ends[is_known]
        points, heights = (starts + ends)[:, :2] / 2, (starts + ends)[:, 2] / 2
        misses = heights - dem.heights(points)
        misses -= misses.clip(-_EARTHWORKS, _EARTHWORKS)
        misses *= smoothstep(*_PIXELS, dem.pixel_sizes(points) * ground_scales(points))
        if misses.any():
            cells = to_cells(points)
            self._origin = np.floor(cells.min(axis=0)) - RADIUS - 1
            weights = lengths(to_cells(ends[:, :2]) - to_cells(starts[:, :2]))
            total, weight = (_spread(cells - self._origin, values) for values in (weights * misses, weights))
            self._shifts = total / np.hypot(weight, _FULL_WEIGHT)

    def __call__(self, points: Floats) -> Floats:
        """Metres to add to the DEM."""
        if self._shifts is None:
            return np.zeros(len(points))
        return np.asarray(ndimage.map_coordinates(self._shifts, (to_cells(points) - self._origin).T, order=1))


def _spread(cells: Floats, values: Floats) -> Floats:
    sums = np.zeros(cells.max(axis=0).astype(int) + RADIUS + 3)
    whole, parts = np.divmod(cells, 1)
    for corner in lattice(*[np.arange(2.0)] * 2):
        shares = np.where(corner, parts, 1 - parts).prod(axis=1)
        np.add.at(sums, tuple((whole + corner).astype(int).T), values * shares)
    return np.asarray(ndimage.convolve(sums, _KERNEL, mode="constant"))
