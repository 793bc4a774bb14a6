"""What waiting cannot undo: drivers who wait for each other, and cars that stand in others' way."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from earth_view.worlds.autopilots.driving.drivers import RETRY_STEPS, Drivers
from sim.autopilots.car.right_of_way import ambient_blocker
from sim.autopilots.car.roster import RETREAT
from sim.autopilots.car.search import FROM_THE_CAR, Attempt
from sim.autopilots.car.state import AMBIENT_CAR, NOBODY
from sim.kinds.bodies import Body
from sim.physics.body import STEPS_PER_SECOND
from sim.physics.broadphase import BOX, NO_BOX
from sim.traffic.claims import SAME_WAY, THINKING_TIME
from terrain.arrays import Records
from terrain.geodesy.mercator import ground_scale, to_degrees, to_map
from terrain.sampling.boxes import Box
from terrain.sampling.traffic_tile import HALF_LENGTH, KEYS_EACH, LEVEL_HEIGHT, WIDEST_CAR, first_key

# Drivers look for the cause after they have stood for this many seconds.
_PATIENCE = 2.0
# An ambient car that holds one up leaves after so many, if it waits in a cycle, or behind a body.
_IN_A_CYCLE, _BEHIND_A_BODY = 5.0, 15.0
# And after a driver has waited so many, whichever it waits for does. New ones can keep a narrow road full.
_LONGEST_WAIT = 90.0
# The metres of a step and of room to spare, the reach and the visits of the searches for a refuge.
_NEAR, _FAR = (1.0, 0.25, 25.0, 1_500), (1.0, 0.1, 200.0, 10_000)
# A near refuge lies within this many radians of along the road, if there is such a one.
_PARALLEL = 0.25
# The most of a jam's cars that look for one in a round, and of those whose ways it is clear of.
_MOST_TRIES, _MOST_WAYS = 2, 3
# A car that has arrived makes room for an ambient car within these metres, if that holds a driver up.
_BEHIND = 12.0


def clear_jams(drivers: Drivers) -> None:
    roster, trips = drivers.roster, drivers.roster.trips
    for body in roster.bodies_at(trips["is_driving"] & (trips["obstacle"] != NO_BOX)):
        if other := obstacle_of(drivers, body):
            _ask_for_room(drivers, other, [body])
    waiting = np.flatnonzero(
        trips["is_driving"] & (trips["waited"] > _PATIENCE) & (trips["blocker"] != NOBODY)
    )
    blockers = dict(zip(waiting.tolist(), trips["blocker"][waiting].tolist(), strict=True))
    _add_ambient(drivers, blockers)
    cars = drivers.world.traffic.roads.cars
    firsts = [name for name, other in blockers.items() if other == NOBODY]
    # Those who queue at a red light or for a tram will have their turn.
    held = _queue_behind([name for name in firsts if cars["is_held"][AMBIENT_CAR - name]], blockers)
    for slot in waiting.tolist():
        if blockers[slot] <= AMBIENT_CAR and trips["waited"][slot] > _LONGEST_WAIT and slot not in held:
            cars["serial"][AMBIENT_CAR - blockers[slot]] = 0
    for cycle in _cycles(blockers):
        if min(cycle) <= AMBIENT_CAR:
            _send_away(drivers, min(cycle), _IN_A_CYCLE)
        else:
            _break(drivers, cycle, blockers)
    for first in [name for name in firsts if name not in held]:
        for body in _resting_before(drivers, first):
            _ask_for_room(drivers, body, [])
        if _send_away(drivers, first, _BEHIND_A_BODY):
            # The rest of its queue would only take its place, one by one.
            for name in _queue_behind([first], blockers):
                if name <= AMBIENT_CAR:
                    _send_away(drivers, name, _PATIENCE)


def _add_ambient(drivers: Drivers, blockers: dict[int, int]) -> None:
    """The standing ambient cars that drivers wait for, directly or not, and whom those wait for."""
    pending = list(blockers.values())
    if min(pending, default=0) <= AMBIENT_CAR:
        drivers.roster.publish(drivers.world)
    roads = drivers.world.traffic.roads
    for name in pending:
        is_new = name <= AMBIENT_CAR and name not in blockers
        if is_new and roads.cars["waited"][AMBIENT_CAR - name] * THINKING_TIME > _PATIENCE:
            blockers[name] = ambient_blocker(roads, AMBIENT_CAR - name)
            pending.append(blockers[name])


def _send_away(drivers: Drivers, name: int, patience: float) -> bool:
    """An ambient car cannot back up, and so leaves once it has waited for some seconds."""
    car = drivers.world.traffic.roads.cars[AMBIENT_CAR - name]
    if leaves := bool(car["waited"] * THINKING_TIME > patience):
        car["serial"] = 0
    return leaves


def _queue_behind(firsts: list[int], blockers: dict[int, int]) -> list[int]:
    """Some cars, and then those who wait for them, directly or not."""
    followers, queue = defaultdict[int, list[int]](list), list(firsts)
    for name, other in blockers.items():
        if name not in firsts:
            followers[other].append(name)
    for name in queue:
        queue += followers[name]
    return queue


def obstacle_of(drivers: Drivers, body: Body) -> Body | None:
    """What a driver has seen standing in its way in this round."""
    box = drivers.roster.trip(body).obstacle
    for pool in drivers.world.pools.values():
        for row in np.flatnonzero(pool.states["box"] == box).tolist():
            return pool.bodies[row]
    return None


def make_room(drivers: Drivers, body: Body, others: list[Body], *, far: bool, lanes: bool = False) -> bool:
    """Send a car to a refuge that is clear of some drivers' ways.

    One that is not `far` is also clear of the traffic's lanes, or of all `lanes`, if that can be. One that
    is `far` has to be clear of the `lanes` that are not its own.
    """
    world, reach = drivers.world, _FAR[2] if far else _NEAR[2]
    if not drivers.can_see(body, reach):
        return False
    ways = [part for other in others for part in _way_of(drivers, other)]
    taboo = drivers.journeys[body].taboo_in(body.frame)
    if far:
        ways += [_all_lanes(drivers, body, reach, own=False)] if lanes else []
        attempts = [(Attempt(FROM_THE_CAR, 0, *_FAR, taboo), ways)]
    else:
        best = [*ways, _all_lanes(drivers, body, 2 * reach) if lanes else world.traffic.roads.network.nodes]
        search = Attempt(FROM_THE_CAR, 0, *_NEAR, taboo)
        tight = search._replace(margin=_FAR[1])
        attempts = [(search._replace(askew=_PARALLEL), best), (tight, best), (tight, ways)]
    for search, parts in attempts:
        parts = [_within(part, body, reach + 10.0) for part in parts]
        boxes = np.zeros(sum(map(len, parts)), BOX)
        for name in Box._fields if parts else ():
            boxes[name] = np.concatenate([part[name] for part in parts])
        if len(boxes) and drivers.roster.search(world, drivers.around, body, search, boxes):
            return True
    return False


def _cycles(blockers: dict[int, int]) -> Iterator[list[int]]:
    first_seen: dict[int, int] = {}
    for start in blockers:
        chain, name = list[int](), start
        while name in blockers and name not in first_seen:
            first_seen[name] = start
            chain.append(name)
            name = blockers[name]
        if chain and first_seen.get(name) == start:
            yield chain[chain.index(name) :]


def _break(drivers: Drivers, slots: list[int], blockers: dict[int, int]) -> None:
    roster, world, bodies = drivers.roster, drivers.world, drivers.roster.bodies
    cycle = [body for slot in slots if (body := bodies[slot])]
    for body, other in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
        guest, is_at_stop = roster.guest(other), roster.guest(body).clear == roster.guest(body).head
        if guest.head > guest.clear and (roster.trip(body).waits_for_claim or is_at_stop):
            roster.change_path(world, other, RETREAT, guest.clear)
            return
    # One that was only making room stays where it is, so that the others pass it or arrive behind it.
    if there := [body for body in cycle if roster.trip(body).is_there]:
        drivers.journeys[there[0]].room_at = world.steps + 3 * RETRY_STEPS
        drivers.arrive(there[0])
        return
    # It helps most to part two who cross or face each other. The one with fewer behind it gets away sooner.
    follows = [_follows(*pair) for pair in zip(cycle, [*cycle[1:], cycle[0]], strict=True)]
    behind = Counter(blockers.values())
    ranks = [(follows[i] and follows[i - 1], behind[slot], slot) for i, slot in enumerate(slots)]
    # Those who are boxed in need the queues behind them to make room first.
    jam = _queue_behind([slot for *_, slot in sorted(ranks)], blockers)
    for name in [name for name in jam if name <= AMBIENT_CAR]:
        _send_away(drivers, name, _BEHIND_A_BODY)
    found = (body for slot in jam if slot >= 0 and (body := bodies[slot]))
    ready = [body for body in found if drivers.journeys[body].retry_at <= world.steps][:_MOST_TRIES]
    for far, body in product((False, True), ready):
        # The longer a jam has lasted, the less a search is likely to find.
        pause = max(RETRY_STEPS, round(roster.trip(body).waited / 2 * STEPS_PER_SECOND))
        drivers.journeys[body].retry_at = world.steps + pause
        others = [x for x in cycle if x is not body]
        others.sort(key=lambda x: math.hypot(x.state.x - body.state.x, x.state.z - body.state.z))
        if make_room(drivers, body, others[:_MOST_WAYS], far=far):
            drivers.journeys[body].retry_at = world.steps + RETRY_STEPS
            roster.trip(body).waited = 0.0
            return


def _follows(body: Body, other: Body) -> bool:
    return bool(math.cos(body.state.heading - other.state.heading) > SAME_WAY)


def _ask_for_room(drivers: Drivers, body: Body, others: list[Body]) -> None:
    """Of a car that has arrived or given up. It leaves all lanes if it can."""
    journey, world = drivers.journeys.get(body), drivers.world
    if journey and not drivers.roster.trip(body).is_driving and journey.room_at <= world.steps:
        journey.room_at = world.steps + 3 * RETRY_STEPS
        make_room(drivers, body, others, far=False, lanes=True)


def _resting_before(drivers: Drivers, name: int) -> list[Body]:
    """The cars near an ambient one that have arrived or given up."""
    roster, car = drivers.roster, drivers.world.traffic.roads.cars[AMBIENT_CAR - name]
    states, rows = drivers.world.pools["car"].states, roster.trips["row"]
    is_near = np.hypot(states["x"][rows] - car["x"], states["z"][rows] - car["z"]) < _BEHIND
    return roster.bodies_at(is_near & (rows >= 0) & ~roster.trips["is_driving"])


def _way_of(drivers: Drivers, body: Body) -> tuple[Records, Records]:
    """The boxes along a driver's path, and along its line beyond that."""
    roster, trip = drivers.roster, drivers.roster.trip(body)
    path = roster.path(body)[roster.guest(body).tail : trip.traced + 1]
    line = roster.line(body)[path[-1].spot : trip.points]
    return path, _boxes(line["x"], line["z"], line["y"], line["heading"])


