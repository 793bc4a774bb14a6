"""Keeping a car on its path, by the wheel and the pedals."""

import math

from sim.autopilots.car.state import Driver
from sim.kinds.car.drivetrain import pedal_demands
from sim.physics.body import GRAVITY, SEA_LEVEL_DENSITY, clamp, to_body, wrap_angle
from sim.traffic.claims import THINKING_TIME
from terrain.arrays import Record
from terrain.kernels.jit import kernel

# A node at which the car has to stop is reached this many metres before it.
_REACHED = 0.15
# An error is put right over these seconds, and at least these metres.
_SETTLING_TIME, _SETTLING_DISTANCE = 0.5, 1.3
# The wheel is set for the path of the next seconds. At a crawl it is for these metres before and behind.
_PREVIEW_TIME, _PREVIEW = 0.25, 0.28
# A car moves off once its wheels are within this many radians of where they should be.
_WHEELS_SET = 0.08
# So little throttle only keeps the car from holding itself.
_FEATHER = 1e-3


@kernel
def locate(driver: Driver) -> tuple[float, float]:
    """Move the tail on. Returns how far the rear axle is to the right of the path, and the car askew."""
    guest, path, car = driver.guest, driver.path, driver.car
    half = car.spec.wheelbase / 2
    x, z = car.x - half * math.sin(car.heading), car.z + half * math.cos(car.heading)
    while True:
        node, onward = path[guest.tail], path[min(guest.tail + 1, driver.trip.traced)]
        ahead, right = to_body(node.heading, x - node.x + half * node.sin, z - node.z - half * node.cos)
        curvature = onward.curvature
        # Along the arc, and across it.
        metres = ahead + curvature * ahead * (right - curvature * ahead**2 / 3)
        guest.along, guest.speed = node.along + metres * onward.sense, car.speed * onward.sense
        is_last = guest.tail + 1 >= guest.clear or path[guest.tail + 2].halts
        if guest.tail == guest.clear or guest.along < onward.along - _REACHED * is_last:
            askew = wrap_angle(car.heading - node.heading - curvature * metres)
            return right - curvature * metres**2 / 2, askew
        guest.tail += 1


@kernel
def work_controls(driver: Driver, errors: tuple[float, float], speed: float) -> bool:
    """Steer, and make for a speed by the next round. Returns whether the car is meant to move."""
    car, (right, askew) = driver.car, errors
    onward = driver.path[min(driver.guest.tail + 1, driver.trip.traced)]
    sense = onward.sense or 1
    settling = max(_SETTLING_TIME * abs(car.speed), _SETTLING_DISTANCE)
    curvature = _curvature_ahead(driver) - right / settling**2 - 2 * sense * askew / settling
    usable = math.atan(car.spec.wheelbase * min(car.spec.grip * GRAVITY / car.speed**2, car.tightest))
    angle = clamp(math.atan(car.spec.wheelbase * curvature), -usable, usable)
    is_standing = car.speed == 0
    if is_standing and speed == 0:
        # With straight wheels it rests, and costs no steps.
        angle = 0.0
    car.controls.steering = angle / usable
    is_halted = is_standing or (
        onward.halts and driver.guest.along < driver.path[driver.guest.tail].along + _REACHED
    )
    if speed == 0 or (is_halted and abs(angle - car.steer_angle) > _WHEELS_SET):
        _press_pedals(car, 1.0 if car.speed >= 0 else -1.0, 0.0)
        return False
    _press_pedals(car, float(sense), speed)
    return True


@kernel
def _curvature_ahead(driver: Driver) -> float:
    """Its mean over the preview."""
    guest, path, last = driver.guest, driver.path, driver.trip.traced
    ahead, onward = _PREVIEW_TIME * abs(guest.speed), path[min(guest.tail + 1, last)]
    start, reach = guest.along - max(_PREVIEW - ahead / 4, 0.0), guest.along + max(ahead, _PREVIEW)
    if onward.halts or path[guest.tail].sense == 0:
        start = max(start, path[guest.tail].along)
    at = max(start, path[guest.tail].along)
    turn = path[guest.tail].curvature * (at - start)
    for number in range(guest.tail + 1, last + 1):
        if at >= reach or (path[number].halts and number > guest.tail + 1):
            break
        end = clamp(path[number].along, at, reach)
        at, turn = end, turn + path[number].curvature * (end - at)
    return float(turn / (at - start) if at > start else onward.curvature)


@kernel
def _press_pedals(car: Record, sense: float, speed: float) -> None:
    """By the forces of the solver, solved for the pedals."""
    spec, controls, now = car.spec, car.controls, car.speed * sense
    rise, run = math.sin(car.pitch), math.cos(car.pitch)
    drag = 0.5 * SEA_LEVEL_DENSITY * spec.drag_area * now**2 / spec.mass
    wanted = (speed - now) / THINKING_TIME + GRAVITY * rise * sense + drag
    rolling = spec.rolling_resistance * GRAVITY * run
    controls.throttle, controls.brake = sense, 0.0
    most = abs(pedal_demands(car, rise)[0]) / spec.mass
    if speed == 0 and now < 0.3:
        controls.throttle, controls.brake = 0.0, 1.0
    elif wanted + rolling > 0 and speed > 0:
        controls.throttle = sense * clamp((wanted + rolling) / max(most, 1e-9), _FEATHER, 1.0)
    else:
        controls.throttle = sense * _FEATHER * (speed > 0)
        controls.brake = clamp(-wanted / (spec.grip * GRAVITY * run), 0.0, 1.0)
