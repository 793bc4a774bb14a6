import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.constants import g

from sim.physics.body import air_density
from tests.support.worlds import EAST, NORTH, P51D, Field

WEIGHT, WING = 4200 * g, 21.83
signed = st.floats(-1, 1)


def energy(path):
    """Per kilogram."""
    return g * path.y + (path.vx**2 + path.vy**2 + path.vz**2) / 2


@pytest.mark.parametrize(("altitude", "density"), [(0, 1.2250), (1000, 1.1116), (5000, 0.7361)])
def test_air_is_the_standard_atmosphere(altitude, density):
    assert air_density(float(altitude)) == approx(density, abs=2e-4)


@given(st.floats(0, math.tau), st.floats(70, 150), st.floats(200, 4000), st.floats(-15, 15))
def test_a_trimmed_start_holds_height_speed_and_heading(heading, airspeed, altitude, wind):
    field = Field(wind=(wind, 5.0))
    plane = field.spawn(P51D, heading=heading, altitude=altitude, airspeed=airspeed)
    field.run(30)
    assert (plane.y, plane.airspeed) == approx((altitude, airspeed), abs=0.1)
    travel = 30 * (airspeed * math.sin(heading) + wind), 30 * (5.0 - airspeed * math.cos(heading))
    assert (plane.x, plane.z) == approx(travel, abs=1.0)


def test_level_flight_takes_the_power_of_the_drag_polar():
    plane = Field().spawn(P51D, altitude=1000, airspeed=120)
    pressure = 0.5 * 1.1116 * 120**2
    induced = WEIGHT**2 / (pressure * math.pi * P51D.span_efficiency * 11.28**2)
    drag = pressure * WING * P51D.zero_lift_drag + induced
    assert plane.controls.power == approx(drag * 120 / (0.85 * 1_264_000), rel=0.01)


def test_stalls_near_the_published_speed_then_drops_its_nose_and_recovers():
    """The pilot's manual gives about 100 mph, 45 m/s, clean at this weight."""
    field = Field()
    plane = field.spawn(P51D, altitude=1000, airspeed=70)
    while not plane.stalled and field.world.time < 120:
        field.run(0.1, power=0, pitch=float(np.clip(-0.1 * plane.vy, -1, 1)))
    assert plane.stalled
    assert plane.airspeed * math.sqrt(1.1116 / 1.225) == approx(45, rel=0.1)
    pitch = plane.pitch
    field.run(8, pitch=0)
    assert plane.pitch < pitch - 0.05
    field.run(12, power=1)
    assert not plane.stalled and not plane.impact


@given(st.lists(st.tuples(signed, signed, signed), min_size=1, max_size=5))
def test_without_power_it_only_loses_energy(moves):
    field = Field()
    field.spawn(P51D, altitude=5000, airspeed=110)
    for pitch, roll, yaw in moves:
        path = field.track(4, 0.25, engine=False, pitch=pitch, roll=roll, yaw=yaw)
        assert (np.diff(energy(path)) < 0).all()


@pytest.mark.parametrize(("control", "angle"), [("pitch", "pitch"), ("roll", "roll"), ("yaw", "heading")])
def test_a_positive_control_raises_its_angle(control, angle):
    field = Field()
    plane = field.spawn(P51D, heading=NORTH, altitude=1000, airspeed=105)
    before = plane[angle]
    field.run(1, **{control: 1})
    assert plane[angle] > before + 0.05


def test_flying_into_a_mountain_is_a_crash_that_stays_put():
    field = Field(lambda east, north: np.clip(east - 1000, 0, 900))
    plane = field.spawn(P51D, altitude=300, airspeed=105)
    field.run(15)
    assert plane.impact
    assert (plane.x, plane.y) == approx((1300, 300), abs=6)
    wreck = plane.x, plane.y, plane.z
    field.run(5, power=1, pitch=1)
    assert (plane.x, plane.y, plane.z, plane.airspeed) == (*wreck, 0)


def test_is_warned_at_the_edge_of_the_data_and_then_turned_back():
    field = Field(bounds=(-5000, -5000, 5000, 5000))
    field.spawn(P51D, heading=EAST, altitude=500, airspeed=105)
    path = field.track(90)
    warned, turned = path.near_edge.argmax(), path.turning_back.argmax()
    assert 0 < warned < turned - 50
    assert 4000 < path.x.max() < 5000
    assert path.y.min() > 450
    assert path.vx[-1] < -80 and abs(path.roll[-1]) < 0.05
    assert not (path.near_edge[-1] or path.turning_back[-1] or path.waiting.any())


@pytest.mark.long
@given(st.floats(0, math.tau), st.floats(-3900, 3900), st.floats(70, 150))
def test_left_alone_it_stays_with_the_data_from_any_start(heading, east, airspeed):
    field = Field(bounds=(-4000, -4000, 4000, 4000))
    field.spawn(P51D, east, heading=heading, altitude=300, airspeed=airspeed)
    path = field.track(300, 2)
    reach = np.maximum(abs(path.x), abs(path.z))
    # A start that faces the edge overshoots by its turn, of radius V² / (g·tan 57°).
    assert reach.max() < 4000 + 2.5 * airspeed**2 / (g * math.tan(1.0))
    assert (reach < 4000).mean() > 0.75
    assert path.y.min() > 200


def test_does_not_fall_for_ever_beyond_the_data():
    field = Field(bounds=(-4000, -4000, 0, 4000))
    plane = field.spawn(P51D, -20, altitude=300, airspeed=105)
    field.run(60, pitch=-1)
    assert plane.x > 0
    assert plane.impact
    assert plane.y == approx(0, abs=2)
