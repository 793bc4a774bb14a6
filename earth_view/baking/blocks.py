"""Map queries in blocks: written from a place's sources, and read back without them."""

import gzip
import json
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import mercantile
import numpy as np
import shapely

from earth_view.baking.lanes import links_of, read_stretches
from earth_view.baking.layout import query_tile, zipped
from earth_view.baking.ways import BakedWays, unpack_ways
from earth_view.tiles.content import TileSampler
from earth_view.tiles.map_queries import (
    BLOCK_CELLS,
    BLOCK_ZOOM,
    CACHED_BLOCKS,
    EDGE,
    FERRY_MARGIN,
    MAIN_ROAD,
    Block,
    MapQueries,
    block_bounds,
    blocks_in,
    cells_of,
    in_order,
    meets,
    padded,
    rows_within,
)
from sim.specs import Model
from terrain.arrays import Bounds, Floats, Geometry, Ints, Records
from terrain.caching.stages import UNCACHED
from terrain.geodesy.mercator import TileGrid, ground_scale
from terrain.layout import CELLS, PHYSICS_ZOOM, WATER
from terrain.roads.graph import Link, Stretch
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.roads.walkways import is_walkable
from terrain.sampling.resident_tiles import GroundTile
from terrain.sources.osm.features import Feature, FeatureKind

# A block also keeps the roads this many metres from it, whose lanes or paving may reach into it.
_MARGIN = 60.0
_CACHED_PARTS = 32


class _StoredRoad(Model):
    id: int
    tags: dict[str, str]
    nodes: tuple[int, ...]
    line: str
    heights: list[float | None]
    """At its stations, as far as they are near the block."""


class _StoredBlock(Model):
    """Shapes are WKB in hexadecimal, in map units."""

    roads: list[_StoredRoad]
    water: str
    piers: list[str]
    runways: list[str]
    ferries: list[tuple[str, bool]]
    helipads: list[tuple[float, float]]
    towers: list[tuple[float, float, float]]
    land: list[list[int]]


class _Contents(NamedTuple):
    profiles: list[Profile]
    water: Geometry
    piers: list[Geometry]
    runways: list[Geometry]
    ferries: list[tuple[Geometry, bool]]
    helipads: Floats
    towers: Floats
    land: Ints


_NOTHING = _Contents(
    [],
    shapely.MultiPolygon(),
    [],
    [],
    [],
    np.empty((0, 2)),
    np.empty((0, 3)),
    np.zeros((BLOCK_CELLS,) * 2, int),
)


def pack_block(queries: MapQueries, block: Block) -> bytes:
    west, south, east, north = bounds = block_bounds(block)
    margin = _MARGIN / ground_scale(south)
    near = west - margin, south - margin, east + margin, north + margin
    rows, columns = np.indices((BLOCK_CELLS, BLOCK_CELLS)).reshape(2, -1)
    land = queries.land(np.column_stack([columns, rows]) + np.multiply(block, BLOCK_CELLS))
    stored = _StoredBlock(
        roads=[_stored(profile) for profile in queries.within(near)],
        water=queries.water(block).wkb_hex,
        piers=[pier.wkb_hex for pier in queries.piers(bounds)],
        runways=[runway.wkb_hex for runway in queries.runways(bounds)],
        ferries=[(line.wkb_hex, cars) for line, cars in queries.ferries(bounds)],
        helipads=[(x, y) for x, y in queries.helipads(bounds).tolist()],
        towers=[(x, y, top) for x, y, top in queries.towers(bounds).tolist()],
        land=land.reshape(BLOCK_CELLS, BLOCK_CELLS).tolist(),
    )
    return zipped(stored.model_dump_json())


def _stored(profile: Profile) -> _StoredRoad:
    feature = profile.road.feature
    return _StoredRoad(
        id=feature.id,
        tags=dict(sorted(feature.tags.items())),
        nodes=feature.nodes,
        line=feature.shape.wkb_hex,
        heights=[None if np.isnan(height) else height for height in profile.heights.tolist()],
    )


def _profile(stored: _StoredRoad, roads: Callable[[Bounds], list[Road]]) -> Profile:
    """Only the centre line's height is ever asked for, so it has no crossfall."""
    feature = Feature(FeatureKind.ROAD, stored.id, stored.tags, shapely.from_wkb(stored.line), stored.nodes)
    return Profile(Road(feature, roads), np.array(stored.heights, float), np.zeros(len(stored.heights)))


