"""Roads and platforms on awkward ground."""

import numpy as np
import pytest
from pytest import approx

from tests.support.places import Sketch, box, line

ALONG = np.arange(-300, 300, 0.5)


@pytest.fixture(scope="module")
def mountain(tmp_path_factory, visit):
    """A slope of 50% to the north, on 90 m pixels with 4 m of noise."""
    sketch = Sketch(tmp_path_factory.mktemp("mountain"))
    noise = np.random.default_rng(3).normal
    sketch.write_dem(lambda east, north: 1500 + 0.5 * north + noise(0, 4, east.shape), pixel=90)
    sketch.way(line((-400, 0), (400, 0)), highway="secondary", sidewalk="right")
    sketch.way(line((-400, 9), (-100, 9)), highway="residential")
    sketch.way([(100, 0), (100, 200)], highway="residential")
    sketch.area(box(-60, -260, 40, -220), amenity="parking")
    return visit(sketch)


def test_a_road_on_a_mountainside_is_smooth_along_and_level_across(mountain):
    left, right = mountain.ground(ALONG, 3), mountain.ground(ALONG, -3)
    assert set(left.surface) == set(right.surface) == {"road"}
    crossfalls = np.abs(left.height - right.height) / 6
    assert crossfalls[abs(ALONG - 100) > 30].max() < 0.01
    # It tilts a little for the steep road that joins it.
    assert crossfalls.max() < 0.1
    grades = np.diff(right.height[::4]) / 2
    assert np.abs(grades).max() < 0.22
    assert np.abs(np.diff(grades)).max() < 0.03
    assert right.height.mean() == approx(1500, abs=5)


def test_the_land_is_cut_and_filled_to_meet_it(mountain):
    east = np.arange(150, 300, 7.0)
    assert mountain.height(east, 3.7) == approx(mountain.height(east, 3.4), abs=0.25)
    assert (mountain.height(east, 40) - mountain.height(east, -40)).mean() == approx(40, abs=5)


def test_a_sidewalk_has_a_kerb(mountain):
    assert mountain.height(ALONG, -3.6) - mountain.height(ALONG, -3.5) == approx(0.12, abs=0.03)


def test_a_road_straight_up_the_slope_keeps_a_grade_that_can_be_driven(mountain):
    heights = mountain.height(101.4, np.arange(-2, 195.0))
    assert np.abs(np.diff(heights)).max() < 0.22


def test_roads_on_terraces_each_stay_level(mountain):
    east = np.arange(-350, -150, 3.0)
    assert mountain.height(east, 6.3) == approx(mountain.height(east, 11.7), abs=0.06)


def test_a_junction_is_paved_right_across_with_rounded_corners(mountain):
    east, north = np.meshgrid(np.arange(97.2, 103, 0.2), np.arange(-3, 8, 0.2))
    assert set(mountain.ground(east, north).surface.ravel()) == {"road"}
    assert mountain.ground([103.5, 106], [4.0, 6.5]).surface.tolist() == ["road", "terrain"]


def test_a_car_park_is_one_gentle_plane(mountain):
    east, north = (axis.ravel() for axis in np.meshgrid(np.arange(-59, 40, 3.0), np.arange(-259, -220, 3.0)))
    found = mountain.ground(east, north)
    terms = np.column_stack([east, north, np.ones(len(east))])
    plane = np.linalg.lstsq(terms, found.height)[0]
    assert set(found.surface) == {"road"}
    assert terms @ plane == approx(found.height, abs=0.01)
    assert np.hypot(*plane[:2]) < 0.06


def test_roofs_and_trees_in_a_surface_model_leave_no_humps(tmp_path, visit):
    def surface(east, north):
        return 50 + 0.04 * east + 9 * (abs(east + 150) < 12) + 14 * (abs(east - 100) < 20) * (north < 60)

    sketch = Sketch(tmp_path)
    sketch.write_dem(surface, bounds=(-700, -500, 700, 500), pixel=4)
    sketch.way(line((-500, 0), (500, 0)), highway="residential")
    assert visit(sketch).height(ALONG, 1) == approx(50 + 0.04 * ALONG, abs=0.4)


def test_a_real_hill_is_not_taken_for_a_hump(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: 50 + 10 * np.cos(east / 100), pixel=10)
    sketch.way(line((-600, 0), (600, 0)), highway="residential")
    sketch.way(line((-900, 300), (900, 300)), aeroway="runway", width=45)
    place = visit(sketch)
    assert place.height(ALONG, 1) == approx(50 + 10 * np.cos(ALONG / 100), abs=0.3)
    runway = place.ground(ALONG, 320)
    assert set(runway.surface) == {"runway"}
    assert runway.height == approx(place.height(ALONG, 280), abs=0.02)
    assert np.abs(np.diff(runway.height)).max() / 0.5 < 0.04
