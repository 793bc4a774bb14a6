"""Several players in one world, by the Python interface."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from earth_view import Earth, InvalidInputError, NotFoundError, RefusedError
from earth_view.formats.envelope import checksum
from earth_view.worlds import membership
from earth_view.worlds.commands import autopilot
from earth_view.worlds.grouping import groups_of, on_the_globe
from tests.support.places import Sketch

EAST, WEST = math.pi / 2, -math.pi / 2
GEOD = pyproj.Geod(ellps="WGS84")


def metres(a, b):
    return GEOD.inv(a.longitude, a.latitude, b.longitude, b.latitude)[2]


@pytest.fixture
def join(plain):
    def joined(world, name, mode=None, east=None, north=None, heading=EAST, **more):
        at = {} if east is None else plain.sketch.at(east, north) | {"heading": heading}
        view = plain.earth.view(world=world, name=name, **at)
        if mode:
            view.set_mode(mode, **more)
        return view

    return joined


@pytest.fixture
def pair(plain, join):
    """Ann has made the world. Her car is 30 m behind Bob's van."""
    ann = plain.view("drive", -100, -2, EAST)
    return ann, join(ann.invite("Ann"), "Bob", "drive", -70, -2, vehicle="van")


def test_two_players_share_time_meet_and_keep_their_own_seats(plain, pair):
    ann, bob = pair
    parked = bob.set_view("cockpit")
    ann.control(throttle=1)
    assert ann.world.step(5) == 5
    mine, theirs = ann.vehicle_status(), bob.vehicle_status()
    assert (mine.time, mine.view, mine.riders) == (5, "chase", {"driver": "player"})
    assert (theirs.time, theirs.view, theirs.riders) == (5, "cockpit", {"driver": "guest-1"})
    assert plain.where(mine)[0] < plain.where(theirs)[0] > plain.where(parked)[0] + 1
    assert mine.contacts and theirs.contacts
    assert [(x.name, x.type, x.is_maker) for x in ann.world.players()] == [
        ("Ann", "sedan", True),
        ("Bob", "van", False),
    ]
    assert set(bob.track.export("csv").split()[1].split(",")) >= {"van"}


def test_a_private_view_cannot_be_joined(plain):
    with pytest.raises(RefusedError, match="private"):
        plain.earth.view(world=plain.earth.view().world)


