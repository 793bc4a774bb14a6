"""`water_at`: the jitted lookup that solvers call from inside their kernels."""

import math

from terrain.arrays import Floats, Ints
from terrain.geodesy.frame import frame_to_cells, most_cells
from terrain.kernels.jit import kernel
from terrain.layout import CELLS, CURRENT_STEP, TERRAIN, WATER
from terrain.sampling.boxes import Box, overlaps
from terrain.sampling.host import host_bed
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS, TileArrays, tile_key
from terrain.sampling.sampler import Ground, cell_height, find_slot, surface_at

DRY = TERRAIN

_tile_key = kernel(tile_key)


@kernel
def water_at(ground: Ground, x: float, z: float) -> tuple[int, float]:
    """(WATER, mean level), or DRY, LOADING or OUTSIDE with NaN. A bridge does not hide the water under it."""
    return water_below(ground, x, z, math.inf)


@kernel
def water_below(ground: Ground, x: float, z: float, below: float) -> tuple[int, float]:
    """`water_at` for the highest water at or under a height, such as the river under an aqueduct."""
    u, v = frame_to_cells(ground.cell_fit, x, z)
    surface, height = surface_at(ground.resident, u, v, below, False)
    return (WATER, height) if surface == WATER else (min(surface, DRY), math.nan)


@kernel
def depth_at(resident: TileArrays, u: float, v: float, level: float) -> float:
    """Of water that is resident at a point in cells. NaN where unmeasured, or measured as land."""
    if resident.host.is_present:
        depth = level - host_bed(resident.host, u, v)
    else:
        column, row = math.floor(u), math.floor(v)
        slot = find_slot(resident, _tile_key(column // CELLS, row // CELLS))
        depth = level - cell_height(resident.bed, slot, row % CELLS, column % CELLS, u - column, v - row)
    return depth if depth > 0 else math.nan


@kernel
def current_at(ground: Ground, x: float, z: float, otherwise: tuple[float, float]) -> tuple[float, float]:
    """A river's, or where none flows, `otherwise`. The tile must be resident."""
    if not ground.has_currents:
        return otherwise
    u, v = frame_to_cells(ground.cell_fit, x, z)
    east, south = _cell_current(ground.resident, u, v)
    return otherwise if math.isnan(east) else (east, south)


@kernel
def _cell_current(resident: TileArrays, u: float, v: float) -> tuple[float, float]:
    column, row = math.floor(u), math.floor(v)
    cell = find_slot(resident, _tile_key(column // CELLS, row // CELLS)), row % CELLS, column % CELLS
    east = resident.currents[cell[0], cell[1], cell[2], 0]
    south = resident.currents[cell[0], cell[1], cell[2], 1]
    return (east * CURRENT_STEP, south * CURRENT_STEP) if east or south else (math.nan, math.nan)


@kernel
def is_open_water(
    ground: Ground, x: float, z: float, radius: float, levels: tuple[float, float, float]
) -> bool:
    """Whether the cells about a point hold only water. `levels`: the highest bed, its level, a margin."""
    resident, (u, v) = ground.resident, frame_to_cells(ground.cell_fit, x, z)
    reach = most_cells(ground.cell_fit, radius)
    # One more cell, since the bed and the level are kept at each one's north-west corner.
    for row in range(math.floor(v - reach), math.floor(v + reach) + 2):
        for column in range(math.floor(u - reach), math.floor(u + reach) + 2):
            slot = find_slot(resident, _tile_key(column // CELLS, row // CELLS))
            if slot == NO_TILE or not 0 <= row < CELLS * TILES_ACROSS:
                return False
            y, x_in_tile = row % CELLS, column % CELLS
            cell = y * CELLS + x_in_tile
            if (
                resident.cell_surfaces[slot, y, x_in_tile] != WATER
                or resident.starts[slot, cell] != resident.starts[slot, cell + 1]
                or resident.solid_starts[slot, cell] != resident.solid_starts[slot, cell + 1]
                or resident.bed[slot, y, x_in_tile] > levels[0]
                or abs(resident.heights[slot, y, x_in_tile] - levels[1]) > levels[2]
            ):
                return False
    for i in range(len(ground.slabs)):
        if overlaps(Box(x, z, 0.0, 1.0, radius, radius, -math.inf, math.inf), ground.slabs[i]):
            return False
    return True


@kernel
def details_at(resident: TileArrays, cells: Floats, surfaces: Ints, levels: Floats, details: Floats) -> None:
    """For what `surfaces_at` has found, rows of the depth and the current east and south, or NaN."""
    for i in range(len(cells)):
        details[i, 0] = details[i, 1] = details[i, 2] = math.nan
        if surfaces[i] == WATER:
            details[i, 0] = depth_at(resident, cells[i, 0], cells[i, 1], levels[i])
            details[i, 1], details[i, 2] = _cell_current(resident, cells[i, 0], cells[i, 1])
