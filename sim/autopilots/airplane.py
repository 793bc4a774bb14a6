"""An airplane's pilot. It works out the forces that its path needs, and from those the controls."""

import math

from sim.autopilots.flights import (
    APPROACH,
    CRUISE,
    FINAL,
    HOLD,
    OCCUPIED,
    ROLLOUT,
    STRAYED,
    TAXI,
    TOO_LONG,
    UNSTABLE,
    attitude_gain,
    radio_height,
    running_engines,
)
from sim.autopilots.paths import Fix, Lens, locate, sample
from sim.kinds.aircraft.aerodynamics import Airflow, airflow_at, drag_coefficient
from sim.kinds.aircraft.airframe import attitude_of, density_at
from sim.kinds.aircraft.airplane import control_authority
from sim.kinds.aircraft.engines import is_running, propeller_thrust, total_thrust
from sim.physics.body import GRAVITY, clamp, wrap_angle
from terrain.arrays import Record, Records
from terrain.kernels.jit import kernel

# Airspeeds, as multiples of that of the stall: to lift off, under which it climbs no more, and to take flaps.
LIFT_OFF, SAFE_SPEED, _FLAPS_SPEED = 1.1, 1.25, 1.3
# The share of its spare thrust that goes into the climb while it is slower than is safe.
SLOW_CLIMB = 0.35
# In a flare it sinks at this share of its impact speed, plus its height in so many seconds.
TOUCH_SINK, FLARE_TIME = 0.2, 2.2
# The steepest bank and dive, and the shares of the wing's stall angle and of g that it uses at most.
_STEEPEST_BANK, _STEEPEST_DIVE, _MOST_INCIDENCE, _MOST_PULL = 1.05, 0.22, 0.92, 0.6
_STEEPEST_INTERCEPT = 0.7
# Per second: how fast an error in airspeed is taken out.
_SPEED_GAIN = 0.35
# Heights in metres: the nose is straightened, the gear comes up, and it climbs whatever its path says.
_DECRAB_HEIGHT, _GEAR_HEIGHT, _LOW = 2.5, 10.0, 20.0
# Under this height, and in its last seconds, an approach has to be steady. A glide's gear comes down there.
_GATE, _SHORT_FINAL = 60.0, 15.0
# It asks for a new plan when it is this many metres beside its path, or under what is safe.
_ASTRAY, _TOO_LOW = 150.0, 20.0
# So many m/s too fast, the flaps come out as air brakes. The gear follows at twice that.
_OVERSPEED = 3.0
# It touches down about so many seconds beyond its aim.
_FLOAT = 2.0
_STOPPED = 0.05


@kernel
def pilot_airplane(plane: Record, trip: Record, path: Records, lens: Lens) -> None:
    fix = locate(trip, path, lens)
    if 0 < trip.loop_from <= trip.index:
        trip.index = trip.loop_to
        fix = locate(trip, path, lens)
    stage, shrink = path[trip.index].stage, 1.0 / plane.scale
    air = plane.vx * shrink - plane.wind_x, plane.vy * shrink, plane.vz * shrink - plane.wind_z
    flow = airflow_at(plane, attitude_of(plane), air)
    trip.has_touched |= plane.grounded and stage >= FINAL
    trip.has_arrived |= stage == HOLD or (trip.has_touched and _ground_speed(plane) == 0)
    if plane.grounded:
        _roll_on_wheels(plane, trip, path, fix, flow)
    else:
        _fly(plane, trip, path, fix, flow)
        trip.alarm = max(trip.alarm, _alarm(plane, trip, path, fix, flow))


# In the air


@kernel
def _fly(plane: Record, trip: Record, path: Records, fix: Fix, flow: Airflow) -> None:
    stage, speed = path[trip.index].stage, sample(trip, path, _ground_speed(plane)).speed
    climb = _wanted_climb(plane, trip, path, flow)
    is_flaring = stage == ROLLOUT or (stage == FINAL and radio_height(plane) < _DECRAB_HEIGHT)
    power = _power_for(plane, flow, climb / max(flow.speed, 1.0), speed)
    plane.controls.power = 0.0 if is_flaring else 1.0 if stage < CRUISE else power
    plane.controls.brake = 0.0
    _configure(plane, stage, flow.speed, speed)
    _pitch_for(plane, flow, climb)
    _bank_for(plane, flow, _wanted_swerve(plane, trip, path, fix))
    is_touching = stage >= FINAL and radio_height(plane) < _DECRAB_HEIGHT
    _yaw_for(plane, flow, wrap_angle(fix.course - plane.heading) if is_touching else math.nan)


