"""The record that airplanes and helicopters share, and the rules of motion that hold for both."""

import math

import numpy as np

from sim.kinds.aircraft.engines import ENGINE, build_engines
from sim.kinds.aircraft.specs import (
    MOST_ENGINES,
    MOST_HIT_BOXES,
    AircraftControls,
    AircraftSpec,
    AirplaneSpec,
    HelicopterSpec,
)
from sim.physics.body import GRAVITY, air_density, clamp, relax, state_type, to_body
from sim.physics.rotation import Quaternion, Vector, add, rotate, to_angles
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box

_PART = np.dtype([(name, "f8") for name in ("x", "y", "z", "half_x", "half_y", "half_z")])
# One type for both solvers, so that what they share is compiled once. `floor` is the height of the surface
# under it, which rises by `rise_ahead` and `rise_right` while it is `grounded`. `load` is the m/s² that the
# wheels or skids bear. `thrust_yaw_rate` is to the left. `impact` is zero, or what it crashed by.
# Nothing within `looked_ahead` metres of it reaches `ceiling`, and it `has_looked` for that in its last step.
# A model flies as at full size, in a space that is shrunk by `scale` about where it started. Its position,
# velocity and parts are the world's, except that its solver sees the velocity at full size.
AIRCRAFT = state_type(
    (AirplaneSpec, HelicopterSpec),
    AircraftControls,
    "qw qx qy qz pitch_rate roll_rate yaw_rate thrust_yaw_rate yaw_inertia gear_position flap_position"
    " airspeed floor rise_ahead rise_right load abyss turn_speed hub_height scale origin_y wind_x wind_z"
    " ceiling looked_ahead",
    "is_helicopter stalled turning_back has_looked",
    ("drag_area", "f8", (3,)),
    ("engines", ENGINE, (MOST_ENGINES,)),
    ("parts", _PART, (MOST_HIT_BOXES,)),
    *((name, "i8") for name in ("engine_count", "impact")),
)

# The controls fade out over this last angle before an attitude limit.
_LIMIT_BAND = 0.2


def build_airframe(craft: Record, spec: AircraftSpec, scale: float) -> None:
    """Fill in what a blank record's plain figures leave out."""
    build_engines(craft, spec)
    craft.scale, craft.origin_y = scale, craft.y
    for i, part in enumerate(spec.hit_boxes):
        craft.parts[i] = *np.multiply(part.centre, scale), *np.multiply(part.size, scale / 2)
    craft.radius = scale * max(math.hypot(*x.centre) + math.hypot(*x.size) / 2 for x in spec.hit_boxes)
    # The upright box about a tilted part is larger than the part.
    craft.bound_radius = craft.bound_height = 2 * craft.radius
    if isinstance(spec, AirplaneSpec):
        craft.yaw_inertia = spec.yaw_inertia or spec.mass * (spec.span**2 + spec.length**2) / 12
        craft.gear_position = not spec.retractable_gear
    elif isinstance(spec, HelicopterSpec):
        craft.is_helicopter, craft.drag_area, craft.gear_position = True, spec.drag_area, 1.0
        craft.hub_height = spec.engine.position[1]


@kernel
def density_at(craft: Record) -> float:
    return air_density(craft.origin_y + (craft.y - craft.origin_y) * (1.0 / craft.scale))


@kernel
def attitude_of(craft: Record) -> Quaternion:
    return craft.qw, craft.qx, craft.qy, craft.qz


@kernel
def set_attitude(craft: Record, attitude: Quaternion) -> None:
    craft.qw, craft.qx, craft.qy, craft.qz = attitude
    craft.heading, craft.pitch, craft.roll = to_angles(attitude)


@kernel
def accelerate(craft: Record, force: Vector, dt: float) -> None:
    gain = dt / craft.spec.mass
    craft.vx += force[0] * gain
    craft.vy += force[1] * gain - GRAVITY * dt
    craft.vz += force[2] * gain


@kernel
def follow_stick(
    craft: Record, stick: tuple[float, float], authority: tuple[float, float], dt: float
) -> None:
    """The stick commands rates, so letting go holds the attitude. `authority` is in roll, and in the rest."""
    spec, (ailerons, tail) = craft.spec, authority
    pitch = _within_limit(stick[0], craft.pitch, spec.pitch_limit) * spec.pitch_rate * tail
    roll = _within_limit(stick[1], craft.roll, spec.bank_limit) * spec.roll_rate * ailerons
    craft.pitch_rate = relax(craft.pitch_rate, pitch, spec.control_lag, dt)
    craft.roll_rate = relax(craft.roll_rate, roll, spec.control_lag, dt)
    craft.yaw_rate = relax(craft.yaw_rate, craft.controls.yaw * spec.yaw_rate * tail, spec.control_lag, dt)


@kernel
def assisted_turn(craft: Record, along: Vector, force: Vector) -> float:
    """The rate, to the left, at which a force bends a path through the air: ω = (V × a) / V²."""
    level_share = max(along[0] ** 2 + along[2] ** 2, 0.1)
    sideways = (along[2] * force[0] - along[0] * force[2]) / craft.spec.mass
    return float(sideways / (max(craft.airspeed, 1.0) * level_share))


@kernel
def in_frame(craft: Record, offset: Vector) -> Vector:
    return add((craft.x, craft.y, craft.z), rotate(attitude_of(craft), offset))


@kernel
def hit_box(craft: Record, part: Record) -> Box:
    """The upright box about a part as it lies now."""
    attitude, (x, y, z) = attitude_of(craft), in_frame(craft, (part.x, part.y, part.z))
    half_length = half_width = half_height = 0.0
    for axis in ((part.half_x, 0.0, 0.0), (0.0, part.half_y, 0.0), (0.0, 0.0, part.half_z)):
        east, up, south = rotate(attitude, axis)
        ahead, right = to_body(craft.heading, east, south)
        half_length, half_width = half_length + abs(ahead), half_width + abs(right)
        half_height += abs(up)
    sin, cos = math.sin(craft.heading), math.cos(craft.heading)
    return Box(x, z, sin, cos, half_length, half_width, y - half_height, y + half_height)


@kernel
def _within_limit(command: float, angle: float, limit: float) -> float:
    """A command that fades toward a limit, and reverses beyond it."""
    most, least = (limit - angle) * (1 / _LIMIT_BAND), (-limit - angle) * (1 / _LIMIT_BAND)
    return clamp(clamp(command, least, most), -1.0, 1.0)
