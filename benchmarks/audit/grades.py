"""How steep a place's main roads are."""

from collections.abc import Iterable, Mapping

import numpy as np
import shapely

from terrain.arrays import Floats, distances_along, with_heights
from terrain.geodesy.mercator import ground_scale
from terrain.roads.road import Road

# In metres: the length of a stretch, and from the start of one to that of the next.
STRETCH, _STEP = 100.0, 10.0
STEEP = 0.12
_MAIN = ("trunk", "primary")


def main_stretches(roads: Iterable[Road], heights: Mapping[tuple[int, int], Floats]) -> Floats:
    """Rows of the middle's x and y and the grade. A stretch goes on from one way to the next."""
    lines = [
        shapely.linestrings(with_heights(road.stations.points, heights[road.key]))
        for road in roads
        if road.kind in _MAIN and road.key in heights
    ]
    joined = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines))) if lines else ()
    found = [stretches(shapely.get_coordinates(line, include_z=True)) for line in joined]
    rows = np.concatenate([np.zeros((0, 3)), *found])
    return np.asarray(rows[~np.isnan(rows[:, 2])])


def stretches(line: Floats) -> Floats:
    """The same for one line of map points with heights."""
    along = distances_along(line) * ground_scale(line[0, 1])
    middles = np.arange(STRETCH / 2, along[-1] - STRETCH / 2, _STEP)
    before, after = (np.interp(middles + x, along, line[:, 2]) for x in (-STRETCH / 2, STRETCH / 2))
    x, y = (np.interp(middles, along, values) for values in line.T[:2])
    return np.column_stack([x, y, np.abs(after - before) / STRETCH])
