import math

import numpy as np
import pytest
from pytest import approx
from scipy.constants import g

from earth_view import RefusedError
from earth_view.catalogue import core_catalogue
from tests.support.worlds import Field

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2


@pytest.mark.parametrize(
    ("controls", "velocity"),
    [
        ({"forward": 1}, (0, 1.7)),
        ({"right": -1, "run": True}, (-4.6, 0)),
        ({"forward": 1, "right": 1}, (1.7 / math.sqrt(2),) * 2),
        ({"forward": -0.5, "heading": EAST}, (-0.85, 0)),
    ],
)
def test_walks_and_runs_the_way_that_it_is_told(town, controls, velocity):
    east, north, _ = town.track(town.view("walk", 0, 50, NORTH), 2, **controls)
    assert (east[-1] - east[-11], north[-1] - north[-11]) == approx(velocity, abs=0.01)


def test_steps_down_a_kerb_and_up_the_other(town):
    east, north, altitude = town.track(town.view("walk", 20, -8, NORTH), 10, forward=1)
    assert north[-1] > 8
    assert altitude == approx(town.height(east, north), abs=0.01)
    assert np.interp(4.3, north, altitude) - np.interp(3.2, north, altitude) > 0.08


@pytest.mark.parametrize(("east", "climbs"), [(-100, True), (100, False)], ids=["30°", "40°"])
def test_climbs_a_slope_up_to_35_degrees(town, east, climbs):
    north = town.track(town.view("walk", east, 385, NORTH), 15, forward=1, run=True)[1]
    assert north[-1] > 440 if climbs else 395 < north[-1] < 412


@pytest.mark.parametrize(
    ("start", "heading", "limit"), [(90, NORTH, 99.78), (190, NORTH, 199.75), (-190, SOUTH, -200)]
)
def test_a_building_a_fence_or_water_of_unknown_depth_stops_it(town, start, heading, limit):
    view = town.view("walk", 0, start, heading)
    assert town.track(view, 6, forward=1, run=True)[1, -1] == approx(limit, abs=0.15)
    assert abs(town.track(view, 2, forward=-1)[1, -1] - limit) > 5


def test_slides_along_a_wall(town):
    east, north, _ = town.track(town.view("walk", 0, 99, math.pi / 4), 10, forward=1)
    assert north.max() < 99.8
    assert east[-1] > 9


def test_falls_under_gravity():
    field = Field(100.0)
    walker = field.spawn(core_catalogue().person.spec)
    walker.y = 120.0
    field.run(1.5)
    assert (walker.y, walker.grounded) == (approx(120 - g * 1.5**2 / 2, abs=0.1), False)
    field.run(1)
    assert (walker.y, walker.grounded) == (100, True)


@pytest.mark.parametrize(
    "start", [(0, 110), (50, -210), (50, -300)], ids=["building", "near shore", "far out"]
)
def test_starts_on_free_dry_ground(town, start):
    view = town.view("walk", *start, NORTH)
    east, north = town.where(view.vehicle_status())
    assert town.water(east, north).state == "dry"
    assert not 100 < north < 120
    assert view.vehicle_status().altitude == approx(town.height(east, north), abs=0.01)


def test_a_car_is_solid_and_offers_itself_only_in_reach(town):
    view = town.view("walk", -10, 50, EAST)
    car = view.vehicles.spawn("pickup", **town.sketch.at(0, 50))
    assert view.vehicle_status().nearby is None
    with pytest.raises(RefusedError, match="no vehicle with a free seat stands in reach"):
        view.vehicles.board()
    assert town.track(view, 8, forward=1)[0, -1] == approx(-1.98 / 2 - 0.22, abs=0.05)
    assert view.vehicle_status().nearby.id == car
    assert view.vehicles.board().riders == {"driver": "player"}


def test_a_car_behind_a_fence_is_not_in_reach(town):
    view = town.view("walk", 0, 199.6, NORTH)
    view.vehicles.spawn("compact", **town.sketch.at(0, 201.1), heading=EAST)
    assert view.vehicle_status().nearby is None


def test_the_way_to_a_car_behind_a_fence_leads_round_its_end(town):
    view = town.view("walk", 145, 197, NORTH)
    car = view.vehicles.spawn("compact", **town.sketch.at(145, 201.1), heading=EAST)
    view.vehicles.board(car)
    assert view.step(15).id == car


@pytest.mark.parametrize("heading", [0.5, 1.0, 2.2])
def test_an_actor_finds_the_way_out_from_between_two_cars(town, heading):
    view = town.earth.view(**town.sketch.at(0, 50))
    across = (1.95 / 2 + 0.36) * np.array([math.cos(heading), -math.sin(heading)])
    for side in (1, -1):
        view.vehicles.spawn("van", **town.sketch.at(*((0, 50) + side * across)), heading=heading)
    actor = view.actors.spawn(**town.sketch.at(0, 50))
    view.actors.set_behaviour(actor, {"kind": "walk", **town.sketch.at(*((0, 50) + 10 * across))})
    view.step(20)
    assert town.where(view.actors.status(actor)) == approx((0, 50) + 10 * across, abs=0.6)


def test_an_actor_finds_its_way_or_says_that_there_is_none(town):
    view = town.earth.view(**town.sketch.at(200, 100))
    finder, swimmer = (view.actors.spawn(**town.sketch.at(*start)) for start in ((221.1, 115), (50, -195)))
    view.actors.set_behaviour(finder, {"kind": "walk", **town.sketch.at(221, 140)})
    view.actors.set_behaviour(swimmer, {"kind": "walk", **town.sketch.at(50, -300)})
    view.step(75)
    assert town.where(view.actors.status(finder)) == approx((221, 140), abs=0.6)
    assert [(x.behaviour.kind, x.problem) for x in view.actors.list()] == [
        ("idle", None),
        ("idle", "there is no way there on foot"),
    ]
