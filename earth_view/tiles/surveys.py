"""Questions about the sources that are not tiles. Like tiles, they are answered in the workers."""

import math

import numpy as np

from earth_view.tiles.sources import Sources
from terrain.arrays import Bounds, Floats, Geometry, lattice
from terrain.mercator import around, ground_scale
from terrain.osm.features import Kind
from terrain.osm.index import FeatureIndex
from terrain.roads import nearest
from terrain.shapes import contains
from terrain.surface.buildings import building_height
from water import launch

# The corridor that an aircraft needs clear: this wide to either side, sampled this finely, in metres.
_CORRIDOR_HALF_WIDTH = 250.0
_CORRIDOR_SPACING = 25.0
# Buildings count if they are this large and this near, since a streamed map has to be fetched for them.
_TOWER_SIZE, _TOWER_REACH = 15.0, 2000.0
# Home is in the square of this many map units that holds the most buildings.
_HOME_SQUARE = 800.0


def nearest_lane(sources: Sources, point: Floats, heading: float, reach: float) -> nearest.LaneSpot | None:
    return nearest.nearest_lane(sources.profiles, sources.dem.footprint, point, heading, reach)


def launch_site(sources: Sources, point: Floats, length: float, reach: float) -> launch.Launch | None:
    def obstacles(bounds: Bounds) -> list[Geometry]:
        causeways = [road.outline() for road in sources.profiles.roads(bounds) if road.is_on_ground]
        return [*causeways, *(pier.shape for pier in sources.index.query(Kind.PIER, bounds))]

    return launch.find_launch(sources.waters, obstacles, sources.dem.footprint, point, length, reach)


def highest_ahead(sources: Sources, point: Floats, heading: float, distance: float) -> float:
    """The top of the land, water and large buildings in a corridor from `point` along `heading`."""
    scale = ground_scale(point[1])
    across = np.arange(-_CORRIDOR_HALF_WIDTH, _CORRIDOR_HALF_WIDTH + 1, _CORRIDOR_SPACING)
    corridor = lattice(across, np.arange(-_CORRIDOR_HALF_WIDTH, distance, _CORRIDOR_SPACING))
    axes = np.array([(math.cos(heading), -math.sin(heading)), (math.sin(heading), math.cos(heading))]) / scale
    points = point + corridor @ axes
    points = np.vstack([point, points[contains(sources.dem.footprint, points)]])
    tops = [0.0, sources.dem.heights(points, _CORRIDOR_SPACING / scale / 2).max()]
    for building in sources.index.query(
        Kind.BUILDING,
        around(point + axes[1] * _TOWER_REACH / 2, _TOWER_REACH / 2 + _CORRIDOR_HALF_WIDTH),
        _TOWER_SIZE / scale,
    ):
        if "height" in building.tags or "building:levels" in building.tags:
            foot = np.array(building.shape.bounds[:2])
            right, ahead = np.linalg.solve(axes.T, foot - point)
            if abs(right) < _CORRIDOR_HALF_WIDTH and ahead > -_CORRIDOR_HALF_WIDTH:
                tops.append(sources.dem.heights(foot[None])[0] + building_height(building.tags, 0.0))
    return float(max(tops))


def home_point(index: FeatureIndex, area: Geometry) -> Floats:
    """Among the densest buildings of the map files, or else roads, or else in the middle of an area."""
    for kind in (Kind.BUILDING, Kind.ROAD):
        centres = index.centres(kind)
        centres = centres[contains(area, centres)]
        if len(centres):
            _, square, counts = np.unique(
                centres // _HOME_SQUARE, axis=0, return_inverse=True, return_counts=True
            )
            crowd = centres[square == counts.argmax()]
            middle: Floats = crowd[np.abs(crowd - crowd.mean(axis=0)).sum(axis=1).argmin()]
            return middle
    return np.array(area.point_on_surface().coords[0])
