"""What one client does, or leaves undone, holds up no other."""

import contextvars
import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import numpy as np
import psutil
import pytest
import shapely
from websockets.sync.client import connect

from earth_view import Earth, RefusedError, create_app
from earth_view.api import solvers
from earth_view.catalogue import core_catalogue
from earth_view.runtime import callers
from earth_view.service.clock import Clock
from earth_view.tiles.place_data import PlaceData
from sim.warming import Solver
from tests.support.places import Sketch, line
from tests.support.server import Server
from tests.support.waiting import until

TOKEN = "a-long-enough-token"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}
HOUR = b'{"seconds": 3600}'


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    sketch = Sketch(tmp_path_factory.mktemp("town"))
    sketch.write_dem(25.0, bounds=(-9000, -9000, 9000, 9000), pixel=300)
    for at in range(-200, 201, 100):
        sketch.way([(x, at) for x in range(-200, 201, 100)], highway="secondary")
        sketch.way([(at, y) for y in range(-200, 201, 100)], highway="secondary")
    sketch.way(line((200, 0), (3000, 0)), highway="secondary")
    sketch.write_osm()
    return sketch


@pytest.fixture(scope="module")
def server(town, cache):
    server = Server(town.folder, cache, "--token", TOKEN)
    yield server
    server.stop()


@pytest.fixture
def http(server):
    with httpx.Client(base_url=f"{server.wait_for_url()}/api", headers=SIGNED, timeout=60) as http:
        yield http


def new_view(http, town, **settings):
    path = "views/" + http.post("views", json={**town.at(0, 0), **settings}).raise_for_status().json()["id"]
    http.post(f"{path}/mode", json={"mode": "drive"}).raise_for_status()
    return path


def begin(http, request, body, *, length=None, token=TOKEN):
    """A request on a socket of its own, whose reply is not awaited."""
    link = socket.create_connection(("127.0.0.1", urlsplit(str(http.base_url)).port), 60)
    head = f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    link.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
    return link


def test_a_long_step_and_its_retries_stall_nobody_and_end_with_their_client(http, town):
    view = new_view(http, town, clock="manual", traffic={"density": 30})
    with ExitStack() as stack:
        for _ in range(80):
            stack.enter_context(begin(http, f"POST /api/{view}/step", HOUR))
        assert http.get("health").is_success and http.get(f"{view}/vehicleStatus").json()["time"] == 0
        assert (
            http.post(f"{new_view(http, town, clock='manual')}/step", json={"seconds": 1}).json()["time"] == 1
        )
    assert http.post(f"{view}/step", json={"seconds": 1}).json()["time"] < 3600


def test_so_does_it_when_its_view_is_deleted(http, town):
    view = new_view(http, town, clock="manual", traffic={"density": 30})
    with begin(http, f"POST /api/{view}/step", HOUR) as link:
        time.sleep(0.5)
        http.delete(view).raise_for_status()
        # A 404, if a busy machine had not begun the step yet.
        assert link.recv(99).split()[1] in (b"409", b"404")


def test_a_stranger_is_refused_before_the_body_has_come(http):
    with begin(http, "PUT /api/stamps/snapshot", b"{", length=60 * 2**20, token="wrong") as link:
        link.settimeout(30)
        assert link.recv(99).startswith(b"HTTP/1.1 401")


def test_a_stream_that_drops_lets_go_of_its_controls_and_logs_nothing(server, http, town):
    view = new_view(http, town)
    url = f"ws{str(http.base_url)[4:]}{view}/stream?token={TOKEN}"

    def controls():
        return http.patch(f"{view}/controls", json={}).json()

    with connect(url) as driver:
        driver.send(json.dumps({"throttle": 1, "steering": 0.5}))
        until(lambda: controls()["throttle"] == 1)
        for _ in range(30):
            with connect(url) as onlooker:
                onlooker.recv()
        assert controls()["throttle"] == 1
        driver.socket.shutdown(socket.SHUT_RDWR)
    until(lambda: controls() == {"throttle": 0, "steering": 0, "brake": False})
    http.delete(view)
    assert "Traceback" not in server.output


def test_a_wide_batch_lets_others_by_and_is_dropped_when_given_up(town, tmp_path):
    has_gone = threading.Event()
    east, north = np.random.default_rng(0).uniform(-8900, 0, (2, 5000))

    def batch():
        callers.caller_has_gone.set(has_gone)
        earth.ground_height(**town.at(east, north))

    with Earth.open(town.folder, cache=tmp_path, workers=1) as earth, ThreadPoolExecutor(1) as pool:
        running = pool.submit(batch)
        until(lambda: earth.place_data.queries._feed._pending)
        assert earth.ground_height(**town.at(5000, 5000)) == 25 and not running.done()
        has_gone.set()
        with pytest.raises(RefusedError, match="given up"):
            running.result()


