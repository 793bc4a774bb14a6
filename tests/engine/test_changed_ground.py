"""Saves that are opened after the ground, the map or the vehicles have changed."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from tests.support.places import Sketch, box, line

EAST = math.pi / 2


def lay_out(folder, rise, edge=1500):
    """A road under a hill and over a lake."""
    sketch = Sketch(folder)
    sketch.write_dem(
        lambda east, north: 100 + rise + 0.02 * north + np.maximum(40 - np.abs(east + 400) / 2, 0),
        bounds=(-edge, -edge, edge, edge),
        pixel=15,
    )
    sketch.way(line((-900, 0), (-490, 0)), highway="primary")
    sketch.way(line((-490, 0), (-310, 0)), highway="primary", tunnel="yes")
    sketch.way(line((-310, 0), (380, 0)), highway="primary")
    sketch.way(line((380, 0), (620, 0)), highway="primary", bridge="yes")
    sketch.way(line((620, 0), (900, 0)), highway="primary")
    sketch.area(box(400, -200, 600, 200), natural="water")
    return sketch


@pytest.fixture(scope="module")
def before(tmp_path_factory, visit):
    return visit(lay_out(tmp_path_factory.mktemp("before"), 0))


@pytest.fixture(scope="module", params=[30, -4])
def after(request, tmp_path_factory, visit):
    """At 30 m, the tunnel is about where the top of its hill was. This also has a wall across the road."""
    sketch = lay_out(tmp_path_factory.mktemp("after"), request.param, 1515)
    sketch.area(box(60, -10, 64, 10), building="yes")
    place = visit(sketch)
    place.rise = request.param
    return place


def test_what_stood_on_the_ground_stands_on_it(before, after):
    at, view = before.sketch.at, before.earth.view(**before.sketch.at(0, 0), traffic={"density": 8})
    view.set_mode("fly", vehicle="p51d", airfield=True, **at(0, 900))
    in_tunnel = before.height(-400, 0, below=110)
    for east, altitude in ((-700, None), (-490, in_tunnel + 1), (-400, in_tunnel), (380, None), (500, None)):
        view.vehicles.spawn("van", **at(east, 1.7), heading=EAST, altitude=altitude)
        view.actors.spawn(**at(east, -2.5), altitude=altitude)
    view.vehicles.spawn("speedboat", **at(500, 100))
    view.vehicles.spawn("oh6", **at(100, -200))
    view.step(1)
    other = after.earth.view()
    other.restore(view.snapshot())

    def everyone(view):
        return [*view.vehicles.list(), *view.actors.list()]

    for _ in range(2):
        assert len(everyone(view)) == 15
        for old, new in zip(everyone(view), everyone(other), strict=True):
            assert new.altitude == approx(old.altitude + after.rise, abs=0.25), old
            assert after.where(new) == approx(before.where(old), abs=0.02)
        assert not view.step(2).crashed and not other.step(2).crashed
    assert other.airfield.status().altitude == approx(view.airfield.status().altitude + after.rise, abs=0.2)
    assert other.recover().altitude == approx(other.airfield.status().altitude)


def test_so_do_ambient_cars_and_an_orbit(before, after):
    view, other = before.earth.view(**before.sketch.at(-700, 0), traffic={"density": 20}), after.earth.view()
    assert other.restore(view.step(1) and view.snapshot()).altitude == approx(100 + after.rise, abs=0.3)
    old = {car.id: car.altitude for car in view.traffic.cars()}
    assert [car.altitude - old[car.id] for car in other.traffic.cars()] == approx(
        [after.rise] * len(old), abs=0.25
    )
    assert len(old) > 5


@pytest.mark.parametrize("clearance", [10, 500])
def test_a_flight_keeps_its_altitude_unless_the_ground_has_come_too_near(before, after, clearance):
    view = before.view("fly", 0, -500, EAST, altitude=90 + clearance)
    status = after.earth.view().restore(view.snapshot())
    assert status.altitude == approx(90 + clearance + max(after.rise, 0) * (clearance == 10), abs=0.01)


def test_a_fleet_drives_on(before, after):
    fleet, other = before.earth.fleet(), after.earth.fleet()
    fleet.add("sedan", **before.sketch.at(np.array([-250.0, -150.0]), np.zeros(2)), heading=EAST)
    fleet.control(throttle=0.5)
    fleet.step(1)
    other.restore(fleet.snapshot())
    for each in (fleet, other):
        each.step(3)
    assert other.states().altitude == approx(fleet.states().altitude + after.rise, abs=0.05)
    assert other.states().speed == approx(fleet.states().speed, rel=0.01)


def journey(place, view, seconds):
    """Between the keyframes, too."""
    states = [view.step(0.1) for _ in range(round(10 * seconds))]
    return np.array([(*place.where(x), x.altitude, x.speed, math.sin(x.heading)) for x in states])


def test_a_recorded_drive_is_the_same_journey_through_a_new_wall(before, after, caplog):
    view = before.view("drive", 0, -1.7, EAST)
    view.start_recording()
    view.control(throttle=1)
    straight = journey(before, view, 8)
    view.control(throttle=0.3, steering=0.3)
    driven = np.vstack([straight, journey(before, view, 4)])
    other = after.earth.view()
    other.replay(json.dumps(view.stop_recording()))
    errors = np.abs(journey(after, other, 12) - driven - (0, 0, after.rise, 0, 0)).max(axis=0)
    assert straight[-1, 0] > 70 and (errors < (0.1, 0.1, 0.2, 0.5, 0.03)).all()
    assert other.tape is None and "not repeated its run exactly" in caplog.text


def test_a_recorded_loop_and_crash_are_the_same_with_another_aircraft(before, tmp_path, visit):
    view = before.view("fly", 0, -600, EAST, vehicle="stunt-plane", altitude=400)
    view.start_recording()
    view.control(pitch=1, power=1)
    looped = journey(before, view, 8)
    view.control(pitch=-0.15)
    while not view.vehicle_status().crashed:
        view.step(1)
    end, recording = view.vehicle_status(), view.stop_recording()
    design = before.earth.catalogue.types["stunt-plane"]
    heavy = design.model_copy(update={"spec": design.spec.model_copy(update={"mass": 3 * design.spec.mass})})
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(before.earth.catalogue.types, "stunt-plane", heavy)
        other = before.earth.view()
        seconds = other.replay(recording)
        assert np.abs(journey(before, other, 8) - looped)[5:, :3].max() < 0.5
        last = other.step(seconds - 8)
    assert (last.impact, last.position) == (end.impact, approx(end.position, abs=0.01))
