"""A vector tile layer's drawing commands as shapely geometries, all features at once."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, cross

POINT, LINE, AREA = 1, 2, 3
_MOVE_TO, _CLOSE_PATH = 1, 7


def single_shapes(features: Sequence[Any]) -> tuple[Geometry, Ints]:
    """The points, lines and polygons of some features, in order, and the feature of each."""
    commands = list(chain.from_iterable(feature.geometry for feature in features))
    ends = np.cumsum([len(feature.geometry) for feature in features], dtype=int).tolist()
    values, sizes, owners = _paths(commands, ends)
    if not len(sizes):
        return np.zeros(0, object), owners
    zigzag = np.array(commands, np.int64)[values].reshape(-1, 2)
    path = np.repeat(np.arange(len(sizes)), sizes)
    # Each feature's pen starts at the tile's corner.
    totals = np.vstack([(0, 0), np.cumsum(zigzag >> 1 ^ -(zigzag & 1), axis=0)])
    points = (totals[1:] - totals[np.searchsorted(owners[path], owners[path])]).astype(float)
    types = np.array([feature.type for feature in features])[owners]
    is_area, is_point = types == AREA, (types == POINT) & (sizes > 0)
    shapes = np.full(len(sizes), None, object)
    if is_point.any():
        shapely.multipoints(points[is_point[path]], indices=path[is_point[path]], out=shapes)
    for make, chosen in (
        (shapely.linestrings, (types == LINE) & (sizes > 1)),
        (shapely.linearrings, is_area & (sizes > 2)),
    ):
        if chosen.any():
            make(points[chosen[path]], indices=path[chosen[path]], out=shapes)
    rings = np.flatnonzero(is_area & (sizes > 2))
    areas = _signed_areas(points, sizes)[rings]
    rings, turns = rings[areas != 0], np.sign(areas[areas != 0])
    # Older tiles wind either way, so an outer ring is one that turns as its feature's first does.
    is_outer = turns == turns[np.searchsorted(owners[rings], owners[rings])]
    polygons = shapely.polygons(shapes[rings], indices=np.cumsum(is_outer) - 1) if len(rings) else []
    shapes[is_area] = None
    shapes[rings[is_outer]] = polygons
    is_kept = ~shapely.is_missing(shapes)
    return shapes[is_kept], owners[is_kept]


def _paths(commands: list[int], ends: list[int]) -> tuple[Ints, Ints, Ints]:
    """Where the coordinates are, and for each path its number of points and its feature."""
    heads, sizes, owners, at = [], [], [], 0
    for owner, end in enumerate(ends):
        is_first = True
        while at < end:
            kind, count = commands[at] & 7, commands[at] >> 3
            heads.append(at)
            if kind == _CLOSE_PATH:
                count = 0
            elif kind == _MOVE_TO or is_first:
                sizes.append(count)
                owners.append(owner)
                is_first = False
            else:
                sizes[-1] += count
            at += 1 + 2 * count
        if at != end:
            raise ValueError("a feature's geometry is cut short")
    return np.delete(np.arange(len(commands)), heads), np.array(sizes, int), np.array(owners, int)


def _signed_areas(points: Floats, sizes: Ints) -> Any:
    """Twice each path's, as if it were closed."""
    following, ends = np.arange(1, len(points) + 1), np.cumsum(sizes)[sizes > 0]
    following[ends - 1] = ends - sizes[sizes > 0]
    crosses = cross(points, points[following])
    return np.bincount(np.repeat(np.arange(len(sizes)), sizes), crosses, len(sizes))
