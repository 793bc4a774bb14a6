"""What any world can have, whichever front it is run by."""

import gc
import json
import math
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

import sim
from earth_view import InvalidInputError, NotFoundError, create_app, vehicle_types
from earth_view.formats.envelope import checksum

EAST, WEST = math.pi / 2, -math.pi / 2


def in_traffic(plain, **options):
    fleet = plain.earth.fleet(traffic={"density": 12, "radius": 300}, parked_cars=True, **options)
    cars = fleet.scatter("sedan", 12, radius=200, **plain.sketch.at(0, -150))
    fleet.add("sedan", **plain.sketch.at(np.linspace(-900, 900, 70), np.linspace(350, 900, 70)))
    fleet.add("sedan", **plain.sketch.at(np.full(6, -10.0), np.arange(-287.0, -260, 5)), heading=EAST)
    fleet.control(throttle=0.5)
    fleet.control(cars, throttle=0.2)
    return fleet


@pytest.fixture(scope="module")
def busy(plain):
    fleet = in_traffic(plain)
    fleet.step(8)
    return fleet.snapshot()["contents"]


@pytest.mark.parametrize(("threads", "steps"), [(2, [8]), (2, [0.37] * 21 + [0.23]), (1, [1 / 120] * 960)])
def test_traffic_and_parked_cars_are_the_same_however_a_fleet_is_stepped(plain, busy, threads, steps):
    fleet = in_traffic(plain, threads=threads)
    for seconds in steps:
        fleet.step(seconds)
    assert fleet.snapshot()["contents"] == busy
    assert len(fleet) == len(fleet.states()) == 88 and len(fleet.traffic.cars()) > 20


def test_a_restored_fleet_has_its_traffic_and_parked_cars(plain, busy):
    fleet, other = in_traffic(plain), plain.earth.fleet()
    fleet.step(3.3)
    other.restore(json.dumps(fleet.snapshot()))
    other.step(4.7)
    assert other.snapshot()["contents"] == busy and busy["streets"]["absent"]


@pytest.mark.parametrize("parked_cars", [False, True])
def test_a_fleet_meets_parked_cars_only_if_it_has_them(plain, parked_cars):
    east, north = min(map(plain.where, plain.earth.parked_cars(**plain.sketch.at(35, -275))))
    fleet = plain.earth.fleet(parked_cars=parked_cars)
    car = fleet.add("sedan", **plain.sketch.at(east - 25, north), heading=EAST)
    fleet.control(throttle=0.15)
    speeds = [(fleet.step(0.1), fleet.states(car).speed)[1] for _ in range(120)]
    assert (np.diff(speeds).min() < -1) == parked_cars and plain.where(fleet.states(car))[0] > east - 6


def test_ambient_cars_pass_a_fleet_s_standing_car(plain):
    fleet = plain.earth.fleet(traffic={"density": 25, "radius": 400})
    lane = plain.earth.nearest_lane(**plain.sketch.at(90, -2), heading=EAST)
    fleet.add("van", latitude=lane.latitude, longitude=lane.longitude, heading=lane.heading)
    (east, north), gaps = plain.where(lane), []
    for _ in range(180):
        fleet.step(0.5)
        eastbound = [plain.where(car) for car in fleet.traffic.cars() if np.sin(car.heading) > 0.9]
        gaps += [y - north for x, y in eastbound if abs(x - east) < 4 and abs(y - north) < 8]
    assert gaps and min(gaps) > 1.9 and fleet.states(0).contacts == 0
    fleet.traffic.set(density=0)
    assert fleet.traffic.cars() == [] and plain.where(fleet.states(0)) == approx((east, north), abs=1e-3)


@pytest.mark.parametrize("options", [{"traffic": {}}, {"parked_cars": True}])
def test_traffic_and_parked_cars_need_collisions(plain, options):
    with pytest.raises(InvalidInputError, match=r"needs? collisions"):
        plain.earth.fleet(collisions=False, **options)


def some_vehicles(plain):
    view = plain.earth.view(**plain.sketch.at(0, 0))
    spots = ("sedan", -200, 2), ("van", -100, 152), ("speedboat", 0, -700), ("oh6", 200, 200)
    return view, [view.vehicles.spawn(name, **plain.sketch.at(*at), heading=WEST) for name, *at in spots]


