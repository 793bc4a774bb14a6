"""Which files are elevation, and what their numbers mean."""

import gzip
import zipfile

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from PIL import Image
from pytest import approx

from terrain.errors import InvalidInputError, SourceError
from tests.support.elevation import SCATTER, at_degrees, dem_of, files_of, hills, on_map, write_raster
from tests.support.places import Sketch

# Ten by ten pixels with their middle at 47.05° N, 8.05° E.
SMALL = Affine(0.01, 0, 8.0, 0, -0.01, 47.1)
MIDDLE = at_degrees(latitude=47.05, longitude=8.05)


@pytest.fixture
def sketch(tmp_path):
    return Sketch(tmp_path / "Höhen & côtes #1")


def level(height):
    return np.full((10, 10), height, np.float32)


@pytest.mark.parametrize(
    ("driver", "name"),
    [
        *(
            ("GTiff", "A B.TIF"),
            ("GTiff", "download"),
            ("HFA", "a.img"),
            ("EHdr", "a.bil"),
            ("ENVI", "a.bin"),
        ),
        *(
            ("AAIGrid", "a.txt"),
            ("netCDF", "a.nc"),
            ("GS7BG", "a.grd"),
            ("SAGA", "a.sdat"),
            ("GPKG", "a.gpkg"),
        ),
        *(("ERS", "a.ers"), ("RST", "a.rst"), ("XYZ", "a.xyz"), ("VRT", "a.vrt"), ("PCIDSK", "a.pix")),
    ],
)
def test_any_format_opens_once_among_its_sidecars(sketch, tmp_path, driver, name):
    source = sketch.write_dem(hills, crs="EPSG:32632", pixel=40).rename(tmp_path / "source.tif")
    rasterio.shutil.copy(source, sketch.folder / name, driver=driver)
    (sketch.folder / name).with_suffix(".log").write_text("made on Tuesday\n" * 20)
    assert [path.name for path in sketch.folder.iterdir() if files_of(path, crs="EPSG:32632")] == [name]
    dem = dem_of(sketch.folder / name, crs="EPSG:32632")
    assert dem.heights(on_map(sketch, *SCATTER)) == approx(hills(*SCATTER), abs=0.05)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_strays_are_not_elevation(sketch):
    folder = sketch.folder
    for name in ("shot.png", "shot.tiff", "shot.jpg", "paper.pdf"):
        Image.new("RGB", (40, 30), "teal").save(folder / name)
    Image.new("I;16", (40, 30), 500).save(folder / "depth.png")
    write_raster(folder / "dem.tif.ovr", level(5))
    (folder / "._dem.tif").write_bytes(b"\0\5\x16\7")
    (folder / "map.osm.pbf.asc").write_text("-----BEGIN PGP SIGNATURE-----\n")
    (folder / "table.txt").write_text("0 0 1\n1 0 2\n0 1 3\n1 1 4\n")
    (folder / "empty").touch()
    with zipfile.ZipFile(folder / "holiday.zip", "w") as archive:
        archive.write(folder / "shot.tiff", "shot.tiff")
        archive.writestr("__MACOSX/._dem.tif", "resource fork")
    assert [path.name for path in folder.iterdir() if files_of(path)] == []


def test_a_damaged_raster_is_no_stray(tmp_path):
    (tmp_path / "a.tif").write_text("<html>Not found</html>")
    with pytest.raises(SourceError, match=r"cannot read elevation file a\.tif"):
        files_of(tmp_path / "a.tif")


def test_a_virtual_raster_may_not_point_at_a_server(tmp_path):
    rasterio.shutil.copy(write_raster(tmp_path / "a.tif", level(1), SMALL), tmp_path / "a.vrt", driver="VRT")
    text = (tmp_path / "a.vrt").read_text()
    (tmp_path / "a.vrt").write_text(text.replace('"1">a.tif', '"0">/vsicurl/file:///a.tif'))
    with pytest.raises(SourceError, match=r"a\.vrt refers to files on a server"):
        files_of(tmp_path / "a.vrt")


