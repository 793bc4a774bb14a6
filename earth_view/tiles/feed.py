"""Keeping a world supplied with the ground and traffic tiles that it needs."""

import gzip
import logging
import math
import time
from collections.abc import Collection, Container, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from weakref import WeakValueDictionary

import mercantile
import numpy as np
import shapely

from earth_view.tiles.shared_ground import SharedGround, SharedTiles
from earth_view.tiles.store import TileStore
from terrain.arrays import Floats, Geometry, Ints
from terrain.errors import RefusedError
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import HALF_WORLD, TileGrid
from terrain.layout import CELLS, MAX_LATITUDE, PHYSICS_ZOOM
from terrain.sampling.resident_tiles import TILES_ACROSS, GroundTile, ResidentTiles, tile_key, tile_of_key
from terrain.sampling.traffic_tile import TrafficTile

log = logging.getLogger(__name__)

# Priorities, most urgent first. Tiles for the eye come after all of these.
NEEDED_NOW, NEEDED_SOON, FOR_THE_EYE = 0.0, 1.0, 100.0
# Traffic comes after the scenery of the town around, and before the rest.
_FOR_TRAFFIC = FOR_THE_EYE + 2000.0
# A wide batch of queries comes after all that a person waits for, but for a share of the workers' turns.
FOR_A_BATCH = math.inf
_RETRY_SECONDS = 2.0
# A tile beyond the place.
_NOTHING = Future[bytes]()
_NOTHING.set_result(b"")


