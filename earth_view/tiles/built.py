"""A place's tiles and survey, built from its sources on demand."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import Any, Concatenate

import mercantile

from earth_view.place import Place
from earth_view.resources import PACKAGE, ROOT, cache_key
from earth_view.tiles.feed import NEEDED_NOW
from earth_view.tiles.products import name_of
from earth_view.tiles.sources import Sources
from earth_view.tiles.store import PRODUCTS, build_product
from earth_view.tiles.surveys import SourceSurvey, Survey
from earth_view.tiles.workers import Arguments, Result, Workers
from terrain.mercator import TileGrid
from terrain.stages import Stages

BUILDERS = ROOT / "terrain", ROOT / "water", PACKAGE / "tiles"


class BuiltSupply:
    def __init__(self, place: Place, index_path: Path, workers: int | None) -> None:
        self._stages = Stages(place.fetcher.cache, cache_key(place.fingerprint, *BUILDERS))
        self._workers = Workers(place, index_path, workers, self._stages)

    def zooms(self, product: str) -> range:
        return PRODUCTS[product].zooms

    def has_spare_core(self) -> bool:
        return self._workers.is_idle

    def at_hand(self, product: str, tile: mercantile.Tile) -> bytes | None:
        return self._stages.kept(name_of(product, tile))

    def order(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        future = self._workers.submit(priority, _build, product, tile)
        if product == "ground" and priority == NEEDED_NOW and self._workers.has_idle:
            self._workers.submit(priority, _help_grade, tile)
        return future

    def hurry(self, future: Future[bytes], priority: float) -> None:
        self._workers.hurry(future, priority)

    def cancel(self, future: Future[bytes]) -> None:
        self._workers.cancel(future)

    def ask(
        self,
        question: Callable[Concatenate[Survey, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return self._workers.submit(NEEDED_NOW, _answer, question, args, kwargs).result()

    def close(self) -> None:
        self._workers.close()


def _build(sources: Sources, product: str, tile: mercantile.Tile) -> bytes:
    return sources.stages.once(name_of(product, tile), partial(build_product, sources, product, tile))


def _help_grade(sources: Sources, tile: mercantile.Tile) -> None:
    """Grading is most of the wait for a town's first tile, which usually needs several blocks."""
    grid = TileGrid(tile)
    sources.profiles.within(grid.padded(4 * grid.cell), from_last=True)


_survey_of = cache(SourceSurvey)


def _answer(
    sources: Sources, question: Callable[..., Result], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Result:
    return question(_survey_of(sources), *args, **kwargs)
