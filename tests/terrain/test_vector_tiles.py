"""Tiles shaped as Planetiler writes them: buildings packed together, and lines merged through junctions."""

import math
from contextlib import ExitStack

import mapbox_vector_tile
import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import LineString, box

from earth_view import Earth
from terrain.caching.disk import DiskCache
from terrain.errors import SourceError
from terrain.geodesy.frame import Position
from terrain.roads.access import one_way
from terrain.sources.osm.features import FeatureKind
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import WORLD, describe_tiles
from terrain.sources.vector.decoding import DecodedTile, parse_tile
from terrain.sources.vector.features import VectorFeatures
from terrain.sources.vector.store import VectorStore
from tests.support.hosts import Host
from tests.support.places import Sketch
from tests.support.tiles import elevation_tiles, templates, vector_tiles
from tests.support.visits import Visit

ADDRESS = 14, 8556, 5762


def decoded(layer, *features):
    members = [{"geometry": shape, "properties": attributes} for shape, attributes in features]
    options = {"y_coord_down": True, "on_invalid_geometry": None}
    return DecodedTile(
        ADDRESS, mapbox_vector_tile.encode({"name": layer, "features": members}, default_options=options)
    )


@pytest.fixture
def stream(tmp_path, cache):
    """`stream(features)` opens them about a corner of tiles, on land that falls 1% to the east."""
    with ExitStack() as stack:

        def open_tiles(features, latitude=47.0, longitude=8.0):
            corner = mercantile.ul(mercantile.tile(longitude, latitude, 12))
            sketch = Sketch(tmp_path, latitude=corner.lat, longitude=corner.lng)
            bodies = elevation_tiles(sketch, lambda east, north: 300 - 0.01 * east, 12, reach=5000)
            for zoom in (12, 14):
                bodies |= vector_tiles(sketch, features, zoom)
            host = stack.enter_context(Host(bodies=bodies))
            return Visit(sketch, stack.enter_context(Earth.open(**templates(host), cache=cache, workers=1)))

        yield open_tiles


def test_houses_in_a_row_stay_houses():
    row = shapely.MultiPolygon([box(100 + 20 * i, 100, 120 + 20 * i, 130) for i in range(8)])
    assert len(decoded("building", (row, {"render_height": 9})).features(FeatureKind.BUILDING)) == 8


@pytest.mark.parametrize(
    ("layer", "attributes", "is_wet"),
    [
        ("water", {"class": "lake", "intermittent": 1}, False),
        ("water", {"class": "river", "intermittent": 1}, False),
        ("water", {"class": "lake", "intermittent": 0}, True),
        ("water_polygons", {"kind": "basin"}, False),
        ("water_polygons", {"kind": "water", "intermittent": True}, False),
        ("water_polygons", {"kind": "reservoir"}, True),
        ("water", {"kind": "water", "intermittent": True}, False),
        ("water", {"kind": "basin"}, False),
        ("water", {"kind": "water", "kind_detail": "basin"}, True),
        ("water", {"pmap:kind": "water", "natural": "water", "intermittent": True}, False),
    ],
)
def test_what_is_seldom_wet_is_dry_in_each_schema(layer, attributes, is_wet):
    assert bool(decoded(layer, (box(10, 10, 90, 90), attributes)).features(FeatureKind.WATER)) == is_wet


@pytest.mark.parametrize("tip", [2000, -30], ids=["in the tile", "in its buffer"])
@pytest.mark.parametrize("step", [1, -1], ids=["merging", "forking"])
def test_the_branches_of_a_fork_that_were_merged_both_follow_its_stem(tip, step):
    attributes = {"kind": "highway", "kind_detail": "motorway", "oneway": "yes"}
    hairpin = LineString([(tip + 900, 1900), (tip, 2000), (tip + 900, 2100)])
    stem = LineString([(tip, 2000), (tip - 30, 2000)][::step])
    roads = decoded("roads", (hairpin, attributes), (stem, attributes | {"is_bridge": True})).features(
        FeatureKind.ROAD
    )
    eastward = [np.diff(shapely.get_coordinates(road.shape)[:, 0]) > 0 for road in roads]
    assert len(roads) >= 2 and set(np.concatenate(eastward)) == {step < 0}


@pytest.mark.parametrize(("where", "is_clockwise"), [((47.0, 8.0), False), ((-31.9, 115.9), True)])
def test_a_roundabout_is_one_way_though_merged_with_its_streets_or_cut_by_tiles(stream, where, is_clockwise):
    features, middles = [], [(300, 300), (4, 600), (3, -5)]
    for x, y in middles:
        ring = [(x + 16 * math.cos(a), y + 16 * math.sin(a)) for a in np.linspace(0, math.tau, 17)]
        lines = [(x + 90, y), *ring[:9], (x - 90, y)], ring[:7:-1]
        features += [("transportation", LineString(points), {"class": "minor"}) for points in lines]
    place = stream(features, *where)
    lanes = [x for at in (-500, 500) for north in (-500, 500) for x in place.features("graph", at, north, 14)]
    for middle in middles:
        turns = []
        for lane in lanes:
            points = (
                np.column_stack(place.sketch.local(*np.array(lane["geometry"]["coordinates"]).T[::-1]))
                - middle
            )
            if (abs(np.hypot(*points.T) - 16) < 3).all():
                turns += list(points[:-1, 0] * points[1:, 1] < points[:-1, 1] * points[1:, 0])
        assert len(turns) >= 16 and set(turns) == {is_clockwise}


