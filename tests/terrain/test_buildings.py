import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from earth_view.tiles.feed import keys_of
from terrain.geodesy.mercator import to_cells, to_map
from terrain.sampling.solids import is_solid
from terrain.sources.osm.storeys import building_height
from tests.support.places import Sketch, box, line

NORTH, EAST = 0.0, math.pi / 2
COURT = shapely.Polygon(box(-500, 300, -440, 350), [box(-485, 315, -455, 335)])


@pytest.fixture(scope="module")
def town(tmp_path_factory, visit):
    """Flat at 50 m, with a slope of 40% south of -600."""
    sketch = Sketch(tmp_path_factory.mktemp("town"))
    sketch.write_dem(lambda east, north: 50 + 0.4 * (-600 - north).clip(0))
    sketch.way(line((-300, 0), (0, 0)), highway="residential")
    sketch.area(box(10, -10, 30, 10), building="house")
    sketch.way(line((-300, 100), (400, 100)), highway="residential")
    sketch.area(box(-100, 80, -70, 120), building="apartments", height=20)
    sketch.area(box(0, 85, 12, 99), building="house")
    sketch.area(box(100, 90, 120, 110), building="roof")
    sketch.area(box(150, 95, 156, 105), building="shed")
    sketch.area(box(900, -530, 960, -470), building="office", height=120)
    sketch.area(COURT.exterior.coords, holes=[COURT.interiors[0].coords], building="yes", height=15)
    sketch.area(box(0, -830, 30, -800), {"building": "yes", "building:levels": 2})
    return visit(sketch)


@pytest.fixture(scope="module")
def solid(town):
    """Whether a box is solid, by the solvers' own lookup."""
    view = town.view("drive", -200, 0, EAST)
    points = town.sketch.at(*np.meshgrid(np.arange(-600, 301, 100.0), np.arange(-900, 401, 100.0)))
    view._world.streamer.feed.load(set(keys_of(to_cells(to_map(**points)).reshape(-1, 2)).tolist()))
    world = view._world

    def check(east, north, heights, heading=0.0, half_size=(0.1, 0.1)):
        centre = world.frame.to_local(**town.sketch.at(east, north))
        return is_solid(world.context().ground, centre, heading, half_size, tuple(map(float, heights)))

    return check


@pytest.mark.parametrize(
    ("tags", "metres"),
    [
        ({"height": "12,5 m", "building:levels": "9"}, 12.5),
        ({"height": "40'"}, 12.192),
        ({"height": "tall", "building:levels": "4"}, 12),
        ({"building": "garage"}, 2.7),
        ({"building": "apartments"}, 12),
    ],
)
def test_height_comes_from_its_tag_then_levels_then_type(tags, metres):
    assert building_height(tags, 100.0) == approx(metres)


def test_a_car_stops_with_its_nose_at_a_wall_and_backs_off(town):
    view = town.view("drive", -250, -5, EAST)
    east = town.track(view, 25, throttle=1)[0]
    assert east.max() == approx(10 - 4.7 / 2, abs=0.3)
    assert town.track(view, 4, throttle=-1)[0, -1] < 0


def test_a_road_through_buildings_is_not_blocked(town):
    assert town.track(town.view("drive", -250, 95, EAST), 25, throttle=1)[0, -1] > 200


def test_a_building_over_a_road_still_stands_beside_and_above_it(solid):
    assert not solid(-85, 100, (50, 54.5))
    assert solid(-85, 100, (56, 57)) and solid(-85, 110, (50, 51))
    assert not solid(-85, 100, (70.1, 80))


def test_ground_height_is_never_a_roof(town):
    assert town.height([20, 930], [0, -500]) == approx(50)


@pytest.mark.parametrize(
    ("altitude", "north", "crashes"),
    [(160, -500, True), (160, -534, True), (175, -500, False), (160, -540, False)],
)
def test_an_aircraft_strikes_a_tower_with_its_nose_or_a_wing(town, altitude, north, crashes):
    view = town.view("fly", 400, north, town.sketch.heading_at(400, north, EAST), altitude=altitude)
    status = view.step(8)
    assert status.crashed == crashes
    assert (town.where(status)[0] < 905) == crashes


def test_a_building_on_a_slope_reaches_the_ground_and_rises_above_it(solid):
    assert solid(15, -801, (129, 129.5))
    assert solid(15, -829, (143, 143.5))


@settings(max_examples=400)
@given(
    st.floats(-510, -430), st.floats(290, 360), st.floats(0, math.tau), st.floats(0.2, 12), st.floats(0.2, 3)
)
def test_a_box_is_solid_just_where_it_meets_the_footprint(solid, east, north, heading, length, width):
    shape = shapely.affinity.rotate(
        shapely.box(-width, -length, width, length), -heading, (0, 0), use_radians=True
    )
    shape = shapely.affinity.translate(shape, east, north)
    is_surely_in, may_be_in = (shape.buffer(margin).intersects(COURT) for margin in (-0.03, 0.03))
    assert is_surely_in <= solid(east, north, (51, 52), heading, (length, width)) <= may_be_in
