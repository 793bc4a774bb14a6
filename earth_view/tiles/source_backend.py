"""A place's tiles and map queries, built from its sources on demand."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any, Concatenate

import mercantile
import numpy as np

from earth_view.places.place import Place
from earth_view.runtime.resources import cache_key
from earth_view.tiles.feed import FOR_THE_EYE, NEEDED_NOW
from earth_view.tiles.map_queries import MapQueries, SourceMapQueries
from earth_view.tiles.sources import Sources
from earth_view.tiles.stages import kept_product, product_at_hand
from earth_view.tiles.store import PRODUCTS
from earth_view.tiles.workers import Arguments, Result, Workers
from terrain.arrays import lattice
from terrain.caching.stages import Stages
from terrain.geodesy.mercator import TileGrid
from terrain.layout import CELLS

# A ground tile needs up to four blocks of graded roads, and its own worker begins with one.
_OTHER_BLOCKS = 3


class SourceBackend:
    def __init__(self, place: Place, index_path: Path, workers: int | None) -> None:
        self._stages = Stages(place.fetcher.cache, cache_key(place.fingerprint))
        self._workers = Workers(place, index_path, workers, self._stages)

    def zooms(self, product: str) -> range:
        return PRODUCTS[product].zooms

    def has_spare_core(self) -> bool:
        return self._workers.is_idle

    def cached(self, product: str, tile: mercantile.Tile) -> bytes | None:
        return product_at_hand(PRODUCTS[product].build, self._stages, tile)

    def submit(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        is_first = product == "ground" and priority == NEEDED_NOW and self._workers.is_idle
        future = self._workers.submit(priority, _build, product, tile)
        if is_first and self._workers.has_idle:
            # Step by step, and behind the tiles that a first picture is made of.
            self._workers.submit(FOR_THE_EYE + 0.5, _help_clear, tile)
            for _ in range(_OTHER_BLOCKS):
                self._workers.submit(FOR_THE_EYE + 0.5, _help_grade, tile)
        return future

    def prioritise(self, future: Future[bytes], priority: float) -> None:
        self._workers.prioritise(future, priority)

    def cancel(self, future: Future[bytes]) -> None:
        self._workers.cancel(future)

    def ask(
        self,
        question: Callable[Concatenate[MapQueries, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return self._workers.submit(NEEDED_NOW, _answer, question, args, kwargs).result()

    def close(self) -> None:
        self._workers.close()


def _build(sources: Sources, product: str, tile: mercantile.Tile) -> bytes:
    return kept_product(PRODUCTS[product].build, sources, tile)


def _help_clear(sources: Sources, tile: mercantile.Tile) -> None:
    """Estimate the bare earth around a tile, while another worker reads its roads."""
    steps = np.array([-0.5, 1.5]) * CELLS
    sources.dem.heights(TileGrid(tile).from_cells(lattice(steps, steps)))


def _help_grade(sources: Sources, tile: mercantile.Tile) -> None:
    """Grading is most of the wait for a town's first tile."""
    grid = TileGrid(tile)
    sources.profiles.grade_ahead(grid.padded(4 * grid.cell))


_queries_of = cache(SourceMapQueries)


def _answer(
    sources: Sources, question: Callable[..., Result], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Result:
    return question(_queries_of(sources), *args, **kwargs)
