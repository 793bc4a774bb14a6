"""Junctions with signals.

A map may put the signals on a junction's node, on each road into it, or only on its crossings, and draws a
junction of dual carriageways as several nodes. All of these become one line on each road that leads in.
"""

import math
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from terrain.geodesy.mercator import around
from terrain.roads.graph import Arm
from terrain.roads.limits import SpeedLimits
from terrain.roads.rules.lines import BEFORE_CROSSING, Crosswalk, StopLine, mouth_of
from terrain.roads.rules.phases import Stream, junction_timings
from terrain.roads.rules.streets import (
    PassedControl,
    RoadNode,
    RoadPoint,
    RoadWalk,
    StreetMap,
    angle_between,
    comes_in,
    is_driveway,
    is_roundabout,
    streets_among,
)
from terrain.sampling.stop_lines import SIGNAL

# In metres from a node: its signals, its crossings, and the other nodes of the same junction.
SIGNAL_REACH, _CROSSING_REACH, _SAME_JUNCTION = 45.0, 25.0, 32.0
# A line lies this many metres before the roads that cross, and before a crossing up to so many beyond that.
_SETBACK, _NEXT_TO_LINE = 2.5, 8.0
# It leaves this many metres of its road to the junction before.
_ROOM_BEHIND = 4.0
# Signals are inferred only where a vector tile set has none within this many metres.
_NONE_WITHIN = 1000.0
# Streams cross if their arms are at least this many degrees from in line.
_CROSSING_ANGLE = 40.0
_KEPT = 1024


class SignalledJunction(NamedTuple):
    nodes: frozenset[RoadNode]
    lines: tuple[StopLine, ...]
    signals: frozenset[int]
    """The ids of the mapped signals that these lines stand for."""
    crossings: tuple[Crosswalk, ...]
    """Those that were inferred with it."""


class _RoadOut(NamedTuple):
    """An arm, followed away from its node."""

    arm: Arm
    walk: RoadWalk
    passed: list[PassedControl]

    @property
    def neighbour(self) -> RoadNode | None:
        return self.walk.junction if self.walk.length <= _SAME_JUNCTION else None

    @property
    def signals(self) -> list[PassedControl]:
        """Those that belong to this end of it."""
        return [x for x in self.passed if x.control.is_signal and self._belongs(x)]

    @property
    def leaves_by_signal(self) -> bool:
        """Whether it is one-way from its node, to a signal for cars."""
        return not comes_in(self.arm) and any(x.control.kind == "traffic_signals" for x in self.passed)

    def _belongs(self, passed: PassedControl) -> bool:
        control, metres, step = passed
        is_nearer = self.walk.junction is None or metres <= self.walk.length / 2
        if control.is_for_people:
            return is_nearer and metres <= _CROSSING_REACH
        governs = control.governs(-step)
        return metres <= SIGNAL_REACH and (is_nearer if governs is None else governs)


