"""Two processes behind a real nginx, with the commands and the configuration of docs/deployment.md."""

import json
import os
import re
import shlex
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import earth_view
from benchmarks.browser import find_nginx
from tests.support.server import Server
from tests.support.waiting import until

pytestmark = pytest.mark.long

MANUAL = (Path(__file__).parents[2] / "docs/deployment.md").read_text("utf-8")
COMMANDS, CONFIGURATION = re.search(
    r"## Several processes behind nginx.*?```sh\n(.*?)```.*?```nginx\n(.*?)```", MANUAL, re.DOTALL
).groups()
QUIET = {"traffic": {"density": 0}}


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/api/health").is_success


@pytest.fixture(scope="module")
def site(valley, cache, tmp_path_factory):
    """Only the ports and the place differ from the manual's."""
    if not (nginx := find_nginx()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs nginx")
    folder, ports = (
        tmp_path_factory.mktemp("nginx"),
        dict(zip(("8000", "8001", "8002"), free_ports(3), strict=True)),
    )

    def here(text):
        text = text.replace("listen 8000", "listen 127.0.0.1:8000")
        return re.sub(r"\b800[012]\b", lambda x: str(ports[x[0]]), text)

    paths = "".join(f"{x}_temp_path {x}; " for x in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {paths}\n{here(CONFIGURATION)}}}"
    )
    with ExitStack() as stack:

        def start(number):
            options = shlex.split(here(COMMANDS).splitlines()[number])[3:]
            server = Server(valley.folder, cache, *options, "--data", str(folder / "data"), "--workers", "1")
            stack.callback(server.stop)
            return server

        servers = [start(0), start(1)]
        urls = [server.wait_for_url() for server in servers]
        proxy = stack.enter_context(subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf"]))
        stack.callback(proxy.terminate)
        url = f"http://127.0.0.1:{ports['8000']}"
        until(lambda: proxy.poll() is not None or answers(url))
        assert proxy.poll() is None
        yield SimpleNamespace(url=url, urls=urls, servers=servers, start=start)


def visitor(url, name, source="127.0.0.1", **headers):
    """From one of this machine's loopback addresses."""
    headers["X-Visitor-Key"] = name.ljust(16, "-")
    transport = httpx.HTTPTransport(local_address=source)
    return httpx.Client(base_url=f"{url}/api", headers=headers, timeout=120, transport=transport)


def made(http, path, body):
    return http.post(path, json=body).raise_for_status().json()["id"]


def one_on_each(make):
    """The id from the first process, and then that from the second."""
    ids = {x.startswith("b."): x for x in (make() for _ in range(4))}
    return ids[False], ids[True]


def stream_of(url, view):
    return connect(f"{url.replace('http', 'ws')}/api/views/{view}/stream", open_timeout=60)


def next_with(stream, key):
    while key not in (message := json.loads(stream.recv(60))):
        pass
    return message[key]


def test_all_of_a_worlds_requests_reach_its_process(site):
    with visitor(site.url, "teacher") as teacher:
        worlds = one_on_each(lambda: made(teacher, "worlds", QUIET))
        views = one_on_each(lambda: made(teacher, "views", QUIET))
        invited = [made(teacher, f"views/{view}/world", {}) for view in views]
        for number, (world, before) in enumerate(zip((*worlds, *invited), (0, 0, 1, 1), strict=True)):
            # They take turns, so half of these first reach the wrong process.
            with visitor(site.url, f"pupil-{number}") as pupil:
                seats = [made(pupil, "views", {"world": world, "name": name}) for name in "ABCD"]
            assert [x["name"] for x in teacher.get(f"worlds/{world}").json()["players"]][before:] == [*"ABCD"]
            with stream_of(site.url, seats[0]) as stream:
                assert next_with(stream, "world")["id"] == world
            # The other shares the data folder, and still does not run it too.
            other = site.urls[not world.startswith("b.")]
            for path in (f"worlds/{world}", f"views/{seats[0]}"):
                assert httpx.get(f"{other}/api/{path}").status_code == 404
        for world in ("unknown", "b.unknown", "c.unknown"):
            for _ in range(2):
                reply = teacher.post("views", json={"world": world})
                assert reply.status_code == 404 and "no world has this id" in reply.json()["detail"]


def test_both_show_a_stamp_and_know_its_owner(site, valley):
    with visitor(site.url, "ann") as ann:
        stamp = made(ann, "stamps", {"type": "van", **valley.at(0, 50)})
    for url in site.urls:
        with visitor(url, "ann") as ann, visitor(url, "bob") as bob:
            assert [x.get(f"stamps/{stamp}").json()["isOwn"] for x in (ann, bob)] == [True, False]


def test_only_the_proxy_can_say_where_a_visitor_is(site, valley):
    def stamps_at(url, source, **headers):
        with visitor(url, "looker", source, **headers) as http:
            return http.get("quota").json()["address"]["stamps"]["used"]

    with visitor(site.url, "eve", "127.0.0.2") as eve:
        made(eve, "stamps", {"type": "van", **valley.at(0, 80)})
    for url in (site.url, *site.urls):
        assert stamps_at(url, "127.0.0.2", **{"X-Forwarded-For": "127.0.0.3"}) == 1
        assert stamps_at(url, "127.0.0.3", **{"X-Forwarded-For": "127.0.0.2"}) == 0


def test_a_killed_process_takes_only_its_own_worlds_and_brings_them_back(site):
    with visitor(site.url, "host") as host:
        worlds = one_on_each(lambda: made(host, "worlds", QUIET))
        first, second = (earth_view.join(site.url, world=x, name="Robot") for x in worlds)
        with first, second:
            before = second.set_mode("drive", vehicle="van")
            # A join is saved before it is answered, and the van with it.
            guest = made(host, "views", {"world": worlds[1]})
            with stream_of(site.url, guest) as stream, pytest.raises(ConnectionClosed):
                site.servers[1].process.kill()
                next_with(stream, "the end")
            site.servers[1].process.wait()
            with pytest.raises(earth_view.UnavailableError):
                second.vehicle_status()
            assert first.set_mode("drive").kind == "car"
            assert not any(made(host, "views", QUIET).startswith("b.") for _ in range(2))
            made(host, "views", {"world": worlds[0]})
            site.start(1).wait_for_url()
            after = second.vehicle_status()
            assert (after.id, after.type) == (before.id, "van")
            assert (after.latitude, after.longitude) == pytest.approx(
                (before.latitude, before.longitude), abs=1e-5
            )
            with stream_of(site.url, guest) as stream:
                assert len(next_with(stream, "world")["players"]) == 2
            assert made(host, "views", {"world": worlds[1]}).startswith("b.")
