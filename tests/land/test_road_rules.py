"""Signals and signs as cars obey them, watched from outside."""

import math
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from benchmarks.audit.traffic import run_trial
from earth_view import Earth, create_app
from earth_view.baking.bake import bake
from terrain.geodesy.mercator import to_map
from tests.support.outlines import outline
from tests.support.places import Sketch, line
from tests.support.traffic import Watch
from tests.support.visits import Visit

EAST = math.pi / 2
STREET = {"highway": "secondary", "lanes": 2, "width": 7, "maxspeed": 50}
SIDE = 150


@pytest.fixture(scope="module")
def place(tmp_path_factory, visit):
    """A square with a cross in it, which has signals. The south side has four lanes, and the north a stop."""
    sketch = Sketch(tmp_path_factory.mktemp("rules"), latitude=47.0027, longitude=8.0035)
    sketch.write_dem(50.0, bounds=(-250, -250, 250, 250))
    for at in (-SIDE, 0, SIDE):
        wide = {"lanes": 4, "width": 13} if at < 0 else {}
        sketch.way(line((-SIDE, at), (SIDE, at), 10), STREET | wide)
        sketch.way(line((at, -SIDE), (at, SIDE), 10), STREET)
    sketch.node((0, 0), highway="traffic_signals")
    sketch.node((0, SIDE - 10), highway="stop")
    return visit(sketch)


def view_of(place, density=0, **traffic):
    return place.earth.view(**place.sketch.at(0, 0), traffic={"density": density, **traffic})


def signal_for(view, heading):
    return next(x for x in view.signals() if math.cos(x.heading - heading) > 0.9)


def wait_for(view, heading, state):
    """Until it has just turned to that state."""
    for wanted in (False, True):
        while (signal_for(view, heading).state == state) != wanted:
            view.step(0.5)


@pytest.fixture(scope="module")
def states(place):
    """What the line for each quarter of the compass shows in each half second."""
    view, found = view_of(place), []
    for _ in range(481):
        found.append({round(x.heading / EAST) % 4: x.state for x in view.signals()})
        view.step(0.5)
    return found


@pytest.fixture(scope="module")
def watch(place):
    return Watch(view_of(place, 10), 240)


def test_each_road_into_the_junction_has_a_line_across_its_own_lane(place):
    signals = view_of(place).signals()
    assert len(signals) == 4 and not any(x.inferred for x in signals)
    for signal in signals:
        own = complex(*place.where(signal)) * np.exp(1j * signal.heading)
        assert own.real == approx(1.75, abs=0.05) and -9 < own.imag < -4.5


def test_green_turns_amber_and_all_are_red_before_the_cross_street_goes(states):
    for quarter in range(4):
        own = [x[quarter] for x in states]
        changes = {pair for pair in pairwise(own) if pair[0] != pair[1]}
        assert changes == {("green", "amber"), ("amber", "red"), ("red", "green")}
    for first in range(len(states) - 4):
        moving = {quarter % 2 for x in states[first : first + 5] for quarter in x if x[quarter] != "red"}
        assert len(moving) <= 1


def test_ambient_cars_wait_at_red_and_go_at_green(place, states, watch):
    depth, crossed = -place.where(signal_for(view_of(place), EAST))[0], []
    for track in map(np.array, watch.tracks.values()):
        for quarter in range(4):
            front = (track[:, 1] + 1j * track[:, 2]) * np.exp(1j * quarter * EAST) + 1.9j
            is_in_lane = (abs(front.real - 1.75) < 1.2) & (np.cos(track[:, 4] - quarter * EAST) > 0.8)
            rows = np.flatnonzero(is_in_lane[:-1] & (front.imag[:-1] < -depth) & (front.imag[1:] >= -depth))
            crossed += [states[round(2 * time)][quarter] for time in track[rows, 0]]
    assert crossed.count("green") > 30 and "red" not in crossed
    assert not watch.overlaps and watch.longest_wait < 120


def test_ambient_cars_come_to_a_halt_at_a_stop_sign(watch):
    slowest = []
    for _, east, north, _, heading, speed in (np.array(x).T for x in watch.tracks.values()):
        is_near = (abs(east - 1.75) < 0.5) & (abs(north - SIDE + 20) < 9) & (np.cos(heading) > 0.9)
        if is_near.any() and not is_near[-1]:
            slowest.append(speed[is_near].min())
    assert len(slowest) > 3 and max(slowest) == 0


def test_ambient_cars_change_lane_smoothly_and_only_within_their_own_side(place):
    watch = Watch(view_of(place, 10, seed=1), 240)
    changes = 0
    for _, east, north, _, heading, _ in (np.array(x).T for x in watch.tracks.values()):
        is_mid_block = (abs(abs(east) - SIDE / 2) < 50) & (abs(north + SIDE) < 7)
        right = (-(north + SIDE) * np.sign(np.sin(heading)))[is_mid_block]
        assert ((right > 1.5) & (right < 5)).all() and (abs(np.sin(heading[is_mid_block])) > 0.97).all()
        changes += (abs(right - 3.25) < 0.6).any()
    assert changes and not watch.overlaps


