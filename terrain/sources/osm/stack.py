"""One map laid over another: the user's extract over a global one."""

from collections.abc import Callable

import shapely
from cachetools import LRUCache

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.shapes import area_of, contains
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.seams import joining_vertex
from terrain.sources.osm.source import FeatureSource

_CUT_AREAS = (FeatureKind.SEA, FeatureKind.COVER)
_WAYS = (FeatureKind.ROAD, FeatureKind.PATH, FeatureKind.UNDERPASS)
_LINES = (*_WAYS, FeatureKind.WATERWAY, FeatureKind.BARRIER, FeatureKind.RAIL, FeatureKind.TREE_ROW)
_CACHED_CUTS = 4096


class StackedFeatures:
    """Within `area` the upper map wins. The lower one's ways end at a node of their twins, by its edge."""

    def __init__(self, upper: FeatureSource, lower: FeatureSource, area: Geometry) -> None:
        self.upper, self._lower, self.area = upper, lower, area
        self._cuts: LRUCache[tuple[FeatureKind, int, bytes], list[Feature]] = LRUCache(_CACHED_CUTS)
        shapely.prepare(area)
        self.mapped_area = shapely.union(upper.mapped_area, lower.mapped_area)
        self.has_sea = upper.has_sea or lower.has_sea

    def at_zoom(self, zoom: int) -> "StackedFeatures":
        return StackedFeatures(self.upper.at_zoom(zoom), self._lower.at_zoom(zoom), self.area)

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        return self._stacked(kind, bounds, lambda source: source.query(kind, bounds, min_size))

    def pieces(self, kind: FeatureKind, bounds: Bounds) -> list[Feature]:
        return self._stacked(kind, bounds, lambda source: source.pieces(kind, bounds))

    def by_id(self, kind: FeatureKind, osm_id: int) -> list[Feature]:
        return self.upper.by_id(kind, osm_id) or self._lower.by_id(kind, osm_id)

    def restrictions(self, from_way: int) -> list[Restriction]:
        return self.upper.restrictions(from_way) or self._lower.restrictions(from_way)

    def whole(self, feature: Feature) -> Feature:
        """A lake that both have takes the upper one's outline, and so has one level."""
        whole = self._lower.whole(self.upper.whole(feature))
        twins = self.upper.query(feature.kind, whole.shape.bounds) if whole.clip else []
        return next(
            (x for x in twins if x.shape.intersection(whole.shape).area > whole.shape.area / 2), whole
        )

    def is_sea(self, points: Floats) -> Bools:
        wet, is_outside = self.upper.is_sea(points), ~contains(self.area, points)
        if is_outside.any():
            wet[is_outside] |= self._lower.is_sea(points[is_outside])
        return wet

    def _stacked(
        self, kind: FeatureKind, bounds: Bounds, find: Callable[[FeatureSource], list[Feature]]
    ) -> list[Feature]:
        if kind != FeatureKind.COURSE and self.area.contains(shapely.box(*bounds)):
            return find(self.upper)
        return find(self.upper) + [piece for feature in find(self._lower) for piece in self._outside(feature)]

    def _outside(self, feature: Feature) -> list[Feature]:
        if not self.area.intersects(feature.shape):
            return [feature]
        if self.area.contains(feature.shape):
            return []
        if feature.kind in _LINES:
            if (key := (feature.kind, feature.id, feature.shape.wkb)) not in self._cuts:
                parts = shapely.get_parts(feature.shape.difference(self.area))
                self._cuts[key] = [self._cut_line(feature, part) for part in parts]
            return self._cuts[key]
        if feature.kind in _CUT_AREAS:
            return [feature._replace(shape=area_of(feature.shape.difference(self.area)))]
        return [feature] if feature.kind in (FeatureKind.WATER, FeatureKind.COURSE) else []

    def _cut_line(self, feature: Feature, part: Geometry) -> Feature:
        """A new end gets a node of its own."""
        known = dict(
            zip(map(tuple, shapely.get_coordinates(feature.shape).tolist()), feature.nodes, strict=False)
        )
        line = shapely.get_coordinates(part)
        # The roads of a coarse tile are only painted, and have one node for a name.
        if feature.kind in _WAYS and len(feature.nodes) != 1:
            for _ in range(2):
                if joint := joining_vertex(feature, line, self.area, self.upper):
                    line = joint.points
                    known[tuple(line[-1].tolist())] = joint.node
                line = line[::-1]
        points = map(tuple, line.tolist())
        nodes = tuple(known.get(point) or -abs(hash(point)) for point in points) if feature.nodes else ()
        return feature._replace(shape=shapely.linestrings(line), nodes=nodes)
