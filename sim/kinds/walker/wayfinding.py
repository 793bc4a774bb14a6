"""A walker's way round whatever is near, by a flood over a lattice with the walker's own strides."""

import math

import numpy as np

from sim.kinds.walker.solver import MOST_WAYPOINTS, stride
from sim.physics.body import StepContext
from terrain.arrays import Record, Records
from terrain.kernels.jit import kernel

# In metres. A goal beyond the horizon is neared in stages.
HORIZON = 60.0
# The finer lattice finds the way out of a gap between parked cars, which the other steps over.
_SPACINGS = 0.4, 0.08
# A stage has to end this many metres nearer to the goal.
_LEAST_PROGRESS = 0.3
_HALF = round(HORIZON / _SPACINGS[0])
_ACROSS = 2 * _HALF + 1
_STEPS = 1, -1, _ACROSS, -_ACROSS, _ACROSS + 1, _ACROSS - 1, 1 - _ACROSS, -1 - _ACROSS
# `queue` lists the nodes in the order in which they were reached.
_NODE = np.dtype([("floor", "f8"), ("surface", "i8"), ("parent", "i8"), ("queue", "i8"), ("seen", "?")], True)


def plan_route(walker: Record, around: StepContext, x: float, z: float, near_enough: float) -> bool:
    """Give a walker a route toward a point. False if none leads any nearer."""
    for spacing in _SPACINGS:
        walker.lattice = spacing
        if _plan(walker, around, np.zeros(_ACROSS**2, _NODE), (x, z), near_enough):
            return True
    return False


@kernel
def _plan(
    walker: Record, around: StepContext, nodes: Records, goal: tuple[float, float], near_enough: float
) -> bool:
    start = _HALF * _ACROSS + _HALF
    end = _flood(walker, around, nodes, goal, near_enough)
    if _distance(walker, end, goal) > max(_distance(walker, start, goal) - _LEAST_PROGRESS, near_enough):
        return False
    # Back from the end, leaving out each node that a straight walk can do without.
    walker.waypoints = 0
    while end != start:
        if walker.waypoints == MOST_WAYPOINTS:
            for i in range(2 * MOST_WAYPOINTS - 2):
                walker.route[i // 2, i % 2] = walker.route[i // 2 + 1, i % 2]
            walker.waypoints -= 1
        walker.route[walker.waypoints, 0], walker.route[walker.waypoints, 1] = _position(walker, end)
        walker.waypoints += 1
        corner = nodes[end].parent
        while corner != start and _is_straight(walker, around, nodes, nodes[corner].parent, end):
            corner = nodes[corner].parent
        end = corner
    return bool(walker.waypoints > 0)


@kernel
def _flood(
    walker: Record, around: StepContext, nodes: Records, goal: tuple[float, float], near_enough: float
) -> int:
    """The first node that is near enough, or else the nearest."""
    best = nodes[0].queue = _HALF * _ACROSS + _HALF
    nodes[best].floor, nodes[best].surface, nodes[best].seen = walker.floor, walker.surface, True
    taken, count = 0, 1
    while taken < count and _distance(walker, best, goal) > near_enough:
        node = nodes[taken].queue
        taken += 1
        if _distance(walker, node, goal) < _distance(walker, best, goal):
            best = node
        if max(abs(node // _ACROSS - _HALF), abs(node % _ACROSS - _HALF)) == _HALF:
            continue
        for step in _STEPS:
            onward = node + step
            if not nodes[onward].seen:
                x, z = _position(walker, onward)
                surface, floor = stride(walker, around, (nodes[node].surface, nodes[node].floor), x, z)
                if not math.isnan(floor):
                    found = nodes[onward]
                    found.floor, found.surface, found.parent, found.seen = floor, surface, node, True
                    nodes[count].queue = onward
                    count += 1
    return int(best)


@kernel
def _is_straight(walker: Record, around: StepContext, nodes: Records, start: int, end: int) -> bool:
    (x, z), (end_x, end_z) = _position(walker, start), _position(walker, end)
    strides = math.ceil(2 * math.hypot(end_x - x, end_z - z) / walker.lattice)
    stance = nodes[start].surface, nodes[start].floor
    for i in range(1, strides + 1):
        stance = stride(walker, around, stance, x + (end_x - x) * i / strides, z + (end_z - z) * i / strides)
        if math.isnan(stance[1]):
            return False
    return bool(abs(stance[1] - nodes[end].floor) < _SPACINGS[0])


@kernel
def _position(walker: Record, node: int) -> tuple[float, float]:
    return walker.x + (node % _ACROSS - _HALF) * walker.lattice, walker.z + (
        node // _ACROSS - _HALF
    ) * walker.lattice


@kernel
def _distance(walker: Record, node: int, goal: tuple[float, float]) -> float:
    x, z = _position(walker, node)
    return math.hypot(goal[0] - x, goal[1] - z)
