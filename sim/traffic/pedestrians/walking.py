"""A pedestrian's step: along a leg at their own pace, past other people, and out of the way of vehicles."""

import math

from sim.physics.body import STEPS_PER_SECOND, clamp, wrap_angle
from sim.physics.broadphase import NO_BOX, Broadphase, bucket, bucket_at, bucket_span
from sim.traffic.claims import THINKING_STEPS, THINKING_TIME, TrafficState, luck
from sim.traffic.foot_network import FootLeg, FootNetwork, edge_of, height_on, leg_of, place_on, start_of
from sim.traffic.pedestrian_state import (
    ASKING,
    ASTRAY,
    CROSSING,
    HALF_WIDTH,
    HEIGHT,
    WAITING,
    WALKING,
    Pedestrians,
    list_in_road,
)
from sim.traffic.pedestrians.crossing import next_doing
from sim.traffic.pedestrians.hazards import MARGIN, gap_from, nearest_hazard, way_out
from terrain.arrays import Record
from terrain.kernels.jit import kernel, late_kernel
from terrain.sampling.boxes import Box
from terrain.sampling.colliders import highest_collider
from terrain.sampling.foot_records import FOOTPATH, ROOM_UNIT

# In m/s and rad/s: the fastest that someone leaps aside, and turns.
_LEAP, _TURN_RATE = 5.0, 6.0
# They make for their line at this slope for each metre that they are off it, but not for less than the
# second.
_HOMING, _ON_LINE = 0.9, 0.08
# Before a turn that is sharper than this cosine, they come within these metres of the edge, at this slope.
_SHARP, _AT_CORNER, _TAPER = 0.8, 0.3, 0.5
# In metres: how far ahead others are minded, and how far beside and behind them one keeps.
_SIGHT, _ELBOW_ROOM, _HEELS = 2.5, 0.65, 0.9
# In seconds: after the first, one whose way is blocked turns back, and after the second one gives up a
# crossing.
_PATIENCE, _PATIENCE_AT_KERB = 2.5, 40.0
# One stands for up to this many seconds at a dead end.
_LINGERING = 8.0
# How much less likely one is to cross a road, to double back, and to take a leg that leads nowhere.
_CROSSES, _DOUBLES_BACK, _DEAD_END = 0.8, 0.1, 0.05
# The share of their pace that is lost for each unit of a slope, up or down.
_SLOPE_COST = 0.8
# So many legs may be passed at once.
_MOST_LEGS = 4
# Someone who walks within this slope of their leg thinks only once in so many rounds. All look that far
# ahead.
_STRAIGHT_ON, _STROLLING_ROUNDS = 0.2, 3
_HORIZON = _STROLLING_ROUNDS * THINKING_TIME


