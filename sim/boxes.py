"""Upright boxes about all that moves, in a hashed grid, so that a body tests only its neighbours."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Ints, Record, Records
from terrain.boxes import Box, overlap_depth
from terrain.jit import kernel

NO_BOX = -1
# In metres: a bucket's side, and how far a box may move after it was filed.
BUCKET = 8.0
_DRIFT = 2.0
_NOISE = 1e-9
LARGEST_RADIUS = 8.0


# `shove` is the speed that others have given it in this step. What cannot be shoved has an infinite mass.
# `owner` is the first box of its body, which is marked `struck` when an aircraft flies into any.
BOX = np.dtype(
    [
        *((name, "f8") for name in (*Box._fields, "vx", "vz", "mass", "shove")),
        ("next", "i4"),
        ("owner", "i4"),
        ("parked", "?"),
        ("struck", "?"),
    ],
    align=True,
)


class Boxes(NamedTuple):
    records: Records
    heads: Ints
    """The first box of each bucket, which leads to the others by `next`."""
    large: Ints
    """Likewise the first of those that are too large for the grid, such as ships."""
    radius: float
    """Of the largest in the grid."""

    @classmethod
    def with_room_for(cls, count: int, radius: float) -> "Boxes":
        return cls(np.zeros(count, BOX), empty_buckets(count), np.full(1, NO_BOX, np.int32), radius)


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
def file_box(boxes: Boxes, index: int, box: Box, vx: float, vz: float) -> None:
    record, heads, slot = boxes.records[index], boxes.heads, bucket_at(boxes.heads, box.x, box.z)
    if box.half_length**2 + box.half_width**2 > boxes.radius**2:
        heads, slot = boxes.large, 0
    move_box(record, box, vx, vz)
    record.mass, record.shove, record.owner = math.inf, 0.0, index
    record.parked = record.struck = False
    record.next, heads[slot] = heads[slot], index


@kernel
def box_in_the_way(boxes: Boxes, box: Box, own: int, minds_parked: bool) -> int:
    """One that `box` would run into. It may go no deeper into what the box numbered `own` is in already."""
    reach = box.half_length + box.half_width + boxes.radius + _DRIFT
    (west, east), (north, south) = bucket_span(box.x, reach), bucket_span(box.z, reach)
    for row in range(north, south):
        for column in range(west, east):
            found = _in_the_way(boxes, boxes.heads[bucket(boxes.heads, column, row)], box, own, minds_parked)
            if found != NO_BOX:
                return found
    return _in_the_way(boxes, boxes.large[0], box, own, minds_parked)


@kernel
def _in_the_way(boxes: Boxes, index: int, box: Box, own: int, minds_parked: bool) -> int:
    """Among the box `index` and those that it leads to."""
    while index != NO_BOX:
        other = boxes.records[index]
        is_own = own != NO_BOX and other.owner == boxes.records[own].owner
        depth = 0.0 if is_own or (other.parked and not minds_parked) else overlap_depth(box, other)
        if depth > 0 and (own == NO_BOX or depth > overlap_depth(boxes.records[own], other) + _NOISE):
            return int(index)
        index = other.next
    return NO_BOX
