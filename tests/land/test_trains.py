"""Trains, trams and booms, watched from outside by the rows that a page is sent."""

import json
import math
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import shapely

from earth_view import Earth
from earth_view.baking.bake import bake
from earth_view.catalogue import core_catalogue
from earth_view.worlds.replication.census import Census
from earth_view.worlds.replication.replica import Replica
from tests.support.places import Sketch, line
from tests.support.visits import Visit

NORTH, EAST = 0.0, math.pi / 2
TRAFFIC = {"density": 12, "radius": 400}
WIDTHS = {"train": 2.8, "tram": 2.3, "boom": 0.1}


@pytest.fixture(scope="module")
def town(tmp_path_factory, visit):
    """A double track crosses a ring of streets twice, and a third track. Trams run along its north side."""
    sketch = Sketch(tmp_path_factory.mktemp("trains"))
    sketch.write_dem(100.0, bounds=(-700, -700, 700, 700))
    corners = (-150, -150), (150, -150), (150, 150), (-150, 150), (-150, -150)
    for start, end in pairwise(corners):
        sketch.way(line(start, end, 60), highway="tertiary")
    for north in (-2.1, 2.1):
        sketch.way(line((-690, north), (690, north)), railway="rail", maxspeed="72")
        sketch.way(line((-690, 150 + 0.7 * north), (690, 150 + 0.7 * north)), railway="tram")
    sketch.way(line((300, -690), (300, 100)), railway="rail")
    sketch.node((30, 150), highway="traffic_signals")
    sketch.node((0, 10), railway="station")
    sketch.node((-50, 150), railway="tram_stop")
    return visit(sketch)


def open_view(town):
    return town.earth.view(**town.sketch.at(0, 50), traffic=TRAFFIC)


def watch(town, view, seconds):
    """For each half second, by id: the type, east, north, speed, heading, pitch and outline of what moves."""
    specs, frames = {name: x.spec for name, x in core_catalogue().types.items()}, []
    for _ in range(round(2 * seconds)):
        view.step(0.5)
        frames.append(frame := {})
        rows = view.crowd()["rows"]
        points = np.column_stack(town.sketch.local(*np.reshape([row[3:5] for row in rows], (-1, 2)).T))
        for row, (east, north) in zip(rows, points.tolist(), strict=True):
            (name, kind), heading, pitch = row[:2], row[6], row[7]
            if kind in specs:
                length, width = specs[kind].length, specs[kind].breadth
            else:
                length, width = row[-1]["length"], WIDTHS[kind := kind.partition("-")[0]]
            ends = (0, length * math.cos(pitch)) if kind == "boom" else (-length / 2, length / 2)
            turn = complex(math.cos(heading), -math.sin(heading))
            corners = [
                complex(side * width / 2, ends[end]) * turn
                for side, end in ((1, 0), (1, 1), (-1, 1), (-1, 0))
            ]
            outline = [(east + x.real, north + x.imag) for x in corners]
            frame[name] = kind, east, north, math.hypot(row[9], row[11]), heading, pitch, outline
    return frames


def tracks_of(frames, kind):
    """Of each first car: rows of east, north and speed."""
    tracks = defaultdict(list)
    for frame in frames:
        for name, row in frame.items():
            if row[0] == kind and name.endswith("-1"):
                tracks[name].append(row[1:4])
    return [np.array(track) for track in tracks.values()]


@pytest.fixture(scope="module")
def frames(town):
    return watch(town, open_view(town), 420)


@pytest.mark.long
def test_no_train_tram_or_boom_ever_overlaps_anything(frames):
    assert len(tracks_of(frames, "train")) >= 3 and len(tracks_of(frames, "tram")) >= 2
    for frame in frames:
        names, outlines = list(frame), shapely.polygons([row[-1] for row in frame.values()])
        for a, b in shapely.STRtree(outlines).query(outlines, "intersects").T:
            assert names[a].rpartition("-")[0] == names[b].rpartition("-")[0] and (
                a == b or frame[names[a]][0] in ("train", "tram")
            )


@pytest.mark.long
def test_trains_keep_right_and_to_their_limit_and_start_gently(frames):
    along = [track for track in tracks_of(frames, "train") if np.ptp(track[:, 0]) > 50]
    assert 15 < max(track[:, 2].max() for track in along) < 72 / 3.6 + 0.01
    for track in along:
        assert track[:, 1] == pytest.approx(-2.1 * np.sign(track[-1, 0] - track[0, 0]), abs=0.1)
        assert np.abs(np.diff(track[:, 2])).max() < 1.4 * 0.5


