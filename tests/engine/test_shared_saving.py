"""Snapshots of shared worlds, by the Python interface."""

import json

import pytest

from earth_view import InvalidInputError, RefusedError
from earth_view.formats.envelope import checksum
from tests.support.players import EAST, WEST, metres


def test_a_shared_world_is_not_recorded(plain, pair):
    with pytest.raises(RefusedError, match="cannot be recorded"):
        pair[0].start_recording()
    alone = plain.earth.view()
    alone.start_recording()
    with pytest.raises(RefusedError, match="stop that first"):
        alone.invite()
    assert not alone.is_shared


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


def test_a_restore_tells_where_a_player_who_is_away_waits(plain, pair):
    ann, bob = pair
    van = bob.set_mode("drive", vehicle="van", **plain.sketch.at(200, 148))
    bob.set_away(True)
    ann.restore(ann.snapshot())
    listed = ann.world.players()[1]
    assert (listed.away, listed.type) == (True, "van") and metres(listed, van) < 1e-6


def test_a_world_is_saved_while_an_orbit_follows_a_player_at_any_height(pair):
    ann, bob = pair
    ann.set_mode("fly", altitude=15_000, force=True)
    bob.set_mode("orbit", near="player", follow=True)
    ann.world.commons.players["player"].person.body.state.y = 31_000
    assert ann.step(0.5).altitude > 30_000
    assert ann.restore(ann.snapshot()).altitude > 30_000
