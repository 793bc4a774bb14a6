"""Inviting others to a world, and what its maker and its players then decide."""

from typing import ClassVar

from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commons import Commons, WorldSettings
from earth_view.worlds.membership import PlayerName, leave, rename, share
from earth_view.worlds.players import Player
from earth_view.worlds.world import EarthWorld
from sim.parsing import given_fields
from terrain.errors import RefusedError


class Invite(Command):
    """In a world that is shared already, it changes at most the name."""

    access: ClassVar[Access] = "anyone"
    name: PlayerName | None = None

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            if not world.commons.is_shared:
                share(world.commons)
            if self.name:
                rename(player, self.name)


class Rename(Command):
    access: ClassVar[Access] = "anyone"
    name: PlayerName

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            rename(player, self.name)


class SetWorld(WorldSettings, Command):
    """What is left out keeps its value."""

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            commons = require_shared(world)
            commons.settings = commons.settings.model_copy(update=given_fields(self))
            commons.notices += 1


class SendAway(Command):
    player: str

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            if (other := require_shared(world).player(self.player)) is player:
                raise RefusedError(
                    "player: the maker cannot be sent away: close the view, or delete the world"
                )
            leave(other)


class EndWorld(Command):
    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            commons = require_shared(world)
            commons.settings = WorldSettings(is_open=False)
            for each in commons.players.values():
                each.has_left = True


def require_shared(world: EarthWorld) -> Commons:
    if not world.commons.is_shared:
        raise RefusedError("this view's world is private: invite others to it first")
    return world.commons
