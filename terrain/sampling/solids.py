"""Whether a box meets a building, its roof, a barrier or a fixture. It searches only the cells under it."""

import math

from terrain.arrays import Floats
from terrain.geodesy.frame import frame_to_cells, most_cells
from terrain.kernels.jit import kernel
from terrain.layout import CELLS
from terrain.sampling.boxes import Box, overlaps
from terrain.sampling.colliders import highest_collider
from terrain.sampling.host import ask
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS, tile_key
from terrain.sampling.sampler import Ground, find_slot

Pair = tuple[float, float]

# What stands on a deck may dip this many metres into it.
_DECK_SKIN = 0.4

_tile_key = kernel(tile_key)


@kernel
def is_solid(ground: Ground, centre: Pair, heading: float, half_size: Pair, heights: Pair) -> bool:
    """An upright box: `half_size` is along its heading and across it, and `heights` its bottom and top."""
    sin, cos = math.sin(heading), math.cos(heading)
    return meets_solid(
        ground, Box(centre[0], centre[1], sin, cos, half_size[0], half_size[1], heights[0], heights[1])
    )


@kernel
def meets_solid(ground: Ground, box: Box) -> bool:
    x, z, sin, cos, half_length, half_width, bottom, top = box
    if ground.resident.host.is_present:
        space = x, bottom, z, math.atan2(sin, cos), 2 * half_length, 2 * half_width, top - bottom
        return bool(ground.resident.host.can_occupy and ask(ground.resident.host.can_occupy, space)[0] != 1)
    if highest_collider(ground.colliders, box) > -math.inf:
        return True
    for i in range(len(ground.slabs)):
        if overlaps(Box(x, z, sin, cos, half_length, half_width, bottom + _DECK_SKIN, top), ground.slabs[i]):
            return True
    resident, (u, v) = ground.resident, frame_to_cells(ground.cell_fit, x, z)
    bow = frame_to_cells(ground.cell_fit, x + half_length * sin, z - half_length * cos)
    side = frame_to_cells(ground.cell_fit, x + half_width * cos, z + half_width * sin)
    ahead, right = (bow[0] - u, bow[1] - v), (side[0] - u, side[1] - v)
    reach_u, reach_v = abs(ahead[0]) + abs(right[0]), abs(ahead[1]) + abs(right[1])
    for row in range(max(math.floor(v - reach_v), 0), min(math.floor(v + reach_v) + 1, CELLS * TILES_ACROSS)):
        for column in range(math.floor(u - reach_u), math.floor(u + reach_u) + 1):
            slot = find_slot(resident, _tile_key(column // CELLS, row // CELLS))
            if slot == NO_TILE:
                continue
            cell = row % CELLS * CELLS + column % CELLS
            in_tile = u - column // CELLS * CELLS, v - row // CELLS * CELLS
            for i in range(resident.solid_starts[slot, cell], resident.solid_starts[slot, cell + 1]):
                is_level = resident.solids[i, 3, 0] < top and resident.solids[i, 3, 1] > bottom
                if (
                    is_level
                    and _is_within(resident.solids, i, in_tile, (reach_u, reach_v))
                    and _meets(resident.solids, i, in_tile, ahead, right)
                ):
                    return True
            for entry in range(resident.roof_starts[slot, cell], resident.roof_starts[slot, cell + 1]):
                i = resident.roof_numbers[entry]
                if resident.roof_bottoms[i] >= top:
                    break
                if _is_within(resident.roofs, i, in_tile, (reach_u, reach_v)) and _meets_roof(
                    resident.roofs, i, in_tile, ahead, right, bottom
                ):
                    return True
    return False


@kernel
def ceiling(ground: Ground, x: float, z: float, radius: float) -> float:
    """A height that nothing of the resident tiles reaches within some metres of a point."""
    if ground.resident.host.is_present:
        return math.inf
    u, v = frame_to_cells(ground.cell_fit, x, z)
    reach, highest = most_cells(ground.cell_fit, radius), -math.inf
    for row in range(max(math.floor(v - reach), 0), min(math.floor(v + reach) + 1, CELLS * TILES_ACROSS)):
        for column in range(math.floor(u - reach), math.floor(u + reach) + 1):
            slot = find_slot(ground.resident, _tile_key(column // CELLS, row // CELLS))
            if slot != NO_TILE:
                highest = max(highest, ground.resident.ceilings[slot, row % CELLS, column % CELLS])
    for i in range(len(ground.slabs)):
        if overlaps(Box(x, z, 0.0, 1.0, radius, radius, highest, math.inf), ground.slabs[i]):
            highest = ground.slabs[i].top
    return max(
        highest, highest_collider(ground.colliders, Box(x, z, 0.0, 1.0, radius, radius, highest, math.inf))
    )


@kernel
def _is_within(solids: Floats, index: int, centre: Pair, reach: Pair) -> bool:
    """By their bounds alone, which is enough to pass over most."""
    for axis in range(2):
        corners = solids[index, 0, axis], solids[index, 1, axis], solids[index, 2, axis]
        if min(corners) > centre[axis] + reach[axis] or max(corners) < centre[axis] - reach[axis]:
            return False
    return True


@kernel
def _meets(solids: Floats, index: int, centre: Pair, ahead: Pair, right: Pair) -> bool:
    a = _in_box(solids[index, 0, 0] - centre[0], solids[index, 0, 1] - centre[1], ahead, right)
    b = _in_box(solids[index, 1, 0] - centre[0], solids[index, 1, 1] - centre[1], ahead, right)
    c = _in_box(solids[index, 2, 0] - centre[0], solids[index, 2, 1] - centre[1], ahead, right)
    return _meets_square(a, b, c)


@kernel
def _meets_roof(roofs: Floats, index: int, centre: Pair, ahead: Pair, right: Pair, bottom: float) -> bool:
    """Whether the box meets that part of a sloping triangle which is higher than its bottom."""
    first = 0 if roofs[index, 0, 2] >= roofs[index, 1, 2] else 1
    first = 2 if roofs[index, 2, 2] > roofs[index, first, 2] else first
    second, third = (first + 1) % 3, (first + 2) % 3
    if roofs[index, third, 2] > roofs[index, second, 2]:
        second, third = third, second
    high, middle, low = (
        roofs[index, first, 2] - bottom,
        roofs[index, second, 2] - bottom,
        roofs[index, third, 2] - bottom,
    )
    if high <= 0:
        return False
    a = _in_box(roofs[index, first, 0] - centre[0], roofs[index, first, 1] - centre[1], ahead, right)
    b = _in_box(roofs[index, second, 0] - centre[0], roofs[index, second, 1] - centre[1], ahead, right)
    c = _in_box(roofs[index, third, 0] - centre[0], roofs[index, third, 1] - centre[1], ahead, right)
    if low >= 0:
        return _meets_square(a, b, c)
    cut = _between(a, c, high / (high - low))
    if middle <= 0:
        return _meets_square(a, _between(a, b, high / (high - middle)), cut)
    return _meets_square(a, b, cut) or _meets_square(b, _between(b, c, middle / (middle - low)), cut)


@kernel
def _between(a: Pair, b: Pair, share: float) -> Pair:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share


@kernel
def _meets_square(a: Pair, b: Pair, c: Pair) -> bool:
    """By separating axes, in coordinates that make the box the square from -1 to 1."""
    for x, y in (
        (1.0, 0.0),
        (0.0, 1.0),
        (a[1] - b[1], b[0] - a[0]),
        (b[1] - c[1], c[0] - b[0]),
        (c[1] - a[1], a[0] - c[0]),
    ):
        along = a[0] * x + a[1] * y, b[0] * x + b[1] * y, c[0] * x + c[1] * y
        if min(along) > abs(x) + abs(y) or max(along) < -abs(x) - abs(y):
            return False
    return True


@kernel
def _in_box(u: float, v: float, ahead: Pair, right: Pair) -> Pair:
    area = ahead[0] * right[1] - ahead[1] * right[0]
    return (u * right[1] - v * right[0]) / area, (ahead[0] * v - ahead[1] * u) / area
