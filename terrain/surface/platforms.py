"""Car parks, aprons and piers: areas that are graded to one plane, each settled from the whole of it."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, lattice, lengths
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import ground_scale
from terrain.roads.profiles import Profile, Profiles, stations_on_ground
from terrain.shapes import contains
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.source import FeatureSource
from terrain.surface.helipads import is_rooftop_pad
from terrain.surface.warp import Warp

_SAMPLES_ACROSS = 12
# The roads in an area count this many times as much as the DEM does.
_ROAD_WEIGHT = 20.0
# Unless its roads are steeper.
_STEEPEST = 0.05
# In metres: a pier's height over the water, and how far from it the water may be.
_PIER_FREEBOARD = 1.1
_WATERSIDE = 15.0
# The land under an area goes with the roads within this many metres.
_ROADSIDE = 20.0
_CACHED = 4096


class Platform(NamedTuple):
    shape: Geometry
    is_pier: bool
    origin: Floats
    height: float
    slope: Floats
    """Metres per map unit."""

    def heights(self, points: Floats) -> Floats:
        return np.asarray(self.height + (points - self.origin) @ self.slope)


class Platforms:
    def __init__(
        self,
        index: FeatureSource,
        dem: Dem,
        profiles: Profiles,
        water_levels: Callable[[Floats, float], Floats],
    ) -> None:
        self._index = index
        self._dem = dem
        self._profiles = profiles
        self._water_levels = water_levels
        self._pier = lru_cache(_CACHED)(self._level_pier)
        self._paving = lru_cache(_CACHED)(self._grade_paving)

    def piers(self, bounds: Bounds, min_size: float = 0.0) -> list[Platform]:
        """Those that have water beside them."""
        found = (self._pier(x.shape) for x in self._index.query(FeatureKind.PIER, bounds, min_size))
        return [pier for pier in found if pier]

    def pavings(self, bounds: Bounds) -> list[Platform]:
        found = self._index.query(FeatureKind.PAVING, bounds)
        return [self._paving(x.shape) for x in found if not is_rooftop_pad(x, self._index)]

    def _level_pier(self, shape: Geometry) -> Platform | None:
        points = shapely.get_coordinates(shape)
        levels = self._water_levels(points, _WATERSIDE / ground_scale(points[0, 1]))
        points, levels = points[~np.isnan(levels)], levels[~np.isnan(levels)]
        if not len(levels):
            return None
        # A quay follows its river's fall.
        origin = points.mean(axis=0)
        slope = np.linalg.lstsq(points - origin, levels - levels.mean(), rcond=0.05)[0]
        return Platform(
            shape, True, origin, float((levels - (points - origin) @ slope).max()) + _PIER_FREEBOARD, slope
        )

    def _grade_paving(self, shape: Geometry) -> Platform:
        west, south, east, north = shape.bounds
        points = lattice(np.linspace(west, east, _SAMPLES_ACROSS), np.linspace(south, north, _SAMPLES_ACROSS))
        points = np.vstack([points[contains(shape, points)], shapely.get_coordinates(shape)])
        origin, scale = points.mean(axis=0), ground_scale(south)
        profiles = self._profiles.within(shape.envelope.buffer(_ROADSIDE / scale, 1).bounds)
        heights = self._dem.heights(points) + Warp(profiles, self._dem)(points)
        ground = np.column_stack([points - origin, heights])
        roads = np.concatenate([np.zeros((0, 3)), *_road_points(shape, profiles)]) - (*origin, 0.0)
        samples = np.vstack([ground, roads])
        weights = np.repeat([1 / len(ground), _ROAD_WEIGHT / max(len(roads), 1)], [len(ground), len(roads)])
        terms = np.column_stack([samples[:, :2], np.ones(len(samples))]) * weights[:, None] ** 0.5
        slope = np.linalg.lstsq(terms, samples[:, 2] * weights**0.5)[0][:2]
        run = lengths(np.ptp(roads[:, :2], axis=0)) if len(roads) > 1 else np.inf
        steepest = max(_STEEPEST * scale, np.ptp(roads[:, 2]) / max(run, 1.0) if len(roads) else 0.0)
        slope *= min(steepest / max(float(lengths(slope)), 1e-9), 1.0)
        height = np.average(samples[:, 2] - samples[:, :2] @ slope, weights=weights)
        return Platform(shape, False, origin, float(height), slope)


def _road_points(shape: Geometry, profiles: list[Profile]) -> list[Floats]:
    return [rows[contains(shape, rows[:, :2])] for rows in stations_on_ground(profiles)]
