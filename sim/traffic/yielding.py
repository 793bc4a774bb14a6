"""How drivers give way to pedestrians, ambient ones and autopilots alike.

Someone steps out only when every driver can stop, so all do. For one who only asks, those stop who can.
"""

import math

from sim.physics.broadphase import NO_BOX
from sim.traffic.claims import SIDE_GAP, TrafficState, claim_of, node_of
from sim.traffic.guests import PATH
from sim.traffic.pedestrian_state import ASKING, is_near, room_of
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box, overlaps
from terrain.sampling.foot_records import LONGEST_CROSSING

# A driver stops this many metres short, and is asked for no more than so many m/s².
SHORT_OF_PEOPLE, _FIRM_BRAKING = 1.0, 3.2
# In m/s.
STANDING = 0.1


@kernel
def can_stop(gap: float, speed: float) -> bool:
    return speed < STANDING or speed**2 <= 2 * _FIRM_BRAKING * (gap - SHORT_OF_PEOPLE)


@kernel
def _ambient_reach(roads: TrafficState, slot: int) -> tuple[float, float, float]:
    """A point (x, z), and the metres from it within which all of a car's claims lie."""
    car = roads.cars[slot]
    return car.x, car.z, claim_of(roads, slot, car.head).along - car.along + car.length


@kernel
def _guest_reach(roads: TrafficState, slot: int) -> tuple[float, float, float]:
    guest, nodes = roads.guests.cars[slot], roads.guests.nodes
    tail = nodes[slot * PATH + guest.tail]
    return tail.x, tail.z, nodes[slot * PATH + guest.head].along - tail.along + 2 * tail.half_length


@kernel
def ambient_gap(roads: TrafficState, slot: int, room: Box) -> float:
    """The metres that a car can drive along its claims before it enters a box, or infinity."""
    car, (x, z, reach) = roads.cars[slot], _ambient_reach(roads, slot)
    if is_near(room, x, z, reach):
        half_length, half_width = car.length / 2, car.width / 2 + SIDE_GAP
        for number in range(car.tail + 1, car.head + 1):
            claim = claim_of(roads, slot, number)
            if is_near(room, claim.x, claim.z, half_length + half_width):
                node = node_of(roads, slot, number)
                box = Box(node.x, node.z, node.sin, node.cos, half_length, half_width, node.bottom, node.top)
                if overlaps(box, room):
                    return float(claim_of(roads, slot, number - 1).along - car.along)
    return math.inf


@kernel
def guest_gap(roads: TrafficState, slot: int, room: Box) -> float:
    """Likewise, for a car with an autopilot."""
    guest, path = roads.guests.cars[slot], roads.guests.nodes[slot * PATH : (slot + 1) * PATH]
    x, z, reach = _guest_reach(roads, slot)
    if is_near(room, x, z, reach):
        for number in range(guest.tail + 1, guest.head + 1):
            if overlaps(path[number], room):
                return float(path[number - 1].along - guest.along)
    return math.inf


@kernel
def gap_to_people(roads: TrafficState, slot: int, is_guest: bool, speed: float) -> float:
    """The metres after which a driver has to stand. It needs `list_in_road`."""
    pedestrians, nearest = roads.pedestrians, math.inf
    if pedestrians.in_road[0] == NO_BOX:
        return nearest
    x, z, reach = _guest_reach(roads, slot) if is_guest else _ambient_reach(roads, slot)
    for i in range(len(pedestrians.in_road)):
        if pedestrians.in_road[i] == NO_BOX:
            break
        person = pedestrians.people[pedestrians.in_road[i]]
        if max(abs(person.x - x), abs(person.z - z)) > reach + 1.5 * LONGEST_CROSSING:
            continue
        room = room_of(roads.network.footpaths, person)
        gap = guest_gap(roads, slot, room) if is_guest else ambient_gap(roads, slot, room)
        if gap < nearest and (person.doing != ASKING or can_stop(gap, speed)):
            nearest = gap
    return nearest - SHORT_OF_PEOPLE


@kernel
def is_left_to_people(roads: TrafficState, box: Box) -> bool:
    """Whether anyone needs some of the road under a box."""
    for slot in range(len(roads.pedestrians.people)):
        person = roads.pedestrians.people[slot]
        is_in_road = person.serial and person.doing >= ASKING
        if is_in_road and overlaps(box, room_of(roads.network.footpaths, person)):
            return True
    return False
