"""The service is killed at random moments, while players drive and others make worlds and stamps."""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from benchmarks.places import running

KILLS, _PLAYERS = 20, 25
_TOWN = {"latitude": 43.737, "longitude": 7.421}
# In seconds: how long the service lives, and the longest pauses between two stamps and between two worlds.
_LIFE, _STAMP_PAUSE, _WORLD_PAUSE = (0.2, 10.0), 0.05, 2.0


@dataclass
class _Acknowledged:
    """All that the service has said is so."""

    world: str = ""
    time: float = 0.0
    vehicles: dict[str, str] = field(default_factory=dict)
    """By the view that drives each."""
    paths: list[str] = field(default_factory=list)
    """Of other worlds and views."""
    stamps: set[str] = field(default_factory=set)


def run(_: argparse.Namespace) -> dict[str, Any]:
    rng, known, checked = random.Random(0), _Acknowledged(), 0
    lost: set[str] = set()
    setbacks = []
    with tempfile.TemporaryDirectory() as data:
        for life in range(KILLS + 1):
            with (
                running("monaco", f"--data={data}") as (url, server),
                httpx.Client(base_url=url, timeout=None, trust_env=False) as http,
            ):
                if life:
                    setbacks.append(known.time - _get(http, known.world)["time"])
                    lost |= _missing(http, known, known.paths[0 if life == KILLS else checked :])
                    checked = len(known.paths)
                else:
                    _seat_players(http, known)
                if life < KILLS:
                    with ThreadPoolExecutor() as pool:
                        jobs = [
                            pool.submit(_until_killed, x, http, known) for x in (_drive, _stamp, _make_world)
                        ]
                        time.sleep(rng.uniform(*_LIFE))
                        server.kill()
                    for job in jobs:
                        job.result()
    return {
        "kills": KILLS,
        "players": _PLAYERS,
        "acknowledged worlds and views": len(known.paths) + 1 + _PLAYERS,
        "acknowledged stamps": len(known.stamps),
        "lost": sorted(lost),
        "most seconds of the world lost": round(max(setbacks), 2),
        "mean seconds of the world lost": round(sum(setbacks) / KILLS, 2),
    }


def _get(http: httpx.Client, path: str) -> Any:
    return http.get(path).raise_for_status().json()


def _post(http: httpx.Client, path: str, body: dict[str, Any]) -> httpx.Response:
    return http.post(path, json=body).raise_for_status()


def _seat_players(http: httpx.Client, known: _Acknowledged) -> None:
    made = _post(http, "/api/worlds", _TOWN)
    known.world = made.headers["Location"]
    for _ in range(_PLAYERS):
        view = _post(http, "/api/views", {"world": made.json()["id"]}).headers["Location"]
        known.vehicles[view] = _post(http, f"{view}/mode", {"mode": "drive"}).json()["id"]
    # A change of mode is promised only after so long.
    time.sleep(5)


def _missing(http: httpx.Client, known: _Acknowledged, paths: list[str]) -> set[str]:
    gone = {path for path in paths if not http.get(path).is_success}
    gone |= known.stamps - {stamp["id"] for stamp in _get(http, "/api/stamps")}
    return gone | {x for view, x in known.vehicles.items() if _get(http, f"{view}/vehicleStatus")["id"] != x}


def _until_killed(
    act: Callable[[httpx.Client, _Acknowledged], None], http: httpx.Client, known: _Acknowledged
) -> None:
    with suppress(httpx.TransportError):
        while True:
            act(http, known)


def _drive(http: httpx.Client, known: _Acknowledged) -> None:
    view = random.choice(list(known.vehicles))
    http.patch(f"{view}/controls", json={"throttle": random.uniform(-0.2, 0.3)}).raise_for_status()
    known.time = _get(http, known.world)["time"]
    time.sleep(0.02)


def _stamp(http: httpx.Client, known: _Acknowledged) -> None:
    at = {name: degrees + random.uniform(-2e-3, 2e-3) for name, degrees in _TOWN.items()}
    known.stamps.add(_post(http, "/api/stamps", {"type": "van", "scale": 0.1, **at}).json()["id"])
    time.sleep(random.uniform(0, _STAMP_PAUSE))


def _make_world(http: httpx.Client, known: _Acknowledged) -> None:
    time.sleep(random.uniform(0, _WORLD_PAUSE))
    made = _post(http, "/api/worlds", {**_TOWN, "clock": "manual"})
    known.paths.append(made.headers["Location"])
    known.paths.append(_post(http, "/api/views", {"world": made.json()["id"]}).headers["Location"])
