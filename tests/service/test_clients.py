"""Tiles, as caches and other programs meet them."""

import gzip

import mercantile
import pyogrio
import pytest
import shapely
from pytest import approx

from earth_view import create_app

TILE = "{0.z}/{0.x}/{0.y}".format(mercantile.tile(8.0, 47.0, 12))


@pytest.mark.parametrize(
    "path", [f"/tiles/{x}" for x in (f"terrain/{TILE}.png", f"lanes/{TILE}.geojson", f"mesh/{TILE}.glb")]
)
def test_a_tile_has_an_etag_cache_headers_and_compression(earth, path):
    http = create_app(earth, public=True, tile_max_age=3600).test_client()
    plain, packed = http.get(path), http.get(path, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == plain.data and "Accept-Encoding" in packed.vary
    again = http.get(path, headers={"If-None-Match": packed.headers["ETag"]})
    assert (again.status_code, again.data, again.headers["Cache-Control"]) == (
        304,
        b"",
        "public, max-age=3600",
    )
    assert create_app(earth).test_client().get(path).cache_control.no_cache


def test_the_module_is_compressed_too(earth):
    http, headers = create_app(earth).test_client(), {"Accept-Encoding": "gzip"}
    packed = http.get("/static/earth-view.js", headers=headers)
    assert gzip.decompress(packed.data) == http.get("/static/earth-view.js").data
    assert (
        http.get("/static/earth-view.js", headers={"If-None-Match": packed.headers["ETag"]}).status_code
        == 304
    )


def test_gdal_reads_the_geojson_from_its_address(serve, valley):
    tile = "{0.z}/{0.x}/{0.y}".format(mercantile.tile(*reversed(valley.at(0, -900).values()), 12))
    about, _, shapes, columns = pyogrio.raw.read(f"{serve(valley.folder)}/tiles/water/{tile}.geojson")
    lake = dict(zip(about["fields"], (column[0] for column in columns), strict=True))
    assert about["crs"] == "EPSG:4326" and lake == {
        "kind": "lake",
        "height": approx(100, abs=0.3),
        "name": "Mere",
    }
    assert shapely.from_wkb(shapes[0]).contains(shapely.Point(*reversed(valley.at(0, -900).values())))
    assert "wayId" in pyogrio.read_info(f"{serve(valley.folder)}/tiles/lanes/{TILE}.geojson")["fields"]
