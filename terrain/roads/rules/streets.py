"""Following roads from node to node. The map is read as it is needed, so no answer depends on a tile."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats
from terrain.geodesy.mercator import around
from terrain.roads.graph import Arm
from terrain.roads.road import Road
from terrain.roads.rules.controls import MappedControl
from terrain.sources.osm.features import ROAD_PROMINENCE, Feature, FeatureKind
from terrain.sources.osm.source import Queryable

_DRIVEWAYS = ("service", "track")
# Nodes are looked up in squares of this many map units.
_SQUARE = 400.0
# In metres: a point of a vector tile is on a road this near to it, and at a node this near.
_ON_ROAD = 2.0
# A driveway makes a junction if it has a signal of its own within these metres.
_DRIVEWAY_SIGNAL = 30.0
# A direction is taken over this many metres to either side.
_TANGENT = 1.5
_MOST_WAYS, _KEPT = 32, 4096
_NOISE = 1e-6


class RoadNode(NamedTuple):
    id: int
    x: float
    y: float

    @classmethod
    def of(cls, road: Road, vertex: int) -> "RoadNode":
        return cls(road.feature.nodes[vertex], *road.points[vertex].tolist())


class RoadPoint(NamedTuple):
    """A point of a road, facing along the way if `step` is 1, or against it if that is -1."""

    road: Road
    chainage: float
    step: int

    @classmethod
    def leaving(cls, arm: Arm) -> "RoadPoint":
        return cls(arm.road, float(node_chainage(arm.road)[arm.vertex]), arm.step)

    @property
    def turned(self) -> "RoadPoint":
        return self._replace(step=-self.step)

    @property
    def has_traffic(self) -> bool:
        return bool(Arm(self.road, 0, self.step).lanes)

    @property
    def point(self) -> Floats:
        return np.asarray(self.road.at(np.array([self.chainage]))[0])

    @property
    def heading(self) -> float:
        behind, ahead = self.road.at(self.chainage + self.step * np.array([-_TANGENT, _TANGENT]))
        return math.atan2(*(ahead - behind)) % math.tau

    def aside(self, metres: float) -> Floats:
        """The map point some metres to the left of the way, as that is drawn."""
        heading = self.heading
        left = np.array([-math.cos(heading), math.sin(heading)]) * self.step
        return np.asarray(self.point + left * metres / self.road.scale)


class RoadWalk(NamedTuple):
    """A road, followed as far as a junction or for some metres."""

    legs: list[tuple[float, RoadPoint]]
    """Where each way begins, after so many metres."""
    length: float
    junction: RoadNode | None

    def at(self, metres: float) -> RoadPoint:
        metres = min(max(metres, 0.0), self.length)
        before, start = next(leg for leg in reversed(self.legs) if leg[0] <= metres)
        return start._replace(chainage=start.chainage + start.step * (metres - before))


class PassedControl(NamedTuple):
    control: MappedControl
    metres: float
    step: int
    """Of the walk, on the control's way."""


