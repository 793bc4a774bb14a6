"""People carry out errands by the same rules as a player: they walk, wait for a stop, and get in or out."""

import math

from sim.kinds.walker.wayfinding import plan_route
from sim.people.cabins import free_exits, nearest_entry, why_not_stopped
from sim.people.seating import ActorGoal, People, Person
from sim.pool import Body
from terrain.errors import RefusedError

# A walk ends within this many metres of its goal.
_THERE = 0.6
# Slower than this on a route, in m/s, a walker is held up and looks for another way.
_HELD_UP = 0.2


def assign(people: People, person: Person, errand: ActorGoal | None) -> None:
    """What can be seen to fail is refused at once."""
    if errand and errand.vehicle:
        people.choose_seat(person, errand.vehicle, errand.seat)
    elif errand and not errand.position and not person.seat:
        raise RefusedError(f"{person.id} is not in a vehicle")
    person.errand, person.problem = errand, None
    if person.seat is None:
        person.body.state.waypoints = 0


def pursue(people: People, person: Person) -> None:
    """Take the errand's next step. A rider who cannot get out yet keeps trying."""
    errand = person.errand
    if errand is None or (
        errand.vehicle and people.world.bodies.get(errand.vehicle.id) is not errand.vehicle
    ):
        _give_up(person, errand and "the vehicle is gone")
        return
    try:
        if person.seat and person.body is not errand.vehicle:
            people.alight(person)
            person.errand = errand if errand.vehicle or errand.position else None
        elif errand.vehicle and (person.seat or people.is_in_reach(person, errand.vehicle)):
            people.board(person, errand.vehicle, errand.seat)
            person.errand = person.problem = None
        else:
            _walk(people, person, errand)
    except RefusedError as refusal:
        person.problem = str(refusal)


def _walk(people: People, person: Person, errand: ActorGoal) -> None:
    state, frame = person.body.state, people.world.frame
    if errand.vehicle:
        if not people.world.is_awake(errand.vehicle):
            _give_up(person, f"the {errand.vehicle.design.label} is too far away")
            return
        if reason := why_not_stopped(errand.vehicle):
            state.waypoints = 0
            raise RefusedError(reason)
        x, z = _way_in(people, person, errand.vehicle)
    elif errand.position:
        x, z = frame.to_local(**errand.position._asdict())
        if math.hypot(x - state.x, z - state.z) < _THERE:
            person.errand = person.problem = None
            return
    person.problem = None
    if state.waypoints and math.hypot(state.vx, state.vz) > _HELD_UP:
        return
    if not plan_route(state, people.world.surroundings(), x, z, _THERE / 2):
        _give_up(person, "there is no way there on foot")


def _way_in(people: People, person: Person, vehicle: Body) -> tuple[float, float]:
    """The nearest free exit, since the nearest entry may lie behind a wall."""
    here = person.body.state.x, person.body.state.z
    sites = [(x, z) for x, _, z in free_exits(vehicle, people.walker, people.world.surroundings(person.body))]
    return min(sites, key=lambda site: math.dist(site, here), default=nearest_entry(vehicle, *here)[::2])


def _give_up(person: Person, reason: str | None) -> None:
    person.errand, person.problem = None, reason
    if person.seat is None:
        person.body.state.waypoints = 0
