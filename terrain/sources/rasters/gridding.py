"""Points as a raster."""

import math
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from scipy.spatial import QhullError

from terrain.arrays import Floats, Ints

# In pixels. Degrees that were rounded for print lie this far off their grid.
_MISFIT = 0.2
# In metres. Two heights of one point may differ by as much.
_SAME_HEIGHT = 0.5
# A gigabyte of heights, and about as much of triangles.
_MOST_PIXELS, _MOST_SCATTERED = 250_000_000, 5_000_000


class TooFewPointsError(ValueError):
    """As in a tile at the very edge of a survey."""


class Grid(NamedTuple):
    heights: Floats
    """By row and column, with NaN where there is no point."""
    transform: Any


def on_lattice(points: Floats) -> Grid | None:
    """For rows of x, y and z in any order, with any gaps. None unless they lie on a regular grid."""
    across, down = _steps(points[:, 0]), _steps(-points[:, 1])
    if across is None or down is None:
        return None
    (columns, width), (rows, height) = across, down
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    cells = rows * (shape[1] + 1) + columns
    # Scattered points lie on the grid of their last decimal too, but hardly any has a neighbour there.
    taken = np.unique(cells)
    if np.mean(np.isin(taken + 1, taken) | np.isin(taken + shape[1] + 1, taken)) < 0.5:
        return None
    if math.prod(shape) > _MOST_PIXELS:
        raise ValueError(f"its grid has over {_MOST_PIXELS:,} points: split it, or make it a GeoTIFF")
    heights = np.full(shape, np.nan, np.float32)
    heights[rows, columns] = points[:, 2]
    if (is_other := np.abs(heights[rows, columns] - points[:, 2]) > _SAME_HEIGHT).any():
        x, y, _ = points[is_other.argmax()]
        raise ValueError(f"it has two heights for the point {x:.10g}, {y:.10g}")
    width, height = width or height, height or width
    west, north = points[:, 0].min() - width / 2, points[:, 1].max() + height / 2
    return Grid(heights, Affine(width, 0, west, 0, -height, north))


def interpolated(points: Floats) -> Grid:
    """Scattered points, by their triangles, on a grid about as dense as they are."""
    # Slow to import, and seldom needed.
    from scipy.interpolate import LinearNDInterpolator

    if len(points) > _MOST_SCATTERED:
        raise ValueError(f"it has over {_MOST_SCATTERED:,} scattered points: grid them into a GeoTIFF")
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    try:
        surface = LinearNDInterpolator(points[:, :2] - low, points[:, 2])
    except QhullError:
        raise TooFewPointsError("its points cover no area") from None
    # A power of two, so that neighbouring tiles share one grid.
    pixel = 2.0 ** math.floor(math.log2(np.prod(high - low) / len(points)) / 2)
    (west, south), (east, north) = np.floor(low / pixel) * pixel, np.ceil(high / pixel) * pixel
    x, y = np.meshgrid(np.arange(west + pixel / 2, east, pixel), np.arange(north - pixel / 2, south, -pixel))
    return Grid(surface(x - low[0], y - low[1]).astype(np.float32), Affine(pixel, 0, west, 0, -pixel, north))


def _steps(values: Floats) -> tuple[Ints, float] | None:
    """How many equal steps each value lies above the least, and that step. It is 0 if all are equal."""
    distinct, index = np.unique(values, return_inverse=True)
    gaps = np.diff(distinct)
    if not len(gaps):
        return index, 0.0
    # Counted gap by gap, since an error in the step would add up along a row.
    usual = np.median(gaps)
    counts = np.append(0, np.cumsum(np.rint(gaps / usual))).astype(np.int64)
    step = float(distinct[-1] - distinct[0]) / counts[-1]
    is_regular = np.abs(distinct - distinct[0] - counts * step).max() < _MISFIT * step
    return (counts[index], step) if is_regular else None
