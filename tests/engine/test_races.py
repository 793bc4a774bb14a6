"""Races, by the Python interface and over HTTP."""

import json
import math
from itertools import combinations, pairwise

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

from earth_view import InvalidInputError, NotFoundError, RefusedError, View, create_app
from earth_view.api.opening import reopen_world
from earth_view.formats.envelope import pack, unpack
from earth_view.saving.shared import WorldSnapshot, save_shared
from earth_view.worlds.races.gates import SLACK, crossing
from earth_view.worlds.races.models import MOST_POSES, RaceGate
from earth_view.worlds.races.race import Trail
from tests.support.places import Sketch, line

EAST = math.pi / 2
GEOD = pyproj.Geod(ellps="WGS84")
STRAIGHT = (-100, 0), (140, 0)
COURSES = {
    "sedan": ("drive", [(-100, 0), (150, 80), (60, 150)]),
    "speedboat": ("boat", [(-300, -700), (100, -700), (100, -1000)]),
    "p51d": ("fly", [(-3000, 0), (0, 0), (3000, 2500)]),
    "oh6": ("fly", [(-300, 0), (200, 0), (500, 400)]),
}


def set_race(plain, view, points=STRAIGHT, mode="drive", **more):
    return view.race.set([plain.sketch.at(*point) for point in points], mode, **more)


def own(view):
    return view.race.status().own


def run_until(view, is_done, step=0.5):
    for _ in range(round(200 / step)):
        if is_done(own(view)):
            return own(view)
        view.step(step)
    raise AssertionError(f"it has got no farther than {own(view)}")


def finish(view, step=0.5):
    return run_until(view, lambda x: x.state == "finished", step)


def set_off(view, throttle=1.0):
    view.race.enter()
    view.control(throttle=throttle)
    view.race.start(0)
    return view


@pytest.fixture
def solo(plain):
    view = plain.earth.view(**plain.sketch.at(0, 150))
    set_race(plain, view)
    return view


@pytest.fixture
def pair(plain, solo):
    return solo, plain.earth.view(world=solo.invite("Ann"), name="<b>Bob</b>")


def reopened(plain, view):
    """As a service keeps a world, and opens it again."""
    place_data = plain.earth.place_data
    kept = pack("world snapshot", save_shared(view.world.commons), place_data, view.frame)
    commons = reopen_world(plain.earth.setting, unpack("world snapshot", kept, WorldSnapshot, place_data), "")
    return View(commons.players[view.player], "")


def times_at_gates(plain, gates, track):
    """Where the track, as a line of (east, north, time), meets each gate's own line."""
    times = [0.0]
    for gate in gates:
        middle = np.array(plain.where(gate))
        across = np.array([math.cos(gate.heading), -math.sin(gate.heading)]) * gate.width / 2
        bar = shapely.LineString([middle - across, middle + across])
        for a, b in pairwise(x for x in track if x[2] >= times[-1]):
            if hit := shapely.LineString([a[:2], b[:2]]).intersection(bar):
                times.append(
                    a[2] + (b[2] - a[2]) * math.dist(a[:2], (hit.x, hit.y)) / math.dist(a[:2], b[:2])
                )
                break
    return np.array(times[1:])


@pytest.mark.parametrize("vehicle", COURSES)
def test_an_autopilot_finishes_in_the_time_that_its_track_gives(plain, vehicle):
    view, (mode, points) = plain.earth.view(), COURSES[vehicle]
    course = set_race(plain, view, points, mode, vehicle=vehicle)
    assert plain.where(course.gates[0]) == approx(points[0], abs=2)
    assert plain.where(course.gates[-1]) == approx(points[-1], abs=2)
    assert len(course.grid) == 32
    assert view.race.enter().type == vehicle
    view.race.start(1)
    view.step(1)
    view.follow(course.waypoints)
    track = []
    while own(view).state == "racing" and len(track) < 2000:
        track.append((*plain.where(status := view.step(0.07)), status.time))
    (result,), ghost = view.race.results(), view.race.ghost()
    times = times_at_gates(plain, course.gates, track)
    assert result.splits == approx(times - times[0], abs=0.01)
    assert (result.time, result.vehicle, result.autopilot) == (result.splits[-1], vehicle, True)
    assert (status.contacts, len(ghost.poses)) == (0, approx(5 * result.time, abs=2))
    for time, latitude, longitude, *_ in ghost.poses:
        there = [np.interp(times[0] + time, [x[2] for x in track], [x[i] for x in track]) for i in (0, 1)]
        assert plain.sketch.local(latitude, longitude) == approx(there, abs=0.3)


