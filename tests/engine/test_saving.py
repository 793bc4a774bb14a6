"""Snapshots, recordings and tracks."""

import csv
import io
import json
import math
import subprocess
import sys
import time

import gpxpy
import pytest
import shapely
from pytest import approx

from earth_view import EarthViewError, create_app
from earth_view.api.opening import ViewRequest
from earth_view.formats.envelope import checksum
from earth_view.tiles.feed import GroundFeed
from tests.support.places import Sketch

GO_ON = """
import json, pathlib, sys, earth_view
with earth_view.Earth.open(sys.argv[1], cache=sys.argv[2], workers=1) as earth:
    view = earth.view()
    view.restore(pathlib.Path(sys.argv[3]))
    view.step(7.3)
    print(json.dumps(view.snapshot()))
"""


def busy_view(plain):
    """Traffic, a ferry, a moved parked car, an actor on an errand, waves, and a twin with a failed engine."""
    at, view = (
        plain.sketch.at,
        plain.earth.view(**plain.sketch.at(0, -290), traffic={"density": 3, "seed": 4}),
    )
    view.set_conditions(wind=(3, -2), water={"current": (0.2, 0.1)})
    parked = plain.earth.parked_cars(**at(0, -290))[0]
    view.set_mode("walk", latitude=parked.latitude, longitude=parked.longitude)
    view.vehicles.board(parked.id, force=True)
    view.control(throttle=0.4, steering=-0.5)
    view.step(3)
    van = view.vehicles.spawn("van", **at(90, -200))
    view.vehicles.when_placed(van)
    view.actors.set_behaviour(view.actors.spawn(**at(100, -190)), {"kind": "board", "vehicle": van})
    twin = view.set_mode("fly", vehicle="twin", force=True, speed=55)
    view.vehicles.set_engine_failed(twin.id, "left")
    view.control(roll=0.1, engines={"right": {"power": 0.9}})
    view.step(1.004)
    return view


def resealed(document):
    return document | {"checksum": checksum(document | {"checksum": ""})}


def test_restoring_in_a_new_process_equals_never_having_stopped(plain, cache, tmp_path):
    view = busy_view(plain)
    (tmp_path / "saved.json").write_text(json.dumps(view.snapshot()))
    command = [sys.executable, "-c", GO_ON, plain.sketch.folder, cache, tmp_path / "saved.json"]
    view.step(7.3)
    assert view.traffic.cars() and view.snapshot()["contents"]["absent"]
    assert "passenger-ferry" in {x.type for x in view.vehicles.list()}
    assert json.loads(subprocess.check_output(command)) == view.snapshot()


@pytest.mark.parametrize(
    "mode",
    [
        {"mode": "orbit"},
        {"mode": "walk"},
        {"mode": "boat", "vehicle": "sailboat"},
        {"mode": "fly", "vehicle": "oh6", "airfield": True},
        {"mode": "fly", "vehicle": "stunt-plane", "scale": 0.3},
    ],
)
def test_so_it_does_in_each_mode_and_for_any_step_size(plain, mode):
    view, other = plain.earth.view(**plain.sketch.at(0, -350)), plain.earth.view()
    status = view.set_mode(**mode)
    if controls := {"walker": {"forward": 1}, "boat": {"throttle": 1}, "aircraft": {"engine": True}}.get(
        status.kind
    ):
        view.control(**controls, **{"guns": True} if status.type == "stunt-plane" else {})
    view.step(1.25)
    assert other.restore(view.snapshot()) == view.vehicle_status()
    view.step(3)
    for _ in range(30):
        other.step(0.1)
    assert other.snapshot() == view.snapshot()


def forged(document):
    document["contents"]["world"]["pools"][0]["states"]["vx"] = ["nan"]
    return resealed(document)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: json.dumps(x)[:-200], "not whole JSON"),
        (lambda x: json.dumps(x).replace('"steps": 120', '"steps": 121'), "damaged"),
        (lambda x: x | {"version": 99}, "of version 99.*upgrade"),
        (lambda x: b"\x80\x04K\x01.", "not whole JSON"),
        (lambda x: {"type": "FeatureCollection"}, "no earth-view snapshot"),
        (lambda x: resealed(json.loads(json.dumps(x).replace('"steps": 120', f'"steps": {2**53}'))), "steps"),
        (forged, r"states\.vx: nan is out of range"),
        (lambda x: resealed(json.loads(json.dumps(x).replace("sedan", "kart"))), "'kart'.*add its pack"),
    ],
)
def test_a_bad_snapshot_is_refused_with_the_reason_and_changes_nothing(plain, spoil, cause):
    view = plain.view("drive", 0, 0, 0)
    view.step(1)
    before = view.snapshot()
    with pytest.raises(EarthViewError, match=cause):
        view.restore(spoil(view.snapshot()))
    assert view.snapshot() == before


def test_so_is_one_of_another_place(plain, visit, tmp_path):
    sketch = Sketch(tmp_path)
    sketch.write_dem(50.0, bounds=(-400, -400, 400, 400))
    view = visit(sketch).earth.view()
    with pytest.raises(EarthViewError, match=r"another place.*has no data"):
        view.restore(plain.view("walk", 500, 500, 0).snapshot())
    assert view.restore(plain.view("walk", 300, 300, 0).snapshot()).kind == "walker"


