"""Which paths make up each footbridge. All tiles find the same, since each follows it to its ends."""

from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, bounds_of
from terrain.geodesy.mercator import ground_scale
from terrain.sources.osm.features import Feature, FeatureKind, is_set
from terrain.sources.osm.source import Queryable

# In metres: how far a ramp or a stair may reach along the paths that lead to a bridge.
LONGEST_APPROACH = 50.0
# In metres across. A larger one is left out, since every tile of it needs the ground under all of it.
_LARGEST = 400.0


class Footbridge(NamedTuple):
    spans: list[Feature]
    approaches: list[Feature]
    """The other paths within `bounds`."""
    bounds: Bounds
    scale: float


def is_span(path: Feature) -> bool:
    """A boardwalk lies on the ground."""
    return is_set(path.tags, "bridge") and path.tags["bridge"] != "boardwalk"


def footbridges_near(index: Queryable, bounds: Bounds) -> list[Footbridge]:
    """Those that may reach into the bounds with their approaches."""
    scale = ground_scale((bounds[1] + bounds[3]) / 2)
    near = bounds_of(np.reshape(bounds, (2, 2)), 1.1 * LONGEST_APPROACH / scale)
    found, seen = [], set[bytes]()
    for first in filter(is_span, index.query(FeatureKind.PATH, near)):
        if first.shape.wkb not in seen:
            spans = _joined(index, first)
            seen.update(span.shape.wkb for span in spans)
            points = shapely.get_coordinates([span.shape for span in spans])
            scale = ground_scale(points[0, 1])
            if np.ptp(points, axis=0).max() * scale < _LARGEST:
                around = bounds_of(points, LONGEST_APPROACH / scale)
                others = [x for x in index.query(FeatureKind.PATH, around) if not is_span(x)]
                found.append(Footbridge(spans, sorted(others, key=_order), around, scale))
    return sorted(found, key=lambda bridge: _order(bridge.spans[0]))


def _order(path: Feature) -> tuple[int, bytes]:
    return path.id, path.shape.wkb


def _joined(index: Queryable, first: Feature) -> list[Feature]:
    """It stops once they are too large, as it would from any other of them."""
    spans, known = [first], {first.shape.wkb}
    reach = 1.1 * _LARGEST / ground_scale(first.shape.bounds[1])
    for span in spans:
        corners = shapely.extract_unique_points(span.shape)
        for other in (
            index.query(FeatureKind.PATH, span.shape.bounds) if span.shape.dwithin(first.shape, reach) else ()
        ):
            if (
                is_span(other)
                and other.shape.wkb not in known
                and corners.intersects(shapely.extract_unique_points(other.shape))
            ):
                known.add(other.shape.wkb)
                spans.append(other)
    return sorted(spans, key=_order)
