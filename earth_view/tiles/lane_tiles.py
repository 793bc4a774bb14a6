"""The tiles of lanes that the autopilots of a place share."""

import gzip
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cachedmethod

from earth_view.tiles.feed import NEEDED_NOW, tile_of, touches
from earth_view.tiles.store import TileStore
from terrain.arrays import Geometry, Records
from terrain.sampling.lane_tile import LaneTile
from terrain.sampling.traffic_tile import KEYS_EACH

# A town's tile has some 20,000, of 31 bytes each.
_MOST_SPOTS = 2_000_000


class Lanes(NamedTuple):
    """A `LaneTile`, by the first keys of its lanes and turns."""

    spots: dict[int, Records]
    turns: dict[int, tuple[int, int, bool]]
    tile: LaneTile


class LaneTiles:
    def __init__(self, store: TileStore, footprint: Geometry) -> None:
        self._store, self._footprint, self._lock = store, footprint, threading.Lock()
        self._kept: LRUCache[int, Lanes] = LRUCache(_MOST_SPOTS, getsizeof=lambda x: len(x.tile.spots) + 100)

    def request(self, keys: Iterable[int], priority: float) -> list[Future[bytes]]:
        """Start on those that are not at hand."""
        return self._request([key for key in keys if key not in self._kept], priority)

    def _request(self, keys: list[int], priority: float) -> list[Future[bytes]]:
        tiles = [tile for tile in map(tile_of, keys) if touches(self._footprint, tile)]
        return [self._store.request("all-lanes", tile, priority) for tile in tiles]

    @cachedmethod(lambda self: self._kept, key=lambda _, key: key, lock=lambda self: self._lock)
    def get(self, key: int) -> Lanes:
        """It waits for a tile to be built."""
        futures = self._request([key], NEEDED_NOW)
        tile = LaneTile.from_bytes(gzip.decompress(futures[0].result())) if futures else LaneTile.empty()
        names, starts = np.unique(tile.spots["key"] // KEYS_EACH * KEYS_EACH, return_index=True)
        spots = dict(zip(names.tolist(), np.split(tile.spots, starts[1:]), strict=False))
        return Lanes(spots, {row[0]: row[1:] for row in tile.turns.tolist()}, tile)
