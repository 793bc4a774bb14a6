"""Odometers, energy and contacts, as views and fleets report and save them."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from tests.land.test_collisions import EAST, NORTH, driving


def totals(status):
    return status.odometer, status.energy, status.contacts


@pytest.mark.parametrize("speed", [3.0, 20.0])
def test_a_long_scrape_along_a_wall_is_one_contact(town, speed):
    view = driving(town, -140, 98.5, EAST - 0.15, speed)
    view.control(throttle=0.3, steering=-0.1)
    car = view.step(9)
    assert car.contacts == 1 and car.odometer > 40 and town.where(car)[1] > 98


def test_pushing_again_at_a_wall_is_no_new_contact_but_a_new_run_at_it_is(town):
    view = driving(town, 0, 80, NORTH)
    for throttle, seconds, contacts in ((1, 1, 0), (1, 5, 1), (0, 5, 1), (1, 2, 1), (-1, 2, 1), (1, 6, 2)):
        view.control(throttle=throttle)
        assert view.step(seconds).contacts == contacts


def test_a_walker_counts_a_wall_but_not_a_shore(town):
    for north, heading, contacts in ((95, NORTH, 1), (-195, math.pi, 0)):
        view = town.view("walk", 0, north, heading)
        view.control(forward=1)
        walker = view.step(15)
        assert (walker.contacts, walker.energy, walker.speed) == approx((contacts, 0, 0), abs=0.1)
        assert walker.odometer == approx(abs(town.where(walker)[1] - north), rel=0.2)


def test_a_rider_has_no_totals_of_their_own(town):
    view = driving(town, 0, 30, EAST)
    view.control(throttle=1)
    assert min(totals(view.step(2))[:2]) > 0 and totals(view.actors.status("player")) == (0, 0, 0)


def test_a_parked_car_and_an_ambient_one_count(town):
    fleet = town.earth.fleet(parked_cars=True)
    fleet.add("sedan", **town.sketch.at(np.arange(-325.0, -275, 6), np.full(9, -90.0)))
    fleet.control(throttle=0.3)
    fleet.step(10)
    assert np.count_nonzero(fleet.states().contacts) > 0

    view = town.earth.view(**town.sketch.at(0, 0), traffic={"density": 10, "radius": 300})
    view.step(1)
    other = min(view.traffic.cars(), key=lambda x: abs(town.where(x)[0]) + 50 * abs(town.where(x)[1]))
    east, north = town.where(other)
    at = town.sketch.at(east + 40 * math.sin(other.heading), north)
    car = view.vehicles.spawn("sedan", **at, heading=other.heading + math.pi)
    view.vehicles.control(car, throttle=1)
    view.step(6)
    assert view.vehicles.status(car).contacts == 1


def test_a_recovery_keeps_the_totals_and_a_new_start_has_none(town):
    view = driving(town, 0, 80, NORTH)
    view.control(throttle=1)
    before = totals(view.step(5))
    assert min(before) > 0 and totals(view.recover()) == before
    assert totals(view.set_mode("drive", vehicle="van")) == (0, 0, 0)

    fleet = town.earth.fleet()
    fleet.add("sedan", **town.sketch.at(0, 80))
    fleet.control(throttle=1)
    fleet.step(5)
    assert totals(fleet.states(0)) == approx(before)
    fleet.place(0, **town.sketch.at(0, 80))
    assert totals(fleet.states(0)) == (0, 0, 0)


def test_a_crush_counts_alike_on_any_threads_and_across_a_snapshot(town):
    def crush(threads):
        fleet, rng = town.earth.fleet(threads=threads), np.random.default_rng(1)
        east, north = np.mgrid[-60:60:8.0, 20:95:8.0].reshape(2, -1)
        fleet.add("sedan", **town.sketch.at(east, north), heading=rng.uniform(0, 6, len(east)))
        fleet.control(throttle=0.6)
        return fleet

    whole, halted, resumed = crush(1), crush(2), town.earth.fleet(threads=2)
    whole.step(6)
    halted.step(3.3)
    resumed.restore(json.dumps(halted.snapshot()))
    resumed.step(2.7)
    assert resumed.states().tobytes() == whole.states().tobytes()
    assert np.mean(whole.states().contacts > 0) > 0.5
