"""The insides of hairpins and of sharp junctions, where a car that turns needs more than the two roads."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Ints, unit
from terrain.layout import ROAD
from terrain.roads.road import Road

# The radius of the kerb in a corner, in metres. A car that keeps to its lane can just go round it.
KERB_RADIUS = 3.5
# A road's direction at a node is taken over this many metres.
ARM_LENGTH = 12.0
# In degrees. A sharper turn is a U-turn, and is made only where there is no other way on.
SHARPEST_TURN = 150
# The corner of a gentler one is small, and lies close to its node.
_GENTLEST_TURN = 105
# Each side of a wedge is given at these shares of its length.
_SHARES = np.array([0.25, 0.5, 0.75, 1.0])


class Wedges(NamedTuple):
    tips: Floats
    sides: Ints
    """For each, some pairs of stations that face each other across it, numbered through all the roads."""


def find_wedges(roads: Sequence[Road]) -> Wedges:
    points = np.concatenate([road.stations.points for road in roads])
    counts = np.array([len(road.stations.points) for road in roads])
    firsts, lasts = np.cumsum(counts) - counts, np.cumsum(counts) - 1
    # Metres along all the roads, one after another.
    along = np.concatenate([road.stations.chainage for road in roads])
    along += np.repeat(np.cumsum(along[lasts] + 1) - along[lasts], counts)
    owners = np.repeat(np.arange(len(roads)), [len(road.feature.nodes) for road in roads])
    stations = np.concatenate([road.stations.vertices for road in roads]) + firsts[owners]
    nodes = np.concatenate([road.feature.nodes for road in roads])
    flows = np.array([_flows(road) for road in roads])[owners]

    # An arm leaves a node along its way, or against it.
    has_arm = np.column_stack([stations < lasts[owners], stations > firsts[owners]]) & flows.any(
        axis=1, keepdims=True
    )
    vertex, back = np.nonzero(has_arm)
    order = np.argsort(nodes[vertex], kind="stable")
    vertex, back = vertex[order], back[order]

    def reached(arms: Ints, metres: Floats | float) -> Floats:
        road, start = owners[vertex[arms]], along[stations[vertex[arms]]]
        return np.asarray(
            np.clip(start + (1 - 2 * back[arms]) * metres, along[firsts[road]], along[lasts[road]])
        )

    ends = reached(np.arange(len(vertex)), ARM_LENGTH)
    outward = unit(
        np.column_stack([np.interp(ends, along, each) for each in points.T]) - points[stations[vertex]]
    )
    _, meeting, degrees = np.unique(nodes[vertex], return_inverse=True, return_counts=True)
    gaps = range(1, degrees.max(initial=2))
    a, b = np.concatenate([np.flatnonzero(meeting[n:] == meeting[:-n])[:, None] + [0, n] for n in gaps]).T
    turns = np.arccos(np.clip(-(outward[a] * outward[b]).sum(axis=1), -1, 1))
    leads_out, leads_in = flows[vertex, back], flows[vertex, 1 - back]
    is_driven = (leads_in[a] & leads_out[b]) | (leads_in[b] & leads_out[a])
    is_driven &= (turns < math.radians(SHARPEST_TURN)) | (degrees[meeting[a]] == 2)
    chosen = is_driven & (turns > math.radians(_GENTLEST_TURN))
    arms, turns = np.stack([a[chosen], b[chosen]]), np.minimum(turns[chosen], math.radians(SHARPEST_TURN))
    widths = np.array([road.half_width for road in roads])[owners[vertex[arms]]].mean(axis=0)
    reaches = np.outer(_SHARES, (widths + KERB_RADIUS) * np.tan(turns / 2))[:, None]
    sides = np.rint(np.interp(reached(arms, reaches), along, np.arange(len(along)))).astype(int)
    return Wedges(points[stations[vertex[arms[0]]]], sides.transpose(2, 0, 1))


def _flows(road: Road) -> tuple[bool, bool]:
    """Whether cars go along it, and against it, on the ground."""
    directions = {lane.direction for lane in road.section.lanes if lane.for_cars and road.surface == ROAD}
    return bool(directions - {"backward"}), bool(directions - {"forward"})
