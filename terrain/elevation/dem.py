"""A place's elevation files as one height field."""

from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Floats
from terrain.elevation.files import DemFile
from terrain.elevation.mosaic import Mosaic, SeaTest, pixel_offset
from terrain.shapes import area_of, contains


def mosaics_of(files: Sequence[DemFile], is_sea: SeaTest | None, *, fills_voids: bool = True) -> list[Mosaic]:
    """The files grouped by their pixel grids, finest first."""
    groups: list[list[DemFile]] = []
    for file in files:
        group = next((group for group in groups if pixel_offset(file, group[0]) is not None), None)
        if group is None:
            groups.append([file])
        else:
            group.append(file)
    return sorted((Mosaic(group, is_sea, fills_voids) for group in groups), key=lambda m: m.pixel_size)


class Dem:
    """Where files of different grids overlap, the finest wins."""

    def __init__(self, files: Sequence[DemFile], is_sea: SeaTest | None = None) -> None:
        self._mosaics = mosaics_of(files, is_sea)
        self.footprint = area_of(shapely.union_all([mosaic.footprint for mosaic in self._mosaics]))
        self.pixel_size = self._mosaics[0].pixel_size

    def heights(self, points: Floats, spacing: float = 0.0, *, smooth: bool = True) -> Floats:
        """Heights at map points, with no detail finer than `spacing` map units."""
        result = np.empty(len(points))
        pending = np.arange(len(points))
        for mosaic in self._mosaics:
            chosen = np.ones(len(pending), bool)
            if mosaic is not self._mosaics[-1]:
                # The extra pixel keeps points on the very edge of the data with their own file.
                chosen = contains(mosaic.footprint.buffer(mosaic.pixel_size), points[pending])
            if chosen.any():
                result[pending[chosen]] = mosaic.heights(points[pending[chosen]], spacing, smooth=smooth)
            pending = pending[~chosen]
        return result
