import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from earth_view import Earth, SourceError, create_app
from tests.support.places import Sketch, box, line
from water.levels import falling_levels, pinned

EAST = math.pi / 2


def rough(height):
    noise = np.random.default_rng(5).normal
    return lambda east, north: height(east, north) + noise(0, 1.5, east.shape)


@pytest.fixture(scope="module")
def lakes(tmp_path_factory, visit):
    """Rough ground about 200 m, with a spike in the big lake and a hill for its island."""
    sketch = Sketch(tmp_path_factory.mktemp("lakes"))

    def height(east, north):
        return (
            200
            + 60 * (np.hypot(east + 500, north) < 40)
            + 25 * (np.maximum(abs(east - 600), abs(north)) < 200)
        )

    sketch.write_dem(rough(height))
    sketch.area(box(-1500, -600, 1500, 600), holes=[box(400, -200, 800, 200)], natural="water")
    sketch.area(box(-1502, -602, 1502, 602), landuse="reservoir")
    sketch.area(box(550, -50, 650, 50), natural="water")
    sketch.area(box(-1000, -50, -900, 50), place="islet")
    for east, ele in ((-1000, "203,5 m"), (0, "660")):
        sketch.area(box(east, 1000, east + 300, 1300), natural="water", ele=ele)
    sketch.way([(0, -620), (0, -500)], man_made="pier")
    return visit(sketch)


def test_a_lake_has_one_level_in_all_its_tiles_with_nothing_poking_through(lakes):
    east, north = np.meshgrid(np.arange(-1501, 1502, 19.0), [-450, 250, 601])
    east, north = np.append(east, -500), np.append(north, 0)
    assert set(lakes.ground(east, north).surface) == {"water"}
    assert np.ptp(lakes.height(east, north)) < 1e-6
    assert lakes.height(0, 0) == approx(200, abs=0.2)


def test_the_shore_meets_the_water(lakes):
    shore = lakes.ground(np.arange(-1400, 1400, 13.0), 602.25)
    assert set(shore.surface) == {"terrain"}
    assert shore.height == approx(lakes.height(0, 0), abs=0.15)


def test_islands_are_dry_though_the_lake_is_mapped_twice_and_a_lake_on_one_is_wet(lakes):
    assert lakes.water([450, -950, 600], 0).state.tolist() == ["dry", "dry", "water"]
    assert lakes.water(600, 0).height == approx(225, abs=1)


def test_an_ele_tag_is_believed_only_where_plausible(lakes):
    assert lakes.water([-900, 100], 1100).height == approx([203.5, 200], abs=0.3)


def test_a_pier_can_be_stood_on_and_stops_a_boat(lakes):
    deck = lakes.height(0, np.arange(-640, -500, 0.5))
    assert deck[-150:] == approx(lakes.height(0, 0) + 1.1, abs=0.01)
    assert np.abs(np.diff(deck)).max() < 0.3
    assert lakes.water([0, 2], -550).state.tolist() == ["dry", "water"]
    view = lakes.view("boat", 0, -540, 0.0)
    assert abs(lakes.where(view.vehicle_status())[0]) > 4


def test_depth_is_never_taken_from_the_dem(lakes):
    assert math.isnan(lakes.water(0, 0).depth)


@pytest.fixture(scope="module")
def rivers(tmp_path_factory, visit):
    """Rough ground that falls 1% to the east."""
    sketch = Sketch(tmp_path_factory.mktemp("rivers"))
    sketch.write_dem(rough(lambda east, north: 100 - 0.01 * east))
    sketch.way(line((-1800, 0), (0, 0)), waterway="river")
    sketch.way(line((0, 0), (1800, 0)), waterway="river")
    sketch.area(box(-1000, -40, 1000, 40), natural="water", water="river")
    sketch.area(box(-1500, -840, 1500, -760), waterway="riverbank")
    sketch.way(line((1500, -1400), (-1500, -1400)), waterway="river", width=20)
    sketch.way(line((-800, 300), (-400, 0)), waterway="stream")
    sketch.way(line((-900, 800), (-20, 800)), waterway="stream")
    sketch.way([(-20, 800), (20, 800)], waterway="stream", tunnel="culvert")
    sketch.way(line((20, 800), (900, 800)), waterway="stream")
    for east in (0, 400):
        sketch.way(line((east, 600), (east, 1000)), highway="residential")
    return visit(sketch)


