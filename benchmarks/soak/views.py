"""Fifty real-time views with traffic, and tile requests."""

import argparse
import asyncio
import json
import random
import re
import time
from dataclasses import dataclass, field
from typing import Any

import httpx
import mercantile
import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.clients import Memory, TileTraffic, open_view
from benchmarks.places import running

# In Monaco, and in the sea before it.
_TOWN, _SEA = (43.737, 7.421), (43.727, 7.437)
# Each with a control that shows in the states, about a value that keeps it going, and the others.
_VISITORS: list[tuple[dict[str, Any], tuple[float, float], str, float, dict[str, float]]] = [
    ({"mode": "drive"}, _TOWN, "throttle", 0.2, {}),
    ({"mode": "drive", "vehicle": "van"}, _TOWN, "throttle", 0.2, {}),
    ({"mode": "boat"}, _SEA, "throttle", 0.6, {"steering": 0.3}),
    ({"mode": "fly", "vehicle": "oh6", "altitude": 1300}, _TOWN, "power", 0.6, {"yaw": 0.1}),
    ({"mode": "fly", "altitude": 1500, "heading": 2.6}, _SEA, "power", 0.6, {"yaw": 0.5}),
]
_INPUTS_PER_SECOND, _RECOVER_SECONDS, _TICK = 4, 45, 1 / 60
_TIME = re.compile(r'"time":([\d.e-]+)')


@dataclass
class _Log:
    lateness: list[float] = field(default_factory=list)
    latency: list[float] = field(default_factory=list)
    lag: list[float] = field(default_factory=list)
    """By how much each view's clock fell behind the wall's, over the whole run."""
    errors: list[str] = field(default_factory=list)


async def _visit(address: str, number: int, seconds: float, log: _Log) -> None:
    _, _, lever, value, others = _VISITORS[number % len(_VISITORS)]
    sent: dict[str, float] = {}

    async def steer(stream: ClientConnection) -> None:
        rng, view = random.Random(number), address.replace("ws", "http", 1).removesuffix("/stream")
        async with httpx.AsyncClient(timeout=60) as client:
            while True:
                await asyncio.sleep(rng.uniform(0, 2 / _INPUTS_PER_SECOND))
                if rng.random() < 1 / (_RECOVER_SECONDS * _INPUTS_PER_SECOND):
                    while sent:
                        await asyncio.sleep(_TICK)
                    (await client.post(f"{view}/recover")).raise_for_status()
                elif not sent:
                    wanted = round(value + rng.uniform(0.001, 0.01), 9)
                    sent[f'"{lever}":{wanted}'] = time.perf_counter()
                    await stream.send(json.dumps({lever: wanted, **others}))

    async with connect(address, max_size=None, proxy=None) as stream:
        steering, end = asyncio.create_task(steer(stream)), time.perf_counter() + seconds
        offsets, last = [], None
        while (now := time.perf_counter()) < end and not steering.done():
            text, now = str(await stream.recv()), time.perf_counter()
            if text.startswith('{"problem"'):
                log.errors.append(text)
            elif text.startswith('{"status"') and (found := _TIME.search(text)):
                log.latency += [now - sent.pop(key) for key in list(sent) if key in text]
                clock = float(found[1])
                if last is not None and clock > last:
                    log.lateness.append(max(clock - last - _TICK, 0.0))
                offsets.append(now - clock)
                last = clock
        if steering.done():
            steering.result()
        steering.cancel()
        log.lag.append(min(offsets[-100:]) - min(offsets[:100]))


async def _visit_all(addresses: list[str], seconds: float, log: _Log) -> None:
    visits = (_visit(address, number, seconds, log) for number, address in enumerate(addresses))
    log.errors += [repr(x) for x in await asyncio.gather(*visits, return_exceptions=True) if x]


def _milliseconds(seconds: list[float]) -> dict[str, int]:
    figures = np.percentile(seconds, (50, 99, 100)) * 1000
    return dict(zip(("median", "p99", "max"), map(round, figures.tolist()), strict=True))


def run(options: argparse.Namespace) -> dict[str, Any]:
    log, rng = _Log(), random.Random(0)
    tiles = list(mercantile.tiles(7.38, 43.71, 7.47, 43.77, (13, 14, 15)))
    paths = [
        f"/tiles/{x}/{t.z}/{t.x}/{t.y}.{y}" for t in tiles for x, y in (("mesh", "glb"), ("terrain", "png"))
    ]
    with running("monaco") as (url, server):
        addresses = []
        for number in range(options.views):
            mode, (latitude, longitude), *_ = _VISITORS[number % len(_VISITORS)]
            start = {
                "latitude": latitude + rng.uniform(-2e-3, 2e-3),
                "longitude": longitude + rng.uniform(-2e-3, 2e-3),
            }
            addresses.append(open_view(url, start, mode))
        with (
            Memory(server.pid) as memory,
            TileTraffic(url, lambda: rng.choice(paths), threads=2, pause=0.1) as asked,
        ):
            asyncio.run(_visit_all(addresses, 60 * options.minutes, log))
    return {
        "views": options.views,
        "minutes": options.minutes,
        "errors": len(log.errors + asked.errors),
        "first errors": (log.errors + asked.errors)[:3],
        "most behind real time, ms": round(1000 * max(log.lag)),
        "ticks a second": round(len(log.lateness) / options.views / options.minutes / 60, 1),
        "tick lateness, ms": _milliseconds(log.lateness),
        "input to state, ms": _milliseconds(log.latency),
        "tiles": len(asked.seconds),
        "tile latency, ms": _milliseconds(asked.seconds),
        "memory by tenths of the run, MB": [
            round(x.mean() / 1e6) for x in np.array_split(memory.samples, 10)
        ],
    }
