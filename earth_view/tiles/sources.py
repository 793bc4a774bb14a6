"""A place's sources, opened, with the stages that settle what is larger than a tile."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely

from earth_view.places.place import Place
from earth_view.tiles.road_sites import road_site
from terrain.arrays import Bools, Bounds, Floats, Geometry, Records
from terrain.caching.stages import UNCACHED, Stages
from terrain.elevation.bare_earth.layer import BareEarth
from terrain.elevation.dem import Dem
from terrain.elevation.overlay import HeightField
from terrain.geodesy.mercator import HALF_WORLD, TileGrid
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.roads.grading.site import Site
from terrain.roads.graph import LaneGraph
from terrain.roads.limits import SpeedLimits
from terrain.roads.profiles import Profiles
from terrain.roads.rules.rules import RoadRules
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.source import FeatureSource
from terrain.sources.osm.stack import StackedFeatures
from terrain.sources.rasters.files import DemFile
from terrain.surface.platforms import Platforms
from water.bodies import WaterBodies, WaterBody
from water.depth import Bathymetry
from water.moorings import Moorings
from water.sea import Sea

# Coarser tiles show the DEM as it is. Vector tiles have no buildings there, and a roof is a pixel high.
_BARE_ZOOMS = (PHYSICS_ZOOM - 2, PHYSICS_ZOOM - 1)
# How closely the area of an extract follows its roads and buildings, from 0 to 1 for their convex hull.
_HULL_RATIO = 0.3
_HULL_SPACING, _HULL_NOTCH = 50.0, 1000.0


class Sources:
    """For one thread."""

    def __init__(
        self,
        index: FeatureSource,
        dem: Dem,
        sea: Sea,
        beds: Sequence[DemFile] = (),
        stages: Stages = UNCACHED,
        bare_zoom: int | None = None,
    ) -> None:
        """The bare earth is estimated in cells of `bare_zoom`. Without that, the DEM is taken as it is."""
        self.stages = stages
        self.index = index
        self._bare_zoom = bare_zoom
        self.dem = dem = dem.corrected(partial(self._bare, bare_zoom)) if bare_zoom else dem
        self._sea = sea
        self.bathymetry = Bathymetry(beds, dem.footprint, self._bodies_in)
        self.waters = WaterBodies(index, dem, sea)
        self.profiles = Profiles(index, self._site, stages)
        self.limits = SpeedLimits(index)
        self.lanes = LaneGraph(self.profiles.roads, index, self.limits)
        self.rules = RoadRules(index, self.profiles, self.limits)
        self.platforms = Platforms(index, dem, self.profiles, self.waters.levels_near)
        self.moorings = Moorings(index, self.waters, self.profiles.roads, stages)
        self._coarser: dict[int, Sources] = {}

    @classmethod
    def open(cls, place: Place, index: FeatureIndex, stages: Stages = UNCACHED) -> "Sources":
        """`index` is of the place's map files."""
        features: FeatureSource | None = None
        for source in reversed(place.map_sources):
            features = source.open(place.fetcher, features, index)
        if features is None:
            features = index
        elif place.osm_files:
            features = StackedFeatures(index, features, _covered_area(index))
        others = (source.open(place.fetcher) for source in place.dem_sources)
        dem = Dem(place.dem_files, features.is_sea if features.has_sea else None, *others)
        bare_zoom = None if place.raw_dem else _BARE_ZOOMS[-1]
        return cls(features, dem, Sea(features, dem), place.bathymetry_files, stages, bare_zoom)

    def at_zoom(self, zoom: int) -> "Sources":
        """With no more of the map, nor of the bare earth, than a tile of that zoom needs."""
        if zoom < PHYSICS_ZOOM and zoom not in self._coarser:
            index = self.index.at_zoom(zoom)
            bare_zoom = zoom if self._bare_zoom and zoom in _BARE_ZOOMS else None
            alike = (
                x for x in (self, *self._coarser.values()) if (x.index, x._bare_zoom) == (index, bare_zoom)
            )
            self._coarser[zoom] = next(alike, None) or Sources(
                index, self.dem.raw, self._sea, (), self.stages, bare_zoom
            )
        return self._coarser.get(zoom, self)

    def stop_lines(self, grid: TileGrid) -> Records:
        """The `STOP_LINE` records within `STOP_LINE_MARGIN` of a tile. Cars obey whatever is listed here."""
        return self.rules.stop_lines(grid)

    def _bare(self, zoom: int, stack: HeightField, own: HeightField, number: int) -> HeightField:
        stages = self.stages.of(Sources).part(f"bare-earth/{number}")
        return BareEarth(stack, own, self.index.at_zoom(zoom), zoom, stages)

    def _site(self, points: Floats, is_near: Bools) -> Site:
        return road_site(self.index, self.dem, self.waters, points, is_near)

    def _bodies_in(self, bounds: Bounds, spacing: float) -> list[WaterBody]:
        zoom = max(math.floor(math.log2(2 * HALF_WORLD / CELLS / spacing)), 0)
        return self.at_zoom(zoom).waters.within(bounds, spacing, streams=False)


def _covered_area(index: FeatureIndex) -> Geometry:
    """An extract is cut to a border, which its declared box says nothing of."""
    kinds = FeatureKind.ROAD, FeatureKind.BUILDING
    points = np.vstack([index.occupied_points(kind, _HULL_SPACING) for kind in kinds])
    hull = shapely.concave_hull(shapely.multipoints(points), _HULL_RATIO)
    # Long straight roads leave notches between their ends.
    return hull.buffer(_HULL_NOTCH).buffer(-_HULL_NOTCH).intersection(index.mapped_area)
