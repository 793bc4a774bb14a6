"""Heights for a road network: smooth, near the ground, and within the limits of road building.

It is one sparse least-squares problem, for a height at each vertex and a crossfall at each station. A road
is level across, except as far as it must tilt to be one surface with the roads that it overlaps. Limits
join the problem as stiff penalties once they are broken.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from terrain.arrays import Floats, Ints, lengths, smoothstep, unit
from terrain.geodesy.mercator import ground_scales
from terrain.layout import BRIDGE
from terrain.roads.least_squares import Limits, factorise, solve_within, squared
from terrain.roads.network import Network
from terrain.roads.overlaps import Overlaps, Spots, find_overlaps
from terrain.roads.road import Road, mitres
from terrain.roads.site import LEAST_DOUBT, Site, belief_in_quays, believed_heights, clear_of, doubt_of
from terrain.roads.standards import steepest_grades, usual_grades
from terrain.roads.wedges import find_wedges

# Bumps shorter than about 2π times these lengths, in metres, are smoothed away.
_ROAD_STIFFNESS = 14.0
_STIFFNESS_BY_CLASS = {
    **{"runway": 120.0, "taxiway": 50.0, "motorway": 45.0, "trunk": 30.0, "primary": 20.0},
    **{"secondary": 18.0, "service": 9.0, "track": 9.0},
}
# Pulls a bridge or tunnel straight between its ends, in metres.
_TENSION = 4.0
# A crossfall costs as much as a miss of the ground by this many stiffness lengths times it.
_TILT_COST = 3.0
# A crossfall runs out over about this many metres.
_TILT_RUNOUT = 5.0
# From the middle of one road to that of the other.
_WEDGE_GRADE = 0.1
_STEEPEST_CROSSFALL = 0.15
_CROSSFALL_BY_CLASS = dict.fromkeys(("motorway", "trunk", "primary", "secondary", "runway"), 0.07)
# Between the surfaces of crossing roads: headroom, a deck or roof, and some slack.
LEVEL_SPACING = 6.0
# Heights of a road and of a deck above the water beside or under them. A long deck rises higher.
_FREEBOARD = 0.8
_DECK_OVER_WATER = (2.0, 5.5)
# A tunnel gets this deep under land or water, no more steeply than _DIVE from its portals.
_COVER_UNDER_LAND = 7.0
_COVER_UNDER_WATER = 14.0
_DIVE = 0.08
# The grade at which roads that fork and then cross gain their headroom.
_PARTING = 0.16
# A rise of the DEM above its trend is a roof or trees if it is this many edges long and metres high.
_HUMP_EDGES = 10
_HUMP_HEIGHTS = (0.8, 2.0)
_HUMP_STIFFNESS = 3.0
# The ground's trend is its course over about this many metres, and more where the DEM is in great doubt.
_TREND_LENGTH = 90.0
# Between these doubts of the DEM, in metres, the usual grades of a road's class come to outweigh it.
_DOUBTS = (0.5, 2.0)
# Ground that stays steeper than a road's limit by these factors, for this many edges, is not followed.
_TOO_STEEP, _STEEP_EDGES = (1.4, 1.8), 10
# What a miss of one metre costs, where a metre of road that misses the ground by as much costs one.
_MEETING_WEIGHT = 3e3
_ADJOINING_WEIGHT = 10.0
_CLEARANCE_WEIGHT = 3e4
_GRADE_WEIGHT = 1e6
_COVER_WEIGHT = 3e2
_USUAL_GRADE_WEIGHT = 2e4
_ELE_WEIGHT = 16.0
_QUAY_WEIGHT = 3.0


class Grading(NamedTuple):
    heights: Floats
    """For each vertex."""
    crossfalls: Floats
    """For each station, the rise per metre to the left."""


def grade(network: Network, site: Site) -> Grading:
    on_ground = network.per_edge([road.is_on_ground for road in network.roads])
    # The small share holds a bridge or tunnel whose ends the extract lacks.
    weights = network.vertex_sum(network.edge_lengths / 2 * np.maximum(on_ground, 1e-9))
    stiffness = network.per_edge([_STIFFNESS_BY_CLASS.get(r.kind, _ROAD_STIFFNESS) for r in network.roads])
    slopes, bends = _slopes(network), _bends(network, stiffness)
    tension = sparse.diags(_TENSION * np.sqrt(network.edge_lengths)) @ slopes
    ground = _without_humps(network, site.ground, weights, squared(tension, _HUMP_STIFFNESS**2 * bends))
    ground = np.fmax(ground, site.water + _FREEBOARD)
    doubt, ele = (doubt := doubt_of(network, site)), believed_heights(network, site, doubt)
    trend = _trend(network, ground, weights * np.minimum(_DOUBTS[1] / doubt, 1.0) ** 2, slopes)
    trust = (LEAST_DOUBT / doubt) ** 2
    # On the ground it would flatten a road's free end, if it did not slacken with the DEM's hold.
    tension = sparse.diags(np.where(on_ground, np.sqrt(trust[network.edges].mean(axis=1)), 1.0)) @ tension
    weights *= trust * np.maximum(clear_of(network, [not road.is_on_ground for road in network.roads]), 2e-3)
    weights *= _followable(network, ground)
    load = weights * ground + _ELE_WEIGHT * np.nan_to_num(ele)
    weights += _ELE_WEIGHT * ~np.isnan(ele)

    overlaps = find_overlaps(network)
    gaps = _surface(network, overlaps.first) - _surface(network, overlaps.second)
    meetings = (
        sparse.diags(np.sqrt(_MEETING_WEIGHT * overlaps.meet + _ADJOINING_WEIGHT * overlaps.adjoin)) @ gaps
    )
    limits = [
        _grade_limits(network, slopes).weighted(_GRADE_WEIGHT),
        _usual_limits(network, slopes, trend, doubt).weighted(_USUAL_GRADE_WEIGHT),
        _quay_limits(network, site).weighted(_QUAY_WEIGHT),
        _wedge_limits(network).weighted(_COVER_WEIGHT),
        _tilt_limits(network).weighted(_GRADE_WEIGHT),
        _water_limits(network, site).weighted(_CLEARANCE_WEIGHT),
        _bed_limits(network, site).weighted(_CLEARANCE_WEIGHT),
        _aqueduct_limits(network, site).weighted(_CLEARANCE_WEIGHT),
        _cover_limits(network, site).weighted(_COVER_WEIGHT),
        _headroom_limits(overlaps, gaps).weighted(_CLEARANCE_WEIGHT),
    ]
    padding = 0, network.station_count
    system = sparse.diags(np.pad(weights, padding)) + squared(
        tension, bends, meetings, *_tilts(network, stiffness)
    )
    return Grading(*np.split(solve_within(system, np.pad(load, padding), limits), [len(network)]))


def _without_humps(
    network: Network, ground: Floats, weights: Floats, smoothness: sparse.csr_matrix
) -> Floats:
    """A surface model holds roofs and trees. An opening finds them, as peaks narrower than its window."""
    count, bare = len(network), ground
    trend = factorise(sparse.diags(weights) + smoothness[:count, :count])
    for _ in range(2):
        rises = ground - trend.solve(weights * bare)
        floor = network.spread(np.where(network.on_ground, rises, np.inf), _HUMP_EDGES // 2, np.minimum)
        floor = network.spread(np.where(network.on_ground, floor, -np.inf), _HUMP_EDGES // 2, np.maximum)
        humps = np.where(network.on_ground, rises - floor, 0.0)
        bare = ground - humps * smoothstep(
            *_HUMP_HEIGHTS, network.spread(humps, _HUMP_EDGES // 2, np.maximum)
        )
    return bare


def _trend(network: Network, ground: Floats, weights: Floats, slopes: sparse.csr_matrix) -> Floats:
    """For each edge, the grade of the ground over a long way."""
    count, stiffness = len(network), np.full(len(network.edges), _TREND_LENGTH)
    smoothness = squared(sparse.diags(np.sqrt(network.edge_lengths)) @ slopes, _bends(network, stiffness))
    heights = factorise(sparse.diags(weights) + smoothness[:count, :count]).solve(weights * ground)
    return np.asarray(slopes[:, :count] @ heights)


def _followable(network: Network, ground: Floats) -> Floats:
    """Near 0 where a road cannot keep up with the ground. It would drag the roads that it joins along."""
    rises = np.abs(np.diff(ground[network.edges])[:, 0]) / steepest_grades(network)
    runs = np.maximum(network.vertex_sum(network.edge_lengths), 1e-9)
    steepness: Floats = network.vertex_sum(rises) / runs
    # Short steep stretches are dropped, and then short ledges between long ones are bridged.
    for halves, extreme in ((1, np.minimum), (3, np.maximum), (2, np.minimum)):
        steepness = network.spread(steepness, halves * _STEEP_EDGES // 2, extreme)
    return np.maximum(1 - smoothstep(*_TOO_STEEP, steepness), 1e-3)


def _rows(network: Network, unknowns: Ints, factors: Floats) -> sparse.csr_matrix:
    """One row for each row of `unknowns`, which number the heights and then the crossfalls."""
    numbers = np.repeat(np.arange(len(unknowns)), unknowns.shape[1])
    entries = np.broadcast_to(factors, unknowns.shape).ravel(), (numbers, unknowns.ravel())
    return sparse.csr_matrix(entries, shape=(len(unknowns), len(network) + network.station_count))


def _surface(network: Network, spots: Spots) -> sparse.csr_matrix:
    """The height at each spot."""
    shares = np.column_stack([1 - spots.along, spots.along])
    unknowns = np.hstack([network.edges[spots.edges], len(network) + network.edge_stations[spots.edges]])
    return _rows(network, unknowns, np.hstack([shares, shares * spots.left[:, None]]))


def _tilts(network: Network, stiffness: Floats) -> list[sparse.csr_matrix]:
    """The crossfall at both ends of each edge, and its change along the edge."""
    ends, root = len(network) + network.edge_stations, np.sqrt(network.edge_lengths)[:, None]
    cost = _TILT_COST * stiffness[:, None]
    change = _rows(network, ends, cost * _TILT_RUNOUT / root * [-1.0, 1.0])
    return [change, *(_rows(network, ends[:, [end]], cost * root / 2) for end in (0, 1))]


def _slopes(network: Network) -> sparse.csr_matrix:
    return _rows(network, network.edges, np.outer(1 / network.edge_lengths, [-1.0, 1.0]))


def _bends(network: Network, stiffness: Floats) -> sparse.csr_matrix:
    """The change of grade along each way through a vertex that a driver would call going on."""
    arms = np.concatenate([network.edges, network.edges[:, ::-1]])
    order = np.argsort(arms[:, 0], kind="stable")
    arms, edge = arms[order], order % len(network.edges)
    degree = np.bincount(arms[:, 0])
    pairs = [
        np.flatnonzero(arms[gap:, 0] == arms[:-gap, 0])[:, None] + [0, gap]
        for gap in range(1, max(degree.max(), 2))
    ]
    a, b = np.concatenate(pairs).T
    outward = unit(network.points[arms[:, 1]] - network.points[arms[:, 0]])
    goes_on = (degree[arms[a, 0]] == 2) | ((outward[a] * outward[b]).sum(axis=1) < -0.5)
    a, b = a[goes_on], b[goes_on]
    before, after = network.edge_lengths[edge[a]], network.edge_lengths[edge[b]]
    weight = np.minimum(stiffness[edge[a]], stiffness[edge[b]]) ** 2 / np.sqrt((before + after) / 2)
    factors = np.column_stack([1 / before, -1 / before - 1 / after, 1 / after]) * weight[:, None]
    return _rows(network, np.column_stack([arms[a, 1], arms[a, 0], arms[b, 1]]), factors)


def _grade_limits(network: Network, slopes: sparse.csr_matrix) -> Limits:
    """The limit holds in the inner lane of a bend, which is shorter than the centre line."""
    steepest = steepest_grades(network) * np.concatenate([_inner_shares(road) for road in network.roads])
    root = np.sqrt(network.edge_lengths)
    rows = sparse.diags(root) @ slopes
    return Limits(sparse.vstack([rows, -rows]), np.tile(-steepest * root, 2))


def _usual_limits(network: Network, slopes: sparse.csr_matrix, trend: Floats, doubt: Floats) -> Limits:
    """They hold as far as the DEM is in doubt. A good one may show a road to be steeper, or to dip."""
    least, greatest = usual_grades(network, trend)
    root = np.sqrt(network.edge_lengths) * smoothstep(*_DOUBTS, doubt[network.edges].mean(axis=1)) ** 2
    rows, steepest = sparse.diags(root) @ slopes, steepest_grades(network)
    has_least, has_greatest = (root > 0) & (least > -steepest), (root > 0) & (greatest < steepest)
    return Limits(
        sparse.vstack([rows[has_least], -rows[has_greatest]]),
        np.concatenate([(least * root)[has_least], -(greatest * root)[has_greatest]]),
    )


def _quay_limits(network: Network, site: Site) -> Limits:
    belief = belief_in_quays(network, site)
    rows, least = _bound(network, np.where(belief > 0, site.quay, np.nan), -1.0)
    return Limits(sparse.diags(belief[belief > 0]) @ rows, belief[belief > 0] * least)


def _wedge_limits(network: Network) -> Limits:
    """The inside of a sharp turn is paved, so its two sides must be about level."""
    pairs = np.concatenate(network.vertices_of)[find_wedges(network.roads).sides.reshape(-1, 2)]
    starts, ends = network.points[pairs].transpose(1, 0, 2)
    rows = _rows(network, pairs, np.array([1.0, -1.0]))
    return Limits(
        sparse.vstack([rows, -rows]),
        np.tile(-_WEDGE_GRADE * lengths(ends - starts) * ground_scales(starts), 2),
    )


def _tilt_limits(network: Network) -> Limits:
    steepest = np.repeat(
        [_CROSSFALL_BY_CLASS.get(road.kind, _STEEPEST_CROSSFALL) for road in network.roads],
        [len(vertices) for vertices in network.vertices_of],
    )
    rows = _rows(network, len(network) + np.arange(network.station_count)[:, None], np.full(1, 2.0))
    return Limits(sparse.vstack([rows, -rows]), np.tile(-2.0 * steepest, 2))


def _inner_shares(road: Road) -> Floats:
    """For each edge, the length of its shortest lane as a share of its own."""
    points, offset = road.stations.points, max((abs(lane.offset) for lane in road.section.lanes), default=0.0)
    if len(road.points) == 2 or not offset:
        return np.ones(len(points) - 1)
    spans = np.diff(points, axis=0)
    change = (np.diff(mitres(points), axis=0) * unit(spans)).sum(axis=1) * offset / road.scale
    return np.asarray(np.clip(1 - np.abs(change) / lengths(spans), 0.4, 1.0))


def _bound(network: Network, heights: Floats, sign: float) -> Limits:
    """Keep vertices above (+1) or under (-1) `heights`, where those are not NaN."""
    vertices = np.flatnonzero(~np.isnan(heights))
    return Limits(_rows(network, vertices[:, None], np.array([sign])), sign * heights[vertices])


def _water_limits(network: Network, site: Site) -> Limits:
    is_deck = network.touches([road.surface == BRIDGE for road in network.roads])
    deck = np.clip(_DIVE * network.distances_from(network.on_ground), *_DECK_OVER_WATER)
    clearance = np.select([network.on_ground, is_deck], [_FREEBOARD, deck], np.nan)
    return _bound(network, site.water + clearance, 1.0)


def _cover_limits(network: Network, site: Site) -> Limits:
    from_portal = network.from_portal
    wanted = np.where(np.isnan(site.water), site.ground - _COVER_UNDER_LAND, site.water - _COVER_UNDER_WATER)
    # Near a portal a tunnel may stand proud of the ground.
    slack = np.maximum(np.fmax(site.ground, site.water) - wanted + 2.0 - _DIVE * from_portal, 0.0)
    return _bound(network, np.where(from_portal == 0, np.nan, wanted + slack), -1.0)


def _bed_limits(network: Network, site: Site) -> Limits:
    """However short it is, a tunnel keeps its roof under water."""
    return _bound(
        network,
        np.where(site.is_wet & (network.from_portal > 0), site.water - _COVER_UNDER_LAND, np.nan),
        -1.0,
    )


def _aqueduct_limits(network: Network, site: Site) -> Limits:
    is_under = network.touches([road.surface != BRIDGE for road in network.roads])
    return _bound(network, np.where(is_under, site.overhead - LEVEL_SPACING, np.nan), -1.0)


def _headroom_limits(overlaps: Overlaps, gaps: sparse.csr_matrix) -> Limits:
    return Limits(
        gaps[overlaps.pass_over], np.minimum(_PARTING * overlaps.run[overlaps.pass_over], LEVEL_SPACING)
    )
