import math

import mercantile
import numpy as np
import pytest
from pytest import approx

from earth_view import Earth, InvalidInputError
from earth_view.api.opening import ViewRequest
from terrain.geodesy.mercator import TileGrid
from terrain.roads.traffic.obstacles import is_blocked
from terrain.sampling.traffic_tile import SPOT
from tests.support.outlines import outline
from tests.support.places import Sketch, line
from tests.support.traffic import Watch

EAST = math.pi / 2
STREETS = range(-240, 241, 120)


def grid_town(folder, **position):
    """Five streets each way, of which the middle one from west to east is the main road."""
    sketch = Sketch(folder, **position)
    sketch.write_dem(lambda east, north: 50 + 0.05 * east, bounds=(-500, -500, 500, 500))
    for at in STREETS:
        minor = {"highway": "residential", "lanes": 2, "width": 6.4, "maxspeed": 30}
        main = {**minor, "highway": "primary", "maxspeed": 50}
        sketch.way(line((-240, at), (240, at), 60), minor if at else main)
        sketch.way(line((at, -240), (at, 240), 60), minor)
    return sketch


@pytest.fixture(scope="module")
def grid(tmp_path_factory, visit):
    return visit(grid_town(tmp_path_factory.mktemp("grid")))


def with_traffic(place, **settings):
    return place.earth.view(**place.sketch.at(0, 0), traffic={"density": 8, **settings})


@pytest.fixture(scope="module")
def watch(grid):
    return Watch(with_traffic(grid), 240)


def mid_block(watch):
    """(metres to the right of the street's middle, speed, on the main road) away from junctions."""
    _, east, north, _, heading, speed = watch.samples
    off_east, off_north = ((values + 60) % 120 - 60 for values in (east, north))
    is_along_east, is_along_north = abs(off_east) > 25, abs(off_north) > 25
    right = np.where(is_along_east, -off_north * np.sin(heading), off_east * np.cos(heading))
    kept = is_along_east | is_along_north
    return right[kept], speed[kept], (is_along_east & (abs(north) < 5))[kept]


def test_the_density_sets_how_many_there_are(watch):
    assert watch.counts[-1] == approx(8 * 10 * 2 * 0.48, rel=0.25)


def test_they_keep_right_and_on_the_road_surface(grid, watch):
    assert mid_block(watch)[0] == approx(1.6, abs=0.1)
    _, east, north, altitude, *_ = watch.samples[:, ::20]
    assert altitude == approx(grid.height(east, north), abs=0.12)
    assert set(grid.ground(east, north).surface) == {"road"}


def test_they_keep_left_in_britain(tmp_path, visit):
    watch = Watch(with_traffic(visit(grid_town(tmp_path, latitude=52.6, longitude=-0.7))), 60)
    assert mid_block(watch)[0] == approx(-1.6, abs=0.1)
    assert not watch.overlaps


def test_they_drive_up_to_the_limit_and_no_faster(watch):
    _, speed, is_main = mid_block(watch)
    assert 45 < 3.6 * speed[is_main].max() < 50.1
    assert 28 < 3.6 * speed[~is_main].max() < 30.1


def test_they_never_touch_and_never_lock_a_junction(watch):
    assert not watch.overlaps
    assert watch.longest_wait < 60
    assert np.mean(watch.speeds[-120:]) > 4


def test_they_brake_within_what_tyres_can(watch):
    assert min(np.diff(np.array(track)[:, -1]).min(initial=0) for track in watch.tracks.values()) / 0.5 > -8


def test_they_keep_out_of_a_lane_that_something_stands_in():
    spots = np.zeros(3, SPOT)
    tile = TileGrid(mercantile.tile(8, 47, 15))
    spots["x"], spots["y"] = (tile.from_cells(np.array([(10, 10), (20, 10), (30, 10)], float))).T
    # In cells, with the heights between which they are solid: a wall, and a canopy.
    solids = np.array(
        [[(u - 1, 9.99), (u + 1, 9.99), (u, 10.01), span] for u, span in ((10, (0, 2)), (20, (4, 5)))]
    )
    assert is_blocked(spots, tile, solids, np.zeros((0, 4))).tolist() == [True, False, False]
    bay = np.array([(spots["x"][2], spots["y"][2] + 3, 0, 0)])
    assert is_blocked(spots, tile, solids[:0], bay).tolist() == [False, False, True]


