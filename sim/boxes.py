"""Upright boxes about all that moves, in a hashed grid, so that a body tests only its neighbours."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Ints, Record, Records
from terrain.jit import kernel

NO_BOX = -1
# In metres: a bucket's side, and how far a box may move after it was filed.
BUCKET = 8.0
_DRIFT = 2.0


class Box(NamedTuple):
    """`sin` and `cos` are of its heading. Any record with these fields serves as one too."""

    x: float
    z: float
    sin: float
    cos: float
    half_length: float
    half_width: float
    bottom: float
    top: float


# `shove` is the speed that others have given it in this step. What cannot be shoved has an infinite mass.
BOX = np.dtype(
    [
        *((name, "f8") for name in (*Box._fields, "vx", "vz", "mass", "shove")),
        ("next", "i4"),
        ("parked", "?"),
    ],
    align=True,
)


class Boxes(NamedTuple):
    records: Records
    heads: Ints
    """The first box of each bucket, which leads to the others by `next`."""
    radius: float
    """Of the largest."""

    @classmethod
    def with_room_for(cls, count: int, radius: float) -> "Boxes":
        return cls(np.zeros(count, BOX), empty_buckets(count), radius)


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
def upright(x: float, y: float, z: float, heading: float, size: tuple[float, float, float]) -> Box:
    """`size` is length, width and height."""
    return Box(x, z, math.sin(heading), math.cos(heading), size[0] / 2, size[1] / 2, y, y + size[2])


@kernel
def overlaps(a: Record, b: Record) -> bool:
    """By separating axes."""
    if a.bottom >= b.top or b.bottom >= a.top:
        return False
    x, z = b.x - a.x, b.z - a.z
    along, across = abs(a.cos * b.cos + a.sin * b.sin), abs(a.sin * b.cos - a.cos * b.sin)
    return bool(
        abs(x * a.sin - z * a.cos) < a.half_length + b.half_length * along + b.half_width * across
        and abs(x * a.cos + z * a.sin) < a.half_width + b.half_length * across + b.half_width * along
        and abs(x * b.sin - z * b.cos) < b.half_length + a.half_length * along + a.half_width * across
        and abs(x * b.cos + z * b.sin) < b.half_width + a.half_length * across + a.half_width * along
    )


@kernel
def move_box(record: Record, box: Box, vx: float, vz: float) -> None:
    record.x, record.z, record.sin, record.cos = box.x, box.z, box.sin, box.cos
    record.half_length, record.half_width = box.half_length, box.half_width
    record.bottom, record.top, record.vx, record.vz = box.bottom, box.top, vx, vz


@kernel
def file_box(boxes: Boxes, index: int, box: Box, vx: float, vz: float) -> None:
    record, slot = boxes.records[index], bucket_at(boxes.heads, box.x, box.z)
    move_box(record, box, vx, vz)
    record.mass, record.shove, record.parked = math.inf, 0.0, False
    record.next, boxes.heads[slot] = boxes.heads[slot], index


@kernel
def box_in_the_way(boxes: Boxes, box: Box, own: int, minds_parked: bool) -> int:
    """One that `box` would run into. Whatever the box numbered `own` overlaps already, it may move out of."""
    reach = box.half_length + box.half_width + boxes.radius + _DRIFT
    (west, east), (north, south) = bucket_span(box.x, reach), bucket_span(box.z, reach)
    for row in range(north, south):
        for column in range(west, east):
            index = boxes.heads[bucket(boxes.heads, column, row)]
            while index != NO_BOX:
                other = boxes.records[index]
                is_met = index != own and (minds_parked or not other.parked) and overlaps(box, other)
                if is_met and (own == NO_BOX or not overlaps(boxes.records[own], other)):
                    return int(index)
                index = other.next
    return NO_BOX
