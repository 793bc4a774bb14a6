"""Boxes that never move, such as stamps. A lookup reads only the index cells under it."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Ints, Records, repeat_ranges
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.boxes import SLAB, Box, overlaps

# In metres.
_CELL = 16.0


@by_reference
class StaticColliders(NamedTuple):
    boxes: Records
    """Of the type `SLAB`."""
    owners: Ints
    """A box's number for each cell that it may touch, by the cell's hash."""
    starts: Ints

    @classmethod
    def of(cls, boxes: Records) -> "StaticColliders":
        length, width = boxes["half_length"], boxes["half_width"]
        sin, cos = np.abs(boxes["sin"]), np.abs(boxes["cos"])
        west, east, north, south = (
            np.floor((boxes[axis] + side * reach) / _CELL).astype(np.int64)
            for axis, reach in (("x", length * sin + width * cos), ("z", length * cos + width * sin))
            for side in (-1, 1)
        )
        across = east - west + 1
        owners, ranks = repeat_ranges(across * (south - north + 1))
        columns, rows = west[owners] + ranks % across[owners], north[owners] + ranks // across[owners]
        # A long box that lies aslant misses most cells of its bounds.
        aside = ((columns + 0.5) * _CELL - boxes["x"][owners]) * boxes["cos"][owners]
        aside += ((rows + 0.5) * _CELL - boxes["z"][owners]) * boxes["sin"][owners]
        touched = np.abs(aside) <= (width + (sin + cos) * _CELL / 2)[owners]
        owners, columns, rows = owners[touched], columns[touched], rows[touched]
        size = 2 << len(owners).bit_length()
        hashes = _hash(columns, rows) & (size - 1)
        order = np.argsort(hashes, kind="stable")
        return cls(boxes, owners[order], np.searchsorted(hashes[order], np.arange(size + 1)))


def _hash(column: Ints, row: Ints) -> Ints:
    return column * 73_856_093 ^ row * 19_349_663


_cell_hash = kernel(_hash)
NO_COLLIDERS = StaticColliders.of(np.zeros(0, SLAB))


@kernel
def highest_collider(colliders: StaticColliders, box: Box) -> float:
    """The top of the highest that a box overlaps, or minus infinity."""
    highest = -math.inf
    if len(colliders.boxes):
        reach = math.hypot(box.half_length, box.half_width)
        for row in range(math.floor((box.z - reach) / _CELL), math.floor((box.z + reach) / _CELL) + 1):
            for column in range(math.floor((box.x - reach) / _CELL), math.floor((box.x + reach) / _CELL) + 1):
                cell = _cell_hash(column, row) & (len(colliders.starts) - 2)  # type: ignore[arg-type]
                for i in range(colliders.starts[cell], colliders.starts[cell + 1]):
                    fixture = colliders.boxes[colliders.owners[i]]
                    if overlaps(box, fixture):
                        highest = max(highest, fixture.top)
    return highest
