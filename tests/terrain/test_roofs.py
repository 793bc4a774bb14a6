"""Roofs and building parts, as the mesh tiles draw them and as the solvers find them."""

import math
from itertools import product

import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view.tiles.content import content_of
from earth_view.tiles.products.mesh import mesh_glb
from terrain.caching.packing import pack
from terrain.geodesy.frame import Frame
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles, tile_key
from terrain.sampling.rooftops import roof_height
from terrain.sampling.sampler import Ground
from terrain.sampling.solids import ceiling, is_solid
from terrain.shapes import contains
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.roof_tags import RoofShape
from terrain.sources.vector.schemas import tags_of
from terrain.sources.vector.store import TileLayer
from terrain.surface.building_parts import volumes_in
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import box, line
from tests.terrain.test_scenery import Tile

GROUND = 100.0
SHAPES = [shape.value for shape in RoofShape]
FOOTPRINTS = [
    shapely.box(-10, -5, 10, 5),
    shapely.box(-10, -8, 10, 0) | shapely.box(4, -8, 10, 10),
    shapely.box(-12, -12, 12, 12) - shapely.box(-5, -5, 5, 5),
    shapely.Point(0, 0).buffer(7, quad_segs=3),
    shapely.Polygon([(-10, -6), (11, -4), (6, 6), (-8, 3)]),
    shapely.LineString([(-11, -4), (0, 3), (11, -6)]).buffer(4, cap_style="flat", join_style="mitre"),
]
TYPED = {
    "height": ["14", "12,5 m", "40'", "tall", "-3", "1"],
    "building:levels": ["4", "2;3", "0", "many"],
    "min_height": ["4", "900", "?"],
    "roof:height": ["3", "2,5", "0", "250", "nan"],
    "roof:levels": ["1", "0", "0.5", "-1"],
    "roof:angle": ["30", "45°", "90", "0", "steep"],
    "roof:direction": ["NE", "south-west", "135", "1e9", ""],
    "roof:orientation": ["across", "along", "diagonal"],
    "roof:colour": ["red", "#12", "dark_green", "rgb(900,0,0)"],
}
# Of a house 20 m from west to east and 10 m wide, with eaves at 6 m and a top at 10 m: the height of its
# roof at points east and north of its middle.
HEIGHTS = [
    ({"roof:shape": "gabled"}, {(9, 0): 10, (0, 2.5): 8, (9, -2.5): 8}),
    ({"roof:shape": "gabled", "roof:orientation": "across"}, {(0, 4): 10, (5, 0): 8}),
    ({"roof:shape": "gabled", "roof:direction": "E"}, {(0, 4): 10, (-5, 0): 8}),
    ({"roof:shape": "hipped"}, {(4, 0): 10, (7.5, 0): 8, (0, -2.5): 8}),
    ({"roof:shape": "pyramidal"}, {(0, 0): 10, (5, 0): 8, (0, 2.5): 8}),
    ({"roof:shape": "skillion", "roof:direction": "north"}, {(0, 2.5): 7, (7, -2.5): 9}),
    ({"roof:shape": "skillion", "roof:direction": "270"}, {(-5, 0): 7, (5, 3): 9}),
    ({"roof:shape": "round"}, {(9, 0): 10, (0, 5 * math.sqrt(0.5)): 6 + 4 * math.sqrt(0.5)}),
    ({"roof:shape": "dome"}, {(0, 0): 10, (0, 3): 6 + 4 * 0.8, (8, 0): 6 + 4 * 0.6}),
    ({"roof:shape": "flat"}, {(0, 0): 9.55}),
    ({"roof:shape": "gabled", "roof:height": "", "roof:angle": "45"}, {(0, 0): 10, (0, 4): 6}),
    (
        {"roof:shape": "gabled", "height": "", "roof:height": "", "roof:levels": "1"},
        {(0, 0): 9, (0, 2.5): 7.5},
    ),
]
BULGING = "gambrel", "mansard"
PART = {"building:part": "yes"}


def place(sketch, shape, tags, east, north, turn=0.0):
    shape = shapely.affinity.translate(shapely.affinity.rotate(shape, turn, (0, 0)), east, north)
    sketch.area(shape.exterior.coords, tags, holes=[ring.coords for ring in shape.interiors])


