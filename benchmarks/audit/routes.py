"""Seeded random routes through the lane graph."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from terrain.arrays import Floats, lengths
from terrain.roads.graph import Link

# The search from one start gives up after this many links.
_MOST_TRIES = 400
# Starts that are tried for each route wanted, before a network is taken to have no more.
_STARTS_PER_ROUTE = 50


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
    """(map x, map y, height, pace) about every metre. Each lane is left short of its end."""
    pieces = []
    for place, link in enumerate(route):
        along = np.append(0.0, np.cumsum(lengths(np.diff(link.points, axis=0)))) * link.road.scale
        neighbours = route[max(place - 1, 0) : place + 2]
        trim = min(max(abs(other.lane.offset) for other in neighbours) + 1.0, along[-1] / 2)
        wanted = np.linspace(trim, along[-1] - trim, round(along[-1] - 2 * trim) + 1)
        x, y, chainage = (np.interp(wanted, along, values) for values in (*link.points.T, link.chainage))
        height = np.interp(chainage, link.road.stations.chainage, heights[link.road.key])
        pieces.append(np.column_stack([x, y, height, np.full(len(x), link.pace)]))
    points = np.concatenate(pieces)
    metres = np.append(0.0, np.cumsum(lengths(np.diff(points, axis=0)))) * route[0].road.scale
    return np.asarray(points[metres <= length])
