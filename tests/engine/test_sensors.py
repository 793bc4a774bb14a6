"""Rays, lidar, masks and tables in a small town on the corner of four tiles."""

import io
import math

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from rasterio.warp import transform

from earth_view import Earth, InvalidInputError, NotFoundError, RefusedError, create_app
from earth_view.tiles import face_feed
from tests.support.contents import sketch_on_a_corner
from tests.support.places import Sketch, box, line
from tests.support.tiles import tiles_around

GROUND, EAST, NORTH = 20.0, math.pi / 2, 0.0
BLOCK, POND = (-20, 10, 10, 30), (-110, 70, -10, 110)


def hill(east, north):
    return GROUND + 16 * np.clip((45 - np.abs(east - 125)) / 20, 0, 1)


@pytest.fixture(scope="module")
def town(visit, tmp_path_factory):
    """A main road runs east through a hill. Another crosses it at traffic lights, and then bridges a pond."""
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("town"))
    sketch.write_dem(hill, bounds=(-220, -150, 220, 180), pixel=5.0)
    sketch.way([(-210, 0), (-60, 0), (88, 0)], highway="primary", lanes=2)
    sketch.way([(88, 0), (162, 0)], highway="primary", lanes=2, tunnel="yes", layer=-1)
    sketch.way([(162, 0), (210, 0)], highway="primary", lanes=2)
    sketch.way([(-60, -140), (-60, 0), (-60, 60)], highway="secondary", lanes=2)
    sketch.way([(-60, 60), (-60, 120)], highway="secondary", lanes=2, bridge="yes", layer=1)
    sketch.way([(-60, 120), (-60, 170)], highway="secondary", lanes=2)
    sketch.way(line((125, -140), (125, 170), 310), highway="residential")
    sketch.node((-60, 0), highway="traffic_signals")
    sketch.area(box(*POND), natural="water")
    sketch.area(box(*BLOCK), {"building": "yes", "height": 9, "roof:shape": "flat"})
    sketch.area(box(20, -32, 36, -22), {"building": "house", "height": 8, "roof:shape": "gabled"})
    sketch.area(box(-170, -70, -110, -30), amenity="parking")
    sketch.way([(0, -60), (40, -60)], barrier="wall", height=2)
    return visit(sketch, raw_dem=True)


def at(town, east, north, altitude):
    east, north, altitude = np.broadcast_arrays(east, north, altitude)
    return np.stack([*town.sketch.at(east.astype(float), north.astype(float)).values(), altitude], axis=-1)


def fleet_of(town, *cars, **options):
    """Each car is east, north, heading, and perhaps an altitude."""
    fleet = town.earth.fleet(**options)
    for east, north, heading, *altitude in cars:
        fleet.add("sedan", **town.sketch.at(east, north), heading=heading, altitude=[*altitude, None][0])
    return fleet


def pixel_points(east, north, heading, pixels, metres):
    steps = (np.arange(pixels) + 0.5 - pixels / 2) * metres / pixels
    right, ahead = np.meshgrid(steps, -steps)
    sin, cos = math.sin(heading), math.cos(heading)
    return east + ahead * sin + right * cos, north + ahead * cos - right * sin


def channels(fleet, number=0, **options):
    return dict(
        zip(fleet.channels, np.moveaxis(fleet.birds_eye(number, **options)[0] == 255, -1, 0), strict=True)
    )


# Lines of sight


def test_rays_end_where_embree_meets_the_drawn_mesh(town):
    from benchmarks.audit.rays import DrawnScene

    scene, rng = DrawnScene(town.earth, tiles_around(town.sketch, 50, 15)), np.random.default_rng(1)
    rays = (
        scene.street_rays(9000, rng),
        scene.street_rays(9000, rng, in_tunnels=True),
        scene.air_rays(200_000, rng),
    )
    origins, directions = map(np.concatenate, zip(*rays, strict=True))
    # The skirts that are drawn along the data's edge are not solid.
    ends = [town.sketch.local(*scene.positions(x).T[:2]) for x in (origins, origins + 100 * directions)]
    is_inside = np.all([shapely.contains_xy(shapely.box(-215, -145, 215, 175), *x) for x in ends], axis=0)
    found = scene.compare(origins[is_inside], directions[is_inside])
    assert len(found.ours) > 10_000
    assert set(found.what) == {"", "terrain", "road", "water", "bridge", "tunnel", "building", "obstacle"}
    assert found.share >= 0.999


