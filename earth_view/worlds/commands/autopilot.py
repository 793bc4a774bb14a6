"""Engaging an autopilot, and letting go."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from earth_view.worlds.autopilots.autopilot import Itinerary, Origin
from earth_view.worlds.autopilots.registry import autopilot_for
from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commands.dispatch import check_allowed
from earth_view.worlds.commands.vehicles import find_vehicle, require_present
from earth_view.worlds.players import Player
from earth_view.worlds.reports import publish_own, vehicle_status
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.statuses import Status
from terrain.errors import InvalidInputError, RefusedError


class Engage(Command):
    access: ClassVar[Access] = "anyone"
    vehicle: str | None = None
    """By default, what the player steers."""
    itinerary: Itinerary

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.vehicle]

    def run(self, world: EarthWorld, player: Player) -> Status:
        body = _vehicle(world, player, self.vehicle)
        if (race := world.commons.race) and race.holds(body):
            raise RefusedError("the vehicle is held on the grid: engage its autopilot after the countdown")
        engage_all(
            world.commons.region_of(body), [body], [self.itinerary], lambda: check_allowed(self, player)
        )
        return _status(world, player, body)


class Disengage(Command):
    access: ClassVar[Access] = "anyone"
    vehicle: str | None = None

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.vehicle]

    def run(self, world: EarthWorld, player: Player) -> Status:
        body = _vehicle(world, player, self.vehicle)
        with world.changing():
            world.commons.region_of(body).take_over(body)
        return _status(world, player, body)


def engage_all(
    world: EarthWorld,
    bodies: Sequence[Body],
    itineraries: Sequence[Itinerary],
    check: Callable[[], None] = lambda: None,
) -> None:
    """A refusal for any of them changes nothing. `check` may refuse too, once their ways are planned."""
    with world.lock:
        autopilots = [autopilot_for(world, body) for body in bodies]
    # First, since in real time a vehicle goes far while kernels are compiled.
    for autopilot, body in dict(zip(autopilots, bodies, strict=True)).items():
        autopilot.warm_up(body)
    with world.lock:
        origins = [Origin.of(require_present(world, body)) for body in bodies]
    plans = []
    for autopilot, origin, itinerary in zip(autopilots, origins, itineraries, strict=True):
        try:
            if itinerary.land and origin.body.kind.medium != "air":
                raise InvalidInputError(f"land: the {origin.body.design.label} does not fly")
            plans.append(autopilot.plan(origin, itinerary))
        except RefusedError as error:
            raise RefusedError(f"vehicle {origin.body.id}: {error}") if len(bodies) > 1 else error from None
    with world.changing():
        check()
        for body in bodies:
            require_present(world, body)
        for autopilot, body, plan, itinerary in zip(autopilots, bodies, plans, itineraries, strict=True):
            world.take_over(body)
            autopilot.engage(body, plan)
            world.pilots[body] = autopilot
            world.note_itinerary(body, itinerary)


def itinerary_of(world: EarthWorld, player: Player, vehicle: str | None) -> Itinerary | None:
    """By default of what the player is in, whether at its controls or not."""
    body = None if vehicle is None else find_vehicle(world, vehicle)
    with world.lock:
        body = body or (player.person.body if player.person else None)
        engagement = body and world.commons.region_of(body).engagements.get(body)
        return engagement.itinerary if engagement else None


def _vehicle(world: EarthWorld, player: Player, name: str | None) -> Body:
    if name is not None:
        return find_vehicle(world, name)
    with world.lock:
        return player.require_steering().body


def _status(world: EarthWorld, player: Player, body: Body) -> Status:
    with world.lock:
        publish_own(player)
        if player.person and player.person.body is body:
            return player.report.status
        return vehicle_status(world.commons.region_of(body), body, player.person)