class SignalledJunctions:
    def __init__(self, streets: StreetMap, limits: SpeedLimits) -> None:
        self._streets, self._limits = streets, limits
        self._roads_out = lru_cache(_KEPT)(self._follow_arms)
        self._is_candidate = lru_cache(_KEPT)(self._has_signs_of_signals)
        self.is_inferred = lru_cache(_KEPT)(self._calls_for_signals)
        self._planned = lru_cache(_KEPT)(self._plan)

    def at(self, node: RoadNode) -> SignalledJunction | None:
        """The one that a junction's node is a part of."""
        if not self._is_member(node):
            return None
        nodes = [node]
        for each in nodes:
            nodes += [x for x in self._neighbours(each) if x not in nodes and self._is_member(x)]
        return self._planned(frozenset(nodes))

    def _follow_arms(self, node: RoadNode) -> list[_RoadOut]:
        arms = self._streets.arms(node)
        walks = [self._streets.walk(RoadPoint.leaving(arm), 2 * SIGNAL_REACH) for arm in arms]
        return [_RoadOut(arm, x, self._streets.passed(x)) for arm, x in zip(arms, walks, strict=True)]

    def _neighbours(self, node: RoadNode) -> list[RoadNode]:
        return sorted({x.neighbour for x in self._roads_out(node) if x.neighbour and x.neighbour != node})

    def _is_member(self, node: RoadNode) -> bool:
        """One between two others is too, such as where two carriageways cross after their signals.

        A fork before their signals is not, since those stand at the edge of a junction.
        """
        within = {x.neighbour for x in self._roads_out(node) if x.neighbour and not x.leaves_by_signal}
        return self._is_candidate(node) or sum(map(self._is_candidate, within - {node})) > 1

    def _own_signals(self, node: RoadNode) -> set[int]:
        return {x.feature.id for x in self._streets.controls_at(node) if x.is_signal}

    def _has_signs_of_signals(self, node: RoadNode) -> bool:
        """Signals on the way into a roundabout are for a crossing, unless the ring has some too."""
        ways_in = [x for x in self._roads_out(node) if comes_in(x.arm)]
        ways_in = [x for x in ways_in if is_roundabout(x.arm.road)] or ways_in
        return bool(self._own_signals(node)) or any(x.signals for x in ways_in) or self.is_inferred(node)

    def _calls_for_signals(self, node: RoadNode) -> bool:
        """Where main roads cross or meet in a town, on a map that leaves signals out."""
        arms = self._streets.arms(node)
        if not all(x.road.feature.clip and not is_roundabout(x.road) for x in arms):
            return False
        main = [x for x in arms if x.road.kind in ("trunk", "primary", "secondary", "tertiary")]
        streams = combinations([x for x in main if comes_in(x)], 2)
        point = np.array(node[1:])
        return (
            len(main) > 2
            and (len(streets_among(arms)) > 3 or any(x.road.kind != "tertiary" for x in main))
            and any(x.road.is_on_ground for x in main)
            and any(abs(angle_between(*pair) - 90) < 90 - _CROSSING_ANGLE for pair in streams)
            and self._limits.is_in_town(point)
            and not self._streets.has_signals(around(point, _NONE_WITHIN))
        )

    def _plan(self, nodes: frozenset[RoadNode]) -> SignalledJunction | None:
        """None where all the evidence is on one road, whose signals are then for a crossing."""
        roads = [x for node in sorted(nodes) for x in self._roads_out(node)]
        outer = [x for x in roads if x.neighbour not in nodes]
        ways_in = [x for x in outer if comes_in(x.arm)]
        signals = {x for node in nodes for x in self._own_signals(node)}
        inferred = any(map(self.is_inferred, nodes))
        if not ways_in or not (signals or inferred or sum(bool(x.signals) for x in ways_in) > 1):
            return None
        setbacks = [self._setback(x, inferred) for x in ways_in]
        signals |= {x.control.feature.id for road in roads if road.neighbour in nodes for x in road.passed}
        signals |= {x.control.feature.id for road in outer if not comes_in(road.arm) for x in road.signals}
        for road, metres in zip(ways_in, setbacks, strict=True):
            signals |= {x.control.feature.id for x in road.passed if x.metres <= metres + _NEXT_TO_LINE}
        across = max(math.dist(a[1:], b[1:]) for a in nodes for b in nodes) * roads[0].arm.road.scale
        streams = [self._stream(x.arm, nodes) for x in ways_in]
        timings = junction_timings(streams, across + max(setbacks) + _SETBACK, self._limits)
        lines = tuple(
            StopLine(at := road.walk.at(metres).turned, SIGNAL, _depth(at, metres, stream), timing, inferred)
            for road, metres, stream, timing in zip(ways_in, setbacks, streams, timings, strict=True)
        )
        crossings = tuple(
            Crosswalk(road.walk.at(metres), "stripes")
            for road in (outer if inferred else ())
            if not is_driveway(road.arm.road) and (metres := self._mouth(road)) < road.walk.length / 2
        )
        return SignalledJunction(nodes, lines, frozenset(signals), crossings)

    def _stream(self, arm: Arm, nodes: frozenset[RoadNode]) -> Stream:
        reached, is_circling = [RoadNode.of(arm.road, arm.vertex)], is_roundabout(arm.road)
        for node in reached:
            for road in (x for x in self._roads_out(node) if x.arm.lanes):
                is_circling |= is_roundabout(road.arm.road)
                if road.neighbour and road.neighbour in nodes and road.neighbour not in reached:
                    reached.append(road.neighbour)
        return Stream(arm, frozenset(reached), is_circling)

    def _mouth(self, road: _RoadOut) -> float:
        return mouth_of(road.arm, self._streets.arms(RoadNode.of(road.arm.road, road.arm.vertex))) + _SETBACK

    def _setback(self, road: _RoadOut, inferred: bool) -> float:
        """The metres from the node to the line: where that is mapped, but clear of roads and crossings."""
        mapped = [x.metres for x in road.signals if not x.control.is_for_people]
        for_people = [x.metres + BEFORE_CROSSING for x in road.signals if x.control.is_for_people]
        metres = max([self._mouth(road) + BEFORE_CROSSING * inferred, *(mapped[:1] or for_people[:1])])
        for control, at, _ in road.passed:
            if control.paint and at < metres + (BEFORE_CROSSING if mapped else _NEXT_TO_LINE):
                metres = max(metres, at + BEFORE_CROSSING)
        return min(metres, max(road.walk.length - _ROOM_BEHIND, road.walk.length / 2))


def _depth(at: RoadPoint, setback: float, stream: Stream) -> float:
    """The metres beyond a line in which nobody waits. At a roundabout, one who did would hold up the ring."""
    if not stream.is_circling:
        return setback
    offsets = (np.array([node[1:] for node in stream.nodes]) - at.point) * at.road.scale
    return max(setback, float((offsets @ (math.sin(at.heading), math.cos(at.heading))).max()))