def test_rasters_are_found_in_gzip_and_in_a_zip_of_zips(sketch):
    source = write_raster(sketch.folder / "a.tif", level(12), SMALL)
    (sketch.folder / "a.tif.GZ").write_bytes(gzip.compress(source.read_bytes()))
    for name, member in (("inner.zip", "a.tif"), ("OUTER.ZIP", "inner.zip")):
        with zipfile.ZipFile(sketch.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(sketch.folder / member, f"données/{member}")
    for name in ("a.tif.GZ", "OUTER.ZIP"):
        assert dem_of(sketch.folder / name).heights(MIDDLE) == approx([12])


def test_the_heights_are_picked_from_the_variables_of_a_netcdf(tmp_path):
    source = write_raster(tmp_path / "a.tif", np.stack([level(3), level(70)]), SMALL)
    with rasterio.open(source, "r+") as raster:
        raster.update_tags(1, NETCDF_VARNAME="quality")
        raster.update_tags(2, NETCDF_VARNAME="elevation")
    rasterio.shutil.copy(source, tmp_path / "a.nc", driver="netCDF")
    assert dem_of(tmp_path / "a.nc").heights(MIDDLE) == approx([70])


@pytest.mark.parametrize(
    ("tag", "crs", "option", "metres"),
    [
        ("ft", "EPSG:4326", None, 304.8),
        ("US survey foot", "EPSG:4326", None, 304.8006),
        ("Centimeters", "EPSG:4326", None, 10.0),
        ("metres above sea level", "EPSG:4326", "ft", 1000.0),
        (None, "EPSG:4326+6360", None, 304.8006),
        (None, "EPSG:4326+5715", None, -1000.0),
        (None, "EPSG:4326", "ft", 304.8),
        ("elevation", "EPSG:4326", "m", 1000.0),
    ],
)
def test_the_unit_is_the_file_s_or_else_the_option_s(tmp_path, tag, crs, option, metres):
    path = write_raster(tmp_path / "a.tif", level(1000), SMALL, crs)
    if tag:
        with rasterio.open(path, "r+") as raster:
            raster.units = [tag]
    assert dem_of(path, unit=option).heights(MIDDLE) == approx([metres], abs=1e-4)


def test_heights_that_cannot_be_metres_ask_for_the_unit(tmp_path):
    path = write_raster(tmp_path / "a.tif", level(11_000) + np.arange(10, dtype=np.float32), SMALL)
    with pytest.raises(SourceError, match=r"a\.tif .* --dem-unit ft"):
        files_of(path)
    with rasterio.open(path, "r+") as raster:
        raster.units = ["K"]
    with pytest.raises(SourceError, match=r'a\.tif .*"K".* --dem-unit'):
        files_of(path)


@pytest.mark.parametrize(
    ("crs", "options", "warning"),
    [
        ("EPSG:4269", {}, "--dem-unit ft"),
        ("EPSG:4269", {"unit": "m"}, None),
        ("EPSG:4269+5703", {"unit": "ft"}, "--dem-unit does not apply"),
        ("EPSG:4326", {"crs": "EPSG:27700"}, "--dem-crs does not apply"),
        ("EPSG:4326+3855", {}, None),
        ("EPSG:4326", {}, None),
    ],
)
def test_doubtful_heights_are_warned_of(tmp_path, caplog, crs, options, warning):
    dem = dem_of(write_raster(tmp_path / "a.tif", level(100), SMALL, crs), **options)
    assert dem.heights(MIDDLE) == approx([100])
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


@pytest.mark.parametrize("declared", [None, "EPSG:4326", 'LOCAL_CS["site",UNIT["metre",1]]'])
def test_a_missing_or_impossible_crs_is_settled_by_the_option(sketch, declared):
    with rasterio.open(sketch.write_dem(hills, crs="EPSG:2056")) as raster:
        path = write_raster(sketch.folder / "a.tif", raster.read(1), raster.transform, declared)
    with pytest.raises(SourceError, match=r"a\.tif .*--dem-crs"):
        files_of(path)
    with pytest.raises(InvalidInputError, match="--dem-crs Swiss cheese"):
        files_of(path, crs="Swiss cheese")
    assert dem_of(path, crs="EPSG:2056").heights(on_map(sketch, *SCATTER)) == approx(
        hills(*SCATTER), abs=0.01
    )


@pytest.mark.parametrize("quirk", ["point", "south up"])
def test_pixels_stay_in_place(sketch, quirk):
    with rasterio.open(sketch.write_dem(hills, crs="EPSG:32632")) as raster:
        values, transform = raster.read(1), raster.transform
    if quirk == "south up":
        values, transform = values[::-1], transform @ Affine(1, 0, 0, 0, -1, len(values))
    path = write_raster(sketch.folder / "a.tif", values, transform, "EPSG:32632")
    if quirk == "point":
        with rasterio.open(path, "r+") as raster:
            raster.update_tags(AREA_OR_POINT="Point")
    assert dem_of(path).heights(on_map(sketch, *SCATTER)) == approx(hills(*SCATTER), abs=0.01)


@pytest.mark.parametrize("sentinel", [-32768, -9999, 32767, -3.4e38, -999_999, np.nan, np.inf])
@pytest.mark.parametrize("spacing", [0, 7000])
def test_an_undeclared_void_is_filled_at_every_level(tmp_path, sentinel, spacing):
    values = level(640)
    values[3:6, 3:6] = sentinel
    assert dem_of(write_raster(tmp_path / "a.tif", values, SMALL)).heights(MIDDLE, spacing) == approx([640])


@pytest.mark.parametrize(("west", "columns"), [(0, 360), (-180, 360), (-180.5, 361), (-0.5, 361)])
def test_a_world_raster_closes_around_the_earth(tmp_path, west, columns):
    def swell(longitude):
        return 1000 * np.sin(np.radians(longitude + 20))

    values = np.tile(swell(west + 0.5 + np.arange(columns)), (181, 1))
    dem = dem_of(write_raster(tmp_path / "a.tif", values, Affine(1, 0, west, 0, -1, 90.5)))
    longitudes = np.linspace(-179.99, 179.99, 2001)
    points = at_degrees(latitude=-60, longitude=longitudes)
    assert dem.heights(points) == approx(swell(longitudes), abs=0.01)
    assert dem.footprint.area == approx(40_075_016.686**2)


@pytest.mark.parametrize(
    ("crs", "pixel", "latitude"), [("EPSG:32760", 20, -16.8), ("+proj=longlat +lon_wrap=180", 0.0002, -16.8)]
)
def test_a_raster_across_the_antimeridian_lies_on_both_sides(tmp_path, crs, pixel, latitude):
    sketch = Sketch(tmp_path, latitude=latitude, longitude=180.0)
    dem = dem_of(sketch.write_dem(hills, crs=crs, pixel=pixel))
    points = on_map(sketch, *SCATTER)
    assert dem.heights(points) == approx(hills(*SCATTER), abs=0.01)
    assert shapely.contains_xy(dem.footprint, *points.T).all()
    assert dem.footprint.area == approx((4000 / np.cos(np.radians(latitude))) ** 2, rel=0.06)


def test_a_raster_around_a_pole_covers_every_longitude(tmp_path):
    dem = dem_of(
        write_raster(tmp_path / "a.tif", level(2000), Affine(3e5, 0, -15e5, 0, -3e5, 15e5), "EPSG:3031")
    )
    longitudes = np.arange(-179, 180, 7)
    assert shapely.contains_xy(dem.footprint, *at_degrees(latitude=-80, longitude=longitudes).T).all()
    assert not shapely.contains_xy(dem.footprint, *at_degrees(latitude=-65, longitude=longitudes).T).any()
