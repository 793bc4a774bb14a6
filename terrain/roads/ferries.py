"""Whether a ferry carries cars. Vector tiles never say, nor do many ways, but a road leads to such a one."""

import shapely

from terrain.arrays import Floats, lengths
from terrain.geodesy.mercator import around, ground_scale
from terrain.roads.access import ACCESS_KEYS
from terrain.sources.osm.features import Feature, FeatureKind, road_class
from terrain.sources.osm.source import Queryable

# In metres: how far the coarse line of a tile may end from its road,
_LANDING_REACH = 15.0
# and in map units, from its other half in the next tile.
_EDGE_SLACK = 30.0
# Its landing is looked for in at most this many tiles. A longer crossing is taken to have a road there.
_MOST_TILES = 4


def carries_cars(ferry: Feature, routes: Queryable, streets: Queryable) -> bool:
    """`routes` is the map that it came from, and `streets` the same map in full detail."""
    if key := next((key for key in ACCESS_KEYS[:3] if key in ferry.tags), None):
        return ferry.tags[key] != "no"
    landings = (_landing(ferry, end, routes) for end in (0, -1))
    return all(point is None or _has_road(point, streets) for point in landings)


def _landing(piece: Feature, end: int, routes: Queryable) -> Floats | None:
    for _ in range(_MOST_TILES):
        point: Floats = shapely.get_coordinates(piece.shape)[end]
        if not (piece.clip and (point[0] in piece.clip[::2] or point[1] in piece.clip[1::2])):
            return point
        halves = [
            (float(lengths(shapely.get_coordinates(other.shape)[start] - point)), start, other)
            for other in routes.query(FeatureKind.FERRY, (*(point - _EDGE_SLACK), *(point + _EDGE_SLACK)))
            for start in (0, -1)
            if other.clip != piece.clip
        ]
        gap, start, piece = min(halves, key=lambda half: half[0], default=(_EDGE_SLACK, 0, piece))
        if gap >= _EDGE_SLACK:
            return None
        end = -1 - start
    return None


def _has_road(point: Floats, streets: Queryable) -> bool:
    """That ends there. A street along the quay is beside a landing for passengers too."""
    roads = (
        x
        for x in streets.query(FeatureKind.ROAD, around(point, _LANDING_REACH))
        if road_class(x.tags) != "track"
    )
    reach = _LANDING_REACH / ground_scale(point[1])
    return any(shapely.dwithin(road.shape.boundary, shapely.points(point), reach) for road in roads)
