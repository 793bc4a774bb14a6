import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sim.conditions import Wave
from terrain.layout import TERRAIN, WATER
from tests.support.worlds import EAST, NORTH, SPEEDBOAT, Field

signed = st.floats(-1, 1)


def lake_to_the_west(east, north):
    return np.where(east < 0, WATER, TERRAIN)


def eastward_wave(wavelength, speed):
    return [Wave(amplitude=0.5, wavelength=wavelength, direction=math.pi / 2, speed=speed)]


def test_rests_at_the_level_of_still_water():
    field = Field(33.0, WATER)
    boat = field.spawn(SPEEDBOAT, altitude=0.0)
    field.run(10)
    assert (boat.x, boat.y, boat.z, boat.pitch, boat.roll) == approx((0, 33, 0, 0, 0), abs=1e-6)


@pytest.mark.parametrize("current", [0.0, -2.0])
def test_top_speed_is_through_the_water(current):
    field = Field(surface=WATER, current=(current, 0))
    boat = field.spawn(SPEEDBOAT)
    field.run(80, throttle=1)
    assert boat.vx == approx(15.6 + current, abs=0.02)


def test_positive_steering_turns_right_on_its_turning_circle():
    field = Field(surface=WATER)
    field.spawn(SPEEDBOAT, heading=NORTH)
    field.run(60, throttle=1)
    assert field.track(2, steering=1).x[-1] > 5
    field.run(60)
    assert np.ptp(field.track(30).x) == approx(2 * SPEEDBOAT.turning_radius, rel=0.1)


@pytest.mark.parametrize(("heading", "tilt", "sign"), [(EAST, "pitch", 1), (NORTH, "roll", -1)])
def test_rides_a_long_swell_and_tilts_with_its_slope(heading, tilt, sign):
    field = Field(10.0, WATER, waves=eastward_wave(100, 5))
    field.spawn(SPEEDBOAT, heading=heading)
    path = field.track(40)
    phase = -math.tau / 100 * 5 * np.arange(1, 401) * 0.1
    assert path.y == approx(10 + 0.5 * np.sin(phase), abs=0.05)
    assert path[tilt] == approx(sign * 0.5 * math.tau / 100 * np.cos(phase), abs=0.003)


@pytest.mark.parametrize("wavelength", [0.66, 1.0, 1.32, 2.0, 3.3])
def test_waves_much_shorter_than_the_hull_hardly_lift_it(wavelength):
    """Averaged over a length L, a wave keeps at most λ / πL of its amplitude."""
    field = Field(surface=WATER, waves=eastward_wave(wavelength, 0.1))
    field.spawn(SPEEDBOAT)
    assert abs(field.track(35).y).max() < 1.5 * 0.5 * wavelength / (math.pi * 6.6)


@given(st.floats(0, math.tau), st.floats(-2, 2), st.floats(-2, 2))
def test_drifts_with_the_current_whichever_way_it_faces(heading, east, south):
    field = Field(surface=WATER, current=(east, south))
    boat = field.spawn(SPEEDBOAT, heading=heading)
    field.run(90)
    assert (boat.vx, boat.vz) == approx((east, south), abs=1e-3)


@pytest.mark.parametrize(
    ("shore", "is_edge"),
    [
        ({"surface": lake_to_the_west}, False),
        ({"surface": WATER, "bounds": (-2000, -2000, 0, 2000)}, True),
    ],
    ids=["land", "edge of the data"],
)
def test_stops_with_its_bow_at_the_shore_and_backs_off(shore, is_edge):
    field = Field(**shore)
    boat = field.spawn(SPEEDBOAT, -200)
    field.run(40, throttle=1)
    assert (boat.x, boat.vx) == approx((-6.6 / 2 - 0.25, 0), abs=0.05)
    assert (boat.grounded, boat.near_edge, boat.waiting) == (not is_edge, is_edge, False)
    field.run(10, throttle=-1)
    assert boat.x < -20
    assert not (boat.grounded or boat.near_edge)


@given(st.floats(0, math.tau), st.lists(st.tuples(signed, signed), min_size=1, max_size=5))
def test_never_crosses_land_and_can_always_get_clear(heading, moves):
    field = Field(surface=lake_to_the_west, current=(0.5, 0.0))
    boat = field.spawn(SPEEDBOAT, -8, heading=heading)
    for throttle, steering in moves:
        path = field.track(8, 0.5, throttle=throttle, steering=steering)
        assert (path.x + 6.6 / 2 * abs(np.sin(path.heading)) <= 0).all()
    # Full throttle away from the shore, steering to leave it squarely.
    for _ in range(60):
        way = -math.copysign(1, math.sin(boat.heading))
        field.run(0.5, throttle=way, steering=float(np.clip(-3 * math.cos(boat.heading), -1, 1)))
    assert boat.x < -20
