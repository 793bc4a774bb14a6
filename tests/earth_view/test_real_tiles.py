"""Each real archive and schema. Figures are from the data's SOURCE.txt."""

import mercantile
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from earth_view import Earth, SourceError
from tests.support.hosts import Host
from tests.support.places import Sketch

ELBE = {"latitude": 50.905488, "longitude": 14.204129}
INNSBRUCK = {"latitude": 47.2654, "longitude": 11.3928}


@pytest.mark.parametrize(
    ("path", "point", "height"),
    [
        ("elevation/mapterhorn-webp512", ELBE, approx(118, abs=2)),
        ("pmtiles/mapterhorn-bad-schandau.pmtiles", ELBE, approx(118, abs=2)),
        ("elevation/terrainrgb-tyrol", INNSBRUCK, approx(585, abs=15)),
        ("mbtiles/terrainrgb-innsbruck-REPACKED.mbtiles", INNSBRUCK, approx(585, abs=15)),
        ("elevation/world-webp512", {"latitude": 33.0, "longitude": 88.0}, approx(5000, abs=400)),
    ],
)
def test_elevation(shared, cache, path, point, height):
    with Earth.open(dem=shared(f"tiles/{path}"), cache=cache, workers=1) as earth:
        assert earth.ground_height(**point) == height


def test_a_pmtiles_archive_reads_the_same_over_http(shared, cache):
    with Host(shared("tiles/pmtiles")) as host:
        with Earth.open(dem=f"{host.url}/mapterhorn-bad-schandau.pmtiles", cache=cache, workers=1) as earth:
            assert earth.ground_height(**ELBE) == approx(118, abs=2)
        assert all("Range" in headers for _, _, headers in host.requests)


@pytest.mark.parametrize(
    ("path", "street", "water"),
    [
        pytest.param(
            "mbtiles/openmaptiles-thessaloniki.mbtiles",
            (40.6325, 22.9460),
            (40.6230, 22.9380),
            marks=pytest.mark.long,
        ),
        ("pmtiles/openmaptiles-wedel.pmtiles", (53.5920, 9.7200), None),
        pytest.param(
            "pmtiles/protomaps-v4-perth.pmtiles",
            (-31.9350, 115.8130),
            (-31.9200, 115.7980),
            marks=pytest.mark.long,
        ),
        ("pmtiles/protomaps-2023-half-moon-bay.pmtiles", (37.5040, -122.4800), (37.4800, -122.5100)),
        ("vector/shortbread-berlin", (52.4760, 13.4360), None),
    ],
)
def test_a_schema_gives_streets_water_and_a_mesh(shared, cache, tmp_path, path, street, water):
    sketch = Sketch(tmp_path, latitude=street[0], longitude=street[1])
    sketch.write_dem(12.0, bounds=(-5000, -5000, 5000, 5000), pixel=100)
    with Earth.open(tmp_path, osm=shared(f"tiles/{path}"), cache=cache, workers=1) as earth:
        lane = earth.nearest_lane(**sketch.at(0, 0))
        assert lane.distance < 250
        assert earth.ground_at(latitude=lane.latitude, longitude=lane.longitude).surface == "road"
        tile = mercantile.tile(lane.longitude, lane.latitude, 15)
        assert len(earth.place_data.tile("mesh", (tile.z, tile.x, tile.y))) > 50_000
        if water:
            assert earth.water_at(latitude=water[0], longitude=water[1]).state == "water"


@pytest.mark.long
def test_yathkyed_lake_has_one_level_across_its_twelve_tiles(shared, cache, tmp_path):
    sketch = Sketch(tmp_path, latitude=62.649, longitude=-97.80)
    sketch.write_dem(lambda east, north: 140 + 0.001 * east, bounds=(-3000, -3000, 3000, 3000), pixel=100)
    with Earth.open(tmp_path, osm=shared("tiles/vector/shortbread-nunavut"), cache=cache, workers=1) as earth:
        # Pairs of points a metre apart, on either side of the tiles' edges.
        edges = np.array([-97.82227, -97.80029, -97.77832])[:, None, None] + [[-1e-5], [1e-5]]
        levels = earth.water_at(latitude=np.linspace(62.635, 62.663, 60), longitude=edges).height
    steps = np.abs(levels[:, 0] - levels[:, 1])
    assert np.isfinite(steps).sum() > 20 and np.nanmax(steps) < 0.01


def test_a_tile_json_that_names_a_public_host_is_not_followed_offline(shared, cache):
    with (
        Host(shared("tiles/elevation/terrainrgb-tyrol")) as host,
        pytest.raises(SourceError, match=r"demotiles\.maplibre\.org is not contacted when offline"),
    ):
        Earth.open(dem=f"{host.url}/tiles.json", offline=True, cache=cache)


def test_the_grand_canyon_has_the_heights_of_its_pixels(shared, cache):
    pixels = np.asarray(Image.open(shared("tiles/elevation/aws-png256/11/385/803.png")), float)
    column, row = np.random.default_rng(4).integers(100, 130, (2, 50))
    corners = [mercantile.bounds(385 * 256 + x, 803 * 256 + y, 19) for x, y in zip(column, row, strict=True)]
    longitude, latitude = np.reshape(corners, (-1, 2, 2)).mean(axis=1).T
    with Earth.open(dem=shared("tiles/elevation/aws-png256"), cache=cache, workers=1) as earth:
        heights = earth.ground_height(latitude=latitude, longitude=longitude)
    assert heights == approx(pixels[row, column] @ (256, 1, 1 / 256) - 32768, abs=3)


@pytest.mark.parametrize("name", ["tiles.pmtiles", "tiles.mbtiles"])
def test_a_damaged_archive_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"<html>" * 100)
    with pytest.raises(SourceError, match=f"cannot read the tiles of {name}"):
        Earth.open(dem=tmp_path / name, cache=tmp_path)
