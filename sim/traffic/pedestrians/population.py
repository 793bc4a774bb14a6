"""Which pedestrians there are: they come and go by their distance from the players."""

import math

import numpy as np

from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way, bucket
from sim.traffic.claims import TrafficState, luck
from sim.traffic.foot_network import FootNetwork, height_on, leg_of, point_of
from sim.traffic.pedestrian_state import HEIGHT, WALKING
from sim.traffic.pedestrians.walking import is_in_stamp, take_leg
from sim.traffic.surroundings import VANISHING, squared_gap
from terrain.arrays import Floats, Ints, Record, Records, closest_on_segments, lengths
from terrain.geodesy.frame import Frame
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.sampling.boxes import Box
from terrain.sampling.foot_records import FOOTPATH, ROOM_UNIT
from terrain.sampling.solids import Pair

# In metres: how far from a player they appear at most, and how much nearer than that at least.
RADIUS, RING = 190.0, 50.0
# Clients are told of those within this many metres, so they see nobody appear.
SIGHT = 125.0
# Each square of this many metres is filled by itself, so that the streets ahead of a player are as full as
# the rest. Squares share so many counts.
_SQUARE, SQUARES = 48.0, 1024
# There may be this many times as many as are due, and so many more, since some wander in from all sides.
_SURPLUS, _SPARE = 1.15, 2.0
# Free walking speeds are 1.34 m/s on average, with a standard deviation of about 0.2 (Weidmann, 1993).
_SLOWEST, _FASTEST = 0.95, 1.7
# The least share of an edge's spread by which someone keeps to the right.
_LEAST_HABIT = 0.35
# Everybody will take a way that is this share as busy as the one that they appeared on.
_QUIETEST = 0.3
# Nobody appears within this many metres of a vehicle.
_CLEAR = 1.0
# In metres: nobody gets farther from their leg, even out of the way of an airplane.
_FARTHEST_ASTRAY = 15.0


@kernel
def repopulate(
    roads: TrafficState,
    boxes: Broadphase,
    centres: Floats,
    ring: Pair,
    density: float,
    seeds: Ints,
    scratch: tuple[Floats, Ints],
) -> bool:
    """Drop those who are far from all centres, and add what is lacking in the ring about them.

    The centres are sorted by x, and `density` is in people for each metre. The first seed is for this round,
    and the second is the same in all. `scratch` is zeros of the shape (2, `SQUARES`), and room for the
    numbers of the edges. Returns whether the ring has anywhere to walk.
    """
    network, people, count = roads.network.footpaths, roads.pedestrians.people, 0
    due, in_ring = scratch
    for slot in range(len(people)):
        person = people[slot]
        if person.serial:
            square = squared_gap(centres, person.x, person.z, (ring[0], VANISHING * ring[1]))
            person.serial *= square < (VANISHING * ring[1]) ** 2
            count += person.serial != 0
            due[1, _square(due[0], person.x, person.z)] += ring[0] ** 2 < square < ring[1] ** 2
    total, listed = 0.0, 0
    for number in range(len(network.edges)):
        square, metres, is_in_ring = _measure(network, number, centres, ring, due[0])
        total += metres
        if is_in_ring:
            due[0, square] += metres
            in_ring[listed], listed = number, listed + 1
    density = min(density, len(people) / max(total, 1.0))
    room, slot, has_room = min(int(_SURPLUS * density * total + _SPARE), len(people)) - count, 0, False
    for square in range(SQUARES):
        # From here on, how many a square lacks for each of its metres. A thinly peopled one has someone by
        # luck.
        wanted = math.floor(density * due[0, square] + luck(seeds[1], square))
        has_room |= due[0, square] > 0
        due[1, square] = max(wanted - due[1, square], 0.0) / max(due[0, square], 1e-9)
    for i in range(listed):
        number = int(in_ring[i])
        square, metres, _ = _measure(network, number, centres, ring, due[0])
        comers = int(metres * due[1, square] + luck(seeds[0], number))
        for rank in range(min(comers, room)):
            while people[slot].serial:
                slot += 1
            room -= _add(roads, people[slot], number, int(luck(seeds[0] + rank + 1, number) * 2**30), boxes)
    return has_room


@kernel
def _square(counts: Floats, x: float, z: float) -> int:
    return bucket(counts, math.floor(x / _SQUARE), math.floor(z / _SQUARE))  # type: ignore[arg-type]


