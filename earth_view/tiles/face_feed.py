"""The faces of a place's tiles, which all its sensors and lines of sight share."""

import gzip
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from functools import lru_cache

import numpy as np

from earth_view.runtime.callers import check_still_wanted
from earth_view.tiles.feed import FOR_A_BATCH, NEEDED_NOW, tile_of, touches
from earth_view.tiles.store import TileStore
from terrain.arrays import Geometry
from terrain.caching.packing import unpack
from terrain.faces.build import faces_for_masks, faces_for_rays
from terrain.faces.floors import Floors
from terrain.faces.records import joined
from terrain.geodesy.mercator import TileGrid
from terrain.sampling.rays.grid import ray_tile
from terrain.sampling.rays.tiles import FaceArrays, FacePool, FaceTile
from terrain.sampling.resident_tiles import GroundTile
from terrain.sampling.roadside import Roadside

# In bytes. A town's tile takes 5 to 15 MB, and one of open land under one.
_BUDGET = 256 * 2**20
# Those beyond the place take next to none, but each slows the search for the others.
_MOST_TILES = 16_384
# So many tiles are ordered at a time, so that a call that is given up leaves little behind.
TILES_PER_TURN = 16
_ROADSIDES = 1024


class FaceFeed:
    """Threads may share it. Each call waits for its tiles."""

    def __init__(self, store: TileStore, footprint: Geometry) -> None:
        self._store, self._footprint, self._lock = store, footprint, threading.Lock()
        self._pools = {"rays": FacePool(), "masks": FacePool()}
        self.roadside = lru_cache(_ROADSIDES)(self._read_roadside)

    def pool(self, use: str, needed: int = 0) -> FacePool:
        """That for `rays` or for `masks`. A full one makes way, unless most of its tiles are `needed`."""
        with self._lock:
            count = len(self._pools[use].keys)
            if (self._pools[use].nbytes > _BUDGET or count > _MOST_TILES) and count > 2 * needed:
                self._pools[use] = FacePool()
            return self._pools[use]

    def holding(self, use: str, keys: set[int]) -> FaceArrays:
        if not keys <= (pool := self._pools[use]).keys:
            self.fill(use, pool := self.pool(use, len(keys)), keys, NEEDED_NOW)
        return pool.arrays

    def fill(self, use: str, pool: FacePool, keys: Collection[int], priority: float = FOR_A_BATCH) -> None:
        products = ("ground", "lane-lines") if use == "masks" else ("ground",)
        lacking = sorted(key for key in keys if key not in pool.keys)
        for key, parts in self._read(products, lacking, priority):
            tile = _faces(key, *parts) if parts else ray_tile(joined([]))
            with self._lock:
                pool.add(key, tile)

    def _read(
        self, products: tuple[str, ...], keys: list[int], priority: float
    ) -> Iterator[tuple[int, list[bytes]]]:
        """A tile beyond the place has no parts."""
        for first in range(0, len(keys), TILES_PER_TURN):
            orders = {x: self._order(products, x, priority) for x in keys[first : first + TILES_PER_TURN]}
            for key, futures in orders.items():
                check_still_wanted()
                yield key, [gzip.decompress(future.result()) for future in futures]

    def _order(self, products: tuple[str, ...], key: int, priority: float) -> list[Future[bytes]]:
        is_inside = touches(self._footprint, tile := tile_of(key))
        return [self._store.request(product, tile, priority) for product in products if is_inside]

    def _read_roadside(self, key: int) -> Roadside:
        _, parts = next(self._read(("ground",), [key], NEEDED_NOW))
        tile = GroundTile.from_bytes(parts[0]) if parts else GroundTile.uniform()
        lines = tile.stop_lines
        is_own = TileGrid(tile_of(key)).holds(np.column_stack([lines["x"], lines["y"]]))
        return Roadside(tile.bays, tile.signs[:0].copy(), tile.names, lines[is_own], tile.moorings)


def _faces(key: int, ground: bytes, lines: bytes | None = None) -> FaceTile:
    floors = Floors(GroundTile.from_bytes(ground), TileGrid(tile_of(key)))
    return faces_for_rays(floors) if lines is None else faces_for_masks(floors, unpack(lines)[0])
