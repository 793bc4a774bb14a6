"""How an ambient car leaves the middle of its lane: to change to the next, or to pass an obstacle in it.

A detour is a run of claims beside the lane's nodes. It is claimed whole, from one stop to another, by
the same rules as any stretch. So a car on one touches no other, and never has to stop half-way for good.
"""

import math

from sim.physics.body import to_body, to_frame, wrap_angle
from sim.physics.broadphase import NO_BOX
from sim.traffic.claims import (
    DETOUR,
    RING,
    ROOM_TO_PULL_OUT,
    SAME_WAY,
    SIDE_GAP,
    THINKING_TIME,
    TrafficState,
    claim_of,
    confirm_claims,
    first_obstructed,
    has_obstacles,
    is_claimed,
    is_free,
    is_node_obstructed,
    is_obstructed,
    luck,
    may_stop_at,
    next_node,
    node_of,
    place_claim,
    rival,
)
from sim.traffic.stop_lines import HALT, green_left
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.stop_lines import STOP
from terrain.sampling.traffic_tile import LANE_STEP

# A change of lane takes this many seconds at the lane's speed, within some numbers of nodes.
_CHANGE_TIME, _SHORTEST_CHANGE, _LONGEST_CHANGE = 3.0, 10, 40
# A driver changes lane for a car ahead that is this many m/s slower, and otherwise once in so many nodes.
_SLOWER, _WHIM = 1.5, 400
# It looks for a reason to once in so many nodes.
_GLANCE = 4
# In nodes: the shortest and the longest swerve, and the least room to pull in between two obstacles.
_SHORTEST_SWERVE, _LONGEST_SWERVE, _GAP_TO_PULL_IN = 3, 6, 10
# It passes only where the road bends by less than these radians a node, and has two lanes but for so many
# nodes at a time, as where two ways join.
_SHARPEST_BEND, _LONGEST_JOINT = 0.2, 8
# It passes with this many metres more to spare than it would stop for.
_SPARE = 0.1
# A claim is wider by this many metres for each radian of its sweep: its turn from one node to the next.
_SWEEP = 1.2
# The sweep sets the speed too, by these sideways m/s². The least of a change, and of a pass, which is 8 m/s.
_COMFORT, _LEAST_SWEEP, _PASSING_SWEEP = 2.5, 0.002, 0.08


@kernel
def change_lane(roads: TrafficState, slot: int) -> bool:
    """Claim a way into a lane beside its stop, if it has a reason to and that lane is free."""
    car, nodes = roads.cars[slot], roads.network.nodes
    # Only a driver that is held up looks from every stop.
    if car.head % _GLANCE and not car.waited:
        return False
    start = node_of(roads, slot, car.head)
    for beside in (start.left, start.right):
        if beside >= 0 and nodes[beside].sin * start.sin + nodes[beside].cos * start.cos > SAME_WAY:
            count = min(max(int(start.speed * _CHANGE_TIME / LANE_STEP), _SHORTEST_CHANGE), _LONGEST_CHANGE)
            if _wants_to_change(roads, slot, count) and _change_into(roads, slot, int(beside), count):
                return True
    return False


@kernel
def _wants_to_change(roads: TrafficState, slot: int, count: int) -> bool:
    car, node = roads.cars[slot], node_of(roads, slot, roads.cars[slot].head)
    wanted = node.speed * car.speed_factor
    for number in range(car.head + 1, car.head + count + 1):
        if not node.can_stop or node.first == node.last:
            return False
        node = roads.network.nodes[next_node(roads.network, car, node, number)]
    if luck(car.turn_seed + 1, car.head) * _WHIM < _GLANCE:
        return True
    if has_obstacles(roads) and is_node_obstructed(roads, car, node):
        return True
    leader = rival(roads, slot, node, 0, True)
    return leader != NO_BOX and roads.cars[leader].speed < wanted - _SLOWER


