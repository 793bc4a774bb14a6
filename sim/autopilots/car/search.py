"""Manoeuvres, forward and in reverse, by hybrid A* (Dolgov, Thrun, Montemerlo and Diebel, 2008).

One leads back to the line, as to turn round or to leave a bay, or else to a refuge.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.autopilots.car.clearance import body_at, has_room, stance
from sim.autopilots.car.right_of_way import STANDING, rival_at
from sim.autopilots.car.state import NOBODY, REFUGE, WINDOW, Driver, DriverTable, Surroundings, driver_at
from sim.autopilots.car.tracing import (
    add_node,
    aside_of,
    begin_path,
    cut_path,
    has_lost,
    nearest_point,
    offsets,
    pose_of,
    pursue,
    rolled,
    set_node,
    tightest,
    trace_to,
)
from sim.physics.body import wrap_angle
from sim.physics.broadphase import BOX
from sim.traffic.claims import TrafficState
from sim.traffic.guests import PATH_NODE
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.boxes import Box, overlap_depth

FROM_THE_CAR = -1
MOST_VISITS = 30_000
# Shares of the tightest curvature.
_STEERING = (0.0, 0.3, -0.3, 1.0, -1.0)
# In metres of driving forward on the road: one in reverse, one off the road, a change of gear, a full lock.
_REVERSE_COST, _UNPAVED_COST, _GEAR_COST, _STEERING_COST = 1.6, 1.0, 3.0, 0.6
# Of each radian by which a refuge is turned too far. More would keep the search from turning out at all.
_ASKEW_COST = 1.5
# The estimate is inflated, which finds a fair manoeuvre much sooner than the best.
_GREED = 2.0
# It may join the line at so many points, from within these metres and radians, and must keep to it so far.
_JOINS, _JOIN_ASIDE, _JOIN_ASKEW, _TRIAL = 40, 1.5, 0.7, 8.0
# The metres between a refuge and what it is clear of, and the speed of a manoeuvre in m/s.
_REFUGE_GAP, _SPEED = 0.25, 4.0
# With less room to spare than these metres, the car halts for any great turn of its wheels.
_ROOMY = 0.2

_STATE = np.dtype(
    [
        *((name, "f8") for name in ("x", "z", "heading", "y", "curvature", "cost", "estimate")),
        *((name, "i4") for name in ("parent", "depth", "sense", "spot")),
    ]
)


@by_reference
class Scratch(NamedTuple):
    states: Records
    heap: Ints
    """Its first entry is its size."""
    visited: Ints
    nodes: Records
    near: Records

    @classmethod
    def new(cls) -> "Scratch":
        count = 2 * len(_STEERING) * MOST_VISITS + 2
        heap, visited = np.zeros(count, np.int32), np.zeros(2 << MOST_VISITS.bit_length(), np.int64)
        return cls(np.zeros(count, _STATE), heap, visited, np.zeros(2, PATH_NODE), np.zeros(2048, BOX))


class Attempt(NamedTuple):
    start: int
    """A node of the path, or `FROM_THE_CAR`."""
    beyond: int
    """The first point of the line that it may join."""
    step: float
    margin: float
    reach: float
    """The metres from its start within which it stays."""
    visits: int
    taboo: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """(x, z, radius) of a place to keep the car's middle out of."""
    askew: float = math.pi
    """The most that a refuge is turned from where the car starts."""
    reverses: bool = True


@kernel
def find_manoeuvre(
    drivers: DriverTable,
    roads: TrafficState,
    around: Surroundings,
    slot: int,
    search: Attempt,
    clear_of: Records,
    scratch: Scratch,
) -> bool:
    """Put one in the path. With boxes to get `clear_of`, it is to a refuge. A failure changes nothing."""
    driver, states = driver_at(drivers, slot), scratch.states
    root, car = states[0], driver.car
    if search.start == FROM_THE_CAR:
        root.x, root.z, root.heading, root.y, root.sense = car.x, car.z, car.heading, car.y, 0
    else:
        node = driver.path[search.start]
        root.x, root.z, root.heading, root.y, root.sense = (
            node.x,
            node.z,
            node.heading,
            node.bottom,
            node.sense,
        )
    root.curvature = root.cost = root.estimate = 0.0
    root.depth = max(search.start - driver.guest.tail, 0)
    root.spot = search.beyond
    set_node(car, scratch.nodes[0], pose_of(root), root.y, 0.0)
    visited = scratch.visited[: min(len(scratch.visited), 1 << (2 + int(math.log2(search.visits))))]
    visited[:] = 0
    scratch.heap[0], scratch.heap[1], count, visits = 1, 0, 1, 0
    while scratch.heap[0] and visits < search.visits:
        number = _pop(scratch)
        state, cell = states[number], _cell(car, visited, states[number], search.step)
        if visited[cell[0]] or (
            number and not _is_free(driver, roads, around, search, clear_of, scratch, state)
        ):
            continue
        visited[cell[0]], visits = cell[1], visits + 1
        is_goal = state.estimate == 0 if len(clear_of) else _joins_line(driver, around, search, state)
        if is_goal and number:
            _take(driver, search, states, number, len(clear_of) > 0)
            return True
        near = scratch.near[: _list_near(driver.car, state, clear_of, scratch.near)]
        for sense in (1, -1) if state.depth < WINDOW - 20 else (0, 0):
            for share in _STEERING:
                onward = states[count]
                _extend(car, state, onward, share * tightest(car), sense * search.step)
                if (sense > 0 or (sense < 0 and search.reverses)) and not visited[
                    _cell(car, visited, onward, search.step)[0]
                ]:
                    onward.parent = number
                    _estimate(driver, search, near, len(clear_of) > 0, onward)
                    _push(scratch, count)
                    count += 1
    return False


