"""Heights for a road network: smooth, near the ground, and within the limits of road building.

It is one sparse least-squares problem. Limits join it as stiff penalties once they are broken.
"""

from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.linalg import splu

from terrain.arrays import Floats, Ints, unit
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.network import Network

# Bumps shorter than about 2π times these lengths, in metres, are smoothed away.
_ROAD_STIFFNESS = 14.0
_STIFFNESS_BY_CLASS = {"runway": 120.0, "taxiway": 50.0, "motorway": 45.0, "trunk": 30.0, "primary": 20.0}
# Pulls a bridge or tunnel straight between its ends, in metres.
_TENSION = 4.0
_STEEPEST_GRADE = 0.24
# Between the surfaces of crossing roads: headroom, a deck or roof, and some slack.
LEVEL_SPACING = 6.0
# Heights of a road and of a deck above the water beside or under them.
_FREEBOARD = 0.8
_DECK_OVER_WATER = 2.0
# A tunnel gets this deep under land or water, no more steeply than _DIVE from its portals.
_COVER_UNDER_LAND = 7.0
_COVER_UNDER_WATER = 14.0
_DIVE = 0.08
_LIMIT_WEIGHT = 3e3
_LIMIT_ROUNDS = 12


class Site(NamedTuple):
    """What lies at each vertex."""

    ground: Floats
    water: Floats
    """The level of water at or close to the vertex, or NaN."""


class Limits(NamedTuple):
    """`rows @ heights >= least`."""

    rows: sparse.csr_matrix
    least: Floats


def grade(network: Network, site: Site) -> Floats:
    """A height for each vertex."""
    on_ground = network.per_edge([road.is_on_ground for road in network.roads])
    # The small share holds a bridge or tunnel whose ends the extract lacks.
    weights = network.vertex_sum(network.edge_lengths / 2 * np.maximum(on_ground, 1e-9))
    targets = np.fmax(site.ground, site.water + _FREEBOARD)
    slopes = _slopes(network)
    tension = sparse.diags(_TENSION * np.sqrt(network.edge_lengths)) @ slopes
    bends = _bends(network)
    system = sparse.diags(weights) + tension.T @ tension + bends.T @ bends
    limits = [_grade_limits(network, slopes), _water_limits(network, site), _cover_limits(network, site)]
    limits.append(_crossing_limits(network))
    stacked = Limits(
        sparse.vstack([x.rows for x in limits], "csr"), np.concatenate([x.least for x in limits])
    )
    return _solve(system, weights * targets, stacked)


def _solve(system: sparse.csr_matrix, load: Floats, limits: Limits) -> Floats:
    broken = np.zeros(len(limits.least), bool)
    for _ in range(_LIMIT_ROUNDS):
        rows = limits.rows[broken]
        matrix = (system + _LIMIT_WEIGHT * rows.T @ rows).tocsc()
        factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})
        heights: Floats = factors.solve(load + _LIMIT_WEIGHT * rows.T @ limits.least[broken])
        previous, broken = broken, limits.rows @ heights < limits.least
        if (previous == broken).all():
            break
    return heights


def _rows(network: Network, vertices: Ints, factors: Floats) -> sparse.csr_matrix:
    """One row for each row of `vertices`."""
    numbers = np.repeat(np.arange(len(vertices)), vertices.shape[1])
    entries = np.broadcast_to(factors, vertices.shape).ravel(), (numbers, vertices.ravel())
    return sparse.csr_matrix(entries, shape=(len(vertices), len(network)))


def _slopes(network: Network) -> sparse.csr_matrix:
    return _rows(network, network.edges, np.outer(1 / network.edge_lengths, [-1.0, 1.0]))


def _bends(network: Network) -> sparse.csr_matrix:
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
    stiffness = network.per_edge([_STIFFNESS_BY_CLASS.get(r.kind, _ROAD_STIFFNESS) for r in network.roads])
    before, after = network.edge_lengths[edge[a]], network.edge_lengths[edge[b]]
    weight = np.minimum(stiffness[edge[a]], stiffness[edge[b]]) ** 2 / np.sqrt((before + after) / 2)
    factors = np.column_stack([1 / before, -1 / before - 1 / after, 1 / after]) * weight[:, None]
    return _rows(network, np.column_stack([arms[a, 1], arms[a, 0], arms[b, 1]]), factors)


def _grade_limits(network: Network, slopes: sparse.csr_matrix) -> Limits:
    # Scaled to a rise over ten metres, so that it weighs like the limits on heights.
    return Limits(
        10 * sparse.vstack([slopes, -slopes]), np.full(2 * len(network.edges), -10 * _STEEPEST_GRADE)
    )


def _bound(network: Network, heights: Floats, sign: float) -> Limits:
    """Keep vertices above (+1) or under (-1) `heights`, where those are not NaN."""
    vertices = np.flatnonzero(~np.isnan(heights))
    return Limits(_rows(network, vertices[:, None], np.array([sign])), sign * heights[vertices])


def _water_limits(network: Network, site: Site) -> Limits:
    is_deck = network.touches([road.surface == BRIDGE for road in network.roads])
    clearance = np.select([network.on_ground, is_deck], [_FREEBOARD, _DECK_OVER_WATER], np.nan)
    return _bound(network, site.water + clearance, 1.0)


def _cover_limits(network: Network, site: Site) -> Limits:
    in_open = network.touches([road.surface != TUNNEL for road in network.roads])
    from_portal = network.distances_from(in_open)
    wanted = np.where(np.isnan(site.water), site.ground - _COVER_UNDER_LAND, site.water - _COVER_UNDER_WATER)
    # Near a portal a tunnel may stand proud of the ground.
    slack = np.maximum(np.fmax(site.ground, site.water) - wanted + 2.0 - _DIVE * from_portal, 0.0)
    return _bound(network, np.where(in_open, np.nan, wanted + slack), -1.0)


def _crossing_limits(network: Network) -> Limits:
    """Where a bridge or tunnel crosses another road, the higher layer clears the lower."""
    layers = network.per_edge([road.layer for road in network.roads])
    structures = np.flatnonzero(network.per_edge([not road.is_on_ground for road in network.roads]))
    segments = shapely.linestrings(network.points[network.edges])
    found, other = shapely.STRtree(segments).query(segments[structures], "crosses")
    crossing = np.column_stack([structures[found], other])
    crossing = crossing[layers[crossing[:, 0]] != layers[crossing[:, 1]]]
    lower, upper = np.take_along_axis(crossing, np.argsort(layers[crossing], axis=1), axis=1).T
    vertices = np.column_stack([network.edges[upper], network.edges[lower]])
    return Limits(
        _rows(network, vertices, np.array([0.5, 0.5, -0.5, -0.5])), np.full(len(vertices), LEVEL_SPACING)
    )
