"""What users stored with an earlier release. Each folder is frozen: a new version gets a new one.

The files were written on the practice region, but for the sketched `hamlet.pmtiles`, and for `v6` and `v7`,
which are on the sketched places in their folders. `expected.json` has what their own release read from them.
"""

import gzip
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import mercantile
import numpy as np
import pyproj
import pytest
import trimesh
from pytest import approx

from earth_view import Earth, InvalidInputError, create_app
from earth_view.formats import envelope
from sim.kinds.registry import KINDS
from tests.support.places import Sketch

V1 = Path(__file__).parent / "v1"
V2, V3, V4, V5, V6, V7 = (V1.with_name(f"v{number}") for number in range(2, 8))
EXPECTED, EXPECTED_V4 = (json.loads((folder / "expected.json").read_text()) for folder in (V1, V4))
TOTALS = {"odometer", "energy", "contact_count", "scrapes_until", "touches_until"}
RED_LIGHTS = {"red_lights_run", "ran_red_at", "front_u", "front_v"}
# The practice region's roads lie within these metres of where the first release had them.
REGRADED = 0.05
ON_THE_GROUND = {"y", "pitch", "roll", "contacts", "floor", "piers"}
# How far a vehicle knows its way to be clear. It looks again on changed ground.
LOOKOUT = {"looked_ahead", "room"}
SNAPSHOTS = sorted(path.name for path in V1.glob("snapshot-*"))


@pytest.fixture(scope="module")
def practice(cache):
    with Earth.open("practice", packs=[V1 / "rally.zip"], cache=cache, workers=1) as earth:
        yield earth


@pytest.fixture(scope="module")
def town(cache):
    with Earth.open(V1 / "town.pmtiles", cache=cache) as earth:
        yield earth


@pytest.fixture(scope="module")
def hamlet(cache):
    """Mill Lane is a U, 100 m wide. A footpath joins its two sides, 150 m from the bend."""
    with Earth.open(V4 / "hamlet.pmtiles", cache=cache) as earth:
        yield earth


@pytest.fixture(scope="module")
def halt(cache):
    """In England, level at 50 m: a crossroads with lights, a railway, an office of 20 m and a marina."""
    with Earth.open(V6 / "halt.pmtiles", cache=cache) as earth:
        yield earth


@pytest.fixture(scope="module")
def parade(cache):
    """A street between shops, with a zebra crossing."""
    with Earth.open(V7 / "parade.pmtiles", cache=cache) as earth:
        yield earth


def stored(name, folder=V1):
    return json.loads((folder / name).read_text())


def resealed(document):
    return document | {"checksum": envelope.checksum(document | {"checksum": ""})}


def metres(found, goal):
    ends = found.longitude, found.latitude, goal["longitude"], goal["latitude"]
    return pyproj.Geod(ellps="WGS84").inv(*ends)[2]


def assert_arrives(view, goal, within=4.0):
    status = view.vehicle_status()
    while status.autopilot.state != "arrived" and status.time < 300:
        status = view.step(2.0)
    assert (status.autopilot.state, status.contacts) == ("arrived", 0)
    assert metres(status, goal) < within
    return status


def assert_in_mid_trip(status, name, slack):
    expected = EXPECTED_V4[name]
    assert metres(status, expected) <= slack and status.autopilot.state == "following"
    assert status.autopilot.remaining == approx(expected["remaining"], abs=slack)
    for total in ("odometer", "energy", "contacts"):
        assert getattr(status, total) == approx(expected[total], rel=slack)


def assert_as_expected(status, name, slack=0.01):
    """To within some metres on the ground."""
    found = {field: getattr(status, field) for field in EXPECTED[name]}
    for field in ("latitude", "longitude"):
        assert found[field] == approx(EXPECTED[name][field], abs=slack * 1e-5)
    assert found.pop("altitude") == approx(EXPECTED[name]["altitude"], abs=REGRADED)
    assert found == approx({field: EXPECTED[name][field] for field in found}, abs=slack)