def test_stamps_are_saved_apart(plain):
    stamps, view = plain.earth.stamps, plain.earth.view()
    none, stamp = stamps.snapshot(), stamps.add("van", **plain.sketch.at(2000, 2000), scale=2)
    one, moment = stamps.snapshot(), view.snapshot()
    stamps.restore(none)
    view.restore(moment)
    assert stamps.list() == []
    stamps.restore(one)
    assert stamps.list() == [stamp]
    stamps.restore(none)


def replayed(plain, recording):
    view = plain.earth.view()
    view.step(view.replay(json.dumps(recording)))
    assert view.tape is None
    return view


def test_a_replay_repeats_a_run_with_all_that_was_done_in_it(plain, caplog):
    view = busy_view(plain)
    view.start_recording()
    for act in (
        lambda: view.control(pitch=0.3),
        lambda: view.set_conditions(wind=(9, 0)),
        lambda: view.set_mode("drive", force=True, **plain.sketch.at(0, 0)),
        lambda: view.control(throttle=1),
        view.recover,
    ):
        act()
        view.step(0.7)
    copy = replayed(plain, view.stop_recording())
    assert (copy.vehicle_status(), copy.traffic.cars()) == (view.vehicle_status(), view.traffic.cars())
    assert not caplog.records


def test_a_real_time_run_is_replayed_with_its_waits_for_terrain(plain, monkeypatch, caplog):
    view = plain.earth.create_view(ViewRequest(**plain.sketch.at(0, 0)))
    view.set_mode("fly", speed=150)
    view.start_recording()
    with monkeypatch.context() as patch:
        patch.setattr(GroundFeed, "collect", lambda _: [])
        waits = sum(
            view.world.catch_up(0.25) and view.vehicle_status().waiting_for_terrain for _ in range(40)
        )
    while view.world.catch_up(0.25) and view.vehicle_status().waiting_for_terrain:
        time.sleep(0.02)
    view.world.catch_up(1)
    assert waits > 4
    assert replayed(plain, view.stop_recording()).vehicle_status() == view.vehicle_status()
    assert not caplog.records


def test_a_track_is_read_by_other_programs(plain):
    view = plain.view("fly", 0, 0, 0, speed=100)
    end = view.step(5)
    view.set_mode("walk", force=True, **plain.sketch.at(500, 500))
    view.step(1)
    flight, walk = gpxpy.parse(view.track.export("gpx")).tracks
    assert (flight.length_2d(), flight.get_duration(), walk.type) == (approx(500, rel=0.01), 5, "walker")
    line = shapely.from_geojson(view.track.export("geojson")).geoms[0]
    assert line.coords[-1] == approx((end.longitude, end.latitude, end.altitude), abs=1e-3)
    rows = [row for row in csv.DictReader(io.StringIO(view.track.export("csv"))) if row["type"] == "p51d"]
    assert [float(row["time"]) for row in rows] == [step / 2 for step in range(11)]


def test_over_http(plain):
    http = create_app(plain.earth).test_client()
    view = http.post("/api/views", json={"clock": "manual", **plain.sketch.at(0, 0)}).location
    start = http.post(f"{view}/mode", json={"mode": "fly"}).json
    saved = http.get(f"{view}/snapshot").data
    assert http.post(f"{view}/recording").status_code == 204
    end = http.post(f"{view}/step", json={"seconds": 2}).json
    recording = http.delete(f"{view}/recording").data
    assert http.put(f"{view}/snapshot", data=recording).json["detail"].endswith("an earth-view recording")
    assert http.put(f"{view}/snapshot", data=saved).json == start
    assert http.post(f"{view}/step", json=http.put(f"{view}/replay", data=recording).json).json == end
    assert http.get(f"{view}/track.gpx").mimetype == "application/gpx+xml"


def test_a_replay_adds_to_the_track(plain):
    view = plain.view("drive", 0, 0, 0)
    view.start_recording()
    view.control(throttle=1)
    view.step(2)
    before = view.track.points().tolist()
    view.step(view.replay(view.stop_recording()))
    assert view.track.points().tolist()[: len(before)] == before
    assert len(view.track.points()) == 2 * len(before)


def test_a_recording_holds_only_the_stamps_that_change_and_a_replay_meets_them(plain, caplog):
    stamps, at = plain.earth.stamps, plain.sketch.at
    none = stamps.snapshot()
    for number in range(200):
        stamps.add("van", **at(1000 + 10 * number, 1000))
    view = plain.view("drive", -100, -1.4, math.pi / 2)
    view.start_recording()
    view.control(throttle=1)
    size = len(json.dumps(view.recording()))
    first = stamps.add("van", **at(-90, -1.4))
    stamps.add("van", **at(-70, -1.4))
    for number in range(1, 11):
        view.step(0.1)
        stamps.change(stamps.list()[9 * number].id, {"heading": 1})
    stamps.remove(first.id)
    end = view.step(6)
    recording = view.stop_recording()
    stamps.restore(none)
    assert -76 < plain.where(end)[0] < -72
    assert len(json.dumps(recording)) < 1.5 * size
    assert replayed(plain, recording).vehicle_status() == end and not caplog.records


def test_a_full_recording_says_so_and_plays_up_to_there(plain, monkeypatch, caplog):
    monkeypatch.setattr("earth_view.saving.recording.LARGEST_RECORDING", 4000)
    view = plain.view("drive", 0, 0, 0)
    view.start_recording()
    view.control(throttle=0.2)
    view.step(20)
    assert view.tape == "full" and "recording is full" in caplog.text
    assert 1 < replayed(plain, view.stop_recording()).vehicle_status().time < 19
