"""The lakes, rivers and sea of an area."""

import math
from functools import lru_cache
from typing import NamedTuple

import contourpy
import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, lattice
from terrain.elevation.dem import Dem
from terrain.osm.features import Feature, Kind
from terrain.osm.index import FeatureIndex
from terrain.shapes import Outline, area_of, clip_area, contains
from water.levels import Levels, flat, lake_level, river_levels

_FLOWING = {"river", "stream", "rapids", "stream_pool", "canal", "ditch", "drain"}
# The contour is drawn just above zero, since many DEMs give the sea as exactly zero.
_SEA_CONTOUR = 0.05
# The DEM's sea is traced on a lattice of at most this many points across.
_SEA_LATTICE = 600
_CACHED_LEVELS = 4096


class Body(NamedTuple):
    kind: str
    """`sea`, `lake` or `river`."""
    name: str | None
    shape: Geometry
    levels: Levels


class Waters:
    def __init__(self, index: FeatureIndex, dem: Dem) -> None:
        self._index = index
        self._dem = dem
        self._levels = lru_cache(_CACHED_LEVELS)(self._settle)

    def within(self, bounds: Bounds, spacing: float = 0.0) -> list[Body]:
        """Bodies clipped to `bounds`, without those under `spacing` across. The first wins an overlap."""
        bodies = [Body("sea", None, self._sea(bounds, spacing), flat(0.0))]
        features = self._index.query(Kind.WATER, bounds, spacing)
        for feature in sorted(features, key=lambda feature: (_kind(feature), -feature.shape.area)):
            shape = clip_area(feature.shape, bounds)
            if not shape.is_empty:
                levels = self._levels(_kind(feature), feature.shape)
                bodies.append(Body(_kind(feature), feature.tags.get("name"), shape, levels))
        return [body for body in bodies if not body.shape.is_empty]

    def levels_near(self, points: Floats, reach: float) -> Floats:
        """The level of the water at each point or within `reach` of it, or NaN."""
        (west, south), (east, north) = points.min(axis=0) - 2 * reach, points.max(axis=0) + 2 * reach
        bodies = self.within((west, south, east, north))
        owner = np.full(len(points), -1)
        if bodies:
            shore = Outline([body.shape for body in bodies], reach).near(points)
            owner[shore.near] = np.where(shore.distance < reach, shore.shape, -1)
        for number, body in reversed(list(enumerate(bodies))):
            owner[contains(body.shape, points)] = number
        levels = np.full(len(points), np.nan)
        for number in np.unique(owner[owner >= 0]):
            levels[owner == number] = bodies[number].levels(points[owner == number])
        return levels

    def _settle(self, kind: str, shape: Geometry) -> Levels:
        return river_levels(shape, self._dem) if kind == "river" else flat(lake_level(shape, self._dem))

    def _sea(self, bounds: Bounds, spacing: float) -> Geometry:
        pieces = [clip_area(piece.shape, bounds) for piece in self._index.query(Kind.SEA, bounds)]
        unmapped = clip_area(self._dem.footprint.buffer(self._dem.pixel_size), bounds)
        # The overlap keeps a hairline of land from showing between the two seas.
        unmapped = unmapped.difference(self._index.mapped_area.buffer(-0.5))
        if not unmapped.is_empty:
            pieces.append(area_of(self._below_zero(unmapped.bounds, spacing).intersection(unmapped)))
        return area_of(shapely.union_all(pieces))

    def _below_zero(self, bounds: Bounds, spacing: float) -> Geometry:
        """Where there is no map, the DEM decides. The lattice is fixed to the map, so tiles agree."""
        west, south, east, north = bounds
        step = max(spacing, self._dem.pixel_size / 2, max(east - west, north - south) / _SEA_LATTICE, 5.0)
        xs, ys = (
            step * np.arange(math.floor(low / step) - 1, math.ceil(high / step) + 2)
            for low, high in ((west, east), (south, north))
        )
        heights = self._dem.heights(lattice(xs, ys), step, smooth=False).reshape(len(ys), len(xs))
        tracer = contourpy.contour_generator(xs, ys, heights, fill_type="OuterOffset")
        outlines, offsets = tracer.filled(-np.inf, _SEA_CONTOUR)[:2]
        rings = [np.split(points, ends[1:-1]) for points, ends in zip(outlines, offsets, strict=True)]  # type: ignore[arg-type, index, call-overload, unused-ignore]
        return shapely.union_all([shapely.Polygon(shell, holes).buffer(0) for shell, *holes in rings])


def _kind(feature: Feature) -> str:
    is_flowing = feature.tags.get("water") in _FLOWING or feature.tags.get("waterway") == "riverbank"
    return "river" if is_flowing else "lake"
