"""Street lamps and runway lights, on a drawn place where four tiles meet, in the drawing's metres."""

import math

import mercantile
import numpy as np
import pytest
import shapely
from pytest import approx

from earth_view.tiles.content import TileContent
from earth_view.tiles.products.lights import light_parts
from terrain.scenery.lights import lamp_parts
from terrain.scenery.parts import merge
from terrain.surface.lamps import Lamps
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import box, line

GROUND, WIDTH = 100.0, 6
STREET = {"highway": "residential", "width": WIDTH, "lit": "yes"}
# They wander about the edge between the two eastern tiles, and cross each other.
TANGLE = np.random.default_rng(5).uniform((330, -150), (600, 150), (7, 4, 2)).round().tolist()


@pytest.fixture(scope="module")
def place(tmp_path_factory, cache):
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("lamps"))
    sketch.write_dem(GROUND, bounds=(-700, -700, 700, 700), pixel=20)
    sketch.way([(-140, 1), (140, 1)], STREET)
    sketch.way([(-140, 60), (140, 60)], STREET, lit="no")
    sketch.way([(-140, 120), (140, 120)], highway="unclassified")
    sketch.way([(-140, -80), (140, -80)], STREET)
    for east, tags in ((-120, {"height": "4,5 m"}), (-90, {"height": "tall"}), (-60, {"support": "wire"})):
        sketch.node((east, -81), highway="street_lamp", **tags)
    for ends, tags in (((-140, -56), {}), ((-56, 56), {"bridge": "yes"}), ((56, 140), {})):
        sketch.way([(east, -160) for east in ends], STREET, **tags)
    sketch.way([(0, -220), (0, -120)], highway="service")
    sketch.way([(-140, -260), (140, -260)], STREET, **{"parking:both": "street_side"})
    sketch.way([(-600, -100), (-300, -100)], highway="unclassified")
    for east in range(-600, -300, 20):
        sketch.area(box(east, -92, east + 16, -76), building="house")
    for points in TANGLE:
        sketch.way(points, STREET)
    sketch.way(line((-600, 400), (600, 400), 400), aeroway="runway", width=30)
    sketch.way([(200, 400), (200, 250)], aeroway="taxiway")
    sketch.node((-400, 150), man_made="lighthouse")
    for east, height in ((-350, 60), (-300, 30)):
        sketch.node((east, 150), man_made="mast", height=height)
    return sketch, contents_of(sketch, cache)


@pytest.fixture(scope="module")
def lamps(place):
    sketch, contents = place
    whole = Lamps.joined(content.furniture.lamps for content in contents)
    return whole._replace(feet=np.column_stack([in_metres(sketch, whole.feet[:, :2]), whole.feet[:, 2]]))


def within(points, west, south, east, north):
    return ((points[:, :2] > (west, south)) & (points[:, :2] < (east, north))).all(axis=1)


def lights_of(sketch, contents):
    """East, north, red, green, blue and facing."""
    parts = [x for c in contents for x in light_parts(c, c.sources.profiles.roads(c.grid.bounds), [])]
    corners, values = merge(parts)
    return np.column_stack(
        [in_metres(sketch, corners[:, 0, :2]), values["COLOR_0"][:, 0], values["_LIGHT"][:, 0, 1]]
    )


def test_a_lit_street_along_a_tiles_edge_has_each_lamp_once_and_evenly_spaced(lamps):
    own = within(lamps.feet, -150, -20, 150, 20)
    feet = lamps.feet[own]
    assert np.sort(feet[:, 0]) == approx(np.arange(-126, 140, 28), abs=0.3)
    assert (np.abs(feet[:, 1] - 1) > WIDTH / 2 + 0.7).all() and (
        np.abs(feet[:, 1] - 1) < WIDTH / 2 + 1.2
    ).all()
    assert feet[:, 2] == approx(GROUND, abs=0.05)
    assert lamps.arms[own, 1] == approx(-np.sign(feet[:, 1] - 1), abs=0.01)


def test_an_untagged_road_is_lit_only_in_a_town_and_lit_no_never(lamps):
    assert not within(lamps.feet, -150, 40, 150, 140).any()
    assert within(lamps.feet, -610, -110, -290, -90).sum() == 11


def test_mapped_lamps_replace_inferred_ones_and_step_out_of_the_road(lamps):
    own = np.flatnonzero(within(lamps.feet, -150, -100, -30, -60))
    own = own[np.argsort(lamps.feet[own, 0])]
    assert lamps.feet[own, 0] == approx([-120, -90, -60], abs=0.1)
    assert lamps.heights[own[:2]].tolist() == [4.5, 7] and lamps.has_post[own].tolist() == [True, True, False]
    assert (lamps.feet[own[:2], 1] < -80 - WIDTH / 2 - 0.7).all()
    assert within(lamps.feet, 0, -100, 150, -60).sum() == 5


