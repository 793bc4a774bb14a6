"""A place streamed from synthetic tiles on loopback."""

import json
import math
import threading
import time
from contextlib import closing
from urllib.parse import unquote

import mercantile
import numpy as np
import pytest
import rasterio
import shapely
from pytest import approx
from shapely import LineString, box

from earth_view import Earth, SourceError, create_app
from earth_view.tiles.sources import Sources
from earth_view.tiles.summary import ensure_index
from terrain.geodesy.mercator import around, to_map
from terrain.sampling.resident_tiles import tile_key
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.index import FeatureIndex
from tests.support.hosts import Host
from tests.support.places import Sketch, line
from tests.support.tiles import elevation_tiles, templates, vector_tiles
from tests.support.visits import Visit

EAST = math.pi / 2
# The sketch's middle is a corner of tiles, so all that crosses its axes is cut.
CORNER = mercantile.ul(mercantile.tile(8.0, 47.0, 12))
ROAD = LineString([(-2500, 300), (-700, 420), (900, 380), (2500, 500)])
SIDE = LineString([(ROAD.interpolate(2000).x, ROAD.interpolate(2000).y + 0.3), (-500, 900)])
LAKE, RIVER = box(-2200, -2200, 2200, -1400), LineString([(2500, -600), (-2500, -700)])
HOUSE = box(-20, 100, 25, 130)
SCHEMAS = {
    "openmaptiles": [
        ("transportation", ROAD, {"class": "primary"}),
        ("transportation", SIDE, {"class": "minor", "oneway": 1}),
        ("transportation", ROAD.offset_curve(-100), {"class": "rail"}),
        ("water", LAKE, {"class": "lake"}),
        ("waterway", RIVER, {"class": "river"}),
        ("building", HOUSE, {"render_height": 30}),
    ],
    "shortbread": [
        ("streets", ROAD, {"kind": "primary"}),
        ("streets", SIDE, {"kind": "residential", "oneway": True, "oneway_reverse": False}),
        ("streets", ROAD.offset_curve(-100), {"kind": "rail", "rail": True}),
        ("water_polygons", LAKE, {"kind": "water"}),
        ("water_lines", RIVER, {"kind": "river"}),
        ("buildings", HOUSE, {"height": 30}),
    ],
    "protomaps": [
        ("roads", ROAD, {"kind": "major_road", "kind_detail": "primary"}),
        ("roads", SIDE, {"kind": "minor_road", "kind_detail": "residential", "oneway": "yes"}),
        ("roads", ROAD.offset_curve(-100), {"kind": "ferry"}),
        ("water", LAKE, {"kind": "water", "kind_detail": "lake"}),
        ("water", RIVER, {"kind": "river"}),
        ("buildings", HOUSE, {"kind": "building", "height": 30}),
    ],
}


def slope(east, north):
    return 300 + 0.004 * east + 0 * north


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    return Sketch(tmp_path_factory.mktemp("streamed"), latitude=CORNER.lat, longitude=CORNER.lng)


@pytest.fixture(scope="module")
def bodies(sketch):
    return elevation_tiles(sketch, slope, 12) | vector_tiles(sketch, SCHEMAS["openmaptiles"], 14)


@pytest.fixture
def host(bodies):
    with Host(bodies=bodies) as host:
        yield host


@pytest.fixture(scope="module", params=SCHEMAS)
def place(request, sketch, bodies, cache):
    with (
        Host(bodies=bodies | vector_tiles(sketch, SCHEMAS[request.param], 14)) as host,
        Earth.open(**templates(host), cache=cache, offline=True, workers=1) as earth,
    ):
        yield Visit(sketch, earth)


def test_a_road_has_no_seam_at_tile_edges_and_rails_are_no_road(place):
    east, north = shapely.get_coordinates(ROAD.offset_curve(-1.7).segmentize(0.5)).T
    found = place.ground(east[50:-50], north[50:-50])
    assert set(found.surface) == {"road"}
    assert found.height == approx(slope(east, north)[50:-50], abs=0.05)
    assert place.ground(*ROAD.offset_curve(-100).interpolate(2000).coords[0]).surface == "terrain"


def test_its_lanes_connect_across_the_edges_and_to_a_side_road_with_no_node(place):
    found = (x["properties"] for east in (-1500, 1500) for x in place.features("graph", east, 400, 12))
    links = {link["id"]: link for link in found}
    starts = [name for name in links if not any(name in link["next"] for link in links.values())]
    reached = set(starts)
    for _ in links:
        reached |= {name for known in reached for name in links[known]["next"]}
    assert len(starts) == 2 and reached == set(links)
    assert [link["class"] for link in links.values()].count("residential") == 1
    assert all(lane["properties"]["inferred"] for lane in place.features("lanes", 100, 400))