@pytest.mark.parametrize(
    "north", [0, -800, -1400], ids=["line and outline", "outline alone", "drawn upstream"]
)
def test_a_river_falls_smoothly_all_the_way(rivers, north):
    east = np.arange(-1400, 1400, 5.0)
    levels = rivers.water(east, north).height
    assert (np.diff(levels) <= 1e-3).all()
    assert np.diff(levels).min() > -0.15
    assert levels == approx(100 - 0.01 * east, abs=2.5)


def test_a_river_is_level_across_and_a_line_has_its_width(rivers):
    assert rivers.water(300, -39).height == approx(rivers.water(300, 39).height, abs=0.01)
    assert rivers.water(1400, [4.5, 5.5]).state.tolist() == ["water", "dry"]
    assert rivers.water(0, [-1409.5, -1410.5]).state.tolist() == ["water", "dry"]


def test_a_tributary_comes_down_to_its_river(rivers):
    north = np.arange(100, 30, -1.0)
    levels = rivers.water(-400 - north * 4 / 3, north).height
    assert np.abs(np.diff(levels)).max() < 0.2


def test_no_stream_floods_a_road_with_or_without_a_culvert(rivers):
    assert rivers.water([-50, -15, 15, 50, 390, 410], 800).state.tolist() == [
        "water",
        "dry",
        "dry",
        *["water"] * 3,
    ]
    for east in (0, 400):
        road = rivers.ground(east + 1.4, np.arange(700, 900, 0.5))
        assert set(road.surface) == {"road"}
        assert np.abs(np.diff(road.height)).max() < 0.05
    assert rivers.water(396.5, 800).height < rivers.height(398, 800)


@given(st.lists(st.floats(-50, 3000), min_size=3, max_size=200), st.integers(0, 2), st.floats(-50, 3000))
def test_levels_never_rise_over_any_ground(ground, place, pin):
    pins = np.where(np.arange(len(ground)) == place, pin, np.nan)
    levels = pinned(falling_levels(np.array(ground), 10.0), pins)
    assert (np.diff(levels) <= 1e-6).all()
    assert levels[place] == pin


def test_the_sea_comes_from_an_open_coastline_and_a_polder_stays_dry(tmp_path, visit):
    sketch = Sketch(tmp_path)
    # The DEM smears the land 100 m out to sea.
    sketch.write_dem(lambda east, north: np.select([north < -100, abs(north - 400) < 150], [0, -4], 3))
    sketch.way([(-800, 0), (0, -20), (800, 0)], natural="coastline")
    sketch.way(line((-800, 700), (800, 700)), highway="residential")
    place = visit(sketch)
    assert place.water(0, [-1500, -60, 10, 400]).state.tolist() == ["water", "water", "dry", "dry"]
    assert (place.water(0, -60).height, place.height(0, 400)) == approx((0, -4))
    # Beyond the map the DEM decides.
    assert place.water(1700, [-500, 100]).state.tolist() == ["water", "dry"]


def test_depth_comes_from_bathymetry_where_it_has_a_value(tmp_path, visit):
    sketch, survey = Sketch(tmp_path / "place"), Sketch(tmp_path / "survey")
    sketch.write_dem(30.0)
    sketch.area(box(-900, -500, 900, 500), natural="water")
    bed = survey.write_dem(
        lambda east, north: np.where(north > 200, np.nan, 20 + 0.02 * east), bounds=(-600, -600, 900, 600)
    )
    place = visit(sketch, bathymetry=[bed])
    found = place.water([-400, 0, 700, -800, 0, 0], [0, 0, 0, 0, 300, -550])
    assert found.depth == approx([18, 10, *[np.nan] * 4], abs=0.01, nan_ok=True)
    client = create_app(place.earth).test_client()
    replies = client.post("/api/waterAt", json={"points": [list(sketch.at(0, y).values()) for y in (0, 300)]})
    assert replies.json["results"] == [
        {"state": "water", "height": 30, "depth": approx(10, abs=0.01)},
        {"state": "water", "height": 30},
    ]
    with pytest.raises(SourceError, match="no such bathymetry file"):
        Earth.open(sketch.folder, cache=tmp_path, bathymetry=[tmp_path / "lost.tif"])


