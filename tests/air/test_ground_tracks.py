"""The geometry that flights are planned with."""

import cmath
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from earth_view.worlds.autopilots.flying.profiles import rounded
from earth_view.worlds.autopilots.ground_tracks import GroundTrack, braked, falling_late, rising_early

points = st.builds(complex, st.floats(-5000, 5000), st.floats(-5000, 5000))
headings, radii = st.floats(-7, 7), st.floats(10, 2000)
profiles = st.lists(st.floats(0, 1000), min_size=2, max_size=40).map(np.array)


@given(headings, points, headings, radii, radii)
def test_each_join_ends_at_its_pose_and_turns_no_tighter_than_its_radii(start, goal, heading, first, last):
    for track in GroundTrack(0j, start, speed=50.0).straight(10.0).joins(goal, heading, first, last):
        assert abs(track.point - goal) < 0.01
        assert cmath.rect(1, track.heading) == approx(cmath.rect(1, heading), abs=1e-5)
        samples = track.samples()
        chords, runs = np.abs(np.diff(samples.point)), np.diff(samples.along)
        # Pieces under half a metre are left out.
        assert abs(samples.point[-1] - goal) < 1.5 and (np.abs(chords - runs) < 1.0 + 0.001 * runs).all()
        assert (np.abs(np.diff(samples.heading)) <= (runs + 1.0) / min(first, last) + 1e-9).all()


@given(headings, points, radii)
def test_any_point_can_be_reached_within_one_circle_more_than_the_straight_way(start, goal, radius):
    track = GroundTrack(0j, start).toward(goal, radius)
    assert (
        abs(track.point - goal) < 0.01 and abs(goal) - 1 <= track.length < abs(goal) + (math.tau + 2) * radius
    )


def test_a_u_turn_onto_a_parallel_line_is_half_a_circle_and_the_rest_of_the_gap():
    assert GroundTrack(0j, 0.0).join(500j, math.pi, 100, 100).length == approx(100 * math.pi + 300)


@given(profiles, st.floats(0.1, 50))
def test_an_envelope_is_the_highest_of_the_ramps_to_and_from_each_point(heights, slope):
    steps = np.arange(len(heights))
    apart = slope * (steps - steps[:, None])
    ahead, behind = (
        np.where(side, heights - np.abs(apart), 0).max(axis=1) for side in (apart >= 0, apart <= 0)
    )
    assert rising_early(heights, slope * steps) == approx(ahead, abs=1e-9)
    assert falling_late(heights, slope * steps) == approx(behind, abs=1e-9)


@given(profiles)
def test_rounding_never_lowers_a_profile(heights):
    assert (
        rounded(heights, 100.0 * np.arange(len(heights)), np.full(len(heights), 80.0), 0.2) >= heights
    ).all()


def test_it_brakes_evenly_for_a_lower_speed():
    speeds = braked(np.array([30.0, 30, 30, 10, 30]), np.array([0.0, 100, 300, 400, 500]), 2.0)
    assert speeds == approx([30, 30, math.sqrt(10**2 + 2 * 2 * 100), 10, 10])
