"""Landmarks and trees about the corner of four tiles, on a slope that rises to the north."""

import math
from types import SimpleNamespace

import mercantile
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial import cKDTree

from earth_view.tiles.content import TileContent
from earth_view.tiles.map_queries import SourceMapQueries
from earth_view.tiles.obstacles import Obstacles, block_heights
from earth_view.tiles.products.packing import packed_mesh
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.landmarks.assembly import BLACK, GREEN, RED, YELLOW, Assembly, Movement
from terrain.landmarks.buoys import marking_of
from terrain.landmarks.lifts import add_lift
from terrain.landmarks.siting import Siting
from terrain.landmarks.sizes import height_of, turbine_size
from terrain.layout import TERRAIN
from terrain.scenery.parts import merge
from terrain.sources.osm.features import Feature, FeatureKind
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import box, line

TURBINE = {"power": "generator", "generator:source": "wind"}
PYLONS = [(-260, 150), (60, 170), (280, 120)]
JUNK = ["", "tall", "-3", "1e9", "9" * 400, "3,5", "12 m", "0", ";;", "0 kW", "nan"]


def land(east, north):
    return (
        200
        + 0.05 * np.clip(north, -100, None)
        + 40 * np.exp(-(((east + 400) / 90) ** 2) - ((north - 60) / 60) ** 2)
    )


class Scene:
    def __init__(self, sketch, contents):
        self.sketch, self.contents = sketch, contents
        self.trees = self.local(np.vstack([content.landmarks.trees for content in contents]))
        solids = np.vstack(
            [
                np.column_stack(
                    [
                        x.grid.from_cells(x.ground.solids[:, :3].astype(float)).reshape(-1, 6),
                        x.ground.solids[:, 3],
                    ]
                )
                for x in contents
            ]
        )
        self.solids = shapely.polygons(in_metres(sketch, solids[:, :6].reshape(-1, 2)).reshape(-1, 3, 2))
        self.tops = solids[:, 7]

    def local(self, rows):
        return np.column_stack([in_metres(self.sketch, rows[:, :2]), rows[:, 2:]])

    def part(self, name):
        return merge([part for content in self.contents for part in content.landmarks.parts()[name]])

    def drawn(self, name, point, reach):
        """Vertices as east, north and height."""
        corners = self.local(self.part(name).corners.reshape(-1, 3))
        return corners[np.hypot(*(corners[:, :2] - point).T) < reach]

    def solid_top(self, shape):
        return self.tops[shapely.intersects(self.solids, shape)].max(initial=-math.inf)

    def trees_in(self, *bounds):
        return self.trees[shapely.contains_xy(shapely.box(*bounds), *self.trees[:, :2].T)]


@pytest.fixture(scope="module")
def scene(tmp_path_factory, cache):
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("landmarks"))
    sketch.write_dem(land, bounds=(-900, -900, 900, 900), pixel=15)
    sketch.way(line((-300, -40), (300, -40)), highway="residential", width=7)
    sketch.node((-20, -41), natural="tree", height="12 m", leaf_type="needleleaved")
    sketch.node((30, -60), natural="tree", height="9,5", species="Phoenix canariensis")
    sketch.way([(-45, -20), (45, -20)], natural="tree_row", leaf_type="broadleaved")
    sketch.area(box(100, -100, 300, 20), landuse="forest")
    sketch.way([(150, -100), (200, 20)], highway="path")
    sketch.node((-100, -38.5), highway="bus_stop", shelter="yes")
    sketch.node((-150, -41), power="pole")
    sketch.node((-150, 300), **TURBINE, **{"height:hub": "80", "rotor:diameter": "90"})
    for point in PYLONS:
        sketch.node(point, power="tower", height=30)
    sketch.way(PYLONS, power="line")
    sketch.way([(-400, -150), (-400, 280)], aerialway="cable_car")
    sketch.way([(200, 250), (200, 600)], aerialway="chair_lift")
    sketch.area(box(-203, -203, -197, -197), building="yes", man_made="lighthouse", height=25)
    sketch.area(box(-100, -400, 100, -200), natural="water")
    sketch.node((20, -300), **{"seamark:type": "buoy_cardinal", "seamark:buoy_cardinal:category": "north"})
    for number, junk in enumerate(JUNK):
        sizes = dict.fromkeys(("height", "height:hub", "rotor:diameter", "colour", "genus"), junk)
        for row, tags in enumerate(
            (TURBINE, {"man_made": "mast"}, {"man_made": "lighthouse"}, {"natural": "tree"})
        ):
            sketch.node((400 + 30 * number, -300 - 40 * row), **tags, **sizes)
    return Scene(sketch, contents_of(sketch, cache))


def test_a_mapped_tree_has_its_height_and_its_kind(scene):
    assert scene.trees_in(-30, -50, -10, -30)[:, 3].tolist() == [-12]
    assert scene.trees_in(20, -70, 40, -50)[:, [0, 1, 3]] == approx(np.array([(30, -60, 109.5)]), abs=0.05)


