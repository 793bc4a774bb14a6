"""Roundabouts in vector tiles, which have no tag for them and merge their arcs with the streets around.

So one is known by the island that the streets enclose: a small, round one.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, cross, unit
from terrain.geodesy.mercator import ground_scale
from terrain.shapes import segments_of
from terrain.sources.countries import country_at
from terrain.sources.osm.features import Feature

_Segment = tuple[tuple[float, ...], tuple[float, ...]]

# In metres, round the island.
_LONGEST = 250.0
# Its area as a share of that of a circle with the same girth: more than a hexagon has.
_ROUNDNESS = 0.9
# The cosine of the sharpest corner that an island's side has.
_SHARPEST = np.cos(np.radians(65))
_NO_ROUNDABOUTS = {"service", "track", "motorway", None}


def with_roundabouts(
    roads: Sequence[Feature],
    clip: Bounds,
    beyond: Callable[[int, int], Sequence[Feature]],
    new_id: Callable[[], int],
) -> list[Feature]:
    """A tile's noded roads, with each arc of a roundabout as a one-way road of its own.

    `beyond(east, south)` gives those of a neighbour, and is called only if an island may reach into it.
    """
    streets = [road for road in roads if _may_circle(road)]
    others = [x for step in _steps_to_islands(streets, clip) for x in beyond(*step) if _may_circle(x)]
    islands = [face for face in _small_faces(_segments([*streets, *others])) if _is_round(face)]
    if not islands:
        return list(roads)
    is_along: dict[_Segment, bool] = {}
    for island in shapely.orient_polygons(islands, exterior_cw=True):
        points = list(map(tuple, shapely.get_coordinates(island.exterior).tolist()))
        keeps_left = country_at(np.array(points[0])).keeps_left
        for start, end in pairwise(points):
            is_along[start, end], is_along[end, start] = keeps_left, not keeps_left
    return [piece for road in roads for piece in _split(road, is_along, new_id)]


def _may_circle(road: Feature) -> bool:
    return road.tags.get("highway") not in _NO_ROUNDABOUTS and road.tags.get("oneway") != "no"


def _segments(roads: Sequence[Feature]) -> Geometry:
    """Each once. Where two cross with no node, as at a bridge, they do not cut each other."""
    starts, ends, _ = segments_of(np.array([road.shape for road in roads], object))
    pairs = shapely.normalize(shapely.linestrings(np.stack([starts, ends], axis=1)))
    return shapely.linestrings(np.unique(shapely.get_coordinates(pairs).reshape(-1, 2, 2), axis=0))


def _small_faces(lines: Geometry) -> Geometry:
    faces = shapely.get_parts(shapely.polygonize(lines))
    return faces[shapely.length(faces) * ground_scale(faces[0].bounds[1]) < _LONGEST] if len(faces) else faces


def _is_round(face: Geometry) -> bool:
    return bool(shapely.get_num_coordinates(face) > 6 and 4 * np.pi * face.area > _ROUNDNESS * face.length**2)


def _steps_to_islands(streets: Sequence[Feature], clip: Bounds) -> list[tuple[int, int]]:
    """To the tiles beyond the edges against which the streets enclose what could be part of an island."""
    segments, border = _segments(streets), shapely.box(*clip).boundary
    near = segments[shapely.dwithin(border, segments, _LONGEST / np.pi / ground_scale(clip[1]))]
    steps: set[tuple[int, int]] = set()
    for face in _small_faces(shapely.get_parts(shapely.union_all([*near, border]))):
        west, south, east, north = np.equal(face.bounds, clip).astype(int).tolist()
        if (west or south or east or north) and _is_arc(shapely.get_coordinates(face.exterior), clip):
            steps |= {(east - west, 0), (0, south - north), (east - west, south - north)}
    return sorted(steps - {(0, 0)})


def _is_arc(ring: Floats, clip: Bounds) -> bool:
    """Whether a ring bends gently wherever it is off the tile's edge."""
    after = unit(np.diff(ring, axis=0))
    before = np.roll(after, 1, axis=0)
    is_inner = ~(np.isin(ring[:-1, 0], clip[::2]) | np.isin(ring[:-1, 1], clip[1::2]))
    turns = cross(before, after)[is_inner]
    is_gentle = ((before * after).sum(axis=1) > _SHARPEST)[is_inner].all()
    return bool(is_gentle and is_inner.any() and min(turns.max(), -turns.min()) < 0.2)


def _split(road: Feature, is_along: dict[_Segment, bool], new_id: Callable[[], int]) -> Iterator[Feature]:
    """`is_along` says whether traffic follows each segment of a roundabout, or goes against it."""
    points = list(map(tuple, shapely.get_coordinates(road.shape).tolist()))
    ways = [is_along.get(segment) for segment in pairwise(points)]
    if not _may_circle(road) or set(ways) == {None}:
        yield road
        return
    first = 0
    for way, run in groupby(ways):
        last = first + len(list(run))
        tags = {} if way is None else {"junction": "roundabout", "oneway": "yes" if way else "-1"}
        yield road._replace(
            id=new_id() if first else road.id,
            tags={**tags, **road.tags},
            shape=shapely.linestrings(points[first : last + 1]),
            nodes=road.nodes[first : last + 1],
        )
        first = last
