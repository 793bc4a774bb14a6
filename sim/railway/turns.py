"""How a tram takes turns with cars. `sim.traffic.tramways` has the drivers' side of these rules.

A berth is a place where a whole tram stands on no lane that crosses or opposes it, so that cars only queue
behind it. A tram reserves its way from berth to berth, and never across a car's stop. Between two berths it
therefore waits only for lights, and for cars that are about to pass. It never faces one that needs its room.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.convoys import HEADING, X, Y, Z
from sim.physics.broadphase import NO_BOX, bucket, bucket_at, bucket_span, empty_buckets
from sim.railway.path import STEP, Path
from sim.railway.signals import TramSignals
from sim.railway.trains import Train
from sim.traffic.claims import DETOUR, NODE_RADIUS, RING, SAME_WAY, SIDE_GAP, TrafficState
from sim.traffic.guests import PATH
from sim.traffic.stop_lines import NEAR_LINE
from sim.traffic.tramways import LONGEST_WAY, Tramways, first_overlapped
from terrain.arrays import Bools, Ints, Records
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import SLAB, overlaps

# In metres: how far short of what it has reserved a tram stops, and how far beyond its sight it has wishes.
_SHORT, _FORESIGHT = 0.3, 30.0
# It leaves so many steps before a car's stop, so that the car can always drive off.
_SPARE = 1
# It has a berth after so many steps in any case, since two such stretches have to fit in one way.
_LONGEST_STRETCH = LONGEST_WAY // 2 - 1
# After these seconds at a red light it wishes for the way beyond, which may take longer to empty than green.
_PATIENCE = 40.0


class Streets:
    """The nodes of the traffic's lanes, as trams look them up."""

    def __init__(self, nodes: Records) -> None:
        self.nodes, self.holds = nodes, nodes[nodes["cycle"] > 0]
        self.heads, self.links = empty_buckets(len(nodes) // 8), np.empty(len(nodes), np.int32)
        index_nodes(nodes, self.heads, self.links)


class StreetRun(NamedTuple):
    """A tram's path among the lanes. Its numbers are those of the path's sweep."""

    boxes: Records
    berths: list[int]
    """For each step, the first berth from there on. The path's end is one."""
    signals: TramSignals

    @classmethod
    def of(cls, path: Path, streets: Streets) -> "StreetRun":
        boxes = _swept_boxes(path)
        is_foul, steps = np.zeros(len(boxes), bool), np.arange(len(boxes))
        find_foul(boxes, streets.nodes, streets.heads, streets.links, is_foul)
        behind = steps - np.maximum.accumulate(np.where(is_foul, steps, -len(boxes)))
        is_berth = behind > (path.stock.length - path.stock.size[0]) / STEP + 1
        is_berth |= (steps - np.maximum.accumulate(steps * is_berth)) % _LONGEST_STRETCH == 0
        berths = np.minimum.accumulate(np.where(is_berth, steps, steps[-1])[::-1])[::-1]
        return cls(boxes, berths.tolist(), TramSignals.along(path, streets.holds))

    def berth_before(self, nose: float) -> float:
        """Where the nose is at the last berth up to some metres along the path."""
        step = self._step(nose)
        while step and self.berths[step] != step:
            step -= 1
        return step * STEP - _SHORT

    def is_clear(self, tram: Train, roads: TrafficState) -> bool:
        """Whether no car has a claim on where a tram stands."""
        end = self._step(tram.nose) + _SPARE + 1
        return self._first_claims(roads, _tail(tram), end)[1] >= min(end, len(self.boxes))

    def take_turn(self, tram: Train, roads: TrafficState, halts: tuple[float, float], time: float) -> float:
        """Set a tram's `way`, and return the metres that it can go.

        `halts` are the metres to its next stop, and to the first thing that it sees in its way.
        """
        nose, front, last = tram.nose, self._step(tram.nose), len(self.boxes) - 1
        to_red = self.signals.room(nose, tram.speed**2 / (2 * tram.stock.hardest_braking), time)
        needed, line = self._step(nose + tram.braking_distance), self._step(nose + to_red)
        sight = self._step(nose + min(tram.sight, halts[0] + _SHORT))
        wished = self.berths[self._step(nose + tram.sight + _FORESIGHT)] + _SPARE
        wished = min(max(wished, self.berths[needed]), last, _tail(tram) + LONGEST_WAY - 1)
        stop, claim = self._first_claims(roads, front + 1, wished + 1)
        if (obstacle := self._step(nose + halts[1])) + 2 < min(claim, last):
            # What stands there is none of the traffic, and may stay for good.
            sight, wished = min(sight, obstacle), min(wished, obstacle)
        elif tram.stood < _PATIENCE:
            wished = min(wished, line)
        reserved = self.berths[needed]
        # A stop that has got into what it has reserved is left as much room as can be.
        limit = needed if stop <= reserved else last
        while reserved < min(sight, limit, line):
            onward = self.berths[reserved + 1]
            is_red = onward > line and (line - reserved) * STEP < NEAR_LINE
            if is_red or min(onward + _SPARE, last) >= stop:
                break
            reserved = onward
        taken = min(max(min(sight, line), needed), reserved, limit, stop - 1)
        tram.way = tuple(max(x - front, 0) for x in (taken, reserved, max(wished, reserved)))
        end = min(reserved, limit, claim - 1)
        return min(to_red, math.inf if end == last else end * STEP - _SHORT - nose)

    def lay(self, tram: Train, trams: Tramways, slot: int) -> None:
        """Show the drivers a tram's way."""
        first = _tail(tram)
        most, body = min(len(self.boxes) - first, LONGEST_WAY), self._step(tram.nose) + 1 - first
        taken, reserved, wished = (min(body + x, most) for x in tram.way or (0, 0, 0))
        trams.ways[slot] = taken, reserved, wished, tram.speed > 0
        copy_boxes(self.boxes[first : first + wished], trams.boxes, slot * LONGEST_WAY)

    def _step(self, metres: float) -> int:
        """The first whose box has its front end there or beyond."""
        return math.ceil(min(metres / STEP, len(self.boxes) - 1))

    def _first_claims(self, roads: TrafficState, first: int, end: int) -> tuple[int, int]:
        """The first of some steps on which a car has its stop, and the first that one has a claim on."""
        boxes, guests = self.boxes[:end], roads.guests
        stop, claim = first_claims(boxes, first, roads.cars, roads.claims, roads.network.nodes, roads.detours)
        if len(guests.cars):
            theirs = first_guest_claims(boxes, first, guests.cars, guests.nodes)
            return min(stop, theirs[0]), min(claim, theirs[1])
        return stop, claim


def _tail(tram: Train) -> int:
    return max(int((tram.nose - tram.stock.length + tram.stock.size[0]) / STEP), 0)


def _swept_boxes(path: Path) -> Records:
    poses, (length, width, height) = path.sweep, path.stock.size
    boxes, turns = np.zeros(len(poses), SLAB), np.abs(np.gradient(np.unwrap(poses[:, HEADING])))
    boxes["x"], boxes["z"], boxes["bottom"], boxes["top"] = *poses[:, [X, Z, Y]].T, poses[:, Y] + height
    boxes["sin"], boxes["cos"] = np.sin(poses[:, HEADING]), np.cos(poses[:, HEADING])
    # Between two steps of a curve, its corners swing out beyond both boxes.
    boxes["half_length"], boxes["half_width"] = length / 2, width / 2 + SIDE_GAP + length / 4 * turns
    return boxes


@kernel
def index_nodes(nodes: Records, heads: Ints, links: Ints) -> None:
    for i in range(len(nodes)):
        place = bucket_at(heads, nodes[i].x, nodes[i].z)
        links[i], heads[place] = heads[place], i


@kernel
def find_foul(boxes: Records, nodes: Records, heads: Ints, links: Ints, is_foul: Bools) -> None:
    """Mark the boxes that overlap a node which does not go their way."""
    for i in range(len(boxes)):
        box, reach = boxes[i], math.hypot(boxes[i].half_length, boxes[i].half_width) + NODE_RADIUS
        (west, east), (north, south) = bucket_span(box.x, reach), bucket_span(box.z, reach)
        for row in range(north, south):
            for column in range(west, east):
                index = heads[bucket(heads, column, row)]
                while index != NO_BOX and not is_foul[i]:
                    node, index = nodes[index], links[index]
                    is_foul[i] = node.sin * box.sin + node.cos * box.cos < SAME_WAY and overlaps(box, node)


@kernel
def first_claims(
    boxes: Records, first: int, cars: Records, claims: Records, nodes: Records, detours: Records
) -> tuple[int, int]:
    """Of the boxes from the `first` on: the first under an ambient car's stop, and under any claim."""
    stop = claim = len(boxes)
    for slot in range(len(cars) if first < len(boxes) else 0):
        car, start = cars[slot], boxes[first]
        if car.serial:
            reach = claims[slot * RING + car.head % RING].along - car.along + (len(boxes) - first) * STEP
            if max(abs(car.x - start.x), abs(car.z - start.z)) < reach + 2 * (
                start.half_length + NODE_RADIUS
            ):
                for number in range(car.tail, car.head + 1):
                    held = claims[slot * RING + number % RING]
                    node = detours[slot * DETOUR + number % DETOUR] if held.sweep else nodes[held.node]
                    claim = first_overlapped(boxes, first, claim, node)
                    stop = first_overlapped(boxes, first, stop, node) if number == car.head else stop
    return stop, claim


@kernel
def first_guest_claims(boxes: Records, first: int, guests: Records, nodes: Records) -> tuple[int, int]:
    """As `first_claims`, for the cars with an autopilot."""
    stop = claim = len(boxes)
    for slot in range(len(guests)):
        if guests[slot].is_claiming:
            stop = first_overlapped(boxes, first, stop, nodes[slot * PATH + guests[slot].head])
            for number in range(guests[slot].tail, guests[slot].head + 1):
                claim = first_overlapped(boxes, first, claim, nodes[slot * PATH + number])
    return stop, claim


@kernel
def copy_boxes(boxes: Records, room: Records, first: int) -> None:
    """numpy would copy them field by field."""
    for i in range(len(boxes)):
        room[first + i] = boxes[i]
