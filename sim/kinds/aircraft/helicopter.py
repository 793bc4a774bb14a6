"""The helicopter. The collective sets the rotor's thrust, and the cyclic tilts it with the whole craft."""

import math

from sim.kinds.aircraft.airframe import (
    accelerate,
    assisted_turn,
    attitude_of,
    density_at,
    follow_stick,
    set_attitude,
)
from sim.kinds.aircraft.engines import is_running, lever_of, spin
from sim.kinds.aircraft.turn_back import helicopter_stick
from sim.kinds.aircraft.undercarriage import bear_weight, slide_over_ground
from sim.physics.body import GRAVITY, SEA_LEVEL_DENSITY, StepContext, approach, clamp, to_body
from sim.physics.rotation import (
    FORWARD,
    LEFT,
    UP,
    Quaternion,
    Vector,
    add,
    direction,
    dot,
    from_angles,
    rotate,
    scale,
    turned,
)
from terrain.arrays import Record
from terrain.kernels.jit import kernel

# The nose starts to follow the path at the first of these shares of the reference airspeed.
_HOVERING, _CRUISING = 0.2, 0.6
# Radians per second at which the skids bring it to rest, with all its weight on them.
_SETTLING_RATE = 2.0
# A turbine's power goes with the density to this power.
_POWER_LAPSE = 0.7


@kernel
def fly_helicopter(craft: Record, around: StepContext, dt: float) -> None:
    """Changes its velocity and attitude, and leaves moving it to the caller."""
    attitude, rotor = attitude_of(craft), craft.engines[0]
    air = craft.vx - craft.wind_x, craft.vy, craft.vz - craft.wind_z
    mast = rotate(attitude, (rotor.axis_x, rotor.axis_y, rotor.axis_z))
    craft.airspeed = math.sqrt(dot(air, air))
    spin(craft, rotor, 1.0, dt)
    rotor.thrust, power = _rotor_thrust(craft, air, mast, lever_of(rotor, craft.controls.power))
    craft.energy += power * dt
    thrust = scale(mast, rotor.thrust + heave_damping(craft, air, mast) * (not is_running(craft, rotor)))
    accelerate(craft, add(thrust, fuselage_drag(craft, attitude, air)), dt)
    follow_stick(craft, helicopter_stick(craft, around), (rotor.rpm**2, rotor.rpm**2), dt)
    set_attitude(craft, turned(attitude, scale(_rotation_rate(craft, attitude, air, thrust), dt)))
    if craft.grounded:
        bear_weight(craft, dt)
        _stand_on_skids(craft, dt)


@kernel
def trim_helicopter(craft: Record) -> None:
    """Set the attitude and collective of a hover or of level flight, as far as the engine allows."""
    rotor, pitch, roll = craft.engines[0], 0.0, 0.0
    air = craft.vx - craft.wind_x, 0.0, craft.vz - craft.wind_z
    rotor.rpm = 1.0 * (not rotor.failed)
    for _ in range(12):
        drag = fuselage_drag(craft, from_angles(craft.heading, pitch, roll), air)
        needed = add(scale(drag, -1.0), scale(UP, craft.spec.mass * GRAVITY))
        ahead, right = to_body(craft.heading, needed[0], needed[2])
        pitch = math.atan2(rotor.axis_z, rotor.axis_y) - math.atan2(ahead, needed[1])
        roll = math.atan2(right, math.hypot(ahead, needed[1]))
        mast = direction(needed)
        wanted = math.sqrt(dot(needed, needed)) - heave_damping(craft, air, mast)
        craft.controls.power = clamp(wanted / max(full_thrust(craft, air), 1.0), 0.0, 1.0)
        rotor.thrust = _rotor_thrust(craft, air, mast, craft.controls.power)[0]
    set_attitude(craft, from_angles(craft.heading, pitch, roll))


@kernel
def _rotor_thrust(craft: Record, air: Vector, mast: Vector, collective: float) -> tuple[float, float]:
    """What the blades' pitch asks for, as far as there is power, and the watts that it takes at the shaft."""
    if not is_running(craft, craft.engines[0]):
        return 0.0, 0.0
    asked = collective * full_thrust(craft, air) + heave_damping(craft, air, mast)
    power, inflow = _power_and_inflow(craft, air, mast)
    thrust = min(asked, power / inflow)
    return thrust, max(thrust, 0.0) * inflow / craft.spec.figure_of_merit


