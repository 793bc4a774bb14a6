"""Models of small things, and copies of them stood on the map.

A model is a `Part` in its own metres: x to its right, y ahead of it, and z up from its foot.
"""

import numpy as np
from numpy.typing import ArrayLike

from terrain.arrays import Floats, quads
from terrain.scenery.parts import Part


def tube(
    start: ArrayLike, end: ArrayLike, radii: ArrayLike, sides: int = 4, *, capped: bool = False
) -> Floats:
    """Triangles about an axis, with one radius or one for each end. A cap closes the far end."""
    ends = np.array([start, end], float)
    axis = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
    across = np.cross(axis, (0, 1, 0) if abs(axis[2]) > 0.9 else (0, 0, 1))
    across /= np.linalg.norm(across)
    angles = (np.arange(sides)[:, None] + 0.5) * (2 * np.pi / sides)
    ring = np.cos(angles) * across + np.sin(angles) * np.cross(axis, across)
    near, far = ends[:, None] + np.broadcast_to(radii, 2)[:, None, None] * ring
    walls = quads(near, np.roll(near, -1, axis=0), np.roll(far, -1, axis=0), far)
    return np.concatenate([walls, fan(far)]) if capped else walls


def cuboid(low: ArrayLike, high: ArrayLike) -> Floats:
    """The twelve triangles of the box between two corners."""
    (west, south, bottom), (east, north, top) = np.array([low, high], float)
    plan = [(west, south), (east, south), (east, north), (west, north)]
    under, over = (np.array([(x, y, z) for x, y in plan]) for z in (bottom, top))
    walls = quads(under, np.roll(under, -1, axis=0), np.roll(over, -1, axis=0), over)
    return np.concatenate([walls, fan(over), fan(under[::-1])])


def fan(outline: Floats) -> Floats:
    """Triangles that fill a convex outline."""
    return np.stack([np.broadcast_to(outline[0], outline[2:].shape), outline[1:-1], outline[2:]], axis=1)


def placed(model: Part, feet: Floats, headings: ArrayLike, scale: float, sizes: ArrayLike = 1.0) -> Part:
    """A copy at each foot (map x, map y, height), facing a heading. A map unit is `scale` metres."""
    turns = np.broadcast_to(headings, len(feet))[:, None, None]
    factors = np.broadcast_to(sizes, len(feet))[:, None, None]
    right, ahead, up = model.corners.transpose(2, 0, 1)[:, None] * factors
    sin, cos = np.sin(turns) / scale, np.cos(turns) / scale
    offsets = np.stack([right * cos + ahead * sin, ahead * cos - right * sin, up], axis=-1)
    attributes = {name: np.tile(values, (len(feet), 1, 1)) for name, values in model.attributes.items()}
    return Part((feet[:, None, None] + offsets).reshape(-1, *model.corners.shape[1:]), attributes)
