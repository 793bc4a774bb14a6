"""Every kind of source shows one picture, of four colours that meet in the middle of a tile."""

import io
import sqlite3
from contextlib import closing

import mercantile
import numpy as np
import pytest
from PIL import Image

from earth_view import Earth, create_app
from earth_view.places.imagery import Imagery
from terrain.caching.disk import DiskCache
from terrain.errors import EarthViewError, UnavailableError
from terrain.sources.remote.fetch import Fetcher
from tests.support.hosts import Host
from tests.support.photos import QUARTERS, write_photo
from tests.support.places import Sketch

TILE = mercantile.Tile(17112, 11525, 15)


def encoded(colours, kind="PNG"):
    stream = io.BytesIO()
    Image.fromarray(np.uint8(colours)).resize((256, 256), Image.Resampling.NEAREST).save(stream, kind)
    return stream.getvalue()


def quarters_of(data):
    image = np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"), int)
    at = np.array([0.4, 0.6]) * len(image)
    return image[np.ix_(at.astype(int), at.astype(int))]


def children():
    return {x: encoded([[QUARTERS[x.y % 2, x.x % 2]]], "JPEG") for x in mercantile.children(TILE)}


@pytest.fixture
def fetcher(tmp_path):
    with closing(DiskCache(tmp_path, 1 << 30)) as cache:
        yield Fetcher(cache, offline=True)


@pytest.fixture
def sketch(tmp_path):
    west, south, east, north = mercantile.bounds(TILE)
    return Sketch(tmp_path / "place", latitude=(south + north) / 2, longitude=(west + east) / 2)


def assert_is_the_picture(data):
    found = quarters_of(data)
    assert np.abs(found[..., :3] - QUARTERS).max() < 8 and (found[..., 3] == 255).all()


def test_a_folder_of_finer_jpegs_is_joined(tmp_path, fetcher):
    for (x, y, z), data in children().items():
        (tmp_path / f"photos/{z}/{x}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"photos/{z}/{x}/{y}.jpg").write_bytes(data)
    imagery = Imagery(str(tmp_path / "photos"), fetcher)
    assert_is_the_picture(imagery.tile(15, TILE.x, TILE.y))
    assert not quarters_of(imagery.tile(15, TILE.x + 1, TILE.y))[..., 3].any()


def test_mbtiles_count_rows_from_the_south_and_give_their_credit(tmp_path, fetcher):
    with closing(sqlite3.connect(tmp_path / "photos.mbtiles")) as database, database:
        database.execute("CREATE TABLE metadata AS SELECT 'attribution' name, '<b>© Survey</b>' value")
        database.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        rows = [(z, x, 2**z - 1 - y, data) for (x, y, z), data in children().items()]
        database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", rows)
    imagery = Imagery(str(tmp_path / "photos.mbtiles"), fetcher)
    assert_is_the_picture(imagery.tile(15, TILE.x, TILE.y))
    assert imagery.credit == "© Survey"


def test_a_host_that_lacks_fine_tiles_has_a_coarse_one_enlarged(fetcher):
    parent, colours = mercantile.parent(TILE), np.zeros((4, 4, 3))
    colours[2 * (TILE.y % 2) :, 2 * (TILE.x % 2) :][:2, :2] = QUARTERS
    with Host(bodies={f"/14/{parent.x}/{parent.y}": encoded(colours)}) as host:
        assert_is_the_picture(Imagery(host.url + "/{z}/{x}/{y}", fetcher).tile(15, TILE.x, TILE.y))


def test_a_login_page_in_place_of_a_tile_is_a_passing_failure(fetcher):
    with Host() as host:
        host.fault = lambda path: "html"
        with pytest.raises(UnavailableError, match="not a PNG, JPEG or WebP"):
            Imagery(host.url + "/{z}/{x}/{y}", fetcher).tile(15, TILE.x, TILE.y)


def test_a_geotiff_is_served_with_its_credit_and_is_clear_beyond_its_edge(sketch, cache):
    sketch.write_dem(100.0)
    photo = write_photo(sketch, sketch.folder.with_name("ortho.tif"), reach=200)
    with Earth.open(sketch.folder, imagery=photo, cache=cache, workers=1) as earth:
        client = create_app(earth).test_client()
        place, tile = client.get("/api/place").json, client.get(f"/tiles/imagery/15/{TILE.x}/{TILE.y}.webp")
        assert client.get("/tiles/imagery/3/8/0.webp").status_code == 404
    assert place["hasImagery"] and "Imagery: ortho.tif" in place["attribution"]
    assert_is_the_picture(tile.data)
    opacity = np.asarray(Image.open(io.BytesIO(tile.data)))[..., 3] / 255
    assert opacity.mean() == pytest.approx((400 / 835) ** 2, rel=0.03)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.tif", "no such imagery file"),
        ("dem.tif", "not an 8-bit RGB or grey picture"),
        ("holiday.png", "has no coordinate system"),
        ("notes.txt", "neither a raster on disk nor a set of tiles"),
    ],
)
def test_what_is_no_imagery_is_refused_with_the_cause(sketch, fetcher, name, cause):
    sketch.write_dem(100.0)
    (sketch.folder / "holiday.png").write_bytes(encoded(QUARTERS))
    (sketch.folder / "notes.txt").write_text("some words")
    with pytest.raises(EarthViewError, match=cause):
        Imagery(str(sketch.folder / name), fetcher)


def virtual(source, is_relative=False):
    return (
        '<VRTDataset rasterXSize="9" rasterYSize="9"><SRS>EPSG:4326</SRS>'
        "<GeoTransform>7.9,0.1,0,47.1,0,-0.1</GeoTransform>"
        '<VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f'<SourceFilename relativeToVRT="{is_relative:d}">{source}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


@pytest.mark.parametrize(
    "name", ["curl.vrt", "http.vrt", "nested.vrt", "tms.xml", "tms.vrt", "disguised.vrt"]
)
def test_gdal_is_never_let_fetch_anything(tmp_path, fetcher, name):
    with Host() as host:
        service = (
            '<GDAL_WMS><Service name="TMS">'
            f"<ServerUrl>{host.url}/${{z}}/${{x}}/${{y}}.png</ServerUrl></Service>"
            "<DataWindow><UpperLeftX>-180</UpperLeftX><UpperLeftY>90</UpperLeftY><LowerRightX>180</LowerRightX>"
            "<LowerRightY>-90</LowerRightY><TileLevel>1</TileLevel></DataWindow><Projection>EPSG:4326</Projection>"
            "</GDAL_WMS>"
        )
        files = {"curl.vrt": virtual(f"/vsicurl/{host.url}/a.tif"), "http.vrt": virtual(f"{host.url}/a.tif")}
        files |= {
            "nested.vrt": virtual("curl.vrt", True),
            "tms.xml": service,
            "tms.vrt": virtual("tms.xml", True),
        }
        files |= {"tms.tif": service, "disguised.vrt": virtual("tms.tif", True)}
        for file, text in files.items():
            (tmp_path / file).write_text(text)
        with pytest.raises(EarthViewError, match=name):
            Imagery(str(tmp_path / name), fetcher).tile(TILE.z, TILE.x, TILE.y)
        assert not host.requests
