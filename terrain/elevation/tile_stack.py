"""One set of elevation tiles laid over another."""

import numpy as np
import shapely

from terrain.arrays import Floats, smoothstep
from terrain.elevation.overlay import HeightField
from terrain.shapes import contains

# The upper set gives way to the lower within this many map units of its edge.
_FADE = 300.0


class TileStack:
    def __init__(self, upper: HeightField, lower: HeightField) -> None:
        self._upper, self._lower = upper, lower
        self._edge = upper.footprint.boundary
        self.footprint = shapely.union(upper.footprint, lower.footprint)
        self.pixel_size = min(upper.pixel_size, lower.pixel_size)

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        shares = contains(self._upper.footprint, points).astype(float)
        inside = np.flatnonzero(shares)
        shares[inside] = smoothstep(0.0, _FADE, shapely.distance(self._edge, shapely.points(points[inside])))
        shares[inside[~contains(self._lower.footprint, points[inside])]] = 1.0
        heights = np.zeros(len(points))
        for layer, weights in ((self._upper, shares), (self._lower, 1 - shares)):
            if (shows := weights > 0).any():
                heights[shows] += weights[shows] * layer.heights(points[shows], spacing, smooth=smooth)
        return heights
