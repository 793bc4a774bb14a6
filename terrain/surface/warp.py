"""How far the land goes with its roads, where those have left a coarse DEM.

A road that is graded ten metres under such a DEM is in no trench: the DEM is wrong there.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats, lattice, lengths, smoothstep
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import HALF_WORLD, ground_scales, to_cells
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.roads.profiles import Profile, stations_on_ground

# A DEM errs alike over this share of its pixel, so that is how far the land goes along,
_PIXEL_SHARE = 0.75
# up to this many cells of the finest tiles. Interpolation adds one more.
RADIUS = 5
_CELL = 2 * HALF_WORLD / 2**PHYSICS_ZOOM / CELLS
# The land goes most of the way from this share of the weight that a straight road has on its own line.
_FULL_WEIGHT = 0.5
# So many metres are ordinary cut and fill.
_EARTHWORKS = 1.5
# A DEM with pixels under the first of these metres is right, and the road is on a bank or in a cutting.
_PIXELS = (5.0, 20.0)


class Warp:
    def __init__(self, profiles: Sequence[Profile], dem: Dem) -> None:
        self._shifts: Floats | None = None
        rows = stations_on_ground(profiles)
        if not rows or dem.is_raw:
            return
        # Each edge counts by its length, at its middle.
        starts, ends = (np.concatenate([each[part] for each in rows]) for part in (np.s_[:-1], np.s_[1:]))
        is_known = ~np.isnan(starts[:, 2] + ends[:, 2])
        starts, ends = starts[is_known], ends[is_known]
        points, heights = (starts + ends)[:, :2] / 2, (starts + ends)[:, 2] / 2
        misses = heights - dem.heights(points)
        misses -= misses.clip(-_EARTHWORKS, _EARTHWORKS)
        pixels = dem.pixel_sizes(points)
        misses *= smoothstep(*_PIXELS, pixels * ground_scales(points))
        if misses.any():
            cells = to_cells(points)
            self._origin = np.floor(cells.min(axis=0)) - RADIUS - 1
            weights = lengths(to_cells(ends[:, :2]) - to_cells(starts[:, :2]))
            radii = np.minimum(_PIXEL_SHARE * pixels / _CELL, RADIUS)
            total, weight = (_spread(cells - self._origin, x, radii) for x in (weights * misses, weights))
            self._shifts = total / np.hypot(weight, _FULL_WEIGHT)

    def __call__(self, points: Floats) -> Floats:
        """Metres to add to the DEM."""
        if self._shifts is None:
            return np.zeros(len(points))
        return np.asarray(ndimage.map_coordinates(self._shifts, (to_cells(points) - self._origin).T, order=1))


def _spread(cells: Floats, values: Floats, radii: Floats) -> Floats:
    """Onto the corners of cells."""
    spread = np.zeros(cells.max(axis=0).astype(int) + RADIUS + 3)
    steps = np.arange(1.0 - RADIUS, RADIUS)
    for radius in np.unique(radii):
        sums, (whole, parts) = np.zeros_like(spread), np.divmod(cells[radii == radius], 1)
        for corner in lattice(*[np.arange(2.0)] * 2):
            shares = np.where(corner, parts, 1 - parts).prod(axis=1)
            np.add.at(sums, tuple((whole + corner).astype(int).T), values[radii == radius] * shares)
        kernel = np.maximum(1 - (steps**2 + steps[:, None] ** 2) / radius**2, 0) ** 2
        spread += ndimage.convolve(sums, kernel / kernel[RADIUS - 1].sum(), mode="constant")
    return spread
