"""What is on a vehicle's own level, where roads run over and under each other."""

import math
from typing import NamedTuple

from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.layout import BRIDGE, CELL_BITS, CELLS, TUNNEL
from terrain.sampling.rays.tiles import FaceArrays, find_tile, key_at
from terrain.sampling.resident_tiles import NO_TILE

# A thing is level with a vehicle within these metres of its height, and this grade beyond.
_LEVEL, _GRADE = 2.5, 0.1
# In metres: a thing this near to a deck or a tunnel's floor is on it.
_FOOTING = 1.5


class Viewpoint(NamedTuple):
    y: float
    is_in_tunnel: bool


@kernel
def viewpoint_at(plans: FaceArrays, u: float, v: float, y: float) -> Viewpoint:
    return Viewpoint(y, _layer_at(plans, u, v, y)[0] == TUNNEL)


@kernel
def is_level(viewpoint: Viewpoint, height: float, distance: float) -> bool:
    return abs(height - viewpoint.y) < _LEVEL + _GRADE * distance


@kernel
def shows_surface(viewpoint: Viewpoint, what: int, height: float, distance: float) -> bool:
    """From the open, all shows but tunnels and bridges on other levels. A bridge below shows too."""
    if viewpoint.is_in_tunnel or what == TUNNEL:
        return is_level(viewpoint, height, distance)
    return what != BRIDGE or height < viewpoint.y or is_level(viewpoint, height, distance)


@kernel
def shows_thing(
    plans: FaceArrays, viewpoint: Viewpoint, point: tuple[float, float, float], distance: float
) -> bool:
    """Whether the surface shows that something stands on at (u, v, height)."""
    u, v, height = point
    what, level = _layer_at(plans, u, v, height)
    if what < 0 and not math.isnan(level):
        what_else, level = _layer_at(plans, u, v, viewpoint.y)
        is_nearer = abs(level - viewpoint.y) < abs(height - viewpoint.y)
        if is_nearer and (what_else >= 0 or is_level(viewpoint, level, distance)):
            return False
    return shows_surface(viewpoint, what, height, distance)


@kernel
def _layer_at(plans: FaceArrays, u: float, v: float, height: float) -> tuple[int, float]:
    """The deck or tunnel that is nearest to a point: what it is if the point is on it, and its height."""
    column, row, what, level = math.floor(u), math.floor(v), -1, math.nan
    slot = find_tile(plans.tiles, key_at(column >> CELL_BITS, row >> CELL_BITS))
    if slot == NO_TILE or plans.tiles[slot].size != CELLS:
        return what, level
    tile = plans.tiles[slot]
    cell = tile.cells + (row & (CELLS - 1)) * CELLS + (column & (CELLS - 1))
    for entry in range(tile.entries + plans.cells[cell].start, tile.entries + plans.cells[cell + 1].start):
        face = plans.faces[tile.faces + plans.entries[entry].face]
        if face.what == BRIDGE or face.what == TUNNEL:
            own = _height_on(face, u - (column & -CELLS), v - (row & -CELLS))
            if not (math.isnan(own) or abs(level - height) < abs(own - height)):
                what, level = int(face.what) if abs(own - height) < _FOOTING else -1, own
    return what, level


@kernel
def _height_on(face: Record, u: float, v: float) -> float:
    """NaN off it."""
    au, av, bu, bv, cu, cv = face.au - u, face.av - v, face.bu - u, face.bv - v, face.cu - u, face.cv - v
    a, b, c = bu * cv - bv * cu, cu * av - cv * au, au * bv - av * bu
    return float((a * face.ah + b * face.bh + c * face.ch) / (a + b + c)) if min(a, b, c) >= 0 else math.nan