@inlined_kernel
def _measure(
    network: FootNetwork, number: int, centres: Floats, ring: Pair, counts: Floats
) -> tuple[int, float, bool]:
    """An edge's square, its length times its demand if it is near enough, and whether it is in the ring."""
    edge = network.edges[number]
    start, end = network.nodes[edge.start], network.nodes[edge.end]
    x, z = (np.float64(start.x) + end.x) / 2, (np.float64(start.z) + end.z) / 2
    square = squared_gap(centres, x, z, ring)
    if square >= ring[1] ** 2 or edge.rule != FOOTPATH:
        return 0, 0.0, False
    return _square(counts, x, z), leg_of(network, 2 * number).length * edge.demand, square > ring[0] ** 2


@kernel
def _add(roads: TrafficState, person: Record, edge: int, seed: int, boxes: Broadphase) -> bool:
    network, number = roads.network.footpaths, 2 * edge + (seed >> 4 & 1)
    leg, person.seed, person.turns = leg_of(network, number), seed, 5
    person.pace = _SLOWEST + (_FASTEST - _SLOWEST) * (luck(seed, 0) + luck(seed, 1)) / 2
    person.habit = _LEAST_HABIT + (1 - _LEAST_HABIT) * luck(seed, 2)
    person.least_demand = _QUIETEST * luck(seed, 4) * network.edges[edge].demand
    aside = min(person.habit * network.edges[edge].spread * ROOM_UNIT, leg.right)
    x, z = point_of(leg, leg.length * luck(seed, 3), aside)
    y = height_on(network, number, leg, x, z)
    around = Box(x, z, 0.0, 1.0, _CLEAR, _CLEAR, y, y + HEIGHT)
    if is_in_stamp(roads, x, y, z) or box_in_the_way(boxes, around, NO_BOX, False) != NO_BOX:
        return False
    person.x, person.y, person.z, person.heading = x, y, z, math.atan2(leg.east, -leg.south)
    person.vx, person.vy, person.vz, person.pause = leg.east * person.pace, 0.0, leg.south * person.pace, 0.0
    take_leg(network, person, number)
    roads.pedestrians.made[0] += 1
    person.serial, person.doing = roads.pedestrians.made[0], WALKING
    return True


def leg_keys(network: FootNetwork, legs: Ints) -> Ints:
    """Return what some legs go by in any network."""
    return np.asarray(network.edges["key"][legs >> 1] * 2 + (legs & 1))


def find_legs(network: FootNetwork, keys: Ints) -> Ints:
    """Return the number of each key's leg, or -1."""
    known = np.append(network.edges["key"], -1)
    edges = np.searchsorted(known[:-1], keys >> 1)
    return np.where(known[edges] == keys >> 1, 2 * edges + (keys & 1), -1)


def carried(people: Records, old: tuple[FootNetwork, Frame], new: tuple[FootNetwork, Frame]) -> Records:
    """Return some pedestrians as they are on another network. Those whose legs it lacks have vanished."""
    people = people.copy()
    for name in ("leg", "onward"):
        people[name] = find_legs(new[0], leg_keys(old[0], people[name]))
    if new[1] is not old[1] and len(people):
        x, z = people["x"].copy(), people["z"].copy()
        people["x"], people["z"] = new[1].to_locals(*old[1].to_positions(x, z))
        turn = old[1].north_offset(x[0], z[0]) - new[1].north_offset(people["x"][0], people["z"][0])
        people["heading"] = (people["heading"] + turn + math.pi) % math.tau - math.pi
        level = (people["vx"] + 1j * people["vz"]) * np.exp(1j * turn)
        people["vx"], people["vz"] = level.real, level.imag
    return settle(people, new[0])


def settle(people: Records, network: FootNetwork) -> Records:
    """Return them, with no serial for those whose leg is -1 or far off, as after a change of the map."""
    rows = np.flatnonzero(people["leg"] >= 0)
    edges = network.edges[people["leg"][rows] >> 1]
    start, end = (
        np.column_stack([network.nodes[axis][edges[name]] for axis in "xz"]) for name in ("start", "end")
    )
    points = np.column_stack([people["x"][rows], people["z"][rows]])
    is_there = lengths(closest_on_segments(points, start, end) - points) < _FARTHEST_ASTRAY
    people["serial"] *= np.isin(np.arange(len(people)), rows[is_there])
    people["onward"] = np.where(people["onward"] < 0, people["leg"] ^ 1, people["onward"])
    return people
