"""Searches through a network's arrays.

SciPy's Dijkstra cannot stop at its goal, nor say where it met the edge of what has been loaded.
"""

import math

from terrain.arrays import Bools, Floats, Ints, Records
from terrain.kernels.jit import kernel

# In place of an arm's range of turns, until the sheet at its end has been loaded.
UNKNOWN = -1
# How a search ends: with its answer, at the edge of what is loaded, or by running out of its budget.
DONE, INCOMPLETE, EXHAUSTED = 0, 1, 2
# Having met that edge, it goes on this much further to gather the other sheets that it will need.
_LOOK_ON, _LOOK_ON_SECONDS = 1.1, 60.0


@kernel
def _push(keys: Floats, items: Ints, size: int, key: float, item: int) -> int:
    place = size
    while place > 0 and keys[(place - 1) // 2] > key:
        keys[place], items[place] = keys[(place - 1) // 2], items[(place - 1) // 2]
        place = (place - 1) // 2
    keys[place], items[place] = key, item
    return size + 1


@kernel
def _pop(keys: Floats, items: Ints, size: int) -> int:
    size, place = size - 1, 0
    key, item = keys[size], items[size]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= key:
            break
        keys[place], items[place] = keys[child], items[child]
        place = child
    keys[place], items[place] = key, item
    return size


@kernel
def a_star(
    graph: tuple[Records, Records, Ints, Floats],
    sources: tuple[Ints, Floats],
    goals: tuple[Ints, Floats],
    aim: tuple[float, ...],
    budget: int,
    labels: tuple[Floats, Ints, Ints, Bools, Bools],
    heap: tuple[Floats, Ints],
) -> int:
    """Find the cheapest entry into arms, until no goal can be reached within a slack of the best.

    Args:
        graph: Arms, turns, the range of each arm's turns, and each arm's cost.
        sources, goals: Arms, with the cost at the end of each source, and that from the start of each goal.
        aim: The start's x and y, the goal's, how far its arms may lie from it, the seconds for each map unit,
            the most map units from the start to the goal by way of any arm, the slack in seconds, and the
            cost beyond which nothing is of use.
        labels: For each arm, filled in: its cost, the arm before it or -1 - the number of a source, the turn
            into it, whether that is final, and whether the sheet at its end is wanted.
    """
    (arms, turns, onward, costs), (reached, before, entry, is_final, is_wanted) = graph, labels
    start_x, start_y, goal_x, goal_y, radius, pace, longest, slack, enough = aim
    keys, items = heap
    size, pending, status, goals_left = 0, len(sources[0]), DONE, len(goals[0])
    while pending or (size and keys[0] < enough):
        if pending:
            pending -= 1
            arm, cost, label, estimate = sources[0][pending], sources[1][pending], -1 - pending, 0.0
        else:
            arm, estimate = items[0], keys[0]
            size = _pop(keys, items, size)
            if is_final[arm]:
                continue
            is_final[arm], cost, label = True, reached[arm] + costs[arm], arm
            for goal in range(len(goals[0])):
                if goals[0][goal] == arm:
                    enough, goals_left = min(enough, reached[arm] + goals[1][goal] + slack), goals_left - 1
            budget -= 1
            if goals_left == 0 or budget < 0:
                return EXHAUSTED if goals_left and status == DONE else status
        if onward[arm, 0] == UNKNOWN:
            is_wanted[arm], status = True, INCOMPLETE
            enough = min(enough, estimate * _LOOK_ON + _LOOK_ON_SECONDS)
        for turn in range(onward[arm, 0], onward[arm, 1]):
            target, total = turns[turn].target, cost + turns[turn].cost
            if total < reached[target] and not is_final[target] and costs[target] < math.inf:
                x, y = arms[target].x, arms[target].y
                left = math.hypot(x - goal_x, y - goal_y)
                if left + math.hypot(x - start_x, y - start_y) <= longest:
                    reached[target], before[target], entry[target] = total, label, turn
                    size = _push(keys, items, size, total + max(left - radius, 0.0) * pace, target)
    return status


@kernel
def flood(ranges: Ints, neighbours: Ints, costs: Floats, found: Ints, count: int) -> int:
    """Add to the first `count` arms of `found` those that they lead to, until it is full. Return how many.

    If the sheet at an arm's end is wanted first, return -1 - that arm.
    """
    done = 0
    while done < count:
        arm, done = found[done], done + 1
        if ranges[arm, 0] == UNKNOWN:
            return int(-1 - arm)
        for row in range(ranges[arm, 0], ranges[arm, 1]):
            is_new = costs[neighbours[row]] < math.inf
            for other in range(count):
                is_new &= found[other] != neighbours[row]
            if is_new:
                found[count], count = neighbours[row], count + 1
                if count == len(found):
                    return count
    return count
