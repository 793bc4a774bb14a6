"""Upright boxes about all that moves, in a hashed grid, so that a body tests only its neighbours."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.boxes import Box, overlap_depth, upright

NO_BOX = -1
# In metres: a bucket's side, and how far a box may move after it was inserted.
BUCKET = 8.0
_DRIFT = 4.0
_NOISE = 1e-9
LARGEST_RADIUS = 8.0
# Testing all of so few is quicker than looking through buckets.
_FEW = 12


# `shove` is the speed that others have given it in this step. What cannot be shoved has an infinite mass.
# `owner` is the first box of its body, which is marked `struck` when an aircraft flies into any, and
# `touched` when anything runs into any.
BOX = np.dtype(
    [
        *((name, "f8") for name in (*Box._fields, "vx", "vz", "mass", "shove")),
        ("next", "i4"),
        ("owner", "i4"),
        ("parked", "?"),
        ("struck", "?"),
        ("touched", "?"),
    ],
    align=True,
)


# `large` is the first of the boxes that are in no bucket, such as ships. `buckets` is how many are in use.
_GRID = np.dtype([("large", "i8"), ("buckets", "i8")])


@by_reference
class Broadphase(NamedTuple):
    records: Records
    heads: Ints
    """The first box of each bucket, which leads to the others by `next`."""
    grid: Records
    radius: float
    """Of the largest in a bucket."""

    @classmethod
    def with_room_for(cls, count: int, radius: float) -> "Broadphase":
        return cls(np.zeros(count, BOX), empty_buckets(count), np.array([(NO_BOX, 0)], _GRID), radius)


def empty_buckets(count: int) -> Ints:
    return np.full(4 << count.bit_length(), NO_BOX, np.int32)


@kernel
def bucket(heads: Ints, column: int, row: int) -> int:
    return (column * 73_856_093 ^ row * 19_349_663) & (len(heads) - 1)


@kernel
def bucket_at(heads: Ints, x: float, z: float) -> int:
    return bucket(heads, math.floor(x / BUCKET), math.floor(z / BUCKET))


@kernel
def bucket_span(middle: float, reach: float) -> tuple[int, int]:
    return math.floor((middle - reach) / BUCKET), math.floor((middle + reach) / BUCKET) + 1


@kernel
def move_box(record: Record, box: Box, vx: float, vz: float) -> None:
    record.x, record.z, record.sin, record.cos = box.x, box.z, box.sin, box.cos
    record.half_length, record.half_width = box.half_length, box.half_width
    record.bottom, record.top, record.vx, record.vz = box.bottom, box.top, vx, vz


@kernel
def clear_boxes(boxes: Broadphase, expected: int) -> None:
    """It takes time by the number of boxes that are expected, however many there is room for."""
    buckets = 0 if expected <= _FEW else 1
    while 0 < buckets < min(4 * expected, len(boxes.heads)):
        buckets *= 2
    for i in range(buckets):
        boxes.heads[i] = NO_BOX
    boxes.grid[0].large, boxes.grid[0].buckets = NO_BOX, buckets


@kernel
def place_upright_box(state: Record, boxes: Broadphase) -> None:
    """For a body whose spec has a `length`, `width` and `height`."""
    size = state.spec.length, state.spec.width, state.spec.height
    box = upright(state.x, state.y, state.z, state.heading, size)
    move_box(boxes.records[state.box], box, state.vx, state.vz)


@kernel
def insert_box(boxes: Broadphase, index: int, owner: int, mass: float, parked: bool) -> None:
    """Enter a box that has been moved to its place."""
    box, grid = boxes.records[index], boxes.grid[0]
    box.mass, box.shove, box.owner, box.parked = mass, 0.0, owner, parked
    box.struck = box.touched = False
    if grid.buckets and box.half_length**2 + box.half_width**2 <= boxes.radius**2:
        slot = bucket_at(boxes.heads[: grid.buckets], box.x, box.z)
        box.next, boxes.heads[slot] = boxes.heads[slot], index
    else:
        box.next, grid.large = grid.large, index


@kernel
def box_in_the_way(boxes: Broadphase, box: Box, own: int, minds_parked: bool) -> int:
    """One that `box` would run into. It may go no deeper into what the box numbered `own` is in already.

    Of several it is the last that was inserted, so the answer does not depend on the grid.
    """
    grid = boxes.grid[0]
    found = _in_the_way(boxes, grid.large, box, own, minds_parked)
    if grid.buckets:
        heads, reach = boxes.heads[: grid.buckets], box.half_length + box.half_width + boxes.radius + _DRIFT
        (west, east), (north, south) = bucket_span(box.x, reach), bucket_span(box.z, reach)
        for row in range(north, south):
            for column in range(west, east):
                first = int(heads[bucket(heads, column, row)])
                if first > found:
                    found = max(found, _in_the_way(boxes, first, box, own, minds_parked))
    return found


@kernel
def _in_the_way(boxes: Broadphase, index: int, box: Box, own: int, minds_parked: bool) -> int:
    """Among the box `index` and those that it leads to, which were inserted before it."""
    while index != NO_BOX:
        other = boxes.records[index]
        is_own = own != NO_BOX and other.owner == boxes.records[own].owner
        depth = 0.0 if is_own or (other.parked and not minds_parked) else overlap_depth(box, other)
        if depth > 0 and (own == NO_BOX or depth > overlap_depth(boxes.records[own], other) + _NOISE):
            return int(index)
        index = other.next
    return NO_BOX
