"""How an ambient car drives its claims: Krauss's safe speed, behind cars, bodies, bends and its stop."""

import math

from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS, to_body, wrap_angle
from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way, move_box
from sim.physics.totals import touch_box
from sim.traffic.claims import (
    HARDEST_BRAKING,
    NODE_RADIUS,
    ROOM_TO_PULL_OUT,
    SAME_WAY,
    SIDE_GAP,
    THINKING_STEPS,
    THINKING_TIME,
    TrafficState,
    claim_next_stop,
    claim_of,
    first_obstructed,
    gap_to_line,
    has_obstacles,
    index_claim,
    index_claims,
    index_stop,
    is_claimed,
    is_node_obstructed,
    list_wishers,
    node_of,
    rival,
)
from sim.traffic.detours import change_lane, pass_obstacle
from sim.traffic.guests import PATH, guest_rival
from sim.traffic.retreating import retreat_from_obstacles
from sim.traffic.stop_lines import ROLLING, SHORT_OF_LINE, is_too_late
from sim.traffic.tramways import tram_hold
from sim.traffic.yielding import gap_to_people, is_left_to_people
from terrain.arrays import Record
from terrain.kernels.jit import kernel, late_kernel
from terrain.sampling.boxes import Box, overlaps, upright
from terrain.sampling.stop_lines import STOP

# In m/s², and the seconds that are kept behind a leader.
ACCELERATION, BRAKING, HEADWAY = 2.0, 2.5, 1.0
# A car has to get right to its stop to free the nodes behind it, so it never creeps slower, in m/s.
CREEP = 0.6
# Behind a body it comes ever nearer to a stop.
_STANDSTILL = 0.05
# Claims reach this many seconds and metres beyond the braking distance.
_FORESIGHT, LEAST_CLAIM = 2.5, 8.0
# After five seconds at a standstill a driver thinks of another way, and after three times that pushes in.
_PATIENCE = round(5.0 / THINKING_TIME)
IMPATIENT = 3 * _PATIENCE
# The metres that are kept before a body, and the seconds for which its path is foreseen.
BODY_GAP, BODY_FORESIGHT = 1.5, 2.0
# Behind a vehicle that is steered by hand, which may be left where it stops, these metres are room to pass.
_VEHICLE_GAP = 4.5
# What is this many metres above or below a car, and this share of its distance more, is on another level.
_OTHER_LEVEL, _STEEPEST = 2.5, 0.25
# What is wider than this many metres is no person.
_WIDEST_PERSON = 1.0


@late_kernel
def step_traffic(
    roads: TrafficState, boxes: Broadphase, bodies: int, step: int, last: int, dt: float
) -> None:
    """The first `bodies` boxes are those of full vehicles and walkers, and the cars' own follow.

    A car that watches no body is posed only before drivers think, and in the `last` step of a run.
    """
    slots = len(roads.cars)
    if step % THINKING_STEPS == 0:
        if step % UPKEEP_STEPS == 0 and has_obstacles(roads):
            retreat_from_obstacles(roads)
        index_claims(roads)
        list_wishers(roads)
        for slot in range(slots):
            roads.cars[slot].is_impatient = roads.cars[slot].waited > IMPATIENT
        # Those who have waited long come first, and each time another, so that none always loses a stop.
        for turn in range(2 * slots):
            slot = (turn + step * 7919) % slots
            if roads.cars[slot].serial and roads.cars[slot].is_impatient == (turn < slots):
                _think(roads, slot, boxes, bodies, step / STEPS_PER_SECOND)
    is_seen = step == last or (step + 1) % THINKING_STEPS == 0
    for slot in range(slots):
        car = roads.cars[slot]
        if car.serial:
            tail = car.tail
            _drive(roads, slot, boxes, bodies + slot, is_seen, dt)
            if car.tail != tail or step % THINKING_STEPS == 0:
                node = node_of(roads, slot, car.tail)
                car.serial *= node.first != node.last


