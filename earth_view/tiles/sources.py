"""A place's files, opened, with the stages that settle what is larger than a tile."""

from pathlib import Path

import numpy as np

from earth_view.place import Place
from terrain.arrays import Floats
from terrain.elevation.dem import Dem
from terrain.mercator import ground_scale
from terrain.osm.index import FeatureIndex
from terrain.roads.grading import Site
from terrain.roads.graph import LaneGraph
from terrain.roads.profiles import Profiles
from terrain.surface.platforms import Platforms
from water.bodies import Waters
from water.depth import Bathymetry

# Roads follow no detail of the DEM finer than this, and keep above water this close, in metres.
_ROAD_DEM_SPACING = 4.0
_WATERSIDE = 6.0


class Sources:
    """For one thread."""

    def __init__(self, place: Place, index_path: Path) -> None:
        self.index = FeatureIndex.open(index_path)
        self.dem = Dem(place.dem_files, self.index.is_sea if self.index.has_sea else None)
        self.waters = Waters(self.index, self.dem)
        self.profiles = Profiles(self.index, self._site)
        self.lanes = LaneGraph(self.profiles.roads, self.index.restrictions)
        self.platforms = Platforms(self.index, self.dem, self.profiles, self.waters.levels_near)
        self.bathymetry = Bathymetry(place.bathymetry_files)
        self._scale = ground_scale(float(np.mean(self.dem.footprint.bounds[1::2])))

    def _site(self, points: Floats) -> Site:
        ground = self.dem.heights(points, _ROAD_DEM_SPACING / self._scale)
        return Site(ground, self.waters.levels_near(points, _WATERSIDE / self._scale))
