"""The outlines of roads, closed where one way ends and others begin."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, unit
from terrain.roads.road import Road
from terrain.roads.tapers import insets
from terrain.roads.wedges import find_wedges
from terrain.shapes import area_of

# Patches overlap their roads by this many map units, so that no hairline is left between.
SEAL = 0.05
# In metres: how far a cut reaches past what it takes off, and how far from a node a taper may begin.
_BEYOND, _OVERRUN = 0.5, 3.0


class Joints:
    def __init__(self, roads: Sequence[Road]) -> None:
        self._roads = roads
        self._at: dict[tuple[bool, int], list[tuple[Road, int]]] = defaultdict(list)
        for road in roads:
            for vertex, node in enumerate(road.feature.nodes):
                self._at[road.is_railway, node].append((road, vertex))

    def others_at(self, road: Road, vertex: int) -> list[tuple[Road, int]]:
        """The roads at one of a road's vertices, each with its own vertex there."""
        own = road.key, vertex % len(road.points)
        met = self._at[road.is_railway, road.feature.nodes[vertex]]
        return [(other, at) for other, at in met if (other.key, at) != own]

    def is_square(self, road: Road, end: int) -> bool:
        """At a dead end, an abutment or a portal, where a road on another level may pass close by."""
        others = self.others_at(road, end)
        return not others or any(other.level[0] != road.level[0] for other, _ in others)

    def crossings(self) -> list[tuple[Floats, float]]:
        """Where roads on the ground meet, with the greatest half width there in map units."""
        found = []
        for meeting in self._at.values():
            roads = [(road, vertex) for road, vertex in meeting if road.is_on_ground and road.is_paved]
            if len(roads) > 1 and not roads[0][0].is_railway:
                found.append((roads[0][0].points[roads[0][1]], max(r.half_width / r.scale for r, _ in roads)))
        return found

    def wedges(self) -> list[Geometry]:
        """The insides of sharp turns, as far as a kerb that rounds them may lie."""
        paved = [road for road in self._roads if not road.is_railway and road.is_paved]
        if not paved:
            return []
        tips, sides = find_wedges(paved)
        points = np.concatenate([road.stations.points for road in paved])
        return [
            shapely.multipoints([tip, *points[stations.ravel()]]).convex_hull
            for tip, stations in zip(tips, sides, strict=True)
        ]

    def outline(self, road: Road, margin: float = 0.0, *, reaches_ground: bool = True) -> Geometry:
        """A bridge or tunnel fills the wedge between itself and a road that goes on at an angle."""
        ends = (self._patch(road, end, margin, reaches_ground) for end in (0, -1))
        patches = [patch for patch in ends if patch is not None]
        body = road.outline(margin, cap="flat")
        whole = area_of(shapely.union_all([body, *patches])) if patches else body
        # Parapets and tunnel walls keep their line, so there only the lanes taper.
        cuts = _taper_cuts(road, margin) if road.is_on_ground else []
        return area_of(whole.difference(shapely.union_all(cuts))) if cuts else whole

    def _patch(self, road: Road, end: int, margin: float, reaches_ground: bool) -> Geometry:
        others = self.others_at(road, end)
        own = (road.half_width + margin) / road.scale
        may_differ = reaches_ground and not road.is_on_ground
        ending = [
            (other, vertex)
            for other, vertex in others
            if vertex in (0, len(other.points) - 1) and (may_differ or other.level[0] == road.level[0])
        ]
        if not ending:
            return None
        reaches = [min(own, (other.half_width + margin) / other.scale) for other, _ in ending]
        corners = [_section(other, at, reach) for (other, at), reach in zip(ending, reaches, strict=True)]
        # As a line, since the points of a multipoint are made one by one.
        hull = shapely.convex_hull(shapely.linestrings(np.concatenate([_section(road, end, own), *corners])))
        patch = hull.buffer(SEAL, cap_style="square", join_style="bevel")
        if self.is_square(road, end):
            return patch
        return patch.union(shapely.points(road.points[end]).buffer(max(reaches), 4))


def _section(road: Road, end: int, reach: float) -> Floats:
    """The two corners of an end."""
    (x, y), (next_x, next_y) = (road.points[:2] if end == 0 else road.points[:-3:-1]).tolist()
    length = max(float(np.hypot(next_x - x, next_y - y)), 1e-12)
    east, north = -(next_y - y) / length * reach, (next_x - x) / length * reach
    return np.array([(x + east, y + north), (x - east, y - north)])


def _taper_cuts(road: Road, margin: float) -> list[Geometry]:
    """What its tapers take off its sides, a little beyond its edges and its ends."""
    cuts = []
    for taper in road.tapers:
        (low, high), nodes = sorted((taper.wide, taper.narrow)), road.spine.chainage
        rows = np.flatnonzero((nodes >= low - _OVERRUN) & (nodes <= high + _OVERRUN))
        points, moves = road.spine.points.copy(), insets([taper], nodes, of_kerbs=True)
        end, inner = (0, 1) if taper.narrow < taper.wide else (-1, -2)
        points[end] += unit(points[end] - points[inner]) * (_BEYOND / road.scale)
        for sign, moved in zip((1, -1), moves, strict=True):
            if moved.any() and len(rows) > 1:
                edge = road.half_width + margin
                sides = (
                    road.offset(points, sign * metres)[rows] for metres in (edge - moved, edge + _BEYOND)
                )
                cuts.append(
                    area_of(shapely.make_valid(shapely.Polygon(np.vstack([next(sides), next(sides)[::-1]]))))
                )
    return cuts
