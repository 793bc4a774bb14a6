"""The foot edges of some tiles, joined up in a world's frame.

A leg is an edge in one direction. Its number is twice the edge's, and one more for the way back.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from terrain.arrays import Ints, Record, Records
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.foot_records import FOOT_EDGE, ROOM_UNIT, SHAPE_UNIT
from terrain.sampling.traffic_tile import TrafficTile

# The legs that leave a node are `first` to that of the next. Floats of 32 bits are true to 2 mm in a frame.
_NODE = np.dtype([*((name, "f4") for name in "xyz"), ("first", "i4")])
# Nodes on two sides of a tile's edge are one within this many metres.
_ACROSS_TILES = 1.6


@by_reference
class FootNetwork(NamedTuple):
    nodes: Records
    edges: Records
    """Sorted by key."""
    legs: Ints

    @classmethod
    def from_tiles(cls, tiles: Sequence[TrafficTile], frame: Frame) -> "FootNetwork":
        """The tiles are in the order of their keys."""
        if not (tiles := [tile for tile in tiles if len(tile.foot_edges)]):
            return cls(np.zeros(0, _NODE), np.zeros(0, FOOT_EDGE), np.zeros(0, np.int32))
        given = np.concatenate([x.foot_nodes for x in tiles])
        edges, counts = np.concatenate([x.foot_edges for x in tiles]), [len(x.foot_nodes) for x in tiles]
        nodes, (longitudes, latitudes) = (
            np.zeros(len(given) + 1, _NODE),
            to_degrees(np.column_stack([given["x"], given["y"]])).T,
        )
        nodes["x"][:-1], nodes["z"][:-1] = frame.to_locals(latitudes, longitudes)
        nodes["y"][:-1] = given["height"]
        merged = _merged(nodes, np.flatnonzero(given["leads_out"]), np.cumsum(counts))
        firsts = np.repeat(np.cumsum(counts) - counts, [len(x.foot_edges) for x in tiles])
        edges["start"], edges["end"] = merged[edges["start"] + firsts], merged[edges["end"] + firsts]
        starts = np.column_stack([edges["start"], edges["end"]]).ravel()
        nodes["first"][1:] = np.cumsum(np.bincount(starts, minlength=len(given)))
        return cls(nodes, edges, np.argsort(starts, kind="stable").astype(np.int32))


def _merged(nodes: Records, outer: Ints, ends: Ints) -> Ints:
    """The number by which each node goes. Those of each tile end at one of `ends`."""
    numbers, points = np.arange(len(nodes)), np.column_stack([nodes[axis][outer] for axis in "xyz"])
    pairs = outer[cKDTree(points).query_pairs(_ACROSS_TILES, output_type="ndarray")]
    pairs = pairs[np.ptp(np.searchsorted(ends, pairs, "right"), axis=1) > 0]
    np.minimum.at(numbers, pairs[:, 1], pairs[:, 0])
    return numbers


class FootLeg(NamedTuple):
    """It starts at (x, y, z), and leads along the level unit vector (east, south). Lengths are in metres."""

    x: float
    y: float
    z: float
    east: float
    south: float
    length: float
    rise: float
    left: float
    right: float


@kernel
def edge_of(network: FootNetwork, number: int) -> Record:
    return network.edges[number >> 1]


@kernel
def start_of(network: FootNetwork, number: int) -> int:
    edge = edge_of(network, number)
    return int(edge.end if number & 1 else edge.start)


@kernel
def leg_of(network: FootNetwork, number: int) -> FootLeg:
    edge = edge_of(network, number)
    start, end = network.nodes[start_of(network, number)], network.nodes[start_of(network, number ^ 1)]
    x, y, z = np.float64(start.x), np.float64(start.y), np.float64(start.z)
    length = max(math.sqrt((end.x - x) ** 2 + (end.z - z) ** 2), 1e-3)
    left, right = (edge.right, edge.left) if number & 1 else (edge.left, edge.right)
    east, south = (end.x - x) / length, (end.z - z) / length
    return FootLeg(x, y, z, east, south, length, end.y - y, left * ROOM_UNIT, right * ROOM_UNIT)


@kernel
def place_on(leg: FootLeg, x: float, z: float) -> tuple[float, float]:
    """The metres by which a point lies along a leg, and to its right."""
    east, south = x - leg.x, z - leg.z
    return east * leg.east + south * leg.south, south * leg.east - east * leg.south


@kernel
def point_of(leg: FootLeg, along: float, aside: float) -> tuple[float, float]:
    return leg.x + along * leg.east - aside * leg.south, leg.z + along * leg.south + aside * leg.east


@kernel
def height_on(network: FootNetwork, number: int, leg: FootLeg, x: float, z: float) -> float:
    edge, (along, aside) = edge_of(network, number), place_on(leg, x, z)
    share = min(max(along / leg.length, 0.0), 1.0)
    shape = 4 * share * (1 - share) * edge.bulge + (-aside if number & 1 else aside) * edge.tilt
    return float(leg.y + share * leg.rise + shape * SHAPE_UNIT)
