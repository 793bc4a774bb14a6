"""Tiles by address: from memory, else from disk, else from a worker."""

import gzip
import logging
import os
import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import NamedTuple

import mercantile

from earth_view.tiles import mesh, products
from earth_view.tiles.sources import Sources
from earth_view.tiles.workers import Workers
from terrain.layout import PHYSICS_ZOOM

log = logging.getLogger(__name__)

_MEMORY_BUDGET = 96 * 2**20


class Product(NamedTuple):
    build: Callable[[Sources, mercantile.Tile], bytes]
    suffix: str
    media_type: str
    zooms: range


PRODUCTS = {
    "ground": Product(
        products.ground, "npy", "application/octet-stream", range(PHYSICS_ZOOM, PHYSICS_ZOOM + 1)
    ),
    "mesh": Product(mesh.mesh_glb, "glb", "model/gltf-binary", range(PHYSICS_ZOOM + 1)),
    "terrain": Product(products.terrain_png, "png", "image/png", range(19)),
    "lanes": Product(products.lanes_geojson, "geojson", "application/geo+json", range(12, 19)),
    "graph": Product(products.graph_geojson, "geojson", "application/geo+json", range(12, 19)),
    "water": Product(products.water_geojson, "geojson", "application/geo+json", range(19)),
}

_Address = tuple[str, mercantile.Tile]


class TileStore:
    """Tiles are kept gzipped: that is how they are sent, and its checksum shows a damaged file."""

    def __init__(self, workers: Workers, folder: Path) -> None:
        self._workers = workers
        self._folder = folder
        self._lock = threading.RLock()
        self._memory: OrderedDict[_Address, bytes] = OrderedDict()
        self._memory_size = 0
        self._pending: dict[_Address, Future[bytes]] = {}

    def request(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        """The gzipped tile. It never blocks on a build, and builds a tile once however many ask."""
        address = product, tile
        path = self._folder / product / str(tile.z) / str(tile.x) / f"{tile.y}.{PRODUCTS[product].suffix}.gz"
        with self._lock:
            if pending := self._pending.get(address):
                self._workers.hurry(pending, priority)
                return pending
            data = self._memory.get(address) or _read(path)
            if data is None:
                future = self._pending[address] = self._workers.submit(priority, _build, product, tile, path)
                future.add_done_callback(partial(self._built, address))
                return future
            self._remember(address, data)
        future = Future()
        future.set_result(data)
        return future

    def _built(self, address: _Address, future: Future[bytes]) -> None:
        with self._lock:
            del self._pending[address]
            if not future.exception():
                self._remember(address, future.result())

    def _remember(self, address: _Address, data: bytes) -> None:
        self._memory_size += len(data) - len(self._memory.pop(address, b""))
        self._memory[address] = data
        while self._memory_size > _MEMORY_BUDGET:
            self._memory_size -= len(self._memory.popitem(last=False)[1])


def _read(path: Path) -> bytes | None:
    try:
        data = path.read_bytes()
        return data if gzip.decompress(data) else None
    except (OSError, EOFError, zlib.error):
        return None


def _build(sources: Sources, product: str, tile: mercantile.Tile, path: Path) -> bytes:
    data = gzip.compress(PRODUCTS[product].build(sources, tile), compresslevel=3, mtime=0)
    partial_file = path.with_suffix(f".{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial_file.write_bytes(data)
        partial_file.replace(path)
    except OSError as error:
        log.warning("Cannot keep a tile in the cache: %s", error)
    return data
