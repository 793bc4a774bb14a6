"""Signals, signs and crossings, in the east of the town."""

from collections.abc import Iterator

from shapely import Point

from ..layout import town_point
from ..osm import Feature, Tags
from ..streets import CRESCENTS, LAKE_ROAD_ANGLE, MAIN, UPPER_BRIDGE, Crescent


def features() -> Iterator[Feature]:
    zebra = {"highway": "crossing", "crossing": "uncontrolled", "crossing:markings": "zebra"}
    yield _node(UPPER_BRIDGE, LAKE_ROAD_ANGLE, {"highway": "traffic_signals"})
    yield _node(UPPER_BRIDGE, 46, {"highway": "crossing", "crossing": "traffic_signals"})
    yield _node(CRESCENTS[5], LAKE_ROAD_ANGLE, {"highway": "stop"})
    yield _node(UPPER_BRIDGE, 52, {"highway": "give_way"})
    yield _node(MAIN, 36, zebra)


def _node(crescent: Crescent, angle: int, tags: Tags) -> Feature:
    return Feature(Point(town_point(angle, crescent.inland)), tags)