@kernel
def ambient_box(car: Record) -> Box:
    return upright(car.x, car.y, car.z, car.heading, (car.length, car.width, car.height))


@kernel
def enter_traffic(roads: TrafficState, slot: int, number: int, boxes: Broadphase) -> bool:
    """Stand a slot's car at a stop, unless another has claimed it or something is there."""
    car, node, claim = roads.cars[slot], roads.network.nodes[number], claim_of(roads, slot, 0)
    box = upright(node.x, node.bottom, node.z, node.heading, (2 * car.length, car.width, car.height))
    is_taken = is_claimed(roads, slot, node, roads.tally[0] + 1, False)
    if (
        tram_hold(roads.trams, node, False)
        or is_taken
        or is_left_to_people(roads, box)
        or is_node_obstructed(roads, car, node)
        or box_in_the_way(boxes, box, NO_BOX, False) != NO_BOX
    ):
        return False
    claim.node, claim.along, claim.sweep = number, 0.0, 0.0
    if has_obstacles(roads) and first_obstructed(roads, slot, ROOM_TO_PULL_OUT) > 0:
        return False
    roads.tally[0] += 1
    claim.order = roads.tally[0]
    index_claim(roads, slot, 0)
    index_stop(roads, slot)
    take_pose(roads, slot)
    return True


@kernel
def take_pose(roads: TrafficState, slot: int) -> None:
    """Between the two nodes that the car is at."""
    car = roads.cars[slot]
    onward = min(car.tail + 1, car.head)
    start, end = claim_of(roads, slot, car.tail).along, claim_of(roads, slot, onward).along
    a, b = node_of(roads, slot, car.tail), node_of(roads, slot, onward)
    span = max(end - start, 1e-9)
    share = (car.along - start) / span
    car.x, car.z = a.x + (b.x - a.x) * share, a.z + (b.z - a.z) * share
    car.y = a.bottom + (b.bottom - a.bottom) * share
    car.heading = a.heading + wrap_angle(b.heading - a.heading) * share
    car.pitch, car.roll = a.pitch + (b.pitch - a.pitch) * share, a.roll + (b.roll - a.roll) * share
    car.vx, car.vz = (b.x - a.x) / span * car.speed, (b.z - a.z) / span * car.speed
    car.vy = (b.bottom - a.bottom) / span * car.speed


@kernel
def sight_of(car: Record, body_speed: float, seconds: float) -> float:
    """How far from where it is now a driver may look out for a body within some seconds."""
    speed = car.speed + ACCELERATION * (seconds + THINKING_TIME)
    return float(look_ahead(speed) + LEAST_CLAIM + speed * seconds + car.length + BODY_FORESIGHT * body_speed)


@kernel
def look_ahead(speed: float) -> float:
    return speed * (speed / (2 * BRAKING) + _FORESIGHT)


@kernel
def _think(roads: TrafficState, slot: int, boxes: Broadphase, bodies: int, time: float) -> None:
    car = roads.cars[slot]
    car.is_held = False
    wanted = car.along + look_ahead(car.speed) + LEAST_CLAIM
    while claim_of(roads, slot, car.head).along < wanted and (
        change_lane(roads, slot) or claim_next_stop(roads, slot, time) or pass_obstacle(roads, slot, time)
    ):
        pass
    car.waited = car.waited + 1 if car.speed < _STANDSTILL else 0
    car.turn_seed += car.waited % _PATIENCE == _PATIENCE - 1
    speed = _speed_for_road(roads, slot, car.speed + ACCELERATION * THINKING_TIME)
    speed = min(speed, max(_speed_behind_claims(roads, slot), CREEP))
    speed = min(speed, _speed_before_lines(roads, slot, time))
    speed = min(speed, safe_speed(gap_to_people(roads, slot, False, car.speed), 0.0, THINKING_TIME))
    car.is_watchful = False
    for i in range(bodies):
        body = boxes.records[i]
        reach = wanted - car.along + body.half_length + body.half_width + car.length
        apart = max(abs(body.x - car.x), abs(body.z - car.z))
        # The root is slow, and most are too far for it to matter.
        if body.parked or apart > reach + BODY_FORESIGHT * (abs(body.vx) + abs(body.vz)) + 1.0:
            continue
        is_level = max(body.bottom - car.y - car.height, car.y - body.top) < _OTHER_LEVEL + _STEEPEST * apart
        if is_level and apart < reach + BODY_FORESIGHT * math.hypot(body.vx, body.vz):
            car.is_watchful = True
            speed = min(speed, _speed_before_body(roads, slot, body))
    speed = max(speed, car.speed - HARDEST_BRAKING * THINKING_TIME)
    car.speed = speed if car.along < car.limit else 0.0


