"""The lane graph: car lanes from junction to junction, and which lead on to which.

A link's id and successors depend only on the ways at its ends, so the links of any two areas join up.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, cross
from terrain.roads.access import Direction
from terrain.roads.gates import gates_in
from terrain.roads.lanes import Lane
from terrain.roads.limits import SpeedLimit, SpeedLimits, usual_speed
from terrain.roads.road import Road
from terrain.roads.wedges import ARM_LENGTH, SHARPEST_TURN
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.source import FeatureSource

# Leftward angles of the painted arrows, in degrees. Each serves the nearest exit within the spread.
_ARROWS = {"through": 0, "slight_left": 35, "left": 90, "sharp_left": 135}
_ARROWS |= {name.replace("left", "right"): -angle for name, angle in _ARROWS.items()}
_ARROW_SPREAD = 70
# On a single-track road a car's middle keeps this many metres from the edge.
_KERB_DISTANCE = 1.6
# A lane stops this many metres short of a bollard or a locked gate.
_GATE_DISTANCE = 1.5


class Link(NamedTuple):
    id: str
    road: Road
    lane: Lane
    direction: Direction
    points: Floats
    """In the direction of travel."""
    chainage: Floats
    """Where each point lies along the road."""
    limit: SpeedLimit
    successors: tuple[str, ...]
    banned: tuple[tuple[int, ...], ...]
    """Sequences of ways that must not follow it, for restrictions that span more than one junction."""

    @property
    def pace(self) -> float:
        """How fast traffic goes. The law may allow 100 km/h on a country lane where nobody does that."""
        return _pace(self.limit, self.road)


class Arm(NamedTuple):
    """The lanes that leave a vertex of a road in one direction: `step` is 1 along the way, or -1."""

    road: Road
    vertex: int
    step: int

    @property
    def direction(self) -> Direction:
        return "forward" if self.step > 0 else "backward"

    @property
    def lanes(self) -> list[Lane]:
        """From the driver's left. A centre lane for turning is not among them."""
        lanes = [lane for lane in self.road.section.lanes[:: self.step] if lane.for_cars]
        return lanes if self.road.is_single_track else [x for x in lanes if x.direction == self.direction]

    @property
    def id(self) -> str:
        nodes = self.road.feature.nodes
        return f"{self.road.feature.id}/{nodes[self.vertex]}/{nodes[self.vertex + self.step]}"

    @property
    def ids(self) -> list[str]:
        """Those of its links."""
        return [f"{self.id}/{i}" for i in range(len(self.lanes))]

    @property
    def outward(self) -> Floats:
        here = self.road.stations.chainage[self.road.stations.vertices[self.vertex]]
        start, end = self.road.at(np.array([here, here + self.step * ARM_LENGTH]))
        return np.asarray(end - start)


class Stretch(NamedTuple):
    """An arm as far as the next junction, with where it leads. Each of its lanes is a link."""

    arm: Arm
    end: int
    """The vertex of that junction."""
    exits: dict[Arm, float]
    """Each with the degrees by which it turns to the left."""
    banned: tuple[tuple[int, ...], ...]
    limit: SpeedLimit
    gates: tuple[bool, bool] = (False, False)
    """Whether one stands at its start, and at its end."""

    @property
    def back(self) -> Arm:
        return Arm(self.arm.road, self.end, -self.arm.step)

    @property
    def pace(self) -> float:
        return _pace(self.limit, self.arm.road)

    def links(self) -> Iterator[Link]:
        arm, end, road, lanes = self.arm, self.end, self.arm.road, self.arm.lanes
        # Arrows are for the junction at which their way ends.
        arrows = [lane.turns if end in (0, len(road.points) - 1) else () for lane in lanes]
        spine = road.spine
        rows = np.arange(spine.vertices[arm.vertex], spine.vertices[end] + arm.step, arm.step)
        for name, lane, onward in zip(arm.ids, lanes, _connect(arrows, self.exits), strict=True):
            aside = max(lane.width / 2 - _KERB_DISTANCE, 0.0) * road.is_single_track
            offsets = road.lane_offsets(lane, spine.chainage) + aside * arm.step * (
                1 if road.keep_left else -1
            )
            points = road.offset(spine.points, offsets)[rows]
            line = _short_of_gates(points, spine.chainage[rows], *self.gates)
            yield Link(name, road, lane, arm.direction, *line, self.limit, tuple(onward), self.banned)