def lay_out(sketch):
    """West of -400 the land rises by 20% to the west. The random houses lie across the edges of the tiles."""
    sketch.write_dem(lambda east, north: GROUND + 0.2 * (-400 - east).clip(0))
    rng = np.random.default_rng(5)
    for (column, shape), (row, footprint) in product(enumerate([*SHAPES, "many"]), enumerate(FOOTPRINTS * 2)):
        is_typed = row >= len(FOOTPRINTS)
        tags = {key: rng.choice(values) for key, values in TYPED.items() if is_typed and rng.random() < 0.4}
        tags |= {
            "building": rng.choice(["yes", "apartments", "roof"], p=[0.5, 0.4, 0.1]),
            "roof:shape": shape,
        }
        place(sketch, footprint, tags, 40 * column - 240, 40 * row - 240, rng.uniform(0, 360))
    house = {"building": "house", "height": 10, "roof:height": 4, "building:levels": 2}
    others = [{"roof:shape": shape} for shape in (*BULGING, "half-hipped", "saltbox", "onion")]
    for number, tags in enumerate([*(tags for tags, _ in HEIGHTS), *others]):
        place(sketch, FOOTPRINTS[0], house | tags, 20 + 30 * number, 300)
    place(sketch, FOOTPRINTS[1], house | {"roof:shape": "gabled"}, 20, 350)
    sketch.area(box(100, 340, 140, 370), building="office", height=40)
    sketch.area(box(-80, 400, 80, 560), {"building:colour": "blue"}, building="yes", height=300)
    sketch.area(box(-80, 400, 80, 560), PART, height=10)
    sketch.area(box(2, 470, 18, 486), PART, height=300)
    sketch.area(box(200, 400, 260, 420), building="yes", height=20)
    for west, east, lift in ((200, 220, 0), (220, 240, 4), (240, 260, 0)):
        sketch.area(box(west, 400, east, 420), {**PART, "building:min_level": lift, "height": 20})
    sketch.area(box(300, 400, 360, 420), {"building": "yes", "building:levels": 4, "roof:shape": "flat"})
    sketch.area(box(300, 400, 310, 410), PART, height=40)
    sketch.area(
        box(340, 405, 350, 415),
        {**PART, "roof:shape": "pyramidal", "roof:height": 5},
        min_height=12,
        height=18,
    )
    sketch.area(box(-560, 400, -500, 420), building="yes")
    sketch.area(box(-560, 400, -530, 420), PART, height=30)
    sketch.area(box(-530, 400, -500, 420), PART, height=30)
    sketch.way(line((100, -400), (300, -400)), highway="residential", width=6)
    sketch.area(box(240, -420, 270, -385), building="office", height=30)
    sketch.area(box(20, 600, 60, 622), building="church")
    sketch.area(box(190, -398, 210, -388), building="house", height=4)


class Town:
    def __init__(self, sketch, contents):
        self.sketch, self.contents, self.frame = sketch, contents, Frame(**sketch.at(0, 0))
        resident, parts = ResidentTiles(), []
        for content in (content_of(x.sources, x.grid.tile) for x in contents):
            tile = content.grid.tile
            resident.add(tile_key(tile.x, tile.y), GroundTile.from_bytes(content.ground.to_bytes()))
            parts.append(dict(Tile(mesh_glb(content.sources, tile), sketch).parts())["structures"])
        self.ground = Ground(resident.arrays, self.frame.cell_fit, np.zeros((0, 4)))
        self.corners, self.colours = (
            np.concatenate([x[key] for x in parts]) for key in ("POSITION", "COLOR_0")
        )
        self.tree = shapely.STRtree(shapely.convex_hull(shapely.multipoints(self.corners[..., :2])))

    def highest(self, area):
        """Of all that is drawn over an area, in metres over the level ground."""
        best = -math.inf
        for corners in self.corners[self.tree.query(area, "intersects")]:
            normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
            if abs(normal[2]) > 2e-3 * np.linalg.norm(normal):
                points = shapely.get_coordinates(area.intersection(shapely.Polygon(corners[:, :2])))
                best = max(best, *(corners[0, 2] - (points - corners[0, :2]) @ normal[:2] / normal[2]), best)
            elif len(rim := corners[corners[:, 2] > corners[:, 2].max() - 1e-3]) == 2:
                best = max(best, rim[0, 2]) if area.intersects(shapely.LineString(rim[:, :2])) else best
        return best - GROUND

    def height(self, east, north):
        return self.highest(shapely.Point(east, north).buffer(1e-3, 1))

    def local(self, east, north):
        return self.frame.to_local(**self.sketch.at(east, north))

    def is_solid(self, east, north, bottom, top=math.inf, heading=0.0, half_size=(0.01, 0.01)):
        return is_solid(
            self.ground, self.local(east, north), heading, half_size, (GROUND + bottom, GROUND + top)
        )


