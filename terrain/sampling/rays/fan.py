"""A whole fan of beams in one plane at once, which is quicker over a short range than casting each.

The plane cuts each face in a segment, and that shortens the few beams that point at it.
"""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Record
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.layout import CELL_BITS, CELLS
from terrain.sampling.rays.tiles import WALL, FaceArrays, find_tile, key_at
from terrain.sampling.resident_tiles import NO_TILE

Couple = tuple[float, float]

# In radians: the most by which `_bearing` is wrong.
_BEARING_ERROR = 0.0052
# In metres. No beam slips between two segments.
_OVERLAP = 1e-5


class Fan(NamedTuple):
    """Beams run clockwise from straight ahead. Each array goes round twice, so that no span wraps."""

    sines: Floats
    cosines: Floats
    distances: Floats

    @classmethod
    def of(cls, beams: int) -> "Fan":
        angles = np.tile(np.arange(beams) * (math.tau / beams), 2)
        return cls(np.sin(angles), np.cos(angles), np.empty(2 * beams))


class ScanPlane(NamedTuple):
    """Through a point. For each cell along u and along v, it rises and runs right and ahead by metres."""

    u: float
    v: float
    height: float
    rise: Couple
    right: Couple
    ahead: Couple


@kernel
def sweep(arrays: FaceArrays, plane: ScanPlane, metres: float, fan: Fan, distances: Floats) -> None:
    """Shorten a distance for each beam to the faces within some metres."""
    beams, (u, v, height, rise, right, ahead) = len(distances), plane
    # In cells, of which a level beam spans the most.
    cell = min(right[0] ** 2 + ahead[0] ** 2 - rise[0] ** 2, right[1] ** 2 + ahead[1] ** 2 - rise[1] ** 2)
    reach = metres / math.sqrt(cell)
    for beam in range(2 * beams):
        fan.distances[beam] = math.inf
    for row in range(math.floor(v - reach) >> CELL_BITS, (math.floor(v + reach) >> CELL_BITS) + 1):
        for column in range(math.floor(u - reach) >> CELL_BITS, (math.floor(u + reach) >> CELL_BITS) + 1):
            slot = find_tile(arrays.tiles, key_at(column, row))
            if slot != NO_TILE:
                local = ScanPlane(u - column * CELLS, v - row * CELLS, height, rise, right, ahead)
                _sweep_tile(arrays, arrays.tiles[slot], local, reach, fan)
    for beam in range(beams):
        distances[beam] = min(distances[beam], fan.distances[beam], fan.distances[beam + beams])


@inlined_kernel
def _sweep_tile(arrays: FaceArrays, tile: Record, plane: ScanPlane, reach: float, fan: Fan) -> None:
    bounds, faces, rise = arrays.bounds[tile.bounds :], arrays.faces[tile.faces :], plane.rise
    number, end = 0, bounds[0].after
    while number < end:
        box = bounds[number]
        u, v = box.u - plane.u, box.v - plane.v
        east, south = max(abs(u) - box.half_u, 0.0), max(abs(v) - box.half_v, 0.0)
        thickness = box.half_h + abs(rise[0]) * box.half_u + abs(rise[1]) * box.half_v
        is_cut = abs(box.h - plane.height - rise[0] * u - rise[1] * v) <= thickness
        if is_cut & (east * east + south * south <= reach * reach):
            for face in range(box.first, box.first + box.count):
                _sweep_face(faces[np.uint64(face)], plane, fan)
            number += 1
        else:
            number = box.after


@inlined_kernel
def _sweep_face(face: Record, plane: ScanPlane, fan: Fan) -> None:
    (u, v, height, rise, _, _) = plane
    a, b, c = (face.au - u, face.av - v), (face.bu - u, face.bv - v), (face.cu - u, face.cv - v)
    at_a, at_b = height + _dot(rise, a), height + _dot(rise, b)
    over_a, over_b, over_c = face.ah - at_a, face.bh - at_b, face.ch - height - _dot(rise, c)
    under_a, under_b = face.foot_a - at_a, face.foot_b - at_b
    if (max(over_a, over_b, over_c) < 0) | (min(under_a, under_b, over_c) >= 0):
        return
    if face.form == WALL:
        if (min(over_a, over_b) < 0) | (max(under_a, under_b) > 0):
            first, last = _not_negative(over_a, over_b)
            other_first, other_last = _not_negative(-under_a, -under_b)
            a, b = _between(a, b, max(first, other_first)), _between(a, b, min(last, other_last))
    else:
        # Corner a is to be alone on its side of the plane.
        if (over_a < 0) == (over_b < 0):
            a, c, over_a, over_c = c, a, over_c, over_a
        elif (over_a < 0) == (over_c < 0):
            a, b, over_a, over_b = b, a, over_b, over_a
        a, b = _between(a, b, over_a / (over_a - over_b)), _between(a, c, over_a / (over_a - over_c))
    right, ahead = plane.right, plane.ahead
    _shorten(fan, (_dot(right, a), _dot(ahead, a)), (_dot(right, b), _dot(ahead, b)))


@inlined_kernel
def _shorten(fan: Fan, a: Couple, b: Couple) -> None:
    """The beams that meet a segment, whose ends are metres right and ahead."""
    area, beams = a[1] * b[0] - a[0] * b[1], len(fan.sines) >> 1
    a, b, area = (a, b, area) if area >= 0 else (b, a, -area)
    start, end = _bearing(a) - _BEARING_ERROR, _bearing(b) + _BEARING_ERROR
    start, end = (start + math.tau, end + math.tau) if start < 0 else (start, end)
    end += math.tau if end < start else 0.0
    first, last = int(start * beams / math.tau) + 1, min(int(end * beams / math.tau) + 1, 2 * beams)
    for number in range(first, last if area > 0 else first):
        beam = np.uint64(number)
        sin, cos = fan.sines[beam], fan.cosines[beam]
        past_a, short_of_b = a[1] * sin - a[0] * cos, b[0] * cos - b[1] * sin
        is_met = (min(past_a, short_of_b) >= -_OVERLAP) & (past_a + short_of_b > _OVERLAP)
        distance = area / (past_a + short_of_b)
        fan.distances[beam] = min(fan.distances[beam], distance if is_met else math.inf)


@inlined_kernel
def _bearing(point: Couple) -> float:
    """Clockwise from straight ahead, by a cubic for the arc tangent."""
    right, ahead = abs(point[0]), abs(point[1])
    ratio = min(right, ahead) / max(right, ahead, 1e-12)
    angle = ratio * (0.97239411 - 0.19194795 * ratio * ratio)
    angle = math.pi / 2 - angle if right > ahead else angle
    angle = math.pi - angle if point[1] < 0 else angle
    return math.tau - angle if point[0] < 0 else angle


@inlined_kernel
def _not_negative(first: float, last: float) -> Couple:
    """The shares of the way between which a value is so, if it is at either end."""
    zero = first / (first - last)
    return zero if first < 0 else 0.0, zero if last < 0 else 1.0


@inlined_kernel
def _dot(a: Couple, b: Couple) -> float:
    return a[0] * b[0] + a[1] * b[1]


@inlined_kernel
def _between(a: Couple, b: Couple, share: float) -> Couple:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share
