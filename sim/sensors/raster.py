"""Drawing on a square canvas of bits. Points are (column, row), and a pixel's middle is at a half."""

import math

from terrain.arrays import Ints
from terrain.kernels.jit import inlined_kernel, kernel

Pixel = tuple[float, float]


@inlined_kernel
def _covered(low: float, high: float, size: int) -> tuple[int, int]:
    """The first pixel whose middle lies in an interval, and one past the last."""
    return math.ceil(min(max(low - 0.5, 0.0), size)), math.ceil(min(max(high - 0.5, 0.0), size))


@kernel
def fill_triangle(canvas: Ints, a: Pixel, b: Pixel, c: Pixel, bit: int) -> None:
    """Two that share a side leave no gap, since each works that side out from its upper end."""
    a, b = (a, b) if a[1] <= b[1] else (b, a)
    b, c = (b, c) if b[1] <= c[1] else (c, b)
    a, b = (a, b) if a[1] <= b[1] else (b, a)
    _fill_between(canvas, (a, c), (a, b), bit)
    _fill_between(canvas, (a, c), (b, c), bit)


@inlined_kernel
def _fill_between(canvas: Ints, long: tuple[Pixel, Pixel], short: tuple[Pixel, Pixel], bit: int) -> None:
    (a, b), (c, d), size = long, short, len(canvas)
    top, bottom = _covered(c[1], d[1], size)
    if top < bottom:
        long_slope, short_slope = (b[0] - a[0]) / (b[1] - a[1]), (d[0] - c[0]) / (d[1] - c[1])
        for row in range(top, bottom):
            one, other = a[0] + (row + 0.5 - a[1]) * long_slope, c[0] + (row + 0.5 - c[1]) * short_slope
            first, last = _covered(min(one, other), max(one, other), size)
            for column in range(first, last):
                canvas[row, column] |= bit


@kernel
def draw_line(canvas: Ints, a: Pixel, b: Pixel, radius: float, bit: int) -> None:
    """All within a radius of it. Half a pixel gives the thinnest line that has no gaps."""
    first, last = _covered(min(a[0], b[0]) - radius, max(a[0], b[0]) + radius, len(canvas))
    top, bottom = _covered(min(a[1], b[1]) - radius, max(a[1], b[1]) + radius, len(canvas))
    across, down = b[0] - a[0], b[1] - a[1]
    inverse = 1.0 / max(across * across + down * down, 1e-12)
    for row in range(top, bottom):
        for column in range(first, last):
            x, y = column + 0.5 - a[0], row + 0.5 - a[1]
            share = min(max((x * across + y * down) * inverse, 0.0), 1.0)
            if (x - share * across) ** 2 + (y - share * down) ** 2 <= radius * radius:
                canvas[row, column] |= bit