def test_a_row_across_two_tiles_has_each_tree_once(scene):
    assert np.sort(scene.trees_in(-50, -25, 50, -15)[:, 0]) == approx(np.arange(-45, 46, 9), abs=0.1)


def test_every_trunk_is_solid(scene):
    assert len(scene.trees_in(100, -100, 300, 20)) > 150
    hit = shapely.STRtree(scene.solids).query(shapely.points(scene.trees[:, :2]), "dwithin", 0.02)[0]
    assert set(hit.tolist()) == set(range(len(scene.trees)))


def test_nothing_solid_stands_on_the_road_or_the_path_though_the_map_puts_it_there(scene):
    for way in (
        shapely.box(-300, -43.5, 300, -36.5),
        shapely.LineString([(150, -100), (200, 20)]).buffer(0.6),
    ):
        assert scene.solid_top(way) == -math.inf
    assert scene.solid_top(shapely.Point(-150, -44.5).buffer(1)) == approx(198 + 9, abs=0.5)


def test_a_shelter_stands_on_its_own_side_of_the_road_and_is_solid(scene):
    corners = scene.drawn("furniture", (-100, -40), 12)
    assert corners[:, 1].min() > -36.5 and 3.6 < np.ptp(corners[:, 0]) < 6
    assert scene.solid_top(shapely.box(-98, -36, -96, -33)) == approx(198 + 2.4, abs=0.4)


def test_a_rotor_has_the_mapped_size_and_turns_about_the_top_of_its_tower(scene):
    part = scene.part("machinery")
    corners, arms = scene.local(part.corners.reshape(-1, 3)), part.attributes["_MOTION"].reshape(-1, 3)
    is_blade = part.attributes["_CYCLE"].reshape(-1, 3)[:, 0] == Movement.SPIN
    is_blade &= np.hypot(*(corners[:, :2] - (-150, 300)).T) < 60
    assert np.hypot(*arms[is_blade, :2].T).max() == approx(45, abs=0.1)
    assert (
        np.abs(corners[is_blade] - arms[is_blade][:, [0, 2, 1]] * (1, -1, 1) - (-150, 300, 215 + 80)).max()
        < 0.4
    )
    assert scene.solid_top(shapely.Point(-150, 300)) == approx(215 + 82, abs=1)


def test_a_flight_clears_the_tips_of_the_blades_and_the_pylons(scene):
    queries = SourceMapQueries(scene.contents[0].sources)
    obstacles = Obstacles(lambda blocks: block_heights(queries, blocks))
    points = to_map(**scene.sketch.at(np.array([-170, -130, 60, 60]), np.array([300, 300, 170, 400])))
    assert obstacles.heights(points) == approx([215 + 125, 215 + 125, 208.5 + 30, 220], abs=1.5)


def test_conductors_sag_and_meet_in_the_middle_of_a_span_between_two_tiles(scene):
    middle = np.mean(PYLONS[:2], axis=0)
    ends = []
    for content in scene.contents:
        corners = scene.local(merge(content.landmarks.parts()["wires"]).corners.reshape(-1, 3))
        if len(own := corners[np.hypot(*(corners[:, :2] - middle).T) < 10]):
            ends.append(np.unique(own, axis=0))
    west, east = ends
    assert len(west) == len(east) == 7 and cKDTree(west).query(east)[0].max() < 0.01
    assert 3 < 208 + 30 - west[:, 2].max() < 12 and west[:, 2].min() > 208 + 5


def test_cabins_keep_off_a_ridge_and_a_tramway_has_one_on_each_cable_at_any_time(scene):
    part = scene.part("machinery")
    cycles = part.attributes["_CYCLE"].reshape(-1, 3)
    is_cabin = cycles[:, 0] == Movement.SHUTTLE
    east, north, height = scene.local(part.corners.reshape(-1, 3))[is_cabin].T
    assert (height - land(east, north)).min() > -0.5
    for side in (east < -400, east > -400):
        low, high = np.sort(np.unique(cycles[is_cabin][side, 1:], axis=0), axis=1).T
        reached = np.random.default_rng(1).random((50, 1))
        assert (((low <= reached) & (reached < high)).sum(axis=1) == 1).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tramway_clears_rugged_ground_and_comes_low_into_its_stations(seed):
    grid = TileGrid(mercantile.Tile(2178, 1435, 12))
    start, ribs = grid.centre - (0, 2000), np.random.default_rng(seed).uniform(300, 3700, 6)

    def ground(points, _=None):
        north = points[..., 1] - start[1]
        return 0.3 * north + 45 * np.exp(-(((north[..., None] - ribs) / 50) ** 2)).max(axis=-1)

    dem, assembly = SimpleNamespace(heights=ground), Assembly(grid.scale)
    siting = Siting(grid, dem, lambda x: (np.full(len(x), TERRAIN), ground(x)), None, [], [])
    course = shapely.LineString([start, start + np.array([0, 4000])])
    add_lift(assembly, siting, Feature(FeatureKind.AERIALWAY, 1, {"aerialway": "cable_car"}, course))
    cabins = merge(assembly.machinery).corners.reshape(-1, 3)
    over, from_middle = cabins[:, 2] - ground(cabins), np.abs(cabins[:, 1] - grid.centre[1])
    assert over[from_middle < 1750].min() > 5 and over[from_middle > 1950].max() < 15