def split(contents, key=None):
    """All that does not rest on the ground, and a list of what does."""
    if isinstance(contents, dict):
        parts = {name: split(value, name) for name, value in sorted(contents.items()) if name not in LOOKOUT}
        return {name: part[0] for name, part in parts.items()}, [x for _, own in parts.values() for x in own]
    if isinstance(contents, list):
        parts = [split(value, key) for value in contents]
        return [part[0] for part in parts], [x for _, own in parts for x in own]
    return (None, [contents]) if key in ON_THE_GROUND else (contents, [])


def assert_same_on_todays_ground(found, wanted):
    (found, heights), (wanted, stored_heights) = split(found), split(wanted)
    assert found == wanted
    assert heights == approx(stored_heights, abs=REGRADED)


def without_trips(saver):
    """Earlier versions had no trips. Nor had they totals, whose columns are left out only while zero."""
    contents = saver.snapshot()["contents"]
    assert contents["world"].pop("trips") == contents["world"].pop("itineraries") == {}
    return contents


def without_streets(fleet):
    """Before version 3, a fleet had no traffic and no parked cars."""
    contents = without_trips(fleet)
    assert not (contents.pop("parkedCars") or contents.pop("streets")["traffic"]["settings"]["density"])
    return contents


def test_each_expected_file_is_there():
    assert len(SNAPSHOTS) == 4 and {*SNAPSHOTS} < set(EXPECTED) <= {path.name for path in V1.iterdir()}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_snapshot_opens_whole_and_goes_on(practice, name):
    view = practice.view()
    assert_as_expected(view.restore(V1 / name), name)
    found, wanted = without_trips(view), stored(name)["contents"] | {"orbit": None}
    # Ambient cars keep to their lanes, wherever those lie today.
    cars, stored_cars = (contents["traffic"].pop("cars") for contents in (found, wanted))
    assert_same_on_todays_ground(found, wanted)
    assert cars == {field: approx(values, abs=0.05) for field, values in stored_cars.items()}
    assert view.step(1.0).time == approx(EXPECTED[name]["time"] + 1)


def test_a_saved_car_stands_on_the_road_as_it_is_now(practice):
    car = practice.view().restore(V1 / "snapshot-drive.json")
    assert car.altitude == approx(
        practice.ground_height(latitude=car.latitude, longitude=car.longitude), abs=0.003
    )


def test_a_recording_plays_to_its_end(practice):
    view = practice.view()
    assert_as_expected(view.step(view.replay(V1 / "recording-drive.json")), "recording-drive.json", REGRADED)


def test_a_fleet_opens_whole(practice):
    fleet = practice.fleet()
    fleet.restore(V1 / "fleet.json")
    for field, values in EXPECTED["fleet.json"].items():
        assert fleet.states()[field] == approx(values, abs=1e-7)
    assert_same_on_todays_ground(without_streets(fleet), stored("fleet.json")["contents"])


def test_version_2_has_the_orbit_a_boats_shelter_and_keyframes(practice):
    expected, view, fleet = json.loads((V2 / "expected.json").read_text()), practice.view(), practice.fleet()
    view.restore(V2 / "snapshot-orbit.json")
    fleet.restore(V2 / "fleet.json")
    for name, opened in (
        ("snapshot-orbit.json", without_trips(view)),
        ("fleet.json", without_streets(fleet)),
    ):
        assert opened == json.loads((V2 / name).read_text())["contents"]
    assert view.report.scene["orbit"].model_dump() == expected["snapshot-orbit.json"]
    end = view.step(view.replay(V2 / "recording-drive.json"))
    assert (end.latitude, end.longitude) == approx(expected["recording-drive.json"], abs=2e-7)


