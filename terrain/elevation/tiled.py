"""Elevation from Terrarium or Terrain-RGB tiles."""

import io
import math
from functools import lru_cache

import numpy as np
from PIL import Image
from scipy import ndimage

from terrain.arrays import Floats, Ints, lattice
from terrain.elevation.mosaic import pixel_weights
from terrain.elevation.spikes import without_spikes
from terrain.errors import SourceError, UnavailableError
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.mercator import HALF_WORLD, ground_scale
from terrain.remote.fetch import Fetcher, ForbiddenError
from terrain.remote.tilesets import TileSet

# For a set whose first tile is absent. A tile of another size than its set's is resampled.
_USUAL_SIZE = 256
# Nothing reads detail finer than a quarter of a cell, in map units.
_FINEST = 2 * HALF_WORLD / 2**PHYSICS_ZOOM / CELLS / 4
_PHYSICS_SPACING = 4.1 * _FINEST
# Every height on Earth has a red over this in Terrarium, and under it in Terrain-RGB.
_RED_BETWEEN = 40
_CACHED_TILES = 64


def decode_heights(data: bytes) -> Floats:
    """Either encoding, told apart by which gives earthly heights. Transparent pixels are NaN."""
    try:
        red, green, blue, alpha = np.asarray(
            Image.open(io.BytesIO(data)).convert("RGBA"), np.int32
        ).transpose(2, 0, 1)
    except (OSError, SyntaxError) as error:
        raise ValueError("it is not a whole PNG or WebP image") from error
    if red.shape[0] != red.shape[1]:
        raise ValueError("its image is not square")
    count = (red << 16) + (green << 8) + blue
    heights = count / 256 - 32768 if red.max() > _RED_BETWEEN else count * 0.1 - 10000
    return np.where((alpha > 0) & (count > 0), heights, np.nan).astype(np.float32)