def test_a_lake_has_no_step_and_a_river_keeps_falling(place):
    assert place.water(np.arange(-2190, 2190, 37.0), -1800).height == approx(300, abs=0.15)
    assert np.ptp(place.water(np.arange(-2190, 2190, 37.0), [[-2100], [-1500]]).height) < 1e-6
    falls = np.diff(place.water(*shapely.get_coordinates(RIVER.segmentize(5))[5:-5].T).height)
    assert -0.06 < falls.min() <= falls.max() < 0.002


def test_a_building_across_an_edge_is_one_building(place):
    with closing(FeatureIndex.open(ensure_index(place.earth._place))) as index:
        features = Sources.open(place.earth._place, index).index
        houses = [
            features.query(FeatureKind.BUILDING, around(to_map(**place.sketch.at(e, 115)), 2))
            for e in (-10, 10)
        ]
    assert houses[0] == houses[1]
    ((house,),) = [shapely.get_parts(found.shape) for found in houses[0]]
    assert house.area * math.cos(math.radians(CORNER.lat)) ** 2 == approx(HOUSE.area, rel=0.03)
    assert place.view("fly", -300, 115, EAST, altitude=320).step(4).crashed


@pytest.mark.parametrize("encoding", ["terrarium", "terrain-rgb"])
@pytest.mark.parametrize(("form", "size"), [("PNG", 256), ("WEBP", 512)])
def test_either_encoding_in_either_format_has_no_seam(sketch, cache, encoding, form, size):
    def hills(east, north):
        return 300 + 0.2 * east + 20 * np.sin(north / 300)

    bodies = elevation_tiles(sketch, hills, 13, reach=500, size=size, encoding=encoding, form=form)
    with Host(bodies=bodies) as host, Earth.open(dem=templates(host)["dem"], cache=cache, workers=1) as earth:
        along = np.arange(-300, 300, 3.0)
        assert Visit(sketch, earth).height(along, along) == approx(hills(along, along), abs=0.12)


@pytest.mark.parametrize("status", [204, 403, 404])
def test_an_absent_tile_falls_back_to_its_parent(sketch, cache, status):
    bodies = elevation_tiles(sketch, slope, 10) | elevation_tiles(sketch, lambda *at: slope(*at) + 5, 12)
    with Host(bodies=bodies) as host, Earth.open(dem=templates(host)["dem"], cache=cache, workers=1) as earth:
        host.fault = lambda path: (
            status if path.startswith(f"/dem/12/{mercantile.tile(8, 47, 12).x}/") else None
        )
        assert Visit(sketch, earth).height([-500, 500], 500) == approx([303, 302], abs=0.1)


@pytest.mark.parametrize("source", ["/dem", "/map"])
def test_a_failure_reads_as_unloaded_and_heals(sketch, host, tmp_path, source):
    with Earth.open(**templates(host), cache=tmp_path, workers=1) as earth:
        place, client = Visit(sketch, earth), create_app(earth).test_client()
        host.fault = lambda path: 503 if path.startswith(source) else None
        assert (place.water(500, -1800).state, place.ground(500, -1800).state) == ("unloaded", "unloaded")
        refusal = client.post("/api/views", json=sketch.at(500, -1800))
        assert (refusal.status_code, "answered 503" in refusal.json["detail"]) == (503, True)
        host.fault = lambda path: None
        for _ in range(300):
            if place.water(500, -1800).state != "unloaded":
                break
            time.sleep(0.1)
        assert place.water(500, -1800).height == approx(300, abs=0.15)
        assert host.busiest <= 1


def test_what_was_seen_once_works_with_the_server_gone(sketch, bodies, tmp_path):
    with Host(bodies=bodies) as host, Earth.open(**templates(host), cache=tmp_path, workers=1) as earth:
        seen = earth.nearest_lane(**sketch.at(500, 350))
    with Earth.open(**templates(host), cache=tmp_path, offline=True, workers=1) as earth:
        assert earth.nearest_lane(**sketch.at(500, 350)) == seen
        assert earth.ground_at(latitude=48.0, longitude=9.0).state == "unloaded"


def test_tiles_that_are_no_longer_wanted_are_not_fetched(sketch, tmp_path):
    bodies = elevation_tiles(sketch, slope, 9)
    with (
        Host(bodies=bodies) as host,
        Earth.open(dem=templates(host)["dem"], cache=tmp_path, workers=1) as earth,
    ):
        _, feed = earth.place_data.new_terrain()
        gate = threading.Event()
        host.fault = lambda path: gate.wait(60) and None
        tile = mercantile.tile(CORNER.lng, CORNER.lat, 15)
        keys = [tile_key(tile.x + 8 * step, tile.y) for step in range(3)]
        futures = feed.request(keys, 1.0)
        feed.keep_only(keys[2:])
        gate.set()
        assert futures[2].result() and futures[1].cancelled()


