"""Flat roofs, which helicopters and people can stand on. `ground_height` knows nothing of them."""

import math

from terrain.geodesy.frame import frame_to_cells
from terrain.kernels.jit import kernel
from terrain.layout import CELL_BITS, CELLS, RUNWAY
from terrain.sampling.resident_tiles import TILES_ACROSS, tile_key
from terrain.sampling.sampler import Ground, find_slot, ground_height, triangle_height

_tile_key = kernel(tile_key)


@kernel
def roof_height(ground: Ground, x: float, z: float, below: float) -> float:
    """Return the height of the highest flat roof at or under `below`, or minus infinity."""
    resident, highest = ground.resident, -math.inf
    if resident.host.is_present:
        return highest
    u, v = frame_to_cells(ground.cell_fit, x, z)
    if not (0.0 <= v < CELLS * TILES_ACROSS and abs(u) < 2 * CELLS * TILES_ACROSS):
        return highest
    column, row = math.floor(u), int(v)
    slot = find_slot(resident, _tile_key(column >> CELL_BITS, row >> CELL_BITS))
    if slot < 0:
        return highest
    u, v = u - (column & -CELLS), v - (row & -CELLS)
    cell = (row & (CELLS - 1)) * CELLS + (column & (CELLS - 1))
    for entry in range(resident.roof_starts[slot, cell], resident.roof_starts[slot, cell + 1]):
        i = resident.roof_numbers[entry]
        if resident.roof_bottoms[i] > below:
            break
        height = float(resident.roofs[i, 0, 2])
        is_flat = height == resident.roofs[i, 1, 2] and height == resident.roofs[i, 2, 2]
        if is_flat and highest < height <= below and not math.isnan(triangle_height(resident.roofs, i, u, v)):
            highest = height
    return highest


@kernel
def or_roof(ground: Ground, x: float, z: float, below: float, found: tuple[int, float]) -> tuple[int, float]:
    """Return a (surface, height) that was found, or a flat roof over it. A roof counts as paved."""
    roof = roof_height(ground, x, z, below)
    return (RUNWAY, roof) if roof > found[1] else found


@kernel
def ground_or_roof(ground: Ground, x: float, z: float, below: float) -> tuple[int, float]:
    """Like `ground_height`, with flat roofs among the surfaces."""
    return or_roof(ground, x, z, below, ground_height(ground, x, z, below))
