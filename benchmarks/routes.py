"""Random drives in each sample place, beside SUMO's duarouter. Neither router takes ferries."""

import argparse
import json
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from benchmarks.engine.rows import race
from benchmarks.places import SHARED
from benchmarks.sumo import PLACES, Edge, Map, Trip, build_network, choose_trips, read_map, run, write_trips
from earth_view import Earth, RefusedError, Route
from earth_view.tiles.routing.models import RouteRequest
from terrain.roads.access import is_open
from terrain.sources.osm.features import road_class

_TIMED = "liechtenstein"
_TOLERANCE = 0.1


def _duarouter(network: Path, trips: list[Trip]) -> tuple[float, dict[int, list[str]]]:
    """Returns its seconds, and the edges of each trip."""
    asked, answered = network.with_name("trips.xml"), network.with_name("routes.xml")
    write_trips(asked, trips)
    options = "--junction-taz", "--routing-algorithm=astar", "--alternatives-output=NUL", "--ignore-errors"
    seconds = run("duarouter", "-n", network, "-r", asked, "-o", answered, *options)
    vehicles = ElementTree.parse(answered).iterfind("vehicle")
    return seconds, {int(x.attrib["id"]): x[0].attrib["edges"].split() for x in vehicles}


def _explain(
    earth: Earth, osm: Map, points: Any, ours: Route | None, theirs: list[Edge], known: set[int]
) -> str:
    """Why two routes differ. SUMO's network has the ways that are `known`."""
    for edge in theirs:
        tags, nodes = osm.tags[edge.way], osm.nodes[edge.way]
        first, last = sorted(nodes.index(int(end)) for end in (edge.start, edge.end))
        kind = road_class(tags)
        if not (kind and (is_open(tags, kind, "forward") or is_open(tags, kind, "backward"))):
            return "SUMO drives on a way that is closed to cars"
        if osm.barriers.intersection(nodes[first : last + 1]):
            return "SUMO drives through a barrier"
    if ours and not known.issuperset(ours.way_ids):
        return "Ours takes a service road or another way that SUMO leaves out"
    others = frozenset(osm.tags.keys() - {edge.way for edge in theirs})
    try:
        same = earth.place_data.route(RouteRequest(points, ferries=False, avoid=others, heights=False))
    except RefusedError:
        same = None
    if not (ours and same and abs(same.distance / sum(x.length for x in theirs) - 1) < _TOLERANCE):
        is_back = any(a.start == b.end for a, b in pairwise(theirs))
        return "SUMO turns round" if is_back else "SUMO makes a turn that the lane graph lacks"
    if same.duration >= ours.duration:
        return "The speeds differ: by ours, SUMO's route takes longer"
    return "Ours shuns a single track, an unpaved road or one for access only"


def _timing(earth: Earth, network: Path, trips: list[Trip], pairs: list[Any]) -> dict[str, float]:
    """Milliseconds of processor time for each route. SUMO's are with and without reading its network."""

    def ours(heights: bool) -> float:
        start = time.process_time()
        for points in pairs:
            _route(earth, points, heights)
        return (time.process_time() - start) / len(pairs) * 1000

    def whole(copies: int = 1) -> float:
        return _duarouter(network, trips * copies)[0] / len(trips) * 1000

    row = race("", "", lambda: ours(True), "", whole, 1, rounds=5)
    bare = race("", "", lambda: ours(False), "", lambda: (whole(6) - whole()) / 5, 1, rounds=3)
    return {
        "ours": row.ours,
        "duarouter": row.peer,
        "ratio": row.ratio,
        "ours without heights": bare.ours,
        "duarouter, for each further route": bare.peer,
    }


def _route(earth: Earth, points: Any, heights: bool = False) -> Route | None:
    try:
        return earth.route(points, ferries=False, heights=heights)
    except RefusedError:
        return None


def compare(
    earth: Earth, source: Path, scratch: Path, count: int, seed: int, is_timed: bool
) -> dict[str, Any]:
    network, osm = scratch / "net.xml", read_map(source, scratch / "roads.osm")
    edges, main = build_network(scratch / "roads.osm", network)
    trips = choose_trips(earth, osm, [edges[name] for name in main], count, seed)
    pairs, known = (
        [[osm.positions[int(end)] for end in trip] for trip in trips],
        {x.way for x in edges.values()},
    )
    ratios, reasons = [], Counter[str]()
    for number, names in _duarouter(network, trips)[1].items():
        theirs, ours = [edges[name] for name in names], _route(earth, pairs[number])
        ratios.append(ours.distance / sum(x.length for x in theirs) if ours else np.inf)
        if abs(ratios[-1] - 1) > _TOLERANCE:
            reasons[_explain(earth, osm, pairs[number], ours, theirs, known)] += 1
    return {
        "routes": len(ratios),
        "within 10%": len(ratios) - reasons.total(),
        "refused": int(np.isinf(ratios).sum()),
        "median ratio": round(float(np.median(ratios)), 4),
        "the rest": dict(reasons.most_common()),
    } | ({"milliseconds": _timing(earth, network, trips, pairs)} if is_timed else {})


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.routes", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PLACES, default=PLACES)
    parser.add_argument("--routes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-timing", action="store_true", help="spare the grading of Liechtenstein's roads")
    options = parser.parse_args()
    for place in options.only:
        folder, is_timed = SHARED / "places" / place, place == _TIMED and not options.no_timing
        with Earth.open(folder, offline=True, workers=1) as earth, tempfile.TemporaryDirectory() as scratch:
            found = compare(
                earth, next(folder.glob("*.pbf")), Path(scratch), options.routes, options.seed, is_timed
            )
        print(json.dumps({place: found}, indent=2), flush=True)


if __name__ == "__main__":
    main()
