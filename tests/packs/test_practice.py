"""The practice region, read back from its files as any other DEM and OSM extract would be."""

import filecmp
import json
import math
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import osmium
import pyproj
import pytest
import rasterio
import shapely
from scipy import ndimage, sparse
from shapely import LineString, Point, Polygon

from earth_view.places.practice import PRACTICE_FOLDER
from packs.practice import write_practice_region, write_street_life

FILES = ("elevation.tif", "map.osm.pbf", "street-life.osm.pbf", "place.json")
CAMERA_HEIGHT = 5.0


class Element(NamedTuple):
    shape: shapely.Geometry
    tags: dict[str, str]
    nodes: tuple[int, ...] = ()


class Region:
    """The written files, with every shape in the DEM's own metres."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with rasterio.open(folder / "elevation.tif") as dem:
            self.height, self.profile, self.bounds = dem.read(1), dem.profile, dem.bounds
        self.project = pyproj.Transformer.from_crs(4326, self.profile["crs"], always_xy=True).transform
        self.points, self.lines, self.areas = [], [], []
        factory = osmium.geom.WKBFactory()
        reader = osmium.FileProcessor(folder / "map.osm.pbf").with_areas()
        for item in reader.with_filter(osmium.filter.EmptyTagFilter()):
            if item.is_node():
                self.points.append(self._element(factory.create_point(item), item))
            elif item.is_way():
                nodes = tuple(node.ref for node in item.nodes)
                self.lines.append(self._element(factory.create_linestring(item), item, nodes))
            elif item.is_area():
                self.areas.append(self._element(factory.create_multipolygon(item), item))
        self.roads = having(self.lines, "highway")
        self.buildings = having(self.areas, "building")
        self.coast = shapely.get_parts(shapely.line_merge(merged(self.lines, natural="coastline"), True))
        self.land = shapely.union_all([Polygon(ring) for ring in self.coast])
        self.dry = self.land - merged(self.areas, natural="water")

    def _element(self, wkb, item, nodes=()):
        shape = shapely.transform(shapely.from_wkb(wkb), self.project, interleaved=False)
        return Element(shape, dict(item.tags), nodes)

    def ground(self, shape):
        """Bilinear heights at a shape's vertices."""
        east, north = shapely.get_coordinates(shape).T
        pixel = self.profile["transform"].a
        pixels = [(self.bounds.top - north) / pixel - 0.5, (east - self.bounds.left) / pixel - 0.5]
        return ndimage.map_coordinates(self.height.astype(float), pixels, order=1)


def having(elements, *keys, **tags):
    return [one for one in elements if set(keys) <= one.tags.keys() and tags.items() <= one.tags.items()]


def merged(elements, *keys, **tags):
    return shapely.union_all([one.shape for one in having(elements, *keys, **tags)])


def every(spacing, line):
    return shapely.line_interpolate_point(line, np.arange(0, line.length, spacing))


def scattered(spacing, area):
    west, south, east, north = area.bounds
    x, y = np.mgrid[west:east:spacing, south:north:spacing]
    inside = shapely.contains_xy(area, x, y)
    return shapely.points(x[inside], y[inside])


@pytest.fixture(scope="module")
def region():
    return Region(PRACTICE_FOLDER)


@pytest.mark.long
def test_the_generator_repeats_itself_and_keeps_to_the_plan(tmp_path):
    first, second = tmp_path / "not yet made", tmp_path
    for name in FILES:
        (second / name).write_text("left by an interrupted run")
    for folder in (first, second):
        write_practice_region(folder)
    assert filecmp.cmpfiles(first, second, FILES, shallow=False)[0] == list(FILES)
    assert filecmp.cmp(first / "place.json", PRACTICE_FOLDER / "place.json", shallow=False)


def test_the_street_life_is_what_its_generator_writes(tmp_path):
    def elements(folder):
        items = osmium.FileProcessor(folder / "street-life.osm.pbf")
        return [(x.id, dict(x.tags), [n.ref for n in x.nodes] if x.is_way() else None) for x in items]

    shutil.copy(PRACTICE_FOLDER / "map.osm.pbf", tmp_path)
    write_street_life(tmp_path)
    assert elements(tmp_path) == elements(PRACTICE_FOLDER)


