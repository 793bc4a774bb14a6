"""Each type against the figures that it was designed to."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx
from scipy.constants import g

from earth_view.catalogue import core_catalogue
from tests.support.worlds import EAST, NORTH, WEST, Field


class Figures(NamedTuple):
    mass: float
    wheelbase: float
    drive_force: float
    top_speed: float


TABLE = {
    "compact": Figures(1150, 2.45, 4700, 36),
    "sedan": Figures(1450, 2.75, 6200, 42),
    "suv": Figures(1900, 2.8, 7000, 38),
    "pickup": Figures(2150, 3.1, 7900, 37),
    "van": Figures(2200, 3.0, 7000, 33),
}


@pytest.fixture(params=TABLE)
def name(request):
    return request.param


@pytest.fixture
def spec(name):
    return core_catalogue().types[name].spec


def ramp(degrees):
    return lambda east, north: 100 + math.tan(math.radians(degrees)) * np.maximum(east, 0)


def test_accelerates_by_force_over_mass_then_by_power_to_its_top_speed(name, spec):
    field = Field()
    field.spawn(spec)
    speed = field.track(80, throttle=1).speed
    assert speed[9] == approx(TABLE[name].drive_force / TABLE[name].mass, rel=0.06)
    assert (TABLE[name].mass * np.diff(speed) / 0.1 * speed[:-1]).max() < spec.power
    assert speed[-1] == approx(TABLE[name].top_speed, rel=0.03)
    assert 0.7 <= spec.drag_area <= 1.4


def test_reverses_up_to_a_limit(spec):
    field = Field()
    car = field.spawn(spec)
    field.run(15, throttle=-1)
    assert car.speed == approx(-spec.reverse_speed, abs=0.25)


def test_coasts_down_against_tyres_and_air(name, spec):
    field = Field()
    car = field.spawn(spec)
    car.speed = 28.0
    field.run(30)
    # dv/dt = -(a + bv²)
    a, b = spec.rolling_resistance * g, 0.5 * 1.225 * spec.drag_area / TABLE[name].mass
    assert car.speed == approx(
        math.sqrt(a / b) * math.tan(math.atan(28 * math.sqrt(b / a)) - 30 * math.sqrt(a * b)), rel=0.005
    )
    assert 15 < car.speed < 21


@pytest.mark.parametrize("pedal", [{"brake": True}, {"throttle": -1}])
def test_brakes_within_its_grip(spec, pedal):
    field = Field()
    car = field.spawn(spec)
    car.speed = 15.0
    assert field.track(3, 0.05, **pedal).x.max() == approx(15**2 / (2 * spec.grip * g), rel=0.02)
    assert car.speed == 0 if "brake" in pedal else car.speed < -1


@pytest.mark.parametrize("steering", [1, -1])
def test_turning_circle_is_ackermanns_and_positive_steering_turns_right(name, spec, steering):
    field = Field()
    car = field.spawn(spec, heading=NORTH)
    field.run(1, steering=steering)
    car.speed = 3.0
    path = field.track(15, throttle=0.05)
    wheelbase = TABLE[name].wheelbase
    radius = math.hypot(wheelbase / math.tan(spec.steering_lock), wheelbase / 2)
    assert (np.ptp(path.x), np.ptp(path.z)) == approx((2 * radius, 2 * radius), rel=0.005)
    assert np.sign(path.x.mean()) == steering


def test_turns_its_wheels_at_a_limited_rate(spec):
    field = Field()
    car = field.spawn(spec)
    field.run(0.2, steering=1)
    assert car.steer_angle == approx(0.2 * spec.steering_rate) and car.steer_angle < spec.steering_lock


@pytest.mark.parametrize("pedals", [{}, {"throttle": 1}, {"brake": True}])
def test_cornering_and_pedals_together_stay_within_its_grip(spec, pedals):
    field = Field()
    field.spawn(spec).speed = 25.0
    path = field.track(2.5, steering=1, **pedals)
    sideways, along = path.speed[1:] * np.diff(np.unwrap(path.heading)) / 0.1, np.diff(path.speed) / 0.1
    assert np.hypot(sideways, along).max() == approx(spec.grip * g, rel=0.05)


def test_a_tap_on_a_key_at_100_km_h_stays_in_the_lane(spec):
    """A tap of 0.12 s, and the opposite one after a driver's reaction time."""
    field = Field()
    car = field.spawn(spec)
    car.speed = 100 / 3.6
    for seconds, steering in ((0.12, 1), (1.0, 0), (0.12, -1), (1.0, 0)):
        field.run(seconds, steering=steering)
    assert 0.02 < car.z < 0.5
    assert car.heading == approx(EAST, abs=0.002)


def test_climbs_15_degrees_from_a_standstill(spec):
    field = Field(ramp(15))
    car = field.spawn(spec, 20)
    field.run(15, throttle=1)
    assert car.x > 50 and car.speed > 4
    assert (car.pitch, car.y) == approx((math.radians(15), ramp(15)(car.x, 0)), abs=0.02)


def test_backs_up_any_slope_that_it_can_come_down(spec):
    field = Field(ramp(34))
    car = field.spawn(spec, 20, heading=WEST)
    field.run(10, throttle=-1)
    assert car.x > 28


@pytest.mark.parametrize(("degrees", "is_stopped"), [(36, True), (34, False)])
def test_a_slope_over_35_degrees_stops_it_despite_a_run_up(spec, degrees, is_stopped):
    field = Field(ramp(degrees))
    field.spawn(spec, -40).speed = 30.0
    farthest = field.track(8, throttle=1).x.max()
    assert farthest < spec.length if is_stopped else farthest > 30
