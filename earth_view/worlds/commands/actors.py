"""Putting people in a world, and giving them goals."""

from collections.abc import Sequence
from typing import ClassVar

from earth_view.models import Altitude, Color, GeoPose
from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commands.vehicles import find_vehicle
from earth_view.worlds.players import Player
from earth_view.worlds.reports import person_status
from earth_view.worlds.statuses import Behaviour, WalkerStatus
from earth_view.worlds.world import EarthWorld
from sim.fleet.starts import level_at
from sim.people.goals import assign
from sim.people.seating import ActorGoal, People, Person
from terrain.errors import InvalidInputError, NotFoundError, RefusedError
from terrain.geodesy.frame import Position

MOST_ACTORS = 1000
# In metres.
_ROOM = 15.0
# The fields that each behaviour needs, and those that it may have.
_FIELDS = {
    "board": (("vehicle",), ("seat",)),
    "walk": (("latitude", "longitude"), ()),
    "alight": ((), ()),
    "idle": ((), ()),
}


class SpawnActor(GeoPose, Command):
    access: ClassVar[Access] = "anyone"
    altitude: Altitude | None = None
    """Picks the level: the highest surface at or under it."""
    color: Color | None = None

    def run(self, world: EarthWorld, player: Player) -> str:
        world.place_data.check_inside(self)
        with world.working_at(self.position, _ROOM):
            player.check_member()
            if len(world.commons.people) >= MOST_ACTORS:
                raise RefusedError(f"a view holds at most {MOST_ACTORS:,} people: remove one first")
            world.commons.allowance.check_vehicles({player.id: 1})
            x, z, heading = world.to_local(self)
            site = x, level_at(world.people.walker, world.ground, x, z, self.altitude, "person"), z
            person = world.people.add(world.new_id("actor"), site, heading, self.color, "passenger")
            world.commons.give(person.id, player)
            world.parking.wake_around(x, z)
            return person.id


class RemoveActor(Command):
    access: ClassVar[Access] = "anyone"
    actor_id: str

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.actor_id]

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.changing():
            people, person = find_actor(world, self.actor_id)
            if person.id in world.commons.players:
                raise RefusedError("the player cannot be removed: set the mode to orbit instead")
            people.remove(person)
            people.owners.pop(person.id, None)


class SetBehaviour(Command):
    access: ClassVar[Access] = "anyone"
    actor_id: str
    behaviour: Behaviour

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.actor_id]

    def run(self, world: EarthWorld, player: Player) -> WalkerStatus:
        goal = _goal(world, self.behaviour)
        with world.changing():
            people, person = find_actor(world, self.actor_id)
            assign(people, person, goal)
            return person_status(people, person)


def find_actor(world: EarthWorld, actor_id: str) -> tuple[People, Person]:
    """With the people of the region that it is in."""
    for region in world.commons.regions:
        if person := region.people.by_id.get(actor_id):
            return region.people, person
    raise NotFoundError(f"no actor has the id {actor_id!r}")


def _goal(world: EarthWorld, behaviour: Behaviour) -> ActorGoal | None:
    needed, optional = _FIELDS[behaviour.kind]
    for name in ("vehicle", "seat", "latitude", "longitude"):
        is_given = getattr(behaviour, name) is not None
        if is_given != (name in needed) and name not in optional:
            raise InvalidInputError(f"{name}: {behaviour.kind} {'does not take' if is_given else 'needs'} it")
    if behaviour.vehicle is not None:
        return ActorGoal(find_vehicle(world, behaviour.vehicle), behaviour.seat)
    if behaviour.latitude is not None and behaviour.longitude is not None:
        return ActorGoal(position=Position(behaviour.latitude, behaviour.longitude))
    return ActorGoal() if behaviour.kind == "alight" else None
