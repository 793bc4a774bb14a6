"""Products and sources that are added from outside, as a script would add them."""

import gzip
from pathlib import Path

import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view import Earth, NotFoundError, create_app
from earth_view.places.source_types import SOURCE_TYPES, ElevationSource, MapSource
from earth_view.tiles.products.registry import PRODUCTS, Product
from terrain.geodesy.mercator import to_map
from terrain.sources.osm.features import Feature, FeatureKind
from tests.support.places import Sketch

HERE = {"latitude": 47.0, "longitude": 8.0}
X, Y, Z = mercantile.tile(8.0, 47.0, 15)


def add_plain(height):
    class Plain(ElevationSource):
        footprint, pixel_size = shapely.Point(to_map(**HERE)).buffer(2000), 30.0
        accepts = staticmethod(lambda location: location == "plain:")

        def open(self, fetcher):
            return self

        def heights(self, points, spacing, *, smooth):
            return np.full(len(points), height)

    SOURCE_TYPES.insert(0, Plain)


def test_a_product_is_served_described_cached_and_built_again_when_its_code_changes(tmp_path):
    sketch = Sketch(tmp_path / "place", **HERE)
    sketch.write_dem(lambda east, north: 50.0 + 0 * east)
    log = tmp_path / "builds"

    def add_product(word):
        def build(sources, tile):
            with log.open("a") as file:
                file.write(word)
            return f"{word} {tile.z} {sources.dem.raw.heights(to_map(**HERE)[None])[0]:.1f}".encode()

        PRODUCTS["note"] = Product(build, range(14, 16), "note.txt", "text/plain", "A note")

    for word in ("old", "old", "new"):
        add_product(word)
        with Earth.open(sketch.folder, cache=tmp_path, workers=1) as earth:
            client = create_app(earth).test_client()
            assert client.get(f"/tiles/note/{Z}/{X}/{Y}.txt").text == f"{word} 15 50.0"
    assert log.read_text() == "oldnew"
    assert client.get(f"/tiles/note/{Z}/0/0.txt").status_code == 404
    assert "/tiles/note/{z}/{x}/{y}.txt" in client.get("/api/openapi.json").json["paths"]


def test_a_source_s_tiles_are_built_again_when_its_code_changes(tmp_path):
    for height in (50.0, 70.0):
        add_plain(height)
        with Earth.open(dem="plain:", cache=tmp_path, workers=1) as earth:
            assert earth.ground_height(**HERE) == approx(height)


def test_a_map_source_puts_its_lake_on_the_ground(tmp_path):
    lake = Feature(FeatureKind.WATER, 1, {"natural": "water"}, shapely.Point(to_map(**HERE)).buffer(200))

    class Lake(MapSource):
        accepts = staticmethod(lambda location: location == "lake:")

        def open(self, fetcher, below, files):
            class WithLake(type(files)):
                def query(self, kind, bounds, min_size=0.0):
                    return [lake] if kind == lake.kind and lake.shape.intersects(shapely.box(*bounds)) else []

            return WithLake(files._database)

    add_plain(50.0)
    SOURCE_TYPES.insert(0, Lake)
    with Earth.open(dem="plain:", osm="lake:", cache=tmp_path, workers=1) as earth:
        assert earth.water_at(latitude=[47.0, 47.003], longitude=8.0).state.tolist() == ["water", "dry"]


def test_a_baked_place_converts_what_it_holds_and_lacks_the_rest(tmp_path):
    PRODUCTS["note"] = Product(lambda *_: b"", range(16))
    PRODUCTS["magic"] = Product(lambda *_: b"", range(16), converts=("mesh", lambda data, _: data[:4]))
    with Earth.open(Path(__file__).parents[1] / "released/v1/town.pmtiles", cache=tmp_path) as earth:
        assert gzip.decompress(earth.place_data.tile("magic", (0, 0, 0))) == b"glTF"
        with pytest.raises(NotFoundError, match="a baked place holds no note tiles"):
            earth.place_data.tile("note", (0, 0, 0))
