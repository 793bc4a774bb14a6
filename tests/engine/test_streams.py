"""The compact stream, read by a client of its documented format, and held against the plain one."""

import json
import math
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json
from pytest import approx

from benchmarks.soak.compact import Reader
from earth_view.api.opening import ViewRequest
from earth_view.service import channel as channels
from earth_view.tiles.feed import keys_around
from earth_view.worlds import crowd
from earth_view.worlds.commands import dispatch
from earth_view.worlds.replication import replica
from earth_view.worlds.replication.states import StatePacker
from sim.kinds.car.streets import street_of
from sim.traffic.network import LaneNetwork
from terrain.geodesy.frame import Frame, Position
from terrain.sampling.roadside import BAY, SIGN, Roadside
from terrain.sampling.sampler import Ground, ground_height
from tests.support.streams import GEOD, TICK, Client
from tests.support.waiting import until

EAST = math.pi / 2


@pytest.fixture
def pair(plain):
    ann = plain.view("drive", -100, -2, EAST)
    ann.traffic.set(density=15)
    bob = plain.earth.view(world=ann.invite("Ann"), **plain.sketch.at(-70, -2), heading=EAST)
    bob.set_mode("drive", vehicle="van")
    return ann, bob


VALUES = st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)
TEXTS = st.sampled_from(["", "true", 'a"1,2', "\\", '\\"-3e5', "é 7", None])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(TEXTS, st.lists(VALUES, min_size=2, max_size=3), VALUES), min_size=2, max_size=6))
def test_packed_states_keep_every_digit_and_any_text(states):
    packer, reader, last = StatePacker(), Reader(), None
    for text, values, value in states:
        state = {"status": {"street": text, "1": values, 'f"t': value}}
        packed = packer.pack(whole := to_json(state))
        assert (packed is not None) == (last == (last := (text, len(values))))
        reader.take(len(packed).to_bytes(2, "little") + packed if packed else whole.decode())
        assert repr(json.loads(reader.text)) == repr(json.loads(whole))


def test_with_bytes_to_spare_a_client_follows_players_and_traffic_to_within_two_pixels(pair, monkeypatch):
    ann, bob = pair
    monkeypatch.setitem(channels.BYTES_PER_SECOND, True, 1_000_000)
    client = Client(ann, monkeypatch)
    bob.control(throttle=0.5, steering=0.2)
    for _ in range(12):
        heard = client.check(0.4)
    van = bob.vehicle_status()
    assert len(heard) > 50 and van.speed > 3
    assert (
        heard[van.id][12]["throttle"] == 0.5 and heard[van.id][12].keys() == bob.report.scene["parts"].keys()
    )


def test_it_follows_changes_of_seat_region_traffic_and_time(plain, pair, monkeypatch):
    ann, bob = pair
    client, saved = Client(ann, monkeypatch), ann.snapshot()
    client.check(0.2)
    bob.set_mode("walk")
    assert "guest-1" in client.check(0.2)
    ann.traffic.set(density=3, limit=10, seed=5)
    assert 0 < sum(name.startswith("traffic") for name in client.check(0.6)) <= 10
    ann.set_mode("fly", **plain.sketch.at(8000, 8000), altitude=400)
    assert list(client.check(0.2)) == [ann.vehicle_status().id]
    ann.restore(saved)
    assert len(client.check(0.2)) > 50
    bob.close()
    assert all("guest-1" not in str(x) for x in client.check(0.2).values())


def test_a_parked_car_is_told_of_only_once_it_is_taken(plain, monkeypatch):
    view = plain.view("walk", 35, -255, EAST)
    client, car = Client(view, monkeypatch), next(x for x in view.vehicles.list() if x.parked)
    assert list(client.check()) == ["player"] and not client.reader.absent
    view.vehicles.board(car.id, force=True)
    assert list(client.check()) == [car.id] and client.reader.absent == {car.id}


def test_a_tight_budget_holds_and_goes_to_the_nearest(pair, monkeypatch):
    ann, bob = pair
    ann.traffic.set(density=50)
    ann.step(3)
    monkeypatch.setitem(channels.BYTES_PER_SECOND, True, budget := 11_000)
    client = Client(ann, monkeypatch)
    bob.control(throttle=0.2, steering=0.1)
    assert len(client.hear(1)) > 150
    client.messages.clear()
    van, own = client.hear(3)[bob.vehicle_status().id], bob.vehicle_status()
    assert 0.7 * budget < sum(len(x) + 56 for x in client.messages) / 3 < 1.1 * budget
    assert GEOD.inv(van[4], van[3], own.longitude, own.latitude)[2] < 0.3


def test_a_followed_player_comes_with_every_state(plain, pair, monkeypatch):
    ann, bob = pair
    bob.set_mode("orbit", near="player", follow=True)
    ann.control(throttle=1)
    client = Client(bob, monkeypatch)
    client.hear()
    slot = next(slot for slot, x in client.reader.occupants.items() if x[1] == ann.vehicle_status().id)
    for _ in range(20):
        status = ann.step(TICK)
        client.tick()
        assert client.reader.row(slot)[3:5] == approx([status.latitude, status.longitude], abs=6e-8)


