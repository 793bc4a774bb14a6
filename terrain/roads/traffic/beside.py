"""Which lanes lie side by side, so that a car can change from one to the other, or pass in it."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from terrain.arrays import Records
from terrain.roads.graph import Link
from terrain.sampling.traffic_tile import BESIDE

# In metres between their middles: nearer, two cars would touch, and farther, something lies between.
_NEAREST, _FARTHEST = 2.2, 4.6


def lanes_beside(links: Mapping[str, Link], lanes: Mapping[str, Records]) -> Records:
    """For the spots that have a lane beside them."""
    stretches, found = defaultdict(list), [np.zeros(0, BESIDE)]
    for name, link in links.items():
        stretches[link.road.key, min(link.chainage[0], link.chainage[-1])].append(name)
    for names in (x for x in stretches.values() if len(x) > 1):
        rows = {name: np.full(len(lanes[name]), -1, BESIDE) for name in names}
        for pair in combinations(names, 2):
            if _NEAREST < abs(links[pair[0]].lane.offset - links[pair[1]].lane.offset) < _FARTHEST:
                for own, other in (pair, pair[::-1]):
                    _match(lanes[own], lanes[other], links[own].road.scale, rows[own])
        found += [x[x["key"] >= 0] for x in rows.values()]
    return np.concatenate(found)


def _match(own: Records, other: Records, scale: float, rows: Records) -> None:
    points, others = (np.column_stack([x["x"], x["y"]]) for x in (own, other))
    nearest = cKDTree(others).query(points)[1]
    east, north = (others[nearest] - points).T * scale
    right = east * np.cos(own["heading"]) - north * np.sin(own["heading"])
    for side, is_there in (("right", right > _NEAREST), ("left", right < -_NEAREST)):
        rows["key"][is_there], rows[side][is_there] = own["key"][is_there], other["key"][nearest[is_there]]