@pytest.mark.parametrize(
    ("area", "lines", "untyped", "river"),
    [
        ("water", "waterway", {"class": "lake"}, {"class": "river"}),
        ("water_polygons", "water_lines", {"kind": "water"}, {"kind": "river"}),
    ],
    ids=["OpenMapTiles", "Shortbread"],
)
def test_an_untyped_river_falls_and_an_untyped_lake_does_not(stream, area, lines, untyped, river):
    features = [(area, box(-2500, 170, 2500, 230), untyped), (area, box(-900, 600, 900, 1400), untyped)]
    features += [(lines, LineString([(-2600, north), (2600, north)]), river) for north in (200, 1000)]
    place, east = stream(features), np.arange(-2400, 2400, 50.0)
    assert place.water(east, 220).height == approx(299.6 - 0.01 * east, abs=0.8)
    assert np.ptp(place.water([-800, 800], 1200).height) < 1e-6


def test_shortbread_closes_a_street_to_cars_and_a_ferry_that_roads_lead_to_carries_them(stream):
    features = [("streets", LineString([(100, 900), (300, 900)]), {"kind": "residential", "motorcar": "no"})]
    features += [
        ("ferries", LineString([(-800, north), (800, north)]), {"kind": "ferry"}) for north in (200, 500)
    ]
    features += [
        ("streets", LineString([(x, 200), (1.2 * x, 200)]), {"kind": "service"}) for x in (-800, 800)
    ]
    place = stream(features)
    assert place.ground(200, 900).surface == "road" and place.features("lanes", 200, 900) == []
    routes = place.earth.place_data.ferry_routes(Position(**place.sketch.at(0, 300)))
    assert {(round(place.sketch.local(*x.positions[0])[1], -2), x.carries_cars) for x in routes} == {
        (200, True),
        (500, False),
    }


def features_of(path, kind, tmp_path):
    fetcher = Fetcher(DiskCache(tmp_path), offline=True)
    tiles = describe_tiles(str(path), fetcher)
    return VectorFeatures(VectorStore(tiles, fetcher)).query(kind, WORLD.bounds)


def test_wedel_keeps_its_buildings(shared, tmp_path):
    """Its four tiles hold 2,461, of which a few lie in two."""
    buildings = features_of(
        shared("tiles/pmtiles/openmaptiles-wedel.pmtiles"), FeatureKind.BUILDING, tmp_path
    )
    assert len(buildings) == approx(2461, rel=0.03)


def test_all_of_perth_s_roundabouts_go_clockwise(shared, tmp_path):
    roads = features_of(shared("tiles/pmtiles/protomaps-v4-perth.pmtiles"), FeatureKind.ROAD, tmp_path)
    streets = [road for road in roads if road.tags.get("highway") not in ("service", "track")]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([road.shape for road in streets])]))
    islands = faces[
        (shapely.length(faces) < 290) & (4 * np.pi * shapely.area(faces) > 0.92 * shapely.length(faces) ** 2)
    ]
    assert len(islands) > 150
    rims = shapely.STRtree(shapely.boundary(islands))
    for road in streets:
        points = shapely.get_coordinates(road.shape)[:: -1 if one_way(road.tags) == "backward" else 1]
        for step, island in rims.query(shapely.points((points[1:] + points[:-1]) / 2), "dwithin", 0.01).T:
            a, b = points[step : step + 2] - islands[island].centroid.coords[0]
            assert one_way(road.tags) and a[0] * b[1] < a[1] * b[0]


@pytest.mark.parametrize("damage", ["geometry", "tags", "extent"])
def test_a_corrupt_layer_is_an_error_that_names_its_tile(tmp_path, damage):
    house = {"geometry": box(100, 100, 120, 130), "properties": {"render_height": 9}}
    message = parse_tile(mapbox_vector_tile.encode({"name": "building", "features": [house]}))
    (layer,) = message.layers
    if damage == "geometry":
        del layer.features[0].geometry[-3:]
    elif damage == "tags":
        layer.features[0].tags[1] = 99
    else:
        layer.extent = 0
    with Host(bodies={"/14/8556/5762": message.SerializeToString()}) as host:
        fetcher = Fetcher(DiskCache(tmp_path), offline=True)
        store = VectorStore(describe_tiles(host.url + "/{z}/{x}/{y}", fetcher), fetcher)
        with pytest.raises(SourceError, match=r"cannot read tile 14/8556/5762 of 127\.0\.0\.1"):
            store.layer(ADDRESS, FeatureKind.BUILDING)
