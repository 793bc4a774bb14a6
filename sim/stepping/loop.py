"""The compiled loop over steps and islands."""

import math

from sim.physics.body import DT, StepContext
from sim.physics.broadphase import NO_BOX, Broadphase, clear_boxes, insert_box, move_box
from sim.physics.totals import count_meeting, count_step
from sim.stepping.islands import CompiledSystems, Islands, body_at, find_islands, is_at_rest
from sim.traffic.claims import THINKING_STEPS, TrafficState
from sim.traffic.following import ambient_box, step_traffic
from sim.traffic.pedestrians.walking import step_pedestrians
from sim.weapons.projectiles import step_projectiles
from terrain.arrays import Ints, Record, Records
from terrain.kernels.internals import call_at
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import Ground, missing_tile

# Islands hold for so many steps. Longer runs keep a car's ground in the cache, but make larger islands.
RUN_STEPS = 24
# A thread takes so many islands in a row, since neighbours share cache lines.
_BLOCK = 16


@kernel
def advance(
    pools: Records,
    systems: CompiledSystems,
    islands: Islands,
    around: StepContext,
    steps: tuple[int, int, int],
    share: tuple[int, int],
    pause: bool,
) -> int:
    """Take the runs of a range of steps. Returns the step that it got to.

    With `pause` that is short of the last where a member has a tile `missing`. With a `share` of (0, 1) it
    does everything. Thread i of n takes one run, after `find_islands`.
    """
    members = islands.members
    for first in range(*steps):
        last = min(first + steps[2], steps[1])
        if share[1] == 1 and not find_islands(pools, systems, islands, around.ground, last - first) and pause:
            return first
        for island in range(len(members)):
            order = islands.order[islands.starts[island] : islands.starts[island + 1]]
            if not len(order):
                break
            if island // _BLOCK % share[1] != share[0]:
                continue
            if len(order) == 1 and order[0] < len(members) - 1:
                _step_alone(pools[members[order[0]].pool], members[order[0]], around, first, last)
            else:
                _step_together(pools, systems, members, order, around, first, last)
    return steps[1]


@kernel
def build_broadphase(pools: Records, traffic: TrafficState, boxes: Broadphase) -> None:
    """With a box about everything as it stands now."""
    clear_boxes(boxes, len(boxes.records) // 2)
    count = 0
    for i in range(len(pools)):
        for row in range(pools[i].count):
            count = _insert_body(pools[i], body_at(pools[i].address + row * pools[i].stride), boxes, count)
    _insert_traffic(traffic, boxes, count, True)


@kernel
def _step_alone(pool: Record, member: Record, around: StepContext, first: int, last: int) -> None:
    clear_boxes(around.boxes, 0)
    body = body_at(member.address)
    body.box = NO_BOX
    for step in range(first, last):
        _mark(pool, member, around.ground)
        if body.resting or body.waiting:
            break
        _step(pool, body, around, step)


@kernel
def _step_together(
    pools: Records,
    systems: CompiledSystems,
    members: Records,
    order: Ints,
    around: StepContext,
    first: int,
    last: int,
) -> None:
    """Each body moves in turn, and meets the others where they are by then."""
    has_systems, boxes = order[-1] == len(members) - 1, around.boxes
    # Until the first of either has appeared, their kernels need not have been compiled.
    has_traffic = has_systems and len(systems.traffic.cars) > 0 and systems.traffic.tally[0] > 0
    has_people = has_systems and systems.traffic.pedestrians.made[0] > 0
    order = order[: len(order) - has_systems]
    expected = len(systems.traffic.cars) * has_traffic + has_people
    for number in order:
        expected += body_at(members[number].address).box_count
    for step in range(first, last if expected else first):
        clear_boxes(boxes, expected)
        count = 0
        for number in order:
            member = members[number]
            _mark(pools[member.pool], member, around.ground)
            count = _insert_body(pools[member.pool], body_at(member.address), boxes, count)
        if has_traffic:
            _insert_traffic(systems.traffic, boxes, count, step % THINKING_STEPS == 0)
        for number in order:
            pool, body = pools[members[number].pool], body_at(members[number].address)
            if not (body.resting or body.waiting):
                _step(pool, body, around, step)
                call_at(pool.place_boxes, body, boxes)
        for number in order:
            if pools[members[number].pool].react:
                call_at(pools[members[number].pool].react, body_at(members[number].address), boxes)
        if has_systems and len(systems.shooters):
            step_projectiles(systems.projectiles, systems.shooters[0], around.ground, DT)
        if has_people:
            step_pedestrians(systems.traffic, boxes, count, step, DT)
        if has_traffic:
            step_traffic(systems.traffic, boxes, count, step, last - 1, DT)
        for number in order:
            count_meeting(body_at(members[number].address), boxes, step * DT)


@inlined_kernel
def _step(pool: Record, body: Record, around: StepContext, step: int) -> None:
    x, y, z = body.x, body.y, body.z
    call_at(pool.step, body, around, step * DT, DT)
    count_step(body, x, y, z, pool.climbs)


@kernel
def _mark(pool: Record, member: Record, ground: Ground) -> None:
    """One that could touch a tile that is not resident waits. Solvers thus never meet one."""
    body = body_at(member.address)
    body.resting = is_at_rest(pool, body)
    if not member.has_tiles:
        radius = body.radius + pool.margin + math.hypot(body.vx, body.vz) * pool.lookahead
        member.missing = NO_TILE if body.resting else missing_tile(ground, body.x, body.z, radius)
    body.waiting = member.missing != NO_TILE


@kernel
def _insert_body(pool: Record, body: Record, boxes: Broadphase, first: int) -> int:
    body.box = first
    call_at(pool.place_boxes, body, boxes)
    for index in range(first, first + body.box_count):
        insert_box(boxes, index, first, body.shoved_mass, body.parked)
    return int(first + body.box_count)


@kernel
def _insert_traffic(traffic: TrafficState, boxes: Broadphase, first: int, is_all: bool) -> None:
    """Until its driver next thinks, an ambient car can meet a body only if it is watchful."""
    for slot in range(len(traffic.cars)):
        car = traffic.cars[slot]
        if car.serial and (is_all or car.is_watchful):
            move_box(boxes.records[first + slot], ambient_box(car), car.vx, car.vz)
            insert_box(boxes, first + slot, first + slot, math.inf, False)