def test_the_users_files_win_inside_their_bounds_and_blend_outside(host, tmp_path, cache, monkeypatch):
    own = Sketch(tmp_path, latitude=CORNER.lat, longitude=CORNER.lng)
    own.write_dem(lambda *at: slope(*at) + 6, bounds=(-900, -500, 900, 1100), pixel=5)
    for north in (0, 200, 700):
        own.way(line((-600, north), (600, north)), highway="residential")
    own.write_osm()
    monkeypatch.setenv("EARTH_VIEW_ONLINE_DEM", templates(host)["dem"])
    monkeypatch.setenv("EARTH_VIEW_ONLINE_OSM", templates(host)["osm"])
    with Earth.open(own.folder, cache=cache, workers=1) as alone:
        assert Visit(own, alone).ground(1500, 0).state == "unloaded"
    assert not host.requests
    with Earth.open(own.folder, online=True, offline=True, cache=cache, workers=1) as earth:
        place, east = Visit(own, earth), np.arange(0, 1500, 2.0)
        above = place.height(east, -200) - slope(east, 0)
        assert (above[0], above[-1]) == approx((6, 0), abs=0.05)
        assert np.abs(np.diff(above)).max() < 0.5
        on_road = [ROAD.interpolate(metres).coords[0] for metres in (2500, 4500)]
        assert place.ground(*np.transpose([(0, 200), *on_road])).surface.tolist() == [
            "road",
            "terrain",
            "road",
        ]


def test_a_cog_is_read_by_ranges(shared, cache):
    folder = shared("formats/dem")
    with rasterio.open(folder / "glo30_fairbanks_point.tif") as raster:
        (longitude, latitude), height = raster.xy(190, 100), raster.read(1)[190, 100]
    with Host(folder) as host:
        with Earth.open(dem=f"{host.url}/CONVERTED_glo30_fairbanks_cog.tif", cache=cache, workers=1) as earth:
            assert earth.ground_height(latitude=latitude, longitude=longitude) == approx(height, abs=0.5)
        assert all("Range" in headers for _, _, headers in host.requests)


def test_overpass_gives_true_lanes_and_a_timeout_is_not_an_empty_map(sketch, host, tmp_path):
    geometry = [dict(zip(("lat", "lon"), sketch.at(east, 100).values(), strict=True)) for east in (200, 900)]
    way = {
        "type": "way",
        "id": 7,
        "nodes": [1, 2],
        "geometry": geometry,
        "tags": {"highway": "primary", "lanes": "4"},
    }
    sources = {"dem": templates(host)["dem"], "osm": [f"{host.url}/api/interpreter", templates(host)["osm"]]}
    host.bodies["/api/interpreter"] = json.dumps(
        {"elements": [], "remark": "runtime error: timed out"}
    ).encode()
    with Earth.open(**sources, cache=tmp_path / "first", workers=2) as earth:
        assert Visit(sketch, earth).ground([500, 1500], 100).state.tolist() == ["unloaded"] * 2
        assert sum("interpreter" in path for _, path, _ in host.requests) == 1
    host.bodies["/api/interpreter"] = json.dumps({"version": 0.6, "elements": [way]}).encode()
    with Earth.open(**sources, cache=tmp_path / "second", workers=1) as earth:
        place = Visit(sketch, earth)
        lanes = [lane["properties"] for lane in place.features("lanes", 500, 100)]
        assert [(lane["wayId"], lane["inferred"]) for lane in lanes] == [(7, False)] * 4
        assert place.water(500, -1800).state == "water"


def test_a_tile_set_of_another_schema_is_refused(host, cache):
    notes = {"tiles": [templates(host)["osm"]], "vector_layers": [{"id": "contours"}]}
    host.bodies["/tiles.json"] = json.dumps(notes).encode()
    with pytest.raises(SourceError, match="not in the OpenMapTiles, Shortbread or Protomaps schema"):
        Earth.open(dem=templates(host)["dem"], osm=f"{host.url}/tiles.json", cache=cache)


def test_overpass_is_asked_for_all_that_a_file_gives_of_a_harbour(sketch, host, tmp_path):
    host.bodies["/api/interpreter"] = b'{"version": 0.6, "elements": []}'
    with Earth.open(
        dem=templates(host)["dem"], osm=f"{host.url}/api/interpreter", cache=tmp_path, workers=1
    ) as earth:
        Visit(sketch, earth).ground(500, 500)
    query = next(unquote(path) for _, path, _ in host.requests if "interpreter" in path)
    tags = ["man_made=breakwater", "man_made=quay", "man_made=groyne", "waterway=dock", "waterway=riverbank"]
    assert [tag for tag in tags if f"wr[{tag}]" not in query] == [] and "node[barrier]" in query
