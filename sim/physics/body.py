"""What all solvers share: a body's state, its surroundings, and a few rules of motion."""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.physics.broadphase import Broadphase
from sim.specs import Model, record_type
from terrain.arrays import Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.sampler import Ground

STEPS_PER_SECOND = 120
DT = 1.0 / STEPS_PER_SECOND
# What is slow to work out, such as waking parked cars, is done between runs of this many steps.
UPKEEP_STEPS = STEPS_PER_SECOND // 2
# Parked cars are woken this many metres beyond where a car or a walker can get in that time.
WAKING_DISTANCE, WAKING_TIME = 10.0, 1.2 * UPKEEP_STEPS / STEPS_PER_SECOND
GRAVITY = 9.80665
SEA_LEVEL_DENSITY = 1.225
# Of a step.
_ROUNDING = 1e-6


# What the stepper knows of any body, and so how each kind's record begins. `heading` runs clockwise from the
# frame's -Z axis. No part is farther than `radius` from the origin. Its boxes, `box_count` from the number
# `box` on, stay within `bound_radius` and `bound_height`. `shoved_mass` is infinite if nothing can shove it.
# One that is `resting` needs neither steps nor tiles, and one that is `waiting` lacks a tile. It is
# `near_edge` of the place's data, and `parked` while it stands untouched in the bay that the map put it in.
# Its solver adds to `energy`. The stepper keeps `odometer` and `contacts`, by what it `hits_...` in a step.
# Its last contact lasts until the odometer reads `scrapes_until`, or with a body, the time `touches_until`.
_NUMBERS = (
    "x y z vx vy vz heading pitch roll radius bound_radius bound_height shoved_mass"
    " odometer energy scrapes_until touches_until"
)
_FLAGS = "waiting resting near_edge grounded parked hits_scenery hits_body"
_FIELDS = [
    *((name, "f8") for name in _NUMBERS.split()),
    *((name, "i8") for name in ("contacts", "box", "box_count")),
    *((name, "?") for name in _FLAGS.split()),
]
BODY = np.dtype(_FIELDS, align=True)


def state_type(
    specs: tuple[type[Model], ...], controls: type[Model], numbers: str = "", flags: str = "", *more: Any
) -> np.dtype[Any]:
    """Return a solver's record: a `BODY`, the named numbers and flags, `more`, `spec` and `controls`."""
    own = [*((name, "?") for name in flags.split()), *((name, "f8") for name in numbers.split()), *more]
    return np.dtype(
        [*_FIELDS, *own, ("spec", record_type(*specs)), ("controls", record_type(controls))], True
    )


@by_reference
class StepContext(NamedTuple):
    """What a solver can see of its world. Horizontal vectors are (x, z) in the frame."""

    ground: Ground
    boxes: Broadphase
    waves: Records
    current: tuple[float, float]
    wind: tuple[float, float]
    middle: tuple[float, float]
    """A point well inside the place's data."""


def whole_steps(spare: float, seconds: float) -> tuple[int, float]:
    """The steps that are due, and the part of one that is then spare. Rounding never costs a step."""
    due = spare + seconds * STEPS_PER_SECOND
    steps = math.floor(due + _ROUNDING)
    return steps, due - steps if due - steps > _ROUNDING else 0.0


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def approach(value: float, target: float, most: float) -> float:
    """Move toward a target by at most `most`."""
    return value + clamp(target - value, -most, most)


@kernel
def relax(value: float, target: float, lag: float, dt: float) -> float:
    """Follow a target with a first-order lag, in a form that is stable for any step."""
    return value + (target - value) * (dt / (lag + dt))


@kernel
def wrap_angle(angle: float) -> float:
    return angle if abs(angle) < math.pi else (angle + math.pi) % math.tau - math.pi


@kernel
def spun(angle: float, turn: float) -> float:
    """Within one revolution. Most steps need no remainder, which is slow."""
    angle += turn
    return angle if 0 <= angle < math.tau else angle % math.tau


@kernel
def to_frame(heading: float, ahead: float, right: float) -> tuple[float, float]:
    """A level vector in body axes as (x, z)."""
    sin, cos = math.sin(heading), math.cos(heading)
    return ahead * sin + right * cos, right * sin - ahead * cos


@kernel
def to_body(heading: float, x: float, z: float) -> tuple[float, float]:
    """A level vector in the frame as (ahead, right)."""
    sin, cos = math.sin(heading), math.cos(heading)
    return x * sin - z * cos, x * cos + z * sin


@kernel
def air_density(altitude: float) -> float:
    """kg/m³ in the troposphere of the International Standard Atmosphere."""
    return float(SEA_LEVEL_DENSITY * max(1.0 - 2.25577e-5 * altitude, 0.01) ** 4.25588)
