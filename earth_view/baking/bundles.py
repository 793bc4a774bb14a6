"""A worker's part: the bundles of some tiles. It is the same on this machine and in a cluster."""

import copy
import platform
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import mercantile

from earth_view.baking.blocks import pack_block
from earth_view.baking.layout import BAKED_PRODUCTS, NAMES_TILE, QUERY_ZOOM, block_of, pack, pack_names
from earth_view.baking.recipe import Recipe
from earth_view.baking.ways import pack_ways
from earth_view.places.place import Place
from earth_view.search.gazetteer import entries_in
from earth_view.tiles.map_queries import SourceMapQueries
from earth_view.tiles.products.registry import PRODUCTS
from earth_view.tiles.sources import Sources
from earth_view.tiles.summary import degree_bounds, open_sources
from terrain.arrays import Bounds
from terrain.caching.stages import compress
from terrain.errors import EarthViewError, SourceError
from terrain.shapes import clip_area

Bundles = list[tuple[mercantile.Tile, bytes]]

# Sources are for one thread, and a Dask worker may have many.
_BUILDER = ThreadPoolExecutor(1, "bake")


class _CutSources(Sources):
    """Tiles end at the box. Lakes and roads keep the heights that the whole place gives them."""

    def __init__(self, whole: Sources, box: Bounds) -> None:
        vars(self).update(vars(whole))
        self._whole, self._box = whole, box
        self.dem = copy.copy(whole.dem)
        self.dem.footprint = clip_area(whole.dem.footprint, box)

    def at_zoom(self, zoom: int) -> Sources:
        coarser = self._whole.at_zoom(zoom)
        return self if coarser is self._whole else _CutSources(coarser, self._box)


def build_bundles(recipe: Recipe, key: str, tiles: list[mercantile.Tile]) -> Bundles:
    return [(tile, _BUILDER.submit(_bundle, recipe, key, tile).result()) for tile in tiles]


def _bundle(recipe: Recipe, key: str, tile: mercantile.Tile) -> bytes:
    place, sources = _open(recipe, key)
    try:
        return pack(_parts(place, sources, tile))
    except EarthViewError:
        raise
    except Exception as error:
        raise EarthViewError(f"cannot build tile {tile.z}/{tile.x}/{tile.y}: {error!r}") from error


def _parts(place: Place, sources: Sources, tile: mercantile.Tile) -> dict[str, bytes]:
    if tile.z == QUERY_ZOOM:
        queries, block = SourceMapQueries(sources), block_of(tile)
        return {"survey": pack_block(queries, block), "ways": pack_ways(queries, block)}
    names = [name for name in BAKED_PRODUCTS if tile.z in PRODUCTS[name].zooms]
    parts = {name: compress(PRODUCTS[name].build(sources, tile)) for name in names}
    if tile == NAMES_TILE:
        bounds = degree_bounds(sources.dem.footprint)
        parts["names"] = pack_names(entries_in(place.osm_paths, bounds, place.fetcher.cache.folder))
    return parts


@lru_cache(1)
def _open(recipe: Recipe, key: str) -> tuple[Place, Sources]:
    worker = f"the worker on {platform.node()}"
    try:
        place = recipe.open()
    except EarthViewError as error:
        raise SourceError(f"{worker} needs the sources at the same paths: {error}") from error
    if recipe.key(place) != key:
        raise SourceError(
            f"{worker} has other source files, or other versions of earth-view or its libraries"
        )
    sources = open_sources(place)
    return place, _CutSources(sources, recipe.box) if recipe.box else sources
