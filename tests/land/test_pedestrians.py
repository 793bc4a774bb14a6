"""Pedestrians in a sketched town, judged by reported poses against the sketch's own shapes."""

import json
import math
from collections import defaultdict

import numpy as np
import pytest
import shapely
from pytest import approx

from benchmarks.audit.pedestrians import run_trial
from earth_view import InvalidInputError, create_app
from earth_view.api.opening import ViewRequest
from earth_view.formats import envelope
from sim.traffic.claims import index_claims
from sim.traffic.following import enter_traffic
from tests.support.contents import sketch_on_a_corner
from tests.support.places import box, line
from tests.support.streams import Client
from tests.support.waiting import until

EAST = math.pi / 2
# High Street runs east along this line, and has 7 m between its kerbs. The origin is a corner of four tiles.
HIGH_STREET, KERB = 30, 3.5
ZEBRA, LIGHTS = -40, 60
BLOCKS = [
    box(west, south, west + 34, south + 30)
    for west in (-157, -121, -85, -49, 15, 51, 87, 123)
    for south in (HIGH_STREET + 8, HIGH_STREET - 38)
]
POND = box(-20, -130, 20, -110)
BUSY = {"density": 12, "pedestrians": 120, "radius": 300, "trains": False, "ferries": False}


@pytest.fixture(scope="module")
def town(visit, tmp_path_factory):
    """It slopes up to the east. A path leaves it to the south, and runs into a pond."""
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("town"))
    sketch.write_dem(lambda east, north: 100 + 0.04 * east, bounds=(-420, -420, 420, 420))
    street = [(x, HIGH_STREET) for x in (-300, -170, ZEBRA, -4, LIGHTS, 170, 300)]
    sketch.way(street, highway="secondary", width="7", lit="no")
    sketch.way([street[-1], (300, 140), (-300, 140), street[0]], highway="secondary", width="7")
    sketch.node((ZEBRA, HIGH_STREET), highway="crossing", crossing="zebra")
    sketch.node((LIGHTS, HIGH_STREET), highway="crossing", crossing="traffic_signals")
    sketch.way([(-4, HIGH_STREET), *line((-4, 0), (-4, -300))], highway="footway")
    sketch.area(POND, natural="water")
    for block in BLOCKS:
        sketch.area(block, building="yes")
    sketch.write_dem(100.0, bounds=(2400, -100, 8100, 100), name="far.tif")
    return visit(sketch)


def view_of(town, east=0, north=HIGH_STREET, **traffic):
    return town.earth.view(**town.sketch.at(east, north), traffic=BUSY | traffic)


def where(town, things):
    """As rows of east and north."""
    positions = np.reshape([(x.latitude, x.longitude) for x in things], (-1, 2))
    return np.column_stack(town.sketch.local(*positions.T))


def on_high_street(points):
    return np.abs(points[:, 1] - HIGH_STREET) < KERB


@pytest.fixture(scope="module")
def watched(town):
    """Three minutes: for each look, the people, their places, the cars, theirs, and the lights."""
    view, looks = view_of(town), []
    for _ in range(360):
        view.step(0.5)
        people, cars = view.traffic.pedestrians(), view.traffic.cars()
        looks.append((people, where(town, people), cars, where(town, cars), view.signals()[0].state))
    return looks


def test_they_keep_out_of_buildings_and_water_and_enter_the_road_only_at_crossings(watched):
    points = np.concatenate([x[1] for x in watched])
    assert len(points) > 40 * len(watched)
    shapes = shapely.union_all([shapely.Polygon(ring) for ring in (*BLOCKS, POND)])
    assert not shapely.dwithin(shapes, shapely.points(points), 0.15).any()
    east = points[on_high_street(points), 0]
    apart = np.abs(east[:, None] - (ZEBRA, -4, LIGHTS))
    assert (apart.min(axis=1) < 1.5).all() and (apart < 1.5).any(axis=0).all()