def test_a_line_stops_at_the_first_wall(town):
    sight = town.earth.line_of_sight(at(town, -40, 20, 22), at(town, 60, 20, 22))
    assert (sight.visible, sight.hit.what, sight.leaves_data) == (False, "building", False)
    assert town.sketch.local(sight.hit.latitude, sight.hit.longitude) == pytest.approx((-20, 20), abs=0.02)
    assert (sight.hit.altitude, sight.hit.distance) == pytest.approx((22, 20), abs=0.02)


def test_lines_are_broadcast(town):
    ends = at(
        town, [[60, -40, 200], [20, -60, 400]], [[20, 60, 20], [-80, -20, 20]], [[22, 22, 22], [21, 10, 900]]
    )
    sight = town.earth.line_of_sight(at(town, -40, 20, 22), ends)
    assert sight.hit.what.tolist() == [["building", "", "building"], ["obstacle", "terrain", ""]]
    assert (sight.visible == np.isnan(sight.hit.distance)).all()
    assert sight.leaves_data.tolist() == [[False] * 3, [False, False, True]]


def test_one_sees_through_a_tunnel_but_not_out_of_its_sides(town):
    floor = town.height(125, 0, below=GROUND + 5)
    ends = at(town, [195, 125, 125], [0, 30, 0], [town.height(195, 0) + 2, floor + 2, 60])
    sight = town.earth.line_of_sight(at(town, 125, 0, floor + 2), ends)
    assert sight.hit.what.tolist() == ["", "tunnel", "tunnel"]
    assert sight.hit.distance[2] == pytest.approx(4.8 - 2, abs=0.02)


def test_points_on_the_ground_see_each_other_and_buried_ones_do_not(town):
    east = np.linspace(-200, -130, 50)
    starts = at(town, east, 130, town.height(east, 130).round(3))
    assert town.earth.line_of_sight(starts, starts[::-1]).visible.all()
    buried = town.earth.line_of_sight(at(town, -200, 130, 0), at(town, -150, 130, 0))
    assert (buried.visible, buried.hit.what, buried.hit.distance) == (False, "terrain", 0)


def test_a_stamp_is_in_the_way_of_lines_and_beams(town):
    ends, fleet = at(town, [-20, 20], -100, 21), fleet_of(town, (-20, -100, EAST))
    stamp = town.earth.stamps.add("van", **town.sketch.at(0, -100), heading=EAST)
    half = town.earth.catalogue.find("van", "type").spec.length / 2
    hit, beam = town.earth.line_of_sight(*ends).hit, fleet.lidar()[0, 0, 0]
    town.earth.stamps.remove(stamp.id)
    assert hit.what == "stamp"
    assert (hit.distance, beam) == pytest.approx((20 - half,) * 2, abs=0.02)
    assert town.earth.line_of_sight(*ends).visible and fleet.lidar()[0, 0, 0] == 50


