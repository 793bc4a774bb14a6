"""Who may drive where, and in which order.

A stop is a node where a car can wait without blocking another path.
A car claims the nodes ahead of it, always as far as a stop, and never across another car's stop. It
enters a node only when all earlier claims that overlap it have been passed. So no two cars touch. And since
a car waits only for earlier claims, each reaches its stop: none is ever stuck in a junction.
Trams take their turns by the rules of `tramways`.
"""

from typing import NamedTuple

import numpy as np

from sim.physics.body import STEPS_PER_SECOND
from sim.physics.broadphase import NO_BOX, bucket, bucket_at, bucket_span, empty_buckets
from sim.traffic.guests import PATH, STOPS, USUAL_CLAIMS, Guests, guest_rival, wisher
from sim.traffic.network import LONGEST_STRETCH, NODE, LaneNetwork
from sim.traffic.pedestrian_state import Pedestrians
from sim.traffic.stop_lines import HALT, NEAR_LINE, green_left, has_time
from sim.traffic.tramways import NO_TRAM, RESERVED, TAKEN, WISHED, Tramways, tram_hold, waits_for_tram
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, inlined_kernel, kernel
from terrain.sampling.boxes import overlaps, upright
from terrain.sampling.colliders import NO_COLLIDERS, StaticColliders, highest_collider
from terrain.sampling.stop_lines import STOP

# Drivers think on every so many steps.
THINKING_STEPS = 12
THINKING_TIME = THINKING_STEPS / STEPS_PER_SECOND
# In m/s².
HARDEST_BRAKING = 7.5
# The cosine of the angle within which two go the same way.
SAME_WAY = 0.7
# The most nodes that one car holds.
RING = 256
# The most nodes of a detour. It divides `RING`.
DETOUR = 64
# Whoever must give way claims the turn only this many metres before the line, and so comes after the rest.
GIVE_WAY_DISTANCE = 4.0
# No node's box reaches farther from its middle, in metres.
NODE_RADIUS = 3.6

# A car keeps this many metres beside an obstacle, and so many nodes before it, so that it can pull out.
SIDE_GAP, ROOM_TO_PULL_OUT = 0.15, 3
# One who has waited at a junction for the first of these seconds is let go first, until the second. It is
# only now and then, since those who hold back may be holding up whoever is in its way.
_WISH_PATIENCE, _WISH_CYCLE = 20.0, 60.0
# That is granted by those within this many metres, for so many nodes of its way.
_WISH_REACH, _LONGEST_WISH = 80.0, 100
# After these seconds a car no longer grants the wish of a tram, which is then held up by a jam itself.
_TRAM_PATIENCE = 90.0
# What is lower than this many metres is driven over.
CLEARANCE = 0.25

