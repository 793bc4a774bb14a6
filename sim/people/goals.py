"""People pursue their goals by the same rules as a player: they walk, wait for a stop, and get in or out."""

import math

from sim.kinds.bodies import Body
from sim.kinds.walker.wayfinding import plan_route
from sim.people.cabins import free_exits, nearest_entry, why_not_stopped
from sim.people.seating import ActorGoal, People, Person
from terrain.errors import RefusedError

# A walk ends within this many metres of its goal.
_THERE = 0.6
# Slower than this on a route, in m/s, a walker is held up and looks for another way.
_HELD_UP = 0.2


def assign(people: People, person: Person, goal: ActorGoal | None) -> None:
    """What can be seen to fail is refused at once."""
    if goal and goal.vehicle:
        people.choose_seat(person, goal.vehicle, goal.seat)
    elif goal and not goal.position and not person.seat:
        raise RefusedError(f"{person.id} is not in a vehicle")
    person.goal, person.problem = goal, None
    if person.seat is None:
        person.body.state.waypoints = 0


def pursue(people: People, person: Person) -> None:
    """Take the goal's next step. A rider who cannot get out yet keeps trying."""
    goal = person.goal
    if goal is None or (goal.vehicle and people.world.bodies.get(goal.vehicle.id) is not goal.vehicle):
        _give_up(person, goal and "the vehicle is gone")
        return
    try:
        if person.seat and person.body is not goal.vehicle:
            people.alight(person)
            person.goal = goal if goal.vehicle or goal.position else None
        elif goal.vehicle and (person.seat or people.is_in_reach(person, goal.vehicle)):
            people.board(person, goal.vehicle, goal.seat)
            person.goal = person.problem = None
        else:
            _walk(people, person, goal)
    except RefusedError as refusal:
        person.problem = str(refusal)


def _walk(people: People, person: Person, goal: ActorGoal) -> None:
    state, frame = person.body.state, people.world.frame
    if goal.vehicle:
        if not people.world.is_awake(goal.vehicle):
            _give_up(person, f"the {goal.vehicle.design.label} is too far away")
            return
        if reason := why_not_stopped(goal.vehicle):
            state.waypoints = 0
            raise RefusedError(reason)
        x, z = _way_in(people, person, goal.vehicle)
    elif goal.position:
        x, z = frame.to_local(**goal.position._asdict())
        if math.hypot(x - state.x, z - state.z) < _THERE:
            person.goal = person.problem = None
            return
    person.problem = None
    if state.waypoints and math.hypot(state.vx, state.vz) > _HELD_UP:
        return
    if not plan_route(state, people.world.context(), x, z, _THERE / 2):
        _give_up(person, "there is no way there on foot")


def _way_in(people: People, person: Person, vehicle: Body) -> tuple[float, float]:
    """The nearest free exit that is in reach of an entry, since the nearest entry may lie behind a wall."""
    here = person.body.state.x, person.body.state.z
    sites = [(x, z) for x, _, z in free_exits(vehicle, people.walker, people.world.context(person.body))]
    sites = [x for x in sites if math.dist(x, nearest_entry(vehicle, *x)[::2]) <= vehicle.design.reach]
    return min(sites, key=lambda site: math.dist(site, here), default=nearest_entry(vehicle, *here)[::2])


def _give_up(person: Person, reason: str | None) -> None:
    person.goal, person.problem = None, reason
    if person.seat is None:
        person.body.state.waypoints = 0
