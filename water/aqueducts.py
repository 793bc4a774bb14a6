"""Canals on bridges. The DEM shows the valley there, so each takes its level from the canal at its ends."""

from functools import lru_cache

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import around, ground_scale
from terrain.sources.osm.features import (
    WATERWAY_PROMINENCE,
    Feature,
    FeatureKind,
    is_aqueduct,
    waterway_width,
)
from terrain.sources.osm.source import FeatureSource
from terrain.surface.aqueducts import Aqueduct
from water.levels import FREEBOARD

# In metres: the narrowest that is built, and how much of the canal at each end gives it its level.
_NARROWEST, APPROACH = 2.5, 300.0
_SPACING = 10.0
# In map units. No half of one is wider.
_MARGIN = 100.0
# Vector tiles cut one into pieces, of which at most this many are followed.
_MOST_PIECES = 8


class Aqueducts:
    def __init__(self, index: FeatureSource, dem: Dem) -> None:
        self._index, self._dem = index, dem
        self._whole = lru_cache(256)(self._settle)

    def within(self, bounds: Bounds) -> list[Aqueduct]:
        """Each whole, and the same whichever part of it the bounds touch."""
        near = tuple(np.add(bounds, np.multiply(_MARGIN, (-1, -1, 1, 1))))
        wholes = (self._whole(way.shape) for way in self._ways(near) if is_aqueduct(way.tags))
        return list({whole.line.wkb: whole for whole in wholes}.values())

    def _ways(self, bounds: Bounds) -> list[Feature]:
        return self._index.query(FeatureKind.WATERWAY, bounds, WATERWAY_PROMINENCE * _NARROWEST)

    def _settle(self, line: Geometry) -> Aqueduct:
        for _ in range(_MOST_PIECES):
            pieces = [x for x in self._ways(line.bounds) if is_aqueduct(x.tags) and x.shape.intersects(line)]
            line, before = shapely.line_merge(shapely.union_all([x.shape for x in pieces])).normalize(), line
            if line.equals(before):
                break
        ends = [
            self._approach(end, pieces[0].tags["waterway"]) for end in shapely.get_coordinates(line.boundary)
        ]
        # A cutting at one end is higher than the water. One that leads nowhere keeps over the ground.
        ground = min((np.median(x) for x in ends if len(x)), default=None)
        if ground is None:
            ground = self._dem.heights(shapely.get_coordinates(line), _SPACING).max()
        width = max(waterway_width(piece.tags) for piece in pieces)
        name = min(filter(None, (piece.tags.get("name") for piece in pieces)), default=None)
        return Aqueduct(line, width, round(float(ground) - FREEBOARD, 2), name)

    def _approach(self, end: Floats, kind: str) -> Floats:
        """The DEM along the canal near an end."""
        reach = APPROACH / ground_scale(end[1])
        ways = [x for x in self._ways(around(end, APPROACH)) if x.tags["waterway"] == kind]
        lines = shapely.union_all([x.shape for x in ways if not is_aqueduct(x.tags)])
        spot = shapely.points(end)
        parts = shapely.get_parts(shapely.line_merge(lines.intersection(spot.buffer(reach, 4))))
        own = parts[shapely.dwithin(parts, spot, 1.0)]
        return self._dem.heights(shapely.get_coordinates(shapely.segmentize(own, _SPACING)), _SPACING)
