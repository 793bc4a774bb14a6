"""The sea: from the coastline, and beyond the map from the DEM, where there is evidence of a sea."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import contourpy
import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Bounds, Floats, Geometry, lattice
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import to_degrees
from terrain.shapes import area_of, clip_area, contains, polygons_of
from terrain.sources.coasts import COAST_ERROR, may_be_sea
from terrain.sources.osm.features import FeatureKind, cover_of
from terrain.sources.osm.source import FeatureSource
from water.sea_levels import SeaLevels

# In metres. The contour is drawn just above the sea's level, which many DEMs give exactly.
_SEA_CONTOUR, _EXACT = 0.05, 0.005
# Polders lie at most this deep. Beside a map with no coast, only deeper ground is taken for a sea floor.
_DEEPEST_POLDER = 10.0
# The DEM's sea is traced on a lattice of at most this many points across, and sampled on one of so many.
_SEA_LATTICE, _SAMPLE_LATTICE = 600, 64
# In map units: half a cell of the finest tiles, and how far the sea at a map's edge is taken to go on.
_FINEST_STEP, _SEA_REACH = 10.0, 80_000.0
# In map units: how far the land at a map's edge is taken to go on, and a fjord about its deep parts.
_LAND_REACH, _FJORD_REACH = 10_000.0, 5_000.0
# In metres, and in degrees.
_FJORD_DEPTH, _FJORD_LATITUDE, _LONGEST_FJORD = 40.0, 44.0, 1.0
# If so much of a DEM's low ground lies in the known sea, it is no polder that the coast's error put there.
_OFFSHORE_SHARE = 0.2
_EDGE_SAMPLES = 2000
_TIDAL = ("wetland", "sand", "rock")


class _SeaEncoding(NamedTuple):
    """How a DEM shows the sea."""

    as_level: bool
    """Most of what is not above the sea's level is exactly at it."""
    as_floor: bool


