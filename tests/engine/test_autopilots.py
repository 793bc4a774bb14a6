"""What holds for the autopilot of every kind, as a user meets it in Python and over HTTP."""

import json
import math

import pytest
from pytest import approx

from earth_view import InvalidInputError, NotFoundError, RefusedError, create_app

pytestmark = pytest.mark.long

# The mode, the start, the goal in metres east and north, and a control.
TRIPS = {
    "sedan": ("drive", (-280, -2), (150, 100), "throttle"),
    "speedboat": ("boat", (-400, -700), (100, -900), "throttle"),
    "oh6": ("fly", (-280, 0), (900, 600), "power"),
    "p51d": ("fly", (-280, 0), (3500, 2000), "power"),
}
each_type = pytest.mark.parametrize("type", TRIPS)


def under_way(plain, type, seconds=6.0):
    mode, start, goal, _ = TRIPS[type]
    view = plain.earth.view(**plain.sketch.at(*start), heading=math.pi / 2, traffic={"density": 4})
    view.set_mode(mode, vehicle=type)
    assert view.go_to(**plain.sketch.at(*goal)).autopilot.state == "following"
    view.step(seconds)
    return view


@each_type
def test_it_arrives_with_no_contact_and_what_remains_falls_as_the_odometer_rises(plain, type):
    view = under_way(plain, type, 0.0)
    first = status = view.vehicle_status()
    while status.autopilot.state != "arrived" and status.time < 300:
        status = view.step(1.0)
    assert (status.autopilot.state, status.contacts) == ("arrived", 0) and status.energy > 0
    assert status.odometer == approx(first.autopilot.remaining, rel=0.3)


@each_type
def test_a_trip_goes_on_bit_for_bit_after_a_restore(plain, type):
    view, other = under_way(plain, type, 6.125), plain.earth.view()
    saved = view.snapshot()
    assert other.restore(json.dumps(saved)) == view.vehicle_status()
    end = view.step(8.0)
    other.step(0.375)
    assert other.step(7.625) == end and other.snapshot() == view.snapshot()
    view.restore(saved)
    assert view.step(8.0) == end


@each_type
def test_a_recording_replays_engaging_and_taking_over(plain, type, caplog):
    view, other = under_way(plain, type, 1.0), plain.earth.view()
    view.start_recording()
    view.step(2.3)
    view.control(**{TRIPS[type][3]: 0.5})
    view.step(1.0)
    view.go_to(**plain.sketch.at(*TRIPS[type][2]))
    end = view.step(3.0)
    assert other.step(other.replay(view.stop_recording())) == end and "replay" not in caplog.text


@each_type
@pytest.mark.parametrize("act", ["control", "disengage", "recover", "orbit", "release", "mode", "remove"])
def test_it_lets_go_and_leaves_nothing_behind(plain, type, act):
    view = under_way(plain, type)
    {
        "control": lambda: view.control(**{TRIPS[type][3]: 0.5}),
        "disengage": view.disengage,
        "recover": view.recover,
        "orbit": lambda: view.set_mode("orbit", force=True),
        "release": view.vehicles.release,
        "mode": lambda: view.set_mode(TRIPS[type][0], force=True),
        "remove": lambda: view.vehicles.remove(view.vehicle_status().id),
    }[act]()
    other = plain.earth.view()
    other.restore(view.snapshot())
    assert view.step(2.0).autopilot is None and not any(x.autopilot for x in view.vehicles.list())
    assert other.step(2.0) == view.vehicle_status() and other.snapshot() == view.snapshot()


@each_type
def test_what_is_refused_leaves_the_trip_as_it_was(plain, type):
    view, goal = under_way(plain, type), plain.sketch.at(*TRIPS[type][2])
    before = view.snapshot()
    for error, cause, call in (
        (InvalidInputError, "waypoints", lambda: view.follow([])),
        (InvalidInputError, "latitude", lambda: view.go_to(latitude=math.nan, longitude=8)),
        (InvalidInputError, "speed", lambda: view.go_to(**goal, speed=-1)),
        (InvalidInputError, "one or neither", lambda: view.go_to(**goal, altitude=300, altitude_agl=100)),
        (InvalidInputError, "height", lambda: view.follow([goal | {"height": 3}])),
        (InvalidInputError, TRIPS[type][3], lambda: view.control(**{TRIPS[type][3]: 7})),
        (NotFoundError, "nobody", lambda: view.go_to(**goal, vehicle="nobody")),
        (RefusedError, "data", lambda: view.go_to(latitude=-30, longitude=100)),
    ):
        with pytest.raises(error, match=cause):
            call()
    assert view.snapshot() == before


def test_its_itinerary_can_be_read_back_also_after_a_restore(plain):
    view, other = under_way(plain, "sedan", 1.0), plain.earth.view()
    first = view.report.scene["itinerary"]
    waypoints = [plain.sketch.at(0, 0) | {"speed": 5.0}, plain.sketch.at(150, 100)]
    view.follow(waypoints)
    assert view.report.scene["itinerary"] != first
    other.restore(json.dumps(view.snapshot()))
    for told in (view.itinerary(), view.itinerary(view.vehicle_status().id), other.itinerary()):
        assert told.model_dump(exclude_none=True) == {"waypoints": waypoints, "land": False}
    view.control(throttle=0.5)
    assert view.itinerary() is None and "itinerary" not in view.report.scene


def test_it_takes_a_vehicle(plain):
    view = plain.earth.view(**plain.sketch.at(0, 0))
    for mode, cause in (("orbit", "no vehicle"), ("walk", "on foot")):
        view.set_mode(mode)
        with pytest.raises(RefusedError, match=cause):
            view.go_to(**plain.sketch.at(150, 0))


@each_type
def test_a_fleets_trips_survive_a_restore_and_end_one_by_one(plain, type):
    _, start, goal, control = TRIPS[type]
    fleet, other = plain.earth.fleet(), plain.earth.fleet(threads=2)
    fleet.scatter(type, 5, **plain.sketch.at(*start), radius=250)
    fleet.go_to(**plain.sketch.at(*goal))
    fleet.step(3.3)
    fleet.remove(0)
    fleet.control(1, **{control: 0.5})
    fleet.disengage(2)
    other.restore(json.dumps(fleet.snapshot()))
    for each in (fleet, other):
        each.step(4.0)
    assert fleet.states().autopilot.tolist() == ["", "", "following", "following"]
    assert other.states().tobytes() == fleet.states().tobytes()


@each_type
def test_it_is_served_for_the_player_and_for_any_vehicle(plain, type):
    http, (mode, start, goal, _) = create_app(plain.earth).test_client(), TRIPS[type]
    made = http.post("/api/views", json=plain.sketch.at(*start) | {"clock": "manual"})
    view, body = f"/api/views/{made.json['id']}", {"waypoints": [plain.sketch.at(*goal)]}
    assert http.put(f"{view}/autopilot", json=body).status_code == 409
    own = http.post(f"{view}/mode", json={"mode": mode, "vehicle": type}).json
    assert own["autopilot"] is None
    for path in (f"{view}/autopilot", f"{view}/vehicles/{own['id']}/autopilot"):
        assert http.put(path, json={"waypoints": []}).status_code == 422
        assert http.put(path, json=body).json["autopilot"]["state"] == "following"
        assert http.post(f"{view}/step", json={"seconds": 2}).json["autopilot"]["remaining"] > 0
        assert [http.delete(path).json["autopilot"] for _ in range(2)] == [None, None]
    assert http.put(f"{view}/vehicles/nobody/autopilot", json=body).status_code == 404
