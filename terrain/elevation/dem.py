"""A place's elevation files as one height field."""

from collections.abc import Sequence

import numpy as np

from terrain.arrays import Floats
from terrain.elevation.grid import pixel_offset
from terrain.elevation.mosaic import Mosaic, SeaTest
from terrain.elevation.overlay import Layer, Overlay
from terrain.errors import SourceError
from terrain.shapes import area_of
from terrain.sources.rasters.files import DemFile

# More than two measures of a pixel's size differ by.
_JUST_UNDER = 1.25


def mosaics_of(files: Sequence[DemFile], is_sea: SeaTest | None, *, fills_voids: bool = True) -> list[Mosaic]:
    """The files grouped by their pixel grids, finest first."""
    groups: list[list[DemFile]] = []
    for file in files:
        alike = (group for group in groups if group[0].lies_under == file.lies_under)
        group = next((group for group in alike if pixel_offset(file, group[0]) is not None), None)
        if group is None:
            groups.append([file])
        else:
            group.append(file)
    return sorted((Mosaic(group, is_sea, fills_voids) for group in groups), key=_rank)


def _rank(mosaic: Mosaic) -> float:
    file = mosaic.grid.first
    return mosaic.pixel_size * max(1.0, _JUST_UNDER * file.lies_under / file.pixel_metres)


class Dem:
    """Where files of different grids overlap, the finest wins. All of them win over the backdrop."""

    def __init__(
        self, files: Sequence[DemFile], is_sea: SeaTest | None = None, backdrop: Layer | None = None
    ) -> None:
        mosaics = mosaics_of(files, is_sea)
        if backdrop is None and not mosaics:
            raise SourceError("there is no elevation: neither a file nor an online source")
        self._top: Layer = mosaics.pop() if backdrop is None else backdrop
        self.pixel_size = min(layer.pixel_size for layer in (self._top, *mosaics))
        for mosaic in reversed(mosaics):
            self._top = Overlay(mosaic, self._top)
        self.footprint = area_of(self._top.footprint)

    def heights(self, points: Floats, spacing: float = 0.0, *, smooth: bool = True) -> Floats:
        """Heights at map points, with no detail finer than `spacing` map units."""
        return self._top.heights(points, spacing, smooth=smooth) if len(points) else np.empty(0)
