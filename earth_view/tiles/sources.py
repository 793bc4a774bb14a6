"""A place's sources, opened, with the stages that settle what is larger than a tile."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
import shapely

from earth_view.place import Place
from terrain.arrays import Bounds, Floats, Geometry
from terrain.caching.stages import UNKEPT, Stages
from terrain.elevation.dem import Dem
from terrain.elevation.overlay import Layer
from terrain.elevation.tile_stack import TileStack
from terrain.elevation.tiled import TiledElevation
from terrain.geodesy.mercator import HALF_WORLD, ground_scale
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.roads.grading import Site
from terrain.roads.graph import LaneGraph
from terrain.roads.limits import SpeedLimits
from terrain.roads.profiles import Profiles
from terrain.roads.road import STATION_SPACING
from terrain.shapes import contains
from terrain.sources.osm.features import Kind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.source import FeatureSource
from terrain.sources.osm.stack import StackedFeatures
from terrain.sources.rasters.files import DemFile
from terrain.sources.remote.overpass import OverpassFeatures
from terrain.sources.vector.features import VectorFeatures
from terrain.sources.vector.store import VectorStore
from terrain.surface.platforms import Platforms
from water.bodies import Body, Waters
from water.depth import Bathymetry
from water.sea import Sea

# In map units. Roads follow no detail of the DEM finer than this.
_ROAD_DEM_SPACING = 6.0
# Roads keep above water this many metres from them.
_WATERSIDE = 6.0
# In metres: the ramp of a road that passes under an aqueduct.
_UNDERPASS = 40.0
# How closely the area of an extract follows its roads and buildings, from 0 to 1 for their convex hull.
_HULL_RATIO = 0.3
_HULL_SPACING, _HULL_NOTCH = 50.0, 1000.0


class Sources:
    """For one thread."""

    def __init__(
        self, index: FeatureSource, dem: Dem, sea: Sea, beds: Sequence[DemFile] = (), stages: Stages = UNKEPT
    ) -> None:
        self.stages = stages
        self.index = index
        self.dem = dem
        self._sea = sea
        self.bathymetry = Bathymetry(beds, dem.footprint, self._bodies_in)
        self.waters = Waters(index, dem, sea)
        self.profiles = Profiles(index, self._site, stages)
        self.limits = SpeedLimits(index)
        self.lanes = LaneGraph(self.profiles.roads, index, self.limits)
        self.platforms = Platforms(index, dem, self.profiles, self.waters.levels_near)
        self._coarser: dict[int, Sources] = {}

    @classmethod
    def open(cls, place: Place, index: FeatureIndex, stages: Stages = UNKEPT) -> "Sources":
        """`index` is of the place's map files."""
        maps: list[FeatureSource] = [VectorFeatures(VectorStore(x, place.fetcher)) for x in place.map_tiles]
        features: FeatureSource | None = None
        for upper in reversed(maps):
            features = StackedFeatures(upper, features, upper.mapped_area) if features else upper
        if place.overpass:
            features = OverpassFeatures(
                place.overpass, place.fetcher, features or index, with_land=not features
            )
        if features is None:
            features = index
        elif place.osm_files:
            features = StackedFeatures(index, features, _covered_area(index))
        layers: list[Layer] = [TiledElevation(tiles, place.fetcher) for tiles in place.dem_tiles]
        backdrop = reduce(TileStack, layers) if layers else None
        dem = Dem(place.dem_files, features.is_sea if features.has_sea else None, backdrop)
        return cls(features, dem, Sea(features, dem), place.bathymetry_files, stages)

    def at_zoom(self, zoom: int) -> "Sources":
        """With no more of the map than a tile of that zoom needs."""
        if zoom < PHYSICS_ZOOM and zoom not in self._coarser:
            index = self.index.at_zoom(zoom)
            self._coarser[zoom] = (
                self if index is self.index else Sources(index, self.dem, self._sea, (), self.stages)
            )
        return self._coarser.get(zoom, self)

    def _site(self, points: Floats) -> Site:
        reach = _WATERSIDE / ground_scale(float(points[:, 1].mean()))
        levels, is_wet = self.waters.levels_and_cover(points, reach)
        overhead = np.full(len(points), np.nan)
        for aqueduct in self.waters.aqueducts.within((*points.min(axis=0), *points.max(axis=0))):
            overhead[contains(aqueduct.outline(STATION_SPACING / 2), points)] = aqueduct.level
            # A road that dives under a canal is not kept above that.
            is_near = contains(aqueduct.outline(_UNDERPASS), points) & (levels > aqueduct.level - 1)
            levels[is_near], is_wet[is_near] = np.nan, False
        return Site(self.dem.heights(points, _ROAD_DEM_SPACING), levels, is_wet, overhead)

    def _bodies_in(self, bounds: Bounds, spacing: float) -> list[Body]:
        zoom = max(math.floor(math.log2(2 * HALF_WORLD / CELLS / spacing)), 0)
        return self.at_zoom(zoom).waters.within(bounds, spacing, streams=False)


def _covered_area(index: FeatureIndex) -> Geometry:
    """An extract is cut to a border, which its declared box says nothing of."""
    points = np.vstack([index.occupied_points(kind, _HULL_SPACING) for kind in (Kind.ROAD, Kind.BUILDING)])
    hull = shapely.concave_hull(shapely.multipoints(points), _HULL_RATIO)
    # Long straight roads leave notches between their ends.
    return hull.buffer(_HULL_NOTCH).buffer(-_HULL_NOTCH).intersection(index.mapped_area)
