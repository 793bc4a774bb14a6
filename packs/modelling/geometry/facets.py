"""Flat-shaded shapes made many at a time, for structures with hundreds of plates and bars."""

import numpy as np
from numpy.typing import ArrayLike

from ..materials import Material
from .lofting import WELD, oval, points, unit
from .mesh import Mesh, join
from .regions import Floats

Span = tuple[float, float]


def facets(polygons: ArrayLike, material: Material) -> Mesh:
    """Convex polygons shaped (..., corner, 3), each facing the side from which it runs anticlockwise."""
    corners = np.asarray(polygons, dtype=float)
    fan = [(0, n - 1, n) for n in range(2, corners.shape[-2])]
    faces = corners[..., fan, :].reshape(-1, 3, 3)
    areas = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    kept = np.linalg.norm(areas, axis=1) > WELD
    normals = np.repeat(unit(areas[kept])[:, None], 3, axis=1)
    return Mesh({material: np.concatenate([faces[kept], normals], axis=-1)})


def wall_quads(low: Floats, high: Floats) -> Floats:
    """The quads between two rings, which face outward if the rings run anticlockwise from above."""
    return np.stack([low, np.roll(low, -1, axis=-2), np.roll(high, -1, axis=-2), high], axis=-2)


def solid(low: Floats, high: Floats, material: Material, top: Material | None = None) -> Mesh:
    """A closed shape between two rings."""
    ends = join(facets(low[::-1], material), facets(high, top or material))
    return join(facets(wall_quads(low, high), material), ends)


def box(x: Span, y: Span, z: Span, material: Material, top: Material | None = None) -> Mesh:
    """A box between rising limits on each axis."""
    across, along = [x[0], x[1], x[1], x[0]], [z[1], z[1], z[0], z[0]]
    return solid(points(across, y[0], along), points(across, y[1], along), material, top)


def bars(starts: ArrayLike, ends: ArrayLike, radius: float, material: Material) -> Mesh:
    """Square bars with open ends, between points that broadcast together."""
    a, b = (np.reshape(tips, (-1, 3)).astype(float) for tips in np.broadcast_arrays(starts, ends))
    along = unit(b - a)
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)]))
    section = radius * oval(4) @ np.stack([across, np.cross(along, across)], axis=1)
    return facets(wall_quads(a[:, None] + section, b[:, None] + section), material)