class TiledElevation:
    """Like `Mosaic`. A tile that the set lacks is enlarged from its parent."""

    def __init__(self, tiles: TileSet, fetcher: Fetcher) -> None:
        self._tiles = tiles
        self._archive = tiles.open(fetcher)
        self._tile = lru_cache(_CACHED_TILES)(self._read_tile)
        self.footprint = tiles.area
        self._size = self._first_tile_size()
        self._zooms = range(
            tiles.zooms[0], max(min(tiles.zooms[-1], self._zoom_for(_FINEST)), tiles.zooms[0]) + 1
        )
        self.pixel_size = 2 * HALF_WORLD / 2 ** self._zooms[-1] / self._size

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        zoom = min(max(self._zoom_for(max(spacing, _FINEST)), self._zooms[0]), self._zooms[-1])
        low, high = np.reshape(self.footprint.bounds, (2, 2))
        centred = (np.clip(points, low, high) * (1, -1) + HALF_WORLD) * (
            2**zoom * self._size / 2 / HALF_WORLD
        ) - 0.5
        whole = np.floor(centred).astype(np.int64)
        across, down = (pixel_weights(fraction, smooth) for fraction in (centred - whole).T)
        values = self._neighbourhoods(whole, zoom)
        # Beside a tile that is absent, the pixels that are there stand in.
        if (is_void := np.isnan(values)).any():
            means = np.nansum(values, axis=(1, 2)) / np.maximum((~is_void).sum(axis=(1, 2)), 1)
            values = np.where(is_void, means[:, None, None], values)
            if is_void.all(axis=(1, 2)).any() and spacing <= _PHYSICS_SPACING and not self._tiles.is_listed:
                raise UnavailableError(f"{self._tiles.name} has no elevation here")
        return np.asarray(np.einsum("nij,ni,nj->n", values, down, across))

    def _first_tile_size(self) -> int:
        try:
            heights = self._decoded(*next(self._archive.addresses(), self._tiles.first_address()))
        except ForbiddenError:
            # A sparse set on S3 may lack it. With no other tile to try, that cannot be told from a refusal.
            return _USUAL_SIZE
        return _USUAL_SIZE if heights is None else len(heights)

    def _decoded(self, z: int, x: int, y: int) -> Floats | None:
        try:
            data = self._archive.get((z, x, y), decode_heights)
            return decode_heights(data) if data else None
        except ValueError as error:
            raise SourceError(f"cannot read tile {z}/{x}/{y} of {self._tiles.name}: {error}") from error

    def _zoom_for(self, spacing: float) -> int:
        return math.ceil(math.log2(2 * HALF_WORLD / self._size / spacing) - 1e-6)

    def _neighbourhoods(self, pixels: Ints, zoom: int) -> Floats:
        """The 4 × 4 pixels about each."""
        tiles, within = np.divmod(pixels - 1, self._size)
        is_inner = (within <= self._size - 4).all(axis=1) & (tiles[:, 1] >= 0) & (tiles[:, 1] < 2**zoom)
        values = np.empty((len(pixels), 4, 4), np.float32)
        values[~is_inner] = self._across_edges(pixels[~is_inner], zoom)
        keys = np.where(is_inner, tiles[:, 0] % 2**zoom << 32 | tiles[:, 1], -1)
        for key in np.unique(keys[is_inner]).tolist():
            windows = np.lib.stride_tricks.sliding_window_view(
                self._tile(zoom, key >> 32, key & 0xFFFFFFFF), (4, 4)
            )
            column, row = within[keys == key].T
            values[keys == key] = windows[row, column]
        return values

    def _across_edges(self, pixels: Ints, zoom: int) -> Floats:
        """Slowly, for those that span several tiles, also across the antimeridian."""
        steps, last = np.arange(-1, 3), 2**zoom * self._size - 1
        columns, rows = np.broadcast_arrays(
            (pixels[:, 0, None, None] + steps) % (last + 1),
            (pixels[:, 1, None, None] + steps[:, None]).clip(0, last),
        )
        keys = columns // self._size << 32 | rows // self._size
        values = np.empty(keys.shape, np.float32)
        for key in np.unique(keys[:, ::3, ::3]).tolist():
            chosen = keys == key
            values[chosen] = self._tile(zoom, key >> 32, key & 0xFFFFFFFF)[
                rows[chosen] % self._size, columns[chosen] % self._size
            ]
        return values

    def _read_tile(self, z: int, x: int, y: int) -> Floats:
        heights, width = self._decoded(z, x, y), 2 * HALF_WORLD / 2**z
        if heights is None:
            heights = np.full((self._size, self._size), np.nan, np.float32)
        else:
            heights = without_spikes(
                heights, width / len(heights) * ground_scale(HALF_WORLD - (y + 0.5) * width)
            )
        if len(heights) != self._size:
            heights = _resized(heights, self._size)
        if np.isnan(heights).any() and z > self._zooms[0]:
            heights = np.where(np.isnan(heights), self._from_parent(z, x, y), heights)
        return heights

    def _from_parent(self, z: int, x: int, y: int) -> Floats:
        half = self._size // 2
        steps = np.arange(-2.0, half + 2, 4)
        pixels = lattice(x * half + steps + 1, y * half + steps + 1).astype(np.int64)
        blocks = self._neighbourhoods(pixels, z - 1).reshape(len(steps), len(steps), 4, 4)
        parent = blocks.transpose(0, 2, 1, 3).reshape(4 * len(steps), -1)[: half + 4, : half + 4]
        # A parent's neighbour may be absent as well.
        parent = np.where(np.isnan(parent), np.pad(parent[2:-2, 2:-2], 2, "edge"), parent)
        return _doubled(parent)


def _doubled(rimmed: Floats) -> Floats:
    """Twice as many pixels each way, without the rim of two. It is cubic, so crests keep their height."""
    before, after = pixel_weights(np.array([0.75, 0.25]), smooth=True).astype(np.float32)
    for _ in range(2):
        windows = np.lib.stride_tricks.sliding_window_view(rimmed, 4, axis=0)
        halves = [windows[:-1] @ before, windows[1:] @ after]
        rimmed = np.stack(halves, axis=1).reshape(-1, rimmed.shape[1]).T
    return rimmed


def _resized(heights: Floats, size: int) -> Floats:
    """The slope carries on past the outermost pixels, so that neighbouring tiles meet."""
    steps = (np.arange(size) + 0.5) * len(heights) / size + 0.5
    rimmed = np.pad(heights, 1, "reflect", reflect_type="odd")
    return np.asarray(ndimage.map_coordinates(rimmed, np.meshgrid(steps, steps, indexing="ij"), order=1))
