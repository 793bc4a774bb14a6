"""How far something is from the points that traffic keeps near."""

import math

from terrain.arrays import Floats
from terrain.kernels.jit import inlined_kernel, kernel

# Cars and pedestrians vanish at this many times the radius within which they appear.
VANISHING = 1.1


@inlined_kernel
def squared_gap(centres: Floats, x: float, z: float, ring: tuple[float, float]) -> float:
    """To the nearest of some centres, which are sorted by x. It is exact only between a ring's two radii."""
    square = math.inf
    for k in range(_first_beyond(centres, x - ring[1]), len(centres)):
        square = min(square, (x - centres[k, 0]) ** 2 + (z - centres[k, 1]) ** 2)
        if square <= ring[0] ** 2 or centres[k, 0] > x + ring[1]:
            break
    return square


@kernel
def _first_beyond(centres: Floats, x: float) -> int:
    low, high = 0, len(centres)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if centres[middle, 0] < x else (low, middle)
    return low
