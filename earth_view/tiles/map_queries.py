"""Questions about a place that are not tiles. A baked place answers them alike."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import product
from typing import Protocol

import numpy as np
import shapely

from earth_view.tiles.sources import Sources
from terrain.arrays import Bounds, Floats, Geometry, Ints, Records, lattice, with_heights
from terrain.caching.stages import Stages
from terrain.geodesy.mercator import HALF_WORLD, TileGrid, around, ground_scale, ground_scales
from terrain.landmarks.build import seamark_outlines, tall_landmarks
from terrain.roads import nearest
from terrain.roads.ferries import carries_cars
from terrain.roads.graph import Link, Stretch
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.roads.walkways import Walkways
from terrain.shapes import area_of, clip_area, contains
from terrain.sources.osm.features import ROAD_PROMINENCE, Feature, FeatureKind, is_runway
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.source import FeatureSource
from terrain.sources.osm.stack import StackedFeatures
from terrain.sources.osm.storeys import tagged_height
from terrain.surface.building_parts import Volume, volumes_in
from water import launch
from water.bodies import WaterBody
from water.moorings import taken_water

Block = tuple[int, int]

# Water is outlined by the tiles of this zoom. Vector tile sets end at it, so a block costs no more of them.
BLOCK_ZOOM = 14
# Cells of the height lattice along a block's side: 19 m each at the equator.
BLOCK_CELLS = 128
_BLOCK_SIZE = 2 * HALF_WORLD / 2**BLOCK_ZOOM
_CELL_SIZE = _BLOCK_SIZE / BLOCK_CELLS
# Enough for the widest search at 70° north.
CACHED_BLOCKS = 256
# The corridor that an aircraft needs clear: this wide to either side, sampled this finely, in metres.
_CORRIDOR_HALF_WIDTH = 250.0
_CORRIDOR_SPACING = 25.0
# Buildings count if they are this large and this near, since a streamed map has to be fetched for them.
_TOWER_SIZE, _TOWER_REACH = 15.0, 2000.0
# One that is this tall counts down to this size, and a part of one at any size. In metres.
_TALL, _SLIMMEST_TOWER = 30.0, 8.0
# A tower is listed as squares with a side of this many metres.
TOWER_SIDE = 60.0
# Vector tiles of this zoom have ferry routes well enough, and a few cover a search.
_FERRY_ZOOM = 12
# In map units. What ends on a block's edge is in it, and so is a ferry that may land in it.
EDGE, FERRY_MARGIN = 1.0, 600.0
MAIN_ROAD = ROAD_PROMINENCE["tertiary"]


class MapQueries(nearest.RoadMap, Protocol):
    """For one thread. Its lists are in an order of their own, since order settles ties."""

    @property
    def footprint(self) -> Geometry: ...

    @property
    def stages(self) -> Stages:
        """Where what is worked out from the map can be kept."""

    @property
    def files_area(self) -> Geometry:
        """Where the map is that of the place's own files, rather than streamed."""

    def stretches(self, bounds: Bounds) -> list[Stretch]:
        """The lane graph's arms that pass through the bounds, each whole."""

    def links(self, bounds: Bounds) -> list[Link]:
        """Their lanes."""

    def stop_lines(self, grid: TileGrid) -> Records:
        """Those in and near a ground tile."""

    def main_roads(self, bounds: Bounds) -> list[Feature]:
        """Those of the files that are tertiary or greater."""

    def walkways(self, block: Block) -> list[Feature]:
        """The roads and paths that are open on foot, and share a vertex wherever they meet."""

    def gates(self, block: Block) -> list[Feature]: ...

    def street_names(self, block: Block) -> list[Feature]:
        """Named lines along the roads of vector tiles that do not name the roads themselves."""

    def ferry_ways(self, block: Block) -> list[tuple[Feature, bool]]:
        """Like `ferries`, with their ids and tags, and those that pass near the block."""

    def water_levels(self, points: Floats) -> Floats:
        """NaN on land."""

    def bed(self, block: Block) -> Floats:
        """The measured height under water at the corners of its cells, in rows from the north, or NaN."""

    def water(self, block: Block) -> Geometry:
        """The block's sea, lakes and rivers, within the footprint."""

    def piers(self, bounds: Bounds) -> list[Geometry]:
        """With the rows of boats that are moored at them, and the buoys and lights that stand in water."""

    def runways(self, bounds: Bounds) -> list[Geometry]:
        """Centre lines."""

    def ferries(self, bounds: Bounds) -> list[tuple[Geometry, bool]]:
        """Each route's line, or piece of one, and whether it carries cars."""

    def helipads(self, bounds: Bounds) -> Floats:
        """(x, y) of their middles."""

    def towers(self, bounds: Bounds) -> Floats:
        """(x, y, top) of the large or tall buildings and parts whose height is mapped, and of tall landmarks.

        Each row is the south-west corner of a square of `TOWER_SIDE` metres.
        """

    def land(self, cells: Ints) -> Ints:
        """Decimetres above sea level at cells of the height lattice."""


