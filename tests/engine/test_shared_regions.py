"""The regions into which the players of a shared world part, by the Python interface."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from earth_view import Earth
from earth_view.worlds.grouping import groups_of, on_the_globe
from tests.support.places import Sketch
from tests.support.players import EAST, GEOD, WEST, metres


def test_an_orbit_follows_a_player_anywhere(plain, pair):
    ann, bob = pair
    bob.set_mode("orbit", near="player", follow=True)
    ann.set_mode("fly", **plain.sketch.at(7000, 7000), heading=WEST)
    assert metres(ann.step(3), bob.vehicle_status()) < 0.01 and bob.report.scene["following"] == "player"
    assert bob.frame == ann.frame
    ann.set_away(True)
    ann.world.step(1)
    ann.set_away(False)
    assert metres(ann.step(1), bob.vehicle_status()) < 0.01
    joined = bob.set_mode("fly", near="player")
    assert metres(joined, ann.vehicle_status()) == approx(80, abs=0.1) and "following" not in bob.report.scene
    assert joined.altitude == approx(ann.vehicle_status().altitude + 10)


def test_traffic_keeps_near_each_player(plain, join):
    world = plain.earth.world(traffic={"density": 0, "radius": 150})
    ann, _ = join(world, "Ann", None, -300, -300), join(world, "Bob", None, 300, 300)
    ann.traffic.set(density=30)
    sums = np.array([sum(plain.where(car)) for car in ann.traffic.cars()])
    assert (sums < -380).any() and (sums > 380).any() and (abs(sums) > 380).all()


def test_players_who_part_and_meet_again_move_as_they_would_alone(plain, join):
    """The pilot's trip goes through three regions."""
    world = plain.earth.world(traffic={"density": 10, "ferries": False})
    ann, bob = join(world, "Ann", "drive", 0, 2), join(world, "Bob", "fly", 0, 0)
    alone, frames = plain.view("fly", 0, 0, EAST), []
    for view in (bob, alone):
        view.follow([plain.sketch.at(7000, 0), plain.sketch.at(0, 0)])
        view.tracks.start(view.vehicle_status().id)
    while bob.vehicle_status().autopilot.state != "arrived" and world.time < 400:
        assert metres(bob.step(5), alone.step(5)) < 2
        frames.append(bob._world is ann._world)
    assert frames[0] and frames[-1] and not all(frames) and len(bob._world.commons.regions) == 1
    assert bob.tracks.points().leg.max() == 0 and len(bob.tracks.points()) == len(alone.tracks.points())
    assert len(ann.tracks.points()) == 0


def test_the_traffic_and_a_driver_s_trip_go_along_to_another_region(plain, join):
    world = plain.earth.world(traffic={"density": 10, "ferries": False})
    ann = join(world, "Ann", "drive", -100, -2)
    others = [join(world, name, "fly", 5000, 0, WEST) for name in ("Bob", "Eve")]
    ann.go_to(**plain.sketch.at(150, 140))
    first = ann._world
    while ann._world is first:
        before = sorted(map(plain.where, ann.traffic.cars()))
        world.step(0.5)
    after = np.array([*map(plain.where, ann.traffic.cars())])
    moved = [np.hypot(*(after - car).T).min() for car in before]
    assert others[0]._world is first and len(before) > 20 and np.median(moved) < 6
    for view in others:
        view.set_mode("orbit", near="player", force=True)
    while ann.step(2).autopilot.state != "arrived":
        assert world.time < 200
    assert ann.vehicle_status().contacts == 0


def test_a_vehicle_that_was_left_far_off_is_there_for_whoever_comes(plain, pair):
    ann, bob = pair
    van = ann.vehicles.spawn("van", **plain.sketch.at(8000, 8000), heading=EAST)
    ann.set_mode("orbit", **plain.sketch.at(-8000, -8000))
    bob.set_mode("drive", **plain.sketch.at(7970, 8000), heading=EAST, altitude=50)
    bob.control(throttle=1)
    assert bob.step(6).contacts and ann.vehicles.status(van).contacts


def test_players_on_other_continents_keep_the_precision_of_a_private_view(tmp_path, cache):
    places = [(47.0, 8.0), (-33.9, 151.2), (64.1, -21.9)]
    for number, (latitude, longitude) in enumerate(places):
        Sketch(tmp_path, latitude=latitude, longitude=longitude).write_dem(
            20.0, name=f"{number}.tif", pixel=200
        )

    def drive(view):
        view.set_mode("drive", altitude=20)
        view.control(throttle=0.5, steering=0.1)
        return view

    with Earth.open(tmp_path, cache=cache, workers=1) as earth:
        starts = [{"latitude": latitude, "longitude": longitude} for latitude, longitude in places]
        world = earth.world(**starts[0])
        views = [drive(earth.view(world=world, **start)) for start in starts]
        views[0].set_conditions(wind=(4, 0))
        world.step(8)
        for view, start in zip(views, starts, strict=True):
            alone = drive(earth.view(**start, wind=(4, 0))).step(8)
            assert metres(view.vehicle_status(), alone) < 1e-6 and alone.odometer > 20
            assert view.conditions.wind == (4, 0) and view.vehicle_status().time == 8
        met = views[1].set_mode("walk", near=views[2].player, force=True)
        assert metres(met, views[2].vehicle_status()) < 10 and views[1].frame == views[2].frame


@given(
    st.lists(st.tuples(st.floats(0, 0.3), st.floats(0, 0.05), st.integers(0, 2)), min_size=1, max_size=40),
    st.sampled_from([(0.0, 179.9), (60.0, 8.0), (-84.0, 0.0)]),
)
def test_groups_fit_a_frame_and_part_only_far_apart_or_in_a_chain_that_is_too_long(players, corner):
    east, north, regions = np.transpose(players)
    latitudes, longitudes = corner[0] + north, corner[1] + east
    groups = groups_of(on_the_globe(np.column_stack([latitudes, longitudes])), regions.astype(int))
    assert sorted(x for group in groups for x in group) == list(range(len(players)))
    apart = GEOD.inv(*np.broadcast_arrays(longitudes[:, None], latitudes[:, None], longitudes, latitudes))[2]
    assert all(apart[np.ix_(group, group)].max() < 14_200 for group in groups)
    if apart.max() < 13_800:
        assert all(apart[np.ix_(a, b)].min() > 2950 for a, b in combinations(groups, 2))


def test_what_is_left_on_far_trips_does_not_take_a_region_each(plain, pair):
    ann, bob = pair
    ann.set_mode("orbit", **plain.sketch.at(-8000, -8000))
    vans = {}
    for north in (7900, 7940, 7980):
        bob.set_mode("orbit", **plain.sketch.at(8000, north))
        van = bob.vehicles.spawn("van", **plain.sketch.at(8000, north), heading=EAST)
        vans[van] = bob.vehicles.status(van)
        bob.set_mode("orbit", **plain.sketch.at(-8000, -8000))
    saved = ann.snapshot()
    assert len(saved["contents"]["regions"]) == 2
    ann.restore(saved)
    assert all(metres(bob.vehicles.status(name), status) < 1e-6 for name, status in vans.items())
    bob.set_mode("drive", **plain.sketch.at(7970, 7980), heading=EAST, altitude=50)
    bob.control(throttle=1)
    assert bob.step(6).contacts and bob.vehicles.status(van).contacts
