import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from earth_view.catalogue import core_catalogue
from terrain.sampling.boxes import overlaps, upright
from tests.support.outlines import outline
from tests.support.worlds import SEDAN, Field

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2
CARS = [name for name, each in core_catalogue().types.items() if each.kind == "car"]
ALLEY = shapely.box(200, 100, 240, 130) - shapely.box(220, 100, 222.3, 120)
signed = st.floats(-1, 1)
poses = st.tuples(st.floats(-5, 5), st.floats(-5, 5), st.floats(0, 7), st.floats(0.3, 8), st.floats(0.3, 3))


def driving(town, east, north, heading, speed=0.0, type="sedan"):
    view = town.earth.view(**town.sketch.at(east, north))
    view.vehicles.board(view.vehicles.spawn(type, **town.sketch.at(east, north), heading=heading), force=True)
    view._player.person.body.state.speed = speed
    return view


@settings(max_examples=300)
@given(poses, poses)
def test_boxes_overlap_just_where_their_outlines_do(a, b):
    boxes = (upright(x, 0.0, -y, heading, (length, width, 1.0)) for x, y, heading, length, width in (a, b))
    is_surely, may = (outline(*a).buffer(margin).intersects(outline(*b)) for margin in (-1e-6, 1e-6))
    assert is_surely <= overlaps(*boxes) <= may


@pytest.mark.parametrize("type", CARS)
def test_no_car_tunnels_through_a_fence_at_top_speed(town, type):
    spec = core_catalogue().types[type].spec
    view = driving(town, 0, 170, NORTH, spec.top_speed, type)
    assert town.track(view, 3, throttle=1)[1].max() == approx(200 - spec.length / 2, abs=0.1)
    assert town.track(view, 3, throttle=-1)[1, -1] < 190


@pytest.mark.parametrize("degrees", [3, 10, 25])
def test_a_glancing_touch_slides_along_the_wall(town, degrees):
    angle = math.radians(degrees)
    view = driving(town, -120, 97.5, EAST - angle, 20.0)
    east, north, _ = town.track(view, 4)
    car = view.vehicle_status()
    assert north.max() == approx(100 - SEDAN.width / 2, abs=0.15)
    assert car.heading == approx(EAST, abs=0.03)
    assert 15 * math.cos(2 * angle) < car.speed < 20
    assert east[-1] > -70


@settings(max_examples=25)
@given(st.floats(212, 230), st.floats(-0.9, 0.9), st.lists(st.tuples(signed, signed), min_size=1, max_size=4))
def test_never_enters_a_building_and_can_always_get_away(town, east, heading, moves):
    view = driving(town, east, 94, heading, 12.0)
    for throttle, steering in [(1, 0), *moves]:
        view.control(throttle=throttle, steering=steering)
        for _ in range(10):
            car = view.step(0.2)
            assert not outline(*town.where(car), car.heading, 4.6, 1.78).intersects(ALLEY)
    view.control(throttle=0, steering=0, brake=True)
    stuck = view.step(3).position
    ends = []
    for throttle in (-1, 1):
        view.control(throttle=throttle, brake=False)
        ends.append(view.step(2).position)
    assert max(math.dist(stuck, end) for end in ends) > 2


@pytest.mark.parametrize("obstacle", ["wall", "van"])
def test_one_that_was_put_partly_in_something_gets_out_but_not_through(town, obstacle):
    face = 100 if obstacle == "wall" else 60
    view = driving(town, 0, face - SEDAN.length / 2 + 0.12, NORTH)
    view.vehicles.spawn("van", **town.sketch.at(0, 61.95 - 1.95 / 2), heading=EAST)
    assert town.track(view, 4, throttle=1)[1].max() < face - SEDAN.length / 2 + 0.3
    assert view.vehicle_status().blocked
    assert town.track(view, 3, throttle=-1)[1, -1] < face - 10
    assert not view.vehicle_status().blocked


def test_a_car_that_is_run_into_shares_the_momentum():
    field = Field()
    field.load_around(10, 0)
    ahead = field.world.spawn(SEDAN.model_copy(update={"mass": 2900}), (5.0, 0.0, 0.0), EAST)
    car = field.spawn(SEDAN)
    car.speed = 12.0
    field.run(0.1)
    assert (car.speed, ahead.state.speed) == approx((4, 4), abs=0.1)
    assert ahead.state.x - car.x >= SEDAN.length


def test_two_that_meet_head_on_at_top_speed_do_not_pass_through():
    field = Field()
    field.load_around(30, 0)
    other = field.world.spawn(SEDAN, (30.0, 0.0, 0.0), WEST)
    car = field.spawn(SEDAN)
    car.speed = other.state.speed = 42.0
    field.run(2)
    assert other.state.x - car.x >= SEDAN.length
    assert (car.speed, other.state.speed) == approx((0, 0), abs=0.01)


def test_an_aircraft_stops_a_car_with_its_wing(town):
    view = driving(town, 4, 20, NORTH, 20.0, "van")
    view.vehicles.spawn("p51d", **town.sketch.at(0, 50))
    assert 44 < town.track(view, 3)[1, -1] < 49


def test_a_car_does_not_run_over_a_walker(town):
    view = driving(town, 0, 30, NORTH, 15.0)
    view.actors.spawn(**town.sketch.at(0, 50))
    assert town.track(view, 3)[1, -1] < 50 - SEDAN.length / 2
