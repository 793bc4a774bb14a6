"""A canal on a plateau at 112 m, which crosses a valley at 100 m with a road and a river in it."""

import math

import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view import Earth
from tests.support.contents import sketch_on_a_corner
from tests.support.hosts import Host
from tests.support.places import Sketch, box, line
from tests.support.tiles import elevation_tiles, templates, vector_tiles
from tests.support.visits import Visit

EAST = math.pi / 2
REACHES = [(-800, -110), (-110, 110), (110, 800)]


def plateau(east, north):
    return 100 + (0.3 * (abs(east) - 65)).clip(0, 12) + 0 * north


def draw_canal(sketch, reaches=REACHES):
    for (west, east), tags in zip(reaches, ({}, {"bridge": "aqueduct", "layer": 1}, {}), strict=True):
        sketch.way(line((west, 0), (east, 0)), tags, waterway="canal", width=14)


@pytest.fixture(scope="module", params=["a line", "with an outline"])
def valley(request, tmp_path_factory, visit):
    sketch = Sketch(tmp_path_factory.mktemp("aqueduct"))
    sketch.write_dem(plateau, bounds=(-1000, -1000, 1000, 1000), pixel=10)
    draw_canal(sketch)
    if request.param != "a line":
        sketch.area(box(-800, -7, 800, 7), natural="water", water="canal")
    sketch.way(line((-28, -590), (-28, 600)), highway="secondary")
    sketch.way(line((27, -590), (27, 600)), waterway="river", width=22)
    return visit(sketch)


def test_the_canal_is_level_and_what_it_crosses_stays_below(valley):
    east = np.arange(-790, 790, 3.0)
    assert valley.water(east, 0).height == approx(111.6, abs=0.05)
    assert valley.ground([-28, 27], 0, below=105).surface.tolist() == ["road", "water"]
    assert valley.height([-28, 27], 0, below=105) == approx([100, 99.6], abs=0.1)
    assert valley.water(27, [-100, 100]).height == approx(99.6, abs=0.05)


@pytest.mark.parametrize(
    ("type", "east", "north", "heading", "altitude"),
    [("speedboat", -160, 0, EAST, 111.6), ("sedan", -26.5, -60, 0, 100), ("speedboat", 27, -60, 0, 99.6)],
    ids=["a boat over it", "a car under it", "a boat under it"],
)
def test_each_passes_on_its_own_level(valley, type, east, north, heading, altitude):
    fleet = valley.earth.fleet(water={"waves": []})
    fleet.add(type, **valley.sketch.at(east, north), heading=heading)
    fleet.control(throttle=0.6)
    while max(np.subtract(valley.where(fleet.states()[0]), (-east if heading else 99, -north or 99))) < 0:
        fleet.step(1)
        assert fleet.states().altitude == approx([altitude], abs=0.3) and fleet.time < 60


def test_boat_mode_launches_on_a_canal_where_there_is_no_wider_water(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(plateau, pixel=10)
    draw_canal(sketch)
    place = visit(sketch)
    east, north, altitude = place.track(place.view("boat", -700, 30, EAST), 10, throttle=0.5)
    assert east[-1] > -680 and abs(north).max() < 6 and altitude == approx(111.6, abs=0.5)


def test_on_level_land_a_road_dips_under_it(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0)
    draw_canal(sketch, [(-800, -12), (-12, 12), (12, 800)])
    sketch.way(line((0, -590), (0, 600)), highway="secondary")
    place = visit(sketch)
    assert place.water(np.arange(-50, 50.0), 0).height == approx(99.6, abs=0.05)
    road = place.ground(1.5, np.arange(-8, 9.0), below=98)
    assert set(road.surface) == {"road"} and road.height.max() < 99.6 - 5.5


def test_it_is_whole_where_tiles_cut_it(tmp_path, cache):
    sketch = sketch_on_a_corner(tmp_path)
    ways = [
        ("waterway", shapely.LineString([(west, 40), (east, 40)]), {"class": "canal", **more})
        for (west, east), more in zip(REACHES, ({}, {"brunnel": "bridge"}, {}), strict=True)
    ]
    bodies = elevation_tiles(sketch, plateau, 13, reach=4000) | vector_tiles(sketch, ways, 14)
    with Host(bodies=bodies) as host, Earth.open(**templates(host), cache=cache, workers=1) as earth:
        assert Visit(sketch, earth).water(np.arange(-700, 700, 3.0), 40).height == approx(111.6, abs=0.05)
