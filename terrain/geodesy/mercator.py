"""Web-Mercator map coordinates (EPSG:3857), and the grid of cells in a tile.

Features and tiles are built in map units. One map unit is `ground_scale` metres on the ground.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import mercantile
import numpy as np
from numpy.typing import ArrayLike

from terrain.arrays import Bools, Bounds, Floats
from terrain.layout import CELLS, MAX_LATITUDE, PHYSICS_ZOOM

RADIUS = 6378137.0
HALF_WORLD = math.pi * RADIUS
ECCENTRICITY_SQUARED = 0.00669437999014


def to_map(*, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """Map points, as an array whose last axis is (x, y)."""
    phi = np.radians(np.clip(np.asarray(latitude, float), -MAX_LATITUDE, MAX_LATITUDE))
    angles: Floats = np.stack([np.radians(np.asarray(longitude, float)), np.arcsinh(np.tan(phi))], axis=-1)
    return RADIUS * angles


def to_degrees(points: Floats) -> Floats:
    """(longitude, latitude) pairs, in GeoJSON's order."""
    y = points[..., 1] / RADIUS
    degrees: Floats = np.stack(
        [points[..., 0] / HALF_WORLD * 180.0, np.degrees(np.arctan(np.sinh(y)))], axis=-1
    )
    return degrees


def from_degrees(pairs: Floats) -> Floats:
    """The inverse of `to_degrees`."""
    return to_map(latitude=pairs[..., 1], longitude=pairs[..., 0])


def ground_scale(y: float) -> float:
    """Metres per map unit, to within the 0.7% by which the map is not conformal."""
    return 1.0 / math.cosh(y / RADIUS)


def ground_scales(points: Floats) -> Floats:
    scales: Floats = 1.0 / np.cosh(points[..., 1] / RADIUS)
    return scales


def ground_vector(point: Floats, vector: Floats) -> tuple[float, float]:
    """A short map vector at `point`, in metres east and north on the ellipsoid."""
    w = 1.0 - ECCENTRICITY_SQUARED * math.tanh(point[1] / RADIUS) ** 2
    scale = ground_scale(point[1]) / math.sqrt(w)
    return float(vector[0] * scale), float(vector[1] * scale * (1.0 - ECCENTRICITY_SQUARED) / w)


def true_heading(point: Floats, vector: Floats) -> float:
    return math.atan2(*ground_vector(point, vector)) % math.tau


def around(point: Floats, metres: float) -> Bounds:
    reach = metres / ground_scale(point[1])
    return point[0] - reach, point[1] - reach, point[0] + reach, point[1] + reach


def to_cells(points: Floats) -> Floats:
    """Map points in cells of the physics zoom, counted from the map's north-west corner."""
    cells: Floats = (points * (1.0, -1.0) + HALF_WORLD) * (CELLS * 2**PHYSICS_ZOOM / (2.0 * HALF_WORLD))
    return cells


def from_cell(u: float, v: float) -> Floats:
    """The inverse of `to_cells`, for one point."""
    across = CELLS * 2**PHYSICS_ZOOM
    return np.array([(2 * (u / across % 1) - 1) * HALF_WORLD, (1 - 2 * v / across) * HALF_WORLD])


@dataclass(frozen=True)
class TileGrid:
    """A tile's square of CELLS × CELLS cells. In cell coordinates u runs east and v south."""

    tile: mercantile.Tile

    @cached_property
    def bounds(self) -> Bounds:
        (west, north), (east, south) = self.from_cells(np.array([(0.0, 0.0), (CELLS, CELLS)])).tolist()
        return west, south, east, north

    @property
    def size(self) -> float:
        return 2.0 * HALF_WORLD / int(2**self.tile.z)

    @property
    def cell(self) -> float:
        return self.size / CELLS

    @property
    def centre(self) -> Floats:
        return self.from_cells(np.full(2, CELLS / 2))

    @cached_property
    def scale(self) -> float:
        return ground_scale(self.centre[1])

    @property
    def is_finest(self) -> bool:
        return bool(self.tile.z >= PHYSICS_ZOOM)

    def padded(self, margin: float) -> Bounds:
        west, south, east, north = self.bounds
        return west - margin, south - margin, east + margin, north + margin

    def to_cells(self, points: Floats) -> Floats:
        cells: Floats = (points - (self.bounds[0], self.bounds[3])) / (self.cell, -self.cell)
        return cells

    def holds(self, points: Floats) -> Bools:
        """Each point is held by just one tile."""
        cells = self.to_cells(points)
        return np.asarray(((cells >= 0) & (cells < CELLS)).all(axis=-1))

    def from_cells(self, cells: Floats) -> Floats:
        # Counted from the map's corner, so that neighbours get the same bits for a shared point.
        absolute = cells + np.array([self.tile.x, self.tile.y]) * CELLS
        points: Floats = (absolute * self.cell - HALF_WORLD) * (1.0, -1.0)
        return points