@pytest.mark.parametrize(
    ("kind", "stop", "to_middle", "dwell"), [("train", 0, 28.5, 30), ("tram", -50, 9, 15)]
)
@pytest.mark.long
def test_each_that_passes_a_stop_calls_there(frames, kind, stop, to_middle, dwell):
    passing = [x for x in tracks_of(frames, kind) if x[:, 0].min() < stop - 100 < stop + 100 < x[:, 0].max()]
    assert passing
    for track in passing:
        middles = track[:, 0] - to_middle * np.sign(track[-1, 0] - track[0, 0])
        assert ((np.abs(middles - stop) < 2) & (track[:, 2] == 0)).sum() / 2 == pytest.approx(dwell, abs=1.5)


@pytest.mark.long
def test_a_tram_waits_at_a_red_light(town):
    view, states = open_view(town), []
    view.traffic.set(density=0.01)
    for _ in range(1200):
        (frame,) = watch(town, view, 0.5)
        for name, (kind, east, _, speed, heading, *_) in frame.items():
            if kind == "tram" and name.endswith("-1"):
                way = np.sign(math.sin(heading))
                for signal in (x for x in view.signals() if math.cos(x.heading - heading) > 0.9):
                    states.append((way * (town.where(signal)[0] - east) - 4.5, speed, signal.state))
    assert any(0 < gap < 4 and not speed and state == "red" for gap, speed, state in states)
    assert {state for gap, speed, state in states if -3 < gap < 0} <= {"green", "amber"}


@pytest.mark.long
def test_booms_are_down_while_a_train_passes_and_cars_cross_between_trains(frames):
    passes, crossers = 0, set()
    for frame in frames:
        near = [(name, row) for name, row in frame.items() if abs(row[1] - 150) < 12 and abs(row[2]) < 12]
        crossers.update(name for name, row in near if name.startswith("traffic") and abs(row[2]) < 4)
        if any(row[0] == "train" for _, row in near):
            passes += 1
            assert [row[5] for _, row in near if row[0] == "boom"] == [0, 0]
    assert passes > 5 and len(crossers) > 5


@pytest.mark.long
def test_a_train_stops_for_a_car_on_the_line_and_is_solid(town):
    view = open_view(town)
    for north in (-2.1, 2.1):
        view.vehicles.spawn("van", **town.sketch.at(-75, north), heading=EAST)
    for _ in range(30):
        last = watch(town, view, 10)[-1]
        if standing := [
            row for row in last.values() if row[0] == "train" and abs(row[1] + 75) < 18 and not row[3]
        ]:
            break
    (_, east, north, *_), *_ = standing
    car = view.vehicles.spawn(
        "sedan", **town.sketch.at(east, 3 * north + 5 * np.sign(north)), heading=math.pi * (north > 0)
    )
    view.vehicles.control(car, throttle=0.4)
    view.step(6)
    status = view.vehicles.status(car)
    assert status.contacts and town.where(status)[1] * np.sign(north) > 2.1 + 1.4 + 2


@pytest.mark.long
def test_an_autopilot_waits_at_the_booms(town):
    view = town.view("drive", 151.5, -120, NORTH)
    view.traffic.set(**TRAFFIC | {"density": 0.01})
    while not any(
        row[0] == "boom" and row[1] > 0 and row[5] < 1.4 for row in watch(town, view, 1)[-1].values()
    ):
        assert view.vehicle_status().time < 400
    view.go_to(**town.sketch.at(151.5, 100))
    waited = 0
    while (status := view.step(1.0)).autopilot.state == "following":
        east, _ = town.where(status)
        waited += status.speed < 0.1
        assert status.time < 900 and abs(east - 151.5) < 1
    assert (status.autopilot.state, status.contacts) == ("arrived", 0) and waited > 5


def test_trains_go_on_alike_from_a_snapshot_and_in_a_replay(town):
    view, restored, replayed = (open_view(town) for _ in range(3))
    view.step(20.3)
    restored.restore(json.loads(json.dumps(view.snapshot())))
    view.start_recording()
    for each in (view, restored):
        each.step(60.1)
    replayed.step(replayed.replay(view.stop_recording()))
    rows = view.crowd()["rows"]
    assert any(row[1] == "tram-cab" for row in rows)
    assert restored.crowd()["rows"] == rows == replayed.crowd()["rows"]


@pytest.mark.long
def test_players_of_a_shared_world_have_the_same_trains_also_in_a_new_frame(town):
    world = town.earth.world(**town.sketch.at(0, 50), traffic=TRAFFIC)
    ann, bob = (
        town.earth.view(world=world, name=name, **town.sketch.at(0, north))
        for name, north in (("Ann", 50), ("Bob", 80))
    )
    world.step(10.2)
    before = [row for row in ann.crowd()["rows"] if row[0].startswith(("train", "tram"))]
    ann._world.reanchor(3000.0, 0.0)
    after = [row for row in bob.crowd()["rows"] if row[0].startswith(("train", "tram"))]
    assert before and [row[:3] for row in before] == [row[:3] for row in after]
    assert np.array([row[3:5] for row in after]) == pytest.approx(
        np.array([row[3:5] for row in before]), abs=1e-6
    )


