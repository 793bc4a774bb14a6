"""Drawable geometry, before it is given a frame and a file format."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terrain.arrays import Floats, Ints, quads, with_heights

# Per-vertex values by their glTF attribute name.
Attributes: TypeAlias = dict[str, NDArray[Any]]

CONCRETE = (168, 165, 156)
# Facades with no windows, by how they are lit.
OUTDOORS, INDOORS, GLOWING = (0.0, -1.0), (0.0, -2.0), (0.0, -3.0)
# Those outdoors that have a pattern.
MASONRY, FOLIAGE = (1.0, -1.0), (2.0, -1.0)


class Part(NamedTuple):
    """Triangles or points. `corners` has the shape (count, 3 or 1, 3): map x, map y and height."""

    corners: Floats
    attributes: Attributes


def solid(corners: Floats, colours: ArrayLike, facade: ArrayLike = OUTDOORS) -> Part:
    """Triangles of a structure. `facade` counts window bays along a wall and storeys up it."""
    colours = np.asarray(colours)
    per_corner = np.broadcast_to(colours[:, None] if colours.ndim == 2 else colours, corners.shape)
    bays = np.broadcast_to(np.asarray(facade, float), (len(corners), 3, 2))
    return Part(corners, {"COLOR_0": per_corner.astype(np.uint8), "_FACADE": bays})


def merge(parts: Sequence[Part]) -> Part:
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