@kernel
def safe_speed(gap: float, leader: float, headway: float) -> float:
    """That from which a car can stop behind a leader who brakes as hard (Krauss, 1998)."""
    slack = BRAKING * headway
    return max(math.sqrt(max(slack**2 + leader**2 + 2 * BRAKING * gap, 0.0)) - slack, 0.0)


@kernel
def _speed_for_road(roads: TrafficState, slot: int, speed: float) -> float:
    """At most `speed`, and under the limit and the bends' speeds by the time that it gets to each node."""
    car = roads.cars[slot]
    square = speed**2
    for number in range(car.tail, car.head + 1):
        gap = claim_of(roads, slot, max(number - 1, car.tail)).along - car.along - car.speed * THINKING_TIME
        # It could stop before this one, and before all that follow.
        if 2 * BRAKING * gap > square:
            break
        limit = node_of(roads, slot, number).speed * car.speed_factor
        square = min(square, limit**2 + 2 * BRAKING * max(gap, 0.0))
    return min(speed, math.sqrt(square))


@kernel
def _speed_behind_claims(roads: TrafficState, slot: int) -> float:
    """Moves `clear` on, as far as no earlier claim is left."""
    car, other, guest = roads.cars[slot], NO_BOX, NO_BOX
    while car.clear < car.head:
        node, order = node_of(roads, slot, car.clear + 1), claim_of(roads, slot, car.clear + 1).order
        other = rival(roads, slot, node, order, False)
        guest = guest_rival(roads.guests, node, NODE_RADIUS, order)
        if other != NO_BOX or guest != NO_BOX:
            break
        car.clear += 1
    car.limit = claim_of(roads, slot, car.clear).along
    speed = safe_speed(claim_of(roads, slot, car.head).along - car.along, 0.0, THINKING_TIME)
    node, gap = node_of(roads, slot, min(car.clear + 1, car.head)), car.limit - car.along
    if other != NO_BOX:
        speed = min(speed, speed_behind_ambient(roads, other, node, gap))
    if guest != NO_BOX:
        speed = min(speed, speed_behind_guest(roads, guest, node, gap))
    return speed


@kernel
def _speed_before_lines(roads: TrafficState, slot: int, time: float) -> float:
    """For the stop lines that it has claimed its way across. It sets `limit` short of one that is closed."""
    car, speed = roads.cars[slot], math.inf
    for number in range(car.tail, min(car.last_line, car.head) + 1):
        node = node_of(roads, slot, number)
        gap = gap_to_line(roads, slot, number) if node.rule >= STOP else 0.0
        if gap > 0 and node.rule == STOP:
            speed = min(speed, safe_speed(gap, ROLLING, 0.0))
        elif gap > 0 and is_too_late(node, gap, car.speed, time):
            car.limit, car.is_held = min(car.limit, car.along + max(gap - SHORT_OF_LINE, 0.0)), True
            return min(speed, safe_speed(gap - SHORT_OF_LINE, 0.0, THINKING_TIME))
    return speed


@kernel
def speed_behind_ambient(roads: TrafficState, slot: int, node: Record, gap: float) -> float:
    """For one who has to wait for that car before a node, some metres on."""
    leader = roads.cars[slot]
    progress = leader.along - claim_of(roads, slot, leader.tail).along
    return _speed_behind(node, node_of(roads, slot, leader.tail), gap, progress, leader.speed)


