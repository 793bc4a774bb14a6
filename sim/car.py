"""The car: a bicycle model that stands on four wheel contacts."""

import math

from sim.body import (
    GRAVITY,
    SEA_LEVEL_DENSITY,
    Surroundings,
    approach,
    clamp,
    relax,
    to_frame,
    vehicle_type,
    wrap_angle,
)
from sim.specs import CarControls, CarSpec
from terrain.arrays import Record
from terrain.jit import kernel
from terrain.layout import BRIDGE, OUTSIDE, TUNNEL, WATER
from terrain.sampler import Ground, ground_height
from terrain.solids import is_solid

# Wheels are counted front left, front right, rear left, rear right.
CAR = vehicle_type(
    CarSpec, CarControls, "speed steer_angle wheel_angle", "on_bridge", ("contacts", "f8", (4,))
)

Contacts = tuple[float, float, float, float]

_STEEPEST_SLOPE = math.radians(35)
# A wheel climbs a step of this height, and the suspension reaches down this far, in metres.
_HIGHEST_STEP = 0.35
_SUSPENSION_TRAVEL = 0.2
# A road rises no more than this in one step.
_STEADY_RISE = 0.08
_SUSPENSION_LAG = 0.06
# Slower than this, a car with no throttle holds itself on a slope, in m/s.
_HOLD_SPEED = 0.3
# The governor closes the throttle over the last of this many m/s.
_GOVERNOR_BAND = 0.5
_FREE, _OBSTACLE, _EDGE = range(3)


@kernel
def step_car(car: Record, around: Surroundings, dt: float) -> None:
    _steer(car, dt)
    if car.grounded:
        _accelerate(car, dt)
    _roll_on(car, around.ground, dt)
    _ride(car, dt)


@kernel
def set_down_car(car: Record, ground: Ground) -> None:
    """Stand a car on the surface just under its present height."""
    for wheel in range(4):
        car.contacts[wheel] = car.y + 1.0
    _, contacts, car.on_bridge = _touch(car, ground, car.x, car.z, car.heading)
    for wheel in range(4):
        # A wheel over water or a wall takes the height that the car was put at.
        car.contacts[wheel] = contacts[wheel] if abs(contacts[wheel] - car.y) < 1.0 else car.y
    car.y, car.pitch, car.roll = _stance(car, _contacts(car))
    car.grounded = True


@kernel
def _steer(car: Record, dt: float) -> None:
    """Full steering asks for the tightest curve that the tyres hold: v²·tan δ / L = μ·g."""
    spec = car.spec
    usable = min(spec.steering_lock, math.atan2(spec.wheelbase * spec.grip * GRAVITY, car.speed**2))
    rate = spec.steering_rate * usable / spec.steering_lock
    car.steer_angle = clamp(
        approach(car.steer_angle, car.controls.steering * usable, rate * dt), -usable, usable
    )


@kernel
def _drive_force(car: Record) -> float:
    """Newtons at the tyres: the least of what the gearing, the engine's power and the governor allow."""
    spec, throttle = car.spec, car.controls.throttle
    limit = spec.top_speed if throttle > 0 else spec.reverse_speed
    governor = clamp((limit - abs(car.speed)) / _GOVERNOR_BAND + 0.5, 0.0, 1.0)
    return float(throttle * governor * min(spec.drive_force, spec.power / max(abs(car.speed), 0.1)))


@kernel
def _accelerate(car: Record, dt: float) -> None:
    spec, throttle = car.spec, car.controls.throttle
    # Throttle against the motion brakes first.
    is_opposed = throttle * car.speed < 0 and abs(car.speed) > _HOLD_SPEED
    is_held = throttle == 0 and abs(car.speed) < _HOLD_SPEED
    brake = 1.0 if is_held else max(car.controls.brake, abs(throttle) * is_opposed)
    drive = 0.0 if is_opposed else _drive_force(car) * (1.0 - car.controls.brake)
    air_drag = 0.5 * SEA_LEVEL_DENSITY * spec.drag_area * car.speed * abs(car.speed)
    car.speed += ((drive - air_drag) / spec.mass - GRAVITY * math.sin(car.pitch)) * dt
    friction = max(spec.rolling_resistance, brake * spec.grip) * GRAVITY * math.cos(car.pitch)
    car.speed = approach(car.speed, 0.0, friction * dt)


