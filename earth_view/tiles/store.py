"""Tiles by address: from memory, else from the place's backend."""

import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import Protocol

import mercantile
from cachetools import LRUCache

from earth_view.runtime.callers import check_still_wanted
from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.workers import Arguments, Result

_MEMORY_BUDGET = 48 * 2**20


_Address = tuple[str, mercantile.Tile]


class TileBackend(Protocol):
    """Where a place's gzipped tiles and its map queries come from: its sources, or a baked archive.

    The defaults suit one whose jobs are short, and go in turn.
    """

    def zooms(self, product: str) -> range: ...

    def submit(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        """A lower priority goes first."""

    def ask(self, question: Callable[[MapQueries, *Arguments], Result], *args: *Arguments) -> Result:
        """Call a function with the place's map. A worker may have to import its module."""

    def ask_each(
        self, question: Callable[[MapQueries, *Arguments], Result], calls: Iterable[tuple[*Arguments]]
    ) -> list[Result]:
        """Like `ask`, for several sets of arguments. It gives way to the ground that vehicles need."""
        answers = []
        for arguments in calls:
            check_still_wanted()
            answers.append(self.ask(question, *arguments))
        return answers

    def close(self) -> None: ...

    def has_spare_core(self) -> bool:
        return True

    def cached(self, product: str, tile: mercantile.Tile) -> bytes | None:
        """The tile, if it takes no waiting."""
        return None

    def prioritise(self, future: Future[bytes], priority: float) -> None:
        return None

    def cancel(self, future: Future[bytes]) -> None:
        """Drop a job, unless it has begun."""
        future.cancel()


class TileStore:
    """Tiles are kept gzipped: that is how they are sent."""

    def __init__(self, backend: TileBackend) -> None:
        self._backend = backend
        self._lock = threading.RLock()
        self._memory: LRUCache[_Address, bytes] = LRUCache(_MEMORY_BUDGET, getsizeof=len)
        self._pending: dict[_Address, tuple[Future[bytes], set[Hashable]]] = {}

    def request(
        self, product: str, tile: mercantile.Tile, priority: float, client: Hashable = None
    ) -> Future[bytes]:
        """The gzipped tile. It never blocks on a build, and builds a tile once however many ask."""
        address = product, tile
        with self._lock:
            if address in self._pending:
                future, clients = self._pending[address]
                clients.add(client)
                self._backend.prioritise(future, priority)
                return future
            data = self._memory.get(address) or self._backend.cached(product, tile)
            if data is None:
                future = self._backend.submit(product, tile, priority)
                self._pending[address] = future, {client}
                future.add_done_callback(partial(self._built, address))
                return future
            self._remember(address, data)
        future = Future()
        future.set_result(data)
        return future

    def withdraw(self, product: str, tile: mercantile.Tile, client: Hashable) -> None:
        """A build that nobody wants any more is dropped, unless it has begun."""
        with self._lock:
            if (product, tile) in self._pending:
                future, clients = self._pending[product, tile]
                clients.discard(client)
                if not clients:
                    self._backend.cancel(future)

    def _built(self, address: _Address, future: Future[bytes]) -> None:
        with self._lock:
            del self._pending[address]
            if not (future.cancelled() or future.exception()):
                self._remember(address, future.result())

    def _remember(self, address: _Address, data: bytes) -> None:
        if len(data) <= _MEMORY_BUDGET:
            self._memory[address] = data
