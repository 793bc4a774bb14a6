"""Steers all aircraft whose autopilot is engaged, and looks out for what is in their way."""

import math

from sim.autopilots.airplane import pilot_airplane
from sim.autopilots.flights import CHANGED, FINAL, NO_HEIGHT, ROLLOUT, TAKE_OFF, TAXI, running_engines
from sim.autopilots.helicopter import pilot_helicopter
from sim.autopilots.paths import NO_TRIP, Lens, lens_at, offset_of
from sim.physics.body import StepContext, clamp, to_frame
from sim.physics.broadphase import NO_BOX, box_in_the_way
from terrain.arrays import Floats, Ints, Record, Records
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box
from terrain.sampling.colliders import highest_collider

# A plan holds until the wind has changed by this many m/s.
_WIND_CHANGE = 3.0
# It gives way to one that it would pass within some metres in the next seconds, by keeping so high above it.
_GAP, _WARNING_TIME, _SEPARATION = 8.0, 25.0, 30.0
# The gap that it wants grows by this share of the way to the meeting, since either may turn meanwhile.
_DOUBT = 0.15
# It looks at its runway or pad so many seconds ahead, and along so many metres more than it needs of it.
_LANDING_CHECK, _OVERRUN = 20.0, 80.0
# Faster than this many m/s, a take-off goes on.
_COMMITTED = 10.0


@kernel
def steer_aircraft(
    states: Records, slots: Ints, trips: Records, points: Records, fit: Floats, wind: tuple[float, float]
) -> int:
    """`slots` has the trip of each row, and `wind` is true. Returns how many trips have an alarm."""
    alarms = 0
    for row in range(len(slots)):
        craft = states[row]
        if slots[row] == NO_TRIP or craft.impact:
            continue
        trip = trips[slots[row]]
        path, lens = points[trip.first : trip.first + trip.count], lens_at(fit, craft.x, craft.z, craft.scale)
        if craft.is_helicopter:
            pilot_helicopter(craft, trip, path, lens)
        else:
            pilot_airplane(craft, trip, path, lens)
        has_veered = math.hypot(wind[0] - trip.wind_east, wind[1] - trip.wind_south) > _WIND_CHANGE
        if has_veered or running_engines(craft) != trip.engines:
            trip.alarm = max(trip.alarm, CHANGED)
        alarms += trip.alarm > 0
    return alarms


@kernel
def look_out(states: Records, slots: Ints, trips: Records, points: Records, around: StepContext) -> None:
    """`around` has a box about everything."""
    for row in range(len(slots)):
        craft = states[row]
        if slots[row] == NO_TRIP or craft.impact:
            continue
        trip = trips[slots[row]]
        path = points[trip.first : trip.first + trip.count]
        trip.over = NO_HEIGHT if craft.grounded else _height_to_keep(states, slots, row)
        lens = lens_at(around.ground.cell_fit, craft.x, craft.z, 1.0)
        way = _pad(craft, trip, path, lens) if craft.is_helicopter else _strip(craft, trip, path, lens)
        trip.is_obstructed = way.half_length > 0 and (
            box_in_the_way(around.boxes, way, craft.box, True) != NO_BOX
            or highest_collider(around.ground.colliders, way) > -math.inf
        )


@kernel
def _height_to_keep(states: Records, slots: Ints, row: int) -> float:
    """Of two on autopilot, the higher gives way. It does so upward, where there is no terrain."""
    craft, height = states[row], NO_HEIGHT
    for number in range(len(slots)):
        other = states[number]
        above = other.y - craft.y
        if slots[number] == NO_TRIP:
            gives_way = above < _SEPARATION / 2 * craft.scale
        else:
            gives_way = above < 0 or (above == 0 and number < row)
        if gives_way and not other.grounded and _is_closing(craft, other):
            rising = max(other.vy, 0.0) * _WARNING_TIME / 5
            height = max(height, other.y + rising + _SEPARATION * max(craft.scale, other.scale))
    return height


@kernel
def _is_closing(craft: Record, other: Record) -> bool:
    x, z, vx, vz = other.x - craft.x, other.z - craft.z, other.vx - craft.vx, other.vz - craft.vz
    square = max(vx * vx + vz * vz, 1e-9)
    seconds = clamp(-(x * vx + z * vz) / square, 0.0, _WARNING_TIME)
    gap = craft.radius + other.radius + _GAP * craft.scale + _DOUBT * math.sqrt(square) * (seconds + 3.0)
    return bool((x + vx * seconds) ** 2 + (z + vz * seconds) ** 2 < gap * gap)


@kernel
def _strip(plane: Record, trip: Record, path: Records, lens: Lens) -> Box:
    """The ground that an airplane is about to roll over. It has no length if there is none to look at."""
    stage, speed = path[trip.index].stage, math.hypot(plane.vx, plane.vz) / plane.scale
    x, z, y, heading, length = 0.0, 0.0, plane.y, plane.heading, 0.0
    if stage == TAXI:
        length = plane.spec.length + 2 * speed
    elif stage == TAKE_OFF and speed < _COMMITTED:
        last = trip.index
        while last < len(path) - 1 and path[last].stage == TAKE_OFF:
            last += 1
        end = offset_of(lens, path[last])
        heading, length = math.atan2(end[0], -end[1]), path[last].along - trip.along + _OVERRUN
    elif FINAL <= stage <= ROLLOUT and path[trip.aim].along - trip.along < _LANDING_CHECK * speed:
        aim, end = path[trip.aim], offset_of(lens, path[len(path) - 1])
        (x, z), y = offset_of(lens, aim), aim.y
        heading, behind = math.atan2(end[0] - x, z - end[1]), max(trip.along - aim.along, -_OVERRUN)
        east, south = to_frame(heading, behind * plane.scale, 0.0)
        x, z = x + east, z + south
        length = min(trip.goal + _OVERRUN, path[len(path) - 1].along) - aim.along - behind
    half = length * plane.scale / 2
    east, south = to_frame(heading, half, 0.0)
    rise, width = 2.0 * plane.scale + 0.05 * half, (plane.spec.span / 2 + 1.0) * plane.scale
    x, z = plane.x + x + east, plane.z + z + south
    return Box(x, z, math.sin(heading), math.cos(heading), half, width, y - rise, y + rise)


@kernel
def _pad(craft: Record, trip: Record, path: Records, lens: Lens) -> Box:
    """Like `_strip`, for where a helicopter is about to come down."""
    is_near = trip.lands and not craft.grounded and trip.goal - trip.along < 2 * _OVERRUN
    (x, z), half = offset_of(lens, path[len(path) - 1]), craft.radius * is_near
    return Box(craft.x + x, craft.z + z, 0.0, 1.0, half, half, trip.pad - 1.0, trip.pad + 1.0)
