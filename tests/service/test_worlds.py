"""Shared worlds over HTTP, and worlds that outlast the service."""

import asyncio
import gc
import json
import sqlite3
import stat
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest
from pytest import approx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from earth_view import Earth, create_app
from earth_view.service import keeping, views
from earth_view.service.app import VIEWS_EXTENSION
from earth_view.service.stream import Streams
from tests.support.server import Server
from tests.support.waiting import until

MANUAL, QUIET = {"clock": "manual"}, {"traffic": {"density": 0}}


@pytest.fixture
def start(valley, cache, tmp_path, monkeypatch):
    """`with start() as http` is one run of a service. All runs have one data folder."""
    monkeypatch.setattr(views, "_ROUND", 0.02)

    @contextmanager
    def run(folder=valley.folder):
        with Earth.open(folder, cache=cache, workers=1, data=tmp_path) as earth:
            app = create_app(earth)
            try:
                yield app.test_client()
            finally:
                app.extensions[VIEWS_EXTENSION].close()

    return run


def joined(http, world, name, mode="drive"):
    view = http.post("/api/views", json={"world": world.rpartition("/")[2], "name": name}).headers["Location"]
    assert http.post(f"{view}/mode", json={"mode": mode}).status_code == 200
    return view


def classroom(http, **options):
    world = http.post("/api/worlds", json=options).headers["Location"]
    return world, joined(http, world, "Ann"), joined(http, world, "Bob")


def next_with(stream, key):
    while key not in (message := json.loads(stream.recv(60))):
        pass
    return message[key]


def test_a_world_lists_its_players_and_gives_away_no_view(earth):
    http = create_app(earth).test_client()
    world, ann, bob = classroom(http, **MANUAL)
    http.patch(f"{bob}/controls", json={"throttle": 1})
    found, status = (
        http.post(f"{world}/step", json={"seconds": 2}).json,
        http.get(f"{bob}/vehicleStatus").json,
    )
    assert found == http.get(world).json and found["time"] == status["time"] == 2 and status["speed"] > 2
    fields = "kind", "type", "latitude", "longitude", "altitude"
    assert found["players"][1].items() >= {"name": "Bob", **{x: status[x] for x in fields}}.items()
    reads = [
        x for x in http.application.url_map.iter_rules() if "GET" in x.methods and x.arguments == {"view_id"}
    ]
    replies = [http.get(x.rule.replace("/api/views/<view_id>", bob)).data for x in reads]
    assert len(replies) > 10 and ann.rpartition("/")[2].encode() not in b"".join(
        [*replies, http.get(world).data]
    )


def test_only_the_maker_pauses_sends_away_and_deletes(earth):
    http = create_app(earth).test_client()
    world, ann, bob = classroom(http, **QUIET)
    for line, body in (
        ("PATCH ", {"paused": True}),
        ("PATCH /world", {"timeOfDay": 3}),
        ("PATCH /conditions", {"wind": [1, 1]}),
        ("DELETE /players/guest-1", {}),
        ("DELETE /world", {}),
    ):
        method, path = line.split(" ")
        refused = http.open(bob + path, method=method, json=body)
        assert refused.status_code == 409 and "only the maker" in refused.json["detail"]
    assert http.post(f"{world}/step", json={"seconds": 1}).status_code == 409
    assert http.patch(ann, json={"paused": True}).json["paused"] and http.get(bob).json["paused"]
    assert http.delete(f"{ann}/players/guest-1").status_code == 204
    assert [http.get(x).status_code for x in (bob, ann)] == [404, 200]
    assert http.delete(f"{ann}/world").status_code == 204
    assert [http.get(x).status_code for x in (world, ann)] == [404, 404]


