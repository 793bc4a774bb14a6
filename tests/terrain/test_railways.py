"""Railways in the ground, as the solvers' samplers find them."""

import numpy as np
import pytest

from earth_view.tiles.content import TileSampler
from terrain.geodesy.mercator import to_map
from terrain.layout import BRIDGE, ROAD, TERRAIN, TUNNEL
from terrain.scenery.tracks import track_parts
from tests.support.contents import contents_of, in_metres, sketch_on_a_corner
from tests.support.places import box, line

STREET = {"highway": "residential"}


def land(east, north):
    """Waves of 10% in the west, which a street would follow, and flat in the east."""
    return 100 + np.where(east < -50, 1.6 * np.sin(np.pi * (east + 50) / 50), 0.0)


def draw_streets(sketch):
    sketch.write_dem(land, bounds=(-900, -900, 900, 900), pixel=5.0)
    sketch.way(line((-200, -100), (-200, 100)), STREET)
    sketch.way(line((300, -200), (300, 200)), STREET)
    sketch.way(line((-400, -400), (400, -400)), STREET)
    sketch.way(line((100, 300), (100, 500)), STREET)


class Ground:
    def __init__(self, sketch, cache):
        self.sketch, self.contents = sketch, contents_of(sketch, cache)

    def __call__(self, east, north, below=np.inf):
        east, north, below = np.broadcast_arrays(np.atleast_1d(east), north, below)
        points = to_map(**self.sketch.at(east, north))
        surfaces, heights = np.zeros(len(points), int), np.full(len(points), np.nan)
        for content in self.contents:
            own = content.grid.holds(points)
            surfaces[own], heights[own] = TileSampler(content.grid, content.ground)(points[own], below[own])
        return surfaces, heights


@pytest.fixture(scope="module")
def ground(tmp_path_factory):
    sketch = sketch_on_a_corner(tmp_path_factory.mktemp("railways"))
    draw_streets(sketch)
    for north, gauge in ((20, "1435"), (24.2, "wide;")):
        sketch.way(line((-700, north), (298, north)), railway="rail", gauge=gauge)
        # Too short for the street under it, as bridges often are drawn.
        sketch.way([(298, north), (302, north)], railway="rail", bridge="yes", layer="1")
        sketch.way(line((302, north), (700, north)), railway="rail")
    sketch.way(line((-300, -401.5), (300, -401.5)), railway="tram", gauge="1000")
    sketch.way(line((-500, 400), (-300, 400)), railway="rail")
    sketch.way(line((-300, 400), (500, 400)), railway="rail", tunnel="yes")
    sketch.way(line((-500, 450), (500, 450)), railway="subway", tunnel="yes")
    sketch.area(box(0, 0, 60, 45), amenity="parking")
    return Ground(sketch, tmp_path_factory.mktemp("cache"))


def test_a_railway_cuts_through_what_a_street_would_follow(ground):
    east = np.arange(-595.0, 600.0, 10.0)
    grades = np.diff(ground(east, 20)[1]) / 10
    assert np.abs(grades).max() < 0.046
    # No vertical curve has a radius under a kilometre.
    assert np.abs(grades[3:] - grades[:-3]).max() / 30 < 1 / 1000


def test_two_tracks_lie_on_one_formation(ground):
    east = np.arange(-595.0, 600.0, 10.0)
    assert ground(east, 20)[1] == pytest.approx(ground(east, 24.2)[1], abs=0.05)


def test_a_level_crossing_is_paved_and_has_no_step(ground):
    surfaces, heights = ground(np.arange(-210.0, -190.0, 0.25), 20)
    assert (surfaces[0], surfaces[40], surfaces[-1]) == (TERRAIN, ROAD, TERRAIN)
    assert np.abs(np.diff(heights)).max() < 0.03
    assert np.abs(np.diff(ground(-200, np.arange(0.0, 45.0, 0.25))[1])).max() < 0.04


def test_a_street_has_headroom_across_its_width_under_a_short_bridge(ground):
    surfaces, decks = ground([297.5, 300, 302.5], 20)
    under, street = ground([297.5, 300, 302.5], 20, decks - 1)
    assert set(surfaces) == {BRIDGE} and set(under) == {ROAD}
    assert (decks - street > 5.8).all()


def test_a_tunnel_passes_under_a_street_and_leaves_it_as_it_was(ground):
    surfaces, heights = ground(100, np.arange(310.0, 490.0, 5.0))
    assert set(surfaces) == {ROAD} and heights == pytest.approx(100, abs=0.01)
    surfaces, floors = ground(100, [400, 450], 99)
    assert list(surfaces) == [TUNNEL, ROAD] and floors[0] < 94.1


def test_no_car_has_a_lane_or_a_bay_on_a_track(ground):
    for content in ground.contents:
        assert {link.road.kind for link in content.sources.lanes.links(content.grid.bounds)} <= {
            "residential"
        }
    bays = in_metres(ground.sketch, np.concatenate([content.bays[:, :2] for content in ground.contents]))
    assert len(bays) and (np.abs(bays[:, 1] - 22.1) > 5).all()


def test_rails_lie_at_their_gauge_on_the_ground_and_a_trams_lie_flush(ground):
    parts = [track_parts(x.grid, x.tracks, x.drawn_at) for x in ground.contents]
    for name, middle, gauge, tallest in (("furniture", 20, 1.435, 0.18), ("markings", -401.5, 1.0, 0.015)):
        corners = np.concatenate([each[name].corners.reshape(-1, 3) for each in parts])
        east, north = in_metres(ground.sketch, corners[:, :2]).T
        own = (np.abs(north - middle) < 2) & (np.abs(east) < 600)
        assert np.abs(north[own] - middle).min() == pytest.approx(gauge / 2, abs=0.02)
        assert (corners[own, 2] - ground(east[own], north[own])[1]).max() == pytest.approx(tallest, abs=0.03)
