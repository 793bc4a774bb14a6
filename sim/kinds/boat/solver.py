"""The hull: it keeps to its water, rides the waves and drifts with the current."""

import math

import numpy as np

from sim.kinds.boat.clearance import (
    boat_box,
    box_at,
    foul_samples,
    has_room,
    look_out,
    meets_obstacle,
    shelter_at,
)
from sim.kinds.boat.specs import BoatControls, BoatSpec
from sim.physics.body import (
    GRAVITY,
    StepContext,
    approach,
    clamp,
    relax,
    state_type,
    to_body,
    to_frame,
    wrap_angle,
)
from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way, move_box
from sim.physics.totals import hit
from sim.specs import Spec, figures
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.layout import WATER
from water.sampler import current_at, water_at, water_below
from water.waves import wave_phase

# `level` is the mean level under it, and `headway` its speed ahead through the water. One that is
# `on_route` makes for its aim at the aim's speed, unless it is `yielding` to another or is `off_course`.
# `shelter` is the share of the waves' height that the shore takes away.
BOAT = state_type(
    (BoatSpec,),
    BoatControls,
    "level headway yaw_rate pitch_rate roll_rate looked_ahead shelter aim_x aim_z aim_speed",
    "anchored in_open_water held_up on_route yielding off_course",
)

# The anchor bites below walking pace, and stops the boat at this rate in m/s².
_ANCHORING_SPEED = 1.5
_ANCHOR_HOLD = 1.5
_DAMPING_RATIO = 0.45
# The shore counts as touched while it is this many metres from the hull.
_FENDER = 0.15
# The share of its way with which a hull sheers off a shore that it grazes.
_SHEER = 0.3
# In radians, and in radians per second on the spot.
_OFF_COURSE, _THRUSTER_RATE = 0.6, 0.06
# A ferry yields to what lies within this many seconds of its way.
_YIELDING_TIME = 12.0
# Water more than this many metres above its own is on an aqueduct.
_OWN_WATER = 2.0


@kernel
def step_boat(boat: Record, around: StepContext, time: float, dt: float) -> None:
    if boat.on_route:
        _follow_route(boat, around, dt)
    else:
        _follow_helm(boat, around, dt)
    _move(boat, around, dt)
    _float(boat, around, time, dt)


@kernel
def place_boat_box(boat: Record, boxes: Broadphase) -> None:
    move_box(boxes.records[boat.box], boat_box(boat), boat.vx, boat.vz)


@kernel
def set_down_boat(boat: Record, around: StepContext, time: float) -> None:
    """Float a boat at rest on the water at its position."""
    boat.level = water_at(around.ground, boat.x, boat.z)[1]
    boat.shelter = shelter_at(boat, around)
    boat.y, boat.pitch, boat.roll = _waterplane(boat, around, time)


def can_float(spec: Spec, around: StepContext, x: float, z: float, heading: float) -> bool:
    """Whether a new boat has room at a pose."""
    boat = np.zeros(1, BOAT).view(np.recarray)[0]
    boat["spec"], boat.box, boat.level = figures(spec, BOAT["spec"]), NO_BOX, water_at(around.ground, x, z)[1]
    # Nowhere, so that nothing counts as overlapped already.
    boat.x = boat.z = x + 1e4
    return has_room(boat, around, x, z, heading)


@kernel
def _follow_helm(boat: Record, around: StepContext, dt: float) -> None:
    current = current_at(around.ground, boat.x, boat.z, around.current)
    ahead, right = to_body(boat.heading, boat.vx - current[0], boat.vz - current[1])
    boat.headway = ahead
    boat.anchored = boat.controls.anchor > 0 and (boat.anchored or _is_slow(boat, ahead, right))
    if boat.anchored:
        _ride_at_anchor(boat, dt)
    else:
        _make_way(boat, ahead, right, current, dt)


