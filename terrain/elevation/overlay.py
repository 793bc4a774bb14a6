"""One mosaic laid over other heights, with no step where it ends.

The mosaic is exact wherever it has measurements. Beyond them, and in its voids, the layer below shows,
lifted by the difference between the two at the mosaic's edge. The lift fades with distance. Fading the
heights themselves would cut a terrace into every slope, even where both layers agree.
"""

import math
from functools import lru_cache
from typing import Protocol

import numpy as np
import shapely
from rasterio.fill import fillnodata
from scipy.ndimage import binary_dilation, distance_transform_edt

from terrain.arrays import Bools, Floats, Geometry, Ints, smoothstep
from terrain.elevation.chunks import Chunks
from terrain.elevation.grid import pixel_centres
from terrain.elevation.mosaic import CHUNK, Mosaic, Stencil
from terrain.shapes import area_of, contains

# The lift fades over this many of the coarser layer's pixels, which is how far that layer smears a hill,
_FADE_PIXELS = 2.0
# and over at least this many map units, so that a difference of a few metres is a gentle ramp,
_LEAST_FADE = 150.0
# but over at most this many of the mosaic's pixels, which bounds the work.
_LONGEST_FADE = 64.0
# In pixels from a measurement: the fade starts beyond what heights within the mosaic are drawn from,
_FADE_START = 2.0
# the mosaic's grid carries the ground this far, diagonals included,
_OWN_GAP = 1.5
# and interpolation there reads pixels up to this far.
_READ_GAP = 6
# Small, since the layer below is asked for the whole edge within a chunk, and may have to fetch it.
_EDGE_CHUNK = 128


class HeightField(Protocol):
    """Heights on the map, whose units are the metres of Web Mercator (EPSG:3857).

    `heights` takes rows of (x, y), also beyond the `footprint`, and gives metres above sea level. It may omit
    detail finer than `spacing`, and need have no smooth slope unless `smooth`.
    """

    @property
    def footprint(self) -> Geometry: ...

    @property
    def pixel_size(self) -> float: ...

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats: ...


