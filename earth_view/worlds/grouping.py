"""Which players of a shared world have to be in one frame."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial import distance

from terrain.arrays import Floats, Ints
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import RADIUS

# Players share a region from this many metres apart, and leave it at twice that. Head on, two fighters need
# ten seconds for it.
MEETING = 3000.0
# The metres across a group, at most. With a frame that is re-anchored every 5 km, none of it falls asleep.
WIDEST = 14_000.0


def on_the_globe(positions: list[Position] | Floats) -> Floats:
    """As points in space. A sphere does for telling who is near whom."""
    latitudes, longitudes = np.radians(np.reshape(positions, (-1, 2))).T
    level = np.cos(latitudes)
    units = level * np.cos(longitudes), level * np.sin(longitudes), np.sin(latitudes)
    return np.column_stack([RADIUS * x for x in units])


def groups_of(points: Floats, regions: Ints) -> list[list[int]]:
    """Return the points' numbers by group, given the number of the region that each is in now.

    It is single-linkage clustering, so a chain of players that is too long is cut at its widest gap.
    """
    if len(points) == 1:
        return [[0]]
    metres = distance.pdist(points)
    gaps = np.where(distance.pdist(regions[:, None]) == 0, metres / 2, metres)
    apart = distance.squareform(metres)
    if gaps.max() <= MEETING:
        return [list(range(len(points)))]
    groups, pending = [], [hierarchy.to_tree(hierarchy.linkage(gaps, "single"))]
    while pending:
        members = sorted((node := pending.pop()).pre_order())
        if node.dist <= MEETING and apart[np.ix_(members, members)].max() <= WIDEST:
            groups.append(members)
        else:
            pending += node.left, node.right
    return groups
