"""`ground_height`: the jitted lookup that solvers call from inside their kernels."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Ints, Records
from terrain.geodesy.frame import frame_to_cells, most_cells
from terrain.kernels.internals import lowest_bit
from terrain.kernels.jit import by_reference, inlined_kernel, kernel
from terrain.layout import BRIDGE, CELL_BITS, CELLS, CUT, LOADING, OUTSIDE, RUNWAY
from terrain.sampling.boxes import SLAB
from terrain.sampling.colliders import NO_COLLIDERS, StaticColliders
from terrain.sampling.host import host_surface
from terrain.sampling.patches import RUN, patch_at, touching
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS, TileArrays, first_probe, tile_key

# A point on an edge belongs to both triangles, whichever way the rounding falls.
_EDGE_TOLERANCE = 1e-9

_tile_key = kernel(tile_key)
_first_probe = kernel(first_probe)


@by_reference
class Ground(NamedTuple):
    """A place as kernels see it from one frame."""

    resident: TileArrays
    cell_fit: Floats
    edges: Floats
    """The outline of the place's data, a row of (u0, v0, u1, v1) in cells for each side."""
    has_currents: bool = False
    """Whether rivers flow."""
    colliders: StaticColliders = NO_COLLIDERS
    slabs: Records = np.zeros(0, SLAB)


@kernel
def find_slot(resident: TileArrays, key: int) -> int:
    mask = len(resident.keys) - 1
    probe = _first_probe(key) & mask
    while resident.keys[probe] != key:
        if resident.keys[probe] == NO_TILE:
            return NO_TILE
        probe = (probe + 1) & mask
    return int(resident.slots[probe])


@kernel
def cell_height(heights: Floats, slot: int, row: int, column: int, du: float, dv: float) -> float:
    north_west, south_east = float(heights[slot, row, column]), float(heights[slot, row + 1, column + 1])
    is_upper = int(du > dv)
    between = float(heights[slot, row + 1 - is_upper, column + is_upper])
    return north_west + (between - north_west) * max(du, dv) + (south_east - between) * min(du, dv)


@inlined_kernel
def triangle_height(triangles: Floats, index: int, u: float, v: float) -> float:
    """NaN off the triangle. Corners run so that their barycentric weights are positive inside."""
    # Flat, since working out nine addresses from the shape takes as long as the test.
    corners, first = triangles.flat, 9 * index
    au, av = corners[first] - u, corners[first + 1] - v
    bu, bv = corners[first + 3] - u, corners[first + 4] - v
    cu, cv = corners[first + 6] - u, corners[first + 7] - v
    a, b, c = bv * cu - bu * cv, cv * au - cu * av, av * bu - au * bv
    if min(a, b, c) < -_EDGE_TOLERANCE or a + b + c <= _EDGE_TOLERANCE:
        return math.nan
    weighted = a * corners[first + 2] + b * corners[first + 5] + c * corners[first + 8]
    return float(weighted / (a + b + c))


@kernel
def _is_better(candidate: float, best: float, below: float) -> bool:
    """Prefer the highest surface at or under `below`, and failing that the lowest."""
    if candidate <= below:
        return not candidate < best <= below
    return not best < candidate


@kernel
def surface_at(resident: TileArrays, u: float, v: float, below: float, layers: bool) -> tuple[int, float]:
    """(surface, height) at a point in cells. `layers` includes bridges and tunnels."""
    if resident.host.is_present:
        return host_surface(resident.host, u, v)
    if not (0.0 <= v < CELLS * TILES_ACROSS and abs(u) < 2 * CELLS * TILES_ACROSS):
        return OUTSIDE, math.nan
    column, row = math.floor(u), int(v)
    slot = find_slot(resident, _tile_key(column >> CELL_BITS, row >> CELL_BITS))
    if slot < 0:
        return LOADING, math.nan
    du, dv = u - column, v - row
    # Shifts and masks spare the compiler the cases of negative numbers.
    column, row = column & (CELLS - 1), row & (CELLS - 1)
    surface, height = int(resident.cell_surfaces[slot, row, column]), math.nan
    if surface >= 0:
        height = cell_height(resident.heights, slot, row, column, du, dv)
    start, end = resident.starts[slot, row * CELLS + column], resident.starts[slot, row * CELLS + column + 1]
    while 0 <= start < end:
        bits, first = touching(resident.patches, patch_at(du, dv), start, end), start
        start = (start | (RUN - 1)) + 1
        while bits:
            index, bits = first + lowest_bit(bits), bits & (bits - 1)
            if layers or resident.triangle_surfaces[index] < BRIDGE:
                candidate = triangle_height(resident.triangles, index, column + du, row + dv)
                if not math.isnan(candidate) and _is_better(candidate, height, below):
                    surface, height = int(resident.triangle_surfaces[index]), candidate
    return (OUTSIDE if surface == CUT else surface), height


@kernel
def surfaces_at(
    resident: TileArrays, cells: Floats, below: Floats, layers: bool, surfaces: Ints, heights: Floats
) -> None:
    """The batch form of `surface_at`, which fills `surfaces` and `heights`."""
    for i in range(len(cells)):
        surfaces[i], heights[i] = surface_at(resident, cells[i, 0], cells[i, 1], below[i], layers)


@inlined_kernel
def ground_height(ground: Ground, x: float, z: float, below: float) -> tuple[int, float]:
    """(surface, height) of the highest surface at or under `below`, or of the lowest if none is."""
    u, v = frame_to_cells(ground.cell_fit, x, z)
    surface, height = surface_at(ground.resident, u, v, below, True)
    for i in range(len(ground.slabs)):
        slab = ground.slabs[i]
        if not slab.is_deck:
            break
        east, south = x - slab.x, z - slab.z
        is_beside = abs(east * slab.cos + south * slab.sin) > slab.half_width
        is_beyond = abs(east * slab.sin - south * slab.cos) > slab.half_length
        if not (is_beside or is_beyond) and _is_better(slab.top, height, below):
            surface, height = RUNWAY, slab.top
    return surface, height


@kernel
def missing_tile(ground: Ground, x: float, z: float, radius: float) -> int:
    """The key of a tile within `radius` of a point that is not resident, or NO_TILE."""
    if ground.resident.host.is_present:
        return NO_TILE
    (u, v), reach = frame_to_cells(ground.cell_fit, x, z), most_cells(ground.cell_fit, radius)
    top, bottom = math.floor((v - reach) / CELLS), math.floor((v + reach) / CELLS)
    for tile_y in range(max(top, 0), min(bottom + 1, TILES_ACROSS)):
        for tile_x in range(math.floor((u - reach) / CELLS), math.floor((u + reach) / CELLS) + 1):
            if find_slot(ground.resident, _tile_key(tile_x, tile_y)) == NO_TILE:
                return _tile_key(tile_x, tile_y)
    return NO_TILE


@kernel
def has_data(ground: Ground, x: float, z: float) -> bool:
    """Whether a point lies within the place's outline, by the even-odd rule. It needs no tile."""
    if ground.resident.host.is_present:
        return host_surface(ground.resident.host, x, z)[0] != OUTSIDE
    u, v = frame_to_cells(ground.cell_fit, x, z)
    u -= math.floor(u / (CELLS * TILES_ACROSS)) * CELLS * TILES_ACROSS
    inside = False
    for i in range(len(ground.edges)):
        u0, v0, u1, v1 = ground.edges[i, 0], ground.edges[i, 1], ground.edges[i, 2], ground.edges[i, 3]
        if (v0 > v) != (v1 > v) and u < u0 + (v - v0) * (u1 - u0) / (v1 - v0):
            inside = not inside
    return inside