def test_the_dem_is_an_ordinary_geotiff_in_the_open_atlantic(region):
    assert (region.profile["dtype"], region.profile["compress"]) == ("float32", "deflate")
    assert pyproj.CRS(region.profile["crs"]).utm_zone == "25N"
    assert 15 <= region.profile["transform"].a <= 20
    assert region.bounds.right - region.bounds.left == pytest.approx(20_000, rel=0.05)
    assert shapely.box(*region.bounds).centroid.distance(Point(region.project(-35, 44))) < 1000
    assert np.isfinite(region.height).all()


def test_the_osm_file_is_sorted_and_its_header_box_is_the_dems(region):
    reader = osmium.FileProcessor(region.folder / "map.osm.pbf")
    box = reader.header.box()
    to_degrees = pyproj.Transformer.from_crs(region.profile["crs"], 4326, always_xy=True)
    corners = (box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat)
    assert corners == pytest.approx(to_degrees.transform_bounds(*region.bounds), abs=1e-5)
    keys = [("nwr".index(item.type_str()), item.id) for item in reader]
    assert keys == sorted(set(keys))


def test_every_multipolygon_assembles_into_a_valid_area(region):
    path = region.folder / "map.osm.pbf"
    relations = {item.id for item in osmium.FileProcessor(path, osmium.osm.RELATION)}
    areas = osmium.FileProcessor(path).with_areas().with_filter(osmium.filter.EntityFilter(osmium.osm.AREA))
    assert {area.orig_id() for area in areas if not area.from_way()} == relations
    assert all(area.shape.is_valid for area in region.areas)


def test_home_is_on_the_main_road_facing_town_and_mountains_near_deep_water(region):
    place = json.loads((region.folder / "place.json").read_text())
    assert place["version"] == 1
    assert place["name"].endswith(" (fictional practice region)")
    assert place["attribution"] == ["Fictional practice region, generated by earth-view"]
    home = Point(region.project(place["home"]["longitude"], place["home"]["latitude"]))
    assert merged(region.roads, highway="primary").distance(home) < 0.5
    assert region.ground(scattered(20, home.buffer(600))).min() < -5
    east, north = math.sin(place["home"]["heading"]), math.cos(place["home"]["heading"])
    gaze = LineString([home, (home.x + 10_000 * east, home.y + 10_000 * north)])
    assert gaze.distance(merged(region.points, place="town")) < 200
    assert region.ground(every(50, gaze)).max() > 1000


def test_the_coastline_closes_with_land_on_its_left_and_sea_all_round(region):
    assert len(region.coast) > 5
    assert all(ring.is_ring and shapely.is_ccw(ring) for ring in region.coast)
    assert region.ground(scattered(60, region.land.buffer(-25))).min() >= 0
    assert (
        region.ground(scattered(60, shapely.box(*region.bounds).buffer(-9) - region.land.buffer(25))).max()
        < 0
    )
    assert shapely.box(*region.bounds).exterior.distance(region.land) > 500


def test_the_coast_has_both_cliffs_and_low_shores(region):
    behind_shore = region.ground(region.land.buffer(-50).boundary.segmentize(50))
    assert np.mean(behind_shore > 40) > 0.1
    assert np.mean(behind_shore < 8) > 0.05


def test_named_peaks_mark_the_summits(region):
    peaks = having(region.points, "name", natural="peak")
    assert len(peaks) >= 4
    assert 1500 < region.height.max() < 1800
    assert max(float(peak.tags["ele"]) for peak in peaks) == pytest.approx(region.height.max(), abs=1)
    for peak in peaks:
        assert region.ground(peak.shape)[0] == pytest.approx(float(peak.tags["ele"]), abs=1)


def test_the_mountains_drain_as_eroded_ground_does(region):
    """Noise has as many pits as summits; running water leaves hardly any."""
    high = region.height > 200
    pits = high & (region.height == ndimage.minimum_filter(region.height, 5))
    summits = high & (region.height == ndimage.maximum_filter(region.height, 5))
    assert pits.sum() < 0.15 * summits.sum()


