"""The cheapest way through a network by way of some points."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earth_view.runtime.callers import check_still_wanted
from earth_view.tiles.routing.kernels import EXHAUSTED, INCOMPLETE, a_star
from earth_view.tiles.routing.network import Graph, RoutingGraph, RoutingProfile
from earth_view.tiles.routing.snapping import SAME_SPOT, Snap, Spot, Stop, cut_off, past_fragment
from terrain.arrays import Floats, Ints
from terrain.geodesy.mercator import ground_scale

# A waypoint is also reached from its other side, if that takes at most so many seconds more. The way on from
# there may make up for it.
_OTHER_SIDE = 900.0
# The map's scale is true only to this share, and a search must not overrate what is left.
_TRUE_SCALE = 0.99


class Leg(NamedTuple):
    arms: list[int]
    turns: list[int]
    """Between those."""
    begin: float
    end: float
    """Metres along the first arm, and along the last."""


class Bound(NamedTuple):
    """How far one leg's search may spread."""

    budget: int
    """In arms."""
    detour: float
    """The metres by which a way may be longer than the straight line."""


class NoWayError(Exception):
    def __init__(self, leg: int, *, is_exhausted: bool = False) -> None:
        self.leg, self.is_exhausted = leg, is_exhausted


class _FoundPath(NamedTuple):
    cost: float
    legs: list[Leg]


def connected(
    network: RoutingGraph, profile: RoutingProfile, stops: list[Stop], snaps: list[Snap]
) -> list[Snap]:
    """Return the snaps, moved off fragments such as a gated car park, or raise `NoWayError`."""
    snaps = list(snaps)
    for leg in range(len(stops) - 1):
        sides = (leg, leg + 1, True), (leg + 1, leg, False)
        is_cut_off = False
        for own, other, is_onward in sides:
            if cut_off(network, profile, snaps[own], snaps[other], is_onward) is not None:
                snaps[own] = past_fragment(network, profile, stops[own], snaps[own], snaps[other], is_onward)
                is_cut_off = True
        for own, other, is_onward in sides if is_cut_off else ():
            if cut_off(network, profile, snaps[own], snaps[other], is_onward) is not None:
                raise NoWayError(leg)
    return snaps


def find_legs(
    network: RoutingGraph,
    profile: RoutingProfile,
    points: Floats,
    snaps: list[Snap],
    bounds: list[Bound],
    can_turn: bool,
) -> list[Leg]:
    """`can_turn` is whether the traveller may turn round at a waypoint. It may raise `NoWayError`."""
    paths = {spot: _FoundPath(spot.cost, []) for spot in snaps[0].spots}
    for number, ((start, end), goal, bound) in enumerate(
        zip(pairwise(points), snaps[1:], bounds, strict=True)
    ):
        check_still_wanted()
        scale = _TRUE_SCALE * min(ground_scale(start[1]), ground_scale(end[1]))
        longest = (
            math.dist(start, end) + (bound.detour + 2 * (snaps[number].distance + goal.distance)) / scale
        )
        slack = 0.0 if can_turn or number == len(bounds) - 1 else _OTHER_SIDE
        radius = goal.distance / scale + SAME_SPOT
        aim = (*start.tolist(), *end.tolist(), radius, scale / network.layer.fastest, longest, slack)
        found = _extend(network, profile, paths, goal.spots, aim, bound.budget)
        if not found:
            raise NoWayError(number, is_exhausted=found is None)
        paths = dict.fromkeys(goal.spots, min(found.values(), key=lambda x: x.cost)) if can_turn else found
    return min(paths.values(), key=lambda path: path.cost).legs


def _extend(
    network: RoutingGraph,
    profile: RoutingProfile,
    paths: dict[Spot, _FoundPath],
    goals: list[Spot],
    aim: tuple[float, ...],
    budget: int,
) -> dict[Spot, _FoundPath] | None:
    """The cheapest way on to each goal that is worth knowing, or None if the budget runs out."""
    starts, least = list(paths), min(path.cost for path in paths.values())
    while True:
        graph = network.graph
        costs, count = graph.costs(profile), len(graph.arms)
        # Those who are part of the way through a restriction reach a goal on a copy of its arm.
        ends = [x._replace(arm=arm) for x in goals for arm in (x.arm, *graph.copies.get(x.arm, ()))]
        rests = [paths[x].cost - least + _share(graph, costs, x.arm, x.along, math.inf) for x in starts]
        lasts = [x.cost + _share(graph, costs, x.arm, 0.0, x.along) for x in ends]
        direct = {
            end: _FoundPath(
                paths[x].cost + end.cost + _share(graph, costs, x.arm, x.along, end.along),
                [*paths[x].legs, Leg([x.arm], [], x.along, max(end.along, x.along))],
            )
            for x in starts
            for end in ends
            if x.arm == end.arm and end.along > x.along - SAME_SPOT
        }
        within = min((path.cost - least for path in direct.values()), default=math.inf) + aim[-1]
        reached, (before, entry) = np.full(count, np.inf), np.empty((2, count), np.int64)
        is_final, is_wanted = np.zeros((2, count), bool)
        room = 2 * len(graph.turns) + 1
        status = a_star(
            (graph.arms, graph.turns, graph.onward, costs),
            (np.array([x.arm for x in starts]), np.array(rests)),
            (np.array([x.arm for x in ends]), np.array(lasts)),
            (*aim, within),
            budget,
            (reached, before, entry, is_final, is_wanted),
            (np.empty(room), np.empty(room, np.int64)),
        )
        if status != INCOMPLETE:
            break
        network.load_at(graph.ends(np.flatnonzero(is_wanted)))
    found = direct
    for end, last in zip(ends, lasts, strict=True):
        cost = least + float(reached[end.arm]) + last
        if is_final[end.arm] and (end not in found or cost < found[end].cost):
            source, arms = _trace(before, end.arm)
            leg = Leg([starts[source].arm, *arms], entry[arms].tolist(), starts[source].along, end.along)
            found[end] = _FoundPath(cost, [*paths[starts[source]].legs, leg])
    return None if status == EXHAUSTED and not found else found


def _share(graph: Graph, costs: Floats, arm: int, begin: float, end: float) -> float:
    """The cost of a part of an arm. A route may start on one that is closed to it."""
    row = graph.arms[arm]
    whole = costs[arm] if costs[arm] < math.inf else row["seconds"]
    return float(whole * max(min(end, row["length"]) - begin, 0.0) / max(row["length"], 1e-9))


def _trace(before: Ints, arm: int) -> tuple[int, list[int]]:
    """The number of the source that an arm was reached from, and the arms after that."""
    arms = []
    while arm >= 0:
        arms.append(arm)
        arm = before.item(arm)
    return -1 - arm, arms[::-1]
