"""The bed under water, where bathymetry has measured it. It is never taken from the DEM."""

from collections.abc import Sequence

import numpy as np

from terrain.arrays import Floats
from terrain.elevation.dem import mosaics_of
from terrain.elevation.files import DemFile
from terrain.shapes import contains


class Bathymetry:
    """Rasters of the bed's height above sea level. Where several have a value, the finest wins."""

    def __init__(self, files: Sequence[DemFile]) -> None:
        self._mosaics = mosaics_of(files, None, fills_voids=False)

    def bed_heights(self, points: Floats, spacing: float) -> Floats:
        """NaN where unmeasured."""
        heights = np.full(len(points), np.nan)
        for mosaic in self._mosaics:
            chosen = np.isnan(heights) & contains(mosaic.footprint, points)
            if chosen.any():
                heights[chosen] = mosaic.heights(points[chosen], spacing, smooth=False)
        return heights
