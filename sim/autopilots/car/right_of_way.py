"""A driver's claims, by the rules of `sim.traffic.claims`, and with three more.

Where there is no stop for a long way, as on a single track, a driver may wait wherever it blocks no junction,
but only while nobody comes the other way. And a driver may give claims up. Those who had claimed past its new
stop then give up theirs. A driver who has waited long is let go first by those who are not yet in its way.
"""

import math

from sim.autopilots.car.state import AMBIENT_CAR, NOBODY, Driver, DriverTable, driver_at, easy_grip, hard_grip
from sim.autopilots.car.stop_lines import line_ahead
from sim.autopilots.car.tracing import retreat, trace_to
from sim.physics.broadphase import NO_BOX, bucket, bucket_span
from sim.traffic.claims import (
    GIVE_WAY_DISTANCE,
    NODE_RADIUS,
    RING,
    THINKING_TIME,
    TrafficState,
    claim_of,
    claimed_node,
    index_claims,
    next_node,
    node_of,
)
from sim.traffic.following import CREEP, speed_behind_ambient, speed_behind_guest
from sim.traffic.guests import PATH, STOPS, index_guest_claim, index_guests, wisher
from sim.traffic.retreating import RETREATED, could_reach, runs_into, turn_back_ambient
from sim.traffic.stop_lines import HALT, NEAR_LINE, SHORT_OF_LINE, green_left, has_time
from sim.traffic.tramways import RESERVED, TAKEN, WISHED, tram_hold, waits_for_tram
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.stop_lines import STOP
from terrain.sampling.traffic_tile import LANE_STEP

# In nodes: the longest stretch that is claimed whole, and one so short that it is never claimed in part.
_LONGEST_STRETCH, _SHORT_STRETCH = 200, 30
# Where it cannot see the next stop, a driver looks this many nodes ahead, and claims so many at a time.
_SIGHT, _PORTION = 80, 15
# So many nodes after a long stretch must be free of a queue.
_EXIT = 24
# The cosine of the angle beyond which another comes the other way.
_ONCOMING = -0.3
# What is asked of a node: whose stop it is, who stands there, or whose stop it is who crawls.
# Or else, by a claim's order, who may pass it first.
STANDING, CRAWLING = STOPS - 2, STOPS - 3
_STANDSTILL, _CRAWL = 0.3, 2.0
# Where it cannot wait near a stop sign, it stands this many times as long, to show that it got no nearer.
_FAR_HALT = 3
# After these seconds it no longer grants a tram's wish, since the queue behind it may be in that one's way.
_TRAM_PATIENCE = 30.0


