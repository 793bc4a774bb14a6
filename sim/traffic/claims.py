"""Who may drive where, and in which order.

A stop is a node where a car can wait without blocking another path.
A car claims the nodes ahead of it, always as far as a stop, and never across another car's stop. It
enters a node only when all earlier claims that overlap it have been passed. So no two cars touch. And since
a car waits only for earlier claims, each reaches its stop: none is ever stuck in a junction.
"""

from typing import NamedTuple

import numpy as np

from sim.physics.broadphase import NO_BOX, bucket, bucket_at, bucket_span, empty_buckets
from sim.traffic.guests import STOPS, USUAL_CLAIMS, Guests, guest_rival, wisher
from sim.traffic.network import LONGEST_STRETCH, LaneNetwork
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.boxes import overlaps

# The most nodes that one car holds.
RING = 256
# Whoever must give way claims the turn only this many metres before the line, and so comes after the rest.
GIVE_WAY_DISTANCE = 4.0
# No node's box reaches farther from its middle, in metres.
NODE_RADIUS = 3.6

# `along` is in the car's own metres, and `order` counts all claims as they were made.
CLAIM = np.dtype([("node", "i8"), ("along", "f8"), ("order", "i8"), ("next", "i8")])
_NUMBERS = "x y z vx vy vz heading pitch roll speed length width height along limit speed_factor"
# A car is at or just past its claim `tail`, may go as far as `clear`, and has its stop at `head`.
# `old_head` is its stop as this round began, which is kept for the impatient until the next.
# `turn_seed` seeds its choice of turns. A `serial` of zero marks a free slot.
AMBIENT = np.dtype(
    [
        *((name, "f8") for name in _NUMBERS.split()),
        *((name, "i8") for name in ("serial", "turn_seed", "tail", "clear", "head", "old_head", "waited")),
        ("is_watchful", "?"),
        ("is_impatient", "?"),
    ],
    align=True,
)


@by_reference
class TrafficState(NamedTuple):
    """All of the traffic, as kernels see it."""

    network: LaneNetwork
    cars: Records
    claims: Records
    """A ring for each car, one after the other."""
    heads: Ints
    tally: Ints
    """Of the claims that were ever made, as one number."""
    guests: Guests

    @classmethod
    def empty(cls, network: LaneNetwork, slots: int) -> "TrafficState":
        cars, claims = np.zeros(slots, AMBIENT), np.zeros(slots * RING, CLAIM)
        heads = empty_buckets(slots * USUAL_CLAIMS // 4)
        return cls(network, cars, claims, heads, np.zeros(1, np.int64), Guests.with_room_for(0))


@kernel
def claim_of(roads: TrafficState, slot: int, number: int) -> Record:
    return roads.claims[slot * RING + number % RING]


@kernel
def node_of(roads: TrafficState, slot: int, number: int) -> Record:
    return roads.network.nodes[claim_of(roads, slot, number).node]


@kernel
def index_claims(roads: TrafficState) -> None:
    """Fill the grid afresh, which drops the claims that have been passed."""
    for i in range(len(roads.heads)):
        roads.heads[i] = NO_BOX
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        car.old_head = car.head
        for number in range(car.tail, car.head + 1 if car.serial else car.tail):
            index_claim(roads, slot, number)


@kernel
def index_claim(roads: TrafficState, slot: int, number: int) -> None:
    node = node_of(roads, slot, number)
    place = bucket_at(roads.heads, node.x, node.z)
    claim_of(roads, slot, number).next, roads.heads[place] = roads.heads[place], slot * RING + number % RING


@kernel
def rival(roads: TrafficState, slot: int, node: Record, before: int, stops_only: bool) -> int:
    """The slot of another car whose claim overlaps a node and is earlier than `before`, or NO_BOX."""
    west, east = bucket_span(node.x, 2 * NODE_RADIUS)
    north, south = bucket_span(node.z, 2 * NODE_RADIUS)
    for row in range(north, south):
        for column in range(west, east):
            index = roads.heads[bucket(roads.heads, column, row)]
            while index != NO_BOX:
                claim, owner = roads.claims[index], index // RING
                other = roads.cars[owner]
                is_stop = index % RING == other.head % RING or index % RING == other.old_head % RING
                counts = is_stop if stops_only else claim.order < before
                if counts and owner != slot and overlaps(node, roads.network.nodes[claim.node]):
                    return int(owner)
                index = claim.next
    return NO_BOX


@kernel
def is_claimed(roads: TrafficState, slot: int, node: Record, before: int, stops_only: bool) -> bool:
    """Whether it has a `rival` there, or a car with an autopilot is one."""
    return (
        rival(roads, slot, node, before, stops_only) != NO_BOX
        or guest_rival(roads.guests, node, NODE_RADIUS, STOPS if stops_only else before) != NO_BOX
    )


@kernel
def claim_next_stop(roads: TrafficState, slot: int) -> bool:
    """Claim all the way to the next stop, or nothing."""
    car, nodes = roads.cars[slot], roads.network.nodes
    last = claim_of(roads, slot, car.head)
    is_at_line = last.along - car.along < GIVE_WAY_DISTANCE
    for number in range(car.head + 1, car.tail + RING):
        here = nodes[last.node]
        if here.first == here.last:
            break
        chosen = next_node(roads.network, car, here, number)
        node = nodes[chosen]
        if (node.gives_way and not is_at_line) or is_claimed(roads, slot, node, 0, True):
            break
        if wisher(roads.guests, node, node_of(roads, slot, car.head), NODE_RADIUS) != NO_BOX:
            break
        claim = claim_of(roads, slot, number)
        distance = max(np.hypot(node.x - here.x, node.z - here.z), 1e-3)
        claim.node, claim.along, claim.order = chosen, last.along + distance, roads.tally[0] + 1
        last = claim
        if node.can_stop or node.first == node.last:
            for made in range(car.head + 1, number + 1):
                index_claim(roads, slot, made)
            car.head = number
            roads.tally[0] += 1
            return True
    return False


@kernel
def next_node(network: LaneNetwork, car: Record, here: Record, number: int) -> int:
    """Where a car would go from a node, with the claim of some number."""
    is_urgent = number - car.head > RING - LONGEST_STRETCH - USUAL_CLAIMS
    return _choose(network, here, _chance(car.turn_seed, number), is_urgent)


@kernel
def _choose(network: LaneNetwork, node: Record, chance: float, is_urgent: bool) -> int:
    """A step by its weight, or if urgent the one that is soonest at a stop."""
    total, soonest = 0.0, network.targets[node.first]
    for step in range(node.first, node.last):
        total += network.weights[step]
        if network.nodes[network.targets[step]].to_stop < network.nodes[soonest].to_stop:
            soonest = network.targets[step]
    left = chance * total
    for step in range(node.first, node.first if is_urgent else node.last):
        left -= network.weights[step]
        if left < 0:
            return int(network.targets[step])
    return int(soonest)


@kernel
def _chance(seed: int, number: int) -> float:
    """A repeatable number in [0, 1). Products stay under 2⁶³."""
    bits = (seed * 0x2C1B3C6D + number * 0x297A2D39) & 0xFFFFFFFF
    for _ in range(2):
        bits = (bits ^ bits >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return (bits ^ bits >> 16) / 2.0**32
