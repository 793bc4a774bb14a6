"""The ground under a made-up town and its woods, from surface models and from terrain models."""

import io
import math

import mercantile
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx
from scipy import ndimage

from benchmarks.audit.place import local_place
from earth_view import Earth
from earth_view.places.place import SourceOptions
from earth_view.tiles.products.terrarium import terrain_png
from earth_view.tiles.summary import open_sources
from terrain.elevation.bare_earth.clutter import coverage
from terrain.geodesy.mercator import TileGrid, around, to_map
from tests.support.hosts import Host
from tests.support.places import Sketch, box, line
from tests.support.tiles import elevation_tiles, templates, vector_tiles

# Four of the tiles in which the ground is estimated meet at the middle.
CORNER = mercantile.ul(mercantile.tile(8.0, 47.0, 14))
RANDOM = np.random.default_rng(19)
BLOCKS = [
    (x, y, x + RANDOM.integers(20, 60), y + RANDOM.integers(20, 60))
    for x in range(-900, 400, 80)
    for y in range(-550, 600, 80)
    if RANDOM.random() < 0.8
]
WOODS = [(600, -900, 1300, -100), (700, 200, 1000, 900), (-1200, 750, 300, 1000), (-800, -1200, -200, -800)]
POND = (900, -560, 1000, -460)
EAST, NORTH = (axis.ravel() for axis in np.meshgrid(*[np.arange(-1100.0, 1100, 23)] * 2))
SUMMIT = (-400.0, 250.0)


def terrain(east, north):
    """A plain that tilts, with a hill of 40 m in the town."""
    return (
        300 + 0.004 * east + 40 * np.exp(-((east - SUMMIT[0]) ** 2 + (north - SUMMIT[1]) ** 2) / 150**2 / 2)
    )


def _clutter():
    """At 2 m from -1500. The map tells none of these heights."""
    heights = np.zeros((1500, 1500))
    for boxes, low, high in ((BLOCKS, 10, 22), (WOODS, 16, 24), ([POND], 0, 0)):
        for west, south, east, north in (np.array(boxes) + 1500) // 2:
            heights[south:north, west:east] = RANDOM.uniform(low, high)
    return heights


CLUTTER = _clutter()