def test_a_private_world_is_found_only_after_an_invitation(earth):
    app = create_app(earth)
    http = app.test_client()
    view = http.post("/api/views", json=MANUAL).json
    hidden = app.extensions[VIEWS_EXTENSION].get(view["id"]).world.id
    for name in (hidden, view["id"], "", "\ud800", "é"):
        assert http.post("/api/views", json={"world": name}).status_code in (404, 422)
    assert view["world"] is None and http.post(f"/api/views/{view['id']}/world").json["id"] == hidden
    assert http.post("/api/views", json={"world": hidden}).json["player"] == "guest-1"


def test_worlds_are_back_bit_for_bit_with_the_same_ids(start, valley, tmp_path):
    with start() as http:
        world, ann, bob = classroom(http, **MANUAL, traffic={"density": 8})
        alone = http.post("/api/views", json=MANUAL).location
        http.post(f"{alone}/mode", json={"mode": "boat", **valley.at(0, -700)})
        http.post(f"{bob}/mode", json={"mode": "drive", **valley.at(7500, 0)})
        http.patch(f"{bob}/controls", json={"throttle": 0.5})
        http.patch(f"{ann}/world", json={"timeOfDay": "2030-06-21T20:00:00Z", "isOpen": False})
        http.post(f"{world}/step", json={"seconds": 2})
        paths = world, ann, bob, alone, *(f"{x}/snapshot" for x in (ann, bob, alone))
        before = [http.get(path).json for path in paths]
    with start() as http:
        assert [http.get(path).json for path in paths] == before
        assert http.post(f"{bob}/step", json={"seconds": 1}).json["speed"] > 2
        assert http.delete(f"{ann}/vehicles/car-1").status_code == 204
        assert http.delete(f"{ann}/world").status_code == http.delete(alone).status_code == 204
    with start() as http:
        assert {http.get(path).status_code for path in paths} == {404}
    assert stat.S_IMODE((tmp_path / "worlds.sqlite").stat().st_mode) == 0o600


def test_an_empty_world_stops_leaves_the_memory_and_wakes_as_it_stood(start, monkeypatch):
    with start() as http:
        world, ann, bob = classroom(http)
        http.patch(f"{bob}/controls", json={"throttle": 0.3})
        until(lambda: http.get(f"{bob}/vehicleStatus").json["speed"] > 1)
        service = http.application.extensions[VIEWS_EXTENSION]
        commons = weakref.ref(service.world(world.rpartition("/")[2]).commons)
        http.patch(bob, json={"away": True})
        with monkeypatch.context() as patch:
            patch.setitem(views.IDLE_LIMITS, "present", 0.0)
            until(lambda: not service.clock.is_ticking)
        asleep = http.get(world).json
        assert [x["away"] for x in asleep["players"]] == [True, True]
        with monkeypatch.context() as patch:
            patch.setitem(views.IDLE_LIMITS, "asleep", 0.0)
            until(lambda: (gc.collect(), commons() is None)[1])
        assert http.get(world).json == asleep and http.get(ann).json["away"] and not service.clock.is_ticking
        assert http.get(f"{bob}/vehicleStatus").json["speed"] > 1
        until(lambda: http.get(world).json["time"] > asleep["time"])
        assert [x["away"] for x in http.get(world).json["players"]] == [True, False]


def test_a_world_expires(start, monkeypatch, tmp_path):
    with start() as http:
        lasting = classroom(http, **MANUAL)[0]
        monkeypatch.setitem(keeping.KEPT_FOR, True, -1.0)
        world, ann, _ = classroom(http, **MANUAL)
        http.get(lasting)
        monkeypatch.setattr(http.application.extensions[VIEWS_EXTENSION], "_worlds", {})
    with start() as http:
        assert [http.get(x).status_code for x in (world, ann, lasting)] == [404, 404, 200]
    with closing(sqlite3.connect(tmp_path / "worlds.sqlite")) as database:
        assert [len(database.execute(f"SELECT * FROM {x}").fetchall()) for x in ("worlds", "seats")] == [1, 2]


