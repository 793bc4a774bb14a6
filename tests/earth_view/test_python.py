import math
import subprocess
import sys
import time

import numpy as np
import pytest
from pytest import approx

import earth_view
from earth_view import InvalidInputError, RefusedError
from earth_view.api.opening import ViewRequest

EAST = math.pi / 2


def test_queries_take_scalars_and_arrays(earth, valley):
    assert earth.ground_height(**valley.at(0, 1000)) == approx(128, abs=0.01)
    points = valley.at(np.array([[0, 0], [600, 0]]), np.array([[0, -1000], [-1100, 3000]]))
    assert earth.ground_at(**points).surface.tolist() == [["road", "water"], ["terrain", ""]]
    found = earth.water_at(**points)
    assert found.state.tolist() == [["dry", "water"], ["dry", "unloaded"]]
    assert found.height == approx(np.array([[np.nan, 100], [np.nan, np.nan]]), nan_ok=True)


@pytest.mark.parametrize(
    ("point", "cause"),
    [
        ({"latitude": 95, "longitude": 8}, "latitude: should be between -90 and 90, not 95"),
        ({"latitude": 47, "longitude": math.nan}, "longitude: .* not nan"),
        ({"latitude": "north", "longitude": 8}, "latitude: should be a number"),
        ({"latitude": [47, 47], "longitude": [8, 8, 8]}, "shapes do not match"),
    ],
)
def test_a_bad_query_names_its_cause(earth, point, cause):
    with pytest.raises(InvalidInputError, match=cause):
        earth.ground_height(**point)


@pytest.mark.parametrize(("north", "lane", "heading"), [(-30, -1.75, EAST), (30, 1.75, 3 * EAST)])
def test_the_nearest_lane_keeps_right(earth, valley, north, lane, heading):
    found = earth.nearest_lane(**valley.at(0, north))
    assert valley.local(found.latitude, found.longitude) == approx((0, lane), abs=0.05)
    assert (found.heading, found.width, found.height) == approx((heading, 3.5, 108), abs=0.01)
    assert found.distance == approx(28.25, abs=0.05)


def test_a_run_is_the_same_however_its_time_is_divided(earth, valley):
    ends = []
    for steps in ([20.0], [0.004] * 100 + [19.6]):
        view = earth.view(**valley.at(0, -30))
        view.set_mode("drive")
        view.control(throttle=0.8, steering=0.01)
        ends.append([view.step(seconds) for seconds in steps][-1])
    assert ends[0] == ends[1]
    assert ends[0].speed > 10


def test_the_frame_follows_a_flight_that_stays_on_its_geodesic(earth, valley):
    view = earth.view(**valley.at(-6000, 0), heading=valley.heading_at(-6000, 0, EAST))
    first, plane = view.frame, view.set_mode("fly")
    later = view.step(100)
    assert view.frame != first
    assert math.hypot(later.position[0], later.position[2]) < 5100
    assert valley.local(later.latitude, later.longitude) == approx((100 * plane.airspeed - 6000, 0), abs=0.5)


def test_a_real_time_vehicle_waits_for_its_terrain_and_loses_nothing(valley, tmp_path):
    start = {**valley.at(-6000, 500), "heading": EAST}
    with earth_view.Earth.open(valley.folder, cache=tmp_path) as cold:
        live, manual = cold.create_view(ViewRequest(**start)), cold.view(**start)
        plane = live.set_mode("fly")
        # Time is handed out far faster than tiles can be built.
        while not live.vehicle_status().waiting_for_terrain:
            assert live.vehicle_status().time < 100
            live.world.catch_up(1.0)
        held = live.vehicle_status()
        assert held.airspeed == approx(plane.airspeed)
        while live.vehicle_status().waiting_for_terrain:
            assert live.vehicle_status().position == held.position
            time.sleep(0.02)
            live.world.catch_up(1 / 120)
        resumed = live.vehicle_status()
        manual.set_mode("fly")
        unbroken = manual.step(round(resumed.position[0] / plane.airspeed * 120) / 120)
    assert (*resumed.position, resumed.airspeed) == approx((*unbroken.position, unbroken.airspeed), abs=1e-6)


def test_a_car_stops_at_the_edge_of_the_data_and_backs_off(earth, valley):
    view = earth.view(**valley.at(7900, -20))
    view.set_mode("drive")
    view.control(throttle=1)
    car = view.step(20)
    assert (car.speed, car.near_edge, car.waiting_for_terrain) == (0, True, False)
    assert valley.local(car.latitude, car.longitude)[0] == approx(7998, abs=2)
    view.control(throttle=-1)
    assert view.step(5).position[0] < car.position[0] - 10


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"mode": "swim", "force": True}, InvalidInputError, "mode: should be 'orbit'"),
        ({"mode": "fly", "vehicle": "ufo", "force": True}, InvalidInputError, "unknown type 'ufo'"),
        ({"mode": "fly", "vehicle": "sedan", "force": True}, InvalidInputError, "sedan is of kind car"),
        ({"mode": "fly", "altitude": 50, "force": True}, RefusedError, "not above the ground"),
        ({"mode": "boat", "force": True}, RefusedError, "no mapped water within 5 km"),
        ({"mode": "drive"}, RefusedError, "airborne"),
    ],
)
def test_a_refused_change_of_mode_leaves_the_view_as_it_was(earth, valley, change, error, cause):
    view = earth.view(**valley.at(7000, 0))
    before = view.set_mode("fly")
    with pytest.raises(error, match=cause):
        view.set_mode(**change)
    assert view.vehicle_status() == before


def test_a_script_needs_no_main_guard(valley, cache, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, earth_view\n"
        "with earth_view.Earth.open(sys.argv[1], cache=sys.argv[2]) as earth:\n"
        "    print(round(earth.nearest_lane(latitude=47.0, longitude=8.0).height))\n"
    )
    result = subprocess.run([sys.executable, script, valley.folder, cache], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("108\n", "")