@pytest.mark.parametrize(
    "tag",
    [
        *(f"landuse={use}" for use in ("forest", "meadow", "farmland", "residential", "industrial")),
        *(f"natural={cover}" for cover in ("wood", "scrub", "heath", "bare_rock", "scree", "beach")),
        "leisure=park",
    ],
)
def test_each_land_cover_is_present_and_on_dry_land(region, tag):
    cover = merged(region.areas, **dict([tag.split("=")]))
    assert cover.area > 5000
    assert (cover - region.dry).area < 0.01 * cover.area


def test_forest_stops_below_the_summits_and_fields_lie_low(region):
    assert region.ground(merged(region.areas, landuse="forest")).max() < 1000
    fields = having(region.areas, landuse="farmland")
    assert len(fields) > 100
    assert region.ground([field.shape for field in fields]).max() < 250


def test_the_lake_is_level_and_has_an_island(region):
    (lake,) = having(region.areas, "name", water="lake", natural="water")
    (outline,) = lake.shape.geoms
    level = float(lake.tags["ele"])
    assert 2800 < 2 * shapely.minimum_bounding_radius(outline) < 3600
    assert region.ground(scattered(25, outline.buffer(-12))) == pytest.approx(level, abs=0.01)
    assert region.ground(scattered(25, Polygon(outline.interiors[0]))).max() > level + 5


def test_the_river_falls_all_the_way_from_the_lake_to_the_sea(region):
    (course,) = having(region.lines, "name", waterway="river")
    water, lake = merged(region.areas, water="river", natural="water"), merged(region.areas, water="lake")
    assert 25 < water.area / course.shape.length < 45
    assert water.distance(lake) < 0.1
    assert water.distance(region.land.boundary) < 0.1
    levels = region.ground(every(5, course.shape))
    assert levels[0] == pytest.approx(region.ground(scattered(200, lake.buffer(-50)))[0], abs=0.05)
    assert levels[-1] < 0.05
    assert np.diff(levels).max() < 1e-6


def test_the_harbour_has_a_breakwater_and_piers_from_the_shore_into_deep_water(region):
    assert merged(region.areas, man_made="breakwater").area > 5000
    assert region.land.boundary.buffer(0.5).contains(merged(region.lines, man_made="quay"))
    ends = [shapely.get_point(pier.shape, [0, -1]) for pier in having(region.lines, man_made="pier")]
    assert all(region.dry.contains(root) and not region.dry.contains(tip) for root, tip in ends)
    assert sum(region.ground(tip)[0] < -3 for _, tip in ends) >= 3


def test_the_town_has_every_kind_of_building(region):
    kinds = Counter(building.tags["building"] for building in region.buildings)
    assert 1000 < kinds.total() < 1500
    assert {"house", "terrace", "apartments", "church", "warehouse", "hangar"} <= kinds.keys()
    flats = having(region.buildings, building="apartments")
    assert having(flats, "building:levels") == flats
    assert 3 < len(having(flats, "height")) < len(flats) / 2
    assert any(block.shape.geoms[0].interiors for block in flats)


def test_buildings_keep_clear_of_roads_water_and_each_other(region):
    footprints = [building.shape for building in region.buildings]
    tree = shapely.STRtree(footprints)
    assert tree.query(footprints, "intersects").shape[1] == len(footprints)
    assert len(tree.query(region.dry, "contains")) == len(footprints)
    for road in region.roads:
        half_width = 1.75 * int(road.tags.get("lanes", 2))
        assert not len(tree.query(road.shape, "dwithin", half_width + 1)), road.tags


def test_a_hamlet_stands_by_the_lake(region):
    (hamlet,) = having(region.points, "name", place="hamlet")
    assert merged(region.areas, water="lake").distance(hamlet.shape) < 250
    assert sum(hamlet.shape.distance(building.shape) < 300 for building in region.buildings) > 20


def test_all_roads_form_one_network(region):
    starts, ends = np.array([pair for road in region.roads for pair in pairwise(road.nodes)]).T
    graph = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(max(*starts, *ends) + 1,) * 2)
    assert len(set(sparse.csgraph.connected_components(graph, directed=False)[1][starts])) == 1