def test_a_fleet_of_version_3_has_its_traffic_and_parked_cars(practice):
    expected, fleet = json.loads((V3 / "expected.json").read_text())["fleet.json"], practice.fleet()
    fleet.restore(V3 / "fleet.json")
    assert without_trips(fleet) == json.loads((V3 / "fleet.json").read_text())["contents"]
    assert fleet.states().latitude.tolist() == approx(expected["latitude"], abs=1e-9)
    assert [car.id for car in fleet.traffic.cars()] == expected["traffic"]


@pytest.mark.parametrize("is_same", [True, False])
def test_a_recording_from_before_totals_is_judged_by_what_it_knew(practice, caplog, is_same):
    """It is made here, since a frozen one repeats bit for bit only on the processor that wrote it."""
    view, other = practice.view(), practice.view()
    view.set_mode("drive")
    view.start_recording()
    view.control(throttle=0.5)
    assert view.step(2.0).odometer > 0
    recording, end = view.stop_recording(), without_trips(view)
    del end["spare"], end["orbit"], recording["contents"]["endingHasTotals"]
    for pool in end["world"]["pools"]:
        pool["states"] = {name: values for name, values in pool["states"].items() if name not in TOTALS}
    end["world"]["steps"] += not is_same
    recording["contents"]["ending"] = envelope.checksum(end)
    other.step(other.replay(resealed(recording | {"version": 2})))
    assert ("not repeated its run exactly" not in caplog.text) == is_same


def test_a_snapshot_of_version_3_has_its_trip_and_totals(practice):
    view, name = practice.view(), "snapshot-trip.json"
    assert_in_mid_trip(view.restore(V4 / name), name, 1e-6)
    assert view.snapshot()["contents"] == stored(name, V4)["contents"]
    goal = EXPECTED_V4[name]["goal"]
    assert view.itinerary().model_dump(exclude_none=True)["waypoints"] == [goal]
    assert_arrives(view, goal)


def test_a_recording_of_version_3_plays_a_trip_that_then_goes_on(practice):
    view, name = practice.view(), "recording-trip.json"
    assert_in_mid_trip(view.step(view.replay(V4 / name)), name, 0.05)
    assert_arrives(view, EXPECTED_V4[name]["goal"])


@pytest.mark.long
def test_a_fleet_of_version_4_has_the_trips_of_a_car_a_boat_and_two_aircraft(practice):
    expected, fleet = dict(EXPECTED_V4["fleet.json"]), practice.fleet()
    goals, remaining = expected.pop("goals"), expected.pop("remaining")
    fleet.restore(V4 / "fleet.json")
    assert fleet.snapshot()["contents"] == stored("fleet.json", V4)["contents"]
    assert [x.remaining for x in fleet.autopilots() if x] == approx(remaining)
    for column, values in expected.items():
        assert any(values) and fleet.states()[column].tolist() == approx(values, rel=1e-10)
    misses = {}
    while len(misses) < len(goals) and fleet.time < 300:
        fleet.step(0.5)
        for state, goal in zip(fleet.states(), goals, strict=False):
            if state.autopilot == "arrived":
                misses.setdefault(int(state.id), (metres(state, goal), state.contacts))
    # The airplane flies on as it arrives.
    assert misses == {i: (approx(0, abs=within), 0) for i, within in enumerate((4, 15, 5, 100))}


def test_each_column_that_was_ever_stored_is_still_read():
    """A solver may rename its fields, but a schema keeps its columns until a migration drops them."""
    schemas = {name: {*kind.schema.columns} for name, kind in KINDS.items()}
    for name, columns in stored("columns.json", V6).items():
        assert schemas[name] == {*columns.split()}
    schemas["car"] -= RED_LIGHTS
    schemas["boat"].remove("parked")
    for name, columns in json.loads((V3 / "columns.json").read_text()).items():
        assert schemas[name] == {*columns.split()} | TOTALS
    for name, columns in stored("columns.json", V4).items():
        assert schemas[name] == {*columns.split()}


def test_stamps_open_whole(practice):
    practice.stamps.restore(V1 / "stamps.json")
    (stamp,) = practice.stamps.list()
    practice.stamps.remove(stamp.id)
    (wanted,) = stored("stamps.json")["contents"]["stamps"]
    assert {field: getattr(stamp, field) for field in wanted} == wanted