@kernel
def _follow_route(boat: Record, around: StepContext, dt: float) -> None:
    """It feels no current, steers as well astern, and turns on the spot when it is far off its course."""
    spec, speed = boat.spec, to_body(boat.heading, boat.vx, boat.vz)[0]
    bearing = math.atan2(boat.aim_x - boat.x, boat.z - boat.aim_z) + math.pi * (boat.aim_speed < 0)
    error = wrap_angle(bearing - boat.heading) * (boat.aim_speed != 0)
    look_out_for = clamp(abs(speed) * _YIELDING_TIME, spec.length / 3, spec.length)
    x, z = to_frame(boat.heading, math.copysign(look_out_for, boat.aim_speed), 0.0)
    way = box_at(boat, boat.x + x, boat.z + z, boat.heading)
    boat.yielding = box_in_the_way(around.boxes, way, boat.box, True) != NO_BOX
    boat.off_course = abs(error) > _OFF_COURSE
    wanted = 0.0 if boat.yielding or boat.off_course else boat.aim_speed
    boat.headway = approach(speed, wanted, spec.thrust / spec.mass * (1 + 2 * (wanted == 0)) * dt)
    thrust = spec.mass * (boat.headway - speed) / dt + _hull_drag(spec, speed)
    boat.energy += min(abs(thrust), spec.thrust) * abs(speed) * dt
    boat.vx, boat.vz = to_frame(boat.heading, boat.headway, 0.0)
    fastest = max(2 * abs(speed) / spec.turning_radius, _THRUSTER_RATE)
    boat.yaw_rate = relax(boat.yaw_rate, clamp(error / 4, -fastest, fastest), 1.0, dt)


@kernel
def _is_slow(boat: Record, ahead: float, right: float) -> bool:
    return min(math.hypot(ahead, right), math.hypot(boat.vx, boat.vz)) < _ANCHORING_SPEED


@kernel
def _ride_at_anchor(boat: Record, dt: float) -> None:
    boat.vx = approach(boat.vx, 0.0, _ANCHOR_HOLD * dt)
    boat.vz = approach(boat.vz, 0.0, _ANCHOR_HOLD * dt)
    boat.yaw_rate = relax(boat.yaw_rate, 0.0, boat.spec.turn_lag, dt)


@kernel
def _hull_drag(spec: Record, speed: float) -> float:
    """Newtons, with a linear and a square part that together equal the thrust at top speed."""
    share = speed / spec.top_speed
    return float(spec.thrust * share * (spec.linear_drag_share + (1.0 - spec.linear_drag_share) * abs(share)))


@kernel
def _make_way(boat: Record, ahead: float, right: float, current: tuple[float, float], dt: float) -> None:
    """`ahead` and `right` are through the water. The rudder needs flow over it, and reverses astern."""
    spec, throttle = boat.spec, boat.controls.throttle
    effort = throttle if throttle > 0 else throttle * spec.astern_share
    ahead += (effort * spec.thrust - _hull_drag(spec, ahead)) / spec.mass * dt
    boat.energy += abs(effort * spec.thrust * (boat.headway + ahead) / 2) * dt
    right = relax(right, 0.0, 1.0 / spec.sideways_damping, dt)
    x, z = to_frame(boat.heading, ahead, right)
    boat.vx, boat.vz = x + current[0], z + current[1]
    rudder_flow = ahead + effort * max(spec.propeller_wash - abs(ahead), 0.0)
    boat.yaw_rate = relax(
        boat.yaw_rate, boat.controls.steering * rudder_flow / spec.turning_radius, spec.turn_lag, dt
    )


@kernel
def _move(boat: Record, around: StepContext, dt: float) -> None:
    """Take the whole move, or else the first part of it that the hull has room for."""
    ahead, right = to_body(boat.heading, boat.vx, boat.vz)
    # Against a shore, the hull turns about its bow or its stern.
    pivot = boat.yaw_rate * boat.spec.length / 2
    look_out(boat, around, (abs(ahead) + abs(right) + abs(pivot)) * dt)
    aground, boat.held_up, has_touched, has_left = -1, False, False, False
    for keep_ahead, sideways, keep_turn, sheer in (
        (1, right, 1, 0),
        (1, pivot, 1, 0),
        (1, -pivot, 1, 0),
        (1, right, 0, 0),
        (1, 0.0, 0, 0),
        (1, 0.0, 0, 1),
        (1, 0.0, 0, -1),
        (0, right, 1, 0),
        (0, 0.0, 1, 0),
        (0, 0.0, 0, 0),
    ):
        vx, vz = to_frame(boat.heading, ahead * keep_ahead, sideways + sheer * _SHEER * ahead)
        heading = wrap_angle(boat.heading + boat.yaw_rate * keep_turn * dt)
        x, z = boat.x + vx * dt, boat.z + vz * dt
        box = box_at(boat, x, z, heading)
        foul, outside = foul_samples(boat, around, box, 0.0, max(aground, 0.0))
        has_touched, has_left = has_touched or foul > outside, has_left or outside > 0
        if foul and aground < 0:
            # A hull that is already partly on land may go wherever it is no more so.
            aground = foul_samples(boat, around, boat_box(boat), 0.0, math.inf)[0]
            foul = foul_samples(boat, around, box, 0.0, float(aground))[0] if aground else foul
        if foul <= max(aground, 0) and not meets_obstacle(boat, around, box):
            # The sheer is not kept as way, or a ship would bounce off the shore.
            boat.vx, boat.vz = to_frame(boat.heading, ahead * keep_ahead, sideways)
            boat.x, boat.z, boat.heading, boat.yaw_rate = x, z, heading, boat.yaw_rate * keep_turn
            break
        if not boat.held_up:
            other = box_in_the_way(around.boxes, box, boat.box, True)
            # The edge of the data stops it too, but is nothing to hit.
            if other != NO_BOX or has_touched or not has_left:
                hit(boat, around.boxes, other)
        boat.held_up = True
    if boat.grounded or boat.near_edge or aground >= 0:
        foul, outside = foul_samples(boat, around, boat_box(boat), _FENDER, 0.0)
        boat.grounded, boat.near_edge = has_touched or foul > outside, has_left or outside > 0


