"""`water_at`: the jitted lookup that solvers call from inside their kernels."""

import math

from terrain.frame import frame_to_cells
from terrain.jit import kernel
from terrain.layout import TERRAIN, WATER
from terrain.sampler import Ground, surface_at

DRY = TERRAIN


@kernel
def water_at(ground: Ground, x: float, z: float) -> tuple[int, float]:
    """(WATER, mean level), or DRY, LOADING or OUTSIDE with NaN. A bridge does not hide the water under it."""
    u, v = frame_to_cells(ground.cell_fit, x, z)
    surface, height = surface_at(ground.atlas, u, v, math.inf, False)
    return (WATER, height) if surface == WATER else (min(surface, DRY), math.nan)