def test_a_pack_gives_its_type_and_default(practice):
    assert practice.view().set_mode("drive").type == "rally"
    assert practice.catalogue.find("rally", "type").spec.top_speed == 55


def test_a_manifest_gives_its_name_home_and_credit(tmp_path, cache):
    wanted = stored("place.json")
    Sketch(tmp_path, latitude=43.955, longitude=-34.984).write_dem(5.0)
    shutil.copy(V1 / "place.json", tmp_path)
    with Earth.open(tmp_path, cache=cache, workers=1) as earth:
        assert (earth.name, earth.attribution) == (wanted["name"], wanted["attribution"])
        assert earth.home.model_dump() == wanted["home"]


def test_a_baked_place_has_its_ground_names_and_traffic(town):
    *_, height = EXPECTED["town.pmtiles"].values()
    spot = {field: EXPECTED["town.pmtiles"][field] for field in ("latitude", "longitude")}
    assert town.ground_height(**spot) == approx(height, abs=1e-6)
    assert town.nearest_lane(**spot).distance < 5
    assert town.search("street")
    view = town.view(**spot, traffic={"density": 6})
    view.set_mode("drive")
    view.control(throttle=0.5)
    assert view.step(2.0).speed > 1


def test_a_baked_place_from_before_there_were_routes_has_them(town):
    spot = EXPECTED["town.pmtiles"]
    points = [(spot["latitude"], spot["longitude"] + east) for east in (0, 0.001)]
    for mode in ("drive", "walk"):
        found = town.route(points, mode)
        assert 40 < found.distance < 2000 and found.line[0, 2] == approx([*spot.values()][-1], abs=3)


def test_a_car_drives_itself_on_a_baked_place_from_before_there_were_autopilots(town):
    spot = {field: EXPECTED["town.pmtiles"][field] for field in ("latitude", "longitude")}
    lane = town.nearest_lane(**spot | {"longitude": spot["longitude"] + 0.001})
    view, goal = town.view(**spot), {"latitude": lane.latitude, "longitude": lane.longitude}
    view.set_mode("drive")
    view.go_to(**goal)
    assert assert_arrives(view, goal).odometer > 40


def test_a_baked_place_of_version_2_has_paths_and_addresses(hamlet):
    expected = EXPECTED_V4["hamlet.pmtiles"]
    ends = [(expected[x]["latitude"], expected[x]["longitude"]) for x in ("west", "east")]
    walk, drive = (hamlet.route(ends, mode) for mode in ("walk", "drive"))
    assert (walk.distance, drive.distance) == approx((100, 400), abs=2)
    assert expected["path"] in walk.way_ids and "Church Path" in [step.name for step in walk.steps]
    house = hamlet.search("12 Mill Lane")[0]
    assert house.kind == "address" and metres(house, expected["house"]) < 0.05


def test_a_car_drives_itself_on_a_baked_place_of_version_2(hamlet):
    expected = EXPECTED_V4["hamlet.pmtiles"]
    view = hamlet.view(**expected["west"], heading=0.0)
    view.set_mode("drive")
    view.go_to(**expected["east"])
    assert assert_arrives(view, expected["east"]).odometer == approx(400, rel=0.05)


def test_a_baked_place_of_version_3_has_signals_and_moorings(halt):
    expected = stored("expected.json", V6)
    signals = halt.view(**expected["junction"]).signals()
    assert sorted(round(x.heading / (np.pi / 2)) % 4 for x in signals) == [0, 1, 2, 3]
    assert halt.moored_boats(**expected["pier"], radius=100)[0].id == expected["boat"]


