"""Convex regions of space, which say where a mesh is painted or cut away."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Region:
    """The points p with `normal · p >= offset` for every row (normal, offset) of `planes`."""

    planes: Floats

    def __and__(self, other: "Region") -> "Region":
        return Region(np.vstack([self.planes, other.planes]))

    def shrunk(self, margin: float) -> "Region":
        """The region less a border."""
        return Region(self.planes + np.array([0, 0, 0, margin]))


def above(axis: str, limit: float) -> Region:
    """Where the coordinate named by `axis` exceeds `limit`."""
    return Region(np.array([[*np.eye(3)["xyz".index(axis)], limit]]))


def below(axis: str, limit: float) -> Region:
    """Where the coordinate named by `axis` is less than `limit`."""
    return Region(-above(axis, limit).planes)


def between(axis: str, low: float, high: float) -> Region:
    """A slab across `axis`."""
    return above(axis, low) & below(axis, high)


def chamfered(polygon: ArrayLike, cut: float) -> Floats:
    """A polygon with each corner cut off, `cut` along both edges or a third of a short one."""
    corners = np.asarray(polygon, dtype=float)
    edges = np.stack([np.roll(corners, step, axis=0) - corners for step in (1, -1)], axis=1)
    shares = np.minimum(cut / np.linalg.norm(edges, axis=2, keepdims=True), 1 / 3)
    return np.asarray(corners[:, None] + shares * edges).reshape(-1, 2)


def prism(axes: str, polygon: ArrayLike) -> Region:
    """A convex polygon drawn on two axes, such as "zy" for a side view, and extended along the third."""
    corners = np.asarray(polygon, dtype=float)
    edges = np.roll(corners, -1, axis=0) - corners
    normals = edges[:, ::-1] * (-1, 1) / np.linalg.norm(edges, axis=1, keepdims=True)
    normals *= np.sign(normals[0] @ (corners.mean(axis=0) - corners[0]))
    planes = np.zeros((len(corners), 4))
    planes[:, ["xyz".index(axis) for axis in axes]] = normals
    planes[:, 3] = (normals * corners).sum(axis=1)
    return Region(planes)
