"""What a driver does when its path fails it: swerve, manoeuvre, back up, take another route, or give up."""

import math

from earth_view.worlds.autopilots.autopilot import Origin
from earth_view.worlds.autopilots.driving.course import CourseArm
from earth_view.worlds.autopilots.driving.drivers import Drivers
from earth_view.worlds.autopilots.driving.jams import make_room, obstacle_of
from earth_view.worlds.autopilots.driving.journey import FARTHEST_ROAD, NEAR_ENOUGH, plan_journey
from sim.autopilots.car.roster import CUT
from sim.autopilots.car.search import FROM_THE_CAR, MOST_VISITS, Attempt
from sim.autopilots.car.state import AT_END, DEAD_END, GOAL, HELD_UP, OBSTACLE, REFUGE, STRAYED, STUCK
from sim.autopilots.car.swerving import PASSED
from sim.kinds.bodies import Body
from sim.physics.body import to_frame
from terrain.errors import EarthViewError
from terrain.geodesy.mercator import ground_scale

# The metres of a step and of room to spare, the reach and the visits of each search, in the order of trying.
_ON_THE_WAY = (1.0, 0.25, 40.0, 3_000), (1.0, 0.1, 40.0, 3_000)
_STANDING = (1.0, 0.15, 60.0, 4_000), (2.0, 0.15, 60.0, 10_000), (0.5, -0.01, 40.0, MOST_VISITS)
# Only a car that is off its route goes far across country.
_TO_THE_ROAD = (2.0, 0.15, FARTHEST_ROAD + 30, MOST_VISITS)
# This near, it does not even try to get round a wall or a parked car.
_AT_THE_GOAL = 8.0
# The longest queue for one goal, in metres.
_LONGEST_QUEUE = 500.0
# It has got over a setback after this many metres, and takes another route after so many in one place.
_RECOVERY, _MOST_SETBACKS = 25.0, 5
# It is on another road this many metres from its line, and tries to do without at most so many ways.
_OFF_ROUTE, _MOST_CLOSED = 8.0, 12
# What stops a car is on the arm of the point that lies so many beyond its own.
_PAST_THE_NOSE = 3
# Having backed up for a car with no autopilot, it waits this many seconds for that to come.
_HOLDING = 30.0
# In m/s: faster than any manoeuvre.
_FAST = 5.0


def meet_need(drivers: Drivers, body: Body) -> None:
    roster = drivers.roster
    trip = roster.trip(body)
    if trip.need == STUCK:
        journey, car = drivers.journeys[body], body.state
        radius = 0.5 * (1 + journey.setbacks)
        x, z = to_frame(car.heading, math.copysign(radius + 0.1, car.controls.throttle), 0.0)
        journey.taboo = *body.frame.to_position(car.x + x, car.z + z), radius
    # One that was engaged at speed may stray again and again until it has slowed down.
    is_braking = body.state.controls.brake > 0 or body.state.controls.throttle < 0
    is_too_fast = trip.need == STRAYED and body.state.speed > _FAST and is_braking
    if trip.is_there:
        # Making room has ended. If another has taken its refuge, it may be asked again at once.
        if trip.need == HELD_UP:
            drivers.journeys[body].room_at = 0
        drivers.arrive(body)
    elif trip.need == OBSTACLE:
        _get_round(drivers, body, int(roster.path(body)[trip.checked].spot))
    elif trip.need == HELD_UP:
        _pass_body(drivers, body)
    elif trip.need == AT_END and trip.ending == GOAL and _off_line(drivers, body) <= _OFF_ROUTE:
        drivers.arrive(body)
    elif trip.need == AT_END and trip.ending == REFUGE:
        _leave_refuge(drivers, body)
    elif not is_too_fast and _has_tried_enough(drivers, body):
        _reroute(drivers, body, drivers.spot(body), "the car cannot get any farther")
    elif trip.need == STRAYED or (trip.need == AT_END and trip.ending == GOAL):
        if drivers.start_again(body) > _OFF_ROUTE:
            _reroute(drivers, body, None, "the car has left its route")
    else:
        _find_way_out(drivers, body)