def test_only_the_nearest_vehicles_are_told_of_but_all_players(plain, pair, monkeypatch):
    ann, bob = pair
    ann.traffic.set(density=0)
    bob.set_mode("drive", **plain.sketch.at(280, 0))
    cars = [ann.vehicles.spawn("sedan", **plain.sketch.at(east, 2)) for east in (-60, -30, 30, 60)]
    for module in (crowd, replica):
        monkeypatch.setattr(module, "MOST_DRAWN", 2)
    players = {x.vehicle_status().id for x in pair}
    assert Client(ann, monkeypatch).hear().keys() == {*cars[:2], *players}
    assert {row[0] for row in ann.crowd()["rows"]} == {cars[0], *players}


@pytest.mark.parametrize("is_compact", [False, True])
def test_a_still_world_says_nothing_and_a_slow_client_skips_states(pair, monkeypatch, is_compact):
    ann = pair[0]
    client = Client(ann, monkeypatch, is_compact=is_compact)
    client.hear(0.2)
    count = len(client.messages)
    client.hear()
    assert len(client.messages) == count
    ann.control(throttle=1)
    for _ in range(60):
        ann.step(TICK)
        client.channel.tell()
    assert len(client.subscriber.outbox) < 8
    client.hear()
    assert json.loads(client.reader.text)["status"]["time"] == ann.world.time
    assert is_compact == any(isinstance(x, bytes) for x in client.messages)


def test_real_time_worlds_share_their_ground_and_each_has_only_its_own_tiles(plain):
    (a, first), (b, second) = (plain.earth.place_data.new_terrain(is_shared=True) for _ in range(2))
    own, alone = plain.earth.place_data.new_terrain()
    near, far = (keys_around(Position(**plain.sketch.at(east, 0)), 1.0) for east in (0, 3000))
    second.load(far)
    for feed in (first, alone):
        feed.load(near)
    second.make_room()
    assert a.resident.arrays.triangles is b.resident.arrays.triangles
    assert (list(a.resident), list(b.resident)) == (near, far)
    frame = Frame(**plain.sketch.at(0, 0))
    found = [
        [
            ground_height(Ground(x.resident.arrays, frame.cell_fit, x.edges), east, 0.0, math.inf)
            for east in (0.0, 3000.0)
        ]
        for x in (a, b, own)
    ]
    np.testing.assert_equal(found[0], found[2])
    assert np.isfinite([[height for _, height in x] for x in found[:2]]).tolist() == [
        [True, False],
        [False, True],
    ]


def test_a_real_time_clock_runs_on_while_lanes_are_joined_and_its_recording_replays(plain, monkeypatch):
    may_join, join = threading.Event(), LaneNetwork.from_tiles
    live = plain.earth.create_view(ViewRequest(**plain.sketch.at(0, 0), traffic={"density": 0}))
    live.set_mode("drive")
    live.start_recording()
    monkeypatch.setattr(LaneNetwork, "from_tiles", lambda *x: (not x[0] or may_join.wait(60)) and join(*x))
    live.traffic.set(density=10)
    while live.world.time < 2:
        live.world.catch_up(0.1)
    assert not live.traffic.cars()
    may_join.set()
    until(lambda: live.world.catch_up(0.1) and live.traffic.cars())
    live.world.catch_up(2.0)
    recording, again = live.stop_recording(), plain.earth.view()
    again.step(again.replay(recording))
    assert again.traffic.cars() == live.traffic.cars()


def test_a_cars_street_is_the_one_that_a_search_of_the_whole_tile_finds(plain):
    rng, signs = np.random.default_rng(0), np.zeros(400, SIGN)
    car = plain.view("drive", 0, 0, EAST).world.commons.players["player"].person.body
    signs["x"], signs["y"] = rng.uniform(0, 1200, (2, 400)) + np.array([[0], [8e6]])
    signs["east"], signs["north"] = rng.normal(0, 80, (2, 400))
    signs["half_width"], signs["name"] = rng.uniform(1, 12, 400), np.arange(400)
    roadside = Roadside(np.zeros(0, BAY), signs, np.arange(400).astype(str))
    points = [np.array([along, 8e6 + along]) for along in np.arange(0.0, 1200.0, 3.0)]
    whole = [roadside.street_at(point, 0.0, 1.0) for point in points]
    assert [street_of(car, roadside, point, 0.0, 1.0) for point in points] == whole and len(set(whole)) > 20


def test_no_half_made_state_is_sent_between_a_restore_and_its_report(pair, monkeypatch):
    ann, saved = pair[0], pair[0].snapshot()
    client, settle = Client(ann, monkeypatch, is_compact=False), dispatch._settle
    client.tick()

    def tell_first(*arguments, **options):
        client.channel.tell()
        settle(*arguments, **options)

    monkeypatch.setattr(dispatch, "_settle", tell_first)
    ann.restore(saved)
    client.tick()
    states = [x for x in map(json.loads, client.messages) if "status" in x]
    assert len(states) > 1 and all("velocity" in x for x in states)