@kernel
def _list_near(car: Record, state: Record, boxes: Records, room: Records) -> int:
    """Those that the car could overlap a step on. Returns how many they are."""
    count = 0
    for i in range(len(boxes)):
        reach = car.spec.length / 2 + boxes[i].half_length + 3.0
        if abs(boxes[i].x - state.x) < reach and abs(boxes[i].z - state.z) < reach and count < len(room):
            room[count] = boxes[i]
            count += 1
    return count


@kernel
def _extend(car: Record, state: Record, onward: Record, curvature: float, metres: float) -> None:
    onward.x, onward.z, onward.heading = rolled(car, pose_of(state), curvature, metres)
    onward.y, onward.curvature, onward.depth = state.y, curvature, state.depth + 1
    onward.sense = 1 if metres > 0 else -1
    onward.cost = state.cost + abs(metres) * (1.0 if metres > 0 else _REVERSE_COST)
    if onward.sense * state.sense < 0:
        onward.cost += _GEAR_COST
    else:
        onward.cost += _STEERING_COST * abs(curvature - state.curvature) / car.tightest


@kernel
def _estimate(driver: Driver, search: Attempt, clear_of: Records, is_refuge: bool, state: Record) -> None:
    if is_refuge:
        state.estimate = _metres_to_clear(body_at(driver.car, pose_of(state), state.y, _REFUGE_GAP), clear_of)
        askew = abs(wrap_angle(state.heading - driver.car.heading)) - search.askew
        state.estimate += _ASKEW_COST * max(askew, 0.0)
        return
    state.estimate = math.inf
    for spot in range(search.beyond, min(search.beyond + _JOINS, driver.trip.points)):
        point = driver.line[spot]
        distance = math.sqrt((point.x - state.x) ** 2 + (point.z - state.z) ** 2 + (point.y - state.y) ** 2)
        if distance < state.estimate:
            turn = abs(wrap_angle(point.heading - state.heading)) / driver.car.tightest
            metres = max(distance, turn) + 0.3 * min(distance, turn)
            if metres < state.estimate:
                state.estimate, state.spot = metres, spot


@kernel
def _metres_to_clear(box: Box, others: Records) -> float:
    """Mostly by how far its middle has to move aside, since turning out overlaps more at first."""
    most = 0.0
    for i in range(len(others)):
        other = others[i]
        x, z, depth = box.x - other.x, box.z - other.z, overlap_depth(box, other)
        if depth > 0:
            ahead, right = abs(x * other.sin - z * other.cos), abs(x * other.cos + z * other.sin)
            outside = max(ahead - other.half_length, right - other.half_width)
            most = max(most, 2 * max(box.half_width - outside, 0.0) + depth / 4)
    return most


@kernel
def _is_free(
    driver: Driver,
    roads: TrafficState,
    around: Surroundings,
    search: Attempt,
    clear_of: Records,
    scratch: Scratch,
    state: Record,
) -> bool:
    """It also sets the state's height. Only a driver who makes room minds those who could move away."""
    car, pose, root = driver.car, pose_of(state), scratch.states[0]
    is_taboo = math.hypot(pose.x - search.taboo[0], pose.z - search.taboo[1]) < search.taboo[2]
    if is_taboo or math.hypot(pose.x - root.x, pose.z - root.z) > search.reach:
        return False
    state.y, unpaved = stance(around.ground, car, pose, state.y, True)
    state.cost += _UNPAVED_COST * search.step * unpaved / 6
    arc = state.curvature, state.sense * search.step
    if math.isnan(state.y) or not has_room(around, car, pose, state.y, arc, search.margin, True):
        return False
    set_node(car, scratch.nodes[1], pose, state.y, abs(state.curvature) * search.step)
    return (
        not len(clear_of)
        or rival_at(roads, driver.slot, scratch.nodes[1], scratch.nodes[0], STANDING)[0] == NOBODY
    )


