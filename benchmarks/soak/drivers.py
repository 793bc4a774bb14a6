"""What the soak's players do with their controls. They know only what the service tells any client."""

import math
import random
from typing import Any, Protocol

import httpx
import numpy as np

from terrain.arrays import Floats, distances_along

# In Monaco, and in the sea before it.
TOWN, SEA = (43.737, 7.421), (43.727, 7.437)
_METRES = 111_200.0 * np.array([math.cos(math.radians(TOWN[0])), 1.0])
# In m/s, in metres ahead, and in seconds at a standstill before backing off, and before starting afresh.
_CRUISE, _AIM, _PATIENCE, _GIVING_UP = 9.0, 6.0, 3.0, 30.0


class Driver(Protocol):
    mode: dict[str, Any]
    start: tuple[float, float]
    lever: str
    """The control that shows in the states, by which the benchmark times an input."""

    async def steer(self, status: dict[str, Any], http: httpx.AsyncClient, view: str) -> dict[str, float]:
        """Return the controls to set now."""


class Circler:
    """A boat or an aircraft that goes round and round, and starts afresh once it has been stuck."""

    def __init__(self, mode: dict[str, Any], start: tuple[float, float], **controls: float) -> None:
        self.mode, self.start, self.lever, self._controls = mode, start, next(iter(controls)), controls
        self._moved = 0.0, 0.0

    async def steer(self, status: dict[str, Any], http: httpx.AsyncClient, view: str) -> dict[str, float]:
        if status["odometer"] > self._moved[0] + 5:
            self._moved = status["odometer"], status["time"]
        elif status["time"] > self._moved[1] + _GIVING_UP:
            self._moved = status["odometer"], status["time"]
            (await http.post(f"{view}/recover")).raise_for_status()
        return self._controls


class Motorist:
    """It follows routes to random goals by pure pursuit, and backs off from what it runs into."""

    lever = "throttle"

    def __init__(self, vehicle: str | None, rng: random.Random) -> None:
        self.mode, self.start, self._rng = {"mode": "drive", "vehicle": vehicle}, in_town(rng), rng
        self._line: Floats = np.zeros((0, 2))
        self._rolled_at = self._got_on_at = self._backs_until = math.nan

    async def steer(self, status: dict[str, Any], http: httpx.AsyncClient, view: str) -> dict[str, float]:
        here, now = np.array([status["longitude"], status["latitude"]]) * _METRES, status["time"]
        if now - self._got_on_at > _GIVING_UP:
            (await http.post(f"{view}/recover")).raise_for_status()
            self._line, self._got_on_at = self._line[:0], now
            return {"throttle": 0.0, "steering": 0.0}
        if len(self._line) < 2 * _AIM:
            await self._plan(status, http)
            self._rolled_at, self._got_on_at = now, min(now, self._got_on_at)
            return {"throttle": 0.0, "steering": 0.0}
        if passed := int(np.argmin(np.hypot(*(self._line[:30] - here).T))):
            self._line, self._got_on_at = self._line[passed:], now
        (east, north), speed = self._line[: int(_AIM)][-1] - here, status["speed"]
        turn = math.remainder(math.atan2(east, north) - status["heading"], math.tau)
        steering = min(max(1.8 * turn, -1.0), 1.0)
        if speed > 0.3:
            self._rolled_at = now
        elif now - self._rolled_at > _PATIENCE:
            self._rolled_at = self._backs_until = now + self._rng.uniform(1.0, 2.5)
        if now < self._backs_until:
            return {"throttle": -0.5, "steering": -steering}
        wanted = _CRUISE * (1 - 0.7 * abs(steering))
        return {"throttle": min(max(0.3 * (wanted - speed), -0.6), 0.9), "steering": steering}

    async def _plan(self, status: dict[str, Any], http: httpx.AsyncClient) -> None:
        """A point for each metre. Where there is no way, the next turn tries again."""
        points = [(status["latitude"], status["longitude"]), in_town(self._rng)]
        if (reply := await http.post("/api/route", json={"points": points})).status_code != 409:
            line = np.array(reply.raise_for_status().json()["geometry"]["coordinates"])[:, :2] * _METRES
            along = distances_along(line)
            self._line = np.column_stack([np.interp(np.arange(along[-1]), along, x) for x in line.T])


def in_town(rng: random.Random) -> tuple[float, float]:
    """Between Fontvieille and Monte Carlo, so that all are within sight of many others."""
    along, across = rng.uniform(-1, 1), rng.uniform(-1, 1)
    return TOWN[0] + 0.005 * along + 0.001 * across, TOWN[1] + 0.004 * along - 0.002 * across


def near(point: tuple[float, float], rng: random.Random) -> tuple[float, float]:
    return point[0] + rng.uniform(-2e-3, 2e-3), point[1] + rng.uniform(-2e-3, 2e-3)


def boat(rng: random.Random) -> Driver:
    return Circler({"mode": "boat"}, near(SEA, rng), throttle=0.6, steering=0.3)


def helicopter(rng: random.Random) -> Driver:
    return Circler({"mode": "fly", "vehicle": "oh6", "altitude": 1300}, near(TOWN, rng), power=0.6, yaw=0.1)


def airplane(rng: random.Random) -> Driver:
    return Circler({"mode": "fly", "altitude": 1500, "heading": 2.6}, near(SEA, rng), power=0.6, yaw=0.5)