def test_their_feet_are_on_the_slope_and_they_walk_at_a_human_pace(town, watched):
    people = [x for look in watched[::10] for x in look[0]]
    ground = town.earth.ground_height(
        latitude=[x.latitude for x in people], longitude=[x.longitude for x in people]
    )
    assert [x.altitude for x in people] == approx(ground.tolist(), abs=0.15)
    # Weidmann's mean is 1.34 m/s on the level.
    assert np.median([x.speed for x in people if x.state == "walking"]) == approx(1.3, abs=0.1)


def test_there_are_more_among_houses_than_on_a_path_through_the_fields(watched):
    east, north = np.concatenate([x[1] for x in watched]).T
    in_town = ((np.abs(east) < 100) & (np.abs(north - HIGH_STREET) < 7)).sum() / len(watched) / 0.4
    in_fields = ((north < -60) & (north > -160)).sum() / len(watched) / 0.08
    assert in_town == approx(BUSY["pedestrians"], rel=0.4) and in_fields < in_town / 4


def test_they_walk_on_from_one_tile_into_the_next(watched):
    sides = defaultdict(set)
    for people, points, *_ in watched:
        for person, east in zip(people, points[:, 0], strict=True):
            sides[person.id].add(np.sign(east) * (abs(east) > 10))
    assert sum({-1, 1} <= x for x in sides.values()) > 5


def test_cars_wait_at_the_zebra_and_go_on_afterwards(watched):
    waited, passed = set(), set()
    for _, points, cars, places, _ in watched:
        is_in_use = (on_high_street(points) & (np.abs(points[:, 0] - ZEBRA) < 2)).any()
        for car, (east, north) in zip(cars, places, strict=True):
            to_go = (ZEBRA - east) * math.sin(car.heading)
            if abs(north - HIGH_STREET) < KERB and is_in_use and 0 < to_go < 10 and car.speed < 0.5:
                waited.add(car.id)
            if car.id in waited and to_go < -10:
                passed.add(car.id)
    assert len(waited) >= 4 and len(passed) >= len(waited) - 2


def test_at_lights_they_set_out_only_while_the_cars_have_red(watched):
    states, starts, have_waited = {}, [], False
    for people, points, *_, light in watched:
        for person in (x for x, (east, _) in zip(people, points, strict=True) if abs(east - LIGHTS) < 3):
            starts += [light] * (person.state == "crossing" != states.get(person.id))
            have_waited |= person.state == "waiting" and light == "green"
        states = {x.id: x.state for x in people}
    assert have_waited and len(starts) >= 3 and set(starts) == {"red"}


def test_no_car_touches_anyone_and_nobody_is_held_for_long(town):
    trial = run_trial(town.earth, view_of(town, seed=1), 90)
    assert trial.crossings > 10 and not trial.contacts and not trial.off_ground
    assert trial.longest_wait < 60 and trial.longest_hold < 45


def gaps_from(town, car, people):
    """The metres from a sedan's outline to each."""
    east, north = (where(town, people) - where(town, [car])).T
    ahead = east * math.sin(car.heading) + north * math.cos(car.heading)
    aside = east * math.cos(car.heading) - north * math.sin(car.heading)
    return np.maximum(np.abs(ahead) - 2.35, np.abs(aside) - 0.92)


@pytest.mark.parametrize("throttle", [0.15, 0.6])
def test_they_step_aside_for_a_car_on_the_sidewalk_and_come_back(town, throttle):
    view, gaps = view_of(town, density=0), []
    sidewalk = HIGH_STREET - KERB - 1.6
    view.set_mode("drive")
    car = view.vehicles.status(view.vehicles.spawn("sedan", **town.sketch.at(-130, sidewalk), heading=EAST))
    view.step(1)
    view.vehicles.control(car.id, throttle=throttle)
    while where(town, [car])[0, 0] < -20 and view.step(0.1).time < 70:
        car = view.vehicles.status(car.id)
        gaps.append(gaps_from(town, car, view.traffic.pedestrians()).min())
    assert 0.1 < min(gaps) < 1.5 and not car.contacts and where(town, [car])[0, 0] >= -20
    view.vehicles.remove(car.id)
    view.step(8)
    people = [x for x in view.traffic.pedestrians() if x.state != "crossing"]
    assert not on_high_street(where(town, people)).any()


