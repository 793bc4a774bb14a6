"""Array types, and operations on arrays of plane vectors."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Bounds: TypeAlias = tuple[float, float, float, float]
# Shapely geometries and NumPy records are only known at run time.
Geometry: TypeAlias = Any
Record: TypeAlias = Any
Records: TypeAlias = Any


def lengths(vectors: Floats) -> Floats:
    result: Floats = np.hypot(vectors[..., 0], vectors[..., 1])
    return result


def distances_along(points: Floats) -> Floats:
    """From the start of a line to each of its points, in the plane."""
    return np.append(0.0, np.cumsum(lengths(np.diff(points, axis=0))))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def leftward(vectors: Floats) -> Floats:
    """Turn (east, north) vectors a quarter to the left."""
    return np.stack([-vectors[..., 1], vectors[..., 0]], axis=-1)


def smoothstep(low: float, high: float, values: Floats) -> Floats:
    t: Floats = np.clip((values - low) / (high - low), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


def lattice(xs: Floats, ys: Floats) -> Floats:
    """Every (x, y) pair, row by row."""
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


def bounds_of(points: Floats, margin: float) -> Bounds:
    (west, south), (east, north) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return west, south, east, north


def repeat_ranges(counts: Ints) -> tuple[Ints, Ints]:
    """Expand item i into counts[i] entries; returns each entry's item and its rank within it."""
    items = np.repeat(np.arange(len(counts)), counts)
    return items, np.arange(len(items)) - (np.cumsum(counts) - counts)[items]


def with_heights(points: Floats, heights: Floats | float) -> Floats:
    """Append a third coordinate."""
    return np.concatenate([points, np.broadcast_to(heights, points.shape[:-1])[..., None]], axis=-1)


def quads(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Triangles for quads with corners a, b, c, d: all first halves, then all second halves."""
    return np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])


def closest_on_segments(points: Floats, starts: Floats, ends: Floats) -> Floats:
    spans = ends - starts
    along = ((points - starts) * spans).sum(axis=-1) / np.maximum((spans * spans).sum(axis=-1), 1e-18)
    closest: Floats = starts + spans * np.clip(along, 0.0, 1.0)[..., None]
    return closest