@pytest.fixture(scope="module")
def pieces(tmp_path_factory, visit):
    """Water in awkward pieces, on ground that falls 0.5% to the east."""
    sketch = Sketch(tmp_path_factory.mktemp("pieces"))
    sketch.write_dem(rough(lambda east, north: 100 - 0.005 * east))
    for east in range(-1500, 1500, 500):
        sketch.area(box(east, -40, east + 500, 40), natural="water", water="river")
    sketch.way([(-500, 40), (500, 40)], man_made="quay")
    for east in (-600, 0):
        sketch.area(box(east, 500, east + 600, 900), natural="water", name="Twin")
    sketch.area(box(-800, -1400, 800, -600), holes=[box(-150, -1150, 150, -850)], natural="water")
    sketch.way(line((-1500, -1000), (1500, -1000)), waterway="river")
    sketch.way(line((-500, 1400), (500, 1400)), waterway="stream")
    sketch.area(box(-40, 1370, 40, 1430), amenity="parking")
    return visit(sketch)


def test_outlines_side_by_side_are_one_water(pieces):
    assert (np.diff(pieces.water(np.arange(-1400, 1400, 5.0), 0).height) <= 1e-3).all()
    assert pieces.water(-300, 700).height == pieces.water(300, 700).height


def test_a_quay_follows_its_river(pieces):
    assert pieces.height([-490, 490], 40) - pieces.water([-490, 490], 30).height == approx(1.1, abs=0.7)


def test_a_line_floods_neither_an_island_nor_a_car_park(pieces):
    assert pieces.water(0, [-1000, 1400]).state.tolist() == ["dry", "dry"]


def test_low_fields_and_their_canal_stay_under_the_sea_beyond_the_dike(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(-4.0)
    sketch.way([(0, -2500), (0, 2500)], natural="coastline")
    sketch.way(line((-800, -900), (-800, 900)), highway="residential")
    sketch.area(box(-1500, -500, -900, 500), landuse="farmland")
    sketch.way(line((-700, 0), (20, 0)), waterway="canal")
    assert visit(sketch).water([-1200, -400, 100], 0).height == approx(
        [np.nan, -4.4, 0], abs=0.2, nan_ok=True
    )


def test_what_is_seldom_wet_is_dry(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0)
    kinds = [
        {"natural": "water", "water": "lake", "salt": "yes", "intermittent": "yes"},
        {"natural": "water", "water": "basin", "basin": "detention"},
        {"waterway": "riverbank", "intermittent": "yes"},
        {"landuse": "reservoir", "seasonal": "spring"},
        {"natural": "water", "water": "basin", "basin": "retention"},
        {"natural": "water", "intermittent": "no"},
    ]
    for number, tags in enumerate(kinds):
        sketch.area(box(100 * number, 0, 100 * number + 60, 60), tags)
    assert visit(sketch).water(np.arange(30, 600, 100), 30).state.tolist() == ["dry"] * 4 + ["water"] * 2


@pytest.mark.parametrize(("fall", "drop"), [(0.06, 36), (0.002, 0)])
def test_a_thin_outline_with_no_line_in_it_is_a_river_if_it_runs_downhill(tmp_path, visit, fall, drop):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: 100 - fall * east)
    sketch.area(box(-500, -6, 500, 6), natural="water")
    upper, lower = visit(sketch).water([-300, 300], 0).height
    assert upper - lower == approx(drop, abs=1)
