"""Where trees stand. The page draws one at each point."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, lattice, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.cover import snow_line
from terrain.scenery.parts import Part, chance
from terrain.shapes import contains
from terrain.sources.osm.features import Feature, cover_of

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
# Metres that a trunk keeps from roads, water and walls.
_CLEARANCE = 3.5


def tree_part(
    grid: TileGrid,
    covers: Sequence[Feature],
    obstacles: Sequence[Geometry],
    ground: Callable[[Floats], Floats],
) -> Part:
    """Each point's `_TREE` is its height in metres, negative for a conifer."""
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
    blocked = shapely.STRtree(shapely.points(points[standing])).query(
        np.array(obstacles, object), "dwithin", _CLEARANCE / grid.scale
    )
    standing = np.delete(standing, blocked[1])
    sizes = (sizes * (1 if grid.is_finest else 1 + _COARSE_GROWTH)).round(1)
    return Part(with_heights(points, heights)[standing, None], {"_TREE": sizes[standing, None, None]})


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
