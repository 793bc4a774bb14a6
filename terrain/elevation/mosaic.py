"""Rasters that share one pixel grid, sampled as if they were a single file."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, product

import numpy as np
import pyproj
import shapely
from rasterio.fill import fillnodata

from terrain.arrays import Bools, Floats, Geometry, Ints, lattice
from terrain.elevation.files import DemFile
from terrain.errors import SourceError
from terrain.mercator import HALF_WORLD, from_degrees, to_degrees
from terrain.shapes import clip_area

SeaTest = Callable[[Floats], Bools]

_CHUNK = 256
# Voids are filled from this many pixels around; a wider one takes the next coarser level.
_FILL_REACH = 32
# Interpolation reads fewer than this many pixels beyond the files.
_RIM = 3
_CACHED_CHUNKS = 192
# Sides of the footprint bend on the map, so each gets this many vertices.
_FOOTPRINT_DETAIL = 4


def pixel_offset(file: DemFile, reference: DemFile) -> tuple[int, int] | None:
    """Where `file` starts in the pixels of `reference`, or None if their grids differ."""
    if file.crs != reference.crs:
        return None
    a, b, column, d, e, row = (~reference.transform @ file.transform)[:6]
    misfit = max(abs(a - 1), abs(b), abs(d), abs(e - 1)) * max(file.width, file.height)
    misfit += abs(column - round(column)) + abs(row - round(row))
    return (round(column), round(row)) if misfit < 0.05 else None


class Mosaic:
    """Heights are interpolated across the files' edges, so they leave no seam.

    Level k has pixels 2^k times as large. Every pixel belongs to one chunk, whose voids are filled
    by a fixed rule, so a height never depends on what else was asked for.
    """

    def __init__(self, files: Sequence[DemFile], is_sea: SeaTest | None, fills_voids: bool) -> None:
        self._files = [(file, pixel_offset(file, files[0]) or (0, 0)) for file in files]
        self._first = files[0]
        self._is_sea = is_sea
        self._fills_voids = fills_voids
        self._chunk = lru_cache(_CACHED_CHUNKS)(self._read_chunk)
        try:
            self._to_raster = pyproj.Transformer.from_crs(4326, files[0].crs, always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise SourceError(f"the coordinate system of {files[0].name} is not one on Earth") from error
        boxes = [shapely.box(x, y, x + file.width, y + file.height) for file, (x, y) in self._files]
        self._extent = shapely.union_all(boxes).simplify(0)
        self._corners = np.reshape(self._extent.bounds, (2, 2)).astype(np.int64)
        self._span = float(np.ptp(self._corners, axis=0).max())

    @cached_property
    def footprint(self) -> Geometry:
        outline = shapely.transform(self._extent.segmentize(self._span / _FOOTPRINT_DETAIL), self._to_map)
        if np.isfinite(shapely.get_coordinates(outline)).all():
            world = (-HALF_WORLD, -HALF_WORLD, HALF_WORLD, HALF_WORLD)
            footprint = clip_area(shapely.make_valid(outline), world)
            if not footprint.is_empty:
                return footprint
        raise SourceError(f"{self._first.name} lies outside latitudes ±85° and longitudes ±180°")

    @cached_property
    def pixel_size(self) -> float:
        """In map units."""
        return math.sqrt(self.footprint.area / self._extent.area)

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        """Heights at map points, from the coarsest level whose pixels are no larger than `spacing`."""
        level = max(0, math.floor(math.log2(max(spacing, 1e-9) / self.pixel_size)))
        x, y = self._to_raster.transform(*to_degrees(points).T)
        pixels = np.nan_to_num(np.column_stack(~self._first.transform @ (x, y)), posinf=0.0, neginf=0.0)
        return self._interpolate(pixels, level, smooth)

    def _to_map(self, pixels: Floats) -> Floats:
        x, y = self._first.transform @ (pixels[:, 0], pixels[:, 1])
        return from_degrees(np.column_stack(self._to_raster.transform(x, y, direction="INVERSE")))

    def _interpolate(self, pixels: Floats, level: int, smooth: bool) -> Floats:
        """A point beyond the files takes the height at their edge."""
        centred = np.clip(pixels, *self._corners) / 2**level - 0.5
        whole = np.floor(centred).astype(np.int64)
        across, down = (_weights(fraction, smooth) for fraction in (centred - whole).T)
        values = self._neighbourhoods(whole - 1, level)
        if self._fills_voids:
            return np.asarray(np.einsum("nij,ni,nj->n", values, down, across))
        # A point has a value if measured pixels hold most of its weight.
        total, share = (
            np.einsum("nij,ni,nj->n", x, down, across) for x in (np.nan_to_num(values), ~np.isnan(values))
        )
        return np.asarray(total / np.where(share >= 0.5, share, np.nan))

    def _neighbourhoods(self, corners: Ints, level: int) -> Floats:
        """The 4 × 4 pixels south-east of each corner."""
        result = np.empty((len(corners), 4, 4), np.float32)
        chunks, within = np.divmod(corners - self._box(level)[0], _CHUNK)
        keys = chunks[:, 0] + (chunks[:, 1] << 32)
        for first in np.unique(keys, return_index=True)[1]:
            chosen = keys == keys[first]
            column, row = chunks[first].tolist()
            x, y = within[chosen].T
            result[chosen] = self._windows(level, column, row, x.max() + 4, y.max() + 4)[y, x]
        return result

    def _windows(self, level: int, column: int, row: int, width: int, height: int) -> Floats:
        """All 4 × 4 windows of a chunk, joined to its neighbours only where they are needed."""
        columns, rows = (range(1 + (size > _CHUNK)) for size in (width, height))
        block = np.block([[self._chunk(level, column + i, row + j) for i in columns] for j in rows])
        return np.lib.stride_tricks.sliding_window_view(block, (4, 4))

    def _box(self, level: int) -> tuple[Ints, Ints]:
        """The first pixel of a level that is ever read, where its chunks start, and the one past the last."""
        return self._corners[0] // 2**level - _RIM, -(-self._corners[1] // 2**level) + _RIM

    def _read_chunk(self, level: int, column: int, row: int) -> Floats:
        """Only the part within the box is worked out: at a coarse level that is little of the chunk."""
        first, end = self._box(level)
        start = first + _CHUNK * np.array([column, row])
        left, top = np.maximum(start - _FILL_REACH, first).tolist()
        right, bottom = np.minimum(start + _CHUNK + _FILL_REACH, end).tolist()
        heights = self._paste(level, range(left, right), range(top, bottom))
        x, y = start - (left, top)
        inner = np.s_[y : y + _CHUNK, x : x + _CHUNK]
        if self._fills_voids and np.isnan(heights[inner]).any():
            centres = lattice(np.arange(left, right) + 0.5, np.arange(top, bottom) + 0.5) * 2**level
            pixels = centres.reshape(*heights.shape, 2)
            heights = self._fill_near(heights, pixels)
            self._fill_wide(heights[inner], pixels[inner], level)
        chunk = np.zeros((_CHUNK, _CHUNK), np.float32)
        chunk[: len(heights[inner]), : heights[inner].shape[1]] = heights[inner]
        return chunk

    def _paste(self, level: int, across: range, down: range) -> Floats:
        heights = np.full((len(down), len(across)), np.nan, np.float32)
        for file, (x, y) in self._files:
            columns = _overlaps(across, x, file.width, 2**level)
            rows = _overlaps(down, y, file.height, 2**level)
            for row, column in product(rows, columns):
                target = heights[row[0], column[0]]
                np.copyto(target, file.read((row[1], column[1]), target.shape), where=np.isnan(target))
        return heights

    def _fill_near(self, heights: Floats, pixels: Floats) -> Floats:
        """A void is at sea level where the map has sea, and elsewhere takes the heights around it."""
        void = np.isnan(heights)
        if self._is_sea:
            heights[void] = np.where(self._is_sea(self._to_map(pixels[void])), 0.0, np.nan)
        elif self._first.nodata == 0:
            heights[void] = 0.0
        void = np.isnan(heights)
        if void.any() and not void.all():
            heights = fillnodata(heights, ~void, max_search_distance=_FILL_REACH)
        return heights

    def _fill_wide(self, heights: Floats, pixels: Floats, level: int) -> None:
        if (void := np.isnan(heights)).any():
            is_top = _FILL_REACH * 2**level > self._span
            heights[void] = 0.0 if is_top else self._interpolate(pixels[void], level + 1, False)


def _overlaps(window: range, offset: int, length: int, step: int) -> list[tuple[slice, tuple[int, int]]]:
    """Along one axis: the parts of a window at some level that a file covers, and the file's own pixels.

    A pixel that the file only partly fills is a part of its own, or the rest would be stretched to fit.
    """
    first, last = max(window.start, offset // step), min(window.stop, -(-(offset + length) // step))
    cuts = {first, last, -(-offset // step), (offset + length) // step}
    return [
        (
            slice(a - window.start, b - window.start),
            (max(a * step - offset, 0), min(b * step - offset, length)),
        )
        for a, b in pairwise(sorted(cut for cut in cuts if first <= cut <= last))
    ]


def _weights(t: Floats, smooth: bool) -> Floats:
    """Weights of four pixels in a row: Catmull-Rom if smooth, which passes through every sample."""
    if not smooth:
        return np.column_stack([0 * t, 1 - t, t, 0 * t])
    cubics = [t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2, t * ((4 - 3 * t) * t + 1), t * t * (t - 1)]
    return np.column_stack(cubics) / 2