@pytest.mark.parametrize(("mode", "north"), [("drive", 0), ("walk", 0), ("fly", 0), ("boat", -500)])
def test_a_class_that_starts_at_once_on_one_spot_is_near_and_apart(plain, join, mode, north):
    world = plain.earth.world(**plain.sketch.at(200, north))
    views = [join(world, None) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        starts = list(pool.map(lambda view: view.set_mode(mode), views))
    gaps = [math.hypot(metres(a, b), a.altitude - b.altitude) for a, b in combinations(starts, 2)]
    assert min(gaps) > 1.5 and max(gaps) < 400
    colors = [player.color for player in world.players()]
    assert len({*colors}) == 8 and (mode != "drive" or [x.color for x in starts[1:]] == colors[1:])
    world.step(2)
    assert not any(view.vehicle_status().contacts for view in views)


def test_a_guest_changes_nothing_that_is_another_s_or_the_world_s(plain, pair):
    ann, bob = pair
    car, spare = ann.vehicle_status().id, ann.vehicles.spawn("oh6", **plain.sketch.at(200, 200))
    actor, saved = ann.actors.spawn(**plain.sketch.at(-100, 10)), ann.snapshot()
    own = bob.actors.spawn(**plain.sketch.at(-100, 20))
    before = ann.snapshot()
    for name in (car, spare):
        for act in (
            lambda x: bob.vehicles.control(x, brake=True),
            lambda x: bob.vehicles.control([bob.vehicle_status().id, x], brake=True),
            lambda x: bob.go_to(**plain.sketch.at(0, 150), vehicle=x),
            lambda x: bob.vehicles.board(x, force=True),
            lambda x: bob.vehicles.set_engine_failed(x, "main"),
            bob.disengage,
            bob.vehicles.remove,
        ):
            with pytest.raises(RefusedError, match="another player's"):
                act(name)
    for act in (
        lambda: bob.actors.remove(actor),
        lambda: bob.actors.set_behaviour("player", {"kind": "alight"}),
        lambda: ann.vehicles.remove(bob.vehicle_status().id),
        lambda: ann.actors.remove(own),
        lambda: bob.actors.set_behaviour(own, {"kind": "board", "vehicle": spare, "seat": "pilot"}),
    ):
        with pytest.raises(RefusedError, match="another player's"):
            act()
    for act in (
        lambda: bob.set_conditions(wind=(5, 0)),
        lambda: bob.traffic.set(density=5),
        lambda: bob.restore(saved),
        lambda: bob.send_away("player"),
        lambda: bob.set_world(is_open=False),
        lambda: bob.set_can_occupy(lambda _: False),
        bob.airfield.remove,
    ):
        with pytest.raises(RefusedError, match="only the maker"):
            act()
    assert ann.snapshot() == before and ann.id not in json.dumps(bob.snapshot())


def test_a_player_rides_with_another_and_never_gets_the_wheel(plain, pair):
    ann, bob = pair
    car = ann.vehicle_status().id
    ann.vehicles.alight()
    bob.set_mode("walk", near="player")
    bob.vehicles.board(car)
    assert bob.step(10).riders == {"front": "guest-1"}
    with pytest.raises(RefusedError, match="another player's"):
        bob.vehicles.board(car, seat="driver")
    with pytest.raises(RefusedError, match="only the driver steers"):
        bob.control(throttle=1)
    ann.vehicles.board(car, force=True)
    ann.control(throttle=0.3)
    assert bob.step(2).speed == ann.vehicle_status().speed > 1


def test_a_parked_car_becomes_its_driver_s(plain, pair):
    ann, bob = pair
    car = plain.earth.parked_cars(**plain.sketch.at(35, -275))[0].id
    assert bob.vehicles.board(car, force=True).steers
    bob.vehicles.release()
    with pytest.raises(RefusedError, match="belongs to Bob"):
        ann.vehicles.remove(car)


def test_the_airfield_stays_under_another_s_aircraft(plain, pair):
    ann, bob = pair
    first = bob.set_mode("fly", airfield=True)
    second = ann.set_mode("fly", airfield=True)
    assert first.id != second.id and metres(first, second) > 10 and bob.vehicle_status().id == first.id
    with pytest.raises(RefusedError, match="another player has something on it"):
        ann.airfield.remove()
    with pytest.raises(RefusedError, match="only its maker"):
        bob.airfield.build(**plain.sketch.at(3000, 3000))


def test_a_player_who_is_sent_away_takes_everything_along(plain, pair, join):
    ann, bob = pair
    bob.vehicles.spawn("sedan", **plain.sketch.at(100, 2))
    bob.actors.spawn(**plain.sketch.at(100, 10))
    ann.send_away(bob.player)
    assert [x.id for x in ann.vehicles.list()] == [ann.vehicle_status().id]
    assert [x.id for x in ann.actors.list()] == [x.player for x in ann.world.players()] == ["player"]
    with pytest.raises(RefusedError, match="sent away"):
        bob.set_mode("drive")
    with pytest.raises(NotFoundError, match="guest-1"):
        ann.send_away(bob.player)
    ann.set_world(is_open=False)
    with pytest.raises(RefusedError, match="closed it"):
        join(ann.world, "Bob")


@pytest.mark.parametrize("mode", ["drive", "walk", None])
def test_one_who_is_sent_away_during_a_command_leaves_nothing_behind(plain, pair, monkeypatch, mode):
    ann, bob = pair
    at, place_data = plain.sketch.at(150, 150), plain.earth.place_data

    def meanwhile(_):
        monkeypatch.undo()
        ann.send_away(bob.player)

    monkeypatch.setattr(place_data, "check_inside", meanwhile)
    with pytest.raises(RefusedError, match="sent away"):
        bob.set_mode(mode, **at) if mode else bob.actors.spawn(**at)
    assert (
        len(ann.vehicles.list()) == len(ann.actors.list()) == len(ann.snapshot()["contents"]["players"]) == 1
    )


def test_a_maker_who_leaves_has_no_heir(pair, join):
    ann, bob = pair
    ann.close()
    assert not any(view.is_maker for view in (bob, join(bob.world, "Eve")))


def test_a_full_world_lets_go_of_a_player_who_is_away(pair, join, monkeypatch):
    ann, bob = pair
    monkeypatch.setattr(membership, "MOST_PLAYERS", 2)
    with pytest.raises(RefusedError, match="2 players"):
        join(ann.world, "Eve")
    bob.set_away(True)
    assert [x.name for x in join(ann.world, "Eve").world.players()] == ["Ann", "Eve"]


def test_names_are_text_and_tell_players_apart(pair, join):
    world = pair[0].world
    names = ["  ann ", "<b>Zoë</b> 🚗", "Zoe\u0308", None]
    assert [join(world, name).name for name in names] == ["ann 2", "<b>Zoë</b> 🚗", "Zoë", "Guest 5"]
    for name in ("", " ", "a\nb", "\u202eevil", "\u200b", "x" * 41, "\ud800"):
        with pytest.raises(InvalidInputError, match="name"):
            join(world, name)


def test_one_who_joins_cannot_choose_the_weather(plain, pair):
    world = pair[0].world
    assert plain.earth.view(world=world, traffic={"density": 0}, wind=(0, 0)).is_shared
    with pytest.raises(RefusedError, match="wind: this world has another"):
        plain.earth.view(world=world, wind=(3, 0))


def test_a_shared_world_is_not_recorded(plain, pair):
    with pytest.raises(RefusedError, match="cannot be recorded"):
        pair[0].start_recording()
    alone = plain.earth.view()
    alone.start_recording()
    with pytest.raises(RefusedError, match="stop that first"):
        alone.invite()
    assert not alone.is_shared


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


def test_a_vehicle_waits_out_of_the_way_while_its_player_is_away(plain, pair):
    ann, bob = pair
    bob.control(throttle=0.2)
    left = bob.step(1)
    bob.set_away(True)
    ann.control(throttle=0.6)
    passed = ann.step(8)
    assert passed.contacts == 0 and plain.where(passed)[0] > plain.where(left)[0] + 10
    bob.set_away(False)
    back = bob.vehicle_status()
    assert (back.id, back.time, back.speed, back.odometer) == (left.id, 9, left.speed, left.odometer)
    assert metres(back, left) < 1e-6 and bob.step(1).speed > left.speed


def test_one_who_comes_back_to_a_taken_spot_stands_beside_it(plain, pair):
    ann, bob = pair
    left = bob.vehicle_status()
    bob.set_away(True)
    ann.vehicles.spawn("van", latitude=left.latitude, longitude=left.longitude, heading=left.heading)
    bob.set_away(False)
    assert 1.8 < metres(bob.step(1), left) < 10 and bob.vehicle_status().contacts == 0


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


def test_the_maker_restores_all_players_and_the_world_goes_on_bit_for_bit(plain, pair, join):
    ann, bob = pair
    far = join(ann.world, "Far", "fly", 7000, 7000, WEST)
    ann.traffic.set(density=10)
    bob.control(throttle=0.3)
    ann.step(1)
    saved = ann.snapshot()
    ann.step(3)
    wanted = ann.snapshot()
    far.set_mode("orbit", near="player", force=True)
    ann.restore(json.dumps(saved))
    ann.step(3)
    assert ann.snapshot() == wanted and far.vehicle_status().kind == "aircraft"
    late = join(ann.world, "Late", "walk")
    ann.send_away(bob.player)
    ann.restore(saved)
    assert late.vehicle_status().kind is None and metres(late.vehicle_status(), ann.vehicle_status()) < 1e-6
    assert {x.id for x in ann.actors.list()} == {"player", "actor-1", far.player}
    assert join(ann.world, "Last").player == "guest-4"


def test_a_guest_s_snapshot_opens_as_a_private_view_of_that_guest(plain, pair, join):
    ann, bob = pair
    join(ann.world, "Far", "walk", 7000, 7000, altitude=50)
    alone = plain.earth.view()
    status = alone.restore(bob.snapshot())
    assert (status.id, status.riders) == (bob.vehicle_status().id, {"driver": "player"})
    assert sorted(x.id for x in alone.actors.list()) == ["actor-1", "actor-2", "player"]
    alone.vehicles.remove(ann.vehicle_status().id)
    assert not alone.is_shared and plain.earth.view().restore(alone.snapshot()) == alone.vehicle_status()


def test_a_private_snapshot_opens_in_a_shared_world(plain, pair):
    ann, bob = pair
    boat = ann.restore(plain.view("boat", 0, -700, EAST).snapshot())
    assert boat.kind == "boat" and metres(bob.vehicle_status(), boat) < 1e-6
    with pytest.raises(RefusedError, match="belongs to Ann"):
        bob.vehicles.remove(boat.id)


@pytest.mark.parametrize(
    ("forge", "cause"),
    [
        (lambda x: x["players"][1].update(region=1), "players"),
        (lambda x: x["players"][1].update(id="car-1"), "players.1.id"),
        (lambda x: x["owners"].update({"car-1": "guest-9"}), "owners"),
        (lambda x: x["regions"].append(x["regions"][0]), "two of them"),
        (lambda x: x.update(taker=None), "taker"),
    ],
)
def test_a_forged_world_is_refused_and_changes_nothing(pair, forge, cause):
    saved, before = pair[0].snapshot(), pair[0].snapshot()
    forge(saved["contents"])
    with pytest.raises(InvalidInputError, match=cause):
        pair[0].restore(saved | {"checksum": checksum(saved | {"checksum": ""})})
    assert pair[0].snapshot() == before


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


def test_a_name_is_measured_as_it_is_kept(pair):
    # Unicode's composed form writes this letter as three characters.
    with pytest.raises(InvalidInputError, match=r"name: .*40"):
        pair[1].rename("\ufb2c" * 40)
    assert len(pair[1].rename("\ufb2c" * 13)) == 39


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


def test_a_restore_tells_where_a_player_who_is_away_waits(plain, pair):
    ann, bob = pair
    van = bob.set_mode("drive", vehicle="van", **plain.sketch.at(200, 148))
    bob.set_away(True)
    ann.restore(ann.snapshot())
    listed = ann.world.players()[1]
    assert (listed.away, listed.type) == (True, "van") and metres(listed, van) < 1e-6


def test_a_vehicle_is_not_placed_for_one_who_has_been_sent_away(plain, pair, monkeypatch):
    ann, bob = pair

    def meanwhile(*_):
        monkeypatch.undo()
        ann.send_away(bob.player)

    monkeypatch.setattr(plain.earth.place_data, "build_around", meanwhile)
    with pytest.raises(RefusedError, match="sent away"):
        bob.vehicles.spawn("van", **plain.sketch.at(150, 150))
    assert len(ann.vehicles.list()) == 1


def test_players_who_start_again_at_the_airfield_leave_no_aircraft_behind(pair):
    counts = []
    for _ in range(3):
        for view in pair:
            view.set_mode("fly", airfield=True, force=True)
        counts.append(len(pair[0].vehicles.list()))
    assert len(set(counts)) == 1


def test_a_world_is_saved_while_an_orbit_follows_a_player_at_any_height(pair):
    ann, bob = pair
    ann.set_mode("fly", altitude=15_000, force=True)
    bob.set_mode("orbit", near="player", follow=True)
    ann.world.commons.players["player"].person.body.state.y = 31_000
    assert ann.step(0.5).altitude > 30_000
    assert ann.restore(ann.snapshot()).altitude > 30_000


def test_no_autopilot_is_engaged_in_a_car_that_another_has_taken_meanwhile(plain, pair, join, monkeypatch):
    ann, bob = pair
    left = join(ann.world, "Eve", "drive", 100, -2)
    car = left.vehicle_status().id
    ann.set_mode("walk", near=left.player)
    ann.vehicles.board(car)
    ann.step(5)
    left.close()
    ann.vehicles.alight()

    def meanwhile(*args):
        monkeypatch.undo()
        ann.vehicles.board(car, force=True)
        return autopilot.autopilot_for(*args)

    monkeypatch.setattr(autopilot, "autopilot_for", meanwhile)
    with pytest.raises(RefusedError, match="belongs to Ann"):
        bob.go_to(**plain.sketch.at(200, -2), vehicle=car)
    assert ann.vehicle_status().autopilot is None
