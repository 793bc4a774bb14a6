"""Raw OpenStreetMap from an Overpass server, block by block. It has true lanes, and few requests to spare."""

import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlencode

import mercantile
import numpy as np

from terrain.arrays import Bools, Bounds, Floats
from terrain.errors import UnavailableError
from terrain.geodesy.mercator import to_degrees
from terrain.layout import PHYSICS_ZOOM
from terrain.sources.osm.features import NODE_TAGS, Feature, FeatureKind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.indexing import build_index
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.source import FeatureSource
from terrain.sources.remote.fetch import Fetcher, host_of

_BLOCK_ZOOM = 13
_CACHED_BLOCKS = 32
# In seconds: how long a query may take, and how long the server is left alone after any failure.
_TIMEOUT = 60
_REST = 30.0
_BUILT = (
    *map(
        FeatureKind, ("road", "path", "underpass", "building", "building_part", "paving", "pier", "barrier")
    ),
    *map(FeatureKind, ("gate", "rail", "tree_row", "power_line", "aerialway", "marina")),
    *NODE_TAGS,
)
_LAND = (FeatureKind.WATER, FeatureKind.ISLET, FeatureKind.COVER)
_WAYS = (
    "way[highway];wr[building];wr[aeroway];wr[amenity=parking];rel[type=restriction];"
    "wr[man_made=pier];wr[man_made=quay];wr[man_made=breakwater];wr[man_made=groyne];"
    "wr[barrier];node[barrier];node[aeroway=helipad];"
)
_STREET_LIFE = (
    'wr["building:part"];wr[leisure=marina];way[natural=tree_row];nw[railway];nw[power];nw[aerialway];'
    'node[highway];node[natural=tree];node[man_made];node["seamark:type"];'
)
_AREAS = (
    "wr[natural][natural!=coastline];wr[landuse];wr[leisure];wr[place=islet];"
    "wr[waterway=riverbank];wr[waterway=dock];"
)
# For what is built and for the land, the latest first. Replies to the earlier ones may be in a cache.
_QUERIES = (
    (_WAYS + _STREET_LIFE, _AREAS),
    (_WAYS, _AREAS),
    (
        "way[highway];wr[building];wr[aeroway];wr[amenity=parking];wr[man_made=pier];rel[type=restriction];"
        "wr[barrier];node[aeroway=helipad];",
        "wr[natural][natural!=coastline];wr[landuse];wr[leisure];wr[place=islet];",
    ),
)


class OverpassFeatures:
    """Only the finest tiles use it. The sea, waterways and all coarser tiles come from the map `under` it."""

    def __init__(self, url: str, fetcher: Fetcher, under: FeatureSource, *, with_land: bool) -> None:
        self._url, self._fetcher, self._under = url, fetcher, under
        self._kinds = _BUILT + _LAND * with_land
        self._queries = [built + land * with_land for built, land in _QUERIES]
        self._block = lru_cache(_CACHED_BLOCKS)(self._read_block)
        self._restrictions: dict[int, list[Restriction]] = {}
        self.mapped_area, self.has_sea = under.mapped_area, under.has_sea

    def at_zoom(self, zoom: int) -> FeatureSource:
        return self if zoom >= PHYSICS_ZOOM else self._under.at_zoom(zoom)

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        if kind not in self._kinds:
            return self._under.query(kind, bounds, min_size)
        found: dict[int, list[Feature]] = {}
        for tile in mercantile.tiles(
            *to_degrees(np.reshape(bounds, (2, 2))).ravel(), _BLOCK_ZOOM, truncate=True
        ):
            block = self._block(tile)
            for number in {feature.id for feature in block.query(kind, bounds, min_size)}:
                # A way is whole in each block, and is in most pieces in the one that has its bridge.
                found[number] = max(found.get(number, []), block.by_id(kind, number), key=len)
                if kind == FeatureKind.ROAD and (rules := block.restrictions(number)):
                    self._restrictions[number] = sorted(
                        {*rules, *self._restrictions.get(number, [])}, key=repr
                    )
        return [feature for number in sorted(found) for feature in found[number]]

    def pieces(self, kind: FeatureKind, bounds: Bounds) -> list[Feature]:
        return self.query(kind, bounds)

    def restrictions(self, from_way: int) -> list[Restriction]:
        return self._restrictions.get(from_way, [])

    def by_id(self, kind: FeatureKind, osm_id: int) -> list[Feature]:
        return self._under.by_id(kind, osm_id)

    def whole(self, feature: Feature) -> Feature:
        return self._under.whole(feature)

    def is_sea(self, points: Floats) -> Bools:
        return self._under.is_sea(points)

    def _reply(self, tile: mercantile.Tile) -> bytes:
        west, south, east, north = mercantile.bounds(tile)
        start = f"[out:json][timeout:{_TIMEOUT}][bbox:{south:.6f},{west:.6f},{north:.6f},{east:.6f}]"
        url, *earlier = (
            f"{self._url}?{urlencode({'data': f'{start};({x});out geom;'})}" for x in self._queries
        )
        if data := self._fetcher.kept(url):
            return data
        try:
            with self._turn():
                data = self._fetcher.get(url, _check_reply, timeout=_TIMEOUT + 10)
        except UnavailableError:
            if not (data := next(filter(None, map(self._fetcher.kept, earlier)), None)):
                raise
        if data is None:
            raise UnavailableError(f"{host_of(url)} has no Overpass service at that address")
        return data

    def _read_block(self, tile: mercantile.Tile) -> FeatureIndex:
        with tempfile.TemporaryDirectory() as scratch:
            reply, path = Path(scratch, "overpass.osm"), Path(scratch, "index.sqlite")
            reply.write_bytes(self._reply(tile))
            build_index([reply], path)
            memory = sqlite3.connect(":memory:")
            with closing(sqlite3.connect(path)) as database:
                database.backup(memory)
        return FeatureIndex(memory)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """One request at a time among all processes, as the public servers ask. SQLite is a portable lock."""
        cache, key = self._fetcher.cache, f"{self._url} resting"
        with closing(sqlite3.connect(cache.folder / "overpass.lock", timeout=20 * _TIMEOUT)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            if time.time() < float(cache.get(key) or 0):
                raise UnavailableError(
                    f"{host_of(self._url)} has just failed, and is left alone for {_REST:g} s"
                )
            try:
                yield
            except UnavailableError:
                cache.put(key, b"%f" % (time.time() + _REST))
                raise


def _check_reply(data: bytes) -> None:
    """A query that timed out is answered with a 200 and a remark."""
    reply = json.loads(data)
    if not isinstance(reply, dict) or "elements" not in reply:
        raise ValueError("it is not an Overpass reply")
    if "error" in reply.get("remark", ""):
        raise ValueError(reply["remark"])