def keys_of(cells: Floats) -> Ints:
    """The key of the tile under each point."""
    x, y = (cells // CELLS).astype(np.int64).T
    keys: Ints = y.clip(0, TILES_ACROSS - 1) * TILES_ACROSS + x % TILES_ACROSS
    return keys


def keys_around(position: Position, metres: float) -> list[int]:
    """Of the tiles that a square about a position touches."""
    latitude = math.radians(min(max(position.latitude, -MAX_LATITUDE), MAX_LATITUDE))
    x, y = position.longitude / 360 + 0.5, 0.5 - math.asinh(math.tan(latitude)) / math.tau
    reach = metres / math.cos(latitude) / (2 * HALF_WORLD)
    west, east, north, south = (
        math.floor(at * TILES_ACROSS) for at in (x - reach, x + reach, y - reach, y + reach)
    )
    rows = range(max(north, 0), min(south + 1, TILES_ACROSS))
    return [tile_key(x, y) for y in rows for x in range(west, east + 1)]


def tile_of(key: int) -> mercantile.Tile:
    return mercantile.Tile(*tile_of_key(key), PHYSICS_ZOOM)


def touches(footprint: Geometry, tile: mercantile.Tile) -> bool:
    return bool(footprint.intersects(shapely.box(*TileGrid(tile).bounds)))


class GroundFeed:
    """Not thread-safe: its owner holds the lock."""

    def __init__(
        self, store: TileStore, footprint: Geometry, capacity: int, shared: SharedGround | None = None
    ) -> None:
        self.resident = SharedTiles(shared) if shared else ResidentTiles()
        self._store = store
        self._footprint = footprint
        self._capacity = capacity
        self._pending: dict[int, Future[bytes]] = {}
        self._retry_at = 0.0
        self._failure = ""

    def request(self, keys: Iterable[int], priority: float) -> list[Future[bytes]]:
        """Start on the tiles that are not resident. `collect` takes them in once the futures are done."""
        futures = []
        for key in keys:
            if key not in self.resident:
                tile = tile_of(key)
                is_inside = touches(self._footprint, tile)
                self._pending[key] = (
                    self._store.request("ground", tile, priority, self) if is_inside else _NOTHING
                )
                futures.append(self._pending[key])
        return futures

    def keep_only(self, keys: Container[int]) -> None:
        """Give up the requests for other tiles, which would cost downloads for nothing."""
        for key in [key for key, future in self._pending.items() if key not in keys and not future.done()]:
            del self._pending[key]
            self._store.withdraw("ground", tile_of(key), self)

    def collect(self) -> list[int]:
        """Take in the tiles that are ready, and say which. One whose build failed stays missing."""
        arrived = []
        for key, future in list(self._pending.items()):
            if future.done():
                del self._pending[key]
                if error := future.exception():
                    self._note_failure(key, error)
                else:
                    self._add(key, future)
                    arrived.append(key)
        return arrived

    def load(self, keys: Iterable[int]) -> None:
        """Wait until the tiles are resident."""
        for future in self.request(keys, NEEDED_NOW):
            future.result()
        self.collect()

    def take(self, keys: Collection[int]) -> None:
        """Likewise, and leave all others waiting."""
        self.request(keys, NEEDED_NOW)
        for key in keys:
            if key not in self.resident:
                self._add(key, self._pending.pop(key))

    @property
    def is_backing_off(self) -> bool:
        """After a failed build, callers that ask many times a second should wait."""
        return time.monotonic() < self._retry_at

    def make_room(self, more: int = 0) -> None:
        """Start afresh when full. The few tiles still in use come straight back from the store's memory."""
        if len(self.resident) >= self._capacity + more:
            self.resident.clear()
        elif isinstance(self.resident, SharedTiles):
            self.resident.keep_up()

    def _add(self, key: int, future: Future[bytes]) -> None:
        data = future.result()

        def read() -> GroundTile:
            return GroundTile.from_bytes(gzip.decompress(data)) if data else GroundTile.uniform()

        if isinstance(self.resident, SharedTiles):
            self.resident.borrow(key, read)
        else:
            self.resident.add(key, read())

    def _note_failure(self, key: int, error: BaseException) -> None:
        # Only a closed Earth refuses.
        if str(error) != self._failure and not isinstance(error, RefusedError):
            log.warning(
                "Cannot build the ground of tile %d/%d/%d: %s", PHYSICS_ZOOM, *tile_of_key(key), error
            )
        self._failure = str(error)
        self._retry_at = time.monotonic() + _RETRY_SECONDS


@dataclass
class HeldTile:
    """A tuple cannot be referred to weakly."""

    tile: TrafficTile


class TrafficFeed:
    """Not thread-safe: its owner holds the lock."""

    def __init__(
        self, store: TileStore, footprint: Geometry, shared: WeakValueDictionary[int, HeldTile]
    ) -> None:
        """`shared` has the tiles that any feed of the place holds, so that worlds need no copies."""
        self._store, self._shared = store, shared
        self._footprint = footprint
        self._pending: dict[int, Future[bytes]] = {}
        self._tiles: dict[int, HeldTile] = {}
        self._retry_at = 0.0

    def gather(self, keys: Collection[int], *, wait: bool) -> dict[int, TrafficTile] | None:
        """All of these tiles, or None while some have not come. The others are given up."""
        self._tiles = {key: tile for key, tile in self._tiles.items() if key in keys}
        for key in [key for key in self._pending if key not in keys]:
            del self._pending[key]
            self._store.withdraw("traffic", tile_of(key), self)
        for key in keys if wait or time.monotonic() > self._retry_at else ():
            if key in self._tiles or key in self._pending:
                continue
            if held := self._shared.get(key):
                self._tiles[key] = held
                continue
            # One at a time, so that a worker is soon free for what a player waits for.
            if not (wait or all(future.done() for future in self._pending.values())):
                break
            if touches(self._footprint, tile_of(key)):
                priority = NEEDED_NOW if wait else _FOR_TRAFFIC
                self._pending[key] = self._store.request("traffic", tile_of(key), priority, self)
            else:
                self._tiles[key] = HeldTile(TrafficTile.empty())
        for key in [key for key, future in self._pending.items() if wait or future.done()]:
            future = self._pending.pop(key)
            if not wait and future.exception():
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            else:
                held = HeldTile(TrafficTile.from_bytes(gzip.decompress(future.result())))
                self._tiles[key] = self._shared.setdefault(key, held)
        return {key: x.tile for key, x in self._tiles.items()} if len(self._tiles) == len(keys) else None
