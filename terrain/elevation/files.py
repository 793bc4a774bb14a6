"""Opening and checking elevation files."""

import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from terrain.arrays import Floats
from terrain.errors import SourceError

RASTER_SUFFIXES = (".tif", ".tiff", ".hgt", ".asc", ".nc", ".img", ".bil", ".dem", ".dt1", ".dt2")


@dataclass(frozen=True)
class DemFile:
    """One raster's header. `name` is how messages refer to it."""

    name: str
    address: str
    crs: str
    transform: Any
    width: int
    height: int
    nodata: float | None

    def read(self, window: tuple[tuple[int, int], tuple[int, int]], shape: tuple[int, int]) -> Floats:
        """Heights of a window of (rows, columns), averaged down to `shape`, with NaN in voids."""
        try:
            with rasterio.open(self.address) as raster:
                average = rasterio.enums.Resampling.average
                band = raster.read(1, window=window, out_shape=shape, masked=True, resampling=average)
                heights: Floats = (
                    band.astype(np.float32).filled(np.nan) * raster.scales[0] + raster.offsets[0]
                )
                return heights
        except RasterioError as error:
            raise _unreadable(self.name, error) from error


def is_elevation(path: Path) -> bool:
    return path.suffix.lower() in (*RASTER_SUFFIXES, ".zip")


def open_dem_files(path: Path) -> list[DemFile]:
    """The raster at `path`, or those in it if it is a zip archive."""
    if path.suffix.lower() != ".zip":
        return [_open(path.name, str(path))]
    try:
        with zipfile.ZipFile(path) as archive:
            members = [Path(member) for member in sorted(archive.namelist())]
    except (OSError, zipfile.BadZipFile) as error:
        raise _unreadable(path.name, error) from error
    return [
        _open(f"{path.name}/{member.name}", f"/vsizip/{{{path}}}/{member.as_posix()}")
        for member in members
        if member.suffix.lower() in RASTER_SUFFIXES and not member.name.startswith(".")
    ]


def _open(name: str, address: str) -> DemFile:
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.open(address) as raster,
        ):
            if raster.transform.is_identity or not raster.count:
                raise SourceError(f"{name} is not georeferenced, so it cannot be placed on Earth")
            crs = _crs(name, raster)
            file = DemFile(name, address, crs, raster.transform, raster.width, raster.height, raster.nodata)
    except RasterioError as error:
        raise _unreadable(name, error) from error
    # A download that was cut short has a sound header and no last row.
    file.read(((file.height - 1, file.height), (file.width - 1, file.width)), (1, 1))
    return file


def _crs(name: str, raster: Any) -> str:
    if raster.crs:
        return str(raster.crs.to_wkt())
    west, south, east, north = raster.bounds
    if max(abs(west), abs(east)) <= 361 and max(abs(south), abs(north)) <= 91:
        return "EPSG:4326"
    raise SourceError(f"{name} names no coordinate system and is not in degrees: add its .prj file")


def _unreadable(name: str, error: Exception) -> SourceError:
    return SourceError(f"cannot read elevation file {name}: {error.__cause__ or error}")
