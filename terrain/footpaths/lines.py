"""The lines along which people might walk in a tile, as points a metre apart.

Sidewalks are the outline of all streets together, so they turn each corner of a block. Paths end at that
outline, and crossings span it.
"""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Floats, Geometry, Records, leftward, lengths, unit
from terrain.geodesy.mercator import TileGrid
from terrain.roads.road import Road
from terrain.roads.rules.lines import Crosswalk
from terrain.roads.traffic.build import DEMAND
from terrain.roads.walkways import is_walkable
from terrain.sampling.foot_records import LONGEST_CROSSING
from terrain.scenery.towns import Town
from terrain.sources.osm.features import Feature, is_set

# A line's `kind`. One that is `RAISED` is on steps or a bridge, and a `PRECINCT` is a pedestrian street.
SIDEWALK, PATH, PRECINCT, RAISED, CROSSING, MARKED_CROSSING = range(6)
# `point` is on the map, and `ahead` is the direction of its line. A line's points follow one another.
STATION = np.dtype([("point", "f8", 2), ("ahead", "f8", 2), ("line", "i4"), ("kind", "i1")])
# In metres: between a line's points, and from the paving's edge to the middle of its sidewalk.
SPACING, _FROM_KERB = 1.0, 1.15
# Lines end this many map units within their tile.
INSET = 0.05
# Sidewalks round a block's corners with this radius in metres, and keep off islands of less than twice that.
_CORNER = 3.0
# In metres. Crossings within this of each other are one, and are searched for their kerbs in such steps.
_SAME_CROSSING, _SEARCH_STEP = 6.0, 0.2
# A crossing that the map does not have lies this many metres from the paving of the street that it runs
# along, and may be longer than its own street is wide by the second.
_FROM_MOUTH, _SLANT = 4.5, 1.5
_WITHOUT_SIDEWALKS = {"motorway", "motorway_link", "trunk", "trunk_link", "raceway"}
_CROSSED_ANYWHERE = {"tertiary", "unclassified", "road", "residential", "living_street"}


class Streets:
    """The roads on the ground that have traffic, and the land between their sidewalks."""

    def __init__(self, grid: TileGrid, roads: Sequence[Road]) -> None:
        self._scale = grid.scale
        self.all = [x for x in sorted(roads, key=lambda x: x.key) if x.is_on_ground and x.kind in DEMAND]
        self.open = [x for x in self.all if _is_open(x)]
        wide = shapely.union_all([x.outline(_FROM_KERB + _CORNER) for x in self.all])
        self.corridor = wide.buffer(-_CORNER / grid.scale, quad_segs=3)
        shapely.prepare(self.corridor)

    def sidewalks(self) -> Geometry:
        lines = self.corridor.boundary if self.open else shapely.MultiLineString()
        closed = [x.outline(_FROM_KERB + 0.3, cap="flat") for x in self.all if not _has_sidewalks(x)]
        return lines.difference(shapely.union_all(closed)) if closed else lines

    def hold(self, points: Floats) -> Bools:
        return np.asarray(shapely.contains_xy(self.corridor, *np.moveaxis(points, -1, 0)))

    def across(self, sites: Floats) -> Floats:
        """The ends of a line from sidewalk to sidewalk through each (x, y, east, north, longest), or NaN."""
        steps = np.arange(_SEARCH_STEP, LONGEST_CROSSING * 0.7, _SEARCH_STEP) / self._scale
        sides = leftward(sites[:, None, 2:4]) * np.array([[1], [-1]])
        is_held = self.hold(sites[:, None, None, :2] + sides[:, :, None] * steps[:, None])
        reaches = np.where(is_held.all(axis=2), np.nan, steps[is_held.argmin(axis=2)])
        reaches[~(reaches.sum(axis=1) * self._scale <= sites[:, 4])] = np.nan
        ends: Floats = sites[:, None, :2] + sides * reaches[..., None]
        return ends


