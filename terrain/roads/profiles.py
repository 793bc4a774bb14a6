"""The stage that settles road heights, block by block.

A block is graded with the roads around it, so that it all but agrees with its neighbours, and fades into
them along its edges. Each station thus has one height whichever tile asks.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from terrain.arrays import Bools, Bounds, Floats, Ints, bounds_of, smoothstep, with_heights
from terrain.caching.stages import UNCACHED, Stages
from terrain.geodesy.mercator import HALF_WORLD, ground_scale
from terrain.layout import PHYSICS_ZOOM
from terrain.roads.grading.site import Site
from terrain.roads.grading.solving import grade
from terrain.roads.network import Network
from terrain.roads.railways import RailTrack, is_built
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.source import FeatureSource

# In map units. A block is two ground tiles wide, and its edges run through the middles of tiles. On theirs,
# each tile's margin would reach into four blocks.
_BLOCK_SIZE = 2 * 2 * HALF_WORLD / 2**PHYSICS_ZOOM
_BLOCK_SHIFT = _BLOCK_SIZE / 4
# Two blocks share the stations within this many map units of their edge.
_BLOCK_FADE = 200.0
# Several times the length over which one station's height tells on another's, in metres.
_BLOCK_MARGIN = 400.0
# A chain of bridges or tunnels is followed out of the block for at most this many ways.
_LONGEST_CHAIN = 500
_CACHED_BLOCKS = 96
_CACHED_ROADS = 20_000

_Block = tuple[int, ...]
_Shares = dict[_Block, tuple[Ints, Floats]]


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
        self, index: FeatureSource, site_at: Callable[[Floats, Bools], Site], stages: Stages = UNCACHED
    ) -> None:
        """`site_at` takes points, and which of them are near enough to the block to matter."""
        self._stages = stages.of(site_at)
        self._index = index
        self._site_at = site_at
        self._roads: dict[tuple[int, int], Road] = {}
        self._block = lru_cache(_CACHED_BLOCKS)(self._kept_block)
        self._fresh_block = lru_cache(_CACHED_BLOCKS)(lambda block: _by_road(*self._grade_block(block)))

    def roads(self, bounds: Bounds, min_size: float = 0.0) -> list[Road]:
        return [self._road(feature) for feature in self._index.query(FeatureKind.ROAD, bounds, min_size)]

    def within(self, bounds: Bounds) -> list[Profile]:
        """Roads that have stations in `bounds`. A bridge or tunnel has all its heights."""
        return self._profiles(_stations_in(self.roads(bounds), bounds))

    def tracks(self, bounds: Bounds) -> list[Road]:
        return [self._road(x) for x in self._index.query(FeatureKind.RAIL, bounds) if is_built(x)]

    def tracks_within(self, bounds: Bounds) -> list[Profile]:
        """Railway tracks that have stations in `bounds`, with their heights only there."""
        return self._profiles(_stations_in(self.tracks(bounds), bounds))

    def ways_within(self, bounds: Bounds) -> list[Road]:
        """The roads of `within` and then the tracks of `tracks_within`, without grading them."""
        return [way for way, _ in _stations_in(self.roads(bounds) + self.tracks(bounds), bounds)]

    def _profiles(self, found: list[tuple[Road, _Shares]]) -> list[Profile]:
        blocks, graded = {block for _, stations in found for block in stations}, {}
        while blocks:
            # Processes that need the same blocks thus share the work.
            block = min(blocks, key=lambda each: (self._stages.is_being_built(_name(each)), each))
            graded[block] = self._block(block)
            blocks.remove(block)
        profiles = []
        for road, stations in found:
            values = np.full((2, len(road.stations.points)), np.nan)
            values[:, np.concatenate([owned for owned, _ in stations.values()])] = 0.0
            for block, (owned, shares) in stations.items():
                own = graded[block].get(road.key)
                # A streamed map may have changed since the block was kept.
                if own is None or own.shape != values.shape:
                    own = self._fresh_block(block)[road.key]
                values[:, owned] += shares * own[:, owned]
            profiles.append(Profile(road, *values))
        return profiles

    def grade_ahead(self, bounds: Bounds) -> None:
        """Grade one of the blocks that `within` needs, of those that no process has begun."""
        found = _stations_in(self.roads(bounds), bounds)
        for block in sorted({block for _, stations in found for block in stations})[::-1]:
            if not (self._stages.is_being_built(_name(block)) or self._stages.cached(_name(block))):
                self._block(block)
                return

    def _road(self, feature: Feature) -> Road:
        if len(self._roads) > _CACHED_ROADS:
            self._roads.clear()
        road = (RailTrack if feature.kind == FeatureKind.RAIL else Road)(feature, self.roads)
        return self._roads.setdefault(road.key, road)

    def _kept_block(self, block: _Block) -> dict[tuple[int, ...], Floats]:
        return _by_road(*self._stages.columns(_name(block), lambda: self._grade_block(block)))

    def _grade_block(self, block: _Block) -> tuple[Ints, Ints, Floats]:
        """Each road's key and count of stations, and the height and crossfall at all those stations."""
        low = np.array(block) * _BLOCK_SIZE + _BLOCK_SHIFT
        margin = _BLOCK_MARGIN / ground_scale(low[1] + _BLOCK_SIZE / 2)
        bounds = *(low - margin), *(low + _BLOCK_SIZE + margin)
        network = Network(self._with_structure_ends(self.roads(bounds) + self.tracks(bounds)))
        is_near = ((network.points > bounds[:2]) & (network.points < bounds[2:])).all(axis=1)
        is_structure = network.touches([not (x.is_on_ground or x.is_railway) for x in network.roads])
        is_near |= network.distances_from(is_structure & ~network.on_ground, _BLOCK_MARGIN) < _BLOCK_MARGIN
        heights, crossfalls = grade(network, self._site_at(network.points, is_near))
        return (
            np.array([road.key for road in network.roads]),
            np.array([len(vertices) for vertices in network.vertices_of]),
            np.stack([heights[np.concatenate(network.vertices_of)], crossfalls]),
        )

    def _with_structure_ends(self, roads: list[Road]) -> list[Road]:
        """Add the roads that bridges and tunnels lead to or cross, since their heights come from those.

        Of a railway's, which may be many kilometres long, only the tracks that they lead to.
        """
        known = {road.key: road for road in roads}
        for _ in range(_LONGEST_CHAIN):
            structures = [road for road in roads if not road.is_on_ground]
            met = {
                other.key: other
                for road in structures
                for other in (self._joined(road) if road.is_railway else self.roads(road.line.bounds))
                if other.key not in known and other.line.intersects(road.line)
            }
            if not (roads := list(met.values())):
                break
            known |= met
        return list(known.values())

    def _joined(self, track: Road) -> list[Road]:
        return [other for end in track.points[[0, -1]] for other in self.tracks(bounds_of(end[None], 0.0))]