@kernel
def full_thrust(craft: Record, air: Vector) -> float:
    spec, level_square = craft.spec, air[0] ** 2 + air[2] ** 2
    translation = 1.0 + spec.translational_lift * level_square / (level_square + spec.translational_speed**2)
    thrust = spec.rotor_thrust * craft.engines[0].rpm ** 2 * density_at(craft) / SEA_LEVEL_DENSITY
    return float(thrust * translation * _ground_effect(craft))


@kernel
def heave_damping(craft: Record, air: Vector, mast: Vector) -> float:
    spec = craft.spec
    return float(-spec.heave_damping * spec.mass * craft.engines[0].rpm * dot(air, mast))


@kernel
def _ground_effect(craft: Record) -> float:
    """Cheeseman and Bennett: 1 / (1 − (R / 4z)²), for a hub at z, which they hold to be at least R / 2."""
    if math.isnan(craft.floor):
        return 1.0
    radius = craft.spec.rotor_diameter / 2
    height = max((craft.y - craft.floor) / craft.scale + craft.hub_height, radius / 2)
    return float(1.0 / (1.0 - (radius / (4 * height)) ** 2))


@kernel
def _power_and_inflow(craft: Record, air: Vector, mast: Vector) -> tuple[float, float]:
    """By momentum theory: FM·P = T·(climb + induced speed), which in a hover is √(W / 2ρA)."""
    spec, density = craft.spec, density_at(craft)
    hover_square = spec.mass * GRAVITY / (density * math.pi * spec.rotor_diameter**2 / 2)
    induced = hover_square / math.sqrt(dot(air, air) + hover_square) / _ground_effect(craft)
    power = spec.figure_of_merit * craft.engines[0].power * (density / SEA_LEVEL_DENSITY) ** _POWER_LAPSE
    return float(power), float(max(dot(air, mast), 0.0) + induced)


@kernel
def fuselage_drag(craft: Record, attitude: Quaternion, air: Vector) -> Vector:
    """½ρ·|V|·V times the drag area, along each of its axes."""
    left = craft.drag_area[0] * dot(air, rotate(attitude, LEFT))
    up = craft.drag_area[1] * dot(air, rotate(attitude, UP))
    forward = craft.drag_area[2] * dot(air, rotate(attitude, FORWARD))
    return scale(rotate(attitude, (left, up, forward)), -0.5 * density_at(craft) * craft.airspeed)


@kernel
def _rotation_rate(craft: Record, attitude: Quaternion, air: Vector, thrust: Vector) -> Vector:
    """The pedals turn it about the vertical. Under way, the nose also follows the path."""
    spec, along = craft.spec, direction(air)
    share = craft.airspeed / spec.reference_airspeed
    cruising = clamp((share - _HOVERING) / (_CRUISING - _HOVERING), 0.0, 1.0) * (not craft.grounded)
    ahead, right = to_body(craft.heading, along[0], along[2])
    following = assisted_turn(craft, along, thrust) * max(ahead, 0.0) - spec.yaw_stability * share * right
    lightness = max(1.0 - 2 * craft.load / GRAVITY, 0.0)
    yaw = scale(UP, cruising * following - lightness * craft.yaw_rate)
    return add(rotate(attitude, (-craft.pitch_rate, 0.0, craft.roll_rate)), yaw)


@kernel
def _stand_on_skids(craft: Record, dt: float) -> None:
    ahead, right = to_body(craft.heading, craft.vx, craft.vz)
    speed = max(math.hypot(ahead, right), 1e-9)
    kept = approach(speed, 0.0, craft.spec.skid_friction * craft.load * dt) / speed
    slide_over_ground(craft, ahead * kept, right * kept)
    settling = _SETTLING_RATE * craft.load / GRAVITY * dt
    pitch = approach(craft.pitch, math.atan(craft.rise_ahead), settling)
    set_attitude(
        craft, from_angles(craft.heading, pitch, approach(craft.roll, -math.atan(craft.rise_right), settling))
    )
