"""How high a body of water lies. Each level comes from the whole body, so its tiles all agree."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Geometry, lattice
from terrain.elevation.dem import Dem
from terrain.mercator import ground_scale
from terrain.shapes import contains

Levels: TypeAlias = Callable[[Floats], Floats]

_LAKE_SAMPLES_ACROSS = 60
# Metres between the samples of a river, and how many of them make one level.
_RIVER_SPACING = 25.0
_RIVER_NEIGHBOURS = 24
# Banks and trees only ever add to a DEM's height over a river, so its level is a low percentile.
_RIVER_PERCENTILE = 20


def flat(level: float) -> Levels:
    return lambda points: np.full(len(points), level)


def lake_level(shape: Geometry, dem: Dem) -> float:
    """The median of the DEM over the lake, which shores and stray pixels do not move."""
    west, south, east, north = shape.bounds
    spacing = math.sqrt((east - west) * (north - south)) / _LAKE_SAMPLES_ACROSS
    points = lattice(np.arange(west, east, spacing), np.arange(south, north, spacing))
    points = np.vstack([points[contains(shape, points)], shapely.get_coordinates(shape.point_on_surface())])
    measured = contains(dem.footprint, points)
    heights = dem.heights(points[measured] if measured.any() else points, spacing / 4, smooth=False)
    return round(float(np.median(heights)), 2)


def river_levels(shape: Geometry, dem: Dem) -> Levels:
    """A surface that follows the low side of the DEM along the river, smoothly."""
    spacing = _RIVER_SPACING / ground_scale(shape.bounds[1])
    middle = shape.buffer(-spacing / 3)
    samples = shapely.get_coordinates(shapely.segmentize([shape, middle], spacing))
    tree, count = cKDTree(samples), min(_RIVER_NEIGHBOURS, len(samples))
    heights = dem.heights(samples, spacing / 2, smooth=False)
    lows = np.percentile(heights[tree.query(samples, k=count)[1]], _RIVER_PERCENTILE, axis=1)

    def levels(points: Floats) -> Floats:
        distances, nearest = tree.query(points, k=count)
        # Weights reach zero at the farthest sample, so the surface has no steps.
        weights = (1.000001 - (distances / distances[:, -1:]) ** 2) ** 2
        return np.average(lows[nearest], axis=1, weights=weights)

    return levels
