"""Roads are graded by what the DEM can tell, and by what is known of roads."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.audit.place import local_place
from earth_view.tiles.summary import open_sources
from terrain.geodesy.mercator import around, to_map
from terrain.sources.osm.measures import parse_incline
from tests.support.places import Sketch, box, line


def graded(sketch, cache, way=1):
    """Metres along a way, and its heights there."""
    sketch.write_osm()
    sources = open_sources(local_place(sketch.folder, cache))
    profiles = sources.profiles.within(around(to_map(**sketch.at(0, 0)), 1600))
    profile = next(each for each in profiles if each.road.feature.id == way)
    along = np.arange(0, profile.road.stations.chainage[-1], 10.0)
    return along, profile.at(along)


def hillside(tmp_path, grade=0.0, error=0.0):
    """On 90 m pixels, rising by 50% to the north. `error` is the height of waves 400 m long."""
    sketch = Sketch(tmp_path)
    sketch.write_dem(
        lambda east, north: 900 + grade * east + 0.5 * north + error * np.sin(east / 400 * 2 * np.pi),
        pixel=90,
    )
    return sketch


def test_a_main_road_climbs_steadily_across_a_coarse_hillside(tmp_path, cache):
    sketch = hillside(tmp_path, 0.08, 14)
    sketch.way(line((-1500, 0), (1500, 0)), highway="primary")
    along, heights = graded(sketch, cache)
    grades = np.diff(heights) / 10
    assert grades.min() > 0
    assert grades.max() < 0.12
    # The blocks that it is graded in meet without a kink.
    assert np.abs(np.diff(grades)).max() < 0.01
    assert heights[30:-30] == approx(900 + 0.08 * (along - 1500)[30:-30], abs=5)


def test_a_good_dem_is_believed_though_its_main_road_is_steep_and_dips(tmp_path, cache):
    def ground(east, north):
        return 300 + 0.07 * east + 10 * np.sin(east / 100)

    sketch = Sketch(tmp_path)
    sketch.write_dem(ground, bounds=(-900, -100, 900, 100), pixel=2)
    sketch.way(line((-800, 0), (800, 0)), highway="primary")
    along, heights = graded(sketch, cache)
    assert heights[10:-10] == approx(ground(along - 800, 0)[10:-10], abs=0.5)


def test_a_long_steep_pass_is_not_flattened_to_its_class(tmp_path, cache):
    sketch = hillside(tmp_path, 0.15)
    sketch.way(line((-1500, 0), (1500, 0)), highway="primary", incline="15%")
    along, heights = graded(sketch, cache)
    assert heights == approx(900 + 0.15 * (along - 1500), abs=3)


@pytest.mark.parametrize(
    ("incline", "least", "most"), [("-20%", -0.21, -0.09), ("10°", 0.08, 0.19), ("", -0.01, 0.01)]
)
def test_a_ramp_has_its_incline_where_the_dem_cannot_show_it(tmp_path, cache, incline, least, most):
    sketch = hillside(tmp_path)
    sketch.way(line((-40, 0), (40, 0)), highway="service", incline=incline)
    along, heights = graded(sketch, cache)
    assert least < (heights[-1] - heights[0]) / along[-1] < most


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("up", (1, 0)),
        ("Down", (-1, 0)),
        ("12 %", (1, 0.12)),
        ("-7,5%", (-1, 0.075)),
        ("8", (1, 0.08)),
        ("5°", (1, 0.0875)),
    ]
    + [(text, (0, 0)) for text in ("yes", "up/down", "0%", "450%", "90°", "")],
)
def test_an_incline_is_read_as_mappers_type_it(text, expected):
    assert parse_incline(text) == approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"ele": "891"}, 891),
        ({"ele": "1200"}, 900),
        *(
            ({"ele": "891"} | x, 900)
            for x in ({"highway": "bus_stop"}, {"place": "village"}, {"man_made": "mast"})
        ),
    ],
)
def test_a_spot_height_is_believed_where_plausible(tmp_path, cache, tags, expected):
    sketch = hillside(tmp_path)
    sketch.way(line((-500, 0), (500, 0)), highway="residential")
    sketch.node((0, 3), **tags)
    assert graded(sketch, cache)[1][50] == approx(expected, abs=0.5)


@pytest.mark.parametrize(
    ("length", "tags"), [(40, {"bridge": "yes"}), (400, {"bridge": "yes"}), (400, {"tunnel": "yes"})]
)
@pytest.mark.parametrize("pixel", [10, 90])
def test_a_bridge_or_tunnel_that_joins_no_road_stays_at_the_ground(tmp_path, cache, length, tags, pixel):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: 200 + 0.3 * north, pixel=pixel)
    sketch.way(line((0, 0), (length, 0)), tags, highway="motorway")
    # A tunnel dives 7 m.
    assert graded(sketch, cache)[1] == approx(200, abs=10 if "tunnel" in tags else 0.5)


def test_a_mapped_cliff_keeps_a_street_over_it_up_and_one_under_it_down(tmp_path, cache):
    heights = []
    for cliff in (4, 24):
        sketch = Sketch(tmp_path / str(cliff))
        sketch.write_dem(lambda east, north: 20.0 * (north > -45), bounds=(-900, -900, 900, 900), pixel=90)
        sketch.way(line((-100, 12), (100, 12)), highway="residential")
        sketch.way(box(-700, 0, 700, 700), natural="coastline")
        sketch.way(line((-600, cliff), (600, cliff)), natural="cliff")
        sketch.area(box(-20, 40, 20, 55), building="yes")
        heights.append(graded(sketch, cache)[1].mean())
    assert heights[0] > 11 and heights[1] < 3.5


def test_a_summit_does_not_lift_the_tunnel_under_it(tmp_path, cache):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: 100 + np.maximum(120 - np.abs(east) / 4, 0), pixel=30)
    sketch.way(line((-500, 0), (500, 0)), highway="primary", tunnel="yes")
    for side in (-1, 1):
        sketch.way(line((500 * side, 0), (900 * side, 0)), highway="primary")
    sketch.node((0, 0), ele="218")
    assert graded(sketch, cache)[1] == approx(100, abs=3)


@pytest.mark.parametrize(
    ("pixel", "shore", "has_houses", "least", "most"),
    [(90, 14, True, 1, 3.5), (90, 14, False, 7, 15), (3, 14, True, 13, 15), (90, 90, True, 50, 95)],
    ids=["quay", "wild coast", "known terrace", "cliff top"],
)
def test_a_towns_waterfront_lies_just_over_the_sea(tmp_path, cache, pixel, shore, has_houses, least, most):
    sketch = Sketch(tmp_path)
    sketch.write_dem(lambda east, north: shore * (north > -45), bounds=(-900, -900, 900, 900), pixel=pixel)
    sketch.way(line((-300, 9), (300, 9)), highway="residential")
    sketch.way(box(-700, 0, 700, 700), natural="coastline")
    for east in range(-300, 300, 100) if has_houses else ():
        sketch.area(box(east, 30, east + 15, 45), building="yes")
    heights = graded(sketch, cache)[1]
    assert least < heights.min() <= heights.max() < most


@pytest.fixture(scope="module")
def slope(tmp_path_factory, visit):
    """A road that the DEM would send over waves, and a hairpin of 140°."""
    sketch = hillside(tmp_path_factory.mktemp("slope"), 0.0, 14)
    sketch.way(line((-900, 0), (900, 0)), highway="primary")
    sketch.way([(0, 150), (150, 205), (0, 260)], highway="unclassified", lanes=1)
    return visit(sketch)


def test_the_land_goes_with_a_road_that_has_left_a_coarse_dem(slope):
    east = np.arange(-200.0, 200, 20)
    road, above, below = (slope.height(east, north) for north in (0, 20, -20))
    assert np.abs(road - 900 - 14 * np.sin(east / 400 * 2 * np.pi)).max() > 9
    assert (above + below) / 2 == approx(road, abs=4.5)
    assert slope.height(east, -90) == approx(855 + 14 * np.sin(east / 400 * 2 * np.pi), abs=2)


def test_a_car_can_round_a_hairpin_on_paving_that_has_no_step(slope):
    # A circle of 5 m that touches both middles has its centre 5 / sin 20° from the tip.
    angles = np.radians(np.arange(-70, 71.0, 5))
    for radius in (4.2, 5.8):
        ground = slope.ground(150 - 14.5 + radius * np.cos(angles), 205 + radius * np.sin(angles))
        assert set(ground.surface) == {"road"}
        assert np.abs(np.diff(ground.height)).max() / (radius * np.radians(5)) < 0.25
    assert slope.ground(120, 205).surface == "terrain"


def test_a_low_deck_beside_a_high_one_is_not_buried(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(
        lambda east, north: np.where(abs(east) < 110, 120, np.where(north > 0, 120, 108)), pixel=4
    )
    for side in (-1, 1):
        sketch.way(
            line((-200, 3.7 * side), (200, 3.7 * side)), highway="primary", lanes=2, width=6, bridge="yes"
        )
        for end in (-200, 200):
            sketch.way(line((end, 3.7 * side), (end * 1.5, 150 * side)), highway="primary")
    place, east = visit(sketch), np.arange(-100.0, 100)
    assert (place.height(east, 3.7) - place.height(east, -3.7)).min() > 2
    assert set(place.ground(east, -3.0).surface) == {"bridge"}
