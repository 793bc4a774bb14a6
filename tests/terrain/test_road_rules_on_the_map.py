"""From the ways in which a map has signals and signs, to stop lines, posts and paint."""

import math
from itertools import combinations
from types import SimpleNamespace

import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx

from benchmarks.audit.phases import clashing_greens
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.roads.graph import LaneGraph
from terrain.roads.limits import SpeedLimits
from terrain.roads.profiles import Profiles
from terrain.roads.rules import phases
from terrain.roads.rules.rules import RoadRules, stop_line_records
from terrain.sampling.stop_lines import CROSSING_SIGNAL, GIVE_WAY, SIGNAL, STOP
from terrain.scenery.junction_paint import junction_paint_part
from terrain.scenery.parts import Finish
from terrain.scenery.signs import signpost_part
from terrain.sources.osm.features import Feature, FeatureKind
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import Sketch, box
from tests.support.tiles import tiles_around

STREET = {"highway": "secondary", "lanes": "2", "width": "7", "maxspeed": "50"}
ONE_WAY = {**STREET, "oneway": "yes"}
LIGHTS = {"highway": "traffic_signals"}
PELICAN = {"highway": "crossing", "crossing": "traffic_signals"}
NORTH, EAST, SOUTH, WEST = range(4)


class Plan:
    """A map in memory, in metres from a corner of four tiles. Points that are equal share a node."""

    def __init__(self, folder, clip=None):
        self.sketch, self.clip, self.features, self.nodes = sketch_on_a_corner(folder), clip, [], {}

    def way(self, points, tags, kind=FeatureKind.ROAD):
        nodes = tuple(self.nodes.setdefault(x, len(self.nodes) + 1) for x in points)
        shape = shapely.linestrings(to_map(**self.sketch.at(*np.transpose(points).astype(float))))
        self.features.append(Feature(kind, len(self.features) + 1, tags, shape, nodes, self.clip))

    def node(self, point, tags):
        shape = shapely.points(to_map(**self.sketch.at(*point)))
        self.features.append(Feature(FeatureKind.TRAFFIC_CONTROL, self.nodes[point], tags, shape))

    def crossroads(self, tags=STREET, side=STREET):
        self.way([(x, 0) for x in (-200, -100, -88, -15, 0, 15, 200)], tags)
        self.way([(0, y) for y in (-200, -15, 0, 15, 200)], side)
        return self

    def query(self, kind, bounds, min_size=0.0):
        return [
            x for x in self.features if x.kind == kind and shapely.box(*bounds).intersects(x.shape.envelope)
        ]

    def rules(self):
        return RoadRules(self, Profiles(self, lambda *_: None), SpeedLimits(self))

    def lines(self):
        """Those that each of the four tiles holds, by heading in quarters and (east, north)."""
        grids = [TileGrid(tile) for tile in tiles_around(self.sketch, 5, 15)]
        known = [{self._name(x): x for x in self.rules().near(grid).lines} for grid in grids]
        for a, b in combinations(known, 2):
            assert all(a[name][1:] == b[name][1:] for name in a.keys() & b.keys())
            assert all((name in a) == (name in b) for name in a | b if math.hypot(*name[1:]) < 70)
        return {name: line for own in known for name, line in own.items()}

    def clashes(self):
        """Where the audit finds green for streams that cross or merge."""
        rules, level = self.rules(), SimpleNamespace(at=np.zeros_like)
        sources = SimpleNamespace(
            index=self,
            lanes=LaneGraph(Profiles(self, lambda *_: None).roads, self, SpeedLimits(self)),
            stop_lines=lambda grid: stop_line_records(
                lines := rules.near(grid).lines, {x.at.road.key: level for x in lines}
            ),
        )
        return [x for tile in tiles_around(self.sketch, 5, 15) for x in clashing_greens(sources, tile)]

    def restrictions(self, *_):
        return []

    def _name(self, line):
        east, north = in_metres(self.sketch, line.middle[None])[0]
        return round(line.at.heading / (math.pi / 2)) % 4, round(east, 1) + 0, round(north, 1) + 0


def is_open(line, times):
    return (times - line.timing.offset) % line.timing.cycle < line.timing.green + line.timing.amber


def assert_crossing_streams_take_turns(lines, within=math.pi / 4):
    """With two seconds between, and a cycle that the page's clock can follow."""
    times = np.arange(0, 3600, 0.5)
    for a, b in combinations(lines, 2):
        if abs(math.sin(a.at.heading - b.at.heading)) > math.sin(within):
            assert not any((is_open(a, times) & is_open(b, times + gap)).any() for gap in (-2, 0, 2))
    assert all(x.rule == SIGNAL and 3600 % x.timing.cycle == 0 and x.timing.green >= 6 for x in lines)


def distances(lines):
    """Before the origin, by heading."""
    return {way: -(north, east, -north, -east)[way] for way, east, north in lines}