@kernel
def speed_behind_guest(roads: TrafficState, slot: int, node: Record, gap: float) -> float:
    leader = roads.guests.cars[slot]
    tail = roads.guests.nodes[slot * PATH + leader.tail]
    return _speed_behind(node, tail, gap, leader.along - tail.along, max(leader.speed, 0.0))


@kernel
def _speed_behind(node: Record, tail: Record, gap: float, progress: float, speed: float) -> float:
    if overlaps(node, tail) and node.sin * tail.sin + node.cos * tail.cos > SAME_WAY:
        return safe_speed(gap + progress, speed, HEADWAY)
    return safe_speed(gap, 0.0, THINKING_TIME)


@kernel
def foreseen(body: Record) -> Box:
    """The room that a body is about to take."""
    reach, heading = math.hypot(body.vx, body.vz) * BODY_FORESIGHT, math.atan2(body.vx, -body.vz)
    size = reach + 2 * body.half_length, 2 * body.half_width, body.top - body.bottom
    ahead = BODY_FORESIGHT / 2
    return upright(body.x + body.vx * ahead, body.bottom, body.z + body.vz * ahead, heading, size)


@kernel
def _speed_before_body(roads: TrafficState, slot: int, body: Record) -> float:
    """A body that crosses is also given the room that it is about to take, if the car can still stop."""
    car, speed, path = roads.cars[slot], math.hypot(body.vx, body.vz), foreseen(body)
    for number in range(car.tail + 1, car.clear + 1):
        node = node_of(roads, slot, number)
        size = car.length, car.width + 2 * SIDE_GAP, car.height
        box = upright(node.x, node.bottom, node.z, node.heading, size)
        gap = claim_of(roads, slot, number - 1).along - car.along - BODY_GAP
        away = body.vx * node.sin - body.vz * node.cos
        if overlaps(box, body):
            if _may_be_left(roads, node, body):
                ahead = to_body(node.heading, body.x - node.x, body.z - node.z)[0] - body.half_length
                bumpers = claim_of(roads, slot, number).along + ahead - car.along - car.length / 2
                gap = min(gap, bumpers - _VEHICLE_GAP)
            return safe_speed(gap, max(away, 0.0), HEADWAY)
        is_crossing = abs(away) < SAME_WAY * speed and gap > car.speed**2 / (4 * BRAKING)
        if is_crossing and overlaps(box, path):
            return max(safe_speed(gap, 0.0, THINKING_TIME), car.speed - 2 * BRAKING * THINKING_TIME)
    return math.inf


@kernel
def _may_be_left(roads: TrafficState, node: Record, body: Record) -> bool:
    """Whether a body is a vehicle along the lane that no autopilot drives."""
    is_along = abs(node.sin * body.sin + node.cos * body.cos) > SAME_WAY
    is_vehicle = 2 * body.half_width > _WIDEST_PERSON
    return bool(is_along and is_vehicle and guest_rival(roads.guests, body, NODE_RADIUS, 0) == NO_BOX)


@kernel
def _drive(roads: TrafficState, slot: int, boxes: Broadphase, box: int, is_seen: bool, dt: float) -> None:
    car = roads.cars[slot]
    along, tail = car.along, car.tail
    car.along = min(along + car.speed * dt, car.limit)
    while car.tail < car.head and claim_of(roads, slot, car.tail + 1).along <= car.along:
        car.tail += 1
    if is_seen or car.is_watchful:
        take_pose(roads, slot)
    if car.is_watchful:
        # A body may have cut in since the driver last looked.
        other = box_in_the_way(boxes, ambient_box(car), box, False)
        if other != NO_BOX:
            touch_box(boxes, other)
            car.along, car.tail, car.speed = along, tail, 0.0
            take_pose(roads, slot)
        move_box(boxes.records[box], ambient_box(car), car.vx, car.vz)