class StreetMap:
    """For one thread."""

    def __init__(self, index: Queryable, roads: Callable[[Bounds], list[Road]]) -> None:
        self._index, self.roads = index, roads
        self._square = lru_cache(64)(self._read_square)
        self.controls_on = lru_cache(_KEPT)(self._find_controls)
        self.is_junction = lru_cache(_KEPT)(self._is_junction)

    def controls(self, bounds: Bounds) -> list[MappedControl]:
        """Those on roads that are open to cars, each on the greatest road through it."""
        found = []
        for feature in self._index.query(FeatureKind.TRAFFIC_CONTROL, bounds):
            point = shapely.get_coordinates(feature.shape)[0]
            roads = [road for road, _ in self._meeting(RoadNode(feature.id, *point.tolist()))]
            roads = roads or [x for x in self.roads(around(point, _ON_ROAD)) if x.feature.clip]
            own = [x for road in roads if road.is_open and (x := _locate(feature, road))]
            if own:
                found.append(min(own, key=lambda x: (-ROAD_PROMINENCE[x.road.kind], x.road.key)))
        return found

    def has_signals(self, bounds: Bounds) -> bool:
        found = self._index.query(FeatureKind.TRAFFIC_CONTROL, bounds)
        return any(x.tags.get("highway") == "traffic_signals" for x in found)

    def arms(self, node: RoadNode) -> list[Arm]:
        """Each piece of open road that meets there, facing away, whichever way its traffic goes."""
        return [
            Arm(road, vertex, step)
            for road, vertex in self._meeting(node)
            for step in (1, -1)
            if 0 <= vertex + step < len(road.points) and road.is_open
        ]

    def controls_at(self, node: RoadNode) -> list[MappedControl]:
        starts = map(RoadPoint.leaving, self.arms(node))
        return [
            x for at in starts for x in self.controls_on(at.road) if abs(x.chainage - at.chainage) < _NOISE
        ]

    def junction_under(self, control: MappedControl) -> RoadNode | None:
        gaps = np.abs(node_chainage(control.road) - control.chainage)
        node = RoadNode.of(control.road, int(gaps.argmin()))
        return node if gaps.min() < _NOISE and self.is_junction(node) else None

    def walk(self, start: RoadPoint, reach: float, *, to_any_road: bool = False) -> RoadWalk:
        """It passes the mouths of driveways, unless it goes `to_any_road`."""
        legs = [(0.0, start)]
        while True:
            before, (road, chainage, step) = legs[-1]
            ahead = (node_chainage(road) - chainage) * step
            for vertex in np.flatnonzero(ahead > _NOISE)[::step].tolist():
                if (metres := before + float(ahead[vertex])) > reach:
                    return RoadWalk(legs, reach, None)
                node = RoadNode.of(road, vertex)
                if len(self._meeting(node)) > 1 and (
                    self.is_junction(node) or (to_any_road and len(self.arms(node)) > 2)
                ):
                    return RoadWalk(legs, metres, node)
            last = len(road.points) - 1 if step > 0 else 0
            metres = before + max(float(ahead[last]), 0.0)
            arms = self.arms(RoadNode.of(road, last))
            onward = [x for x in arms if (x.road.key, x.vertex) != (road.key, last)]
            onward = onward if len(onward) < 2 or is_driveway(road) else streets_among(onward)
            if len(onward) != 1 or len(legs) == _MOST_WAYS:
                return RoadWalk(legs, metres, None)
            legs.append((metres, RoadPoint.leaving(onward[0])))

    def passed(self, walk: RoadWalk) -> list[PassedControl]:
        """The controls along a walk, in order, without those on the junction that it ends at."""
        found: dict[int, PassedControl] = {}
        for before, (road, chainage, step) in walk.legs:
            for control in self.controls_on(road):
                metres = before + (control.chainage - chainage) * step
                is_on = before - _NOISE < metres < walk.length + (-_NOISE if walk.junction else _NOISE)
                if is_on and metres > _NOISE:
                    found.setdefault(control.feature.id, PassedControl(control, metres, step))
        return sorted(found.values(), key=lambda x: (x.metres, x.control.feature.id))

    def _is_junction(self, node: RoadNode) -> bool:
        """Where three streets meet, or a driveway that signals are there for."""
        arms = self.arms(node)
        if len(arms) < 3 or len(streets_among(arms)) > 2:
            return len(arms) > 2
        return any(
            x.kind == "traffic_signals" and not x.is_for_people for x in self.controls_at(node)
        ) or any(
            x.kind == "traffic_signals" and 0 < (x.chainage - at.chainage) * at.step < _DRIVEWAY_SIGNAL
            for at in (RoadPoint.leaving(arm) for arm in arms if is_driveway(arm.road))
            for x in self.controls_on(at.road)
        )

    def _meeting(self, node: RoadNode) -> list[tuple[Road, int]]:
        return self._square(node.x // _SQUARE, node.y // _SQUARE).get(node.id, [])

    def _read_square(self, column: float, row: float) -> dict[int, list[tuple[Road, int]]]:
        # With a little to spare, since a point and a way's node may be rounded apart.
        bounds = column * _SQUARE - 1, row * _SQUARE - 1, (column + 1) * _SQUARE + 1, (row + 1) * _SQUARE + 1
        meeting = defaultdict(list)
        for road in sorted(self.roads(bounds), key=lambda road: road.key):
            for vertex, node in enumerate(road.feature.nodes):
                meeting[node].append((road, vertex))
        return meeting

    def _find_controls(self, road: Road) -> list[MappedControl]:
        bounds = np.add(road.line.bounds, np.array([-1, -1, 1, 1]) * _ON_ROAD / road.scale).tolist()
        features = self._index.query(FeatureKind.TRAFFIC_CONTROL, tuple(bounds))
        return [control for feature in features if (control := _locate(feature, road))]


def node_chainage(road: Road) -> Floats:
    return road.stations.chainage[road.stations.vertices]


def is_driveway(road: Road) -> bool:
    return road.kind in _DRIVEWAYS


def is_roundabout(road: Road) -> bool:
    return road.feature.tags.get("junction") in ("roundabout", "circular")


def streets_among(arms: list[Arm]) -> list[Arm]:
    return [arm for arm in arms if not is_driveway(arm.road)]


def comes_in(arm: Arm) -> bool:
    """Whether traffic comes down an arm towards its node."""
    return bool(arm._replace(step=-arm.step).lanes)


def angle_between(a: Arm, b: Arm) -> float:
    """In degrees. It is 180 for a road that goes straight on."""
    return abs(math.degrees(math.remainder(math.atan2(*a.outward) - math.atan2(*b.outward), math.tau)))


def _locate(feature: Feature, road: Road) -> MappedControl | None:
    """By its node's id, or in a vector tile, which has none, by where it is."""
    nodes = node_chainage(road)
    if not road.feature.clip:
        is_on = feature.id in road.feature.nodes
        return (
            MappedControl(feature, road, float(nodes[road.feature.nodes.index(feature.id)]))
            if is_on
            else None
        )
    if road.line.distance(feature.shape) * road.scale > _ON_ROAD:
        return None
    chainage = road.line.project(feature.shape) * road.scale
    nearest = float(nodes[np.abs(nodes - chainage).argmin()])
    return MappedControl(feature, road, nearest if abs(nearest - chainage) < _ON_ROAD else chainage)
