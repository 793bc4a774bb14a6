"""The hull: it samples the water across its footprint, rides the waves and drifts with the current."""

import math

from sim.body import GRAVITY, Surroundings, approach, relax, to_body, to_frame, vehicle_type, wrap_angle
from sim.specs import BoatControls, BoatSpec
from terrain.arrays import Record
from terrain.boxes import Box, upright
from terrain.jit import kernel
from terrain.layout import OUTSIDE, WATER
from terrain.sampler import Ground
from water.sampler import water_at
from water.waves import wave_phase

BOAT = vehicle_type((BoatSpec,), BoatControls, "level yaw_rate pitch_rate roll_rate", "anchored")

# Metres between the samples along the hull's sides.
_OUTLINE_SPACING = 1.0
# Water this many metres above or below the boat's is another body, beyond a weir or a cliff.
_LEVEL_STEP = 1.5
# The anchor bites below walking pace through the water, and stops the boat at this rate in m/s².
_ANCHORING_SPEED = 1.5
_ANCHOR_HOLD = 1.5
_DAMPING_RATIO = 0.45
# The shore counts as touched while it is this many metres from the hull.
_FENDER = 0.15


@kernel
def step_boat(boat: Record, around: Surroundings, time: float, dt: float) -> None:
    ahead, right = to_body(boat.heading, boat.vx - around.current[0], boat.vz - around.current[1])
    boat.anchored = boat.controls.anchor > 0 and (boat.anchored or _is_slow(boat, ahead, right))
    if boat.anchored:
        _ride_at_anchor(boat, dt)
    else:
        _make_way(boat, ahead, right, around.current, dt)
    _move(boat, around.ground, dt)
    _float(boat, around, ahead, time, dt)


@kernel
def set_down_boat(boat: Record, around: Surroundings, time: float) -> None:
    """Float a boat at rest on the water at its position."""
    boat.level = water_at(around.ground, boat.x, boat.z)[1]
    boat.y, boat.pitch, boat.roll = _waterplane(boat, around, time)


@kernel
def boat_box(boat: Record) -> Box:
    return upright(boat.x, boat.y, boat.z, boat.heading, (boat.spec.length, boat.spec.beam, boat.spec.height))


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
    right = relax(right, 0.0, 1.0 / spec.sideways_damping, dt)
    x, z = to_frame(boat.heading, ahead, right)
    boat.vx, boat.vz = x + current[0], z + current[1]
    rudder_flow = ahead + effort * max(spec.propeller_wash - abs(ahead), 0.0)
    boat.yaw_rate = relax(
        boat.yaw_rate, boat.controls.steering * rudder_flow / spec.turning_radius, spec.turn_lag, dt
    )


@kernel
def _move(boat: Record, ground: Ground, dt: float) -> None:
    """Take the whole move, or else the first part of it that keeps the hull off the land."""
    ahead, right = to_body(boat.heading, boat.vx, boat.vz)
    aground = -1
    # Against a shore, the hull turns about its bow or its stern.
    pivot = boat.yaw_rate * boat.spec.length / 2
    for keep_ahead, sideways, keep_turn in (
        (1, right, 1),
        (1, pivot, 1),
        (1, -pivot, 1),
        (1, right, 0),
        (1, 0.0, 0),
        (0, right, 1),
        (0, 0.0, 1),
        (0, 0.0, 0),
    ):
        vx, vz = to_frame(boat.heading, ahead * keep_ahead, sideways)
        heading = wrap_angle(boat.heading + boat.yaw_rate * keep_turn * dt)
        dry, _ = _dry_samples(boat, ground, boat.x + vx * dt, boat.z + vz * dt, heading, 0.0)
        if dry <= max(aground, 0):
            boat.x, boat.z, boat.heading = boat.x + vx * dt, boat.z + vz * dt, heading
            boat.vx, boat.vz, boat.yaw_rate = vx, vz, boat.yaw_rate * keep_turn
            break
        if aground < 0:
            # A hull that is already partly on land may go wherever it is no more so.
            aground, _ = _dry_samples(boat, ground, boat.x, boat.z, boat.heading, 0.0)
    if boat.grounded or boat.near_edge or aground >= 0:
        dry, outside = _dry_samples(boat, ground, boat.x, boat.z, boat.heading, _FENDER)
        boat.grounded, boat.near_edge = dry > outside, outside > 0