def test_each_chair_moves_to_the_place_of_the_next_up_one_side_and_down_the_other(scene):
    part = scene.part("machinery")
    is_chair = part.attributes["_CYCLE"].reshape(-1, 3)[:, 0] == Movement.LOOP
    corners = scene.local(part.corners.reshape(-1, 3))[is_chair]
    steps = part.attributes["_MOTION"].reshape(-1, 3)[is_chair][:, [0, 2, 1]] * (1, -1, 1)
    assert (np.sign(steps[:, 1]) == np.sign(corners[:, 0] - 200)).all()
    is_under_way = np.abs(corners[:, 1] + steps[:, 1] - 425) < 160
    assert cKDTree(corners).query((corners + steps)[is_under_way])[0].max() < 0.2


def test_a_lighthouse_that_is_mapped_as_a_building_is_a_tower_and_no_house(scene):
    assert not any(content.buildings for content in scene.contents)
    assert scene.drawn("structures", (-200, -200), 6)[:, 2].max() == approx(195 + 25, abs=0.3)
    assert scene.solid_top(shapely.Point(-200, -200)) == approx(195 + 25, abs=0.3)


def test_a_buoy_floats_and_is_solid_and_routes_know_of_it(scene):
    assert 3 < scene.drawn("structures", (20, -300), 2)[:, 2].max() - 195 < 6
    assert scene.solid_top(shapely.Point(20, -300)) > 196
    x, y = to_map(**scene.sketch.at(20, -300))
    (outline,) = SourceMapQueries(scene.contents[0].sources).piers((x - 50, y - 50, x + 50, y + 50))
    assert outline.contains(shapely.Point(x, y))


def test_only_tall_things_show_from_afar(scene):
    sources = scene.contents[0].sources

    def parts(zoom):
        tile = mercantile.tile(*list(scene.sketch.at(-150, 300).values())[::-1], zoom)
        content = TileContent(sources, tile)
        return {name for name, own in content.landmarks.parts().items() if len(merge(own).corners)}

    assert parts(12) == {"structures", "machinery", "wires"}
    assert (parts(10), parts(9)) == ({"structures", "machinery"}, set())


def test_junk_sizes_spoil_no_tile(scene):
    for name in ("structures", "machinery", "wires"):
        assert np.isfinite(corners := scene.part(name).corners).all() and corners[..., 2].max() < 350
    assert all(packed_mesh(content.sources, content.grid.tile) for content in scene.contents)


@given(*[st.one_of(st.sampled_from(JUNK), st.floats(0, 400).map("{:.1f}".format))] * 3)
def test_no_blade_reaches_the_ground(height, hub, diameter):
    size = turbine_size({"height": height, "height:hub": hub, "rotor:diameter": diameter})
    assert 0 < size.radius < size.hub - 3


def test_a_turbine_of_known_power_is_about_as_large_as_such_a_one():
    # A Vestas V90 makes 3 MW with a rotor of 90 m, mostly on a tower of 80 to 105 m.
    tags = TURBINE | {"generator:output:electricity": "3 MW"}
    assert turbine_size(tags).radius == approx(45, rel=0.1) and 125 <= height_of(tags) <= 150


@pytest.mark.parametrize(
    ("kind", "category", "longitude", "body", "colours", "topmarks"),
    [
        ("lateral", "port", 5, "can", [RED], ("cylinder",)),
        ("lateral", "starboard", 5, "conical", [GREEN], ("up",)),
        ("lateral", "starboard", -74, "conical", [RED], ("up",)),
        ("lateral", "preferred_channel_starboard", 5, "can", [RED, GREEN, RED], ("cylinder",)),
        ("cardinal", "north", 5, "pillar", [BLACK, YELLOW], ("up", "up")),
        ("cardinal", "west", 5, "pillar", [YELLOW, BLACK, YELLOW], ("down", "up")),
        ("isolated_danger", "", 5, "pillar", [BLACK, RED, BLACK], ("sphere", "sphere")),
    ],
)
def test_a_buoy_is_marked_as_iala_says(kind, category, longitude, body, colours, topmarks):
    tags = {"seamark:type": f"buoy_{kind}", f"seamark:buoy_{kind}:category": category}
    assert marking_of(tags, longitude, 41)[:3] == (body, colours, topmarks)


def test_a_lighthouse_stands_in_a_clearing_that_goes_on_in_the_next_tile(tmp_path, cache):
    sketch = sketch_on_a_corner(tmp_path)
    sketch.write_dem(20.0, bounds=(-200, -200, 200, 200))
    sketch.area(box(-100, -100, 100, 100), natural="wood")
    sketch.node((25, 25), man_made="lighthouse")
    trees = np.vstack([content.landmarks.trees for content in contents_of(sketch, cache, 50)])
    assert 44.5 < np.hypot(*(in_metres(sketch, trees[:, :2]) - 25).T).min() < 50
