"""One copy of each ground tile for all the real-time worlds of a place. A town's tile takes megabytes."""

import threading
import weakref
from collections.abc import Callable

from terrain.sampling.resident_tiles import GroundTile, ResidentTiles

# A pool takes in no more worlds once its arrays have so many bytes. It goes with the last of those.
_FULL = 256 * 2**20


class _TilePool(ResidentTiles):
    """It only grows, so kernels may read it while a tile is added."""

    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.Lock()


class SharedGround:
    def __init__(self) -> None:
        self._latest: Callable[[], _TilePool | None] = lambda: None
        self._lock = threading.Lock()

    def pool(self) -> _TilePool:
        with self._lock:
            pool = self._latest()
            if pool is None or sum(getattr(x, "nbytes", 0) for x in pool.arrays) > _FULL:
                self._latest = weakref.ref(pool := _TilePool())
            return pool


class SharedTiles(ResidentTiles):
    """The arrays are a pool's, and the table from keys to slots is its own.

    A world thus has just the tiles that it has been given, which is what a recording of it repeats.
    """

    def __init__(self, shared: SharedGround) -> None:
        self._shared = shared
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self._pool: _TilePool | None = None

    def add(self, key: int, tile: GroundTile) -> None:
        self.borrow(key, lambda: tile)

    def borrow(self, key: int, read: Callable[[], GroundTile]) -> None:
        """Add a tile, which is read only if no other world has it."""
        if self._pool is None:
            self._pool = self._shared.pool()
        with (pool := self._pool).lock:
            if key not in pool:
                pool.add(key, read())
            self._slots[key], self.roadsides[key], arrays = pool._slots[key], pool.roadsides[key], pool.arrays
        keys, slots = self._table(4 << len(self._slots).bit_length())
        self.arrays = arrays._replace(keys=keys, slots=slots)

    def keep_up(self) -> None:
        """Let go of the arrays that the pool has outgrown."""
        if self._pool is not None:
            latest, own = self._pool.arrays, self.arrays
            if any(getattr(latest, x) is not getattr(own, x) for x in ("heights", "triangles", "solids")):
                self.arrays = latest._replace(keys=own.keys, slots=own.slots)
