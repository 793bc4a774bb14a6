"""Linear terms in the unknowns: a height at each vertex, and then a crossfall at each station."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from terrain.arrays import Floats, Ints, unit
from terrain.roads.grading.overlaps import Spots
from terrain.roads.network import Network

Rows: TypeAlias = sparse.csr_matrix


def rows_of(network: Network, unknowns: Ints, factors: Floats) -> Rows:
    """One row for each row of `unknowns`, which number the heights and then the crossfalls."""
    numbers = np.repeat(np.arange(len(unknowns)), unknowns.shape[1])
    entries = np.broadcast_to(factors, unknowns.shape).ravel(), (numbers, unknowns.ravel())
    return sparse.csr_matrix(entries, shape=(len(unknowns), len(network) + network.station_count))


def surface_rows(network: Network, spots: Spots) -> Rows:
    """The height at each spot."""
    shares = np.column_stack([1 - spots.along, spots.along])
    unknowns = np.hstack([network.edges[spots.edges], len(network) + network.edge_stations[spots.edges]])
    return rows_of(network, unknowns, np.hstack([shares, shares * spots.left[:, None]]))


def slope_rows(network: Network) -> Rows:
    return rows_of(network, network.edges, np.outer(1 / network.edge_lengths, [-1.0, 1.0]))


def bend_rows(network: Network, stiffness: Floats) -> Rows:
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
    return rows_of(network, np.column_stack([arms[a, 1], arms[a, 0], arms[b, 1]]), factors)
