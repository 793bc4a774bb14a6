import math

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sim.conditions import MILD_CHOP, Wave
from terrain.geodesy.frame import FrameShift
from water.waves import carry_waves, wave_heights, wave_train

metres, seconds, angles = st.floats(-5000, 5000), st.floats(0, 1000), st.floats(-math.pi, math.pi)


@given(angles, st.floats(1, 200), st.floats(0, 20), seconds, metres)
def test_a_crest_travels_along_its_direction_at_its_speed(direction, wavelength, speed, time, aside):
    waves = wave_train([Wave(amplitude=0.7, wavelength=wavelength, direction=direction, speed=speed)])
    sin, cos = math.sin(direction), math.cos(direction)
    for quarters, height in [(1, 0.7), (2, 0.0), (3, -0.7), (5, 0.7)]:
        along = quarters * wavelength / 4 + speed * time
        x, z = along * sin + aside * cos, along * cos - aside * sin
        assert wave_heights(waves, x, z, time) == approx(height, abs=1e-6)


@given(metres, metres, seconds)
def test_waves_add_up(x, z, time):
    each = [wave_heights(wave_train([wave]), x, z, time) for wave in MILD_CHOP]
    assert wave_heights(wave_train(MILD_CHOP), x, z, time) == approx(sum(each))


def test_no_waves_leave_the_water_flat():
    assert wave_heights(wave_train([]), 3.0, 4.0, 5.0) == 0


def test_the_default_waves_travel_at_their_deep_water_speed():
    for wave in MILD_CHOP:
        assert wave.speed == approx(math.sqrt(9.80665 * wave.wavelength / math.tau), abs=0.005)


@given(metres, metres, seconds)
def test_carried_to_a_frame_that_is_a_quarter_turned_the_sea_is_the_same(x, z, time):
    old, new = wave_train(MILD_CHOP), wave_train(MILD_CHOP)
    carry_waves(new, x, z, FrameShift(7.0, -9.0, math.pi / 2))
    # What lay 30 m toward heading 0 now lies 30 m toward heading π/2.
    assert wave_heights(new, 37.0, -9.0, time) == approx(wave_heights(old, x, z - 30, time), abs=1e-9)
