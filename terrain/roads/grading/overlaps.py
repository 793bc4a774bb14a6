"""Where roads cover the same ground, and whether they meet there or pass over one another."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from terrain.arrays import Bools, Floats, Ints, cross, lattice, leftward, lengths, unit
from terrain.layout import TUNNEL
from terrain.roads.network import Network

# Each edge's paving is probed at these shares of its length and of its half width.
_PROBES = lattice(np.array([0.0, 0.5, 1.0]), np.array([-1.0, 0.0, 1.0]))
# In metres. Roads this close are one surface, and roads on two levels may overlap this much at their edges.
_TOUCHING = 0.5
_GRAZING = 1.0
_END_SLACK = 0.1
# A road meets itself, as in a hairpin, only beyond this many half widths along it.
_OWN_REACH = 3.0
# Metres along the roads between two that overlap. With less than the first there is no room to gain
# headroom, and they meet whatever their tags say. Under the second they fork. The third is ample.
_SHORTEST_RUN, _FORK_RUN, _LONGEST_RUN = 20.0, 40.0, 60.0
# Farther than this many metres from their portals, tunnels are all as deep.
_DEEPEST = 100.0


class Spots(NamedTuple):
    """Points on the paving."""

    edges: Ints
    along: Floats
    """As a share of the edge."""
    left: Floats
    """In metres."""


class Overlaps(NamedTuple):
    """Pairs of spots that lie at one point. Where their levels differ, the first is the upper."""

    first: Spots
    second: Spots
    meet: Bools
    """They are one surface."""
    adjoin: Bools
    """A wall parts them, so they may as well be on one level but need not."""
    pass_over: Bools
    """They need headroom between them."""
    run: Floats
    """The metres of road that they have had to gain it in, since they were one."""
    pass_by: Bools
    """One is a road, and the other deep in a railway's tunnel. They are none of the above."""
    is_unordered: Bools
    """The map does not say which is the upper."""


def find_overlaps(network: Network) -> Overlaps:
    half_widths = network.per_edge([road.half_width for road in network.roads])
    ranks = network.per_edge([100 * road.level[0] + road.level[1] for road in network.roads])
    own, other = _probe(network, half_widths)
    in_tunnel = network.per_edge([road.surface == TUNNEL for road in network.roads]) > 0
    # Of two tunnels on one layer, the one that is much farther from a portal is the lower.
    depths = np.minimum(network.from_portal[network.edges].mean(axis=1), _DEEPEST)
    deeper = depths[other.edges] - depths[own.edges]
    order = ranks[own.edges] - ranks[other.edges] + np.sign(deeper) * (np.abs(deeper) > _FORK_RUN) / 2
    is_split = order != 0
    is_deep = np.abs(other.left) < half_widths[other.edges] - _GRAZING
    corners = network.edges[own.edges], network.edges[other.edges]
    is_crossing = is_split & _cross(*(network.points[c] for c in corners))
    is_crossing &= (corners[0][:, :, None] != corners[1][:, None]).all(axis=(1, 2))
    is_walled = ~is_deep & (in_tunnel[own.edges] | in_tunnel[other.edges])
    is_unordered = ranks[own.edges] == ranks[other.edges]
    is_rail = network.per_edge([road.is_railway for road in network.roads]) > 0
    is_fenced = is_rail & (network.per_edge([road.kind != "tram" for road in network.roads]) > 0)
    is_mixed, is_bored = (
        is_rail[own.edges] != is_rail[other.edges],
        network.is_bored[network.edges].min(axis=1),
    )
    pass_by = is_mixed & (is_bored[own.edges] | is_bored[other.edges])
    # A road that only runs along a railway may do so at the foot of a wall.
    is_walled |= is_mixed & (is_fenced[own.edges] | is_fenced[other.edges]) & ~_is_across(network, own, other)
    is_split &= ~pass_by
    is_one = ~is_split & ~is_walled & ~pass_by
    shortcuts = np.column_stack(
        [network.edges[x.edges, x.along.round().astype(int)][is_one] for x in (own, other)]
    )
    run = np.zeros(len(is_split))
    run[is_split] = network.distances_between(
        corners[0][is_split], corners[1][is_split], shortcuts, _LONGEST_RUN
    )
    is_stacked = is_split & (is_deep | is_crossing)
    stretches = _stretches(*corners, is_stacked, len(network))
    is_cramped, is_fork, has_crossing = (
        is_stacked & np.isin(stretches, stretches[is_stacked & flags])
        for flags in (run < _SHORTEST_RUN, run < _FORK_RUN, is_crossing)
    )
    meet = ((run < _SHORTEST_RUN) | is_cramped | (is_fork & ~has_crossing)) & ~pass_by
    adjoin = meet & is_walled
    is_upper = order >= 0
    first, second = (
        Spots(*(np.where(is_upper, x, y) for x, y in zip(a, b, strict=True)))
        for a, b in ((own, other), (other, own))
    )
    return Overlaps(first, second, meet & ~adjoin, adjoin, is_stacked & ~meet, run, pass_by, is_unordered)