def test_the_earth_curves_under_a_long_line(visit, tmp_path, monkeypatch):
    """It runs along the equator, which is a circle, and over the antimeridian."""
    sketch, radius, mast = Sketch(tmp_path, latitude=0.0, longitude=179.95), 6378137.0, 5.0
    sketch.write_dem(10.0, bounds=(-300, 50, 5400, 400), pixel=50.0)
    sketch.way([(0, 300), (40, 300)], highway="path")
    earth, latitude = visit(sketch).earth, sketch.at(0, 200)["latitude"]
    # No tile is kept, so each line has to go on from where it lacked one.
    monkeypatch.setattr(face_feed, "_BUDGET", 0)
    metres = np.array([15_000.0, 16_500.0, 40_000.0])
    longitudes = (179.95 + np.degrees(metres / radius) + 180) % 360 - 180
    ends = np.column_stack([[latitude] * 3, longitudes, [10 + mast] * 3])
    ends[1, 2] = -10.0
    sight = earth.line_of_sight((latitude, 179.95, 10 + mast), ends)
    assert sight.visible.tolist() == [True, False, False] and sight.leaves_data[0]
    half = metres[2] / radius / 2
    chord, dip = (radius + 10 + mast) * math.sin(half), (radius + 10 + mast) * math.cos(half)
    assert sight.hit.distance[2] == pytest.approx(chord - math.sqrt((radius + 10) ** 2 - dip**2), abs=0.5)
    # Air that bends a line as much as the Earth curves makes that flat.
    assert earth.line_of_sight((latitude, 179.95, 10 + mast), ends[2], refraction=1.0).visible


def test_a_viewshed_has_the_shadow_of_a_building(town, tmp_path):
    town.earth.viewshed(**town.sketch.at(-5, -15), radius=160, resolution=4).save(tmp_path / "seen.tif")
    with rasterio.open(tmp_path / "seen.tif") as raster:
        seen, (rows, columns) = raster.read(1, masked=True), np.indices(raster.shape)
        longitudes, latitudes = transform(raster.crs, 4326, *raster.xy(rows.ravel(), columns.ravel()))
    east, north = (np.reshape(x, seen.shape) for x in town.sketch.local(latitudes, longitudes))
    shadow = shapely.Polygon([(-20, 10), (10, 10), (-5 + 15 * 8, 185), (-5 - 15 * 8, 185)])
    is_flat = shapely.contains_xy(shapely.box(-50, 0, 60, 60), east, north)
    assert (seen[is_flat & shapely.contains_xy(shadow.buffer(-0.5), east, north)] == 0).all()
    assert seen[is_flat & ~shapely.contains_xy(shadow.buffer(0.5), east, north)].mean() > 0.9
    distances = np.hypot(east + 5, north + 15)
    assert seen.mask[(distances > 161) | (north < -151)].all()
    assert not seen.mask[(distances < 159) & (north > -149)].any()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda e, p: e.line_of_sight(p[:2], p), InvalidInputError, "start: should be .latitude"),
        (lambda e, p: e.line_of_sight(p, [p[0], p[1], math.nan]), InvalidInputError, "end.altitude"),
        (lambda e, p: e.line_of_sight([p] * 2, [p] * 3), InvalidInputError, "shapes do not match"),
        (lambda e, p: e.line_of_sight(p, (-90, 0, 0)), InvalidInputError, "at most 200 km"),
        (
            lambda e, p: e.viewshed(latitude=p[0], longitude=p[1], resolution=0.5),
            InvalidInputError,
            "1 m or more",
        ),
        (lambda e, p: e.viewshed(latitude=0, longitude=0), RefusedError, "outside"),
        (
            lambda e, p: e.viewshed(latitude=p[0], longitude=p[1], radius=20, altitude=0),
            RefusedError,
            "under",
        ),
        (lambda e, p: e.fleet().lidar(range=5000), InvalidInputError, "range"),
        (lambda e, p: e.fleet().lidar(elevations=[-15, 15]), InvalidInputError, "elevations"),
        (lambda e, p: e.fleet().lidar(out=np.zeros((0, 1, 240))), InvalidInputError, "out: .*float32"),
        (lambda e, p: e.fleet().birds_eye(pixels=0), InvalidInputError, "pixels"),
        (lambda e, p: e.fleet().birds_eye(3), NotFoundError, "id 3"),
        (lambda e, p: e.view().lidar(), RefusedError, "no vehicle"),
    ],
)
def test_bad_input_is_named(town, call, error, words):
    with pytest.raises(error, match=words):
        call(town.earth, at(town, -40, 20, 22))


# Lidar


