"""`water_at`: the jitted lookup that solvers call from inside their kernels."""

import math

from terrain.arrays import Floats, Ints
from terrain.atlas import AtlasArrays, tile_key
from terrain.frame import frame_to_cells
from terrain.jit import kernel
from terrain.layout import CELLS, TERRAIN, WATER
from terrain.sampler import Ground, cell_height, find_slot, surface_at

DRY = TERRAIN

_tile_key = kernel(tile_key)


@kernel
def water_at(ground: Ground, x: float, z: float) -> tuple[int, float]:
    """(WATER, mean level), or DRY, LOADING or OUTSIDE with NaN. A bridge does not hide the water under it."""
    u, v = frame_to_cells(ground.cell_fit, x, z)
    surface, height = surface_at(ground.atlas, u, v, math.inf, False)
    return (WATER, height) if surface == WATER else (min(surface, DRY), math.nan)


@kernel
def depth_at(atlas: AtlasArrays, u: float, v: float, level: float) -> float:
    """Of water that is resident at a point in cells. NaN where unmeasured, or measured as land."""
    column, row = math.floor(u), math.floor(v)
    slot = find_slot(atlas, _tile_key(column // CELLS, row // CELLS))
    depth = level - cell_height(atlas.bed, slot, row % CELLS, column % CELLS, u - column, v - row)
    return depth if depth > 0 else math.nan


@kernel
def depths_at(atlas: AtlasArrays, cells: Floats, surfaces: Ints, levels: Floats, depths: Floats) -> None:
    """The batch form of `depth_at`, for what `surfaces_at` has found."""
    for i in range(len(cells)):
        depths[i] = depth_at(atlas, cells[i, 0], cells[i, 1], levels[i]) if surfaces[i] == WATER else math.nan
