import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.constants import g

from terrain.layout import TERRAIN, WATER
from tests.support.worlds import EAST, NORTH, SEDAN, Field

AIR = 0.5 * 1.225 * SEDAN.drag_area
ROLLING = SEDAN.rolling_resistance * SEDAN.mass * g
signed = st.floats(-1, 1)


def test_accelerates_as_a_constant_force_against_square_drag():
    field = Field()
    car = field.spawn(SEDAN)
    field.run(4, throttle=1)
    force = 6200 - ROLLING
    assert car.speed == approx(
        math.sqrt(force / AIR) * math.tanh(4 * math.sqrt(force * AIR) / 1450), rel=1e-3
    )
    assert (car.y, car.z) == approx((0, 0), abs=1e-6)


def test_leaves_the_ground_over_a_crest_and_flies_a_parabola():
    field = Field(lambda east, north: 100 - 0.2 * np.abs(east))
    field.spawn(SEDAN, -20).speed = 30.0
    path = field.track(4)
    flight = path.y[~path.grounded][:15]
    assert len(flight) == 15
    assert np.diff(flight, 2) / 0.1**2 == approx(-g, rel=1e-3)
    assert path.grounded[-1]


def test_its_wheels_turn_with_the_distance():
    field = Field()
    car = field.spawn(SEDAN)
    field.run(3, throttle=1)
    assert math.remainder(car.wheel_angle - car.x / SEDAN.wheel_radius, math.tau) == approx(0, abs=1e-3)


@pytest.mark.parametrize(("heading", "pitch", "roll"), [(EAST, 1, 0), (NORTH, 0, -1)])
def test_stands_still_on_a_slope_and_leans_with_it(heading, pitch, roll):
    field = Field(lambda east, north: 100 + 0.2 * east)
    car = field.spawn(SEDAN, heading=heading)
    field.run(5)
    assert (car.x, car.y, car.z) == approx((0, 100, 0), abs=1e-3)
    assert (car.pitch, car.roll) == approx((pitch * math.atan(0.2), roll * math.atan(0.2)), abs=1e-3)


@pytest.mark.parametrize("grade", [0.15, -0.15])
def test_a_slope_adds_its_share_of_gravity(grade):
    field = Field(lambda east, north: 100 + grade * east)
    car = field.spawn(SEDAN)
    field.run(2, throttle=1)
    angle = math.atan(grade)
    assert car.speed == approx(
        2 * ((6200 - ROLLING * math.cos(angle)) / 1450 - g * math.sin(angle)), rel=0.01
    )
    assert car.y == approx(100 + grade * car.x, abs=0.01)


@pytest.mark.parametrize(
    ("ground", "is_edge"),
    [
        ({"height": lambda east, north: 3.0 * np.maximum(east, 0)}, False),
        ({"surface": lambda east, north: np.where(east > 0, WATER, TERRAIN)}, False),
        ({"bounds": (-2000, -2000, 0, 2000)}, True),
    ],
    ids=["cliff", "water", "edge of the data"],
)
def test_stops_at_an_obstacle_and_backs_off(ground, is_edge):
    field = Field(**ground)
    car = field.spawn(SEDAN, -100)
    field.run(15, throttle=1)
    assert car.x == approx(-SEDAN.wheelbase / 2, abs=0.7)
    assert car.speed == approx(0, abs=0.1)
    assert (car.near_edge, car.waiting) == (is_edge, False)
    field.run(4, throttle=-1)
    assert car.x < -20
    assert not car.near_edge


@given(st.lists(st.tuples(signed, signed, st.booleans()), min_size=1, max_size=6))
def test_never_sinks_into_rolling_ground(moves):
    def hills(east, north):
        return 50 + 6 * np.sin(east / 70) * np.cos(north / 90)

    field = Field(hills)
    field.spawn(SEDAN)
    for throttle, steering, brake in moves:
        path = field.track(4, 0.5, throttle=throttle, steering=steering, brake=brake)
        # The tile's flat triangles stray from the formula by a few centimetres.
        assert path.y == approx(hills(path.x, -path.z), abs=0.1)
