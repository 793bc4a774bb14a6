"""Bad input, limits, and clients that are slow or gone."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.soak.compact import Reader
from earth_view import create_app
from earth_view.service import views

MANUAL = {"clock": "manual"}


@pytest.fixture
def http(serve, valley):
    with httpx.Client(base_url=serve(valley.folder), timeout=60) as client:
        yield client


def driving(http, **options):
    view = http.post("/api/views", json=options).headers["Location"]
    http.post(f"{view}/mode", json={"mode": "drive"}).raise_for_status()
    return view


def stream_of(http, view):
    return connect(f"ws://{http.base_url.netloc.decode()}{view}/stream", max_queue=None)


def next_with(stream, key):
    while key not in (message := json.loads(stream.recv(60))):
        pass
    return message[key]


@pytest.mark.parametrize(
    ("request_line", "body", "named"),
    [
        ("PATCH {view}/controls", '{"steering": 1, "throttle": NaN}', "throttle"),
        ("PATCH {view}/controls", '{"throttle": 1e999}', "throttle"),
        ("PATCH {view}/controls", '{"throttle": "1"}', "throttle"),
        ("PATCH {view}/controls", '{"throttle": 1, "turbo": 1}', "turbo: unknown field"),
        ("PATCH {view}/controls", '{"throttle": 1', "body: Invalid JSON"),
        ("PATCH {view}/conditions", '{"wind": [Infinity, 0]}', "wind.0"),
        ("PATCH {view}/conditions", '{"water": ' + "[" * 5000, "recursion limit"),
        ("PUT {view}/snapshot", '{"a": ' * 500 + "1" + "}" * 500, "not whole JSON"),
        ("POST {view}/step", '{"seconds": 3601}', "seconds"),
        ("POST {view}/recover", '{"force": true}', "force: unknown field"),
        ("POST {view}/recover?now=1", "", "now: unknown field"),
        ("POST /api/waterAt", json.dumps({"points": [[0, 0]] * 100_001}), "points: List should have at most"),
        ("POST /api/waterAt", " " * (8 * 2**20 + 1), "limit of 8 MiB"),
        ("GET /api/waterAt?lat=1&lat=2&lon=0", "", "lat: it is given twice"),
        ("GET /tiles/mesh/3/-1/0.glb", "", "x: should be greater"),
        ("GET /tiles/mesh/3/8/0.glb", "", "x and y"),
        ("GET /tiles/water/1.5/0/0.geojson", "", "z: should be a valid integer"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_named_and_changes_nothing(http, request_line, body, named):
    view = driving(http, **MANUAL)
    before = http.get(f"{view}/snapshot").json()
    reply = http.request(*request_line.replace("{view}", view).split(), content=body)
    assert reply.is_client_error and named in reply.json()["detail"]
    assert http.get(f"{view}/snapshot").json() == before
    http.delete(view)


def test_a_bad_message_is_answered_and_a_flood_is_cut_off(http):
    view = driving(http, **MANUAL)
    with stream_of(http, view) as stream:
        for text, named in (('{"throttle": NaN}', "throttle"), ("[", "body"), (b"\xff", "body")):
            stream.send(text)
            assert next_with(stream, "problem")["detail"].startswith(named)
        with pytest.raises(ConnectionClosed, match=r"4429.*500 messages a second"):
            for _ in range(20_000):
                stream.send("ping")
            next_with(stream, "nothing")


def test_the_compact_format_steers_in_real_time_and_an_unknown_one_is_refused(http):
    view, reader = driving(http, traffic={"density": 0}), Reader()
    url = f"ws://{http.base_url.netloc.decode()}{view}/stream?format="
    with connect(f"{url}compact", max_queue=None) as stream:
        stream.send('{"throttle": 0.25}')
        own = {"throttle": 0}
        while not own["throttle"]:
            reader.take(message := stream.recv(60))
            if isinstance(message, bytes) and reader.occupants:
                own = reader.row(*reader.occupants)[-1]
        assert own["throttle"] == json.loads(reader.text)["parts"]["throttle"] == 0.25
    with connect(f"{url}tiny") as stream, pytest.raises(ConnectionClosed, match=r"4422.*json or compact"):
        stream.recv(60)
    http.delete(view)


def test_stalled_clients_and_a_long_step_hold_up_no_other(http):
    address, busy, own = (http.base_url.host, http.base_url.port), driving(http, **MANUAL), driving(http)
    with ExitStack() as stack:
        # More than there are threads, of each: half a body, and a large reply that is never read.
        for text in (
            b"POST /api/views HTTP/1.1\r\nContent-Length: 9",
            b"GET /static/earth-view.js HTTP/1.1",
        ) * 70:
            link = stack.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            link.connect(address)
            link.sendall(text + b"\r\nHost: localhost\r\n\r\n")
        waiting = [stack.enter_context(stream_of(http, busy)) for _ in range(12)]
        http.patch(f"{busy}/traffic", json={"density": 5})
        step = stack.enter_context(ThreadPoolExecutor()).submit(
            http.post, f"{busy}/step", json={"seconds": 600}
        )
        for stream in waiting:
            stream.send('{"brake": true}')
        with stream_of(http, own) as stream:
            stream.send('{"steering": 1}')
            while next_with(stream, "parts")["steerAngle"] == 0:
                pass
        assert http.get("/api/health").is_success and step.result().is_success
    http.delete(own)


def test_views_are_limited_and_idle_ones_expire(earth, monkeypatch):
    monkeypatch.setattr(views, "MOST_VIEWS", 2)
    http = create_app(earth).test_client()
    first, _, refused = (http.post("/api/views", json=MANUAL) for _ in range(3))
    assert refused.status_code == 409 and "2 views are open" in refused.json["detail"]
    monkeypatch.setitem(views.IDLE_LIMITS, "still", 0.0)
    assert http.post("/api/views", json=MANUAL).status_code == 201
    assert http.get(first.location).status_code == 404
