"""A helicopter's pilot. It chooses a velocity, and tilts and sizes the rotor's thrust to reach that."""

import math

from sim.autopilots.flights import OCCUPIED, STRAYED, attitude_gain, radio_height
from sim.autopilots.paths import Fix, Lens, closing_speed, locate, sample
from sim.kinds.aircraft.airframe import attitude_of
from sim.kinds.aircraft.helicopter import full_thrust, fuselage_drag, heave_damping
from sim.physics.body import GRAVITY, clamp, to_body, to_frame, wrap_angle
from sim.physics.rotation import Vector, rotate
from terrain.arrays import Record, Records
from terrain.kernels.jit import kernel

# The share of its limits of pitch and bank that it tilts by, and the share of that which a plan may ask for.
TILT_SHARE, PLANNED_SHARE = 0.7, 0.4
# In m/s: the fastest climb and descent, the sink with which it touches down, and its fastest side step.
_FASTEST_CLIMB, FASTEST_DESCENT, _TOUCH_SINK, _SIDE_STEP = 10.0, 6.0, 0.5, 8.0
# It slows when it is the first of these many metres under its path, and stops to climb at the second.
_LAGGING, _TOO_LOW = 4.0, 14.0
# It has arrived within these metres and m/s, and asks for a new plan when it is so far beside its path.
_THERE, _STILL, _ASTRAY = 1.5, 0.5, 80.0
# Under this height it only rises or sinks, and keeps its heading.
_OFF_THE_GROUND = 3.0
# It faces the air that it means to fly through if that is faster than this, and turns at most so fast.
_FACING_SPEED, _FASTEST_TURN = 3.0, 0.45
_READY_RPM = 0.98


@kernel
def pilot_helicopter(craft: Record, trip: Record, path: Records, lens: Lens) -> None:
    fix, controls = locate(trip, path, lens), craft.controls
    distance = math.hypot(trip.goal - trip.along, fix.right)
    speed = math.hypot(craft.vx, craft.vz) / craft.scale
    # The pad's `has_touched` is set once it is over it, and so has begun to come down.
    trip.has_touched |= trip.lands and distance < 2 * _THERE and speed < 2 * _STILL
    is_down = craft.grounded and trip.has_touched
    if craft.grounded and (is_down or trip.is_halted or craft.engines[0].rpm < _READY_RPM):
        controls.power = controls.pitch = controls.roll = controls.yaw = 0.0
        trip.has_arrived |= is_down and speed == 0
        return
    height = _wanted_height(craft, trip, path)
    east, south = _wanted_velocity(craft, trip, path, fix, (height - craft.y) / craft.scale)
    _thrust_for(craft, _wanted_acceleration(craft, trip, path, fix, (east, south)))
    _face(craft, fix, east, south)
    is_there = distance < _THERE and speed < _STILL and abs(height - craft.y) < _THERE * craft.scale
    trip.has_arrived |= is_there and not trip.lands
    if trip.is_obstructed:
        trip.alarm = OCCUPIED
    elif abs(fix.right) > _ASTRAY and not craft.turning_back:
        trip.alarm = max(trip.alarm, STRAYED)


@kernel
def most_acceleration(spec: Record) -> float:
    return GRAVITY * math.tan(TILT_SHARE * min(spec.pitch_limit, spec.bank_limit, 0.6))


@kernel
def _speed_gain(spec: Record) -> float:
    """Per second. The tilt has to keep up, both with its lag and with its greatest rate."""
    return float(min(attitude_gain(spec) / 2.7, 2 * spec.pitch_rate, 2 * spec.roll_rate))


@kernel
def _wanted_height(craft: Record, trip: Record, path: Records) -> float:
    return float(max(trip.pad if trip.has_touched else sample(trip, path, 0.0).y, trip.over))


@kernel
def _wanted_velocity(craft: Record, trip: Record, path: Records, fix: Fix, lag: float) -> tuple[float, float]:
    """Over the ground. It is that of a moment ahead, since it takes that long to reach."""
    gain, braking = _speed_gain(craft.spec), PLANNED_SHARE * most_acceleration(craft.spec)
    ahead = to_body(fix.course, craft.vx, craft.vz)[0] / craft.scale / gain
    speed = min(sample(trip, path, 0.0).speed, sample(trip, path, max(ahead, 0.0)).speed)
    speed *= clamp((_TOO_LOW - lag) / (_TOO_LOW - _LAGGING), 0.0, 1.0)
    speed = min(speed, closing_speed(trip.goal - trip.along - ahead, braking, gain / 2))
    speed *= trip.has_touched or radio_height(craft) > _OFF_THE_GROUND
    return to_frame(fix.course, speed, -clamp(gain / 3 * fix.right, -_SIDE_STEP, _SIDE_STEP))


