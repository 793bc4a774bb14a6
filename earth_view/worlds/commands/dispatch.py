"""The one way by which a player's command reaches a world, and so the one place that says who may do what."""

from contextlib import nullcontext
from typing import TypeVar

from earth_view.worlds.allowance import is_parked
from earth_view.worlds.commands.command import Runnable
from earth_view.worlds.commands.settings import Step
from earth_view.worlds.commons import Commons
from earth_view.worlds.players import Player
from earth_view.worlds.regions import regroup
from earth_view.worlds.reports import publish, publish_own
from sim.parking import bay_of
from sim.statuses import Status
from terrain.errors import RefusedError

Outcome = TypeVar("Outcome")


def execute(command: Runnable[Outcome], player: Player) -> Outcome | Status:
    """Return the command's result, or else the player's status."""
    commons, is_step = player.world.commons, isinstance(command, Step)
    # No other thread's step may come between this one and its status.
    with commons.lock if is_step else nullcontext():
        with commons.lock:
            check_allowed(command, player)
            if parked := _parked_among(command, commons):
                commons.allowance.check_vehicles({player.id: len(parked)})
        try:
            with nullcontext() if is_step else commons.using(player):
                outcome = command.run(player.world, player)
            if parked:
                _claim(parked, player)
        finally:
            _settle(commons, player, is_light=command.is_light)
        return player.report.status if outcome is None else outcome


def _parked_among(command: Runnable[object], commons: Commons) -> set[str]:
    """The map's parked cars that it is about to make full vehicles of."""
    names = {name for name in command.subjects if name and bay_of(name) is not None}
    return {name for name in names if (body := commons.bodies.get(name)) is None or is_parked(body)}


def _claim(parked: set[str], player: Player) -> None:
    """A parked car is the player's who steers it from afar, as it is the player's who gets in."""
    commons = player.world.commons
    with commons.lock:
        for name in parked - commons.owners.keys():
            if (body := commons.bodies.get(name)) and not (is_parked(body) or player.has_left):
                commons.give(name, player)


def execute_unreported(command: Runnable[object], player: Player) -> None:
    """For a light command while a real-time clock runs, whose next tick reports it. Needs the lock."""
    check_allowed(command, player)
    command.run(player.world, player)
    player.world.commons.commands += 1


def _settle(commons: Commons, player: Player, *, is_light: bool) -> None:
    with commons.lock:
        commons.commands += 1
        if not is_light:
            if commons.race:
                commons.race.review()
            regroup(commons)
        if commons.is_manual or commons.paused:
            publish(commons)
        elif not player.has_left:
            # The clock's next tick tells the others.
            publish_own(player)


def check_allowed(command: Runnable[object], player: Player) -> None:
    """Needs the lock. A command that has let go of it for long asks again, since owners change."""
    commons = player.world.commons
    if not commons.is_shared:
        return
    player.check_member()
    if command.access == "private":
        raise RefusedError("a shared world cannot be recorded or replayed")
    if command.access == "maker" and not player.is_maker:
        raise RefusedError("only the maker of this world may do that")
    for name in filter(None, command.subjects):
        if (owner := commons.players.get(commons.owners.get(name, ""))) and owner is not player:
            raise RefusedError(f"{name} is another player's: it belongs to {owner.name}")
        riders = (x for x in commons.players.values() if x.person and x.person.body.id == name)
        if not owner and (rider := next((x for x in riders if x is not player), None)):
            raise RefusedError(f"{name} has another player aboard: {rider.name}")