@kernel
def _wanted_climb(plane: Record, trip: Record, path: Records, flow: Airflow) -> float:
    """In m/s: along the path and back onto it, as far as the airspeed allows, and gently near the ground."""
    spec, stage, speed = plane.spec, path[trip.index].stage, _ground_speed(plane)
    gain, height = attitude_gain(spec) / 5, radio_height(plane)
    # The slope of a final approach leads into the runway, and is not to be rounded off.
    reach = 1.0 if stage == FINAL else max(0.7 * speed / gain, 1.0)
    here, ahead = sample(trip, path, 0.0).y, sample(trip, path, reach).y
    along = (ahead - here) / plane.scale / reach * speed
    climb = along + gain * (here - plane.y) / plane.scale
    climb = max(climb, gain * (trip.over - plane.y) / plane.scale, -_STEEPEST_DIVE * flow.speed)
    has_power = running_engines(plane) > 0
    if stage < FINAL and (height < _LOW or stage < CRUISE) and has_power:
        climb = max(climb, flow.speed * _spare_thrust(plane, flow) / 2)
    if stage != ROLLOUT:
        climb = min(climb, flow.speed * _steepest_climb(plane, flow, stage >= APPROACH or not has_power))
    if stage == FINAL:
        height = min(height, (plane.y - path[trip.aim].y) / plane.scale)
    # By the height that it will have when the wing has answered.
    height += (plane.vy / plane.scale - along * (stage == ROLLOUT)) / attitude_gain(spec) * 1.5
    flare = -TOUCH_SINK * spec.impact_speed - max(height, 0.0) / FLARE_TIME
    if stage == ROLLOUT:
        return float(along + max(flare, -_STEEPEST_DIVE / 2 * flow.speed))
    return float(max(climb, flare))


@kernel
def _steepest_climb(plane: Record, flow: Airflow, counts_flaps: bool) -> float:
    """The sine of the climb that thrust and spare airspeed can pay for."""
    spare, stall = _spare_thrust(plane, flow), _stall_speed(plane, plane.flap_position)
    safe = SAFE_SPEED * (stall if counts_flaps else _stall_speed(plane, 0.0))
    steepest = spare + _SPEED_GAIN * (flow.speed - safe) / GRAVITY
    if spare > 0 and flow.speed > 1.05 * stall:
        steepest = max(steepest, SLOW_CLIMB * spare)
    return clamp(steepest, -2 * _STEEPEST_DIVE, 0.5)


@kernel
def _wanted_swerve(plane: Record, trip: Record, path: Records, fix: Fix) -> float:
    """The acceleration to the right: that of the bend ahead, and a critically damped return to the path."""
    spec, speed = plane.spec, max(_ground_speed(plane), 1.0)
    rolling = spec.roll_rate * clamp(plane.airspeed / spec.reference_airspeed, 0.2, 1.0)
    frequency = min(attitude_gain(spec) / 6, rolling / 2.5)
    reach = speed * (2 / attitude_gain(spec) + 0.4 / rolling)
    bend = (sample(trip, path, reach).turned - sample(trip, path, 0.0).turned) / reach
    intercept = clamp(frequency / 2 * fix.right / speed, -_STEEPEST_INTERCEPT, _STEEPEST_INTERCEPT)
    error = wrap_angle(fix.course - intercept - math.atan2(plane.vx, -plane.vz))
    crab = max(math.cos(plane.heading - math.atan2(plane.vx, -plane.vz)), 0.5)
    return float(speed * (speed * bend + 2 * frequency * error) / crab)


@kernel
def _bank_for(plane: Record, flow: Airflow, swerve: float) -> None:
    """No steeper than leaves lift to spare, and than keeps a wing tip off the ground."""
    spec = plane.spec
    sideways = flow.pressure * spec.wing_area * spec.side_force_slope * flow.sideslip / spec.mass
    most_load = 0.85 * (flow.speed / _stall_speed(plane, plane.flap_position)) ** 2
    steepest = clamp(math.acos(1.0 / max(most_load, 1.0)), 0.2, _STEEPEST_BANK)
    steepest = min(steepest, 0.4 * spec.landing_bank + max(radio_height(plane), 0.0) / (4 * spec.span))
    bank = clamp(math.atan((swerve - sideways) / GRAVITY), -steepest, steepest)
    rate = attitude_gain(spec) * wrap_angle(bank - plane.roll)
    plane.controls.roll = _stick(rate, spec.roll_rate * _authority(plane, flow)[0])