def test_a_client_is_told_of_trains_and_of_their_end(town):
    view, replica = open_view(town), Replica()
    view.step(5)
    told = []
    for trains in (True, False):
        census = Census(view._world)
        census.renew()
        changes, _ = replica.update(census, view._player, 1e6)
        told.append(
            {row[1] for row in changes["added"] if row[4] == ["length"]} if "added" in changes else set()
        )
        rows = {row[0] for row in view.crowd()["rows"] if not row[0].startswith("traffic")}
        assert told[-1] == rows and bool(rows) == trains
        view.traffic.set(trains=False)
        view.step(15)


@pytest.mark.long
def test_a_baked_place_has_the_same_trains_and_booms(town, tmp_path):
    bake(town.sketch.folder, archive := tmp_path / "town.pmtiles", cache=tmp_path, workers=1)
    with Earth.open(archive, cache=tmp_path) as earth:
        baked, own = (watch(x, open_view(x), 30) for x in (Visit(town.sketch, earth), town))
    assert {row[0] for frame in baked for row in frame.values()} >= {"train", "tram", "boom"}
    assert baked == own


@pytest.mark.long
def test_players_keep_their_trains_and_booms_when_their_regions_merge_and_part(tmp_path, visit, monkeypatch):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0, bounds=(-2800, -100, 2800, 100), pixel=50)
    sketch.way(line((-2700, 0), (2700, 0), 100), railway="rail", oneway="yes")
    sketch.way([(1560, -60), (1560, 60)], highway="tertiary")
    earth, easts = visit(sketch).earth, (-1520, 1520)
    world = earth.world(**sketch.at(easts[0], 40), traffic={"density": 1, "radius": 900})
    views = [earth.view(world=world, name=str(east), **sketch.at(east, 40)) for east in easts]

    def seen():
        """By each player, from west to east: the type, colour, east and pitch of each car and boom."""
        for view, own in zip(views, easts, strict=True):
            rows = [(x[1], x[2], sketch.local(*x[3:5])[0], x[7]) for x in view.crowd()["rows"]]
            near = [x for x in rows if x[0].startswith(("train", "boom")) and abs(x[2] - own) < 1100]
            yield sorted(near, key=lambda x: (x[0], x[2]))

    while not all(len(x) >= 4 for x in seen()) or not any(x[::3] == ("boom", 0) for x in list(seen())[1]):
        assert world.step(1) < 600
    for meeting, regions in ((3100, 1), (1500, 2)):
        before = list(seen())
        monkeypatch.setattr("earth_view.worlds.grouping.MEETING", meeting)
        world.step(1)
        assert len({view._world for view in views}) == regions
        for old, new in zip(before, seen(), strict=True):
            assert len(old) >= 4 and [x[:2] for x in new] == [x[:2] for x in old]
            assert [x[2] for x in new] == pytest.approx([x[2] for x in old], abs=25)
            # A boom swings at half a radian a second.
            assert [x[3] for x in new] == pytest.approx([x[3] for x in old], abs=0.51)
        saved = json.dumps(views[0].snapshot())
        world.step(1)
        wanted = views[0].snapshot()
        views[0].restore(saved)
        world.step(1)
        assert views[0].snapshot() == wanted


def test_lidar_meets_a_passing_train(town):
    view = town.view("drive", -60, -12, NORTH, altitude=100.0)
    view.traffic.set(**TRAFFIC)
    for _ in range(200):
        [frame] = watch(town, view, 0.5)
        trains = shapely.union_all([shapely.Polygon(row[-1]) for row in frame.values() if row[0] == "train"])
        if across := trains.intersection(shapely.LineString([(-60, -12), (-60, 12)])):
            break
    assert view.lidar(beams=4, height=1.5)[0, 0] == pytest.approx(across.bounds[1] + 12, abs=0.1)


def test_no_train_starts_on_a_line_that_is_all_in_a_tunnel_but_one_runs_on_into_it(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0, bounds=(-900, -150, 900, 150))
    sketch.way(line((-890, 0), (300, 0)), railway="rail", tunnel="yes", layer="-1")
    sketch.way(line((300, 0), (890, 0)), railway="rail")
    place, traffic = visit(sketch), {"density": 6, "radius": 300}
    above, by_portal = (place.earth.view(**sketch.at(east, 20), traffic=traffic) for east in (-400, 300))
    assert not any(watch(place, above, 30))
    assert any(car[1] < 250 for frame in watch(place, by_portal, 150) for car in frame.values())
