"""The car's autopilot, watched from outside: by reported poses, against the sketch that it drives through."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from earth_view import InvalidInputError, RefusedError
from earth_view.formats.envelope import checksum
from tests.support.places import Sketch, box, line

NORTH, EAST, SOUTH, WEST = 0.0, math.pi / 2, math.pi, 3 * math.pi / 2
STREETS = range(-240, 241, 120)
STREET = {"highway": "residential", "lanes": 2, "width": 6.4, "maxspeed": 30}
TRACK = {"highway": "unclassified", "lanes": 1, "width": 3, "sidewalk": "no"}


@pytest.fixture(scope="module")
def town(tmp_path_factory, visit):
    """A grid with a main road. North of it lie a single track between walls, and a road of four lanes."""
    sketch = Sketch(tmp_path_factory.mktemp("driving"))
    sketch.write_dem(lambda east, north: 50 + 0.05 * east, bounds=(-500, -500, 500, 700))
    for at in STREETS:
        main = {**STREET, "highway": "primary", "maxspeed": 50}
        sketch.way(line((-240, at), (240, at), 60), STREET if at else main)
        sketch.way(line((at, -240), (at, 240), 60), STREET)
    sketch.way(line((-300, 400), (-150, 400), 50), STREET)
    sketch.way(line((-150, 400), (150, 400), 50), TRACK)
    sketch.way(line((150, 400), (300, 400), 50), STREET)
    # The one wider place is between east = -70 and -50.
    for west, east in ((-145, -70), (-50, 145)):
        sketch.area(box(west, 390, east, 398.3), building="yes")
    sketch.area(box(-145, 401.7, 145, 410), building="yes")
    arrows = {"turn:lanes": "left|through", "highway": "primary", "oneway": "yes", "lanes": 2, "width": 7}
    sketch.way(line((-300, 520), (0, 520), 100), arrows)
    sketch.way([(0, 520), (200, 520)], highway="primary", oneway="yes", lanes=1)
    sketch.way([(0, 520), (0, 620)], STREET)
    sketch.way([(-240, -240), (-240, -400)], STREET)
    return visit(sketch)


@pytest.fixture
def wall(town):
    """`wall(east, north, heading)` stamps a row of vans, 150 m long."""

    def stamp(east, north, heading):
        for metres in range(-75, 76, 15):
            at = town.sketch.at(east + metres * math.sin(heading), north + metres * math.cos(heading))
            town.earth.stamps.add("van", **at, heading=heading, scale=3.0)

    yield stamp
    for each in town.earth.stamps.list():
        town.earth.stamps.remove(each.id)


class Trips:
    """Cars that are sent to goals, and where they have been."""

    def __init__(self, town, starts, goals, kind="sedan", **fleet):
        self.town, self.fleet, self.goals = town, town.earth.fleet(**fleet), np.array(goals, float)
        east, north, heading = np.array(starts, float).T
        self.ids = self.fleet.add(kind, **town.sketch.at(east, north), heading=heading)
        self.fleet.go_to(self.ids[: len(goals)], **town.sketch.at(*self.goals.T.copy()))
        self.seen = []

    def run(self, most=400):
        for _ in range(2 * most):
            self.fleet.step(0.5)
            self.seen.append(states := self.fleet.states())
            if not (states.autopilot == "following").any():
                break
        self.last, self.seen_all = states, np.array(self.seen).view(np.recarray)
        self.east, self.north = self.town.sketch.local(self.seen_all.latitude, self.seen_all.longitude)
        return self

    def check_arrived(self, within=3.0):
        count = len(self.goals)
        assert list(self.last.autopilot[:count]) == ["arrived"] * count, self.fleet.autopilots()
        misses = np.hypot(self.east[-1, :count] - self.goals[:, 0], self.north[-1, :count] - self.goals[:, 1])
        assert misses.max() < within
        assert not self.last.contacts.any()

    def backward(self):
        """The speed in reverse."""
        seen = self.seen_all
        return np.maximum(seen.vz * np.cos(seen.heading) - seen.vx * np.sin(seen.heading), 0)


@pytest.mark.parametrize("kind", ["sedan", "van"])
def test_a_car_keeps_right_and_to_the_limits_and_stops_at_its_goal(town, kind):
    trip = Trips(town, [(-220, -1.6, EAST)], [(120, 180)], kind).run()
    trip.check_arrived()
    east, north, speed = trip.east[:, 0], trip.north[:, 0], trip.seen_all.speed[:, 0]
    is_on_main = east < 100
    assert north[is_on_main] == approx(-1.6, abs=0.15)
    assert east[north > 25] == approx(121.6, abs=0.15)
    assert 45 < 3.6 * speed[is_on_main].max() < 50.2
    assert 27 < 3.6 * speed[north > 25].max() < 30.2
    assert (np.abs(np.diff(np.unwrap(trip.seen_all.heading[:, 0]))) / 0.5 * speed[1:]).max() < 3.5
    assert np.abs(np.diff(speed)).max() / 0.5 < 3.5
    assert trip.last.speed[0] == 0
    remaining = trip.seen_all.remaining[:, 0]
    assert remaining[0] == approx(520, abs=5)
    assert (np.diff(remaining) <= 0).all()


def test_it_turns_round_and_finds_the_road_from_a_field(town):
    Trips(town, [(-60, 121.6, WEST), (60, -60, NORTH)], [(-20, 120), (60, -240)]).run().check_arrived()


def test_from_a_field_it_drives_to_a_goal_on_the_nearest_road(town):
    Trips(town, [(60, -40, NORTH)], [(60, 0)]).run().check_arrived()


def test_it_takes_the_lane_whose_arrow_points_its_way(town):
    trip = Trips(town, [(-280, 518.25, EAST)], [(0, 600)]).run()
    trip.check_arrived()
    assert trip.north[(trip.east > -60) & (trip.east < -20)] == approx(521.75, abs=0.2)


def test_it_passes_what_stands_in_its_lane(town):
    trip = Trips(town, [(-220, -1.6, EAST), (-60, -1.6, EAST)], [(60, 0)]).run()
    trip.check_arrived()
    assert trip.east[-1, 1] == approx(-60, abs=0.01)
    assert trip.north[np.abs(trip.east[:, 0] + 60) < 3, 0].min() > 0.2


def test_on_a_single_track_one_waits_at_the_mouth_for_the_other(town):
    trip = Trips(town, [(-250, 398.4, EAST), (250, 401.6, WEST)], [(280, 400), (-280, 400)]).run()
    trip.check_arrived()
    assert not (np.abs(trip.east) < 140).all(axis=1).any()
    assert trip.backward().max() < 0.1


def test_of_two_that_meet_between_walls_one_backs_up_to_the_wider_place(town):
    trip = Trips(town, [(-20, 400, EAST), (10, 400, WEST)], [(280, 400), (-280, 400)]).run()
    trip.check_arrived()
    assert trip.backward()[:, 0].max() > 1
    assert trip.east[:, 0].min() == approx(-60, abs=10)
    assert trip.backward()[:, 1].max() < 0.1


def test_it_takes_another_street_where_one_is_walled_off(town, wall):
    wall(180, -120, NORTH)
    trip = Trips(town, [(130, -121.6, EAST)], [(240, -110)]).run()
    trip.check_arrived()
    assert np.abs(trip.north + 120).max() > 115


def test_a_waypoint_behind_a_closure_is_not_passed_over(town, wall):
    wall(-240, -325, EAST)
    view = town.view("drive", -241.6, -260, SOUTH)
    view.follow([town.sketch.at(-240, -390), town.sketch.at(-180, -240)])
    assert view.step(60).autopilot.state == "blocked"


def test_with_no_other_way_it_says_that_it_is_blocked(town, wall):
    wall(-240, -325, EAST)
    trip = Trips(town, [(-241.6, -260, SOUTH)], [(-240, -390)]).run()
    (status,) = trip.fleet.autopilots()
    assert (status.state, status.problem) == (
        "blocked",
        "the road is closed ahead, and there is no other way",
    )
    assert status.remaining == approx(trip.north[-1, 0] + 390, abs=3)
    for each in town.earth.stamps.list():
        town.earth.stamps.remove(each.id)
    trip.fleet.step(11)
    trip.run().check_arrived()


def test_many_cross_a_town_in_traffic_and_none_touches_another(town):
    fleet = town.earth.fleet()
    starts = fleet.states(fleet.scatter("sedan", 60, **town.sketch.at(0, 0), radius=230, seed=3))
    starts = np.column_stack([*town.sketch.local(starts.latitude, starts.longitude), starts.heading])
    goals = np.random.default_rng(3).uniform(-110, 230, (60, 2))
    goals[::2, 0], goals[1::2, 1] = (120 * np.round(x / 120) for x in (goals[::2, 0], goals[1::2, 1]))
    Trips(town, starts, goals, traffic={"density": 8}).run().check_arrived(within=30)


@pytest.mark.parametrize("gap", [9.7, 11.1])
def test_twenty_vans_all_arrive_at_one_goal(town, gap):
    starts = [(-230 + gap * i, -1.6, EAST) for i in range(10)]
    starts += [(230 - 10 * i, 1.6, WEST) for i in range(10)]
    Trips(town, starts, [(0, 180)] * 20, "van").run().check_arrived(within=20 * 6.5)


def test_a_trip_has_the_same_bits_however_time_is_divided_and_after_a_restore(town):
    def fleet():
        starts = [(-20, 400, EAST), (10, 400, WEST), (-220, -1.6, EAST), (1.6, -100, NORTH)]
        goals = [(280, 400), (-280, 400), (120, 180), (-120, 180)]
        return Trips(town, starts, goals, traffic={"density": 8}).fleet

    whole, parts = fleet(), fleet()
    whole.step(60)
    for seconds in (0.05, 6.95, 12.1, 0.025, 40.875):
        parts.step(seconds)
        saved, parts = json.dumps(parts.snapshot()), town.earth.fleet()
        parts.restore(json.loads(saved))
    assert parts.snapshot() == whole.snapshot()


def test_the_player_is_driven_through_waypoints_until_a_control_is_touched(town):
    view = town.view("drive", -220, -1.6, EAST)
    waypoints = [town.sketch.at(-120, 60) | {"speed": 5}, town.sketch.at(60, 120)]
    assert view.follow(waypoints).autopilot.state == "following"
    track = [view.step(1) for _ in range(60)]
    assert min(math.dist(town.where(status), (-120, 60)) for status in track) < 5
    assert max(x.speed for x in track if town.where(x)[1] < 55) == approx(5, abs=0.1)
    assert max(x.speed for x in track) > 7
    assert view.control(steering=0.0).throttle == 0
    assert view.step(0.1).autopilot is None


def test_what_cannot_be_driven_is_refused_and_changes_nothing(town):
    view = town.view("drive", -220, -1.6, EAST)
    view.go_to(**town.sketch.at(60, 120))
    with pytest.raises(RefusedError):
        view.go_to(latitude=0, longitude=0)
    with pytest.raises(InvalidInputError, match="altitude"):
        view.go_to(**town.sketch.at(0, 0), altitude=300)
    assert view.step(5).autopilot.state == "following"


@pytest.mark.parametrize(
    ("part", "column", "value"), [("guest", "head", 279), ("path", "spot", 511), ("line", "x", "nan")]
)
def test_a_forged_trip_is_refused(town, part, column, value):
    fleet = Trips(town, [(-220, -1.6, EAST)], [(-120, 60)]).fleet
    fleet.step(3)
    saved = fleet.snapshot()
    columns = saved["contents"]["world"]["trips"]["0"][part]
    columns[column] = [value] * len(columns[column])
    with pytest.raises(InvalidInputError, match=r"world\.trips\.0"):
        fleet.restore(saved | {"checksum": checksum(saved | {"checksum": ""})})


def test_a_car_from_a_side_street_is_let_across_a_stream_that_has_no_gap(town):
    starts = [(-118.4, -12, NORTH)] + [(x, -1.6, EAST) for x in range(-230, -129, 10)]
    starts += [(x, 1.6, WEST) for x in range(-100, 231, 10) if min(x % 120, -x % 120) > 10]
    trip = Trips(town, starts, [(-120, 100)])
    for car, (_, _, heading) in list(enumerate(starts))[1:]:
        trip.fleet.go_to(car, **town.sketch.at(240 * math.sin(heading), 100), speed=2)
    trip.fleet.step(70)
    assert trip.fleet.states(0).autopilot == "arrived"
    assert (trip.fleet.states().autopilot[1:] == "following").all()


def test_without_collisions_each_drives_as_if_it_were_alone(town):
    start, goal = (-220, -1.6, EAST), (120, 180)
    alone = Trips(town, [start], [goal], collisions=False).run()
    starts = [start, start, start, (1.6, -200, NORTH), (-60, -1.6, EAST)]
    many = Trips(town, starts, [goal] * 4, collisions=False).run()
    many.check_arrived()
    assert many.east[: len(alone.east), :3] == approx(alone.east.repeat(3, axis=1), abs=0.05)


@pytest.mark.parametrize("ahead", [-60, 15])
def test_engaged_too_fast_to_stop_for_its_goal_it_turns_back(town, ahead):
    view = town.view("drive", -235, -1.6, EAST)
    view.control(throttle=1)
    while (status := view.step(0.25)).speed < 25:
        pass
    goal = town.where(status)[0] + ahead, 0
    view.go_to(**town.sketch.at(*goal))
    assert {view.step(0.5).autopilot.state for _ in range(120)} == {"following", "arrived"}
    assert math.dist(town.where(view.vehicle_status()), goal) < 5


def test_it_does_not_squeeze_past_a_person(town):
    view = town.view("drive", 40, 400, EAST)
    person = view.actors.spawn(**town.sketch.at(60, 400))
    view.go_to(**town.sketch.at(280, 400))
    assert (view.step(25).contacts, view.actors.status(person).contacts) == (0, 0)
    view.actors.remove(person)
    assert view.step(100).autopilot.state == "arrived"


def test_it_backs_up_to_the_wider_place_for_a_player_and_waits_there(town):
    view = town.view("drive", 10, 400, WEST)
    van = view.vehicles.spawn("van", **town.sketch.at(-20, 400), heading=EAST)
    view.vehicles.when_placed(van)
    view.go_to(**town.sketch.at(280, 400), vehicle=van)
    view.step(65)
    east, north = town.where(view.vehicles.status(van))
    assert east == approx(-60, abs=10) and north < 398.2
    view.control(throttle=0.3)
    while town.where(status := view.step(0.5))[0] > -100:
        assert not status.contacts
    view.control(throttle=0, brake=True)
    view.step(60)
    assert (view.vehicles.status(van).autopilot.state, view.vehicles.status(van).contacts) == ("arrived", 0)


def test_a_car_far_from_the_player_takes_a_goal_and_sets_out_when_it_wakes(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(50.0, bounds=(-300, -300, 20_300, 300), pixel=100)
    for east in (0, 20_000):
        sketch.way(line((east - 100, 0), (east + 100, 0)), STREET)
    place = visit(sketch)
    view = place.view("walk", -80, 10, EAST)
    van = view.vehicles.spawn("van", **sketch.at(-80, -1.6), heading=EAST)
    view.vehicles.when_placed(van)
    view.set_mode("drive", **sketch.at(20_000, -1.6), heading=EAST)
    trip = view.go_to(**sketch.at(60, 0), vehicle=van).autopilot
    assert trip.state == "blocked" and "15 km from the player" in trip.problem
    assert view.step(5).odometer == 0
    view.restore(json.dumps(view.snapshot()))
    view.set_mode("walk", **sketch.at(0, 10))
    view.step(30)
    assert place.where(view.vehicles.status(van)) == approx((60, -1.6), abs=2)
