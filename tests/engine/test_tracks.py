"""The tracks of vehicles other than the player's, and tracks as tables."""

import io
import json
import math
import multiprocessing
import pickle
import sys

import geopandas
import gpxpy
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from earth_view import InvalidInputError, NotFoundError, RefusedError, create_app
from earth_view.worlds.tracks import log

EAST = math.pi / 2


@pytest.fixture
def fleet(plain):
    """Three cars that set out eastward, on ever more throttle."""
    fleet = plain.earth.fleet()
    fleet.add("sedan", **plain.sketch.at(np.full(3, -280.0), np.array([-150.0, 0, 150])), heading=EAST)
    fleet.control(throttle=[0.2, 0.4, 0.6])
    return fleet


def test_a_fleets_tracks_hold_the_states_that_it_went_through(fleet):
    fleet.tracks.start([0, 2])
    states = [fleet.states([0, 2])]
    for _ in range(8):
        fleet.step(0.5)
        states.append(fleet.states([0, 2]))
    points, wanted = fleet.tracks.points(), np.stack(states, axis=1).ravel()
    assert points.time.tolist() == [x / 2 for x in range(9)] * 2 and not points.leg.any()
    for name in ("id", "latitude", "longitude", "altitude", "heading", "speed", "odometer", "energy"):
        assert points[name] == approx(wanted[name], rel=1e-12), name
    assert fleet.tracks[2].points().tolist() == points[9:].tolist()


def test_each_has_its_own_interval_and_keeping_tracks_changes_no_result(fleet, plain):
    twin = plain.earth.fleet()
    twin.restore(fleet.snapshot())
    fleet.tracks.start(0, every=0.2)
    fleet.tracks.start(1, every=2)
    fleet.step(0.33)
    fleet.step(4.17)
    fleet.tracks.stop()
    fleet.step(1)
    twin.step(5.5)
    assert fleet.tracks[0].points().time == approx([*np.arange(23) / 5, 4.5])
    assert fleet.tracks[1].points().time == approx([0, 2, 4, 4.5])
    assert fleet.snapshot() == twin.snapshot()


def test_a_halt_is_two_points_and_a_jump_begins_a_leg(fleet, plain):
    fleet.control(0, throttle=0)
    fleet.tracks.start()
    saved = fleet.snapshot()
    fleet.step(3)
    fleet.place(1, **plain.sketch.at(0, 300))
    fleet.remove(2)
    fleet.step(3)
    assert fleet.tracks[0].points().time.tolist() == [0, 6]
    assert fleet.tracks[1].points().leg.tolist() == [0] * 7 + [1] * 2
    assert fleet.tracks[2].points().time[-1] == 3
    fleet.restore(saved)
    fleet.step(1)
    assert fleet.tracks[0].points()[["leg", "time"]].tolist() == [(0, 0), (0, 6), (1, 0.5), (1, 1)]
    fleet.tracks.clear()
    fleet.step(0.5)
    assert fleet.tracks.points()[["id", "time"]].tolist() == [(0, 1), (0, 1.5), (1, 1), (1, 1.5)]


def test_a_climb_on_the_spot_is_no_halt(plain):
    view = plain.view("fly", 0, 0, 0.0, vehicle="oh6", speed=0)
    view.tracks.start()
    view.control(power=1.0)
    view.step(3)
    for track in (view.track, view.tracks):
        assert len(track.points()) == 7 and np.diff(track.points().altitude).min() > 0


def test_beyond_the_limit_the_older_half_goes_and_the_log_says_so(fleet, monkeypatch, caplog):
    monkeypatch.setattr(log, "MOST_IN_A_FLEET", 32)
    fleet.control(0, throttle=0)
    fleet.tracks.start()
    fleet.step(20)
    points = fleet.tracks.points()
    assert 16 <= len(points) <= 32 and not points.leg.any() and "older half" in caplog.text
    assert [fleet.tracks[x].points().time[-1] for x in range(3)] == [20] * 3
    assert set(np.diff(fleet.tracks[1].points().time)) == {0.5}


def test_tracks_go_into_pandas_and_geopandas(fleet):
    fleet.tracks.start()
    fleet.step(10)
    table, states = fleet.tracks.to_pandas(), fleet.states()
    written = pd.read_csv(io.StringIO(fleet.tracks.export("csv")))
    pd.testing.assert_frame_equal(table, written, atol=0.5)
    assert table.groupby("id").odometer.max().tolist() == states.odometer.tolist()
    points, lines = fleet.tracks.to_geopandas(), fleet.tracks.to_geopandas(lines=True)
    assert points.get_coordinates(include_z=True).values.tolist() == (
        table[["longitude", "latitude", "altitude"]].values.tolist()
    )
    assert lines.to_crs(lines.estimate_utm_crs()).length.tolist() == approx(states.odometer, rel=1e-3)
    assert lines[["id", "start", "end", "distance", "energy"]].values.tolist() == [
        [x.id, 0, 10, x.odometer, x.energy] for x in states
    ]
    assert geopandas.GeoDataFrame.from_features(fleet.tracks).id.tolist() == [0, 1, 2]


