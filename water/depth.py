"""The bed under water, where bathymetry has measured it. It is never taken from the DEM."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, lattice
from terrain.elevation.dem import mosaics_of
from terrain.elevation.mosaic import Mosaic
from terrain.errors import SourceError
from terrain.shapes import contains
from terrain.sources.rasters.files import DemFile
from water.bodies import WaterBody

BodiesIn: TypeAlias = Callable[[Bounds, float], list[WaterBody]]
"""The water in some bounds, with no detail finer than a spacing."""

# In metres: no lake is this deep, and numbers closer than the second are as good as equal.
_DEEPEST_LAKE, _SLACK = 1700.0, 2.0
_SAMPLES, _MOST_SOUNDINGS, _PATCHES = 96, 300, 6
# From this correlation on, the numbers plainly grow or fall away from the shore.
_TREND = 0.3


class Bathymetry:
    """Rasters of the bed's height above sea level, or of the water's depth. The finest with a value wins."""

    def __init__(self, files: Sequence[DemFile], area: Geometry, bodies_in: BodiesIn) -> None:
        self._mosaics = mosaics_of(files, None, fills_voids=False)
        self._area, self._bodies_in = area, bodies_in

    @cached_property
    def depth_signs(self) -> list[tuple[str, int]]:
        """For each grid, a file's name and the sign with which it gives depths, or 0 if it gives heights.

        Raises `SourceError` for one that could be either.
        """
        return [(mosaic.grid.first.name, self._depth_sign(mosaic)) for mosaic in self._mosaics]

    def bed_heights(self, points: Floats, spacing: float, levels: Callable[[Floats], Floats]) -> Floats:
        """NaN where unmeasured. `levels` gives those of the water at points."""
        heights = np.full(len(points), np.nan)
        for mosaic, (_, sign) in zip(self._mosaics, self.depth_signs, strict=True):
            chosen = np.isnan(heights) & contains(mosaic.footprint, points)
            if chosen.any():
                values = mosaic.heights(points[chosen], spacing, smooth=False)
                heights[chosen] = levels(points[chosen]) - sign * values if sign else values
        return heights

    def _depth_sign(self, mosaic: Mosaic) -> int:
        file = mosaic.grid.first
        if file.positive == "down":
            # It was read as heights, so its sign has been turned.
            return -1
        everywhere = _sample(file)
        if len(everywhere) and everywhere.min() < -_DEEPEST_LAKE:
            return 0
        values, levels, offshore = self._soundings(mosaic)
        if not len(values):
            return 0
        if file.positive == "up" and np.median(values) > 0:
            return 0
        if np.median(np.abs(levels)) < 1:
            # Land that a coarse model smears into a harbour is no depth.
            is_model = _has_both_signs(everywhere) and np.median(values) < np.percentile(everywhere, 90) / 2
            return int(np.median(values) > 0 and not is_model)
        sign = _sign_in_lake(values, levels, offshore)
        if sign is None:
            raise SourceError(
                f"{file.name} has {np.median(values):.1f} m in a lake at {np.median(levels):.1f} m,"
                " which could be its depth or the height of its bed: say which by giving the file the"
                " metadata item positive=down or positive=up, as `gdal_edit -mo` does"
            )
        return sign

    def _soundings(self, mosaic: Mosaic) -> tuple[Floats, Floats, Floats]:
        """At some points on the water: the raster's number, the water's level, and the way to the shore."""
        common = mosaic.footprint.intersection(self._area)
        if not common.area:
            return np.zeros(0), np.zeros(0), np.zeros(0)
        west, south, east, north = common.bounds
        step = max(east - west, north - south) / _SAMPLES
        points = lattice(np.arange(west + step / 2, east, step), np.arange(south + step / 2, north, step))
        points = points[contains(common, points)]
        levels, offshore = np.full((2, len(points)), np.nan)
        margin = 4 * step
        for body in self._bodies_in((west - margin, south - margin, east + margin, north + margin), step / 2):
            if (chosen := np.isnan(levels) & contains(body.shape, points)).any():
                levels[chosen] = body.levels(points[chosen])
                offshore[chosen] = shapely.distance(body.shape.boundary, shapely.points(points[chosen]))
        wet = np.flatnonzero(~np.isnan(levels))
        # A large file is slow to read all over. Those by the shore say most.
        wet = wet[np.argsort(offshore[wet], kind="stable")][:: 1 + len(wet) // _MOST_SOUNDINGS]
        values = mosaic.heights(points[wet], 0.0, smooth=False) if len(wet) else np.zeros(0)
        wet, values = wet[~np.isnan(values)], values[~np.isnan(values)]
        return values, levels[wet], offshore[wet]


def has_land_and_sea(file: DemFile) -> bool:
    return _has_both_signs(_sample(file))


def _has_both_signs(values: Floats) -> bool:
    return bool(len(values) and values.min() < -5 * _SLACK and values.max() > 5 * _SLACK)


def _sample(file: DemFile) -> Floats:
    """Some of its numbers, from all over it."""
    rows, columns = (
        np.unique(np.linspace(0, n - 1, _PATCHES).astype(int)) for n in (file.height, file.width)
    )
    values = np.array([file.read(((y, y + 1), (x, x + 1)), (1, 1)) for y in rows for x in columns]).ravel()
    return np.asarray(values[~np.isnan(values)])


def _sign_in_lake(values: Floats, levels: Floats, offshore: Floats) -> int | None:
    """In the shallows, a bed's height comes up to the water's level, and a depth comes down to zero."""
    sign = 1 if np.median(values) > 0 else -1
    as_height, as_depth = np.abs(levels - values).min() + _SLACK, np.abs(values).min() + _SLACK
    if sign < 0:
        # A deep lake's bed may well lie under sea level, so these are depths only if they come close to zero.
        return -1 if values.max() < _SLACK and as_height > 3 * as_depth else 0
    ratio = max(as_height, as_depth) / min(as_height, as_depth)
    trend = np.corrcoef(values, offshore)[0, 1] if np.ptp(values) and np.ptp(offshore) else 0.0
    # A survey may stop short of the shallows, so only a wide gap outweighs the slope of the bed.
    if ratio > (10 if abs(trend) > _TREND else 1.5):
        return int(as_depth < as_height)
    return int(trend > 0) if abs(trend) > _TREND else None
