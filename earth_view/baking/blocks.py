"""Map queries in blocks: written from a place's sources, and read back without them."""

import gzip
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from earth_view.baking.layout import zipped
from earth_view.tiles.map_queries import (
    BLOCK_CELLS,
    CACHED_BLOCKS,
    Block,
    MapQueries,
    block_bounds,
    blocks_in,
    in_order,
    meets,
    rows_within,
)
from sim.specs import Model
from terrain.arrays import Bounds, Floats, Geometry, Ints
from terrain.geodesy.mercator import ground_scale
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, FeatureKind

# A block also keeps the roads this many metres from it, whose lanes or paving may reach into it.
_MARGIN = 60.0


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
    """`read` gives what `pack_block` wrote, or None beyond the place."""

    def __init__(self, footprint: Geometry, read: Callable[[Block], bytes | None]) -> None:
        self.footprint = footprint
        self._read = read
        self._block = lru_cache(CACHED_BLOCKS)(self._load)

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

    def _load(self, block: Block) -> _Contents:
        if (data := self._read(block)) is None:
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
