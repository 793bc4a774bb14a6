"""A boat's lookout. It finds a line past the other boats, or else a speed at which to stop short of them.

As the rules of the road say, it prefers to go to starboard, and gives way to one that crosses from there.
"""

import math
from typing import NamedTuple

from sim.autopilots.paths import NO_TRIP, lens_at, on_chord
from sim.autopilots.voyages import braking_of, heading_gain, steerage_of
from sim.kinds.boat.clearance import boat_box
from sim.physics.body import clamp, to_body, to_frame
from terrain.arrays import Floats, Ints, Record, Records
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box, overlaps

# It chooses among so many lines to each side of its route, which are the bits of one integer.
_LINES = 24
# It passes another by these metres, and by this share of both their lengths.
_BERTH, _BERTH_SHARE = 2.0, 0.12
# A line to port counts as so many times as far off.
_TO_PORT = 2.0
# Slower than this, in m/s, a boat lies still. One is crossing if this share of its speed is across the route.
_STILL, _CROSSING = 0.3, 0.5
# A boat that others stop within so many of its lengths of its goal, for so many seconds, anchors there.
_ANCHORAGE, _PATIENCE = 8.0, 15.0


class Sighting(NamedTuple):
    """Another boat, by the route. It would be touched after `gap` metres, and left behind after `past`."""

    gap: float
    past: float
    right: float
    width: float
    """How far to each side of `right` the own boat's middle has to keep."""
    speed_along: float
    speed_right: float
    room: float


@kernel
def look_out_for_boats(states: Records, slots: Ints, trips: Records, points: Records, fit: Floats) -> None:
    for row in range(len(slots)):
        if slots[row] != NO_TRIP and not trips[slots[row]].is_anchoring:
            trip = trips[slots[row]]
            _look_out(states, slots, row, trip, points[trip.first : trip.first + trip.count], fit)


@kernel
def _look_out(states: Records, slots: Ints, row: int, trip: Record, path: Records, fit: Floats) -> None:
    boat, planned = states[row], path[trip.index].speed
    spec, own = boat.spec, on_chord(path, trip.index, lens_at(fit, boat.x, boat.z, 1.0))[1]
    # As far as it takes to stop from its planned speed, or to change its line.
    horizon = planned * (planned / braking_of(spec) + 6 / heading_gain(spec)) + 4 * spec.turning_radius
    step, taken, is_passing = spec.beam / 2 + spec.length / 8, 0, False
    # The speeds are for those that it can go round, and for those that it has to wait for.
    room, nearest, passing, waiting = math.inf, math.inf, math.inf, math.inf
    for number in range(len(slots)):
        other = states[number]
        reach = 2 * horizon + other.radius
        # Its route keeps clear of moored boats, as it does of the shore.
        if number == row or other.parked or (other.x - boat.x) ** 2 + (other.z - boat.z) ** 2 > reach**2:
            continue
        if _is_dead_ahead(boat, other):
            waiting = 0.0
        seen = _sight(boat, trip, path, other, fit, reach)
        farthest = min(trip.goal - trip.along, max(planned - seen.speed_along, 0.0) * horizon / planned)
        if seen.past < 0 or seen.gap > farthest:
            continue
        left, right = _swept(boat, seen, planned, slots[number] != NO_TRIP)
        limit = _speed_to_stop_short(boat, seen) if left < own < right else math.inf
        if _is_crossing(seen):
            waiting = min(waiting, limit)
            continue
        if left < 0 < right or left < own < right:
            room = min(room, seen.room)
        if limit < math.inf:
            nearest, passing = min(nearest, seen.gap), min(passing, limit)
        elif seen.gap < 0:
            # It is alongside, so what lies beyond it is out of reach too.
            left, right = (left, math.inf) if own < seen.right else (-math.inf, right)
        taken |= _lines_between(left, right, step)
        is_passing |= abs(seen.right - own) < 3 * seen.width
    # Two that meet would otherwise each turn back as soon as the other had turned away.
    aside = _best_line(taken, step, room, trip.aside if is_passing else 0.0)
    is_shut = math.isnan(aside)
    trip.aside, trip.within = own if is_shut else aside, max(nearest, 0.0)
    trip.limit = min(passing if is_shut else max(passing, steerage_of(spec)), waiting)
    is_near_goal = trip.goal - trip.along < _ANCHORAGE * spec.length
    trip.is_crowded_out = is_near_goal and trip.limit == 0 and trip.stalled > _PATIENCE


