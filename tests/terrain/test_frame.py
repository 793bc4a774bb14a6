import math

import mercantile
import pyproj
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

from terrain.geodesy.frame import Frame, FrameShift, frame_to_cells, turn_clockwise

GEOD = pyproj.Geod(ellps="WGS84")
latitudes, longitudes = st.floats(-85, 85), st.floats(-180, 180)
# Twice as far as a player gets from the anchor, and further at the corners.
offsets = st.floats(-10_000, 10_000)
angles = st.floats(0, math.tau)


def geodesic(start, end):
    azimuth, _, distance = GEOD.inv(start.longitude, start.latitude, end.longitude, end.latitude)
    return math.radians(azimuth), distance


def test_x_is_east_and_z_is_south():
    frame = Frame(latitude=62.0, longitude=-7.0)
    for azimuth, expected in [(90, (1000, 0)), (180, (0, 1000))]:
        longitude, latitude, _ = GEOD.fwd(-7.0, 62.0, azimuth, 1000)
        assert frame.to_local(latitude=latitude, longitude=longitude) == approx(expected, abs=1e-3)


@given(latitudes, longitudes, offsets, offsets, angles, st.floats(10, 10_000))
@example(85, 180, 10_000, -10_000, 1.0, 10_000)
@example(-85, -180, -10_000, 10_000, 4.0, 1000)
def test_distances_are_within_a_centimetre_per_kilometre(latitude, longitude, x, z, angle, length):
    frame = Frame(latitude=latitude, longitude=longitude)
    end = frame.to_position(x + length * math.sin(angle), z - length * math.cos(angle))
    assert geodesic(frame.to_position(x, z), end)[1] == approx(length, rel=1e-5)


@given(latitudes, longitudes, offsets, offsets)
def test_a_position_comes_back_to_its_point(latitude, longitude, x, z):
    frame = Frame(latitude=latitude, longitude=longitude)
    assert frame.to_local(**frame.to_position(x, z)._asdict()) == approx((x, z), abs=1e-4)


@given(latitudes, longitudes, offsets, offsets, angles)
@example(85, 180, 10_000, 0, 0.0)
def test_north_offset_turns_a_frame_heading_into_a_true_one(latitude, longitude, x, z, heading):
    frame = Frame(latitude=latitude, longitude=longitude)
    ahead = frame.to_position(x + 10 * math.sin(heading), z - 10 * math.cos(heading))
    azimuth, _ = geodesic(frame.to_position(x, z), ahead)
    assert math.remainder(heading + frame.north_offset(x, z) - azimuth, math.tau) == approx(0, abs=1e-6)


@given(latitudes, longitudes, offsets, offsets)
@example(85, 179.99, 10_000, 10_000)
@example(-85, -179.99, -10_000, -10_000)
def test_the_kernels_fit_is_within_a_millimetre_of_web_mercator(latitude, longitude, x, z):
    frame = Frame(latitude=latitude, longitude=longitude)
    position = frame.to_position(x, z)
    east, north = mercantile.xy(position.longitude, position.latitude)
    world = mercantile.CE
    u, v = (cells * world / (64 * 2**15) for cells in frame_to_cells(frame.cell_fit, float(x), float(z)))
    miss = math.hypot(math.remainder(u - world / 2 - east, world), world / 2 - v - north)
    assert miss * math.cos(math.radians(position.latitude)) < 1e-3


@given(latitudes, longitudes, offsets, offsets, angles)
def test_a_shift_keeps_a_vector_pointing_at_the_same_spot(latitude, longitude, x, z, angle):
    old = Frame(latitude=latitude, longitude=longitude)
    new = Frame(**old.to_position(x + 300, z - 200)._asdict())
    shift = FrameShift.between(old, new, x, z)
    vector = 50 * math.sin(angle), 50 * math.cos(angle)
    dx, dz = turn_clockwise(*vector, shift.turn)
    tips = old.to_position(x + vector[0], z + vector[1]), new.to_position(shift.x + dx, shift.z + dz)
    assert geodesic(*tips)[1] < 1e-3
