"""A place's tiles and map queries, read from its archive."""

import copy
import gzip
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import mercantile

from earth_view.baking.blocks import BakedMapQueries
from earth_view.baking.layout import BAKED_PRODUCTS, DEEPEST_ZOOM
from earth_view.baking.reader import BakedPlace
from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.products.registry import PRODUCTS
from earth_view.tiles.store import TileBackend
from earth_view.tiles.workers import CLOSED, Arguments, Result
from terrain.caching.stages import compress
from terrain.errors import NotFoundError, RefusedError

# As many as the fetcher has connections.
_READERS = 4


class BakedBackend(TileBackend):
    """Threads suffice, since reading leaves the interpreter to the solvers."""

    def __init__(self, place: BakedPlace) -> None:
        self._place = place
        self._readers = ThreadPoolExecutor(_READERS, "baked")
        # A copy, since threads cannot share a prepared shape.
        self._queries = BakedMapQueries(copy.copy(place.summary.footprint), self._read_part)
        self._queries_lock = threading.Lock()
        self._is_closed = False

    def zooms(self, product: str) -> range:
        return range(PRODUCTS[product].zooms.start, DEEPEST_ZOOM + 1)

    def submit(self, product: str, tile: mercantile.Tile, priority: float) -> Future[bytes]:
        self._check_open()
        return self._readers.submit(self._read, product, tile)

    def ask(self, question: Callable[[MapQueries, *Arguments], Result], *args: *Arguments) -> Result:
        self._check_open()
        with self._queries_lock:
            return question(self._queries, *args)

    def close(self) -> None:
        self._is_closed = True
        self._readers.shutdown()

    def _check_open(self) -> None:
        if self._is_closed:
            raise RefusedError(CLOSED)

    def _read(self, product: str, tile: mercantile.Tile) -> bytes:
        self._check_open()
        blank, converts = PRODUCTS[product].blank, PRODUCTS[product].converts
        if converts:
            return compress(converts[1](gzip.decompress(self._read(converts[0], tile)), tile.z))
        if derive := PRODUCTS[product].derives:
            return compress(self.ask(derive, tile))
        if product not in BAKED_PRODUCTS:
            raise NotFoundError(f"a baked place holds no {product} tiles: open its sources instead")
        if data := self._place.read(product, tile):
            return data
        if blank:
            return compress(blank(tile))
        raise NotFoundError(f"tile {tile.z}/{tile.x}/{tile.y} lies outside this place's data")

    def _read_part(self, part: str, tile: mercantile.Tile) -> bytes | None:
        is_on_the_map = 0 <= tile.x < 2**tile.z and 0 <= tile.y < 2**tile.z
        return self._place.read(part, tile) if is_on_the_map else None
