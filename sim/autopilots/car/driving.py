"""One round of all drivers. Each looks its path over, claims it, and drives as fast as is safe."""

import math

from sim.autopilots.car.clearance import body_at, has_room, stance
from sim.autopilots.car.right_of_way import (
    claim_onward,
    index_all,
    speed_behind_claims,
    stopping_speed,
)
from sim.autopilots.car.state import (
    AT_END,
    HELD_UP,
    LOST,
    NOBODY,
    NOTHING,
    OBSTACLE,
    OPEN,
    STRAYED,
    STUCK,
    WINDOW,
    Driver,
    DriverTable,
    Surroundings,
    driver_at,
    easy_grip,
)
from sim.autopilots.car.steering import locate, work_controls
from sim.autopilots.car.stop_lines import line_ahead
from sim.autopilots.car.tracing import offsets, pose_of, rolled, trace_to
from sim.physics.broadphase import NO_BOX
from sim.traffic.claims import SAME_WAY, THINKING_TIME, TrafficState
from sim.traffic.following import (
    ACCELERATION,
    BODY_FORESIGHT,
    BODY_GAP,
    BRAKING,
    HEADWAY,
    IMPATIENT,
    LEAST_CLAIM,
    foreseen,
    look_ahead,
    safe_speed,
)
from sim.traffic.guests import PATH
from sim.traffic.pedestrian_state import list_in_road
from sim.traffic.retreating import runs_into
from sim.traffic.stop_lines import ROLLING, SHORT_OF_LINE, is_too_late
from sim.traffic.yielding import gap_to_people
from terrain.arrays import Record, Records
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import overlaps
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import Ground, missing_tile
from terrain.sampling.stop_lines import STOP

# A driver looks its path over for this many metres beyond its braking distance, and keeps the second clear.
_FORESIGHT, MARGIN = 45.0, 0.12
# What a plan has left room for seems this many metres nearer at most.
_PLAY = 0.04
# What it looks at lies within this many metres more.
_ELBOW_ROOM = 25.0
# This many metres beside its lane, the ground may be anything.
_OFF_LANE = 0.6
# It has strayed this many metres or radians from its path.
_STRAYED_ASIDE, _STRAYED_ASKEW = 0.6, 0.35
# It stops this many metres behind what stands, so that it can pull out, and does so after these seconds.
_ROOM_TO_PASS, _PASSING_PATIENCE = 6.0, 3.0
# It asks to be let go first once it has waited the first of these seconds, and until the second.
_WISH_PATIENCE, _WISH_CYCLE = 12.0, 45.0
# Seconds of getting nowhere.
_STUCK_AFTER = 2.0
STANDSTILL = 0.3


@kernel
def find_missing_ground(drivers: DriverTable, ground: Ground) -> bool:
    """Whether any driver is `missing` a tile that it could look at."""
    found = False
    for slot in range(len(drivers.trips)):
        trip = drivers.trips[slot]
        trip.missing = NO_TILE
        if drivers.guests.cars[slot].is_claiming:
            car = drivers.cars[trip.row]
            trip.missing = missing_tile(ground, car.x, car.z, _sight(car) + _ELBOW_ROOM)
            found |= trip.missing != NO_TILE
    return found


@kernel
def drive_all(
    drivers: DriverTable, roads: TrafficState, around: Surroundings, seen: Records, bodies: int, time: float
) -> bool:
    """`around.standing` comes with a box for everything, and so many of those are bodies.

    `seen` is room for them. Returns whether any driver has a `need`.
    """
    trips, guests, has_wishes = drivers.trips, drivers.guests.cars, False
    for slot in range(len(trips)):
        trip = trips[slot]
        trip.need, trip.blocker, trip.obstacle, trip.waits_for_claim = NOTHING, NOBODY, NO_BOX, False
        trip.is_first = trip.has_retreated or trip.waited > IMPATIENT * THINKING_TIME
        if guests[slot].is_claiming:
            driver = driver_at(drivers, slot)
            locate(driver)
            _drop_passed(driver)
            has_wishes |= _make_wish(driver)
            around.standing.records[driver.car.box].top = -math.inf
    index_all(drivers, roads)
    list_in_road(roads.pedestrians)
    seen = seen[: _sort_out(around, seen, bodies, bodies + len(roads.cars))]
    has_needs = False
    for is_first in (True, False):
        for slot in range(len(trips)):
            if trips[slot].is_first == is_first and guests[slot].is_claiming:
                driver = driver_at(drivers, slot)
                _drive(driver, roads, around, seen, has_wishes and not guests[slot].wish, time)
                has_needs |= trips[slot].need != NOTHING
    return has_needs


@kernel
def _sight(car: Record) -> float:
    return float(car.speed**2 / (2 * easy_grip(car)) + _FORESIGHT)


