"""Writing rasters with quirks, and asking a DEM for heights."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyproj
import rasterio

from terrain.elevation.dem import Dem
from terrain.sources.omissions import Omissions
from terrain.sources.rasters.files import open_dem_files

_CACHE = TemporaryDirectory()
TO_MAP = pyproj.Transformer.from_crs(4326, 3857, always_xy=True)
SCATTER = np.random.default_rng(1).uniform(-1900, 1900, (2, 400))


def hills(east, north):
    return 300 + 0.04 * east - 0.02 * north + 30 * np.sin(east / 300) * np.cos(north / 400)


def at_degrees(*, latitude, longitude):
    return np.column_stack(TO_MAP.transform(*np.broadcast_arrays(np.atleast_1d(longitude), latitude)))


def on_map(sketch, east, north):
    return at_degrees(**sketch.at(*np.broadcast_arrays(np.atleast_1d(east), north)))


def files_of(path, **options):
    return open_dem_files(path, Path(_CACHE.name), Omissions(), **options)


def dem_of(*paths, is_sea=None, backdrop=None, **options):
    return Dem(
        [file for path in paths for file in files_of(path, **options)], is_sea, *filter(None, [backdrop])
    )


def write_raster(path, values, transform=None, crs="EPSG:4326", driver="GTiff", **options):
    """`values` are by row and column, or by band, row and column."""
    bands = values.reshape(-1, *values.shape[-2:])
    layout = dict(zip(("count", "height", "width"), bands.shape, strict=True), dtype=bands.dtype)
    with rasterio.open(path, "w", driver, crs=crs, transform=transform, **layout, **options) as raster:
        raster.write(bands)
    return path
