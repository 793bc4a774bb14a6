"""The sea: from the coastline, and from the DEM where there is no map."""

import math

import contourpy
import numpy as np
import shapely

from terrain.arrays import Bounds, Geometry, lattice
from terrain.elevation.dem import Dem
from terrain.osm.features import Kind, cover_of
from terrain.osm.source import FeatureSource
from terrain.shapes import area_of, clip_area

# The contour is drawn just above zero, since many DEMs give the sea as exactly zero.
_SEA_CONTOUR = 0.05
# The DEM's sea is traced on a lattice of at most this many points across.
_SEA_LATTICE = 600
# Half a cell of the finest tiles, in map units.
_FINEST_STEP = 10.0
_TIDAL = ("wetland", "sand", "rock")


def sea_within(index: FeatureSource, dem: Dem, bounds: Bounds, spacing: float) -> Geometry:
    pieces = [clip_area(piece.shape, bounds) for piece in index.query(Kind.SEA, bounds)]
    unmapped = clip_area(dem.footprint.buffer(dem.pixel_size), bounds)
    # The overlap keeps a hairline of land from showing between the two seas.
    unmapped = unmapped.difference(index.mapped_area.buffer(-0.5))
    if not unmapped.is_empty:
        sea = area_of(_below_zero(dem, unmapped.bounds, spacing).intersection(unmapped))
        pieces.append(sea if sea.is_empty else area_of(sea.difference(_mapped_land(index, sea.bounds))))
    return area_of(shapely.union_all(pieces))


def _mapped_land(index: FeatureSource, bounds: Bounds) -> Geometry:
    """Fields and woods that reach beyond the rest of a map are land however low they lie."""
    return shapely.union_all(
        [f.shape for f in index.query(Kind.COVER, bounds) if cover_of(f.tags) not in _TIDAL]
    )


def _below_zero(dem: Dem, bounds: Bounds, spacing: float) -> Geometry:
    """Where there is no map, the DEM decides. The lattice is fixed to the map, so tiles agree."""
    west, south, east, north = bounds
    step = max(spacing, dem.pixel_size / 2, max(east - west, north - south) / _SEA_LATTICE, _FINEST_STEP)
    xs, ys = (
        step * np.arange(math.floor(low / step) - 1, math.ceil(high / step) + 2)
        for low, high in ((west, east), (south, north))
    )
    heights = dem.heights(lattice(xs, ys), step, smooth=False).reshape(len(ys), len(xs))
    tracer = contourpy.contour_generator(xs, ys, heights, fill_type="OuterOffset")
    outlines, offsets = tracer.filled(-np.inf, _SEA_CONTOUR)[:2]
    rings = [np.split(points, ends[1:-1]) for points, ends in zip(outlines, offsets, strict=True)]  # type: ignore[arg-type, index, call-overload, unused-ignore]
    return shapely.union_all([shapely.Polygon(shell, holes).buffer(0) for shell, *holes in rings])
