import shutil

import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view import RefusedError
from tests.support.places import Sketch, box, line
from tests.support.routes import line_of, route, turns_of

# A way of 400 m with these tags, and a path round it of 200 m more.
SHORT_CUTS = [
    ({"highway": "footway"}, 400),
    ({"highway": "footway", "tunnel": "yes"}, 400),
    ({"highway": "residential", "oneway": "-1"}, 400),
    ({"highway": "track", "access": "agricultural"}, 400),
    ({"highway": "service", "access": "private", "foot": "yes"}, 400),
    ({"highway": "service", "access": "private"}, 600),
    ({"highway": "motorway"}, 600),
    ({"highway": "cycleway", "foot": "no"}, 600),
    ({"highway": "path", "sac_scale": "alpine_hiking"}, 600),
    ({"highway": "footway", "barrier": "bollard"}, 400),
    ({"highway": "footway", "barrier": "gate", "locked": "yes"}, 600),
]


@pytest.fixture(scope="module")
def paths(tmp_path_factory, visit):
    sketch = Sketch(tmp_path_factory.mktemp("paths"))
    sketch.write_dem(lambda east, north: 100 + 0.1 * east, bounds=(-500, -1000, 3000, 4500), pixel=100)
    for row, (tags, _) in enumerate(SHORT_CUTS):
        y, gate = 400 * row, {key: tags[key] for key in ("barrier", "locked") if key in tags}
        sketch.way([(0, y), (200, y), (400, y)], {key: tags[key] for key in tags.keys() - gate.keys()})
        sketch.node((200, y), **gate)
        sketch.way([(0, y), (0, y + 100), (400, y + 100), (400, y)], highway="path")
    sketch.way([(400, 0), (2400, 0)], route="ferry", motorcar="no")
    sketch.way([(2400, 0), (2900, 0)], highway="path")
    return visit(sketch)


@pytest.mark.parametrize("row", range(len(SHORT_CUTS)))
def test_a_walk_takes_what_is_open_on_foot(paths, row):
    assert route(paths, (0, 400 * row), (400, 400 * row), mode="walk").distance == approx(
        SHORT_CUTS[row][1], abs=0.1
    )


def test_a_walk_takes_longer_uphill_and_turns_round_anywhere(paths):
    up, down = (
        route(paths, *ends, mode="walk", heights=True) for ends in ([(0, 0), (400, 0)], [(400, 0), (0, 0)])
    )
    assert (up.ascent, down.descent) == approx((40, 40), abs=0.2)
    assert (up.duration, down.duration) == approx((400 / 1.4 + 40 / 600 * 3600, 400 / 1.4), abs=2)
    assert route(paths, (50, 0), (150, 0), (100, 0), mode="walk").legs == approx([100, 150], abs=0.1)


def test_a_walk_takes_a_passenger_ferry(paths):
    assert turns_of(route(paths, (0, 0), (2900, 0), mode="walk")) == ["depart", "ferry", "straight", "arrive"]
    with pytest.raises(RefusedError, match=r"no way on foot .* no paths"):
        route(paths, (0, 0), (0, 400), mode="walk")


def dumbbell(north, width):
    """Two basins that a channel joins."""
    parts = (-500, -150, -100, 150), (-100, -width / 2, 100, width / 2), (100, -150, 500, 150)
    return shapely.union_all([shapely.box(west, north + a, east, north + b) for west, a, east, b in parts])


LAKE = shapely.box(-1500, -1000, 1500, 0).difference(shapely.box(-100, -700, 100, 0))
ISLAND = shapely.box(600, -600, 700, -300)
CHANNEL, BRIDGED, SHOAL, DAMMED = 400, 900, 1400, 2000


@pytest.fixture(scope="module")
def waters(tmp_path_factory, visit):
    sketch, bounds = Sketch(tmp_path_factory.mktemp("waters")), (-2200, -1100, 2200, 2400)
    shoal = (-500, SHOAL - 200, 500, SHOAL + 200)
    bed = sketch.write_dem(
        lambda x, y: np.where((abs(x) < 60) & (y < SHOAL + 40), 99.0, 90.0), bounds=shoal, name="bed.tif"
    )
    bed = shutil.move(bed, tmp_path_factory.mktemp("bed"))
    sketch.write_dem(lambda x, y: np.where((y > DAMMED - 250) & (x > 0), 110.0, 100.0), bounds=bounds)
    sketch.area(list(LAKE.exterior.coords), holes=[list(ISLAND.exterior.coords)], natural="water")
    for shape in (
        dumbbell(CHANNEL, 8),
        dumbbell(BRIDGED, 60),
        shapely.box(-500, SHOAL - 150, 500, SHOAL + 150),
    ):
        sketch.area(list(shape.exterior.coords), natural="water")
    for first, last, tags in ((-140, -42, {}), (-42, 42, {"bridge": "yes", "layer": 1}), (42, 140, {})):
        sketch.way(line((0, BRIDGED + first), (0, BRIDGED + last)), tags, highway="residential")
    sketch.area(box(-500, DAMMED - 150, 0, DAMMED + 150), natural="water", name="Lower")
    sketch.area(box(0, DAMMED - 150, 500, DAMMED + 150), natural="water", name="Upper")
    return visit(sketch, bathymetry=bed, raw_dem=True)


