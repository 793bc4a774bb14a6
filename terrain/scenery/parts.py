"""Drawable geometry, before it is given a frame and a file format."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terrain.arrays import Floats, Ints, quads, with_heights

# Per-vertex values by their glTF attribute name.
Attributes: TypeAlias = dict[str, NDArray[Any]]

CONCRETE = (168, 165, 156)
PAINT = (226, 226, 218)


class Finish(IntEnum):
    """The pattern that the page gives a face of a structure. Those from HOUSE on are walls of buildings."""

    PLAIN = 0
    MASONRY = 1
    FOLIAGE = 2
    INDOORS = 3
    GLOWING = 4
    TILES = 5
    SIGNAL = 6
    HOUSE = 8
    BLOCK = 9
    BALCONIES = 10
    OFFICE = 11
    GLASS = 12
    SHED = 13
    SLEEPERS = 16


class Part(NamedTuple):
    """Triangles or points. `corners` has the shape (count, 3 or 1, 3): map x, map y and height."""

    corners: Floats
    attributes: Attributes


def solid(corners: Floats, colours: ArrayLike, finish: Finish = Finish.PLAIN) -> Part:
    """Triangles of a structure, with one colour for all or for each."""
    return facade(corners, colours, np.array([0.0, 0.0, 0.0, finish]))


def facade(corners: Floats, colours: ArrayLike, layout: Floats) -> Part:
    """`layout` is, at each corner, the window bays along its wall, the storeys down from the top and up from
    the ground, and the finish. The fraction of that varies it."""
    layout = np.broadcast_to(layout, (len(corners), 3, 4))
    return Part(corners, {**coloured(corners, colours).attributes, "_FACADE": layout})


def coloured(corners: Floats, colours: ArrayLike) -> Part:
    colours = np.asarray(colours)
    per_corner = np.broadcast_to(colours[:, None] if colours.ndim == 2 else colours, corners.shape)
    return Part(corners, {"COLOR_0": per_corner.astype(np.uint8)})


def merge(parts: Sequence[Part]) -> Part:
    parts = [part for part in parts if len(part.corners)]
    if not parts:
        return Part(np.zeros((0, 3, 3)), {})
    attributes = {name: np.concatenate([p.attributes[name] for p in parts]) for name in parts[0].attributes}
    return Part(np.concatenate([part.corners for part in parts]), attributes)


def curtain(starts: Floats, ends: Floats, bottoms: Floats, tops: Floats) -> Floats:
    """Upright quads that face the right of each segment. Heights are given at both ends."""
    return quads(
        with_heights(starts, bottoms[:, 0]),
        with_heights(ends, bottoms[:, 1]),
        with_heights(ends, tops[:, 1]),
        with_heights(starts, tops[:, 0]),
    )


def chance(seeds: Ints, salt: int = 0) -> Floats:
    """A repeatable number in [0, 1) for each seed."""
    bits = (seeds.astype(np.uint64) + np.uint64(salt * 0x51ED27)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    shares: Floats = ((bits ^ (bits >> np.uint64(29))) >> np.uint64(11)) / 2.0**53
    return shares
