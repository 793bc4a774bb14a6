"""Bridge decks and tunnel floors: surfaces above and below the ground."""

from collections.abc import Sequence
from typing import NamedTuple

import shapely

from terrain.arrays import Floats, Geometry, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.joints import Joints
from terrain.roads.profiles import Profile
from terrain.roads.roadbed import Roadbed
from terrain.shapes import clip_area, polygons_of, triangles_of

# A walkway on either side of the paving, and the thickness of a tunnel's wall, in metres.
WALKWAY = 0.6
TUNNEL_WALL = 0.5
_EDGE_SPACING = 3.0


class RoadLayer(NamedTuple):
    profile: Profile
    outline: Geometry
    triangles: Floats
    """Those in the tile. Corners are (map x, map y, height), anticlockwise from above."""


def build_layers(grid: TileGrid, profiles: Sequence[Profile], joints: Joints) -> list[RoadLayer]:
    layers = []
    for profile in profiles:
        road = profile.road
        if not road.is_on_ground:
            outline = shapely.segmentize(joints.outline(road, WALKWAY), _EDGE_SPACING / road.scale)
            corners, _ = triangles_of(polygons_of(clip_area(outline, grid.bounds)))
            heights = Roadbed([profile], joints)(corners.reshape(-1, 2)).height.reshape(-1, 3)
            layers.append(RoadLayer(profile, outline, with_heights(corners, heights)))
    return layers
