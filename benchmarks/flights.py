"""Whether the aircraft's autopilots keep clear of terrain, and land in a crosswind.

python -m benchmarks.flights [terrain] [circuits]
"""

import argparse
import cmath
import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyproj

import earth_view
from benchmarks.places import open_place
from earth_view.api.view import View

_GEOD = pyproj.Geod(ellps="WGS84")
_KNOT = 1852 / 3600
# Over Vágar's two lakes, its highest ridges and the cliffs between, as latitudes and longitudes.
_TOUR = (62.042, -7.224), (62.112, -7.296), (62.110, -7.430), (62.075, -7.310), (62.095, -7.150)
_HEIGHT, _LEAST = 150.0, 100.0
# The ends of Vágar's runway.
_RUNWAY = (62.06715, -7.29194), (62.05933, -7.26030)
_TYPES = "p51d", "twin", "stunt-plane", "oh6"
# A landing ends within these metres of the centre line.
_HALF_WIDTH = 15.0
_LONGEST = 1800.0


def _point(position: tuple[float, float]) -> dict[str, Any]:
    return {"latitude": position[0], "longitude": position[1]}


def _fly(view: View, every: float) -> list[Any]:
    """The statuses until its autopilot is no longer following."""
    statuses: list[Any] = [view.step(every)]
    while statuses[-1].autopilot.state == "following" and len(statuses) * every < _LONGEST:
        statuses.append(view.step(every))
    return statuses


def tour(earth: "earth_view.Earth", aircraft: str, points: tuple[tuple[float, float], ...]) -> bool:
    """From 150 m over the first point, with the height taken ten times a second."""
    start, heading = _point(points[0]), _GEOD.inv(*points[0][::-1], *points[1][::-1])[0]
    view = earth.view(**start, heading=math.radians(heading))
    view.set_mode("fly", vehicle=aircraft, altitude=earth.ground_at(**start).height + _HEIGHT)
    view.follow([_point(point) | {"altitude_agl": _HEIGHT} for point in points[1:]])
    statuses = _fly(view, 0.1)
    heights, state = np.array([status.altitude_agl for status in statuses]), statuses[-1].autopilot.state
    print(
        f"{aircraft}: {state} after {len(heights) / 10:.0f} s and {statuses[-1].odometer / 1000:.1f} km,"
        f" at {heights.min():.0f} m above the ground or more, and {np.median(heights):.0f} m in the median"
    )
    view.close()
    return bool(state == "arrived" and heights.min() >= _LEAST)


class Landing(NamedTuple):
    aircraft: str
    fault: str | None
    aside: float
    """Metres from the centre line, at most, from the touchdown on."""
    sink: float
    """In m/s, just before the touchdown."""


def circuit(earth: "earth_view.Earth", aircraft: str, rng: np.random.Generator) -> Landing:
    """From anywhere on the runway, facing either way, round a rectangle to either side of it."""
    azimuth, _, length = _GEOD.inv(*_RUNWAY[0][::-1], *_RUNWAY[1][::-1])

    def at(along: float, right: float) -> dict[str, Any]:
        bearing = azimuth + math.degrees(math.atan2(right, along))
        longitude, latitude, _ = _GEOD.fwd(*_RUNWAY[0][::-1], bearing, math.hypot(along, right))
        return {"latitude": latitude, "longitude": longitude}

    def local(status: Any) -> complex:
        bearing, _, distance = _GEOD.inv(*_RUNWAY[0][::-1], status.longitude, status.latitude)
        return cmath.rect(distance, math.radians(bearing - azimuth))

    # Ten knots across the runway, and up to five along it.
    wind = complex(rng.uniform(-5, 5), rng.choice((-10, 10))) * cmath.rect(_KNOT, math.radians(azimuth))
    start = at(rng.uniform(60, length - 60), rng.uniform(-3, 3))
    heading = math.radians(azimuth) + rng.choice((0, math.pi)) + rng.uniform(-0.1, 0.1)
    view = earth.view(**start, heading=heading, wind=(wind.imag, -wind.real))
    view.set_mode("fly", vehicle=aircraft, airborne=False, altitude=earth.ground_at(**start).height)
    side = rng.choice((-1, 1)) * rng.uniform(1200, 2000)
    corners = [at(length + 1000, side), at(-1000, side)][:: rng.choice((-1, 1))]
    try:
        view.follow([*corners, at(length / 2, 0.0)], land=True)
        statuses = _fly(view, 0.25)
    except earth_view.RefusedError as error:
        return Landing(aircraft, f"refused: {error}", math.nan, math.nan)
    finally:
        view.close()
    last, flying = statuses[-1], [i for i, status in enumerate(statuses) if not status.grounded]
    if last.autopilot.state != "arrived" or last.phase != "landed" or not flying:
        return Landing(aircraft, last.autopilot.problem or "did not land", math.nan, math.nan)
    roll = [local(status) for status in statuses[flying[-1] + 1 :]]
    aside = max(abs(point.imag) for point in roll)
    is_on = aside < _HALF_WIDTH and all(0 < point.real < length for point in roll)
    return Landing(
        aircraft, None if is_on else "left the runway", aside, -statuses[flying[-1]].vertical_speed
    )


def circuits(earth: "earth_view.Earth", count: int) -> bool:
    flown = [circuit(earth, _TYPES[seed % len(_TYPES)], np.random.default_rng(seed)) for seed in range(count)]
    for aircraft in _TYPES:
        own = [landing for landing in flown if landing.aircraft == aircraft]
        good = [landing for landing in own if landing.fault is None]
        print(
            f"{aircraft}: {len(good)} of {len(own)} landed, at most"
            f" {max((x.aside for x in good), default=math.nan):.1f} m from the centre line and sinking at"
            f" {max((x.sink for x in good), default=math.nan):.1f} m/s"
        )
    faults = Counter(f"{x.aircraft}: {x.fault}" for x in flown if x.fault)
    for fault, times in faults.items():
        print(f"{times} × {fault}")
    print(f"{count - faults.total()} of {count} circuits in 10 knots of crosswind")
    return faults.total() <= 0.05 * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["terrain", "circuits"], help="terrain, circuits or both")
    parser.add_argument("--count", type=int, default=100, help="of circuits")
    options, results = parser.parse_args(), []
    with open_place("faroe") as earth:
        if "terrain" in options.parts:
            results += [tour(earth, x, points) for x in ("oh6", "p51d") for points in (_TOUR, _TOUR[::-1])]
        if "circuits" in options.parts:
            results.append(circuits(earth, options.count))
    if not (results and all(results)):
        raise SystemExit("a target was missed")


if __name__ == "__main__":
    main()
