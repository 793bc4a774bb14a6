import os
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest
from pytest import approx

from tests.support.places import Sketch
from tests.support.server import Server, environment, serve_command


def failure(place, cache, *args):
    """The exit status, and the one line that names the cause."""
    result = subprocess.run(
        serve_command(place, cache, *args), capture_output=True, text=True, env=environment()
    )
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith("Indexing")]
    return result.returncode, line


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["--at", "95,8"], 2, "latitude: should be less than or equal to 90"),
        (["--at", "nan,8"], 2, "latitude: should be a finite number"),
        (["--at", "47"], 2, "should be LAT,LON"),
        (["--host", "0.0.0.0"], 2, "needs --token TOKEN, or --public"),
        (["--token", "short"], 2, "--token: should be 12 to 200"),
        (["--quota", "views=1"], 2, "only a service with --public"),
        (["--public", "--quota", "views"], 2, "should be NAME=NUMBER"),
        (["--public", "--proxy", "nginx"], 2, "--proxy: should be an IP address"),
        (["--prot", "1"], 2, "--prot"),
        (["--at", "10,10"], 1, "outside this place's data"),
    ],
)
def test_a_bad_option_is_named(valley, cache, args, status, cause):
    found, line = failure(valley.folder, cache, *args)
    assert found == status and cause in line


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "no such folder"),
        ({"map.osm": b"<osm version='0.6'/>"}, "no elevation file in"),
        ({"hills.tif": b"<html>Not found</html>"}, "cannot read elevation file hills.tif"),
        ({"dem.tif": None, "map.osm.pbf": b"\0\0\0\x0dtruncated"}, "cannot read map file map.osm.pbf"),
        ({"dem.tif": None, "place.json": b'{"home": 1}'}, "place.json: home"),
    ],
)
def test_a_bad_place_is_named(tmp_path, cache, files, cause):
    folder = tmp_path / "place"
    for name, data in (files or {}).items():
        sketch = Sketch(folder)
        sketch.write_dem(1.0) if data is None else (folder / name).write_bytes(data)
    status, line = failure(folder, cache)
    assert status == 1 and cause in line


def test_a_busy_port_is_named(valley, cache):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        status, line = failure(valley.folder, cache, "--port", str(port))
    assert status == 1 and f"port {port}" in line


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize(("send", "sign"), [("killpg", signal.SIGINT), ("kill", signal.SIGTERM)])
def test_serves_on_loopback_from_the_given_start_until_it_is_told_to_stop(valley, cache, send, sign):
    server = Server(valley.folder, cache, "--at", "47.001,8.002")
    try:
        url = server.wait_for_url()
        assert url.startswith("http://127.0.0.1:")
        home = httpx.get(f"{url}/api/place").json()["home"]
        assert (home["latitude"], home["longitude"]) == approx((47.001, 8.002))
        getattr(os, send)(server.process.pid, sign)
        assert server.process.wait(30) == 0
    finally:
        server.stop()
    assert "Traceback" not in server.output
    with pytest.raises(ProcessLookupError):
        for _ in range(300):
            os.killpg(server.process.pid, 0)
            time.sleep(0.1)
