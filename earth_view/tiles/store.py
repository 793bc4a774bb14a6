"""Tiles by address: from memory, else from the place's backend."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import partial
from typing import Concatenate, NamedTuple, Protocol

import mercantile
from cachetools import LRUCache

from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.products import geojson, ground, mesh, packing, terrarium, traffic
from earth_view.tiles.sources import Sources
from earth_view.tiles.stages import Builder
from earth_view.tiles.workers import Arguments, Result
from terrain.caching.stages import compress
from terrain.layout import PHYSICS_ZOOM

_MEMORY_BUDGET = 48 * 2**20


class Product(NamedTuple):
    build: Builder
    suffix: str
    media_type: str
    zooms: range
    is_baked: bool = True


_PHYSICS_ONLY = range(PHYSICS_ZOOM, PHYSICS_ZOOM + 1)
PRODUCTS = {
    "ground": Product(ground.ground, "npy", "application/octet-stream", _PHYSICS_ONLY),
    "traffic": Product(traffic.traffic, "npy", "application/octet-stream", _PHYSICS_ONLY),
    "mesh": Product(mesh.mesh_glb, "glb", "model/gltf-binary", range(PHYSICS_ZOOM + 1)),
    "packed": Product(packing.packed_mesh, "bin", "application/octet-stream", range(PHYSICS_ZOOM + 1), False),
    "terrain": Product(terrarium.terrain_png, "png", "image/png", range(19)),
    "lanes": Product(geojson.lanes_geojson, "geojson", "application/geo+json", range(12, 19)),
    "graph": Product(geojson.graph_geojson, "geojson", "application/geo+json", range(12, 19)),
    "water": Product(geojson.water_geojson, "geojson", "application/geo+json", range(19)),
}

_Address = tuple[str, mercantile.Tile]


class TileBackend(Protocol):
    """Where a place's gzipped tiles and its map queries come from: its sources, or a baked archive."""

    def zooms(self, product: str) -> range: ...

    def has_spare_core(self) -> bool: ...

    def cached(self, product: str, tile: mercantile.Tile) -> bytes | None:
        """The tile, if it takes no waiting."""

    def submit(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        """A lower priority goes first."""

    def prioritise(self, future: Future[bytes], priority: float) -> None: ...

    def cancel(self, future: Future[bytes]) -> None:
        """Drop a job, unless it has begun."""

    def ask(
        self,
        question: Callable[Concatenate[MapQueries, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result: ...

    def close(self) -> None: ...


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


def build_product(sources: Sources, product: str, tile: mercantile.Tile) -> bytes:
    return compress(PRODUCTS[product].build(sources, tile))
