"""The traffic paths of some tiles, joined up in a world's frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sim.traffic.foot_network import FootNetwork
from terrain.arrays import Bools, Floats, Ints, Records
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees
from terrain.kernels.jit import by_reference
from terrain.sampling.boxes import Box
from terrain.sampling.stop_lines import HOLD_FIELDS, apply_holds
from terrain.sampling.traffic_tile import HALF_LENGTH, LEVEL_HEIGHT, TrafficTile

# Traffic keeps out of a stretch that has no stop for this many spots, such as a long single track.
LONGEST_STRETCH = 150
# A closed circuit of fewer spots would only fill up.
_SMALLEST_CIRCUIT = 100

_NUMBERS = (*Box._fields[2:], "heading", "pitch", "roll", "speed", "demand", "step")
# Each is the box of the largest car there. Its numbers are short, since each view has tens of thousands. Its
# steps are `first` to `last`. Traffic uses only those that `lead_on` for ever, or to an end of the known
# paths, where it leaves. `left` and `right` are the nearest nodes of the lanes beside it, or -1. The last
# before a stop line has the `HOLD_FIELDS`.
NODE = np.dtype(
    [
        *(("x", "f8"), ("z", "f8"), ("key", "i8")),
        *((name, "f4") for name in _NUMBERS),
        *((name, "i4") for name in ("first", "last", "to_stop", "left", "right")),
        *HOLD_FIELDS,
        *((name, "?") for name in ("can_stop", "gives_way", "blocked", "leads_on")),
    ],
    align=True,
)


@by_reference
class LaneNetwork(NamedTuple):
    nodes: Records
    """Sorted by key."""
    targets: Ints
    weights: Floats
    footpaths: FootNetwork

    @classmethod
    def from_tiles(cls, tiles: Sequence[TrafficTile], frame: Frame) -> "LaneNetwork":
        nodes = np.concatenate([np.zeros(0, NODE), *(_nodes(x.spots, frame) for x in tiles if len(x.spots))])
        footpaths = FootNetwork.from_tiles(tiles, frame)
        if not len(nodes):
            return cls(nodes, np.zeros(0, np.int64), np.zeros(0), footpaths)
        nodes = nodes[np.argsort(nodes["key"])]
        apply_holds(nodes, np.concatenate([tile.holds for tile in tiles]))
        _set_beside(nodes, np.concatenate([tile.beside for tile in tiles]))
        steps = np.concatenate([tile.steps for tile in tiles])
        steps = steps[np.lexsort((steps["end"], steps["start"]))]
        starts, ends = find_nodes(nodes, steps["start"]), find_nodes(nodes, steps["end"])
        is_exit = np.zeros(len(nodes), bool)
        is_exit[starts[ends < 0]] = True
        is_exit[starts[ends >= 0]] = False
        nodes["can_stop"] |= is_exit
        _prune(nodes, starts[ends >= 0], ends[ends >= 0], is_exit)
        kept = (ends >= 0) & (nodes["leads_on"][ends] | ~nodes["leads_on"][starts])
        limits = np.searchsorted(starts[kept], np.arange(len(nodes) + 1))
        nodes["first"], nodes["last"] = limits[:-1], limits[1:]
        return cls(nodes, ends[kept], steps["weight"][kept].astype(float), footpaths)


def find_nodes(nodes: Records, keys: Ints) -> Ints:
    """The number of each key's node, or -1."""
    known = np.append(nodes["key"], -1)
    numbers = np.searchsorted(known[:-1], keys)
    return np.where(known[numbers] == keys, numbers, -1)


def _set_beside(nodes: Records, beside: Records) -> None:
    own = find_nodes(nodes, beside["key"])
    for side in ("left", "right"):
        nodes[side], is_there = -1, beside[side] >= 0
        nodes[side][own[is_there]] = find_nodes(nodes, beside[side][is_there])


def _nodes(spots: Records, frame: Frame) -> Records:
    nodes = np.zeros(len(spots), NODE)
    for name in ("key", "pitch", "roll", "speed", "demand", "step", "half_width", "gives_way", "blocked"):
        nodes[name] = spots[name]
    nodes["can_stop"] = spots["berth"]
    longitudes, latitudes = to_degrees(np.column_stack([spots["x"], spots["y"]])).T
    nodes["x"], nodes["z"] = frame.to_locals(latitudes, longitudes)
    nodes["heading"] = spots["heading"] - frame.north_offset(nodes["x"].mean(), nodes["z"].mean())
    nodes["sin"], nodes["cos"] = np.sin(nodes["heading"]), np.cos(nodes["heading"])
    nodes["half_length"], nodes["bottom"] = HALF_LENGTH, spots["height"]
    nodes["top"] = spots["height"] + LEVEL_HEIGHT
    return nodes


def _prune(nodes: Records, starts: Ints, ends: Ints, is_exit: Bools) -> None:
    """Leaving out one stretch can cut off another, so this goes on until nothing changes."""
    alive = ~nodes["blocked"]
    while True:
        kept = alive[starts] & alive[ends]
        backward = sparse.csr_matrix((np.ones(kept.sum()), (ends[kept], starts[kept])), (len(nodes),) * 2)
        to_stop = _steps_to(backward, nodes["can_stop"] & alive)
        goals = alive & (is_exit | _in_main_circuit(backward))
        survivors = (to_stop <= LONGEST_STRETCH) & np.isfinite(_steps_to(backward, goals))
        if (survivors == alive).all():
            nodes["leads_on"], nodes["to_stop"] = alive, np.minimum(to_stop, len(nodes))
            return
        alive = survivors


def _steps_to(backward: sparse.csr_matrix, goals: Bools) -> Floats:
    if not goals.any():
        return np.full(len(goals), np.inf)
    steps: Floats = csgraph.dijkstra(backward, indices=np.flatnonzero(goals), min_only=True)
    return steps


def _in_main_circuit(graph: sparse.csr_matrix) -> Bools:
    """The largest set of nodes that all lead to each other, in each group that is joined at all."""
    count, groups = csgraph.connected_components(graph, connection="weak")
    circuits = csgraph.connected_components(graph, connection="strong")[1]
    sizes, largest = np.bincount(circuits)[circuits], np.zeros(count, int)
    np.maximum.at(largest, groups, sizes)
    return np.asarray(sizes >= np.maximum(largest[groups], _SMALLEST_CIRCUIT))