def test_a_world_of_another_place_is_refused_and_stays(start):
    with start() as http:
        world = classroom(http, **MANUAL)[0]
    with start("practice") as http:
        refused = http.get(world)
        assert refused.status_code == 409 and "another place" in refused.json["detail"]
    with start() as http:
        assert len(http.get(world).json["players"]) == 2


def test_a_data_folder_that_fails_stops_no_private_view_and_promises_no_world(start, tmp_path, caplog):
    (tmp_path / "worlds.sqlite").write_text("This is no database. " * 10)
    with start() as http:
        view = http.post("/api/views", json=MANUAL).location
        assert http.post(f"{view}/mode", json={"mode": "drive"}).json["kind"] == "car"
        for refused in (http.post("/api/worlds"), http.post(f"{view}/world")):
            assert refused.status_code == 500 and "cannot keep worlds" in refused.json["detail"]
        assert http.get(view).json["world"] is None and http.delete(view).status_code == 204
    assert caplog.text.count("Worlds may not outlast this run") == 1


def test_a_world_that_cannot_be_saved_troubles_no_other_and_leaves_the_memory(start, monkeypatch, caplog):
    with start() as http, monkeypatch.context() as patch:
        broken, sound = (classroom(http, **MANUAL)[0] for _ in range(2))
        service, save = http.application.extensions[VIEWS_EXTENSION], keeping.save_shared
        patch.setattr(keeping, "save_shared", lambda x: 1 / 0 if broken.endswith(x.id) else save(x))
        assert http.post(f"{broken}/step", json={"seconds": 1}).json["time"] == 1
        with monkeypatch.context() as idle:
            idle.setitem(views.IDLE_LIMITS, "still", 0.0)
            until(lambda: not service._worlds)
        for world in (broken, sound):
            assert http.post(f"{world}/step", json={"seconds": 2}).json["time"] == 2
        service.close()
    with start() as http:
        assert [http.get(x).json["time"] for x in (broken, sound)] == [0, 2]
    assert "A world could not be kept" in caplog.text


def test_a_save_that_waits_for_a_long_step_holds_up_no_other(start, monkeypatch):
    monkeypatch.setattr(keeping, "_PERIOD", (0.0, 0.0))
    with start() as http:
        service = http.application.extensions[VIEWS_EXTENSION]
        (_, ann, _), (_, bob, _) = (classroom(http, **MANUAL) for _ in range(2))
        busy, other = service._worlds.values()
        with busy.saving, busy.world.commons.lock:
            for view, wind in ((ann, 1), (bob, 2), (bob, 3)):
                http.patch(f"{view}/conditions", json={"wind": [wind, 0]})
                until(lambda: other.saved_as == other.mark)
            assert busy.saved_as != busy.mark


def test_a_manual_world_that_is_never_free_is_saved_by_whoever_steps_it(start, monkeypatch):
    monkeypatch.setattr(views.Views, "_look_after", lambda *_: None)
    with start() as http:
        world, ann, _ = classroom(http, **MANUAL)
        (entry,) = http.application.extensions[VIEWS_EXTENSION]._worlds.values()
        for path in (world, ann):
            entry.next_save = 0.0
            assert http.post(f"{path}/step", json={"seconds": 1}).status_code == 200
            assert entry.saved_as == entry.mark


def test_a_world_that_is_deleted_during_a_join_does_not_run_on(start, monkeypatch):
    with start() as http:
        world, seat = http.post("/api/worlds", json=QUIET).location, views.seat_player
        service = http.application.extensions[VIEWS_EXTENSION]

        def meanwhile(commons, *args, **more):
            service.discard(commons.id, views.ANYONE)
            return seat(commons, *args, **more)

        monkeypatch.setattr(views, "seat_player", meanwhile)
        body = {"world": world.rpartition("/")[2]}
        assert [http.post("/api/views", json=body).status_code for _ in range(2)] == [503, 404]
        assert not service.clock.is_ticking


