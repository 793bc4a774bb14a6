"""Where on a network a route starts and ends."""

import math
from typing import Any, NamedTuple

import numpy as np

from earth_view.tiles.routing.heights import road_heights
from earth_view.tiles.routing.kernels import flood
from earth_view.tiles.routing.network import RoutingGraph, RoutingProfile, fits
from earth_view.tiles.routing.sheets import tiles_in
from terrain.arrays import Floats, Ints, lengths
from terrain.geodesy.mercator import around, ground_scale

# A point goes to a way within so many metres, which is looked for in these steps.
REACH = 2000.0
_RADII = 50.0, 400.0, REACH
# In metres: how much farther off a way counts as if it is a tunnel, or does not run as the vehicle faces.
_UNDERGROUND, _ASKEW = 30.0, 4.0
_ALIGNED = math.cos(math.pi / 4)
# Levels are told apart among the ways this many metres beyond the nearest. A height may be out by the second.
_LEVELS_REACH, _HEIGHT_SLACK = 10.0, 2.5
# Arms that pass within these metres of one point share it.
SAME_SPOT = 0.3
# The seconds that it counts as to start against the way that the vehicle faces.
_TURNING_ROUND = 60.0
# Fewer arms than this are a fragment, if they lead to no others or none lead to them. A point passes over one
# for a way that is no fragment, or has so many times its length.
_FRAGMENT, _MUCH_LONGER = 200, 5.0
# That way may be these metres off, and so many more for each metre to the fragment, which is then less
# likely to be what was meant.
_PASSING_OVER, _PER_METRE = 200.0, 10.0
_MOST_TRIES = 50


class Spot(NamedTuple):
    arm: int
    along: float
    """In metres."""
    cost: float = 0.0
    """The seconds that it counts as to start or end there."""


class NearbyWays(NamedTuple):
    """The point of each segment that is nearest to some point."""

    arms: Ints
    feet: Floats
    """Map x, map y and metres along the arm."""
    distances: Floats
    headings: Floats


class Stop(NamedTuple):
    """One of the points that a route is asked for."""

    point: Floats
    heading: float | None = None
    altitude: float | None = None
    is_first: bool = False
    keeps_heading: bool = False


class Snap(NamedTuple):
    spots: list[Spot]
    distance: float


def nearby(network: RoutingGraph, point: Floats, radius: float) -> NearbyWays:
    west, south, east, north = bounds = around(point, radius)
    network.load(tiles := tiles_in(bounds, network.layer.zoom))
    parts: list[list[Any]] = []
    for boxes, *columns in (network.segments[tile] for tile in tiles):
        rows = np.flatnonzero(
            (boxes[0] <= east) & (boxes[1] <= north) & (boxes[2] >= west) & (boxes[3] >= south)
        )
        parts.append([column[rows] for column in columns])
    starts, ends, arms = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    spans = ends - starts
    (x, y, _), (to_x, to_y) = spans.T, (point - starts[:, :2]).T
    feet = starts + spans * ((to_x * x + to_y * y) / np.maximum(x * x + y * y, 1e-18)).clip(0, 1)[:, None]
    return NearbyWays(arms, feet, lengths(feet[:, :2] - point) * ground_scale(point[1]), np.arctan2(x, y))


def snap(
    network: RoutingGraph,
    profile: RoutingProfile,
    stop: Stop,
    reach: float = REACH,
    without: Ints | None = None,
) -> Snap | None:
    """Return the arms through the nearest point of a way that the profile may use."""
    for radius in (min(each, reach) for each in _RADII):
        near = nearby(network, stop.point, radius)
        graph = network.graph
        arms, is_usable = graph.arms[near.arms], graph.costs(profile)[near.arms] < np.inf
        if stop.is_first and profile.avoid:
            is_usable = fits(arms, profile)
        if without is not None:
            is_usable &= ~np.isin(near.arms, without)
        # Any point of the paving is on the road, but its middle settles ties.
        gaps = np.maximum(near.distances - arms["half_width"], 0.0) + near.distances / 10
        gaps[~is_usable | (near.distances > radius)] = np.inf
        if stop.heading is not None:
            gaps += _ASKEW * (np.cos(near.headings - stop.heading) < _ALIGNED)
        if stop.altitude is None:
            gaps += _UNDERGROUND * arms["is_tunnel"]
        elif len(gaps):
            gaps += _off_level(network, near, gaps, stop.altitude)
        if len(gaps) and gaps[best := gaps.argmin()] < (radius if radius < reach else np.inf):
            same = np.flatnonzero((gaps < np.inf) & (lengths(near.feet - near.feet[best]) < SAME_SPOT))
            return Snap(_spots(network, near, same, best, stop), float(near.distances[best]))
        if radius == reach:
            break
    return None


