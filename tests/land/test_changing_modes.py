"""What a change of mode keeps, and where it starts."""

import math

import numpy as np
import pytest
from pytest import approx

from earth_view import RefusedError
from earth_view.api.opening import ViewRequest
from tests.support.places import Sketch, box, line

EAST = math.pi / 2


@pytest.fixture(scope="module")
def hill(tmp_path_factory, visit):
    """A tunnel with a street over it, and a wide lake."""
    sketch = Sketch(tmp_path_factory.mktemp("hill"))
    sketch.write_dem(lambda east, north: 100 + np.maximum(30 - np.abs(east) / 3, 0), pixel=15)
    sketch.way(line((-600, 0), (-100, 0)), highway="primary")
    sketch.way(line((-100, 0), (100, 0)), highway="primary", tunnel="yes")
    sketch.way(line((100, 0), (900, 0)), highway="primary")
    sketch.way(line((10, -100), (10, 100)), highway="residential")
    sketch.area(box(300, 100, 900, 700), natural="water")
    return visit(sketch)


def test_a_car_waits_while_you_look_at_it_from_orbit(hill):
    view = hill.view("drive", 200, -1.7, EAST, vehicle="van")
    view.control(throttle=1)
    car = view.step(4)
    view.set_mode("orbit", force=True)
    view.step(10)
    (waiting,) = view.vehicles.list()
    back = view.set_mode("drive")
    assert (waiting.id, waiting.speed, back.id, back.position) == (car.id, 0, car.id, waiting.position)
    view.control(throttle=1)
    assert view.step(2).speed > 2
    view.set_mode("orbit", force=True)
    assert view.set_mode("drive", **hill.sketch.at(500, 0)).id != car.id


@pytest.mark.parametrize("mode", ["drive", "walk"])
def test_an_altitude_picks_the_level_and_the_next_vehicle_stays_on_it(hill, mode):
    floor = hill.height(10, -1.7, below=110)
    view = hill.view(mode, 10, -1.7, EAST, altitude=floor)
    assert hill.height(10, -1.7) > floor + 15
    first, van = view.vehicle_status(), view.set_mode("drive", vehicle="van")
    assert (*hill.where(first), first.altitude) == approx((10, -1.7, floor), abs=0.2)
    assert math.dist(hill.where(van), (10, -1.7)) < 5 and van.altitude == approx(floor, abs=0.2)


def test_a_start_on_the_ground_at_an_altitude_is_on_the_very_spot(hill):
    assert hill.where(hill.view("drive", -300, -80, 1, altitude=100).vehicle_status()) == approx((-300, -80))
    parked = hill.view("fly", -300, -80, 1, altitude=100, airborne=False).vehicle_status()
    assert (hill.where(parked), parked.heading, parked.phase) == (approx((-300, -80)), approx(1), "landed")


def test_it_takes_the_aircraft_that_stands_there(hill):
    view = hill.view("fly", -800, 900, 0, vehicle="p51d", airfield=True)
    parked = view.vehicle_status()
    view.set_mode("fly", vehicle="stunt-plane", scale=0.1)
    spot = {name: getattr(parked, name) for name in ("latitude", "longitude", "altitude", "heading")}
    again = view.set_mode("fly", vehicle="p51d", airborne=False, force=True, **spot)
    assert (again.id, again.position, again.phase) == (parked.id, parked.position, "landed")


def test_walking_from_open_water_goes_ashore_and_leaves_the_boat_at_anchor(hill):
    view = hill.view("boat", 600, 400, EAST)
    view.control(throttle=0.5)
    boat = view.step(4)
    walker = view.set_mode("walk", force=True)
    assert boat.speed > 2 and abs(hill.where(walker)[1]) < 4
    view.step(60)
    assert view.vehicles.status(boat.id).anchored


def test_with_no_road_to_go_to_one_swims_beside_the_hull(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(10.0, bounds=(-500, -500, 500, 500))
    sketch.area(box(-400, -400, 400, 400), natural="water")
    lake = visit(sketch)
    view = lake.view("boat", 0, 0, EAST, vehicle="tug")
    boat = view.vehicle_status()
    assert 5 < math.dist(lake.where(view.set_mode("walk", force=True)), lake.where(boat)) < 8
    assert view.vehicles.board().id == boat.id


def test_a_start_just_beyond_the_data_can_be_clamped_to_its_edge(hill):
    view = hill.earth.create_view(ViewRequest(**hill.sketch.at(2600, 50), clamp=True))
    assert hill.where(view.vehicle_status()) == approx((2010, 50), abs=12)
    for east, clamp in ((2600, False), (9000, True)):
        with pytest.raises(RefusedError, match="outside"):
            hill.earth.create_view(ViewRequest(**hill.sketch.at(east, 50), clamp=clamp))
