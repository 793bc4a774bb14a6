"""A place's sources, opened, with the stages that settle what is larger than a tile."""

from functools import reduce

import numpy as np
import shapely

from earth_view.place import Place
from terrain.arrays import Floats, Geometry
from terrain.elevation.dem import Dem
from terrain.elevation.overlay import Layer
from terrain.elevation.tile_stack import TileStack
from terrain.elevation.tiled import TiledElevation
from terrain.layout import PHYSICS_ZOOM
from terrain.mercator import ground_scale
from terrain.osm.features import Kind
from terrain.osm.index import FeatureIndex
from terrain.osm.source import FeatureSource
from terrain.osm.stack import StackedFeatures
from terrain.remote.overpass import OverpassFeatures
from terrain.roads.grading import Site
from terrain.roads.graph import LaneGraph
from terrain.roads.profiles import Profiles
from terrain.surface.platforms import Platforms
from terrain.vector.features import VectorFeatures
from terrain.vector.store import VectorStore
from water.bodies import Waters
from water.depth import Bathymetry

# In map units. Roads follow no detail of the DEM finer than this.
_ROAD_DEM_SPACING = 6.0
# Roads keep above water this many metres from them.
_WATERSIDE = 6.0
# How closely the area of an extract follows its roads and buildings, from 0 to 1 for their convex hull.
_HULL_RATIO = 0.3
_HULL_SPACING, _HULL_NOTCH = 50.0, 1000.0


class Sources:
    """For one thread."""

    def __init__(self, index: FeatureSource, dem: Dem, bathymetry: Bathymetry) -> None:
        self.index = index
        self.dem = dem
        self.bathymetry = bathymetry
        self.waters = Waters(index, dem)
        self.profiles = Profiles(index, self._site)
        self.lanes = LaneGraph(self.profiles.roads, index.restrictions)
        self.platforms = Platforms(index, dem, self.profiles, self.waters.levels_near)
        self._coarser: dict[int, Sources] = {}

    @classmethod
    def open(cls, place: Place, index: FeatureIndex) -> "Sources":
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
        return cls(features, dem, Bathymetry(place.bathymetry_files))

    def at_zoom(self, zoom: int) -> "Sources":
        """With no more of the map than a tile of that zoom needs."""
        if zoom < PHYSICS_ZOOM and zoom not in self._coarser:
            index = self.index.at_zoom(zoom)
            self._coarser[zoom] = self if index is self.index else Sources(index, self.dem, self.bathymetry)
        return self._coarser.get(zoom, self)

    def _site(self, points: Floats) -> Site:
        reach = _WATERSIDE / ground_scale(float(points[:, 1].mean()))
        levels, is_wet = self.waters.levels_and_cover(points, reach)
        return Site(self.dem.heights(points, _ROAD_DEM_SPACING), levels, is_wet)


def _covered_area(index: FeatureIndex) -> Geometry:
    """An extract is cut to a border, which its declared box says nothing of."""
    points = np.vstack([index.occupied_points(kind, _HULL_SPACING) for kind in (Kind.ROAD, Kind.BUILDING)])
    hull = shapely.concave_hull(shapely.multipoints(points), _HULL_RATIO)
    # Long straight roads leave notches between their ends.
    return hull.buffer(_HULL_NOTCH).buffer(-_HULL_NOTCH).intersection(index.mapped_area)