@pytest.mark.parametrize("name", ["snapshot-street.json", "recording-street.json"])
def test_version_4_has_a_train_a_right_hand_drive_and_a_red_light(halt, name):
    expected, view = stored("expected.json", V6), halt.view()
    if name.startswith("snapshot"):
        car = view.restore(V6 / name)
        assert view.snapshot()["contents"] == stored(name, V6)["contents"]
    else:
        car = view.step(view.replay(V6 / name))
    assert metres(car, expected["car"]) < 0.05 and car.right_hand_drive and car.red_lights_run == 1
    assert sorted(x[0] for x in view.crowd()["rows"] if x[1].startswith("train")) == expected["trains"]


def test_a_fleet_of_version_5_has_its_railway(halt):
    fleet, wanted = halt.fleet(), stored("fleet.json", V6)["contents"]
    fleet.restore(V6 / "fleet.json")
    assert fleet.snapshot()["contents"] == wanted and wanted["streets"]["railway"]


def test_a_baked_place_serves_every_kind_of_tile(town):
    spot = EXPECTED["town.pmtiles"]
    x, y, z = mercantile.tile(spot["longitude"], spot["latitude"], 15)

    def tile(product):
        return gzip.decompress(town.place_data.tile(product, (z, x, y)))

    assert all(json.loads(tile(product))["features"] for product in ("lanes", "graph", "water"))
    assert tile("terrain").startswith(b"\x89PNG")
    scene = trimesh.load(io.BytesIO(tile("mesh")), "glb")
    assert scene.metadata["version"] == 1 and np.ptp(scene.bounds, axis=0).max() > 300


def test_an_older_version_goes_through_each_later_migration(practice, monkeypatch):
    def turned_by(angle):
        def migrate(document):
            document["contents"]["stamps"][0]["heading"] += angle
            return document

        return migrate

    monkeypatch.setitem(envelope.MIGRATIONS, "stamps", (turned_by(1.0), turned_by(0.25)))
    practice.stamps.restore(V1 / "stamps.json")
    newest = practice.stamps.snapshot()
    practice.stamps.restore(newest)
    (stamp,) = practice.stamps.list()
    practice.stamps.remove(stamp.id)
    assert (newest["version"], stamp.heading) == (3, 1.25)


@pytest.mark.parametrize(("version", "cause"), [(99, "upgrade earth-view"), (0, "of version 0")])
def test_a_version_that_is_not_known_is_not_called_damaged(practice, version, cause):
    with pytest.raises(InvalidInputError, match=cause):
        practice.stamps.restore(resealed(stored("stamps.json") | {"version": version}))


def test_the_data_folder_gives_its_stamps(cache, tmp_path):
    shutil.copy(V1 / "earth-view.sqlite", tmp_path)
    with Earth.open("practice", cache=cache, data=tmp_path, workers=1) as earth:
        found = [(x.id, x.type, x.latitude, x.heading, x.scale, x.color) for x in earth.stamps.list()]
        assert found == [
            ("stamp-1", "stunt-plane", 43.99257, 1.5, 0.09, None),
            ("stamp-3", "van", 43.9551, 0, 1, "#336699"),
        ]
        assert earth.stamps.add("van", latitude=43.955, longitude=-34.984).id == "stamp-4"


@pytest.mark.parametrize(
    ("version", "key", "own"),
    [
        ("v1", "the-key-of-a-pupil", [False, False]),
        ("v5", "the-key-of-a-pupil", [False, True, False]),
        ("v5", None, [False, False, True]),
    ],
)
def test_the_data_folder_knows_whose_each_stamp_is(cache, tmp_path, version, key, own):
    """Those from before there were owners are the operator's."""
    shutil.copy(V1.with_name(version) / "earth-view.sqlite", tmp_path)
    with Earth.open("practice", cache=cache, data=tmp_path, workers=1) as earth:
        http = create_app(earth, public=True).test_client()
        http.environ_base |= {"REMOTE_ADDR": "192.0.2.1"} | ({"HTTP_X_VISITOR_KEY": key} if key else {})
        stamps = http.get("/api/stamps").json
        assert [x["isOwn"] for x in stamps] == own
        assert http.get("/api/quota").json["address"]["stamps"]["used"] == 2 * any(own)
        if version == "v5":
            assert [(x["type"], x["latitude"], x["heading"], x["scale"], x["color"]) for x in stamps] == [
                ("van", 43.9551, 0, 1, "#336699"),
                ("sedan", 43.9552, 1.5, 2, None),
                ("stunt-plane", 43.9553, 0, 0.09, None),
            ]


