"""The booms at which cars wait where a road crosses a railway. Trams have none."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Records, leftward, lengths, unit
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.sampling.rail_records import BOOM
from terrain.shapes import contains

# In metres from the middle of any track: where a road gets its boom, and what no part of that comes within.
_SETBACK, _CLEARANCE = 4.5, 3.0
# On a skew crossing it moves back by these metres, until it is clear.
_RETREATS = np.arange(0.0, 16.0, 1.0)
# In metres: the pivot beyond the paving, and the room left to oncoming cars.
_VERGE, _TIP_ROOM = 0.5, 0.4
# In metres: the widest crossing, and how much farther than its last track a boom looks.
WIDEST_CROSSING, _SLACK = 40.0, 3.0


def find_booms(roads: Sequence[Profile], tracks: Sequence[Road]) -> Records:
    """Of all the crossings among some roads and tracks."""
    lines = [track.line for track in tracks if track.is_on_ground and track.kind != "tram"]
    streets = [x for x in roads if lines and x.road.is_on_ground and x.road.is_open]
    if not streets:
        return np.zeros(0, BOOM)
    rails = shapely.multilinestrings(lines)
    near = shapely.STRtree([x.road.line for x in streets]).query(rails, "dwithin", _SETBACK / tracks[0].scale)
    streets = [streets[number] for number in sorted(near)]
    crossings = shapely.get_coordinates([x.road.line.intersection(rails) for x in streets])
    zone = rails.buffer(_SETBACK / tracks[0].scale, 2) if len(crossings) else None
    rows = [row for street in streets if zone for row in _booms(street, rails, zone, crossings)]
    booms = np.array(rows, BOOM)
    return booms[~np.isnan(booms["point"][:, 2])]


def _booms(profile: Profile, rails: Geometry, zone: Geometry, crossings: Floats) -> Iterator[tuple[Any, ...]]:
    road = profile.road
    for point in shapely.get_coordinates(road.line.intersection(zone.boundary)):
        chainage = road.line.project(shapely.Point(point)) * road.scale
        before, after = road.at(chainage + np.array([-0.5, 0.5]))
        way = 1 if contains(zone, (point + (after - before) / 4)[None])[0] else -1
        ahead, offsets = way * unit(after - before), (crossings - point) * road.scale
        is_ahead = (offsets @ ahead > 0) & (lengths(offsets) < WIDEST_CROSSING)
        if not is_ahead.any() or not (span := _span(road, way)):
            continue
        arms = point + (np.outer(span, leftward(ahead)) - _RETREATS[:, None, None] * ahead) / road.scale
        is_clear = ~shapely.dwithin(rails, shapely.linestrings(arms), _CLEARANCE / road.scale)
        if is_clear.any():
            pivot, tip = arms[is_clear.argmax()]
            height = profile.at(np.array(chainage - way * _RETREATS[is_clear.argmax()]))
            reach = lengths(crossings[is_ahead] - pivot).max() * road.scale + _SLACK
            is_full = any(lane.direction == "both" for lane in road.section.lanes if lane.for_cars)
            headings = math.atan2(*(tip - pivot)), math.atan2(*ahead)
            yield (*pivot, height), *headings, abs(span[1] - span[0]), reach, is_full


def _span(road: Road, way: int) -> tuple[float, float] | None:
    """Of the pivot and the tip, in metres to the left of one who drives along the way (1) or against it."""
    oncoming = "backward" if way > 0 else "forward"
    lanes = [lane for lane in road.section.lanes if lane.for_cars and lane.direction != oncoming]
    if not lanes:
        return None
    kerb = 1 if road.keep_left else -1
    inner = min(kerb * way * lane.offset - lane.width / 2 for lane in lanes)
    return kerb * (road.half_width + _VERGE), kerb * (inner + _TIP_ROOM)
