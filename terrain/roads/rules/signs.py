"""Where stop, give-way and speed signs stand."""

from collections.abc import Iterator

from terrain.roads.access import Direction
from terrain.roads.graph import Arm
from terrain.roads.implicit_limits import unit_of
from terrain.roads.limits import SpeedLimit, SpeedLimits
from terrain.roads.road import Road
from terrain.roads.rules.controls import MappedControl
from terrain.roads.rules.lines import SpeedSign, StopLine, mouth_of
from terrain.roads.rules.streets import (
    RoadNode,
    RoadPoint,
    StreetMap,
    angle_between,
    comes_in,
    is_driveway,
    is_roundabout,
    streets_among,
)
from terrain.sampling.stop_lines import GIVE_WAY, STOP
from terrain.sources.osm.features import ROAD_PROMINENCE

SIGN_RULES = {"stop": STOP, "give_way": GIVE_WAY}
# In metres: a sign is for a junction this near, and its line keeps this far from the roads that cross.
_SIGN_REACH, _SETBACK = 60.0, 0.8
# A speed sign stands this many metres past a junction, or past where two ways join.
_PAST_JUNCTION, _PAST_JOINT = 14.0, 1.0
# A way of fewer metres that lacks a limit is a gap in the map, and not the end of the limit.
_LONGEST_GAP = 150.0
# One road goes on as another within this many degrees of straight.
_ONWARD = 45.0


def sign_lines(streets: StreetMap, sign: MappedControl) -> Iterator[StopLine]:
    """Unless the map says, a sign faces away from the nearest junction."""
    rule = SIGN_RULES[sign.kind]
    if node := streets.junction_under(sign):
        yield from _lines_around(streets, node, rule, sign.feature.tags.get("stop") == "all")
        return
    starts = [
        RoadPoint(sign.road, sign.chainage, step) for step in (1, -1) if sign.governs(step) is not False
    ]
    walks = [streets.walk(start, _SIGN_REACH, to_any_road=is_driveway(sign.road)) for start in starts]
    if len(walks) > 1 and sign.governs(1) is None and any(x.junction for x in walks):
        walks = [min((x for x in walks if x.junction), key=lambda x: x.length)]
    for walk in walks:
        at, depth = walk.at(0.0), 0.0
        if walk.junction:
            end, arms = walk.at(walk.length), streets.arms(walk.junction)
            own = [x for x in arms if x.road.key == end.road.key and x.step != end.step]
            depth = max(walk.length, *(mouth_of(x, arms) + _SETBACK for x in own), 0.0)
            if depth > walk.length:
                at = streets.walk(at.turned, depth - walk.length).at(depth).turned
        if at.has_traffic:
            yield StopLine(at, rule, min(depth, _PAST_JUNCTION))


def _lines_around(streets: StreetMap, node: RoadNode, rule: int, is_for_all: bool) -> Iterator[StopLine]:
    """A sign on a junction is for its lesser roads, or among equals for the stem of a T, or else for all."""
    arms = streets.arms(node)
    ways_in = [x for x in arms if comes_in(x)]
    ranks = {x: (is_roundabout(x.road), ROAD_PROMINENCE[x.road.kind]) for x in arms}
    lesser = [x for x in ways_in if ranks[x] < max(ranks.values())]
    stems = [x for x in ways_in if all(angle_between(x, other) < 180 - _ONWARD for other in arms)]
    for arm in ways_in if is_for_all else lesser or stems or ways_in:
        walk = streets.walk(RoadPoint.leaving(arm), mouth_of(arm, arms) + _SETBACK)
        if (at := walk.at(walk.length).turned).has_traffic:
            yield StopLine(at, rule, walk.length)


def speed_signs(streets: StreetMap, limits: SpeedLimits, road: Road) -> Iterator[SpeedSign]:
    """At each end by which traffic enters a street from one with another limit."""
    if is_driveway(road) or is_roundabout(road) or road.kind == "raceway" or not road.is_open:
        return
    length = float(road.stations.chainage[-1])
    for arm in (Arm(road, 0, 1), Arm(road, len(road.points) - 1, -1)):
        if not arm.lanes:
            continue
        arms = streets_among(streets.arms(RoadNode.of(road, arm.vertex)))
        ways_in = [x for x in arms if x.road.key != road.key and comes_in(x)]
        if not ways_in or not any("maxspeed" in key for x in (arm, *ways_in) for key in x.road.feature.tags):
            continue
        own = limits.of(road, arm.direction)
        if all(_inward_limit(limits, x).speed == own.speed for x in ways_in):
            continue
        behind = [x for x in ways_in if angle_between(arm, x) > 180 - _ONWARD]
        before = [_inward_limit(limits, x) for x in behind or ways_in]
        # A limit that is only the country's default is signed where a mapped one plainly ends.
        is_known = not own.inferred or (
            bool(behind) and length > _LONGEST_GAP and "motorway" not in road.kind and not before[0].inferred
        )
        if is_known and all(abs(x.speed - own.speed) > 0.1 for x in before):
            metres = min(_PAST_JUNCTION if len(arms) > 2 else _PAST_JOINT, length / 2)
            at = RoadPoint(road, metres if arm.step > 0 else length - metres, arm.step)
            yield SpeedSign(at, round(own.speed / unit_of(road.country.code)))


def _inward_limit(limits: SpeedLimits, arm: Arm) -> SpeedLimit:
    direction: Direction = "backward" if arm.step > 0 else "forward"
    return limits.of(arm.road, direction)
