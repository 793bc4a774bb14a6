import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
import shapely
from pytest import approx

from terrain.errors import SourceError
from tests.support.elevation import SCATTER, TO_MAP, dem_of, files_of, hills, on_map
from tests.support.places import Sketch


@pytest.fixture
def sketch(tmp_path):
    return Sketch(tmp_path, latitude=52.6, longitude=-0.6)


@pytest.mark.parametrize(
    ("crs", "pixel"),
    [
        ("EPSG:4326", 1 / 3600),
        ("EPSG:3857", 30),
        ("EPSG:32630", 20),
        ("EPSG:27700", 25),
        ("EPSG:3035", 25),
        ("+proj=tmerc +lat_0=52 +lon_0=1 +ellps=WGS84 +units=us-ft", 70),
    ],
    ids=["degrees", "web mercator", "utm", "another datum", "northing first", "feet"],
)
def test_heights_lie_in_the_right_place_in_any_crs(sketch, crs, pixel):
    dem = dem_of(sketch.write_dem(hills, crs=crs, pixel=pixel), unit="m")
    assert dem.heights(on_map(sketch, *SCATTER)) == approx(hills(*SCATTER), abs=0.01)


def test_a_zipped_ascii_grid_is_read_in_place(sketch):
    rasterio.shutil.copy(sketch.write_dem(hills, crs="EPSG:27700"), sketch.folder / "a.asc", driver="AAIGrid")
    with zipfile.ZipFile(sketch.folder / "grid one.zip", "w") as archive:
        for name in ("a.asc", "a.prj"):
            archive.write(sketch.folder / name, f"data/{name}")
    heights = dem_of(sketch.folder / "grid one.zip").heights(on_map(sketch, *SCATTER))
    assert heights == approx(hills(*SCATTER), abs=0.01)


def test_scale_and_offset_are_applied(sketch):
    path = sketch.write_dem(1234.0)
    with rasterio.open(path, "r+") as raster:
        raster.scales, raster.offsets = [0.1], [50.0]
    assert dem_of(path).heights(on_map(sketch, 0, 0)) == approx([173.4])


@pytest.mark.parametrize("order", [1, -1])
def test_a_mosaic_has_no_seams_between_its_files_or_chunks(sketch, order):
    corners = [(x, y) for x in (-2000, 0) for y in (-2000, 0)][::order]
    files = [
        sketch.write_dem(hills, bounds=(x, y, x + 2000, y + 2000), pixel=10, name=f"{x}_{y}.tif")
        for x, y in corners
    ]
    diagonal = np.arange(-1900, 1900, 1.7)
    dem = dem_of(*files)
    assert dem.heights(on_map(sketch, diagonal, diagonal)) == approx(hills(diagonal, diagonal), abs=0.005)
    assert len(dem.footprint.geoms) == 1


@pytest.mark.parametrize("spacing", [60, 120, 240])
def test_a_coarser_level_keeps_the_land_in_place(sketch, spacing):
    """Averaging leaves a plane as it is, even where the file's size is no multiple of the level's pixel."""
    dem = dem_of(
        sketch.write_dem(lambda east, north: 0.1 * east, bounds=(-2510, -2510, 2500, 2500), pixel=10)
    )
    assert dem.heights(on_map(sketch, *SCATTER), spacing) == approx(0.1 * SCATTER[0], abs=0.01)


def test_the_finest_file_wins_where_two_overlap(sketch):
    fine = sketch.write_dem(20.0, bounds=(-500, -500, 500, 500), pixel=5, name="fine.tif")
    dem = dem_of(sketch.write_dem(10.0, crs="EPSG:4326", pixel=0.001), fine)
    assert dem.heights(on_map(sketch, [0, 490, 700], 0)) == approx([20, 20, 10])


def test_the_footprint_ends_where_the_file_does(sketch):
    dem = dem_of(sketch.write_dem(10.0))
    inside = shapely.contains_xy(dem.footprint, *on_map(sketch, [-2001, -1999, 1999, 2001], 700).T)
    assert inside.tolist() == [False, True, True, False]


