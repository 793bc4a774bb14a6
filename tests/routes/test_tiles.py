"""Routes on vector tiles, which are served on loopback, and on an extract that lies over them."""

import mercantile
import pytest
from pytest import approx
from shapely import LineString

from earth_view import Earth, RefusedError
from tests.support.hosts import Host
from tests.support.places import Sketch, line
from tests.support.routes import route
from tests.support.tiles import elevation_tiles, templates, vector_tiles
from tests.support.visits import Visit

CORNER = mercantile.ul(mercantile.tile(8.0, 47.0, 12))
ROAD, SIDE = LineString([(-2500, 300), (2500, 300)]), LineString([(1000, 300), (1000, -900)])
FEATURES = [
    ("transportation", ROAD, {"class": "primary"}),
    ("transportation", SIDE, {"class": "minor"}),
    ("transportation", LineString([(-1100, 300), (-1100, -600), (1000, -600)]), {"class": "path"}),
    ("transportation", LineString([(1000, -900), (-1000, -1900)]), {"class": "ferry"}),
    ("transportation", LineString([(-1000, -1900), (-2000, -1900)]), {"class": "minor"}),
    ("transportation_name", ROAD, {"class": "primary", "name": "High Road"}),
    ("transportation_name", SIDE, {"class": "minor", "name": "Quay Lane"}),
]


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    return Sketch(tmp_path_factory.mktemp("tiles"), latitude=CORNER.lat, longitude=CORNER.lng)


@pytest.fixture(scope="module")
def host(sketch):
    bodies = elevation_tiles(sketch, lambda east, north: 300 + 0 * east, 12, size=16)
    with Host(
        bodies=bodies | vector_tiles(sketch, FEATURES, 14) | vector_tiles(sketch, FEATURES, 12)
    ) as host:
        yield host


@pytest.fixture(scope="module")
def tiles(sketch, host, cache):
    with Earth.open(**templates(host), cache=cache, offline=True, workers=1) as earth:
        yield Visit(sketch, earth)


def test_a_drive_crosses_the_edges_of_tiles_and_has_the_names_of_their_labels(tiles):
    found = route(tiles, (-2000, 300), (1000, -800))
    assert found.distance == approx(4100, abs=2)
    assert [x.instruction for x in found.steps[:-1]] == [
        "Head east on High Road",
        "Turn right onto Quay Lane",
    ]


def test_a_walk_joins_paths_to_roads_and_across_tiles(tiles):
    assert route(tiles, (-1300, 300), (1000, -800), mode="walk").distance == approx(3400, abs=2)


def test_a_ferry_that_tiles_cut_is_one_crossing(tiles):
    found = route(tiles, (1000, -800), (-1500, -1900))
    assert found.distance == approx(100 + 5**0.5 * 1000 + 500, abs=5)
    assert [x.turn for x in found.steps] == ["depart", "ferry", "straight", "arrive"]


def test_tiles_have_a_reach(tiles):
    with pytest.raises(RefusedError, match=r"60.0 km apart, and a route on a map of vector tiles .* 50 km"):
        route(tiles, (0, 0), (60_000, 0))


def online(sketch, host, cache, monkeypatch):
    monkeypatch.setenv("EARTH_VIEW_ONLINE_DEM", templates(host)["dem"])
    monkeypatch.setenv("EARTH_VIEW_ONLINE_OSM", templates(host)["osm"])
    sketch.write_dem(300.0, bounds=(-900, -500, 900, 1100), pixel=100)
    sketch.write_osm()
    return Earth.open(sketch.folder, online=True, offline=True, cache=cache, workers=1)


@pytest.mark.parametrize(("half", "spacing"), [(580, 50), (610, 50), (610, 2000)])
def test_a_route_crosses_the_edge_of_an_extract(host, tmp_path, cache, monkeypatch, half, spacing):
    """The edge is rounded to 50 map units, so the extract's road ends short of it or beyond it."""
    own = Sketch(tmp_path, latitude=CORNER.lat, longitude=CORNER.lng)
    main = own.way(
        line((-half, 300), (0, 300), spacing) + line((0, 300), (half, 300), spacing)[1:], highway="primary"
    )
    own.way([(0, 100), (0, 300), (0, 700)], highway="residential")
    with online(own, host, cache, monkeypatch) as earth:
        place = Visit(own, earth)
        for mode in ("drive", "walk"):
            through = route(place, (-2000, 300), (2000, 300), mode=mode)
            assert through.distance == approx(4000, abs=2) and main in through.way_ids
            assert route(place, (0, 700), (-2000, 300), mode=mode).distance == approx(2400, abs=2)


def test_a_public_server_is_spared_a_long_route_unless_that_keeps_to_the_extract(
    host, tmp_path, cache, monkeypatch
):
    own = Sketch(tmp_path, latitude=CORNER.lat, longitude=CORNER.lng)
    for north in (5000, 5400, 5800):
        own.way(line((-7000, north), (7000, north), 500), highway="primary")
    own.way([(0, 5000), (0, 5400), (0, 5800)], highway="primary")
    with online(own, host, cache, monkeypatch) as earth:
        place, asked = Visit(own, earth), len(host.requests)
        with pytest.raises(RefusedError, match=r"on a public server reaches 10 km.*earth-view download"):
            route(place, (-2000, 300), (9000, 300))
        assert len(host.requests) == asked
        assert route(place, (-6000, 5400), (6000, 5400)).distance == approx(12_000, abs=1)
