"""How high the sea lies. The Caspian is mapped as coastline, as the ocean is, and lies 28 m lower."""

import math
from functools import lru_cache

import numpy as np
import shapely
from scipy import ndimage

from terrain.arrays import Floats, Geometry, lattice
from terrain.elevation.dem import Dem
from terrain.shapes import contains
from terrain.sources.coasts import enclosed_seas
from terrain.sources.osm.source import FeatureSource, within_sea

# In metres. No land beside the ocean lies as low as the first, and no land at all as low as the second.
_LOWEST_POLDER, _LOWEST_LAND = -10.0, -450.0
# A DEM that varies by less than this over a sea shows its surface and not its floor.
_FLAT = 3.0
# Where the DEM shows no surface, the sea is this far under its low shores.
_FREEBOARD = 0.5
# In map units: how far the true shore of an enclosed sea may lie beyond its rough outline,
_BASIN_MARGIN = 60_000.0
# the largest map that is measured as a whole, the blocks in which a larger one is,
_LARGEST_MAP, _BLOCK = 2_000_000.0, 5_000.0
# and the coarsest pixel that still tells a shore from the sea floor.
_COARSEST_PIXEL = 500.0
_SAMPLES = 96
# In map units: so much of a sea tells whether it lies low.
_GLANCE = 300.0


class SeaLevels:
    def __init__(self, index: FeatureSource, dem: Dem) -> None:
        self._index, self._dem = index, dem
        self._level_of = lru_cache(256)(self._measure)
        self.basins: list[Geometry] = [sea.buffer(_BASIN_MARGIN, 2) for sea in enclosed_seas()]
        """Where the seas are that are known to be enclosed."""

    def level(self, spot: Floats, spacing: float, basin: Geometry | None) -> float:
        """Of the sea at a spot, within one of `basins` or outside them all. `spacing` is the asker's."""
        if basin and (level := self._level_of(basin, True, False)) is not None:
            return level
        if not self._looks_low(spot, spacing):
            return 0.0
        region = self._index.mapped_area
        is_block = (
            not region.is_empty and np.ptp(np.reshape(region.bounds, (2, 2)), axis=0).max() > _LARGEST_MAP
        )
        if is_block:
            corner = np.floor(spot / _BLOCK) * _BLOCK
            region = shapely.box(*(corner - _BLOCK / 4), *(corner + 1.25 * _BLOCK))
        region = region if basin else region.difference(shapely.union_all(self.basins))
        return self._level_of(region, basin is not None, is_block) or 0.0

    def _looks_low(self, spot: Floats, spacing: float) -> bool:
        """A quick look at the DEM that a tile reads anyway, which spares nearly every coast the rest."""
        if self._dem.pixel_size > _COARSEST_PIXEL:
            return False
        offsets = np.linspace(-1, 1, 12) * max(_GLANCE, 16 * spacing)
        heights = self._dem.heights(spot + lattice(offsets, offsets), spacing, smooth=False)
        low = heights[(heights < _LOWEST_POLDER) & (heights > _LOWEST_LAND)]
        return bool(len(low) and np.percentile(low, 25) - low.min() < 2 * _FLAT)

    def _measure(self, region: Geometry, is_enclosed: bool, is_small: bool) -> float | None:
        """None for the ocean. A sea that is not known to be enclosed must be flat, with a low shore."""
        region = region.intersection(self._dem.footprint)
        if not region.area:
            return None
        west, south, east, north = region.bounds
        step = max(east - west, north - south) / _SAMPLES
        xs, ys = np.arange(west + step / 2, east, step), np.arange(south + step / 2, north, step)
        points = lattice(xs, ys)
        if not len(points):
            return None
        is_inside = contains(region, points)
        is_sea = within_sea(self._index, points) if is_small else self._index.is_sea(points)
        is_mapped = contains(self._index.mapped_area, points)
        if is_enclosed and (is_sea & is_inside).any():
            is_inside &= is_mapped
        elif is_enclosed:
            # The known outline is rough, so it serves only where no shore is mapped.
            is_sea = ~is_mapped & contains(shapely.union_all(enclosed_seas()), points)
        if not (is_sea & is_inside).any():
            return None
        # The shore is taken from just beyond the pixels that the sea has a share in.
        inland = ndimage.distance_transform_edt(~is_sea.reshape(len(ys), len(xs))).ravel()
        nearest = 1 + math.floor(1.5 * self._dem.pixel_size / step)
        is_shore = is_inside & (inland >= nearest) & (inland <= nearest + 2)
        sea, shore = (
            self._dem.heights(points[chosen], step / 4, smooth=False)
            for chosen in (is_sea & is_inside, is_shore)
        )
        return _level(sea, shore, is_enclosed)


def _level(sea: Floats, shore: Floats, is_enclosed: bool) -> float | None:
    low, surface, high = np.percentile(sea, (25, 50, 75))
    is_flat = high - low < _FLAT
    bank = np.percentile(shore, 10 if is_enclosed else 50) if len(shore) else np.nan
    has_low_bank = _LOWEST_LAND < bank < _LOWEST_POLDER
    is_floor = is_enclosed and surface < bank - 2 * _FLAT
    if is_flat and not is_floor and _LOWEST_LAND < surface < _LOWEST_POLDER and (is_enclosed or has_low_bank):
        return round(float(surface), 2)
    return round(float(bank) - _FREEBOARD, 2) if is_enclosed and has_low_bank else None
