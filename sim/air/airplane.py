"""The airplane. It is assisted: the stick commands rates, so letting go holds the attitude."""

import math

from sim.air.aerodynamics import Airflow, drag, drag_coefficient, full_thrust, lift, relative_airflow
from sim.air.turn_back import controls_with_turn_back
from sim.body import GRAVITY, Surroundings, approach, clamp, relax, to_body, to_frame, vehicle_type
from sim.boxes import Box, upright
from sim.rotation import (
    FORWARD,
    LEFT,
    UP,
    Quaternion,
    Vector,
    add,
    from_angles,
    rotate,
    scale,
    to_angles,
    turned,
)
from sim.specs import AircraftControls, AirplaneSpec
from terrain.arrays import Record
from terrain.jit import kernel
from terrain.layout import TUNNEL, WATER
from terrain.sampler import Ground, ground_height
from terrain.solids import is_solid

AIRPLANE = vehicle_type(
    AirplaneSpec,
    AircraftControls,
    "qw qx qy qz pitch_rate roll_rate yaw_rate rpm rotor_angle thrust"
    " gear_position flap_position airspeed floor abyss turn_speed",
    "stalled crashed turning_back",
)

_IDLE_RPM = 0.25
# The propeller at full rpm, in radians per second.
_ROTOR_SPEED = 150.0
# Seconds that the gear and the flaps take to move.
_ACTUATOR_TIME = 2.0
# The controls fade out over this last angle before an attitude limit.
_LIMIT_BAND = 0.2
# The share of the elevator's and rudder's effect that full propwash gives at a standstill.
_PROPWASH_AUTHORITY = 0.15
# A touchdown with more bank or less pitch than this is an impact.
_LANDING_BANK, _LANDING_PITCH = 0.3, -0.15
_GROUND_PITCH_LIMIT = 0.25
_TAXI_RADIUS = 12.0
_TYRE_GRIP = 0.8
# Wheels within this many metres of the ground are on it.
_STRUT_TRAVEL = 0.05
# Half the thickness of the fuselage, in metres.
_HALF_GIRTH = 0.7
# The middle of the fuselage lies this share of its length behind the wing.
_FUSELAGE_SETBACK = 1 / 6


@kernel
def step_airplane(plane: Record, around: Surroundings, dt: float) -> None:
    if plane.crashed:
        return
    attitude = plane.qw, plane.qx, plane.qy, plane.qz
    flow = relative_airflow(plane, attitude, around.wind)
    pitch, roll, power = controls_with_turn_back(plane, around)
    _run_systems(plane, flow, power, dt)
    wing = lift(plane, flow)
    force = add(add(wing, drag(plane, flow)), scale(rotate(attitude, FORWARD), plane.thrust))
    _accelerate(plane, force, dt)
    _follow_stick(plane, flow, (pitch, roll), dt)
    set_attitude(plane, turned(attitude, scale(_rotation_rate(plane, attitude, flow, wing), dt)))
    if plane.grounded:
        _taxi(plane, wing[1], dt)
    plane.x += plane.vx * dt
    plane.y += plane.vy * dt
    plane.z += plane.vz * dt
    _meet_ground(plane, around.ground, dt)


@kernel
def set_attitude(plane: Record, attitude: Quaternion) -> None:
    plane.qw, plane.qx, plane.qy, plane.qz = attitude
    plane.heading, plane.pitch, plane.roll = to_angles(attitude)


@kernel
def trim_airplane(plane: Record, around: Surroundings, airspeed: float) -> None:
    """Put an airplane in steady level flight along its heading, as far as its wing and engine allow."""
    spec = plane.spec
    air_x, air_z = to_frame(plane.heading, airspeed, 0.0)
    plane.vx, plane.vy, plane.vz = air_x + around.wind[0], 0.0, air_z + around.wind[1]
    pitch = 0.0
    # Lift is linear in pitch and the thrust's share of the weight is small, so a few rounds settle it.
    for _ in range(8):
        attitude = from_angles(plane.heading, pitch, 0.0)
        flow = relative_airflow(plane, attitude, around.wind)
        plane.thrust = flow.pressure * spec.wing_area * drag_coefficient(plane, flow) / math.cos(pitch)
        shortfall = spec.mass * GRAVITY - lift(plane, flow)[1] - plane.thrust * math.sin(pitch)
        pitch += shortfall / (max(flow.pressure, 1.0) * spec.wing_area * spec.lift_slope)
        pitch = min(pitch, spec.stall_angle - spec.camber)
    set_attitude(plane, from_angles(plane.heading, pitch, 0.0))
    plane.controls.power = min(plane.thrust / full_thrust(spec, airspeed), 1.0)
    plane.rpm, plane.airspeed = _wanted_rpm(plane, plane.controls.power), airspeed
    plane.floor = _floor_under(around.ground, plane.x, plane.y, plane.z)[1]


