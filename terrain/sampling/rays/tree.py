"""A tree of boxes about a tile's faces, which finds those near a plane. Its root comes first."""

import numpy as np

from terrain.arrays import Ints, Records
from terrain.layout import CELLS
from terrain.sampling.rays.tiles import BOUND

# Faces are ordered along Morton's curve through a grid with 2 to this power along a side.
_BITS = 8
# The nodes of each level have the same code but for so many bits. The last are the ground's cells.
_LEVELS = 16, 12, 8, 4
# Within one of those, a leaf has up to so many faces, which are in one band of so many metres or taller.
_LEAF, _BAND = 8, 4.0
# Makes up for rounding the boxes, in cells and in metres.
_SLACK = 1e-3


def bounding_tree(faces: Records) -> tuple[Records, Records]:
    """Return the faces in the order of the leaves, and the nodes."""
    if not len(faces):
        return faces, np.array([(0, 0, 0, 0, 0, 0, 1, 0, 0)], BOUND)
    axes = ("au", "bu", "cu"), ("av", "bv", "cv"), ("ah", "bh", "ch", "foot_a", "foot_b")
    low, high = (
        np.column_stack([extreme.reduce([faces[name] for name in names]) for names in axes])
        for extreme in (np.minimum, np.maximum)
    )
    middles = (low + high) / 2
    columns, rows = (middles[:, :2] * (2**_BITS / CELLS)).clip(0, 2**_BITS - 1).astype(np.int64).T
    codes = _spread(columns) | _spread(rows) << 1
    bands = np.where(high[:, 2] - low[:, 2] > _BAND, 0, (middles[:, 2] // _BAND).astype(np.int64) % 255 + 1)
    groups = codes >> _LEVELS[-1] << 8 | bands
    order = np.argsort(groups << 2 * _BITS | codes, kind="stable")
    codes, low, high = codes[order], low[order], high[order]
    starts = _starts(groups[order])
    ranks = np.arange(len(faces)) - starts.repeat(np.diff(starts, append=len(faces)))
    levels = [*(_starts(codes >> bits) for bits in _LEVELS), np.flatnonzero(ranks % _LEAF == 0)]
    nodes = np.concatenate([_nodes(firsts, low, high) for firsts in levels])
    is_leaf = np.arange(len(nodes)) >= len(nodes) - len(levels[-1])
    ends = nodes["first"] + nodes["count"]
    nodes["after"], nodes["count"] = np.searchsorted(np.sort(nodes["first"]), ends), nodes["count"] * is_leaf
    return faces.take(order), nodes.take(np.argsort(nodes["first"], kind="stable"))


def _spread(numbers: Ints) -> Ints:
    """With a zero after each bit."""
    every = np.arange(2**_BITS)
    return np.asarray(sum((every >> bit & 1) << 2 * bit for bit in range(_BITS)))[numbers]


def _starts(keys: Ints) -> Ints:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def _nodes(firsts: Ints, low: Records, high: Records) -> Records:
    nodes = np.zeros(len(firsts), BOUND)
    nodes["first"], nodes["count"] = firsts, np.diff(firsts, append=len(low))
    low, high = np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)
    nodes["u"], nodes["v"], nodes["h"] = ((low + high) / 2).T
    nodes["half_u"], nodes["half_v"], nodes["half_h"] = ((high - low) / 2 + _SLACK).T
    return nodes
