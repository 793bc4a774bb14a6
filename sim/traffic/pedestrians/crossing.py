"""When someone at a kerb steps into the road."""

import math

from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way
from sim.traffic.claims import THINKING_TIME, TrafficState
from sim.traffic.foot_network import edge_of, leg_of
from sim.traffic.pedestrian_state import ASKING, CROSSING, WAITING, is_near, room_of
from sim.traffic.pedestrians.hazards import swept
from sim.traffic.yielding import STANDING, ambient_gap, can_stop, guest_gap
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box, overlaps
from terrain.sampling.foot_records import LIGHTS, ZEBRA

# Someone with no right of way looks this many seconds ahead for what is steered by hand, and for trains.
LOOKOUT = 6.0
# In m/s²: how hard one who has it expects those to brake.
_EXPECTED_BRAKING = 2.0
# In seconds: for how long one asks cars to stop, and how long a driver may have stood before it is let go
# first.
_ASKING_TIME, _COURTESY = 8.0, 12.0
# At lights, people set out between these seconds after the cars' red, or later if they will be over in time.
_FIRST_STEP, _LAST_STEP = 1.0, 5.0
# What is narrower than this many metres is a person, and what is longer than the second cannot stop for one.
_WIDEST_PERSON, _LONGEST_CAR = 1.0, 7.0


@kernel
def next_doing(roads: TrafficState, person: Record, boxes: Broadphase, bodies: int, time: float) -> int:
    """For someone who waits at the start of a crossing."""
    network = roads.network.footpaths
    edge = edge_of(network, person.leg)
    if edge.rule == LIGHTS:
        since, seconds = (time - edge.red_from) % edge.cycle, leg_of(network, person.leg).length / person.pace
        if not _FIRST_STEP <= since <= max(edge.red_for - seconds, _LAST_STEP):
            return WAITING
    has_right, room = edge.rule >= ZEBRA, room_of(network, person)
    if _is_cars_turn(roads, room, boxes, bodies):
        return WAITING
    if _is_clear_of_bodies(room, boxes, bodies, has_right) and _is_clear_of_cars(roads, room, has_right):
        return CROSSING
    return ASKING if has_right and person.waited < _ASKING_TIME else WAITING


@kernel
def _is_cars_turn(roads: TrafficState, room: Box, boxes: Broadphase, bodies: int) -> bool:
    """Whether an ambient car stands on a crossing, or has waited long for it. Nobody then asks it to stay."""
    other = box_in_the_way(boxes, room, NO_BOX, False)
    if other >= bodies and roads.cars[other - bodies].speed < STANDING:
        return True
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        is_due = car.serial and car.waited * THINKING_TIME > _COURTESY and car.clear == car.head
        if is_due and ambient_gap(roads, slot, room) < math.inf:
            return True
    return False


@kernel
def _is_clear_of_cars(roads: TrafficState, room: Box, has_right: bool) -> bool:
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        gap = ambient_gap(roads, slot, room) if car.serial else math.inf
        if gap < math.inf and not (can_stop(gap, car.speed) if has_right else car.speed < STANDING):
            return False
    for slot in range(len(roads.guests.cars)):
        guest = roads.guests.cars[slot]
        gap, speed = guest_gap(roads, slot, room) if guest.is_claiming else math.inf, abs(guest.speed)
        if gap < math.inf and not (can_stop(gap, speed) if has_right else speed < STANDING):
            return False
    return True


@kernel
def _is_clear_of_bodies(room: Box, boxes: Broadphase, bodies: int, has_right: bool) -> bool:
    """Ambient cars count here as they stand, and other vehicles with the way that they are about to take."""
    if box_in_the_way(boxes, room, NO_BOX, False) >= bodies:
        return False
    for i in range(bodies):
        body = boxes.records[i]
        if not body.parked and 2 * body.half_width > _WIDEST_PERSON:
            seconds = LOOKOUT
            if has_right and 2 * body.half_length < _LONGEST_CAR:
                seconds = min(math.hypot(body.vx, body.vz) / (2 * _EXPECTED_BRAKING), LOOKOUT)
            reach = (abs(body.vx) + abs(body.vz)) * seconds + body.half_length + body.half_width
            if is_near(room, body.x, body.z, reach) and overlaps(swept(body, seconds), room):
                return False
    return True
