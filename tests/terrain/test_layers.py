"""Bridges and tunnels."""

import math

import numpy as np
import pytest
from pytest import approx

from tests.support.places import Sketch, box, line

NORTH, EAST = 0.0, math.pi / 2


def with_structure(sketch, start, first, last, end, **tags):
    sketch.way(line(start, first), highway="primary")
    sketch.way(line(first, last, 220), highway="primary", **tags)
    sketch.way(line(last, end), highway="primary")


@pytest.fixture(scope="module")
def plain(tmp_path_factory, visit):
    """Flat at 20 m, so the DEM tells of no bridge, with a hill in the north and a lake in the south."""
    sketch = Sketch(tmp_path_factory.mktemp("plain"))
    sketch.write_dem(lambda east, north: 20 + 80 * np.exp(-(east**2 + (north - 1200) ** 2) / 150**2))
    sketch.way(line((-1213, 0), (1200, 0)), highway="primary")
    with_structure(sketch, (-600, -300), (-600, -30), (-600, 30), (-600, 300), bridge="yes", layer=1)
    # Drawn as short as mappers do, no longer than the road under it is wide.
    with_structure(sketch, (-300, -300), (-300, -2), (-300, 2), (-300, 300), bridge="yes")
    with_structure(sketch, (0, -300), (0, -3), (0, 3), (0, 300), tunnel="yes", layer=-1)
    with_structure(sketch, (600, -400), (600, -100), (600, 100), (600, 400), bridge="viaduct", layer=2)
    with_structure(sketch, (300, -300), (520, -80), (680, 80), (900, 300), bridge="yes", layer=1)
    with_structure(sketch, (-700, 1200), (-350, 1200), (350, 1200), (700, 1200), tunnel="yes")
    sketch.area(box(-200, -1500, 200, -900), natural="water")
    with_structure(sketch, (-900, -1300), (-500, -1300), (500, -1300), (900, -1300), tunnel="yes")
    with_structure(sketch, (-500, -1000), (-210, -1000), (210, -1000), (500, -1000), bridge="yes")
    return visit(sketch)


def stack(place, east, north):
    """The surfaces at a point, from the top."""
    found = [place.ground(east, north)]
    while (lower := place.ground(east, north, found[-1].height - 0.5)).height < found[-1].height - 0.5:
        found.append(lower)
    return [layer.surface for layer in found], np.array([layer.height for layer in found])


@pytest.mark.parametrize(
    ("east", "surfaces"),
    [
        (-600, ["bridge", "road"]),
        (-300, ["bridge", "road"]),
        (0, ["road", "tunnel"]),
        (600, ["bridge", "bridge", "road"]),
    ],
)
def test_below_picks_each_layer_and_each_has_headroom(plain, east, surfaces):
    for aside in (-1.7, 1.7):
        found, heights = stack(plain, east + aside, aside)
        assert found == surfaces
        assert (-np.diff(heights) >= 4.5 + 1.0).all()


def test_a_stacked_interchange_keeps_the_order_of_its_layers(plain):
    assert plain.height(600, 0) == approx(plain.height(600, 12), abs=1)
    assert plain.height(600, 12) > plain.height(612, 12) + 4


def test_a_car_under_bridges_stays_under_them(plain):
    east, _, altitude = plain.track(plain.view("drive", -800, -10, EAST), 75, throttle=0.6)
    assert east[-1] > 700
    assert np.abs(np.diff(altitude) / np.diff(east))[5:].max() < 0.2
    assert np.interp([-600, -300, 600], east, altitude) == approx(
        plain.height([-600, -300, 600], -1.7, 0), abs=0.1
    )


@pytest.mark.parametrize(("east", "below"), [(-600, None), (-300, None), (0, 0), (600, None)])
def test_a_car_takes_a_bridge_or_an_underpass_to_its_far_side(plain, east, below):
    _, north, altitude = plain.track(plain.view("drive", east + 10, -250, NORTH), 45, throttle=0.5)
    assert north[-1] > 250
    assert np.interp(0, north, altitude) == approx(plain.height(east + 1.7, 0, below), abs=0.1)


@pytest.mark.parametrize(("north", "top", "ceiling"), [(1200, "terrain", 25), (-1300, "water", 10)])
def test_a_car_drives_through_a_tunnel_under_a_hill_or_a_lake(plain, north, top, ceiling):
    assert stack(plain, 0, north)[0] == [top, "tunnel"]
    east, _, altitude = plain.track(plain.view("drive", -650, north - 10, EAST), 65, throttle=0.6)
    assert east[-1] > 600
    assert np.interp(0, east, altitude) < ceiling
    assert np.abs(np.diff(altitude) / np.diff(east))[5:].max() < 0.12


@pytest.mark.parametrize(
    ("start", "north", "seconds"), [(-450, 1200, 16), (-280, -1000, 14)], ids=["tunnel", "bridge"]
)
def test_a_wall_or_a_parapet_keeps_a_car_in(plain, start, north, seconds):
    view = plain.view("drive", start, north - 10, EAST)
    level = plain.track(view, seconds, throttle=0.5)[2, -1]
    east, across, altitude = plain.track(view, 10, steering=0.3)
    assert east[0] > start + 100
    assert abs(across - north).max() < 4.5
    assert altitude == approx(level, abs=3)


def test_a_bridge_leaves_the_water_under_it_open(plain):
    assert plain.ground(0, -1000).surface == "bridge"
    assert plain.height(0, -1000) > 24
    assert (plain.water(0, -1000).state, plain.water(0, -1000).height) == ("water", approx(20))


def test_a_tunnel_of_many_ways_runs_straight_between_its_portals(tmp_path, visit):
    sketch = Sketch(tmp_path)
    mountain = lambda east, north: 500 + 0.01 * east + np.clip((4000 - abs(east)) * 0.3, 0, 200)  # noqa: E731
    sketch.write_dem(mountain, bounds=(-5500, -500, 5500, 500), pixel=50)
    for east in range(-4400, 4400, 200):
        sketch.way(
            line((east, 0), (east + 200, 0)),
            {"tunnel": "yes"} if -4000 <= east < 4000 else {},
            highway="primary",
        )
    east = np.arange(-3500, 3500, 10.0)
    assert visit(sketch).height(east, 0, 0) == approx(500 + 0.01 * east, abs=3)


def test_a_short_tunnel_dives_under_a_river_and_does_not_dam_it(tmp_path, visit):
    sketch = Sketch(tmp_path)
    sketch.write_dem(100.0)
    sketch.way(line((0, -500), (0, 500), 70), waterway="river", width=20)
    with_structure(sketch, (-400, 0), (-30, 0), (30, 0), (400, 0), tunnel="yes")
    assert stack(visit(sketch), 0, 0)[0] == ["water", "tunnel"]
