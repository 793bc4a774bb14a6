"""The inside of a skin, which gives it thickness."""

import numpy as np

from ..materials import Material
from .lofting import unit
from .mesh import Mesh
from .regions import Floats

# Corners that agree to this many decimals of a metre are one.
DECIMALS = 6


def lining(skin: Mesh, depth: float, material: Material) -> Mesh:
    """A copy of a smooth skin, `depth` behind it and facing the other way."""
    faces = skin.all_in(material).triangles[material]
    return Mesh({material: np.concatenate([_sunk(faces, depth), -faces[..., 3:]], axis=-1)[:, ::-1]})


def reveal(pane: Mesh, depth: float, material: Material) -> Mesh:
    """The wall round the edge of a pane, from the skin that it was cut from to that skin's lining."""
    edges = _free_edges(pane.all_in(material).triangles[material])
    (a, b), (d, c) = edges[..., :3].swapaxes(0, 1), _sunk(edges, depth).swapaxes(0, 1)
    faces = np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3, 3)
    normals = np.repeat(unit(np.cross(b - a, c - a)), 6, axis=0).reshape(faces.shape)
    return Mesh({material: np.concatenate([faces, normals], axis=-1)})


def _sunk(corners: Floats, depth: float) -> Floats:
    return corners[..., :3] - depth * corners[..., 3:]


def _free_edges(faces: Floats) -> Floats:
    """The edges that belong to one triangle only."""
    edges = np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2, 6)
    middles = edges[..., :3].mean(axis=1).round(DECIMALS)
    _, first, counts = np.unique(middles, axis=0, return_index=True, return_counts=True)
    return np.asarray(edges[first[counts == 1]])