@kernel
def _pitch_for(plane: Record, flow: Airflow, climb: float) -> None:
    """Through the angle of attack whose lift bends the path to that rate of climb."""
    spec, gain = plane.spec, attitude_gain(plane.spec)
    pull = clamp(0.7 * gain * (climb - plane.vy / plane.scale), -_MOST_PULL * GRAVITY, _MOST_PULL * GRAVITY)
    level, upright = math.sqrt(max(1.0 - flow.along[1] ** 2, 0.0)), math.cos(plane.roll)
    _, upward, forward = total_thrust(plane)[0]
    # Upside down, it unloads the wing until it has rolled out.
    lift = spec.mass * (GRAVITY * level + pull) * upright / max(upright, 0.4) ** 2
    lift -= upward + forward * flow.attack
    coefficient = lift / (max(flow.pressure, 1.0) * spec.wing_area) - spec.flap_lift * plane.flap_position
    incidence = clamp(coefficient / spec.lift_slope, 0.0, _MOST_INCIDENCE * spec.stall_angle)
    rate = gain * (incidence - spec.camber - flow.attack) + pull * upright / max(flow.speed, 1.0)
    plane.controls.pitch = _stick(rate, spec.pitch_rate * _authority(plane, flow)[1])


@kernel
def _yaw_for(plane: Record, flow: Airflow, turn: float) -> None:
    """Against uneven thrust. Unless `turn` is NaN, it also turns the nose that far, against the fin."""
    spec, rate = plane.spec, plane.thrust_yaw_rate
    if not math.isnan(turn):
        fin = spec.yaw_stability * flow.sideslip * flow.speed / spec.reference_airspeed
        rate += attitude_gain(spec) * turn + fin
    plane.controls.yaw = _stick(rate, spec.yaw_rate * _authority(plane, flow)[1])


@kernel
def _power_for(plane: Record, flow: Airflow, sine_of_climb: float, speed: float) -> float:
    needed = _drag(plane, flow) + plane.spec.mass * (
        GRAVITY * sine_of_climb + _SPEED_GAIN * (speed - flow.speed)
    )
    return clamp(needed / max(_full_thrust(plane, flow.speed), 1e-6), 0.0, 1.0)


@kernel
def _configure(plane: Record, stage: int, airspeed: float, wanted: float) -> None:
    """The flaps and the gear. As air brakes, they stay out until the airspeed is right."""
    controls, height, clean = plane.controls, radio_height(plane), _stall_speed(plane, 0.0)
    excess = (airspeed - wanted) / _OVERSPEED
    if not running_engines(plane):
        controls.flaps = controls.gear = height < _GATE or stage >= FINAL
        return
    is_slow = airspeed < (SAFE_SPEED - 0.05 * (not controls.flaps) - 0.02) * clean
    is_slowing = stage == APPROACH and wanted < _FLAPS_SPEED * clean
    is_braking = excess > 0 if controls.flaps else excess > 1 and controls.power == 0
    controls.flaps = stage >= FINAL or is_slow or is_slowing or is_braking
    is_dragging = stage == APPROACH and excess > (0 if controls.gear else 2) and controls.power < 0.2
    is_low = height < (_GEAR_HEIGHT if plane.vy > 0 else _GATE)
    is_down = stage >= FINAL or is_dragging or (is_low and controls.gear > 0)
    controls.gear = is_down or not plane.spec.retractable_gear


@kernel
def _alarm(plane: Record, trip: Record, path: Records, fix: Fix, flow: Airflow) -> int:
    point, height = path[trip.index], (plane.y - path[trip.aim].y) / plane.scale
    if point.stage < FINAL:
        is_low = plane.y < min(point.lowest, path[trip.index + 1].lowest) - _TOO_LOW * plane.scale
        return STRAYED * ((is_low or abs(fix.right) > _ASTRAY) and not plane.turning_back)
    if trip.has_touched:
        return 0
    if trip.is_obstructed:
        return OCCUPIED
    speed, slack = _ground_speed(plane), 8.0 + 0.25 * max(height, 0.0)
    aim = path[trip.aim].along
    if aim - trip.along > _SHORT_FINAL * speed and height > _GATE:
        return UNSTABLE * (abs(fix.right) > _ASTRAY)
    touch = trip.along if point.stage == ROLLOUT else aim + _FLOAT * speed
    if touch + speed**2 / (2 * trip.braking) > path[len(path) - 1].along:
        return TOO_LONG
    if point.stage == ROLLOUT:
        return UNSTABLE * (abs(fix.right) > slack)
    above = (plane.y - sample(trip, path, 0.0).y) / plane.scale
    return UNSTABLE * (max(abs(fix.right), above, -2 * above) > slack or flow.speed > 1.3 * point.speed)


