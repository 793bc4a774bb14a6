"""A canal on a bridge: a trough of water above the ground, with a rim on either side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Geometry, with_heights
from terrain.geodesy.mercator import TileGrid, ground_scale
from terrain.shapes import clip_area, polygons_of, triangles_of

# In metres: a rim's width and its height over the water, and how far the trough reaches under that.
RIM_WIDTH, RIM_HEIGHT, TROUGH_DEPTH = 1.5, 0.5, 1.4
# Waves are drawn by moving corners, so these are at most so many metres apart.
_CORNER_SPACING = 3.0


class Aqueduct(NamedTuple):
    line: Geometry
    width: float
    """Of the water, in metres."""
    level: float
    name: str | None

    @property
    def scale(self) -> float:
        return ground_scale(self.line.bounds[1])

    @property
    def water(self) -> Geometry:
        """It laps over the canal at both ends, so that no seam stops a boat."""
        return self.line.buffer(self.width / 2 / self.scale, 2)

    @property
    def rims(self) -> Geometry:
        return self.outline().difference(self.water)

    def outline(self, margin: float = 0.0) -> Geometry:
        return self.line.buffer((self.width / 2 + RIM_WIDTH + margin) / self.scale, 2, cap_style="flat")


def aqueduct_triangles(grid: TileGrid, aqueducts: Sequence[Aqueduct]) -> tuple[Floats, Floats]:
    """Those of the water and those of the rims in a tile, as (map x, map y, height) at each corner."""

    def triangles(shapes: Iterator[tuple[Geometry, float]]) -> Floats:
        found: list[Floats] = [np.zeros((0, 3, 3))]
        for shape, height in shapes:
            pieces = polygons_of(clip_area(shape.segmentize(_CORNER_SPACING / grid.scale), grid.bounds))
            corners, _ = triangles_of(pieces)
            found.append(with_heights(corners, np.full(corners.shape[:2], height)))
        return np.concatenate(found)

    water = triangles((x.water, x.level) for x in aqueducts)
    return water, triangles((x.rims, x.level + RIM_HEIGHT) for x in aqueducts)