class SourceMapQueries:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.footprint = sources.dem.footprint
        self.stages = sources.stages
        self._water = lru_cache(CACHED_BLOCKS)(self._outline_water)
        self._bodies = lru_cache(CACHED_BLOCKS)(self._find_bodies)
        self._walkways = Walkways(sources.index)
        self._files, self.files_area = _files_of(sources.index)

    def stretches(self, bounds: Bounds) -> list[Stretch]:
        return self._sources.lanes.stretches(bounds)

    def links(self, bounds: Bounds) -> list[Link]:
        return self._sources.lanes.links(bounds)

    def stop_lines(self, grid: TileGrid) -> Records:
        return self._sources.stop_lines(grid)

    def main_roads(self, bounds: Bounds) -> list[Feature]:
        found = self._files.query(FeatureKind.ROAD, bounds, MAIN_ROAD) if self._files else []
        return sorted(found, key=lambda road: (road.id, road.nodes[0]))

    def walkways(self, block: Block) -> list[Feature]:
        return self._walkways.within(padded(block_bounds(block), EDGE))

    def gates(self, block: Block) -> list[Feature]:
        return self._sources.index.query(FeatureKind.GATE, padded(block_bounds(block), EDGE))

    def street_names(self, block: Block) -> list[Feature]:
        return self._sources.index.query(FeatureKind.STREET_NAME, padded(block_bounds(block), EDGE))

    def ferry_ways(self, block: Block) -> list[tuple[Feature, bool]]:
        routes, bounds = self._sources.at_zoom(_FERRY_ZOOM).index, padded(block_bounds(block), FERRY_MARGIN)
        found = (
            x for x in routes.query(FeatureKind.FERRY, bounds) if x.shape.intersects(shapely.box(*bounds))
        )
        return [(x, carries_cars(x, routes, self._sources.index)) for x in found]

    def water_levels(self, points: Floats) -> Floats:
        levels = np.full(len(points), np.nan)
        for block, own in by_block(points):
            for body in self._bodies(block):
                if len(wet := own[np.isnan(levels[own]) & contains(body.shape, points[own])]):
                    levels[wet] = body.levels(points[wet])
        return levels

    def bed(self, block: Block) -> Floats:
        if not self._sources.bathymetry.depth_signs:
            return np.full((BLOCK_CELLS + 1,) * 2, np.nan)
        levels = partial(self._sources.waters.levels_near, reach=2 * _CELL_SIZE)
        heights = self._sources.bathymetry.bed_heights(block_corners(block), _CELL_SIZE, levels)
        return heights.astype(np.float32).reshape(BLOCK_CELLS + 1, -1)

    def roads(self, bounds: Bounds) -> list[Road]:
        roads = (road for road in self._sources.profiles.roads(bounds) if meets(road.line, bounds))
        return sorted(roads, key=lambda road: road.key)

    def within(self, bounds: Bounds) -> list[Profile]:
        return self._sources.profiles.within(bounds)

    def water(self, block: Block) -> Geometry:
        return self._water(block)

    def piers(self, bounds: Bounds) -> list[Geometry]:
        index, moorings = self._sources.index, self._sources.moorings
        shapes = [
            *(pier.shape for pier in index.query(FeatureKind.PIER, bounds)),
            *seamark_outlines(index, bounds),
        ]
        for own in map(block_bounds, blocks_in(padded(bounds, -EDGE))):
            shapes += taken_water(moorings.within(own), ground_scale(own[1]))
        return sorted({shape for shape in shapes if meets(shape, bounds)}, key=shapely.to_wkb)

    def runways(self, bounds: Bounds) -> list[Geometry]:
        found = self._sources.index.query(FeatureKind.ROAD, bounds, ROAD_PROMINENCE["runway"])
        return sorted(
            {x.shape for x in found if is_runway(x.tags) and meets(x.shape, bounds)}, key=shapely.to_wkb
        )

    def ferries(self, bounds: Bounds) -> list[tuple[Geometry, bool]]:
        routes, box = self._sources.at_zoom(_FERRY_ZOOM).index, shapely.box(*bounds)
        found = (x for x in routes.query(FeatureKind.FERRY, bounds) if x.shape.intersects(box))
        return in_order({(x.shape, carries_cars(x, routes, self._sources.index)) for x in found})

    def helipads(self, bounds: Bounds) -> Floats:
        pavings = self._sources.index.query(FeatureKind.PAVING, bounds)
        pads = [x.shape.centroid.coords[0] for x in pavings if x.tags.get("aeroway") == "helipad"]
        return rows_within(np.reshape(sorted(pads), (-1, 2)), bounds)

    def towers(self, bounds: Bounds) -> Floats:
        index = self._sources.index
        outlines = index.query(FeatureKind.BUILDING, bounds, _SLIMMEST_TOWER)
        rows = [
            (x, y, volume.top)
            for volume in volumes_in(index, bounds, outlines)
            if _is_tower(volume)
            for x, y in _plots(volume)
        ]
        found = rows_within(np.vstack([np.reshape(rows, (-1, 3)), self._tall_landmarks(bounds)]), bounds)
        found = found[contains(self.footprint, found)]
        return with_heights(found[:, :2], self.land(cells_of(found[:, :2])) / 10 + found[:, 2])

    def land(self, cells: Ints) -> Ints:
        centres = ((cells + 0.5) * _CELL_SIZE - HALF_WORLD) * (1, -1)
        heights = np.nan_to_num(self._sources.dem.raw.heights(centres, _CELL_SIZE))
        return np.rint(heights * 10).astype(int)

    def _tall_landmarks(self, bounds: Bounds) -> Floats:
        """Each by the south-west corner of a square about it, as a building is, and over the land there."""
        rows = tall_landmarks(self._sources.index, padded(bounds, TOWER_SIDE / ground_scale(bounds[1])))
        rows = rows[contains(self.footprint, rows)]
        corners = rows[:, :2] - TOWER_SIDE / 2 / ground_scales(rows)[:, None]
        rises = (self.land(cells_of(rows[:, :2])) - self.land(cells_of(corners))) / 10
        return with_heights(corners, rows[:, 2] + rises)

    def _outline_water(self, block: Block) -> Geometry:
        bounds = block_bounds(block)
        if (inside := clip_area(self.footprint, bounds)).is_empty:
            return inside
        return area_of(shapely.union_all([body.shape for body in self._bodies(block)]).intersection(inside))

    def _find_bodies(self, block: Block) -> list[WaterBody]:
        return self._sources.waters.within(block_bounds(block), streams=False)


