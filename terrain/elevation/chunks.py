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
        (column, row), (x, y) = np.divmod((across.start, down.start) - self._origin(level), self._size)
        columns = range(column, column + (x + len(across) - 1) // self._size + 1)
        rows = range(row, row + (y + len(down) - 1) // self._size + 1)
        return self._joined(level, columns, rows)[y : y + len(down), x : x + len(across)]

    def _joined(self, level: int, columns: range, rows: range) -> Floats:
        return np.vstack([np.hstack([self._chunk(level, column, row) for column in columns]) for row in rows])

    def _compute_chunk(self, level: int, column: int, row: int) -> Floats:
        left, top = (self._origin(level) + self._size * np.array([column, row])).tolist()
        return self._compute(level, range(left, left + self._size), range(top, top + self._size))
