"""Players who do anything at all in one world never break it, nor change what is another's."""

import random

import pytest

from earth_view import EarthViewError

SPOTS = (-100, 0), (35, -275), (0, -500), (3500, 0), (7000, 7000), (-8000, 2000)


def acts_of(plain, view, rng, saved):
    at = plain.sketch.at(*(x + rng.uniform(-15, 15) for x in rng.choice(SPOTS)))
    vehicle = rng.choice([x.id for x in view.vehicles.list()] or ["none"])
    actor, other = (
        rng.choice([x.id for x in view.actors.list()] or ["none"]),
        rng.choice(view.world.players()),
    )
    mode, force = rng.choice(["orbit", "walk", "drive", "drive", "fly", "boat"]), rng.random() < 0.7
    return [
        lambda: view.set_mode(mode, **at, force=force),
        lambda: view.set_mode(mode, force=force),
        lambda: view.set_mode(mode, near=other.player, force=force),
        lambda: view.set_mode("orbit", near=other.player, follow=True, force=True),
        lambda: view.set_mode("fly", vehicle="stunt-plane", force=True),
        lambda: view.set_mode("fly", airfield=True, force=True),
        lambda: view.control(throttle=0.5),
        lambda: view.go_to(**at),
        lambda: view.vehicles.spawn(rng.choice(["van", "oh6"]), **at),
        lambda: view.vehicles.board(vehicle, force=force),
        lambda: view.vehicles.board(other.vehicle),
        lambda: view.vehicles.remove(vehicle),
        lambda: view.vehicles.control(vehicle, brake=True),
        lambda: view.actors.spawn(**at),
        lambda: view.actors.remove(actor),
        lambda: view.actors.set_behaviour(actor, {"kind": "board", "vehicle": vehicle}),
        lambda: view.tracks.start(vehicle),
        lambda: view.traffic.set(density=rng.choice([0, 5])),
        lambda: saved.append(view.snapshot()),
        view.vehicles.release,
        view.vehicles.alight,
        view.airfield.remove,
        view.recover,
    ]


def holdings(view, of):
    """What a player steers or owns, as far as another could change it with no time passing."""
    commons = view.world.commons
    own = [x for x in view.vehicles.list() if commons.owners.get(x.id) == of.player]
    return {x.id: (round(x.latitude, 8), round(x.longitude, 8), commons.bodies[x.id].controls()) for x in own}


def check_whole(commons):
    for player in commons.players.values():
        assert player.world in commons.regions and player.world.players[player.id] is player
        assert player.is_away or not player.person or player.world.is_awake(player.person.body)
    for region in commons.regions:
        assert all(region.bodies[x.body.id] is x.body for x in region.people.by_id.values())
        assert {body for pool in region.pools.values() for body in pool.bodies} <= {*region.bodies.values()}
    assert (
        commons.owners.keys() <= {*commons.bodies, *commons.people, *commons.players} and not commons.in_use
    )


@pytest.mark.parametrize("seed", [0, *(pytest.param(x, marks=pytest.mark.long) for x in range(1, 6))])
def test_anything_that_players_do_leaves_the_world_whole(plain, seed):
    rng, world, saved = random.Random(seed), plain.earth.world(), []
    views, done = [plain.earth.view(world=world) for _ in range(4)], 0
    for _ in range(150):
        view, chance = rng.choice(views), rng.random()
        view.set_away(False)
        others = [x for x in views if x is not view]
        before = [holdings(view, x) for x in others]
        try:
            rng.choice(acts_of(plain, view, rng, saved))()
            done += 1
        except EarthViewError:
            pass
        assert [holdings(view, x) for x in others] == before
        check_whole(world.commons)
        if chance < 0.15:
            rng.choice(others).set_away(True)
        elif chance < 0.2 and saved:
            views[0].restore(rng.choice(saved))
        elif chance < 0.23:
            views.pop(rng.randrange(1, 4)).close()
            views.append(plain.earth.view(world=world))
        world.step(rng.choice([0.1, 0.5, 2]))
        check_whole(world.commons)
    assert done > 50
    plain.earth.view().restore(views[1].snapshot())