@pytest.fixture(scope="module")
def town(tmp_path_factory, cache):
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("roofs"))
    lay_out(sketch)
    return Town(sketch, contents_of(sketch, cache))


def test_a_box_from_above_is_stopped_just_where_it_meets_the_mesh(town):
    rng, met = np.random.default_rng(1), 0
    for _ in range(1000):
        east, north = rng.integers(-6, (8, 6)) * 40 + rng.uniform(-13, 13, 2)
        if rng.random() < 0.1:
            east, north = rng.uniform((98, 338), (142, 372))
        heading, (length, width) = rng.uniform(0, math.tau), 0.03 + rng.exponential(0.6, 2)
        area = shapely.affinity.rotate(shapely.box(-width, -length, width, length), -heading, (0, 0), True)
        area = shapely.affinity.translate(area, east, north)
        surely, at_most = (town.highest(area.buffer(margin, 1)) for margin in (-0.02, 0.02))
        box_ = {"heading": heading, "half_size": (length, width)}
        assert not town.is_solid(east, north, max(at_most, 0.0) + 0.02, **box_), (east, north)
        assert surely < 0 or town.is_solid(east, north, surely - 0.02, **box_), (east, north)
        assert ceiling(town.ground, *town.local(east, north), math.hypot(length, width)) > GROUND + surely
        met += surely > 0
    assert met > 300


def test_every_roof_covers_its_footprint(town):
    outlines = shapely.union_all([x.shape for content in town.contents for x in content.footprints]).buffer(
        -0.5
    )
    points = np.random.default_rng(2).uniform(*np.reshape(outlines.bounds, (2, 2)), (100_000, 2))
    points = in_metres(town.sketch, points[contains(outlines, points)])
    # The house by the road is trimmed.
    points = shapely.points(points[points[:, 1] > -380])
    assert len(np.unique(town.tree.query(points, "intersects")[0])) == len(points) > 2000


@pytest.mark.parametrize(("number", "heights"), [(i, row[1]) for i, row in enumerate(HEIGHTS)])
def test_a_roof_has_the_shape_that_its_tags_define(town, number, heights):
    drawn = [town.height(20 + 30 * number + east, 300 + north) for east, north in heights]
    assert drawn == approx(list(heights.values()), abs=0.06)


def test_the_other_shapes_differ_from_a_gable_as_their_names_say(town):
    def heights(number, *points):
        return [town.height(20 + 30 * (len(HEIGHTS) + number) + east, 300 + north) for east, north in points]

    (gambrel, gambrel_end), (mansard, mansard_end) = (heights(i, (0, 3), (9.9, 0)) for i in range(2))
    assert min(gambrel, mansard) > 8.4 and gambrel_end == approx(10, abs=0.05) and mansard_end < 6.5
    assert 7 < heights(2, (9.9, 0))[0] < 9 and heights(2, (5, 0), (0, 2.5)) == approx([10, 8], abs=0.06)
    assert abs(np.subtract(*heights(3, (0, 3), (0, -3)))) > 1
    tip, shoulder = heights(4, (0, 0), (0, 1.5))
    assert tip == approx(10, abs=0.05) and shoulder < 10 - 4 * 1.5 / 5


def test_each_wing_of_a_gabled_house_has_its_own_ridge_at_the_same_pitch(town):
    points = (11, 346), (11, 348), (27, 359), (28.5, 359)
    assert [town.height(*point) for point in points] == approx([10, 8, 9, 7.5], abs=0.06)


def test_only_flat_roofs_can_be_stood_on_and_only_from_above(town):
    assert roof_height(town.ground, *town.local(120, 355), math.inf) == approx(GROUND + 39.55)
    assert roof_height(town.ground, *town.local(120, 355), GROUND + 39) == -math.inf
    assert roof_height(town.ground, *town.local(20, 301), math.inf) == -math.inf


def test_a_low_roof_does_not_reach_over_the_road(town):
    assert town.is_solid(200, -393, 3.5) and not town.is_solid(200, -400, 0, half_size=(3.25, 20.0))


def test_a_roof_over_a_passage_has_no_parapet_across_it(town):
    assert town.highest(shapely.box(250, -410, 260, -390)) == approx(29.55, abs=0.02)
    assert not town.is_solid(255, -400, 29.56, half_size=(10.0, 5.0)) and town.is_solid(270, -400, 29.9)


