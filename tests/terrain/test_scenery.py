"""What the mesh tiles of a drawn place hold, read back from their bytes into the drawing's metres."""

import math
from collections import defaultdict

import mercantile
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from earth_view.tiles.products.mesh import mesh_glb
from terrain.scenery.thresholds import runway_number
from tests.support.contents import contents_of, sketch_on_a_corner
from tests.support.gltf import validate
from tests.support.meshes import Tile
from tests.support.places import box, line

GROUND = 100.0
WOOD, POND, HUT = box(-400, 100, -100, 400), box(-300, 300, -220, 360), box(-180, 130, -160, 150)
FIRS = box(100, 300, 200, 400)
ELL = [(300, 200), (340, 200), (340, 212), (312, 212), (312, 240), (300, 240), (300, 200)]


@pytest.fixture(scope="module")
def tiles(tmp_path_factory, cache):
    """North-west, south-west, north-east and south-east of the origin."""
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("scenery"))
    sketch.write_dem(GROUND)
    sketch.area(WOOD, landuse="forest", leaf_type="broadleaved")
    sketch.area(FIRS, landuse="forest", leaf_type="needleleaved")
    sketch.area(POND, natural="water")
    sketch.area(HUT, building="yes")
    sketch.way(line((-450, 200), (-50, 200)), highway="secondary", width=8)
    sketch.way(line((-400, -300), (400, -300)), aeroway="runway", width=30, ref="09/27")
    sketch.way(line((20, 60), (420, 60)), highway="residential", width=6)
    for west in range(40, 200, 20):
        for south in (68, 40):
            sketch.area(box(west, south, west + 16, south + 12), building="apartments", height=15)
    sketch.area(ELL, {"building:colour": "blue"}, building="yes", height=12)
    sketch.way(line((-400, -100), (-200, -100)), highway="secondary")
    sketch.way(line((-200, -100), (-100, -100)), highway="secondary", bridge="yes", layer=1)
    sketch.way(line((-100, -100), (100, -100)), highway="secondary")
    sketch.way([(-150, -200), (-150, 0)], highway="residential")
    contents = sorted(contents_of(sketch, cache), key=lambda content: content.grid.tile[:2])
    return [Tile(mesh_glb(x.sources, x.grid.tile), sketch) for x in contents]


@pytest.fixture(scope="module")
def drawn(tiles):
    """`drawn(part, west, south, east, north)` is the attributes of what lies wholly within a box."""
    parts = defaultdict(list)
    for name, values in (part for tile in tiles for part in tile.parts()):
        parts[name].append(values)

    def within(name, *bounds):
        values = {key: np.concatenate([x[key] for x in parts[name]]) for key in parts[name][0]}
        plan = values["POSITION"][..., :2]
        is_in = ((plan > bounds[:2]) & (plan < bounds[2:])).reshape(len(plan), -1).all(axis=1)
        return {key: column[is_in] for key, column in values.items()}

    return within


def from_above(triangles):
    shapes = shapely.polygons(triangles["POSITION"][..., :2])
    return shapely.union_all(shapes[shapely.area(shapes) > 1e-4]).buffer(0.005).buffer(-0.005)


def test_tiles_with_every_kind_of_scenery_are_valid_gltf(tiles, tmp_path):
    for number, tile in enumerate(tiles):
        (tmp_path / f"{number}.glb").write_bytes(tile.data)
    assert validate(tmp_path.iterdir()) == []


def test_trees_fill_woods_and_keep_off_roads_water_and_walls(drawn):
    trees = drawn("trees", -900, -900, 0, 900)
    feet = shapely.points(trees["POSITION"][:, :2])
    wood = shapely.Polygon(WOOD)
    obstacles = shapely.union_all([*map(shapely.Polygon, (POND, HUT)), shapely.box(-450, 196, -50, 204)])
    assert shapely.dwithin(wood, feet, 0.1).all()
    assert shapely.distance(obstacles, feet).min() > 3
    assert len(feet) / wood.difference(obstacles).area * 1e4 == approx(105, abs=15)
    off_the_bank = shapely.distance(shapely.Polygon(POND), feet) > 40
    assert trees["POSITION"][off_the_bank, 2] == approx(GROUND, abs=0.01)


def test_leaf_type_picks_the_kind_of_tree(drawn):
    assert np.unique(np.sign(drawn("trees", *WOOD[0], *WOOD[2])["_TREE"])) == [1]
    assert np.unique(np.sign(drawn("trees", *FIRS[0], *FIRS[2])["_TREE"])) == [-1]


def test_the_forest_mask_lies_where_the_wood_does(tiles):
    forest = tiles[0].image("masks")[..., 1] > 128
    # A tile of zoom 15 is 835 m wide at 47°, and this one has the origin at its south-east corner.
    rows, columns = (np.flatnonzero(forest.any(axis=axis)) / len(forest) * 835 for axis in (1, 0))
    assert (columns[0] - 835, 835 - rows[-1], columns[-1] - 835, 835 - rows[0]) == approx(
        (*WOOD[0], *WOOD[2]), abs=6
    )