@kernel
def rival_at(roads: TrafficState, slot: int, node: Record, own: Record, question: int) -> tuple[int, bool]:
    """Another with such a claim on a node, and whether that is more than a claim that it has yet to use.

    Of stops, the second value says whether it faces the other way. A claim that overlaps the driver's `own`
    node already counts only where it would overlap more.
    """
    guests, found, is_firm = roads.guests, NOBODY, False
    reach = math.hypot(node.half_length, node.half_width) + max(guests.radius, NODE_RADIUS)
    (west, east), (north, south) = bucket_span(node.x, reach), bucket_span(node.z, reach)
    for row in range(north, south):
        for column in range(west, east):
            index = int(guests.heads[bucket(guests.heads, column, row)])
            while index != NO_BOX:
                owner, claim = index // PATH, guests.nodes[index]
                if owner != slot and index % PATH <= guests.cars[owner].head:
                    # One that makes room will soon stand at its stop.
                    asked = (
                        STOPS if question == STANDING and claim.is_planned and claim.can_stop else question
                    )
                    rank = _rank(node, own, claim, guests.cars[owner], index % PATH, claim.order, asked)
                    if rank and (rank > 1, owner) > (is_firm, found):
                        found, is_firm = owner, rank > 1
                index = int(claim.next)
            index = int(roads.heads[bucket(roads.heads, column, row)])
            while index != NO_BOX:
                held, car = roads.claims[index], roads.cars[index // RING]
                number = car.tail + (index - car.tail) % RING
                rank = _rank(node, own, claimed_node(roads, index), car, number, held.order, question)
                owner = AMBIENT_CAR - index // RING
                if rank and owner != slot and (found == NOBODY or (rank > 1, owner) > (is_firm, found)):
                    found, is_firm = owner, rank > 1
                index = int(held.next)
    return found, is_firm


@kernel
def _rank(node: Record, own: Record, box: Record, car: Record, number: int, order: int, question: int) -> int:
    """0 for a claim that does not count, 2 for a firm one, and else 1."""
    is_clear = number <= car.clear
    if question == STOPS:
        counts = number == car.head or number == car.old_head
        is_clear = node.sin * box.sin + node.cos * box.cos < _ONCOMING
    elif question == CRAWLING:
        counts = number == car.head and abs(car.speed) < _CRAWL
    elif question == STANDING:
        counts = is_clear and number <= car.tail + 1 and abs(car.speed) < _STANDSTILL
    else:
        counts = is_clear or order < question
    return 1 + is_clear if counts and runs_into(node, own, box) else 0


@kernel
def claim_onward(roads: TrafficState, driver: Driver, is_polite: bool, time: float) -> bool:
    """Claim to the next stop, or to a place to wait on a long stretch. One who `is_polite` grants wishes."""
    guest, path = driver.guest, driver.path
    first = last = guest.head + 1
    if not trace_to(driver, first):
        return False
    while not path[last].can_stop and last - first < _LONGEST_STRETCH and trace_to(driver, last + 1):
        last += 1
    is_long = not path[last].can_stop or last - first > _SHORT_STRETCH
    sight = last if path[last].can_stop else min(last, first + _SIGHT)
    limit, is_at_line = sight, path[guest.head].along - guest.along < GIVE_WAY_DISTANCE
    closed = min(_first_closed(roads, driver, sight, time), _first_for_tram(roads, driver, sight))
    driver.trip.wish = sight - guest.head if closed > sight else 0
    for number in range(first, sight + 1):
        other, is_oncoming = rival_at(roads, driver.slot, path[number], path[guest.head], STOPS)
        if other == NOBODY and is_polite:
            other = wisher(roads.guests, path[number], path[guest.head], roads.guests.radius)
        if other != NOBODY and (is_oncoming or number <= limit):
            driver.trip.blocker = other
        if other != NOBODY or number >= closed or (path[number].gives_way and not is_at_line):
            limit = min(limit, number - 1)
            if is_oncoming or not is_long or limit < first:
                return False
    if limit < sight and path[guest.head].can_stop and _has_queue(roads, driver, first, last + _EXIT):
        return False
    end = limit if path[limit].can_stop else _place_to_wait(driver, limit, limit == sight)
    least = RESERVED if driver.trip.waited > _TRAM_PATIENCE else WISHED
    if end < first or (
        not path[end].is_planned and waits_for_tram(roads.trams, path[end], path[guest.head], least)
    ):
        driver.trip.wish *= end < first
        return False
    roads.tally[0] += 1
    for number in range(first, end + 1):
        path[number].order = roads.tally[0]
        if number > guest.head + guest.wish and not driver.trip.is_alone:
            index_guest_claim(roads.guests, driver.slot * PATH + number)
    guest.wish = max(guest.head + guest.wish - end, 0)
    guest.head, driver.trip.blocker, driver.trip.wish = end, NOBODY, 0
    return True


@kernel
def _first_for_tram(roads: TrafficState, driver: Driver, last: int) -> int:
    """The first node up to `last` that a tram has taken, or `last + 1`. A plan may pass one that stands."""
    head, path = driver.guest.head, driver.path
    for number in range(head + 1, last + 1 if len(roads.trams.ways) else 0):
        if tram_hold(roads.trams, path[number], bool(path[number].is_planned)) == TAKEN:
            return last + 1 if tram_hold(roads.trams, path[head], False) == TAKEN else int(number)
    return last + 1


@kernel
def _first_closed(roads: TrafficState, driver: Driver, last: int, time: float) -> int:
    """The first node up to `last` that is past a stop line that it may not cross yet, or `last + 1`."""
    guest, path = driver.guest, driver.path
    after = max(path[guest.head].along - 2 * SHORT_OF_LINE, guest.along)
    spot, along = line_ahead(driver, guest.head, after, path[last].along + SHORT_OF_LINE)
    if spot < 0:
        return last + 1
    number, hold = guest.head + 1, driver.line[spot]
    while number < last and path[number].along < along - SHORT_OF_LINE:
        number += 1
    is_near = along - path[guest.head].along < NEAR_LINE
    if hold.rule == STOP:
        is_there = path[guest.head].along - guest.along < 2 * SHORT_OF_LINE
        is_open = is_there and driver.trip.waited >= HALT * (1 if is_near else _FAR_HALT)
    elif is_near:
        is_open = has_time(hold, along - guest.along, guest.speed, time)
        is_open = is_open and _goes_first(roads, driver, min(number + 1, last))
    else:
        is_open = green_left(hold, time) > 0
    return last + 1 if is_open else int(number)


@kernel
def _goes_first(roads: TrafficState, driver: Driver, last: int) -> bool:
    """Whether nobody has to pass before it on the way to a node."""
    guest, path = driver.guest, driver.path
    for number in range(last, guest.clear, -1):
        order = path[number].order if number <= guest.head else roads.tally[0] + 1
        if rival_at(roads, driver.slot, path[number], path[guest.clear], order)[0] != NOBODY:
            return False
    return True


@kernel
def _has_queue(roads: TrafficState, driver: Driver, first: int, last: int) -> bool:
    """Whether another crawls between two nodes. A driver follows only a moving one into a long stretch."""
    for number in range(first, last, 2):
        if not trace_to(driver, number):
            break
        if rival_at(roads, driver.slot, driver.path[number], driver.path[first - 1], CRAWLING)[0] != NOBODY:
            return True
    return False


@kernel
def _place_to_wait(driver: Driver, limit: int, is_free: bool) -> int:
    """About a portion on. With none before the limit, it is that if the way `is_free`, or else the head."""
    head = found = driver.guest.head
    for number in range(head + 1, limit + 1):
        if driver.path[number].can_wait and (number <= head + _PORTION or found == head):
            found = number
    return int(limit if found == head and is_free else found)


@kernel
def speed_behind_claims(roads: TrafficState, driver: Driver, speed: float) -> float:
    """Moves `clear` on as far as a speed needs, unless another has to pass first."""
    trip, guest, path = driver.trip, driver.guest, driver.path
    needed, other = guest.along + speed * (speed / (2 * easy_grip(driver.car)) + 1.0) + 2.0, NOBODY
    while (
        abs(guest.speed) < _STANDSTILL and guest.clear > guest.tail and path[guest.clear - 1].along > needed
    ):
        guest.clear -= 1
    while guest.clear < guest.head and path[guest.clear].along < needed:
        node = path[guest.clear + 1]
        other, is_firm = rival_at(roads, driver.slot, node, path[guest.clear], node.order)
        if other != NOBODY:
            trip.blocker, trip.waits_for_claim = other, not is_firm
            break
        guest.clear += 1
    gap = path[guest.clear].along - guest.along
    if other == NOBODY:
        return speed
    node = path[guest.clear + 1]
    if other >= 0:
        safe = speed_behind_guest(roads, other, node, gap)
    else:
        safe = speed_behind_ambient(roads, AMBIENT_CAR - other, node, gap)
    return min(speed, max(safe, CREEP), stopping_speed(gap, 0.7 * hard_grip(driver.car)))


@kernel
def ambient_blocker(roads: TrafficState, slot: int) -> int:
    """Whom a standing ambient car waits for. It is `NOBODY` where that is a body."""
    car, nodes, name = roads.cars[slot], roads.network.nodes, AMBIENT_CAR - slot
    here = own = node_of(roads, slot, car.clear)
    if car.limit - car.along > 2 * LANE_STEP:
        return NOBODY
    if car.clear < car.head:
        order = claim_of(roads, slot, car.clear + 1).order
        return rival_at(roads, name, node_of(roads, slot, car.clear + 1), own, order)[0]
    for number in range(car.head + 1, car.tail + RING):
        if here.first == here.last or (here.can_stop and number > car.head + 1):
            break
        here = nodes[next_node(roads.network, car, here, number)]
        other = rival_at(roads, name, here, own, STOPS)[0]
        other = wisher(roads.guests, here, own, NODE_RADIUS) if other == NOBODY else other
        if other != NOBODY:
            return other
    return NOBODY


@kernel
def stopping_speed(gap: float, braking: float) -> float:
    """From which a driver stops within some metres. It takes the last few centimetres as none."""
    slack = 1.5 * braking * THINKING_TIME
    return math.sqrt(slack**2 + 2 * braking * gap) - slack if gap > 0.05 else 0.0


@kernel
def index_all(drivers: DriverTable, roads: TrafficState) -> None:
    """Fill both grids afresh, once nobody is left with a claim past the stop of one who has retreated."""
    if len(drivers.trips) and drivers.trips[0].is_alone:
        drivers.guests.heads[:] = NO_BOX
        return
    is_settled = False
    while not is_settled:
        is_settled = True
        for slot in range(len(drivers.trips)):
            trip, guest = drivers.trips[slot], drivers.guests.cars[slot]
            if trip.has_retreated and guest.is_claiming:
                stop = drivers.guests.nodes[slot * PATH + guest.head]
                trip.has_retreated, is_settled = False, False
                _turn_back(drivers, roads, slot, stop, stop.order)
        for slot in range(len(roads.cars)):
            car = roads.cars[slot]
            if car.serial and car.old_head == RETREATED:
                car.old_head, is_settled = car.head, False
                order = claim_of(roads, slot, car.head).order
                _turn_back(drivers, roads, AMBIENT_CAR - slot, node_of(roads, slot, car.head), order)
    index_guests(drivers.guests)
    index_claims(roads)


@kernel
def _turn_back(drivers: DriverTable, roads: TrafficState, owner: int, stop: Record, order: int) -> None:
    """All others give up the later claims that run into a stop."""
    for slot in range(len(drivers.trips)):
        guest, first = drivers.guests.cars[slot], slot * PATH
        if guest.is_claiming and slot != owner:
            nodes, tail = drivers.guests.nodes, drivers.guests.nodes[first + guest.tail]
            if could_reach(tail, nodes[first + guest.head].along - tail.along, stop):
                for number in range(guest.tail + 1, guest.head + 1):
                    if nodes[first + number].order > order and runs_into(nodes[first + number], tail, stop):
                        retreat(driver_at(drivers, slot), number - 1)
                        break
    turn_back_ambient(roads, AMBIENT_CAR - owner, stop, order)