def test_a_bridges_lamps_stand_on_its_parapet(place, lamps):
    contents = place[1]
    feet = lamps.feet[within(lamps.feet, -50, -175, 50, -145)]
    (deck, *_) = [
        x for x in contents[0].sources.profiles.within(contents[1].bounds) if "bridge" in x.road.feature.tags
    ]
    assert len(feet) == 4 and np.abs(feet[:, 1] + 160) == approx(WIDTH / 2 + 1.07, abs=0.05)
    assert feet[:, 2] == approx(deck.at(feet[:, 0] + 56), abs=0.05) and feet[:, 2].max() > GROUND + 1


def test_no_post_is_in_a_lane_at_a_corner_or_in_a_parked_car(place, lamps):
    sketch, contents = place
    posts = shapely.points(lamps.feet[within(lamps.feet, 300, -200, 650, 200), :2])
    roads, corners = shapely.multilinestrings(TANGLE), np.array(TANGLE)[:, 1:-1].reshape(-1, 2)
    assert len(posts) > 0.6 * roads.length / 28 and shapely.distance(posts, roads).min() > WIDTH / 2 + 0.7
    before, after = (np.diff(TANGLE, axis=1)[:, rows].reshape(-1, 2) @ (1, 1j) for rows in ([0, 1], [1, 2]))
    is_sharp = np.abs(np.angle(after / before)) > math.radians(30)
    assert shapely.distance(posts, shapely.multipoints(corners[is_sharp])).min() > WIDTH / 2 + 5
    bays = in_metres(sketch, np.vstack([content.bays[:, :2] for content in contents]))
    beside = lamps.feet[within(lamps.feet, -150, -280, 150, -240), :2]
    # Two rows of 44, less those at the ends of the way.
    assert len(bays) >= 86 and len(beside) == 10
    assert (np.abs(beside[:, None] - bays) > (5.05 / 2 + 0.1, 1.98 / 2 + 0.1)).any(axis=2).all()


def test_a_post_is_solid_as_high_as_it_is_drawn(place):
    content = max(place[1], key=lambda each: len(each.furniture.lamps.feet))
    posts = next(lamp_parts(content.furniture.lamps, content.grid.scale)).corners.reshape(-1, 24, 3)
    solids = content.furniture.lamps.solids(content.grid.scale)
    assert len(posts) == len(solids) > 5 and set(solids) <= set(content.solids)
    for post, (shape, bottom, top) in zip(posts, solids, strict=True):
        assert shape.buffer(0.001).contains(shapely.multipoints(post[:, :2]))
        assert (post[:, 2].min(), post[:, 2].max()) == approx((bottom, top), abs=0.35)


def test_a_runway_has_the_colours_of_annex_14(place):
    lights = lights_of(*place)
    east, north, red, green, blue, facing = lights[lights[:, 1] > 240].T
    is_green, is_red, is_blue = green > 2 * red, red > 3 * green, blue > 2 * green
    is_yellow = (blue < 100) & (green > 150) & ~is_green
    # Green is seen by whoever comes in to land, and red and yellow by whoever nears the end.
    for chosen, outward in ((is_green, 1), (is_red, -1), (is_yellow, -1)):
        assert np.sin(facing[chosen]) == approx(outward * np.sign(east[chosen]), abs=0.01)
    assert is_green.sum() == is_red.sum() >= 20 and np.abs(east[is_green | is_red]) == approx(600, abs=1)
    assert 200 < np.abs(east[is_yellow]).min() < 260
    is_white = ~(is_green | is_red | is_blue | is_yellow)
    assert np.abs(north[is_white] - 400) == approx(16.5, abs=1.5)
    assert np.diff(np.sort(east[is_white & (north > 400)])).max() < 60.5
    assert (
        is_blue.sum() >= 8 and north[is_blue].max() < 385 and np.abs(east[is_blue] - 200) == approx(9, abs=1)
    )


def test_a_coarse_tile_shows_the_lamps_of_the_finest_from_afar(place, lamps):
    sketch, contents = place
    coarse = {mercantile.parent(content.grid.tile) for content in contents}
    lights = lights_of(sketch, [TileContent(contents[0].sources, tile) for tile in coarse])
    assert np.sort(lights[within(lights, -150, -20, 150, 20), 0]) == approx(np.arange(-126, 140, 28), abs=0.3)
    assert not within(lights, -150, 40, 150, 140).any()


def test_a_lighthouse_shines_white_and_only_a_tall_mast_red(place):
    lights = lights_of(*place)
    lantern, obstacle = sorted(lights[within(lights, -450, 140, -250, 160)].tolist())
    assert lantern[0] == approx(-400, abs=0.1) and min(lantern[2:5]) > 200
    assert obstacle[0] == approx(-350, abs=0.1) and obstacle[2] > 3 * max(obstacle[3:5])
