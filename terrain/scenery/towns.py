"""How built-up the land is. Maps seldom say where the ground is paved, but it is where houses stand close."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from terrain.arrays import Floats, Geometry
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.map_image import MapImage

# The share of the land under buildings from which streets have sidewalks, and from which all is paved.
HAS_SIDEWALKS, IS_PAVED = 0.09, 0.29
# In metres: the radius over which that share is taken, and how far beyond a tile buildings thus count.
_BLUR = 24.0
REACH = 2.5 * _BLUR
_PIXELS = 640


class Town:
    def __init__(self, grid: TileGrid, footprints: Sequence[Geometry]) -> None:
        self._built = MapImage(
            Image.new("L", (_PIXELS, _PIXELS)), grid.padded(max(REACH / grid.scale, grid.cell))
        )
        self._built.fill(footprints, 255)
        self._blurred = self._built.image.filter(
            ImageFilter.GaussianBlur(_BLUR / grid.scale / self._built.pixel)
        )

    def density(self, points: Floats) -> Floats:
        rows_and_columns = self._built.to_pixels(points).T[::-1]
        return np.asarray(ndimage.map_coordinates(np.asarray(self._blurred) / 255, rows_and_columns, order=1))

    def denser_than(self, share: float, target: MapImage) -> Image.Image:
        """As a mask for another image of the tile."""
        box = self._built.to_pixels(target.corners).ravel() + 0.5
        fitted = self._blurred.resize(target.image.size, Image.Resampling.BILINEAR, tuple(box.tolist()))
        return fitted.point(lambda value: 255 * (value > 255 * share))
