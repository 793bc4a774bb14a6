"""A tram's path among the lanes of the traffic: where it may wait, and which lights it obeys.

A berth is a place where a whole tram stands on no lane that crosses or opposes it, so that cars only queue
behind it. Its lights are those of the lanes that it runs in or beside.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from sim.convoys import HEADING, X, Y, Z
from sim.physics.broadphase import NO_BOX, bucket, bucket_at, bucket_span, empty_buckets
from sim.railway.path import STEP, Path
from sim.traffic.claims import NODE_RADIUS, SAME_WAY, SIDE_GAP
from sim.traffic.tramways import LONGEST_WAY
from terrain.arrays import Bools, Ints, Records
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import SLAB, overlaps
from terrain.sampling.stop_lines import TIMING

# A stop line with lights, and the metres along the path at which a tram's `nose` waits for it.
TRAM_LINE = np.dtype([(name, "f8") for name in ("nose", *TIMING)])
# In metres: how far from a lane's middle and its level a tram still is in it, and how far short it stops.
_BESIDE, _ABOVE, SHORT_OF_LIGHTS = 3.5, 2.5, 1.0
# The cosine of the angle within which it obeys a lane's lights.
_ALONG_THE_LANE = 0.85
# It has a berth after so many steps in any case, since two such stretches have to fit in one way.
_LONGEST_STRETCH = LONGEST_WAY // 2 - 1


class TramLanes:
    """The nodes of the traffic's lanes, as trams look them up."""

    def __init__(self, nodes: Records) -> None:
        self.nodes = nodes

    @cached_property
    def holds(self) -> Records:
        """Those that have lights."""
        return self.nodes[self.nodes["cycle"] > 0]

    @cached_property
    def grid(self) -> tuple[Ints, Ints]:
        """The first node of each bucket, and the next after each node."""
        heads, links = empty_buckets(len(self.nodes) // 8), np.empty(len(self.nodes), np.int32)
        index_nodes(self.nodes, heads, links)
        return heads, links


class StreetRun(NamedTuple):
    """Its first two fields have a row for each step of a path's sweep."""

    boxes: Records
    berths: Ints
    """The first step from there on that is a berth. The path's end is one."""
    lines: Records
    """In order."""

    @classmethod
    def off_the_street(cls, path: Path) -> "StreetRun":
        return cls(np.zeros(len(path.sweep), SLAB), np.arange(len(path.sweep)), np.zeros(0, TRAM_LINE))

    @classmethod
    def of(cls, path: Path, streets: TramLanes) -> "StreetRun":
        boxes = _swept_boxes(path)
        is_foul, steps = np.zeros(len(boxes), bool), np.arange(len(boxes))
        find_foul(boxes, streets.nodes, *streets.grid, is_foul)
        behind = steps - np.maximum.accumulate(np.where(is_foul, steps, -len(boxes)))
        is_berth = behind > (path.stock.length - path.stock.size[0]) / STEP + 1
        is_berth |= (steps - np.maximum.accumulate(steps * is_berth)) % _LONGEST_STRETCH == 0
        berths = np.minimum.accumulate(np.where(is_berth, steps, steps[-1])[::-1])[::-1]
        return cls(boxes, berths, _lines_along(path, streets.holds))


def _lines_along(path: Path, holds: Records) -> Records:
    points = holds["x"] + holds["to_line"] * holds["sin"], holds["z"] - holds["to_line"] * holds["cos"]
    gaps, nearest = cKDTree(path.sweep[:, [X, Z]]).query(np.column_stack(points))
    poses, lines = path.sweep[nearest], np.zeros(len(holds), TRAM_LINE)
    is_own = (gaps < _BESIDE) & (np.cos(poses[:, HEADING] - holds["heading"]) > _ALONG_THE_LANE)
    is_own &= np.abs(poses[:, Y] - holds["bottom"]) < _ABOVE
    lines["nose"] = STEP * nearest - path.stock.size[0] / 2 - STEP / 2 - SHORT_OF_LIGHTS
    for name in TIMING:
        lines[name] = holds[name]
    return np.sort(lines[is_own])


def _swept_boxes(path: Path) -> Records:
    poses, (length, width, height) = path.sweep, path.stock.size
    boxes, turns = np.zeros(len(poses), SLAB), np.abs(np.gradient(np.unwrap(poses[:, HEADING])))
    boxes["x"], boxes["z"], boxes["bottom"], boxes["top"] = *poses[:, [X, Z, Y]].T, poses[:, Y] + height
    boxes["sin"], boxes["cos"] = np.sin(poses[:, HEADING]), np.cos(poses[:, HEADING])
    # Between two steps of a curve, its corners swing out beyond both boxes.
    boxes["half_length"], boxes["half_width"] = length / 2, width / 2 + SIDE_GAP + length / 4 * turns
    return boxes


@kernel
def index_nodes(nodes: Records, heads: Ints, links: Ints) -> None:
    for i in range(len(nodes)):
        place = bucket_at(heads, nodes[i].x, nodes[i].z)
        links[i], heads[place] = heads[place], i


@kernel
def find_foul(boxes: Records, nodes: Records, heads: Ints, links: Ints, is_foul: Bools) -> None:
    """Mark the boxes that overlap a node which does not go their way."""
    for i in range(len(boxes)):
        box, reach = boxes[i], math.hypot(boxes[i].half_length, boxes[i].half_width) + NODE_RADIUS
        (west, east), (north, south) = bucket_span(box.x, reach), bucket_span(box.z, reach)
        for row in range(north, south):
            for column in range(west, east):
                index = heads[bucket(heads, column, row)]
                while index != NO_BOX and not is_foul[i]:
                    node, index = nodes[index], links[index]
                    is_foul[i] = node.sin * box.sin + node.cos * box.cos < SAME_WAY and overlaps(box, node)