@kernel
def set_down_airplane(plane: Record, ground: Ground) -> None:
    """Park an airplane on its wheels, on the surface just under its present height."""
    plane.y = plane.floor = _floor_under(ground, plane.x, plane.y, plane.z)[1]
    plane.gear_position, plane.grounded = 1.0, True
    set_attitude(plane, from_angles(plane.heading, 0.0, 0.0))


@kernel
def airplane_boxes(plane: Record) -> tuple[Box, Box]:
    """The fuselage and the wing, as they stand in the way of what is on the ground."""
    spec = plane.spec
    height = spec.centre_height + _HALF_GIRTH
    back_x, back_z = to_frame(plane.heading, -_FUSELAGE_SETBACK * spec.length, 0.0)
    return (
        upright(
            plane.x + back_x, plane.y, plane.z + back_z, plane.heading, (spec.length, 2 * _HALF_GIRTH, height)
        ),
        upright(plane.x, plane.y, plane.z, plane.heading, (spec.wing_area / spec.span, spec.span, height)),
    )


@kernel
def _wanted_rpm(plane: Record, throttle: float) -> float:
    return float(plane.controls.engine * (_IDLE_RPM + (1.0 - _IDLE_RPM) * throttle))


@kernel
def _run_systems(plane: Record, flow: Airflow, throttle: float, dt: float) -> None:
    """The throttle sets shaft power, which the rpm limits only while the engine spools up."""
    controls = plane.controls
    plane.rpm = approach(plane.rpm, _wanted_rpm(plane, throttle), dt / plane.spec.spool_time)
    plane.rotor_angle = (plane.rotor_angle + plane.rpm * _ROTOR_SPEED * dt) % math.tau
    power = controls.engine * clamp((plane.rpm - _IDLE_RPM) / (1.0 - _IDLE_RPM), 0.0, throttle)
    plane.thrust = power * full_thrust(plane.spec, flow.speed)
    if not plane.grounded:
        plane.gear_position = approach(plane.gear_position, controls.gear, dt / _ACTUATOR_TIME)
    plane.flap_position = approach(plane.flap_position, controls.flaps, dt / _ACTUATOR_TIME)
    plane.airspeed = flow.speed
    plane.stalled = flow.separation > 0 and not plane.grounded


@kernel
def _accelerate(plane: Record, force: Vector, dt: float) -> None:
    plane.vx += force[0] / plane.spec.mass * dt
    plane.vy += (force[1] / plane.spec.mass - GRAVITY) * dt
    plane.vz += force[2] / plane.spec.mass * dt


@kernel
def _within_limit(command: float, angle: float, limit: float) -> float:
    """A command that fades toward a limit, and reverses beyond it."""
    most, least = (limit - angle) / _LIMIT_BAND, (-limit - angle) / _LIMIT_BAND
    return clamp(clamp(command, least, most), -1.0, 1.0)


@kernel
def _follow_stick(plane: Record, flow: Airflow, stick: tuple[float, float], dt: float) -> None:
    spec = plane.spec
    wing = min(flow.speed / spec.reference_airspeed, 1.0) * (1.0 - 0.8 * flow.separation)
    tail = max(wing, _PROPWASH_AUTHORITY * plane.thrust / spec.static_thrust)
    pitch = _within_limit(stick[0], plane.pitch, spec.pitch_limit) * spec.pitch_rate * tail
    roll = _within_limit(stick[1], plane.roll, spec.bank_limit) * spec.roll_rate * wing
    plane.pitch_rate = relax(plane.pitch_rate, pitch, spec.control_lag, dt)
    plane.roll_rate = relax(plane.roll_rate, roll, spec.control_lag, dt)
    plane.yaw_rate = relax(plane.yaw_rate, plane.controls.yaw * spec.yaw_rate * tail, spec.control_lag, dt)


@kernel
def _rotation_rate(plane: Record, attitude: Quaternion, flow: Airflow, wing: Vector) -> Vector:
    """The commanded rates, the nose dropping in a stall, the fin's weathervane and the assisted turn."""
    spec = plane.spec
    nose_drop = 0.0 if plane.grounded else math.copysign(spec.stall_pitch_rate * flow.separation, flow.attack)
    weathervane = spec.yaw_stability * flow.sideslip * flow.speed / spec.reference_airspeed
    body = nose_drop - plane.pitch_rate, weathervane - plane.yaw_rate, plane.roll_rate
    # The nose follows the path that the lift really bends: ω = (V × a) / V², about the vertical.
    level_share = max(flow.along[0] ** 2 + flow.along[2] ** 2, 0.1)
    turn = (flow.along[2] * wing[0] - flow.along[0] * wing[2]) / (
        spec.mass * max(flow.speed, 1.0) * level_share
    )
    return add(rotate(attitude, body), scale(UP, turn))


