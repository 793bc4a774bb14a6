"""Where a way of one map goes on as its twin in another, which is laid over the first."""

from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, bounds_of, distances_along, lengths, unit
from terrain.geodesy.mercator import ground_scale
from terrain.sources.osm.features import Feature, is_set
from terrain.sources.osm.source import Queryable

# In metres: how far apart two maps may draw one way, and how far inside the edge the twin may begin.
_SLACK, _WIDEST_GAP = 6.0, 500.0
# A tile's edge may end a way within that gap. It is then taken to run straight on for these metres.
_RUN_ON = 50.0
# A metre to the side counts as so many along the way, so that the other carriageway is not taken.
_SIDEWAYS = 10.0
_PARALLEL = 0.8


class Joint(NamedTuple):
    points: Floats
    """The way's part outside, made to end at the twin's node."""
    node: int


def joining_vertex(way: Feature, outside: Floats, area: Geometry, upper: Queryable) -> Joint | None:
    """Return how the part of a way that is `outside` an area joins the upper map, from its last point on."""
    if (inside := _inside(way.shape, outside[-1], area)) is None:
        return None
    slack, gap, run_on = np.divide((_SLACK, _WIDEST_GAP, _RUN_ON), ground_scale(inside[0, 1]))
    inside = np.vstack([inside, inside[-1] + unit(inside[-1] - inside[-2]) * run_on])
    twins = [
        x
        for x in upper.query(way.kind, bounds_of(inside[:1], gap))
        if len(x.nodes) > 1 and all(is_set(x.tags, k) == is_set(way.tags, k) for k in ("bridge", "tunnel"))
    ]
    if not twins:
        return None
    if joint := _short_of_edge(outside, twins, slack):
        return joint
    line, spots = shapely.linestrings(inside), shapely.get_coordinates([x.shape for x in twins])
    along, aside = line.project(shapely.points(spots)), line.distance(shapely.points(spots))
    costs = np.where((along > 0) & (along < gap) & (aside < slack), along + _SIDEWAYS * aside, np.inf)
    if np.isinf(costs[best := costs.argmin()]):
        return _along_twin(outside, inside, twins, slack)
    reached = distances_along(inside)
    passed = inside[(reached > 0) & (reached < along[best] - slack)]
    return Joint(np.vstack([outside, passed, spots[best]]), [node for x in twins for node in x.nodes][best])


def _inside(line: Geometry, cut: Floats, area: Geometry) -> Floats | None:
    """The part of a line that begins at a point on an area's edge and lies in it."""
    for part in shapely.get_parts(line.intersection(area)):
        points: Floats = shapely.get_coordinates(part)
        for ordered in (points, points[::-1]):
            if len(ordered) > 1 and lengths(ordered[0] - cut) < 1e-6:
                return ordered
    return None


def _short_of_edge(outside: Floats, twins: list[Feature], slack: float) -> Joint | None:
    """For a twin that runs over the edge, and has a node before the way has one."""
    cut, last = shapely.points(outside[-1]), shapely.linestrings(outside[:-3:-1])
    options = [
        (last.project(spot) + _SIDEWAYS * last.distance(spot), node, spot.coords[0])
        for twin in twins
        if twin.shape.dwithin(cut, slack)
        for node, spot in zip(twin.nodes, shapely.points(twin.shape.coords), strict=True)
        if last.dwithin(spot, slack) and 0 < last.project(spot) < last.length - slack
    ]
    if not options:
        return None
    _, node, point = min(options)
    return Joint(np.vstack([outside[:-1], point]), node)


def _along_twin(outside: Floats, inside: Floats, twins: list[Feature], slack: float) -> Joint | None:
    """For a twin that runs over the edge, and whose next node is far off."""
    cut, inward = shapely.points(inside[0]), unit(inside[1] - inside[0])
    for twin in sorted(
        (x for x in twins if x.shape.dwithin(cut, slack)), key=lambda x: x.shape.distance(cut)
    ):
        points = shapely.get_coordinates(twin.shape)
        first = int(np.searchsorted(distances_along(points)[1:-1], twin.shape.project(cut)))
        cosine = unit(points[first + 1] - points[first]) @ inward
        vertex = first + int(cosine > 0)
        if abs(cosine) > _PARALLEL and (points[vertex] - inside[0]) @ inward > 0:
            return Joint(np.vstack([outside, points[vertex]]), twin.nodes[vertex])
    return None