def try_again(drivers: Drivers, body: Body) -> None:
    """Now and then, a driver that has given up looks whether its way has come free."""
    journey, problem = drivers.journeys[body], drivers.journeys[body].problem
    if drivers.world.steps >= journey.retry_at and drivers.world.is_awake(body):
        drivers.start_again(body)
        if not _manoeuvre(drivers, body, FROM_THE_CAR, _spot_of_obstacle(drivers, body) + 2, _STANDING[:1]):
            drivers.give_up(body, problem or "")


def _leave_refuge(drivers: Drivers, body: Body) -> None:
    """Unless the car that it has backed up for has yet to pass."""
    journey, trip, car = drivers.journeys[body], drivers.roster.trip(body), body.state
    if trip.holding:
        if (other := drivers.world.bodies.get(journey.obstacle or "")) and drivers.world.is_awake(other):
            x, z = other.state.x - car.x, other.state.z - car.z
            is_leaving = x * other.state.vx + z * other.state.vz > 0
            if not (is_leaving and body.spec.length < math.hypot(x, z) < body.spec.length + NEAR_ENOUGH):
                return
        trip.holding = 0.0
    journey.obstacle = None
    drivers.start_again(body)


def _off_line(drivers: Drivers, body: Body) -> float:
    return drivers.roster.nearest_point(body, drivers.spot(body))[1]


def _is_near_enough(drivers: Drivers, body: Body) -> bool:
    return max(drivers.left(body), _off_line(drivers, body)) < NEAR_ENOUGH


def _get_round(drivers: Drivers, body: Body, spot: int) -> None:
    """Past what is just after a point of the line. Failing that, the path ends before it."""
    roster, world = drivers.roster, drivers.world
    trip, line, path = roster.trip(body), roster.line(body), roster.path(body)
    is_on_line = trip.checked > roster.guest(body).tail or _off_line(drivers, body) <= _OFF_ROUTE
    if line[spot].left < _AT_THE_GOAL and trip.need == OBSTACLE and is_on_line:
        roster.change_path(world, body, CUT, end := max(trip.checked - 1, roster.guest(body).tail))
        trip.ending, path[end].can_stop = GOAL, True
        return
    start = roster.swerve(world, drivers.around, body, spot)
    if start == PASSED or any(
        _manoeuvre(drivers, body, start, spot + 2, _ON_THE_WAY, reverses=x) for x in (False, True)
    ):
        return
    # To a goal that it cannot reach it goes as near as it can.
    end = max(trip.checked - 1, start) if line[spot].left < NEAR_ENOUGH else start
    roster.change_path(world, body, CUT, end)
    trip.ending, path[end].can_stop = DEAD_END, True
    drivers.journeys[body].obstacle_at = float(line[spot].left)


def _pass_body(drivers: Drivers, body: Body) -> None:
    roster, other = drivers.roster, obstacle_of(drivers, body)
    convoys, box = drivers.world.convoys, roster.trip(body).obstacle
    # No driver goes round a boom, or a tram at its stop.
    if len(convoys) and box >= convoys["box"][0] and not drivers.world.railway.is_held_up(box):
        return
    if other in drivers.journeys:
        if roster.trip(other).is_driving:
            return
        own, theirs = (drivers.journeys[x].course.arms[-1] for x in (body, other))
        is_same_goal = _metres_between(own, theirs) < NEAR_ENOUGH
        if roster.trip(other).is_there and is_same_goal and drivers.left(body) < _LONGEST_QUEUE:
            drivers.arrive(body)
            return
    trip, guest, path = roster.trip(body), roster.guest(body), roster.path(body)
    ahead = path[guest.tail : trip.checked + 1]
    last = ahead[max(int((ahead["along"] <= guest.along + trip.gap + 0.01).sum()) - 1, 0)]
    _get_round(drivers, body, int(last.spot))
    drivers.journeys[body].obstacle = other.id if other else None