def _all_lanes(drivers: Drivers, body: Body, metres: float, *, own: bool = True) -> Records:
    """Those near a car, with or without the ones of its `own` course."""
    course, tiles = drivers.journeys[body].course, drivers.world.place_data.lane_tiles
    along, reach = course.length - drivers.left(body), metres + 10.0
    keys = [key for first, last, key in course.tiles if first - reach <= along <= last + reach]
    spots = np.concatenate([tiles.get(key).tile.spots for key in dict.fromkeys(keys)])
    here = to_map(**body.position._asdict())
    spots = spots[np.hypot(spots["x"] - here[0], spots["y"] - here[1]) * ground_scale(here[1]) < metres]
    if not own:
        arms = [arm for arm in course.arms if arm.end > along - reach]
        lanes = [first_key(f"{arm.id}/{lane}") for arm in arms for lane in range(arm.lanes)]
        spots = spots[~np.isin(spots["key"] // KEYS_EACH * KEYS_EACH, lanes)]
    longitudes, latitudes = to_degrees(np.column_stack([spots["x"], spots["y"]])).T
    return _boxes(
        *body.frame.to_locals(latitudes, longitudes), spots["height"], spots["heading"] - body.north
    )


def _boxes(x: Records, z: Records, heights: Records, headings: Records) -> Records:
    boxes = np.zeros(len(x), BOX)
    boxes["x"], boxes["z"], boxes["sin"], boxes["cos"] = x, z, np.sin(headings), np.cos(headings)
    boxes["half_length"], boxes["half_width"] = HALF_LENGTH, WIDEST_CAR / 2 + 0.1
    boxes["bottom"], boxes["top"] = heights, heights + LEVEL_HEIGHT
    return boxes


def _within(boxes: Records, body: Body, metres: float) -> Records:
    return boxes[(np.abs(boxes["x"] - body.state.x) < metres) & (np.abs(boxes["z"] - body.state.z) < metres)]
