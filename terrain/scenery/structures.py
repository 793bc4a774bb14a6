"""What makes a deck look like a bridge and a floor like a tunnel."""

from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, quads, with_heights
from terrain.layout import BRIDGE, CELLS
from terrain.roads.profiles import Profile
from terrain.scenery.ground_parts import TUNNEL_HEADROOM
from terrain.scenery.parts import CONCRETE, Part, curtain, solid
from terrain.shapes import contains, edges_of
from terrain.surface.build import Surface
from terrain.surface.layers import WALKWAY

# Cross-sections of the left side, as (metres beyond the deck's edge, metres above it).
_PARAPET = ((-0.05, 0.0), (0.0, 0.85), (0.25, 0.85), (0.25, -0.35), (-0.9, -1.0))
_TUNNEL_WALL = ((0.0, -0.1), (0.0, TUNNEL_HEADROOM - 1.3), (-1.2, TUNNEL_HEADROOM))
_TUNNEL_LINING = (122, 116, 106)
_PIER_SPACING = 28.0
_PIER_RADIUS = 0.9
_PIER_FOOTING = 4.0


def structure_parts(surface: Surface, profiles: Sequence[Profile]) -> list[Part]:
    parts = []
    for profile, _ in surface.layers:
        road = profile.road
        nodes = set(road.feature.nodes)
        # Where another way forks off, a wall would stand in its road.
        forks = [
            o.outline(cap="flat") for o, _ in profiles if o.key != road.key and nodes & set(o.feature.nodes)
        ]
        keep_clear = shapely.union_all(forks)
        if road.surface == BRIDGE:
            parts.append(solid(_sweep(surface, profile, _PARAPET, keep_clear), CONCRETE))
            parts.append(solid(_piers(surface, profile, profiles), CONCRETE))
        else:
            parts.append(solid(_sweep(surface, profile, _TUNNEL_WALL, keep_clear), _TUNNEL_LINING))
    return parts


def _in_tile(surface: Surface, points: Floats) -> Bools:
    cells = surface.grid.to_cells(points)
    return np.asarray(((cells >= 0) & (cells < CELLS)).all(axis=1))


def _sweep(
    surface: Surface, profile: Profile, section: Sequence[tuple[float, float]], clear: Geometry
) -> Floats:
    """A cross-section and its mirror image, joined across the road and drawn along it."""
    road, centre = profile.road, profile.road.stations.points
    edge = road.half_width + WALKWAY
    ring = [(edge + out, up) for out, up in section] + [(-edge - out, up) for out, up in reversed(section)]
    rails = [with_heights(road.offset(centre, left), profile.heights + up) for left, up in ring]
    owned = _in_tile(surface, (centre[:-1] + centre[1:]) / 2)
    strips = []
    for number in range(len(rails) - 1):
        a, b = rails[number], rails[number + 1]
        is_across = number == len(section) - 1
        wanted = owned if is_across else owned & ~contains(clear, (a[:-1, :2] + a[1:, :2]) / 2)
        strips.append(quads(b[:-1][wanted], a[:-1][wanted], a[1:][wanted], b[1:][wanted]))
    return np.concatenate(strips)


def _piers(surface: Surface, profile: Profile, profiles: Sequence[Profile]) -> Floats:
    road = profile.road
    length = road.stations.chainage[-1]
    chainage = np.linspace(0, length, round(length / _PIER_SPACING) + 1)[1:-1]
    below = shapely.union_all(
        [other.outline(2 * _PIER_RADIUS) for other, _ in profiles if other.layer < road.layer]
    )
    chainage = chainage[_in_tile(surface, road.at(chainage)) & ~contains(below, road.at(chainage))]
    feet = road.at(chainage)
    starts, ends, pier = edges_of(shapely.buffer(shapely.points(feet), _PIER_RADIUS / road.scale, 2))
    bottoms, tops = surface.relief.land(feet) - _PIER_FOOTING, profile.at(chainage) - 0.9
    return curtain(starts, ends, np.tile(bottoms[pier, None], 2), np.tile(tops[pier, None], 2))
