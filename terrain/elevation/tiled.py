"""Elevation from Terrarium or Terrain-RGB tiles."""

import io
import math
from functools import partial

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image
from scipy import ndimage

from terrain.arrays import Floats
from terrain.elevation.chunks import neighbourhoods, stitched
from terrain.elevation.interpolation import interpolate_in, pixel_weights
from terrain.elevation.mosaic import Stencil
from terrain.elevation.spikes import without_spikes
from terrain.errors import UnavailableError
from terrain.geodesy.mercator import HALF_WORLD, ground_scale
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.sources.remote.fetch import Fetcher, ForbiddenError
from terrain.sources.remote.tilesets import TileSet

# For a set whose first tile is absent. A tile of another size than its set's is resampled.
_USUAL_SIZE = 256
# Nothing reads detail finer than a quarter of a cell, in map units.
_FINEST = 2 * HALF_WORLD / 2**PHYSICS_ZOOM / CELLS / 4
_PHYSICS_SPACING = 4.1 * _FINEST
# Every height on Earth has a red over this in Terrarium, and under it in Terrain-RGB.
_RED_BETWEEN = 40
_CACHED_PIXELS, _FEWEST_CACHED = 16 * 512**2, 16
# To remember that a tile is absent takes as much memory as so many pixels.
_ABSENT_PIXELS = 64


def decode_heights(data: bytes) -> Floats:
    """Either encoding, told apart by which gives earthly heights. Transparent pixels are NaN."""
    try:
        pixels = (
            np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")).view(">u4")[..., 0].astype(np.uint32)
        )
    except (OSError, SyntaxError) as error:
        raise ValueError("it is not a whole PNG or WebP image") from error
    if pixels.shape[0] != pixels.shape[1]:
        raise ValueError("its image is not square")
    count = pixels >> 8
    heights = (count / 256 - 32768 if count.max() >> 16 > _RED_BETWEEN else count * 0.1 - 10000).astype(
        np.float32
    )
    heights[(pixels & 255 == 0) | (count == 0)] = np.nan
    return heights


