"""The pedestrians as kernels see them, and the room on the road that drivers leave them."""

import math
from typing import NamedTuple

import numpy as np

from sim.physics.broadphase import NO_BOX, empty_buckets
from sim.traffic.foot_network import FootNetwork, edge_of, leg_of, place_on, point_of
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.boxes import Box
from terrain.sampling.foot_records import ROOM_UNIT

# What one is `doing`. One who is `ASKING` waits where cars should stop. One who is `ASTRAY` has got out of
# something's way, perhaps into the road. Drivers mind these two, and those who are `CROSSING`.
WALKING, WAITING, ASKING, CROSSING, ASTRAY = range(5)
# In metres.
HALF_WIDTH, HEIGHT = 0.25, 1.75
# Drivers keep this many metres from where someone may walk, and so many behind one who is crossing.
_BERTH, _BEHIND = 0.45, 0.8
# A crossing's road may lie this many metres above or below someone on it.
_CAMBER = 1.0

# One is on a `leg` and will take the leg `onward`. `pace` is in m/s, and `habit` is the share of an edge's
# spread by which one keeps to the right. One turns back where the ways have under `least_demand`, so that a
# town's crowd stays in it. `waited` and `pause` are the seconds that one has been held up, and is still to
# stand. `turns` counts the choices that `seed` has made. A `serial` of zero marks a free slot.
PEDESTRIAN = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "z", "vx", "vy", "vz", "heading", "pitch", "roll")),
        *((name, "f8") for name in ("pace", "habit", "least_demand", "waited", "pause")),
        *((name, "i8") for name in ("serial", "seed", "turns", "leg", "onward", "doing", "next")),
    ],
    align=True,
)


@by_reference
class Pedestrians(NamedTuple):
    people: Records
    made: Ints
    """How many there have been, as one number."""
    heads: Ints
    """The first slot in each bucket of a grid, which leads to the others by `next`."""
    in_road: Ints
    """The slots of those whom drivers mind, up to a `NO_BOX`."""

    @classmethod
    def with_room_for(cls, slots: int) -> "Pedestrians":
        in_road = np.full(slots + 1, NO_BOX, np.int64)
        return cls(np.zeros(slots, PEDESTRIAN), np.zeros(1, np.int64), empty_buckets(slots // 2), in_road)


@kernel
def list_in_road(pedestrians: Pedestrians) -> None:
    count = 0
    for slot in range(len(pedestrians.people)):
        if pedestrians.people[slot].serial and pedestrians.people[slot].doing >= ASKING:
            pedestrians.in_road[count], count = slot, count + 1
    pedestrians.in_road[count] = NO_BOX


@kernel
def room_of(network: FootNetwork, person: Record) -> Box:
    """What someone needs of the road: the rest of a crossing, or else the spot that they are on."""
    if person.doing == ASTRAY:
        half = HALF_WIDTH + _BERTH
        return Box(person.x, person.z, 0.0, 1.0, half, half, person.y, person.y + HEIGHT)
    leg = leg_of(network, person.leg)
    along, aside = place_on(leg, person.x, person.z)
    back, spread = min(along - _BEHIND, leg.length), edge_of(network, person.leg).spread * ROOM_UNIT
    x, z = point_of(leg, (back + leg.length) / 2, 0.0)
    low, high = leg.y + min(leg.rise, 0.0) - _CAMBER, leg.y + max(leg.rise, 0.0) + _CAMBER
    return Box(
        x, z, leg.east, -leg.south, (leg.length - back) / 2, max(spread, abs(aside)) + _BERTH, low, high
    )


@kernel
def is_near(box: Box, x: float, z: float, metres: float) -> bool:
    """A quick test that may err towards true."""
    reach = metres + box.half_length + box.half_width
    return math.fabs(box.x - x) < reach and math.fabs(box.z - z) < reach
