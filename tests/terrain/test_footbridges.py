"""Footbridges and steps, as a walker and a car find them."""

import math

import numpy as np
import pytest
import shapely

from terrain.scenery.footways import footway_parts, paths_on_land
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import line

NORTH, EAST, SOUTH = 0.0, math.pi / 2, math.pi


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    """A bridge over a street and the edge of a tile, and farther east steps up a bank of 45°."""
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("footbridges"))
    sketch.write_dem(
        lambda east, _: 100 + np.clip(east - 150, 0, 40), bounds=(-300, -300, 300, 300), pixel=2.0
    )
    sketch.way(line((0, -200), (0, 200)), highway="residential")
    sketch.way([(-10, 50), (10, 50)], highway="footway", bridge="yes", width="3,5 m")
    sketch.way([(-22, 50), (-10, 50)], highway="steps")
    sketch.way([(10, 50), (10, 30)], highway="steps", width="broad")
    sketch.way([(10, 50), (10, 90)], highway="footway")
    # Mapped with no way up, and so short that no stair would fit.
    sketch.way([(-5, 120), (5, 120)], highway="footway", bridge="yes")
    sketch.way([(130, 50), (210, 50)], highway="steps")
    sketch.way([(-20, 150), (20, 150)], highway="steps")
    sketch.way([(165, 100), (176, 140)], highway="steps", width=1.2)
    return sketch


@pytest.fixture(scope="module")
def place(sketch, visit):
    return visit(sketch)


@pytest.fixture(scope="module")
def contents(sketch, place, tmp_path_factory):
    return contents_of(sketch, tmp_path_factory.mktemp("cache"), 100)


def walk(place, view, heading, has_arrived):
    """Return the altitudes on the way."""
    view.control(forward=1, heading=heading)
    altitudes = []
    while not has_arrived(*place.where(status := view.step(0.1))):
        altitudes.append(status.altitude)
        assert len(altitudes) < 700, f"stuck at {place.where(status)}"
    view.control(forward=0)
    return altitudes


@pytest.mark.parametrize(("heading", "metres"), [(SOUTH, 22), (NORTH, 42)])
def test_a_walker_crosses_a_street_by_a_footbridge_and_comes_down_either_way(place, heading, metres):
    view = place.view("walk", -26, 50, EAST)
    walk(place, view, EAST, lambda east, _: east > -3)
    assert min(walk(place, view, EAST, lambda east, _: east > 3)) > 105.8
    walk(place, view, EAST, lambda east, _: east > 9.6)
    down = walk(place, view, heading, lambda _, north: abs(north - 50) > metres)
    assert down[-1] == pytest.approx(100, abs=0.05) and np.abs(np.diff(down)).max() < 0.3


def test_a_street_keeps_its_height_and_its_headroom(place):
    north = np.arange(40.0, 160.0, 0.25)
    for east in (-2.5, 0.0, 2.5):
        heights = place.earth.ground_height(**place.sketch.at(east + 0 * north, north), below=105.5)
        assert heights == pytest.approx(100, abs=0.01)


def test_steps_lead_up_a_bank_that_is_too_steep_beside_them(place):
    assert walk(place, place.view("walk", 125, 50, EAST), EAST, lambda east, _: east > 205)[-1] > 139.5
    beside = place.view("walk", 125, 70, EAST)
    beside.control(forward=1)
    assert beside.step(45).altitude < 115


def test_treads_are_level_and_a_riser_apart(contents):
    parts = [footway_parts(x.grid, [f for f in x.footways if not f.is_raised]) for x in contents]
    heights = np.concatenate([each["furniture"].corners[..., 2] for each in parts])
    levels = np.unique(heights[np.ptp(heights, axis=1) == 0, 0].round(3))
    levels = levels[(levels > 101) & (levels < 139)]
    assert len(levels) > 200 and np.diff(levels) == pytest.approx(0.17, abs=0.002)


def test_steps_across_a_slope_are_not_buried_and_can_be_walked(sketch, place, contents):
    (steps,) = (x for c in contents for x in c.footways if in_metres(sketch, x.points[:1, :2])[0, 0] > 155)
    east, north = in_metres(sketch, steps.edge(-1)[:, :2]).T
    over = np.interp(np.arange(103, 137), north, steps.points[:, 2] - (east - 50))
    assert ((over > 0.05) & (over < 0.25)).all() and steps.footing > 1.3
    heading = math.atan2(11, 40)
    assert walk(place, place.view("walk", 165, 100, heading), heading, lambda _, y: y > 139)[-1] > 124


def test_no_path_and_no_steps_lie_under_a_footbridge_and_its_stairs(sketch, contents):
    east = contents[np.argmax([sum(c.grid.centre) for c in contents])]
    own = [x.shape for x in paths_on_land(east.paths, east.surface.footbridges, east.grid.scale)]
    painted = shapely.transform(shapely.union_all(own), lambda points: in_metres(sketch, points))
    assert shapely.distance(painted, shapely.points([(3, 50), (10, 46), (10, 60)])).min() > 3
    assert painted.distance(shapely.Point(140, 50)) < 0.1
    steps = in_metres(sketch, np.vstack([x.points[:, :2] for x in east.footways if not x.is_raised]))
    assert np.hypot(*(steps - (10, 50)).T).min() > 8
