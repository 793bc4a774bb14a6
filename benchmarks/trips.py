"""Whether cars arrive by autopilot, and how fast they are simulated beside SUMO.

python -m benchmarks.trips [routes] [vans] [thousand]
"""

import argparse
import json
import math
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from benchmarks.places import SHARED
from benchmarks.sumo import PLACES, Trip, build_network, choose_trips, read_map, run, write_trips
from earth_view import Earth, RefusedError
from earth_view.api.fleet import Fleet
from earth_view.tiles.routing.models import RouteRequest
from terrain.arrays import Floats, Ints

_TRAFFIC = {"density": 6}
_VADUZ: dict[str, Any] = {"latitude": 47.1410, "longitude": 9.5210}
_TRIESENBERG: dict[str, Any] = {"latitude": 47.1180, "longitude": 9.5433}
# Simulated seconds: between two looks at a fleet, and after which a trip has failed.
_LOOK, _LONGEST = 10.0, 4 * 3600.0
# A car has got there if it stands within these metres of where its route ends.
_THERE = 30.0
# A car starts this many metres into its route, and at least so many from any other.
_RUN_IN, _APART = 12.0, 8.0
# Trips share a fleet if they keep within these metres of the middle of its first.
_ONE_FRAME = 23_000.0
_METRES_PER_DEGREE = 111_200.0


def _metres(a: Floats, b: Floats) -> Floats:
    """Between rows of latitude and longitude."""
    north, east = ((a - b) * _METRES_PER_DEGREE).T
    distances: Floats = np.hypot(north, east * np.cos(np.radians(a.T[0])))
    return distances


def _start(earth: Earth, fleet: Fleet, points: Any) -> tuple[int, Floats] | None:
    """Put a sedan in the first lane of a route, and send it. Returns its id and where the route ends."""
    route = earth.place_data.route(RouteRequest(points, ferries=False, heights=False))
    longitudes, latitudes = (np.interp([_RUN_IN, _RUN_IN + 1], route.distances, x) for x in route.line.T[:2])
    heading = math.atan2(np.diff(longitudes)[0] * math.cos(math.radians(latitudes[0])), np.diff(latitudes)[0])
    lane = earth.nearest_lane(latitude=latitudes[0], longitude=longitudes[0], heading=heading)
    here, others = np.array([lane.latitude, lane.longitude]), fleet.states()
    if (_metres(np.column_stack([others.latitude, others.longitude]), here) < _APART).any():
        return None
    car = fleet.add("sedan", latitude=here[0], longitude=here[1], altitude=lane.height, heading=lane.heading)
    fleet.go_to(car, latitude=points[1][0], longitude=points[1][1])
    return car, route.line[-1, 1::-1]


def _drive(fleet: Fleet, ids: Ints, ends: Floats, *, leave: bool) -> dict[str, Any]:
    """Until all have arrived or are blocked. Cars that `leave` are removed then, as SUMO's are."""
    last, times, problems = fleet.states(ids), np.full(len(ids), np.nan), Counter[str]()
    start, begin, vehicle_seconds = time.process_time(), fleet.time, 0.0
    while (on := np.isnan(times)).any() and fleet.time - begin < _LONGEST:
        fleet.step(_LOOK)
        vehicle_seconds += _LOOK * on.sum()
        last[on] = fleet.states(ids[on])
        is_done = on & (last.autopilot == "arrived")
        if not (last.autopilot[on] == "following").any():
            is_done = on
            problems.update(x.problem for x in fleet.autopilots(ids[on]) if x and x.problem)
        times[is_done] = fleet.time - begin
        if leave:
            fleet.remove(ids[is_done])
    misses = _metres(np.column_stack([last.latitude, last.longitude]), ends)
    return {
        "trips": len(ids),
        "arrived": int((last.autopilot == "arrived").sum()),
        f"within {_THERE:g} m": int(((last.autopilot == "arrived") & (misses < _THERE)).sum()),
        "with no contact": int((last.contacts == 0).sum()),
        "km": round(float(last.odometer.sum()) / 1000),
        "seconds to the last": float(np.nanmax(times, initial=0)),
        "vehicle-seconds": vehicle_seconds,
        "processor seconds": round(time.process_time() - start, 1),
        "problems": dict(problems),
    }


