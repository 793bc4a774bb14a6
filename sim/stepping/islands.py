"""Which bodies can reach each other within the next few steps, and whether their tiles are resident.

Each such island is stepped by itself, on any thread, with the same result as if all were stepped together.
Most hold one body, which then needs no boxes at all. Traffic and shots count as one more member.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.physics.body import BODY, DT
from sim.physics.broadphase import NO_BOX, bucket, empty_buckets
from sim.traffic.claims import TrafficState
from sim.traffic.following import sight_of
from sim.traffic.pedestrians.crossing import LOOKOUT
from sim.weapons.projectiles import Projectiles, tile_for_shots
from terrain.arrays import Ints, Record, Records
from terrain.kernels.internals import record_reader, test_at
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.foot_records import LONGEST_CROSSING
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import Ground, missing_tile

# In metres: a bucket's side, and how far a vehicle may rise or fall without speed, as up a step.
_BUCKET, _LEAP = 32.0, 5.0
# Within a run, nothing gets faster than this many times its speed plus the m/s of the second.
_SPEED_FACTOR, _SPEED_GAIN = 2.0, 10.0

# The loop knows a kind only by the addresses of its states and kernels, so a new kind needs no new loop.
KERNELS = "step", "place_boxes", "is_resting", "react"
POOL = np.dtype(
    [
        *((name, "i8") for name in ("address", "stride", "count", *KERNELS)),
        ("margin", "f8"),
        ("lookahead", "f8"),
        ("climbs", "?"),
    ],
    align=True,
)
# Members are numbered through the pools. One can touch nothing farther than `reach` from its (x, z), or
# outside `low` to `high`. `parent` leads to the lowest number of its island, which `is_active` if any of its
# members is. One `has_tiles` if the run cannot need another.
_MEMBER = np.dtype(
    [
        *((name, "f8") for name in ("x", "z", "low", "high", "speed", "reach")),
        *((name, "i8") for name in ("pool", "address", "parent", "next", "missing", "size", "place")),
        *((name, "?") for name in ("is_active", "has_tiles")),
    ],
    align=True,
)
body_at = record_reader(BODY)


@by_reference
class CompiledSystems(NamedTuple):
    """What is stepped beside the bodies. A world that lacks one has no cars, or no shooter."""

    traffic: TrafficState
    projectiles: Projectiles
    shooters: Records
    shooter_address: int


@by_reference
class Islands(NamedTuple):
    members: Records
    """The bodies, and then the systems."""
    heads: Ints
    order: Ints
    """The members' numbers, island by island."""
    starts: Ints
    """Where each island begins in that, and then where the last ends, which is repeated."""
    collide: bool

    @classmethod
    def with_room_for(cls, count: int, collide: bool) -> "Islands":
        order, starts = (np.zeros(count + 2, np.int64) for _ in range(2))
        return cls(np.zeros(count + 1, _MEMBER), empty_buckets(count), order, starts, collide)


@kernel
def find_islands(
    pools: Records, systems: CompiledSystems, islands: Islands, ground: Ground, steps: int
) -> bool:
    """Returns whether all the tiles that the next steps can touch are resident."""
    bodies, last = islands.members[:-1], islands.members[-1]
    _measure(pools, bodies, steps * DT)
    if islands.collide and len(bodies) > 1:
        _join_neighbours(bodies, islands.heads)
    last.parent, last.size, last.missing = len(bodies), 0, tile_for_shots(systems.projectiles, ground, DT)
    is_ready = _check_tiles(pools, bodies, ground) and last.missing == NO_TILE
    for number in range(len(bodies)):
        if bodies[number].address == systems.shooter_address or _is_seen(
            bodies[number], systems.traffic, steps * DT
        ):
            _join(islands.members, number, len(bodies))
    _sort(islands)
    return is_ready


@kernel
def is_at_rest(pool: Record, body: Record) -> bool:
    return bool(pool.is_resting and test_at(pool.is_resting, body))


@kernel
def _measure(pools: Records, members: Records, seconds: float) -> None:
    number, fastest = 0, 0.0
    for i in range(len(pools)):
        for row in range(pools[i].count):
            member = members[number]
            member.pool, member.address = i, pools[i].address + row * pools[i].stride
            member.parent, member.size, number = number, 0, number + 1
            body = body_at(member.address)
            if body.shoved_mass < math.inf:
                fastest = max(fastest, math.sqrt(body.vx**2 + body.vz**2))
    for number in range(len(members)):
        member, body = members[number], body_at(members[number].address)
        # What can be shoved may be so by the fastest.
        shoved = fastest if body.shoved_mass < math.inf else 0.0
        member.speed = max(math.sqrt(body.vx**2 + body.vy**2 + body.vz**2), shoved)
        travel = (_SPEED_FACTOR * member.speed + _SPEED_GAIN) * seconds
        rise = body.bound_height + travel + abs(body.vy) * seconds + _LEAP
        member.x, member.z, member.reach = body.x, body.z, body.bound_radius + travel
        member.low, member.high = body.y - rise, body.y + rise
        member.is_active = not is_at_rest(pools[member.pool], body)


