"""The broad phase of a fleet: which vehicles can reach each other within the next few steps.

Each such island is stepped by itself, on any thread, with the same result as if all were stepped together.
Most hold one vehicle, which then needs no boxes at all.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.kinds.aircraft.impacts import LOOK_OUT
from sim.kinds.aircraft.solver import is_aircraft_resting, step_aircraft
from sim.kinds.boat.solver import step_boat
from sim.kinds.car.solver import is_car_resting, step_car
from sim.physics.body import StepContext
from sim.physics.broadphase import NO_BOX, bucket, clear_boxes, empty_buckets
from sim.stepping import BOAT_MARGIN, DT, Bodies, Group, file_group, mark_resting, step_group
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import missing_tile

# Islands hold for so many steps. Longer runs keep a car's ground in the cache, but make larger islands.
RUN_STEPS = 24
# In metres: a bucket's side, and how far beyond itself a vehicle feels the ground.
_BUCKET, _FEELING = 32.0, LOOK_OUT + 1
# Within a run, nothing gets faster than this many times its speed plus the m/s of the second.
_SPEED_FACTOR, _SPEED_GAIN = 2.0, 10.0
# Metres that a vehicle may rise or fall without speed: up a step, or with its water's level.
_LEAP = 5.0
# A thread takes so many islands in a row, since neighbours share cache lines.
_BLOCK = 16

# Members are numbered through the cars, aircraft and boats. One can touch nothing farther than `reach` from
# its (x, z), or outside `low` to `high`. `parent` leads to the lowest number of its island.
_MEMBER = np.dtype(
    [
        *((name, "f8") for name in ("x", "z", "low", "high", "reach")),
        *((name, "i8") for name in ("row", "parent", "next", "missing", "size", "place")),
    ]
)


@by_reference
class Islands(NamedTuple):
    members: Records
    heads: Ints
    numbers: Ints
    """Of the members, island by island."""
    rows: Ints
    """Likewise, each in its own pool."""
    starts: Ints
    """Where each island begins in those two, and then where the last ends, which is repeated."""
    collide: bool

    @classmethod
    def with_room_for(cls, count: int, collide: bool) -> "Islands":
        numbers, rows, starts = (np.zeros(count + 1, np.int64) for _ in range(3))
        return cls(np.zeros(count, _MEMBER), empty_buckets(count), numbers, rows, starts, collide)


@kernel
def advance_fleet(
    bodies: Bodies, islands: Islands, around: StepContext, steps: tuple[int, int], share: tuple[int, int]
) -> int:
    """Returns the step that it got to, which is short of the last where some member has a tile `missing`.

    With a `share` of (0, 1) it does everything. Thread i of n takes one run, after `find_islands`.
    """
    for first in range(steps[0], steps[1], RUN_STEPS):
        last = min(first + RUN_STEPS, steps[1])
        if share[1] == 1 and not find_islands(bodies, islands, around, last - first):
            return first
        for island in range(len(islands.members)):
            start, end = islands.starts[island], islands.starts[island + 1]
            if start == end:
                break
            if island // _BLOCK % share[1] != share[0]:
                continue
            if end - start == 1:
                _step_alone(bodies, islands.numbers[start], islands.rows[start], around, first, last)
            else:
                _step_together(bodies, _group(bodies, islands, start, end), around, first, last)
    return steps[1]


@kernel
def find_islands(bodies: Bodies, islands: Islands, around: StepContext, steps: int) -> bool:
    """Whether all the tiles that the next steps can touch are resident."""
    _measure(bodies, islands.members, steps * DT)
    is_ready, first_boat = True, len(bodies.cars) + len(bodies.aircraft)
    for number in range(len(islands.members)):
        member = islands.members[number]
        margin = BOAT_MARGIN if number >= first_boat else _FEELING
        member.missing = missing_tile(around.ground, member.x, member.z, member.reach + margin)
        member.parent, member.size = number, 0
        is_ready &= member.missing == NO_TILE
    if islands.collide and len(islands.members) > 1:
        _join_neighbours(islands.members, islands.heads)
    _sort(islands)
    return is_ready


@kernel
def _measure(bodies: Bodies, members: Records, seconds: float) -> None:
    # Any car may be shoved by the fastest.
    fastest = 0.0
    for row in range(len(bodies.cars)):
        fastest = max(fastest, abs(bodies.cars[row].speed))
    for row in range(len(bodies.cars)):
        car = bodies.cars[row]
        radius = math.sqrt(car.spec.length**2 + car.spec.width**2) / 2
        _bound(members[row], car, row, (radius, car.spec.height), fastest, seconds)
    number = len(bodies.cars)
    for row in range(len(bodies.aircraft)):
        craft = bodies.aircraft[row]
        speed = math.sqrt(craft.vx**2 + craft.vy**2 + craft.vz**2)
        # The upright box about a tilted part is larger than the part.
        _bound(members[number + row], craft, row, (2 * craft.radius, 2 * craft.radius), speed, seconds)
    number += len(bodies.aircraft)
    for row in range(len(bodies.boats)):
        boat = bodies.boats[row]
        radius = math.sqrt(boat.spec.length**2 + boat.spec.beam**2) / 2
        speed = math.sqrt(boat.vx**2 + boat.vz**2) + abs(boat.yaw_rate) * radius
        height = boat.spec.height + abs(boat.y - boat.level)
        _bound(members[number + row], boat, row, (radius, height), speed, seconds)


@kernel
def _bound(
    member: Record, state: Record, row: int, size: tuple[float, float], speed: float, seconds: float
) -> None:
    """`size` is its radius and its height."""
    travel = (_SPEED_FACTOR * speed + _SPEED_GAIN) * seconds
    rise = size[1] + travel + abs(state.vy) * seconds + _LEAP
    member.x, member.z, member.reach, member.row = state.x, state.z, size[0] + travel, row
    member.low, member.high = state.y - rise, state.y + rise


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
                        a, b = _root(members, number), _root(members, other)
                        members[max(a, b)].parent = min(a, b)
                    other = members[other].next


@kernel
def _span(middle: float, reach: float) -> tuple[int, int]:
    return math.floor((middle - reach) / _BUCKET), math.floor((middle + reach) / _BUCKET) + 1


@kernel
def _can_meet(a: Record, b: Record) -> bool:
    is_near = (a.x - b.x) ** 2 + (a.z - b.z) ** 2 < (a.reach + b.reach) ** 2
    return bool(is_near and a.low < b.high and b.low < a.high)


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
        islands.numbers[root.place], islands.rows[root.place] = number, member.row
        root.place += 1
    for island in range(count, min(count + 2, len(islands.starts))):
        islands.starts[island] = place


@kernel
def _group(bodies: Bodies, islands: Islands, start: int, end: int) -> Group:
    aircraft = boats = start
    for place in range(start, end):
        aircraft += islands.numbers[place] < len(bodies.cars)
        boats += islands.numbers[place] < len(bodies.cars) + len(bodies.aircraft)
    rows = islands.rows
    return Group(rows[start:aircraft], rows[aircraft:boats], rows[boats:end], rows[end:end])


@kernel
def _step_together(bodies: Bodies, group: Group, around: StepContext, first: int, last: int) -> None:
    for step in range(first, last):
        mark_resting(bodies, group)
        file_group(bodies, group, around.boxes, 0)
        step_group(bodies, group, around, step)


@kernel
def _step_alone(bodies: Bodies, number: int, row: int, around: StepContext, first: int, last: int) -> None:
    clear_boxes(around.boxes, 0)
    for step in range(first, last):
        if number < len(bodies.cars):
            car = bodies.cars[row]
            car.resting = is_car_resting(car)
            if not car.resting:
                step_car(car, around, DT)
        elif number < len(bodies.cars) + len(bodies.aircraft):
            craft = bodies.aircraft[row]
            craft.resting = is_aircraft_resting(craft)
            if not craft.resting:
                step_aircraft(craft, around, step * DT, DT)
        else:
            step_boat(bodies.boats[row], around, step * DT, DT)
