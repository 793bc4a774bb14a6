"""What the tile builders need of a map, whatever it is read from."""

from typing import Protocol

import numpy as np

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.shapes import contains
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.restrictions import Restriction


class Queryable(Protocol):
    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        """Features whose boxes touch `bounds`, always in the same order."""


class FeatureSource(Queryable, Protocol):
    @property
    def mapped_area(self) -> Geometry:
        """Where the map decides between land and sea."""

    @property
    def has_sea(self) -> bool: ...

    def is_sea(self, points: Floats) -> Bools: ...

    def pieces(self, kind: FeatureKind, bounds: Bounds) -> list[Feature]:
        """Like `query`, but what vector tiles have cut is not joined again, so no other tile is read."""

    def by_id(self, kind: FeatureKind, osm_id: int) -> list[Feature]: ...

    def restrictions(self, from_way: int) -> list[Restriction]: ...

    def whole(self, feature: Feature) -> Feature:
        """The whole lake that a feature is a piece of."""

    def at_zoom(self, zoom: int) -> "FeatureSource":
        """The same map, with no more detail than a tile of that zoom needs."""


def within_sea(source: Queryable, points: Floats) -> Bools:
    wet = np.zeros(len(points), bool)
    x, y = np.ascontiguousarray(points.T)
    for piece in source.query(FeatureKind.SEA, (x.min(), y.min(), x.max(), y.max())):
        west, south, east, north = piece.shape.bounds
        within = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        wet[within] |= contains(piece.shape, points[within])
    return wet
