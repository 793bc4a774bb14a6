"""What a car's pedals and steering do, within the grip of its tyres."""

import math

from sim.physics.body import (
    GRAVITY,
    SEA_LEVEL_DENSITY,
    approach,
    clamp,
)
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.solids import Pair

# Slower than this, a car with no throttle holds itself on a slope, in m/s.
HOLD_SPEED = 0.3
# The governor closes the throttle over the last of this many m/s.
_GOVERNOR_BAND = 0.5
# In the low gear, in m/s and m/s².
_CRAWL_SPEED, _CRAWL_ACCELERATION = 1.5, 1.0
# Full steering takes this many seconds longer to wind on for each m/s, so a tap on a key stays small.
_WINDING_TIME = 0.03


@kernel
def pedal_demands(car: Record, rise: float) -> tuple[float, float]:
    """(newtons of drive, share of the brakes). Throttle against the motion brakes first."""
    throttle = car.controls.throttle
    is_opposed = throttle * car.speed < 0 and abs(car.speed) > HOLD_SPEED
    is_held = throttle == 0 and abs(car.speed) < HOLD_SPEED
    brake = 1.0 if is_held else max(car.controls.brake, abs(throttle) * is_opposed)
    return 0.0 if is_opposed else _drive_force(car, rise) * (1.0 - car.controls.brake), brake


@kernel
def shared_grip(car: Record, pedals: tuple[float, float]) -> float:
    """The friction circle: the share of what the pedals and the wheel ask for that the tyres can give."""
    spec, (drive, brake) = car.spec, pedals
    most = spec.grip * GRAVITY
    cornering = min(car.speed**2 * car.tightest / most, 1.0)
    asked = (abs(drive) / spec.mass / most + brake) ** 2 + (cornering * car.controls.steering) ** 2
    return 1.0 / math.sqrt(asked) if asked > 1 else 1.0


@kernel
def steer(car: Record, grip: float, dt: float) -> None:
    """Full steering asks for the tightest curve that the tyres hold: v²·tan δ / L = μ·g."""
    spec = car.spec
    curve = spec.grip * GRAVITY / car.speed**2
    usable = math.atan(spec.wheelbase * curve) if curve < car.tightest else spec.steering_lock
    wanted = car.controls.steering * usable * grip
    is_winding_on = (wanted - car.steer_angle) * car.steer_angle >= 0
    seconds = spec.steering_lock / spec.steering_rate + is_winding_on * _WINDING_TIME * abs(car.speed)
    car.steer_angle = clamp(approach(car.steer_angle, wanted, usable / seconds * dt), -usable, usable)


@kernel
def _drive_force(car: Record, rise: float) -> float:
    """Newtons at the tyres: the least of what the gearing, the engine's power and the governor allow.

    At a crawl, a low gear gives what the slope takes, so that a car can back up whatever it came down.
    """
    spec, throttle = car.spec, car.controls.throttle
    limit = spec.top_speed if throttle > 0 else spec.reverse_speed
    governor = clamp((limit - abs(car.speed)) / _GOVERNOR_BAND + 0.5, 0.0, 1.0)
    pull = min(spec.drive_force, spec.power / max(abs(car.speed), 0.1))
    climb = spec.mass * (GRAVITY * rise * math.copysign(1.0, throttle) + _CRAWL_ACCELERATION)
    crawl = climb * clamp(2.0 - abs(car.speed) / _CRAWL_SPEED, 0.0, 1.0)
    return float(throttle * governor * max(pull, crawl))


@kernel
def accelerate(car: Record, pedals: Pair, grip: float, slope: Pair, dt: float) -> None:
    """`slope` is the sine and the cosine of its pitch."""
    spec, (drive, brake), (rise, run) = car.spec, pedals, slope
    before = car.speed
    air_drag = 0.5 * SEA_LEVEL_DENSITY * spec.drag_area * car.speed * abs(car.speed)
    car.speed += ((drive * grip - air_drag) / spec.mass - GRAVITY * rise) * dt
    friction = max(spec.rolling_resistance, brake * grip * spec.grip) * GRAVITY * run
    car.speed = approach(car.speed, 0.0, friction * dt)
    car.energy += max(drive * grip * (before + car.speed) / 2, 0.0) * dt