def _files_of(index: FeatureSource) -> tuple[FeatureIndex | None, Geometry]:
    if isinstance(index, FeatureIndex):
        return index, shapely.box(-2 * HALF_WORLD, -HALF_WORLD, 2 * HALF_WORLD, HALF_WORLD)
    if isinstance(index, StackedFeatures) and isinstance(index.upper, FeatureIndex):
        return index.upper, index.area
    return None, shapely.Polygon()


def padded(bounds: Bounds, margin: float) -> Bounds:
    west, south, east, north = bounds
    return west - margin, south - margin, east + margin, north + margin


def block_corners(block: Block) -> Floats:
    """The corners of its cells, in rows from the north."""
    west, south, east, north = block_bounds(block)
    return lattice(np.linspace(west, east, BLOCK_CELLS + 1), np.linspace(north, south, BLOCK_CELLS + 1))


def by_block(points: Floats) -> list[tuple[Block, Ints]]:
    """Each block that holds some of the points, with their indices."""
    blocks, owners = np.unique(cells_of(points) // BLOCK_CELLS, axis=0, return_inverse=True)
    groups = np.split(np.argsort(owners.ravel(), kind="stable"), np.cumsum(np.bincount(owners.ravel()))[:-1])
    return [((x, y), own) for (x, y), own in zip(blocks.tolist(), groups, strict=False)]


def land_heights(queries: MapQueries, points: Floats) -> Floats:
    """Metres above sea level, between the cells of the height lattice."""
    first, shares = np.divmod((points * (1, -1) + HALF_WORLD) / _CELL_SIZE - 0.5, 1.0)
    heights = np.zeros(len(points))
    for corner in product((0, 1), repeat=2):
        weights = np.where(corner, shares, 1 - shares).prod(axis=1)
        heights += weights * queries.land(first.astype(int) + corner) / 10
    return heights


def cells_of(points: Floats) -> Ints:
    """The cells of the height lattice, counted from the map's north-west corner."""
    cells: Ints = np.floor((points * (1, -1) + HALF_WORLD) / _CELL_SIZE).astype(int)
    return cells


def block_bounds(block: Block) -> Bounds:
    (west, north), (east, south) = (np.add(block, [[0], [1]]) * _BLOCK_SIZE - HALF_WORLD).tolist()
    return west, -south, east, -north


def blocks_in(bounds: Bounds) -> list[Block]:
    (west, south), (east, north) = (cells_of(np.reshape(bounds, (2, 2))) // BLOCK_CELLS).tolist()
    return list(product(range(west, east + 1), range(north, south + 1)))


def meets(shape: Geometry, bounds: Bounds) -> bool:
    """Whether its box touches the bounds. An index rounds boxes, and so finds a little more."""
    west, south, east, north = shape.bounds
    return bool(east >= bounds[0] and north >= bounds[1] and west <= bounds[2] and south <= bounds[3])


def rows_within(rows: Floats, bounds: Bounds) -> Floats:
    found: Floats = rows[((rows[:, :2] >= bounds[:2]) & (rows[:, :2] <= bounds[2:])).all(axis=1)]
    return found


def in_order(ferries: set[tuple[Geometry, bool]]) -> list[tuple[Geometry, bool]]:
    return sorted(ferries, key=lambda ferry: (ferry[0].wkb, ferry[1]))


def ferry_routes(queries: MapQueries, point: Floats, reach: float) -> list[tuple[Floats, bool]]:
    """Pieces that meet end to end are joined. A route is cut where the place ends."""
    pieces = queries.ferries(around(point, reach))
    return [
        (shapely.get_coordinates(route), cars)
        for cars in (False, True)
        if (lines := [line for line, own in pieces if own == cars])
        for joined in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines), directed=True))
        for route in shapely.get_parts(shapely.clip_by_rect(joined, *queries.footprint.bounds))
    ]


