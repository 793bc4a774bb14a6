"""What a folder's files are taken for, and what is said of the rest."""

import json
import os
import shutil
import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from pytest import approx

from earth_view import Earth, SourceError, create_app
from earth_view.places.folders import read_manifest
from earth_view.places.place import SourceOptions, find_place
from terrain.caching.disk import DiskCache
from terrain.elevation.dem import Dem
from terrain.sources.remote.fetch import Fetcher
from tests.support.elevation import at_degrees, write_raster
from tests.support.places import Sketch

SQUARE = Affine(0.001, 0, 8.0, 0, -0.001, 47.04)
MIDDLE = {"latitude": 47.02, "longitude": 8.02}
COPERNICUS = "Copernicus_DSM_COG_10_N47_00_E008_00"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "place").mkdir()
    return tmp_path / "place"


def write(folder, name, value, *, dtype=np.float32, finer=1, transform=SQUARE, crs="EPSG:4326"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    values = np.full((40 * finer, 40 * finer), value, dtype)
    return write_raster(folder / name, values, transform @ Affine.scale(1 / finer), crs)


def place_of(folder, **choices):
    return find_place(folder, Fetcher(DiskCache(folder.parent), offline=True), SourceOptions(**choices))


def height(folder, point=MIDDLE, **choices):
    return Dem(place_of(folder, **choices).dem_files).heights(at_degrees(**point))[0]


@pytest.mark.parametrize(
    ("terrain", "other", "value", "finer"),
    [
        (f"{COPERNICUS}_DEM.tif", f"AUXFILES/{COPERNICUS}_HEM.tif", 0.8, 1),
        ("odm_dem/dtm.tif", "odm_dem/dsm.tif", 922, 1),
        ("z/dgm1.tif", "a/DOM20.tif", 922, 5),
        ("site_dem.tif", "site_DSM.tif", 922, 1),
        ("north_slope_dem.tif", "north_slope_dem_aspect.tif", 270, 1),
        ("valley.tif", "CanopyHeight.tif", 22, 3),
        ("srtm.tif", "slope.tif", 12, 1),
        ("dem.tif", "terrain_ruggedness_index.tif", 3, 1),
        ("dem.tif", "Slope_DTM.tif", 12, 2),
        ("dem.tif", "nDSM.tif", 12, 2),
        ("site_dem.tif", "site_dsm.tif", 922, 2),
    ],
)
def test_the_terrain_is_taken_and_its_rival_named(folder, caplog, terrain, other, value, finer):
    write(folder, terrain, 900)
    write(folder, other, value, finer=finer)
    assert height(folder) == approx(900)
    assert caplog.messages == [f"Passing over {other}: {terrain} is the terrain there"]


def test_so_is_it_among_the_members_of_a_zip_and_the_variables_of_a_netcdf(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, value in (("dsm.tif", 922), ("dtm.tif", 900)):
            archive.write(write(tmp_path, name, value), name)
    both = write_raster(
        tmp_path / "a.tif", np.float32([922, 900])[:, None, None] * np.ones((40, 40), "f"), SQUARE
    )
    with rasterio.open(both, "r+") as raster:
        raster.update_tags(1, NETCDF_VARNAME="dsm")
        raster.update_tags(2, NETCDF_VARNAME="dtm")
    rasterio.shutil.copy(both, tmp_path / "a.nc", driver="netCDF")
    assert [height(folder, dem=[str(tmp_path / name)]) for name in ("a.zip", "a.nc")] == approx([900, 900])


@pytest.mark.parametrize(("value", "finer"), [(922, 1), (15, 4), (3000, 4)])
def test_two_that_disagree_and_cannot_be_told_apart_are_refused(folder, value, finer):
    write(folder, "a.tif", value, finer=finer)
    write(folder, "b.tif", 900)
    with pytest.raises(SourceError, match=r"a\.tif and b\.tif cover the same ground and disagree"):
        place_of(folder)


@pytest.mark.parametrize("finer", [0.25, 1, 2])
def test_a_surface_model_stays_under_the_terrain_and_shows_beyond_it(folder, finer):
    write_raster(folder / "dtm.tif", np.full((40, 24), 900, "f"), SQUARE)
    side = round(40 * finer)
    write_raster(folder / "dsm.tif", np.full((side, side), 922, "f"), SQUARE @ Affine.scale(1 / finer))
    assert [height(folder, MIDDLE | {"longitude": x}) for x in (8.01, 8.039)] == approx([900, 922], abs=0.01)


def test_tiles_with_a_buffer_may_differ_at_its_edge(folder):
    write(folder, "a.tif", 900)
    write(folder, "b.tif", 900 + 3 * (np.arange(40) < 2), transform=SQUARE @ Affine.translation(30, 0))
    assert height(folder) == approx(900)


def test_a_stray_table_does_not_keep_the_place_from_opening(folder, caplog):
    write(folder, "dem.tif", 900)
    grid = "".join(f"{400_000 + x},{5_200_000 + y},800\n" for x in range(5) for y in range(5))
    tables = {"one.xyz": "8.02 47.02 5\n", "none.xyz": "X Y Z\n", "rain.csv": f"x,y,value\n{grid}"}
    for name, text in (tables | {"plots.csv": f"x,y,elevation\n{grid}"}).items():
        (folder / name).write_text(text)
    assert height(folder) == approx(900) and len(caplog.messages) == 4


def test_an_option_settles_it(folder):
    write(folder, "a.tif", 922)
    assert height(folder, dem=[str(write(folder, "b.tif", 900))]) == approx(900)


def test_a_copy_a_finer_survey_and_a_misleading_name_are_no_rivals(folder, caplog):
    write(folder, "srtm.tif", 900)
    write(folder, "srtm (1).tif", 900, dtype=np.int16)
    write(folder, "west_slope.tif", 904, finer=4)
    assert (height(folder), caplog.messages) == (approx(904), [])


def test_names_do_not_decide_the_rim_that_two_tiles_share(tmp_path):
    heights = []
    for names in (("a.tif", "b.tif"), ("b.tif", "a.tif")):
        write(tmp_path / names[0], names[0], 900)
        write(tmp_path / names[0], names[1], 903, transform=SQUARE @ Affine.translation(39, 0))
        heights.append(height(tmp_path / names[0], {"latitude": 47.02, "longitude": 8.0395}))
    assert heights[0] == heights[1]


def test_eight_bits_are_heights_unless_other_heights_lie_there(folder, caplog):
    write(folder, "island.tif", 12, dtype=np.uint8)
    assert height(folder) == approx(12)
    write(folder, "mainland.tif", 300, dtype=np.int16, transform=SQUARE @ Affine.translation(40, 0))
    assert (height(folder), caplog.messages) == (approx(12), [])
    write(folder, "survey.tif", 14)
    assert height(folder) == approx(14) and "island.tif" in caplog.text


def test_a_hillshade_alone_is_no_terrain(folder, caplog):
    write(folder, "hillshade.tif", 180, dtype=np.uint8)
    with pytest.raises(SourceError, match="no elevation file"):
        place_of(folder)
    assert "hillshade.tif" in caplog.text


def test_whatever_could_be_data_is_named_once_and_nothing_else_is(folder, caplog):
    write(folder, "dem.tif", 900)
    write(folder, "old/2019/dem.tif", 5)
    unused = [
        "roads.shp",
        "lakes.geojson",
        "dem.laz",
        "tiles.tar.gz",
        "edits.osc",
        "costs.csv",
        "model.weird",
    ]
    quiet = ["README", "notes.txt", "roads.dbf", "roads.shx", "roads.prj", "dem.tfw.md5", "view.jpg", "a.qgz"]
    for name in (*unused, *quiet, *(f"cloud/{number}.laz" for number in range(300))):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("a,b\n")
    (folder / "notes.txt").write_text("A survey\nof the lake\nHeights from 400 to 900 in 2019\nand 3 voids\n")
    (folder / "parcels.json").write_text('{"type": "FeatureCollection", "features": []}')
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("rivers.shp", "x")
    assert height(folder) == approx(900)
    named = {*unused, "parcels.json", "more.zip/rivers.shp", "old/2019/dem.tif", "and 296 more"} - {"dem.laz"}
    assert [name for name in named if caplog.text.count(name) != 1] == []
    assert [name for name in quiet if name in caplog.text] == []


def test_an_option_that_names_no_elevation_is_an_error(folder):
    write(folder, "dem.tif", 900)
    (folder / "a.laz").write_text("LASF")
    with pytest.raises(SourceError, match=r"a\.laz: a point cloud is not read"):
        place_of(folder, dem=[str(folder / "a.laz")])


# NGA's own test points for EGM96: latitude, longitude, and the geoid's height.
@pytest.mark.parametrize(
    ("latitude", "longitude", "geoid"),
    [(38.628155, -90.220845, -31.628), (-14.621217, -54.978886, -2.969), (46.874319, 102.448729, -43.575)],
)
def test_ellipsoidal_heights_come_down_to_sea_level(folder, latitude, longitude, geoid):
    transform = Affine(0.001, 0, longitude - 0.02, 0, -0.001, latitude + 0.02)
    point = {"latitude": latitude, "longitude": longitude}
    write(folder, "dem.tif", 500, transform=transform, crs="EPSG:4979")
    assert height(folder, point) == approx(500 - geoid, abs=0.1)
    write(folder, "dem.tif", 500, transform=transform)
    assert (height(folder, point), height(folder, point, dem_crs="EPSG:4979")) == approx(
        (500, 500 - geoid), abs=0.1
    )


def test_coordinates_in_feet_leave_the_heights_in_doubt(folder):
    denver = {"latitude": 39.739, "longitude": -104.985}
    x, y = pyproj.Transformer.from_crs(4326, 2232).transform(*denver.values())
    write(folder, "denver.tif", 5280, transform=Affine(10, 0, x - 200, 0, -10, y + 200), crs="EPSG:2232")
    with pytest.raises(SourceError, match=r"denver\.tif .* --dem-unit ft"):
        place_of(folder)
    assert height(folder, denver, dem_unit="ft") == approx(1609.344, abs=0.01)


@pytest.mark.parametrize("is_virtual", [False, True])
def test_a_dem_that_is_overwritten_while_open_poisons_no_cache(folder, tmp_path, is_virtual):
    path = write(tmp_path if is_virtual else folder, "dem.tif", 900)
    if is_virtual:
        rasterio.shutil.copy(path, folder / "dem.vrt", driver="VRT")
    shutil.copy2(path, tmp_path / "original")
    with Earth.open(folder, cache=tmp_path / "cache", workers=1) as earth:
        write(path.parent, "dem.tif", 500)
        os.utime(path, ns=(0, 0))
        with pytest.raises(SourceError, match=r"dem\.tif has changed since the place was opened"):
            earth.ground_height(**MIDDLE)
        assert create_app(earth).test_client().get("/api/groundHeight?lat=47.02&lon=8.02").status_code == 503
    with Earth.open(folder, cache=tmp_path / "cache", workers=1) as earth:
        assert earth.ground_height(**MIDDLE) == approx(500)
    shutil.copy2(tmp_path / "original", path)
    with Earth.open(folder, cache=tmp_path / "cache", workers=1) as earth:
        assert earth.ground_height(**MIDDLE) == approx(900)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_required_credits_outlast_a_manifest_in_any_encoding(folder, encoding):
    write(folder, f"{COPERNICUS}_DEM.tif", 900)
    sketch = Sketch(folder, **MIDDLE)
    sketch.way([(0, 0), (100, 0)], highway="primary")
    sketch.write_osm()
    manifest = {"name": "Vágar", "attribution": ["Photos: Jónas"]}
    (folder / "place.json").write_text(json.dumps(manifest, ensure_ascii=False), encoding)
    (folder / "SOURCE.txt").write_text("Attribution: © Umhvørvisstovan\n", encoding, newline="\r\n")
    place = place_of(folder)
    osm, own, noted, notice, liability = place.attribution
    assert (place.name, osm, own, noted) == (
        "Vágar",
        "© OpenStreetMap contributors",
        "Photos: Jónas",
        "© Umhvørvisstovan",
    )
    assert "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus" in notice
    assert "do not incur any liability for any use of the Copernicus WorldDEM-30" in liability


def test_a_newer_manifest_asks_for_an_upgrade(folder):
    write(folder, "dem.tif", 900)
    (folder / "place.json").write_text('{"version": 2, "layers": []}')
    with pytest.raises(SourceError, match=r"place\.json is of version 2.*upgrade"):
        place_of(folder)


@pytest.mark.parametrize(("heading", "advice"), [(90, ["1.5708"]), (-180, ["-3.1416"]), (12.5, []), (-3, [])])
def test_a_home_s_heading_that_looks_like_degrees_is_kept_with_a_warning(tmp_path, caplog, heading, advice):
    home = {"latitude": 47, "longitude": 8, "heading": heading}
    (tmp_path / "place.json").write_text(json.dumps({"home": home}))
    assert read_manifest(tmp_path).home.heading == heading
    assert [message.partition("if it is in degrees, write ")[2] for message in caplog.messages] == advice
