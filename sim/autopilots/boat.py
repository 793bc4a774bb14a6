"""A boat's helmsman. It follows its route over the ground, turns on the spot where it must, and anchors."""

import math

from sim.autopilots.paths import NO_TRIP, Fix, lens_at, locate, sample
from sim.autopilots.voyages import (
    AGROUND,
    BOAT_AHEAD,
    CURRENT,
    NO_TROUBLE,
    NO_WAY,
    braking_of,
    heading_gain,
    steerage_of,
)
from sim.physics.body import StepContext, clamp, to_body, wrap_angle
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import kernel
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import missing_tile
from water.sampler import current_at

# In radians off its heading: it begins to turn on the spot, and ends that.
_PIVOT, _PIVOTED = 0.8, 0.2
_STEEPEST_INTERCEPT = 1.2
# Backing and filling, it moves to and fro by about this share of its length.
_TO_AND_FRO = 0.1
# The throttle moves fully for an error of this share of its top speed.
_THROTTLE_BAND = 0.12
# As the solver's anchor holds, in m/s².
_ANCHOR_HOLD = 1.5
# It backs off after touching for these seconds, by this share of its length. After some tries it waits.
_HELD, _BACK_OFF, _MOST_TRIES, _WAIT = 2.0, 0.6, 3, 60.0
# It is blocked after so many seconds without getting farther, and so many of its lags in turning.
_PATIENCE, _LAGS = 20.0, 4.0
# In m/s: with less over the ground at full throttle, it makes no way.
_NO_WAY = 0.1


@kernel
def missing_under_boats(states: Records, slots: Ints, around: StepContext) -> int:
    """The key of a tile that is not resident, and whose current a helmsman needs, or NO_TILE."""
    for row in range(len(slots) if around.ground.has_currents else 0):
        key = (
            NO_TILE
            if slots[row] == NO_TRIP
            else missing_tile(around.ground, states[row].x, states[row].z, 0.0)
        )
        if key != NO_TILE:
            return key
    return NO_TILE


@kernel
def steer_boats(
    states: Records, slots: Ints, trips: Records, points: Records, around: StepContext, dt: float
) -> None:
    """`slots` has the trip of each row."""
    ground = around.ground
    for row in range(len(slots)):
        boat = states[row]
        if slots[row] == NO_TRIP or boat.waiting:
            continue
        if ground.has_currents and missing_tile(ground, boat.x, boat.z, 0.0) != NO_TILE:
            continue
        trip = trips[slots[row]]
        path = points[trip.first : trip.first + trip.count]
        fix = locate(trip, path, lens_at(ground.cell_fit, boat.x, boat.z, 1.0))
        _steer(boat, trip, path, fix, current_at(ground, boat.x, boat.z, around.current), dt)


@kernel
def _steer(
    boat: Record, trip: Record, path: Records, fix: Fix, current: tuple[float, float], dt: float
) -> None:
    speed = math.hypot(boat.vx, boat.vz)
    is_there = trip.goal - trip.along < speed * (speed / (2 * _ANCHOR_HOLD) + dt)
    # It may touch a quay just short of its goal.
    is_there |= boat.held_up and trip.goal - trip.along < boat.spec.length
    trip.is_anchoring |= is_there or (trip.is_crowded_out and speed < steerage_of(boat.spec))
    if trip.is_anchoring:
        trip.has_arrived |= boat.anchored and speed == 0
        trip.trouble = NO_TROUBLE
        _anchor(boat)
        return
    course = fix.course - _intercept(boat, trip, path, fix)
    along, across = to_body(course, current[0], current[1])
    most = math.sqrt(max(boat.spec.top_speed**2 - across**2, 0.0))
    is_swept = most == 0 or most + along < _NO_WAY
    wanted = min(_wanted_speed(boat, trip, path), trip.limit)
    # Through the water, it stems the current's part across its course.
    ahead = clamp(wanted - along, steerage_of(boat.spec) / 2, most)
    error = wrap_angle(course + math.atan2(-across, ahead) - boat.heading)
    _watch_progress(boat, trip, is_swept, dt)
    trip.is_pivoting = abs(error) > (_PIVOTED if trip.is_pivoting else _PIVOT)
    boat.controls.anchor = False
    if is_swept or (trip.backing > 0 and trip.back_throttle == 0):
        _anchor(boat)
    elif trip.backing > 0:
        boat.controls.throttle = trip.back_throttle * (abs(boat.headway) < steerage_of(boat.spec))
        _turn(boat, error, 0.0)
    elif trip.is_pivoting and (wanted > 0 or speed < steerage_of(boat.spec)):
        _back_and_fill(boat, error)
    elif wanted == 0:
        _anchor(boat)
    else:
        # Off its heading it slows, so as not to run far off its route.
        ahead = min(ahead, max(ahead * (1.0 - abs(error) / _PIVOT), steerage_of(boat.spec) - min(along, 0.0)))
        _make_headway(boat, math.hypot(ahead, across))
        _turn(boat, error, _bend(boat, trip, path) * speed)


@kernel
def _wanted_speed(boat: Record, trip: Record, path: Records) -> float:
    """Over the ground."""
    ahead = math.hypot(boat.vx, boat.vz) * _throttle_lag(boat.spec)
    return min(sample(trip, path, 0.0).speed, sample(trip, path, ahead).speed)


@kernel
def _throttle_lag(spec: Record) -> float:
    """The seconds in which it takes out an error in its speed."""
    return float(max(_THROTTLE_BAND * spec.top_speed * spec.mass / spec.thrust, 0.5))


