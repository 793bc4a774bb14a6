"""The areas that roads on the ground cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Geometry, Ints
from terrain.caching.stages import Stages, digest_of
from terrain.geodesy.mercator import TileGrid
from terrain.layout import ROAD, RUNWAY
from terrain.roads.joints import Joints
from terrain.roads.road import Road
from terrain.roads.wedges import KERB_RADIUS
from terrain.shapes import area_of

# Metres between vertices along a road's edge, so that it follows the profile's curves.
_EDGE_SPACING = 3.0
# Tracks with fewer metres than this between their beds share one.
_NARROWEST_GAP = 3.0


class Roadways(NamedTuple):
    paved_runways: Geometry
    paved_roads: Geometry
    unpaved_runways: Geometry
    unpaved_roads: Geometry
    corners: Geometry
    sidewalks: Geometry


def paved_extent(grid: TileGrid) -> Geometry:
    return shapely.box(*grid.padded(2 * grid.cell))


def ways_on(area: Geometry, ways: Sequence[Road]) -> list[Road]:
    """Those that cover some of its ground."""
    return [x for x in ways if x.is_on_ground and x.line.dwithin(area, x.half_width / x.scale)]


def kept_roadways(grid: TileGrid, ways: Sequence[Road], joints: Joints, stages: Stages) -> Roadways:
    """As a stage. It needs no heights, so one worker can pave a tile while another grades its `ways`."""

    def build() -> list[Ints]:
        roads = ways_on(paved_extent(grid), [way for way in ways if not way.is_railway])
        return [np.frombuffer(area.wkb, np.uint8) for area in roadways(roads, joints, grid.scale)]

    given = (repr((way.key, way.feature.tags)).encode() + way.points.tobytes() for way in ways)
    kept = stages.of(roadways).columns(f"roadways/{digest_of(repr(grid.tile).encode(), *given)}", build)
    return Roadways(*(shapely.from_wkb(each.tobytes()) for each in kept))


def roadways(roads: Sequence[Road], joints: Joints, scale: float) -> Roadways:
    runways, paved, strips, tracks = (
        _carriageways(
            [road for road in roads if (road.surface, road.is_paved) == (surface, is_paved)], joints
        )
        for is_paved in (True, False)
        for surface in (RUNWAY, ROAD)
    )
    corners = _kerb_corners(paved if runways.is_empty else paved.union(runways), joints, scale)
    return Roadways(runways, paved, strips, tracks, corners, _sidewalks(roads))


def track_beds(tracks: Sequence[Road], joints: Joints, within: Geometry, *, paved: bool) -> Geometry:
    """The beds of the railway tracks that lie in paving, or of those that lie on ballast."""
    own = [track for track in tracks if track.is_paved == paved]
    if not own:
        return shapely.MultiPolygon()
    beds = shapely.union_all([area_of(joints.outline(track).intersection(within)) for track in own])
    reach = _NARROWEST_GAP / 2 / own[0].scale
    return area_of(beds.buffer(reach, join_style="mitre").buffer(-reach, join_style="mitre"))


def _carriageways(roads: Sequence[Road], joints: Joints) -> Geometry:
    return area_of(shapely.union_all([joints.outline(r).segmentize(_EDGE_SPACING / r.scale) for r in roads]))


def _kerb_corners(paved: Geometry, joints: Joints, scale: float) -> Geometry:
    """What rounds off junctions and the insides of hairpins, and tapers a road where it narrows."""
    radius = KERB_RADIUS / scale
    zones = [shapely.Point(point).buffer(reach + 2 * radius, 2) for point, reach in joints.crossings()]
    zones += joints.wedges()
    plain = paved.simplify(1e-3)
    closed = plain.buffer(radius, 4).buffer(-radius, 4) if zones else shapely.MultiPolygon()
    # The closing retraces every edge a hair off, which would cut each cell twice.
    corners = area_of(closed.intersection(shapely.union_all(zones)).difference(plain.buffer(0.1, 1)))
    return area_of(corners.buffer(0.15, join_style="bevel"))


def _sidewalks(roads: Sequence[Road]) -> Geometry:
    strips = [
        shapely.Polygon(
            np.vstack([road.points, road.offset(road.points, side * (road.half_width + width))[::-1]])
        )
        for road in roads
        for side, width in zip((1, -1), road.section.sidewalks, strict=True)
        if width
    ]
    return area_of(
        shapely.union_all([area_of(strip) for strip in shapely.make_valid(np.array(strips, object))])
    )