def _spots(network: RoutingGraph, near: NearbyWays, rows: Ints, best: np.intp, stop: Stop) -> list[Spot]:
    arms, spots = network.graph.arms, dict[int, Spot]()
    for row in sorted(rows.tolist(), key=lambda row: near.distances[row]):
        arm, along, first = int(near.arms[row]), float(near.feet[row, 2]), near.arms[best]
        # Another way passes the same point only at a junction, or on another level.
        if arms[arm]["way"] == arms[first]["way"] or min(along, arms[arm]["length"] - along) < SAME_SPOT:
            turn = 0.0 if stop.heading is None else (1 - math.cos(near.headings[row] - stop.heading)) / 2
            spots.setdefault(arm, Spot(arm, along, _TURNING_ROUND * turn))
    onward = [spot for spot in spots.values() if stop.keeps_heading and spot.cost < _TURNING_ROUND / 2]
    return sorted(onward or spots.values(), key=lambda spot: network.ids[spot.arm])


def _off_level(network: RoutingGraph, near: NearbyWays, gaps: Floats, altitude: float) -> Floats:
    """The metres that ways count as farther off for being above or below a vehicle."""
    graph, extra = network.graph, np.zeros(len(gaps))
    rows = np.flatnonzero(gaps < gaps.min() + _LEVELS_REACH)
    arms = graph.arms[near.arms[rows]]
    if (arms["is_bridge"] | arms["is_tunnel"]).any() and len(set(arms["way"].tolist())) > 1:
        points = [
            first + np.searchsorted(graph.points[first : first + count - 1, 2], along)
            for first, count, along in zip(arms["first"], arms["count"], near.feet[rows, 2], strict=True)
        ]
        errors = np.nan_to_num(np.abs(road_heights(network, np.array(points), arms["way"]) - altitude))
        # Against the best of them, so that they all stay ahead of the ways that are farther off.
        extra[rows] = _LEVELS_REACH * np.maximum(errors - errors.min() - _HEIGHT_SLACK, 0.0)
    return extra


def fragment(
    network: RoutingGraph, profile: RoutingProfile, spots: list[Spot], is_onward: bool
) -> Ints | None:
    """Return all the arms that some spots lead to, or that lead to them, unless they are many."""
    found = np.empty(_FRAGMENT + len(spots), np.int64)
    found[: len(spots)] = [spot.arm for spot in spots]
    while True:
        graph = network.graph
        ranges, others = (graph.onward, graph.targets) if is_onward else (graph.backward, graph.feeders)
        if (count := flood(ranges, others, graph.costs(profile), found, len(spots))) >= 0:
            return graph.arms["base"][found[:count]] if count < len(found) else None
        arm = np.array([-1 - count])
        network.load_at(graph.ends(arm) if is_onward else graph.points[graph.arms["first"][arm]])


def cut_off(
    network: RoutingGraph, profile: RoutingProfile, own: Snap, other: Snap, is_onward: bool
) -> Ints | None:
    """Return the fragment that one end of a leg is on, unless the other end is on it too."""
    if (arms := fragment(network, profile, own.spots, is_onward)) is None:
        return None
    graph, others = network.graph, [spot.arm for spot in other.spots]
    if not is_onward:
        # The start may be on an arm that is closed, and so in no fragment.
        others += [x for arm in others for x in graph.arms["base"][graph.targets[slice(*graph.onward[arm])]]]
    return None if np.isin(others, arms).any() else arms


def past_fragment(
    network: RoutingGraph, profile: RoutingProfile, stop: Stop, nearest: Snap, other: Snap, is_onward: bool
) -> Snap:
    """Return a way near a point that is better than the nearest, which is cut off from the other end."""
    passed = fragment(network, profile, nearest.spots, is_onward)
    if passed is None:
        return nearest
    best, wanted = nearest, _MUCH_LONGER * network.graph.arms["length"][passed].sum()
    reach = min(_PASSING_OVER + _PER_METRE * nearest.distance, REACH)
    for _ in range(_MOST_TRIES):
        if not (found := snap(network, profile, stop, reach, passed)):
            break
        if (arms := fragment(network, profile, found.spots, is_onward)) is None:
            return found
        if network.graph.arms["length"][arms].sum() > wanted:
            if cut_off(network, profile, found, other, is_onward) is None:
                return found
            # The other end may yet be moved onto it.
            best = found if best is nearest else best
        passed = np.concatenate([passed, arms])
    return best
