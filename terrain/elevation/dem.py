"""A place's elevation files as one height field."""

import copy
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from terrain.arrays import Floats
from terrain.elevation.grid import pixel_offset
from terrain.elevation.mosaic import Mosaic, SeaTest
from terrain.elevation.overlay import HeightField, Overlay
from terrain.elevation.tile_stack import TileStack
from terrain.errors import SourceError
from terrain.shapes import area_of, contains
from terrain.sources.rasters.files import DemFile

# It takes a stack of layers, the top one of those, and how many lie under that.
Correction: TypeAlias = Callable[[HeightField, HeightField, int], HeightField]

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
    """Where files of different grids overlap, the finest wins. All win over `others`, and those in order."""

    def __init__(self, files: Sequence[DemFile], is_sea: SeaTest | None = None, *others: HeightField) -> None:
        self._layers: list[HeightField] = [*mosaics_of(files, is_sea), *others]
        if not self._layers:
            raise SourceError("there is no elevation: neither a file nor an online source")
        self._top = self._stacked(lambda stack, *_: stack)
        self.pixel_size = min(layer.pixel_size for layer in self._layers)
        self.footprint = area_of(self._top.footprint)
        self.raw = self
        """With the sources' own heights."""

    @property
    def is_raw(self) -> bool:
        return self.raw is self

    def corrected(self, correct: Correction) -> "Dem":
        """Each layer is corrected by itself, since a terrain model may lie on a surface model."""
        dem = copy.copy(self)
        dem._top = self._stacked(correct)
        return dem

    def pixel_sizes(self, points: Floats) -> Floats:
        """In map units, of the layer that shows at each point."""
        sizes = np.full(len(points), self._layers[-1].pixel_size)
        for layer in reversed(self._layers[:-1]):
            sizes[contains(layer.footprint, points)] = layer.pixel_size
        return sizes

    def heights(self, points: Floats, spacing: float = 0.0, *, smooth: bool = True) -> Floats:
        """Heights at map points, with no detail finer than `spacing` map units."""
        return self._top.heights(points, spacing, smooth=smooth) if len(points) else np.empty(0)

    def _stacked(self, correct: Correction) -> HeightField:
        bottom, *others = reversed(self._layers)
        top = correct(bottom, bottom, 0)
        for number, layer in enumerate(others, 1):
            stack = Overlay(layer, top) if isinstance(layer, Mosaic) else TileStack(layer, top)
            top = correct(stack, layer, number)
        return top