def nearest_lane(
    queries: MapQueries, point: Floats, heading: float, reach: float, taken: Geometry, in_tunnel: bool
) -> nearest.LaneSpot | None:
    return nearest.nearest_lane(queries, queries.footprint, point, heading, reach, taken, in_tunnel)


def launch_site(
    queries: MapQueries, point: Floats, length: float, reach: float, taken: Geometry
) -> launch.Launch | None:
    def waters(bounds: Bounds) -> list[Geometry]:
        return [clip_area(queries.water(block), bounds) for block in blocks_in(bounds)]

    def obstacles(bounds: Bounds) -> list[Geometry]:
        roads = [road.outline() for road in queries.roads(bounds) if road.is_on_ground]
        return roads + queries.piers(bounds) + ([] if taken is None else [taken])

    return launch.find_launch(waters, obstacles, queries.footprint, point, length, reach)


def _is_tower(volume: Volume) -> bool:
    if not tagged_height(volume.feature.tags):
        return False
    return volume.top >= _TALL or volume.feature.size * volume.scale >= _TOWER_SIZE


def _plots(volume: Volume) -> Iterator[tuple[float, float]]:
    """The corners of squares that cover its bounds."""
    (west, south, east, north), side = volume.feature.shape.bounds, TOWER_SIDE / volume.scale
    columns, rows = (range(math.ceil(size / side)) for size in (east - west, north - south))
    return ((west + column * side, south + row * side) for column in columns for row in rows)


def highest_ahead(queries: MapQueries, point: Floats, heading: float, distance: float) -> float:
    """The top of the land, water and large buildings in a corridor from `point` along `heading`."""
    scale = ground_scale(point[1])
    across = np.arange(-_CORRIDOR_HALF_WIDTH, _CORRIDOR_HALF_WIDTH + 1, _CORRIDOR_SPACING)
    corridor = lattice(across, np.arange(-_CORRIDOR_HALF_WIDTH, distance, _CORRIDOR_SPACING))
    axes = np.array([(math.cos(heading), -math.sin(heading)), (math.sin(heading), math.cos(heading))]) / scale
    points = point + corridor @ axes
    points = np.vstack([point, points[contains(queries.footprint, points)]])
    towers = queries.towers(
        around(point + axes[1] * _TOWER_REACH / 2, _TOWER_REACH / 2 + _CORRIDOR_HALF_WIDTH)
    )
    right, ahead = np.linalg.solve(axes.T, (towers[:, :2] - point).T)
    in_the_way = (np.abs(right) < _CORRIDOR_HALF_WIDTH) & (ahead > -_CORRIDOR_HALF_WIDTH)
    return float(max(0.0, queries.land(cells_of(points)).max() / 10, *towers[in_the_way, 2]))