def _is_across(network: Network, own: Spots, other: Spots) -> Bools:
    """Whether the middle of either edge comes within the other's paving."""
    pairs = np.minimum(own.edges, other.edges) * len(network.edges) + np.maximum(own.edges, other.edges)
    return np.isin(pairs, pairs[own.left == 0])


def _probe(network: Network, half_widths: Floats) -> tuple[Spots, Spots]:
    """The probes of each edge that lie on another's paving, and where on it."""
    scales = network.per_edge([road.scale for road in network.roads])
    starts, ends = network.points[network.edges].transpose(1, 0, 2)
    reach = ((half_widths + _TOUCHING) / scales)[:, None]
    boxes = shapely.box(*(np.minimum(starts, ends) - reach).T, *(np.maximum(starts, ends) + reach).T)
    own, other = shapely.STRtree(boxes).query(boxes)
    after = np.cumsum(network.edge_lengths)
    between = np.abs(after[own] - after[other]) - network.edge_lengths[np.maximum(own, other)]
    is_apart = (network.edge_roads[own] != network.edge_roads[other]) | (
        between > _OWN_REACH * half_widths[own]
    )
    own, other = own[is_apart], other[is_apart]

    spans = ends - starts
    sideways = leftward(unit(spans)) * (half_widths / scales)[:, None]
    probes = starts[:, None] + spans[:, None] * _PROBES[:, :1] + sideways[:, None] * _PROBES[:, 1:]
    ahead, metres = unit(spans)[other], np.maximum(lengths(spans) * scales, 1e-3)[other]
    origins, scale, width = starts[other].T.copy(), scales[other], half_widths[other] + _TOUCHING
    (east, north), found = ahead.T.copy(), []
    # A railway yard has so many pairs that they are quicker to go through for one probe at a time.
    for number, points in enumerate(probes.transpose(1, 2, 0).copy()):
        x, y = (points.take(own, axis=1) - origins) * scale
        along, left = x * east + y * north, east * y - north * x
        pair = np.flatnonzero((np.abs(along - metres / 2) < metres / 2 + _END_SLACK) & (np.abs(left) < width))
        found.append((pair * len(_PROBES) + number, along[pair], left[pair]))
    keys, along, left = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(keys)
    pair, probe = np.divmod(keys[order], len(_PROBES))
    return (
        Spots(own[pair], _PROBES[probe, 0], _PROBES[probe, 1] * half_widths[own[pair]]),
        Spots(other[pair], (along[order] / metres[pair]).clip(0, 1), left[order]),
    )


def _cross(a: Floats, b: Floats) -> Bools:
    """Whether segments cross or touch."""

    def straddles(line: Floats, other: Floats) -> Bools:
        sides = cross((line[:, 1] - line[:, 0])[:, None], other - line[:, :1])
        return np.asarray(sides[:, 0] * sides[:, 1] <= 0) & sides.any(axis=1)

    return straddles(a, b) & straddles(b, a)


def _stretches(a: Ints, b: Ints, chosen: Bools, count: int) -> Ints:
    """Numbers the chosen pairs of edges by their unbroken stretch: pairs adjoin at a pair of vertices."""
    low, high = (end(a[chosen, :, None], b[chosen, None]).reshape(-1, 4) for end in (np.minimum, np.maximum))
    keys, numbers = np.unique(low * count + high, return_inverse=True)
    ends = numbers[:, :3].ravel(), numbers[:, 1:].ravel()
    stretches = np.full(len(a), -1)
    if len(keys):
        links = sparse.csr_matrix((np.ones(len(ends[0]), bool), ends), (len(keys), len(keys)))
        stretches[chosen] = connected_components(links, directed=False)[1][numbers[:, 0]]
    return stretches
