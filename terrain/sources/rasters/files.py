"""Opening, checking and reading elevation files."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning

from terrain.arrays import Floats
from terrain.elevation.spikes import SPIKE_REACH, without_spikes
from terrain.errors import InvalidInputError, SourceError
from terrain.geodesy.geoid import geoid_heights
from terrain.sources.omissions import Omissions
from terrain.sources.rasters.formats import FoundRaster, RasterFinder, is_picture, open_raster
from terrain.sources.rasters.openers import Opener
from terrain.sources.rasters.reference import (
    HeightUnit,
    is_ellipsoidal,
    metres_per_unit,
    parse_crs,
    place_raster,
    positive_direction,
    transformer_to,
)
from terrain.sources.versions import FileVersion

Window: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

# Stored values that mean a void by custom, also in files that do not say so.
_SENTINELS = (-9999, -32767, -32768, -99999, 32767, 65535)
# In metres. No ground is this far from sea level, so any other sentinel is caught too.
_FARTHEST = 12_000.0
_HIGHEST_SUMMIT = 8_850.0
# Pixels that are read at once, which bounds the memory for a coarse view of a large file.
_STRIP = 2_000_000
# The side of the patch whose heights are checked on opening.
_PATCH = 64


@dataclass(frozen=True)
class DemFile:
    """One raster's header. `name` is how messages refer to it."""

    name: str
    address: str = field(repr=False)
    """It may lie in the cache, which is no part of what the place is."""
    crs: str
    transform: Any
    width: int
    height: int
    is_zero_void: bool
    pixel_metres: float
    scale: float
    offset: float
    """A height in metres is the stored value times `scale`, plus this."""
    is_ellipsoidal: bool
    positive: str | None
    """`up` or `down`, if the file says which way its numbers count."""
    is_plain_byte: bool
    """Eight bits with no unit or scale, as a shade or a mask has, and a low island too."""
    versions: tuple[FileVersion, ...]
    opener: Opener | None = field(default=None, repr=False, compare=False)
    lies_under: float = 0.0
    """It gives way to rasters with pixels of up to so many metres, though its own are finer."""

    def read(self, window: Window, shape: tuple[int, int]) -> Floats:
        """Heights of a window of (rows, columns), with NaN in voids, averaged down to `shape`.

        Each side of the window is a whole multiple of the shape's.
        """
        try:
            heights = self._averaged(window, shape)
        finally:
            for version in self.versions:
                version.check()
        return heights - self._sea_levels(window, shape) if self.is_ellipsoidal else heights

    def _sea_levels(self, window: Window, shape: tuple[int, int]) -> Floats:
        rows, columns = (
            first + (np.arange(count) + 0.5) * (end - first) / count
            for (first, end), count in zip(window, shape, strict=True)
        )
        x, y = self.transform @ tuple(np.meshgrid(columns, rows))
        degrees = transformer_to(self.crs).transform(x, y, direction="INVERSE")
        longitude, latitude = np.nan_to_num(degrees, posinf=0.0, neginf=0.0)
        return geoid_heights(latitude=latitude, longitude=longitude).astype(np.float32)

    def _averaged(self, window: Window, shape: tuple[int, int]) -> Floats:
        (top, bottom), (left, right) = window
        down, across = (bottom - top) // shape[0], (right - left) // shape[1]
        with open_raster(FoundRaster(self.name, self.address), self.opener) as raster:
            if max(down, across) >= min(raster.overviews(1), default=np.inf):
                band = raster.read(
                    1, window=window, out_shape=shape, masked=True, resampling=Resampling.average
                )
                return without_spikes(self._metres(band), self.pixel_metres * max(down, across))
            # GDAL would average undeclared voids and spikes into the ground around them.
            totals, counts = np.zeros((2, *shape))
            step = max(1, _STRIP // (right - left))
            for start in range(top, bottom, step):
                rows = np.arange(start, min(start + step, bottom))
                heights = self._cleaned(raster, ((start, start + len(rows)), (left, right)))
                blocks = heights.reshape(len(rows), shape[1], across)
                np.add.at(totals, (rows - top) // down, np.nansum(blocks, axis=2, dtype=np.float64))
                np.add.at(counts, (rows - top) // down, across - np.isnan(blocks).sum(axis=2, dtype=float))
        return np.asarray(totals / np.where(counts > 0, counts, np.nan), np.float32)

    def _cleaned(self, raster: Any, window: Window) -> Floats:
        """Read with a margin, so that what counts as a spike does not depend on the window."""
        (top, bottom), (left, right) = window
        y, x = max(top - SPIKE_REACH, 0), max(left - SPIKE_REACH, 0)
        wider = (y, min(bottom + SPIKE_REACH, self.height)), (x, min(right + SPIKE_REACH, self.width))
        heights = without_spikes(self._metres(raster.read(1, window=wider, masked=True)), self.pixel_metres)
        return heights[top - y : bottom - y, left - x : right - x]

    def _metres(self, band: Any) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            stored = band.data.astype(np.float32)
            heights: Floats = stored * self.scale + self.offset
        heights[band.mask | np.isin(stored, _SENTINELS) | (np.abs(heights) > _FARTHEST)] = np.nan
        return heights


def open_dem_files(
    path: Path,
    cache: Path,
    omissions: Omissions,
    *,
    name: str | None = None,
    unit: HeightUnit | None = None,
    crs: str | None = None,
) -> list[DemFile]:
    """The raster at `path`, or those in it if it is a zip archive, or none if it holds no heights.

    `unit` and `crs` stand in where a file does not name its own.
    """
    own = FileVersion.of(path)
    files = []
    for found in RasterFinder(path, name or path.name, cache, omissions).find():
        try:
            files.append(
                _open(found, None, unit, crs, (own, *sorted({*map(FileVersion.of, found.parts)} - {own})))
            )
        except SourceError as error:
            if found.is_sure:
                raise
            omissions.add(found.name, str(error).replace(found.name, "it"))
    for file in files:
        # A download that was cut short has a sound header and no last row.
        file.read(((file.height - 1, file.height), (file.width - 1, file.width)), (1, 1))
    return files


def open_remote_dem(
    name: str, opener: Opener, *, unit: HeightUnit | None = None, crs: str | None = None
) -> DemFile:
    """A GeoTIFF that is read only through `opener`, which is given `name` as its path."""
    return _open(FoundRaster(name, name), opener, unit, crs, ())


def _open(
    found: FoundRaster,
    opener: Opener | None,
    unit: HeightUnit | None,
    crs: str | None,
    versions: tuple[FileVersion, ...],
) -> DemFile:
    if unit not in (None, "m", "ft"):
        raise InvalidInputError(f"--dem-unit is m or ft, not {unit}")
    name, given_crs = found.name, None if crs is None else parse_crs(crs)
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        open_raster(found, opener) as raster,
    ):
        if is_picture(raster):
            raise SourceError(f"{name} is a picture, not elevation")
        placement = place_raster(name, raster, given_crs)
        metres = metres_per_unit(name, raster, placement.crs, unit)
        is_byte = raster.dtypes[0] in ("uint8", "int8")
        file = DemFile(
            name=name,
            address=found.address,
            crs=placement.crs.to_2d().to_wkt(),
            transform=placement.transform,
            width=raster.width,
            height=raster.height,
            is_zero_void=raster.nodata == 0,
            pixel_metres=placement.pixel_metres,
            scale=raster.scales[0] * metres,
            offset=raster.offsets[0] * metres,
            is_ellipsoidal=is_ellipsoidal(raster, placement.crs),
            positive=positive_direction(raster, placement.crs),
            is_plain_byte=is_byte and raster.scales[0] == 1 and not raster.units[0],
            versions=versions,
            opener=opener,
        )
        _check_heights(file, raster)
    return file


def _check_heights(file: DemFile, raster: Any) -> None:
    window = tuple((max((n - _PATCH) // 2, 0), min((n + _PATCH) // 2, n)) for n in (file.height, file.width))
    stored = raster.read(1, window=window, masked=True).compressed().astype(np.float64)
    # Larger values are sentinels in any unit.
    stored = stored[(np.abs(stored) < 1000 * _FARTHEST) & ~np.isin(stored, _SENTINELS)]
    # A patch of one value may be an unusual sentinel too.
    if (
        len(np.unique(stored)) > 1
        and (height := np.median(stored) * file.scale + file.offset) > _HIGHEST_SUMMIT
    ):
        raise SourceError(
            f"{file.name} has ground at {height:.0f} m, above any summit: for feet give --dem-unit ft"
        )