@kernel
def _intercept(boat: Record, trip: Record, path: Records, fix: Fix) -> float:
    """It makes for a point ahead on its line, which is the farther the faster it goes."""
    spec = boat.spec
    settling = math.hypot(boat.vx, boat.vz) * (2 / heading_gain(spec) + 1 / spec.sideways_damping)
    reach = min(
        max(settling, 0.6 * spec.turning_radius), min(trip.within, trip.goal - trip.along) + spec.length
    )
    room, index = path[trip.index].room, trip.index
    while index < len(path) - 1 and path[index].along < trip.along + reach:
        room, index = min(room, path[index].room), index + 1
    off = fix.right - clamp(trip.aside, -room, room)
    return clamp(math.atan2(off, max(reach, spec.length / 2)), -_STEEPEST_INTERCEPT, _STEEPEST_INTERCEPT)


@kernel
def _bend(boat: Record, trip: Record, path: Records) -> float:
    """In radians per metre, of the route over which its rudder and its hull will have answered."""
    spec = boat.spec
    reach = math.hypot(boat.vx, boat.vz) * (spec.turn_lag + 2 / spec.sideways_damping) + spec.length / 2
    return float((sample(trip, path, reach).turned - sample(trip, path, 0.0).turned) / reach)


@kernel
def _make_headway(boat: Record, headway: float) -> None:
    spec = boat.spec
    share = headway / spec.top_speed
    effort = share * (spec.linear_drag_share + (1.0 - spec.linear_drag_share) * abs(share))
    effort += (headway - boat.headway) * spec.mass / spec.thrust / _throttle_lag(spec)
    boat.controls.throttle = clamp(effort if effort > 0 else effort / max(spec.astern_share, 1e-6), -1.0, 1.0)


@kernel
def _turn(boat: Record, error: float, rate: float) -> None:
    """At a rate, and toward a heading. The throttle has to be set, since its wash works the rudder."""
    spec, throttle = boat.spec, boat.controls.throttle
    rate += heading_gain(spec) * (error + rate / spec.sideways_damping / 2)
    effort = throttle if throttle > 0 else throttle * spec.astern_share
    flow = boat.headway + effort * max(spec.propeller_wash - abs(boat.headway), 0.0)
    # It asks for twice the change, which halves the lag.
    helm = (2 * rate - boat.yaw_rate) * spec.turning_radius * flow / max(flow**2, 0.01)
    boat.controls.steering = clamp(helm, -1.0, 1.0)


@kernel
def _back_and_fill(boat: Record, error: float) -> None:
    """Ahead and astern in turn, with the helm reversed each time."""
    spec, controls = boat.spec, boat.controls
    fastest = min(math.sqrt(_TO_AND_FRO * spec.length * braking_of(spec)), steerage_of(spec))
    speed = to_body(boat.heading, boat.vx, boat.vz)[0]
    is_ahead = speed < (fastest if controls.throttle > 0 else -fastest)
    controls.throttle = 1.0 if is_ahead else -1.0
    _turn(boat, error, 0.0)


@kernel
def _anchor(boat: Record) -> None:
    """It takes off its way until the anchor bites."""
    boat.controls.anchor, boat.controls.steering, boat.controls.throttle = True, 0.0, 0.0
    if not boat.anchored:
        _make_headway(boat, 0.0)


@kernel
def _watch_progress(boat: Record, trip: Record, is_swept: bool, dt: float) -> None:
    """Back off from what it touches, and say when it gets no farther."""
    spec = boat.spec
    # Backing off, it may scrape along for as long as it moves.
    is_held = boat.held_up and (trip.backing == 0 or math.hypot(boat.vx, boat.vz) < dt * braking_of(spec))
    trip.held = trip.held + dt if is_held else max(trip.held - dt, 0.0)
    trip.backing = max(trip.backing - dt, 0.0)
    if trip.along > trip.farthest + spec.length / 4 and not is_swept:
        trip.farthest, trip.stalled, trip.held, trip.tries, trip.trouble = trip.along, 0.0, 0.0, 0, NO_TROUBLE
        return
    trip.stalled += dt
    if trip.held > _HELD:
        trip.held, trip.tries = 0.0, trip.tries + 1
        if trip.tries % (_MOST_TRIES + 1):
            trip.back_throttle = -1.0 if boat.controls.throttle >= 0 else 1.0
            trip.backing = _BACK_OFF * spec.length / steerage_of(spec) + steerage_of(spec) / braking_of(spec)
        else:
            trip.back_throttle, trip.backing = 0.0, _WAIT
            trip.trouble = AGROUND if boat.grounded else BOAT_AHEAD if trip.limit == 0 else NO_WAY
    # It may have to stop, turn right round on the spot and gather way again.
    turning = 2 * math.pi * spec.turning_radius / max(spec.propeller_wash, steerage_of(spec))
    patience = _PATIENCE + _LAGS * spec.turn_lag
    if is_swept:
        trip.trouble = CURRENT
    elif trip.limit == 0 and trip.stalled > patience and not trip.is_pivoting:
        trip.trouble = BOAT_AHEAD
    elif trip.trouble == CURRENT:
        trip.trouble, trip.stalled = NO_TROUBLE, 0.0
    elif trip.trouble == NO_TROUBLE and trip.stalled > patience + turning + 2 * spec.top_speed / braking_of(
        spec
    ):
        trip.trouble = AGROUND if boat.grounded else NO_WAY
