"""Where trees stand. The page draws one at each point."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, lattice, with_heights
from terrain.mercator import TileGrid
from terrain.osm.features import Feature, cover_of
from terrain.scenery.parts import Part, chance
from terrain.shapes import contains

# Metres between the spots that can hold a tree, and the share of them that does, by cover.
_SPACING = 12.0
_DENSITY = {"forest": 0.92, "park": 0.1, "residential": 0.12, "scrub": 0.1}
_TREELESS_LEISURE = {"pitch"}
_HEIGHTS = {"forest": (11.0, 19.0)}
_LONE_HEIGHTS = (5.0, 11.0)
_CONIFER_SHARE = {"needleleaved": 1.0, "broadleaved": 0.0}
# Metres that a trunk keeps from roads, water and walls.
_CLEARANCE = 3.5


def tree_part(
    grid: TileGrid,
    covers: Sequence[Feature],
    obstacles: Sequence[Geometry],
    ground: Callable[[Floats], Floats],
) -> Part:
    """Each point's `_TREE` is its height in metres, negative for a conifer."""
    across = max(1, round(grid.size * grid.scale / _SPACING))
    seeds = np.arange(across**2) + ((grid.tile.x << 16 | grid.tile.y) << 20)
    jitter = np.column_stack([chance(seeds, 1), chance(seeds, 2)])
    steps = np.arange(across, dtype=float)
    points = grid.bounds[:2] + (lattice(steps, steps) + jitter) * (grid.size / across)
    sizes = np.zeros(len(points))
    for cover in sorted(covers, key=lambda cover: -cover.shape.area):
        low, high = np.reshape(cover.shape.bounds, (2, 2))
        within = np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))
        within = within[contains(cover.shape, points[within])]
        sizes[within] = _sizes(cover, seeds[within])
    standing = np.flatnonzero(sizes)
    blocked = shapely.STRtree(shapely.points(points[standing])).query(
        np.array(obstacles, object), "dwithin", _CLEARANCE / grid.scale
    )
    standing = np.delete(standing, blocked[1])
    corners = with_heights(points[standing], ground(points[standing]))
    is_on_data = ~np.isnan(corners[:, 2])
    return Part(corners[is_on_data, None], {"_TREE": sizes[standing][is_on_data, None, None]})


def _sizes(cover: Feature, seeds: np.typing.NDArray[np.int64]) -> Floats:
    kind = cover_of(cover.tags) or ""
    density = 0.0 if cover.tags.get("leisure") in _TREELESS_LEISURE else _DENSITY.get(kind, 0.0)
    low, high = _HEIGHTS.get(kind, _LONE_HEIGHTS)
    conifers = _CONIFER_SHARE.get(cover.tags.get("leaf_type", ""), 0.5 if kind == "forest" else 0.1)
    heights = (low + (high - low) * chance(seeds, 3)) * np.where(chance(seeds, 4) < conifers, -1, 1)
    return np.where(chance(seeds, 5) < density, heights.round(1), 0.0)
