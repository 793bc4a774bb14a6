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

# A driver stops this many metres short, and is asked for no more than so many m/s².
SHORT_OF_PEOPLE, _FIRM_BRAKING = 1.0, 3.2
# In m/s.
STANDING = 0.1


@kernel
def can_stop(gap: float, speed: float) -> bool:
    return speed < STANDING or speed**2 <= 2 * _FIRM_BRAKING * (gap - SHORT_OF_PEOPLE)


@kernel
def ambient_gap(roads: TrafficState, slot: int, room: Box) -> float:
    """The metres that a car can drive along its claims before it enters a box, or infinity."""
    car = roads.cars[slot]
    if is_near(room, car.x, car.z, claim_of(roads, slot, car.head).along - car.along + car.length):
        half_length, half_width = car.length / 2, car.width / 2 + SIDE_GAP
        for number in range(car.tail + 1, car.head + 1):
            node = node_of(roads, slot, number)
            box = Box(node.x, node.z, node.sin, node.cos, half_length, half_width, node.bottom, node.top)
            if overlaps(box, room):
                return float(claim_of(roads, slot, number - 1).along - car.along)
    return math.inf


@kernel
def guest_gap(roads: TrafficState, slot: int, room: Box) -> float:
    """Likewise, for a car with an autopilot."""
    guest, path = roads.guests.cars[slot], roads.guests.nodes[slot * PATH : (slot + 1) * PATH]
    tail = path[guest.tail]
    if is_near(room, tail.x, tail.z, path[guest.head].along - tail.along + 2 * tail.half_length):
        for number in range(guest.tail + 1, guest.head + 1):
            if overlaps(path[number], room):
                return float(path[number - 1].along - guest.along)
    return math.inf


@kernel
def gap_to_people(roads: TrafficState, slot: int, is_guest: bool, speed: float) -> float:
    """The metres after which a driver has to stand. It needs `list_in_road`."""
    pedestrians, nearest = roads.pedestrians, math.inf
    for i in range(len(pedestrians.in_road)):
        if pedestrians.in_road[i] == NO_BOX:
            break
        person = pedestrians.people[pedestrians.in_road[i]]
        room = room_of(roads.network.footpaths, person)
        gap = guest_gap(roads, slot, room) if is_guest else ambient_gap(roads, slot, room)
        if gap < nearest and (person.doing != ASKING or can_stop(gap, speed)):
            nearest = gap
    return nearest - SHORT_OF_PEOPLE
