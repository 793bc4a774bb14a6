"""Who is in a shared world, and what each may do, by the Python interface."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from earth_view import InvalidInputError, NotFoundError, RefusedError
from earth_view.worlds import membership
from earth_view.worlds.commands import autopilot
from tests.support.players import metres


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


def test_a_name_is_measured_as_it_is_kept(pair):
    # Unicode's composed form writes this letter as three characters.
    with pytest.raises(InvalidInputError, match=r"name: .*40"):
        pair[1].rename("\ufb2c" * 40)
    assert len(pair[1].rename("\ufb2c" * 13)) == 39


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