def _find_way_out(drivers: Drivers, body: Body) -> None:
    """From a standstill, at a dead end or stuck."""
    roster, journey, car = drivers.roster, drivers.journeys[body], body.state
    trip, line = roster.trip(body), roster.line(body)
    spot = min(
        drivers.spot(body) + 1 if trip.need == STUCK else _spot_of_obstacle(drivers, body), trip.points - 1
    )
    distance = roster.nearest_point(body, spot)[1]
    attempts = (*_STANDING, _TO_THE_ROAD) if distance > _OFF_ROUTE else _STANDING
    if line[spot].left < NEAR_ENOUGH / 2 and _is_near_enough(drivers, body):
        drivers.arrive(body)
        return
    if not drivers.can_see(body, max(attempt[2] for attempt in attempts)):
        journey.setbacks -= 1
    elif not _manoeuvre(drivers, body, FROM_THE_CAR, spot + 2, attempts):
        if distance > _OFF_ROUTE:
            drivers.give_up(body, f"the car finds no way to the road that leads there, {distance:.0f} m off")
            return
        other, journey.obstacle = drivers.world.bodies.get(journey.obstacle or ""), None
        is_oncoming = other and math.cos(other.state.heading - car.heading) < 0 and not other.state.parked
        gives_way = is_oncoming and journey.setbacks == 1
        if other and gives_way and make_room(drivers, body, [], far=True, lanes=True):
            trip.holding, journey.obstacle = _HOLDING + roster.path(body)[trip.traced].along, other.id
            return
        what = (
            f"the {other.design.label} {other.id} stands in the way" if other else "the road is closed ahead"
        )
        _reroute(drivers, body, spot, what)


def _spot_of_obstacle(drivers: Drivers, body: Body) -> int:
    """The point of its line that a car's path last had to end before, unless it is past that."""
    left = drivers.roster.line(body)["left"][: drivers.roster.trip(body).points]
    return max(drivers.spot(body), int((left > drivers.journeys[body].obstacle_at).sum()))


def _manoeuvre(
    drivers: Drivers,
    body: Body,
    start: int,
    beyond: int,
    attempts: tuple[tuple[float, float, float, int], ...],
    reverses: bool = True,
) -> bool:
    """Back to the line, at a point or after it."""
    roster, taboo = drivers.roster, drivers.journeys[body].taboo_in(body.frame)
    beyond = min(beyond, int(roster.trip(body).points) - 1)
    ahead = 0.0 if start == FROM_THE_CAR else roster.path(body)[start].along - roster.guest(body).along
    return any(
        drivers.can_see(body, ahead + attempt[2])
        and roster.search(
            drivers.world,
            drivers.around,
            body,
            Attempt(int(start), beyond, *attempt, taboo, reverses=reverses),
        )
        for attempt in attempts
    )


def _has_tried_enough(drivers: Drivers, body: Body) -> bool:
    journey, left = drivers.journeys[body], drivers.left(body)
    if left < journey.setback_at - _RECOVERY:
        journey.setbacks, journey.setback_at = 0, left
    journey.setbacks += 1
    return journey.setbacks > _MOST_SETBACKS


def _reroute(drivers: Drivers, body: Body, closed: int | None, problem: str) -> None:
    """From where the car is, and without the way that a point of its line is on."""
    journey, left, avoid = drivers.journeys[body], drivers.left(body), drivers.journeys[body].avoid
    if closed is not None and _is_near_enough(drivers, body):
        drivers.arrive(body)
        return
    turns_round = False
    if closed is not None:
        arms = drivers.roster.line(body)["arm"][: drivers.roster.trip(body).points].tolist()
        arm = arms[min(closed + _PAST_THE_NOSE, len(arms) - 1)]
        avoid = list(dict.fromkeys([*avoid, int(journey.course.arms[arm].id.partition("/")[0])]))
        # A route may start on a way that it avoids.
        turns_round = arm == arms[drivers.spot(body)]
        if avoid == journey.avoid or len(avoid) > _MOST_CLOSED:
            drivers.give_up(body, f"{problem}, and there is no other way")
            return
    try:
        departure = plan_journey(
            drivers.world.place_data, Origin.of(body), journey.waypoints_after(left), avoid, turns_round
        )
    except EarthViewError as error:
        drivers.give_up(body, f"{problem}, and {error if closed is None else 'there is no other way'}")
        return
    if closed is None:
        departure.journey.setbacks, departure.journey.setback_at = (
            journey.setbacks,
            departure.journey.course.length,
        )
    drivers.set_out(body, departure)


def _metres_between(a: CourseArm, b: CourseArm) -> float:
    """Of their ends."""
    return math.hypot(a.x - b.x, a.y - b.y) * ground_scale(a.y)
