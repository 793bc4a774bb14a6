"""The airplane."""

import math

from sim.kinds.aircraft.aerodynamics import Airflow, drag, drag_coefficient, lift, relative_airflow
from sim.kinds.aircraft.airframe import accelerate, assisted_turn, attitude_of, follow_stick, set_attitude
from sim.kinds.aircraft.engines import propeller_thrust, run_propellers, total_thrust
from sim.kinds.aircraft.turn_back import airplane_controls
from sim.kinds.aircraft.undercarriage import bear_weight, slide_over_ground
from sim.physics.body import GRAVITY, StepContext, approach, clamp, to_body
from sim.physics.rotation import UP, Quaternion, Vector, add, from_angles, rotate, scale, turned
from terrain.arrays import Record
from terrain.kernels.jit import kernel

_TYRE_GRIP = 0.8
# The sideways share of its load at which a taxiing airplane turns no tighter.
_TAXI_CORNERING = 0.5
# The least share of `thrust_yaw_damping` at any airspeed, and the share that the wheels add.
_LEAST_DAMPING, _WHEEL_DAMPING = 0.2, 4.0
# A tail wheel leaves the ground between these shares of the reference airspeed.
_TAIL_DOWN, _TAIL_UP = 0.15, 0.35
# Radians per second at which the wheels bring the nose and the wings to rest.
_SETTLING_RATE, _LEVELLING_RATE = 0.15, 2.0


@kernel
def fly_airplane(plane: Record, around: StepContext, dt: float) -> None:
    """Changes its velocity and attitude, and leaves moving it to the caller."""
    attitude = attitude_of(plane)
    flow = relative_airflow(plane, attitude)
    pitch, roll, power = airplane_controls(plane, around, flow.pressure)
    _run_systems(plane, flow, power, dt)
    wing, (thrust, moment, propwash) = lift(plane, flow), total_thrust(plane)
    accelerate(plane, add(add(wing, drag(plane, flow)), rotate(attitude, thrust)), dt)
    follow_stick(plane, (pitch, roll), control_authority(plane, flow, propwash), dt)
    _yaw_with_thrust(plane, moment, dt)
    set_attitude(plane, turned(attitude, scale(_rotation_rate(plane, attitude, flow, wing), dt)))
    if plane.grounded:
        bear_weight(plane, dt)
        _taxi(plane, dt)


@kernel
def trim_airplane(plane: Record) -> None:
    """Set the attitude and power of steady level flight, as far as the wing and the engines allow."""
    spec, pitch, power = plane.spec, 0.0, 0.0
    for i in range(plane.engine_count):
        plane.engines[i].thrust = propeller_thrust(plane.engines[i], 1.0, plane.airspeed)
    _, upward, forward = total_thrust(plane)[0]
    # Lift is linear in pitch and the thrust's share of the weight is small, so a few rounds settle it.
    for _ in range(8):
        flow = relative_airflow(plane, from_angles(plane.heading, pitch, 0.0))
        sin, cos = math.sin(pitch), math.cos(pitch)
        power = (
            flow.pressure * spec.wing_area * drag_coefficient(plane, flow) / (forward * cos - upward * sin)
        )
        shortfall = spec.mass * GRAVITY - lift(plane, flow)[1] - power * (forward * sin + upward * cos)
        pitch += shortfall / (max(flow.pressure, 1.0) * spec.wing_area * spec.lift_slope)
        pitch = min(pitch, spec.stall_angle - spec.camber)
    set_attitude(plane, from_angles(plane.heading, pitch, 0.0))
    plane.controls.power = power = clamp(power, 0.0, 1.0)
    for i in range(plane.engine_count):
        engine = plane.engines[i]
        engine.rpm = (spec.idle_rpm + (1.0 - spec.idle_rpm) * power) * (not engine.failed)
        engine.thrust *= power * (not engine.failed)