def surface(pixel):
    averaged = ndimage.uniform_filter(CLUTTER, pixel // 2)

    def heights(east, north):
        cells = (np.array([north, east]) + 1500) / 2 - 0.5
        return terrain(east, north) + ndimage.map_coordinates(averaged, cells, order=1)

    return heights


def town(folder, heights, pixel, longitude=CORNER.lng):
    sketch = Sketch(folder, latitude=CORNER.lat, longitude=longitude)
    sketch.write_dem(heights, bounds=(-1500, -1500, 1500, 1500), pixel=pixel)
    for block in BLOCKS:
        sketch.area(box(*block), building="yes")
    for wood in WOODS:
        sketch.area(box(*wood), landuse="forest")
    sketch.area(box(*POND), natural="water")
    sketch.way(line((-1000, 40), (500, 40)), highway="residential")
    sketch.way(line((750, -850), (750, -150)), aeroway="runway", width=18)
    sketch.write_osm()
    return sketch


def heights_of(sketch, cache, east=EAST, north=NORTH, **choices):
    sources = open_sources(
        local_place(None if "osm" in choices else sketch.folder, cache, SourceOptions(**choices))
    )
    return sources.dem.heights(to_map(**sketch.at(np.array(east), np.array(north))))


def share_left(heights, pixel):
    truth = terrain(EAST, NORTH)
    return np.linalg.norm(heights - truth) / np.linalg.norm(surface(pixel)(EAST, NORTH) - truth)


@pytest.fixture(scope="module")
def roofed(tmp_path_factory):
    return town(tmp_path_factory.mktemp("roofed"), surface(30), 30)


@pytest.mark.parametrize("pixel", [4, 30, 90])
def test_most_of_what_roofs_and_trees_add_is_taken_off(tmp_path, cache, pixel):
    assert share_left(heights_of(town(tmp_path, surface(pixel), pixel), cache), pixel) < 0.3


def test_so_it_is_from_streamed_tiles(roofed, cache):
    features = [("building", shapely.box(*block), {}) for block in BLOCKS]
    features += [("landcover", shapely.box(*wood), {"class": "wood", "subclass": "forest"}) for wood in WOODS]
    bodies = elevation_tiles(roofed, surface(30), 12, reach=6000) | vector_tiles(roofed, features, 14)
    with Host(bodies=bodies) as host:
        heights = heights_of(roofed, cache, **{name: [url] for name, url in templates(host).items()})
    assert share_left(heights, 30) < 0.3


def test_a_hill_town_keeps_its_hill(roofed, cache):
    summit, foot = heights_of(roofed, cache, [SUMMIT[0], 200], [SUMMIT[1], -300])
    assert summit - foot == approx(terrain(*SUMMIT) - terrain(200, -300), abs=3)


@pytest.mark.parametrize("pixel", [3, 30, 90])
def test_a_terrain_model_is_left_alone_though_its_woods_stand_on_hills(tmp_path, cache, pixel):
    def hills(east, north):
        return terrain(east, north) + 25 * np.exp(-((east - 950) ** 2 + (north + 500) ** 2) / 300**2 / 2)

    sketch = town(tmp_path, hills, pixel)
    assert (heights_of(sketch, cache) == heights_of(sketch, cache, raw_dem=True)).all()


def test_houses_without_roofs_show_that_a_step_at_a_woods_edge_is_a_terrace(tmp_path, cache):
    def terraces(east, north):
        return terrain(east, north) + (surface(30)(east, north) - terrain(east, north)) * (east > 550) / 2

    sketch = town(tmp_path, terraces, 30)
    near = EAST < 1000
    assert (heights_of(sketch, cache) == heights_of(sketch, cache, raw_dem=True))[near].all()


def test_a_road_and_a_long_river_in_a_wood_lie_on_it_also_beside_an_aqueduct(tmp_path, cache):
    sketch = town(tmp_path, surface(30), 30)
    road = sketch.way(line((800, -300), (1400, -300)), highway="residential")
    sketch.way([(1380, -150), (1380, -180)], waterway="canal", bridge="aqueduct")
    sketch.way([(650, -150), (650, -850), (1200, -850), (1200, -150), (20_000, -150)], waterway="river")
    sketch.write_osm()
    sources = open_sources(local_place(sketch.folder, cache))
    profiles = sources.profiles.within(around(to_map(**sketch.at(1000, -300)), 300))
    (level,) = sources.waters.levels_near(to_map(**sketch.at([1200], [-600])), 5)
    (height,) = (profile.at(200.0) for profile in profiles if profile.road.feature.id == road)
    assert (height, level) == approx(terrain(np.array([1000, 1200]), -450), abs=0.3 * 16)


def test_a_terrain_model_on_a_surface_model_is_left_alone_and_that_is_not(tmp_path, cache):
    sketch = town(tmp_path, surface(30), 30)
    sketch.write_dem(terrain, bounds=(-700, -500, -100, 500), pixel=3, name="lidar.tif")
    heights, is_lidar = heights_of(sketch, cache), (abs(EAST + 400) < 290) & (abs(NORTH) < 490)
    assert heights[is_lidar] == approx(terrain(EAST, NORTH)[is_lidar], abs=0.01)
    assert share_left(heights, 30) < 0.3


def test_a_point_has_one_height_whatever_else_is_asked_and_the_ground_has_no_step(roofed, cache):
    east = np.arange(-1100, 1100, 0.5)
    along = heights_of(roofed, cache, east, 0 * east - 300)
    assert np.abs(np.diff(along)).max() < 0.15
    for chosen in (np.s_[::-400], np.s_[2200:2201]):
        assert (heights_of(roofed, cache, east[chosen], 0 * east[chosen] - 300) == along[chosen]).all()


def test_it_goes_on_across_the_antimeridian(tmp_path, cache):
    sketch = town(tmp_path, surface(30), 30, longitude=179.9805)
    assert share_left(heights_of(sketch, cache), 30) < 0.3


@pytest.mark.parametrize(("zoom", "most"), [(14, 0.3), (13, 0.5)])
def test_terrain_tiles_show_it(roofed, cache, zoom, most):
    wood = roofed.at(1150, -300)
    tile = mercantile.tile(wood["longitude"], wood["latitude"], zoom)
    column, row = (TileGrid(tile).to_cells(to_map(**wood)) * 4).astype(int)
    sources = open_sources(local_place(roofed.folder, cache))
    red, green, _ = Image.open(io.BytesIO(terrain_png(sources, tile))).getpixel((int(column), int(row)))
    assert red * 256 + green - 32768 == approx(terrain(1150, -300), abs=most * 16)


def test_water_and_runways_lie_on_it_and_a_save_from_the_roofs_comes_down(roofed, cache):
    at = roofed.at
    with Earth.open(roofed.folder, cache=cache, workers=1, raw_dem=True) as raw:
        assert raw.ground_height(**at(1150, -300)) == approx(
            surface(30)(*np.array([[1150], [-300]])), abs=0.2
        )
        view = raw.view(**at(750, -500))
        view.vehicles.spawn("van", **at(750, -450), heading=math.pi)
        view.actors.spawn(**at(1150, -300))
        saved = view.snapshot()
    with Earth.open(roofed.folder, cache=cache, workers=1) as earth:
        assert earth.water_at(**at(950, -510)).height == approx(terrain(950, -510), abs=2)
        # The runway was under 16 m of trees or more.
        north = np.arange(-800.0, -200, 50)
        assert earth.ground_height(**at(750 + 0 * north, north)) == approx(terrain(750, north), abs=0.3 * 16)
        view = earth.view(**at(750, -500))
        view.restore(saved)
        for body in (*view.vehicles.list(), *view.actors.list()):
            ground = earth.ground_height(latitude=body.latitude, longitude=body.longitude)
            assert body.altitude == approx(ground, abs=0.1)
        assert len(view.vehicles.list()) + len(view.actors.list()) >= 2


@given(st.lists(st.tuples(st.floats(-3, 9), st.floats(-3, 9)), min_size=3, max_size=8), st.booleans())
def test_coverage_is_the_area_in_each_cell(corners, has_hole):
    grid, hull = (
        TileGrid(mercantile.Tile(8556, 5762, 14)),
        shapely.multipoints(corners).convex_hull.buffer(0.3),
    )
    shape = hull.difference(hull.centroid.buffer(0.2)) if has_hole else hull
    found = coverage(np.array([shapely.transform(shape, grid.from_cells)]), np.array([[2.0]]), grid)[0]
    x, y = np.meshgrid(np.arange(12), np.arange(12))
    assert found[:12, :12] == approx(
        2 * shapely.area(shape.intersection(shapely.box(x, y, x + 1, y + 1))), abs=1e-6
    )
    assert found[:, 12:] == approx(0, abs=1e-6)
