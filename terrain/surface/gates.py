"""Bollards and shut gates, standing across their roads. The same are drawn and are solid."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, leftward, unit
from terrain.roads.gates import Gate
from terrain.roads.profiles import Profile
from terrain.surface.barriers import Barriers

POSTS = {"bollard", "block", "planter", "cycle_barrier", "motorcycle_barrier", "tank_trap"}
# In metres. A person passes between two posts, and no car does.
_POST_SPACING, _POST_WIDTH, _POST_HEIGHT = 1.4, 0.24, 0.95
_GATE_THICKNESS, _GATE_HEIGHT, _FOOTING = 0.12, 1.3, 0.4
# Kept clear beside another road, since mappers put a driveway's gate close to the street's middle.
_ROAD_ROOM = 0.6


def raise_gates(gates: Sequence[Gate], profiles: Sequence[Profile]) -> Barriers:
    """Their `owners` are indices into `gates`."""
    by_key = {profile.road.key: profile for profile in profiles}
    rows = [np.zeros((0, 10))]
    for number, gate in enumerate(gates):
        road, vertex = max(gate.closes, key=lambda x: x[0].half_width)
        if road.key in by_key and not gate.is_at_junction:
            pieces = _pieces(by_key[road.key], vertex, gate.feature.tags["barrier"] in POSTS)
            lines, is_free = shapely.linestrings(pieces[:, :4].reshape(-1, 2, 2)), ~np.isnan(pieces[:, 6])
            for other, *_ in profiles:
                if other.level == road.level and gate.feature.id not in other.feature.nodes:
                    is_free &= ~shapely.dwithin(
                        other.line, lines, (other.half_width + _ROAD_ROOM) / other.scale
                    )
            rows.append(np.column_stack([pieces, np.full(len(pieces), number)])[is_free])
    ends, sideways, grounds, heights, owners = np.split(np.concatenate(rows), (4, 6, 8, 9), axis=1)
    return Barriers(
        ends.reshape(-1, 2, 2),
        np.repeat(sideways[:, None], 2, axis=1),
        grounds - _FOOTING,
        grounds,
        grounds + heights,
        np.ones(grounds.shape, bool),
        owners.ravel().astype(int),
    )


def _pieces(profile: Profile, vertex: int, is_posts: bool) -> Floats:
    """Rows of both ends, the way to the left face, the ground at both ends, and the height."""
    road = profile.road
    chainage = road.stations.chainage[road.stations.vertices[[vertex]]]
    count = math.ceil(2 * road.half_width / _POST_SPACING)
    edges = np.linspace(-road.half_width, road.half_width, count + 1)
    lefts = np.column_stack([edges[:-1], edges[1:]])
    if is_posts:
        lefts = lefts.mean(axis=1, keepdims=True) + np.array([-0.5, 0.5]) * _POST_WIDTH
    ends = np.array([[road.beside(chainage, left)[0] for left in pair] for pair in lefts])
    grounds = np.array([[profile.at(chainage, left)[0] for left in pair] for pair in lefts])
    thickness, height = (_POST_WIDTH, _POST_HEIGHT) if is_posts else (_GATE_THICKNESS, _GATE_HEIGHT)
    sideways = leftward(unit(ends[:, 1] - ends[:, 0])) * thickness / 2 / road.scale
    return np.column_stack([ends.reshape(-1, 4), sideways, grounds, np.full(count, height)])
