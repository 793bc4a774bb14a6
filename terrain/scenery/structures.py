"""What makes a deck look like a bridge and a floor like a tunnel."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, quads, repeat_ranges, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.roads.roadbed import Roadbed
from terrain.scenery.ground_parts import TUNNEL_HEADROOM
from terrain.scenery.parts import CONCRETE, Finish, Part, curtain, solid
from terrain.surface.build import Surface
from terrain.surface.layers import WALKWAY
from terrain.surface.relief import TUNNEL_HEIGHT

# Cross-sections of the left side, as (metres beyond the deck's edge, metres above it).
_PARAPET = ((-0.05, 0.0), (0.0, 0.4), (0.25, 0.4), (0.25, -0.35), (-0.9, -1.0))
# In metres: the edges of the rails over a deck, and the width and the spacing of their posts.
_RAILS = ((0.6, 0.65), (0.82, 0.87), (1.05, 1.14))
_POST, _POST_SPACING = 0.1, 2.0
_STEEL = (92, 112, 110)
_TUNNEL_WALL = ((0.0, -0.1), (0.0, TUNNEL_HEADROOM - 1.3), (-1.2, TUNNEL_HEADROOM))
_TUNNEL_LINING, _LAMPLIGHT = (150, 144, 132), (255, 236, 190)
_LAMP_SPACING = 12.0
# In metres: how finely the ends of a gap in a wall are found, and how near in height a road makes one.
_GAP_STEP = 1.0
_SAME_LEVEL = 2.0


class _Spans(NamedTuple):
    """A road's pieces between chainages: those that the tile owns, and which of them have each wall."""

    chainage: Floats
    owned: Bools
    left: Bools
    right: Bools


def structure_parts(surface: Surface, profiles: Sequence[Profile]) -> list[Part]:
    parts, lines = [], np.array([x.road.line for x in profiles], object)
    half_widths = np.array([x.road.half_width for x in profiles])
    for profile, outline, triangles in surface.layers:
        if len(triangles):
            road = profile.road
            others = [
                Roadbed([other], surface.relief.joints)
                for other in compress(profiles, shapely.dwithin(outline, lines, half_widths / road.scale))
                if other is not profile and _may_adjoin(profile, other)
            ]
            spans = _spans(surface, profile, others)
            if road.surface == BRIDGE:
                parts.append(solid(_sweep(profile, spans, _PARAPET), CONCRETE))
                parts.append(solid(_railings(profile, spans), _STEEL))
            else:
                parts.append(solid(_sweep(profile, spans, _TUNNEL_WALL), _TUNNEL_LINING, Finish.INDOORS))
                parts.append(solid(_lamps(surface, profile), _LAMPLIGHT, Finish.GLOWING))
                parts.append(solid(_lintels(surface, profile), CONCRETE))
    return parts


def _may_adjoin(own: Profile, other: Profile) -> bool:
    """Of the many streets over a railway's tunnel, none comes near its level."""
    return not (own.road.is_railway or other.road.is_railway) or bool(
        np.nanmin(other.heights) - _SAME_LEVEL < np.nanmax(own.heights)
        and np.nanmin(own.heights) - _SAME_LEVEL < np.nanmax(other.heights)
    )


def _spans(surface: Surface, profile: Profile, others: Sequence[Roadbed]) -> _Spans:
    road, edge = profile.road, profile.road.half_width + WALKWAY
    chainage = road.stations.chainage
    if others:
        fine = np.arange(_GAP_STEP / 2, chainage[-1], _GAP_STEP)
        changes = [np.diff(_is_open(profile, fine, side * edge, others)) for side in (1, -1)]
        added = fine[1:][changes[0] | changes[1]] - _GAP_STEP / 2
        chainage = np.union1d(chainage, added[np.abs(added[:, None] - chainage).min(axis=1) > _GAP_STEP / 2])
    middles = (chainage[:-1] + chainage[1:]) / 2
    owned = surface.grid.holds(road.at(middles))
    left, right = (owned & ~_is_open(profile, middles, side * edge, others) for side in (1, -1))
    return _Spans(chainage, owned, left, right)


