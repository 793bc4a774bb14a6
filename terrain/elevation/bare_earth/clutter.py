"""What stands on the ground by the map, averaged over the cells of a tile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, Ints, repeat_ranges
from terrain.geodesy.mercator import TileGrid
from terrain.layout import CELLS
from terrain.shapes import edges_of
from terrain.sources.osm.features import Feature, FeatureKind, cover_of
from terrain.sources.osm.source import FeatureSource
from terrain.sources.osm.storeys import tagged_height, usual_height

# In metres. A tower's height is that of its tip, and global DEMs lose towers as outliers.
_TALLEST = 60.0
# In map units. It keeps a query from touching the next vector tiles.
_INSET = 0.1


class Clutter(NamedTuple):
    """Rasters by row and column."""

    tagged: Floats
    """The mean height of the buildings whose height is mapped."""
    guessed: Floats
    """The same for the other buildings."""
    forest: Floats
    """The share that is wooded."""
    water: Floats


def clutter_in(index: FeatureSource, grid: TileGrid) -> Clutter:
    bounds = grid.padded(-_INSET)
    buildings = index.pieces(FeatureKind.BUILDING, bounds)
    shapes = _shapes(buildings)
    tagged = np.array([tagged_height(building.tags) or 0.0 for building in buildings])
    areas = (shapely.area(shapes) * grid.scale**2).tolist()
    usual = np.array([usual_height(x.tags, area) for x, area in zip(buildings, areas, strict=True)])
    # Outlines may overlap, as those of a building's parts do.
    heights = np.stack([np.minimum(tagged, _TALLEST), usual * (tagged == 0), np.ones(len(shapes))])
    *means, built = coverage(shapes, heights, grid)
    waters = [*index.pieces(FeatureKind.WATER, bounds), *index.pieces(FeatureKind.SEA, bounds)]
    forest, water = _share(woods_in(index, bounds), grid), _share(_shapes(waters), grid)
    tagged, guessed = np.maximum(means, 0.0) / np.maximum(built, 1.0)
    return Clutter(tagged, guessed, np.minimum(forest, 1 - water), water)


def woods_in(index: FeatureSource, bounds: Bounds) -> Geometry:
    return _shapes([x for x in index.pieces(FeatureKind.COVER, bounds) if cover_of(x.tags) == "forest"])


def coverage(shapes: Geometry, values: Floats, grid: TileGrid) -> Floats:
    """For each row of `values`, which has one for each shape: their sum by the share of each cell covered.

    As in drawing type, each edge adds its rise to the cells on one side of it. GDAL would need a raster
    many times as fine for this.
    """
    if not len(shapes):
        return np.zeros((len(values), CELLS, CELLS))
    starts, ends, owners = edges_of(_cut(shapes, grid))
    starts = grid.to_cells(starts)
    spans: Floats = grid.to_cells(ends) - starts
    for axis in (0, 1):
        starts, spans, edges = _within_cells(starts, spans, axis)
        owners = owners[edges]
    x, y = np.clip(starts + spans / 2, 0, CELLS).T
    cells = np.minimum(y.astype(int), CELLS - 1) * (CELLS + 2) + x.astype(int)
    rises, size = values[:, owners] * spans[:, 1], CELLS * (CELLS + 2)
    steps = [
        np.bincount(cells, r * (1 - x % 1), size) + np.bincount(cells + 1, r * (x % 1), size) for r in rises
    ]
    return np.asarray(np.reshape(steps, (-1, CELLS, CELLS + 2)).cumsum(axis=2)[..., :CELLS], float)


def _share(shapes: Geometry, grid: TileGrid) -> Floats:
    return np.asarray(coverage(shapes, np.ones((1, len(shapes))), grid)[0].clip(0, 1))


def _shapes(features: Sequence[Feature]) -> Geometry:
    return np.array([feature.shape for feature in features], object)


def _cut(shapes: Geometry, grid: TileGrid) -> Geometry:
    boxes, shapes = shapely.bounds(shapes).reshape(-1, 4), shapes.copy()
    is_cut = (boxes[:, :2] < grid.bounds[:2]).any(axis=1) | (boxes[:, 2:] > grid.bounds[2:]).any(axis=1)
    shapes[is_cut] = shapely.intersection(shapes[is_cut], shapely.box(*grid.bounds))
    return shapes


def _within_cells(starts: Floats, spans: Floats, axis: int) -> tuple[Floats, Floats, Ints]:
    """Edges cut where one coordinate is whole, and the edge that each piece is from."""
    first, span = starts[:, axis], spans[:, axis]
    low, high = np.minimum(first, first + span), np.maximum(first, first + span)
    edges, ranks = repeat_ranges(np.maximum(np.ceil(high) - np.floor(low), 1).astype(int))
    bounds = np.clip(np.floor(low[edges]) + ranks + [[0], [1]], low[edges], high[edges])
    is_along = high[edges] == low[edges]
    shares = np.where(is_along, [[0], [1]], (bounds - first[edges]) / np.where(is_along, 1, span[edges]))
    begin, end = np.sort(shares, axis=0)[..., None]
    return starts[edges] + begin * spans[edges], (end - begin) * spans[edges], edges
