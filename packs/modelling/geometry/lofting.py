"""Skins stretched over rows of points, and the curves that those rows are drawn from."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import PchipInterpolator
from scipy.spatial import KDTree

from ..materials import Material
from .mesh import Mesh, join
from .regions import Floats

# Faces that meet at more than this angle keep a crisp edge.
CREASE = np.radians(42)
# Corners nearer than this, in metres, are one vertex.
WELD = 1e-6


def points(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    """Points from coordinates that broadcast together."""
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def faired(table: ArrayLike, at: ArrayLike) -> Floats:
    """A table's other columns on smooth curves, with no overshoot, at values of its rising first column."""
    rows = np.asarray(table, dtype=float)
    return np.asarray(PchipInterpolator(rows[:, 0], rows[:, 1:])(np.asarray(at, dtype=float)).T, dtype=float)


def superellipse(angles: ArrayLike, squareness: float = 2.0) -> Floats:
    """Points on |u|ⁿ + |v|ⁿ = 1: a circle at n = 2, and nearer a square as n grows."""
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=-1).round(12)
    return np.asarray(np.sign(circle) * np.abs(circle) ** (2 / squareness))


def oval(count: int, squareness: float = 2.0) -> Floats:
    """`count` points round a whole superellipse."""
    return superellipse(np.linspace(0, 2 * np.pi, count, endpoint=False), squareness)


def both_sides(half: Floats) -> Floats:
    """Rows that run out to the centre line on the left, continued down the right."""
    return np.concatenate([half, half[..., -2::-1, :] * (-1, 1, 1)], axis=-2)


def loft(
    rows: ArrayLike, material: Material, *, closed: bool = True, capped: bool = False, crease: float = CREASE
) -> Mesh:
    """A skin over equally long rows of points. `closed` makes each row a ring; `capped` fills both ends."""
    grid = np.asarray(rows, dtype=float)
    if capped:
        first, last = (np.broadcast_to(row.mean(axis=0), (1, *row.shape)) for row in (grid[0], grid[-1]))
        grid = np.concatenate([first, grid, last])
    if closed:
        grid = np.concatenate([grid, grid[:, :1]], axis=1)
    faces = _triangulate(grid)
    faces = _facing_outward(faces[_has_area(faces)])
    return Mesh({material: np.concatenate([faces, _corner_normals(faces, crease)], axis=-1)})


def half_shell(rows: ArrayLike, finishes: list[Material], cells: NDArray[np.intp] | None = None) -> Mesh:
    """The left half of a skin, shaded to meet its mirror image. `cells` picks a finish for each quad."""
    faces = _triangulate(np.asarray(rows, dtype=float))
    kept = _has_area(faces)
    choice = (np.zeros(len(faces)) if cells is None else np.repeat(cells.ravel(), 2))[kept]
    faces = _facing_outward(faces[kept])
    normals = _corner_normals(faces, CREASE)
    normals[np.abs(faces[..., 0]) < WELD, 0] = 0
    corners = np.concatenate([faces, unit(normals)], axis=-1)
    return join(*(Mesh({finish: corners[choice == index]}) for index, finish in enumerate(finishes)))


def _triangulate(grid: Floats) -> Floats:
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def _has_area(faces: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.linalg.norm(_area_vectors(faces), axis=1) > WELD**2)


def _area_vectors(faces: Floats) -> Floats:
    return np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]) / 2


def _facing_outward(faces: Floats) -> Floats:
    volume = np.sum((faces[:, 0] - faces.mean(axis=(0, 1))) * _area_vectors(faces))
    return faces if volume > -(WELD**2) else faces[:, ::-1]


def _corner_normals(faces: Floats, crease: float) -> Floats:
    """At each corner, the angle-weighted mean normal of the faces there that no crease parts from it."""
    flat = np.repeat(unit(_area_vectors(faces)), 3, axis=0)
    ahead, behind = (unit(np.roll(faces, step, axis=1) - faces) for step in (-1, 1))
    weighted = flat * np.arccos(np.clip((ahead * behind).sum(axis=-1), -1, 1)).reshape(-1, 1)
    pairs = KDTree(faces.reshape(-1, 3)).query_pairs(WELD, output_type="ndarray")
    pairs = pairs[(flat[pairs[:, 0]] * flat[pairs[:, 1]]).sum(axis=1) > np.cos(crease)]
    normals = weighted.copy()
    np.add.at(normals, pairs.ravel(), weighted[pairs[:, ::-1].ravel()])
    return unit(normals).reshape(faces.shape)


def unit(vectors: Floats) -> Floats:
    """Vectors along the last axis, scaled to length one."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
