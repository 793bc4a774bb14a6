"""From a line to a path: a model of the car pursues the line, so the real one can steer all of the result."""

import math
from typing import NamedTuple

from sim.autopilots.car.state import GOAL, LOST, OPEN, WINDOW, Driver, easy_grip, hard_grip
from sim.physics.body import clamp, to_body, to_frame, wrap_angle
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.traffic_tile import LEVEL_HEIGHT

# A path leaves this share of the lock unused, for the driver's corrections.
_SPARE_LOCK = 0.06
# The model aims this many seconds ahead, at least these metres, and this many times as far as it is aside.
_AIM_TIME, _NEAREST_AIM, _MERGING = 0.7, 2.6, 2.5
# Metres between nodes, in bends and elsewhere. A bend has at least this curvature.
_SHORT_STEP, _LONG_STEP, _BEND = 1.0, 2.0, 0.03
# It has lost its line this many metres aside, or radians askew. A car may start farther off.
_FARTHEST_ASIDE, _MOST_ASKEW, _FARTHEST_START = 2.2, 1.2, 6.0
# Within these metres and radians it is in its lane.
_IN_LANE, _ALIGNED = 0.3, 0.15
# Points are looked through so far ahead, and so many must be known beyond those.
_NEAR_POINTS, _AIMED_POINTS = 5, 20
# The metres that a node's box adds to the car's ends and sides, and to its sides for each radian of a turn.
_END_GAP, _SIDE_GAP, _SWEEP = 0.3, 0.08, 0.9
# In m/s: the least that a path asks for, and the most in reverse and beside the lane.
_CRAWL, _REVERSING, _PASSING = 0.7, 2.0, 8.0
# The wheel is turned within this many metres.
_STEERING_DISTANCE = 0.5


class CarPose(NamedTuple):
    x: float
    z: float
    heading: float


@kernel
def pose_of(record: Record) -> CarPose:
    return CarPose(record.x, record.z, record.heading)


@kernel
def tightest(car: Record) -> float:
    return float(car.tightest * (1.0 - _SPARE_LOCK))


@kernel
def rolled(car: Record, pose: CarPose, curvature: float, metres: float) -> CarPose:
    """Where the car's middle gets to as its rear axle runs along an arc."""
    turn, half = curvature * metres, car.spec.wheelbase / 2
    x, z = to_frame(pose.heading + turn / 2, metres * (1.0 - turn**2 / 24), 2 * half * math.sin(turn / 2))
    return CarPose(pose.x + x, pose.z + z, wrap_angle(pose.heading + turn))


@kernel
def offsets(point: Record, pose: CarPose) -> tuple[float, float, float]:
    """How far a pose is ahead of a point of a line and to its right, and how far it is turned."""
    ahead, right = to_body(point.heading, pose.x - point.x, pose.z - point.z)
    return ahead, right, wrap_angle(pose.heading - point.heading)


@kernel
def nearest_point(driver: Driver, pose: CarPose, first: int) -> int:
    line, best, least = driver.line, first, math.inf
    for spot in range(first, min(first + _NEAR_POINTS, driver.trip.points)):
        square = (line[spot].x - pose.x) ** 2 + (line[spot].z - pose.z) ** 2
        if square < least:
            best, least = spot, square
        if line[spot].turns_back:
            break
    return best


@kernel
def pursue(driver: Driver, pose: CarPose, spot: int, rush: float) -> tuple[float, float]:
    """The curvature and length of the next step, by pure pursuit. The length is zero at the line's end.

    `rush` is the square of the least speed that the car can have here.
    """
    line, car, last = driver.line, driver.car, driver.trip.points - 1
    ahead, right, _ = offsets(line[spot], pose)
    least = max(_NEAREST_AIM, _MERGING * abs(right - line[spot].shift), _AIM_TIME * math.sqrt(rush))
    covered, reach, length = -ahead, max(least, _AIM_TIME * line[spot].speed), math.inf
    while True:
        point = line[spot]
        if spot == last or point.turns_back:
            (x, z), length = to_frame(point.heading, max(reach - covered, 0.0), point.shift), covered
            break
        onward = line[spot + 1]
        step = max(math.hypot(onward.x - point.x, onward.z - point.z), 1e-6)
        reach = max(least, covered, min(reach, _AIM_TIME * onward.speed))
        if covered + step >= reach:
            share = (reach - covered) / step
            x, z = to_frame(point.heading, 0.0, point.shift + (onward.shift - point.shift) * share)
            x, z = x + (onward.x - point.x) * share, z + (onward.z - point.z) * share
            break
        spot, covered = spot + 1, covered + step
    ahead, right = to_body(pose.heading, point.x + x - pose.x, point.z + z - pose.z)
    most = min(tightest(car), hard_grip(car) / max(rush, 1e-6))
    ahead = max(ahead, 0.0)
    curvature = clamp(2 * right / (ahead * (ahead + car.spec.wheelbase) + right**2 + 1e-9), -most, most)
    step = _SHORT_STEP if abs(curvature) > _BEND or reach < 2 * _LONG_STEP else _LONG_STEP
    return curvature, 0.0 if length < _END_GAP else min(step, length)


@kernel
def has_lost(point: Record, pose: CarPose, before: float) -> bool:
    """`before` is how far aside it was a step ago. One that is on its way back has not."""
    _, right, askew = offsets(point, pose)
    aside = abs(right - point.shift)
    is_wide = aside > _FARTHEST_ASIDE and (aside > before or aside > _FARTHEST_START)
    return bool(is_wide or abs(askew) > _MOST_ASKEW)


