"""A layer of elevation without its roofs and treetops.

The ground is estimated in windows of four tiles, one about each corner of a tile. Each reads nothing beyond
itself, and they fade into one another. So a point has one height, whichever tile asks for it.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import mercantile
import numpy as np

from terrain.arrays import Floats, Geometry, Ints, lattice, smoothstep
from terrain.caching.stages import Stages
from terrain.elevation.bare_earth.clutter import Clutter, clutter_in
from terrain.elevation.bare_earth.ground import ground_under
from terrain.elevation.bare_earth.shares import held_clutter
from terrain.elevation.interpolation import interpolate_on
from terrain.elevation.overlay import HeightField
from terrain.geodesy.mercator import HALF_WORLD, TileGrid, ground_scale
from terrain.layout import CELLS
from terrain.shapes import contains
from terrain.sources.osm.source import FeatureSource

# A window has no say within this many cells of its rim. A tile and its margin thus need only four.
_RIM = 12
# Heights that are asked for more than so many cells apart are the DEM's own.
_COARSEST = 2.0
_CACHED_WINDOWS, _CACHED_TILES = 16, 8


class BareEarth:
    """Where the layer shows no clutter, its heights are unchanged to the bit."""

    def __init__(
        self, stacked: HeightField, own: HeightField, index: FeatureSource, zoom: int, stages: Stages
    ) -> None:
        """`stacked` has `own` on top of layers that are bare already. It is estimated in cells of `zoom`."""
        self._stacked, self._own, self._index, self._zoom = stacked, own, index, zoom
        self._stages = stages
        self._cell = 2 * HALF_WORLD / 2**zoom / CELLS
        self._window = lru_cache(_CACHED_WINDOWS)(self._kept_window)
        self._tile = lru_cache(_CACHED_TILES)(self._kept_tile)

    @property
    def footprint(self) -> Geometry:
        return self._stacked.footprint

    @property
    def pixel_size(self) -> float:
        return self._stacked.pixel_size

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        heights = self._stacked.heights(points, spacing, smooth=smooth)
        if spacing > _COARSEST * self._cell:
            return heights
        x, y = (points[:, 0] + HALF_WORLD) / self._cell, (HALF_WORLD - points[:, 1]) / self._cell
        changes = np.zeros(len(points))
        for corner, near in _windows_at(x, y):
            if window := self._window(*corner):
                across, down = x[near] - CELLS * corner[0], y[near] - CELLS * corner[1]
                positions = np.column_stack([across, down]) + (CELLS - 0.5)
                ground = interpolate_on(window[0], positions, smooth)
                shares = interpolate_on(window[1], positions, smooth=False) * _fade(across) * _fade(down)
                changes[near] += shares * (ground - heights[near])
        return heights + changes

    def _kept_window(self, x: int, y: int) -> Sequence[Floats]:
        return self._stages.columns(f"window/{self._zoom}/{x}/{y}", partial(self._estimate, x, y))

    def _estimate(self, x: int, y: int) -> Sequence[Floats]:
        """The ground and its share about the north-west corner of a tile, or nothing if the DEM stands."""
        last = 2**self._zoom - 1
        rows = [[self._tile(i & last, min(max(j, 0), last)) for i in (x - 1, x)] for j in (y - 1, y)]
        heights, is_own, *clutter = np.block(rows)
        scale = ground_scale(HALF_WORLD - y * CELLS * self._cell)
        cell, pixel = self._cell * scale, self._own.pixel_size * scale
        held = held_clutter(heights, Clutter(*clutter), is_own, pixel, cell)
        return [] if held is None else [each.astype(np.float32) for each in ground_under(heights, held, cell)]

    def _kept_tile(self, x: int, y: int) -> Floats:
        grid = TileGrid(mercantile.Tile(x, y, self._zoom))
        return self._stages.columns(f"clutter/{self._zoom}/{x}/{y}", partial(self._map_clutter, grid))[0]

    def _map_clutter(self, grid: TileGrid) -> list[Floats]:
        """At the middle of each cell: the height, whether that is of the layer's own, and the clutter."""
        points = grid.from_cells(lattice(*[np.arange(CELLS) + 0.5] * 2))
        heights = self._stacked.heights(points, self._cell, smooth=True)
        rasters = np.zeros((2 + len(Clutter._fields), CELLS, CELLS), np.float32)
        rasters[:2] = np.reshape([heights, contains(self._own.footprint, points)], (2, CELLS, CELLS))
        if rasters[1].any():
            rasters[2:] = clutter_in(self._index, grid)
        return [rasters]


def _windows_at(x: Floats, y: Floats) -> Iterator[tuple[tuple[int, int], Ints]]:
    """The middle of each window that has a say at some cells, in tiles, and which of the cells those are."""
    for column in _corners_near(x):
        strip = np.flatnonzero(np.abs(x - CELLS * column) < CELLS - _RIM)
        for row in _corners_near(y[strip]):
            yield (column, row), strip[np.abs(y[strip] - CELLS * row) < CELLS - _RIM]


def _corners_near(cells: Floats) -> list[int]:
    ends = np.floor((cells + np.array([[_RIM], [CELLS - _RIM]])) / CELLS).astype(int).ravel()
    first = ends.min(initial=2**30)
    corners: list[int] = (np.flatnonzero(np.bincount(ends - first)) + first).tolist()
    return corners


def _fade(cells: Floats) -> Floats:
    """From a window's middle. With its neighbour's it adds up to one."""
    return 1 - smoothstep(_RIM, CELLS - _RIM, np.abs(cells))