@kernel
def _check_tiles(pools: Records, members: Records, ground: Ground) -> bool:
    """A resting body needs its tiles only if another could shove it."""
    for number in range(len(members)):
        members[_root(members, number)].is_active |= members[number].is_active
    is_ready = True
    for number in range(len(members)):
        member, pool = members[number], pools[members[number].pool]
        body = body_at(member.address)
        beyond = max(body.radius - body.bound_radius, 0.0) + pool.margin + member.speed * pool.lookahead
        is_active = members[_root(members, number)].is_active
        member.missing = missing_tile(ground, body.x, body.z, member.reach + beyond) if is_active else NO_TILE
        member.has_tiles = member.missing == NO_TILE
        is_ready &= member.has_tiles
    return is_ready


@kernel
def _is_seen(member: Record, traffic: TrafficState, seconds: float) -> bool:
    """Whether an ambient car's driver could look out for it, or a pedestrian."""
    for slot in range(len(traffic.cars)):
        car = traffic.cars[slot]
        if car.serial:
            sight = sight_of(car, _SPEED_FACTOR * member.speed + _SPEED_GAIN, seconds)
            # A box's half length and half width add up to at most √2 times its radius.
            if max(abs(member.x - car.x), abs(member.z - car.z)) < sight + 1.5 * member.reach:
                return True
    people = traffic.pedestrians.people
    sight = (
        (_SPEED_FACTOR * member.speed + _SPEED_GAIN) * 1.5 * LOOKOUT
        + 2 * LONGEST_CROSSING
        + 1.5 * member.reach
    )
    for slot in range(len(people) if traffic.pedestrians.made[0] else 0):
        if (
            people[slot].serial
            and max(abs(member.x - people[slot].x), abs(member.z - people[slot].z)) < sight
        ):
            return True
    return False


@kernel
def _join_neighbours(members: Records, heads: Ints) -> None:
    """Each looks twice as far as it reaches, so of any two that meet, the larger finds the smaller."""
    for i in range(len(heads)):
        heads[i] = NO_BOX
    for number in range(len(members)):
        member = members[number]
        slot = bucket(heads, math.floor(member.x / _BUCKET), math.floor(member.z / _BUCKET))
        member.next, heads[slot] = heads[slot], number
    for number in range(len(members)):
        member = members[number]
        (west, east), (north, south) = _span(member.x, 2 * member.reach), _span(member.z, 2 * member.reach)
        for row in range(north, south):
            for column in range(west, east):
                other = int(heads[bucket(heads, column, row)])
                while other != NO_BOX:
                    if other != number and _can_meet(member, members[other]):
                        _join(members, number, other)
                    other = members[other].next


@kernel
def _span(middle: float, reach: float) -> tuple[int, int]:
    return math.floor((middle - reach) / _BUCKET), math.floor((middle + reach) / _BUCKET) + 1


@kernel
def _can_meet(a: Record, b: Record) -> bool:
    is_near = (a.x - b.x) ** 2 + (a.z - b.z) ** 2 < (a.reach + b.reach) ** 2
    return bool(is_near and a.low < b.high and b.low < a.high)


@kernel
def _join(members: Records, first: int, second: int) -> None:
    a, b = _root(members, first), _root(members, second)
    members[max(a, b)].parent = min(a, b)


@kernel
def _root(members: Records, number: int) -> int:
    while members[number].parent != number:
        members[number].parent = members[members[number].parent].parent
        number = members[number].parent
    return number


@kernel
def _sort(islands: Islands) -> None:
    """By counting, which keeps each island's members in their order."""
    members, count, place = islands.members, 0, 0
    for number in range(len(members)):
        members[number].parent = _root(members, number)
        members[members[number].parent].size += 1
    for number in range(len(members)):
        member, root = members[number], members[members[number].parent]
        if member.parent == number:
            islands.starts[count] = member.place = place
            count, place = count + 1, place + member.size
        islands.order[root.place] = number
        root.place += 1
    for island in range(count, min(count + 2, len(islands.starts))):
        islands.starts[island] = place
