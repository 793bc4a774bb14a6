"""The raster that the island is built on, and the curves drawn over it.

Positions are (east, north) in metres from the island's centre. Rasters are square, of any size, cover
the whole region and have their first row in the south.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import contourpy
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw
from scipy import interpolate, ndimage, spatial
from shapely import LineString, Polygon
from shapely.geometry.base import BaseGeometry

Raster = NDArray[Any]
Points = NDArray[Any]

SIZE = 1280
PIXEL = 16.0
EXTENT = SIZE * PIXEL


class Corridor(NamedTuple):
    """The pixels near a line, with each one's distance to it and the index of its nearest point."""

    pixels: tuple[Raster, Raster]
    distance: Raster
    nearest: Raster


def axis(size: int = SIZE) -> Raster:
    """Pixel centres along either side of a raster."""
    return ((np.arange(size) + 0.5) * EXTENT / size - EXTENT / 2).astype(np.float32)


def to_pixels(points: ArrayLike, size: int = SIZE) -> Points:
    """Fractional (column, row) of positions."""
    return np.asarray((np.asarray(points) / EXTENT + 0.5) * size - 0.5)


def sample(raster: Raster, points: ArrayLike) -> Raster:
    """Bilinear values at positions."""
    columns, rows = to_pixels(np.reshape(points, (-1, 2)), len(raster)).T
    return np.asarray(ndimage.map_coordinates(raster, [rows, columns], order=1, mode="nearest"))


def resize(raster: Raster, size: int = SIZE) -> Raster:
    image = Image.fromarray(raster.astype(np.float32))
    return np.array(image.resize((size, size), Image.Resampling.BICUBIC))


def blur(raster: Raster, metres: float) -> Raster:
    return np.asarray(ndimage.gaussian_filter(raster.astype(np.float32), metres * len(raster) / EXTENT))


def ramp(value: Raster, start: float, end: float) -> Raster:
    """Smoothstep from 0 at `start` to 1 at `end`, which may be the lower of the two."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def mix(low: Raster | float, high: Raster | float, weight: Raster) -> Raster:
    return np.asarray(low + (high - low) * weight)


def noise(rng: np.random.Generator, longest: float, shortest: float, size: int = SIZE) -> Raster:
    """Fractal noise of unit variance, with features between two sizes in metres."""
    cells, amplitude = round(EXTENT / longest), 1.0
    total = rng.standard_normal((cells, cells))
    while EXTENT / (2 * cells) >= shortest:
        cells, amplitude = 2 * cells, 0.58 * amplitude
        total = resize(total, cells) + amplitude * rng.standard_normal((cells, cells))
    return resize((total - total.mean()) / total.std(), size)


def distance_to(shape: BaseGeometry, size: int) -> Raster:
    """Distance to a shape, for the broad fields that a coarse raster can hold."""
    return np.asarray(shapely.distance(shape, shapely.points(*np.meshgrid(axis(size), axis(size)))))


def rasterize(shape: BaseGeometry, size: int = SIZE) -> Raster:
    """True at the pixels that a shape's outer rings cover or touch."""
    image = Image.new("1", (size, size))
    for part in polygons(shape):
        corners = np.rint(to_pixels(part.exterior.coords, size))
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=1)
    return np.array(image)


def depth_inside(mask: Raster) -> Raster:
    """Signed distance to a mask's edge, positive within it."""
    inside, outside = (np.asarray(ndimage.distance_transform_edt(side)) for side in (mask, ~mask))
    return blur(np.where(mask, inside - 0.5, 0.5 - outside) * EXTENT / len(mask), EXTENT / len(mask))


def corridor(points: Points, reach: float) -> Corridor:
    """The pixels within `reach` of a closely sampled line."""
    rows, columns = np.nonzero(rasterize(LineString(points).simplify(2).buffer(reach + PIXEL)))
    distance, nearest = spatial.KDTree(points).query(np.column_stack([axis()[columns], axis()[rows]]))
    return Corridor((rows, columns), np.asarray(distance), np.asarray(nearest))


def outlines(score: Raster, smallest: float, tolerance: float) -> list[Polygon]:
    """The areas where a raster is positive, less any area or hole under `smallest` square metres."""
    along = axis(len(score))
    tracer = contourpy.contour_generator(along, along, score, fill_type="OuterOffset")
    traced: Any = tracer.filled(0, np.inf)
    areas = []
    for points, offsets in zip(*traced, strict=True):
        rings = [ring for ring in np.split(points, offsets[1:-1]) if _ring_area(ring) > smallest]
        if rings:
            area = Polygon(rings[0], rings[1:]).simplify(tolerance)
            areas += polygons(area if area.is_valid else area.buffer(0))
    return areas


def _ring_area(ring: Points) -> float:
    return float(abs(ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1])) / 2


def polygons(shape: BaseGeometry, smallest: float = 0) -> list[Polygon]:
    return [part for part in shapely.get_parts(shape) if isinstance(part, Polygon) and part.area > smallest]


def stations(points: Points) -> Raster:
    """Distance along a line at each of its points."""
    return np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])


def resample(points: Points, spacing: float) -> Points:
    along = stations(points)
    even = np.linspace(0, along[-1], round(along[-1] / spacing) + 1)
    return np.column_stack([np.interp(even, along, values) for values in points.T])


def spline(controls: Points | Sequence[Any], spacing: float) -> Points:
    """Evenly spaced points on a smooth curve through control points."""
    points = np.asarray(controls, dtype=float)
    knots = stations(points)
    curve = interpolate.CubicSpline(knots, points, bc_type="natural")
    return resample(curve(np.linspace(0, knots[-1], round(4 * knots[-1] / spacing))), spacing)