def passes(place, view, size, seconds=120):
    """How many cars get from behind what stands in the lane at (75, -1.75) to before it."""
    watch, count = Watch(view, seconds, 0.25), 0
    for _, east, north, _, heading, _ in (np.array(x).T for x in watch.tracks.values()):
        is_near = (abs(east - 75) < 25) & (abs(north) < 4) & (np.sin(heading) > 0)
        poses = zip(east[is_near], north[is_near], heading[is_near], strict=True)
        assert not any(
            outline(*pose, 3.85, 1.72).intersects(outline(75, -1.75, EAST, *size)) for pose in poses
        )
        count += bool(is_near.any() and east[is_near].min() < 70 and east[is_near].max() > 90)
    assert not watch.overlaps
    return count


def test_a_queue_passes_a_car_once_its_driver_has_left_it(place):
    view = view_of(place)
    car = view.set_mode("drive", **place.sketch.at(75, -1.75), heading=EAST)
    view.traffic.set(density=10)
    assert passes(place, view, (4.65, 1.82), 90) == 0
    view.set_mode("orbit")
    assert passes(place, view, (4.65, 1.82)) > 3
    assert view.vehicles.status(car.id).contacts == 0


def test_a_restored_view_passes_in_the_same_way(place):
    view = view_of(place)
    view.vehicles.spawn("van", **place.sketch.at(75, -1.75), heading=EAST)
    view.traffic.set(density=10)
    for _ in range(400):
        view.step(0.3)
        if any(
            math.dist(place.where(x), (70, 0)) < 5 and math.sin(x.heading) > 0 for x in view.traffic.cars()
        ):
            break
    assert view.vehicle_status().time < 119
    other = view_of(place)
    other.restore(view.snapshot())
    assert view.step(10).time == other.step(10).time and view.traffic.cars() == other.traffic.cars()


def test_an_autopilot_waits_for_green_and_halts_at_the_stop_sign(place):
    view = view_of(place)
    wait_for(view, 0.0, "amber")
    view.set_mode("drive", **place.sketch.at(1.75, -60), heading=0.0)
    line_at = place.where(signal_for(view, 0.0))[1]
    view.go_to(**place.sketch.at(60, SIDE - 1.75))
    log = []
    while (car := view.step(0.25)).autopilot.state != "arrived" and len(log) < 600:
        log.append((place.where(car)[1] + 4.65 / 2, car.speed, signal_for(view, 0.0).state == "green"))
    front, speed, is_green = np.transpose(log)
    assert car.autopilot.state == "arrived" and (car.red_lights_run, car.contacts) == (0, 0)
    assert is_green[np.argmax(front > line_at)]
    assert (speed[(front > line_at - 4) & (front < line_at)] == 0).sum() > 20
    assert speed[(front > SIDE - 15) & (front < SIDE - 10)].min() < 0.05


@pytest.mark.parametrize(("state", "count"), [("red", 1), ("green", 0)])
def test_the_status_counts_the_red_lights_that_were_run(place, state, count):
    view = view_of(place)
    wait_for(view, EAST, state)
    start = view.set_mode("drive", **place.sketch.at(-30, -1.75), heading=EAST)
    view.control(throttle=1)
    car = view.step(7)
    assert place.where(car)[0] > 10 and car.red_lights_run == count
    assert car.ran_red_light_at == (approx(start.time + 3.5, abs=1.5) if count else None)


def test_cars_drive_round_a_stamp(place):
    stamp = place.earth.stamps.add("van", **place.sketch.at(75, -1.75), heading=EAST)
    try:
        assert passes(place, view_of(place, 10), (4.95, 1.95)) > 2
    finally:
        place.earth.stamps.remove(stamp.id)


def test_the_service_lists_the_same_signals(place):
    client = create_app(place.earth).test_client()
    made = client.post("/api/views", json={**place.sketch.at(0, 0), "clock": "manual"})
    listed = client.get(f"{made.headers['Location']}/signals").json
    assert listed == [dict(x) for x in view_of(place).signals()]
    assert set(listed[0]) == {"latitude", "longitude", "heading", "state", "inferred"}
    client.delete(made.headers["Location"])


def test_the_trial_of_the_audit_sees_a_red_light_that_is_run(place, monkeypatch):
    signals = to_map(**place.sketch.at(0, 0))[None]
    trial = run_trial(place.earth, signals, 60)
    assert trial.crossings > 3 and not (trial.red_lights or trial.contacts or trial.gridlocks)
    # Drivers who know of no lines.
    monkeypatch.setattr("sim.traffic.network.apply_holds", lambda *_: None)
    assert run_trial(place.earth, signals, 60).red_lights


@pytest.mark.long
def test_a_baked_place_has_the_signals_and_its_autopilots_obey_them(place, tmp_path):
    bake(place.sketch.folder, archive := tmp_path / "rules.pmtiles", cache=tmp_path, workers=1)
    with Earth.open(archive, cache=tmp_path) as earth:
        baked = Visit(place.sketch, earth)
        assert view_of(baked).signals() == view_of(place).signals()
        test_an_autopilot_waits_for_green_and_halts_at_the_stop_sign(baked)
