"""Sorts a tile's faces into the cells of a square grid."""

import math

import numpy as np

from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import kernel
from terrain.layout import CELLS
from terrain.sampling.rays.tiles import BOUND, ENTRY, GRID_CELL, WALL, FaceTile
from terrain.sampling.rays.tree import bounding_tree

# In cells of the grid. A face that only touches a cell's side is not in that cell.
_INSET = 1e-9
# In metres, for the rounding of heights.
_SLACK = 2e-3
# A grid is refined until it has a cell for each face, but no further than this along a side.
_FINEST = 4 * CELLS


def ray_tile(faces: Records) -> FaceTile:
    """Return a tile for casting rays. A town gets finer cells than open land does."""
    size = CELLS if len(faces) else 1
    while size < _FINEST and len(faces) > 3 * size**2:
        size *= 2
    faces, bounds = bounding_tree(faces)
    return FaceTile(size, *_indexed(faces, size, False), faces, bounds)


def plan_tile(faces: Records) -> FaceTile:
    """Return a tile for drawing, in the ground's own cells. A face is in all the cells of its bounds."""
    return FaceTile(CELLS, *_indexed(faces, CELLS, True), faces, np.zeros(0, BOUND))


def _indexed(faces: Records, size: int, by_bounds: bool) -> tuple[Records, Records]:
    cells, ends = np.zeros(size**2 + 1, GRID_CELL), np.zeros(size**2, np.int64)
    _enter(faces, size, by_bounds, ends, np.zeros(0, ENTRY))
    cells["start"][1:] = np.cumsum(ends)
    entries = np.zeros(cells["start"][-1], ENTRY)
    _enter(faces, size, by_bounds, cells["start"][:-1].astype(np.int64), entries)
    _sort_by_top(cells, entries)
    return cells, entries


@kernel
def cell_span(low: float, high: float, size: int) -> tuple[int, int]:
    """The first cell that an interval reaches into, and one past the last."""
    if high < 0 or low > size:
        return 0, 0
    first = min(int(max(low + _INSET, 0.0)), size - 1)
    return first, max(min(int(high - _INSET), size - 1), first) + 1


@kernel
def _enter(faces: Records, size: int, by_bounds: bool, ends: Ints, entries: Records) -> None:
    """Without entries, it only counts."""
    scale = size / CELLS
    for number in range(len(faces)):
        face = faces[number]
        a, b = (face.au * scale, face.av * scale), (face.bu * scale, face.bv * scale)
        c = face.cu * scale, face.cv * scale
        top, bottom = cell_span(min(a[1], b[1], c[1]), max(a[1], b[1], c[1]), size)
        for row in range(top, bottom):
            west, east = min(a[0], b[0], c[0]), max(a[0], b[0], c[0])
            if not by_bounds:
                ab, bc, ca = _within_row(a, b, row), _within_row(b, c, row), _within_row(c, a, row)
                west, east = min(ab[0], bc[0], ca[0]), max(ab[1], bc[1], ca[1])
            first, last = cell_span(west, east, size)
            for column in range(first, last):
                if len(entries):
                    entry = entries[ends[row * size + column]]
                    low, high = _heights_in(face, (column + 0.5) / scale, (row + 0.5) / scale, 0.5 / scale)
                    entry.face, entry.bottom, entry.top = number, low - _SLACK, high + _SLACK
                ends[row * size + column] += 1


@kernel
def _within_row(a: tuple[float, float], b: tuple[float, float], row: int) -> tuple[float, float]:
    """From where to where a side runs within a row of cells."""
    north, south = max(min(a[1], b[1]), row - 2 * _INSET), min(max(a[1], b[1]), row + 1.0)
    if north > south:
        return math.inf, -math.inf
    if a[1] == b[1]:
        return min(a[0], b[0]), max(a[0], b[0])
    slope = (b[0] - a[0]) / (b[1] - a[1])
    first, second = a[0] + slope * (max(north, row) - a[1]), a[0] + slope * (south - a[1])
    return min(first, second), max(first, second)


@kernel
def _heights_in(face: Record, u: float, v: float, half: float) -> tuple[float, float]:
    """The least and the greatest of a face within a square."""
    if face.form == WALL:
        return min(face.foot_a, face.foot_b), max(face.ah, face.bh)
    au, av, ah = face.au - u, face.av - v, np.float64(face.ah)
    bu, bv, bh = face.bu - u - au, face.bv - v - av, face.bh - ah
    cu, cv, ch = face.cu - u - au, face.cv - v - av, face.ch - ah
    area = bu * cv - bv * cu
    by_u, by_v = (bh * cv - ch * bv) / area, (ch * bu - bh * cu) / area
    middle, spread = ah - by_u * au - by_v * av, (abs(by_u) + abs(by_v)) * half
    low, high = min(face.ah, face.bh, face.ch), max(face.ah, face.bh, face.ch)
    return max(low, middle - spread), min(high, middle + spread)


@kernel
def _sort_by_top(cells: Records, entries: Records) -> None:
    cells[len(cells) - 1].top = -math.inf
    for cell in range(len(cells) - 1):
        start, end = cells[cell].start, cells[cell + 1].start
        for unsorted in range(start + 1, end):
            face, bottom, top = entries[unsorted].face, entries[unsorted].bottom, entries[unsorted].top
            i = unsorted
            while i > start and entries[i - 1].top < top:
                entries[i] = entries[i - 1]
                i -= 1
            entries[i].face, entries[i].bottom, entries[i].top = face, bottom, top
        cells[cell].top = entries[start].top if start < end else -math.inf
