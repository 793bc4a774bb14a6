"""Points, rails and building parts, from a file and from each vector schema."""

import mapbox_vector_tile
import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import LineString, MultiPoint, Point

from earth_view.tiles.content import TileSampler
from terrain.geodesy.mercator import HALF_WORLD
from terrain.layout import BRIDGE
from terrain.scenery.parts import solid
from terrain.scenery.props import cuboid, placed
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.indexing import build_index
from terrain.sources.vector.decoding import DecodedTile
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import Sketch, box

WORLD = (-HALF_WORLD, -HALF_WORLD, HALF_WORLD, HALF_WORLD)
SPOT, TRACK, PLOT = Point(9, 9), LineString([(9, 9), (900, 9)]), shapely.box(9, 9, 90, 90)


def kinds_in(features_of):
    return {kind.value: len(found) for kind in FeatureKind if (found := features_of(kind))}


def decoded(layer, shape, attributes):
    tile = {"name": layer, "features": [{"geometry": shape, "properties": attributes}]}
    return DecodedTile(
        (14, 8556, 5762), mapbox_vector_tile.encode(tile, default_options={"y_coord_down": True})
    )


def test_a_file_gives_each_kind_and_a_way_may_be_two(tmp_path):
    sketch = Sketch(tmp_path)
    sketch.way([(0, 0), (50, 0), (100, 0)], highway="primary", railway="tram")
    sketch.way([(0, 20), (100, 20)], railway="abandoned")
    sketch.way([(0, 30), (100, 30)], power="line")
    sketch.way([(0, 40), (100, 40)], natural="tree_row")
    sketch.way([(0, 50), (100, 50)], aerialway="gondola")
    sketch.area(box(0, 60, 10, 70), {"building": "yes", "building:part": "yes"})
    sketch.area(box(20, 60, 50, 90), {"building:part": "yes"}, holes=[box(30, 70, 40, 80)])
    sketch.area(box(0, 100, 90, 190), natural="water", leisure="marina")
    sketch.node((50, 0), highway="traffic_signals", railway="tram_stop")
    sketch.node((0, 30), power="tower")
    sketch.node((0, -50), power="generator", **{"generator:source": "wind"})
    sketch.node((0, -60), power="generator", **{"generator:source": "solar"})
    sketch.node((100, 0), highway="turning_circle")
    build_index([sketch.write_osm()], tmp_path / "index")
    index = FeatureIndex.open(tmp_path / "index")
    lines = ["road", "rail", "power_line", "tree_row", "aerialway"]
    once = [*lines, "building", "water", "marina", "traffic_control", "station"]
    expected = dict.fromkeys(once, 1) | {"building_part": 2, "landmark": 2}
    assert kinds_in(lambda kind: index.query(kind, WORLD)) == expected
    (signal,), (road,) = (index.query(FeatureKind(kind), WORLD) for kind in ("traffic_control", "road"))
    assert signal.id == road.nodes[1]
    index.close()


@pytest.mark.parametrize(
    ("layer", "shape", "attributes", "kind", "tags"),
    [
        ("transportation", TRACK, {"class": "transit", "subclass": "tram"}, "rail", {"railway": "tram"}),
        ("streets", TRACK, {"kind": "rail", "bridge": True}, "rail", {"railway": "rail", "bridge": "yes"}),
        ("roads", TRACK, {"kind": "rail", "kind_detail": "disused"}, None, None),
        ("aerialways", TRACK, {"kind": "gondola"}, "aerialway", {"aerialway": "gondola"}),
        ("poi", SPOT, {"class": "bus", "subclass": "bus_stop"}, "landmark", {"highway": "bus_stop"}),
        ("poi", SPOT, {"class": "aerialway", "subclass": "station"}, "landmark", {"aerialway": "station"}),
        ("poi", SPOT, {"class": "railway", "subclass": "station"}, "station", {"railway": "station"}),
        ("pois", SPOT, {"man_made": "lighthouse"}, "landmark", {"man_made": "lighthouse"}),
        ("pois", SPOT, {"kind": "traffic_signals"}, "traffic_control", {"highway": "traffic_signals"}),
        ("pois", SPOT, {"kind": "cafe"}, None, None),
        ("buildings", PLOT, {"kind": "building_part"}, "building_part", {"building:part": "yes"}),
    ],
)
def test_each_schema_gives_the_tags_of_a_file(layer, shape, attributes, kind, tags):
    tile = decoded(layer, shape, attributes)
    found = [(feature.kind, feature.tags) for each in FeatureKind for feature in tile.features(each)]
    assert found == ([(kind, tags)] if kind else [])