def test_beams_run_clockwise_to_walls_and_other_cars(town):
    fleet = fleet_of(town, (-5, -2, EAST), (15, -2, EAST))
    scan = fleet.lidar(beams=8)
    half = town.earth.catalogue.find("sedan", "type").spec.length / 2
    assert scan.shape == (2, 1, 8) and scan.dtype == np.float32
    expected = [20 - half, 25 * math.sqrt(2), 50, 50, 50, 12 * math.sqrt(2), 12, 12 * math.sqrt(2)]
    assert scan[0, 0] == pytest.approx(expected, abs=0.03)
    assert scan[1, 0, 4] == pytest.approx(20 - half, abs=0.03)
    assert fleet.lidar(0, beams=8, height=2.0)[0, 0, 0] == 50
    assert fleet_of(town, (-5, -2, EAST), (15, -2, EAST), collisions=False).lidar(beams=8)[0, 0, 0] == 50


def test_lower_planes_meet_the_ground_all_round_also_on_a_slope(town):
    fleet = fleet_of(town, (-150, 130, 1.0), (90, 80, 0.7))
    fleet.step(2)
    assert min(abs(fleet.states(1).pitch), abs(fleet.states(1).roll)) > 0.3
    scan = fleet.lidar(beams=16, height=1.5, elevations=[-0.5, -1.0, 0.5])
    assert scan[0] == pytest.approx(
        np.tile([[1.5 / math.sin(0.5)], [1.5 / math.sin(1.0)], [50]], 16), abs=0.02
    )
    assert scan[1, 1:] == pytest.approx(scan[0, 1:], abs=0.1)


def test_a_level_plane_agrees_with_single_beams(town):
    """The first is swept whole. Cars on the hill's flanks tilt it."""
    rng, fleet = np.random.default_rng(2), town.earth.fleet()
    spots = town.sketch.at(rng.uniform(-130, 190, 150), rng.uniform(-70, 60, 150))
    fleet.add("sedan", **spots, heading=rng.uniform(0, 6, 150), altitude=GROUND + 3)
    swept, cast = fleet.lidar(beams=97, range=70, height=1.7, elevations=[0, 1e-12]).swapaxes(0, 1)
    assert (swept < 70).mean() > 0.3 and (np.abs(swept - cast) < 0.02).mean() > 0.999


def test_an_aircraft_scans_far_and_does_not_see_its_wings(town):
    fleet = town.earth.fleet()
    fleet.add("p51d", **town.sketch.at(-150, 130), altitude=620.0)
    state = fleet.states(0)
    scan = fleet.lidar(beams=4, range=1000, height=0, elevations=[0, -math.pi / 2])[0]
    assert (scan[0] == 1000).all()
    assert scan[1] == pytest.approx(600 / math.cos(state.pitch) / math.cos(state.roll), abs=0.1)


def test_parked_cars_show_before_they_wake(town):
    car = town.earth.parked_cars(**town.sketch.at(-140, -30))[0]
    east, north = town.sketch.local(car.latitude, car.longitude)
    fleet, without = (fleet_of(town, (east, -5, math.pi), parked_cars=x) for x in (True, False))
    assert -5 - north - 3 < fleet.lidar()[0, 0, 0] < -5 - north and without.lidar()[0, 0, 0] == 50
    nearest = fleet.nearest_vehicles(count=1)[0, 0]
    assert (nearest.kind, nearest.id) == ("car", -1) and nearest.distance <= -5 - north + 0.01


def test_a_player_scans_people_in_python_and_over_http(town):
    view = town.view("walk", -150, 130, EAST)
    view.actors.spawn(**town.sketch.at(-140, 130))
    ahead, *others = view.lidar(beams=4)[0]
    assert 9.5 < ahead < 10 and others == [50] * 3
    http = create_app(town.earth).test_client()
    path = (
        "/api/views/" + http.post("/api/views", json={**town.sketch.at(-5, -8), "clock": "manual"}).json["id"]
    )
    assert http.post(f"{path}/lidar").status_code == 409
    http.post(f"{path}/mode", json={"mode": "walk", "heading": NORTH})
    reply = http.post(f"{path}/lidar", json={"beams": 2, "elevations": [0, -math.pi / 2]}).json
    assert np.allclose(reply["distances"], [[18, 50], [1, 1]], atol=0.03) and reply["time"] == 0


