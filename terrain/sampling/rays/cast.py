"""The ray cast. It walks from cell to cell as Amanatides and Woo do, and tests the faces at its height.

Its points are (u, v, height), in cells of the whole map and in metres. A line in space is not straight in
those, so a caller casts a long one in pieces.
"""

import math

from terrain.arrays import Record
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.layout import CELL_BITS, CELLS
from terrain.sampling.rays.tiles import WALL, FaceArrays, find_tile, key_at
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS

Triple = tuple[float, float, float]

# In metres. The Earth's curve takes a piece of this length 1.2 mm from its chord.
PIECE = 250.0
# In place of a face's number. A lower one stands for a tile that is missing.
NO_FACE = -1
# No ray slips between neighbours: faces overlap by this share of their size, and walls by these metres.
_OVERLAP, _WALL_OVERLAP = 1e-7, 1e-4


@kernel
def missing_key(face: int) -> int:
    """Of the tile at which a cast has stopped."""
    return NO_FACE - 1 - face


@kernel
def cast(arrays: FaceArrays, start: Triple, step: Triple, limit: float) -> tuple[float, int]:
    """The first face that `start + share * step` meets before a share of `limit`: that share, and the face.

    A face is met from either side.
    """
    (u, v, height), (du, dv, _) = start, step
    column, row, share = math.floor(u) >> CELL_BITS, math.floor(v) >> CELL_BITS, 0.0
    by_u, by_v = 1.0 / du, 1.0 / dv
    while True:
        local = u - column * CELLS, v - row * CELLS, height
        leaves_u = (CELLS * (du > 0) - local[0]) * by_u if du else math.inf
        leaves_v = (CELLS * (dv > 0) - local[1]) * by_v if dv else math.inf
        leaves = min(leaves_u, leaves_v, limit)
        if 0 <= row < TILES_ACROSS:
            slot = find_tile(arrays.tiles, key_at(column, row))
            if slot != NO_TILE:
                found = _cast_in_tile(arrays, arrays.tiles[slot], local, step, (by_u, by_v), share, leaves)
                if found[1] != NO_FACE:
                    return found
            elif not arrays.is_sparse:
                return share, NO_FACE - 1 - key_at(column, row)
        if not leaves < limit:
            return limit, NO_FACE
        if leaves_u <= leaves_v:
            column += 1 if du > 0 else -1
        else:
            row += 1 if dv > 0 else -1
        share = leaves


@kernel
def has_faces(arrays: FaceArrays, u: float, v: float) -> bool:
    """Whether a point's cell holds any, as all do within a place's data."""
    column, row = math.floor(u), math.floor(v)
    slot = find_tile(arrays.tiles, key_at(column >> CELL_BITS, row >> CELL_BITS))
    if slot == NO_TILE:
        return False
    tile = arrays.tiles[slot]
    column, row = (column & (CELLS - 1)) * tile.size // CELLS, (row & (CELLS - 1)) * tile.size // CELLS
    return bool(arrays.cells[tile.cells + row * tile.size + column].top > -math.inf)


@inlined_kernel
def _cast_in_tile(
    arrays: FaceArrays,
    tile: Record,
    start: Triple,
    step: Triple,
    inverse: tuple[float, float],
    share: float,
    best: float,
) -> tuple[float, int]:
    (u, v, height), (du, dv, climb), found = start, step, NO_FACE
    if height + climb * (share if climb > 0 else best) > tile.top:
        return best, found
    size, cells, entries, faces = tile.size, arrays.cells, arrays.entries, arrays.faces
    first_entry, first_face = tile.entries, tile.faces
    column, columns_left, next_u, each_u = _first_cell(u, du, inverse[0], share, size)
    row, rows_left, next_v, each_v = _first_cell(v, dv, inverse[1], share, size)
    cell, across, down = tile.cells + row * size + column, 1 if du > 0 else -1, size if dv > 0 else -size
    enters = height + climb * share
    while True:
        share = min(next_u, next_v)
        leaves = height + climb * min(share, best)
        low = min(enters, leaves)
        if cells[cell].top >= low:
            high = max(enters, leaves)
            for number in range(first_entry + cells[cell].start, first_entry + cells[cell + 1].start):
                entry = entries[number]
                if entry.top < low:
                    break
                if entry.bottom <= high:
                    met = _meet(faces[first_face + entry.face], start, step, best)
                    if met < best:
                        best, found = met, first_face + entry.face
        # Without a branch, which would go either way at random.
        is_across = next_u <= next_v
        cell += across if is_across else down
        next_u, next_v = next_u + each_u if is_across else next_u, next_v if is_across else next_v + each_v
        columns_left, rows_left = columns_left - int(is_across), rows_left - int(not is_across)
        if not share < best or (columns_left | rows_left) < 0:
            return best, found
        enters = leaves


@inlined_kernel
def _first_cell(
    start: float, step: float, inverse: float, share: float, size: int
) -> tuple[int, int, float, float]:
    """Along one axis: its number, how many follow, the share at which it is left, and the share of each."""
    width = CELLS / size
    number = min(max(int((start + step * share) * (size / CELLS)), 0), size - 1)
    if step == 0:
        return number, 0, math.inf, math.inf
    left = size - 1 - number if step > 0 else number
    return number, left, ((number + (step > 0)) * width - start) * inverse, width * abs(inverse)


@inlined_kernel
def _meet(face: Record, start: Triple, step: Triple, best: float) -> float:
    """The share of the step at which it meets a face, or else `best`."""
    (u, v, height), (du, dv, climb) = start, step
    au, av, ah = face.au - u, face.av - v, face.ah - height
    bu, bv, bh = face.bu - u - au, face.bv - v - av, face.bh - height - ah
    if face.form == WALL:
        inverse = 1.0 / (du * bv - dv * bu)
        share, along = (au * bv - av * bu) * inverse, (au * dv - av * du) * inverse
        foot = face.foot_a + (face.foot_b - face.foot_a) * along - height
        is_beside = (along >= -_OVERLAP) & (along <= 1 + _OVERLAP)
        is_level = min(climb * share - foot, ah + bh * along - climb * share) >= -_WALL_OVERLAP
        return share if is_beside & is_level & (share >= 0) & (share < best) else best
    cu, cv, ch = face.cu - u - au, face.cv - v - av, face.ch - height - ah
    normal_u, normal_v, area = bv * ch - bh * cv, bh * cu - bu * ch, bu * cv - bv * cu
    share = (normal_u * au + normal_v * av + area * ah) / (normal_u * du + normal_v * dv + area * climb)
    east, south = share * du - au, share * dv - av
    b, c = east * cv - south * cu, bu * south - bv * east
    is_inside = min(b, c, area - b - c) >= -_OVERLAP * area
    return share if is_inside & (share >= 0) & (share < best) else best
