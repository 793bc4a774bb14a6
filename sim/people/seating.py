"""Who is on foot and who is in which seat, and the rules for changing that."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from sim.core import WorldCore
from sim.kinds.bodies import Body
from sim.kinds.walker.specs import WalkerSpec
from sim.people.cabins import (
    free_exits,
    gap_to,
    in_world,
    seat_offset,
    standing_room_near,
    why_not_stopped,
)
from sim.physics.rotation import Vector
from sim.specs import LONGEST_REACH, Design, Seat
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Position
from terrain.sampling.sampler import ground_height

Role = Literal["driver", "passenger"]

# Of two vehicles in reach, the one straight ahead counts as this many metres nearer.
_FACING = 0.7
# In metres: a swimmer is put this far from the hull.
_BESIDE = 2.0


class ActorGoal(NamedTuple):
    """To board a vehicle, to walk to a position, or with neither, to get out."""

    vehicle: Body | None = None
    seat: str | None = None
    position: Position | None = None


@dataclass(eq=False)
class Person:
    id: str
    color: str | None
    prefers: Role
    body: Body
    """A walker, or the vehicle that it rides."""
    seat: Seat | None = None
    goal: ActorGoal | None = None
    problem: str | None = None
    """Why the last goal has failed, or is held up."""

    @property
    def steers(self) -> bool:
        return self.seat is None or self.seat.role == "driver"

    @property
    def position(self) -> Vector:
        """Of a walker's feet or a rider's hips, in the body's frame."""
        return in_world(self.body, seat_offset(self.body, self.seat) if self.seat else (0.0, 0.0, 0.0))