@kernel
def _drop_passed(driver: Driver) -> None:
    trip, guest, path, passed = driver.trip, driver.guest, driver.path, driver.guest.tail
    if passed + WINDOW + 2 >= PATH:
        for number in range(passed, trip.traced + 1):
            path[number - passed] = path[number]
        guest.tail, guest.clear, guest.head = 0, guest.clear - passed, guest.head - passed
        trip.traced, trip.checked = trip.traced - passed, trip.checked - passed


@kernel
def _make_wish(driver: Driver) -> bool:
    """Only now and then, since those who grant it may be holding up whoever is in the way."""
    trip, guest = driver.trip, driver.guest
    is_on = guest.tail == guest.head and trip.waited % _WISH_CYCLE > _WISH_PATIENCE
    # One in a queue waits for the very next node, and has its turn anyway.
    guest.wish = min(trip.wish, trip.traced - guest.head) if is_on and trip.wish > 2 else 0
    trip.wish = 0
    return bool(guest.wish > 0)


@kernel
def _sort_out(around: Surroundings, seen: Records, bodies: int, boxes: int) -> int:
    """List the bodies that neither claim nor are parked, and hide all boxes but those of standing ones."""
    count = 0
    for index in range(boxes):
        box = around.standing.records[index]
        if index < bodies and box.top > box.bottom and not box.parked:
            seen[count] = box
            count += 1
        if index >= bodies or math.hypot(box.vx, box.vz) > STANDSTILL:
            box.top = -math.inf
    return count


@kernel
def _drive(
    driver: Driver, roads: TrafficState, around: Surroundings, seen: Records, is_polite: bool, time: float
) -> None:
    trip, guest, car, path = driver.trip, driver.guest, driver.car, driver.path
    errors, now = locate(driver), abs(car.speed)
    if trip.missing == NO_TILE:
        _look_over(driver, around)
    wanted = guest.along + look_ahead(now) + LEAST_CLAIM
    while path[guest.head].along < wanted and claim_onward(roads, driver, is_polite, time):
        pass
    speed = _speed_for_path(driver, max(guest.speed, 0.0) + ACCELERATION * THINKING_TIME)
    speed = speed_behind_claims(roads, driver, min(speed, _speed_for_stop_lines(driver, wanted, time)))
    speed = min(speed, stopping_speed(gap_to_people(roads, driver.slot, True, now), easy_grip(car)))
    for i in range(len(seen)):
        reach = path[trip.checked].along - guest.along + seen[i].half_length + car.spec.length
        reach += seen[i].half_width + BODY_FORESIGHT * (abs(seen[i].vx) + abs(seen[i].vz))
        if abs(seen[i].x - car.x) < reach and abs(seen[i].z - car.z) < reach:
            speed = min(speed, _speed_before_body(driver, seen[i]))
    trip.holding = max(trip.holding - THINKING_TIME, 0.0)
    is_moving_off = work_controls(driver, errors, 0.0 if trip.holding and trip.obstacle != NO_BOX else speed)
    if car.waiting or trip.missing != NO_TILE:
        return
    is_standing = now < STANDSTILL / 3
    trip.waited = trip.waited + THINKING_TIME if is_standing else 0.0
    trip.stuck = trip.stuck + THINKING_TIME if is_standing and is_moving_off else 0.0
    is_pushed_back = guest.along < path[guest.tail].along - 2 * _STRAYED_ASIDE
    is_past = guest.along > path[guest.clear].along + 2 * _STRAYED_ASIDE
    if abs(errors[0]) > _STRAYED_ASIDE or abs(errors[1]) > _STRAYED_ASKEW or is_pushed_back or is_past:
        trip.need = STRAYED
    elif trip.stuck > _STUCK_AFTER:
        trip.need = STUCK
    elif trip.need == NOTHING and car.speed == 0 and guest.tail == trip.traced and trip.ending != OPEN:
        trip.need = AT_END
    elif trip.need == NOTHING and trip.obstacle != NO_BOX and trip.waited > _PASSING_PATIENCE:
        # Not while another stands in between.
        is_next = trip.blocker == NOBODY or path[guest.clear].along - guest.along > trip.gap - 2.5
        is_held = is_next and trip.gap < _ROOM_TO_PASS + 1.0
        trip.need = HELD_UP if is_held and not trip.holding else NOTHING


@kernel
def _look_over(driver: Driver, around: Surroundings) -> None:
    trip, path = driver.trip, driver.path
    farthest = driver.guest.along + _sight(driver.car)
    while path[trip.checked].along < farthest:
        if not trace_to(driver, trip.checked + 1):
            trip.need = OBSTACLE if trip.ending == LOST else NOTHING
            return
        if not is_passable(driver, around, trip.checked + 1, MARGIN):
            trip.need = OBSTACLE
            return
        trip.checked += 1


