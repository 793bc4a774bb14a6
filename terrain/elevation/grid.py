"""Rasters that share one pixel grid: where its pixels lie on the map, and what was measured in them."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import pyproj
import shapely
from shapely.affinity import translate

from terrain.arrays import Floats, Geometry, lattice
from terrain.errors import SourceError
from terrain.geodesy.mercator import HALF_WORLD, from_degrees, to_degrees
from terrain.shapes import area_of, clip_area, polygons_of
from terrain.sources.rasters.files import DemFile
from terrain.sources.rasters.reference import full_turn, is_same_crs, transformer_to

# Grids that are off by less than this many pixels are the same.
_MISFIT = 0.05
# Sides of the footprint bend on the map, so each is cut into this many pieces,
_FOOTPRINT_DETAIL = 4
# or in a projected grid into pieces of this many metres, if those are shorter.
_LONGEST_CHORD = 25_000.0


def pixel_offset(file: DemFile, reference: DemFile) -> tuple[int, int] | None:
    """Where `file` starts in the pixels of `reference`, or None if their grids differ."""
    a, b, column, d, e, row = (~reference.transform @ file.transform)[:6]
    misfit = max(abs(a - 1), abs(b), abs(d), abs(e - 1)) * max(file.width, file.height)
    misfit += abs(column - round(column)) + abs(row - round(row))
    return (round(column), round(row)) if misfit < _MISFIT and is_same_crs(file.crs, reference.crs) else None


class PixelGrid:
    """Positions are (column, row) in the first file. Level k has pixels 2^k times as large."""

    def __init__(self, files: Sequence[DemFile]) -> None:
        self.first = files[0]
        self._files = [(file, pixel_offset(file, self.first) or (0, 0)) for file in files]
        self._to_raster = transformer_to(self.first.crs)
        self._turn = full_turn(pyproj.CRS(self.first.crs))
        boxes = [shapely.box(x, y, x + file.width, y + file.height) for file, (x, y) in self._files]
        self.extent = shapely.union_all(boxes).simplify(0)
        self.corners = np.reshape(self.extent.bounds, (2, 2)).astype(np.int64)
        self.span = float(np.ptp(self.corners, axis=0).max())
        self._middle = (self.first.transform @ tuple(self.corners.mean(axis=0)))[0]
        self._files += self._repeats()

    @cached_property
    def footprint(self) -> Geometry:
        step = self.span / _FOOTPRINT_DETAIL
        if not self._turn:
            step = min(step, _LONGEST_CHORD / self.first.pixel_metres)
        parts = []
        for polygon in polygons_of(self.extent.segmentize(step)):
            shell, *holes = (self._enclosed(ring) for ring in shapely.get_rings(polygon))
            parts.append(shell.difference(shapely.union_all(holes)) if holes else shell)
        if (footprint := area_of(shapely.union_all(parts))).is_empty:
            raise SourceError(f"{self.first.name} lies beyond latitude ±85°, where the map ends")
        return footprint

    @cached_property
    def pixel_size(self) -> float:
        """In map units."""
        return math.sqrt(self.footprint.area / self.extent.area)

    def level_for(self, spacing: float) -> int:
        """The coarsest level whose pixels are no larger than `spacing`."""
        return max(0, math.floor(math.log2(max(spacing, 1e-9) / self.pixel_size)))

    def to_pixels(self, points: Floats) -> Floats:
        x, y = self._to_raster.transform(*to_degrees(points).T)
        with np.errstate(invalid="ignore"):
            if self._turn:
                x = x - self._turn * np.round((x - self._middle) / self._turn)
            pixels: Floats = np.column_stack(~self.first.transform @ (x, y))
        return np.nan_to_num(pixels, posinf=0.0, neginf=0.0)

    def to_map(self, pixels: Floats) -> Floats:
        degrees = np.nan_to_num(self._to_degrees(pixels), posinf=0.0, neginf=0.0)
        degrees[:, 0] -= 360 * np.round(degrees[:, 0] / 360)
        return from_degrees(degrees)

    def measured(self, level: int, across: range, down: range) -> Floats:
        """Heights of a window at some level, with NaN in voids and beyond the files."""
        heights = np.full((len(down), len(across)), np.nan, np.float32)
        for file, (x, y) in self._files:
            columns = _overlaps(across, x, file.width, 2**level)
            rows = _overlaps(down, y, file.height, 2**level)
            for row, column in product(rows, columns):
                target = heights[row[0], column[0]]
                np.copyto(target, file.read((row[1], column[1]), target.shape), where=np.isnan(target))
        return heights

    def _repeats(self) -> list[tuple[DemFile, tuple[int, int]]]:
        """The files again a turn to the east and west, so that a grid around the world has no seam."""
        transform = self.first.transform
        if not self._turn or transform.b or transform.d:
            return []
        period = self._turn / abs(transform.a)
        if abs(period - round(period)) > _MISFIT:
            return []
        return [(file, (x + side * round(period), y)) for side in (-1, 1) for file, (x, y) in self._files]

    def _to_degrees(self, pixels: Floats) -> Floats:
        x, y = self.first.transform @ (pixels[:, 0], pixels[:, 1])
        if self._turn:
            y = np.clip(y, -self._turn / 4, self._turn / 4)
        return np.column_stack(self._to_raster.transform(x, y, direction="INVERSE"))

    def _enclosed(self, ring: Geometry) -> Geometry:
        """What a ring of pixels encloses on the map, on both sides of the antimeridian."""
        degrees = self._to_degrees(shapely.get_coordinates(ring))
        if not np.isfinite(degrees).all():
            raise SourceError(f"{self.first.name} reaches beyond the Earth: crop it, or check --dem-crs")
        degrees[:, 0] = np.unwrap(degrees[:, 0], period=360)
        if turns := round((degrees[-1, 0] - degrees[0, 0]) / 360):
            # It goes around a pole, which the map draws as a line. More laps put its ends off the map.
            degrees = np.vstack([degrees[:-1] + np.array([360 * turns * lap, 0]) for lap in range(-2, 3)])
            pole = math.copysign(90, degrees[:, 1].mean())
            degrees = np.vstack([degrees, (degrees[-1, 0], pole), (degrees[0, 0], pole)])
        shape = area_of(shapely.make_valid(shapely.Polygon(from_degrees(degrees))))
        world = (-HALF_WORLD, -HALF_WORLD, HALF_WORLD, HALF_WORLD)
        copies = (translate(shape, side * 2 * HALF_WORLD) for side in ((0,) if turns else (-1, 0, 1)))
        return shapely.union_all([clip_area(copy, world) for copy in copies])


def pixel_centres(level: int, across: range, down: range) -> Floats:
    """The position of each pixel in a window at some level, by row and column."""
    centres: Floats = lattice(np.array(across) + 0.5, np.array(down) + 0.5) * 2**level
    return centres.reshape(len(down), len(across), 2)


def _overlaps(window: range, offset: int, length: int, step: int) -> list[tuple[slice, tuple[int, int]]]:
    """Along one axis: the parts of a window at some level that a file covers, and the file's own pixels.

    A pixel that the file only partly fills is a part of its own, or the rest would be stretched to fit.
    """
    first, last = max(window.start, offset // step), min(window.stop, -(-(offset + length) // step))
    cuts = {first, last, -(-offset // step), (offset + length) // step}
    return [
        (
            slice(a - window.start, b - window.start),
            (max(a * step - offset, 0), min(b * step - offset, length)),
        )
        for a, b in pairwise(sorted(cut for cut in cuts if first <= cut <= last))
    ]
