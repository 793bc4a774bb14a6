"""Seeded random routes through the lane graph."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from earth_view.tiles.routing.models import RouteArm, RoutePlan
from terrain.arrays import Floats, distances_along, with_heights
from terrain.geodesy.mercator import to_degrees
from terrain.roads.graph import Link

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


def plan_of(route: Sequence[Link], lanes: Mapping[str, int], length: float) -> RoutePlan:
    """Its first metres. `lanes` has how many each arm has."""
    points = np.concatenate([link.points for link in route])
    along = distances_along(points) * route[0].road.scale - _RUN_IN
    ends = along[np.cumsum([len(link.points) for link in route]) - 1].clip(0, None)
    length = min(length, along[-1] - _RUN_IN)
    distances = np.array([0.0, *along[(along > 0) & (along < length)], length])
    line = to_degrees(np.column_stack([np.interp(distances, along, values) for values in points.T]))
    arms = [
        RouteArm(arm_of(link), lanes[arm_of(link)], start, min(end, length), 0, 0.0 if start else _RUN_IN)
        for link, start, end in zip(route, [0.0, *ends], ends.tolist(), strict=False)
        if start < length
    ]
    return RoutePlan(with_heights(line, 0.0), distances, length, 0.0, 0.0, 0.0, [], [], [length], arms)


def arm_of(link: Link) -> str:
    return link.id.rpartition("/")[0]


def height_at(link: Link, heights: Mapping[tuple[int, int], Floats], metres: float = _RUN_IN) -> float:
    """Of its road, some metres along it."""
    chainage = link.chainage[0] + metres * np.sign(link.chainage[-1] - link.chainage[0])
    return float(np.interp(chainage, link.road.stations.chainage, heights[link.road.key]))
