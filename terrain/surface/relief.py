"""The height of dry land: the DEM, shaped to meet shores and roads.

Each shaping step reaches only a fixed distance, so two tiles give the same height at a shared point.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Geometry, Ints, smoothstep
from terrain.elevation.dem import Dem
from terrain.layout import BRIDGE, TUNNEL
from terrain.mercator import TileGrid, ground_scales
from terrain.roads.profiles import Profile
from terrain.shapes import Outline, contains

# Metres over which a bank rises from the waterline to the DEM. It climbs at least this steeply and high.
_BANK_WIDTH = 22.0
_BANK_SLOPE = 0.25
_BANK_HEIGHT = 0.7
# Level ground beside a road, and the distance at which its cut or fill has run out, in metres.
_VERGE = 1.0
_EARTHWORK_WIDTH = 14.0
# How far a deck's underside keeps from the ground, in metres.
_DECK_CLEARANCE = 0.3
# From the floor of a tunnel to the top of its roof, in metres.
TUNNEL_HEIGHT = 5.6
# Features this far beyond a tile, in metres, can shape it or the buildings that stand on its edge.
REACH = 90.0


class Pool(Protocol):
    """A body of water."""

    @property
    def shape(self) -> Geometry: ...
    @property
    def levels(self) -> Callable[[Floats], Floats]: ...


class Roadbed:
    """The height of some roads at points on or near them: level across, and blended where they meet."""

    _SPACING = 1.5
    _ROW_SPACING = 3.2
    _BLUR = 1.2
    _NEIGHBOURS = 12

    def __init__(self, profiles: Sequence[Profile]) -> None:
        samples = [self._sample(profile) for profile in profiles]
        self._tree = cKDTree(np.concatenate([points for points, _ in samples]))
        self._heights = np.concatenate([heights for _, heights in samples])

    def __call__(self, points: Floats) -> Floats:
        distances, nearest = self._tree.query(points, k=range(1, min(self._NEIGHBOURS, self._tree.n) + 1))
        squares = (distances * ground_scales(points)[:, None]) ** 2
        weights = np.exp((squares[:, :1] - squares) / (2 * self._BLUR**2))
        heights: Floats = np.average(self._heights[nearest], axis=1, weights=weights)
        return heights

    def _sample(self, profile: Profile) -> tuple[Floats, Floats]:
        road = profile.road
        length = road.stations.chainage[-1]
        count = max(2, round(length / self._SPACING))
        chainage = (np.arange(count) + 0.5) * (length / count)
        heights, centre = profile.at(chainage), road.at(chainage)
        rows = max(1, round(2 * road.half_width / self._ROW_SPACING))
        offsets = ((np.arange(rows) + 0.5) / rows * 2 - 1) * road.half_width
        known = ~np.isnan(heights)
        points = np.concatenate([road.offset(centre, offset)[known] for offset in offsets])
        return points, np.tile(heights[known], rows)


class Relief:
    def __init__(self, grid: TileGrid, dem: Dem, pools: Sequence[Pool], profiles: Sequence[Profile]) -> None:
        self._grid = grid
        self._dem = dem
        self._pools = pools
        # On coarse tiles a bank is as wide as a cell, or the first cell inland would be a cliff.
        self._least_bank = 0.0 if grid.is_finest else grid.cell / 2
        self._shore = Outline(
            [pool.shape for pool in pools], max(1.1 * _BANK_WIDTH / grid.scale, self._least_bank)
        )
        self._roads = _Corridor(grid, [p for p in profiles if p.road.is_on_ground], profiles)
        self._bridges = _Corridor(grid, [p for p in profiles if p.road.surface == BRIDGE], profiles)
        tunnels = [profile for profile in profiles if profile.road.surface == TUNNEL]
        self._tunnels = Roadbed(tunnels) if tunnels else None

    def land(self, points: Floats, spacing: float | None = None) -> Floats:
        heights = self._dem.heights(points, self._grid.cell if spacing is None else spacing)
        self._meet_shores(points, heights)
        near, deck, away = self._bridges.near(points)
        heights[near] -= np.maximum(heights[near] - deck + _DECK_CLEARANCE, 0.0) * (1.0 - away)
        near, road, away = self._roads.near(points)
        heights[near] = road + (heights[near] - road) * away
        return heights

    def over_tunnel(self, points: Floats) -> Floats:
        """The land, or the tunnel's roof where that stands out of it."""
        assert self._tunnels
        heights: Floats = np.maximum(self.land(points), self._tunnels(points) + TUNNEL_HEIGHT)
        return heights

    def _meet_shores(self, points: Floats, heights: Floats) -> None:
        shore = self._shore.near(points)
        levels = np.empty(len(shore.near))
        for number in np.unique(shore.shape):
            chosen = shore.shape == number
            levels[chosen] = self._pools[number].levels(shore.spot[chosen])
        scale = ground_scales(points[shore.near])
        bank = levels + np.minimum(_BANK_SLOPE * shore.distance * scale, _BANK_HEIGHT)
        inland = smoothstep(0.0, 1.0, shore.distance / np.maximum(_BANK_WIDTH / scale, self._least_bank))
        heights[shore.near] = bank + (heights[shore.near] - bank) * inland


class _Corridor:
    """Some roads with the strips of earthwork beside them."""

    def __init__(self, grid: TileGrid, profiles: Sequence[Profile], network: Sequence[Profile]) -> None:
        self._area = shapely.union_all([profile.road.outline() for profile in profiles])
        self._edges = Outline(
            shapely.get_parts(self._area) if profiles else [], 1.1 * _EARTHWORK_WIDTH / grid.scale
        )
        self._bed = Roadbed([*profiles, *_lead_ins(profiles, network)]) if profiles else None

    def near(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        """The points in the strips, the road's height at each, and how far out it lies, from 0 to 1."""
        metres = np.where(contains(self._area, points), 0.0, self._edges.distances(points))
        metres *= ground_scales(points)
        near = np.flatnonzero(metres < _EARTHWORK_WIDTH)
        heights = self._bed(points[near]) if self._bed and len(near) else np.zeros(len(near))
        return near, heights, smoothstep(_VERGE, _EARTHWORK_WIDTH, metres[near])


def _lead_ins(profiles: Sequence[Profile], network: Sequence[Profile]) -> list[Profile]:
    """The first stations of the roads that go on from these, so that a grade carries to the very end."""
    own = {profile.road.key for profile in profiles}
    nodes = {node for profile in profiles for node in profile.road.feature.nodes}
    lead_ins = []
    for road, heights in network:
        if road.key not in own:
            joints = [
                s for s, node in zip(road.stations.vertices, road.feature.nodes, strict=True) if node in nodes
            ]
            if joints:
                is_close = np.abs(np.arange(len(heights))[:, None] - joints).min(axis=1) <= 1
                lead_ins.append(Profile(road, np.where(is_close, heights, np.nan)))
    return lead_ins
