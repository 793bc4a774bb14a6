"""Where the sea is beyond a map, and how high."""

import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view import Earth
from tests.support.hosts import Host
from tests.support.places import Sketch, box, line
from tests.support.tiles import elevation_tiles, templates, vector_tiles
from tests.support.visits import Visit

INLAND, BAKU = {"latitude": 47.0, "longitude": 8.0}, {"latitude": 40.33, "longitude": 49.85}
FLEVOLAND, BISCAY = {"latitude": 52.5, "longitude": 5.5}, {"latitude": 45.0, "longitude": -1.2}
DEATH_VALLEY = {"latitude": 36.25, "longitude": -116.8}


@pytest.mark.parametrize("where", [INLAND, FLEVOLAND], ids=["far inland", "near a coast"])
def test_low_land_beyond_an_inland_map_is_dry_and_so_is_its_lake_s_island(tmp_path, visit, where):
    sketch = Sketch(tmp_path, **where)
    sketch.write_dem(-4.0, bounds=(-5000, -5000, 5000, 5000), pixel=50)
    sketch.way(line((-200, 0), (200, 0)), highway="residential")
    sketch.area(box(2500, -500, 3500, 500), holes=[box(2900, -100, 3100, 100)], natural="water")
    found = visit(sketch).water([0, -4000, 3000, 2700], 50)
    assert (found.state.tolist(), found.height[-1]) == (["dry", "dry", "dry", "water"], approx(-4))


@pytest.mark.parametrize(("where", "state"), [(DEATH_VALLEY, "dry"), (BISCAY, "water")])
def test_with_no_map_ground_under_zero_is_sea_only_where_the_world_has_one(tmp_path, visit, where, state):
    sketch = Sketch(tmp_path, **where)
    sketch.write_dem(lambda east, north: 0.04 * east)
    assert visit(sketch).water([-1500, -20, 500], 0).state.tolist() == [state, state, "dry"]


def test_where_a_dem_gives_the_sea_as_zero_what_lies_lower_is_land(tmp_path, visit):
    sketch = Sketch(tmp_path, **FLEVOLAND)
    sketch.write_dem(lambda east, north: np.select([east < 300, east < 400], [0, 3], -4))
    assert visit(sketch).water([-1000, 1000], 0).state.tolist() == ["water", "dry"]


def test_a_sea_floor_beyond_the_map_is_sea_only_on_the_coastline_s_seaward_side(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: np.where(east > 0, -30, -4), bounds=(-4000, -4000, 4000, 4000))
    sketch.way([(0, -600), (0, 600)], natural="coastline")
    sketch.way(line((-800, -600), (-800, 600)), highway="residential")
    assert visit(sketch).water([-3000, -400, 3000], 0).height == approx([np.nan, np.nan, 0], nan_ok=True)


def caspian(sea):
    return lambda east, north: np.where(east > 0, sea(east), -26.5 - 0.002 * east)


@pytest.mark.parametrize(
    ("where", "sea", "level"),
    [
        (BAKU, lambda east: -28.0, approx(-28)),
        (INLAND, lambda east: -28.0, approx(-28)),
        (BAKU, lambda east: -28 - 0.02 * east, approx(-27.5, abs=1)),
        (BAKU, lambda east: np.nan, approx(-27.5, abs=1)),
    ],
    ids=["its surface", "a sea that is not known", "its floor", "a void"],
)
def test_an_enclosed_sea_takes_its_own_level(tmp_path, visit, where, sea, level):
    sketch = Sketch(tmp_path, **where)
    sketch.write_dem(caspian(sea))
    sketch.way([(0, -2500), (0, 2500)], natural="coastline")
    sketch.way(line((-100, -1900), (-100, 1900)), highway="residential")
    place = visit(sketch)
    levels = place.water([20, 400, 400], [0, 1500, -1500]).height
    assert np.ptp(levels) < 1e-6 and levels[0] == level
    assert place.height([-100, -200, -1000], 0) == approx([-26.3, -26.1, -24.5], abs=0.3)
    assert place.view("boat", 200, 0, 0.0).step(1).altitude == approx(levels[0], abs=0.5)


@pytest.mark.parametrize("where", [BAKU, INLAND])
def test_so_it_does_in_tiles_which_call_it_ocean(tmp_path, cache, where):
    sketch = Sketch(tmp_path, **where)
    bodies = elevation_tiles(sketch, caspian(lambda east: -28.0), 11, reach=9000)
    bodies |= vector_tiles(sketch, [("water", shapely.box(0, -9000, 9000, 9000), {"class": "ocean"})], 14)
    with Host(bodies=bodies) as host, Earth.open(**templates(host), cache=cache, workers=1) as earth:
        assert Visit(sketch, earth).water([-300, 50, 900], 0).height == approx(
            [np.nan, -28, -28], nan_ok=True
        )


def test_a_fjord_too_narrow_for_the_known_coast_is_sea(tmp_path, visit):
    geiranger = Sketch(tmp_path, latitude=62.1, longitude=7.1)
    geiranger.write_dem(lambda east, north: (abs(north) - 500) / 2)
    assert visit(geiranger).water(0, [0, 480, 900]).height == approx([0, 0, np.nan], nan_ok=True)


def test_a_polder_behind_a_mapped_coast_stays_dry_though_the_dem_has_a_sea_floor(tmp_path, visit):
    sketch = Sketch(tmp_path, latitude=52.75, longitude=4.72)
    sketch.write_dem(lambda east, north: np.select([east < -500, east < -400], [east / 100, 10], -1.5))
    sketch.way([(-500, 800), (-500, -800)], natural="coastline")
    sketch.way(line((0, -800), (0, 800)), highway="residential")
    levels = visit(sketch).water([1000, 0, -1500], [0, 1800, 1800]).height
    assert levels == approx([np.nan, np.nan, 0], nan_ok=True)