@kernel
def is_passable(driver: Driver, around: Surroundings, number: int, margin: float) -> bool:
    """Of a traced node. In its lane a driver waits behind bodies, and beside that it steers round them."""
    node, car = driver.path[number], driver.car
    point, pose = driver.line[node.spot], pose_of(node)
    is_rough = abs(offsets(point, pose)[1]) > _OFF_LANE
    near = driver.path[number - 1].bottom if is_rough else node.bottom
    height = stance(around.ground, car, pose, near, is_rough)[0]
    if math.isnan(height):
        return False
    node.bottom, node.top = height, height + node.top - node.bottom
    arc = node.curvature, node.along - driver.path[number - 1].along
    return has_room(around, car, pose, height, arc, margin, node.is_planned or point.shift != 0)


@kernel
def _speed_for_path(driver: Driver, speed: float) -> float:
    """Under each node's speed by the time that it gets there, and to a stop where it has to."""
    guest, path, braking = driver.guest, driver.path, easy_grip(driver.car)
    last = max(min(guest.head, driver.trip.checked), guest.tail)
    for number in range(guest.tail + 1, last + 1):
        node = path[number]
        gap = max(path[number - 1].along - guest.along - speed * THINKING_TIME, 0.0)
        if 2 * braking * (gap - speed) > speed**2:
            return speed
        if node.halts and number > guest.tail + 1:
            last = number - 1
            break
        # Too fast already, it slows firmly but does not stand on the brakes.
        allowed = math.sqrt(node.speed**2 + 2 * braking * gap)
        speed = min(speed, max(allowed, guest.speed - 2 * braking * THINKING_TIME))
    return min(speed, stopping_speed(path[last].along - guest.along, braking)) if last > guest.tail else 0.0


@kernel
def _speed_for_stop_lines(driver: Driver, until: float, time: float) -> float:
    """For the stop lines that it has claimed its way across."""
    guest, speed = driver.guest, math.inf
    until = min(until, driver.path[guest.head].along + SHORT_OF_LINE)
    spot, along = line_ahead(driver, guest.tail, guest.along, until)
    while spot >= 0:
        hold, gap = driver.line[spot], along - guest.along
        if hold.rule == STOP:
            speed = min(speed, math.sqrt(ROLLING**2 + 2 * easy_grip(driver.car) * gap))
        elif is_too_late(hold, gap, guest.speed, time):
            return min(speed, stopping_speed(gap - SHORT_OF_LINE, easy_grip(driver.car)))
        spot, along = line_ahead(driver, guest.tail, along, until)
    return speed


@kernel
def _gap_to(driver: Driver, body: Record) -> float:
    """The metres along the path before it runs into a body, which are infinite if it does not."""
    guest, path = driver.guest, driver.path
    for number in range(guest.tail + 1, driver.trip.checked + 1):
        node = path[number]
        if runs_into(node, path[guest.tail], body) and (not node.is_planned or _grazes(driver, number, body)):
            return float(path[number - 1].along - guest.along)
    return math.inf


@kernel
def _grazes(driver: Driver, number: int, body: Record) -> bool:
    """On the way to a node that may have been planned close by the body."""
    car, node, margin = driver.car, driver.path[number], min(driver.trip.margin, MARGIN) - _PLAY
    own, metres = body_at(car, pose_of(car), car.y, margin), node.along - driver.path[number - 1].along
    for share in (0.0, 0.25, 0.5, 0.75):
        pose = rolled(car, pose_of(node), node.curvature, -node.sense * share * metres)
        if runs_into(body_at(car, pose, node.bottom, margin), own, body):
            return True
    return False


@kernel
def _speed_before_body(driver: Driver, body: Record) -> float:
    """A body that crosses is also given the room that it is about to take, if the car can still stop."""
    trip, guest, path = driver.trip, driver.guest, driver.path
    speed, gap = math.hypot(body.vx, body.vz), _gap_to(driver, body)
    if speed <= STANDSTILL:
        if gap == math.inf:
            return math.inf
        if trip.obstacle == NO_BOX or gap < trip.gap:
            trip.obstacle, trip.gap = body.owner, gap
        return stopping_speed(gap - _ROOM_TO_PASS, easy_grip(driver.car))
    room = foreseen(body)
    for number in range(guest.tail + 1, trip.checked + 1):
        node, ahead = path[number], path[number - 1].along - guest.along
        away = (body.vx * node.sin - body.vz * node.cos) * node.sense
        if ahead >= gap:
            # One that comes head-on has to stop in its half of the gap.
            gap = gap / 2 if away < -SAME_WAY * speed else gap
            return safe_speed(gap - BODY_GAP, max(away, 0.0), HEADWAY)
        is_crossing = abs(away) < SAME_WAY * speed and ahead - BODY_GAP > guest.speed**2 / (4 * BRAKING)
        if is_crossing and overlaps(node, room):
            slower = guest.speed - 2 * BRAKING * THINKING_TIME
            return float(max(safe_speed(ahead - BODY_GAP, 0.0, THINKING_TIME), slower))
    return math.inf