def test_a_batch_does_what_single_controls_do_and_is_recorded(plain):
    (batch, ids), (single, _), replay = some_vehicles(plain), some_vehicles(plain), plain.earth.view()
    batch.start_recording()
    batch.step(0.25), single.step(0.25)
    batch.vehicles.control(np.array(ids), throttle=np.array([0.2, 0.6, 1.0, 0.0]), engine=True)
    for name, throttle in zip(ids, (0.2, 0.6, 1.0), strict=False):
        single.vehicles.control(name, throttle=throttle)
    single.vehicles.control(ids[3], engine=True)
    batch.step(2), single.step(2)
    replay.step(replay.replay(batch.stop_recording()))
    assert batch.vehicles.list() == single.vehicles.list() == replay.vehicles.list()
    assert batch.vehicles.status(ids[1]).speed > 1 and batch.vehicles.status(ids[3]).engine


@pytest.mark.parametrize(
    ("more", "controls", "error", "cause"),
    [
        ([], {"throttle": [1, 1, 2, 0]}, InvalidInputError, "throttle: should be less"),
        ([], {"throttle": 1, "anchor": [0, 0, 0.5, 0]}, InvalidInputError, "anchor: should be a valid bool"),
        ([], {"throttle": [1, 1]}, InvalidInputError, "one for each vehicle"),
        ([], {"throttle": 1, "thrust": 1}, InvalidInputError, "thrust: unknown control"),
        (["car-9"], {"throttle": 1}, NotFoundError, "car-9"),
    ],
)
def test_a_refused_batch_changes_nothing(plain, more, controls, error, cause):
    view, ids = some_vehicles(plain)
    before = view.snapshot()
    with pytest.raises(error, match=cause):
        view.vehicles.control(ids + more, **controls)
    assert view.snapshot() == before


def test_a_batch_goes_over_http(plain):
    http = create_app(plain.earth).test_client()
    view = f"/api/views/{http.post('/api/views', json={'clock': 'manual'}).json['id']}"
    ids = [
        http.post(f"{view}/vehicles", json={"type": "van", **plain.sketch.at(x, 2)}).json["id"]
        for x in (-200, 200)
    ]
    assert (
        http.patch(f"{view}/vehicles", json={"ids": ids, "controls": {"throttle": [0.5, -1]}}).status_code
        == 204
    )
    assert [http.patch(f"{view}/vehicles/{name}/controls", json={}).json["throttle"] for name in ids] == [
        0.5,
        -1,
    ]


def test_a_restored_fleet_has_the_snapshot_s_ids_whatever_it_had_before(plain):
    fleet, saved = plain.earth.fleet(), {}
    fleet.scatter("sedan", 3, radius=200)
    whole = fleet.snapshot()
    for gone in range(3):
        fleet.restore(whole)
        fleet.remove(gone)
        saved[gone] = fleet.snapshot()
    for gone, snapshot in saved.items():
        fleet.restore(snapshot)
        assert fleet.states().id.tolist() == [number for number in range(3) if number != gone]


def test_a_fleet_s_own_car_cannot_be_forged_into_a_parked_one(plain):
    fleet = plain.earth.fleet(parked_cars=True)
    fleet.add("sedan", **plain.sketch.at(0, 0))
    saved = fleet.snapshot()
    saved["contents"]["world"]["pools"][0]["states"]["parked"] = [True]
    saved["contents"]["streets"]["absent"] = ["0"]
    with pytest.raises(InvalidInputError, match="none of a fleet's"):
        fleet.restore(saved | {"checksum": checksum(saved | {"checksum": ""})})


def test_each_thread_s_step_returns_its_own_status(plain):
    view = plain.view("drive", -100, -2, EAST)
    with ThreadPoolExecutor(3) as pool:
        times = sorted(status.time for status in pool.map(view.step, [1 / 120] * 600))
    assert times == approx(np.arange(1, 601) / 120)


def test_an_environment_that_was_stepped_in_is_freed():
    environment = sim.Environment()
    sim.step_car(sim.initial_car(vehicle_types()["sedan"], environment), environment)
    kept = weakref.ref(environment)
    del environment
    gc.collect()
    assert kept() is None


def test_a_fleet_s_traffic_ferries_and_parked_cars_follow_it_to_a_new_frame(plain):
    fleet, other = plain.earth.fleet(traffic={"density": 12}, parked_cars=True), plain.earth.fleet()
    car = fleet.add("sedan", **plain.sketch.at(8000, 8000))
    fleet.step(1)
    assert fleet.traffic.cars() == []
    fleet.place(car, **plain.sketch.at(35, -298))
    fleet.step(25)
    other.restore(saved := fleet.snapshot())
    assert {name.partition("-")[0] for name in saved["contents"]["world"]["order"]} >= {"0", "ferry"}
    assert len(fleet.traffic.cars()) > 20 and len(fleet) == 1
    fleet.step(2), other.step(2)
    assert other.snapshot() == fleet.snapshot()