def _stations_in(roads: list[Road], bounds: Bounds) -> list[tuple[Road, _Shares]]:
    low, high = np.reshape(bounds, (2, 2))
    found = []
    for road in roads:
        points = road.stations.points
        wanted = ((points >= low) & (points <= high)).all(axis=1)
        if wanted.any():
            # One more at either end, so that every edge that reaches into the bounds is whole.
            wanted = np.convolve(wanted, [1, 1, 1])[1:-1] > 0
            wanted |= not (road.is_on_ground or road.is_railway)
            found.append((road, _by_block(road, np.flatnonzero(wanted))))
    return found


def stations_on_ground(profiles: Sequence[Profile]) -> list[Floats]:
    """Rows of map x, map y and height, for each road that is neither a bridge nor a tunnel."""
    return [with_heights(x.road.stations.points, x.heights) for x in profiles if x.road.is_on_ground]


def _name(block: _Block) -> str:
    return "grading/{}/{}".format(*block)


def _by_road(keys: Ints, counts: Ints, values: Floats) -> dict[tuple[int, ...], Floats]:
    return dict(zip(map(tuple, keys.tolist()), np.split(values, np.cumsum(counts)[:-1], axis=1), strict=True))


def _by_block(road: Road, stations: Ints) -> _Shares:
    """The stations that each block has a share in, and those shares."""
    blocks, within = np.divmod(road.stations.points[stations] - _BLOCK_SHIFT + _BLOCK_FADE, _BLOCK_SIZE)
    (left, bottom), (right, top) = blocks.min(axis=0).astype(int), blocks.max(axis=0).astype(int)
    if (left, bottom) == (right, top) and within.min() >= 2 * _BLOCK_FADE:
        return {(int(left), int(bottom)): (stations, np.ones(len(stations)))}
    fades, found = smoothstep(0.0, 2 * _BLOCK_FADE, within), dict[_Block, tuple[Ints, Floats]]()
    for block in product(range(left - 1, right + 1), range(bottom - 1, top + 1)):
        shares = ((blocks == block) * fades + (blocks - 1 == block) * (1 - fades)).prod(axis=1)
        if shares.any():
            found[block] = stations[shares > 0], shares[shares > 0]
    return found
