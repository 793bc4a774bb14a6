"""Who belongs to a shared world: joining it, being away, and leaving it. All of this needs the lock."""

import itertools
import math
import unicodedata
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, StringConstraints

from earth_view.worlds.commons import Commons
from earth_view.worlds.players import HOST, Placement, Player
from earth_view.worlds.regions import regroup
from earth_view.worlds.reports import publish_own
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.physics.broadphase import NO_BOX, box_in_the_way
from sim.physics.sites import SiteQuery, find_site
from terrain.errors import RefusedError
from terrain.sampling.boxes import upright
from terrain.sampling.rooftops import roof_height

MOST_PLAYERS, LONGEST_NAME = 200, 40
# Beside the control characters, these can reorder or break the text that a name stands in.
_UNRULY = {*map(chr, (*range(0x2028, 0x202F), *range(0x2066, 0x206A)))}
# In metres: ambient cars this near to a player who comes back vanish, and room is looked for as far.
_ELBOW_ROOM = 25.0
_STEEPEST = 0.35


def _check_name(name: str) -> str:
    if any(unicodedata.category(x) == "Cc" or x in _UNRULY for x in name):
        raise ValueError("should be one line of text, with no control characters")
    if all(unicodedata.category(x)[0] in "CZM" for x in name):
        raise ValueError("should have something to see in it")
    # Composing makes some letters longer.
    if len(name := unicodedata.normalize("NFC", name)) > LONGEST_NAME:
        raise ValueError(f"should have at most {LONGEST_NAME} characters")
    return name


PlayerName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NAME), AfterValidator(_check_name)
]


def share(commons: Commons) -> None:
    """Let others join. All that the maker has made or has driven is the maker's."""
    world = commons.regions[0]
    if world.hooks.state:
        raise RefusedError("a shared world cannot be recorded or replayed: stop that first")
    commons.is_shared, commons.notices = True, commons.notices + 1
    if maker := commons.players.get(HOST):
        maker.name = maker.name or free_name(maker, None)
        claim_all(commons)
    regroup(commons)


def claim_all(commons: Commons) -> None:
    """Give the maker all people and vehicles that nobody has, but for those that stand about for anyone."""
    free = {*commons.regions[0].airfield.aircraft.values()}
    for region in commons.regions:
        free |= {x.id for x in region.bodies.values() if x.state.parked or x in region.ferries.voyages}
    driven = {person.body.id for person in commons.people.values() if person.steers}
    for name in (*commons.people, *(commons.bodies.keys() - (free - driven))):
        commons.owners.setdefault(name, HOST)
    commons.owners.update({name: name for name in commons.players})


def join(commons: Commons, focus: Placement, name: str | None, *, may_be_maker: bool = True) -> Player:
    """Add a player, in orbit. The first who may be is the maker."""
    if not commons.settings.is_open:
        raise RefusedError("this world's maker has closed it to new players")
    if len(commons.players) >= MOST_PLAYERS:
        absent = next((x for x in commons.players.values() if x.is_away and not x.is_maker), None)
        if absent is None:
            raise RefusedError(f"this world has {MOST_PLAYERS} players, which is the limit")
        leave(absent)
    world, is_maker = commons.regions[0], may_be_maker and not commons.has_had_maker
    player = world.add_player(HOST if is_maker else world.new_id("guest"), focus)
    commons.has_had_maker |= is_maker
    commons.give(player.id, player)
    if name or commons.is_shared:
        rename(player, name)
    regroup(commons)
    return player


def rename(player: Player, name: str | None) -> None:
    player.name = free_name(player, name)
    player.world.commons.notices += 1


def free_name(player: Player, wanted: str | None) -> str:
    """A name that another player has gets a number."""
    taken = {x.name.casefold() for x in player.world.commons.players.values() if x is not player}
    wanted = wanted or ("Host" if player.is_maker else player.id.replace("-", " ").title())
    numbered = (f"{wanted[: LONGEST_NAME - 4]} {number}" for number in itertools.count(2))
    return next(x for x in itertools.chain([wanted], numbered) if x.casefold() not in taken)


def set_away(player: Player, is_away: bool) -> None:
    """The vehicle of a player who is away waits as it is, out of the world."""
    if is_away == player.is_away:
        return
    commons, person, before = player.world.commons, player.person, player.world
    was_running = before.is_running
    player.is_away, commons.notices = is_away, commons.notices + 1
    regroup(commons)
    if person and not is_away and not was_running and player.world is not before:
        _make_room(player.world, person.body)
    publish_own(player)


def leave(player: Player) -> None:
    """For good, with all that is the player's. A vehicle in which others ride stays, and is nobody's."""
    commons, player.has_left = player.world.commons, True
    if commons.players.get(player.id) is not player:
        return
    own = {name for name, owner in commons.owners.items() if owner == player.id}
    for region in commons.regions:
        for person in [x for x in region.people.by_id.values() if x.id in own]:
            region.people.remove(person)
        ridden = {person.body for person in region.people.by_id.values()}
        for body in [x for x in region.bodies.values() if x.id in own and x not in ridden]:
            region.airfield.bases.pop(body.id, None)
            region.remove(body)
    for name in own:
        commons.owners.pop(name, None)
    del commons.players[player.id], player.world.players[player.id]
    commons.track_logs.pop(player.id, None)
    if commons.race:
        commons.race.review()
    # Nobody else could ever start the clock again.
    commons.paused &= not player.is_maker
    commons.notices += 1
    regroup(commons)


def _make_room(world: EarthWorld, body: Body) -> None:
    """Others may have taken the spot to which a player comes back. On land it then stands beside them."""
    state, spec, cars = body.state, body.spec, world.traffic.roads.cars
    cars["serial"][np.hypot(cars["x"] - state.x, cars["z"] - state.z) < _ELBOW_ROOM] = 0
    if not (state.grounded and body.kind.medium != "water" and world.is_awake(body)):
        return
    size = spec.length, spec.breadth, spec.outline[0][4]
    box = upright(state.x, state.y, state.z, state.heading, size)
    if box_in_the_way(world.context(body).boxes, box, NO_BOX, False) == NO_BOX:
        return
    world.load_around(body.position)
    need = SiteQuery(size, state.heading, _STEEPEST, (state.y - size[2], state.y + size[2]))
    need = need._replace(on_roofs=roof_height(world.ground, state.x, state.z, state.y) == state.y)
    site = find_site(world.context(body), need, (state.x, state.z), _ELBOW_ROOM, np.zeros((0, 3)))
    if not math.isnan(site[1]):
        controls = body.controls()
        world.start_again(body, site, state.heading)
        body.set_controls(controls)
