"""How an ambient car gives claims up. Those who had claimed past its new stop then give up theirs."""

from sim.traffic.claims import (
    CLEARANCE,
    HARDEST_BRAKING,
    ROOM_TO_PULL_OUT,
    TrafficState,
    claim_of,
    is_node_obstructed,
    node_of,
)
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import overlap_depth, upright
from terrain.sampling.colliders import highest_collider

# The `old_head` of a car that has retreated, and whose followers have yet to.
RETREATED = -1
_NOISE = 1e-3


@kernel
def runs_into(node: Record, own: Record, other: Record) -> bool:
    """Whether a node overlaps a box, and by more than the car does now."""
    depth = overlap_depth(node, other)
    return depth > 0 and depth > overlap_depth(own, other) + _NOISE


@kernel
def could_reach(start: Record, metres: float, stop: Record) -> bool:
    reach = 1.5 * (metres + start.half_length + stop.half_length + 2.0)
    return bool(abs(start.x - stop.x) < reach and abs(start.z - stop.z) < reach)


@kernel
def retreat_from_obstacles(roads: TrafficState) -> None:
    """For what has come to stand where cars had claimed their way already."""
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        box = upright(car.x, car.y, car.z, car.heading, (car.length, car.width, car.height))
        # One that has had a stamp put on it would never get out.
        if car.serial and highest_collider(roads.stamps, box) > car.y + CLEARANCE:
            car.serial = 0
        for number in range(car.tail + 1, car.head + 1 if car.serial else 0):
            if is_node_obstructed(roads, car, node_of(roads, slot, number)):
                _retreat(roads, slot, max(number - 1 - ROOM_TO_PULL_OUT, car.tail + 1))
                break
    is_settled = False
    while not is_settled:
        is_settled = True
        for slot in range(len(roads.cars)):
            car = roads.cars[slot]
            if car.serial and car.old_head == RETREATED:
                car.old_head, is_settled = car.head, False
                turn_back_ambient(
                    roads, slot, node_of(roads, slot, car.head), claim_of(roads, slot, car.head).order
                )


@kernel
def turn_back_ambient(roads: TrafficState, owner: int, stop: Record, order: int) -> None:
    """The cars in all slots but the `owner` give up the later claims that run into a stop."""
    for slot in range(len(roads.cars)):
        car = roads.cars[slot]
        if car.serial and slot != owner:
            own = node_of(roads, slot, car.tail)
            if could_reach(own, claim_of(roads, slot, car.head).along - car.along, stop):
                for number in range(car.tail + 2, car.head + 1):
                    is_later = claim_of(roads, slot, number).order > order
                    if is_later and runs_into(node_of(roads, slot, number), own, stop):
                        _retreat(roads, slot, number - 1)
                        break


@kernel
def _retreat(roads: TrafficState, slot: int, number: int) -> None:
    """To a claim, or to a stop before it if the car can still make that. A detour is given up whole."""
    car = roads.cars[slot]
    while number > car.tail and claim_of(roads, slot, number).sweep:
        number -= 1
    if (
        number >= car.head
        or claim_of(roads, slot, number).along < car.along
        or claim_of(roads, slot, number).sweep
    ):
        return
    car.head, soonest = number, car.along + car.speed**2 / HARDEST_BRAKING
    for stop in range(number, car.tail - 1, -1):
        if node_of(roads, slot, stop).can_stop and claim_of(roads, slot, stop).along >= soonest:
            car.head = stop
            break
    car.clear, car.old_head = min(car.clear, car.head), RETREATED
    car.limit = claim_of(roads, slot, car.clear).along
