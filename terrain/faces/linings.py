"""The walls and vaults of tunnels, and the sides and undersides of bridges."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse

from terrain.arrays import Bools, Floats, Ints, Records, leftward, lengths, quads, unit
from terrain.faces.floors import NUDGE, Floors
from terrain.faces.records import (
    edges_of_triangles,
    hashes,
    raised,
    signed_areas,
    triangle_faces,
    twins_of,
    wall_faces,
)
from terrain.layout import BRIDGE, CELLS, TERRAIN, TUNNEL, WATER
from terrain.sampling.rays.tiles import CEILING, FLOOR, OBSTACLE
from terrain.scenery.ground_parts import TUNNEL_HEADROOM
from terrain.surface.layers import WALKWAY

Section = Sequence[tuple[float, float]]

# Cross-sections as they are drawn, in metres beyond a floor's edge and above it. A railing is solid.
_TUNNEL_WALL = (0.0, -0.1), (0.0, TUNNEL_HEADROOM - 1.3), (-1.2, TUNNEL_HEADROOM)
_PARAPET, _HAUNCH = ((-0.05, 0.0), (0.0, 0.4), (0.25, 0.4), (0.25, -0.35)), ((0.25, -0.35), (-0.9, -1.0))
_RAILING, _HANDRAIL = ((0.125, 0.4), (0.125, 1.14)), ((0.0, 0.0), (0.0, 1.1))
_STRINGER = (0.0, -0.4), (0.0, 0.085)
# A side is open where paving goes on beyond it within the first of these metres in height, or land within
# the second. Each edge is tried at so many points.
_SAME_LEVEL, _FLUSH, _PROBES = 2.0, 0.2, 4
# In metres: floors with a narrower crack between them are one.
_CRACK = 0.1
# No tunnel is wider than so many metres, and none turns at a point by more than the angle with this cosine.
_WIDEST, _STRAIGHT = 15.0, 0.95
# In metres: a deck with no road on it is a railway's from this width, and else a footway.
_RAILWAY_WIDTH = 3.2
# A footway that is nowhere so many metres over the land is a flight of steps.
_RAISED = 0.5


class _Rim(NamedTuple):
    """Edges at which some floors end."""

    edges: Floats
    outward: Floats
    """At each end, a metre's step away from the floor."""

    def at(self, beyond: float, above: float) -> Floats:
        return raised(self.edges + self.outward * beyond, above)

    def parts(self, is_kept: Bools) -> "_Rim":
        """Those that are kept of each edge's `_PROBES` parts. An edge that keeps all stays in one piece."""
        is_whole = np.asarray(is_kept.all(axis=1))
        edge, part = np.nonzero(is_kept & ~is_whole[:, None])
        shares = ((part[:, None] + np.arange(2)) / _PROBES)[..., None]
        return _Rim(*(np.concatenate([x[is_whole], _along(x[edge], shares)]) for x in self))


def tunnel_faces(floors: Floors) -> Iterator[Records]:
    if not len(floors.tunnels):
        return
    yield triangle_faces(floors.tunnels, TUNNEL, FLOOR)
    edges = _loose_edges(floors.tunnels)
    inside, is_closed = _probes(floors, edges, -NUDGE), _is_closed(floors, edges)
    is_roofed = (floors.land_at(inside) - inside[:, 2] > TUNNEL_HEADROOM).reshape(-1, _PROBES)
    is_side = _is_side(floors, edges, np.asarray((is_closed & is_roofed).any(axis=1)))
    is_walled, sides = is_side[:, None] & (is_closed | _only_abuts(floors, edges)), edges[is_side]
    yield from _sweep(_Rim(edges, np.zeros_like(edges)).parts(is_walled), _TUNNEL_WALL[:2], TUNNEL, CEILING)
    yield from _sweep(rim := _Rim(sides, _outward(floors, sides, sides)), _TUNNEL_WALL[1:], TUNNEL, CEILING)
    vaults = _Rim(floors.tunnels, _outward(floors, sides, floors.tunnels)).at(*_TUNNEL_WALL[2])
    yield triangle_faces(vaults, TUNNEL, CEILING)
    # At a portal these close the space over the sloping part.
    at_end = np.isin(hashes(sides), hashes(edges[~is_side]))
    spring, crown = rim.at(*_TUNNEL_WALL[1])[at_end], rim.at(*_TUNNEL_WALL[2])[at_end]
    tops = np.stack([raised(sides[at_end], TUNNEL_HEADROOM), crown], axis=1)
    yield wall_faces(tops, np.column_stack([spring[:, 2], crown[:, 2]]), TUNNEL)