@kernel
def _change_into(roads: TrafficState, slot: int, beside: int, count: int) -> bool:
    car, nodes = roads.cars[slot], roads.network.nodes
    start, node = node_of(roads, slot, car.head), nodes[beside]
    if not _has_room_for_detour(roads, slot):
        return False
    aside = _right_of(node, start)
    for step in range(1, count + 1):
        if not (node.can_stop and node.leads_on) or node.first == node.last:
            return False
        claim = claim_of(roads, slot, car.head + step)
        claim.node = next_node(roads.network, car, node, car.head + step)
        claim.aside, node = aside * _ramp(count - step, count), nodes[claim.node]
    # Whoever has claimed that lane this far is alongside, or about to be.
    if not node.can_stop or is_claimed(roads, slot, node, roads.tally[0] + 1, False):
        return False
    return _claim_detour(roads, slot, car.head + count, _LEAST_SWEEP)


@kernel
def pass_obstacle(roads: TrafficState, slot: int, time: float) -> bool:
    """Claim a way round what stands in its lane, through the lane beside, whichever way that one runs."""
    car = roads.cars[slot]
    if not (has_obstacles(roads) and _has_room_for_detour(roads, slot)):
        return False
    first = first_obstructed(roads, slot, car.head + DETOUR // 2)
    if first == 0 or first + 1 - car.head < _SHORTEST_SWERVE:
        return False
    last, end = _list_way_past(roads, slot, first, time)
    return end > 0 and (
        _pass_on(roads, slot, True, (first, last, end)) or _pass_on(roads, slot, False, (first, last, end))
    )


@kernel
def _list_way_past(roads: TrafficState, slot: int, first: int, time: float) -> tuple[int, int]:
    """Write down the lane's nodes. Returns the last that is obstructed and the stop after it, or zeros."""
    car, last = roads.cars[slot], first
    here, end = node_of(roads, slot, car.head), 0
    for number in range(car.head + 1, car.head + DETOUR):
        if here.first == here.last:
            break
        claim = claim_of(roads, slot, number)
        claim.node = next_node(roads.network, car, here, number)
        node = roads.network.nodes[claim.node]
        if number > first and is_node_obstructed(roads, car, node):
            last, end = number, 0
        if end == 0:
            is_swerving = number > first - _LONGEST_SWERVE
            is_bent = is_swerving and abs(wrap_angle(node.heading - here.heading)) > _SHARPEST_BEND
            if is_bent or _has_to_wait(car, node, time):
                break
            end = number if node.can_stop and number >= last + _LONGEST_SWERVE else 0
        if end and number >= max(last + _GAP_TO_PULL_IN, end + ROOM_TO_PULL_OUT):
            break
        here = node
    return last, end


@kernel
def _has_to_wait(car: Record, node: Record, time: float) -> bool:
    """It takes a junction on its way past only at green, or where it has to give way, from a standstill."""
    if node.rule > STOP:
        return green_left(node, time) <= 0
    return bool(node.gives_way and car.waited * THINKING_TIME < HALT)


@kernel
def _pass_on(roads: TrafficState, slot: int, is_left: bool, numbers: tuple[int, int, int]) -> bool:
    """`numbers` are those of the first and the last claim that are obstructed, and of the stop."""
    car, nodes, (first, last, end) = roads.cars[slot], roads.network.nodes, numbers
    swerve, aside, alone = min(first + 1 - car.head, _LONGEST_SWERVE), math.inf, 0
    for number in range(first + 2 - swerve, last + _LONGEST_SWERVE):
        node = nodes[claim_of(roads, slot, number).node]
        beside = node.left if is_left else node.right
        alone = alone + 1 if beside < 0 else 0
        if alone > _LONGEST_JOINT or (beside >= 0 and nodes[beside].blocked):
            return False
        if beside >= 0:
            aside = min(aside, abs(_right_of(node, nodes[beside])))
    if aside == math.inf:
        return False
    for number in range(car.head + 1, end + 1):
        share = min(
            _ramp(number - first - 1 + swerve, swerve),
            _ramp(last + _LONGEST_SWERVE - number, _LONGEST_SWERVE),
        )
        claim_of(roads, slot, number).aside = (-aside if is_left else aside) * share
    return _claim_detour(roads, slot, end, _PASSING_SWEEP)


@kernel
def _has_room_for_detour(roads: TrafficState, slot: int) -> bool:
    """A car has the nodes for one at a time."""
    car = roads.cars[slot]
    for number in range(car.tail, car.head + 1):
        if claim_of(roads, slot, number).sweep:
            return False
    return bool(car.head + DETOUR < car.tail + RING)


@kernel
def _claim_detour(roads: TrafficState, slot: int, end: int, least_sweep: float) -> bool:
    """Finish the claims whose `node` and `aside` are written down, and make them if they are free."""
    car = roads.cars[slot]
    _turn_claims(roads, slot, end, least_sweep)
    if not may_stop_at(roads, slot, node_of(roads, slot, end)):
        return False
    for number in range(car.head + 1, end + 1):
        _lay_node(roads, slot, number)
        here, node = node_of(roads, slot, number - 1), node_of(roads, slot, number)
        metres = max(math.hypot(node.x - here.x, node.z - here.z), 1e-3)
        claim_of(roads, slot, number).along = claim_of(roads, slot, number - 1).along + metres
        if not is_free(roads, slot, node) or (has_obstacles(roads) and _grazes(roads, car, here, node)):
            return False
    confirm_claims(roads, slot, end)
    return True


@kernel
def _turn_claims(roads: TrafficState, slot: int, end: int, least_sweep: float) -> None:
    """Each points from the one before it to the next. The last is the stop, which is the lane's own node."""
    head, nodes = roads.cars[slot].head, roads.network.nodes
    aside = _right_of(nodes[claim_of(roads, slot, head + 1).node], node_of(roads, slot, head))
    for number in range(head + 1, end):
        claim, onward = claim_of(roads, slot, number), claim_of(roads, slot, number + 1)
        claim.yaw, aside = math.atan((onward.aside - aside) / (2 * LANE_STEP)), claim.aside
    stop, yaw = claim_of(roads, slot, end), 0.0
    stop.aside = stop.yaw = stop.sweep = 0.0
    for number in range(head + 1, end):
        claim, onward = claim_of(roads, slot, number), claim_of(roads, slot, number + 1)
        claim.sweep, yaw = max(abs(claim.yaw - yaw), abs(onward.yaw - claim.yaw), least_sweep), claim.yaw


@kernel
def _grazes(roads: TrafficState, car: Record, start: Record, end: Record) -> bool:
    for share in (0.5, 1.0):
        x, z = start.x + (end.x - start.x) * share, start.z + (end.z - start.z) * share
        heading = start.heading + wrap_angle(end.heading - start.heading) * share
        if is_obstructed(roads, car, (x, end.bottom, z, heading), SIDE_GAP + _SPARE):
            return True
    return False


@kernel
def lay_detour(roads: TrafficState, slot: int) -> None:
    """Work out the nodes of a car's detour and where its claims are, after the lanes' nodes have changed."""
    for number in range(roads.cars[slot].tail, roads.cars[slot].head + 1):
        _lay_node(roads, slot, number)
        place_claim(roads, slot, number)


@kernel
def _lay_node(roads: TrafficState, slot: int, number: int) -> None:
    claim = claim_of(roads, slot, number)
    if claim.sweep:
        roads.detours[slot * DETOUR + number % DETOUR] = roads.network.nodes[claim.node]
        node, aside = node_of(roads, slot, number), float(claim.aside)
        x, z = to_frame(node.heading, 0.0, aside)
        node.x, node.z, node.heading = node.x + x, node.z + z, node.heading + claim.yaw
        node.sin, node.cos = math.sin(node.heading), math.cos(node.heading)
        rise = -aside * math.tan(node.roll)
        node.bottom, node.top = node.bottom + rise, node.top + rise
        node.half_width += _SWEEP * claim.sweep
        node.speed = min(node.speed, math.sqrt(_COMFORT * LANE_STEP / claim.sweep))
        node.can_stop, node.left, node.right = False, -1, -1


@kernel
def _right_of(node: Record, other: Record) -> float:
    """The metres by which the second lies to the right of the first."""
    return to_body(node.heading, other.x - node.x, other.z - node.z)[1]


@kernel
def _ramp(step: int, steps: int) -> float:
    """From 0 to 1, level at both ends."""
    return (1 - math.cos(math.pi * min(max(step / steps, 0.0), 1.0))) / 2