def test_a_world_snapshot_has_its_players_regions_and_race(practice):
    expected, world = stored("expected.json", V5), practice.world()
    views = [practice.view(world=world) for _ in range(3)]
    views[0].restore(V5 / "snapshot-world.json")
    for view, wanted in zip(views, expected["views"].values(), strict=False):
        assert {field: view.vehicle_status()[field] for field in wanted} == approx(wanted, abs=1e-7)
    assert views[0].frame != views[1].frame == views[2].frame and views[0].conditions.wind == (2, 0)
    assert views[0].race.results()[0].time == expected["best"]
    assert len(views[0].race.ghost().poses) == expected["poses"]
    assert len(views[0].traffic.cars()) == expected["ambient"] > 0
    assert (
        views[1].step(1.0).kind == "aircraft"
        and metres(views[2].vehicle_status(), views[1].vehicle_status()) < 1
    )


def test_the_data_folder_gives_its_worlds_with_their_ids(cache, tmp_path):
    expected = stored("expected.json", V5)
    with closing(sqlite3.connect(shutil.copy(V5 / "worlds.sqlite", tmp_path))) as database, database:
        database.execute("UPDATE worlds SET expires = 1e12")
    with Earth.open("practice", cache=cache, data=tmp_path, workers=1) as earth:
        http = create_app(earth).test_client()
        world = http.get(f"/api/worlds/{expected['world']}").json
        assert [x["name"] for x in world["players"]] == expected["names"] and world["timeOfDay"] == 17.5
        for view, wanted in expected["views"].items():
            status = http.get(f"/api/views/{view}/vehicleStatus").json
            assert {field: status[field] for field in wanted} == approx(wanted, abs=1e-7)
        maker, guest = (f"/api/views/{view}" for view in list(expected["views"])[:2])
        assert http.get(f"{guest}/race/results").json[0]["time"] == expected["best"]
        car = http.get(f"{maker}/vehicleStatus").json["id"]
        assert [http.delete(f"{view}/vehicles/{car}").status_code for view in (guest, maker)] == [409, 204]


@pytest.mark.parametrize("place", ["hamlet", "halt"])
def test_rays_and_masks_read_an_earlier_archive(place, request):
    earth = request.getfixturevalue(place)
    fleet = earth.fleet()
    fleet.scatter("sedan", 1, radius=300)
    assert fleet.lidar(elevations=[-np.pi / 2]) == approx(1.0, abs=0.02)
    assert fleet.birds_eye()[0, 42, 42, fleet.channels.index("road")] == 255


@pytest.mark.parametrize(
    "name", ["snapshot-people.json", "recording-people.json", "fleet.json", "snapshot-world.json"]
)
def test_the_versions_with_pedestrians_have_them_where_they_were(parade, name):
    expected = stored("expected.json", V7)
    if name == "snapshot-world.json":
        opened = parade.view(world=parade.world(), name="Ann")
    else:
        opened = parade.fleet() if name == "fleet.json" else parade.view()
    if name == "recording-people.json":
        opened.step(opened.replay(V7 / name))
    else:
        opened.restore(V7 / name)
    wanted = expected.get(name, expected["snapshot-people.json"])
    found = {x.id: [x.latitude, x.longitude] for x in opened.traffic.pedestrians()}
    assert len(wanted) > 5 and found == {key: approx(x, abs=1e-6) for key, x in wanted.items()}


def test_a_baked_place_of_version_4_has_sidewalks(parade):
    view = parade.view(**stored("expected.json", V7)["street"], traffic={"pedestrians": 100})
    assert len(view.traffic.pedestrians()) > 15