def test_lines_and_viewsheds_over_http(town):
    http, names = create_app(town.earth).test_client(), ("latitude", "longitude", "altitude")
    start, behind, above = (
        dict(zip(names, x, strict=True)) for x in at(town, [-40, 60, 60], 20, [22, 22, 90]).tolist()
    )
    assert http.post("/api/lineOfSight", json={"from": start, "to": above}).json == {"visible": True}
    reply = http.post("/api/lineOfSight", json={"from": start, "to": behind}).json
    assert (reply["visible"], reply["hit"].pop("what")) == (False, "building")
    assert reply["hit"].pop("distance") == pytest.approx(20, abs=0.02)
    assert list(reply["hit"].values()) == pytest.approx(at(town, -20, 20, 22), abs=2e-7)
    assert http.post("/api/lineOfSight", json={"from": start}).status_code == 422
    tiff = http.post("/api/viewshed", json={**town.sketch.at(-150, 130), "radius": 20, "targetHeight": 1})
    with rasterio.open(io.BytesIO(tiff.data)) as raster:
        spot = pyproj.Proj(raster.crs)(*reversed(town.sketch.at(-150, 130).values()))
        assert raster.index(*spot) == (2, 2) and raster.read(1)[2].tolist() == [1] * 5


# Masks and tables


@pytest.mark.parametrize("pose", [(-5, -2, EAST), (-58, 50, 0.3), (-30, 40, 4.0)])
def test_masks_show_the_ground_with_the_heading_up(town, pose):
    masks, (east, north) = channels(fleet_of(town, pose), pixels=96, metres=90), pixel_points(*pose, 96, 90)
    surfaces = town.ground(east, north).surface
    houses = shapely.box(*BLOCK).union(shapely.box(20, -32, 36, -22))
    for name, expected in (
        ("road", np.isin(surfaces, ["road", "bridge"])),
        ("water", surfaces == "water"),
        ("buildings", shapely.contains_xy(houses, east, north)),
    ):
        assert np.count_nonzero(masks[name] != expected) <= 4, name
    assert masks["road"].any() and not (masks["vehicles"] | masks["people"] | masks["route"]).any()


def test_lane_lines_lie_along_the_middle_and_the_edges(town):
    lines = channels(fleet_of(town, (20, -2, EAST)), pixels=200, metres=40)["lane_lines"]
    north = pixel_points(20, -2, EAST, 200, 40)[1]
    edge = town.earth.nearest_lane(**town.sketch.at(20, -2)).width
    left, middle, right = (lines[:, np.abs(north[0] - x) < 0.3].any(axis=1).mean() for x in (edge, 0, -edge))
    assert left == right == 1 and 0.25 < middle < 0.45
    assert not lines[np.abs(np.abs(np.abs(north) - edge / 2) - edge / 2) > 0.3].any()


def test_each_level_has_its_own_roads_and_cars(town):
    floor = town.height(125, 0, below=GROUND + 5)
    fleet = fleet_of(town, (115, -2, EAST, floor), (130, -2, EAST, floor), (125, -15, NORTH), (125, 0, NORTH))
    below, above = channels(fleet, 0), channels(fleet, 2)
    assert below["road"][:, 42].all() and not below["road"][:, :30].any()
    assert above["road"][:, 42].all() and not above["road"][:, :30].any()
    assert [x[x >= 0].tolist() for x in fleet.nearest_vehicles().id] == [[1], [0], [3], [2]]
    assert [np.argwhere(x["vehicles"]).mean(axis=0) + 0.5 for x in (below, above)] == [
        pytest.approx((42 - 15 * 84 / 60, 42), abs=0.6)
    ] * 2