def test_those_who_stop_after_the_finish_leave_it_free_for_the_rest(plain):
    world = plain.earth.world(**plain.sketch.at(0, 0))
    views = [plain.earth.view(world=world) for _ in range(8)]
    course = set_race(plain, views[0], [(-100, 0), (40, 0)])
    for view in views:
        view.race.enter()
    views[0].race.start(0)
    for view in views:
        view.follow(course.waypoints)
    for _ in range(8):
        world.step(10)
        # They make room for each other at the goal, which their saved trips have to hold.
        json.dumps(views[0].snapshot())
    assert len(views[0].race.results()) == 8


def test_gates_span_the_road_and_follow_each_turn(plain):
    course = set_race(plain, plain.earth.view(), [(-280, -300), (300, -280), (300, 280)])
    points = np.array([plain.where(gate) for gate in course.gates])
    # There is too little road behind the first point, so the grid may take some of the way.
    assert len(course.grid) == 32
    assert (np.minimum(abs(points[:, 0] - 300), abs(points[:, 1] + 300)) < 3).all()
    assert any(abs(east - 300) < 3 and -295 < north < -250 for east, north in points)
    assert 10 < min(gaps := np.diff([x.along for x in course.gates])) <= max(gaps) <= 200
    assert 7 <= np.median([gate.width for gate in course.gates]) < 10


