"""Products as stages: each is built once for all workers, and kept under the code that builds it."""

from collections.abc import Callable
from typing import TypeAlias

import mercantile

from earth_view.tiles.sources import Sources
from terrain.caching.stages import Stages, compress

Builder: TypeAlias = Callable[[Sources, mercantile.Tile], bytes]


def kept_product(build: Builder, sources: Sources, tile: mercantile.Tile) -> bytes:
    """Return a tile, gzipped. It is built unless some process has done so."""
    return sources.stages.of(build).once(_name(build, tile), lambda: compress(build(sources, tile)))


def product_at_hand(build: Builder, stages: Stages, tile: mercantile.Tile) -> bytes | None:
    return stages.of(build).cached(_name(build, tile))


def _name(build: Builder, tile: mercantile.Tile) -> str:
    return f"{build.__name__}/{tile.z}/{tile.x}/{tile.y}"
