"""Simple solids for fittings."""

import numpy as np
from numpy.typing import ArrayLike

from .lofting import loft, oval, points, superellipse, unit
from .materials import Material
from .mesh import Mesh


def lathe(profile: ArrayLike, material: Material, sides: int = 20) -> Mesh:
    """A profile of (x, radius) turned about the X axis."""
    u, v = oval(sides).T
    return loft([points(x, radius * u, radius * v) for x, radius in np.asarray(profile)], material)


def pebble(size: tuple[float, float, float], material: Material, squareness: float = 2.0) -> Mesh:
    """An ellipsoid of the given extents, centred on the origin, that nears a box as `squareness` grows."""
    u, v = oval(12, squareness).T
    levels = superellipse(np.linspace(-np.pi / 2, np.pi / 2, 7), squareness)
    rings = np.array([points(radius * u, y, radius * v) for radius, y in levels])
    return loft(rings * size / 2, material)


def tube(path: ArrayLike, radius: float, material: Material, sides: int = 6) -> Mesh:
    """A round bar along a path of points."""
    centres = np.asarray(path, dtype=float)
    tangents = unit(np.gradient(centres, axis=0))
    # Rings do not twist if they are squared to the axis that the path follows least.
    across = unit(np.cross(tangents, np.eye(3)[np.abs(tangents).max(axis=0).argmin()]))
    frames = np.stack([across, np.cross(tangents, across)], axis=1)
    return loft(centres[:, None] + radius * oval(sides) @ frames, material, capped=True)