def test_rings_and_the_lines_between_them_clear_a_ridge(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(
        lambda east, _: np.maximum(600 - abs(east), 100), bounds=(-5000, -1000, 5000, 1000), pixel=50
    )
    sketch.way(line((-100, 0), (100, 0)), highway="track")
    ridge = visit(sketch)
    points = [sketch.at(-1500, 0), sketch.at(1500, 0), sketch.at(4000, 0) | {"altitude": 1000}]
    course = ridge.earth.view(**sketch.at(-1500, 0)).race.set(points, "fly")
    assert min(gate.altitude - gate.height / 2 for gate in course.gates) > 630
    assert course.gates[-1].altitude == 1000
    assert all(
        abs(b.altitude - a.altitude) <= 0.0501 * (b.along - a.along) for a, b in pairwise(course.gates)
    )


@pytest.mark.parametrize("vehicle", ["sedan", "speedboat", "p51d"])
def test_a_class_is_held_apart_on_the_grid_until_the_countdown_ends(plain, vehicle):
    mode, points = COURSES[vehicle]
    world = plain.earth.world(**plain.sketch.at(*points[0]), traffic={"density": 20})
    views = [plain.earth.view(world=world) for _ in range(25)]
    set_race(plain, views[0], points, mode)
    starts = [plain.where(view.race.enter()) for view in views[:-1]]
    views[0].race.start(2)
    starts.append(plain.where(views[-1].race.enter()))
    assert min(math.dist(*two) for two in combinations(starts, 2)) > 2.5
    for view in views:
        view.control(**{"power" if mode == "fly" else "throttle": 1})
    world.step(1.95)
    assert [plain.where(view.vehicle_status()) for view in views] == starts
    assert {x.state for x in views[0].race.status().order} == {"countdown"}
    world.step(1.05)
    for view, start in zip(views, starts, strict=True):
        status = view.vehicle_status()
        assert math.dist(plain.where(status), start) > (100 if mode == "fly" else 0.3)
        assert (own(view).state, own(view).starts_at, status.contacts) == ("racing", 2, 0)
    assert len(json.dumps(views[0].race.news().model_dump())) < 1600


def test_the_time_does_not_depend_on_how_it_is_divided_or_on_a_restart(plain):
    splits = []
    for step, restarts in ((30, False), (1 / 7, False), (0.5, True)):
        view = plain.earth.view(**plain.sketch.at(0, 150))
        set_race(plain, view)
        view.race.enter()
        view.control(throttle=1)
        view.race.start(1)
        for seconds in (0.45, 7.03) if restarts else ():
            view.step(seconds)
            view = reopened(plain, view)
        finish(view, step)
        splits.append(view.race.results()[0].splits)
    assert splits[0] == splits[1] == splits[2]


def test_the_table_keeps_each_best_and_the_ghost_is_the_best_of_all(plain, pair):
    ann, bob = pair
    bob.race.enter("van")
    ann.race.enter()
    bob.control(throttle=0.5)
    ann.control(throttle=1)
    ann.race.start(0)
    run_until(bob, lambda x: x.gates == 2)
    assert [(x.place, x.name) for x in bob.race.status().order] == [(1, "Ann"), (2, "<b>Bob</b>")]
    finish(bob)
    best = ann.race.results()[0].time
    assert finish(set_off(ann, 0.7)).split > best
    assert [x.name for x in bob.race.status().order] == ["Ann"]
    bob.close()
    ann.rename("Anna")
    for view in (ann, reopened(plain, ann)):
        rows = [(x.name, x.vehicle, x.runs, x.autopilot) for x in view.race.results()]
        assert rows == [("Anna", "sedan", 2, False), ("<b>Bob</b>", "van", 1, False)]
        assert view.race.results()[0].time == view.race.ghost().time == best


def test_a_gate_that_is_missed_stays_the_next(plain):
    view = plain.earth.view()
    set_race(plain, view, [(-2000, 0), (0, 1000), (2000, 0)], "fly")
    view.race.enter()
    view.race.start(0)
    view.step(8)
    view.follow(view.race.course().waypoints[2:])
    run_until(view, lambda _: view.vehicle_status().autopilot.state == "arrived")
    assert (own(view).state, own(view).gates, view.race.results()) == ("racing", 1, [])


@pytest.mark.parametrize("vehicle", ["sedan", "speedboat", "p51d"])
def test_recovering_goes_back_to_the_last_gate_and_costs_five_seconds(plain, vehicle):
    view, (mode, points) = plain.earth.view(), COURSES[vehicle]
    course = set_race(plain, view, points, mode)
    slot = plain.where(view.race.enter())
    assert plain.where(view.recover()) == slot
    view.race.start(0)
    view.control(**{"power" if mode == "fly" else "throttle": 1})
    view.step(2)
    assert plain.where(view.recover()) == approx(slot, abs=0.01)
    view.follow(course.waypoints)
    began = run_until(view, lambda x: x.gates).began_at
    view.step(3)
    assert plain.where(view.recover()) == approx(plain.where(course.gates[0]), abs=1)
    view.follow(course.waypoints[1:])
    last = finish(view, 0.1)
    assert (last.penalty, last.split) == (5, approx(view.world.time - began + 5, abs=0.11))


@pytest.mark.parametrize("jump", ["mode", "board", "restore", "step out", "remove"])
def test_a_jump_ends_the_run(plain, solo, jump):
    snapshot = solo.snapshot()
    run_until(set_off(solo), lambda x: x.gates == 1)
    car, near_finish = solo.vehicle_status().id, plain.sketch.at(110, -2) | {"heading": EAST}
    if jump == "mode":
        solo.set_mode("drive", **near_finish, force=True)
    elif jump == "board":
        solo.vehicles.board(solo.vehicles.spawn("sedan", **near_finish), force=True)
    elif jump == "restore":
        solo.restore(snapshot)
    elif jump == "remove":
        solo.vehicles.remove(car)
    else:
        solo.vehicles.release()
        solo.vehicles.board(car, force=True)
    solo.step(1)
    assert (own(solo).state, solo.race.results()) == ("retired", [])
    assert ("restored" in own(solo).problem) == (jump == "restore")


def test_a_restore_keeps_the_present_race_and_otherwise_brings_the_saved_one(pair):
    ann, bob = pair
    early = ann.snapshot()
    finish(set_off(ann))
    bob.race.enter()
    late, results = json.dumps(ann.snapshot()), ann.race.results()
    ann.restore(early)
    assert (ann.race.results(), own(bob)) == (results, None)
    ann.race.remove()
    ann.restore(late)
    assert (bob.race.results(), bob.race.status().order, bob.race.ghost().time) == (
        results,
        [],
        results[0].time,
    )


def test_the_clock_runs_on_for_one_who_is_away(plain, pair):
    ann, bob = pair
    best = finish(set_off(ann)).split
    ann.set_mode("fly", **plain.sketch.at(6000, 6000), vehicle="oh6", force=True)
    bob.race.enter()
    bob.control(throttle=1)
    ann.race.start(0)
    run_until(bob, lambda x: x.gates == 1)
    bob.set_away(True)
    ann.step(10)
    bob.set_away(False)
    assert finish(bob).split == approx(best + 10, abs=0.01)


def test_one_who_is_put_aside_on_coming_back_gains_nothing(plain, pair):
    ann, bob = pair
    ann.set_mode("drive", **plain.sketch.at(0, 150))
    bob.race.enter()
    bob.control(throttle=1)
    ann.race.start(0)
    run_until(bob, lambda x: x.gates == 1)
    spot = bob.vehicle_status()
    bob.set_away(True)
    ann.vehicles.spawn("van", latitude=spot.latitude, longitude=spot.longitude, heading=EAST)
    bob.set_away(False)
    ann.step(1)
    assert (own(bob).state, own(bob).problem) == ("retired", "was moved")


def test_only_the_maker_changes_it_and_nobody_is_entered_by_another(plain, pair):
    ann, bob = pair
    before = plain.where(bob.set_mode("drive"))
    for act in (lambda: set_race(plain, bob), bob.race.remove, bob.race.start):
        with pytest.raises(RefusedError, match="only the maker"):
            act()
    with pytest.raises(RefusedError, match="nobody is waiting"):
        ann.race.start()
    set_off(ann).step(1)
    assert (own(bob), plain.where(bob.vehicle_status())) == (None, before)
    bob.race.enter()
    ann.set_away(True)
    assert bob.race.start().own.state == "countdown"
    bob.close()
    assert [x.name for x in ann.race.status().order] == ["Ann"]


def test_a_full_grid_refuses_and_a_withdrawal_frees_the_vehicle_and_its_place(plain, pair):
    ann, bob = pair
    set_race(plain, ann, [(-2000, 0), (0, 0)], "fly", slots=1, anyone_starts=True)
    ann.race.enter()
    with pytest.raises(RefusedError, match="none of the grid's 1 places"):
        bob.race.enter()
    with pytest.raises(RefusedError, match="held on the grid"):
        ann.follow(ann.race.course().waypoints)
    ann.race.withdraw()
    assert ann.step(1).speed == approx(105, abs=2)
    bob.race.enter()
    assert bob.race.start().own.state == "countdown"


def test_a_run_is_recorded_from_the_end_of_its_countdown(solo):
    solo.race.enter()
    with pytest.raises(RefusedError, match="cannot be recorded"):
        solo.start_recording()
    set_off(solo).start_recording()
    finish(solo)
    with pytest.raises(RefusedError, match="cannot be recorded"):
        solo.race.enter()
    end = solo.vehicle_status()
    assert solo.step(solo.replay(solo.stop_recording())).position == end.position
    assert [x.runs for x in solo.race.results()] == [1]


@pytest.mark.parametrize(
    ("points", "more", "error", "text"),
    [
        ([(0, 0)], {}, InvalidInputError, "waypoints"),
        (STRAIGHT, {"mode": "walk"}, InvalidInputError, "mode"),
        (STRAIGHT, {"vehicle": "tug"}, InvalidInputError, "vehicle"),
        ([(10, 0), (10, 0)], {}, RefusedError, "too short"),
        ([(10, 0), (40, 0)], {}, RefusedError, "too short"),
        ([(-300, -300), (300, 300)] * 14, {}, RefusedError, "may be 25 km"),
        ([(0, 0), (20, 0)], {"mode": "fly"}, RefusedError, "waypoints.1: should be 100 m"),
        ([(0, 0), (20_000, 0)], {"mode": "fly"}, RefusedError, "waypoints.1: it lies outside"),
        ([(-8900, 0), (0, 0)], {"mode": "fly"}, RefusedError, "grid before it"),
    ],
)
def test_a_bad_course_is_refused_and_the_old_one_stays(plain, solo, points, more, error, text):
    course = solo.race.course()
    with pytest.raises(error, match=text):
        set_race(plain, solo, points, **more)
    assert solo.race.course() is course


def test_a_route_makes_the_same_course_as_its_points(plain, solo):
    route = plain.earth.route([tuple(plain.sketch.at(*x).values()) for x in STRAIGHT])
    gates = [plain.where(x) for x in solo.race.course().gates]
    assert np.array([plain.where(x) for x in solo.race.set(route).gates]) == approx(np.array(gates), abs=0.1)
    solo.race.remove()
    assert solo.race.status() is None
    with pytest.raises(NotFoundError, match="no race"):
        solo.race.enter()


def test_a_race_over_http(plain):
    http = create_app(plain.earth).test_client()
    view = f"/api/views/{http.post('/api/views', json={'clock': 'manual'}).json['id']}"
    assert http.get(f"{view}/race").status_code == http.post(f"{view}/race/entry").status_code == 404
    course = http.put(f"{view}/race", json={"waypoints": [plain.sketch.at(*x) for x in STRAIGHT]}).json
    assert http.get(f"{view}/race/course").json == course
    assert http.post(f"{view}/race/start").status_code == 409
    assert http.post(f"{view}/race/entry", json={"vehicle": "van"}).json["type"] == "van"
    assert http.post(f"{view}/race/start", json={"countdown": 2}).json["own"]["startsAt"] == 2
    assert http.get(f"{view}/race/ghost").status_code == 404
    http.post(f"{view}/step", json={"seconds": 2})
    assert http.put(f"{view}/autopilot", json={"waypoints": course["waypoints"]}).status_code == 200
    http.post(f"{view}/step", json={"seconds": 60})
    (result,) = http.get(f"{view}/race/results").json
    assert (
        result["time"]
        == http.get(f"{view}/race").json["own"]["split"]
        == http.get(f"{view}/race/ghost").json["time"]
    )
    assert http.delete(f"{view}/race/entry").status_code == 200
    assert http.delete(f"{view}/race").status_code == 204
    assert http.get(f"{view}/race/results").status_code == 404


@given(
    at=st.tuples(st.floats(-85, 85), st.sampled_from([-180.0, 7.4, 179.99999])),
    heading=st.floats(0, 6.28),
    hit=st.tuples(st.floats(-40, 40), st.floats(-40, 40)),
    slant=st.floats(-1.2, 1.2),
    length=st.floats(0.5, 40),
    share=st.floats(0.02, 0.98),
    is_ring=st.booleans(),
)
def test_a_move_crosses_a_gate_where_geodesics_say_and_never_backward(
    at, heading, hit, slant, length, share, is_ring
):
    gate = RaceGate(
        latitude=at[0], longitude=at[1], heading=heading, altitude=500, width=50, height=20, along=0
    )
    right, up = hit
    margin = 25 + SLACK - math.hypot(right, up) if is_ring else min(25 + SLACK - abs(right), 20 - abs(up))
    assume(abs(margin) > 0.05)

    def fix(metres):
        ahead, aside = metres * math.cos(slant), right + metres * math.sin(slant)
        bearing = math.degrees(heading + math.atan2(aside, ahead))
        longitude, latitude, _ = GEOD.fwd(at[1], at[0], bearing, math.hypot(ahead, aside))
        return latitude, longitude, 500 + up + 0.1 * metres

    before, after = fix(-share * length), fix((1 - share) * length + 0.05)
    found = crossing(gate, before, after, is_ring=is_ring)
    assert (found is not None) == (margin > 0)
    assert found is None or found * (length + 0.05) == approx(share * length, abs=0.02)
    assert crossing(gate, after, before, is_ring=is_ring) is None
    assert crossing(gate, after, fix(length + 1), is_ring=is_ring) is None


def test_a_long_run_keeps_a_bounded_and_even_trail():
    trail = Trail()
    for tenth in range(36_000):
        if trail.is_due():
            trail.add(tenth / 10, 47, 8, 0, 0, 0, 0)
    times = [pose[0] for pose in trail.poses()]
    assert MOST_POSES / 2 <= len(times) <= MOST_POSES
    assert (times[0], times[-1]) == (0, approx(3600, abs=4))
    assert np.diff(times) == approx(times[1])
