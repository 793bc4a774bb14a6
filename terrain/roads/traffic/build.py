"""A tile's traffic paths, from the lane graph and the road profiles around it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Floats, Geometry, Ints, Records
from terrain.geodesy.mercator import TileGrid
from terrain.roads.graph import LaneGraph, Link
from terrain.roads.profiles import Profiles
from terrain.roads.rules.streets import is_roundabout
from terrain.roads.traffic.beside import lanes_beside
from terrain.roads.traffic.holds import StopLineIndex, signalled_lanes
from terrain.roads.traffic.paths import STRAIGHT_ON, Turn, lane_spots, turn_back, turn_between
from terrain.sampling.stop_lines import STOP
from terrain.sampling.traffic_tile import HALF_LENGTH, LEVEL_HEIGHT, STEP, WIDEST_CAR, TrafficTile
from terrain.shapes import contains

# How busy each class of road is. It also ranks them for giving way. Other classes have no traffic.
DEMAND = {
    **{"motorway": 10.0, "trunk": 9.0, "primary": 8.0, "secondary": 6.0, "tertiary": 4.0},
    **{"motorway_link": 3.4, "trunk_link": 3.3, "primary_link": 3.2, "secondary_link": 3.1},
    **{"tertiary_link": 3.0, "unclassified": 1.5, "road": 1.5, "residential": 1.0, "living_street": 0.3},
    # A circuit is closed to traffic, and has lanes only for fleets.
    "raceway": 0.0,
}
_STRAIGHT_PREFERENCE = 2.0
# In metres: paths this near to the tile bear on its berths, and they are made of lanes within the second.
NEAR, MARGIN = 25.0, 100.0
# Spots that overlap and are at most this many steps apart are in line: a car at one just follows the other.
_IN_LINE = 8
# A car waits only where its lane is about straight, so that those behind it are never in its way.
_STRAIGHT_HALF_WIDTH = WIDEST_CAR / 2 + 0.3
# In metres. The map is not quite conformal, so berths are judged with a little to spare.
_SPARE = 0.04


def traffic_tile(
    grid: TileGrid, lanes: LaneGraph, profiles: Profiles, footprint: Geometry, lines: Records
) -> TrafficTile:
    bounds = grid.padded(MARGIN / grid.scale)
    links = {link.id: link for link in lanes.links(bounds) if link.road.kind in DEMAND}
    if not links:
        return TrafficTile.empty()
    heights = {profile.road.key: profile for profile in profiles.within(bounds)}
    own = {name: lane_spots(x, heights.get(x.road.key)) for name, x in links.items()}
    signalled = signalled_lanes(list(own.values()), lines, grid.scale)
    spots, steps = join(links, own, _turns(links, own), signalled)
    holds = obey(spots, steps, lines, grid.scale)
    points = np.column_stack([spots["x"], spots["y"]])
    low, high = np.reshape(grid.padded(NEAR / grid.scale), (2, 2))
    is_near = ((points > low) & (points < high)).all(axis=1)
    spots, points = spots[is_near], points[is_near]
    spots["berth"][crossings(spots, steps, (points - grid.centre) * grid.scale)] = False
    spots = spots[grid.holds(points) & contains(footprint, points)]
    holds, beside = (x[np.isin(x["key"], spots["key"])] for x in (holds, lanes_beside(links, own)))
    return TrafficTile(spots, steps[np.isin(steps["start"], spots["key"])], holds, beside)


def obey(spots: Records, steps: Records, lines: Records, scale: float) -> Records:
    """Keep cars from waiting across stop lines, have them give way at signs, and return the holds."""
    index = StopLineIndex(lines, spots, scale)
    holds = index.holds(steps)
    spots["berth"] &= ~np.isin(spots["key"], np.append(index.kept_clear, holds["key"]))
    spots["gives_way"] |= np.isin(spots["key"], holds["key"][holds["rule"] <= STOP])
    return holds


def join(
    links: dict[str, Link],
    lanes: dict[str, Records],
    turns: Iterable[tuple[Link, Link, Turn]],
    signalled: set[int],
) -> tuple[Records, Records]:
    """All spots and steps. A lane is used from the first turn that joins it to the last that leaves it.

    Lanes that are `signalled`, by their first keys, give way to no other road.
    """
    exits: dict[str, list[tuple[Link, Turn]]] = defaultdict(list)
    entries: dict[str, list[int]] = defaultdict(list)
    feeders: dict[str, list[Link]] = defaultdict(list)
    for start, end, turn in turns:
        exits[start.id].append((end, turn))
        entries[end.id].append(turn.joins)
        feeders[end.id].append(start)
    spots, steps = [], []
    for name, link in links.items():
        lane, demand = lanes[name], _demand(link)
        lane["demand"] = demand
        # A roundabout that filled up would lock, so nobody waits in one but at its own signals.
        may_wait = not is_roundabout(link.road) or lane["key"][0] in signalled
        lane["berth"] = (lane["half_width"] < _STRAIGHT_HALF_WIDTH) & may_wait
        onward = np.zeros(len(lane))
        for end, turn in exits[name]:
            preference = _STRAIGHT_PREFERENCE if abs(turn.angle) < STRAIGHT_ON else 1
            weight = (_demand(end) or 1) * preference
            turn.spots["demand"] = demand
            rivals = [link] if lane["key"][0] in signalled else feeders[end.id]
            turn.spots["gives_way"] = _gives_way(link, turn.angle, rivals, len(exits[name]))
            keys = lane["key"][turn.leaves], *turn.spots["key"], lanes[end.id]["key"][turn.joins]
            spots.append(turn.spots)
            steps.append(_steps(np.array(keys), weight))
            onward[: turn.leaves] += weight
        first = min(entries[name], default=0)
        last = max((turn.leaves for _, turn in exits[name]), default=len(lane) - 1)
        spots.append(lane[first : last + 1])
        steps.append(_steps(lane["key"][first : last + 1], np.where(onward, onward, 1.0)[first:last]))
    return np.concatenate(spots), np.concatenate(steps)


def _turns(links: dict[str, Link], lanes: dict[str, Records]) -> Iterator[tuple[Link, Link, Turn]]:
    by_start: dict[tuple[tuple[int, int], float], list[Link]] = defaultdict(list)
    for link in links.values():
        by_start[link.road.key, link.chainage[0]].append(link)
    for name, link in links.items():
        ends = [links[onward] for onward in link.successors if onward in links]
        ends = [end for end in ends if bool(DEMAND[end.road.kind]) == bool(DEMAND[link.road.kind])]
        for end in ends:
            yield link, end, turn_between(link, lanes[name], end, lanes[end.id])
        backs = [x for x in by_start[link.road.key, link.chainage[-1]] if x.direction != link.direction]
        if backs and not ends and (turn := turn_back(link, lanes[name], backs[0], lanes[backs[0].id])):
            yield link, backs[0], turn


def _demand(link: Link) -> float:
    return DEMAND.get(link.road.kind, 0.0)


def _gives_way(link: Link, angle: float, feeders: list[Link], choices: int) -> bool:
    """To a roundabout, to a busier road, and when turning across oncoming traffic."""

    def rank(each: Link) -> tuple[bool, float]:
        return is_roundabout(each.road), _demand(each)

    is_two_way = any(lane.direction != link.direction for lane in link.road.section.lanes if lane.for_cars)
    crosses = is_two_way and choices > 1 and angle * (1 if link.road.keep_left else -1) > STRAIGHT_ON
    return crosses or rank(link) < max(map(rank, feeders))


def _steps(keys: Ints, weights: Floats | float) -> Records:
    steps = np.zeros(len(keys) - 1, STEP)
    steps["start"], steps["end"], steps["weight"] = keys[:-1], keys[1:], weights
    return steps


def crossings(spots: Records, steps: Records, points: Floats) -> Ints:
    """The pairs of spots at which two cars would touch, and which are not in line."""
    if not len(spots):
        return np.zeros((0, 2), int)
    widths = spots["half_width"] + _SPARE
    pairs: Ints = cKDTree(points).query_pairs(2 * np.hypot(HALF_LENGTH, widths.max()), output_type="ndarray")
    a, b = pairs.T
    pairs = pairs[_overlap(spots[a], spots[b], points[b] - points[a])]
    if len(pairs):
        (a, b), reach = pairs.T, _reach(spots, steps)
        pairs = pairs[~np.asarray(reach[a, b] + reach[b, a]).ravel()]
    return pairs


def _overlap(a: Records, b: Records, offsets: Floats) -> Bools:
    """By separating axes."""
    along, across = (np.abs(f(a["heading"] - b["heading"])) for f in (np.cos, np.sin))
    touch: Bools = np.abs(a["height"] - b["height"]) < LEVEL_HEIGHT + _SPARE
    length = HALF_LENGTH + _SPARE
    for own, other in ((a, b), (b, a)):
        sin, cos, width = np.sin(own["heading"]), np.cos(own["heading"]), other["half_width"] + _SPARE
        ahead, right = offsets[:, 0] * sin + offsets[:, 1] * cos, offsets[:, 0] * cos - offsets[:, 1] * sin
        touch &= np.abs(ahead) < length + length * along + width * across
        touch &= np.abs(right) < own["half_width"] + _SPARE + length * across + width * along
    return touch


def _reach(spots: Records, steps: Records) -> sparse.csr_matrix:
    """Which spots lie a few steps on from which."""
    order = np.argsort(spots["key"])
    steps = steps[np.isin(steps["start"], spots["key"]) & np.isin(steps["end"], spots["key"])]
    starts, ends = (
        order[np.searchsorted(spots["key"], steps[end], sorter=order)] for end in ("start", "end")
    )
    onward = sparse.csr_matrix((np.ones(len(steps), bool), (starts, ends)), (len(spots),) * 2)
    reach = onward
    for _ in range(_IN_LINE - 1):
        reach = reach + reach @ onward
    return reach
