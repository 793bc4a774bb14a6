"""Seeded random routes through the lane graph."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from terrain.arrays import Floats, distances_along
from terrain.roads.graph import Link
from terrain.roads.profiles import Profile
from terrain.roads.traffic.paths import lane_spots, turn_between

# The search from one start gives up after this many links.
_MOST_TRIES = 400
# Starts that are tried for each route wanted, before a network is taken to have no more.
_STARTS_PER_ROUTE = 50
# The car starts this many metres along its first lane, which may begin at a wall.
_RUN_IN = 3.0


def link_length(link: Link) -> float:
    return float(abs(link.chainage[-1] - link.chainage[0]))


def random_routes(links: Sequence[Link], count: int, length: float, seed: int) -> Iterator[list[Link]]:
    """Each starts on a link drawn by its length, turns at random, and uses no link twice."""
    rng = np.random.default_rng(seed)
    by_id = {link.id: link for link in links}
    sizes = np.array([link_length(link) for link in links])
    for start in rng.choice(len(links), count * _STARTS_PER_ROUTE, p=sizes / sizes.sum()) if links else ():
        if count and (route := _walk(links[start], by_id, length, rng)):
            count -= 1
            yield route


def _walk(start: Link, by_id: Mapping[str, Link], length: float, rng: np.random.Generator) -> list[Link]:
    """Depth first, so it backs out of dead ends."""
    pending = [[start]]
    for _ in range(_MOST_TRIES):
        if not pending:
            break
        route = pending.pop()
        if sum(map(link_length, route)) >= length:
            return route
        used = {link.id for link in route}
        onward = [
            [*route, by_id[name]] for name in route[-1].successors if name in by_id and name not in used
        ]
        pending += [onward[i] for i in rng.permutation(len(onward)) if not _is_banned(onward[i])]
    return []


def _is_banned(route: list[Link]) -> bool:
    for place, link in enumerate(route):
        if link.banned:
            ways = tuple(dict.fromkeys(later.road.feature.id for later in route[place + 1 :]))
            if any(ways[: len(banned)] == banned for banned in link.banned):
                return True
    return False


def route_points(route: Sequence[Link], heights: Mapping[tuple[int, int], Floats], length: float) -> Floats:
    """(map x, map y, height, pace) along the lanes and the turns between them, as traffic drives them."""
    profiles = [Profile(x.road, heights[x.road.key], 0 * heights[x.road.key]) for x in route]
    lanes = [lane_spots(link, profile) for link, profile in zip(route, profiles, strict=True)]
    pieces, first = [], 0
    for (start, before), (end, after) in pairwise(zip(route, lanes, strict=True)):
        turn = turn_between(start, before, end, after)
        pieces.append((np.concatenate([before[first : turn.leaves + 1], turn.spots]), start.pace))
        first = turn.joins
    pieces.append((lanes[-1][first:], route[-1].pace))
    points = np.concatenate(
        [np.column_stack([x["x"], x["y"], x["height"], np.full(len(x), pace)]) for x, pace in pieces]
    )
    metres = distances_along(points) * route[0].road.scale
    return np.asarray(points[(metres >= _RUN_IN) & (metres <= length)])
