"""Rasters that share one pixel grid, sampled as if they were a single file."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from rasterio.fill import fillnodata

from terrain.arrays import Bools, Floats, Geometry, Ints
from terrain.elevation.chunks import Chunks
from terrain.elevation.grid import PixelGrid, pixel_centres
from terrain.elevation.interpolation import interpolate_in, pixel_weights
from terrain.sources.rasters.files import DemFile

SeaTest = Callable[[Floats], Bools]

CHUNK = 256
# Voids are filled from this many pixels around; a wider one takes the next coarser level.
_FILL_REACH = 32
# Interpolation reads fewer than this many pixels beyond the files.
_RIM = 3


class Stencil(NamedTuple):
    """For some points: the first of the 4 × 4 pixels around each, and where it lies among them."""

    corners: Ints
    fractions: Floats

    @classmethod
    def at(cls, pixels: Floats, level: int) -> "Stencil":
        centred = pixels / 2**level - 0.5
        whole = np.floor(centred).astype(np.int64)
        return cls(whole - 1, centred - whole)

    def interpolate(self, values: Floats | Bools, smooth: bool) -> Floats:
        across, down = (pixel_weights(fraction, smooth) for fraction in self.fractions.T)
        return np.asarray(np.einsum("nij,ni,nj->n", values, down, across))


class Mosaic:
    """Heights are interpolated across the files' edges, so they leave no seam."""

    def __init__(self, files: Sequence[DemFile], is_sea: SeaTest | None, fills_voids: bool) -> None:
        self.grid = PixelGrid(files)
        self.is_sea = is_sea
        self._fills_voids = fills_voids
        self._chunks = Chunks(self._read_chunk, lambda level: self.box(level)[0], CHUNK)

    @property
    def footprint(self) -> Geometry:
        return self.grid.footprint

    @property
    def pixel_size(self) -> float:
        """In map units."""
        return self.grid.pixel_size

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        """Heights at map points, from the coarsest level whose pixels are no larger than `spacing`."""
        return self.at_pixels(self.grid.to_pixels(points), self.grid.level_for(spacing), smooth=smooth)

    def at_pixels(self, pixels: Floats, level: int, *, smooth: bool) -> Floats:
        """A point beyond the files takes the height at their edge."""
        pixels = np.clip(pixels, *self.grid.corners)
        if self._fills_voids:
            return interpolate_in(partial(self._chunks.window, level), pixels / 2**level - 0.5, smooth)
        stencil = Stencil.at(pixels, level)
        values = self._chunks.neighbourhoods(stencil.corners, level)
        # A point has a value if measured pixels hold most of its weight.
        share = stencil.interpolate(~np.isnan(values), smooth)
        return stencil.interpolate(np.nan_to_num(values), smooth) / np.where(share >= 0.5, share, np.nan)

    def box(self, level: int) -> tuple[Ints, Ints]:
        """The first pixel of a level that is ever read, where its chunks start, and the one past the last."""
        first, end = self.grid.corners
        return first // 2**level - _RIM, -(-end // 2**level) + _RIM

    def _read_chunk(self, level: int, across: range, down: range) -> Floats:
        """Only the part within the box is worked out: at a coarse level that is little of the chunk."""
        first, end = self.box(level)
        start = np.array([across.start, down.start])
        left, top = np.maximum(start - _FILL_REACH, first).tolist()
        right, bottom = np.minimum(start + CHUNK + _FILL_REACH, end).tolist()
        window = level, range(left, right), range(top, bottom)
        heights = self.grid.measured(*window)
        x, y = start - (left, top)
        inner = np.s_[y : y + CHUNK, x : x + CHUNK]
        if self._fills_voids and np.isnan(heights[inner]).any():
            pixels = pixel_centres(*window)
            heights = self._fill_near(heights, pixels)
            self._fill_wide(heights[inner], pixels[inner], level)
        chunk = np.zeros((CHUNK, CHUNK), np.float32)
        chunk[: len(heights[inner]), : heights[inner].shape[1]] = heights[inner]
        return chunk

    def _fill_near(self, heights: Floats, pixels: Floats) -> Floats:
        """A void is at sea level where the map has sea, and elsewhere takes the heights around it."""
        void = np.isnan(heights)
        if self.is_sea:
            heights[void] = np.where(self.is_sea(self.grid.to_map(pixels[void])), 0.0, np.nan)
        elif self.grid.first.is_zero_void:
            # Such a file cannot tell sea from void. What lies beyond it is neither.
            first, end = self.grid.corners
            heights[void & ((pixels >= first) & (pixels <= end)).all(axis=-1)] = 0.0
        void = np.isnan(heights)
        if void.any() and not void.all():
            heights = fillnodata(heights, ~void, max_search_distance=_FILL_REACH)
        return heights

    def _fill_wide(self, heights: Floats, pixels: Floats, level: int) -> None:
        if (void := np.isnan(heights)).any():
            is_top = _FILL_REACH * 2**level > self.grid.span
            heights[void] = 0.0 if is_top else self.at_pixels(pixels[void], level + 1, smooth=False)
