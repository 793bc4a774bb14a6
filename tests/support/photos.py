"""An orthophoto of four colours, which meet at a sketch's origin."""

import numpy as np
import pyproj
import rasterio
from affine import Affine

# North is the first row, and west the first column.
QUARTERS = np.array([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (240, 240, 240)]])


def write_photo(sketch, path, reach):
    """In UTM zone 32, with pixels of 2 m."""
    origin = pyproj.Transformer.from_crs(4326, 32632).transform(*sketch.at(0, 0).values())
    transform = Affine(2, 0, origin[0] - reach, 0, -2, origin[1] + reach)
    layout = {"width": reach, "height": reach, "count": 3, "dtype": "uint8"}
    with rasterio.open(path, "w", crs="EPSG:32632", transform=transform, **layout) as raster:
        raster.write(QUARTERS.repeat(reach // 2, 0).repeat(reach // 2, 1).transpose(2, 0, 1))
    return path
