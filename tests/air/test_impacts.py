import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sim.kinds.aircraft.impacts import IMPACTS
from terrain.sampling.sampler import ground_height
from terrain.sampling.solids import ceiling, is_solid
from tests.support.pilot import Pilot
from tests.support.worlds import P51D, Field

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2


def test_a_mountain_is_an_impact_and_recover_restarts_above_it(plain):
    view = plain.view("fly", 0, 4500, NORTH, altitude=200)
    wreck = view.step(15)
    assert (wreck.crashed, wreck.impact, wreck.speed, wreck.engine) == (True, "terrain", 0, False)
    again = view.recover()
    assert plain.where(again) == approx(plain.where(wreck), abs=0.01)
    assert again.altitude > 320 and again.id == wreck.id
    assert not view.step(30).crashed


@pytest.mark.parametrize(
    ("vehicle", "east", "altitude", "impact"),
    [
        ("p51d", 0, 60, "structure"),
        ("p51d", 25, 60, "structure"),
        ("p51d", 26.5, 60, None),
        ("p51d", 0, 81, None),
        ("oh6", 23.5, 60, "structure"),
        ("oh6", 25, 60, None),
    ],
)
def test_a_building_is_struck_by_just_what_reaches_it(plain, vehicle, east, altitude, impact):
    assert (
        plain.view("fly", east, 2800, NORTH, vehicle=vehicle, altitude=altitude, speed=55).step(5).impact
        == impact
    )


@pytest.mark.parametrize("offset", np.linspace(0, 2.5, 6))
def test_at_300_m_s_it_does_not_pass_through_a_bridges_deck(plain, offset):
    deck = plain.height(0, -2500)
    wreck = plain.view("fly", -100 - offset, -2500, EAST, altitude=deck - 1.9, speed=300).step(1)
    assert wreck.impact == "bridge"
    assert plain.where(wreck)[0] == approx(-3.9 - 2.85, abs=1.2)


def test_a_helicopter_passes_under_a_bridge_between_its_columns(plain):
    assert plain.height(0, -2500) > 24
    view = plain.view("fly", -40, -2500, EAST, vehicle="oh6", altitude=20.3, speed=10)
    assert plain.where(view.step(8))[0] > 30 and not view.vehicle_status().crashed


@pytest.mark.parametrize(
    ("north", "gear", "impact"),
    [(-1000, True, None), (-1000, False, "gear-up landing"), (-2300, True, "water")],
)
def test_only_a_touchdown_on_land_and_wheels_is_a_landing(plain, north, gear, impact):
    pilot = Pilot(plain.view("fly", -900, north, EAST, altitude=26, speed=65))
    pilot.fly(20, until=lambda s: s.grounded, gear=gear, power=0.1)
    assert pilot.fly(30, power=0, brake=True).impact == impact
    assert pilot.status.grounded and pilot.status.speed == 0


@pytest.mark.parametrize(("sink", "impact"), [(4.3, None), (4.7, "hard landing")])
def test_a_touchdown_faster_than_4_5_m_s_is_an_impact(sink, impact):
    field = Field()
    plane = field.spawn(P51D, altitude=300, airspeed=60)
    field.run(3, gear=True)
    plane.y, plane.vy = 0.06, -sink
    field.run(40, power=0, brake=True)
    assert (plane.grounded, IMPACTS[plane.impact]) == (True, impact)


def test_the_pilot_climbs_out_of_a_wreck_that_stands_on_its_nose(plain):
    pilot = Pilot(plain.view("fly", -3200, -1000, EAST, altitude=400))
    assert pilot.fly(30, pitch=-1).pitch < -0.9
    assert pilot.view.vehicles.alight().altitude == approx(20)


def test_two_aircraft_that_meet_both_crash(plain):
    view = plain.view("fly", -3200, -1000, EAST, vehicle="oh6", altitude=21.5, speed=25)
    parked = view.vehicles.spawn("p51d", **plain.sketch.at(-3100, -1000))
    assert view.step(6).impact == view.vehicles.status(parked).impact == "vehicle"


@pytest.mark.parametrize(("other", "north"), [("van", -1000), ("speedboat", -2300)])
def test_a_car_or_a_boat_is_struck(plain, other, north):
    view = plain.view("fly", -900, north, EAST, vehicle="oh6", altitude=20.4, speed=25)
    view.vehicles.spawn(other, **plain.sketch.at(-850, north))
    assert view.step(4).impact == "vehicle"


def test_taxiing_into_something_at_a_walk_only_stops_it(plain):
    pilot = Pilot(plain.view("fly", 0, 0, EAST, airborne=False))
    pilot.view.vehicles.spawn("van", **plain.sketch.at(-555, 0))
    last = pilot.fly(30, lambda s: {"power": 0.2 * (s.speed < 1.5)}, engine=True)
    assert not last.crashed and last.speed < 0.5
    assert plain.where(last)[0] == approx(-555 - 1 - 2.5, abs=1)


def test_on_its_wheels_it_steers_brakes_and_feels_the_slope():
    field = Field(lambda east, north: 100 - 0.06 * east)
    plane = field.spawn(P51D)
    assert plane.pitch == approx(P51D.parked_pitch - math.atan(0.06), abs=1e-3)
    field.run(5, engine=True)
    assert plane.x == 0
    field.run(10, brake=False)
    assert plane.vx == approx(10 * 9.81 * (0.06 - P51D.rolling_resistance), rel=0.03)
    field.run(2, yaw=1)
    assert plane.heading > EAST + 0.4
    field.run(3, brake=True)
    assert (plane.vx, plane.vz, plane.impact) == (0, 0, 0)


@given(st.floats(-200, 300), st.floats(2800, 3200), st.floats(1, 20), st.floats(0, math.tau))
def test_nothing_reaches_a_ceiling(plain, east, north, radius, bearing):
    view = plain.view("walk", 0, 2900, NORTH)
    view._world.load_around(view.frame, 500)
    world = view._world
    x, z = world.frame.to_local(**plain.sketch.at(east, north))
    top, rim = (
        ceiling(world.ground, x, z, radius),
        (x + radius * math.sin(bearing), z + radius * math.cos(bearing)),
    )
    assert ground_height(world.ground, *rim, math.inf)[1] <= top + 1e-4 < 90
    assert not is_solid(world.ground, rim, 0.0, (0.01, 0.01), (top, top + 100))
