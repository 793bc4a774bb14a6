"""A helicopter on a roof, and whatever its pilot does next."""

import math

import numpy as np
import pytest
from pytest import approx

from tests.support.places import Sketch, box, line

EAST = math.pi / 2
GROUND = 100.0
# A tagged height is that of the parapet.
DECK = GROUND + 30 - 0.45


def lay_out(folder, ground):
    sketch = Sketch(folder)
    sketch.write_dem(ground, bounds=(-900, -900, 900, 900))
    sketch.way(line((-200, -40), (200, -40)), highway="residential")
    sketch.area(box(-20, -15, 20, 15), building="office", height=30)
    sketch.area(box(85, -15, 115, 15), building="hospital", height=15)
    sketch.node((100, 0), aeroway="helipad")
    sketch.area(box(-115, -15, -85, 15), {"roof:shape": "gabled"}, building="yes", height=30)
    sketch.area(box(-6, 94, 6, 106), building="yes", height=90)
    sketch.area(box(140, 140, 300, 300), building="yes", height=300)
    sketch.area(box(140, 140, 300, 300), {"building:part": "yes"}, height=10)
    sketch.area(box(212, 212, 228, 228), {"building:part": "yes"}, height=300)
    return sketch


@pytest.fixture(scope="module")
def town(tmp_path_factory, visit):
    return visit(lay_out(tmp_path_factory.mktemp("rooftops"), GROUND))


def come_down(town, east, north, altitude):
    view = town.view("fly", east, north, EAST, vehicle="oh6", altitude=altitude)
    view.control(power=view.control().power - 0.05)
    for _ in range(80):
        if view.step(0.25).grounded:
            break
    view.control(power=0, engine=False)
    view.step(15)
    return view


@pytest.fixture
def landed(town):
    return come_down(town, 0, 0, DECK + 4)


def test_a_helicopter_lands_on_a_flat_roof_which_is_still_not_the_ground(town, landed):
    craft = landed.vehicle_status()
    assert (craft.phase, craft.altitude, craft.altitude_agl, craft.contacts) == ("landed", approx(DECK), 0, 0)
    assert town.height(0, 0) == approx(GROUND)


def test_it_cannot_land_on_a_pitched_one(town):
    craft = come_down(town, -100, 7, GROUND + 33).vehicle_status()
    assert craft.impact == "structure" and GROUND + 24 < craft.altitude < GROUND + 30


def test_the_pilot_walks_to_each_edge_gets_in_again_and_takes_off(town, landed):
    craft = landed.vehicle_status().id
    landed.vehicles.alight()
    track = np.hstack([town.track(landed, 9, forward=1, run=True, heading=x) for x in (0, EAST, math.pi)])
    assert track[2] == approx(DECK)
    assert np.abs(track[:2]).max(axis=1) == approx((19.7, 14.7), abs=0.25)
    landed.control(forward=0)
    landed.vehicles.board(craft)
    assert landed.step(10).id == craft
    landed.control(engine=True)
    landed.step(8)
    landed.control(power=0.7)
    flying = landed.step(5)
    assert flying.phase == "flying" and flying.altitude > DECK + 5


@pytest.mark.parametrize("mode", ["fly", "walk"])
def test_a_save_and_a_reload_both_come_back_to_the_roof(town, landed, mode):
    status = landed.set_mode("walk") if mode == "walk" else landed.vehicle_status()
    restored = town.earth.view()
    restored.restore(landed.snapshot())
    assert restored.step(1).position == landed.step(1).position
    start = {"vehicle": "oh6", "airborne": False} if mode == "fly" else {}
    reloaded = town.view(mode, *town.where(status), EAST, altitude=round(status.altitude, 1), **start).step(1)
    assert (*town.where(reloaded), reloaded.altitude) == approx((*town.where(status), DECK), abs=0.01)


@pytest.mark.parametrize("rise", [25, pytest.param(-25, marks=pytest.mark.long)])
def test_on_changed_ground_both_are_still_on_the_roof(landed, tmp_path, visit, rise):
    landed.set_mode("walk")
    view = visit(lay_out(tmp_path, GROUND + rise)).earth.view()
    view.restore(landed.snapshot())
    assert [view.step(1).altitude, *(x.altitude for x in view.vehicles.list())] == approx([DECK + rise] * 2)


@pytest.mark.long
def test_a_walk_on_a_roof_is_replayed_on_changed_ground(landed, tmp_path, visit):
    landed.set_mode("walk")
    landed.start_recording()
    landed.control(forward=1, heading=0)
    landed.step(3)
    view = visit(lay_out(tmp_path, GROUND + 25)).earth.view()
    view.replay(landed.stop_recording())
    assert view.step(2).altitude == approx(DECK + 25)


def test_a_reset_takes_a_walker_to_the_road_and_no_car_starts_on_a_roof(town, landed):
    landed.set_mode("walk")
    for status in (landed.recover(), town.view("drive", 0, 0, EAST, altitude=DECK).vehicle_status()):
        assert (town.where(status)[1], status.altitude) == approx((-40, GROUND), abs=4)
    assert town.view("walk", 0, 0, EAST).vehicle_status().altitude == approx(GROUND, abs=0.2)


def test_a_reset_on_a_slim_tower_is_above_it(town):
    view = come_down(town, 0, 100, GROUND + 93)
    assert view.vehicle_status().phase == "landed"
    view.recover()
    assert view.step(1).altitude > GROUND + 100


def test_a_helipad_on_a_roof_is_started_from_and_landed_on(town):
    cold = town.view("fly", 60, 0, EAST, vehicle="oh6", airborne=False).step(1)
    view = town.view("fly", 100, -150, 0, vehicle="oh6", altitude=GROUND + 50)
    view.go_to(**town.sketch.at(100, -20), land=True)
    for craft in (cold, view.step(70)):
        assert (craft.phase, craft.altitude) == ("landed", approx(GROUND + 14.55))
        assert town.where(craft) == approx((100, 0), abs=1.5)


@pytest.mark.parametrize(("north", "crashes"), [(270, False), (220, True)])
def test_an_airplane_passes_over_a_podium_and_strikes_its_tower(town, north, crashes):
    assert town.view("fly", 0, north, EAST, altitude=GROUND + 150).step(4).crashed == crashes


def test_flights_keep_clear_of_parts_and_not_of_their_outline(town):
    tower, podium = (
        town.view("fly", east, 220, -EAST, vehicle="oh6").vehicle_status() for east in (220, -90)
    )
    assert tower.altitude == approx(GROUND + 350, abs=1) and podium.altitude < GROUND + 150