class Sea:
    """Each answer depends only on the point and on the whole place, so tiles agree."""

    def __init__(self, index: FeatureSource, dem: Dem) -> None:
        self._index, self._dem = index, dem
        self._levels = SeaLevels(index, dem)

    def within(self, index: FeatureSource, bounds: Bounds, spacing: float) -> list[tuple[Geometry, float]]:
        """The area and level of each sea. `index` is the place's map, with as much detail as is wanted."""
        mapped = shapely.union_all([clip_area(x.shape, bounds) for x in index.query(FeatureKind.SEA, bounds)])
        unmapped = clip_area(self._dem.footprint.buffer(self._dem.pixel_size), bounds)
        # The overlap keeps a hairline of land from showing between the two seas.
        unmapped = unmapped.difference(index.mapped_area.buffer(-0.5))
        seas = []
        for part, basin in self._parts(bounds):
            own, beyond = (area_of(shapely.intersection(x, part) if part else x) for x in (mapped, unmapped))
            if not (own.is_empty and beyond.is_empty):
                spot = shapely.get_coordinates((beyond if own.is_empty else own).point_on_surface())[0]
                level = self._levels.level(spot, spacing, basin)
                if not beyond.is_empty:
                    own = area_of(own.union(self._traced(index, beyond, level, spacing)))
                seas.append((own, level))
        return seas

    def levels_at(self, index: FeatureSource, points: Floats) -> Floats:
        """NaN off the mapped sea."""
        levels, is_sea = np.full(len(points), np.nan), index.is_sea(points)
        for part, basin in self._parts((*points.min(axis=0), *points.max(axis=0))):
            if (chosen := is_sea & (contains(part.buffer(1.0), points) if part else True)).any():
                levels[chosen] = self._levels.level(points[chosen][0], 0.0, basin)
        return levels

    def _parts(self, bounds: Bounds) -> Iterator[tuple[Geometry | None, Geometry | None]]:
        """The bounds' share in each enclosed basin, with that basin, and the rest. None is the whole."""
        box = shapely.box(*bounds).buffer(1.0, join_style="mitre")
        basins = [basin for basin in self._levels.basins if basin.intersects(box)]
        yield from ((box.intersection(basin), basin) for basin in basins)
        if not (rest := box.difference(shapely.union_all(basins))).is_empty:
            yield rest if basins else None, None

    def _traced(self, index: FeatureSource, area: Geometry, level: float, spacing: float) -> Geometry:
        """The lattice is fixed to the map."""
        west, south, east, north = area.bounds
        span = max(east - west, north - south)
        step = max(spacing, self._dem.pixel_size / 2, span / _SEA_LATTICE, _FINEST_STEP)
        xs, ys = (
            step * np.arange(math.floor(low / step) - 3, math.ceil(high / step) + 4)
            for low, high in ((west, east), (south, north))
        )
        points = lattice(xs, ys)
        heights = self._dem.heights(points, step, smooth=False).reshape(len(ys), len(xs)) - level
        if not (is_low := heights <= _SEA_CONTOUR).any():
            return shapely.MultiPolygon()
        heights[is_low & ~self._is_sea(points, heights, level)] = 2 * _SEA_CONTOUR
        tracer = contourpy.contour_generator(xs, ys, heights, fill_type="OuterOffset")
        outlines, offsets = tracer.filled(-np.inf, _SEA_CONTOUR)[:2]
        rings = [np.split(points, ends[1:-1]) for points, ends in zip(outlines, offsets, strict=True)]  # type: ignore[arg-type, index, call-overload, unused-ignore]
        sea = shapely.union_all([shapely.Polygon(shell, holes).buffer(0) for shell, *holes in rings])
        sea = area_of(sea.intersection(area))
        return sea if sea.is_empty else area_of(sea.difference(_mapped_land(index, sea)))

    def _is_sea(self, points: Floats, heights: Floats, level: float) -> Bools:
        """For a lattice of heights above the sea's level. Land below it is no sea by that alone."""
        is_level = ndimage.binary_opening(np.abs(heights) <= _EXACT, np.ones((2, 2), bool))
        is_level = ndimage.binary_dilation(is_level, np.ones((3, 3), bool)) & (heights > -_EXACT)
        if level:
            return np.asarray(is_level | ((heights < 0) & self._is_coastal(points).reshape(heights.shape)))
        encoding = self._encoding
        is_sea = is_level & encoding.as_level
        if (doubtful := ~is_sea & (is_level | ((heights <= _SEA_CONTOUR) & encoding.as_floor))).any():
            is_sea[doubtful] = self._is_coastal(points[doubtful.ravel()])
            is_deep = doubtful & ~is_sea & (heights < -_DEEPEST_POLDER)
            is_sea[is_deep] = may_be_sea(points[is_deep.ravel()])
        return np.asarray(is_sea)

    @cached_property
    def _soundings(self) -> tuple[Floats, Floats]:
        """Points all over the DEM, and their heights."""
        west, south, east, north = self._dem.footprint.bounds
        shares = (np.arange(_SAMPLE_LATTICE) + 0.5) / _SAMPLE_LATTICE
        points = lattice(west + shares * (east - west), south + shares * (north - south))
        points = points[contains(self._dem.footprint, points)]
        return points, self._dem.heights(points, (east - west) / _SAMPLE_LATTICE / 4, smooth=False)

    @cached_property
    def _encoding(self) -> _SeaEncoding:
        points, heights = self._soundings
        is_level, is_under = np.abs(heights) <= _EXACT, heights < -_EXACT
        if not is_under.any():
            return _SeaEncoding(True, False)
        at_sea, is_floor = self._index.is_sea(points), is_under
        if not at_sea.any():
            at_sea = self._is_coastal(points)
            is_offshore = may_be_sea(points[is_under], 0.0).mean() > _OFFSHORE_SHARE
            if not (is_offshore or self._index.mapped_area.is_empty):
                is_floor = heights < -_DEEPEST_POLDER
        return _SeaEncoding(
            is_level.sum() > is_under.sum(), (is_floor & at_sea).sum() > (is_level & at_sea).sum()
        )

    def _is_coastal(self, points: Floats) -> Bools:
        """Whether they lie beyond the part of the map's edge that is sea, or else near any known sea."""
        is_coastal, is_landward = np.zeros((2, len(points)), bool)
        if self._edge is not None:
            tree, is_sea = self._edge
            distances, nearest = tree.query(points, distance_upper_bound=_SEA_REACH)
            is_coastal = np.append(is_sea, False)[nearest]
            is_landward = ~is_coastal & (distances < _LAND_REACH)
        # Behind a mapped coast there may be polders, so there the known coast gets no margin.
        for chosen, margin in ((is_landward, 0.0), (~is_coastal & ~is_landward, COAST_ERROR)):
            is_coastal[chosen] = may_be_sea(points[chosen], margin)
        if not is_coastal.all() and self._fjords.n:
            is_coastal |= self._fjords.query(points)[0] < _FJORD_REACH
        return is_coastal

    @cached_property
    def _fjords(self) -> cKDTree:
        """Deep floors too narrow for the known coast. Deep depressions on land lie nearer the equator."""
        points, heights = self._soundings
        deep = points[(heights < -_FJORD_DEPTH) & (np.abs(to_degrees(points)[:, 1]) > _FJORD_LATITUDE)]
        return cKDTree(deep[may_be_sea(deep, _LONGEST_FJORD)])

    @cached_property
    def _edge(self) -> tuple[cKDTree, Bools] | None:
        """Points just within the map's edge, and which of them are sea."""
        outline = self._index.mapped_area.buffer(-2.0).boundary
        if not self._index.has_sea or outline is None or outline.is_empty:
            return None
        points = shapely.get_coordinates(outline.segmentize(outline.length / _EDGE_SAMPLES))
        return cKDTree(points), self._index.is_sea(points)


def _mapped_land(index: FeatureSource, sea: Geometry) -> Geometry:
    """Fields, woods and lakes with their islands may reach beyond the rest of a map. They are not the sea."""
    bounds = sea.bounds
    covers = [f.shape for f in index.query(FeatureKind.COVER, bounds) if cover_of(f.tags) not in _TIDAL]
    lakes = [
        shapely.Polygon(x.exterior)
        for f in index.query(FeatureKind.WATER, bounds)
        for x in polygons_of(f.shape)
    ]
    land = np.array([*covers, *lakes, *(f.shape for f in index.query(FeatureKind.ISLET, bounds))], object)
    shapely.prepare(sea)
    return shapely.union_all(land[shapely.intersects(sea, land)])
