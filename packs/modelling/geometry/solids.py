"""Simple solids for fittings."""

import numpy as np
from numpy.typing import ArrayLike

from ..materials import Material
from .lofting import loft, oval, points, superellipse, unit
from .mesh import Mesh
from .regions import chamfered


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


def block(size: tuple[float, float, float], material: Material, bevel: float) -> Mesh:
    """A box with soft edges, centred on the origin."""
    x, y, z = np.divide(size, 2)
    rings = []
    for height, inset in ((-y, bevel), (bevel - y, 0), (y - bevel, 0), (y, bevel)):
        u, v = (chamfered([(x, z), (-x, z), (-x, -z), (x, -z)], bevel) * (1 - inset / x, 1 - inset / z)).T
        rings.append(points(u, height, v))
    faces = loft(rings, material, capped=True).triangles[material]
    # Normals that fan out from an inner box shade the bevels as if they were round.
    core = np.maximum(np.array([x, y, z]) - 1.3 * bevel, 0)
    corners = faces[..., :3]
    return Mesh({material: np.concatenate([corners, unit(corners - corners.clip(-core, core))], axis=-1)})


def tube(path: ArrayLike, radius: float, material: Material, sides: int = 6) -> Mesh:
    """A round bar along a path of points."""
    centres = np.asarray(path, dtype=float)
    tangents = unit(np.gradient(centres, axis=0))
    # Rings do not twist if they are squared to the axis that the path follows least.
    across = unit(np.cross(tangents, np.eye(3)[np.abs(tangents).max(axis=0).argmin()]))
    frames = np.stack([across, np.cross(tangents, across)], axis=1)
    return loft(centres[:, None] + radius * oval(sides) @ frames, material, capped=True)
