"""The currents of rivers. They are authored from the direction of each course, and are not measured."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Ints, lattice, unit
from terrain.geodesy.mercator import TileGrid
from terrain.layout import CELLS, CURRENT_STEP
from terrain.shapes import contains
from water.bodies import WaterBody

# In m/s.
_SPEEDS = {"river": 1.0, "stream": 0.5}


def cell_currents(grid: TileGrid, bodies: Sequence[WaterBody]) -> Ints:
    """East and south for each cell, in steps of `CURRENT_STEP`. The first body wins where two meet."""
    centres = grid.from_cells(lattice(*[np.arange(CELLS) + 0.5] * 2))
    currents = np.zeros((len(centres), 2))
    for body in reversed(bodies) if any(body.courses for body in bodies) else ():
        if body.courses is None:
            currents[contains(body.shape, centres)] = 0.0
        elif (
            near := contains(shapely.buffer(body.shape.simplify(1.0), 0.8 * grid.cell, quad_segs=1), centres)
        ).any():
            currents[near] = _SPEEDS[body.kind] * _downstream(body.courses(), centres[near]) * (1, -1)
    return np.rint(currents / CURRENT_STEP).astype(np.int8).reshape(CELLS, CELLS, 2)


def _downstream(courses: Sequence[Floats], points: Floats) -> Floats:
    directions = np.concatenate([unit(np.gradient(course, axis=0)) for course in courses])
    return np.asarray(directions[cKDTree(np.concatenate(courses)).query(points)[1]])
