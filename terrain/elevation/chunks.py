"""An endless raster that is worked out in square chunks, as they are needed."""

from collections.abc import Callable
from functools import lru_cache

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
        """The 4 × 4 pixels south-east of each of some corners, as the last two axes."""
        chunks, within = np.divmod(corners - self._origin(level), self._size)
        keys = chunks[:, 0] + (chunks[:, 1] << 32)
        result = np.empty((0, 4, 4), np.float32)
        # Points mostly come in rows, so few differ from the one before.
        changes = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
        for first in changes[np.unique(keys[changes], return_index=True)[1]]:
            chosen = keys == keys[first]
            column, row = chunks[first].tolist()
            x, y = within[chosen].T
            # A chunk is joined to its neighbours only where they are needed.
            columns, rows = (1 + int(last + 4 > self._size) for last in (x.max(), y.max()))
            block = self._joined(level, range(column, column + columns), range(row, row + rows))
            if not len(result):
                result = np.empty((len(corners), *block.shape[2:], 4, 4), np.float32)
            result[chosen] = np.lib.stride_tricks.sliding_window_view(block, (4, 4), (0, 1))[y, x]
        return result

    def window(self, level: int, across: range, down: range) -> Floats:
        left, top = self._origin(level).tolist()
        columns, rows = by_chunk(across, self._size, left), by_chunk(down, self._size, top)
        return np.vstack(
            [np.hstack([self._chunk(level, x, y)[own, part] for x, part in columns]) for y, own in rows]
        )

    def _joined(self, level: int, columns: range, rows: range) -> Floats:
        return np.vstack([np.hstack([self._chunk(level, column, row) for column in columns]) for row in rows])

    def _compute_chunk(self, level: int, column: int, row: int) -> Floats:
        left, top = (self._origin(level) + self._size * np.array([column, row])).tolist()
        return self._compute(level, range(left, left + self._size), range(top, top + self._size))


def by_chunk(pixels: range, size: int, origin: int = 0) -> list[tuple[int, slice]]:
    """The chunks that some pixels lie in, each with its own part of those."""
    start, stop = pixels.start - origin, pixels.stop - origin
    chunks = range(start // size, (stop - 1) // size + 1)
    return [(n, slice(max(start - n * size, 0), stop - n * size)) for n in chunks]