class TiledElevation:
    """Like `Mosaic`. A tile that the set lacks is enlarged from its parent."""

    def __init__(self, tiles: TileSet, fetcher: Fetcher) -> None:
        self._tiles = tiles
        self._archive = tiles.open(fetcher)
        self.footprint = tiles.area
        self._size = self._first_tile_size()
        # With room beside the tiles for those that are absent, which would else crowd one out.
        budget = max(_CACHED_PIXELS, _FEWEST_CACHED * self._size**2) + self._size**2 - 1
        self._absent = np.broadcast_to(np.float32(np.nan), (self._size, self._size))
        tiles_read = LRUCache[object, Floats](
            budget, lambda x: _ABSENT_PIXELS if x is self._absent else x.size
        )
        self._tile = cached(tiles_read)(self._read_tile)
        self._zooms = range(
            tiles.zooms[0], max(min(tiles.zooms[-1], self._zoom_for(_FINEST)), tiles.zooms[0]) + 1
        )
        self.pixel_size = 2 * HALF_WORLD / 2 ** self._zooms[-1] / self._size

    def heights(self, points: Floats, spacing: float, *, smooth: bool) -> Floats:
        zoom = min(max(self._zoom_for(max(spacing, _FINEST)), self._zooms[0]), self._zooms[-1])
        low, high = np.reshape(self.footprint.bounds, (2, 2))
        scale, read = 2**zoom * self._size / 2 / HALF_WORLD, partial(self._window, zoom)
        pixels = (np.clip(points, low, high) * (1, -1) + HALF_WORLD) * scale
        heights = interpolate_in(read, pixels - 0.5, smooth)
        if (is_doubtful := np.isnan(heights)).any():
            stencil = Stencil.at(pixels[is_doubtful], 0)
            values = neighbourhoods(read, stencil.corners, self._size)
            is_void = np.isnan(values)
            if is_void.all(axis=(1, 2)).any() and spacing <= _PHYSICS_SPACING and not self._tiles.is_listed:
                raise UnavailableError(f"{self._tiles.name} has no elevation here")
            # Beside a tile that is absent, the pixels that are there stand in.
            means = np.nansum(values, axis=(1, 2)) / np.maximum((~is_void).sum(axis=(1, 2)), 1)
            heights[is_doubtful] = stencil.interpolate(
                np.where(is_void, means[:, None, None], values), smooth
            )
        return heights

    def _first_tile_size(self) -> int:
        try:
            heights = self._decoded(*next(self._archive.addresses(), self._tiles.first_address()))
        except ForbiddenError:
            # A sparse set on S3 may lack it. With no other tile to try, that cannot be told from a refusal.
            return _USUAL_SIZE
        return _USUAL_SIZE if heights is None else len(heights)

    def _decoded(self, z: int, x: int, y: int) -> Floats | None:
        with self._tiles.reading((z, x, y)):
            data = self._archive.get((z, x, y), decode_heights)
            return decode_heights(data) if data else None

    def _zoom_for(self, spacing: float) -> int:
        return math.ceil(math.log2(2 * HALF_WORLD / self._size / spacing) - 1e-6)

    def _window(self, zoom: int, columns: range, rows: range) -> Floats:
        """Pixels go on across the antimeridian, and repeat beyond the poles."""
        size, last = self._size, 2**zoom * self._size - 1
        inside = range(min(max(rows[0], 0), last), min(max(rows[-1], 0), last) + 1)
        window = stitched(lambda x, y: self._tile(zoom, x % 2**zoom, y), columns, inside, size)
        if zoom > self._zooms[0] and (is_void := np.isnan(window)).any():
            (left, right), (top, bottom) = (
                np.flatnonzero(is_void.any(axis=x))[[0, -1]] + (0, 1) for x in (0, 1)
            )
            box = np.s_[top:bottom, left:right]
            np.copyto(window[box], self._enlarged(zoom, columns[box[1]], inside[box[0]]), where=is_void[box])
        return window if inside == rows else window[np.clip(rows, 0, last) - inside[0]]

    def _read_tile(self, z: int, x: int, y: int) -> Floats:
        heights, width = self._decoded(z, x, y), 2 * HALF_WORLD / 2**z
        if heights is None:
            return self._absent
        heights = without_spikes(heights, width / len(heights) * ground_scale(HALF_WORLD - (y + 0.5) * width))
        return heights if len(heights) == self._size else _resized(heights, self._size)

    def _enlarged(self, zoom: int, columns: range, rows: range) -> Floats:
        """A window from the zoom before. Only so much is enlarged, since a set may lack many zooms."""
        parent = self._window(zoom - 1, *(range(x[0] // 2 - 2, x[-1] // 2 + 3) for x in (columns, rows)))
        return _doubled(parent)[rows[0] % 2 :, columns[0] % 2 :][: len(rows), : len(columns)]


def _doubled(rimmed: Floats) -> Floats:
    """Twice as many pixels each way, without the rim of two. It is cubic, so crests keep their height."""
    before, after = pixel_weights(np.array([0.75, 0.25]), smooth=True).astype(np.float32)
    for _ in range(2):
        count = len(rimmed) - 4
        taps = [rimmed[tap : tap + count] for tap in range(5)]
        if np.isnan(rimmed).any():
            # A parent's neighbour may be absent as well.
            taps = [np.where(np.isnan(tap), taps[2], tap) for tap in taps]
        doubled = np.zeros((count, 2, rimmed.shape[1]), np.float32)
        for tap in range(4):
            doubled[:, 0] += before[tap] * taps[tap]
            doubled[:, 1] += after[tap] * taps[tap + 1]
        rimmed = np.ascontiguousarray(doubled.reshape(2 * count, -1).T)
    return rimmed


def _resized(heights: Floats, size: int) -> Floats:
    """The slope carries on past the outermost pixels, so that neighbouring tiles meet."""
    steps = (np.arange(size) + 0.5) * len(heights) / size + 0.5
    rimmed = np.pad(heights, 1, "reflect", reflect_type="odd")
    return np.asarray(ndimage.map_coordinates(rimmed, np.meshgrid(steps, steps, indexing="ij"), order=1))
