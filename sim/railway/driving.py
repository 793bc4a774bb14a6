"""How all trains are driven from one upkeep to the next."""

import math

from sim.convoys import MOVE_SECONDS, first_blocked, set_convoy
from sim.physics.body import UPKEEP_STEPS
from sim.physics.broadphase import NO_BOX, Broadphase
from sim.railway.path import STEP, nearest_gap, place_cars
from sim.railway.trains import ARRIVED, TrainTable
from sim.railway.turns import lay_tramway, take_turn
from sim.traffic.claims import TrafficState
from sim.traffic.tramways import Tramways
from terrain.arrays import Floats, Record, Records
from terrain.kernels.jit import kernel

# In metres: what is left before an obstacle, and what is seen beyond the braking distance.
_GAP, _FORESIGHT = 1.0, 8.0


@kernel
def catch_up(table: TrainTable, convoys: Records, centres: Floats) -> tuple[float, float]:
    """Note how far the stepper has moved each train, and how far that is from some points (x, z).

    Returns the greatest such distance, and the longest that any has stood.
    """
    farthest = longest = 0.0
    for row in range(len(table.trains)):
        train, convoy = table.trains[row], convoys[row]
        train.nose += train.speed * MOVE_SECONDS * convoy.taken / UPKEEP_STEPS
        train.box, train.is_held = convoy.box, convoy.is_held
        train.distance = nearest_gap(convoy.poses[: train.cars], centres)
        farthest, longest = max(farthest, train.distance), max(longest, train.stood)
    return farthest, longest


@kernel
def drive_trains(
    table: TrainTable, roads: TrafficState, boxes: Broadphase, centres: Floats, radius: float, time: float
) -> None:
    """Set each one's speed. Players see as far as a `radius` from the centres."""
    for row in range(len(table.trains)):
        train = table.trains[row]
        sweep, stood = table.sweep[train.steps[0] : train.steps[1]], train.stood + MOVE_SECONDS
        train.speed *= not train.is_held
        train.runs_out = nearest_gap(sweep[-1:], centres) > radius + train.length
        speed = train.speed + train.acceleration * MOVE_SECONDS
        sight = speed**2 / (2 * train.braking) + speed * MOVE_SECONDS + _FORESIGHT
        to_stop, room = _next_stop(table, train) - train.nose, _look_out(train, sweep, sight, boxes)
        if train.is_tram:
            room = min(room, take_turn(table, train, roads, (sight, to_stop, room), time))
        _set_speed(train, min(speed, _limit(table, train, sight)), room, to_stop)
        train.stood = 0.0 if train.speed and not train.is_held else stood


@kernel
def post_trains(table: TrainTable, convoys: Records, trams: Tramways) -> None:
    """Fill the first of some blank convoys with the trains' next moves, and lay the ways of the trams."""
    slot = 0
    for row in range(len(table.trains)):
        train = table.trains[row]
        (first, end), poses = train.points, table.poses[: 2 * train.cars]
        along, points = table.along[first:end], table.points[first:end]
        place_cars(along, points, train.nose, train.car_length, poses[: train.cars])
        place_cars(
            along, points, train.nose + train.speed * MOVE_SECONDS, train.car_length, poses[train.cars :]
        )
        set_convoy(convoys, row, poses, _size(train))
        if train.is_tram:
            lay_tramway(table, train, trams, slot)
            slot += 1


@kernel
def _size(train: Record) -> tuple[float, float, float]:
    return train.car_length, train.width, train.height


@kernel
def _next_stop(table: TrainTable, train: Record) -> float:
    """Where along its path it calls next. It is done with a stop at which it has stood long enough."""
    for number in range(train.stops[0], train.stops[1]):
        stop = table.stops[number]
        if stop > train.called_at:
            if stop - train.nose >= ARRIVED or train.stood < train.dwell:
                return float(stop)
            train.called_at = stop + ARRIVED
    return math.inf


@kernel
def _look_out(train: Record, sweep: Floats, sight: float, boxes: Broadphase) -> float:
    """The metres that it can go before its `obstacle`, which this sets."""
    first = int(train.nose / STEP) + 1
    blocked, train.obstacle = first_blocked(
        boxes, sweep[first : first + math.ceil(sight / STEP)], _size(train), train.box
    )
    return math.inf if train.obstacle == NO_BOX else float((first + blocked - 1) * STEP - train.nose - _GAP)


@kernel
def _limit(table: TrainTable, train: Record, sight: float) -> float:
    """The speed from which it can slow to each limit in time. One holds until the last car has passed it."""
    limits, square = table.speeds[train.steps[0] : train.steps[1]], math.inf
    end = min(int((train.nose + sight) / STEP) + 1, len(limits))
    for step in range(max(int((train.nose - train.length) / STEP), 0), end):
        gap = STEP * step - train.nose - train.speed * MOVE_SECONDS
        square = min(square, limits[step] ** 2 + 2 * train.braking * max(gap, 0.0))
    return math.sqrt(square)


@kernel
def _set_speed(train: Record, most: float, room: float, to_stop: float) -> None:
    left = train.path_length - train.nose
    speed = min(most, _stopping_speed(train, min(to_stop, math.inf if train.runs_out else left)))
    braked = max(_stopping_speed(train, room), train.speed - train.hardest_braking * MOVE_SECONDS)
    train.speed = max(min(speed, braked, min(left, room + _GAP) / MOVE_SECONDS), 0.0)


@kernel
def _stopping_speed(train: Record, metres: float) -> float:
    """At which it covers no more than these metres, if it slows a step at each upkeep."""
    if metres < ARRIVED:
        return 0.0
    step = train.braking * MOVE_SECONDS / 2
    return float(min(math.sqrt(step**2 + 2 * train.braking * metres) - step, metres / MOVE_SECONDS))
