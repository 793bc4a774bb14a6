"""The heights of footbridges. They are settled after the roads and the land, and change neither.

A deck runs straight between its ends, and rises for what it crosses. It then comes down along the paths that
lead to it, gently where there is room, and otherwise by stairs.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve

from terrain.arrays import Bools, Floats, Ints, lengths, with_heights
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.footbridges import LONGEST_APPROACH, Footbridge
from terrain.roads.grading.constraints import LEVEL_SPACING
from terrain.roads.profiles import Profile
from terrain.roads.roadbed import Roadbed
from terrain.sampling.rail_records import point_keys
from terrain.shapes import contains
from terrain.sources.osm.features import Feature
from terrain.sources.osm.measures import parse_count
from terrain.surface.footways import KERB_ROOM, SPACING, Footway, half_width_of, straightened
from terrain.surface.relief import Relief, WaterSurface

# The slopes of a ramp, of steps, and of the steepest stairs.
_RAMP, _STEPS, _STEEPEST = 0.1, 0.55, 0.9
# In metres: a deck over the land, and over water that a boat may use.
_OVER_LAND, _OVER_WATER = 0.08, 2.0
# In metres. A path that ends this near a road's middle joins it, and a deck this far under one passes it.
_JOINING, _PASSING_UNDER = 1.0, 2.5
# The least weight of an edge, since a sparse graph takes none for no edge.
_NO_COST = 1e-6


class _Paths(NamedTuple):
    """A graph of points along the paths. The rest is for each edge."""

    points: Floats
    edges: Ints
    metres: Floats
    is_span: Bools
    slopes: Floats

    def on(self, chosen: Bools) -> Bools:
        """Which points some edges touch."""
        return np.isin(np.arange(len(self.points)), self.edges[chosen])

    def spread(self, values: Floats, costs: Floats, is_barred: Bools | None = None) -> Floats:
        """At each point, the least of any point's value plus the cost of the way from there."""
        count, sources = len(values), np.flatnonzero(np.isfinite(values))
        if not len(sources):
            return values
        arcs, least = np.vstack([self.edges, self.edges[:, ::-1]]), values[sources].min()
        is_open = np.ones(len(arcs), bool) if is_barred is None else ~is_barred[arcs[:, 0]]
        weights = np.append(np.tile(costs, 2)[is_open], values[sources] - least) + _NO_COST
        ends = np.append(arcs[is_open, 0], np.full(len(sources), count)), np.append(arcs[is_open, 1], sources)
        return np.asarray(
            dijkstra(sparse.csr_matrix((weights, ends), (count + 1,) * 2), indices=count)[:-1] + least
        )


def raise_footbridge(
    bridge: Footbridge, relief: Relief, ways: Sequence[Profile], pools: Sequence[WaterSurface]
) -> list[Footway]:
    """`ways` are the roads and the tracks about it."""
    half = max(half_width_of(span.tags) for span in bridge.spans)
    spans = [span for span in bridge.spans if not _is_sidewalk(span, relief, half, bridge.scale)]
    if not spans:
        return []
    paths = _graph(spans, bridge)
    points, land = paths.points, relief.land(paths.points)
    wanted = _clearances(spans, paths, relief, ways, half)
    is_paved = np.minimum(relief.roads(points).gap, relief.tracks(points).gap) < half + KERB_ROOM
    on_span, degrees = paths.on(paths.is_span), np.bincount(paths.edges.ravel(), minlength=len(points))
    is_foot = is_paved & np.isinf(wanted)
    reached = paths.spread(np.where(on_span, 0.0, np.inf), paths.metres, is_foot)
    is_foot |= (degrees == 1) | (reached > LONGEST_APPROACH - 2 * SPACING)
    # Where paths meet there is a landing, or the one would have a step down to the other.
    on_landing = paths.spread(np.where(degrees > 2, 0.0, np.inf), paths.metres) < half
    runs = paths.metres * ~on_landing[paths.edges].any(axis=1)
    afloat = np.where(on_span, _waters(points, relief, pools), -np.inf)
    gentle = -paths.spread(-np.maximum(wanted, afloat), runs * paths.slopes, is_foot)
    heights = np.maximum(gentle, land + _OVER_LAND)
    heights = np.maximum(heights, _stretched(paths, heights, is_foot | paths.on(~paths.is_span), runs))
    heights = np.minimum(
        heights, paths.spread(np.where(is_foot, land + _OVER_LAND, np.inf), runs * _STEEPEST)
    )
    heights = np.max([heights, -paths.spread(-wanted, runs * _STEEPEST, is_foot), land + _OVER_LAND], axis=0)
    is_kept = paths.is_span | (heights > land + 2 * _OVER_LAND)[paths.edges].any(axis=1)
    is_kept &= (np.isfinite(reached) & ~_is_in_the_way(points, heights, relief, half))[paths.edges].all(
        axis=1
    )
    return list(_footways(with_heights(points, heights)[paths.edges[is_kept]], half, bridge.scale))