@kernel
def _dry_samples(
    boat: Record, ground: Ground, x: float, z: float, heading: float, margin: float
) -> tuple[int, int]:
    """How many points round the hull are off its water, and how many of those are beyond the data."""
    half_length, half_beam = boat.spec.length / 2 + margin, boat.spec.beam / 2 + margin
    along = math.ceil(boat.spec.length / _OUTLINE_SPACING)
    across = 2 * math.ceil(boat.spec.beam / 2 / _OUTLINE_SPACING)
    sin, cos = math.sin(heading), math.cos(heading)
    dry = outside = 0
    for station in range(along + 1):
        ahead = (2 * station / along - 1) * half_length
        # The bow tapers to a third of the beam. Bow and stern are sampled right across.
        half_width = half_beam * min(1.0, 1 / 3 + (1 - ahead / half_length))
        for rib in range(0, across + 1, 1 if station == 0 or station == along else across):
            right = (2 * rib / across - 1) * half_width
            state, level = water_at(ground, x + ahead * sin + right * cos, z + right * sin - ahead * cos)
            dry += state != WATER or abs(level - boat.level) > _LEVEL_STEP
            outside += state == OUTSIDE
    return dry, outside


@kernel
def _waterplane(boat: Record, around: Surroundings, time: float) -> tuple[float, float, float]:
    """(height, pitch, roll) of the plane that best fits the waves under the hull. Short waves cancel out."""
    height = rise_ahead = rise_right = 0.0
    for i in range(len(around.waves)):
        wave = around.waves[i]
        k_ahead, k_right = to_body(boat.heading, wave.kx, wave.kz)
        mean_ahead, slope_ahead = _line_fit(k_ahead * boat.spec.length / 2)
        mean_right, slope_right = _line_fit(k_right * boat.spec.beam / 2)
        phase = wave_phase(wave, boat.x, boat.z, time)
        height += wave.amplitude * math.sin(phase) * mean_ahead * mean_right
        rise_ahead += wave.amplitude * math.cos(phase) * k_ahead * slope_ahead * mean_right
        rise_right += wave.amplitude * math.cos(phase) * k_right * slope_right * mean_ahead
    return boat.level + height, math.atan(rise_ahead), -math.atan(rise_right)


@kernel
def _line_fit(angle: float) -> tuple[float, float]:
    """The shares of a sine's height and slope that a least-squares line over ±`angle` keeps."""
    if abs(angle) < 1e-3:
        return 1.0, 1.0
    return math.sin(angle) / angle, 3 * (math.sin(angle) - angle * math.cos(angle)) / angle**3


@kernel
def _float(boat: Record, around: Surroundings, ahead: float, time: float, dt: float) -> None:
    spec = boat.spec
    state, level = water_at(around.ground, boat.x, boat.z)
    if state == WATER:
        boat.level = level
    height, pitch, roll = _waterplane(boat, around, time + dt)
    pitch += spec.bow_rise * math.sin(0.8 * math.pi * min(max(ahead, 0.0) / spec.top_speed, 1.0))
    roll += spec.bank * ahead * boat.yaw_rate / GRAVITY
    boat.y, boat.vy = _bob(boat.y, boat.vy, height, spec.draft, dt)
    boat.pitch, boat.pitch_rate = _bob(boat.pitch, boat.pitch_rate, pitch, spec.draft, dt)
    boat.roll, boat.roll_rate = _bob(boat.roll, boat.roll_rate, roll, spec.draft, dt)


@kernel
def _bob(value: float, rate: float, target: float, draft: float, dt: float) -> tuple[float, float]:
    """Buoyancy as a damped spring. A wall-sided hull heaves at ω² = g / draft."""
    frequency = math.sqrt(GRAVITY / draft)
    rate += frequency * (frequency * (target - value) - 2 * _DAMPING_RATIO * rate) * dt
    return value + rate * dt, rate