def test_the_players_track_goes_there_too_and_an_empty_one_gives_empty_tables(plain):
    view = plain.earth.view(**plain.sketch.at(-100, 0))
    for track in (view.track, view.tracks):
        assert len(track.points()) == len(track.to_pandas()) == len(track.to_geopandas()) == 0
        assert track.to_geopandas(lines=True).empty and not gpxpy.parse(track.export("gpx")).tracks
    for mode in ("drive", "walk"):
        view.set_mode(mode)
        view.step(1)
    assert view.track.to_geopandas(lines=True)[["leg", "id"]].values.tolist() == [[0, "car-1"], [1, "player"]]


@pytest.mark.parametrize("library", ["pandas", "geopandas"])
def test_a_missing_library_is_named(fleet, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=f"pip install {library}"):
        getattr(fleet.tracks, f"to_{library}")()


def test_in_gpx_vehicles_share_one_clock(fleet):
    fleet.tracks.start(0)
    fleet.step(2)
    fleet.tracks.start(1)
    fleet.step(2)
    first, second = (x.get_time_bounds() for x in gpxpy.parse(fleet.tracks.export("gpx")).tracks)
    assert (second.start_time - first.start_time).seconds == 2 and first.end_time == second.end_time


def test_what_a_job_hands_back_can_be_pickled(fleet, plain):
    view = plain.view("drive", -100, 0, EAST)
    fleet.tracks.start()
    fleet.step(1)
    status = view.step(1)
    for track in (fleet.tracks, fleet.tracks[1], view.track):
        assert pickle.loads(pickle.dumps(track)).export("gpx") == track.export("gpx")
    assert pickle.loads(pickle.dumps(fleet.states())).odometer.tolist() == fleet.states().odometer.tolist()
    for result in (status, fleet.snapshot(), plain.earth.home, plain.earth.search("47, 8")):
        assert pickle.loads(pickle.dumps(result)) == result
    assert pickle.loads(pickle.dumps(RefusedError("no way"))).args == ("no way",)
    for handle in (plain.earth, view, fleet):
        with pytest.raises(TypeError, match="cannot go to another process: send"):
            pickle.dumps(handle)


@pytest.mark.long
def test_a_daemon_such_as_a_worker_of_dask_can_build_tiles(plain, tmp_path):
    place = f"{str(plain.sketch.folder)!r}, cache={str(tmp_path)!r}, workers=1"
    script = (
        f"import earth_view\nwith earth_view.Earth.open({place}) as earth:\n"
        f"    assert earth.ground_height(**{plain.sketch.at(5000, 5000)}) == 50"
    )
    daemon = multiprocessing.get_context("spawn").Process(target=exec, args=(script, {}), daemon=True)
    daemon.start()
    daemon.join()
    assert daemon.exitcode == 0


def test_bad_input_names_its_cause_and_starts_nothing(fleet):
    with pytest.raises(InvalidInputError, match="every: should be greater than"):
        fleet.tracks.start(every=0)
    with pytest.raises(NotFoundError, match="id 7"):
        fleet.tracks.start([0, 7])
    with pytest.raises(RefusedError, match="keeps no track"):
        fleet.tracks[0]
    with pytest.raises(NotFoundError, match="id 7"):
        fleet.tracks[7]


def test_a_vehicles_track_is_served(plain):
    http, start = create_app(plain.earth).test_client(), plain.sketch.at(-100, -2) | {"heading": EAST}
    view = f"/api/views/{http.post('/api/views', json=start | {'clock': 'manual'}).json['id']}"
    van = f"{view}/vehicles/{http.post(f'{view}/vehicles', json={'type': 'van', **start}).json['id']}"
    assert [http.get(f"{x}/track.csv").status_code for x in (van, f"{view}/vehicles/no")] == [409, 404]
    assert http.put(f"{van}/track", json={"every": -1}).status_code == 422
    assert http.put(f"{van}/track").status_code == 204
    http.patch(f"{van}/controls", json={"throttle": 1})
    http.post(f"{view}/step", json={"seconds": 2.25})
    end = http.get(van).json
    http.delete(f"{van}/track")
    http.post(f"{view}/step", json={"seconds": 1})
    http.delete(van)
    (line,) = json.loads(http.get(f"{van}/track.geojson").text)["features"]
    assert line["geometry"]["coordinates"][-1] == approx([end["longitude"], end["latitude"], 50], abs=0.2)
    assert line["properties"]["times"] == [0, 0.5, 1, 1.5, 2, 2.25]
    table = pd.read_csv(io.StringIO(http.get(f"{view}/tracks.csv").text))
    assert table.odometer.iloc[-1] == approx(end["odometer"], abs=1e-3) and end["contacts"] == 0
    assert http.get(f"{van}/track.gpx").mimetype == "application/gpx+xml"
    http.delete(f"{view}/tracks")
    assert json.loads(http.get(f"{view}/tracks.geojson").text)["features"] == []
