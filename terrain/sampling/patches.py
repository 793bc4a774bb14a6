"""Which triangles touch each patch of their cell. A street's cell has dozens, and a patch one or two."""

import math
from typing import Any

import numpy as np

from terrain.arrays import Floats, Ints
from terrain.kernels.jit import kernel
from terrain.layout import CELLS

# Along a cell's side.
PATCHES = 16
# A word has a bit for each of so many triangles in a row, whichever cells they lie in.
_RUN_BITS = 5
RUN = 1 << _RUN_BITS
# In patches. It takes in the points that rounding puts on an edge.
_SLACK = 1e-3


def no_patches(triangles: int) -> Ints:
    """A word for each run of triangles and each patch."""
    return np.zeros((triangles // RUN + 1, PATCHES * PATCHES), np.uint32)


@kernel
def patch_at(du: float, dv: float) -> int:
    """Of a point within its cell."""
    return min(int(dv * PATCHES), PATCHES - 1) * PATCHES + min(int(du * PATCHES), PATCHES - 1)


@kernel
def touching(words: Ints, patch: int, start: int, end: int) -> int:
    """A bit for each triangle that may touch a patch, from `start` up to `end` or the end of the run."""
    return (int(words[start >> _RUN_BITS, patch]) >> (start & (RUN - 1))) & ((1 << min(end - start, RUN)) - 1)


@kernel
def mark_patches(words: Ints, triangles: Floats, starts: Ints) -> None:
    """For the triangles of one tile."""
    for cell in range(CELLS * CELLS):
        for index in range(starts[cell], starts[cell + 1]):
            a = _in_patches(triangles, index, 0, cell)
            b = _in_patches(triangles, index, 1, cell)
            c = _in_patches(triangles, index, 2, cell)
            for row in _covered(min(a[1], b[1], c[1]), max(a[1], b[1], c[1])):
                ab, bc, ca = _across(a, b, row), _across(b, c, row), _across(c, a, row)
                for column in _covered(min(ab[0], bc[0], ca[0]), max(ab[1], bc[1], ca[1])):
                    words[index // RUN, row * PATCHES + column] |= 1 << index % RUN


@kernel
def _in_patches(triangles: Floats, index: int, corner: int, cell: int) -> tuple[float, float]:
    u, v = float(triangles[index, corner, 0]), float(triangles[index, corner, 1])
    return (u - cell % CELLS) * PATCHES, (v - cell // CELLS) * PATCHES


@kernel
def _covered(low: float, high: float) -> Any:
    return range(int(min(max(low - _SLACK, 0), PATCHES)), int(min(max(high + _SLACK + 1, 0), PATCHES)))


@kernel
def _across(a: tuple[float, float], b: tuple[float, float], row: int) -> tuple[float, float]:
    """From where to where a side runs within a row of patches."""
    top, bottom = max(min(a[1], b[1]), row - _SLACK), min(max(a[1], b[1]), row + 1 + _SLACK)
    if top > bottom:
        return math.inf, -math.inf
    if a[1] == b[1]:
        return min(a[0], b[0]), max(a[0], b[0])
    slope = (b[0] - a[0]) / (b[1] - a[1])
    first, second = a[0] + slope * (top - a[1]), a[0] + slope * (bottom - a[1])
    return min(first, second), max(first, second)