def test_the_nearest_vehicles_are_relative_to_each(town):
    fleet = fleet_of(town, (-150, 130, EAST), (-120, 140, NORTH), (-155, 122, EAST))
    fleet.control(1, throttle=1)
    fleet.step(1)
    other, table = fleet.states(1), fleet.nearest_vehicles(0, count=3)[0]
    north = town.sketch.local(other.latitude, other.longitude)[1]
    assert table.id.tolist() == [2, 1, -1] and table.present.tolist() == [True, True, False]
    assert np.allclose([table.ahead, table.right], [[-5, 30, 0], [8, 130 - north, 0]], atol=0.02)
    assert table.distance == pytest.approx([math.hypot(5, 8), math.hypot(30, north - 130), 50], abs=0.02)
    assert (table.heading[1], table.speed_right[1]) == pytest.approx((-EAST, -other.speed), abs=0.01)


def test_the_route_and_the_next_signal_follow_the_autopilot(town):
    fleet = fleet_of(town, (-100, -2, EAST), (-20, -2, EAST), (-130, -2, EAST))
    fleet.go_to(0, **town.sketch.at(-60, -120))
    route = channels(fleet, pixels=100, metres=100)["route"]
    east, north = (x[route] for x in pixel_points(-100, -2, EAST, 100, 100))
    way = shapely.LineString([(-100, -2), (-62, -2), (-62, -120)])
    assert (
        shapely.distance(way, shapely.points(east, north)).max() < 4
        and north.min() < -50
        and east.min() < -99
    )
    view, states = town.earth.view(**town.sketch.at(-100, -2)), set()
    for _ in range(2):
        light = next(x for x in view.signals() if abs(x.heading - EAST) < 0.1)
        line_east, signals = town.sketch.local(light.latitude, light.longitude)[0], fleet.next_signal()
        fronts = np.array([-100, -130]) + town.earth.catalogue.find("sedan", "type").spec.length / 2
        assert signals.state.tolist() == [light.state, "", light.state]
        assert signals.distance == pytest.approx([line_east - fronts[0], 100, line_east - fronts[1]], abs=0.1)
        states.add(light.state)
        fleet.disengage()
        for world in (view, fleet):
            world.step(signals.remaining[0] + 0.1)
    assert len(states) == 2


@pytest.mark.long
def test_sensing_changes_nothing(town):
    def run(senses):
        fleet = fleet_of(town, (-150, -2, EAST), (-58, -90, NORTH), traffic={"density": 20}, parked_cars=True)
        fleet.go_to(**town.sketch.at(60, 0))
        for _ in range(100):
            fleet.step(0.1)
            for sensor in (fleet.lidar, fleet.birds_eye, fleet.nearest_vehicles, fleet.next_signal) * senses:
                sensor()
        return fleet.states().tobytes(), fleet.traffic.cars()

    states, traffic = run(True)
    assert traffic and (states, traffic) == run(False)


@pytest.mark.long
def test_an_aircraft_shows_its_route(town):
    fleet = town.earth.fleet()
    fleet.add("oh6", **town.sketch.at(-150, 130), altitude=80.0, heading=EAST, airspeed=0.0)
    fleet.go_to(**town.sketch.at(50, 130), altitude=80.0)
    rows, columns = np.nonzero(channels(fleet)["route"])
    assert (rows.min(), rows.max()) == pytest.approx((0, 42), abs=2) and np.abs(columns - 41.5).max() < 3


@pytest.mark.long
def test_rays_in_monaco_end_where_embree_meets_the_drawn_mesh(shared, cache):
    from benchmarks.audit.rays import MONACO, DrawnScene

    with Earth.open(shared("places/monaco"), cache=cache, workers=1) as earth:
        scene, rng = DrawnScene(earth, MONACO[1:2]), np.random.default_rng(0)
        assert scene.compare(*scene.air_rays(100_000, rng)).share >= 0.999
        # The target is the same, and is missed: see the docs on performance.
        assert scene.compare(*scene.street_rays(100_000, rng)).share >= 0.995
        assert scene.compare(*scene.street_rays(100_000, rng, in_tunnels=True)).share >= 0.95