def sail(waters, *points, vehicle=None):
    found = route(waters, *points, mode="boat", vehicle=vehicle, heights=True)
    return found, line_of(waters, found)


def test_a_boat_goes_straight_across_open_water_at_its_level(waters):
    found, path = sail(waters, (-1200, -800), (-400, -200))
    assert (found.distance, turns_of(found)) == (approx(1000, abs=0.5), ["depart", "arrive"])
    assert np.array(path.coords)[:, 2] == approx(100, abs=0.6)
    assert 1000 / 15.6 < found.duration < 2 * 1000 / 15.6


def test_a_boat_rounds_a_headland_and_an_island_well_off_and_smoothly(waters):
    found, path = sail(waters, (-1000, -200), (1000, -450))
    taut = shapely.LineString([(-1000, -200), (-100, -700), (100, -700), (700, -600), (1000, -450)])
    assert taut.length < found.distance < 1.04 * taut.length
    assert LAKE.contains(path) and path.distance(LAKE.difference(ISLAND).boundary) > 20
    assert np.degrees(np.abs(np.diff(np.unwrap(np.arctan2(*np.diff(path.coords, axis=0).T[:2]))))).max() < 12


def test_random_trips_keep_the_hull_afloat(waters):
    water = LAKE.difference(ISLAND)
    for ends in np.random.default_rng(2).uniform((-1600, -1050), (1600, 50), (8, 2, 2)):
        path = sail(waters, *ends, vehicle="tug")[1]
        assert water.buffer(-9 / 2).contains(path)
        assert all(path.distance(x) < water.distance(x) + 25 for x in shapely.points(ends))


@pytest.mark.parametrize("point", [(-500, -500), (-500, -1), (-500, 30)])
def test_a_boat_that_is_there_already_has_next_to_no_way_to_go(waters, point):
    found = sail(waters, point, point, point)[0]
    assert found.distance < 6.6 and turns_of(found) == ["depart", "waypoint", "arrive"]


def test_a_channel_takes_the_boats_that_fit_it_down_its_middle(waters):
    path = sail(waters, (-300, CHANNEL + 100), (300, CHANNEL + 100))[1]
    assert path.distance(dumbbell(CHANNEL, 8).boundary) > 2.8
    with pytest.raises(RefusedError, match=r"no way by boat .* 9 m wide"):
        sail(waters, (-300, CHANNEL), (300, CHANNEL), vehicle="tug")


def test_a_mast_does_not_pass_under_a_bridge_and_a_boat_misses_its_columns(waters):
    path = sail(waters, (-300, BRIDGED + 14), (300, BRIDGED + 14))[1]
    assert path.distance(shapely.MultiPoint([(0, BRIDGED - 14), (0, BRIDGED + 14)])) > 5
    with pytest.raises(RefusedError, match=r"stands 14.6 m high"):
        sail(waters, (-300, BRIDGED), (300, BRIDGED), vehicle="sailboat")


def test_a_keel_goes_round_a_shoal(waters):
    ends = (-300, SHOAL), (300, SHOAL)
    assert sail(waters, *ends)[0].distance == approx(600, abs=0.5)
    assert (
        sail(waters, *ends, vehicle="sailboat")[1].distance(shapely.box(-50, SHOAL - 150, 50, SHOAL + 30))
        > 20
    )


@pytest.mark.parametrize(
    ("ends", "why"),
    [
        ([(-300, DAMMED), (300, DAMMED)], "level changes by 10"),
        ([(-300, -300), (-300, CHANNEL)], "no water within reach joins them"),
        ([(-300, -300), (2100, 1000)], "no mapped water within 500 m"),
    ],
)
def test_no_way_by_boat_says_why(waters, ends, why):
    with pytest.raises(RefusedError, match=why):
        sail(waters, *ends)
