"""Making faces of triangles and edges, whose corners are (u, v, height) in a tile."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terrain.arrays import Floats, Ints, Records, cross
from terrain.sampling.rays.tiles import FACE, WALL

# In metres. A lower wall is left out.
LOWEST_WALL = 1e-3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def signed_areas(triangles: Floats) -> Floats:
    """Twice each one's, in the plane."""
    sides = triangles[:, 1:].astype(float) - triangles[:, :1]
    return cross(sides[:, 0], sides[:, 1])


def oriented(triangles: Floats) -> Floats:
    """With their corners running from u towards v, so that each lies to the `leftward` of its edges."""
    return np.where((signed_areas(triangles) < 0)[:, None, None], triangles[:, ::-1], triangles)


def triangle_faces(triangles: Floats, what: ArrayLike, form: int, **more: ArrayLike) -> Records:
    """Those with no area are left out. `more` gives other fields of `FACE`."""
    corners = oriented(triangles.astype(np.float32))
    feet: dict[str, ArrayLike] = {"foot_a": corners[:, 0, 2], "foot_b": corners[:, 1, 2]}
    return _faces(corners, what=what, form=form, **(feet | more))[signed_areas(corners) > 0]


def wall_faces(edges: Floats, feet: Floats, what: ArrayLike) -> Records:
    """From edges of the shape (count, 2, 3) down to a height under each end."""
    feet = np.minimum(feet, edges[..., 2])
    faces = _faces(edges[:, [0, 1, 1]], what=what, form=WALL, foot_a=feet[:, 0], foot_b=feet[:, 1])
    return faces[(edges[..., 2] - feet > LOWEST_WALL).any(axis=1)]


def line_faces(edges: Floats, what: int) -> Records:
    """Walls of no height."""
    return _faces(edges[:, [0, 1, 1]], what=what, form=WALL, foot_a=edges[:, 0, 2], foot_b=edges[:, 1, 2])


def joined(faces: Iterable[Records]) -> Records:
    return np.concatenate([np.zeros(0, FACE), *faces], dtype=FACE)


def raised(corners: Floats, metres: Floats | float) -> Floats:
    corners = corners.astype(float)
    corners[..., 2] += metres
    return corners


def edges_of_triangles(triangles: Floats) -> Floats:
    """Three for each, of the shape (count, 2, columns)."""
    return triangles[:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2, triangles.shape[-1])


def hashes(rows: Floats) -> NDArray[np.uint64]:
    """One for each row along the last axis, by its values as they are stored."""
    keys = np.zeros(rows.shape[:-1], np.uint64)
    # Adding zero makes one of the two zeros.
    for column in np.moveaxis((rows.astype(np.float32) + np.float32(0)).view(np.uint32), -1, 0):
        keys = (keys ^ column) * _MIXER
        keys ^= keys >> np.uint64(29)
    return keys


def distinct(rows: Floats) -> Ints:
    """The first of each set of equal rows. A ground tile repeats a shape for each cell that it touches."""
    return np.sort(np.unique(hashes(rows.reshape(len(rows), np.prod(rows.shape[1:]))), return_index=True)[1])


def twins_of(edges: Floats) -> Ints:
    """For each edge, the one with the same two ends, or -1."""
    keys = hashes(edges).sum(axis=1)
    order, twins = np.argsort(keys, kind="stable"), np.full(len(keys), -1)
    pairs = np.flatnonzero(keys[order][1:] == keys[order][:-1])
    twins[order[pairs]], twins[order[pairs + 1]] = order[pairs + 1], order[pairs]
    return twins


def _faces(corners: Floats, **fields: ArrayLike) -> Records:
    faces = np.zeros(len(corners), FACE)
    for name, values in zip(FACE.names or (), corners.reshape(-1, 9).T, strict=False):
        faces[name] = values
    for name, given in fields.items():
        faces[name] = given
    return faces