def test_a_stream_is_told_to_come_again_while_its_world_is_kept(start, monkeypatch):
    monkeypatch.setattr("earth_view.service.stream.is_admitted", lambda *_: True)
    with start() as http:
        service, ann = http.application.extensions[VIEWS_EXTENSION], classroom(http, **MANUAL)[1]

        def close_code(meanwhile):
            sent, events = [], [lambda: None, meanwhile]

            async def receive():
                events.pop(0)()
                return {"type": "websocket.receive", "text": "{}"}

            async def send(message):
                sent.append(message)

            scope = {"path": f"{ann}/stream", "query_string": b""}
            # Playwright may be running a loop on this thread.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, Streams(service, None).serve(scope, receive, send)).result()
            return sent[-1]["code"]

        assert close_code(lambda: service._note_failure(*service._worlds)) == 1013
        with monkeypatch.context() as patch:
            patch.setattr(views, "MOST_VIEWS", 0)
            assert close_code(None) == 1013
        assert close_code(lambda: http.delete(ann)) == 4404


def test_a_page_that_comes_back_as_it_is_seen_off_is_present(start, monkeypatch):
    with start() as http:
        service, ann = http.application.extensions[VIEWS_EXTENSION], classroom(http, **QUIET)[1]
        view, streams = service.get(ann.rpartition("/")[2]), Streams(service, None)
        set_away = view.set_away

        def meanwhile(is_away):
            streams._open[view.id] = 1
            set_away(is_away)

        monkeypatch.setattr(view, "set_away", meanwhile)
        streams._see_off(view.id, has_steered=False)
        assert streams._open[view.id] and not http.get(ann).json["away"]


def test_many_who_join_at_once_are_all_kept(start):
    with start() as http:
        world, names = http.post("/api/worlds", json=QUIET).location, [f"Pupil {x}" for x in range(12)]
        seats = {}
        clients = {name: http.application.test_client() for name in names}
        threads = [
            threading.Thread(target=lambda x=x: seats.update({x: joined(clients[x], world, x)}))
            for x in names
        ]
        for act in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                act(thread)
    with start() as http:
        assert {name: http.get(view).json["name"] for name, view in seats.items()} == {x: x for x in names}
        assert sum(x["isMaker"] for x in http.get(world).json["players"]) == 1


def test_a_killed_service_has_its_worlds_again_and_streams_tell_who_is_there(valley, cache, tmp_path):
    def serving(stack):
        server = Server(valley.folder, cache, "--data", str(tmp_path))
        stack.callback(server.process.wait)
        stack.callback(server.process.kill)
        http = stack.enter_context(httpx.Client(base_url=server.wait_for_url(), timeout=60))
        return http, lambda view: connect(
            f"ws://{http.base_url.netloc.decode()}{view}/stream", max_queue=None
        )

    def kept():
        with closing(sqlite3.connect(tmp_path / "worlds.sqlite")) as database:
            return database.execute("SELECT state FROM worlds").fetchall()

    with ExitStack() as stack:
        http, _ = serving(stack)
        world, ann, bob = classroom(http, **QUIET)
        first = kept()
        until(lambda: kept() != first)
        car, eve = http.get(f"{bob}/vehicleStatus").json(), joined(http, world, "Eve", "orbit")
    with ExitStack() as stack:
        http, stream_of = serving(stack)
        assert [x["name"] for x in http.get(world).json()["players"]] == ["Ann", "Bob", "Eve"]
        own = stack.enter_context(stream_of(ann))

        def wait_for_presence(*wanted):
            while tuple(not x["away"] for x in next_with(own, "world")["players"]) != wanted:
                pass

        with stream_of(bob) as stream:
            back = next_with(stream, "status")
            assert (back["id"], back["latitude"]) == (car["id"], approx(car["latitude"], abs=1e-7))
            wait_for_presence(True, True, False)
        wait_for_presence(True, False, False)
        with stream_of(eve) as stream, pytest.raises(ConnectionClosed, match="4404"):
            next_with(stream, "status")
            http.delete(f"{ann}/players/guest-2")
            next_with(stream, "nothing")