class LaneGraph:
    def __init__(
        self, roads: Callable[[Bounds], list[Road]], index: FeatureSource, limits: SpeedLimits
    ) -> None:
        self._roads = roads
        self._index = index
        self._limits = limits

    def links(self, bounds: Bounds) -> list[Link]:
        """The whole of each link whose way passes through `bounds`."""
        return [link for stretch in self.stretches(bounds) for link in stretch.links()]

    def stretches(self, bounds: Bounds) -> list[Stretch]:
        """The same, without working out where each lane lies."""
        box = shapely.box(*bounds)
        own = [road for road in self._roads(bounds) if road.is_open and road.line.intersects(box)]
        if not own:
            return []
        at_node: dict[int, list[tuple[Road, int]]] = defaultdict(list)
        reach = tuple(shapely.total_bounds([road.line for road in own]))
        closed = {
            (x.key, vertex) for gate in gates_in(self._index, self._roads, reach) for x, vertex in gate.closes
        }
        for road in self._roads(reach):
            for vertex, node in enumerate(road.feature.nodes if road.is_open else ()):
                if (road.key, vertex) not in closed:
                    at_node[node].append((road, vertex))
        stretches = []
        for road in own:
            nodes = road.feature.nodes
            gates = {i for i in range(len(nodes)) if (road.key, i) in closed}
            cuts = {0, len(nodes) - 1, *gates, *(i for i, node in enumerate(nodes) if len(at_node[node]) > 1)}
            for first, last in pairwise(sorted(cuts)):
                if box.intersects(shapely.linestrings(road.points[first : last + 1])):
                    for start, end, step in ((first, last, 1), (last, first, -1)):
                        if (arm := Arm(road, start, step)).lanes:
                            meeting = () if end in gates else at_node[nodes[end]]
                            stretches.append(self._stretch(arm, end, meeting, gates))
        return stretches

    def _stretch(self, arm: Arm, end: int, meeting: Sequence[tuple[Road, int]], gates: set[int]) -> Stretch:
        road = arm.road
        back = Arm(road, end, -arm.step)
        exits = [
            way_out
            for other, vertex in meeting
            for step in (1, -1)
            if 0 <= vertex + step < len(other.points)
            and (other.key, vertex, step) != (road.key, end, back.step)
            if (way_out := Arm(other, vertex, step)).lanes
        ]
        exits, banned = self._restrict(back, exits)
        limit = self._limits.of(road, arm.direction)
        return Stretch(arm, end, turn_angles(back, exits), banned, limit, (arm.vertex in gates, end in gates))

    def _restrict(self, back: Arm, exits: list[Arm]) -> tuple[list[Arm], tuple[tuple[int, ...], ...]]:
        way, node = back.road.feature.id, back.road.feature.nodes[back.vertex]
        banned: list[tuple[int, ...]] = []
        for rule in self._index.restrictions(way):
            entries = [arm for arm in exits if (arm.road.feature.id,) == rule.via_ways[:1]]
            # A ban on turning back along one way must not stop those who go straight on along it.
            if rule.via_node == node and (rule.is_only or rule.to_ways != (way,)):
                exits = [arm for arm in exits if (arm.road.feature.id in rule.to_ways) == rule.is_only]
            elif entries and rule.is_only:
                exits = entries
                banned += self._departures(rule, entries[0].road, node)
            elif entries:
                banned += [(*rule.via_ways, end) for end in rule.to_ways]
        return exits, tuple(banned)

    def _departures(self, rule: Restriction, road: Road, entry: int) -> Iterator[tuple[int, ...]]:
        """Each way of leaving the only route that a restriction allows."""
        for count in range(1, len(rule.via_ways) + 1):
            allowed = rule.via_ways[count : count + 1] or rule.to_ways
            nodes = set(road.feature.nodes) - {entry}
            met = {
                other.feature.id: other
                for other in self._roads(road.line.bounds)
                if other.feature.id != road.feature.id and not nodes.isdisjoint(other.feature.nodes)
            }
            yield from ((*rule.via_ways[:count], way) for way in met if way not in allowed)
            if allowed[0] not in met:
                return
            road = met[allowed[0]]
            entry = min(nodes.intersection(road.feature.nodes))


def _pace(limit: SpeedLimit, road: Road) -> float:
    return min(limit.speed, usual_speed(road.kind)) if limit.inferred else limit.speed


def _short_of_gates(points: Floats, chainage: Floats, at_start: bool, at_end: bool) -> tuple[Floats, Floats]:
    if not (at_start or at_end):
        return points, chainage
    order = np.argsort(chainage)
    gap = min(_GATE_DISTANCE, np.ptp(chainage) / 3) * np.sign(chainage[-1] - chainage[0])
    first, last = chainage[0] + gap * at_start, chainage[-1] - gap * at_end
    kept = np.array([first, *chainage[(chainage - first) * (last - chainage) > 0], last])
    return np.column_stack([np.interp(kept, chainage[order], values[order]) for values in points.T]), kept


def turn_angles(back: Arm, exits: Sequence[Arm]) -> dict[Arm, float]:
    """Return the degrees to the left of each exit. A U-turn is left out, unless there is no other way on."""
    ahead, outward = -back.outward, {arm: arm.outward for arm in exits}
    angles = {arm: math.degrees(math.atan2(cross(ahead, out), ahead @ out)) for arm, out in outward.items()}
    return {arm: angle for arm, angle in angles.items() if abs(angle) < SHARPEST_TURN} or angles


def _connect(arrows: Sequence[tuple[str, ...]], exits: dict[Arm, float]) -> list[list[str]]:
    """For each lane, the lanes that it leads to. Without arrows, turns are made from the outer lanes."""
    successors: list[list[str]] = [[] for _ in arrows]
    if not exits:
        return successors

    def nearest(angle: float) -> Arm:
        return min(exits, key=lambda arm: abs(exits[arm] - angle))

    main = nearest(0)
    feeders: dict[Arm, list[int]] = {arm: [] for arm in exits}
    for place, names in enumerate(arrows):
        angles = [_ARROWS[name] for name in names if name in _ARROWS]
        served = {nearest(angle) for angle in angles if abs(exits[nearest(angle)] - angle) < _ARROW_SPREAD}
        for arm in served or {main}:
            feeders[arm].append(place)
    for arm, places in feeders.items():
        places, ids = places or [0 if exits[arm] > exits[main] else len(arrows) - 1], arm.ids
        for rank, place in enumerate(places):
            successors[place] += ids[
                rank * len(ids) // len(places) : -(-(rank + 1) * len(ids) // len(places))
            ]
    return successors