# On the ground


@kernel
def _roll_on_wheels(plane: Record, trip: Record, path: Records, fix: Fix, flow: Airflow) -> None:
    controls, spec, stage = plane.controls, plane.spec, path[trip.index].stage
    controls.pitch, controls.roll, controls.gear = 0.0, 0.0, True
    _steer_wheels(plane, trip, path, fix, flow)
    if stage >= FINAL or trip.is_halted or trip.is_obstructed or running_engines(plane) < plane.engine_count:
        # With the nose down and the flaps up, the wheels bear the weight and so can brake.
        controls.power, controls.brake, controls.flaps = 0.0, 1.0, False
        controls.pitch = -0.3 * (_ground_speed(plane) > _STOPPED)
    elif stage == TAXI:
        speed = _ground_speed(plane)
        push = (
            sample(trip, path, speed).speed - speed + GRAVITY * (spec.rolling_resistance + plane.rise_ahead)
        )
        controls.power = clamp(spec.mass * push / max(_full_thrust(plane, flow.speed), 1e-6), 0.0, 1.0)
        controls.brake = clamp(-push / (GRAVITY * max(spec.brake_friction, 1e-6)), 0.0, 1.0)
        controls.flaps = False
    else:
        controls.power, controls.flaps = 1.0, True
        controls.brake = plane.engines[0].rpm < 0.7 and _ground_speed(plane) < 1.0
        if flow.speed > LIFT_OFF * _stall_speed(plane, plane.flap_position):
            _pitch_for(plane, flow, flow.speed * (plane.rise_ahead + _spare_thrust(plane, flow) / 2))


@kernel
def _steer_wheels(plane: Record, trip: Record, path: Records, fix: Fix, flow: Airflow) -> None:
    spec, speed, gain = plane.spec, _ground_speed(plane), attitude_gain(plane.spec)
    reach = max(speed / gain, 1.0)
    bend = (sample(trip, path, reach).turned - sample(trip, path, 0.0).turned) / reach
    course = fix.course - math.atan(fix.right / max(4 * speed / gain, spec.taxi_radius / 3))
    rate = speed * bend + gain * wrap_angle(course - plane.heading) + plane.thrust_yaw_rate
    wheels = min(speed / spec.taxi_radius, 0.5 * plane.load / max(speed, 1.0))
    rudder = _stick(rate, wheels + spec.yaw_rate * _authority(plane, flow)[1])
    plane.controls.yaw = rudder * (speed > _STOPPED)


# What the airplane can do now


@kernel
def _ground_speed(plane: Record) -> float:
    return float(math.hypot(plane.vx, plane.vz) / plane.scale)


@kernel
def _stall_speed(plane: Record, flaps: float) -> float:
    spec = plane.spec
    coefficient = spec.lift_slope * spec.stall_angle + spec.flap_lift * flaps
    return math.sqrt(2 * spec.mass * GRAVITY / (density_at(plane) * spec.wing_area * coefficient))


@kernel
def _full_thrust(plane: Record, airspeed: float) -> float:
    thrust = 0.0
    for i in range(plane.engine_count):
        engine = plane.engines[i]
        thrust += engine.axis_z * propeller_thrust(engine, 1.0, airspeed) * is_running(plane, engine)
    return thrust


@kernel
def _drag(plane: Record, flow: Airflow) -> float:
    return float(flow.pressure * plane.spec.wing_area * drag_coefficient(plane, flow))


@kernel
def _spare_thrust(plane: Record, flow: Airflow) -> float:
    """At full power, as a share of the weight. That is the sine of a steady climb."""
    return float((_full_thrust(plane, flow.speed) - _drag(plane, flow)) / (plane.spec.mass * GRAVITY))


@kernel
def _authority(plane: Record, flow: Airflow) -> tuple[float, float]:
    return control_authority(plane, flow, total_thrust(plane)[2])


@kernel
def _stick(rate: float, at_full_stick: float) -> float:
    return clamp(rate / max(at_full_stick, 1e-6), -1.0, 1.0)
