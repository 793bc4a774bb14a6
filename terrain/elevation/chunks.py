"""An endless raster that is worked out in square chunks, as they are needed."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from terrain.arrays import Floats, Ints

# Pixels kept by each raster, at four bytes for each value.
_CACHED_PIXELS = 192 * 256 * 256


class Chunks:
    """Every pixel belongs to one chunk, so its value never depends on what else was asked for.

    `compute(level, across, down)` gives a chunk's pixels by row and column, with any further axes.
    Chunks are counted from the pixel `origin(level)`.
    """

    def __init__(
        self, compute: Callable[[int, range, range], Floats], origin: Callable[[int], Ints], size: int
    ) -> None:
        self._compute = compute
        self._origin = origin
        self._size = size
        self._chunk = lru_cache(_CACHED_PIXELS // size**2)(self._compute_chunk)

    def neighbourhoods(self, corners: Ints, level: int) -> Floats:
        return neighbourhoods(partial(self.window, level), corners, self._size, self._origin(level))

    def window(self, level: int, across: range, down: range) -> Floats:
        return stitched(partial(self._chunk, level), across, down, self._size, *self._origin(level).tolist())

    def _compute_chunk(self, level: int, column: int, row: int) -> Floats:
        left, top = (self._origin(level) + self._size * np.array([column, row])).tolist()
        return self._compute(level, range(left, left + self._size), range(top, top + self._size))


def neighbourhoods(
    read: Callable[[range, range], Floats], corners: Ints, size: int, origin: Ints | int = 0
) -> Floats:
    """The 4 × 4 pixels south-east of each of some corners, as the last two axes. It reads chunk by chunk."""
    chunks = (corners - origin) // size
    keys, result = chunks[:, 0] + (chunks[:, 1] << 32), np.empty((0, 4, 4), np.float32)
    # Points mostly come in rows, so few differ from the one before.
    for key in np.unique(keys[np.diff(keys, prepend=keys[:1] - 1) != 0]):
        x, y = corners[chosen := keys == key].T
        left, top = int(x.min()), int(y.min())
        window = read(range(left, x.max() + 4), range(top, y.max() + 4))
        if not len(result):
            result = np.empty((len(corners), *window.shape[2:], 4, 4), np.float32)
        result[chosen] = np.lib.stride_tricks.sliding_window_view(window, (4, 4), (0, 1))[y - top, x - left]
    return result


def stitched(
    chunk: Callable[[int, int], Floats], across: range, down: range, size: int, left: int = 0, top: int = 0
) -> Floats:
    """A new array of some pixels, from the chunks that hold them. The first chunk begins at (left, top)."""
    columns, rows = _by_chunk(across, size, left), _by_chunk(down, size, top)
    return np.vstack([np.hstack([chunk(x, y)[own, part] for x, part in columns]) for y, own in rows])


def _by_chunk(pixels: range, size: int, origin: int) -> list[tuple[int, slice]]:
    """The chunks that some pixels lie in, each with its own part of those."""
    start, stop = pixels.start - origin, pixels.stop - origin
    chunks = range(start // size, (stop - 1) // size + 1)
    return [(n, slice(max(start - n * size, 0), stop - n * size)) for n in chunks]