def stations_of(
    grid: TileGrid, roads: Sequence[Road], paths: Sequence[Feature], marked: Sequence[Crosswalk], town: Town
) -> tuple[Records, Bools]:
    """Return points of the type `STATION`, and which of them are on a path within a street."""
    streets, paths = Streets(grid, roads), [x for x in paths if is_walkable(x.tags)]
    paths.sort(key=lambda x: (x.id, x.shape.bounds))
    crossings, is_marked = _crossings(grid, streets, paths, marked, town.density)
    shapes = [streets.sidewalks(), *(x.shape.boundary if x.shape.area else x.shape for x in paths)]
    shapes = shapely.simplify(shapely.clip_by_rect(shapes, *grid.padded(-INSET)), 0.05)
    kinds = np.array([SIDEWALK, *map(_kind_of, paths), *np.where(is_marked, MARKED_CROSSING, CROSSING)])
    lines, owners = shapely.get_parts([*shapes, *shapely.linestrings(crossings)], return_index=True)
    points, numbers = shapely.get_coordinates(
        shapely.segmentize(lines, SPACING / grid.scale), return_index=True
    )
    stations = np.zeros(len(points), STATION)
    stations["point"], stations["line"], stations["kind"] = points, numbers, kinds[owners[numbers]]
    onward = unit(np.diff(points, axis=0)) * (np.diff(numbers) == 0)[:, None]
    stations["ahead"][1:] += onward
    stations["ahead"][:-1] += onward
    stations["ahead"] = unit(stations["ahead"])
    is_in_street = np.isin(stations["kind"], (PATH, PRECINCT))
    is_in_street[is_in_street] = streets.hold(points[is_in_street])
    return stations, is_in_street


def _is_open(road: Road) -> bool:
    return road.kind not in _WITHOUT_SIDEWALKS or any(road.section.sidewalks)


def _has_sidewalks(road: Road) -> bool:
    return _is_open(road) and road.is_paved and road.feature.tags.get("sidewalk") not in ("no", "none")


def _kind_of(path: Feature) -> int:
    if path.tags["highway"] == "steps" or is_set(path.tags, "bridge"):
        return RAISED
    return PRECINCT if path.tags["highway"] == "pedestrian" else PATH


def _crossings(
    grid: TileGrid,
    streets: Streets,
    paths: Sequence[Feature],
    marked: Sequence[Crosswalk],
    density: Callable[[Floats], Floats],
) -> tuple[Floats, Bools]:
    """Their ends, and which are painted. Those come first, then where paths meet streets, then the mouths."""
    painted = [_site(x.at.road, x.at.chainage, LONGEST_CROSSING) for x in marked if x.at.road.is_on_ground]
    mouths = np.reshape(_mouths(streets.open), (-1, 5))
    mouths = mouths[density(mouths[:, :2]) > 0] if len(mouths) else mouths
    sites = np.vstack([np.reshape([*painted, *_meetings(streets.open, paths)], (-1, 5)), mouths])
    ends = streets.across(sites)
    rows = np.flatnonzero(grid.holds(ends).all(axis=1))
    is_kept = np.ones(len(rows), bool)
    for first, second in sorted(cKDTree(ends[rows].mean(axis=1)).query_pairs(_SAME_CROSSING / grid.scale)):
        is_kept[second] &= not is_kept[first]
    return ends[rows[is_kept]], rows[is_kept] < len(painted)


def _site(road: Road, chainage: float, longest: float) -> tuple[float, ...]:
    before, point, after = road.at(chainage + np.array([-0.5, 0.0, 0.5]))
    return *point, *unit(after - before), longest


def _meetings(roads: Sequence[Road], paths: Sequence[Feature]) -> list[tuple[float, ...]]:
    lines = np.array([x.line for x in roads], object)
    level = np.array([x.shape for x in paths if not (is_set(x.tags, "bridge") or x.shape.area)], object)
    own, other = shapely.STRtree(level).query(lines, "intersects")
    points, pairs = shapely.get_coordinates(shapely.intersection(lines[own], level[other]), return_index=True)
    along = shapely.line_locate_point(lines[own[pairs]], shapely.points(points))
    return [
        _site(roads[i], x * roads[i].scale, LONGEST_CROSSING) for i, x in zip(own[pairs], along, strict=True)
    ]


def _mouths(roads: Sequence[Road]) -> list[tuple[float, ...]]:
    """Where a lesser street leaves a junction."""
    arms: dict[tuple[float, ...], list[tuple[Road, float, int]]] = {}
    for road in roads:
        chainages = np.append(0.0, np.cumsum(lengths(np.diff(road.points, axis=0)))) * road.scale
        for point, chainage in zip(road.points.round(1).tolist(), chainages.tolist(), strict=True):
            steps = [step for step, room in ((1, chainages[-1] - chainage), (-1, chainage)) if room > 0]
            arms.setdefault(tuple(point), []).extend((road, chainage, step) for step in steps)
    sites = []
    for junction in (x for x in arms.values() if len(x) > 2):
        metres = max(road.half_width for road, _, _ in junction) + _FROM_MOUTH
        for road, chainage, step in junction:
            if road.kind in _CROSSED_ANYWHERE and 0 < chainage + step * metres < road.stations.chainage[-1]:
                sites.append(
                    _site(road, chainage + step * metres, 2 * (road.half_width + _FROM_KERB) + _SLANT)
                )
    return sites
