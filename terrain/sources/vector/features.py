"""A vector tile set as a source of features."""

import math
from itertools import compress

import numpy as np

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.geodesy.mercator import HALF_WORLD
from terrain.layout import PHYSICS_ZOOM
from terrain.sources.osm.features import Feature, FeatureKind, sizes_of
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.source import within_sea
from terrain.sources.remote.archives import Address
from terrain.sources.vector.decoding import address_of
from terrain.sources.vector.store import VectorStore

_BUILT = (FeatureKind.BUILDING, FeatureKind.BUILDING_PART)
_JOINED = (*_BUILT, FeatureKind.PAVING, FeatureKind.PIER, FeatureKind.MARINA)
# The schemas have no buildings under this zoom, and at it they merge each block into one.
_BUILDING_ZOOM = 13
# A set whose first zoom is this many finer than the one wanted would cost too many tiles, and is left out.
_MOST_OVERREACH = 3
# A lake that is too large to follow is looked for this many zooms further out.
_ZOOM_STEP = 2
# Bounds that end on a tile's edge, to within this many map units, touch what ends there on the other side.
_TOUCH = 0.01


class VectorFeatures:
    """Lines and water come in pieces, which end on tile edges at the same points on both sides."""

    has_sea = True

    def __init__(self, store: VectorStore, zoom: int = PHYSICS_ZOOM) -> None:
        self._store = store
        zooms = store.tiles.zooms
        self._zoom = max(min(zoom, zooms[-1], PHYSICS_ZOOM), zooms[0])
        self._is_blank = self._zoom - zoom > _MOST_OVERREACH

    @property
    def mapped_area(self) -> Geometry:
        return self._store.area

    def at_zoom(self, zoom: int) -> "VectorFeatures":
        return VectorFeatures(self._store, zoom)

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        if kind not in _JOINED:
            return self.pieces(kind, bounds, min_size)
        pieces = self.pieces(kind, bounds)
        wholes = {whole.id: whole for whole in self._store.all_joined(pieces)}
        found = [wholes[number] for number in sorted(wholes)]
        return list(compress(found, sizes_of(found) >= min_size)) if min_size else found

    def pieces(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        is_absent = kind in _BUILT and self._zoom < _BUILDING_ZOOM
        if self._is_blank or is_absent or kind == FeatureKind.ISLET:
            return []
        layers = (self._store.layer(tile, kind) for tile in self._tiles(bounds))
        return [piece for layer in layers for piece in layer.query(kind, bounds, min_size)]

    def by_id(self, kind: FeatureKind, osm_id: int) -> list[Feature]:
        address = address_of(osm_id)
        return [f for f in self._store.layer(address, kind).features if f.id == osm_id] if address else []

    def restrictions(self, from_way: int) -> list[Restriction]:
        return []

    def is_sea(self, points: Floats) -> Bools:
        """At a zoom where a few tiles hold all the points."""
        span = max(float(np.ptp(points, axis=0).max()), 1.0)
        return within_sea(self.at_zoom(min(self._zoom, math.floor(math.log2(6 * HALF_WORLD / span)))), points)

    def whole(self, feature: Feature) -> Feature:
        address = address_of(feature.id)
        if address is None:
            return feature
        if joined := self._store.joined(feature):
            return joined
        for zoom in range(address[0] - _ZOOM_STEP, self._store.tiles.zooms[0] - 1, -_ZOOM_STEP):
            # A narrow bay may be missing from the coarser outline, and is then nearest to it.
            near = self.at_zoom(zoom).query(feature.kind, feature.clip or feature.shape.bounds)
            near = [other for other in near if other.tags.get("water") == feature.tags.get("water")]
            if near:
                return self.whole(min(near, key=lambda x: (x.shape.distance(feature.shape), -x.shape.area)))
        return feature

    def _tiles(self, bounds: Bounds) -> list[Address]:
        low, high = np.reshape(self._store.area.bounds, (2, 2))
        west, south = np.maximum(bounds[:2], low) - _TOUCH
        east, north = np.minimum(bounds[2:], high) + _TOUCH
        size = 2 * HALF_WORLD / 2**self._zoom
        columns, rows = (
            range(math.floor((first + HALF_WORLD) / size), math.floor((last + HALF_WORLD) / size) + 1)
            for first, last in ((west, east), (-north, -south))
        )
        return [(self._zoom, x, y) for y in rows for x in columns]
