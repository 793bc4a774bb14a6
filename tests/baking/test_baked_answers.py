"""The expected values are those of the folder that was baked."""

import gzip
import json
import math

import mercantile
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pmtiles.reader import MemorySource, all_tiles
from pytest import approx

from earth_view import Earth, RefusedError, create_app
from earth_view.baking.bake import bake
from earth_view.models import GeoPose
from terrain.geodesy.mercator import around, to_map
from terrain.sampling.lane_tile import LaneTile
from tests.support.hosts import Host
from tests.support.routes import degrees, links_in

EAST, NORTH = np.meshgrid(np.linspace(-590, 590, 60), np.linspace(-590, 590, 60))
STARTS = [(0, 0, 0.0), (100, 150, 2.0), (-130, 100, 0.0), (420, -450, 5.0), (-300, 480, math.pi)]


@pytest.fixture(scope="module", params=["file", "url"])
def baked(request, archive, tmp_path_factory):
    with Host(archive.parent) as host:
        place = archive if request.param == "file" else f"{host.url}/{archive.name}"
        with Earth.open(place, cache=tmp_path_factory.mktemp("empty"), offline=True) as earth:
            yield earth


def replies(path, *earths):
    responses = [create_app(earth).test_client().get(path) for earth in earths]
    return [(response.status_code, response.data) for response in responses]


def test_ground_and_water_are_the_same(baked, unbaked, cove):
    points = cove.at(EAST, NORTH)
    ground, water = unbaked.ground_at(**points), unbaked.water_at(**points)
    assert {"terrain", "road", "runway", "water", ""} == set(ground.surface.flat) and np.nanmax(
        water.depth
    ) > 5
    assert_array_equal(baked.ground_height(**points), ground.height)
    assert_array_equal(baked.ground_at(**points).surface, ground.surface)
    assert_array_equal(baked.water_at(**points).height, water.height)
    assert_array_equal(baked.water_at(**points).depth, water.depth)


def test_sensors_are_the_same(baked, unbaked, cove):
    fleets = [earth.fleet(parked_cars=True) for earth in (baked, unbaked)]
    for fleet in fleets:
        fleet.scatter("sedan", 3, **cove.at(0, 0), radius=150)
    masks = fleets[1].birds_eye(metres=150)
    assert masks[..., fleets[1].channels.index("lane_lines")].any()
    assert_array_equal(fleets[0].birds_eye(metres=150), masks)
    assert_array_equal(fleets[0].lidar(), fleets[1].lidar())


def test_the_ground_tile_with_its_solids_is_the_same(baked, unbaked, cove):
    x, y, z = mercantile.tile(*reversed(cove.at(-135, 215).values()), 15)
    assert baked.place_data.tile("ground", (z, x, y)) == unbaked.place_data.tile("ground", (z, x, y))


@pytest.mark.parametrize(
    "route", ["mesh/{}.glb", "terrain/{}.png", "lanes/{}.geojson", "graph/{}.geojson", "water/{}.geojson"]
)
def test_tiles_are_the_same_inside_and_outside(baked, unbaked, cove, route):
    for east, zoom in [(100, 0), (100, 9), (100, 12), (100, 14), (100, 15), (-100, 15), (9000, 15)]:
        x, y, z = mercantile.tile(*reversed(cove.at(east, 100).values()), zoom)
        found, expected = replies("/tiles/" + route.format(f"{z}/{x}/{y}"), baked, unbaked)
        assert found == expected or (found[0] == expected[0] == 404), (east, zoom)


def test_tiles_end_at_zoom_15(baked):
    ((status, body),) = replies("/tiles/water/16/34220/23052.geojson", baked)
    assert status == 404 and "from zoom 0 to 15" in json.loads(body)["detail"]


@pytest.mark.parametrize(
    "path", ["/api/place", "/tiles/terrain.json", "/api/search?q=mere", "/api/search?q=shore"]
)
def test_the_place_and_its_names_are_the_same(baked, unbaked, path):
    found, expected = replies(path, baked, unbaked)
    assert found == expected and expected[0] == 200 and json.loads(expected[1])


@pytest.mark.parametrize(("east", "north", "heading"), STARTS)
def test_lanes_and_starts_are_the_same(baked, unbaked, cove, east, north, heading):
    start = {**cove.at(east, north), "heading": heading}
    assert baked.nearest_lane(**start) == unbaked.nearest_lane(**start)
    for mode in ("drive", "fly", "boat"):
        found, expected = (earth.view(**start).set_mode(mode) for earth in (baked, unbaked))
        assert found == expected, mode


