"""What the DEM, the waters and the map say at the stations of some roads."""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Bounds, Floats, bounds_of
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import ground_scale
from terrain.roads.grading.site import Site
from terrain.roads.road import STATION_SPACING
from terrain.shapes import contains
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.measures import parse_elevation
from terrain.sources.osm.source import FeatureSource
from water.bodies import WaterBodies, WaterBody, nearest_water

# In map units. Roads follow no detail of the DEM finer than this.
_DEM_SPACING = 6.0
# The ground's slope is taken over this many metres, which a lane's bench holds.
_SLOPE_STEP = 2.0
# In metres: how much may stand on ground that has not been cleared.
_UNKNOWN_CLUTTER = 30.0
# Roads keep above water this many metres from them.
_WATERSIDE = 6.0
# In metres: the ramp of a road that passes under an aqueduct.
_UNDERPASS = 40.0
# At so many metres from a town's sea or lake, a street is at most so many over it.
_QUAY_DISTANCES, _QUAY_HEIGHTS = (12.0, 30.0), (2.5, 8.0)
# A town has a building within these metres, and its lake covers these square metres.
_TOWN_REACH, _LEAST_LAKE = 100.0, 20_000.0


def road_site(index: FeatureSource, dem: Dem, waters: WaterBodies, points: Floats, is_near: Bools) -> Site:
    """A way may run on for many kilometres, so only the points that are near get the bare earth."""
    scale = ground_scale(float(points[:, 1].mean()))
    bounds = bounds_of(points, _TOWN_REACH / scale)
    bodies = waters.within(bounds, streams=False)
    levels, distances = nearest_water(bodies, points, _WATERSIDE / scale)
    is_wet, overhead = distances == 0, np.full(len(points), np.nan)
    for aqueduct in waters.aqueducts.within(bounds):
        overhead[contains(aqueduct.outline(STATION_SPACING / 2), points)] = aqueduct.level
        # A road that dives under a canal is not kept above that.
        dives = contains(aqueduct.outline(_UNDERPASS), points) & (levels > aqueduct.level - 1)
        levels[dives], is_wet[dives] = np.nan, False
    raw = dem.raw.heights(points, _DEM_SPACING)
    if dem.is_raw:
        nothing, zeros = np.full(len(points), np.nan), np.zeros(len(points))
        return Site(raw, levels, is_wet, overhead, np.zeros_like(points), zeros, zeros, nothing, nothing)
    ground, slope = raw.copy(), np.zeros_like(points)
    steps = np.array([(0, 0), (1, 0), (0, 1)])[:, None] * _SLOPE_STEP / scale
    ground[is_near], *beside = dem.heights((points[is_near] + steps).reshape(-1, 2), _DEM_SPACING).reshape(
        3, -1
    )
    slope[is_near] = np.transpose(beside - ground[is_near]) / _SLOPE_STEP
    return Site(
        ground,
        levels,
        is_wet,
        overhead,
        slope,
        pixel=dem.pixel_sizes(points) * scale,
        cleared=np.where(is_near, raw - ground, _UNKNOWN_CLUTTER),
        quay=_quays(index, bodies, points, scale),
        ele=_spot_heights(index, bounds, points, scale),
    )


def _quays(index: FeatureSource, bodies: list[WaterBody], points: Floats, scale: float) -> Floats:
    fronts = [
        x for x in bodies if x.kind == "sea" or (x.kind == "lake" and x.shape.area * scale**2 > _LEAST_LAKE)
    ]
    levels, distances = nearest_water(fronts, points, _QUAY_DISTANCES[-1] / scale)
    if len(near := np.flatnonzero(~np.isnan(levels))):
        reach = _TOWN_REACH / scale
        bounds = bounds_of(points[near], reach)
        corners = cKDTree(
            shapely.get_coordinates([house.shape for house in index.pieces(FeatureKind.BUILDING, bounds)])
        )
        levels[near[corners.query(points[near], distance_upper_bound=reach)[0] > reach]] = np.nan
        if cliffs := [cliff.shape for cliff in index.pieces(FeatureKind.CLIFF, bounds)]:
            ways = shapely.shortest_line(shapely.points(points[near]), shapely.multilinestrings(cliffs))
            brinks = shapely.get_coordinates(ways)[1::2]
            # A cliff that is nearer to the water lies under the street, and not behind it.
            is_below = nearest_water(fronts, brinks, _QUAY_DISTANCES[-1] / scale)[1] < distances[near]
            levels[near[is_below & (shapely.length(ways) * scale < _QUAY_DISTANCES[-1])]] = np.nan
    return np.asarray(levels + np.interp(distances * scale, _QUAY_DISTANCES, _QUAY_HEIGHTS))


def _spot_heights(index: FeatureSource, bounds: Bounds, points: Floats, scale: float) -> Floats:
    """Each goes to the nearest station, if it stands on the road or its verge."""
    heights = np.full(len(points), np.nan)
    if spots := index.query(FeatureKind.SPOT_HEIGHT, bounds):
        distances, nearest = cKDTree(points).query(shapely.get_coordinates([spot.shape for spot in spots]))
        tagged = np.array([parse_elevation(spot.tags["ele"]) for spot in spots], float)
        heights[nearest[distances * scale < STATION_SPACING]] = tagged[distances * scale < STATION_SPACING]
    return heights
