"""Where trees stand: those of the map, and those that are scattered over woods and parks.

A tree is a row of map x, map y, the height of its foot, and its size. That is its height in metres, which is
negative for a conifer, and `PALM` more for a palm.
"""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, lattice
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.cover import snow_line
from terrain.scenery.parts import Part, chance
from terrain.shapes import contains
from terrain.sources.osm.features import Feature, cover_of
from terrain.surface.verges import FOOTING

PALM = 100.0
# Metres between the spots that can hold a tree, and on a coarser tile, whose trees are taller by a share.
_SPACING, _COARSE_SPACING, _COARSE_GROWTH = 9.0, 16.0, 0.25
# By cover: the share of the spots that do, and the least and greatest height in metres.
_STANDS = {
    "forest": (0.9, 12.0, 22.0),
    "park": (0.1, 7.0, 15.0),
    "residential": (0.08, 5.0, 11.0),
    "scrub": (0.2, 2.5, 5.5),
}
_TREELESS_LEISURE = {"pitch"}
_CONIFER_SHARE = {"needleleaved": 1.0, "broadleaved": 0.0}
# Untagged forest turns to conifers, and then grows stunted, with its metres under the snow line.
_CONIFER_BELT = {1400: 0.95, 2000: 0.6, 2800: 0.2, 4000: 0.0}
_STUNTING = {600: 0.4, 1300: 1.0}
# Metres that a scattered trunk keeps from roads, water and walls.
CLEARANCE = 3.5
# The page draws a trunk of about this share of the tree's height in radius, and a palm's of the second.
_GIRTH, _PALM_GIRTH = 0.022, 0.018
# A trunk is solid up to so many metres. Boughs are not, or no aircraft could come in low over a wood.
_BOLE = 3.0
# In cells, about 5 cm. Round numbers make a forest's ground tile a third smaller.
_TRUNK_STEP = 2.0**-8
# A triangle with the area of a circle of radius 1.
_TRUNK = 1.55 * np.array([(0.0, 1.0), (-0.866, -0.5), (0.866, -0.5)])


def tree_part(trees: Floats) -> Part:
    """A point for each, whose `_TREE` is its size."""
    return Part(trees[:, None, :3], {"_TREE": trees[:, None, 3:]})


def trunk_radii(sizes: Floats) -> Floats:
    """In metres."""
    return np.where(sizes > PALM, (sizes - PALM) * _PALM_GIRTH, np.abs(sizes) * _GIRTH).clip(0.08)


def trunk_solids(trees: Floats, grid: TileGrid) -> Floats:
    """In the form of a ground tile's solids. A forest has thousands, so each is one triangle."""
    radii = trunk_radii(trees[:, 3]) / (grid.cell * grid.scale)
    corners = grid.to_cells(trees[:, None, :2]) + _TRUNK * radii[:, None, None]
    heights = np.floor(2 * (trees[:, None, 2:3] + (-FOOTING, _BOLE))) / 2
    return np.concatenate([np.rint(corners / _TRUNK_STEP) * _TRUNK_STEP, heights], axis=1)


def scattered_trees(
    grid: TileGrid,
    covers: Sequence[Feature],
    obstacles: Callable[[], Sequence[tuple[Geometry, float]]],
    ground: Callable[[Floats], Floats],
) -> Floats:
    """`obstacles` gives shapes, each with the metres that a trunk keeps from it."""
    if not any(cover_of(cover.tags) in _STANDS for cover in covers):
        return np.zeros((0, 4))
    across = max(1, round(grid.size * grid.scale / (_SPACING if grid.is_finest else _COARSE_SPACING)))
    seeds = np.arange(across**2) + ((grid.tile.x << 16 | grid.tile.y) << 20)
    jitter = np.column_stack([chance(seeds, 1), chance(seeds, 2)])
    steps = np.arange(across, dtype=float)
    points = grid.bounds[:2] + (lattice(steps, steps) + jitter) * (grid.size / across)
    heights = ground(points)
    sizes, under_snow = np.zeros(len(points)), snow_line(grid) - heights
    for cover in sorted(covers, key=lambda cover: -cover.shape.area):
        west, south, east, north = cover.shape.bounds
        within = np.flatnonzero((points[:, 0] >= west) & (points[:, 0] <= east))
        within = within[(points[within, 1] >= south) & (points[within, 1] <= north)]
        within = within[contains(cover.shape, points[within])]
        sizes[within] = _sizes(cover, seeds[within], under_snow[within])
    standing = np.flatnonzero((sizes != 0) & ~np.isnan(heights))
    if kept_from := obstacles():
        shapes, metres = zip(*kept_from, strict=True)
        spots = shapely.STRtree(shapely.points(points[standing]))
        blocked = spots.query(np.array(shapes, object), "dwithin", np.divide(metres, grid.scale))
        standing = np.delete(standing, blocked[1])
    sizes = (sizes * (1 if grid.is_finest else 1 + _COARSE_GROWTH)).round(1)
    return np.column_stack([points, heights, sizes])[standing]


def _sizes(cover: Feature, seeds: Ints, under_snow: Floats) -> Floats | float:
    kind = cover_of(cover.tags) or ""
    if kind not in _STANDS or cover.tags.get("leisure") in _TREELESS_LEISURE:
        return 0.0
    density, low, high = _STANDS[kind]
    by_belt, growth = (np.interp(under_snow, list(x), list(x.values())) for x in (_CONIFER_BELT, _STUNTING))
    conifers = _CONIFER_SHARE.get(
        cover.tags.get("leaf_type", ""), by_belt if kind == "forest" else by_belt / 4
    )
    heights = (low + (high - low) * chance(seeds, 3)) * growth * np.where(chance(seeds, 4) < conifers, -1, 1)
    return np.where(chance(seeds, 5) < density, heights, 0.0)
