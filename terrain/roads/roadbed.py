"""The surface of some roads, at points on or near them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Ints, Record, Records, lengths, repeat_ranges, unit
from terrain.kernels.jit import kernel
from terrain.roads.joints import Joints
from terrain.roads.profiles import Profile
from terrain.roads.road import SHORTEST_EDGE

# Roads are felt this many metres beyond their paving.
REACH = 14.0
# A bridge's walkway, or a tunnel's with its wall, lies within this many metres of the paving.
_OVERHANG = 1.3
# One road takes over from another within about this many metres, and more gently away from both.
_BLEND, _BLEND_GROWTH = 0.3, 0.4
_TERRACE, _TERRACE_GROWTH = 0.7, 4.0
# An edge's grade carries on for this many metres beyond its ends.
_RUN_ON = 3.0
_BIN = 24.0
_FIELDS = "x y east north length scale half_width height grade crossfall twist square_start square_end"
_EDGE = np.dtype([(name, "f8") for name in _FIELDS.split()])


class Bed(NamedTuple):
    """One value for each point. Heights are NaN where no road is in reach."""

    gap: Floats
    """Metres to the nearest paving: negative on it, and at most REACH."""
    height: Floats
    lowest: Floats
    highest: Floats
    """These two are of the roads right over or under the point."""


class Roadbed:
    def __init__(self, profiles: Sequence[Profile], joints: Joints) -> None:
        edges = np.concatenate([np.zeros(0, _EDGE), *(_edges(profile, joints) for profile in profiles)])
        self._edges = edges = edges[~np.isnan(edges["grade"])].view(np.recarray)
        starts = np.column_stack([edges.x, edges.y])
        ends = starts + np.column_stack([edges.east, edges.north]) * (edges.length / edges.scale)[:, None]
        reach = ((edges.half_width + REACH) / edges.scale)[:, None]
        low, high = _bins(np.minimum(starts, ends) - reach), _bins(np.maximum(starts, ends) + reach)
        columns, rows = (high - low + 1).T
        edge, rank = repeat_ranges(columns * rows)
        keys = _keys(low[edge] + np.column_stack(np.divmod(rank, rows[edge])))
        order = np.argsort(keys, kind="stable")
        self._keys, self._members = keys[order], edge[order]

    def __call__(self, points: Floats) -> Bed:
        if not len(self._edges):
            return Bed(np.full(len(points), REACH), *np.full((3, len(points)), np.nan))
        keys = _keys(_bins(points))
        first, last = (np.searchsorted(self._keys, keys, side) for side in ("left", "right"))
        results = np.empty((4, len(points)))
        _measure(self._edges, self._members, first, last, np.ascontiguousarray(points, float), results)
        return Bed(*results)


def _bins(points: Floats) -> Ints:
    return np.asarray(np.floor(points / _BIN), np.int64)


def _keys(bins: Ints) -> Ints:
    return (bins[:, 0] << 32) + bins[:, 1]


def _edges(profile: Profile, joints: Joints) -> Records:
    road, heights, crossfalls = profile
    points = road.stations.points
    spans = np.diff(points, axis=0)
    edges = np.zeros(len(spans), _EDGE)
    edges["x"], edges["y"] = points[:-1].T
    edges["east"], edges["north"] = unit(spans).T
    edges["length"] = lengths(spans) * road.scale
    edges["scale"] = road.scale
    edges["half_width"] = road.half_width
    run = np.maximum(edges["length"], SHORTEST_EDGE)
    edges["height"], edges["grade"] = heights[:-1], np.diff(heights) / run
    edges["crossfall"], edges["twist"] = crossfalls[:-1], np.diff(crossfalls) / run
    chainage = road.stations.chainage
    edges["square_start"] = -chainage[:-1] if joints.is_square(road, 0) else -np.inf
    edges["square_end"] = chainage[-1] - chainage[:-1] if joints.is_square(road, -1) else np.inf
    return edges


@kernel
def _on_edge(edge: Record, x: float, y: float) -> tuple[float, float]:
    """(gap, height) of one edge's paving."""
    east, north = (x - edge.x) * edge.scale, (y - edge.y) * edge.scale
    along, left = east * edge.east + north * edge.north, north * edge.east - east * edge.north
    nearest = min(max(along, 0.0), edge.length)
    gap = math.sqrt((along - nearest) ** 2 + left**2) - edge.half_width
    overshoot = max(edge.square_start - along, along - edge.square_end)
    if overshoot > 0:
        gap = max(gap, min(overshoot, gap + 2 * edge.half_width))
    along = min(max(along, -_RUN_ON), edge.length + _RUN_ON)
    left = min(max(left, -edge.half_width - _OVERHANG), edge.half_width + _OVERHANG)
    return gap, edge.height + edge.grade * along + (edge.crossfall + edge.twist * nearest) * left


@kernel
def _measure(edges: Records, members: Ints, first: Ints, last: Ints, points: Floats, results: Floats) -> None:
    for i in range(len(points)):
        least, nearest = REACH, math.nan
        for member in members[first[i] : last[i]]:
            gap, height = _on_edge(edges[member], points[i, 0], points[i, 1])
            if gap < least:
                least, nearest = gap, height
        # On a terrace, the road above or below has no say in the paving.
        terrace = _TERRACE + _TERRACE_GROWTH * max(least, 0.0)
        blend = _BLEND + _BLEND_GROWTH * max(least, 0.0)
        total, weights, lowest, highest = 0.0, 0.0, math.inf, -math.inf
        for member in members[first[i] : last[i]]:
            gap, height = _on_edge(edges[member], points[i, 0], points[i, 1])
            if gap < REACH:
                weight = (
                    math.exp((least - gap) / blend - ((height - nearest) / terrace) ** 2)
                    * (REACH - gap)
                    * (edges[member].length + 1e-3)
                )
                total, weights = total + weight * height, weights + weight
            if gap < _OVERHANG:
                lowest, highest = min(lowest, height), max(highest, height)
        results[0, i], results[1, i] = least, total / weights
        results[2, i], results[3, i] = (lowest, highest) if lowest <= highest else (math.nan, math.nan)
