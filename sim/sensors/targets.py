"""Where sensors are, and the boxes that they can see: vehicles, people and stamps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from terrain.arrays import Floats, Ints, Record, Records
from terrain.geodesy.frame import frame_to_cells, most_cells
from terrain.kernels.jit import by_reference, kernel
from terrain.layout import CELL_BITS
from terrain.sampling.boxes import Box
from terrain.sampling.rays.tiles import PERSON, key_at
from terrain.sampling.resident_tiles import TILES_ACROSS

NO_OWNER = -1
# A body that carries sensors. Its bow is `front` metres ahead, and `box` is the first of its own boxes.
POSE = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "z", "vx", "vz", "heading", "pitch", "roll", "front")),
        ("box", "i8"),
    ]
)
# `owner` is the first box of its body, `id` that body's in a fleet, and `kind` a number for the body's kind.
# One that `is_part` is a further box of an aircraft.
TARGET = np.dtype(
    [
        *((name, "f8") for name in (*Box._fields, "vx", "vz")),
        *(("owner", "i8"), ("id", "i8"), ("kind", "i2"), ("what", "u1"), ("is_part", "?"), ("can_fly", "?")),
    ],
    align=True,
)
_FIELDS = frozenset(TARGET.names or ())
# A tile that was listed among the last so many is not listed again.
_RECENT_KEYS = 32


class TargetList(NamedTuple):
    boxes: Records
    """Sorted by x."""
    radius: float
    """Of the largest, in the plane."""

    @classmethod
    def of(cls, boxes: Records) -> "TargetList":
        radius = np.hypot(boxes["half_length"], boxes["half_width"]).max(initial=0.0)
        return cls(boxes.take(np.argsort(boxes["x"], kind="stable")), float(radius))


@by_reference
class TargetSet(NamedTuple):
    lists: tuple[TargetList, ...]
    near: Records
    """Room for those about one sensor."""

    @classmethod
    def of(cls, *lists: TargetList) -> "TargetSet":
        return cls(lists, np.empty(sum(len(each.boxes) for each in lists), TARGET))


def targets_of(boxes: Records, what: int, **more: ArrayLike) -> Records:
    """Return targets for any records with the fields of a `Box`. `more` gives other fields."""
    targets, shared = np.zeros(len(boxes), TARGET), [x for x in boxes.dtype.names if x in _FIELDS]
    targets["owner"] = targets["id"] = NO_OWNER
    targets[shared], targets["what"] = boxes[shared], what
    for name, values in more.items():
        targets[name] = values
    return targets


def tiles_near(fit: Floats, poses: Records, reach: float) -> set[int]:
    """Return the keys of the tiles within some metres of any of the poses."""
    keys = np.empty(_RECENT_KEYS, np.int64)
    while (count := _list_tiles(fit, poses, reach, keys)) > len(keys):
        keys = np.empty(count, np.int64)
    return set(keys[:count].tolist())


@kernel
def _list_tiles(fit: Floats, poses: Records, reach: float, keys: Ints) -> int:
    """Returns how many there are, or at most that many if they do not fit."""
    count, cells = 0, most_cells(fit, reach)
    for i in range(len(poses)):
        u, v = frame_to_cells(fit, poses[i].x, poses[i].z)
        north, south = math.floor(v - cells) >> CELL_BITS, math.floor(v + cells) >> CELL_BITS
        for row in range(max(north, 0), min(south + 1, TILES_ACROSS)):
            for column in range(math.floor(u - cells) >> CELL_BITS, (math.floor(u + cells) >> CELL_BITS) + 1):
                key, is_new = key_at(column, row), True
                for earlier in range(max(count - _RECENT_KEYS, 0), min(count, len(keys))):
                    is_new &= keys[earlier] != key
                if is_new and count < len(keys):
                    keys[count] = key
                count += is_new
    return count


@kernel
def first_from(records: Records, x: float) -> int:
    """The first at or beyond an x, among records that are sorted by that."""
    low, high = 0, len(records)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if records[middle].x < x else (low, middle)
    return low


@kernel
def gather(targets: TargetSet, pose: Record, reach: float) -> int:
    """Put into `near` all that may come within some metres of a body but itself, and say how many."""
    near, count = targets.near, 0
    for boxes, radius in targets.lists:
        for i in range(first_from(boxes, pose.x - reach - radius), len(boxes)):
            box = boxes[i]
            x, z = box.x - pose.x, box.z - pose.z
            if x > reach + radius:
                break
            if x * x + z * z < (reach + box.half_length + box.half_width) ** 2:
                is_own = x == 0 and z == 0 if box.what == PERSON else box.owner == pose.box
                if not is_own and box.top > box.bottom:
                    near[count], count = box, count + 1
    return count
