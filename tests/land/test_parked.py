import math

import mercantile
import pytest
from pytest import approx

from earth_view import Earth, NotFoundError
from earth_view.worlds.parked import parked_in_tile
from tests.support.places import Sketch, box

EAST, WEST = math.pi / 2, 3 * math.pi / 2


@pytest.fixture(scope="module")
def cars(town):
    return town.earth.parked_cars(**town.sketch.at(-300, -61.5), radius=100)


def test_a_car_park_holds_a_mix_of_cars_and_some_free_bays(town, cars):
    # Two rows of 60 m hold at most 48 bays of 2.5 m.
    assert 18 < len(cars) < 40
    assert all(-330 < east < -270 and -70 < north < -53 for east, north in map(town.where, cars))
    assert len({car.type for car in cars}) > 2 and len({car.color for car in cars}) > 4


def test_they_are_the_same_in_every_zoom_and_none_appears_twice(town, cars):
    (south, west), (north, east) = (town.sketch.at(*x).values() for x in ((-340, -80), (-260, -40)))
    for zoom in range(14, 19):
        tiles = mercantile.tiles(west, south, east, north, zoom)
        found = [
            x for tile in tiles for x in parked_in_tile(town.earth.place_data, town.earth.catalogue, tile)
        ]
        assert sorted(found, key=lambda car: car.id) == sorted(cars, key=lambda car: car.id)


def test_they_follow_from_the_position_on_earth_and_not_from_the_files(town, cars, tmp_path):
    sketch = Sketch(tmp_path / "other")
    sketch.write_dem(70.0, bounds=(-600, -300, 0, 300))
    sketch.area(box(-100, 100, -90, 110), building="yes")
    sketch.way([(-360, -61.5), (-240, -61.5)], highway="service", service="parking_aisle")
    sketch.area(box(-330, -70, -270, -53), amenity="parking")
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=tmp_path / "cache", workers=1) as earth:
        again = earth.parked_cars(**sketch.at(-300, -61.5), radius=100)
    assert [(x.id, x.type, x.color) for x in again] == [(x.id, x.type, x.color) for x in cars]


def test_they_become_full_vehicles_when_approached_and_only_then(town, cars):
    view = town.view("walk", -400, -61.5, EAST)
    view.step(1)
    assert view.vehicles.list() == []
    town.track(view, 22, forward=1, run=True)
    woken = {car.id: car for car in view.vehicles.list()}
    assert cars[0].id in woken
    for car in [car for car in cars if car.id in woken]:
        full = woken[car.id]
        assert (full.type, full.color, full.parked) == (car.type, car.color, True)
        assert (*town.where(full), full.altitude) == approx((*town.where(car), car.altitude), abs=0.01)
        assert math.remainder(full.heading - car.heading, math.tau) == approx(0, abs=1e-4)
    town.track(view, 25)
    assert (view.vehicles.list(), view.crowd()["absent"]) == ([], [])


def test_a_car_at_top_speed_meets_one_that_was_only_a_bay(town, cars):
    east, north = min(map(town.where, cars))
    view = town.earth.view(**town.sketch.at(east, north))
    car = view.vehicles.spawn("sedan", **town.sketch.at(east - 100, north), heading=EAST)
    view.vehicles.board(car, force=True)
    view._player.person.body.state.speed = 42.0
    assert town.track(view, 4)[0, -1] == approx(east - 4.65 / 2 - 0.9, abs=0.3)


def test_one_that_was_moved_stays_where_it_was_left_and_its_bay_stays_empty(town, cars):
    taken, view = cars[0], town.earth.view(**town.sketch.at(-300, -61.5))
    assert not view.vehicles.board(taken.id, force=True).parked
    view.recover()
    town.track(view, 2, throttle=1)
    town.track(view, 3, throttle=0, brake=True)
    left = town.where(view.vehicle_status())
    assert math.dist(left, town.where(taken)) > 8
    view.set_mode("walk", **town.sketch.at(-8800, 0))
    view._world.resident.clear()
    view.step(2)
    view.set_mode("walk", **town.sketch.at(*town.where(taken)))
    assert town.where(view.step(2)) == approx(town.where(taken), abs=0.01)
    assert [town.where(car) for car in view.vehicles.list() if car.id == taken.id] == [approx(left, abs=1e-3)]
    assert taken.id in view.crowd()["absent"]
    other = town.earth.view(**town.sketch.at(0, 0))
    assert town.where(other.vehicles.status(taken.id)) == approx(town.where(taken), abs=0.01)


def test_one_can_be_walked_to_from_afar(town, cars):
    view = town.view("walk", -300, 20, EAST)
    view.vehicles.board(cars[0].id)
    assert view.step(70).id == cars[0].id


def test_one_that_was_removed_stays_away(town, cars):
    view = town.view("walk", -300, -61.5, EAST)
    view.vehicles.remove(cars[0].id)
    view.step(2)
    with pytest.raises(NotFoundError):
        view.vehicles.status(cars[0].id)


def test_one_that_is_bumped_on_a_slope_is_held_by_its_handbrake(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: 200 - 0.12 * east)
    sketch.way([(-400, 0), (400, 0)], {"parking:right": "lane"}, highway="residential")
    place = visit(sketch)
    car = max(place.earth.parked_cars(**sketch.at(0, 0), radius=30), key=lambda car: -place.where(car)[0])
    (east, north), view = place.where(car), place.view("walk", 0, 20, EAST)
    for other in place.earth.parked_cars(**sketch.at(0, 0), radius=120):
        if other.id != car.id:
            view.vehicles.remove(other.id)
    van = view.vehicles.spawn("van", **sketch.at(east - 7, north), heading=EAST)
    view.vehicles.control(van, throttle=0.2)
    view.step(2)
    view.vehicles.remove(van)
    view.step(20)
    assert 0.001 < place.where(view.vehicles.status(car.id))[0] - east < 3
