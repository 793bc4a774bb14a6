"""Boats on autopilot, on the firth: a lake south of north = 0, with piers at east = 0 and 2000."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from earth_view import InvalidInputError, RefusedError

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2


def launch(firth, boats, current=(0, 0)):
    """`boats` are rows of type, east, north and heading."""
    fleet = firth.earth.fleet(water={"current": current})
    types, east, north, heading = zip(*boats, strict=True)
    fleet.add(list(types), **firth.sketch.at(np.array(east, float), np.array(north, float)), heading=heading)
    return fleet


def send(firth, fleet, ids, east, north, **more):
    fleet.go_to(ids, **firth.sketch.at(np.array(east, float), np.array(north, float)), **more)


def sail(firth, fleet, seconds, every=2.0):
    """East and north as (time, boat), until none is following."""
    points = []
    for _ in range(round(seconds / every)):
        fleet.step(every)
        states = fleet.states()
        points.append(firth.sketch.local(states["latitude"], states["longitude"]))
        if "following" not in states["autopilot"]:
            break
    return np.transpose(points, (1, 0, 2))


def states_of(fleet):
    return [x and x.state for x in fleet.autopilots()]


@pytest.mark.parametrize(
    ("boat", "length"),
    [
        ("speedboat", 6.6),
        ("tug", 24.2),
        *(
            pytest.param(*x, marks=pytest.mark.long)
            for x in [
                ("sailboat", 10.7),
                ("fishing-boat", 12.2),
                ("passenger-ferry", 32.2),
                ("car-ferry", 64.2),
                ("bulk-carrier", 135),
                ("container-ship", 150),
            ]
        ),
    ],
)
def test_a_boat_turns_round_passes_a_pier_and_anchors_at_its_goal(firth, boat, length):
    fleet = launch(firth, [(boat, 1400, -250, WEST)])
    send(firth, fleet, None, 2700, -300)
    east, north = sail(firth, fleet, 2400)
    assert states_of(fleet) == ["arrived"] and fleet.states()["contacts"] == 0
    assert math.dist((east[-1, 0], north[-1, 0]), (2700, -300)) < 2 + length / 4
    assert north[np.abs(east - 2000).argmin(), 0] < -400


@pytest.mark.parametrize("current", [(0, 2), (-3, 0), (2.5, -1)], ids=["across", "against", "with"])
def test_it_holds_its_line_in_a_current_and_its_anchor_holds(firth, current):
    fleet = launch(firth, [("fishing-boat", 1200, -700, EAST)], current)
    send(firth, fleet, None, 1700, -700)
    east, north = sail(firth, fleet, 400)
    assert states_of(fleet) == ["arrived"]
    assert np.abs(north[len(north) // 3 :] + 700).max() < 3 and east[-1, 0] == approx(1700, abs=4)
    assert sail(firth, fleet, 30, 30)[:, 0, 0] == approx((east[-1, 0], north[-1, 0]), abs=1e-6)


def test_a_waypoints_speed_is_kept_and_each_waypoint_is_reached(firth):
    fleet, corners = (
        launch(firth, [("speedboat", 1200, -700, EAST)]),
        [(1500, -700), (1500, -800), (1300, -700)],
    )
    fleet.follow(None, [firth.sketch.at(*x) | {"speed": 4.0} for x in corners])
    east, north = sail(firth, fleet, 400, 0.5)[:, :, 0]
    assert np.hypot(np.diff(east), np.diff(north)).max() / 0.5 == approx(4, abs=0.1)
    assert max(np.hypot(east - a, north - b).min() for a, b in corners) < 2


def test_it_turns_back_short_of_a_waypoint_on_the_shore(firth):
    fleet = launch(firth, [("tug", 1300, -300, NORTH)], current=(0, -0.5))
    fleet.follow(None, [firth.sketch.at(1300, 20), firth.sketch.at(1350, -300)])
    _, north = sail(firth, fleet, 600)
    assert states_of(fleet) == ["arrived"] and fleet.states()["contacts"] == 0 and -60 < north.max() < -12


def test_a_goal_where_it_lies_is_reached_at_once(firth):
    fleet = launch(firth, [("tug", 1300, -300, SOUTH)])
    send(firth, fleet, None, 1300, -300)
    fleet.step(2)
    assert states_of(fleet) == ["arrived"] and fleet.states()["odometer"] < 0.1


def test_it_goes_up_a_flowing_river(firth):
    fleet = launch(firth, [("speedboat", -1900, -200, NORTH)])
    send(firth, fleet, None, -2000, 600)
    east, north = sail(firth, fleet, 400)
    assert states_of(fleet) == ["arrived"] and fleet.states()["contacts"] == 0
    assert (east[-1, 0], north[-1, 0]) == approx((-2000, 600), abs=4)


def test_a_current_that_is_too_strong_blocks_it_until_that_slackens(firth):
    view = firth.view("boat", 1200, -700, EAST, vehicle="sailboat")
    view.set_conditions(water={"current": (-6, 0)})
    view.go_to(**firth.sketch.at(1400, -700))
    blocked = view.step(20).autopilot
    assert (blocked.state, "current" in blocked.problem) == ("blocked", True) and view.step(1).anchored
    view.set_conditions(water={"current": (-1, 0)})
    assert view.step(2).autopilot.state == "following" and view.step(150).autopilot.state == "arrived"


def test_one_that_is_held_back_says_so_and_goes_on_when_it_can(firth):
    view = firth.view("boat", 1200, -700, EAST, vehicle="speedboat")
    view.set_can_occupy(lambda hull: firth.where(hull)[0] < 1230)
    view.go_to(**firth.sketch.at(1400, -700))
    stuck = view.step(70).autopilot
    assert (stuck.state, stuck.problem) == ("blocked", "it cannot make way") and stuck.remaining > 160
    view.set_can_occupy(None)
    assert view.step(130).autopilot.state == "arrived"


@pytest.mark.parametrize(
    ("other", "goal"),
    [
        (("tug", 1500, -700, NORTH), None),
        (("fishing-boat", 1800, -700, WEST), (1200, -700)),
        (("fishing-boat", 1500, -1000, NORTH), (1500, -400)),
        (("fishing-boat", 1500, -400, SOUTH), (1500, -1000)),
        (("sailboat", 1240, -700, EAST), (1950, -700)),
        (("tug", 1230, -700, EAST), None),
    ],
    ids=["lying still", "head on", "from starboard", "from port", "slower", "right ahead"],
)
def test_it_keeps_clear_of_another_boat(firth, other, goal):
    fleet = launch(firth, [("fishing-boat", 1200, -700, EAST), other])
    send(firth, fleet, 0, 1800, -700)
    if goal:
        send(firth, fleet, 1, *goal)
    east, north = sail(firth, fleet, 500)
    assert states_of(fleet) == ["arrived", goal and "arrived"] and not fleet.states()["contacts"].any()
    assert (east[-1, 0], north[-1, 0]) == approx((1800, -700), abs=4)
    if goal == (1200, -700):
        # Port to port.
        meeting = np.abs(east[:, 0] - east[:, 1]).argmin()
        assert north[meeting, 0] < -700 < north[meeting, 1]


def test_boats_with_one_goal_anchor_about_it(firth):
    angles = np.arange(8) * 0.8
    fleet = launch(
        firth, [("speedboat", 1500 + 200 * math.sin(x), -700 + 200 * math.cos(x), x) for x in angles]
    )
    send(firth, fleet, None, 1500, -700)
    east, north = sail(firth, fleet, 400)
    assert states_of(fleet) == ["arrived"] * 8 and not fleet.states()["contacts"].any()
    assert np.hypot(east[-1] - 1500, north[-1] + 700).max() < 60


def test_a_boat_that_fills_the_river_blocks_it(firth):
    fleet = launch(firth, [("tug", -2000, 100, NORTH), ("car-ferry", -2000, 400, 0.6)])
    send(firth, fleet, 0, -2000, 800)
    sail(firth, fleet, 400)
    assert fleet.autopilots(0)[0].problem == "another boat is in its way"
    assert fleet.states()["contacts"][0] == 0
    fleet.remove(1)
    fleet.step(60)
    sail(firth, fleet, 600)
    assert states_of(fleet) == ["arrived"]


def test_a_trip_goes_on_bit_for_bit_after_a_restore_however_time_is_divided(firth):
    fleet = launch(firth, [("speedboat", -2000, -150, SOUTH), ("tug", -2000, 100, SOUTH)])
    send(firth, fleet, None, [-2000, -2000], [500, -400])
    fleet.step(7.3)
    saved = json.dumps(fleet.snapshot())
    fleet.step(60)
    other = firth.earth.fleet()
    other.restore(saved)
    for seconds in (0.025, 0.975, 59):
        other.step(seconds)
    assert other.snapshot() == fleet.snapshot() and fleet.states()["odometer"].min() > 50


def test_touching_a_control_takes_over_and_a_goal_inland_is_refused(firth):
    view = firth.view("boat", 1200, -700, EAST, vehicle="speedboat")
    view.go_to(**firth.sketch.at(1800, -700))
    view.step(5)
    with pytest.raises(RefusedError, match="no mapped water"):
        view.go_to(**firth.sketch.at(5000, 2000))
    with pytest.raises(InvalidInputError, match="does not fly"):
        view.go_to(**firth.sketch.at(1800, -700), land=True)
    assert view.step(1).autopilot.state == "following"
    controls = view.control(steering=0.5)
    assert (controls.throttle, controls.anchor, view.step(1).autopilot) == (0, False, None)
