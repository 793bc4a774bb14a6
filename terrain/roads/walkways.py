"""The roads and paths that are open on foot."""

from functools import lru_cache

import numpy as np

from terrain.arrays import Bounds
from terrain.roads.access import CLOSED
from terrain.sources.osm.features import Feature, FeatureKind, Tags, is_set, road_class
from terrain.sources.osm.source import Queryable
from terrain.sources.vector.noding import with_nodes

_KINDS = FeatureKind.ROAD, FeatureKind.PATH, FeatureKind.UNDERPASS
_NOT_FOR_WALKING = {"motorway", "motorway_link", "runway", "taxiway", "raceway", "busway"}
# Those who may drive only to deliver or to farm may still walk there.
_SHUT = CLOSED - {"foot", "delivery", "agricultural", "forestry"}
# These need the hands, and some a rope.
_CLIMBS = {"alpine_hiking", "demanding_alpine_hiking", "difficult_alpine_hiking"}
_CACHED_TILES = 32


def is_walkable(tags: Tags) -> bool:
    """Return whether a way is open on foot, or whether a gate lets a walker through."""
    if tags.get("sac_scale") in _CLIMBS:
        return False
    if "foot" in tags:
        return tags["foot"] not in _SHUT
    is_for_cars = road_class(tags) in _NOT_FOR_WALKING or is_set(tags, "motorroad")
    return not (is_for_cars or tags.get("access") in _SHUT or tags.get("locked") == "yes")


class Walkways:
    def __init__(self, index: Queryable) -> None:
        self._index = index
        self._noded = lru_cache(_CACHED_TILES)(self._node_tile)

    def within(self, bounds: Bounds) -> list[Feature]:
        """Return those whose boxes touch the bounds. Two share a vertex wherever they meet."""
        found = self._find(bounds)
        west, south, east, north = bounds
        pieces = (x for clip in sorted({x.clip for x in found if x.clip}) for x in self._noded(clip))
        return [x for x in found if not x.clip] + [
            x
            for x in pieces
            if (box := x.shape.bounds)[0] <= east and box[1] <= north and box[2] >= west and box[3] >= south
        ]

    def _find(self, bounds: Bounds) -> list[Feature]:
        return [x for kind in _KINDS for x in self._index.query(kind, bounds) if is_walkable(x.tags)]

    def _node_tile(self, clip: Bounds) -> list[Feature]:
        """A vector tile's paths have no nodes, and its roads none where paths join them."""
        west, south, east, north = np.add(clip, (0.1, 0.1, -0.1, -0.1)).tolist()
        return with_nodes([x for x in self._find((west, south, east, north)) if x.clip == clip], clip)