@kernel
def _roll_on(car: Record, ground: Ground, dt: float) -> None:
    """The kinematic bicycle about the point midway between the axles. A blocked move stops the car."""
    slip = math.atan(math.tan(car.steer_angle) / 2) if car.grounded else 0.0
    level_speed = car.speed * math.cos(car.pitch)
    turn = level_speed * 2 * math.sin(slip) / car.spec.wheelbase * dt
    car.vx, car.vz = to_frame(car.heading + slip + turn / 2, level_speed, 0.0)
    if car.speed == 0:
        return
    x, z, heading = car.x + car.vx * dt, car.z + car.vz * dt, wrap_angle(car.heading + turn)
    blocker, contacts, on_bridge = _touch(car, ground, x, z, heading)
    car.near_edge = blocker == _EDGE
    # One that is in a wall already, having been put there, may drive out.
    hits_wall = _is_in_wall(car, ground, x, z, heading) and not _is_in_wall(
        car, ground, car.x, car.z, car.heading
    )
    if blocker != _FREE or hits_wall or (car.grounded and _is_too_steep(car, contacts)):
        car.speed = car.vx = car.vz = 0.0
        return
    car.x, car.z, car.heading, car.on_bridge = x, z, heading, on_bridge
    car.wheel_angle = (car.wheel_angle + car.speed * dt / car.spec.wheel_radius) % math.tau
    for wheel in range(4):
        car.contacts[wheel] = contacts[wheel]


@kernel
def _is_in_wall(car: Record, ground: Ground, x: float, z: float, heading: float) -> bool:
    spec = car.spec
    return is_solid(ground, (x, z), heading, (spec.length / 2, spec.width / 2), (car.y, car.y + spec.height))


@kernel
def _touch(car: Record, ground: Ground, x: float, z: float, heading: float) -> tuple[int, Contacts, bool]:
    """What the wheels would meet at a pose: the worst blocker, their heights, and whether on a bridge."""
    ahead_x, ahead_z = to_frame(heading, car.spec.wheelbase / 2, 0.0)
    right_x, right_z = to_frame(heading, 0.0, car.spec.track / 2)
    a = _touch_wheel(car, ground, 0, x + ahead_x - right_x, z + ahead_z - right_z)
    b = _touch_wheel(car, ground, 1, x + ahead_x + right_x, z + ahead_z + right_z)
    c = _touch_wheel(car, ground, 2, x - ahead_x - right_x, z - ahead_z - right_z)
    d = _touch_wheel(car, ground, 3, x - ahead_x + right_x, z - ahead_z + right_z)
    return max(a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1]), a[2] and b[2] and c[2] and d[2]


@kernel
def _touch_wheel(car: Record, ground: Ground, wheel: int, x: float, z: float) -> tuple[int, float, bool]:
    reach = max(car.contacts[wheel], car.y) + _HIGHEST_STEP
    surface, height = ground_height(ground, x, z, reach)
    if height > car.contacts[wheel] + _STEADY_RISE:
        # In a tunnel a wheel keeps to its own floor, also where another runs just above it.
        lower, floor = ground_height(ground, x, z, car.contacts[wheel] + _STEADY_RISE)
        if lower == TUNNEL and abs(floor - car.contacts[wheel]) <= _STEADY_RISE:
            surface, height = lower, floor
    # The parapet: a wheel does not drop off the side of a deck.
    falls_off = car.on_bridge and height < car.contacts[wheel] - 2 * _HIGHEST_STEP
    is_blocked = surface < 0 or surface == WATER or height > reach or falls_off
    return (_EDGE if surface == OUTSIDE else _OBSTACLE if is_blocked else _FREE), height, surface == BRIDGE


@kernel
def _contacts(car: Record) -> Contacts:
    return car.contacts[0], car.contacts[1], car.contacts[2], car.contacts[3]


@kernel
def _stance(car: Record, contacts: Contacts) -> tuple[float, float, float]:
    """(height, pitch, roll) of the plane that best fits the four contacts."""
    front_left, front_right, rear_left, rear_right = contacts
    pitch = math.atan((front_left + front_right - rear_left - rear_right) / (2 * car.spec.wheelbase))
    roll = math.atan((front_left + rear_left - front_right - rear_right) / (2 * car.spec.track))
    return (front_left + front_right + rear_left + rear_right) / 4, pitch, roll


@kernel
def _tilt(car: Record, contacts: Contacts) -> float:
    _, pitch, roll = _stance(car, contacts)
    return math.atan(math.hypot(math.tan(pitch), math.tan(roll)))


@kernel
def _is_too_steep(car: Record, contacts: Contacts) -> bool:
    """A car that has landed on a steeper slope may still leave it."""
    return _tilt(car, contacts) > max(_STEEPEST_SLOPE, _tilt(car, _contacts(car)) + 1e-4)


@kernel
def _ride(car: Record, dt: float) -> None:
    """The body falls freely until its wheels meet the ground, so it leaves the ground over a crest."""
    height, pitch, roll = _stance(car, _contacts(car))
    car.vy -= GRAVITY * dt
    car.y += car.vy * dt
    car.grounded = car.y - height < _SUSPENSION_TRAVEL
    if car.grounded:
        car.pitch = relax(car.pitch, pitch, _SUSPENSION_LAG, dt)
        car.roll = relax(car.roll, roll, _SUSPENSION_LAG, dt)
    if car.y <= height:
        car.y, car.vy = height, car.speed * math.sin(car.pitch)
