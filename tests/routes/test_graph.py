"""Random towns and graphs, against the lane graph and SciPy."""

import gzip
import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import mercantile
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from earth_view import Earth, RefusedError
from earth_view.tiles.routing import router
from earth_view.tiles.routing.kernels import DONE, a_star
from earth_view.tiles.routing.models import RouteRequest
from earth_view.tiles.routing.sheets import ARM, TURN
from tests.support.places import Sketch, line
from tests.support.routes import line_of, plan, route
from tests.support.visits import Visit

CORNER = mercantile.ul(8555, 5763, 14)


@given(st.integers(0, 2**32))
def test_the_search_finds_what_dijkstra_does(seed):
    random, count = np.random.default_rng(seed), 60
    arms, costs = np.zeros(count, ARM), random.uniform(0, 5, count)
    arms["x"], arms["y"] = points = random.uniform(0, 100, (2, count))
    pairs = np.unique(random.integers(0, count, (200, 2)), axis=0)
    turns = np.zeros(len(pairs), TURN)
    turns["source"], turns["target"] = sources, targets = pairs.T
    turns["cost"] = np.hypot(*(points[:, sources] - points[:, targets])) + 0.1
    onward = np.column_stack([np.searchsorted(sources, np.arange(count), side) for side in ("left", "right")])
    labels = np.full(count, np.inf), *np.zeros((2, count), np.int64), *np.zeros((2, count), bool)
    aim = (*points[:, 0].tolist(), *points[:, 1].tolist(), 0.0, 1.0, math.inf, 0.0, math.inf)
    ends, heap = (
        ((np.array([0]), costs[:1]), (np.array([1]), np.zeros(1))),
        (np.empty(500), np.empty(500, np.int64)),
    )
    assert a_star((arms, turns, onward, costs), *ends, aim, 1000, labels, heap) == DONE
    graph = sparse.csr_matrix((turns["cost"] + costs[sources], (sources, targets)), (count, count))
    assert labels[0][1] == approx(dijkstra(graph, indices=0)[1])


@pytest.fixture(scope="module")
def grid(tmp_path_factory, visit):
    """On the corner of four blocks, with streets left out, one-way streets and banned turns."""
    sketch, random = (
        Sketch(tmp_path_factory.mktemp("grid"), latitude=CORNER.lat, longitude=CORNER.lng),
        np.random.default_rng(5),
    )
    sketch.write_dem(20.0, bounds=(-2500, -2500, 2500, 2500), pixel=100)
    nodes = {
        at: tuple((np.multiply(at, 450) + random.integers(-90, 90, 2)).tolist())
        for at in product(range(-4, 5), repeat=2)
    }
    meeting = {at: [] for at in nodes}
    for (x, y), (east, north) in product(nodes, ((1, 0), (0, 1))):
        if (other := (x + east, y + north)) in nodes and random.random() < 0.85:
            tags = {
                "highway": random.choice(["residential", "primary"]),
                "oneway": random.choice(["no", "no", "yes", "-1"]),
            }
            way = sketch.way(line(nodes[x, y], nodes[other], 200), tags)
            meeting[x, y].append(way)
            meeting[other].append(way)
    for at, ways in meeting.items():
        if len(ways) > 2 and random.random() < 0.5:
            start, end = random.choice(ways, 2, replace=False).tolist()
            sketch.relation(
                [(start, "from"), (nodes[at], "via"), (end, "to")],
                type="restriction",
                restriction="no_left_turn",
            )
    return visit(sketch)


def try_plan(place, points, mode="drive"):
    try:
        return plan(place, *points, mode=mode)
    except RefusedError:
        return None


TRIPS = np.random.default_rng(1).uniform(-1800, 1800, (60, 3, 2))


def assert_on_the_lane_graph(plans, links):
    onward, lanes = {}, {}
    for link in links:
        arm, _, lane = link["id"].rpartition("/")
        onward.setdefault(arm, set()).update(x.rpartition("/")[0] for x in link["next"])
        lanes.setdefault(arm, set()).add(lane)
    for each in plans:
        assert all(arm.lanes == len(lanes[arm.id]) for arm in each.arms)
        for a, b in pairwise(each.arms):
            is_dead_end = not onward[a.id] and a.id.split("/")[0] == b.id.split("/")[0]
            assert (b.id in onward[a.id] or is_dead_end) and a.end == b.start


def test_routes_keep_to_the_lane_graph(grid):
    links = [x for at in product((-1900, 1900), repeat=2) for x in grid.features("graph", *at, 12)]
    found = [x for x in (try_plan(grid, points) for points in TRIPS) if x]
    assert len(found) > 45
    assert_on_the_lane_graph(found, [x["properties"] for x in links])
    assert all(x.arms[-1].end == x.distance == approx(line_of(grid, x).length, abs=0.1) for x in found)


@pytest.mark.long
def test_routes_in_monaco_keep_to_the_lane_graph(shared, cache):
    trips = np.random.default_rng(1).uniform((43.728, 7.413), (43.745, 7.432), (200, 2, 2))
    with Earth.open(shared("places/monaco"), cache=cache, workers=1) as earth:
        tiles = (
            earth.place_data.tile("graph", (12, x, y))
            for x, y, _ in mercantile.tiles(7.4, 43.71, 7.45, 43.76, 12)
        )
        links = [x["properties"] for tile in tiles for x in json.loads(gzip.decompress(tile))["features"]]
        plans = [earth.place_data.route(RouteRequest(x, ferries=False, heights=False)) for x in trips]
    assert_on_the_lane_graph(plans, links)


@pytest.mark.parametrize("mode", ["drive", "walk"])
def test_a_route_is_the_same_whatever_was_asked_before_and_in_any_thread(grid, cache, mode):
    def lines(place, trips, threads):
        with ThreadPoolExecutor(threads) as pool:
            return [x and x.line.tobytes() for x in pool.map(lambda x: try_plan(place, x, mode), trips)]

    with Earth.open(grid.sketch.folder, cache=cache, workers=1) as earth:
        assert lines(Visit(grid.sketch, earth), TRIPS[::-1], 8)[::-1] == lines(grid, TRIPS, 1)


@pytest.mark.parametrize("budget", [None, 20])
def test_it_reaches_300_km(tmp_path, visit, monkeypatch, budget):
    """With a small budget it is found as in a crowded country, by the main roads."""
    sketch = Sketch(tmp_path)
    sketch.write_dem(
        lambda east, north: 1000 + north / 200, bounds=(-3000, -152_000, 9000, 152_000), pixel=500
    )
    stops = range(-150_000, 150_001, 10_000)
    for south, north in pairwise(stops):
        tags = {"route": "ferry", "motorcar": "yes"} if south == 0 else {"highway": "trunk"}
        sketch.way(line((0, south), (0, north), 1000), tags)
    for north in stops:
        sketch.way(line((0, north), (5000, north), 1000), highway="unclassified")
    if budget:
        monkeypatch.setattr(router, "_ON_A_LONG_DRIVE", budget)
    found = route(visit(sketch), (5000, -150_000), (4000, 150_000), heights=True)
    assert (found.distance, found.ascent, found.descent) == approx((309_000, 1500, 0), abs=5)
    assert [x.turn for x in found.steps] == ["depart", "right", "ferry", "straight", "right", "arrive"]
