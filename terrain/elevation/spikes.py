"""Removing spikes and pits: pixels that no landform could put so far from all their neighbours."""

import numpy as np

from terrain.arrays import Floats, Ints

# How far a pixel's fate depends on others, in pixels.
SPIKE_REACH = 2
# A spike stands clear of its neighbours by more than a tree or a small sea stack does, in metres,
_LEAST_JUMP = 50.0
# on top of a slope that no summit keeps up on every side,
_STEEPEST = 2.0
# and by this many times the relief among those neighbours, which spares crags and gorges.
_RELIEF_RATIO = 2.0
# With fewer measured neighbours than at a raster's side, there is no telling.
_FEWEST_NEIGHBOURS = 5
_AROUND = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column])


def without_spikes(heights: Floats, pixel_metres: float) -> Floats:
    """Each spike or pit of one or two pixels takes the median of its neighbours. Voids stay NaN.

    The argument is never changed, but it is returned itself if it has no spikes.
    """
    jump = _LEAST_JUMP + _STEEPEST * pixel_metres
    rows, columns = _beside_steps(heights, jump)
    if not len(rows):
        return heights
    result = heights.copy()
    for sign in (1, -1):
        padded = np.pad(sign * heights.astype(np.float64), 1, constant_values=np.nan)
        row, column, levels = _spikes(padded, rows + 1, columns + 1, jump)
        result[row - 1, column - 1] = sign * levels
    return result


def _beside_steps(heights: Floats, jump: float) -> tuple[Ints, ...]:
    """The only pixels worth a closer look. Most rasters have none."""
    is_step = np.abs(np.subtract(heights[:, 1:], heights[:, :-1], dtype=np.float32)) > jump
    beside = np.zeros(heights.shape, bool)
    beside[:, 1:] = is_step
    beside[:, :-1] |= is_step
    return np.nonzero(beside)


def _spikes(heights: Floats, rows: Ints, columns: Ints, jump: float) -> tuple[Ints, Ints, Floats]:
    """The upward spikes among some pixels, with their new heights. `heights` is spoilt."""

    def neighbours() -> Floats:
        return np.asarray(heights[rows[:, None] + _AROUND[:, 0], columns[:, None] + _AROUND[:, 1]])

    # Highest first, with voids last.
    around = -np.sort(-neighbours(), axis=1)
    own = heights[rows, columns]
    is_suspect = (own - around[:, 1] > jump) & ~np.isnan(around[:, _FEWEST_NEIGHBOURS - 1])
    rows, columns, own = rows[is_suspect], columns[is_suspect], own[is_suspect]
    # A high neighbour is overlooked only if it is a suspect too. Otherwise this is the tip of a ridge.
    heights[rows, columns] = np.nan
    around = neighbours()
    top, bottom = np.fmax.reduce(around, axis=1), np.fmin.reduce(around, axis=1)
    is_spike = own - top > np.maximum(jump, _RELIEF_RATIO * (top - bottom))
    return rows[is_spike], columns[is_spike], np.nanmedian(around[is_spike], axis=1)
