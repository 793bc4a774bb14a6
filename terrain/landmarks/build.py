"""All the landmarks of a tile, and those that flights and boats have to keep clear of."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, bounds_of
from terrain.geodesy.mercator import ground_scale, to_degrees
from terrain.landmarks.assembly import Assembly
from terrain.landmarks.buoys import BUOY_RADIUS, add_buoy, marking_of
from terrain.landmarks.bus_stops import add_bus_stop
from terrain.landmarks.lifts import add_lift
from terrain.landmarks.power import LINE_ZOOM, PYLON_ZOOM, add_power
from terrain.landmarks.siting import Siting
from terrain.landmarks.sizes import height_of, is_lighthouse, sort_of, turbine_size
from terrain.landmarks.towers import add_tower, base_radius
from terrain.landmarks.turbines import add_turbine, tower_radius
from terrain.layout import PHYSICS_ZOOM, WATER
from terrain.roads.road import Road
from terrain.scenery.parts import chance
from terrain.sources.osm.features import LANDMARK_PROMINENCE, Feature, FeatureKind
from terrain.sources.osm.source import Queryable

# By zoom, the least metres of a landmark that shows. The page draws a tile of the first from some 20 km.
_LEAST_HEIGHTS = {10: 60.0, 11: 40.0, 12: 20.0, 13: 10.0, 14: 0.0, PHYSICS_ZOOM: 0.0}
FARTHEST_ZOOM = min(_LEAST_HEIGHTS)
# A lighthouse of fewer square metres is just its tower. A larger one is a house with a tower in it.
_LARGEST_TOWER = 120.0
# What stands on a roof rises so many metres more, since it is built from the ground up.
_OVER_A_ROOF = 8.0
# In metres. A flight's own clearance covers what is lower.
_LOWEST_OBSTACLE = 20.0


def is_bare_lighthouse(building: Feature) -> bool:
    """Whether a building is drawn as a landmark instead."""
    if not is_lighthouse(building.tags):
        return False
    return bool(building.shape.area * ground_scale(building.shape.bounds[1]) ** 2 < _LARGEST_TOWER)


def raise_landmarks(
    index: Queryable,
    siting: Siting,
    nodes: Sequence[Feature],
    buildings: Sequence[Feature],
    roads: Sequence[Road],
) -> Assembly:
    """`nodes` and `buildings` are those in and just about the tile."""
    grid, assembly = siting.grid, Assembly(siting.grid.scale)
    near = grid.padded(grid.cell)
    lighthouses = [x for x in buildings if is_lighthouse(x.tags)]
    for building in lighthouses:
        _add_lighthouse(assembly, siting, building)
    for node in nodes:
        sort = sort_of(node.tags)
        if sort == "bus_stop":
            add_bus_stop(assembly, siting, node, roads)
        elif sort not in (None, "pylon", "pole") and not any(x.shape.covers(node.shape) for x in lighthouses):
            _add_single(assembly, siting, node)
    if grid.tile.z >= PYLON_ZOOM:
        lines = index.query(FeatureKind.POWER_LINE, near)
        add_power(assembly, siting, lines, _with_far_supports(index, siting, lines) or nodes)
    for lift in index.query(FeatureKind.AERIALWAY, near) if grid.tile.z >= LINE_ZOOM else ():
        if lift.shape.length > 0:
            add_lift(assembly, siting, lift._replace(shape=shapely.remove_repeated_points(lift.shape)))
    return assembly


def tall_landmarks(index: Queryable, bounds: Bounds) -> Floats:
    """Rows of (x, y, metres above the ground) of what a flight could hit."""
    nodes = index.query(FeatureKind.LANDMARK, bounds, LANDMARK_PROMINENCE)
    rows = np.reshape([(*node.shape.coords[0], height_of(node.tags)) for node in nodes], (-1, 3))
    return np.asarray(rows[rows[:, 2] >= _LOWEST_OBSTACLE])


def seamark_outlines(index: Queryable, bounds: Bounds) -> list[Geometry]:
    """Of the buoys, lights and turbines that a boat could hit."""
    outlines = []
    for node in index.query(FeatureKind.LANDMARK, bounds, LANDMARK_PROMINENCE):
        if (sort := sort_of(node.tags)) in ("buoy", "beacon", "lighthouse", "turbine"):
            radius = BUOY_RADIUS if sort == "buoy" else _radius(node)
            outlines.append(node.shape.buffer(radius / ground_scale(node.shape.y), 2))
    return outlines


def _radius(node: Feature) -> float:
    return (
        tower_radius(turbine_size(node.tags)) if sort_of(node.tags) == "turbine" else base_radius(node.tags)
    )


def _add_single(assembly: Assembly, siting: Siting, node: Feature) -> None:
    tags, point = node.tags, shapely.get_coordinates(node.shape)[0]
    sort, height = sort_of(tags), height_of(tags)
    if height < _LEAST_HEIGHTS[siting.grid.tile.z] or not siting.is_near(point):
        return
    if sort == "buoy":
        if siting.land_at(point[None])[0][0] == WATER:
            add_buoy(assembly, siting.exactly(point), marking_of(tags, *to_degrees(point).tolist()))
    elif siting.is_in_building(point):
        # A tower within a building is a part of that, as a church's is.
        if sort not in ("tower", "turbine"):
            height += _OVER_A_ROOF * ("height" not in tags)
            add_tower(assembly, siting.exactly(point), tags, height, _radius(node))
    elif at := siting.stand(point, _radius(node)):
        if sort == "turbine":
            add_turbine(assembly, at, turbine_size(tags), float(chance(np.array([node.id]))[0]))
        else:
            add_tower(assembly, at, tags, height, _radius(node))


def _add_lighthouse(assembly: Assembly, siting: Siting, building: Feature) -> None:
    tags, point = building.tags, shapely.get_coordinates(building.shape.point_on_surface())[0]
    if sort_of(tags) != "lighthouse" or not siting.is_near(point):
        return
    if not is_bare_lighthouse(building):
        add_tower(assembly, siting.exactly(point), tags, height_of(tags) + _OVER_A_ROOF, base_radius(tags))
    elif at := siting.stand(
        point, radius := max(math.sqrt(building.shape.area / math.pi) * assembly.scale, 0.5)
    ):
        add_tower(assembly, at, tags, height_of(tags), radius)


def _with_far_supports(index: Queryable, siting: Siting, lines: Sequence[Feature]) -> list[Feature]:
    """The nodes as far as the spans that leave the tile reach, if any do."""
    ends = []
    for points in (shapely.get_coordinates(line.shape) for line in lines):
        ends += list(points[np.convolve(siting.is_near(points), np.ones(3))[1:-1] > 0])
    if not ends:
        return []
    bounds = bounds_of(np.vstack([*ends, np.reshape(siting.grid.bounds, (2, 2))]), siting.grid.cell)
    return index.query(FeatureKind.LANDMARK, bounds, LANDMARK_PROMINENCE)
