"""Seats players on the real service, has them steer over their streams, and measures what they get."""

import asyncio
import json
import random
import socket
import struct
import sys
import time
from dataclasses import dataclass, field
from typing import Any

import httpx
import mercantile
import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.clients import Memory, TileTraffic
from benchmarks.places import running
from benchmarks.soak.compact import Reader
from benchmarks.soak.drivers import Driver

_INPUTS_PER_SECOND = 5
# The seconds in which all connect, get their first routes and meet their traffic. They are not measured.
_SETTLING = 15.0
# Of IPv4 and TCP with timestamps, and where Linux's `tcp_info` counts bytes and segments.
_HEADER_BYTES, _COUNTS = 52, struct.Struct("=120x2Q2I")
_POOL = httpx.Limits(max_connections=8, max_keepalive_connections=0)


@dataclass
class _Player:
    driver: Driver
    view: str
    reader: Reader = field(default_factory=Reader)
    awaited: dict[str, float] = field(default_factory=dict)
    """When each input was sent that has not shown yet, by the text that will show it, the oldest first."""
    latencies: list[float] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    stream: ClientConnection | None = None

    @property
    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(self.reader.text)["status"]
        return status


async def _listen(player: _Player, stream: ClientConnection) -> None:
    reader, awaited = player.reader, player.awaited
    async for data in stream:
        message, now = reader.take(data), time.perf_counter()
        if "problem" in message:
            player.errors.append(str(data))
        elif "status" in message:
            player.arrivals.append(now)
            if awaited and (shown := next((x for x in awaited if x in reader.text), None)):
                # An input that a later one has overtaken counts as shown with that.
                while shown in awaited:
                    player.latencies.append(now - awaited.pop(next(iter(awaited))))
    raise ConnectionError("the service closed a stream")


async def _steer(player: _Player, stream: ClientConnection, http: httpx.AsyncClient) -> None:
    """As the page does, it also pings each second."""
    rng, lever, pinged_at = random.Random(str(player.driver.start)), player.driver.lever, 0.0
    while True:
        await asyncio.sleep(rng.uniform(0.5, 1.5) / _INPUTS_PER_SECOND)
        if not player.arrivals:
            continue
        if player.awaited and time.perf_counter() - min(player.awaited.values()) > 5:
            player.errors.append("an input has not shown in 5 s")
        controls = await player.driver.steer(player.status, http, player.view)
        value = round(round(controls[lever], 2) + rng.uniform(0.001, 0.009), 9)
        player.awaited[f'"{lever}":{value}'] = now = time.perf_counter()
        await stream.send(json.dumps(controls | {lever: value}))
        if now - pinged_at > 1:
            pinged_at = now
            await stream.send("ping")


def _wire_bytes(player: _Player) -> int:
    """Both ways, with the headers of every segment. Only Linux tells them."""
    if sys.platform != "linux" or not player.stream:
        return 0
    link = player.stream.transport.get_extra_info("socket")
    sent, received, *segments = _COUNTS.unpack(
        link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _COUNTS.size)
    )
    return int(sent + received + _HEADER_BYTES * sum(segments))


async def _play(url: str, players: list[_Player], seconds: float, server: psutil.Process) -> dict[str, Any]:
    async with httpx.AsyncClient(base_url=url, timeout=None, limits=_POOL) as http:
        tasks: list[asyncio.Task[None]] = []
        for player in players:
            address = f"{url.replace('http', 'ws', 1)}{player.view}/stream?format=compact"
            player.stream = stream = await connect(address, proxy=None, max_queue=None)
            tasks += map(asyncio.create_task, (_listen(player, stream), _steer(player, stream, http)))
        try:
            await _run_for(tasks, _SETTLING)
            return await _measure(players, tasks, seconds, server)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*(x.stream.close() for x in players if x.stream))


async def _run_for(tasks: list[asyncio.Task[None]], seconds: float) -> None:
    for task in (await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED))[0]:
        task.result()