def _is_sidewalk(span: Feature, relief: Relief, half: float, scale: float) -> bool:
    """Of a road's bridge, whose own deck serves."""
    points = shapely.get_coordinates(span.shape.segmentize(SPACING / scale))
    is_stacked = (parse_count(span.tags.get("layer"), -9, 9) or 1) > 1
    return bool(np.mean(relief.bridges(points).gap < half + KERB_ROOM) > (0.8 if is_stacked else 0.5))


def _graph(spans: list[Feature], bridge: Footbridge) -> _Paths:
    features = [*spans, *bridge.approaches]
    lines = shapely.segmentize([x.shape for x in features], SPACING / bridge.scale)
    points, owners = shapely.get_coordinates(lines, return_index=True)
    _, firsts, numbers = np.unique(point_keys(points), return_index=True, return_inverse=True)
    is_edge = (owners[:-1] == owners[1:]) & (numbers[:-1] != numbers[1:])
    pairs = np.sort(np.column_stack([numbers[:-1], numbers[1:]])[is_edge])
    edges, rows = np.unique(pairs, axis=0, return_index=True)
    points, owners = points[firsts], owners[1:][is_edge][rows]
    slopes = np.array([_STEPS if x.tags["highway"] == "steps" else _RAMP for x in features])[owners]
    metres = lengths(points[edges[:, 0]] - points[edges[:, 1]]) * bridge.scale
    whole = _Paths(points, edges, metres, owners < len(spans), slopes)
    # Most of the paths about it do not lead to it.
    is_near = whole.spread(np.where(whole.on(whole.is_span), 0.0, np.inf), metres) < LONGEST_APPROACH
    is_kept = is_near[edges].all(axis=1)
    return _Paths(points[is_near], (np.cumsum(is_near) - 1)[edges[is_kept]], *(x[is_kept] for x in whole[2:]))


def _clearances(
    spans: list[Feature], paths: _Paths, relief: Relief, ways: Sequence[Profile], half: float
) -> Floats:
    """The least height of each point for the roads and tracks that are crossed, or minus infinity."""
    crossed, lines = dict[tuple[int, int], Profile](), np.array([way.road.line for way in ways], object)
    ends = shapely.multipoints(
        paths.points[np.bincount(paths.edges[paths.is_span].ravel(), minlength=len(paths.points)) == 1]
    )
    for span in spans:
        layer = parse_count(span.tags.get("layer"), -9, 9) or 1
        for way in (
            ways[number] for number in np.flatnonzero(shapely.intersects(lines, span.shape)).tolist()
        ):
            road = way.road
            is_under = road.surface != TUNNEL and (road.surface != BRIDGE or road.level[1] < layer)
            if is_under and not road.line.intersection(span.shape).dwithin(ends, _JOINING / road.scale):
                crossed[road.key] = way
    wanted = np.full(len(paths.points), -np.inf)
    for way in crossed.values():
        bed = Roadbed([way], relief.joints)(paths.points)
        is_over = paths.on(paths.is_span) & (bed.gap < half + SPACING)
        wanted[is_over] = np.fmax(wanted, bed.height + LEVEL_SPACING)[is_over]
    return wanted


def _waters(points: Floats, relief: Relief, pools: Sequence[WaterSurface]) -> Floats:
    heights = np.full(len(points), -np.inf)
    for pool in pools:
        if not pool.is_minor and (is_wet := contains(pool.shape, points)).any():
            heights[is_wet] = relief.water(pool, points[is_wet]) + _OVER_WATER
    return heights


def _stretched(paths: _Paths, heights: Floats, is_held: Bools, runs: Floats) -> Floats:
    """The heights of a deck that is pulled straight between the points that are held."""
    count, edges = len(heights), paths.edges[paths.is_span]
    springs = sparse.csr_matrix((1 / np.maximum(runs[paths.is_span], 0.05), tuple(edges.T)), (count, count))
    holds = np.where(is_held, 1e6, 1e-9)
    system = sparse.csgraph.laplacian(springs + springs.T) + sparse.diags(holds)
    return np.asarray(spsolve(system.tocsc(), holds * heights))


def _is_in_the_way(points: Floats, heights: Floats, relief: Relief, half: float) -> Bools:
    """No part of a footbridge is built where a car or a train would meet it."""
    is_in_the_way = np.zeros(len(points), bool)
    for bed in (relief.roads(points), relief.tracks(points), relief.bridges(points)):
        over = heights - bed.height
        is_in_the_way |= (
            (bed.gap < half - KERB_ROOM) & (over > -_PASSING_UNDER) & (over < LEVEL_SPACING - 0.5)
        )
    return is_in_the_way


def _footways(pieces: Floats, half: float, scale: float) -> Iterator[Footway]:
    if len(pieces):
        for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(pieces))):
            points = straightened(shapely.get_coordinates(line, include_z=True), scale)
            yield Footway.along(points, half, scale, True)