@kernel
def _run_systems(plane: Record, flow: Airflow, throttle: float, dt: float) -> None:
    spec, controls = plane.spec, plane.controls
    plane.airspeed = flow.speed
    plane.stalled = flow.separation > 0 and not plane.grounded
    run_propellers(plane, throttle, dt)
    if spec.retractable_gear and not plane.grounded:
        plane.gear_position = approach(plane.gear_position, controls.gear, dt / spec.actuator_time)
    plane.flap_position = approach(plane.flap_position, controls.flaps, dt / spec.actuator_time)


@kernel
def control_authority(plane: Record, flow: Airflow, propwash: float) -> tuple[float, float]:
    """Of the ailerons, and of the elevator and rudder."""
    spec = plane.spec
    attached = 1.0 - (1.0 - spec.stalled_authority) * flow.separation
    wing = min(flow.speed / spec.reference_airspeed, 1.0) * attached
    return wing, max(wing, spec.propwash_authority * propwash)


@kernel
def _yaw_with_thrust(plane: Record, moment: float, dt: float) -> None:
    """I·ω' = M − I·d·ω."""
    spec = plane.spec
    share = max(plane.airspeed / spec.reference_airspeed, _LEAST_DAMPING) + _WHEEL_DAMPING * plane.grounded
    plane.thrust_yaw_rate += moment / plane.yaw_inertia * dt
    plane.thrust_yaw_rate /= 1.0 + spec.thrust_yaw_damping * share * dt


@kernel
def _rotation_rate(plane: Record, attitude: Quaternion, flow: Airflow, wing: Vector) -> Vector:
    """The commanded rates and uneven thrust, and in the air the stall's nose drop, the fin and the turn."""
    spec = plane.spec
    rate = rotate(attitude, (-plane.pitch_rate, plane.thrust_yaw_rate - plane.yaw_rate, plane.roll_rate))
    if plane.grounded:
        return rate
    nose_drop = math.copysign(spec.stall_pitch_rate * flow.separation, flow.attack)
    weathervane = spec.yaw_stability * flow.sideslip * flow.speed / spec.reference_airspeed
    turn = scale(UP, assisted_turn(plane, flow.along, wing))
    return add(add(rate, rotate(attitude, (nose_drop, weathervane, 0.0))), turn)


@kernel
def _taxi(plane: Record, dt: float) -> None:
    """Wheels rub with the weight that they bear, steer with the rudder, and hold it to the slope."""
    spec, load = plane.spec, plane.load
    ahead, right = to_body(plane.heading, plane.vx, plane.vz)
    friction = spec.rolling_resistance + plane.controls.brake * spec.brake_friction
    ahead, right = approach(ahead, 0.0, friction * load * dt), approach(right, 0.0, _TYRE_GRIP * load * dt)
    tightest = min(abs(ahead) / spec.taxi_radius, _TAXI_CORNERING * load / max(abs(ahead), 1.0))
    heading = plane.heading + plane.controls.yaw * math.copysign(tightest, ahead) * dt
    slide_over_ground(plane, ahead, right)
    roll = approach(plane.roll, -math.atan(plane.rise_right), _LEVELLING_RATE * dt)
    set_attitude(plane, from_angles(heading, _pitch_on_wheels(plane, dt), roll))
    plane.roll_rate = 0.0


@kernel
def _pitch_on_wheels(plane: Record, dt: float) -> float:
    """Unless the stick holds it up, the nose comes to rest: level, or on a tail wheel when slow."""
    spec, slope = plane.spec, math.atan(plane.rise_ahead)
    lifted = clamp(
        (plane.airspeed / spec.reference_airspeed - _TAIL_DOWN) / (_TAIL_UP - _TAIL_DOWN), 0.0, 1.0
    )
    rest = slope + spec.parked_pitch * (1.0 - lifted)
    settling = _SETTLING_RATE * plane.load / GRAVITY * (plane.controls.pitch <= 0)
    pitch = approach(plane.pitch, rest, settling * dt)
    return approach(pitch, clamp(pitch, rest, slope + spec.ground_pitch_limit), _LEVELLING_RATE * dt)
