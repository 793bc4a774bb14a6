"""The heights that an aircraft has to clear: the land, and the large buildings of the map.

They are read in the blocks of the map's queries, and so need no ground tile.
"""

import threading
from collections.abc import Callable, Sequence

import numpy as np
from cachetools import LRUCache

from earth_view.runtime.callers import check_still_wanted
from earth_view.tiles.map_queries import (
    BLOCK_CELLS,
    BLOCK_ZOOM,
    TOWER_SIDE,
    Block,
    MapQueries,
    block_bounds,
    cells_of,
)
from terrain.arrays import Floats, lattice
from terrain.geodesy.mercator import ground_scale
from terrain.shapes import contains

# A block keeps the highest of each 2 × 2 cells of the height lattice, in 16 kB.
_POOLED = 2
_SIDE = BLOCK_CELLS // _POOLED
_CACHED_BLOCKS, _BLOCKS_PER_TURN = 4096, 16


def block_heights(queries: MapQueries, blocks: Sequence[Block]) -> list[Floats]:
    """For each block, rows of heights from north to south. Outside the data they are zero."""
    return [_heights_of(queries, block) for block in blocks]


def _heights_of(queries: MapQueries, block: Block) -> Floats:
    west, south, east, north = block_bounds(block)
    steps = (np.arange(BLOCK_CELLS) + 0.5) / BLOCK_CELLS * (east - west)
    points = lattice(west + steps, north - steps)
    heights, is_known = np.zeros(len(points), np.float32), contains(queries.footprint, points)
    if is_known.any():
        heights[is_known] = queries.land(cells_of(points[is_known])) / 10
    if heights.min() < 0:
        # Some DEMs go on under the sea.
        heights[(heights < 0) & contains(queries.water(block), points)] = 0.0
    grid, side = heights.reshape(BLOCK_CELLS, BLOCK_CELLS), TOWER_SIDE / ground_scale(south)
    for x, y, top in queries.towers((west - side, south - side, east, north)) if is_known.any() else ():
        corners = cells_of(np.array([(x, y + side), (x + side, y)])) - np.multiply(block, BLOCK_CELLS)
        (left, upper), (right, lower) = (corners + np.array([[0], [1]])).clip(0)
        grid[upper:lower, left:right] = np.maximum(grid[upper:lower, left:right], top)
    pooled: Floats = grid.reshape(_SIDE, _POOLED, _SIDE, _POOLED).max(axis=(1, 3))
    return pooled


class Obstacles:
    """For any thread. `read` gives what `block_heights` does."""

    def __init__(self, read: Callable[[Sequence[Block]], list[Floats]]) -> None:
        self._read = read
        self._blocks: LRUCache[Block, Floats] = LRUCache(_CACHED_BLOCKS)
        self._lock = threading.Lock()

    def heights(self, points: Floats) -> Floats:
        """At points of the map, which may lie beyond the antimeridian."""
        across = 2**BLOCK_ZOOM
        blocks, inner = np.divmod(cells_of(points) // _POOLED, _SIDE)
        keys = blocks[:, 0] % across * across + blocks[:, 1].clip(0, across - 1)
        keys, numbers = np.unique(keys, return_inverse=True)
        grids = np.stack(self._grids([divmod(key, across) for key in keys.tolist()]))
        heights: Floats = grids[numbers, inner[:, 1], inner[:, 0]].astype(float)
        return heights

    def _grids(self, blocks: list[Block]) -> list[Floats]:
        with self._lock:
            found = {block: self._blocks[block] for block in blocks if block in self._blocks}
        missing = [block for block in blocks if block not in found]
        for first in range(0, len(missing), _BLOCKS_PER_TURN):
            check_still_wanted()
            turn = missing[first : first + _BLOCKS_PER_TURN]
            new = dict(zip(turn, self._read(turn), strict=True))
            found |= new
            with self._lock:
                self._blocks.update(new)
        return [found[block] for block in blocks]