@kernel
def _taxi(plane: Record, upward_lift: float, dt: float) -> None:
    """Wheels keep the wings level, steer with the rudder, and rub with the weight that they bear."""
    spec = plane.spec
    load = max(GRAVITY - upward_lift / spec.mass, 0.0)
    ahead, right = to_body(plane.heading, plane.vx, plane.vz)
    ahead = approach(
        ahead, 0.0, (spec.rolling_resistance + plane.controls.brake * spec.brake_friction) * load * dt
    )
    plane.vx, plane.vz = to_frame(plane.heading, ahead, approach(right, 0.0, _TYRE_GRIP * load * dt))
    steering = plane.controls.yaw * min(abs(ahead) / _TAXI_RADIUS, 0.5 * load / max(abs(ahead), 1.0))
    pitch = clamp(plane.pitch, 0.0, _GROUND_PITCH_LIMIT)
    set_attitude(plane, from_angles(plane.heading + steering * dt, pitch, approach(plane.roll, 0.0, 2 * dt)))
    plane.roll_rate = 0.0


@kernel
def _floor_under(ground: Ground, x: float, y: float, z: float) -> tuple[int, float]:
    """An airplane can pass under a bridge, but does not fit a tunnel. Beyond the data the height is NaN."""
    surface, height = ground_height(ground, x, z, y + 1.0)
    return ground_height(ground, x, z, math.inf) if surface == TUNNEL else (surface, height)


@kernel
def _meet_ground(plane: Record, ground: Ground, dt: float) -> None:
    previous = plane.floor
    surface, plane.floor = _floor_under(ground, plane.x, plane.y, plane.z)
    if plane.grounded and surface < 0:
        # Like a car, it stops at the edge of the data.
        plane.x, plane.z = plane.x - plane.vx * dt, plane.z - plane.vz * dt
        plane.y = plane.floor = previous
        plane.vx = plane.vy = plane.vz = 0.0
        return
    if surface >= 0:
        plane.abyss = min(plane.floor, 0.0)
    elif plane.y <= plane.abyss:
        # Beyond the data a dive ends at sea level, or as far under it as the last ground was.
        plane.y, plane.crashed = plane.abyss, True
    plane.grounded = plane.y < plane.floor + _STRUT_TRAVEL
    if plane.y <= plane.floor:
        rise = 0.0 if math.isnan(previous) else (plane.floor - previous) / dt
        is_upright = abs(plane.roll) < _LANDING_BANK and plane.pitch > _LANDING_PITCH
        is_gentle = rise - plane.vy < plane.spec.impact_speed
        plane.crashed = not (is_upright and is_gentle and plane.gear_position == 1.0 and surface != WATER)
        plane.y, plane.vy = plane.floor, min(rise, 0.0)
    if plane.crashed or _strikes_ground(plane, ground) or _strikes_building(plane, ground):
        plane.crashed = plane.grounded = True
        plane.stalled = plane.turning_back = plane.near_edge = False
        plane.vx = plane.vy = plane.vz = plane.airspeed = plane.rpm = plane.thrust = 0.0


@kernel
def _strikes_ground(plane: Record, ground: Ground) -> bool:
    """Whether the nose or a wing tip is in the ground."""
    spec, attitude = plane.spec, (plane.qw, plane.qx, plane.qy, plane.qz)
    for tip in (scale(FORWARD, spec.length / 3), scale(LEFT, spec.span / 2), scale(LEFT, -spec.span / 2)):
        x, y, z = add((plane.x, plane.y, plane.z), rotate(attitude, add(tip, scale(UP, spec.centre_height))))
        if y < _floor_under(ground, x, y, z)[1]:
            return True
    return False


@kernel
def _strikes_building(plane: Record, ground: Ground) -> bool:
    """The fuselage and each wing are upright boxes about where they lie."""
    spec, attitude = plane.spec, (plane.qw, plane.qx, plane.qy, plane.qz)
    middle = add((plane.x, plane.y, plane.z), rotate(attitude, scale(UP, spec.centre_height)))
    nose, wing = (
        scale(rotate(attitude, FORWARD), spec.length / 2),
        scale(rotate(attitude, LEFT), spec.span / 4),
    )
    for centre, half in ((middle, nose), (add(middle, wing), wing), (add(middle, scale(wing, -1.0)), wing)):
        size, rise = (max(math.hypot(half[0], half[2]), _HALF_GIRTH), _HALF_GIRTH), abs(half[1]) + _HALF_GIRTH
        heading = math.atan2(half[0], -half[2])
        if is_solid(ground, (centre[0], centre[2]), heading, size, (centre[1] - rise, centre[1] + rise)):
            return True
    return False