def test_a_side_street_gives_way_to_the_main_road(watch):
    _, east, north, _, heading, speed = watch.samples
    off_east, is_eastward = (east + 60) % 120 - 60, abs(np.sin(heading)) > 0.99
    on_main = is_eastward & (abs(north) < 3) & (abs(-off_east * np.sin(heading) - 10) < 4) & (abs(east) < 200)
    on_side = (abs(off_east) < 3) & (abs(-north * np.cos(heading) - 10) < 4) & (abs(east) < 200)
    assert np.median(speed[on_side]) < 2.5 < np.median(speed[on_main])


@pytest.mark.parametrize(("mode", "size"), [("drive", (4.65, 1.82)), ("walk", (0.44, 0.44))])
def test_they_stop_for_the_player_and_go_on_afterwards(grid, mode, size):
    view = with_traffic(grid, density=0)
    player = view.set_mode(mode, **grid.sketch.at(60, -1.6), heading=EAST)
    assert grid.where(player) == approx((60, -1.6), abs=0.1)
    view.traffic.set(density=14)
    view.step(120)
    assert view.vehicle_status().position == player.position
    own = outline(*grid.where(player), EAST, *size)
    behind = [x for x in view.traffic.cars() if abs(x.heading - EAST) < 0.1 and abs(grid.where(x)[1]) < 3]
    first = min(behind, key=lambda car: math.dist(grid.where(car), grid.where(player)))
    assert first.speed == 0
    assert 1 < outline(*grid.where(first), EAST, 3.85, 1.72).distance(own) < 6
    view.set_mode("fly", altitude=3000)
    view.set_mode("orbit", force=True)
    view.step(30)
    assert (
        grid.where(next(car for car in view.traffic.cars() if car.id == first.id))[0] > grid.where(player)[0]
    )


def test_an_ambient_car_is_solid(grid):
    view = with_traffic(grid, density=20)
    view.set_mode("drive", **grid.sketch.at(-200, -1.6), heading=EAST)
    view.control(throttle=1)
    gaps = []
    for _ in range(200):
        car = view.step(0.1)
        near = [x for x in view.traffic.cars() if abs(x.longitude - car.longitude) < 1e-4]
        own = outline(*grid.where(car), car.heading, 4.65, 1.82)
        gaps += [own.distance(outline(*grid.where(x), x.heading, 3.8, 1.7)) for x in near]
    assert 0 < min(gaps) < 0.8


def test_a_seed_gives_the_same_traffic_however_time_is_divided(grid):
    def after(steps, seed):
        view = with_traffic(grid, seed=seed)
        for seconds in steps:
            view.step(seconds)
        return view.traffic.cars()

    assert after([30], 1) == after([0.013] * 100 + [28.7], 1) != after([30], 2)


def test_they_come_and_go_by_their_distance_from_the_player(grid):
    watch = Watch(with_traffic(grid, radius=150), 120)
    _, east, north, *_ = watch.samples
    assert np.hypot(east, north).max() < 150 * 1.1 + 8
    later = [track for track in watch.tracks.values() if track[0][0] > 1]
    gone = [track for track in watch.tracks.values() if track[-1][0] < 120]
    assert min(math.hypot(*track[0][1:3]) for track in later) > 70
    assert min(math.hypot(*track[-1][1:3]) for track in gone) > 150


def test_a_manual_clock_has_none_unless_asked_and_real_time_has_some(grid):
    view = grid.earth.view(**grid.sketch.at(0, 0))
    view.step(1)
    assert view.traffic.cars() == []
    view.traffic.set(density=3)
    assert view.traffic.cars()
    view.traffic.set(density=0)
    view.step(1)
    assert view.traffic.cars() == []
    assert grid.earth.create_view(ViewRequest(**grid.sketch.at(0, 0))).traffic.settings.density > 0
    with pytest.raises(InvalidInputError, match="density: should be greater than or equal to 0"):
        view.traffic.set(density=-1)


@pytest.mark.long
def test_300_cars_run_ten_minutes_in_monaco_with_no_overlap_and_no_gridlock(shared, cache):
    with Earth.open(shared("places/monaco"), cache=cache, offline=True) as earth:
        traffic = {"density": 10, "radius": 2500, "limit": 300}
        watches = [
            Watch(earth.view(latitude=43.7384, longitude=7.4246, traffic=traffic | {"seed": seed}), 600)
            for seed in range(4)
        ]
    for watch in watches:
        assert np.median(watch.counts) == 300 and min(watch.counts) > 290
        assert not watch.overlaps
        assert watch.longest_wait < 180
    # One run's mean speed varies by 4% with the length of a single queue.
    speeds = np.mean([watch.speeds for watch in watches], axis=0)
    assert np.mean(speeds[-120:]) > 0.8 * np.mean(speeds[60:180]) > 3
