"""A tile's street lamps: the mapped ones, and inferred ones along lit ways that have none.

The tile that holds a lamp's mapped point, or its site on the middle of its way, alone decides on it, and
stands it wholly within itself. Neighbours thus need not agree on anything but those sites.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Ints, unit, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE, OUTSIDE, TUNNEL, WATER
from terrain.roads.joints import Joints
from terrain.roads.lighting import PATH_HEIGHT, LampSites, LitWay, lamp_height, lamp_sites, lit_ways
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.shapes import segments_of
from terrain.sources.osm.features import Feature, is_set
from terrain.sources.osm.measures import parse_length
from terrain.surface.buildings import Prism
from terrain.surface.layers import WALKWAY
from terrain.surface.parking.stalls import Stalls
from terrain.surface.parking.traffic import junctions
from terrain.surface.verges import Verges, nearest_fit, post_solids

POST_RADIUS = 0.09
# No lamp is inferred within this many metres of a mapped one, nor on a path this near to a road's.
MAPPED_REACH, _SHARED_REACH = 35.0, 14.0
# In metres: a post's middle from the edge of the paving, and on a bridge, where it is in the parapet.
_SETBACK, _ON_PARAPET = 0.55, WALKWAY + 0.12
# Turning cars overhang the kerb within this many metres of a corner's paving, by up to the second figure.
_CORNER_REACH, _OVERHANG = 6.0, 0.7
# The cosine of a bend that cars cut as they do a corner.
_SHARP = 0.9
# In metres: the room left to people on a path, to a tram or a train, and to a parked car.
_PATH_ROOM, _RAIL_ROOM, _CAR_ROOM = 0.6, 2.4, 0.35
# A mapped lamp belongs to a road whose paving is within this many metres, or within the second to a bridge.
_ROADSIDE, _BRIDGESIDE = 5.0, 2.0
# What is tried in turn for an inferred lamp: its side, metres along the way, and metres farther back.
_SHIFTS = [(1, ahead, 0.0) for ahead in (0, 3, -3, 6, -6)] + [(-1, ahead, 0.0) for ahead in (0, 5, -5)]
_SHIFTS += [(1, 0, 2.8), (1, 10, 0.0), (1, -10, 0.0)]
# And the metres by which a mapped one is moved, in twelve directions.
_RINGS = (0.5, 1.0, 1.6, 2.4, 3.4, 4.6, 6.0)
_DIRECTIONS = np.column_stack([f(np.arange(12) * np.pi / 6) for f in (np.cos, np.sin)])
_MOVES = np.multiply.outer(_RINGS, _DIRECTIONS)
_HUNG = {"suspended", "wire", "catenary", "ceiling", "wall", "wall_mounted"}


class Lamps(NamedTuple):
    feet: Floats
    """Map x, map y and height."""
    arms: Floats
    """The unit vector toward the road over which each reaches, or zeros for a lantern on top of its post."""
    heights: Floats
    has_post: Bools

    @classmethod
    def joined(cls, groups: Iterable["Lamps"]) -> "Lamps":
        none = cls(np.zeros((0, 3)), np.zeros((0, 2)), np.zeros(0), np.zeros(0, bool))
        return cls(*map(np.concatenate, zip(none, *groups, strict=True)))

    def solids(self, scale: float) -> list[Prism]:
        return post_solids(self.feet[self.has_post], POST_RADIUS, self.heights[self.has_post], scale)


class LampGround:
    """Where in a tile a lamp can stand."""

    def __init__(
        self,
        grid: TileGrid,
        profiles: Sequence[Profile],
        verges: Verges,
        land_at: Callable[[Floats], tuple[Ints, Floats]],
        *,
        paths: Sequence[Feature],
        rails: Sequence[Feature],
        stalls: Stalls,
        pavings: Sequence[Geometry],
    ) -> None:
        """`pavings` are car parks and aprons."""
        self.grid, self.paths, self.land_at, self._verges = grid, paths, land_at, verges
        self.profiles = {x.road: x for x in profiles if x.road.surface != TUNNEL}
        self.roads = np.array(list(self.profiles), object)
        self.lines = np.array([road.line for road in self.profiles], object)
        self.edges = np.array([road.half_width for road in self.profiles])
        self._corners = _corners(list(self.profiles))
        self._pavings = np.array(pavings, object)
        parked = [*stalls.cars(grid.scale), *stalls.exits(grid.scale)]
        self._rails = np.array([x.shape for x in rails if not is_set(x.tags, "tunnel")], object)
        groups = [x.shape for x in paths], self._rails, parked
        self._taken = [
            (shapely.STRtree(shapes), room / grid.scale)
            for shapes, room in zip(groups, (_PATH_ROOM, _RAIL_ROOM, _CAR_ROOM), strict=True)
        ]

    def fits_mapped(self, points: Floats) -> Bools:
        fits = self._is_free(points)
        at_corner = fits & self.is_near(points, *self._corners)
        fits[at_corner] = self._verges.is_clear(points[at_corner], POST_RADIUS + _OVERHANG)
        return fits

    def fits_inferred(self, points: Floats) -> Bools:
        is_busy = self.is_near(points, *self._corners) | self.is_near(points, self._pavings, _SETBACK / 2)
        fits = ~is_busy
        fits[fits] = self._is_free(points[fits])
        return fits

    def fits_parapet(self, points: Floats, bridge: Road) -> Bools:
        """A parapet has gaps where another road forks off or runs alongside."""
        others = self.roads != bridge
        is_open = self.is_near(points, self.lines[others], self.edges[others] + _SETBACK)
        return self._is_inside(points) & ~is_open & ~self.is_near(points, self._rails, _RAIL_ROOM)

    def _is_free(self, points: Floats) -> Bools:
        is_free, spots = self._is_inside(points), shapely.points(points)
        for tree, room in self._taken:
            is_free[tree.query(spots, "dwithin", room)[0]] = False
        is_free[is_free] = self._verges.is_clear(points[is_free], POST_RADIUS)
        is_free[is_free] = ~np.isin(self.land_at(points[is_free])[0], (WATER, OUTSIDE))
        return is_free

    def _is_inside(self, points: Floats) -> Bools:
        margin = 2 * POST_RADIUS / self.grid.scale
        return self.grid.holds(points - margin) & self.grid.holds(points + margin)

    def is_near(self, points: Floats, shapes: Geometry, metres: Floats | float) -> Bools:
        is_near = np.zeros(len(points), bool)
        is_near[
            shapely.STRtree(shapely.points(points)).query(shapes, "dwithin", metres / self.grid.scale)[1]
        ] = True
        return is_near


def raise_lamps(
    ground: LampGround,
    mapped: Sequence[Feature],
    runs_through_town: Callable[[Road], bool],
    is_among_houses: Callable[[Floats], Bools],
) -> Lamps:
    """`mapped` includes those within `MAPPED_REACH` of the tile."""
    grid = ground.grid
    points = shapely.get_coordinates([lamp.shape for lamp in mapped])
    own = np.flatnonzero(grid.holds(points))
    groups = list(_mapped(ground, [mapped[i] for i in own.tolist()], points[own])) if len(own) else []
    ways = lit_ways(list(ground.profiles), ground.paths)
    sites = lamp_sites(ways)
    sites = sites.only(grid.holds(sites.points()))
    middles = sites.points()
    asked = {i: ways[i] for i in sites.ways.tolist()}
    lit = [i for i, way in asked.items() if not way.needs_town or (way.road and runs_through_town(way.road))]
    if not (is_lit := np.isin(sites.ways, lit)).all():
        is_lit |= is_among_houses(middles)
    is_lit &= ~_has_mapped(sites, np.array([way.edge for way in ways]), points, grid.scale)
    on_path = np.array([way.road is None for way in ways], bool)[sites.ways]
    is_lit &= ~(on_path & ground.is_near(middles, shapely.points(middles[is_lit & ~on_path]), _SHARED_REACH))
    return Lamps.joined([*groups, *_inferred(ground, ways, sites.only(is_lit))])


def _inferred(ground: LampGround, ways: Sequence[LitWay], sites: LampSites) -> Iterator[Lamps]:
    bridges = {i: road for i in np.unique(sites.ways) if (road := ways[i].road) and road.surface == BRIDGE}
    for i, bridge in bridges.items():
        own = sites.only(sites.ways == i)
        yield _on_bridge(ground, bridge, own.distances, own.sides)
    sites, scale = sites.only(~np.isin(sites.ways, list(bridges))), ground.grid.scale
    figures = np.reshape([(way.edge, way.height, way.road is not None) for way in ways], (-1, 3))
    for side, ahead, back in _SHIFTS:
        if not len(sites.ways):
            break
        edges, heights, has_arm = figures[sites.ways].T
        outward = sites.lefts(ahead / scale) * (side * sites.sides)[:, None]
        points = sites.points(ahead / scale) + outward * ((edges + _SETBACK + back) / scale)[:, None]
        fits = ground.fits_inferred(points)
        yield _standing(ground, points[fits], -(outward * has_arm[:, None])[fits], heights[fits])
        sites = sites.only(~fits)


def _mapped(ground: LampGround, lamps: Sequence[Feature], points: Floats) -> Iterator[Lamps]:
    arms, heights, is_left = (
        np.zeros_like(points),
        np.full(len(points), PATH_HEIGHT),
        np.ones(len(points), bool),
    )
    spots, scale = shapely.points(points), ground.grid.scale
    (found, roads), gaps = shapely.STRtree(ground.lines).query_nearest(
        spots, return_distance=True, all_matches=False
    )
    gaps = gaps * scale - ground.edges[roads]
    found, roads, gaps = (values[gaps < _ROADSIDE] for values in (found, roads, gaps))
    lines = ground.lines[roads]
    sites = LampSites(roads, lines, shapely.line_locate_point(lines, spots[found]), np.zeros(len(roads)))
    lefts = sites.lefts()
    sides = np.where(((points[found] - sites.points()) * lefts).sum(axis=1) > 0, 1.0, -1.0)
    arms[found], heights[found] = -lefts * sides[:, None], [lamp_height(x) for x in ground.roads[roads]]
    for i, road in enumerate(ground.roads[roads]):
        if road.surface == BRIDGE and gaps[i] < _BRIDGESIDE:
            is_left[found[i]] = False
            yield _on_bridge(ground, road, sites.distances[[i]], sides[[i]])
    heights = np.array(
        [parse_length(x.tags.get("height"), 2, 15) or h for x, h in zip(lamps, heights, strict=True)]
    )
    is_hung = is_left & [bool({x.tags.get("support"), x.tags.get("lamp_mount")} & _HUNG) for x in lamps]
    hung = _standing(ground, points[is_hung], 0 * arms[is_hung], heights[is_hung])
    yield hung._replace(has_post=~hung.has_post)
    left = np.flatnonzero(is_left & ~is_hung)
    # Of the spots that fit, it takes the one that lies most squarely away from its road.
    feet, has_room = nearest_fit(points[left], ground.fits_mapped, _MOVES / scale, -arms[left])
    yield _standing(ground, feet[has_room], arms[left[has_room]], heights[left[has_room]])


def _standing(ground: LampGround, points: Floats, arms: Floats, heights: Floats) -> Lamps:
    feet = with_heights(points, ground.land_at(points)[1])
    known = ~np.isnan(feet[:, 2])
    return Lamps(feet[known], arms[known], heights[known], known[known])


def _on_bridge(ground: LampGround, bridge: Road, distances: Floats, sides: Floats) -> Lamps:
    """On the parapet of one side, or failing that of the other."""
    groups, chainage = [], distances * bridge.scale
    for turn in (1, -1):
        lefts = turn * sides * (bridge.half_width + _ON_PARAPET)
        middles = bridge.at(chainage)
        offsets = (bridge.beside(chainage, 1.0) - middles) * lefts[:, None]
        feet = with_heights(middles + offsets, ground.profiles[bridge].at(chainage, lefts))
        fits = ground.fits_parapet(feet[:, :2], bridge)
        groups.append(
            Lamps(feet[fits], -unit(offsets[fits]), np.full(fits.sum(), lamp_height(bridge)), fits[fits])
        )
        chainage, sides = chainage[~fits], sides[~fits]
    return Lamps.joined(groups)


def _corners(roads: Sequence[Road]) -> tuple[Geometry, Floats]:
    """The junctions and the sharp bends, and the metres about each in which cars turn."""
    roads = [road for road in roads if road.is_on_ground]
    joints, edges = Joints(roads), np.array([road.half_width for road in roads])
    met = [(*road.points[vertex], road.half_width) for road in roads for vertex in junctions(road, joints)]
    starts, ends, owners = segments_of(np.array([road.line for road in roads], object))
    ahead = unit(ends - starts)
    is_sharp = (owners[1:] == owners[:-1]) & ((ahead[1:] * ahead[:-1]).sum(axis=1) < _SHARP)
    bends = np.column_stack([starts[1:], edges[owners[1:]]])[is_sharp]
    corners = np.vstack([np.reshape(met, (-1, 3)), bends])
    return shapely.points(corners[:, :2]), corners[:, 2] + _CORNER_REACH


def _has_mapped(sites: LampSites, edges: Floats, mapped: Floats, scale: float) -> Bools:
    """Whether a mapped lamp stands near each site, beside its own way."""
    lamps = shapely.points(mapped)
    site, lamp = shapely.STRtree(lamps).query(shapely.points(sites.points()), "dwithin", MAPPED_REACH / scale)
    is_beside = (
        shapely.distance(sites.lines[site], lamps[lamp]) * scale < edges[sites.ways[site]] + 2 * _ROADSIDE
    )
    return np.isin(np.arange(len(sites.ways)), site[is_beside])