@late_kernel
def step_pedestrians(roads: TrafficState, boxes: Broadphase, bodies: int, step: int, dt: float) -> None:
    """The first `bodies` boxes are of full vehicles, walkers and trains, and the ambient cars' follow."""
    people = roads.pedestrians.people
    if step % THINKING_STEPS == 0:
        _index(roads.pedestrians)
        for slot in range(len(people)):
            is_due = (step // THINKING_STEPS + slot) % _STROLLING_ROUNDS == 0
            if people[slot].serial and (is_due or not _is_strolling(roads.network.footpaths, people[slot])):
                _think(roads, people[slot], boxes, bodies, step / STEPS_PER_SECOND)
        list_in_road(roads.pedestrians)
    for slot in range(len(people)):
        person = people[slot]
        if person.serial:
            person.x, person.z = person.x + person.vx * dt, person.z + person.vz * dt
            person.y += person.vy * dt


@kernel
def _index(pedestrians: Pedestrians) -> None:
    heads = pedestrians.heads
    for i in range(len(heads)):
        heads[i] = NO_BOX
    for slot in range(len(pedestrians.people)):
        person = pedestrians.people[slot]
        if person.serial:
            place = bucket_at(heads, person.x, person.z)
            person.next, heads[place] = heads[place], slot


@kernel
def _is_strolling(network: FootNetwork, person: Record) -> bool:
    """Whether someone is walking straight on, and has some way to go."""
    leg = leg_of(network, person.leg)
    forward, sideways = place_on(leg, leg.x + person.vx, leg.z + person.vz)
    is_on_leg = place_on(leg, person.x, person.z)[0] < leg.length - _ON_LINE
    return bool(person.doing == WALKING and is_on_leg and abs(sideways) < _STRAIGHT_ON * forward)


@kernel
def _think(roads: TrafficState, person: Record, boxes: Broadphase, bodies: int, time: float) -> None:
    network = roads.network.footpaths
    _move_on(network, person)
    if person.doing in (WAITING, ASKING):
        person.doing = next_doing(roads, person, boxes, bodies, time)
    leg, edge = leg_of(network, person.leg), edge_of(network, person.leg)
    hazard, speed = nearest_hazard(roads, person, boxes, bodies)
    is_threatened = not math.isnan(speed) and gap_from(hazard, person.x, person.z) < MARGIN
    if is_threatened:
        x, z = way_out(hazard, leg, person.x, person.z)
        rate = min(min(person.pace + speed, _LEAP) / max(math.hypot(x, z), 1e-6), 1 / THINKING_TIME)
        person.vx, person.vz = x * rate, z * rate
    else:
        _walk(roads, person, leg, hazard, not math.isnan(speed))
    if edge.rule == FOOTPATH:
        is_astray = abs(place_on(leg, person.x, person.z)[1]) > edge.verge * ROOM_UNIT + 2 * HALF_WIDTH
        person.doing = ASTRAY if is_astray and (is_threatened or person.doing == ASTRAY) else WALKING
    x, z = person.x + person.vx * _HORIZON, person.z + person.vz * _HORIZON
    person.vy = (height_on(network, person.leg, leg, x, z) - person.y) / _HORIZON
    is_moving = person.vx != 0 or person.vz != 0
    east, south = (person.vx, person.vz) if is_moving else (leg.east, leg.south)
    turn = wrap_angle(math.atan2(east, -south) - person.heading) * (person.pause <= 0 or is_moving)
    most = _TURN_RATE * THINKING_TIME
    person.heading = wrap_angle(person.heading + clamp(turn, -most, most))


@kernel
def _move_on(network: FootNetwork, person: Record) -> None:
    """To the next leg: at the end of this one, or when it is no use waiting."""
    if person.doing in (WAITING, ASKING):
        if person.waited > _PATIENCE_AT_KERB + edge_of(network, person.leg).cycle:
            take_leg(network, person, _choose(network, person, person.leg ^ 1))
        return
    if person.waited > _PATIENCE:
        was_crossing = person.doing == CROSSING
        take_leg(network, person, person.leg ^ 1)
        person.doing = CROSSING if was_crossing else person.doing
    for _ in range(_MOST_LEGS):
        leg = leg_of(network, person.leg)
        if place_on(leg, person.x, person.z)[0] < leg.length - _ON_LINE or person.doing == WAITING:
            break
        if person.onward == person.leg ^ 1:
            person.pause = _LINGERING * luck(person.seed, person.turns + 1)
        take_leg(network, person, person.onward)


@kernel
def take_leg(network: FootNetwork, person: Record, number: int) -> None:
    person.leg, person.waited = number, 0.0
    person.onward = _choose(network, person, number)
    person.doing = WALKING if edge_of(network, number).rule == FOOTPATH else WAITING


@kernel
def _choose(network: FootNetwork, person: Record, after: int) -> int:
    """A leg from the end of another, by its weight. At a dead end it is the way back."""
    node, leg = start_of(network, after ^ 1), leg_of(network, after)
    chosen, total = after ^ 1, 0.0
    for i in range(network.nodes[node].first, network.nodes[node + 1].first):
        number = int(network.legs[i])
        if number != after ^ 1 and edge_of(network, number).demand >= person.least_demand:
            edge, onward, end = (
                edge_of(network, number),
                leg_of(network, number),
                start_of(network, number ^ 1),
            )
            weight = edge.demand * (1.0 if edge.rule == FOOTPATH else _CROSSES)
            weight *= _DOUBLES_BACK if onward.east * leg.east + onward.south * leg.south < -0.5 else 1.0
            weight *= _DEAD_END if network.nodes[end + 1].first - network.nodes[end].first == 1 else 1.0
            total, person.turns = total + weight, person.turns + 1
            chosen = number if luck(person.seed, person.turns) * total < weight else chosen
    return chosen


@kernel
def _walk(roads: TrafficState, person: Record, leg: FootLeg, hazard: Box, has_hazard: bool) -> None:
    network, (along, aside) = roads.network.footpaths, place_on(leg, person.x, person.z)
    edge, is_waiting = edge_of(network, person.leg), person.doing in (WAITING, ASKING)
    verge = edge.verge * ROOM_UNIT
    low, high = -min(leg.left, verge), min(leg.right, verge)
    line, pace = _line(network, person, leg, along), person.pace
    if not is_waiting:
        line, pace = _among_others(roads.pedestrians, person, leg, line, aside)
        spread = edge.spread * ROOM_UNIT + HALF_WIDTH
        line = clamp(line, -spread, spread)
    line = clamp(line, low, high)
    if has_hazard and not is_waiting:
        line = _round(hazard, leg, (along, aside), line, (low, high))
    sideways = clamp(_HOMING * (line - aside), -2.0, 2.0) if abs(line - aside) > _ON_LINE else 0.0
    forward = 1.0
    if is_waiting:
        forward = clamp(-_HOMING * along, -1.0, 1.0) if abs(along) > 2 * HALF_WIDTH else 0.0
        sideways = sideways if abs(line - aside) > HALF_WIDTH else 0.0
    person.pause = max(person.pause - THINKING_TIME, 0.0)
    pace *= (person.pause == 0 or person.doing >= CROSSING) / (1 + _SLOPE_COST * abs(leg.rise) / leg.length)
    is_blocked = False
    for attempt in range(2):
        rate = pace / max(math.hypot(forward, sideways), 0.5)
        person.vx = (forward * leg.east - sideways * leg.south) * rate
        person.vz = (forward * leg.south + sideways * leg.east) * rate
        if not _runs_into(roads, person, hazard, has_hazard):
            break
        forward, is_blocked = 0.0, True
        person.vx, person.vz = (0.0, 0.0) if attempt else (person.vx, person.vz)
    person.waited = person.waited + THINKING_TIME if is_blocked or is_waiting else 0.0


@kernel
def _line(network: FootNetwork, person: Record, leg: FootLeg, along: float) -> float:
    """How far to the right of a leg someone would walk if they were alone."""
    line = person.habit * edge_of(network, person.leg).spread * ROOM_UNIT
    if edge_of(network, person.leg).rule != FOOTPATH:
        return float(line * (1.0 if person.seed % 3 else -1.0) * min((leg.length - along) * _TAPER, 1.0))
    onward = leg_of(network, person.onward)
    is_straight = onward.east * leg.east + onward.south * leg.south > _SHARP
    at_end = min(onward.right, edge_of(network, person.onward).spread * ROOM_UNIT)
    return float(
        min(line, (at_end if is_straight else _AT_CORNER) + _TAPER * max(leg.length - along - 1, 0.0))
    )


@kernel
def _among_others(
    pedestrians: Pedestrians, person: Record, leg: FootLeg, line: float, aside: float
) -> tuple[float, float]:
    """A line that passes the nearest person ahead, and a pace that keeps off their heels."""
    (west, east), (north, south) = bucket_span(person.x, _SIGHT), bucket_span(person.z, _SIGHT)
    nearest, passing, pace, along = _SIGHT, line, person.pace, place_on(leg, person.x, person.z)[0]
    for row in range(north, south):
        for column in range(west, east):
            slot = int(pedestrians.heads[bucket(pedestrians.heads, column, row)])
            while slot != NO_BOX:
                other = pedestrians.people[slot]
                ahead, across = place_on(leg, other.x, other.z)
                gap, slot = ahead - along, int(other.next)
                is_in_way = min(abs(across - line), abs(across - aside)) < _ELBOW_ROOM
                if 0 < gap < nearest and is_in_way and abs(other.y - person.y) < HEIGHT:
                    onward = other.vx * leg.east + other.vz * leg.south
                    if onward < person.pace:
                        # Two who meet head on both keep right.
                        side = 1.0 if aside > across - (HALF_WIDTH if onward < 0 else 0.0) else -1.0
                        nearest, passing = gap, across + side * _ELBOW_ROOM
                        is_close = gap < _HEELS and abs(across - aside) < 2 * HALF_WIDTH
                        pace = max(onward, person.pace / 3) if is_close else person.pace
    return passing, pace


@kernel
def _round(
    hazard: Box, leg: FootLeg, place: tuple[float, float], line: float, room: tuple[float, float]
) -> float:
    """A line that passes a hazard on the nearer side that has room. It stays as it is if neither has."""
    along, aside = place_on(leg, hazard.x, hazard.z)
    cos = abs(hazard.sin * leg.east - hazard.cos * leg.south)
    sin = abs(hazard.cos * leg.east + hazard.sin * leg.south)
    half_length = hazard.half_length * cos + hazard.half_width * sin + MARGIN
    half_width = hazard.half_length * sin + hazard.half_width * cos + 1.4 * MARGIN
    if place[0] > along + half_length or min(abs(line - aside), abs(place[1] - aside)) > half_width:
        return line
    nearer = 1.0 if place[1] > aside else -1.0
    for side in (nearer, -nearer):
        passing = aside + side * half_width
        if room[0] <= passing <= room[1]:
            return max(line, passing) if side > 0 else min(line, passing)
    return line


@kernel
def _runs_into(roads: TrafficState, person: Record, hazard: Box, has_hazard: bool) -> bool:
    """A hazard or a stamp, within the horizon. One who is within a stamp walks out of it."""
    x, z = person.x + person.vx * _HORIZON, person.z + person.vz * _HORIZON
    if has_hazard and gap_from(hazard, x, z) < MARGIN:
        return True
    return is_in_stamp(roads, x, person.y, z) and not is_in_stamp(roads, person.x, person.y, person.z)


@kernel
def is_in_stamp(roads: TrafficState, x: float, y: float, z: float) -> bool:
    box = Box(x, z, 0.0, 1.0, 2 * HALF_WIDTH, 2 * HALF_WIDTH, y + HALF_WIDTH, y + HEIGHT)
    return highest_collider(roads.stamps, box) > -math.inf
