"""Faces by tile and by cell, in the flat arrays that kernels read."""

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from terrain.arrays import Records
from terrain.kernels.jit import by_reference, kernel
from terrain.layout import SURFACE_NAMES
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS

# What a face or a box belongs to. The numbers go on from those of the ground's surfaces.
BUILDING, OBSTACLE, STAMP, VEHICLE, PERSON, LANE_LINE = range(len(SURFACE_NAMES), len(SURFACE_NAMES) + 6)
THING_NAMES: Final = (*SURFACE_NAMES, "building", "obstacle", "stamp", "vehicle", "person", "lane line")
# A face's `form`: a triangle that faces up or down, or an upright quad.
FLOOR, CEILING, WALL = range(3)

# Corners are `u` and `v` in the tile's cells, and `h` in metres. A triangle's run from u towards v. A wall
# runs from corner a to corner b, and down from each to its `foot`. A triangle's feet are those corners
# themselves. Cars drive on a face that `is_road`.
FACE = np.dtype(
    [
        *((corner + axis, "f4") for corner in "abc" for axis in "uvh"),
        *((name, "f4") for name in ("foot_a", "foot_b")),
        *(("what", "u1"), ("form", "u1"), ("is_road", "?")),
    ],
    align=True,
)
# A cell's entries run from its `start` to that of the next, with the highest `top` first.
GRID_CELL = np.dtype([("start", "i4"), ("top", "f4")])
# Within its cell, the face lies between these heights.
ENTRY = np.dtype([("face", "i4"), ("bottom", "f4"), ("top", "f4")])
# A box of a tile's tree, by its middle and its half sizes. Its children follow it, up to the node `after`.
# A leaf has `count` faces from the `first`.
BOUND = np.dtype(
    [
        *((name, "f4") for name in ("u", "v", "h", "half_u", "half_v", "half_h")),
        *((name, "i4") for name in ("after", "first", "count")),
    ]
)
# A tile's grid has `size` cells along a side. Its rows of the four arrays begin at the numbers given.
_HEADER = np.dtype(
    [*((name, "i8") for name in ("key", "size", "cells", "entries", "faces", "bounds")), ("top", "f8")]
)


class FaceTile(NamedTuple):
    size: int
    cells: Records
    entries: Records
    faces: Records
    bounds: Records


@by_reference
class FaceArrays(NamedTuple):
    tiles: Records
    """Sorted by key."""
    cells: Records
    entries: Records
    faces: Records
    bounds: Records
    is_sparse: bool
    """A tile that it lacks is empty, and not missing."""


class FacePool:
    """A set of tiles that only grows, so kernels may read its `arrays` while one thread adds more."""

    def __init__(self, *, is_sparse: bool = False) -> None:
        self.keys: set[int] = set()
        self._counts = [0, 0, 0, 0]
        cells, entries, faces, bounds = (np.zeros(0, dtype) for dtype in (GRID_CELL, ENTRY, FACE, BOUND))
        self.arrays = FaceArrays(np.zeros(0, _HEADER), cells, entries, faces, bounds, is_sparse)

    @property
    def nbytes(self) -> int:
        return sum(count * x.itemsize for count, x in zip(self._counts, self.arrays[1:-1], strict=True))

    def add(self, key: int, tile: FaceTile) -> None:
        if key not in self.keys:
            old, counts = self.arrays, self._counts
            header = np.array((key, tile.size, *counts, tile.cells["top"].max()), _HEADER)
            tiles = np.insert(old.tiles, np.searchsorted(old.tiles["key"], key), header)
            cells, entries, faces, bounds = map(_appended, old[1:-1], counts, tile[1:])
            self.arrays = FaceArrays(tiles, cells, entries, faces, bounds, old.is_sparse)
            self._counts = [count + len(rows) for count, rows in zip(counts, tile[1:], strict=True)]
            self.keys.add(key)


def _appended(pool: NDArray[Any], count: int, rows: NDArray[Any]) -> NDArray[Any]:
    if count + len(rows) > len(pool):
        pool, old = np.empty(2 * (count + len(rows)), pool.dtype), pool
        pool[:count] = old[:count]
    pool[count : count + len(rows)] = rows
    return pool


@kernel
def key_at(column: int, row: int) -> int:
    return row * TILES_ACROSS + (column & (TILES_ACROSS - 1))


@kernel
def find_tile(tiles: Records, key: int) -> int:
    """Its row among the headers, or `NO_TILE`."""
    low, high = 0, len(tiles)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if tiles[middle].key < key else (low, middle)
    return low if low < len(tiles) and tiles[low].key == key else NO_TILE