def test_a_church_has_a_steep_gable_though_no_tag_says_so(town):
    assert town.height(59, 611) - town.height(59, 621) > 7


def test_parts_replace_their_outline_and_take_its_colour(town):
    assert [town.height(-40, 450), town.height(10, 478)] == approx([9.55, 299.55], abs=0.02)
    assert not town.is_solid(-40, 450, 10.1) and town.is_solid(10, 478, 150, 151)
    is_wall = np.ptp(town.corners[..., 2], axis=1) > 200
    red, _, blue, _ = town.colours[is_wall & (town.corners[:, 0, 1] > 400)].reshape(-1, 4).T.astype(int)
    assert len(red) and (blue > 4 * red).all()


def test_a_raised_part_leaves_an_arch(town):
    assert not town.is_solid(230, 410, 0, 11.9) and town.is_solid(230, 410, 12, 12.1)
    assert town.is_solid(210, 410, 0, 1)


def test_an_outline_keeps_what_its_parts_leave_and_bears_those_on_top(town):
    assert [town.height(east, north) for east, north in ((305, 405), (325, 410), (345, 410))] == approx(
        [39.55, 11.55, 18], abs=0.03
    )
    assert town.is_solid(345, 410, 1, 2)


def test_parts_on_a_slope_share_one_base(town):
    # The ground along the outline is from 20 to 32 m up.
    assert [town.height(east, 410) for east in (-545, -515)] == approx([26 + 29.55] * 2, abs=0.1)


@pytest.mark.parametrize("zoom", [13, 14])
def test_the_skyline_is_the_same_from_afar(town, zoom):
    tile = mercantile.tile(*reversed(town.sketch.at(10, 478).values()), zoom)
    corners = dict(Tile(mesh_glb(town.contents[0].sources, tile), town.sketch).parts())["structures"][
        "POSITION"
    ]
    corners = corners.reshape(-1, 3)
    high = corners[(corners[:, 2] > GROUND + 100) & (corners[:, 1] > 380)]
    assert (*high.min(axis=0)[:2], *high.max(axis=0)) == approx((2, 470, 18, 486, GROUND + 300), abs=0.1)


def test_a_tile_from_before_roofs_still_opens(town):
    tile = town.contents[0].ground
    old = GroundTile.from_bytes(pack(tile[: GroundTile._fields.index("roof_starts")]))
    ResidentTiles().add(0, old)
    assert len(old.solids) == len(tile.solids) and not len(old.roofs)


class Tiled:
    """The features of a vector tile's layer of buildings."""

    def __init__(self, *rows):
        tagged = [(tags_of("building", attributes, True), shape) for shape, attributes in rows]
        kinds = (
            FeatureKind.BUILDING if "building" in tags else FeatureKind.BUILDING_PART for tags, _ in tagged
        )
        self.features = [
            Feature(kind, number, *row, clip=(-500, -500, 500, 500))
            for number, (kind, row) in enumerate(zip(kinds, tagged, strict=True))
        ]

    def query(self, kind, bounds, min_size=0.0):
        return TileLayer([x for x in self.features if x.kind == kind]).query(kind, bounds, min_size)

    def heights(self, bounds):
        volumes = volumes_in(self, bounds, self.query(FeatureKind.BUILDING, bounds))
        under = (x for x in volumes if x.feature.shape.intersects(shapely.box(*bounds)))
        return max(x.height for x in under)


PODIUM, TOWER = shapely.box(0, 0, 160, 160), shapely.box(70, 70, 90, 90)


@pytest.mark.parametrize(
    "rows",
    [
        [(PODIUM, {"kind": "building", "height": 300})]
        + [(shape, {"kind": "building_part", "height": x}) for shape, x in ((PODIUM, 10), (TOWER, 300))],
        [
            (PODIUM, {"render_height": 300, "hide_3d": True}),
            (PODIUM, {"render_height": 10}),
            (TOWER, {"render_height": 300}),
        ],
        [(PODIUM, {"render_height": 300}), (PODIUM, {"render_height": 10}), (TOWER, {"render_height": 300})],
        [(PODIUM, {"render_height": 10}), (TOWER, {"render_height": 300, "render_min_height": 10})],
    ],
    ids=["Protomaps", "OpenMapTiles", "with an outline that is not marked", "with no outline"],
)
def test_vector_tiles_give_a_tower_on_its_podium(rows):
    assert [Tiled(*rows).heights(bounds) for bounds in ((5, 5, 6, 6), (80, 80, 81, 81))] == [10, 300]
