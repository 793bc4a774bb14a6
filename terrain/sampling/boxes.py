"""Upright boxes in a frame."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Record
from terrain.kernels.jit import kernel


class Box(NamedTuple):
    """`sin` and `cos` are of its heading. Any record with these fields serves as one too."""

    x: float
    z: float
    sin: float
    cos: float
    half_length: float
    half_width: float
    bottom: float
    top: float


# What one world adds to the ground. Decks come first, and can be stood on. All are solid.
SLAB = np.dtype([*((name, "f8") for name in Box._fields), ("is_deck", "?")], align=True)


@kernel
def upright(x: float, y: float, z: float, heading: float, size: tuple[float, float, float]) -> Box:
    """`size` is length, width and height."""
    return Box(x, z, math.sin(heading), math.cos(heading), size[0] / 2, size[1] / 2, y, y + size[2])


@kernel
def overlaps(a: Record, b: Record) -> bool:
    return overlap_depth(a, b) > 0


@kernel
def overlap_depth(a: Record, b: Record) -> float:
    """The shortest level move that parts them, by separating axes. It is not positive if they are apart."""
    if a.bottom >= b.top or b.bottom >= a.top:
        return 0.0
    x, z = b.x - a.x, b.z - a.z
    along, across = abs(a.cos * b.cos + a.sin * b.sin), abs(a.sin * b.cos - a.cos * b.sin)
    return float(
        min(
            a.half_length + b.half_length * along + b.half_width * across - abs(x * a.sin - z * a.cos),
            a.half_width + b.half_length * across + b.half_width * along - abs(x * a.cos + z * a.sin),
            b.half_length + a.half_length * along + a.half_width * across - abs(x * b.sin - z * b.cos),
            b.half_width + a.half_length * across + a.half_width * along - abs(x * b.cos + z * b.sin),
        )
    )
