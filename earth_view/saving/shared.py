"""The whole state of a world with all its regions and players. It holds no view's id, and not the world's."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, model_validator

from earth_view.models import GeoPose
from earth_view.saving.race import SavedRace, load_race, save_race
from earth_view.saving.snapshot import (
    SavedCommons,
    SavedRegion,
    SavedSeat,
    load_regions,
    save_commons,
    save_region,
    save_seat,
)
from earth_view.worlds.commons import Commons, WorldSettings
from earth_view.worlds.membership import LONGEST_NAME, MOST_PLAYERS
from earth_view.worlds.players import HOST, Placement
from earth_view.worlds.regions import move_body
from earth_view.worlds.world import EarthWorld

# These are for a service that opens the world again. A restore leaves them as they are.
_OF_THE_SERVICE = "start", "settings", "is_manual", "is_shared", "paused", "has_had_maker"


class _SavedPlayer(SavedSeat):
    id: Annotated[str, Field(pattern=rf"^({HOST}|guest-\d{{1,15}})$")]
    name: Annotated[str, Field(max_length=2 * LONGEST_NAME)]
    region: Annotated[int, Field(ge=0)]
    following: str | None


class WorldSnapshot(SavedCommons):
    regions: Annotated[list[SavedRegion], Field(min_length=1, max_length=2 * MOST_PLAYERS)]
    players: Annotated[list[_SavedPlayer], Field(max_length=MOST_PLAYERS)]
    owners: dict[str, str]
    taker: str | None
    """The player who saved it, whose place is taken by the one who restores it."""
    start: GeoPose
    settings: WorldSettings
    is_manual: bool
    is_shared: bool
    paused: bool
    has_had_maker: bool
    race: SavedRace | None = None

    @model_validator(mode="after")
    def _check_players(self) -> Self:
        ids = {player.id for player in self.players}
        if len(ids) < len(self.players) or any(x.region >= len(self.regions) for x in self.players):
            raise ValueError("players: each should be listed once, in one of the regions")
        if not ids >= {*self.owners.values(), *filter(None, [self.taker])}:
            raise ValueError("owners: should all be players")
        return self


def save_shared(commons: Commons, taker: str | None = None) -> WorldSnapshot:
    """Needs the lock. A private real-time view, whose runs never repeat, saves no ambient cars."""
    with_cars = commons.is_shared or commons.is_manual
    players = [
        _SavedPlayer(
            **dict(save_seat(x)),
            id=x.id,
            name=x.name,
            region=commons.regions.index(x.world),
            following=x.following,
        )
        for x in commons.players.values()
    ]
    return WorldSnapshot(
        **dict(save_commons(commons.regions[0])),
        **{name: getattr(commons, name) for name in _OF_THE_SERVICE},
        regions=[save_region(region, with_cars=with_cars) for region in commons.regions],
        players=players,
        owners=commons.owners,
        taker=taker,
        race=commons.race and save_race(commons.race),
    )


def load_shared(saved: WorldSnapshot, like: EarthWorld) -> EarthWorld:
    """Return the first region of a new world, whose clock is of the kind that `like` has."""
    world = load_regions(saved.regions, saved, [(x.id, x.region, x) for x in saved.players], like)
    commons = world.commons
    commons.owners.update(saved.owners)
    vars(commons).update({name: getattr(saved, name) for name in _OF_THE_SERVICE}, is_manual=like.is_manual)
    for each in saved.players:
        commons.players[each.id].name, commons.players[each.id].following = each.name, each.following
    commons.race = load_race(saved.race, commons) if saved.race else None
    return world


def fit_to_players(loaded: Commons, taker: str, commons: Commons) -> EarthWorld:
    """Give a loaded world the players of the one that is to adopt it, and return the region of its maker.

    Saved players who are not there become actors. Those who were not saved orbit about the maker.
    """
    names = {x: x for x in loaded.players if x in commons.players and x != HOST} | {taker: HOST}
    world = loaded.players[taker].world
    strangers = [x for x in loaded.people if x not in names and (x == HOST or x.startswith("guest-"))]
    for old, new in (*((name, world.new_id("actor")) for name in strangers), (taker, HOST)):
        _rename_person(loaded, old, new)
    players = {names[name]: player for name, player in loaded.players.items() if name in names}
    loaded.players = players
    for region in loaded.regions:
        region.players = {name: player for name, player in players.items() if player.world is region}
    for name, player in players.items():
        player.id, player.following = name, names.get(player.following or "")
    host = players[HOST]
    level = float(host.person.body.state.y) if host.person else host.focus.altitude
    for name in commons.players.keys() - players.keys():
        world.add_player(name, Placement(GeoPose(**host.position._asdict()), level))
    world.named |= Counter(guest=commons.regions[0].named["guest"])
    things = {*loaded.bodies, *loaded.people}
    owners = {name: names.get(owner, HOST) for name, owner in loaded.owners.items() if name in things}
    loaded.owners.clear()
    if commons.is_shared:
        loaded.owners.update(owners)
    else:
        _merge_into(world)
    return world


def _rename_person(commons: Commons, old: str, new: str) -> None:
    if old in commons.owners:
        commons.owners[new] = commons.owners.pop(old)
    for region in commons.regions:
        if old != new and (person := region.people.by_id.pop(old, None)):
            person.id, region.people.by_id[new] = new, person
            if person.seat is None:
                person.body.id, region.bodies[new] = new, region.bodies.pop(old)


def _merge_into(world: EarthWorld) -> None:
    for region in world.commons.regions:
        for body in list(region.bodies.values()) if region is not world else ():
            move_body(body, region, world)
            world.wake(body)
    world.commons.regions = [world]
