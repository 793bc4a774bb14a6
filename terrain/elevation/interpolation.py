"""Heights between the pixels of a raster."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from terrain.arrays import Floats
from terrain.kernels.jit import kernel

# A window is read whole if it has at most so many pixels for each point, or so many in all.
_PIXELS_A_POINT, _SMALL_WINDOW = 16, 256**2


def pixel_weights(t: Floats, smooth: bool) -> Floats:
    """Weights of four pixels in a row, for points at `t` of the way from the second to the third.

    They are Catmull-Rom if smooth, which passes through every sample, and otherwise linear.
    """
    return np.column_stack(_weights(t, 0 * t, smooth))


def interpolate_in(read: Callable[[range, range], Floats], positions: Floats, smooth: bool) -> Floats:
    """At (column, row) positions, where pixels have their centres at whole numbers. NaN beside a void.

    `read(columns, rows)` gives a window of the raster. Positions far apart get windows of their own.
    """
    heights, positions = np.empty(len(positions)), np.ascontiguousarray(positions)
    if not len(positions):
        return heights
    columns, rows = (range(math.floor(x.min()) - 1, math.floor(x.max()) + 3) for x in positions.T)
    if len(columns) * len(rows) <= max(_PIXELS_A_POINT * len(positions), _SMALL_WINDOW):
        window = np.ascontiguousarray(read(columns, rows), np.float32)
        _interpolate(window, positions, columns[0], rows[0], bool(smooth), heights)
        return heights
    axis, pixels = (0, columns) if len(columns) > len(rows) else (1, rows)
    is_low = positions[:, axis] < (pixels[0] + pixels[-1]) / 2
    for chosen in (is_low, ~is_low):
        heights[chosen] = interpolate_in(read, positions[chosen], smooth)
    return heights


def interpolate_on(raster: Floats, positions: Floats, smooth: bool) -> Floats:
    """The same on one raster of `float32`, for positions at least two pixels within it."""
    heights = np.empty(len(positions))
    _interpolate(raster, np.ascontiguousarray(positions), 0, 0, bool(smooth), heights)
    return heights


def _weights(t: Any, zero: Any, smooth: bool) -> tuple[Any, Any, Any, Any]:
    if not smooth:
        return zero, 1 - t, t, zero
    half = t / 2
    return (
        half * ((2 - t) * t - 1),
        half * t * (3 * t - 5) + 1,
        half * ((4 - 3 * t) * t + 1),
        half * t * (t - 1),
    )


_weights_of_one = kernel(_weights)


@kernel
def _interpolate(
    window: Floats, positions: Floats, left: int, top: int, smooth: bool, heights: Floats
) -> None:
    for i in range(len(heights)):
        column, row = math.floor(positions[i, 0]), math.floor(positions[i, 1])
        across = _weights_of_one(positions[i, 0] - column, 0.0, smooth)
        down = _weights_of_one(positions[i, 1] - row, 0.0, smooth)
        height = 0.0
        for y in range(4):
            line = 0.0
            for x in range(4):
                line += across[x] * window[row - top - 1 + y, column - left - 1 + x]
            height += down[y] * line
        heights[i] = height