@kernel
def aside_of(point: Record, pose: CarPose) -> float:
    return float(abs(offsets(point, pose)[1] - point.shift))


@kernel
def trace_to(driver: Driver, number: int) -> bool:
    """Whether the path has a node of that number, or could be traced so far."""
    trip, path, line = driver.trip, driver.path, driver.line
    while trip.traced < number:
        last = path[trip.traced]
        is_short = not trip.is_whole and last.spot + _AIMED_POINTS >= trip.points
        if trip.ending != OPEN or is_short or trip.traced >= driver.guest.tail + WINDOW:
            return False
        rush = max(trip.rush - hard_grip(driver.car) * last.along, 0.0)
        before = pose_of(last)
        curvature, metres = pursue(driver, before, last.spot, rush)
        pose = rolled(driver.car, before, curvature, metres)
        spot = nearest_point(driver, pose, last.spot)
        if has_lost(line[spot], pose, aside_of(line[last.spot], before)):
            trip.ending = LOST
        elif metres == 0:
            is_there = (
                spot > trip.points - _NEAR_POINTS
                and offsets(line[trip.points - 1], pose)[0] < _FARTHEST_START
            )
            trip.ending = GOAL if is_there else LOST
            last.can_stop |= is_there
        else:
            _mark(driver, add_node(driver, pose, line[spot].y, (curvature, metres), math.pi), spot)
    return True


@kernel
def _mark(driver: Driver, node: Record, spot: int) -> None:
    line, point = driver.line, driver.line[spot]
    ahead, right, askew = offsets(point, pose_of(node))
    beside = line[min(spot + 1, driver.trip.points - 1) if ahead > 0 else max(spot - 1, 0)]
    is_in_lane = abs(right) < _IN_LANE and abs(askew) < _ALIGNED
    node.can_stop = is_in_lane and point.can_stop and (beside.can_stop or ahead <= 0)
    node.can_wait, node.gives_way = is_in_lane and point.can_wait, point.gives_way
    node.speed = min(node.speed, point.speed, _PASSING if abs(point.shift) > 1 else math.inf)
    node.spot = spot


@kernel
def add_node(
    driver: Driver, pose: CarPose, height: float, arc: tuple[float, float], most_swing: float
) -> Record:
    """At the path's end, by an arc's curvature and length, which is negative in reverse.

    To turn its wheels by more than some radians, the car halts.
    """
    curvature, metres = arc
    trip, spec = driver.trip, driver.car.spec
    last, node = driver.path[trip.traced], driver.path[trip.traced + 1]
    trip.traced += 1
    set_node(driver.car, node, pose, height, abs(curvature * metres))
    node.along, node.curvature, node.spot = last.along + abs(metres), curvature, last.spot
    node.sense = 1 if metres > 0 else -1
    node.speed = max(math.sqrt(easy_grip(driver.car) / max(abs(curvature), 1e-9)), _CRAWL)
    node.speed = min(node.speed, _REVERSING if metres < 0 else math.inf)
    swing = abs(math.atan(curvature * spec.wheelbase) - math.atan(last.curvature * spec.wheelbase))
    node.halts = last.sense != 0 and (node.sense != last.sense or swing > most_swing)
    if node.sense == last.sense and not node.halts:
        steerable = max(_STEERING_DISTANCE * abs(metres) * spec.steering_rate / max(swing, 1e-9), _CRAWL)
        node.speed, last.speed = min(node.speed, steerable), min(last.speed, steerable)
    return node


@kernel
def set_node(car: Record, node: Record, pose: CarPose, height: float, turn: float) -> None:
    node.x, node.z, node.heading = pose
    node.sin, node.cos = math.sin(pose.heading), math.cos(pose.heading)
    node.half_length = car.spec.length / 2 + _END_GAP
    node.half_width = car.spec.width / 2 + _SIDE_GAP + _SWEEP * turn
    node.bottom, node.top = height, height + LEVEL_HEIGHT
    node.can_stop = node.can_wait = node.gives_way = node.is_planned = node.halts = False


@kernel
def begin_path(driver: Driver) -> None:
    """Where the car is. It has that node before anyone else."""
    trip, guest, car, node = driver.trip, driver.guest, driver.car, driver.path[0]
    set_node(car, node, pose_of(car), car.y, 0.0)
    node.along = node.curvature = guest.along = trip.stuck = 0.0
    node.speed, trip.rush = abs(car.speed) + 1.0, max(car.speed, 0.0) ** 2
    node.order = node.sense = guest.tail = guest.clear = guest.head = trip.traced = trip.checked = 0
    trip.ending, trip.has_retreated, guest.wish = OPEN, True, 0
    trip.is_driving = guest.is_claiming = True


@kernel
def cut_path(driver: Driver, number: int) -> None:
    """Forget what follows a node, with its claims."""
    trip, guest = driver.trip, driver.guest
    trip.traced, trip.checked, trip.ending = number, min(trip.checked, number), OPEN
    guest.wish = 0
    if guest.head > number:
        retreat(driver, number)


@kernel
def retreat(driver: Driver, number: int) -> None:
    """Give up the claims after a node, and those back to a stop if the car can still make that."""
    guest, path = driver.guest, driver.path
    guest.head, soonest = number, guest.along + guest.speed**2 / hard_grip(driver.car)
    for stop in range(number, guest.tail - 1, -1):
        if path[stop].can_stop and path[stop].along >= soonest - _END_GAP:
            guest.head = stop
            break
    guest.clear, guest.wish, driver.trip.has_retreated = min(guest.clear, guest.head), 0, True