@pytest.mark.parametrize(
    ("mode", "points"),
    [
        ("drive", [(-400, 150), (350, 200), (-100, 150)]),
        ("walk", [(-400, 150), (0, 300), (350, 340)]),
        ("boat", [(-200, 0), (200, 0)]),
    ],
)
def test_routes_are_the_same(baked, unbaked, cove, mode, points):
    found, wanted = (earth.route(degrees(cove, points), mode) for earth in (baked, unbaked))
    assert_allclose(found.line, wanted.line, rtol=0, atol=1e-4)
    assert (found.steps, found.way_ids) == (wanted.steps, wanted.way_ids) and found.distance > 400


def test_the_links_of_the_lane_graph_are_the_same(baked, unbaked, cove):
    bounds = around(to_map(**cove.at(0, 0)), 450)
    found, wanted = (sorted(x._backend.ask(links_in, bounds)) for x in (baked, unbaked))
    assert found == wanted and len(found) >= 8


@pytest.mark.parametrize("point", [(100, 100), (-100, 100), (100, -100)])
def test_the_lanes_that_autopilots_follow_are_the_same(baked, unbaked, cove, point):
    x, y, z = mercantile.tile(*reversed(cove.at(*point).values()), 15)
    tiles = (earth.place_data.tile("all-lanes", (z, x, y)) for earth in (baked, unbaked))
    found, wanted = (LaneTile.from_bytes(gzip.decompress(tile)) for tile in tiles)
    assert (len(wanted.spots) > 100) == (point[1] > 0)
    assert sorted(found.turns.tolist()) == sorted(wanted.turns.tolist())
    assert_array_equal(found.spots["key"], wanted.spots["key"])
    for field in wanted.spots.dtype.names:
        # An archive rounds speed limits and has no crossfall, which alters a lane's slope a little.
        slack = 0.02 if field == "speed" else 0.01
        assert_allclose(found.spots[field], wanted.spots[field], rtol=0, atol=slack, err_msg=field)


def test_parked_cars_and_traffic_are_the_same(baked, unbaked, cove):
    start = cove.at(200, 150)
    assert baked.parked_cars(**start) == unbaked.parked_cars(**start) != []
    views = [earth.view(**start, traffic={"density": 8}) for earth in (baked, unbaked)]
    for view in views:
        view.step(5)
    assert views[0].traffic.cars() == views[1].traffic.cars() != []


@pytest.mark.parametrize(
    "start", [{"airborne": False}, {"airborne": False, "vehicle": "oh6"}, {"airfield": True}]
)
def test_starts_on_the_ground_are_the_same(baked, unbaked, cove, start):
    found, expected = (earth.view(**cove.at(300, 250)).set_mode("fly", **start) for earth in (baked, unbaked))
    assert found == expected


def test_a_flight_starts_above_a_tower(baked, cove):
    start = GeoPose(**cove.at(-130, 100), heading=0.0)
    assert baked.place_data.highest_ahead(start, 1000.0) == approx(100 + 0.047 * 150 + 120, abs=1)


def test_what_was_seen_of_a_hosted_place_outlasts_its_host(archive, unbaked, cove, tmp_path):
    point = cove.at(100, 300)
    with Host(archive.parent) as host, Earth.open(f"{host.url}/{archive.name}", cache=tmp_path) as earth:
        earth.ground_height(**point)
        assert all("Range" in headers for _, _, headers in host.requests)
        host.fault = lambda path: 403
        with Earth.open(f"{host.url}/{archive.name}", cache=tmp_path, offline=True) as again:
            assert again.ground_height(**point) == unbaked.ground_height(**point)


def test_another_reader_lists_its_tiles(archive, unbaked):
    listed = {address for address, _ in all_tiles(MemorySource(archive.read_bytes())) if address[0] <= 15}
    assert listed == {(z, x, y) for x, y, z in mercantile.tiles(*unbaked.bounds, range(16))}


def test_a_place_baked_with_a_box_ends_there(unbaked, cove, cache, tmp_path):
    low, high = cove.at(40, 20), cove.at(300, 360)
    bbox = low["longitude"], low["latitude"], high["longitude"], high["latitude"]
    bake(cove.folder, tmp_path / "part", bbox=bbox, cache=cache, workers=1)
    points = cove.at(EAST, NORTH)
    inside = (EAST > 40) & (EAST < 300) & (NORTH > 20) & (NORTH < 360)
    with Earth.open(tmp_path / "part", cache=cache) as part:
        assert part.bounds == approx(bbox)
        heights = part.ground_height(**points)
        assert_array_equal(np.isfinite(heights), inside)
        # Cells on the edge are cut into other triangles.
        assert_allclose(heights[inside], unbaked.ground_height(**points)[inside], atol=0.05)
        assert part.search("shore") and not part.search("tower")
        assert part.view().set_mode("drive").kind == "car"
        with pytest.raises(RefusedError, match="outside this place's data"):
            part.view(**cove.at(-100, 150))
