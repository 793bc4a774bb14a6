"""A place's tiles and map queries, built from its sources on demand."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cache
from pathlib import Path

import mercantile

from earth_view.places.place import Place
from earth_view.runtime.callers import check_still_wanted, current_payer
from earth_view.runtime.resources import cache_key
from earth_view.tiles.feed import FOR_THE_EYE, NEEDED_NOW
from earth_view.tiles.helping import STEPS, help_with
from earth_view.tiles.map_queries import MapQueries, SourceMapQueries
from earth_view.tiles.products.registry import PRODUCTS
from earth_view.tiles.sources import Sources
from earth_view.tiles.stages import cached_product, product_key
from earth_view.tiles.workers import Arguments, Result, Workers
from terrain.caching.stages import Stages

# After the ground that vehicles need, and before what is only looked at.
_FOR_A_ROUTE = FOR_THE_EYE - 1


class SourceBackend:
    def __init__(self, place: Place, index_path: Path, workers: int | None) -> None:
        self._stages = Stages(place.fetcher.cache, cache_key(place.fingerprint))
        self._workers = Workers(place, index_path, workers, self._stages)

    def zooms(self, product: str) -> range:
        return PRODUCTS[product].zooms

    def has_spare_core(self) -> bool:
        return not self._workers.running

    def cached(self, product: str, tile: mercantile.Tile) -> bytes | None:
        return self._stages.of(Sources).cached(product_key(PRODUCTS[product].build, tile))

    def submit(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        if payer := current_payer.get():
            payer.check_building()
        is_first = product == "ground" and priority == NEEDED_NOW and not self._workers.running
        key = product_key(build := PRODUCTS[product].build, tile)
        future = self._workers.submit(priority, cached_product, build, tile, key)
        if is_first and self._workers.count > 1:
            # Step by step, and behind the tiles that a first picture is made of.
            for step in STEPS:
                self._workers.submit(FOR_THE_EYE + 0.5, help_with, step, tile, key)
        return future

    def prioritise(self, future: Future[bytes], priority: float) -> None:
        self._workers.prioritise(future, priority)

    def cancel(self, future: Future[bytes]) -> None:
        self._workers.cancel(future)

    def ask(self, question: Callable[[MapQueries, *Arguments], Result], *args: *Arguments) -> Result:
        return self._workers.submit(NEEDED_NOW, _answer, question, *args).result()

    def ask_each(
        self, question: Callable[[MapQueries, *Arguments], Result], calls: Iterable[tuple[*Arguments]]
    ) -> list[Result]:
        futures = [self._workers.submit(_FOR_A_ROUTE, _answer, question, *args) for args in calls]
        try:
            answers = []
            for future in futures:
                check_still_wanted()
                answers.append(future.result())
            return answers
        finally:
            for future in futures:
                self._workers.cancel(future)

    def close(self) -> None:
        self._workers.close()


_queries_of = cache(SourceMapQueries)


def _answer(sources: Sources, question: Callable[..., Result], *args: object) -> Result:
    return question(_queries_of(sources), *args)