async def _measure(
    players: list[_Player], tasks: list[asyncio.Task[None]], seconds: float, server: psutil.Process
) -> dict[str, Any]:
    def counters() -> Any:
        statuses = [(x, x.status) for x in players]
        own = [
            (_wire_bytes(x), status["time"], status["odometer"], status["contacts"]) for x, status in statuses
        ]
        return np.array(own), np.array(
            [time.perf_counter(), sum(server.cpu_times()[:2]), time.process_time()]
        )

    for player in players:
        player.latencies, player.arrivals = [], player.arrivals[-1:]
    before = counters()
    await _run_for(tasks, seconds)
    own, (seconds, service, client) = (now - then for now, then in zip(counters(), before, strict=True))
    wire, clocks, metres, contacts = own.T
    rates = np.array([len(x.arrivals) - 1 for x in players]) / seconds
    is_car = np.array([x.driver.mode["mode"] == "drive" for x in players])
    return {
        "states a second": {"least": round(rates.min(), 1), "mean": round(rates.mean(), 1)},
        "between states, ms": _milliseconds(np.concatenate([np.diff(x.arrivals) for x in players])),
        "inputs": sum(len(x.latencies) for x in players),
        "input to state, ms": _milliseconds(np.concatenate([x.latencies for x in players])),
        "kB/s on the wire": {name: round(of(wire) / seconds / 1e3, 1) for name, of in _SUMMARIES.items()},
        "most behind real time, ms": round(1000 * (seconds - clocks.min())),
        "cars' mean speed, m/s": round(metres[is_car].mean() / seconds, 1),
        "contacts a minute for each car": round(contacts[is_car].mean() / seconds * 60, 1),
        "mean crowd": round(np.mean([len(x.reader.occupants) for x in players])),
        "cores": {"service": round(service / seconds, 2), "benchmark": round(client / seconds, 2)},
    }


_SUMMARIES: dict[str, Any] = {"mean": np.mean, "most": np.max}


def _milliseconds(seconds: Any) -> dict[str, int]:
    figures = np.percentile(seconds, (50, 99, 100)) * 1000
    return dict(zip(("median", "p99", "max"), map(round, figures.tolist()), strict=True))


def _seat(url: str, drivers: list[Driver], *, is_shared: bool) -> list[_Player]:
    players = []
    with httpx.Client(base_url=url, timeout=None) as http:
        while http.get("/api/health").json()["preparing"]:
            time.sleep(0.2)
        world = http.post("/api/worlds", json={}).raise_for_status().json()["id"] if is_shared else None
        for driver in drivers:
            start = dict(zip(("latitude", "longitude"), driver.start, strict=True))
            view = http.post("/api/views", json=start | {"world": world}).raise_for_status().json()["id"]
            http.post(f"/api/views/{view}/mode", json=driver.mode).raise_for_status()
            players.append(_Player(driver, f"/api/views/{view}"))
    return players


def soak(drivers: list[Driver], minutes: float, *, is_shared: bool) -> dict[str, Any]:
    """Two more clients ask for tiles all the while, as pages would."""
    rng, tiles = random.Random(0), list(mercantile.tiles(7.38, 43.71, 7.47, 43.77, (13, 14, 15)))
    kinds = ("mesh", "glb"), ("terrain", "png")
    paths = [f"/tiles/{kind}/{t.z}/{t.x}/{t.y}.{suffix}" for t in tiles for kind, suffix in kinds]
    with running("monaco") as (url, server):
        # Building tiles is another benchmark's matter, and would take both cores for minutes.
        with httpx.Client(base_url=url, timeout=None) as http:
            for path in paths:
                http.get(path).raise_for_status()
        players = _seat(url, drivers, is_shared=is_shared)
        with (
            Memory(server.pid, period=2.0) as memory,
            TileTraffic(url, lambda: rng.choice(paths), threads=2, pause=0.1) as asked,
        ):
            figures = asyncio.run(_play(url, players, 60 * minutes, psutil.Process(server.pid)))
    errors = [*(error for player in players for error in player.errors), *asked.errors]
    tenths = [x.mean() / 1e6 for x in np.array_split(memory.samples[round(_SETTLING / 2) :], 10) if len(x)]
    return {
        "players": len(players),
        "minutes": minutes,
        "errors": len(errors),
        "first errors": errors[:3],
        **figures,
        "tiles": len(asked.seconds),
        "tile latency, ms": _milliseconds(asked.seconds),
        "memory by tenths of the run, MB": [round(x) for x in tenths],
        "memory from the fourth tenth to the last, %": round(100 * (tenths[-1] / tenths[:4][-1] - 1), 1),
    }