@kernel
def _joins_line(driver: Driver, around: Surroundings, search: Attempt, state: Record) -> bool:
    """Whether pursuing the line from there goes well for a while."""
    car, line, pose, spot, height = driver.car, driver.line, pose_of(state), int(state.spot), state.y
    ahead, right, askew = offsets(line[spot], pose)
    if max(abs(ahead), abs(right), abs(height - line[spot].y)) > _JOIN_ASIDE or abs(askew) > _JOIN_ASKEW:
        return False
    covered = 0.0
    while covered < _TRIAL:
        aside = aside_of(line[spot], pose)
        curvature, metres = pursue(driver, pose, spot, 0.0)
        if metres == 0:
            return bool(spot == driver.trip.points - 1)
        pose = rolled(car, pose, curvature, metres)
        spot, covered = nearest_point(driver, pose, spot), covered + metres
        height = stance(around.ground, car, pose, height, aside > _JOIN_ASIDE / 2)[0]
        if math.isnan(height) or has_lost(line[spot], pose, aside):
            return False
        if not has_room(around, car, pose, height, (curvature, metres), search.margin, True):
            return False
    return True


@kernel
def _take(driver: Driver, search: Attempt, states: Records, last: int, is_refuge: bool) -> None:
    spot = driver.path[driver.guest.tail].spot
    if search.start == FROM_THE_CAR:
        begin_path(driver)
        driver.path[0].spot = spot
    else:
        cut_path(driver, search.start)
    driver.trip.margin, driver.trip.rush = search.margin, 0.0
    swing = driver.car.spec.steering_lock * (1.1 if search.margin > _ROOMY else 0.5)
    # Turn the chain of parents round.
    number, onward = last, 0
    while number:
        parent, states[number].parent = int(states[number].parent), onward
        number, onward = parent, number
    while onward:
        state = states[onward]
        node = add_node(driver, pose_of(state), state.y, (state.curvature, state.sense * search.step), swing)
        node.speed, node.is_planned = min(node.speed, _SPEED), True
        onward = int(state.parent)
    node, driver.trip.checked = driver.path[driver.trip.traced], driver.trip.traced
    if is_refuge:
        node.can_stop, driver.trip.ending = True, REFUGE
    else:
        node.spot, end = states[last].spot, node.along + _TRIAL
        # The trial is part of the manoeuvre.
        while driver.path[driver.trip.traced].along < end and trace_to(driver, driver.trip.traced + 1):
            driver.path[driver.trip.traced].is_planned, driver.trip.checked = True, driver.trip.traced


@kernel
def _cell(car: Record, visited: Ints, state: Record, step: float) -> tuple[int, int]:
    """Where a state's cell is in the table, or would be, and its key. Any step leaves its cell."""
    side, sector = 0.65 * step, 0.28 * step * car.tightest
    key = math.floor(state.x / side) * 1_000_003 + math.floor(state.z / side)
    key = 2 * (2 * (key * 4099 + math.floor(state.heading / sector + 0.5)) + (state.sense > 0)) + 1
    place = (key % 2_147_483_629 * 1_103_515_245 >> 12) & (len(visited) - 1)
    while visited[place] and visited[place] != key:
        place = (place + 1) & (len(visited) - 1)
    return place, key


@kernel
def _priority(scratch: Scratch, place: int) -> float:
    state = scratch.states[scratch.heap[place]]
    return float(state.cost + _GREED * state.estimate)


@kernel
def _push(scratch: Scratch, number: int) -> None:
    heap = scratch.heap
    heap[0] += 1
    place = int(heap[0])
    heap[place] = number
    while place > 1 and _priority(scratch, place) < _priority(scratch, place // 2):
        heap[place], heap[place // 2] = heap[place // 2], heap[place]
        place //= 2


@kernel
def _pop(scratch: Scratch) -> int:
    heap, place = scratch.heap, 1
    first, heap[1] = int(heap[1]), heap[heap[0]]
    heap[0] -= 1
    while 2 * place <= heap[0]:
        child = 2 * place
        child += child < heap[0] and _priority(scratch, child + 1) < _priority(scratch, child)
        if _priority(scratch, child) >= _priority(scratch, place):
            break
        heap[place], heap[child] = heap[child], heap[place]
        place = child
    return first