def test_they_pass_a_car_that_was_left_in_their_way_or_turn_back(town):
    view = view_of(town, density=0)
    car = view.vehicles.status(
        view.vehicles.spawn("sedan", **town.sketch.at(-90, HIGH_STREET + KERB + 1.2), heading=EAST)
    )
    view.step(5)
    standing, nearest = defaultdict(float), math.inf
    for _ in range(120):
        view.step(0.5)
        people = view.traffic.pedestrians()
        gaps = gaps_from(town, car, people)
        nearest = min(nearest, gaps.min())
        for person in (x for x, gap in zip(people, gaps, strict=True) if gap < 2):
            standing[person.id] += 0.5 * (person.speed < 0.1)
    assert len(standing) > 3 and nearest > 0.2 and max(standing.values()) < 10


def test_an_autopilot_waits_for_them_and_arrives(town):
    view, gaps, stops = view_of(town, ZEBRA - 12, HIGH_STREET - 2, density=0, pedestrians=300), [], 0
    view.set_mode("drive", heading=EAST)

    def is_anyone_setting_out():
        """From the far kerb."""
        people = [x for x in view.traffic.pedestrians() if x.state == "crossing" and math.cos(x.heading) < 0]
        points = where(town, people)
        return (np.hypot(*(points - (ZEBRA, HIGH_STREET + KERB)).T) < 1.5).any()

    while not is_anyone_setting_out():
        assert view.step(0.5).time < 100
    view.go_to(**town.sketch.at(130, HIGH_STREET - 2))
    while (car := view.step(0.2)).autopilot.state != "arrived":
        assert car.time < 200
        gaps.append(gaps_from(town, car, view.traffic.pedestrians()).min())
        stops += car.speed < 0.3 and 0 < ZEBRA - where(town, [car])[0, 0] < 8
    assert stops and min(gaps) > 0.3 and not car.contacts


def test_their_density_follows_that_of_cars_unless_it_is_given(town):
    def counts(**traffic):
        view = town.earth.view(**town.sketch.at(0, HIGH_STREET), traffic={"radius": 300} | traffic)
        view.step(2)
        return len(view.traffic.pedestrians()), len(view.traffic.cars())

    assert counts(density=0) == (0, 0) and counts(density=6) == counts(density=6, pedestrians=36)
    assert counts(pedestrians=0)[0] == 0 < counts(pedestrians=0)[1]
    (few, cars), (many, _) = counts(density=0, pedestrians=50), counts(density=0, pedestrians=200)
    assert cars == 0 and many == approx(4 * few, rel=0.3) and counts(pedestrians=200, limit=9)[0] <= 9
    with pytest.raises(InvalidInputError, match="pedestrians"):
        counts(pedestrians=-1)


def test_nobody_appears_or_vanishes_in_sight_of_a_player_who_drives_through(town):
    view = view_of(town, -280, HIGH_STREET - 2, density=0)
    view.set_mode("drive", heading=EAST)
    view.step(1)
    view.go_to(**town.sketch.at(-60, HIGH_STREET - 2))
    before, changes = {x.id: x for x in view.traffic.pedestrians()}, []
    while (car := view.step(1)).autopilot.state != "arrived":
        now = {x.id: x for x in view.traffic.pedestrians()}
        changed = [(before | now)[name] for name in before.keys() ^ now.keys()]
        changes, before = [*changes, *np.hypot(*(where(town, changed) - where(town, [car])).T)], now
    ahead = where(town, list(before.values()))[:, 0]
    assert len(changes) > 20 and min(changes) > 125
    assert ((ahead > -60) & (ahead < 40)).sum() / 0.2 == approx(BUSY["pedestrians"], rel=0.5)


