"""Which roads a bollard or a locked gate closes."""

from collections.abc import Callable
from typing import NamedTuple

from terrain.arrays import Bounds
from terrain.roads.road import Road
from terrain.sources.osm.features import ROAD_PROMINENCE, Feature, FeatureKind
from terrain.sources.osm.source import Queryable


class Gate(NamedTuple):
    feature: Feature
    closes: list[tuple[Road, int]]
    """Each road, with the vertex at which it stands."""
    is_at_junction: bool


def gates_in(index: Queryable, roads: Callable[[Bounds], list[Road]], bounds: Bounds) -> list[Gate]:
    """One that is drawn on a junction closes only the lesser roads there, as its mapper meant it to."""
    gates = []
    for feature in index.query(FeatureKind.GATE, bounds):
        meeting = [
            (road, vertex)
            for road in roads(feature.shape.bounds)
            for vertex, node in enumerate(road.feature.nodes)
            if node == feature.id
        ]
        is_at_junction = sum((vertex > 0) + (vertex < len(road.points) - 1) for road, vertex in meeting) > 2
        if is_at_junction:
            top = max(_rank(road) for road, _ in meeting)
            meeting = [(road, vertex) for road, vertex in meeting if _rank(road) < top]
        if meeting:
            gates.append(Gate(feature, meeting, is_at_junction))
    return gates


def _rank(road: Road) -> tuple[bool, float]:
    return road.is_open, ROAD_PROMINENCE[road.kind]
