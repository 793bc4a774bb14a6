"""A real public service, on which one visitor takes all that is to be had."""

import json
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import earth_view
from tests.support.server import Server
from tests.support.waiting import until

pytestmark = pytest.mark.long

ORIGIN, MANUAL = "https://school.example", {"clock": "manual"}


@pytest.fixture(scope="module")
def url(valley, cache):
    server = Server(valley.folder, cache, "--public", "--allow-origin", ORIGIN, "--quota", "cpu=2")
    yield server.wait_for_url()
    server.stop()


def key_of(name):
    return name.ljust(16, "-")


def visitor(url, name):
    return httpx.Client(base_url=f"{url}/api", headers={"X-Visitor-Key": key_of(name)}, timeout=120)


def new_view(http, **settings):
    path = "views/" + http.post("views", json=settings).raise_for_status().json()["id"]
    http.post(f"{path}/mode", json={"mode": "drive"}).raise_for_status()
    return path


def begin(url, name, request, body, length=None):
    """A request on a socket of its own, whose reply is not awaited."""
    link = socket.create_connection(("127.0.0.1", urlsplit(url).port), 120)
    head = f"{request} HTTP/1.1\r\nHost: localhost\r\nX-Visitor-Key: {key_of(name)}\r\n"
    link.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
    return link


def stream_of(url, view):
    return connect(f"{url.replace('http', 'ws')}/api/{view}/stream", open_timeout=60)


def test_one_who_takes_all_is_stopped_and_the_others_at_that_address_get_what_they_would_have(url):
    def drive(name):
        with visitor(url, name) as http:
            view = new_view(http, **MANUAL)
            http.patch(f"{view}/controls", json={"throttle": 1}).raise_for_status()
            return [
                http.post(f"{view}/step", json={"seconds": 0.5}).raise_for_status().json() for _ in range(4)
            ]

    alone = drive("before")
    with visitor(url, "hog") as hog, ExitStack() as stack:
        views = [new_view(hog, **MANUAL) for _ in range(10)]
        assert hog.post("views").status_code == 429
        hour = b'{"seconds": 3600}'
        links = [stack.enter_context(begin(url, "hog", f"POST /api/{x}/step", hour)) for x in 10 * views]
        assert drive("meanwhile") == alone
        statuses = [link.recv(99).split()[1] for link in links]
        assert {*statuses} <= {b"200", b"429"} and statuses.count(b"429") > 90
        until(lambda: hog.post(f"{views[0]}/step", content=hour).status_code == 429)
        # It is refused before its body has come, and so has taken no thread.
        with begin(url, "hog", f"PUT /api/{views[0]}/snapshot", b"{", length=2**23) as link:
            assert link.recv(99).startswith(b"HTTP/1.1 429")
        reply = hog.get(views[0], headers={"Origin": ORIGIN})
        assert reply.json()["detail"].startswith("cpu:") and 0 < int(reply.headers["Retry-After"]) < 200
        assert reply.headers["Access-Control-Allow-Origin"] == ORIGIN
        with stream_of(url, views[0]) as stream:
            stream.send("ping")
            while "problem" not in (message := json.loads(stream.recv(60))):
                pass
            assert message["problem"]["status"] == 429
        with pytest.raises(earth_view.QuotaError, match="cpu") as caught:
            earth_view.join(url, world="any", key=key_of("hog"))
        assert caught.value.retry_after > 0 and hog.delete(views[0]).status_code == 204
        assert drive("after") == alone


def test_a_view_has_few_streams(url):
    with visitor(url, "ann") as http, ExitStack() as stack:
        view = new_view(http, **MANUAL)
        streams = [stack.enter_context(stream_of(url, view)) for _ in range(5)]
        assert all(stream.recv(60) for stream in streams[:4])
        with pytest.raises(ConnectionClosed, match="4429"):
            streams[4].recv(60)