class People:
    """Whatever puts someone down needs the tiles around there to be resident."""

    def __init__(self, world: WorldCore, design: Design, walker: WalkerSpec) -> None:
        self.by_id: dict[str, Person] = {}
        self.owners: dict[str, str] = {}
        """In a shared world, the player to whom each vehicle or person belongs. A player is their own."""
        self.world = world
        self.walker = walker
        self.design = design

    def add(
        self, person_id: str, position: Vector, heading: float, color: str | None, prefers: Role
    ) -> Person:
        body = self._stand(person_id, position, heading, color)
        person = self.by_id[person_id] = Person(person_id, color, prefers, body)
        return person

    def add_seated(self, person_id: str, vehicle: Body, seat: str | None) -> Person:
        person = Person(person_id, None, "driver", vehicle)
        self._sit(person, vehicle, self.choose_seat(person, vehicle, seat))
        self.by_id[person_id] = person
        return person

    def remove(self, person: Person) -> None:
        self._leave(person)
        del self.by_id[person.id]

    def riders(self, vehicle: Body) -> dict[str, Person]:
        """By seat."""
        return {x.seat.id: x for x in self.by_id.values() if x.body is vehicle and x.seat}

    def all_riders(self) -> dict[Body, dict[str, Person]]:
        """Return the `riders` of each vehicle that has any, in the time that it takes for one."""
        found: dict[Body, dict[str, Person]] = {}
        for person in self.by_id.values():
            if person.seat:
                found.setdefault(person.body, {})[person.seat.id] = person
        return found

    def choose_seat(self, person: Person, vehicle: Body, seat_id: str | None) -> Seat:
        """Unless told which, a passenger never takes the wheel, and a driver does if it is free."""
        seats, label = vehicle.design.seats, vehicle.design.label
        taken = {name: rider for name, rider in self.riders(vehicle).items() if rider is not person}
        may_drive = self.may_drive(person.id, vehicle)
        if seat_id is None:
            free = [seat for seat in seats if seat.id not in taken and (may_drive or seat.role != "driver")]
            fitting = [seat for seat in free if seat.role == person.prefers]
            if not (fitting := fitting or (free if person.prefers == "driver" else [])):
                raise RefusedError(f"the {label} has no free {'passenger ' * bool(free)}seat")
            return fitting[0]
        seat = next((seat for seat in seats if seat.id == seat_id), None)
        if seat is None:
            names = ", ".join(seat.id for seat in seats) or "none"
            raise InvalidInputError(f"seat: the {label} has no seat {seat_id!r}; its seats are {names}")
        if seat_id in taken:
            raise RefusedError(f"the seat {seat_id} of the {label} is taken by {taken[seat_id].id}")
        if seat.role == "driver" and not may_drive:
            raise RefusedError(f"the {label} is another player's: take a passenger's seat")
        return seat

    def may_drive(self, person_id: str, vehicle: Body) -> bool:
        owner = self.owners.get(person_id)
        return self.owners.get(vehicle.id, owner) == owner

    def is_in_reach(self, person: Person, vehicle: Body) -> bool:
        is_here = self.world.is_awake(vehicle) and self.world.is_awake(person.body)
        return is_here and gap_to(vehicle, person.body, self.world.ground) <= vehicle.design.reach

    def vehicle_in_reach(self, person: Person) -> Body | None:
        """The one that a walker is most likely to mean, of those that stand still and have a free seat."""
        state, best, found = person.body.state, math.inf, None
        for pool in (pool for pool in self.world.pools.values() if pool.kind.is_vehicle):
            east, south = pool.states["x"] - state.x, pool.states["z"] - state.z
            for row in np.flatnonzero(
                np.hypot(east, south) < 0.6 * pool.states["spec"]["length"] + LONGEST_REACH
            ):
                vehicle, bearing = pool.bodies[row], math.atan2(east[row], -south[row])
                gap = gap_to(vehicle, person.body, self.world.ground)
                score = gap - _FACING * math.cos(bearing - state.heading)
                if gap <= vehicle.design.reach and score < best and self._is_open(vehicle):
                    best, found = score, vehicle
        return found

    def board(
        self, person: Person, vehicle: Body, seat_id: str | None = None, *, force: bool = False
    ) -> None:
        """`force` skips every check but that the seat is free."""
        seat, label = self.choose_seat(person, vehicle, seat_id), vehicle.design.label
        if not force:
            if person.seat and person.body is not vehicle:
                raise RefusedError(f"{person.id} is in the {person.body.design.label}: get out first")
            if reason := why_not_stopped(vehicle):
                raise RefusedError(reason)
            if not (person.seat or self.is_in_reach(person, vehicle)):
                raise RefusedError(f"the {label} is out of reach: walk up to it")
        if (person.body, person.seat) != (vehicle, seat):
            self._leave(person)
            self._sit(person, vehicle, seat)

    def find_exit(self, person: Person) -> Vector:
        """Where a rider can get out now."""
        vehicle = person.body
        if person.seat is None:
            raise RefusedError(f"{person.id} is not in a vehicle")
        if reason := why_not_stopped(vehicle) or (person.steers and vehicle.kind.why_not_shut_down(vehicle)):
            raise RefusedError(reason)
        if site := next(free_exits(vehicle, self.walker, self.world.context()), None):
            return site
        is_wreck = vehicle.kind.impact(vehicle.state)
        if is_wreck and (site := standing_room_near(person.position, self.walker, self.world.context())):
            return site
        advice = "bring it to a low bank" if vehicle.kind.medium == "water" else "move it to open ground"
        raise RefusedError(
            f"every way out of the {vehicle.design.label} is blocked, or has no dry footing: {advice}"
        )

    def alight(self, person: Person) -> None:
        self.put(person, self.find_exit(person), person.body.state.heading)

    def dry_site(self, person: Person) -> Vector | None:
        """Return a free exit, or failing that the nearest dry ground, if any is close by."""
        around = self.world.context()
        site = next(free_exits(person.body, self.walker, around), None)
        return site or standing_room_near(person.position, self.walker, around)

    def set_down(self, person: Person) -> None:
        """On dry ground, or failing that in the water beside the vehicle."""
        site, body = self.dry_site(person), person.body
        if site is None:
            x, y, z = in_world(body, (body.spec.breadth / 2 + _BESIDE, 0.0, 0.0))
            floor = ground_height(self.world.ground, x, z, y)[1]
            site = x, y if math.isnan(floor) else floor, z
        self.put(person, site, body.state.heading)

    def put(self, person: Person, position: Vector, heading: float) -> None:
        """On foot, wherever the person was."""
        self._leave(person)
        person.body, person.seat = self._stand(person.id, position, heading, person.color), None

    def remove_vehicle(self, vehicle: Body) -> None:
        for rider in self.riders(vehicle).values():
            self.set_down(rider)
        self.world.remove(vehicle)

    def _is_open(self, vehicle: Body) -> bool:
        return len(self.riders(vehicle)) < len(vehicle.design.seats) and not why_not_stopped(vehicle)

    def _stand(self, person_id: str, position: Vector, heading: float, color: str | None) -> Body:
        return self.world.spawn(
            self.walker, position, heading, body_id=person_id, design=self.design, color=color
        )

    def _sit(self, person: Person, vehicle: Body, seat: Seat) -> None:
        person.body, person.seat, vehicle.state.parked = vehicle, seat, False
        if seat.role == "driver":
            vehicle.kind.steer(vehicle, vehicle.kind.attended)
            if person.id in self.owners:
                self.owners[vehicle.id] = self.owners[person.id]

    def _leave(self, person: Person) -> None:
        person.goal = person.problem = None
        if person.seat is None:
            self.world.remove(person.body)
        elif person.steers:
            self.world.take_over(person.body)
            person.body.control(**person.body.kind.hands_off, **person.body.kind.unattended)
