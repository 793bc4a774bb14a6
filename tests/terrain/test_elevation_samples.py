"""Real elevation files. The extremes are those that the folder's SOURCE.txt records, in metres."""

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from pytest import approx
from rasterio.merge import merge

from tests.support.elevation import at_degrees, dem_of, files_of

EXTREMES = {
    "CONVERTED_glo30_fairbanks_cog.tif": (127.0, 162.93),
    "CONVERTED_guinea_nan_holes.tif": (-4929.5, 1601),
    "CONVERTED_hawaii_scaled_km.tif": (-5784, 2804),
    "CONVERTED_srtm_int16_voids.tif": (-11, 2064),
    "etopo1_world_1deg.tif": (-9200, 5855),
    "etopo5_bermuda.nc": (-5475, -89),
    "etopo5_hawaii_scaled_km.nc": (-5784, 2804),
    "feet_albers_mississippi.tif": (99.88 * 0.3048, 152.73 * 0.3048),
    "gebco2014_hebrides.tif": (-1699, 781),
    "glo30_fairbanks_point.tif": (127.0, 162.93),
    "glo30_los_angeles_0.tif": (78.45, 421.55),
    "glo30_los_angeles_1.tif": (40.52, 421.76),
    "glo30_los_angeles_2.tif": (80.5, 335.57),
    "glo30_los_angeles_3.tif": (60.28, 385.91),
    "laea_eudem_iberia_coarse.tif": (-0.09, 2006.45),
    "srtm15_guinea_nan_holes.nc": (-4929.5, 1601),
    "srtm_colorado.asc": (2186, 3345),
    "utm11_big_tujunga_srtm.tif": (315, 2295),
}


def centres(transform, shape, crs):
    """Of every pixel, as longitudes and latitudes."""
    rows, columns = np.indices(shape).reshape(2, -1) + 0.5
    return pyproj.Transformer.from_crs(crs or 4326, 4326, always_xy=True).transform(
        *transform @ (columns, rows)
    )


def test_every_sample_is_listed(shared):
    assert {path.name for path in shared("formats/dem").iterdir() if files_of(path)} == set(EXTREMES)


@pytest.mark.parametrize("name", EXTREMES)
def test_a_sample_has_the_right_heights_in_the_right_places(shared, caplog, name):
    path, is_feet = shared(f"formats/dem/{name}"), name.startswith("feet")
    with rasterio.open(path) as raster:
        band = raster.read(1, masked=True).ravel()
        longitude, latitude = centres(raster.transform, raster.shape, raster.crs)
    on_map = (abs(latitude) < 85) & (abs(longitude) != 180)
    band, points = band[on_map], at_degrees(latitude=latitude[on_map], longitude=longitude[on_map])
    dem = dem_of(path, unit="ft" if is_feet else None)
    heights, measured = dem.heights(points), ~np.ma.getmaskarray(band)
    assert np.abs(heights[measured] - band.data[measured] * (0.3048 if is_feet else 1)).max() < 0.01
    assert (heights.min(), heights.max()) == approx(EXTREMES[name], abs=0.02)
    shapely.prepare(dem.footprint)
    assert shapely.contains_xy(dem.footprint, *points.T).all()
    assert caplog.messages == []


def test_untagged_feet_get_a_message_naming_the_option(shared, caplog):
    files_of(shared("formats/dem/feet_albers_mississippi.tif"))
    assert "feet_albers_mississippi.tif" in caplog.text and "--dem-unit ft" in caplog.text


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_four_tiles_meet_as_one_raster(shared):
    paths = sorted(shared("formats/dem").glob("glo30_los_angeles_*"))
    (whole,), transform = merge(paths)
    longitude, latitude = centres(
        transform @ transform.translation(0.5, 0.5), np.subtract(whole.shape, 1), None
    )
    between = (whole[:-1, :-1] + whole[1:, :-1] + whole[:-1, 1:] + whole[1:, 1:]).ravel() / 4
    heights = dem_of(*paths).heights(at_degrees(latitude=latitude, longitude=longitude), smooth=False)
    assert np.abs(heights - between).max() < 0.01
