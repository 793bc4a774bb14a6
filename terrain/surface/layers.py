"""Bridge decks and tunnel floors: surfaces above and below the ground."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, with_heights
from terrain.layout import TUNNEL
from terrain.mercator import TileGrid
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.shapes import clip_area, polygons_of, triangles_of
from terrain.surface.relief import Roadbed

# A walkway on either side of the paving, and the thickness of a tunnel's wall, in metres.
WALKWAY = 0.6
TUNNEL_WALL = 0.5
_EDGE_SPACING = 4.0


class Layer(NamedTuple):
    profile: Profile
    triangles: Floats
    """Corners of (map x, map y, height), anticlockwise from above."""


def build_layers(grid: TileGrid, profiles: Sequence[Profile]) -> list[Layer]:
    layers = []
    for profile in profiles:
        road = profile.road
        if road.is_on_ground:
            continue
        joined = [
            other for other in profiles if not set(other.road.feature.nodes).isdisjoint(road.feature.nodes)
        ]
        outline = shapely.segmentize(_outline(road, joined, WALKWAY), _EDGE_SPACING / road.scale)
        corners, _ = triangles_of(polygons_of(clip_area(outline, grid.bounds)))
        if len(corners):
            heights = Roadbed(joined)(corners.reshape(-1, 2)).reshape(-1, 3)
            layers.append(Layer(profile, with_heights(corners, heights)))
    return layers


def tunnel_shells(profiles: Sequence[Profile]) -> tuple[Geometry, list[Geometry]]:
    """The area over the tunnels, and a disc about each of their portals that spans its mouth."""
    tunnels = [profile.road for profile in profiles if profile.road.surface == TUNNEL]
    in_open = {node for road, _ in profiles if road.surface != TUNNEL for node in road.feature.nodes}
    mouths = [
        shapely.points(road.points[end]).buffer((road.half_width + WALKWAY + TUNNEL_WALL / 2) / road.scale)
        for road in tunnels
        for end in (0, -1)
        if road.feature.nodes[end] in in_open
    ]
    shells = [
        shapely.segmentize(_outline(road, profiles, WALKWAY + TUNNEL_WALL), 1.5 / road.scale)
        for road in tunnels
    ]
    return shapely.union_all(shells), mouths


def _outline(road: Road, others: Sequence[Profile], margin: float) -> Geometry:
    """Square where it ends, and round where it goes on as another way of its kind, to close the joint."""
    goes_on = {
        node
        for other, _ in others
        if other.surface == road.surface and other.key != road.key
        for node in other.feature.nodes
    }
    joints = [road.points[end] for end in (0, -1) if road.feature.nodes[end] in goes_on]
    discs = shapely.buffer(
        shapely.points(np.reshape(joints, (-1, 2))), (road.half_width + margin) / road.scale, 4
    )
    return shapely.union_all([road.outline(margin, cap="flat"), *discs])
