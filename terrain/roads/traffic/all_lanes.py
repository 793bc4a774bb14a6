"""A tile's lanes and turns for autopilots, which also use the roads that ambient traffic keeps out of."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import ndimage

from terrain.arrays import Bounds, Floats, Geometry, Records
from terrain.geodesy.mercator import TileGrid
from terrain.roads.graph import Link
from terrain.roads.profiles import Profile
from terrain.roads.traffic.build import DEMAND, MARGIN, NEAR, crossings, join, obey
from terrain.roads.traffic.holds import signalled_lanes, steps_along
from terrain.roads.traffic.paths import lane_spots, turn_between
from terrain.sampling.lane_tile import LANE_SPOT, TURN, LaneTile
from terrain.sampling.traffic_tile import KEYS_EACH, LANE_STEP, first_key
from terrain.shapes import contains

# The m/s² by which a car may grow lighter over a crest, as judged over some metres.
_CREST_COMFORT, _CREST_LENGTH = 3.5, 4.0
# Downhill a driver keeps the distance in which it could stop at this many g on the level.
_BRAKING = 0.55


def lane_tile(
    grid: TileGrid,
    find_links: Callable[[Bounds], Iterable[Link]],
    find_profiles: Callable[[Bounds], Iterable[Profile]],
    footprint: Geometry,
    lines: Records,
) -> LaneTile:
    bounds = grid.padded(MARGIN / grid.scale)
    links = {link.id: link for link in find_links(bounds)}
    if not links:
        return LaneTile.empty()
    heights = {profile.road.key: profile for profile in find_profiles(bounds)}
    lanes = {name: _for_slopes(lane_spots(x, heights.get(x.road.key))) for name, x in links.items()}
    pairs = [(link, links[name]) for link in links.values() for name in link.successors if name in links]
    turns = [(a, b, turn_between(a, lanes[a.id], b, lanes[b.id])) for a, b in pairs]
    used, steps = join(links, lanes, turns, signalled_lanes(list(lanes.values()), lines, grid.scale))
    # A trip may begin or end on the parts of a lane that no turn leads to or from.
    spots = np.concatenate([*lanes.values(), *(turn.spots for *_, turn in turns)])
    holds = obey(spots, np.concatenate([steps, steps_along(lanes.values())]), lines, grid.scale)
    low, high = np.reshape(grid.padded(NEAR / grid.scale), (2, 2))
    used = used[((_points(used) > low) & (_points(used) < high)).all(axis=1)]

    turn_keys = [first_key(f"{a.id}>{b.id}") for a, b in pairs]
    main = [first_key(name) for name, link in links.items() if link.road.kind in DEMAND]
    main += [
        key for key, ends in zip(turn_keys, pairs, strict=True) if all(x.road.kind in DEMAND for x in ends)
    ]
    is_main, is_turn = (np.isin(used["key"] // KEYS_EACH * KEYS_EACH, x) for x in (main, turn_keys))
    crossed = crossings(used, steps, (_points(used) - grid.centre) * grid.scale)
    # Cars stop across the mouths of minor roads, as ambient ones do. Else a village would have no stops.
    own, other = np.concatenate([crossed, crossed[:, ::-1]]).T
    counts = is_main[other] | ~is_main[own]
    free = np.intersect1d(used["key"], spots["key"][spots["berth"]])
    stops, waits = (np.setdiff1d(free, used["key"][own[x]]) for x in (counts, counts & is_turn[other]))

    spots = spots[grid.holds(_points(spots)) & contains(footprint, _points(spots))]
    spots = spots[np.argsort(spots["key"])]
    found = np.zeros(len(spots), LANE_SPOT)
    for name in ("key", "x", "y", "height", "heading", "speed", "gives_way"):
        found[name] = spots[name]
    found["can_stop"], found["can_wait"] = np.isin(spots["key"], stops), np.isin(spots["key"], waits)
    rows = [
        (key, turn.leaves, turn.joins, a.road.kind in DEMAND and b.road.kind not in DEMAND)
        for key, (a, b, turn) in zip(turn_keys, turns, strict=True)
        if ((_points(turn.spots) > low) & (_points(turn.spots) < high)).all(axis=1).any()
    ]
    keeps_left = np.mean([link.road.keep_left for link in links.values()]) > 0.5
    return LaneTile(
        found, np.array(rows, TURN), np.array([keeps_left]), holds[np.isin(holds["key"], spots["key"])]
    )


def _points(spots: Records) -> Floats:
    return np.column_stack([spots["x"], spots["y"]])


def _for_slopes(lane: Records) -> Records:
    """Slower over crests and down hills."""
    pitches = ndimage.gaussian_filter1d(
        np.nan_to_num(lane["pitch"]), _CREST_LENGTH / LANE_STEP, mode="nearest"
    )
    crests = np.maximum(-np.gradient(pitches) / LANE_STEP, 1e-9)
    downhill = np.sqrt(np.clip(1.0 + np.sin(pitches) / _BRAKING, 0.25, 1.0))
    lane["speed"] = np.minimum(lane["speed"] * downhill, np.sqrt(_CREST_COMFORT / crests))
    return lane