@kernel
def _wanted_acceleration(
    craft: Record, trip: Record, path: Records, fix: Fix, velocity: tuple[float, float]
) -> Vector:
    spec, shrink, gain = craft.spec, 1.0 / craft.scale, _speed_gain(craft.spec)
    speed = max(to_body(fix.course, craft.vx, craft.vz)[0] * shrink, 0.0)
    reach = max(2 * speed / attitude_gain(spec), 1.0)
    here, ahead = sample(trip, path, 0.0), sample(trip, path, reach)
    x, z = to_frame(fix.course, 0.0, speed**2 * (ahead.turned - here.turned) / reach)
    x, z = x + gain * (velocity[0] - craft.vx * shrink), z + gain * (velocity[1] - craft.vz * shrink)
    # Near the ground, no more than it could touch down with.
    most = min(most_acceleration(spec), 0.5 + 0.5 * max(radio_height(craft), 0.0))
    share = min(most / max(math.hypot(x, z), 1e-9), 1.0)
    climb = closing_speed((_wanted_height(craft, trip, path) - craft.y) * shrink, 1.0, 0.5)
    if not trip.has_touched:
        climb += (ahead.y - here.y) * shrink / reach * speed * (trip.over < here.y)
    elif trip.over < trip.pad:
        # It waits for the pad to be under it.
        off = math.hypot(trip.goal - trip.along, fix.right) / (_THERE + 0.2 * max(radio_height(craft), 0.0))
        climb = (min(climb, 0.0) * 0.6 - _TOUCH_SINK) * clamp(2.0 - 2 * off, 0.0, 1.0)
    climb = clamp(climb, -FASTEST_DESCENT, _FASTEST_CLIMB)
    x, z = _within_power(craft, trip, (x * share, z * share), climb)
    return x, clamp(1.5 * (climb - craft.vy * shrink), -0.3 * GRAVITY, 0.3 * GRAVITY), z


@kernel
def _within_power(
    craft: Record, trip: Record, level: tuple[float, float], climb: float
) -> tuple[float, float]:
    """It speeds up only with the power that the climb leaves: a·V = g·w."""
    heading = math.atan2(craft.vx / craft.scale - craft.wind_x, craft.wind_z - craft.vz / craft.scale)
    spare = trip.best_climb * (1.0 - (craft.airspeed / max(trip.fastest, 1.0)) ** 4) - max(climb, 0.0)
    ahead, right = to_body(heading, level[0], level[1])
    return to_frame(heading, min(ahead, GRAVITY * max(spare, 0.3) / max(craft.airspeed, 1.0)), right)


@kernel
def _thrust_for(craft: Record, acceleration: Vector) -> None:
    """The cyclic points the mast along the force that is needed, and the collective bears its upward part."""
    spec, controls, rotor, shrink = craft.spec, craft.controls, craft.engines[0], 1.0 / craft.scale
    attitude = attitude_of(craft)
    air = craft.vx * shrink - craft.wind_x, craft.vy * shrink, craft.vz * shrink - craft.wind_z
    drag, mast = (
        fuselage_drag(craft, attitude, air),
        rotate(attitude, (rotor.axis_x, rotor.axis_y, rotor.axis_z)),
    )
    upward = max(spec.mass * (GRAVITY + acceleration[1]) - drag[1], 0.3 * spec.mass * GRAVITY)
    ahead, right = to_body(
        craft.heading, spec.mass * acceleration[0] - drag[0], spec.mass * acceleration[2] - drag[2]
    )
    # It leans as in level flight, or each change of the collective would rock it.
    weight = max(spec.mass * GRAVITY - drag[1], 0.3 * spec.mass * GRAVITY)
    pitch = math.atan2(rotor.axis_z, rotor.axis_y) - math.atan2(ahead, weight)
    roll = math.atan2(rotor.axis_x, rotor.axis_y) + math.atan2(right, math.hypot(ahead, weight))
    gain = attitude_gain(spec) * (not craft.grounded)
    controls.pitch = clamp(gain * (pitch - craft.pitch) / spec.pitch_rate, -1.0, 1.0)
    controls.roll = clamp(gain * wrap_angle(roll - craft.roll) / spec.roll_rate, -1.0, 1.0)
    thrust = upward / max(mast[1], 0.5) - heave_damping(craft, air, mast)
    controls.power = clamp(thrust / max(full_thrust(craft, air), 1.0), 0.0, 1.0)


@kernel
def _face(craft: Record, fix: Fix, east: float, south: float) -> None:
    """Into the air that it flies through, which in a hover is the wind."""
    east, south = east - craft.wind_x, south - craft.wind_z
    heading = math.atan2(east, -south) if math.hypot(east, south) > _FACING_SPEED else fix.course
    rate = attitude_gain(craft.spec) / 2 * wrap_angle(heading - craft.heading)
    rate = clamp(rate, -_FASTEST_TURN, _FASTEST_TURN) * (radio_height(craft) > _OFF_THE_GROUND)
    craft.controls.yaw = clamp(rate / craft.spec.yaw_rate, -1.0, 1.0)