def test_a_point_in_a_tiles_buffer_is_left_to_its_neighbour():
    tile = decoded("pois", MultiPoint([(0, 0), (2048, 1024), (4096, 7), (-3, 7)]), {"kind": "tree"})
    west, south, east, north = tile.bounds
    points = shapely.get_coordinates([tree.shape for tree in tile.features(FeatureKind.LANDMARK)])
    assert (points - (west, south)) / (east - west, north - south) == approx(np.array([(0, 1), (0.5, 0.75)]))


def test_a_post_in_the_road_moves_to_the_nearer_kerb_in_every_tile(tmp_path, cache):
    sketch = sketch_on_a_corner(tmp_path)
    sketch.write_dem(100.0)
    sketch.way([(-300, 0), (300, 0)], highway="primary", width=8, sidewalk="no")
    sketch.area(box(-200, -30, -100, -4.2), building="yes")
    sketch.area(box(-200, 4.2, -100, 30), building="yes")
    for content in contents_of(sketch, cache, reach=50):
        corner = np.array(content.grid.bounds).reshape(2, 2)
        origin = corner[np.abs(in_metres(sketch, corner)).argmin(axis=0), (0, 1)]
        posts = origin + np.array([(0, 2.0), (1, -3.0), (2, 6.0)]) / content.grid.scale
        moved, is_placed = content.verges.nearest_clear(posts, 0.1)
        assert is_placed.all()
        assert in_metres(sketch, moved) == approx(np.array([(0, 4.75), (1, -4.75), (2, 6)]), abs=0.3)
        if content.grid.centre[0] < origin[0]:
            walled_in = origin + np.array([(-150.0, 0.0)]) / content.grid.scale
            assert not content.verges.nearest_clear(walled_in, 0.1)[1].any()


def test_a_model_is_turned_clockwise_and_keeps_its_metres():
    arm = solid(cuboid((-0.5, 0, 2), (0.5, 4, 3)), (9, 9, 9))
    corners = placed(arm, np.array([(100.0, 200.0, 50.0)]), np.pi / 2, scale=0.5).corners.reshape(-1, 3)
    assert [*corners.min(axis=0), *corners.max(axis=0)] == approx([100, 199, 52, 108, 201, 53])


def test_steps_that_cross_a_tiles_edge_aslant_have_one_height_there(tmp_path, cache):
    sketch = sketch_on_a_corner(tmp_path)
    sketch.write_dem(lambda east, north: 300 + 0.4 * east + 3 * np.sin(east / 9 + north / 7), pixel=5.0)
    sketch.way([(-20, 25), (20, 65)], highway="steps", width=4)
    tiles = [
        x for x in contents_of(sketch, cache, reach=50) if in_metres(sketch, x.grid.centre[None])[0, 1] > 0
    ]
    west, east = sorted(tiles, key=lambda x: x.grid.tile.x)
    points = np.array(east.grid.bounds[:2]) + np.outer(np.linspace(43, 47, 9), (0, 1)) / east.grid.scale
    (kinds, heights), (_, others) = (TileSampler(x.grid, x.ground)(points) for x in (west, east))
    assert (kinds == BRIDGE).sum() > 4 and heights == approx(others, abs=0.002)
