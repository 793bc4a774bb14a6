"""Which tiles a bake holds, and which of them are built together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import mercantile
from pmtiles.tile import zxy_to_tileid

from earth_view.baking.layout import DEEPEST_ZOOM, NAMES_TILE, block_of, query_tile
from earth_view.tiles.feed import touches
from earth_view.tiles.map_queries import BLOCK_ZOOM
from terrain.arrays import Geometry
from terrain.errors import RefusedError
from terrain.geodesy.mercator import HALF_WORLD

# Some tens of gigabytes, and a day's work for one core: about Switzerland.
MOST_TILES = 100_000


def tile_id(tile: mercantile.Tile) -> int:
    return int(zxy_to_tileid(tile.z, tile.x, tile.y))


def plan_tiles(footprint: Geometry) -> list[mercantile.Tile]:
    """Those that touch the footprint, and a query tile for each of their blocks."""
    # From the area first, since listing a continent's tiles takes long. Each zoom has a quarter of the next.
    _check_count(round(footprint.area / (2 * HALF_WORLD) ** 2 * 4**DEEPEST_ZOOM * 4 / 3))
    level, tiles = [NAMES_TILE], [NAMES_TILE]
    for _ in range(DEEPEST_ZOOM):
        level = [child for tile in level for child in mercantile.children(tile) if touches(footprint, child)]
        tiles += level
    tiles += [query_tile(block_of(tile)) for tile in tiles if tile.z == BLOCK_ZOOM]
    _check_count(len(tiles))
    return tiles


def batches_of(tiles: Iterable[mercantile.Tile]) -> list[list[mercantile.Tile]]:
    """A block's tiles share their roads' heights, which are slow to settle. Neighbours follow each other."""
    batches: dict[Hashable, list[mercantile.Tile]] = defaultdict(list)
    for tile in sorted(tiles, key=tile_id):
        batches[block_of(tile) if tile.z >= BLOCK_ZOOM else tile].append(tile)
    return list(batches.values())


def _check_count(count: int) -> None:
    if count > MOST_TILES:
        raise RefusedError(
            f"this would take about {count:,} tiles, and a bake holds at most {MOST_TILES:,}:"
            " choose a smaller part with --bbox W,S,E,N"
        )
