"""How a tram takes turns with cars. `sim.traffic.tramways` has the drivers' side of these rules.

A tram reserves its way from berth to berth, and never across a car's stop. Between two berths it therefore
waits only for lights, and for cars that are about to pass. It never faces one that needs its room.

Places on its path are counted in steps. At a step, its nose is where the box of that step has its front end.
"""

import math

from sim.convoys import MOVE_SECONDS
from sim.railway.path import STEP
from sim.railway.streets import SHORT_OF_LIGHTS
from sim.railway.trains import TrainTable
from sim.traffic.claims import NODE_RADIUS, TrafficState, claim_of, node_of
from sim.traffic.guests import PATH
from sim.traffic.stop_lines import NEAR_LINE, green_left
from sim.traffic.tramways import LONGEST_WAY, Tramways, first_overlapped
from terrain.arrays import Ints, Record, Records
from terrain.kernels.jit import kernel

# In metres: how far short of what it has reserved a tram stops, and how far beyond its sight it has wishes.
_SHORT, _FORESIGHT = 0.3, 30.0
# It leaves so many steps before a car's stop, so that the car can always drive off.
_SPARE = 1
# After these seconds at a red light it wishes for the way beyond, which may take longer to empty than green.
_PATIENCE = 40.0


@kernel
def take_turn(
    table: TrainTable, tram: Record, roads: TrafficState, metres: tuple[float, float, float], time: float
) -> float:
    """Set a tram's `way`, and return the metres that it can go.

    The `metres` are those that it looks ahead, those to its next stop, and those to what is in its way.
    """
    boxes, berths = table.boxes[tram.steps[0] : tram.steps[1]], table.berths[tram.steps[0] : tram.steps[1]]
    (sight, to_stop, to_obstacle), to_red, last = metres, _to_red(table, tram, time), len(boxes) - 1
    braking = (
        max(tram.speed - tram.hardest_braking * MOVE_SECONDS, 0.0) * tram.speed / (2 * tram.hardest_braking)
    )
    front, needed, line = _ahead(tram, 0.0), _ahead(tram, braking), _ahead(tram, to_red)
    wanted = min(_ahead(tram, min(sight, to_stop + _SHORT)), line)
    wished = min(berths[_ahead(tram, sight + _FORESIGHT)] + _SPARE, last, _tail(tram) + LONGEST_WAY - 1)
    stop, claim = _first_claims(roads, boxes[: wished + 1], front + 1)
    obstacle = _ahead(tram, to_obstacle)
    if obstacle + 2 < min(claim, last):
        # What stands there is none of the traffic, and may stay for good.
        wanted, wished = min(wanted, obstacle), min(wished, obstacle)
    elif tram.stood < _PATIENCE:
        wished = min(wished, line)
    # A stop that has got into what it has reserved is left as much room as can be.
    limit = needed if stop <= berths[needed] else last
    reserved = _reserve(berths, berths[needed], min(wanted, limit), line, stop)
    taken = min(max(wanted, needed), reserved, limit, stop - 1)
    tram.way[0], tram.way[1], tram.way[2] = taken - front, reserved - front, max(wished, reserved) - front
    end = min(reserved, limit, claim - 1)
    return min(to_red, math.inf if end == last else float(end * STEP - _SHORT - tram.nose))


@kernel
def lay_tramway(table: TrainTable, tram: Record, trams: Tramways, slot: int) -> None:
    """Show the drivers a tram's way."""
    way, first = trams.ways[slot], tram.steps[0] + _tail(tram)
    most, body = min(tram.steps[1] - first, LONGEST_WAY), _ahead(tram, 0.0) + 1 - _tail(tram)
    way.taken, way.reserved = min(body + tram.way[0], most), min(body + tram.way[1], most)
    way.wished, way.is_moving = min(body + tram.way[2], most), tram.speed > 0
    for number in range(way.wished):
        trams.boxes[slot * LONGEST_WAY + number] = table.boxes[first + number]


@kernel
def move_to_berth(tram: Record, boxes: Records, berths: Ints, roads: TrafficState) -> bool:
    """Put a new tram back to the last berth, and return whether no car has a claim on that."""
    step = min(math.ceil(max(tram.nose, tram.length + STEP) / STEP), len(berths) - 1)
    while step and berths[step] != step:
        step -= 1
    tram.nose = tram.called_at = step * STEP - _SHORT
    own = boxes[: step + _SPARE + 1]
    return bool(tram.nose >= tram.length and _first_claims(roads, own, _tail(tram))[1] == len(own))


@kernel
def _ahead(tram: Record, metres: float) -> int:
    """The first step that is at least so far beyond its nose, or else the last of its path."""
    return math.ceil(float(min((tram.nose + metres) / STEP, tram.steps[1] - tram.steps[0] - 1)))


@kernel
def _tail(tram: Record) -> int:
    return max(int((tram.nose - tram.length + tram.car_length) / STEP), 0)


@kernel
def _to_red(table: TrainTable, tram: Record, time: float) -> float:
    """The metres to the next line that is not green, of those at which it can still stop."""
    for number in range(tram.lines[0], tram.lines[1]):
        gap = table.lines[number].nose - tram.nose
        can_stop = gap > tram.speed**2 / (2 * tram.hardest_braking) - SHORT_OF_LIGHTS
        if can_stop and green_left(table.lines[number], time) <= 0:
            return float(gap)
    return math.inf


@kernel
def _reserve(berths: Ints, reserved: int, wanted: int, line: int, stop: int) -> int:
    """Berth after berth up to a `wanted` step, short of a car's `stop` and of a red `line` just ahead."""
    while reserved < wanted:
        onward = int(berths[reserved + 1])
        is_red = onward > line and (line - reserved) * STEP < NEAR_LINE
        if is_red or min(onward + _SPARE, len(berths) - 1) >= stop:
            break
        reserved = onward
    return reserved


@kernel
def _first_claims(roads: TrafficState, boxes: Records, first: int) -> tuple[int, int]:
    """Of some boxes from the `first` on: the first under a car's stop, and the first under any claim."""
    stop = claim = len(boxes)
    for slot in range(len(roads.cars) if first < len(boxes) else 0):
        car, start = roads.cars[slot], boxes[first]
        reach = (len(boxes) - first) * STEP + 2 * (start.half_length + NODE_RADIUS)
        if car.serial:
            reach += claim_of(roads, slot, car.head).along - car.along
            if max(abs(car.x - start.x), abs(car.z - start.z)) < reach:
                stop = first_overlapped(boxes, first, stop, node_of(roads, slot, car.head))
                for number in range(car.tail, car.head + 1):
                    claim = first_overlapped(boxes, first, claim, node_of(roads, slot, number))
    for slot in range(len(roads.guests.cars)):
        guest, nodes = roads.guests.cars[slot], roads.guests.nodes
        if guest.is_claiming:
            stop = first_overlapped(boxes, first, stop, nodes[slot * PATH + guest.head])
            for number in range(guest.tail, guest.head + 1):
                claim = first_overlapped(boxes, first, claim, nodes[slot * PATH + number])
    return stop, claim
