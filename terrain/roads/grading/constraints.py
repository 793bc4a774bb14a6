"""The limits of road building. Each joins the problem as a stiff penalty once it is broken."""

import numpy as np
from scipy import sparse

from terrain.arrays import Floats, lengths, smoothstep, unit
from terrain.geodesy.mercator import ground_scales
from terrain.layout import BRIDGE
from terrain.roads.grading.least_squares import Limits
from terrain.roads.grading.overlaps import Overlaps
from terrain.roads.grading.rows import Rows, rows_of
from terrain.roads.grading.site import FREEBOARD, Site, belief_in_quays
from terrain.roads.grading.standards import usual_grades
from terrain.roads.grading.targets import Targets
from terrain.roads.network import Network
from terrain.roads.railways import RAIL_STANDARDS
from terrain.roads.road import Road, mitres
from terrain.roads.wedges import find_wedges

_STEEPEST_CROSSFALL = 0.15
_CROSSFALL_BY_CLASS = dict.fromkeys(("motorway", "trunk", "primary", "secondary", "runway"), 0.07)
# A tram line tilts with its street.
_CROSSFALL_BY_CLASS |= {kind: 0.02 for kind in RAIL_STANDARDS if kind != "tram"}
# Across the inside of a sharp turn, from the middle of one road to that of the other.
_WEDGE_GRADE = 0.1
# Between these doubts of the DEM, in metres, the usual grades of a road's class come to outweigh it.
_DOUBTS = (0.5, 2.0)
# Between the surfaces of crossing roads: headroom, a deck or roof, and some slack.
LEVEL_SPACING = 6.0
# Heights of a deck above the water under it. A long one rises higher.
_DECK_OVER_WATER = (2.0, 5.5)
# A tunnel gets this deep under land or water, no more steeply than _DIVE from its portals.
_COVER_UNDER_LAND = 7.0
_COVER_UNDER_WATER = 14.0
_DIVE = 0.08
# The grade at which roads that fork and then cross gain their headroom.
_PARTING = 0.16
# What a miss of one metre costs, where a metre of road that misses the best DEM by as much costs one.
_GRADE_WEIGHT, _USUAL_GRADE_WEIGHT = 1e6, 2e4
_CLEARANCE_WEIGHT = 3e4
_COVER_WEIGHT = _WEDGE_WEIGHT = 3e2
_QUAY_WEIGHT = 3.0
# Where a tunnel cannot both keep its grade and miss a road, it misses the road.
_BORE_WEIGHT = 1e7


def limits_of(
    network: Network,
    site: Site,
    slopes: Rows,
    steepest: Floats,
    targets: Targets,
    overlaps: Overlaps,
    gaps: Rows,
) -> list[Limits]:
    """`gaps` gives the height of the first of each overlap above the second."""
    return [
        _grade_limits(network, slopes, steepest).weighted(_GRADE_WEIGHT),
        _usual_limits(network, slopes, steepest, targets).weighted(_USUAL_GRADE_WEIGHT),
        _quay_limits(network, site).weighted(_QUAY_WEIGHT),
        _wedge_limits(network).weighted(_WEDGE_WEIGHT),
        _tilt_limits(network).weighted(_GRADE_WEIGHT),
        _water_limits(network, site).weighted(_CLEARANCE_WEIGHT),
        _bed_limits(network, site).weighted(_CLEARANCE_WEIGHT),
        _aqueduct_limits(network, site).weighted(_CLEARANCE_WEIGHT),
        _cover_limits(network, site).weighted(_COVER_WEIGHT),
        _headroom_limits(overlaps, gaps).weighted(_CLEARANCE_WEIGHT),
    ]


def bore_limits(overlaps: Overlaps, gaps: Rows, solved: Floats) -> Limits:
    """A railway's deep tunnel keeps clear of the roads, by their layers or else on the side where it lies."""
    rows = gaps[overlaps.pass_by]
    is_over = overlaps.is_unordered[overlaps.pass_by] & (rows @ solved < 0)
    limits = Limits(sparse.diags(np.where(is_over, -1.0, 1.0)) @ rows, np.full(len(is_over), LEVEL_SPACING))
    return limits.weighted(_BORE_WEIGHT)


def _grade_limits(network: Network, slopes: Rows, steepest: Floats) -> Limits:
    """The limit holds in the inner lane of a bend, which is shorter than the centre line."""
    steepest = steepest * np.concatenate([_inner_shares(road) for road in network.roads])
    root = np.sqrt(network.edge_lengths)
    rows = sparse.diags(root) @ slopes
    return Limits.either_way(rows, steepest * root)


def _usual_limits(network: Network, slopes: Rows, steepest: Floats, targets: Targets) -> Limits:
    """They hold as far as the DEM is in doubt. A good one may show a road to be steeper, or to dip."""
    doubt = targets.doubt[network.edges].mean(axis=1)
    least, greatest = usual_grades(network, targets.trend, doubt)
    root = np.sqrt(network.edge_lengths) * smoothstep(*_DOUBTS, doubt) ** 2
    rows = sparse.diags(root) @ slopes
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
    rows = rows_of(network, pairs, np.array([1.0, -1.0]))
    return Limits.either_way(rows, _WEDGE_GRADE * lengths(ends - starts) * ground_scales(starts))


def _tilt_limits(network: Network) -> Limits:
    steepest = np.repeat(
        [_CROSSFALL_BY_CLASS.get(road.kind, _STEEPEST_CROSSFALL) for road in network.roads],
        [len(vertices) for vertices in network.vertices_of],
    )
    rows = rows_of(network, len(network) + np.arange(network.station_count)[:, None], np.full(1, 2.0))
    return Limits.either_way(rows, 2.0 * steepest)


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
    return Limits(rows_of(network, vertices[:, None], np.array([sign])), sign * heights[vertices])


def _water_limits(network: Network, site: Site) -> Limits:
    is_deck = network.touches([road.surface == BRIDGE for road in network.roads])
    deck = np.clip(_DIVE * network.distances_from(network.on_ground), *_DECK_OVER_WATER)
    clearance = np.select([network.on_ground, is_deck], [FREEBOARD, deck], np.nan)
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


def _headroom_limits(overlaps: Overlaps, gaps: Rows) -> Limits:
    return Limits(
        gaps[overlaps.pass_over], np.minimum(_PARTING * overlaps.run[overlaps.pass_over], LEVEL_SPACING)
    )