def test_signals_on_each_approach_stand_where_they_are_mapped(tmp_path):
    plan = Plan(tmp_path).crossroads()
    plan.node((-15, 0), LIGHTS | {"traffic_signals:direction": "forward"})
    plan.node((15, 0), LIGHTS | {"direction": "backward"})
    plan.node((0, 15), LIGHTS | {"direction": "NNE"})
    lines = plan.lines()
    assert distances(lines) == approx({EAST: 15, WEST: 15, SOUTH: 15, NORTH: 6.4}, abs=0.2)
    assert_crossing_streams_take_turns(lines.values())


def test_crossings_with_lights_about_a_junction_are_its_signals(tmp_path):
    plan = Plan(tmp_path).crossroads()
    for point in ((-15, 0), (15, 0), (0, 15), (0, -15)):
        plan.node(point, PELICAN)
    lines = plan.lines()
    assert len(lines) == 4
    assert list(distances(lines).values()) == approx([18.5] * 4, abs=0.2)
    assert_crossing_streams_take_turns(lines.values())


@pytest.mark.parametrize("on_nodes", [True, False])
def test_two_dual_carriageways_make_one_junction(tmp_path, on_nodes):
    plan = Plan(tmp_path)
    for turn in (1, 1j, -1, -1j):
        points = [(int(z.real), int(z.imag)) for z in turn * (np.array([-200, -22, -8, 8, 200]) - 8j)]
        plan.way(points, ONE_WAY)
        plan.node(points[2 if on_nodes else 1], LIGHTS)
    lines = plan.lines()
    assert len(lines) == 4
    assert list(distances(lines).values()) == approx([14.4 if on_nodes else 22] * 4, abs=0.2)
    assert_crossing_streams_take_turns(lines.values())


def roundabout(plan):
    """It is so small that it is one junction. The ring has a signal before each of its two entries."""
    ring = [(round(9 * math.cos(x * math.pi / 6)), round(9 * math.sin(x * math.pi / 6))) for x in range(12)]
    plan.way([*ring, ring[0]], {"highway": "secondary", "junction": "roundabout"})
    for side, before in ((1, ring[11]), (-1, ring[5])):
        plan.way([(150 * side, 0), (17 * side, 0), (9 * side, 0)], STREET)
        plan.node((17 * side, 0), LIGHTS)
        plan.node(before, LIGHTS)


def forks_before_the_signals(plan):
    """Two one-way streets cross, and slip roads cut two of their corners."""
    for turn in (slice(None), slice(None, None, -1)):
        plan.way([x[turn] for x in [(-150, 0), (-25, 0), (-10, 0), (0, 0), (20, 0), (150, 0)]], ONE_WAY)
        plan.way([x[turn] for x in [(-25, 0), (-10, 11), (0, 20)]], ONE_WAY)
        plan.node((-10, 0)[turn], LIGHTS)
        plan.node((-10, 11)[turn], LIGHTS)


def a_far_signal_with_a_crossing(plan):
    plan.way([(-150, 0), (-31, 0), (-28, 0), (0, 0), (150, 0)], ONE_WAY)
    plan.way([(0, -150), (0, -12), (0, 0), (0, 150)], ONE_WAY)
    plan.node((-31, 0), LIGHTS)
    plan.node((-28, 0), PELICAN)
    plan.node((0, -12), LIGHTS)


def a_frontage_road(plan):
    """It runs beside the main road, and its traffic can turn across that."""
    plan.way([(0, -150), (0, -15), (0, 0), (0, 150)], STREET)
    for north in (0, -15):
        plan.way([(-150, north), (0, north), (150, north)], ONE_WAY)
        plan.node((0, north), LIGHTS)


@pytest.mark.parametrize(
    "draw", [roundabout, forks_before_the_signals, a_far_signal_with_a_crossing, a_frontage_road]
)
def test_a_junction_of_several_nodes_has_no_green_for_streams_that_meet(tmp_path, monkeypatch, draw):
    draw(plan := Plan(tmp_path))
    assert not plan.clashes()
    assert {x.rule for x in plan.lines().values()} == {SIGNAL}
    monkeypatch.setattr(phases, "_go_together", lambda *_: True)
    assert plan.clashes()


def test_a_crossing_between_junctions_stops_both_directions_at_once(tmp_path):
    plan = Plan(tmp_path).crossroads()
    plan.node((-100, 0), LIGHTS | {"traffic_signals:direction": "forward"})
    plan.node((-88, 0), PELICAN)
    lines = plan.lines()
    assert distances(lines) == approx({EAST: 100, WEST: -84.5}, abs=0.2)
    assert len({x.timing for x in lines.values()}) == 1 and {x.rule for x in lines.values()} == {
        CROSSING_SIGNAL
    }


