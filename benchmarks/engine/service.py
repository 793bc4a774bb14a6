"""The running service: waits for terrain, latency, start time and memory."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count

import httpx
import mercantile
import numpy as np
from websockets.sync.client import ClientConnection

from benchmarks.clients import Memory, TileTraffic, streaming
from benchmarks.engine.rows import Row, race
from benchmarks.places import INNSBRUCK, running

_FLIGHT_SECONDS, _INPUTS, _ROUNDS = 60, 150, 4
_DEPENDENCIES = (
    "a2wsgi, flask, httpx, loky, mercantile, numba, numpy, osmium, PIL.Image, pydantic, pyproj, rasterio,"
    " scipy.ndimage, scipy.spatial, shapely, typer, uvicorn, websockets"
)


def flight() -> Iterator[Row]:
    """Down the Inn valley from the airport, straight over the city."""
    with tempfile.TemporaryDirectory() as cache, running("innsbruck", "--cache", cache) as (url, _):
        start = {"latitude": 47.2585, "longitude": 11.35, "heading": 1.33}
        floor = httpx.get(f"{url}/api/groundHeight", params={"lat": 47.2585, "lon": 11.35}, timeout=None)
        mode = {"mode": "fly", "vehicle": "p51d", "power": 1, "altitude": floor.json()["height"] + 150}
        with streaming(url, start, mode) as stream:
            waited, then, end = 0.0, time.monotonic(), time.monotonic() + _FLIGHT_SECONDS
            while then < end:
                if status := json.loads(stream.recv()).get("status"):
                    assert not status["crashed"]
                    now = time.monotonic()
                    waited, then = waited + (now - then) * status["waitingForTerrain"], now
    yield Row(
        "Waits for terrain, cold",
        "s",
        waited,
        "the flight",
        _FLIGHT_SECONDS,
        waited / _FLIGHT_SECONDS,
        0,
        True,
    )


def latency() -> Iterator[Row]:
    """A helicopter hovers, while the city's mesh tiles are built, and while nothing is."""
    with (
        tempfile.TemporaryDirectory() as cache,
        running("innsbruck", "--cache", cache) as (url, process),
        Memory(process.pid) as memory,
        streaming(url, INNSBRUCK, {"mode": "fly", "vehicle": "oh6", "speed": 0}) as stream,
    ):
        middle = mercantile.tile(INNSBRUCK["longitude"], INNSBRUCK["latitude"], 15)
        near = [(middle.x + x, middle.y + y) for x in range(-8, 9) for y in range(-8, 9)]
        near.sort(key=lambda tile: np.hypot(tile[0] - middle.x, tile[1] - middle.y))
        paths, rng, busy, idle = (
            (f"/tiles/mesh/15/{x}/{y}.glb" for x, y in near),
            np.random.default_rng(0),
            [],
            [],
        )
        wanted, serials = list(paths)[::-1], count()
        for _ in range(_ROUNDS):
            with TileTraffic(url, wanted.pop, threads=6) as traffic:
                busy += [_input_to_state(stream, next(serials), rng) for _ in range(2 * _INPUTS)]
            assert traffic.seconds and not traffic.errors
            idle += [_input_to_state(stream, next(serials), rng) for _ in range(2 * _INPUTS)]
    ours, peer = (1000 * float(np.percentile(times, 99)) for times in (busy, idle))
    yield Row("Input to state, p99, tiles building", "ms", ours, "idle", peer, ours / peer, 2, True)
    peak = max(memory.samples) / 1e6
    yield Row("Peak memory, all processes", "MB", peak, "the limit", 1000, peak / 1000, 1, True)


def _input_to_state(stream: ClientConnection, serial: int, rng: np.random.Generator) -> float:
    time.sleep(rng.uniform(0.0, 0.03))
    power, start = 0.6 + serial % 100 * 1e-4, time.perf_counter()
    stream.send(json.dumps({"power": power}))
    while json.loads(stream.recv()).get("status", {}).get("power") != power:
        pass
    return time.perf_counter() - start


def start() -> Iterator[Row]:
    def ours() -> float:
        began = time.perf_counter()
        with running("faroe") as (url, _):
            httpx.get(f"{url}/api/groundHeight?lat=62.05&lon=-7.22", timeout=None).raise_for_status()
            return time.perf_counter() - began

    def peer() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", f"import os, {_DEPENDENCIES}; os._exit(0)"], check=True)
        return time.perf_counter() - began

    yield race("Second start to first answer", "s", ours, "the imports", peer, 3, rounds=5, is_cost=True)
