import math

import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view import InvalidInputError, NotFoundError, RefusedError
from earth_view.api.opening import ViewRequest
from tests.support.outlines import outline

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2


@pytest.fixture
def view(town):
    return town.earth.view(**town.sketch.at(0, 0))


def test_drive_takes_the_nearest_free_lane_in_its_direction(town, view):
    view.vehicles.spawn("van", **town.sketch.at(0, -1.75), heading=EAST)
    car = view.set_mode("drive", **town.sketch.at(0, -20))
    east, north = town.where(car)
    assert (abs(north), car.heading) == approx((1.75, EAST if north < 0 else WEST), abs=0.02)
    assert outline(east, north, car.heading, 4.65, 1.82).distance(outline(0, -1.75, EAST, 4.95, 1.95)) > 0.5
    assert abs(east) < 10


def test_drive_takes_a_bridge_but_never_a_tunnel(town, view):
    assert view.set_mode("drive", **town.sketch.at(451, 20)).altitude > 54
    car = view.set_mode("drive", **town.sketch.at(-480, 30))
    assert town.where(car) == approx((-480, 1.75), abs=0.05)
    assert car.altitude == approx(town.height(-480, 1.75), abs=0.02)


def test_drive_passes_over_a_spot_from_which_a_car_could_not_go(town, view):
    assert 123.5 < town.where(view.set_mode("drive", **town.sketch.at(0, 119)))[1] < 128


def test_recover_puts_the_same_car_back_in_a_lane(town):
    view = town.view("drive", 0, -5, EAST, vehicle="pickup")
    town.track(view, 4, throttle=1, steering=0.2)
    before, after = view.vehicle_status(), view.recover()
    assert town.where(before)[1] < -8
    assert town.where(after) == approx((town.where(before)[0], -1.75), abs=0.1)
    assert (after.id, after.speed, after.heading) == (before.id, 0, approx(EAST, abs=0.01))


def test_a_car_knows_its_street_and_the_limit(town):
    car = town.view("drive", 0, -5, EAST).vehicle_status()
    assert (car.street, car.speed_limit_inferred) == ("<b>High</b> Street", False)
    assert car.speed_limit == approx(30 * 0.44704, abs=1e-3)
    unnamed = town.view("drive", 452, 200, NORTH).vehicle_status()
    assert (unnamed.street, unnamed.speed_limit_inferred) == (None, True)


@pytest.mark.parametrize("point", [(30, 60), (-100, 440), (-8800, -500)], ids=["level", "slope", "far off"])
def test_spawn_places_a_type_exactly(town, view, point):
    car = view.vehicles.spawn("suv", **town.sketch.at(*point), heading=2.0, color="#12ab34")
    view.step(2)
    status = view.vehicles.when_placed(car)
    assert town.where(status) == approx(point, abs=1e-3)
    assert (status.type, status.color, status.heading) == ("suv", "#12ab34", approx(2.0, abs=1e-5))
    assert status.altitude == approx(town.height(*point), abs=0.01)


def test_an_altitude_picks_the_level(town, view):
    under, on = (view.vehicles.spawn("sedan", **town.sketch.at(450, 0), altitude=x) for x in (50, None))
    assert view.vehicles.status(on).altitude - view.vehicles.status(under).altitude > 5


def test_in_real_time_a_vehicle_is_placed_once_its_terrain_is_there(town):
    view = town.earth.create_view(ViewRequest(**town.sketch.at(0, 0), traffic={"density": 0}))
    car = view.vehicles.spawn("van", **town.sketch.at(-6000, 300))
    assert view.vehicles.when_placed(car).altitude == approx(50, abs=0.01)


@pytest.mark.parametrize(
    ("start", "unfit"),
    [
        ((0, 110), shapely.box(-150, 100, 150, 120)),
        ((310, 110), shapely.box(300, 100, 320, 120)),
        ((450, 40), shapely.box(446.5, -80, 453.5, 80)),
        ((50, -215), shapely.box(-100, -400, 200, -200)),
        ((-100, 420), shapely.box(-700, 400, 0, 480)),
    ],
    ids=["building", "canopy", "bridge", "lake", "steep"],
)
def test_spawn_near_finds_clear_ground_under_open_sky(town, view, start, unfit):
    car = view.vehicles.status(view.vehicles.spawn_near("sedan", **town.sketch.at(*start)))
    assert 0 < outline(*town.where(car), NORTH, 4.65, 1.82).distance(unfit) < 8
    assert car.altitude == approx(50, abs=1)


def test_spawn_near_keeps_clear_of_other_cars_and_of_what_it_is_to_avoid(town, view):
    avoid = [{**town.sketch.at(-300, -61), "radius": 6}]
    for _ in range(12):
        view.vehicles.spawn_near("van", **town.sketch.at(-300, -61), avoid=avoid)
    vans = [outline(*town.where(x), x.heading, 4.95, 1.95) for x in view.vehicles.list() if not x.parked]
    parked = [
        outline(*town.where(x), x.heading, 3.85, 1.72)
        for x in town.earth.parked_cars(**town.sketch.at(-300, -61))
    ]
    assert len(vans) == 12 and parked
    assert shapely.union_all(vans + parked).area == approx(shapely.area(vans + parked).sum())
    assert shapely.distance(vans, shapely.Point(-300, -61)).min() > 6


def test_a_script_drives_any_vehicle(town, view):
    car = view.vehicles.spawn("compact", **town.sketch.at(0, 50), heading=EAST)
    view.vehicles.control(car, throttle=1)
    view.step(2)
    assert view.vehicles.status(car).speed == approx(2 * 4700 / 1150, rel=0.05)


@pytest.mark.parametrize(
    ("type", "point", "more", "error", "cause"),
    [
        ("tank", (0, 0), {}, InvalidInputError, "type: unknown type 'tank'"),
        ("van", (0, 0), {"color": "red"}, InvalidInputError, "color: "),
        ("van", (50, -300), {}, RefusedError, "needs dry ground"),
        ("speedboat", (0, 0), {}, RefusedError, "needs water"),
        ("van", (6000, 0), {}, RefusedError, "outside this place's data"),
    ],
)
def test_a_refused_spawn_names_its_cause_and_leaves_nothing(town, view, type, point, more, error, cause):
    with pytest.raises(error, match=cause):
        view.vehicles.spawn(type, **town.sketch.at(*point), **more)
    assert view.vehicles.list() == []


@pytest.mark.parametrize("name", ["car-7", "player", "parked-0000000000000", "parked-fffffffffffff"])
def test_an_unknown_vehicle_is_reported(view, name):
    view.set_mode("walk")
    with pytest.raises(NotFoundError, match=name):
        view.vehicles.status(name)
