"""Where a car's four wheels meet the ground, and how its body rides on them."""

import math

from sim.physics.body import (
    GRAVITY,
    relax,
)
from sim.physics.broadphase import NO_BOX
from sim.physics.footing import HIGHEST_STEP, STEEPEST_SLOPE, footing
from terrain.arrays import Record
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.layout import BRIDGE, OUTSIDE, TERRAIN, TUNNEL, WATER
from terrain.sampling.boxes import Box
from terrain.sampling.sampler import Ground, ground_height

Contacts = tuple[float, float, float, float]

# The suspension reaches down this far, in metres.
_SUSPENSION_TRAVEL = 0.2
# A road rises no more than this in one step.
_STEADY_RISE = 0.08
_SUSPENSION_LAG = 0.06
# In the air the nose follows the path with this lag, and less so under about this many m/s.
_FLIGHT_LAG, _STEADY_SPEED = 1.5, 10.0
# Radians by which rounding changes the tilt on an even slope.
_TILT_NOISE = 1e-5
_STEEPEST_GRADE = math.tan(STEEPEST_SLOPE)
# What blocks a move, unless it is a box, which goes by its number.
FREE, OBSTACLE, EDGE = NO_BOX, -2, -3


@kernel
def touch(car: Record, ground: Ground, box: Box) -> tuple[int, Contacts, int]:
    """What the wheels would meet at a pose: the worst blocker, their heights, and the layer."""
    x, z, ahead, right = box.x, box.z, car.spec.wheelbase / 2, car.spec.track / 2
    ahead_x, ahead_z, right_x, right_z = ahead * box.sin, -ahead * box.cos, right * box.cos, right * box.sin
    a = _touch_wheel(car, ground, car.wheel_heights[0], x + ahead_x - right_x, z + ahead_z - right_z)
    b = _touch_wheel(car, ground, car.wheel_heights[1], x + ahead_x + right_x, z + ahead_z + right_z)
    c = _touch_wheel(car, ground, car.wheel_heights[2], x - ahead_x - right_x, z - ahead_z - right_z)
    d = _touch_wheel(car, ground, car.wheel_heights[3], x - ahead_x + right_x, z - ahead_z + right_z)
    layer = a[2] if a[2] >= BRIDGE and a[2] == b[2] == c[2] == d[2] else TERRAIN
    return min(a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1]), layer


@inlined_kernel
def _touch_wheel(car: Record, ground: Ground, contact: float, x: float, z: float) -> tuple[int, float, int]:
    reach = max(contact, car.y) + HIGHEST_STEP
    surface, height = footing(ground, x, z, reach, car.spec.wading_depth)
    if height > contact + _STEADY_RISE:
        # In a tunnel a wheel keeps to its own floor, also where another runs just above it.
        lower, floor = ground_height(ground, x, z, contact + _STEADY_RISE)
        if lower == TUNNEL and abs(floor - contact) <= _STEADY_RISE:
            surface, height = lower, floor
    falls_off = car.layer == BRIDGE and height < contact - 2 * HIGHEST_STEP
    is_blocked = surface < 0 or surface == WATER or height > reach or falls_off
    return (EDGE if surface == OUTSIDE else OBSTACLE if is_blocked else FREE), height, surface


@kernel
def contacts_of(car: Record) -> Contacts:
    return car.wheel_heights[0], car.wheel_heights[1], car.wheel_heights[2], car.wheel_heights[3]


@kernel
def stance(car: Record, contacts: Contacts) -> tuple[float, float, float]:
    """(height, pitch, roll) of the plane that best fits the four contacts."""
    ahead, left = _grades(car, contacts)
    return mean_height(contacts), math.atan(ahead), math.atan(left)


@kernel
def mean_height(contacts: Contacts) -> float:
    return (contacts[0] + contacts[1] + contacts[2] + contacts[3]) / 4


@kernel
def _grades(car: Record, contacts: Contacts) -> tuple[float, float]:
    """How the ground rises ahead and to the left."""
    front_left, front_right, rear_left, rear_right = contacts
    ahead = (front_left + front_right - rear_left - rear_right) / (2 * car.spec.wheelbase)
    return ahead, (front_left + rear_left - front_right - rear_right) / (2 * car.spec.track)


@kernel
def _steepness(car: Record, contacts: Contacts) -> float:
    ahead, left = _grades(car, contacts)
    return math.sqrt(ahead * ahead + left * left)


@kernel
def is_too_steep(car: Record, contacts: Contacts) -> bool:
    """A car that has landed on a steeper slope may still leave it, downward or for gentler ground."""
    grade, before = _steepness(car, contacts), contacts_of(car)
    slack = _TILT_NOISE if sum(contacts) <= sum(before) else -_TILT_NOISE
    return grade > _STEEPEST_GRADE and math.atan(grade) > math.atan(_steepness(car, before)) + slack


@kernel
def ride(car: Record, dt: float) -> None:
    """The body falls freely until its wheels meet the ground, so it leaves the ground over a crest."""
    height, pitch, roll = stance(car, contacts_of(car))
    car.vy -= GRAVITY * dt
    car.y += car.vy * dt
    car.grounded = car.y - height < _SUSPENSION_TRAVEL
    if car.grounded:
        car.pitch = relax(car.pitch, pitch, _SUSPENSION_LAG, dt)
        car.roll = relax(car.roll, roll, _SUSPENSION_LAG, dt)
    else:
        path = math.atan2(car.vy, abs(car.speed) + _STEADY_SPEED) * math.copysign(1.0, car.speed)
        car.pitch = relax(car.pitch, path, _FLIGHT_LAG, dt)
    if car.y <= height:
        # The lesser, so that neither a kerb nor a landing with the nose up throws it into the air.
        lesser = min(car.pitch, pitch) if car.speed > 0 else max(car.pitch, pitch)
        car.y, car.vy = height, car.speed * math.sin(lesser)
