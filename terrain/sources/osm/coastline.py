"""The sea, from coastline ways, which keep the land on their left."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from terrain.arrays import Geometry, leftward, lengths, unit
from terrain.shapes import area_of, clip_area, contains, edges_of, polygons_of, segments_of

# How far to either side of the coastline a face is probed, in map units.
_PROBE = 0.05
# Pieces this simple are quick to clip to a tile.
_PIECE_VERTICES = 400
_SMALLEST_PIECE = 50.0
# Several pixels of a global DEM, in map units.
_OFFING = 600.0
# Enough to reach past the hull from the area that is believed.
_RIM = 3.0


def sea_from_coastline(
    ways: Sequence[Geometry], extent: Geometry, hull: Geometry
) -> tuple[Geometry, Geometry]:
    """The sea's polygons, and the area in which the coastline is to be believed.

    That is the whole `extent` if every ring closes. An extract that cuts a coast open says nothing
    beyond the `hull` of its own features, and each loose end is led to the hull's edge.
    """
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(ways), directed=True))
    loose = chains[~shapely.is_closed(chains)]
    # Shrunk a little, so that an end on the hull crosses its edge for certain.
    believed = hull.buffer(-1.0, join_style="mitre") if len(loose) else extent
    ends = shapely.get_parts(shapely.boundary(loose))
    leads = [_lead_out(end, hull) for end in ends if believed.contains(end)]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([believed.boundary, *chains, *leads])]))
    faces = faces[shapely.contains(believed, shapely.point_on_surface(faces))]
    sea = faces[_seaward_length(faces, chains) > 0]
    if not len(loose):
        return sea, believed
    offing = _offing(sea, chains, believed)
    return polygons_of(shapely.union_all([*sea, offing])), believed.union(offing)


def _offing(sea: Geometry, chains: Geometry, believed: Geometry) -> Geometry:
    """A strip beyond the hull wherever the sea reaches it, since a coarse DEM smears land out to sea."""
    starts, ends, _ = edges_of(sea)
    is_open = shapely.dwithin(believed.boundary, shapely.points((starts + ends) / 2), _PROBE)
    # The coast may itself be the hull's edge, with all the sea beyond it.
    first, last, _ = segments_of(chains)
    seaward, landward = ((first + last) / 2 + side * 2.0 * leftward(unit(last - first)) for side in (-1, 1))
    is_edge = contains(believed, landward) & ~contains(believed, seaward)
    segments = np.stack([starts, ends], axis=1)[is_open], np.stack([first, last], axis=1)[is_edge]
    edges = shapely.multilinestrings(np.concatenate(segments))
    strip = shapely.buffer(shapely.line_merge(edges), _OFFING, cap_style="flat")
    # The gaps are where a headland touches the hull.
    strip = strip.buffer(_OFFING / 2).buffer(-_OFFING / 2).union(strip)
    # On a narrow map the strip comes out again behind the land.
    pieces = polygons_of(strip.difference(believed.buffer(_RIM, join_style="mitre")))
    middles = shapely.multipoints(np.concatenate(segments).mean(axis=1))
    behind = shapely.union_all(pieces[~shapely.dwithin(pieces, middles, 2 * _RIM)]).buffer(2 * _RIM)
    return area_of(strip.difference(behind).difference(believed.buffer(-_PROBE)))


def _lead_out(end: Geometry, hull: Geometry) -> Geometry:
    return shapely.shortest_line(end, hull.boundary)


def _seaward_length(faces: Geometry, chains: Geometry) -> Geometry:
    """For each face, the length of coast that has it on the right, less that which has it on the left."""
    starts, ends, _ = segments_of(chains)
    middles, left = (starts + ends) / 2, _PROBE * leftward(unit(ends - starts))
    votes = np.zeros(len(faces))
    for side in (1, -1):
        face, segment = shapely.STRtree(shapely.points(middles + side * left)).query(faces, "contains")
        np.add.at(votes, face, -side * lengths(ends - starts)[segment])
    return votes


def in_small_pieces(shape: Geometry) -> Iterator[Geometry]:
    """Halve an area until its pieces are simple."""
    if shape.is_empty:
        return
    west, south, east, north = shape.bounds
    if (
        shapely.get_num_coordinates(shape) <= _PIECE_VERTICES
        or max(east - west, north - south) < _SMALLEST_PIECE
    ):
        yield shape
        return
    x, y = round((west + east) / 2), round((south + north) / 2)
    if east - west > north - south:
        halves = (west - 1, south - 1, x, north + 1), (x, south - 1, east + 1, north + 1)
    else:
        halves = (west - 1, south - 1, east + 1, y), (west - 1, y, east + 1, north + 1)
    for half in halves:
        yield from in_small_pieces(clip_area(shape, half))
