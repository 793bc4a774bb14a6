"""The one-degree files of the Copernicus GLO-30 elevation model."""

import math
import warnings
from pathlib import Path
from typing import NamedTuple

import rasterio
import shapely
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from earth_view.places.download.transfer import Download, probe
from terrain.arrays import Geometry
from terrain.errors import SourceError
from terrain.sources.remote.fetch import Fetcher, host_of

_PREFIX = "Copernicus_DSM_COG_10_"


class Square(NamedTuple):
    """Named for its south-west corner."""

    south: int
    west: int

    @property
    def name(self) -> str:
        latitude = f"{'S' if self.south < 0 else 'N'}{abs(self.south):02d}"
        longitude = f"{'W' if self.west < 0 else 'E'}{abs(self.west):03d}"
        return f"{_PREFIX}{latitude}_00_{longitude}_00_DEM"


def squares_under(outline: Geometry) -> list[Square]:
    """Those that share more than an edge with an outline in degrees."""
    if outline.is_empty:
        return []
    west, south, east, north = outline.bounds
    shapely.prepare(outline)
    return sorted(
        {
            Square(y, (x + 180) % 360 - 180)
            for y in range(max(math.floor(south), -90), min(math.ceil(north), 90))
            for x in range(math.floor(west), math.ceil(east))
            if outline.intersects(box := shapely.box(x, y, x + 1, y + 1)) and not outline.touches(box)
        }
    )


class Bucket:
    """Its list of files tells open sea from a file that has gone missing. A mirror may have no list."""

    def __init__(self, fetcher: Fetcher, base: str) -> None:
        self._fetcher, self._base = fetcher, base
        body = fetcher.download(f"{base}/tileList.txt", _names)
        self._listed = None if body is None else _names(body)

    def may_have(self, square: Square) -> bool:
        return self._listed is None or square.name in self._listed

    def find(self, square: Square) -> Download | None:
        file = probe(self._fetcher, f"{self._base}/{square.name}/{square.name}.tif")
        if file is None and self._listed is not None:
            raise SourceError(f"{host_of(self._base)} lists {square.name}, but has no such file")
        return file


def check_square(square: Square, path: Path) -> None:
    """Raises `ValueError` unless the raster lies on its square, and every block of it can be decoded."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.open(path, driver="GTiff") as raster,
        ):
            west, south, east, north = raster.bounds
            if (math.floor((south + north) / 2), math.floor((west + east) / 2)) != square:
                raise ValueError("it shows another part of the Earth")
            for _, window in raster.block_windows(1):
                raster.read(1, window=window)
    except RasterioError:
        raise ValueError("it is not a whole GeoTIFF") from None


def _names(body: bytes) -> frozenset[str]:
    names = frozenset(body.decode().split())
    if not any(name.startswith(_PREFIX) for name in names):
        raise ValueError("not a list of GLO-30 files")
    return names