@pytest.mark.parametrize(("end", "ahead", "figure"), [(-400, 1, "09"), (400, -1, "27")])
def test_a_runways_number_reads_from_its_approach(drawn, end, ahead, figure):
    paint = from_above(drawn("markings", -410, -320, 410, -280))
    dots = {"0": "### #.# #.# #.# ###", "9": "### #.# ### ..# ###", "2": "### ..# ### #.. ###"}
    dots["7"] = "### ..# ..# ..# ..#"
    for digit, left in zip(figure, (-4, 1), strict=True):
        rows = (
            "".join(
                ".#"[paint.contains(shapely.Point(end + ahead * along, -300 - ahead * (left + right)))]
                for right in (0.4, 1.5, 2.6)
            )
            for along in (56.5, 54.5, 52.5, 50.5, 48.5)
        )
        assert " ".join(rows) == dots[digit]


def test_a_threshold_of_30_m_has_the_eight_stripes_of_annex_14(drawn):
    paint = from_above(drawn("markings", -410, -320, 0, -280))
    assert len(paint.intersection(shapely.LineString([(-380, -313.9), (-380, -286.1)])).geoms) == 8


@given(st.floats(0, 2 * math.pi))
def test_a_runway_without_a_ref_is_numbered_by_its_heading(heading):
    number = runway_number(heading, "")
    assert 1 <= number <= 36
    assert abs(math.remainder(10 * number - math.degrees(heading), 360)) <= 5.001


def test_a_ref_keeps_the_magnetic_number():
    assert [runway_number(math.radians(x), "12/30") for x in (114, 294)] == [12, 30]


def test_kerbs_line_a_street_between_houses_and_end_with_them(drawn):
    kerbs = from_above(drawn("markings", 0, 50, 450, 70))
    # The paving reaches 0.3 m beyond the lanes.
    for north in (56.8, 63.2):
        assert kerbs.intersection(shapely.box(60, north - 0.4, 180, north + 0.4)).area == approx(24, abs=1)
        assert not kerbs.intersects(shapely.box(300, north - 0.4, 400, north + 0.4))


def test_a_hipped_roof_covers_a_bent_house_and_keeps_to_its_height(drawn):
    house = drawn("structures", 290, 190, 350, 250)
    outline, roof = shapely.Polygon(ELL), from_above(house)
    assert roof.contains(outline) and outline.buffer(0.7).contains(roof)
    corners = house["POSITION"].reshape(-1, 3)
    assert corners[:, 2].max() == approx(GROUND + 12, abs=0.1)
    ridge = shapely.points(corners[corners[:, 2] > GROUND + 11.5, :2])
    assert shapely.distance(outline.boundary, ridge).min() > 2


def test_walls_take_a_tagged_colour_and_otherwise_vary(drawn):
    def walls(*bounds):
        part = drawn("structures", *bounds)
        return np.unique(part["COLOR_0"][part["POSITION"][..., 2] < GROUND + 1][:, :3], axis=0).astype(int)

    ((red, green, blue),) = walls(290, 190, 350, 250)
    assert blue > 4 * red and red == green
    assert len(walls(30, 30, 210, 90)) >= 5


def test_a_bridge_has_rails_on_both_sides_and_piers_clear_of_the_road_under_it(drawn):
    deck = drawn("roads", -205, -110, -95, -90)["POSITION"][..., 2].max()
    assert deck > GROUND + 4
    corners = drawn("structures", -199, -110, -101, -90)["POSITION"]
    rails = corners.reshape(-1, 3)[corners[..., 2].ravel() > deck + 1]
    assert rails[:, 2].max() == approx(deck + 1.1, abs=0.15)
    assert set(np.sign(rails[:, 1] + 100)) == {-1, 1}
    piers = corners[np.ptp(corners[..., 2], axis=1) > 3]
    assert len(piers) and np.abs(piers[..., 0] + 150).min() > 3


def test_distant_open_water_has_few_triangles_that_face_up_and_cover_its_tile(tmp_path, cache):
    sketch = sketch_on_a_corner(tmp_path)
    sketch.write_dem(GROUND, bounds=(-1000, -1600, 2600, 1600), pixel=100)
    sketch.area(box(-600, -1300, 2300, 1300), natural="water", ele=GROUND)
    sources = contents_of(sketch, cache, 10)[0].sources
    at = sketch.at(800, 0)
    tile = mercantile.tile(at["longitude"], at["latitude"], 14)
    corners = dict(Tile(mesh_glb(sources, tile), sketch).parts())["water"]["POSITION"]
    ups = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] / 2
    side = 40_075_017 / 2**14 * math.cos(math.radians(at["latitude"]))
    assert len(corners) < 700 and ups.min() > -5 and ups.sum() == approx(side**2, rel=0.01)
    assert corners[ups > 5, :, 2] == approx(GROUND, abs=0.01)