def test_roads_cross_only_at_shared_nodes(region):
    shapes = [road.shape for road in region.roads]
    assert shapely.is_simple(shapes).all()
    for first, second in shapely.STRtree(shapes).query(shapes, "intersects").T:
        if first < second:
            shared = set(region.roads[first].nodes) & set(region.roads[second].nodes)
            assert shapely.get_num_coordinates(shapes[first] & shapes[second]) == len(shared)


def test_roads_on_the_ground_are_dry_and_no_steeper_than_twelve_percent(region):
    for road in region.roads:
        if "layer" not in road.tags:
            assert region.dry.contains(road.shape), road.tags
            assert abs(np.diff(region.ground(every(10, road.shape)))).max(initial=0) <= 1.2, road.tags


def test_streets_are_named_and_curve_smoothly(region):
    for road in region.roads:
        if road.tags["highway"] != "service":
            assert {"name", "maxspeed"} <= road.tags.keys()
            steps = np.diff(shapely.get_coordinates(road.shape) @ [1, 1j])
            assert abs(np.angle(steps[1:] / steps[:-1], deg=True)).max(initial=0) < 25, road.tags


def test_the_main_road_has_four_lanes_and_an_anticlockwise_roundabout(region):
    assert merged(region.roads, highway="primary", lanes="4").length > 3000
    (ring,) = having(region.roads, junction="roundabout")
    assert ring.shape.is_ring
    assert shapely.is_ccw(ring.shape)
    assert sum(bool(set(road.nodes) & set(ring.nodes)) for road in region.roads if road is not ring) == 4


def test_bridges_span_the_river_from_bank_to_bank(region):
    bridges = having(region.roads, bridge="yes", layer="1")
    assert having(bridges, highway="primary")
    for bridge in bridges:
        ends = bridge.shape.boundary
        assert region.dry.contains(ends)
        middle = bridge.shape & merged(region.lines, waterway="river")
        assert region.ground(ends).min() > region.ground(middle)[0] + 3


def test_the_tunnel_runs_under_a_ridge(region):
    (tunnel,) = having(region.roads, tunnel="yes", layer="-1")
    assert 400 < tunnel.shape.length < 900
    ground, portals = region.ground(every(10, tunnel.shape)), region.ground(tunnel.shape)[[0, -1]]
    assert np.ptp(portals) / tunnel.shape.length < 0.06
    cover = ground - np.linspace(*portals, len(ground))
    assert cover[6:-6].min() > 10
    assert cover.max() > 60


def test_roads_reach_the_lake_and_a_viewpoint_with_the_town_in_sight(region):
    assert merged(region.roads, highway="secondary").distance(merged(region.areas, water="lake")) < 100
    viewpoint = merged(region.points, tourism="viewpoint")
    assert merged(region.roads).distance(viewpoint) < 0.1
    ground = region.ground(every(20, LineString([viewpoint, merged(region.points, place="town")])))
    assert ground[0] > 300
    assert (ground < np.linspace(ground[0] + CAMERA_HEIGHT, ground[-1] + 10, len(ground))).all()


def test_the_car_park_has_aisles(region):
    assert merged(region.areas, amenity="parking").contains(merged(region.roads, service="parking_aisle"))


def test_the_runway_is_level_with_clear_approaches(region):
    (runway,) = having(region.lines, "width", "ref", aeroway="runway")
    assert runway.shape.length >= 1200
    paved = merged(region.lines, aeroway="taxiway") | runway.shape
    assert paved.intersects(merged(region.areas, aeroway="apron"))
    levels = region.ground(scattered(10, paved.buffer(30)))
    assert np.ptp(levels) < 0.1
    start, end = shapely.get_coordinates(runway.shape)[[0, -1]]
    assert int(runway.tags["ref"][:2]) == round(math.degrees(math.atan2(*(end - start))) / 10)
    distances = np.arange(20, 5000, 20)
    for threshold, other in ((start, end), (end, start)):
        approach = threshold + distances[:, None] * (threshold - other) / runway.shape.length
        assert (region.ground(shapely.points(approach)) < levels[0] + 0.025 * distances).all()