@kernel
def _sight(boat: Record, trip: Record, path: Records, other: Record, fit: Floats, reach: float) -> Sighting:
    """By the stretch of the route that it is nearest to."""
    lens, least = lens_at(fit, other.x, other.z, 1.0), math.inf
    along, right, course, room = 0.0, 0.0, 0.0, 0.0
    for index in range(trip.index, len(path) - 1):
        if path[index].along > trip.along + reach:
            break
        ahead, beside, heading = on_chord(path, index, lens)
        length = path[index + 1].along - path[index].along
        distance = math.hypot((ahead - clamp(ahead, 0.0, 1.0)) * length, beside)
        if distance < least - 1.0:
            least, along, right, course = distance, path[index].along + ahead * length, beside, heading
            room = path[index].room
    spec, lying = other.spec, other.heading - course
    lengthwise, crosswise = abs(math.cos(lying)), abs(math.sin(lying))
    extent = (spec.length * lengthwise + spec.beam * crosswise + boat.spec.length) / 2
    width = (spec.length * crosswise + spec.beam * lengthwise + boat.spec.beam) / 2
    width += _BERTH + _BERTH_SHARE * (spec.length + boat.spec.length)
    ahead, speeds = along - trip.along, to_body(course, other.vx, other.vz)
    return Sighting(ahead - extent, ahead + extent + _BERTH, right, width, speeds[0], speeds[1], room)


@kernel
def _is_crossing(seen: Sighting) -> bool:
    return abs(seen.speed_right) > max(_CROSSING * math.hypot(seen.speed_along, seen.speed_right), _STILL)


@kernel
def _swept(boat: Record, seen: Sighting, planned: float, has_autopilot: bool) -> tuple[float, float]:
    """The band beside the route that it will be in while it is passed, at the planned speed or a lower."""
    slowest = max(math.hypot(boat.vx, boat.vz), planned / 3)
    soonest = max(seen.gap, 0.0) / max(planned - seen.speed_along, _STILL)
    latest = min(seen.past / max(slowest - seen.speed_along, _STILL), 3 * soonest + 10.0)
    # One that runs nearly along the route may only be changing its line.
    most = math.inf if _is_crossing(seen) else seen.width
    if has_autopilot and _is_crossing(seen) and seen.speed_right > 0:
        # It comes from port, and so gives way.
        most = 0.0
    first, last = (
        clamp(seen.speed_right * soonest, -most, most),
        clamp(seen.speed_right * latest, -most, most),
    )
    return seen.right + min(first, last) - seen.width, seen.right + max(first, last) + seen.width


@kernel
def _speed_to_stop_short(boat: Record, seen: Sighting) -> float:
    """It leaves itself room to turn. One that comes toward it gets half of the gap."""
    gap = seen.gap - boat.spec.length - math.hypot(boat.vx, boat.vz)
    share = 0.5 if seen.speed_along < -_STILL else 1.0
    limit = math.sqrt(2 * braking_of(boat.spec) * max(gap, 0.0) * share) + max(seen.speed_along, 0.0) * (
        gap > 0
    )
    return limit if limit > _STILL else 0.0


@kernel
def _is_dead_ahead(boat: Record, other: Record) -> bool:
    """Whether it would run into it on its present heading, before it could stop."""
    closing = to_body(boat.heading, boat.vx - other.vx, boat.vz - other.vz)[0]
    speed = clamp(closing, 0.0, math.hypot(boat.vx, boat.vz))
    reach = speed * (speed / (2.5 * braking_of(boat.spec)) + 1.0) + _BERTH + boat.spec.length / 4
    x, z = to_frame(boat.heading, boat.spec.length / 2 + reach / 2, 0.0)
    hull = boat_box(boat)
    way = Box(
        hull.x + x, hull.z + z, hull.sin, hull.cos, reach / 2, hull.half_width + 0.5, hull.bottom, hull.top
    )
    return overlaps(way, boat_box(other))


@kernel
def _lines_between(left: float, right: float, step: float) -> int:
    lines = 0
    for line in range(-_LINES, _LINES + 1):
        lines |= int(left < line * step < right) << (line + _LINES)
    return lines


@kernel
def _best_line(taken: int, step: float, room: float, wanted: float) -> float:
    """The metres to the right of the route. It is NaN if all within the room are taken."""
    best, least = math.nan, math.inf
    for line in range(-_LINES, _LINES + 1):
        aside = line * step
        cost = abs(aside - wanted) * (_TO_PORT if aside < wanted else 1.0)
        if not taken >> (line + _LINES) & 1 and abs(aside) <= room and cost < least:
            best, least = aside, cost
    return best
