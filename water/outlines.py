"""Water that is mapped as several outlines side by side."""

from collections.abc import Callable

import shapely

from terrain.shapes import area_of
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.source import Queryable

_MOST_OUTLINES = 200


def with_adjoining(index: Queryable, water: Feature, is_same: Callable[[Feature], bool]) -> Feature:
    """One feature of all that it shares a side with, and so on, which is the same from any of them."""
    found, pending = {(water.id, water.shape.bounds): water}, [water]
    while pending and len(found) < _MOST_OUTLINES:
        shape = pending.pop(0).shape
        for other in index.query(FeatureKind.WATER, shape.bounds):
            key = other.id, other.shape.bounds
            is_new = key not in found and not other.clip and is_same(other)
            if is_new and shape.boundary.intersection(other.shape.boundary).length > 0:
                found[key] = other
                pending.append(other)
    if len(found) == 1:
        return water
    return found[min(found)]._replace(
        shape=area_of(shapely.union_all([found[key].shape for key in sorted(found)]))
    )