# `along` is in the car's own metres, and `order` counts all claims as they were made. A claim with a `sweep`
# is part of a detour: it lies `aside` to the right of its node and is turned by `yaw`. See `detours`. It has
# its own copy of where it is, since reading the nodes of all claims would miss the cache.
CLAIM = np.dtype(
    [
        *(("along", "f8"), ("order", "i8"), ("node", "i4"), ("next", "i4"), ("next_stop", "i4")),
        *((name, "f4") for name in ("aside", "yaw", "sweep", "x", "z")),
    ]
)
_NUMBERS = "x y z vx vy vz heading pitch roll speed length width height along limit speed_factor"
# A car is at or just past its claim `tail`, may go as far as `clear`, and has its stop at `head`.
# `old_head` is its stop as this round began, which is kept for the impatient until the next.
# `turn_seed` seeds its choice of turns. A `serial` of zero marks a free slot. `last_line` is its last claim
# that comes just before a stop line, and one that `is_held` waits for such a line or for a tram. One that
# `makes_way` holds up, in this round, a car that a tram waits for.
AMBIENT = np.dtype(
    [
        *((name, "f8") for name in _NUMBERS.split()),
        *((name, "i8") for name in ("serial", "turn_seed", "tail", "clear", "head", "old_head", "waited")),
        ("last_line", "i8"),
        *((name, "?") for name in ("is_watchful", "is_impatient", "is_held", "makes_way")),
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
    stop_heads: Ints
    """A second grid, of the claims that have been stops in this round. Most questions are about those."""
    tally: Ints
    """Of the claims that were ever made, as one number."""
    guests: Guests
    wishers: Ints
    """The slots of the cars that are to be let go first in this round, up to a `NO_BOX`."""
    detours: Records
    """Nodes for the claims that lie beside the lanes: a shorter ring for each car."""
    stamps: StaticColliders
    abandoned: StaticColliders
    """Vehicles that stand with nobody in them."""
    trams: Tramways = Tramways.with_room_for(0)
    pedestrians: Pedestrians = Pedestrians.with_room_for(0)

    @classmethod
    def empty(cls, network: LaneNetwork, slots: int) -> "TrafficState":
        cars, claims = np.zeros(slots, AMBIENT), np.zeros(slots * RING, CLAIM)
        heads = empty_buckets(slots * USUAL_CLAIMS // 4)
        tally, guests, detours = (
            np.zeros(1, np.int64),
            Guests.with_room_for(0),
            np.zeros(slots * DETOUR, NODE),
        )
        wishers = np.full(slots + 1, NO_BOX, np.int64)
        return cls(
            network,
            cars,
            claims,
            heads,
            heads.copy(),
            tally,
            guests,
            wishers,
            detours,
            NO_COLLIDERS,
            NO_COLLIDERS,
        )


@inlined_kernel
def claim_of(roads: TrafficState, slot: int, number: int) -> Record:
    return roads.claims[slot * RING + number % RING]


@kernel
def node_of(roads: TrafficState, slot: int, number: int) -> Record:
    return claimed_node(roads, slot * RING + number % RING)


@kernel
def claimed_node(roads: TrafficState, index: int) -> Record:
    claim = roads.claims[index]
    if claim.sweep:
        return roads.detours[index // RING * DETOUR + index % DETOUR]
    return roads.network.nodes[claim.node]


@kernel
def index_claims(roads: TrafficState) -> None:
    """Fill the grid afresh, which drops the claims that have been passed."""
    for i in range(len(roads.heads)):
        roads.heads[i] = roads.stop_heads[i] = NO_BOX
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        car.old_head = car.head
        for number in range(car.tail, car.head + 1 if car.serial else car.tail):
            _link_claim(roads, slot, number)
        if car.serial:
            index_stop(roads, slot)


@kernel
def index_claim(roads: TrafficState, slot: int, number: int) -> None:
    """One that is new."""
    place_claim(roads, slot, number)
    _link_claim(roads, slot, number)


@kernel
def index_stop(roads: TrafficState, slot: int) -> None:
    index = slot * RING + roads.cars[slot].head % RING
    claim = roads.claims[index]
    place = bucket_at(roads.heads, claim.x, claim.z)
    claim.next_stop, roads.stop_heads[place] = roads.stop_heads[place], index


@kernel
def place_claim(roads: TrafficState, slot: int, number: int) -> None:
    claim, node = claim_of(roads, slot, number), node_of(roads, slot, number)
    claim.x, claim.z = node.x, node.z


@inlined_kernel
def _link_claim(roads: TrafficState, slot: int, number: int) -> None:
    claim = claim_of(roads, slot, number)
    place = bucket_at(roads.heads, claim.x, claim.z)
    claim.next, roads.heads[place] = roads.heads[place], slot * RING + number % RING


@kernel
def rival(roads: TrafficState, slot: int, node: Record, before: int, stops_only: bool) -> int:
    """The slot of another car whose claim overlaps a node and is earlier than `before`, or NO_BOX."""
    west, east = bucket_span(node.x, 2 * NODE_RADIUS)
    north, south = bucket_span(node.z, 2 * NODE_RADIUS)
    heads = roads.stop_heads if stops_only else roads.heads
    for row in range(north, south):
        for column in range(west, east):
            index = heads[bucket(heads, column, row)]
            while index != NO_BOX:
                claim, owner = roads.claims[index], index // RING
                if owner != slot and max(abs(claim.x - node.x), abs(claim.z - node.z)) < 2 * NODE_RADIUS:
                    other = roads.cars[owner]
                    is_stop = index % RING == other.head % RING or index % RING == other.old_head % RING
                    counts = is_stop if stops_only else claim.order < before
                    if counts and overlaps(node, claimed_node(roads, index)):
                        return int(owner)
                index = claim.next_stop if stops_only else claim.next
    return NO_BOX


@kernel
def is_claimed(roads: TrafficState, slot: int, node: Record, before: int, stops_only: bool) -> bool:
    """Whether it has a `rival` there, or a car with an autopilot is one."""
    return (
        rival(roads, slot, node, before, stops_only) != NO_BOX
        or guest_rival(roads.guests, node, NODE_RADIUS, STOPS if stops_only else before) != NO_BOX
    )


@kernel
def is_free(roads: TrafficState, slot: int, node: Record) -> bool:
    """Whether a car may claim a node: it is nobody's stop, and nobody is to be let go there first."""
    own = node_of(roads, slot, roads.cars[slot].head)
    return (
        not is_claimed(roads, slot, node, 0, True)
        and wisher(roads.guests, node, own, NODE_RADIUS) == NO_BOX
        and not _yields_to_tram(roads, slot, node, TAKEN)
    )


@kernel
def may_stop_at(roads: TrafficState, slot: int, stop: Record) -> bool:
    """Whether trams let a car make a free node its stop."""
    car = roads.cars[slot]
    is_urgent = car.makes_way or car.waited * THINKING_TIME > _TRAM_PATIENCE
    return not _yields_to_tram(roads, slot, stop, RESERVED if is_urgent else WISHED)


@kernel
def _yields_to_tram(roads: TrafficState, slot: int, node: Record, least: int) -> bool:
    car = roads.cars[slot]
    yields = waits_for_tram(roads.trams, node, node_of(roads, slot, car.head), least)
    car.is_held |= yields
    return yields


@kernel
def claim_next_stop(roads: TrafficState, slot: int, time: float) -> bool:
    """Claim all the way to the next stop, or nothing."""
    car, nodes = roads.cars[slot], roads.network.nodes
    last = claim_of(roads, slot, car.head)
    is_at_line, has_line = last.along - car.along < GIVE_WAY_DISTANCE, False
    for number in range(car.head + 1, car.tail + RING):
        here = nodes[last.node]
        if here.first == here.last:
            break
        chosen = next_node(roads.network, car, here, number)
        node = nodes[chosen]
        if (node.gives_way and not is_at_line) or not is_free(roads, slot, node):
            break
        claim = claim_of(roads, slot, number)
        distance = max(np.hypot(node.x - here.x, node.z - here.z), 1e-3)
        claim.node, claim.along, claim.sweep = chosen, last.along + distance, 0.0
        last = claim
        if node.rule >= STOP and not has_line:
            has_line = True
            if not _may_cross(roads, slot, number, time):
                car.is_held = True
                break
        if node.can_stop or node.first == node.last:
            if has_obstacles(roads) and first_obstructed(roads, slot, number + ROOM_TO_PULL_OUT) > 0:
                break
            if _holds_back(roads, slot, node) or not may_stop_at(roads, slot, node):
                break
            confirm_claims(roads, slot, number)
            return True
    return False


@kernel
def list_wishers(roads: TrafficState) -> None:
    """Where lanes merge, the stop that one needs may be free only after another's is, and so never."""
    count = 0
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        if car.serial and car.waited and car.tail == car.head and not car.is_held:
            here = node_of(roads, slot, car.head)
            is_due = car.waited * THINKING_TIME % _WISH_CYCLE > _WISH_PATIENCE and here.first < here.last
            # One in a queue waits for the very next node, and has its turn anyway.
            if is_due and not roads.network.nodes[next_node(roads.network, car, here, car.head + 1)].can_stop:
                roads.wishers[count], count = slot, count + 1
    roads.wishers[count] = NO_BOX
    if len(roads.trams.ways):
        _find_who_makes_way(roads)


@kernel
def _find_who_makes_way(roads: TrafficState) -> None:
    """A queue that reaches back into a tram's way has to move, even if its head then enters that way too."""
    for slot in range(len(roads.cars)):
        roads.cars[slot].makes_way = False
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        if car.serial and car.waited and tram_hold(roads.trams, node_of(roads, slot, car.head), False):
            _make_way(roads, slot)
    for slot in range(len(roads.guests.cars)):
        guest = roads.guests.cars[slot]
        if guest.is_claiming and guest.tail == guest.head and guest.head + 1 < PATH:
            stop = slot * PATH + guest.head
            if tram_hold(roads.trams, roads.guests.nodes[stop], False) != NO_TRAM:
                _make_way(roads, rival(roads, NO_BOX, roads.guests.nodes[stop + 1], 0, True))


@kernel
def _make_way(roads: TrafficState, first: int) -> None:
    slot = first
    while slot != NO_BOX and not roads.cars[slot].makes_way:
        roads.cars[slot].makes_way = True
        slot = _car_before(roads, slot) if roads.cars[slot].waited else NO_BOX


@kernel
def _car_before(roads: TrafficState, slot: int) -> int:
    """Whose stop is the first in the stretch that a car would claim next, or NO_BOX."""
    car = roads.cars[slot]
    node = node_of(roads, slot, car.head)
    for number in range(car.head + 1, car.head + LONGEST_STRETCH):
        if node.first == node.last:
            break
        node = roads.network.nodes[next_node(roads.network, car, node, number)]
        other = rival(roads, slot, node, 0, True)
        if other != NO_BOX or node.can_stop:
            return other
    return NO_BOX


@kernel
def _holds_back(roads: TrafficState, slot: int, stop: Record) -> bool:
    """Whether a stop is in the way of one who is to go first, and whom the car is not in the way of yet."""
    car = roads.cars[slot]
    for i in range(len(roads.wishers)):
        wisher_slot = roads.wishers[i]
        if wisher_slot == NO_BOX:
            break
        other = roads.cars[wisher_slot]
        is_near = abs(other.x - stop.x) < _WISH_REACH and abs(other.z - stop.z) < _WISH_REACH
        if is_near and other.waited > car.waited and _is_in_way(roads, wisher_slot, stop):
            return not _is_in_way(roads, wisher_slot, node_of(roads, slot, car.head))
    return False


@kernel
def _is_in_way(roads: TrafficState, slot: int, stop: Record) -> bool:
    """Whether a stop overlaps the stretch that a standing car would claim next."""
    car = roads.cars[slot]
    node = node_of(roads, slot, car.head)
    for number in range(car.head + 1, car.head + _LONGEST_WISH if car.tail == car.head else 0):
        if node.first == node.last:
            break
        node = roads.network.nodes[next_node(roads.network, car, node, number)]
        if overlaps(node, stop):
            return True
        if node.can_stop:
            break
    return False


@kernel
def confirm_claims(roads: TrafficState, slot: int, head: int) -> None:
    """Make the claims that have been written down, up to a new stop."""
    car = roads.cars[slot]
    roads.tally[0] += 1
    for number in range(car.head + 1, head + 1):
        claim_of(roads, slot, number).order = roads.tally[0]
        index_claim(roads, slot, number)
        if node_of(roads, slot, number).rule >= STOP:
            car.last_line = number
    car.head = head
    index_stop(roads, slot)


@kernel
def gap_to_line(roads: TrafficState, slot: int, number: int) -> float:
    """The metres from a car's front to the line that follows one of its claims."""
    car = roads.cars[slot]
    line = claim_of(roads, slot, number).along + node_of(roads, slot, number).to_line
    return float(line - car.along - car.length / 2)


@kernel
def _may_cross(roads: TrafficState, slot: int, number: int, time: float) -> bool:
    """The line after a claim that it is about to make."""
    car, node = roads.cars[slot], node_of(roads, slot, number)
    if node.rule == STOP:
        return bool(car.tail == car.head and car.waited * THINKING_TIME >= HALT)
    if claim_of(roads, slot, number).along - claim_of(roads, slot, car.head).along > NEAR_LINE:
        return green_left(node, time) > 0
    if car.clear < car.head or not has_time(node, gap_to_line(roads, slot, number), car.speed, time):
        return False
    for before in range(car.head + 1, number + 1):
        if is_claimed(roads, slot, node_of(roads, slot, before), roads.tally[0] + 1, False):
            return False
    # A short car's front gets over the line only on the way to the next node.
    beyond = (
        roads.network.nodes[next_node(roads.network, car, node, number + 1)]
        if node.first < node.last
        else node
    )
    return not is_claimed(roads, slot, beyond, roads.tally[0] + 1, False)


@kernel
def has_obstacles(roads: TrafficState) -> bool:
    return len(roads.stamps.boxes) + len(roads.abandoned.boxes) > 0


@kernel
def is_obstructed(
    roads: TrafficState, car: Record, pose: tuple[float, float, float, float], gap: float
) -> bool:
    """Whether a car at (x, y, z, heading) would come within some metres of the side of an obstacle."""
    size = car.length, car.width + 2 * gap, car.height - CLEARANCE
    box = upright(pose[0], pose[1] + CLEARANCE, pose[2], pose[3], size)
    return max(highest_collider(roads.stamps, box), highest_collider(roads.abandoned, box)) > -np.inf


@kernel
def is_node_obstructed(roads: TrafficState, car: Record, node: Record) -> bool:
    return is_obstructed(roads, car, (node.x, node.bottom, node.z, node.heading), SIDE_GAP)


@kernel
def first_obstructed(roads: TrafficState, slot: int, last: int) -> int:
    """The number that a car's claim would have where it first met an obstacle after its stop, or 0."""
    car = roads.cars[slot]
    node = node_of(roads, slot, car.head)
    for number in range(car.head + 1, last + 1):
        if node.first == node.last:
            break
        node = roads.network.nodes[next_node(roads.network, car, node, number)]
        if is_node_obstructed(roads, car, node):
            return number
    return 0


@kernel
def next_node(network: LaneNetwork, car: Record, here: Record, number: int) -> int:
    """Where a car would go from a node, with the claim of some number."""
    is_urgent = number - car.head > RING - LONGEST_STRETCH - USUAL_CLAIMS
    return _choose(network, here, luck(car.turn_seed, number), is_urgent)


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
def luck(seed: int, number: int) -> float:
    """A repeatable number in [0, 1). Products stay under 2⁶³."""
    bits = (seed * 0x2C1B3C6D + number * 0x297A2D39) & 0xFFFFFFFF
    for _ in range(2):
        bits = (bits ^ bits >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return (bits ^ bits >> 16) / 2.0**32
