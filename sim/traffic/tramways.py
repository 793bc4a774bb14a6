"""The ways of trams, as drivers know them. `sim.railway.turns` has the trams' side of these rules.

No driver claims a node where a tram is or is about to be. Farther on, where the tram has reserved its way or
wishes to, drivers may cross, but take no stop. A driver whose own stop is in such a way already drives on.
"""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.boxes import SLAB, overlaps

# How firmly a tram holds a part of its way.
NO_TRAM, WISHED, RESERVED, TAKEN = range(4)
# The most boxes of one way, and the most metres from the middle of one to that of the next.
LONGEST_WAY, BOX_STEP = 512, 2.0
# Each field counts the boxes that are held at least so firmly, from the tram's tail on.
TRAMWAY = np.dtype(
    [*((name, "i8") for name in ("taken", "reserved", "wished")), ("is_moving", "?")], align=True
)


@by_reference
class Tramways(NamedTuple):
    ways: Records
    boxes: Records
    """Room for `LONGEST_WAY` of each, one after the other."""

    @classmethod
    def with_room_for(cls, trams: int) -> "Tramways":
        return cls(np.zeros(trams, TRAMWAY), np.zeros(trams * LONGEST_WAY, SLAB))


@kernel
def first_overlapped(boxes: Records, first: int, end: int, node: Record) -> int:
    """The first of a range of a way's boxes that overlaps a node, or `end`. It leaps over those far off."""
    number = first
    while number < end:
        box = boxes[number]
        reach = box.half_length + box.half_width + node.half_length + node.half_width
        gap = math.sqrt((box.x - node.x) ** 2 + (box.z - node.z) ** 2) - reach
        if gap < 0 and overlaps(box, node):
            return number
        # The boxes of a curve are wider.
        number += max(int(gap / BOX_STEP) - 1, 1)
    return end


@kernel
def tram_hold(trams: Tramways, node: Record, moving_only: bool) -> int:
    """How firmly any tram holds a node."""
    hold = NO_TRAM
    for slot in range(len(trams.ways)):
        way, first = trams.ways[slot], slot * LONGEST_WAY
        if way.is_moving or not moving_only:
            number = first_overlapped(trams.boxes, first, first + way.wished, node) - first
            hold = max(hold, int(number < way.wished) + int(number < way.reserved) + int(number < way.taken))
    return hold


@kernel
def waits_for_tram(trams: Tramways, node: Record, own: Record, least: int) -> bool:
    """Whether a node's hold is the `least` or firmer, and firmer than that of a driver's `own` stop."""
    hold = tram_hold(trams, node, False)
    return hold >= least and hold > tram_hold(trams, own, False)