def test_workers_end_with_a_script_that_is_killed(town, cache):
    script = "import sys, earth_view; earth = earth_view.Earth.open(sys.argv[1], cache=sys.argv[2]);"
    script += "print(earth.nearest_lane(latitude=47, longitude=8), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, town.folder, cache], **pipes) as process:
        process.stdout.readline()
        children = psutil.Process(process.pid).children()
        process.kill()

    def is_alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert children
    until(lambda: not any(map(is_alive, children)))


class Burden:
    """A real-time view whose every step takes 30 ms of a core, or none."""

    clock, is_asleep, cost = "realtime", False, 0.03

    def __init__(self, name):
        self.id, self.threads, self.is_held, self.go_on = name, [], False, threading.Event()
        self.commons = SimpleNamespace(is_shared=False, clock_cost=0.0)

    def catch_up(self, seconds, reports):
        self.threads.append(threading.current_thread().name)
        self.commons.clock_cost += self.cost
        return not self.is_held or self.go_on.wait(60)


def test_a_heavy_view_leaves_the_common_clock_and_holds_up_nobody():
    clock, heavy, light = Clock(solvers.Solvers(), print), Burden("heavy"), Burden("light")
    light.cost = 0
    for view in (heavy, light):
        clock.run(view)
    until(lambda: heavy.threads and light.threads and heavy.threads[-1] != light.threads[-1])
    heavy.is_held, turns, ticks = True, len(heavy.threads), len(light.threads)
    until(lambda: len(light.threads) > ticks + 30)
    assert len(heavy.threads) <= turns + 1
    heavy.go_on.set()
    for view in (heavy, light):
        clock.stop(view.id)


def test_the_service_answers_and_orbits_while_the_solvers_are_prepared(town, cache, monkeypatch):
    may_finish = threading.Event()
    monkeypatch.setattr(solvers, "is_yet_to_keep", lambda _: False)
    monkeypatch.setitem(solvers.SOLVERS, "car", Solver(lambda _: may_finish.wait(), None))
    with Earth.open(town.folder, cache=cache, workers=1) as earth, ThreadPoolExecutor() as pool:
        earth.warm_up()
        app = create_app(earth)
        http = app.test_client()
        view = f"/api/views/{http.post('/api/views', json={}).json['id']}"
        drive = pool.submit(app.test_client().post, f"{view}/mode", json={"mode": "drive"})
        orbit = http.post(f"{view}/mode", json={"mode": "orbit"}).json
        seen = http.get("/api/health").json["preparing"], orbit["time"], drive.done()
        may_finish.set()
        assert seen == (True, 0, False) and drive.result().json["kind"] == "car"
        until(lambda: http.get(f"{view}/vehicleStatus").json["time"] > 0)
        until(lambda: not http.get("/api/health").json["preparing"])
        http.delete(view)


def test_driving_does_not_wait_for_the_aircraft_and_a_mode_brings_its_solver_forward(monkeypatch):
    order, may_go_on = [], threading.Semaphore(0)

    def solver(name):
        return Solver(lambda _: (order.append(name), may_go_on.acquire()), None)

    monkeypatch.setattr(solvers, "SOLVERS", {name: solver(name) for name in solvers.SOLVERS})
    compiler = solvers.Solvers()
    compiler.prepare(core_catalogue(), lambda: False)
    may_go_on.release(2)
    compiler.wait("car")
    until(lambda: len(order) == 3)
    assert compiler.can_step and compiler.are_preparing and "aircraft" not in order
    assert not compiler.is_ready("traffic")
    with ThreadPoolExecutor() as pool:
        flying = pool.submit(compiler.wait, "aircraft")
        until(lambda: len(order) == 4)
        assert order[-1] == "aircraft" and not flying.done()
        may_go_on.release(len(solvers.SOLVERS))
    until(lambda: not compiler.are_preparing)


def test_a_tile_whose_client_has_gone_is_not_built():
    cancelled, has_gone = [], threading.Event()
    supply = SimpleNamespace(
        zooms=lambda _: range(16),
        cached=lambda *_: None,
        submit=lambda *_: Future(),
        cancel=cancelled.append,
    )
    has_gone.set()
    context = contextvars.copy_context()
    context.run(callers.caller_has_gone.set, has_gone)
    with pytest.raises(RefusedError, match="given up"):
        context.run(PlaceData("", shapely.box(0, 0, 1, 1), supply).tile, "mesh", (1, 0, 0))
    assert len(cancelled) == 1
