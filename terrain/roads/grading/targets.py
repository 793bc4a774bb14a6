"""The heights that roads are drawn to, and how firmly."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU

from terrain.arrays import Floats, Ints, smoothstep
from terrain.roads.grading.cholesky import solve_in_order
from terrain.roads.grading.least_squares import factorise, squared
from terrain.roads.grading.rows import Rows, bend_rows
from terrain.roads.grading.site import FREEBOARD, LEAST_DOUBT, Site, believed_heights, clear_of, doubt_of
from terrain.roads.network import Network

# A rise of the DEM above its trend is a roof or trees if it is this many edges long and metres high.
_HUMP_EDGES = 10
_HUMP_HEIGHTS = (0.8, 2.0)
# The ground's trend is its course over about this many metres, and more where its doubt is over these.
_TREND_LENGTH, _TREND_DOUBT = 90.0, 2.0
# Ground that stays steeper than a road's limit by these factors, for this many edges, is not followed.
_TOO_STEEP, _STEEP_EDGES = (1.4, 1.8), 10
# What holds a bridge or tunnel that has neither approaches nor ends, at each station.
_LOOP_HOLD = 1e-4
# An `ele` tag holds as firmly as this many metres of the best DEM.
_ELE_WEIGHT = 16.0


class Targets(NamedTuple):
    heights: Floats
    weights: Floats
    """A metre of road on the best DEM has one."""
    doubt: Floats
    trend: Floats
    """For each edge, the grade of the ground over a long way."""


def targets_of(network: Network, site: Site, slopes: Rows, steepest: Floats, smoothness: Rows) -> Targets:
    """What `smoothness` would smooth away may be a hump."""
    on_ground, count = network.per_edge([road.is_on_ground for road in network.roads]), len(network)
    # A bridge or tunnel whose approaches the extract lacks stands on its own ends.
    is_adrift = np.isinf(network.distances_from(network.on_ground))
    own_hold = is_adrift * np.where(np.bincount(network.edges.ravel()) == 1, 1.0, _LOOP_HOLD)
    metres = network.vertex_sum(network.edge_lengths / 2 * np.maximum(on_ground, 1e-9)) + own_hold
    smoother = factorise(sparse.diags(metres) + smoothness[:count, :count])
    ground = np.fmax(_without_humps(network, site.ground, metres, smoother), site.water + FREEBOARD)
    doubt = doubt_of(network, site)
    ele = believed_heights(network, site, doubt)
    trend = _trend(
        network, slopes, ground, metres * np.minimum(_TREND_DOUBT / doubt, 1.0) ** 2, smoother.perm_c
    )
    weights = metres * (LEAST_DOUBT / doubt) ** 2 * _followable(network, ground, steepest)
    weights *= np.maximum(clear_of(network, [not road.is_on_ground for road in network.roads]), 2e-3)
    weights += own_hold
    total = weights + _ELE_WEIGHT * ~np.isnan(ele)
    return Targets((weights * ground + _ELE_WEIGHT * np.nan_to_num(ele)) / total, total, doubt, trend)


def _without_humps(network: Network, ground: Floats, weights: Floats, smoother: SuperLU) -> Floats:
    """The map lacks many roofs and trees. An opening finds them, as peaks narrower than its window."""
    bare = ground
    for _ in range(2):
        rises = ground - smoother.solve(weights * bare)
        floor = network.spread(np.where(network.on_ground, rises, np.inf), _HUMP_EDGES // 2, np.minimum)
        floor = network.spread(np.where(network.on_ground, floor, -np.inf), _HUMP_EDGES // 2, np.maximum)
        humps = np.where(network.on_ground, rises - floor, 0.0)
        bare = ground - humps * smoothstep(
            *_HUMP_HEIGHTS, network.spread(humps, _HUMP_EDGES // 2, np.maximum)
        )
    return bare


def _trend(network: Network, slopes: Rows, ground: Floats, weights: Floats, places: Ints) -> Floats:
    """`places` puts the vertices in a good order for solving."""
    order = np.argsort(places)
    bends = bend_rows(network, np.full(len(network.edges), _TREND_LENGTH))
    smoothness = squared(sparse.diags(np.sqrt(network.edge_lengths)) @ slopes, bends)[order][:, order]
    heights = solve_in_order((sparse.diags(weights[order]) + smoothness).tocsr(), (weights * ground)[order])
    return np.asarray(slopes[:, : len(network)] @ heights[places])


def _followable(network: Network, ground: Floats, steepest: Floats) -> Floats:
    """Near 0 where a road cannot keep up with the ground. It would drag the roads that it joins along."""
    rises = np.abs(np.diff(ground[network.edges])[:, 0]) / steepest
    runs = np.maximum(network.vertex_sum(network.edge_lengths), 1e-9)
    steepness: Floats = network.vertex_sum(rises) / runs
    # Short steep stretches are dropped, and then short ledges between long ones are bridged.
    for halves, extreme in ((1, np.minimum), (3, np.maximum), (2, np.minimum)):
        steepness = network.spread(steepness, halves * _STEEP_EDGES // 2, extreme)
    return np.maximum(1 - smoothstep(*_TOO_STEEP, steepness), 1e-3)
