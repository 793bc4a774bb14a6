"""Cars with an autopilot, as the right of way knows them. Each claims the nodes of a path of its own."""

from typing import NamedTuple

import numpy as np

from sim.physics.broadphase import NO_BOX, bucket, bucket_at, bucket_span, empty_buckets
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.kernels.records import with_attributes
from terrain.sampling.boxes import Box, overlaps

# The most nodes of one path.
PATH = 320
# The usual number of nodes that a car holds, which sizes the grid.
USUAL_CLAIMS = 32
STOPS, WISHES = -1, -2

# A node is the car's box at one pose, `along` metres down its path. The car gets there from the node before
# at no more than `speed`, with its rear axle on an arc of some `curvature`, in the `sense` 1 or -1. The node
# is nearest to the point `spot` of the car's line. Where it `can_wait` it blocks no junction, and where it
# `can_stop` no other lane either. One that `is_planned` was fitted round obstacles. Before it makes
# for one that `halts`, the car stops to change gear or to turn its wheels.
PATH_NODE = with_attributes(
    np.dtype(
        [
            *((name, "f8") for name in (*Box._fields, "heading", "along", "curvature", "speed")),
            ("order", "i8"),
            *((name, "i4") for name in ("next", "spot")),
            ("sense", "i1"),
            *((name, "?") for name in ("can_stop", "can_wait", "gives_way", "is_planned", "halts")),
        ],
        align=True,
    )
)
# As for an ambient car. The nodes up to `clear` are the car's alone, whatever the order of the claims.
# One that has waited long has a `wish` for so many nodes after its head, and nobody new may come into those.
GUEST = with_attributes(
    np.dtype(
        [
            *((name, "f8") for name in ("along", "speed")),
            *((name, "i8") for name in ("tail", "clear", "head", "old_head", "wish")),
            ("is_claiming", "?"),
        ],
        align=True,
    )
)


@by_reference
class Guests(NamedTuple):
    cars: Records
    nodes: Records
    """A path for each car, one after the other."""
    heads: Ints
    radius: float
    """No node's box reaches farther from its middle."""

    @classmethod
    def with_room_for(cls, slots: int, radius: float = 0.0) -> "Guests":
        heads = empty_buckets(slots * USUAL_CLAIMS // 4)
        return cls(np.zeros(slots, GUEST), np.zeros(slots * PATH, PATH_NODE), heads, radius)


@kernel
def index_guests(guests: Guests) -> None:
    """Fill the grid afresh."""
    for i in range(len(guests.heads)):
        guests.heads[i] = NO_BOX
    for slot in range(len(guests.cars)):
        car = guests.cars[slot]
        car.old_head = car.head
        for number in range(car.tail, car.head + car.wish + 1 if car.is_claiming else car.tail):
            index_guest_claim(guests, slot * PATH + number)


@kernel
def index_guest_claim(guests: Guests, index: int) -> None:
    node = guests.nodes[index]
    place = bucket_at(guests.heads, node.x, node.z)
    node.next, guests.heads[place] = guests.heads[place], index


@kernel
def guest_rival(guests: Guests, node: Record, radius: float, before: int) -> int:
    """The last slot with a claim that overlaps a node and is clear or earlier than `before`, or NO_BOX.

    Or instead of an order, `before` is `STOPS` or `WISHES`.
    """
    found = NO_BOX
    if len(guests.cars):
        west, east = bucket_span(node.x, radius + guests.radius)
        north, south = bucket_span(node.z, radius + guests.radius)
        for row in range(north, south):
            for column in range(west, east):
                index = guests.heads[bucket(guests.heads, column, row)]
                while index != NO_BOX:
                    claim, car, number = guests.nodes[index], guests.cars[index // PATH], index % PATH
                    if before < 0:
                        counts = number == car.head if before == STOPS else number > car.head
                    else:
                        counts = number <= car.clear or (number <= car.head and claim.order < before)
                    if counts and overlaps(node, claim):
                        found = max(found, index // PATH)
                    index = claim.next
    return found


@kernel
def wisher(guests: Guests, node: Record, own: Record, radius: float) -> int:
    """Whom a car lets go first at a node, unless its `own` stop is in that one's way already. Or NO_BOX."""
    slot = guest_rival(guests, node, radius, WISHES)
    if slot != NO_BOX:
        car = guests.cars[slot]
        for number in range(car.head + 1, car.head + car.wish + 1):
            if overlaps(own, guests.nodes[slot * PATH + number]):
                return NO_BOX
    return slot