def _random_trips(earth: Earth, place: str, scratch: Path, count: int, seed: int) -> list[tuple[Trip, Any]]:
    osm = read_map(next((SHARED / "places" / place).glob("*.pbf")), scratch / "roads.osm")
    edges, main = build_network(scratch / "roads.osm", scratch / "net.xml")
    trips = choose_trips(earth, osm, [edges[name] for name in main], count, seed)
    return [(trip, [osm.positions[int(end)] for end in trip]) for trip in trips]


def routes(earth: Earth, trips: list[tuple[Trip, Any]]) -> dict[str, Any]:
    """In traffic, and as many at once as have room to start and fit one fleet's frame."""
    pending, totals, problems = [points for _, points in trips], Counter[str](), Counter[str]()
    while pending:
        fleet, first, sent, later = earth.fleet(traffic=_TRAFFIC), None, list[tuple[int, Floats]](), []
        for points in pending:
            line = earth.route(points, ferries=False, heights=False).line[:, 1::-1]
            first = (line.min(axis=0) + line.max(axis=0)) / 2 if first is None else first
            fits = not sent or _metres(line, first).max() < _ONE_FRAME
            if fits and (started := _start(earth, fleet, points)):
                sent.append(started)
            else:
                later.append(points)
        found = _drive(fleet, *map(np.array, zip(*sent, strict=True)), leave=True)
        problems.update(found.pop("problems"))
        totals.update(found | {"fleets": 1})
        pending = later
    del totals["seconds to the last"]
    return dict(totals) | {"problems": dict(problems)}


def vans(earth: Earth, seed: int) -> dict[str, Any]:
    fleet = earth.fleet(traffic=_TRAFFIC)
    ids = fleet.scatter("van", 30, **_VADUZ, radius=300, seed=seed)
    fleet.go_to(ids, **_TRIESENBERG)
    return _drive(fleet, ids, np.array([*_TRIESENBERG.values()]), leave=False)


def thousand(earth: Earth, trips: list[tuple[Trip, Any]], scratch: Path) -> dict[str, Any]:
    """All start at once, with no other traffic. Workers build the tiles, and their time is not counted."""
    fleet, sent, kept = earth.fleet(), list[tuple[int, Floats]](), []
    for trip, points in trips:
        try:
            if len(sent) < 1000 and (started := _start(earth, fleet, points)):
                sent.append(started)
                kept.append(trip)
        except RefusedError:
            continue
    ours = _drive(fleet, *map(np.array, zip(*sent, strict=True)), leave=True)
    write_trips(scratch / "trips.xml", kept)
    network, report = ("-n", scratch / "net.xml"), scratch / "report.xml"
    run("duarouter", *network, "-r", scratch / "trips.xml", "-o", scratch / "routes.xml", "--junction-taz")
    options = "--junction-taz", "--step-length=0.1", "--no-step-log", "--tripinfo-output", report
    seconds = run("sumo", *network, "-r", scratch / "routes.xml", *options)
    theirs = (
        sum(float(x.attrib["duration"]) for x in ElementTree.parse(report).iterfind("tripinfo")) / seconds
    )
    rate = ours["vehicle-seconds"] / ours["processor seconds"]
    return ours | {
        "vehicle-seconds a second": round(rate),
        "SUMO's": round(theirs),
        "ratio": round(rate / theirs, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.trips", description=__doc__)
    parser.add_argument("trials", nargs="*", default=["routes", "vans", "thousand"])
    parser.add_argument("--only", nargs="+", choices=PLACES, default=PLACES, help="the places of the routes")
    parser.add_argument("--routes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for trial in options.trials:
        for place in options.only if trial == "routes" else ["liechtenstein"]:
            with (
                Earth.open(SHARED / "places" / place, offline=True) as earth,
                tempfile.TemporaryDirectory() as folder,
            ):
                count = options.routes if trial == "routes" else 1400
                trips = (
                    [] if trial == "vans" else _random_trips(earth, place, Path(folder), count, options.seed)
                )
                if trial == "routes":
                    found = routes(earth, trips)
                else:
                    found = (
                        vans(earth, options.seed) if trial == "vans" else thousand(earth, trips, Path(folder))
                    )
            print(json.dumps({f"{trial} in {place}": found}, indent=2), flush=True)


if __name__ == "__main__":
    main()