@pytest.mark.parametrize("seed", range(12))
def test_no_star_of_roads_has_green_for_two_that_cross(tmp_path, seed):
    plan, rng = Plan(tmp_path), np.random.default_rng(seed)
    for angle in rng.choice(np.arange(0, 360, 20), rng.integers(3, 8), replace=False):
        end = 150 * math.sin(math.radians(angle)), 150 * math.cos(math.radians(angle))
        plan.way([end, (0, 0)], {"highway": rng.choice(["primary", "residential"]), "maxspeed": "70"})
    plan.node((0, 0), LIGHTS)
    lines = plan.lines()
    assert len(lines) == len(plan.features) - 1
    assert_crossing_streams_take_turns(lines.values(), within=math.radians(35))


@pytest.mark.parametrize(
    ("point", "tags", "rule", "ways"),
    [
        ((0, 0), {"highway": "give_way"}, GIVE_WAY, {NORTH, SOUTH}),
        ((0, 0), {"highway": "stop", "stop": "all"}, STOP, {NORTH, EAST, SOUTH, WEST}),
        ((0, 15), {"highway": "stop"}, STOP, {SOUTH}),
        ((0, 15), {"highway": "give_way", "direction": "forward"}, GIVE_WAY, {NORTH}),
    ],
)
def test_a_sign_is_for_the_lesser_road_unless_the_map_says_more(tmp_path, point, tags, rule, ways):
    plan = Plan(tmp_path).crossroads(side={"highway": "residential"})
    plan.node(point, tags)
    assert {(name[0], line.rule) for name, line in plan.lines().items()} == {(way, rule) for way in ways}


@pytest.mark.parametrize(
    ("clip", "is_town", "side", "count"),
    [
        ((0, 0, 1, 1), True, "tertiary", 4),
        ((0, 0, 1, 1), True, "residential", 0),
        ((0, 0, 1, 1), False, "tertiary", 0),
        (None, True, "tertiary", 0),
    ],
)
def test_signals_are_inferred_where_main_roads_of_vector_tiles_cross_in_a_town(
    tmp_path, clip, is_town, side, count
):
    plan = Plan(tmp_path, clip).crossroads(side={"highway": side})
    for _ in range(3 * is_town):
        plan.way(box(-99, -99, 99, 99), {}, FeatureKind.BUILDING)
    assert [x.inferred for x in plan.lines().values()] == [True] * count


def test_a_speed_sign_stands_where_the_limit_changes(tmp_path):
    plan = Plan(tmp_path)
    for west, limit in ((-200, "50"), (-100, "50"), (0, "30")):
        plan.way([(west, 0), (west + 100, 0)], STREET | {"maxspeed": limit})
    signs = plan.rules().speed_signs(shapely.total_bounds([x.shape.buffer(9) for x in plan.features]))
    found = [(round(in_metres(plan.sketch, x.at.point[None])[0, 0]), x.at.step, x.number) for x in signs]
    assert found == [(-1, -1, 50), (1, 1, 30)]


def test_a_british_sign_is_in_miles_and_posts_and_paint_are_made_once(tmp_path, cache):
    sketch = Sketch(tmp_path, latitude=(corner := mercantile.ul(16320, 10730, 15)).lat, longitude=corner.lng)
    sketch.write_dem(50.0, bounds=(-300, -300, 300, 300))
    sketch.way([(-200, 0), (0, 0), (60, 0), (200, 0)], STREET, maxspeed="30 mph")
    sketch.way([(0, -200), (0, 0)], STREET, maxspeed="20 mph")
    sketch.node((0, 0), **LIGHTS)
    sketch.node((60, 0), highway="crossing", crossing="zebra")
    posts, lamps, paint = [], [], []
    for content in contents_of(sketch, cache, reach=5):
        grid = content.grid
        posts += (own := [x for x in content.furniture.signposts if grid.holds(x.foot[:2])])
        assert all(any(s.shape.intersects(shapely.points(x.foot[:2])) for s in content.solids) for x in own)
        layout = signpost_part(own, grid.scale).attributes.get("_FACADE", np.zeros((0, 3, 4)))[:, 0]
        lamps += np.unique(layout[layout[:, 3] == Finish.SIGNAL], axis=0).tolist()
        part = junction_paint_part(
            grid, content.sources.rules.near(grid), content.profiles, content.drawn_heights
        )
        paint += [shapely.Polygon(in_metres(sketch, x[:, :2])) for x in part.corners]
    assert sorted(getattr(x.shows, "number", 0) for x in posts) == [0, 0, 0, 20]
    for post in posts:
        foot = complex(*in_metres(sketch, post.foot[None, :2])[0]) * np.exp(1j * post.shows.at.heading)
        assert -5.5 < foot.real < -3.5 - 0.4
    # Each of the three heads has one lamp lit at any time.
    lit = [
        sum((time - start) % cycle < span for cycle, start, span, _ in lamps)
        for time in np.arange(0, 99, 0.7)
    ]
    assert set(lit) == {3}
    # Three lines across a lane, and seven stripes of 0.5 m by 3 m.
    assert sum(x.area for x in paint) == approx(3 * 3.5 * 0.45 + 7 * 1.5, rel=0.01)