def test_beyond_the_file_the_height_is_that_of_its_edge(sketch):
    dem = dem_of(sketch.write_dem(lambda east, north: 500 + 0.1 * east))
    assert dem.heights(on_map(sketch, [-50_000, 2000, 2500], 0)) == approx([300, 700, 700], abs=1.5)


@pytest.mark.parametrize("radius", [60, 1500], ids=["small", "wider than the fill reaches"])
def test_a_void_takes_the_heights_around_it(sketch, radius):
    def holed(east, north):
        return np.where(np.hypot(east, north) < radius, np.nan, 800 + 0.01 * east)

    heights = dem_of(sketch.write_dem(holed, pixel=10)).heights(on_map(sketch, *SCATTER * radius / 1900))
    assert heights == approx(800 + 0.01 * SCATTER[0] * radius / 1900, abs=0.01 * radius)


def test_a_height_in_a_void_does_not_depend_on_what_else_was_asked(sketch):
    path = sketch.write_dem(lambda e, n: np.where(abs(e - 500) < 700, np.nan, hills(e, n)), pixel=10)
    points, other = on_map(sketch, *SCATTER), dem_of(path)
    one_by_one = [other.heights(point[None])[0] for point in points[::-8]]
    assert dem_of(path).heights(points)[::-8] == approx(one_by_one, abs=1e-9)


def test_a_void_is_at_sea_level_only_where_the_map_has_sea(sketch):
    path = sketch.write_dem(lambda east, north: np.where(abs(abs(east) - 1000) < 200, np.nan, 40.0))
    coast = on_map(sketch, 0, 0)[0, 0]
    dem = dem_of(path, is_sea=lambda points: points[:, 0] < coast)
    assert dem.heights(on_map(sketch, [-1000, 1000], 0)) == approx([0, 40])


def test_without_a_map_nodata_of_zero_is_the_sea(sketch):
    path = sketch.write_dem(lambda east, north: np.where(east < 0, np.nan, 40.0), nodata=0.0)
    assert dem_of(path).heights(on_map(sketch, [-100, 100], 0)) == approx([0, 40])


@pytest.mark.parametrize("name", ["dem.tif", "dem.zip"])
@pytest.mark.parametrize("kept", [0, 0.5], ids=["empty", "cut short"])
def test_a_damaged_file_is_named(sketch, name, kept):
    data = sketch.write_dem(hills).read_bytes()
    (sketch.folder / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(SourceError, match=f"cannot read elevation file {name}"):
        files_of(sketch.folder / name)


def test_a_projected_grid_without_a_crs_asks_for_one(tmp_path):
    (tmp_path / "a.asc").write_text(
        "ncols 2\nnrows 1\nxllcorner 480000\nyllcorner 300000\ncellsize 50\n1 2\n"
    )
    with pytest.raises(SourceError, match=r"a\.asc names no coordinate system"):
        files_of(tmp_path / "a.asc")


@pytest.mark.parametrize(
    ("place", "name", "member"),
    [
        ("faroe", "FO_DSM_2017_FOTM_25M_DEFLATE_UInt16.tif", ""),
        ("rutland", "sk90.zip", "/SK90.asc"),
        ("monaco", "N43E007.hgt.zip", "/N43E007.hgt"),
        ("liechtenstein", "N47E009.hgt", ""),
    ],
)
def test_real_files_are_reproduced_at_their_pixel_centres(shared, place, name, member):
    path = shared(f"places/{place}/{name}")
    with rasterio.open(f"/vsizip/{path}{member}" if member else path) as raster:
        band = raster.read(1, masked=True)
        rows, columns = (
            index[:: band.count() // 300][:40] for index in np.nonzero(~np.ma.getmaskarray(band))
        )
        to_degrees = pyproj.Transformer.from_crs(raster.crs, 4326, always_xy=True)
        points = np.column_stack(TO_MAP.transform(*to_degrees.transform(*raster.xy(rows, columns))))
    assert dem_of(path).heights(points) == approx(band.data[rows, columns], abs=0.01)
