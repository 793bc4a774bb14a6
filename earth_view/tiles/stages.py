"""Products as stages: each is built once for all workers, and kept under the code that builds it."""

from collections.abc import Callable
from typing import TypeAlias

import mercantile

from earth_view.tiles.sources import Sources
from terrain.caching.stages import code_key, compress

Builder: TypeAlias = Callable[[Sources, mercantile.Tile], bytes]


def product_key(build: Builder, tile: mercantile.Tile) -> str:
    return f"{code_key(build)}/{tile.z}/{tile.x}/{tile.y}"


def cached_product(sources: Sources, build: Builder, tile: mercantile.Tile, key: str = "") -> bytes:
    """Return a tile, gzipped, building it unless some process has. Only a script knows its builder's key."""
    return sources.stages.of(Sources).once(
        key or product_key(build, tile), lambda: compress(build(sources, tile))
    )