@kernel
def _waterplane(boat: Record, around: StepContext, time: float) -> tuple[float, float, float]:
    """(height, pitch, roll) of the plane that best fits the waves under the hull. Short waves cancel out."""
    height = rise_ahead = rise_right = 0.0
    for i in range(len(around.waves)):
        wave = around.waves[i]
        k_ahead, k_right = to_body(boat.heading, wave.kx, wave.kz)
        mean_ahead, slope_ahead = _line_fit(k_ahead * boat.spec.length / 2)
        mean_right, slope_right = _line_fit(k_right * boat.spec.beam / 2)
        phase, amplitude = wave_phase(wave, boat.x, boat.z, time), wave.amplitude * (1.0 - boat.shelter)
        height += amplitude * math.sin(phase) * mean_ahead * mean_right
        rise_ahead += amplitude * math.cos(phase) * k_ahead * slope_ahead * mean_right
        rise_right += amplitude * math.cos(phase) * k_right * slope_right * mean_ahead
    return boat.level + height, math.atan(rise_ahead), -math.atan(rise_right)


@kernel
def _line_fit(angle: float) -> tuple[float, float]:
    """The shares of a sine's height and slope that a least-squares line over ±`angle` keeps."""
    if abs(angle) < 1e-3:
        return 1.0, 1.0
    return math.sin(angle) / angle, 3 * (math.sin(angle) - angle * math.cos(angle)) / angle**3


@kernel
def _float(boat: Record, around: StepContext, time: float, dt: float) -> None:
    spec, ahead = boat.spec, boat.headway
    state, level = water_below(around.ground, boat.x, boat.z, boat.level + _OWN_WATER)
    if state == WATER:
        boat.level = level
    height, pitch, roll = _waterplane(boat, around, time + dt)
    pitch += spec.bow_rise * math.sin(0.8 * math.pi * min(max(ahead, 0.0) / spec.top_speed, 1.0))
    roll += spec.bank * ahead * boat.yaw_rate / GRAVITY
    # A wall-sided hull heaves at ω² = g / draft.
    heaving = math.sqrt(GRAVITY / spec.draft)
    boat.y, boat.vy = _bob(boat.y, boat.vy, height, heaving, dt)
    boat.pitch, boat.pitch_rate = _bob(
        boat.pitch, boat.pitch_rate, pitch + _river_slope(boat, around), heaving, dt
    )
    boat.roll, boat.roll_rate = _bob(boat.roll, boat.roll_rate, roll, math.tau / spec.roll_period, dt)


@kernel
def _river_slope(boat: Record, around: StepContext) -> float:
    x, z = to_frame(boat.heading, boat.spec.length / 2, 0.0)
    rise = (
        water_below(around.ground, boat.x + x, boat.z + z, boat.level + _OWN_WATER)[1]
        - water_below(around.ground, boat.x - x, boat.z - z, boat.level + _OWN_WATER)[1]
    )
    return 0.0 if math.isnan(rise) else math.atan(rise / boat.spec.length)


@kernel
def _bob(value: float, rate: float, target: float, frequency: float, dt: float) -> tuple[float, float]:
    """Buoyancy as a damped spring."""
    rate += frequency * (frequency * (target - value) - 2 * _DAMPING_RATIO * rate) * dt
    return value + rate * dt, rate