def test_a_snapshot_goes_on_with_the_same_bits_however_the_time_is_divided(town):
    view, other = view_of(town), town.earth.view()
    view.set_mode("drive")
    view.step(20.3)
    other.restore(json.loads(json.dumps(view.snapshot())))
    view.step(15)
    for _ in range(60):
        other.step(0.25)
    assert view.traffic.pedestrians() == other.traffic.pedestrians() != []
    assert view.traffic.cars() == other.traffic.cars()


def test_a_forged_snapshot_is_refused_or_loses_only_who_is_off_the_map(town):
    view = view_of(town)
    view.step(1)
    count, document = len(view.traffic.pedestrians()), view.snapshot()
    saved = document["contents"]["traffic"]["pedestrians"]

    def restore():
        view.restore(document | {"checksum": envelope.checksum(document | {"checksum": ""})})

    saved["people"]["leg"][0], saved["people"]["x"][1] = 7, 5000.0
    restore()
    assert len(view.traffic.pedestrians()) == count - 2
    saved["slots"][-1] = 300
    with pytest.raises(InvalidInputError, match=r"pedestrians\.slots"):
        restore()


def test_a_recording_from_before_pedestrians_replays_without_them(town, caplog):
    view, other = view_of(town, pedestrians=0), town.earth.view()
    view.start_recording()
    view.step(5)
    document = view.stop_recording() | {"version": 4, "checksum": ""}
    del document["contents"]["events"][0]["snapshot"]["traffic"]["settings"]["pedestrians"]
    other.step(other.replay(document | {"checksum": envelope.checksum(document)}))
    assert other.traffic.cars() == view.traffic.cars() and not other.traffic.pedestrians()
    assert "not repeated" not in caplog.text


def test_they_stay_where_they_are_on_the_earth_when_the_frame_moves(town):
    view = view_of(town)
    view.step(3)
    before = view.traffic.pedestrians()
    view._world.reanchor(6000.0, -2000.0)
    after = view.traffic.pedestrians()
    assert where(town, after) == approx(where(town, before), abs=0.01)
    assert np.cos([a.heading - b.heading for a, b in zip(after, before, strict=True)]) == approx(1, abs=1e-5)


def test_they_go_along_with_a_player_who_changes_region(town):
    world = town.earth.world(**town.sketch.at(0, HIGH_STREET), traffic=BUSY)
    ann = town.earth.view(world=world, name="Ann")
    others = [town.earth.view(world=world, name=x, **town.sketch.at(2500, 0)) for x in ("Bob", "Eve")]
    first = ann._world
    for east in range(3500, 8000, 1000):
        before = where(town, ann.traffic.pedestrians())
        for view in others:
            view.set_mode("orbit", **town.sketch.at(east, 0))
        world.step(0.5)
        if ann._world is not first:
            break
    after = where(town, ann.traffic.pedestrians())
    assert ann._world is not first
    assert np.median([np.hypot(*(after - point).T).min() for point in before]) < 0.9


def test_a_fleet_and_the_service_list_them(town):
    fleet = town.earth.fleet(traffic=BUSY)
    fleet.add("sedan", **town.sketch.at(-100, HIGH_STREET - 2), heading=EAST)
    fleet.step(1)
    assert fleet.traffic.pedestrians()
    client = create_app(town.earth).test_client()
    opening = town.sketch.at(0, HIGH_STREET) | {"clock": "manual", "traffic": BUSY}
    name = client.post("/api/views", json=opening).json["id"]
    listed = client.get(f"/api/views/{name}/traffic/pedestrians").json
    assert sorted(listed[0]) == [
        "altitude",
        "color",
        "heading",
        "id",
        "latitude",
        "longitude",
        "speed",
        "state",
    ]


