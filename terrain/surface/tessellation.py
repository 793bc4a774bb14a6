"""A tile's grid of cells, cut along the outlines of its roads and shores."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Ints, lattice
from terrain.layout import CELLS
from terrain.shapes import contains, triangles_of

# Vertices snap to this many steps per cell: a few millimetres, and exact in float32.
_STEPS = 4096
NO_SHAPE = -1


class Tessellation(NamedTuple):
    """Triangles that fill the tile, each within one cell and one shape. They face up in (u, -v)."""

    points: Floats
    triangles: Ints
    shapes: Ints
    """For each triangle, the first shape that covers it, or NO_SHAPE."""
    cells: Ints
    is_cut: Bools
    """For each cell."""


def tessellate(shapes: Sequence[Geometry]) -> Tessellation:
    """`shapes` are areas in cell coordinates."""
    lines = shapely.clip_by_rect(shapely.boundary(np.array(shapes, object)), 0, 0, CELLS, CELLS)
    lines = shapely.get_parts(lines[~shapely.is_empty(lines)])
    is_cut = np.zeros(CELLS * CELLS, bool)
    is_cut[_cell_tree().query(lines, "intersects")[1]] = True

    whole = np.flatnonzero(~is_cut)
    halves = _corners(whole)[:, None, None] + np.array([[(0, 0), (1, 1), (1, 0)], [(0, 0), (0, 1), (1, 1)]])
    faces, probes = _faces(lines, is_cut)
    pieces, face = triangles_of(faces)

    owners = _first_covering(shapes, np.vstack([_corners(whole) + 0.5, probes]))
    parent = np.concatenate([np.repeat(np.arange(len(whole)), 2), len(whole) + face])
    steps = np.rint(np.concatenate([halves.reshape(-1, 3, 2), pieces[:, ::-1]]) * _STEPS).astype(np.int64)
    _, first, numbers = np.unique(steps[..., 0] << 32 | steps[..., 1], return_index=True, return_inverse=True)
    cells = np.concatenate([whole, _cell_of(probes)])[parent]
    return Tessellation(
        steps.reshape(-1, 2)[first] / _STEPS, numbers.reshape(-1, 3), owners[parent], cells, is_cut
    )


@cache
def _cell_tree() -> Geometry:
    """The boxes overlap a little, so a cell counts as cut wherever snapping could put a vertex on it."""
    corners = lattice(np.arange(CELLS) - 1 / _STEPS, np.arange(CELLS) - 1 / _STEPS)
    return shapely.STRtree(shapely.box(*corners.T, *(corners + 1 + 2 / _STEPS).T))


def _corners(cells: Ints) -> Floats:
    return np.column_stack([cells % CELLS, cells // CELLS]).astype(float)


def _cell_of(points: Floats) -> Ints:
    cells: Ints = np.clip(points.astype(int), 0, CELLS - 1) @ (1, CELLS)
    return cells


def _faces(lines: Geometry, is_cut: Bools) -> tuple[Geometry, Floats]:
    """The pieces into which lines cut their cells, and a point inside each."""
    sides = np.array([[(0, 0), (1, 0)], [(0, 0), (0, 1)], [(0, 1), (1, 1)], [(1, 0), (1, 1)]])
    borders = (_corners(np.flatnonzero(is_cut))[:, None, None] + sides).reshape(-1, 2, 2)
    borders = borders[
        np.unique(borders.reshape(-1, 4) @ (CELLS + 1.0) ** np.arange(4)[::-1], return_index=True)[1]
    ]
    linework = shapely.multilinestrings(np.concatenate([shapely.linestrings(borders), lines]))
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(linework, grid_size=1 / _STEPS)]))
    probes = shapely.get_coordinates(shapely.point_on_surface(faces))
    # Cut cells in a ring also enclose a face made of whole ones.
    cells = _cell_of(probes)
    wanted = np.flatnonzero(is_cut[cells])
    # Neighbours that follow each other pack into fewer bytes.
    wanted = wanted[np.argsort(cells[wanted], kind="stable")]
    return faces[wanted], probes[wanted]


def _first_covering(shapes: Sequence[Geometry], points: Floats) -> Ints:
    owners = np.full(len(points), NO_SHAPE)
    for number, shape in enumerate(shapes):
        low, high = np.reshape(shape.bounds, (2, 2))
        open_points = np.flatnonzero((owners == NO_SHAPE) & ((points >= low) & (points <= high)).all(axis=1))
        owners[open_points[contains(shape, points[open_points])]] = number
    return owners