def _sweep(profile: Profile, spans: _Spans, section: Sequence[tuple[float, float]]) -> Floats:
    """A cross-section and its mirror image, joined across the road and drawn along it."""
    road, edge = profile.road, profile.road.half_width + WALKWAY
    chainage, owned, left, right = spans
    centre = road.at(chainage)
    ring = [(edge + out, up) for out, up in section] + [(-edge - out, up) for out, up in reversed(section)]
    rails = [with_heights(road.offset(centre, off), profile.at(chainage, off) + up) for off, up in ring]
    # The three strips in the middle are the deck's underside or the tunnel's vault, and have no gaps.
    sides = len(section) - 2
    return np.concatenate(
        [
            quads(b[:-1][wanted], a[:-1][wanted], a[1:][wanted], b[1:][wanted])
            for a, b, wanted in zip(
                rails[:-1], rails[1:], [*[left] * sides, *[owned] * 3, *[right] * sides], strict=True
            )
        ]
    )


def _railings(profile: Profile, spans: _Spans) -> Floats:
    road, pieces = profile.road, []
    reach = road.half_width + WALKWAY + _PARAPET[2][0] / 2
    for off, wanted in ((reach, spans.left), (-reach, spans.right)):
        line = with_heights(road.offset(road.at(spans.chainage), off), profile.at(spans.chainage, off))
        starts, ends, metres = line[:-1][wanted], line[1:][wanted], np.diff(spans.chainage)[wanted]
        counts = np.ceil(metres / _POST_SPACING).astype(int)
        span, rank = repeat_ranges(counts)
        along = (ends - starts)[span]
        posts = starts[span] + along * (rank / counts[span])[:, None]
        bars = [(starts, ends, *edges) for edges in _RAILS]
        bars.append((posts, posts + along * _POST / metres[span, None], _PARAPET[1][1], _RAILS[-1][0]))
        for a, b, low, high in bars:
            deck = np.column_stack([a[:, 2], b[:, 2]])
            pieces.append(curtain(a[:, :2], b[:, :2], deck + low, deck + high))
    return np.concatenate(pieces)


def tunnel_lamp_chainage(grid: TileGrid, road: Road) -> Floats:
    middles = np.arange(_LAMP_SPACING / 2, road.stations.chainage[-1] - 1, _LAMP_SPACING)
    return np.asarray(middles[grid.holds(road.at(middles))])


def _lamps(surface: Surface, profile: Profile) -> Floats:
    road = profile.road
    middles = tunnel_lamp_chainage(surface.grid, road)
    corners = [
        (middles + ahead, left) for ahead, left in ((-0.8, -0.15), (-0.8, 0.15), (0.8, 0.15), (0.8, -0.15))
    ]
    return quads(*(with_heights(road.beside(*at), profile.at(*at) + TUNNEL_HEADROOM - 0.1) for at in corners))


def _lintels(surface: Surface, profile: Profile) -> Floats:
    """At a portal, what closes the space between the vault and the roof."""
    road, edge = profile.road, profile.road.half_width + WALKWAY
    ends = road.stations.chainage[[end for end in (0, -1) if surface.relief.joints.is_square(road, end)]]
    ends = ends[surface.grid.holds(road.at(ends))]
    vault = [(edge + out, up) for out, up in _TUNNEL_WALL[1:]]
    vault += [(-left, up) for left, up in reversed(vault)]
    lower, upper = (
        [with_heights(road.beside(ends, left), profile.at(ends, left) + (top or up)) for left, up in vault]
        for top in (None, TUNNEL_HEIGHT)
    )
    return np.concatenate(
        [quads(lower[i], lower[i + 1], upper[i + 1], upper[i]) for i in range(len(vault) - 1)]
    )


def _is_open(profile: Profile, chainage: Floats, left: float, others: Sequence[Roadbed]) -> Bools:
    """Where a wall would stand in a road that forks off or runs alongside."""
    points, heights = profile.road.beside(chainage, left), profile.at(chainage, left)
    is_open = np.zeros(len(chainage), bool)
    for other in others:
        bed = other(points)
        is_open |= (bed.gap < WALKWAY / 2) & (np.abs(bed.height - heights) < _SAME_LEVEL)
    return is_open
