"""The stage that settles road heights, block by block.

A block is graded with the roads around it, and keeps only the stations inside it. Each station thus
has one height whichever tile asks, and the margin makes neighbouring blocks all but agree.
"""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from terrain.arrays import Bounds, Floats, Ints
from terrain.layout import PHYSICS_ZOOM
from terrain.mercator import HALF_WORLD, ground_scale
from terrain.osm.features import Feature, Kind
from terrain.osm.source import FeatureSource
from terrain.roads.grading import Site, grade
from terrain.roads.network import Network
from terrain.roads.road import Road
from terrain.stages import UNKEPT, Stages

# In map units. A block is two ground tiles wide, and its edges run through the middles of tiles. On theirs,
# each tile's margin would reach into four blocks.
_BLOCK_SIZE = 2 * 2 * HALF_WORLD / 2**PHYSICS_ZOOM
_BLOCK_SHIFT = _BLOCK_SIZE / 4
# Several times the length over which one station's height tells on another's, in metres.
_BLOCK_MARGIN = 400.0
# A chain of bridges or tunnels is followed out of the block for at most this many ways.
_LONGEST_CHAIN = 500
_CACHED_BLOCKS = 96
_CACHED_ROADS = 20_000


class Profile(NamedTuple):
    """A road with its heights and crossfalls at the stations near some area, and NaN at the others."""

    road: Road
    heights: Floats
    crossfalls: Floats

    def at(self, chainage: Floats, left: Floats | float = 0.0) -> Floats:
        stations = self.road.stations.chainage
        heights: Floats = np.interp(chainage, stations, self.heights)
        return heights + left * np.interp(chainage, stations, self.crossfalls) if np.any(left) else heights


class Profiles:
    def __init__(
        self, index: FeatureSource, survey: Callable[[Floats], Site], stages: Stages = UNKEPT
    ) -> None:
        self._stages = stages
        self._index = index
        self._survey = survey
        self._roads: dict[tuple[int, int], Road] = {}
        self._block = lru_cache(_CACHED_BLOCKS)(self._grade_block)

    def roads(self, bounds: Bounds, min_size: float = 0.0) -> list[Road]:
        return [self._road(feature) for feature in self._index.query(Kind.ROAD, bounds, min_size)]

    def within(self, bounds: Bounds, *, from_last: bool = False) -> list[Profile]:
        """Roads that have stations in `bounds`. A bridge or tunnel has all its heights.

        Two processes share the grading if one of them takes the blocks `from_last`.
        """
        low, high = np.reshape(bounds, (2, 2))
        found = []
        for road in self.roads(bounds):
            points = road.stations.points
            wanted = ((points >= low) & (points <= high)).all(axis=1)
            if wanted.any():
                # One more at either end, so that every edge that reaches into the bounds is whole.
                wanted = np.convolve(wanted, [1, 1, 1])[1:-1] > 0
                found.append((road, _by_block(road, np.flatnonzero(wanted | (not road.is_on_ground)))))
        blocks = sorted({block for _, stations in found for block in stations}, reverse=from_last)
        graded = {block: self._block(*block) for block in blocks}
        profiles = []
        for road, stations in found:
            values = np.full((2, len(road.stations.points)), np.nan)
            for block, owned in stations.items():
                values[:, owned] = graded[block][road.key][:, owned]
            profiles.append(Profile(road, *values))
        return profiles

    def _road(self, feature: Feature) -> Road:
        if len(self._roads) > _CACHED_ROADS:
            self._roads.clear()
        road = Road(feature, self.roads)
        return self._roads.setdefault(road.key, road)

    def _grade_block(self, x: int, y: int) -> dict[tuple[int, int], Floats]:
        low = np.array([x, y]) * _BLOCK_SIZE + _BLOCK_SHIFT
        margin = _BLOCK_MARGIN / ground_scale(low[1] + _BLOCK_SIZE / 2)
        bounds = *(low - margin), *(low + _BLOCK_SIZE + margin)
        network = Network(self._with_structure_ends(self.roads(bounds)))
        site = self._survey(network.points)
        # By what goes in, since a streamed map may have changed since the heights were kept.
        given = repr([(road.key, road.feature.tags) for road in network.roads]).encode()
        digest = hashlib.sha256(
            b"".join([given, *(x.tobytes() for x in (network.points, network.edges, *site))])
        )
        graded = self._stages.once(
            f"grading/{digest.hexdigest()}", lambda: np.concatenate(grade(network, site)).tobytes()
        )
        heights, crossfalls = np.split(np.frombuffer(graded), [len(network)])
        values = np.stack([heights[np.concatenate(network.vertices_of)], crossfalls])
        cuts = np.cumsum([len(vertices) for vertices in network.vertices_of])[:-1]
        return dict(zip((road.key for road in network.roads), np.split(values, cuts, axis=1), strict=True))

    def _with_structure_ends(self, roads: list[Road]) -> list[Road]:
        """Add the roads that bridges and tunnels lead to or cross, since their heights come from those."""
        known = {road.key: road for road in roads}
        for _ in range(_LONGEST_CHAIN):
            structures = [road for road in roads if not road.is_on_ground]
            met = {
                other.key: other
                for road in structures
                for other in self.roads(road.line.bounds)
                if other.key not in known and other.line.intersects(road.line)
            }
            if not (roads := list(met.values())):
                break
            known |= met
        return list(known.values())


def _by_block(road: Road, stations: Ints) -> dict[tuple[int, ...], Ints]:
    blocks = np.floor((road.stations.points[stations] - _BLOCK_SHIFT) / _BLOCK_SIZE).astype(int)
    return {block: stations[(blocks == block).all(axis=1)] for block in set(map(tuple, blocks.tolist()))}
