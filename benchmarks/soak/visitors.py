"""A class of 25 drives on a public service, while another visitor at its address takes all that it can."""

import argparse
import asyncio
import json
import random
import time
from dataclasses import dataclass, field
from typing import Any

import httpx
import mercantile
import numpy as np
from websockets.asyncio.client import connect

from benchmarks.places import running
from benchmarks.soak.compact import Reader
from benchmarks.soak.drivers import TOWN, Motorist

_PUPILS, _INPUTS_PER_SECOND = 25, 5
# In seconds: of each phase, and between the tries of each of the hog's requests once it is refused.
_PHASE, _RETRY = 25.0, 0.25
_HOGS_VIEWS = 8
_TILES = [
    f"/tiles/mesh/{z}/{x}/{y}.glb" for x, y, z in mercantile.tiles(7.40, 43.72, 7.44, 43.76, (13, 14, 15))
]


@dataclass
class _Log:
    states: int = 0
    latencies: list[float] = field(default_factory=list)
    refusals: list[float] = field(default_factory=list)
    """How long each of the hog's 429s took."""


def _visitor(url: str, name: str) -> httpx.AsyncClient:
    """Without idle connections, which the service may close just as a busy client uses one."""
    headers, limits = {"X-Visitor-Key": name.ljust(16, "-")}, httpx.Limits(max_keepalive_connections=0)
    return httpx.AsyncClient(base_url=url, timeout=None, headers=headers, limits=limits)


async def _seat(http: httpx.AsyncClient, start: tuple[float, float], **options: Any) -> str:
    request = dict(zip(("latitude", "longitude"), start, strict=True)) | options
    view = "/api/views/" + str((await http.post("/api/views", json=request)).raise_for_status().json()["id"])
    (await http.post(f"{view}/mode", json={"mode": "drive"})).raise_for_status()
    return view


async def _drive(http: httpx.AsyncClient, driver: Motorist, view: str, log: _Log) -> None:
    """Any refusal ends the trial."""
    reader, rng, awaited = Reader(), random.Random(view), dict[str, float]()

    async def steer() -> None:
        while True:
            await asyncio.sleep(rng.uniform(0.5, 1.5) / _INPUTS_PER_SECOND)
            if reader.text and not awaited:
                controls = await driver.steer(json.loads(reader.text)["status"], http, view)
                throttle = round(round(controls["throttle"], 2) + rng.uniform(0.001, 0.009), 9)
                awaited[f'"throttle":{throttle}'] = time.perf_counter()
                await stream.send(json.dumps(controls | {"throttle": throttle}))

    address = f"{str(http.base_url).replace('http', 'ws', 1)}{view}/stream?format=compact"
    async with connect(address, proxy=None, max_queue=None) as stream, asyncio.TaskGroup() as group:
        group.create_task(steer())
        async for data in stream:
            if "problem" in (message := reader.take(data)):
                raise RuntimeError(str(data))
            log.states += "status" in message
            log.latencies += [time.perf_counter() - awaited.pop(x) for x in list(awaited) if x in reader.text]


async def _hog(url: str, name: str, log: _Log) -> None:
    """It steps views with dense traffic by the hour, until it is cancelled."""

    async def step(view: str) -> None:
        while True:
            began = time.perf_counter()
            if (await http.post(f"{view}/step", json={"seconds": 3600})).status_code == 429:
                log.refusals.append(time.perf_counter() - began)
                await asyncio.sleep(_RETRY)

    async with _visitor(url, name) as http:
        views = [await _seat(http, TOWN, clock="manual", traffic={"density": 30}) for _ in range(_HOGS_VIEWS)]
        await asyncio.gather(*map(step, views))


async def _phase(log: _Log, seconds: float = _PHASE) -> dict[str, Any]:
    log.states, log.latencies, log.refusals, began = 0, [], [], time.perf_counter()
    await asyncio.sleep(seconds)
    seconds, (median, p99) = time.perf_counter() - began, np.percentile(log.latencies, (50, 99)) * 1000
    return {
        "states a second": round(log.states / _PUPILS / seconds, 1),
        "input to state, ms": {"median": round(median), "p99": round(p99)},
        "429s": len(log.refusals),
        "median time to a 429, ms": round(1000 * float(np.median(log.refusals))) if log.refusals else None,
    }


async def _shares_used(http: httpx.AsyncClient) -> dict[str, dict[str, int]]:
    found = (await http.get("/api/quota")).json()
    return {
        whose: {name: round(100 * x["used"] / x["limit"]) for name, x in found[whose].items() if x["used"]}
        for whose in ("visitor", "address")
    }


async def _trial(url: str) -> dict[str, Any]:
    log, figures = _Log(), dict[str, Any]()
    pupils = [_visitor(url, f"pupil-{number}") for number in range(_PUPILS)]
    while (await pupils[0].get("/api/health")).json()["preparing"]:
        await asyncio.sleep(0.2)
    hog = asyncio.create_task(_hog(url, "first-hog", log))
    while not (log.refusals or hog.done()):
        await asyncio.sleep(0.2)
    world = (await pupils[0].post("/api/worlds", json={})).raise_for_status().json()["id"]

    async def arrive(number: int, http: httpx.AsyncClient) -> tuple[httpx.AsyncClient, Motorist, str]:
        """As a page does, it first loads the town."""
        for path in _TILES:
            if (reply := await http.get(path, headers={"Accept-Encoding": "gzip"})).status_code != 404:
                reply.raise_for_status()
        driver = Motorist(None, random.Random(number))
        if (reply := await http.post("/api/route", json={"points": [driver.start, TOWN]})).status_code != 409:
            reply.raise_for_status()
        return http, driver, await _seat(http, driver.start, world=world)

    seats = await asyncio.gather(*(arrive(*each) for each in enumerate(pupils)))
    figures["% of quotas used on arrival"] = await _shares_used(pupils[-1])
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(_drive(*seat, log)) for seat in seats]
        await asyncio.sleep(_PHASE / 3)
        # Long enough for it to be refused, let in and refused again.
        figures["with a hog that is past its quota"] = await _phase(log, 2 * _PHASE)
        hog.cancel()
        figures["alone"] = await _phase(log)
        figures["% of quotas used while driving"] = await _shares_used(pupils[-1])
        tasks.append(group.create_task(_hog(url, "second-hog", log)))
        figures["with a hog that spends its savings"] = await _phase(log)
        for task in tasks:
            task.cancel()
    return figures


def run(_: argparse.Namespace) -> dict[str, Any]:
    with running("monaco", "--public") as (url, _server):
        return asyncio.run(_trial(url))
