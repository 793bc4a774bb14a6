"""`view.actors`: the people in a view."""

from collections.abc import Callable, Sequence
from typing import Any

from earth_view.models import ActorRequest, Behaviour
from earth_view.worlds.reports import person_status
from earth_view.worlds.statuses import Status, WalkerStatus
from earth_view.worlds.vehicles import Vehicles, dry_level
from earth_view.worlds.world import PLAYER, Simulation, position_of
from sim.parsing import parse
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


class Actors:
    """The player is one too, with the id `player`, except in orbit."""

    def __init__(self, simulation: Simulation, vehicles: Vehicles, publish: Callable[[], Status]) -> None:
        self._simulation = simulation
        self._vehicles = vehicles
        self._publish = publish

    @property
    def _people(self) -> People:
        return self._simulation.people

    def spawn(
        self,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        altitude: float | None = None,
        color: str | None = None,
    ) -> str:
        """Stand a person there, on the top surface or the highest under `altitude`. Returns the id."""
        where = {"latitude": latitude, "longitude": longitude, "heading": heading, "altitude": altitude}
        return self.add(parse(ActorRequest, {**where, "color": color}))

    def add(self, request: ActorRequest) -> str:
        """`spawn`, from a validated request."""
        simulation, position = self._simulation, position_of(request)
        simulation.place_data.check_inside(request)
        simulation.place_data.build_around(position, _ROOM)
        with simulation.changing():
            if len(self._people.by_id) >= MOST_ACTORS:
                raise RefusedError(f"a view holds at most {MOST_ACTORS:,} people: remove one first")
            simulation.load_around(position, _ROOM)
            with simulation.world.visiting(position):
                x, z, heading = simulation.to_local(request)
                site = x, dry_level(simulation, x, z, request.altitude, "person"), z
                person = self._people.add(
                    simulation.world.new_id("actor"), site, heading, request.color, "passenger"
                )
                simulation.parking.wake_around(x, z)
            self._publish()
            return person.id

    def status(self, actor_id: str) -> WalkerStatus:
        with self._simulation.lock:
            return person_status(self._people, self._find(actor_id))

    def list(self) -> Sequence[WalkerStatus]:
        with self._simulation.lock:
            return [person_status(self._people, person) for person in self._people.by_id.values()]

    def remove(self, actor_id: str) -> None:
        with self._simulation.changing():
            if self._find(actor_id).id == PLAYER:
                raise RefusedError("the player cannot be removed: set the mode to orbit instead")
            self._people.remove(self._find(actor_id))
            self._publish()

    def set_behaviour(self, actor_id: str, behaviour: dict[str, Any] | bytes | str) -> WalkerStatus:
        """`{kind: "board", vehicle, seat?}`, `{kind: "alight"}`, `{kind: "walk", latitude, longitude}` or
        `{kind: "idle"}`. It is carried out as time passes, and the status's `problem` says what hinders it.
        """
        errand = self._errand(parse(Behaviour, behaviour))
        with self._simulation.changing():
            assign(self._people, self._find(actor_id), errand)
            self._publish()
            return self.status(actor_id)

    def _errand(self, behaviour: Behaviour) -> ActorGoal | None:
        needed, optional = _FIELDS[behaviour.kind]
        for name in ("vehicle", "seat", "latitude", "longitude"):
            is_given = getattr(behaviour, name) is not None
            if is_given != (name in needed) and name not in optional:
                raise InvalidInputError(
                    f"{name}: {behaviour.kind} {'does not take' if is_given else 'needs'} it"
                )
        if behaviour.vehicle is not None:
            return ActorGoal(self._vehicles.find(behaviour.vehicle), behaviour.seat)
        if behaviour.latitude is not None and behaviour.longitude is not None:
            return ActorGoal(position=Position(behaviour.latitude, behaviour.longitude))
        return ActorGoal() if behaviour.kind == "alight" else None

    def _find(self, actor_id: str) -> Person:
        if actor_id not in self._people.by_id:
            raise NotFoundError(f"no actor has the id {actor_id!r}")
        return self._people.by_id[actor_id]
