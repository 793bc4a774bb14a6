"""What can be seen from one point, as a raster."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
from affine import Affine
from rasterio.crs import CRS
from rasterio.io import MemoryFile

from earth_view.api.sight import follow
from earth_view.models import GeoPose
from earth_view.worlds.sensors.settings import ViewshedQuery
from earth_view.worlds.world import Setting
from terrain.arrays import Ints
from terrain.errors import RefusedError
from terrain.sampling.rays.sight import CLEAR, NO_SURFACE

NO_DATA = 255
# The EPSG codes of the UTM zones count on from these.
_UTM_NORTH, _UTM_SOUTH = 32600, 32700
# So many cells are worked out together, which bounds the memory.
_BATCH = 2**18


@dataclass(frozen=True)
class Viewshed:
    """A raster in the observer's UTM zone, with north up.

    Attributes:
        visible: Rows of uint8, which are 1 where the target shows and 0 where it is hidden. They are
            `nodata`, 255, beyond the radius and outside the place's data.
        transform, crs: Where it lies, as rasterio takes that.
    """

    visible: Ints
    transform: Affine
    crs: CRS
    nodata: int = NO_DATA

    @property
    def profile(self) -> dict[str, Any]:
        """The arguments with which `rasterio.open` writes it as a GeoTIFF."""
        height, width = self.visible.shape
        layout = {
            "driver": "GTiff",
            "compress": "deflate",
            "dtype": "uint8",
            "count": 1,
            "nodata": self.nodata,
        }
        return layout | {"width": width, "height": height, "crs": self.crs, "transform": self.transform}

    def to_geotiff(self) -> bytes:
        """Return the bytes of a GeoTIFF file."""
        with MemoryFile() as file:
            with file.open(**self.profile) as raster:
                raster.write(self.visible, 1)
            return bytes(file.read())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as a GeoTIFF file."""
        Path(path).write_bytes(self.to_geotiff())


def viewshed(setting: Setting, query: ViewshedQuery) -> Viewshed:
    """Each cell has a line of its own, to its middle."""
    setting.place_data.check_inside(GeoPose(latitude=query.latitude, longitude=query.longitude))
    code = (_UTM_NORTH if query.latitude >= 0 else _UTM_SOUTH) + int((query.longitude + 180) / 6) % 60 + 1
    projection, side, size = pyproj.Proj(code), query.side, query.resolution
    east, north = projection(query.longitude, query.latitude)
    transform = Affine(size, 0, east - side * size / 2, 0, -size, north + side * size / 2)
    steps = (np.arange(side) - side // 2) * size
    cells = np.flatnonzero(np.hypot(steps, steps[:, None]) <= query.radius)
    # Neighbouring lines go together, since they need the same tiles.
    cells = cells[np.argsort(np.arctan2(steps[cells // side], steps[cells % side]), kind="stable")]
    observer = query.latitude, query.longitude, query.height if query.altitude is None else query.altitude
    visible, are_over_top = np.full(side * side, NO_DATA, np.uint8), (query.altitude is None, True)
    for own in np.array_split(cells, math.ceil(len(cells) / _BATCH)):
        longitudes, latitudes = projection(east + steps[own % side], north - steps[own // side], inverse=True)
        targets = np.column_stack([latitudes, longitudes, np.full(len(own), query.target_height)])
        sights = follow(
            setting, np.broadcast_to(observer, targets.shape), targets, query.refraction, are_over_top
        )
        visible[own] = np.where(sights["what"] == NO_SURFACE, NO_DATA, sights["what"] == CLEAR)
        if (sights["distance"] == 0).any():
            raise RefusedError(f"altitude: {query.altitude} m is under the surface there")
    return Viewshed(visible.reshape(side, side), transform, CRS.from_epsg(code))
