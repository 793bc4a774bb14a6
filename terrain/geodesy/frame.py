"""The floating local metric frame: +X east, +Y up, +Z south."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyproj

from terrain.arrays import Floats, lattice
from terrain.geodesy.mercator import RADIUS, to_cells
from terrain.kernels.internals import polynomial_pair
from terrain.kernels.jit import kernel

# A stereographic scale is off by (r / 2R)², which reaches 1 cm per km at 40 km.
FRAME_RADIUS = 30_000.0
# In metres, to each side of a point at which a slope of the fit is taken.
_STRIDE = 20.0
# The fit follows pyproj within 0.1 mm over a frame at 85°, where Mercator bends the most.
DEGREE = 6
# Every ground lookup begins with this.
_evaluate: Callable[[Floats, float, float], tuple[float, float]] = polynomial_pair(DEGREE)


class Position(NamedTuple):
    latitude: float
    longitude: float


class Frame:
    """A conformal frame, true to scale at its anchor. Y is the height above sea level."""

    def __init__(self, *, latitude: float, longitude: float) -> None:
        self.anchor = Position(latitude, longitude)
        self._projection = pyproj.Proj(proj="sterea", lat_0=latitude, lon_0=longitude, ellps="WGS84")
        self.cell_fit = self._fit_cells()

    def to_local(self, *, latitude: float, longitude: float) -> tuple[float, float]:
        """(x, z) in metres."""
        east, north = self._projection(longitude, latitude)
        return east, -north

    def to_locals(self, latitudes: Floats, longitudes: Floats) -> tuple[Floats, Floats]:
        east, north = self._projection(longitudes, latitudes)
        return east, -north

    def to_positions(self, x: Floats, z: Floats) -> tuple[Floats, Floats]:
        """(latitudes, longitudes)."""
        longitudes, latitudes = self._projection(x, -z, inverse=True)
        return latitudes, longitudes

    def to_position(self, x: float, z: float) -> Position:
        longitude, latitude = self._projection(x, -z, inverse=True)
        return Position(latitude, longitude)

    def north_offset(self, x: float, z: float) -> float:
        """The true heading of the frame's -Z axis at a point: true heading = frame heading + this."""
        if math.hypot(x, z) < FRAME_RADIUS:
            return _north_offset(self.cell_fit, float(x), float(z))
        latitude, longitude = self.to_position(x, z)
        return math.radians(self._projection.get_factors(longitude, latitude).meridian_convergence)

    def north_offsets(self, x: Floats, z: Floats) -> Floats:
        """Within the frame's radius."""
        offsets = np.empty(len(x))
        _north_offsets(self.cell_fit, np.ascontiguousarray(x), np.ascontiguousarray(z), offsets)
        return offsets

    def _fit_cells(self) -> Floats:
        """Polynomials from (x, z) to cells of the physics zoom, for kernels, which cannot call pyproj."""
        nodes = np.polynomial.chebyshev.chebpts1(2 * DEGREE)
        x, z = lattice(nodes, nodes).T
        longitude, latitude = self._projection(x * FRAME_RADIUS, -z * FRAME_RADIUS, inverse=True)
        # Unwrapped and unclipped, so the fit stays smooth over the antimeridian and the map's top edge.
        longitude = self.anchor.longitude + (longitude - self.anchor.longitude + 180.0) % 360.0 - 180.0
        angles = np.column_stack([np.radians(longitude), np.arcsinh(np.tan(np.radians(latitude)))])
        cells = to_cells(RADIUS * angles)
        powers = [(i, j) for i in range(DEGREE + 1) for j in range(DEGREE + 1 - i)]
        terms = np.column_stack([x**i * z**j for i, j in powers])
        middle = cells.mean(axis=0)
        fit = np.zeros((DEGREE + 1, DEGREE + 1, 2))
        fit[tuple(np.transpose(powers))] = np.linalg.lstsq(terms, cells - middle)[0]
        fit[0, 0] += middle
        return fit


@kernel
def frame_to_cells(fit: Floats, x: float, z: float) -> tuple[float, float]:
    """By `Frame.cell_fit`."""
    return _evaluate(fit, x * (1.0 / FRAME_RADIUS), z * (1.0 / FRAME_RADIUS))


@kernel
def move_to_cells(fit: Floats, points: Floats) -> None:
    """`frame_to_cells` on rows of (x, z), in place."""
    for i in range(len(points)):
        points[i, 0], points[i, 1] = frame_to_cells(fit, points[i, 0], points[i, 1])


@kernel
def _north_offset(fit: Floats, x: float, z: float) -> float:
    """The frame is conformal, so true east is the way in which the map's first coordinate rises fastest."""
    along_x = frame_to_cells(fit, x + _STRIDE, z)[0] - frame_to_cells(fit, x - _STRIDE, z)[0]
    along_z = frame_to_cells(fit, x, z + _STRIDE)[0] - frame_to_cells(fit, x, z - _STRIDE)[0]
    return math.atan2(-along_z, along_x)


@kernel
def _north_offsets(fit: Floats, x: Floats, z: Floats, offsets: Floats) -> None:
    for i in range(len(x)):
        offsets[i] = _north_offset(fit, x[i], z[i])


@kernel
def most_cells(fit: Floats, metres: float) -> float:
    """That a distance spans anywhere in the frame, across which the map's scale changes by 7% at 85°."""
    return float(fit[1, 0, 0] * metres * (1.1 / FRAME_RADIUS))


def metre_cells() -> Floats:
    """The fit of a flat world, whose cells are its own metres."""
    fit = np.zeros((DEGREE + 1, DEGREE + 1, 2))
    fit[1, 0, 0] = fit[0, 1, 1] = FRAME_RADIUS
    return fit


class FrameShift(NamedTuple):
    """How things at one point carry over from one frame to the next."""

    x: float
    z: float
    turn: float
    """Added to a frame heading."""

    @classmethod
    def between(cls, old: Frame, new: Frame, x: float, z: float) -> "FrameShift":
        position = old.to_position(x, z)
        new_x, new_z = new.to_local(latitude=position.latitude, longitude=position.longitude)
        return cls(new_x, new_z, old.north_offset(x, z) - new.north_offset(new_x, new_z))


@kernel
def turn_clockwise(x: float, z: float, angle: float) -> tuple[float, float]:
    """Turn a horizontal vector, as seen from above."""
    cos, sin = math.cos(angle), math.sin(angle)
    return x * cos - z * sin, x * sin + z * cos
