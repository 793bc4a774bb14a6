"""The height of dry land: the DEM, shaped to meet shores, platforms and roads.

Each shaping step reaches only a fixed distance, so two tiles give the same height at a shared point.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, smoothstep
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import TileGrid, ground_scales
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads import roadbed
from terrain.roads.joints import Joints
from terrain.roads.profiles import Profile
from terrain.roads.roadbed import Roadbed
from terrain.shapes import Outline
from terrain.surface.platforms import Platform
from terrain.surface.warp import Warp

# Metres over which a bank rises from the waterline to the DEM. It climbs at least this steeply and high.
_BANK_WIDTH = 22.0
_BANK_SLOPE = 0.25
_BANK_HEIGHT = 0.7
# Level ground beside a road, in metres.
_VERGE = 2.0
# Within these metres of a road, a railway's bed gives way to it.
_SHOULDER = 0.8
# How far the ground keeps under a deck, and a stream under a road, in metres.
DECK_CLEARANCE = 0.3
_CULVERT_DEPTH = 0.7
# From the floor of a tunnel to the top of its roof, in metres.
TUNNEL_HEIGHT = 5.6
# Features this many metres from a point can shape the land there.
REACH = 60.0


class WaterSurface(Protocol):
    """A body of water."""

    @property
    def shape(self) -> Geometry: ...
    @property
    def levels(self) -> Callable[[Floats], Floats]: ...
    @property
    def is_minor(self) -> bool:
        """Roads were graded without regard to it, so it dips under them."""


class Relief:
    def __init__(
        self,
        grid: TileGrid,
        dem: Dem,
        pools: Sequence[WaterSurface],
        profiles: Sequence[Profile],
        platforms: Sequence[Platform],
    ) -> None:
        self._grid = grid
        self._dem = dem
        self._pools = pools
        self._platforms = platforms
        # On coarse tiles a bank is as wide as a cell, or the first cell inland would be a cliff.
        self._least_bank = 0.0 if grid.is_finest else grid.cell / 2
        self._shore = Outline(
            [pool.shape for pool in pools], max(1.1 * _BANK_WIDTH / grid.scale, self._least_bank)
        )
        # A railway that leaves the DEM is on a bank or in a cutting, and takes no land along.
        streets = [profile for profile in profiles if not profile.road.is_railway]
        self._warp = Warp(streets, dem)
        self.joints = Joints([profile.road for profile in profiles])
        self.roads = Roadbed([p for p in streets if p.road.is_on_ground], self.joints)
        self.tracks = Roadbed([p for p in profiles if p.road.is_on_ground and p.road.is_railway], self.joints)
        self.bridges = Roadbed([p for p in profiles if p.road.surface == BRIDGE], self.joints)
        self.tunnels = Roadbed([p for p in profiles if p.road.surface == TUNNEL], self.joints)

    def land(self, points: Floats, spacing: float | None = None) -> Floats:
        heights = self._dem.heights(points, self._grid.cell if spacing is None else spacing) + self._warp(
            points
        )
        to_shore, to_wide = self._meet_shores(points, heights)
        self._meet_platforms(points, heights, to_shore, to_wide)
        deck, road = self.bridges(points), self.roads(points)
        heights -= np.fmax(heights - deck.height + DECK_CLEARANCE, 0.0) * _pull(deck.gap, to_shore)
        pull, track = _pull(road.gap, to_shore), self.tracks(points)
        if len(near := np.flatnonzero(track.gap < roadbed.REACH)):
            own, to_road = _pull(track.gap[near], to_shore[near]), road.gap[near].clip(0.0)
            heights[near] += np.nan_to_num(track.height[near] - heights[near]) * own
            # Between a road and a railway the nearer shapes the land, and where they overlap the road.
            nearness = to_road / (to_road + track.gap[near].clip(0.0) + 1e-9)
            pull[near] *= 1 - own * nearness * smoothstep(0.0, _SHOULDER, to_road)
        return np.asarray(heights + np.nan_to_num(road.height - heights) * pull)

    def water(self, pool: WaterSurface, points: Floats) -> Floats:
        levels = pool.levels(points) + (self._warp(points) if pool.is_minor else 0.0)
        for bed in (self.bridges(points), self.roads(points), self.tracks(points)) if pool.is_minor else ():
            levels = levels - np.fmax(levels - bed.height + _CULVERT_DEPTH, 0.0) * _pull(bed.gap, np.inf)
        return levels

    def _meet_shores(self, points: Floats, heights: Floats) -> tuple[Floats, Floats]:
        """Returns the metres to the nearest shore, and the same unless that is a stream's. Or infinity."""
        shore = self._shore.near(points)
        levels = np.empty(len(shore.near))
        for number in np.unique(shore.shape):
            chosen = shore.shape == number
            levels[chosen] = self.water(self._pools[number], shore.spot[chosen])
        scale = ground_scales(points[shore.near])
        bank = levels + np.minimum(_BANK_SLOPE * shore.distance * scale, _BANK_HEIGHT)
        inland = smoothstep(0.0, 1.0, shore.distance / np.maximum(_BANK_WIDTH / scale, self._least_bank))
        heights[shore.near] = bank + (heights[shore.near] - bank) * inland
        metres = np.full(len(points), np.inf)
        metres[shore.near] = shore.distance * scale
        to_wide = metres.copy()
        to_wide[shore.near[np.array([pool.is_minor for pool in self._pools], bool)[shore.shape]]] = np.inf
        return metres, to_wide

    def _meet_platforms(self, points: Floats, heights: Floats, to_shore: Floats, to_wide: Floats) -> None:
        pulls, totals, weights = np.zeros((3, len(points)))
        reach = 1.1 * roadbed.REACH / self._grid.scale
        for platform in self._platforms:
            low, high = np.reshape(platform.shape.bounds, (2, 2))
            near = np.flatnonzero(((points > low - reach) & (points < high + reach)).all(axis=1))
            gap = shapely.distance(platform.shape, shapely.points(points[near])) * ground_scales(points[near])
            # A car park's edge slopes down to a shore, where a pier's stands over it.
            pull = _pull(gap, to_shore[near]) * (
                1.0 if platform.is_pier else smoothstep(0.0, _VERGE, to_wide[near])
            )
            weight = pull / (gap + 0.5) ** 2
            pulls[near] = np.maximum(pulls[near], pull)
            totals[near] += weight * platform.heights(points[near])
            weights[near] += weight
        shaped = weights > 0
        heights[shaped] += (totals[shaped] / weights[shaped] - heights[shaped]) * pulls[shaped]


def _pull(gap: Floats, to_shore: Floats | float) -> Floats:
    """How far earthworks bring the ground to their own height. They run out before they reach a shore."""
    before_shore = np.where(
        gap > _VERGE, smoothstep(0.0, 1.0, to_shore / np.maximum(gap - _VERGE, 1e-9)), 1.0
    )
    return np.asarray((1.0 - smoothstep(_VERGE, roadbed.REACH, gap)) * before_shore)