def bridge_faces(floors: Floors) -> Iterator[Records]:
    yield triangle_faces(floors.aqueducts, WATER, FLOOR)
    yield triangle_faces(raised(floors.aqueducts, _HAUNCH[1][1]), BRIDGE, CEILING)
    if not len(decks := floors.decks):
        return
    strips, middles = _strips(decks), decks.mean(axis=1)
    is_heavy = (_widths(decks, strips) * floors.cell > _RAILWAY_WIDTH)[strips]
    is_heavy |= (np.bincount(strips, floors.carry_roads(decks)) > np.bincount(strips) / 2)[strips]
    is_raised = np.bincount(strips, middles[:, 2] - floors.land_at(middles) > _RAISED)[strips] > 0
    yield from _road_bridges(floors, decks[is_heavy])
    yield from _footways(floors, decks[~is_heavy & is_raised], True)
    yield from _footways(floors, decks[~is_heavy & ~is_raised], False)


def _road_bridges(floors: Floors, decks: Floats) -> Iterator[Records]:
    edges = _loose_edges(decks)
    is_closed = _is_closed(floors, edges)
    sides = edges[is_closed.any(axis=1)]
    rim = _Rim(edges, _outward(floors, sides, edges)).parts(is_closed)
    yield triangle_faces(decks, BRIDGE, FLOOR)
    yield from _sweep(rim, _PARAPET, BRIDGE, FLOOR)
    yield from _sweep(rim, _RAILING, OBSTACLE, FLOOR)
    yield from _sweep(_Rim(sides, _outward(floors, sides, sides)), _HAUNCH, BRIDGE, CEILING)
    yield triangle_faces(_Rim(decks, _outward(floors, sides, decks)).at(*_HAUNCH[1]), BRIDGE, CEILING)


def _footways(floors: Floors, decks: Floats, is_raised: bool) -> Iterator[Records]:
    edges, what = _loose_edges(decks), BRIDGE if is_raised else OBSTACLE
    rim = _Rim(edges, np.zeros_like(edges))
    yield triangle_faces(decks, what, FLOOR)
    yield from _sweep(rim, _STRINGER, what, FLOOR)
    if is_raised:
        yield triangle_faces(raised(decks, _STRINGER[0][1]), what, CEILING)
        yield from _sweep(rim.parts(_is_closed(floors, edges)), _HANDRAIL, OBSTACLE, FLOOR)


def _sweep(rim: _Rim, section: Section, what: int, form: int) -> Iterator[Records]:
    """`form` is that of the parts that are not upright."""
    for first, second in pairwise(section):
        low, high = (rim.at(*corner) for corner in sorted((first, second), key=lambda x: x[1]))
        if first[0] == second[0]:
            yield wall_faces(high, low[..., 2], what)
        else:
            yield triangle_faces(quads(low[:, 0], low[:, 1], high[:, 1], high[:, 0]), what, form)


def _loose_edges(triangles: Floats) -> Floats:
    """Those of only one triangle, other than where the tile ends."""
    edges = edges_of_triangles(triangles)
    is_on_border = (np.abs(np.abs(edges[..., :2] - CELLS / 2) - CELLS / 2) < 1e-4).all(axis=1).any(axis=1)
    return np.asarray(edges[(twins_of(edges) < 0) & ~is_on_border])


def _along(edges: Floats, shares: Floats) -> Floats:
    return edges[:, :1] + (edges[:, 1:] - edges[:, :1]) * shares


def _normals(edges: Floats) -> Floats:
    """Level and outward."""
    return np.column_stack([-leftward(unit(edges[:, 1] - edges[:, 0])), np.zeros(len(edges))])