class Overlay:
    """The layer below is asked only for points at or beyond the edge of the mosaic's measurements."""

    def __init__(self, mosaic: Mosaic, below: HeightField) -> None:
        self._mosaic, self._grid, self._below = mosaic, mosaic.grid, below
        self.footprint = area_of(shapely.union(mosaic.footprint, below.footprint))
        self.pixel_size = mosaic.pixel_size
        fade = max(_FADE_PIXELS * max(mosaic.pixel_size, below.pixel_size), _LEAST_FADE)
        self._finest_fade = fade / mosaic.pixel_size
        self._own = Chunks(self._own_heights, self._origin, CHUNK)
        self._gaps = Chunks(self._gap_widths, self._origin, _EDGE_CHUNK)
        self._edges = Chunks(self._edge_heights, self._origin, _EDGE_CHUNK)
        self._surroundings = lru_cache(None)(self._widened_footprint)

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        level = self._grid.level_for(spacing)
        heights, share_below = np.zeros(len(points)), np.ones(len(points))
        # A mosaic that is smaller than one pixel would only be smeared over its surroundings.
        if 2**level <= self._grid.span and (near := contains(self._surroundings(level), points)).any():
            heights[near], share_below[near] = self._sample(self._grid.to_pixels(points[near]), level, smooth)
        if len(beyond := self._beyond_own_edge(points)):
            heights[beyond] = self._mosaic.heights(points[beyond], spacing, smooth=smooth)
            share_below[beyond] = 0.0
        if (shows := share_below > 0).any():
            heights[shows] += share_below[shows] * self._below.heights(points[shows], spacing, smooth=smooth)
        return heights

    def _sample(self, pixels: Floats, level: int, smooth: bool) -> tuple[Floats, Floats]:
        """What the mosaic adds to each height, and the share that the layer below has in it."""
        stencil = Stencil.at(pixels, level)
        heights = stencil.interpolate(self._own.neighbourhoods(stencil.corners, level), smooth)
        shares = np.isnan(heights).astype(float)
        heights = np.nan_to_num(heights)
        unsettled = np.flatnonzero(shares)
        gaps = self._gaps.neighbourhoods(stencil.corners[unsettled], level)
        is_fading = (gaps < self._fade(level)).any(axis=(1, 2))
        if len(fading := unsettled[is_fading]):
            edge = Stencil(stencil.corners[fading], stencil.fractions[fading])
            share = edge.interpolate(gaps[is_fading] > _OWN_GAP, smooth=False)
            planes = self._edges.neighbourhoods(edge.corners, level)
            ground, lift = (edge.interpolate(planes[:, plane], smooth) for plane in (0, 1))
            heights[fading], shares[fading] = (1 - share) * ground + share * lift, share
        return heights, shares

    def _beyond_own_edge(self, points: Floats) -> Ints:
        """The points that no layer covers, and to which the mosaic is the nearest."""
        outside = np.flatnonzero(~contains(self.footprint, points))
        spots = shapely.points(points[outside])
        own, other = (shapely.distance(layer.footprint, spots) for layer in (self._mosaic, self._below))
        return np.asarray(outside[own < other])

    def _origin(self, level: int) -> Ints:
        return self._mosaic.box(level)[0]

    def _fade(self, level: int) -> float:
        """Where it ends, in the level's pixels."""
        return _FADE_START + float(np.clip(self._finest_fade / 2**level, _FADE_PIXELS, _LONGEST_FADE))

    def _margin(self, level: int) -> int:
        return max(math.ceil(self._fade(level)), _READ_GAP)

    def _widened_footprint(self, level: int) -> Geometry:
        # Doubled, since pixels need not be square, nor all of one size on the map.
        return self._mosaic.footprint.buffer(
            2 * self._margin(level) * 2**level * self.pixel_size, quad_segs=2
        )

    def _own_heights(self, level: int, across: range, down: range) -> Floats:
        """NaN where the layer below shows. It does not at sea, nor where it has nothing to show."""
        heights = self._grid.measured(level, across, down)
        pixels = pixel_centres(level, across, down)
        void = np.isnan(heights)
        void[void] = contains(self._grid.extent, pixels[void])
        if void.any():
            points, filled = self._grid.to_map(pixels[void]), heights[void]
            if (alone := ~contains(self._below.footprint, points)).any():
                filled[alone] = self._mosaic.at_pixels(pixels[void][alone], level, smooth=False)
            if self._mosaic.is_sea:
                filled[self._mosaic.is_sea(points)] = 0.0
            heights[void] = filled
        return heights

    def _gap_widths(self, level: int, across: range, down: range) -> Floats:
        margin = self._margin(level)
        void = np.isnan(self._own.window(level, _widened(across, margin), _widened(down, margin)))
        return _gaps(void)[margin:-margin, margin:-margin]

    def _edge_heights(self, level: int, across: range, down: range) -> Floats:
        """For each pixel: the ground, where that is near a measurement, and the lift."""
        margin = self._margin(level)
        window = level, _widened(across, margin), _widened(down, margin)
        own = self._own.window(*window)
        void = np.isnan(own)
        gaps = _gaps(void)
        rim = binary_dilation(void, np.ones((3, 3), bool), iterations=2) & ~void
        below = np.zeros(own.shape, np.float32)
        if (asked := rim | (void & (gaps <= _READ_GAP))).any():
            points = self._grid.to_map(pixel_centres(*window)[asked])
            below[asked] = self._below.heights(points, 2**level * self.pixel_size, smooth=True)
        lift = fillnodata(np.where(rim, own - below, np.float32(0)), ~void, max_search_distance=margin + 1)
        lift *= 1 - smoothstep(_FADE_START, self._fade(level), gaps)
        return np.dstack([np.where(void, below + lift, own), lift])[margin:-margin, margin:-margin]


def _widened(pixels: range, margin: int) -> range:
    return range(pixels.start - margin, pixels.stop + margin)


def _gaps(void: Bools) -> Floats:
    """Pixels to the nearest measurement."""
    return np.asarray(np.full(void.shape, np.inf) if void.all() else distance_transform_edt(void), np.float32)