class BakedMapQueries:
    """`read` gives a gzipped part of a tile, or None if the archive has no such thing."""

    stages = UNCACHED

    def __init__(self, footprint: Geometry, read: Callable[[str, mercantile.Tile], bytes | None]) -> None:
        self.footprint = self.files_area = footprint
        self._read = read
        self._block = lru_cache(CACHED_BLOCKS)(self._load)
        self._lanes = lru_cache(_CACHED_PARTS)(self._load_lanes)
        self._ways = lru_cache(_CACHED_PARTS)(self._load_ways)
        self._ground = lru_cache(_CACHED_PARTS)(self._load_ground)

    def stretches(self, bounds: Bounds) -> list[Stretch]:
        return [stretch for stretch, _ in self._lanes_in(bounds)]

    def links(self, bounds: Bounds) -> list[Link]:
        return [link for lanes in self._lanes_in(bounds) for link in links_of(*lanes)]

    def stop_lines(self, grid: TileGrid) -> Records:
        return (self._ground(grid.tile) or GroundTile.uniform()).stop_lines

    def main_roads(self, bounds: Bounds) -> list[Feature]:
        return [road.feature for road in self.roads(bounds) if road.feature.prominence >= MAIN_ROAD]

    def walkways(self, block: Block) -> list[Feature]:
        return self._ways(block).walkways

    def gates(self, block: Block) -> list[Feature]:
        return self._ways(block).gates

    def street_names(self, block: Block) -> list[Feature]:
        return self._ways(block).names

    def ferry_ways(self, block: Block) -> list[tuple[Feature, bool]]:
        return self._ways(block).ferries

    def water_levels(self, points: Floats) -> Floats:
        levels = np.full(len(points), np.nan)
        tiles = cells_of(points) // CELLS
        for x, y in np.unique(tiles, axis=0).tolist():
            if ground := self._ground(tile := mercantile.Tile(x, y, PHYSICS_ZOOM)):
                own = (tiles == (x, y)).all(axis=1)
                surfaces, heights = TileSampler(TileGrid(tile), ground)(points[own], layers=False)
                levels[own] = np.where(surfaces == WATER, heights, np.nan)
        return levels

    def bed(self, block: Block) -> Floats:
        heights = np.full((BLOCK_CELLS + 1,) * 2, np.nan, np.float32)
        for tile in mercantile.children(*block, BLOCK_ZOOM):
            if ground := self._ground(tile):
                row, column = tile.y % 2 * CELLS, tile.x % 2 * CELLS
                heights[row : row + CELLS + 1, column : column + CELLS + 1] = ground.bed
        return heights

    def roads(self, bounds: Bounds) -> list[Road]:
        roads = {p.road.key: p.road for block in self._blocks(bounds) for p in block.profiles}
        return [roads[key] for key in sorted(roads) if meets(roads[key].line, bounds)]

    def within(self, bounds: Bounds) -> list[Profile]:
        """Their heights are known within the margin of the bounds' middle."""
        x, y = (bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2
        (block,) = self._blocks((x, y, x, y))
        return [profile for profile in block.profiles if meets(profile.road.line, bounds)]

    def water(self, block: Block) -> Geometry:
        return self._block(block).water

    def piers(self, bounds: Bounds) -> list[Geometry]:
        shapes = {pier for block in self._blocks(bounds) for pier in block.piers if meets(pier, bounds)}
        return sorted(shapes, key=shapely.to_wkb)

    def runways(self, bounds: Bounds) -> list[Geometry]:
        shapes = {line for block in self._blocks(bounds) for line in block.runways if meets(line, bounds)}
        return sorted(shapes, key=shapely.to_wkb)

    def ferries(self, bounds: Bounds) -> list[tuple[Geometry, bool]]:
        box = shapely.box(*bounds)
        return in_order({x for block in self._blocks(bounds) for x in block.ferries if x[0].intersects(box)})

    def helipads(self, bounds: Bounds) -> Floats:
        return rows_within(np.unique(np.vstack([x.helipads for x in self._blocks(bounds)]), axis=0), bounds)

    def towers(self, bounds: Bounds) -> Floats:
        return rows_within(np.vstack([block.towers for block in self._blocks(bounds)]), bounds)

    def land(self, cells: Ints) -> Ints:
        blocks, inner = np.divmod(cells, BLOCK_CELLS)
        heights = np.empty(len(cells), int)
        for x, y in np.unique(blocks, axis=0).tolist():
            own = (blocks == (x, y)).all(axis=1)
            heights[own] = self._block((x, y)).land[inner[own, 1], inner[own, 0]]
        return heights

    def _blocks(self, bounds: Bounds) -> list[_Contents]:
        return [self._block(block) for block in blocks_in(bounds)]

    def _lanes_in(self, bounds: Bounds) -> list[tuple[Stretch, Floats]]:
        box, found = shapely.box(*bounds), {}
        for stretch, ends in (x for block in blocks_in(bounds) for x in self._lanes(block)):
            first, last = sorted((stretch.arm.vertex, stretch.end))
            if meets(stretch.arm.road.line, bounds) and box.intersects(
                shapely.linestrings(stretch.arm.road.points[first : last + 1])
            ):
                found[stretch.arm.id] = stretch, ends
        return list(found.values())

    def _load_lanes(self, block: Block) -> list[tuple[Stretch, Floats]]:
        data = self._read("graph", mercantile.Tile(*block, BLOCK_ZOOM))
        return read_stretches(json.loads(gzip.decompress(data))["features"], self.roads) if data else []

    def _load_ways(self, block: Block) -> BakedWays:
        if data := self._read("ways", query_tile(block)):
            return unpack_ways(data)
        # An archive from before there were routes has only what its survey holds.
        streets = [x.feature for x in self.roads(padded(block_bounds(block), EDGE))]
        ferries = self.ferries(padded(block_bounds(block), FERRY_MARGIN))
        routes = [(Feature(FeatureKind.FERRY, 0, {}, line), cars) for line, cars in ferries]
        return BakedWays([x for x in streets if is_walkable(x.tags)], [], [], routes)

    def _load_ground(self, tile: mercantile.Tile) -> GroundTile | None:
        data = self._read("ground", tile)
        return GroundTile.from_bytes(gzip.decompress(data)) if data else None

    def _load(self, block: Block) -> _Contents:
        if (data := self._read("survey", query_tile(block))) is None:
            return _NOTHING
        stored = _StoredBlock.model_validate_json(gzip.decompress(data))
        return _Contents(
            [_profile(road, self.roads) for road in stored.roads],
            shapely.from_wkb(stored.water),
            [shapely.from_wkb(pier) for pier in stored.piers],
            [shapely.from_wkb(runway) for runway in stored.runways],
            [(shapely.from_wkb(line), cars) for line, cars in stored.ferries],
            np.reshape(stored.helipads, (-1, 2)),
            np.reshape(stored.towers, (-1, 3)),
            np.array(stored.land, np.int32),
        )