def _probes(floors: Floors, edges: Floats, beyond: float) -> Floats:
    points = _along(edges, ((np.arange(_PROBES) + 0.5) / _PROBES)[:, None])
    return (points + _normals(edges)[:, None] * (beyond / floors.cell)).reshape(-1, 3)


def _is_closed(floors: Floors, edges: Floats) -> Bools:
    """For each part of each edge, whether nothing goes on beyond it."""
    beside = _probes(floors, edges, _CRACK)
    surfaces, heights = floors.at(beside, beside[:, 2] + _SAME_LEVEL)
    most = np.where(np.isin(surfaces, (TERRAIN, WATER)), _FLUSH, _SAME_LEVEL)
    return np.asarray(~(np.abs(heights - beside[:, 2]) < most).reshape(-1, _PROBES))


def _is_side(floors: Floors, edges: Floats, is_closed: Bools) -> Bools:
    """Whether edges run along their tunnel, and not across its end. A side is long, or closed somewhere."""
    (starts, ends), normals = hashes(edges).T, _normals(edges)
    order = np.argsort(starts, kind="stable")
    onward = order[np.searchsorted(starts[order], ends).clip(max=len(edges) - 1)]
    own = np.flatnonzero((starts[onward] == ends) & ((normals * normals[onward]).sum(axis=1) > _STRAIGHT))
    runs = _groups(len(edges), own, onward[own])
    is_long = np.bincount(runs, lengths(edges[:, 1] - edges[:, 0])) * floors.cell > _WIDEST
    is_walled = np.bincount(runs, is_closed) > np.bincount(runs) / 2
    return np.asarray((is_long | is_walled)[runs] | is_closed)


def _only_abuts(floors: Floors, edges: Floats) -> Bools:
    """For each part of each edge: another tunnel begins there, but too far off for the wall to open."""
    beside, inside = (_probes(floors, edges, beyond) for beyond in (_CRACK, -WALKWAY / 2))
    is_by_tunnel = floors.at(beside, beside[:, 2] + _SAME_LEVEL)[0] == TUNNEL
    floor, point = shapely.STRtree(shapely.points(inside[:, :2])).query(
        shapely.polygons(floors.tunnels[..., :2]), "contains"
    )
    is_level = np.abs(floors.tunnels[floor, :, 2].mean(axis=1) - inside[point, 2]) < _SAME_LEVEL
    is_alone = np.bincount(point[is_level], minlength=len(inside)) < 2
    return np.asarray(is_by_tunnel & is_alone).reshape(-1, _PROBES)


def _groups(count: int, firsts: Ints, seconds: Ints) -> Ints:
    """A number for each of some things, which is the same for all that some pairs link."""
    links = sparse.coo_array((np.ones(len(firsts)), (firsts, seconds)), shape=(count, count))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1])


def _outward(floors: Floors, sides: Floats, corners: Floats) -> Floats:
    """At each corner, a metre's step away from the sides that meet there, or none if none does."""
    own, wanted = hashes(sides).ravel(), hashes(corners)
    vertices, numbers = np.unique(np.append(own, wanted), return_inverse=True)
    sums = np.zeros((len(vertices), 3))
    np.add.at(sums, numbers[: len(own)], _normals(sides).repeat(2, axis=0))
    return unit(sums)[numbers[len(own) :]].reshape(corners.shape) / floors.cell


def _strips(decks: Floats) -> Ints:
    """A number for each triangle, which is the same for all that are joined by their edges."""
    twins = twins_of(edges_of_triangles(decks))
    own = np.flatnonzero(twins >= 0)
    return _groups(len(decks), own // 3, twins[own] // 3)


def _widths(decks: Floats, strips: Ints) -> Floats:
    """Of the rectangle with each strip's area and perimeter, in cells."""
    edges = edges_of_triangles(decks)
    perimeters = np.bincount(strips.repeat(3), lengths(edges[:, 1] - edges[:, 0]) * (twins_of(edges) < 0))
    areas = np.bincount(strips, signed_areas(decks) / 2)
    return np.asarray(perimeters / 4 - np.sqrt(np.maximum((perimeters / 4) ** 2 - areas, 0.0)))
