"""The odometer, the energy and the count of contacts, on ground made of formulas."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.constants import g

from earth_view.catalogue import core_catalogue
from terrain.layout import TERRAIN, WATER
from tests.support.worlds import EAST, NORTH, P51D, SEDAN, SPEEDBOAT, WEST, Field

OH6, WALKER = core_catalogue().types["oh6"].spec, core_catalogue().person.spec


def shore(east, north):
    return np.where(east < 0, WATER, TERRAIN)


@pytest.mark.parametrize("grade", [0.0, 0.15])
def test_a_cars_energy_is_its_motion_its_height_and_its_losses(grade):
    field = Field(lambda east, north: 100 + grade * east)
    car = field.spawn(SEDAN)
    path = field.track(20, every=0.05, throttle=0.7)
    length, level = math.hypot(car.x, car.y - 100), car.x
    air = np.trapezoid(0.5 * 1.225 * SEDAN.drag_area * path.speed**3, dx=0.05)
    weight = SEDAN.mass * g
    lost = air + SEDAN.rolling_resistance * weight * level
    assert car.energy == approx(SEDAN.mass * car.speed**2 / 2 + weight * (car.y - 100) + lost, rel=2e-3)
    assert car.odometer == approx(length, rel=1e-4) and length > 100
    used = car.energy
    field.run(20, throttle=0, brake=True)
    assert (car.energy, car.contacts) == (used, 0)


def test_an_odometer_runs_on_in_reverse():
    field = Field()
    car = field.spawn(SEDAN)
    field.run(3, throttle=1)
    field.run(4, throttle=0, brake=True)
    farthest = car.x
    field.run(3, throttle=-1, brake=False)
    assert car.odometer == approx(2 * farthest - car.x) and car.x < farthest - 5


def test_both_cars_count_a_crash_once_however_long_the_shove():
    field = Field()
    field.spawn(SEDAN, 40)
    struck = field.vehicle
    field.control(brake=True)
    field.spawn(SEDAN, 0).speed = 53 / 3.6
    field.run(1, throttle=1)
    assert (field.vehicle.state.contacts, struck.state.contacts) == (0, 0)
    field.run(9)
    assert (field.vehicle.state.contacts, struck.state.contacts) == (1, 1)
    assert struck.state.odometer == approx(struck.state.x - 40) and struck.state.energy == 0
    field.run(3, throttle=-1)
    field.run(8, throttle=1)
    assert (field.vehicle.state.contacts, struck.state.contacts) == (2, 2)


def test_a_car_and_a_person_both_count():
    field = Field()
    walker = field.spawn(WALKER, 10)
    car = field.spawn(SEDAN)
    field.run(5, throttle=0.5)
    assert (car.contacts, walker.contacts, walker.odometer) == (1, 1, 0)


@pytest.mark.parametrize(("spec", "surface"), [(SEDAN, TERRAIN), (SPEEDBOAT, WATER)])
def test_the_edge_of_the_data_is_nothing_to_hit(spec, surface):
    field = Field(surface=surface, bounds=(-3000, -3000, 0, 3000))
    state = field.spawn(spec, -30)
    field.run(15, throttle=0.6)
    assert state.near_edge and state.contacts == 0


def test_a_boat_at_full_speed_works_at_its_thrust_times_that():
    field = Field(surface=WATER)
    boat = field.spawn(SPEEDBOAT)
    field.run(60, throttle=1)
    before = boat.energy
    field.run(5)
    assert boat.energy - before == approx(5 * SPEEDBOAT.thrust * SPEEDBOAT.top_speed, rel=0.01)
    assert boat.odometer == approx(boat.x)


def test_waves_add_nothing_to_an_odometer():
    field = Field(surface=WATER, waves=[{"amplitude": 1.0, "wavelength": 60.0, "speed": 9.7}])
    boat = field.spawn(SPEEDBOAT)
    assert np.ptp(field.track(10, anchor=True).y) > 1 and boat.odometer == 0


@pytest.mark.parametrize("heading", [EAST, NORTH + 0.3])
def test_a_boat_meets_a_shore_once_head_on_or_scraping_along(heading):
    field = Field(surface=shore)
    boat = field.spawn(SPEEDBOAT, -15, heading=heading)
    field.run(40, throttle=0.4)
    assert boat.contacts == 1


def test_two_boats_both_count():
    field = Field(surface=WATER)
    field.spawn(SPEEDBOAT, 30, heading=WEST)
    other = field.vehicle
    field.spawn(SPEEDBOAT)
    field.run(20, throttle=0.4)
    assert (field.vehicle.state.contacts, other.state.contacts) == (1, 1)


def test_an_airplanes_energy_is_its_shaft_power_over_time():
    field = Field()
    plane = field.spawn(P51D, altitude=500, airspeed=110)
    lever = plane.controls.power
    field.run(10)
    assert plane.energy == approx(lever * sum(x.power for x in P51D.engines_by_id.values()) * 10, rel=1e-3)
    assert plane.odometer == approx(1100, rel=0.01) and plane.contacts == 0


def test_a_hover_takes_the_power_of_momentum_theory():
    field = Field()
    craft = field.spawn(OH6, altitude=100, airspeed=0)
    field.run(10)
    ideal = (OH6.mass * g) ** 1.5 / math.sqrt(2 * 1.2133 * math.pi * OH6.rotor_diameter**2 / 4)
    assert craft.energy == approx(10 * ideal / OH6.figure_of_merit, rel=0.01)


@pytest.mark.parametrize(("height", "share", "contacts"), [(1, 0.8, 0), (60, 0.0, 1)])
def test_a_crash_is_a_contact_and_a_landing_is_none(height, share, contacts):
    field = Field()
    craft = field.spawn(OH6, altitude=height, airspeed=0)
    field.run(20, power=share * craft.controls.power)
    assert craft.grounded and (craft.contacts, bool(craft.impact)) == (contacts, bool(contacts))
    assert craft.odometer == approx(height, abs=0.5)
