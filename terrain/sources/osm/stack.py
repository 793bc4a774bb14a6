"""One map laid over another: the user's extract over a global one."""

from collections.abc import Callable

import shapely

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.shapes import area_of, contains
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.source import FeatureSource

_CUT_AREAS = (FeatureKind.SEA, FeatureKind.COVER)
_LINES = (FeatureKind.ROAD, FeatureKind.PATH, FeatureKind.WATERWAY, FeatureKind.BARRIER)


class StackedFeatures:
    """Within `area` the upper map wins. The lower one's roads end at its edge, on the upper one's paving."""

    def __init__(self, upper: FeatureSource, lower: FeatureSource, area: Geometry) -> None:
        self._upper, self._lower, self._area = upper, lower, area
        shapely.prepare(area)
        self.mapped_area = shapely.union(upper.mapped_area, lower.mapped_area)
        self.has_sea = upper.has_sea or lower.has_sea

    def at_zoom(self, zoom: int) -> "StackedFeatures":
        return StackedFeatures(self._upper.at_zoom(zoom), self._lower.at_zoom(zoom), self._area)

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        return self._stacked(kind, bounds, lambda source: source.query(kind, bounds, min_size))

    def pieces(self, kind: FeatureKind, bounds: Bounds) -> list[Feature]:
        return self._stacked(kind, bounds, lambda source: source.pieces(kind, bounds))

    def by_id(self, kind: FeatureKind, osm_id: int) -> list[Feature]:
        return self._upper.by_id(kind, osm_id) or self._lower.by_id(kind, osm_id)

    def restrictions(self, from_way: int) -> list[Restriction]:
        return self._upper.restrictions(from_way) or self._lower.restrictions(from_way)

    def whole(self, feature: Feature) -> Feature:
        """A lake that both have takes the upper one's outline, and so has one level."""
        whole = self._lower.whole(self._upper.whole(feature))
        twins = self._upper.query(feature.kind, whole.shape.bounds) if whole.clip else []
        return next(
            (x for x in twins if x.shape.intersection(whole.shape).area > whole.shape.area / 2), whole
        )

    def is_sea(self, points: Floats) -> Bools:
        wet, is_outside = self._upper.is_sea(points), ~contains(self._area, points)
        if is_outside.any():
            wet[is_outside] |= self._lower.is_sea(points[is_outside])
        return wet

    def _stacked(
        self, kind: FeatureKind, bounds: Bounds, find: Callable[[FeatureSource], list[Feature]]
    ) -> list[Feature]:
        if kind != FeatureKind.COURSE and self._area.contains(shapely.box(*bounds)):
            return find(self._upper)
        return find(self._upper) + [
            piece for feature in find(self._lower) for piece in self._outside(feature)
        ]

    def _outside(self, feature: Feature) -> list[Feature]:
        if not self._area.intersects(feature.shape):
            return [feature]
        if self._area.contains(feature.shape):
            return []
        if feature.kind in _LINES:
            return [
                self._cut_line(feature, part)
                for part in shapely.get_parts(feature.shape.difference(self._area))
            ]
        if feature.kind in _CUT_AREAS:
            return [feature._replace(shape=area_of(feature.shape.difference(self._area)))]
        return [feature] if feature.kind in (FeatureKind.WATER, FeatureKind.COURSE) else []

    def _cut_line(self, feature: Feature, part: Geometry) -> Feature:
        """A new end gets a node of its own."""
        known = dict(
            zip(map(tuple, shapely.get_coordinates(feature.shape).tolist()), feature.nodes, strict=False)
        )
        points = map(tuple, shapely.get_coordinates(part).tolist())
        nodes = tuple(known.get(point) or -abs(hash(point)) for point in points) if feature.nodes else ()
        return feature._replace(shape=part, nodes=nodes)