def test_a_fleets_masks_and_lidar_have_them(town):
    fleet = town.earth.fleet(traffic=BUSY | {"density": 0})
    fleet.add("sedan", **town.sketch.at(-100, HIGH_STREET), heading=0)
    fleet.step(2)
    offsets = where(town, fleet.traffic.pedestrians()) - (-100, HIGH_STREET)
    east, north = offsets[np.hypot(*offsets.T).argmin()]
    assert fleet.birds_eye(pixels=60, metres=60)[0, int(30 - north), int(30 + east), -1]
    beam = round(math.atan2(east, north) / math.tau * 720) % 720
    assert fleet.lidar(beams=720)[0, 0, beam] == approx(math.hypot(east, north) - 0.25, abs=0.2)


def test_a_client_of_the_compact_stream_follows_those_in_sight(town, monkeypatch):
    view = view_of(town, density=0)
    view.set_mode("walk")
    client, eye = Client(view, monkeypatch), where(town, [view.vehicle_status()])
    for seconds in (0.1, 4.0, 0.4):
        heard, people = client.hear(seconds), view.traffic.pedestrians()
        metres = np.hypot(*(where(town, people) - eye).T)
        assert {x.id for x, far in zip(people, metres, strict=True) if far < 120} <= heard.keys()
        for person, far in ((x, far) for x, far in zip(people, metres, strict=True) if x.id in heard):
            _, kind, color, latitude, longitude, *_ = heard[person.id]
            miss = math.dist(town.sketch.local(latitude, longitude), where(town, [person])[0])
            assert (kind, color) == ("person", person.color) and far < 140 and miss < 3 * (0.02 + 0.002 * far)


def test_a_real_time_world_runs_without_solvers_that_are_not_ready_and_replays_alike(town, monkeypatch):
    unready = {"traffic", "pedestrians"}
    monkeypatch.setattr(town.earth.solvers, "_unready", unready)
    view = town.earth.create_view(ViewRequest(**town.sketch.at(0, HIGH_STREET), traffic=BUSY))
    view.start_recording()

    def counts_after(seconds):
        for _ in range(round(seconds / 0.1)):
            view.world.catch_up(0.1)
        return len(view.traffic.cars()), len(view.traffic.pedestrians())

    assert counts_after(1) == (0, 0)
    unready.remove("traffic")
    until(lambda: counts_after(0.5)[0])
    assert counts_after(2)[1] == 0
    unready.clear()
    assert counts_after(1)[1] > 40
    other = town.earth.view()
    other.step(other.replay(view.stop_recording()))
    assert other.traffic.pedestrians() == view.traffic.pedestrians()


def test_no_car_appears_on_a_crossing_that_is_in_use(town):
    view = view_of(town, ZEBRA, HIGH_STREET + 60, density=0.001, pedestrians=300)
    world, tried = view._world, 0
    roads = world.traffic.roads
    x, z = world.frame.to_local(**town.sketch.at(ZEBRA, HIGH_STREET))
    stops = np.flatnonzero(np.hypot(roads.network.nodes["x"] - x, roads.network.nodes["z"] - z) < 2.5)
    roads.cars[0]["length"], roads.cars[0]["width"], roads.cars[0]["height"] = 4.5, 1.8, 1.5

    def can_enter(stop):
        index_claims(world.traffic.roads)
        return enter_traffic(world.traffic.roads, 0, stop, world.context().boxes)

    for _ in range(60):
        view.step(1)
        points = where(town, [x for x in view.traffic.pedestrians() if x.state == "crossing"])
        # Someone in the middle of the road needs one of its two lanes.
        if ((np.abs(points[:, 0] - ZEBRA) < 2) & (np.abs(points[:, 1] - HIGH_STREET) < 0.7)).any():
            tried += len(stops)
            assert not all(map(can_enter, stops.tolist()))
    assert tried
