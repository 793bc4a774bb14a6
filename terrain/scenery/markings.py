"""Paint on roads and runways."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, leftward, quads, unit, with_heights
from terrain.layout import CELLS
from terrain.mercator import TileGrid
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.scenery.parts import Part
from terrain.shapes import contains

# Lines are laid in pieces of this length, in metres, each of which follows the surface.
_PIECE = 3.0
_LINE_WIDTH = 0.14
_EDGE_LINED = {"motorway", "trunk", "primary", "secondary", "tertiary"}
_CENTRE_LINED = {*_EDGE_LINED, "unclassified", "residential", "road"}
_JUNCTION_CLEARANCE = 0.8
_THRESHOLD_PIECES = 12


class _Stripe(NamedTuple):
    offset: float
    width: float
    painted: int = 1
    period: int = 1
    """Of every `period` pieces, the first `painted` are."""
    only_at_ends: bool = False


def marking_part(
    grid: TileGrid, profiles: Sequence[Profile], heights: Callable[[Floats, Floats], Floats]
) -> Part:
    """`heights` gives the drawn surface at map points, on the layer just under the given heights."""
    at_node: dict[int, list[Road]] = {}
    for road, _ in profiles:
        for node in road.feature.nodes:
            at_node.setdefault(node, []).append(road)
    pieces = [piece for profile in profiles for piece in _pieces(grid, profile, at_node)]
    corners = np.concatenate([np.zeros((0, 3, 3)), *pieces])
    corners[..., 2] = heights(corners[..., :2].reshape(-1, 2), corners[..., 2].ravel() + 1.0).reshape(-1, 3)
    is_sound = np.ptp(corners[..., 2], axis=1) < _PIECE / 2
    return Part(corners[is_sound], {})


def _stripes(road: Road) -> list[_Stripe]:
    edge, lanes = road.section.width / 2, road.section.lanes
    if road.kind == "runway":
        keys = [
            _Stripe(side * x, 1.7, only_at_ends=True)
            for x in np.arange(2.7, edge - 2, 3.4)
            for side in (1, -1)
        ]
        return [_Stripe(0, 0.9, 10, 17), _Stripe(edge - 0.5, 0.6), _Stripe(0.5 - edge, 0.6), *keys]
    if road.kind == "taxiway":
        return [_Stripe(0, 0.2)]
    kind = road.kind.removesuffix("_link")
    stripes = [_Stripe(edge, _LINE_WIDTH), _Stripe(-edge, _LINE_WIDTH)] if kind in _EDGE_LINED else []
    for left, right in pairwise(lanes if kind in _CENTRE_LINED else ()):
        is_solid = (left.direction != right.direction and len(lanes) > 2) or left.for_cars != right.for_cars
        stripes.append(_Stripe(left.offset - left.width / 2, _LINE_WIDTH, 1, 1 if is_solid else 3))
    return stripes


def _pieces(grid: TileGrid, profile: Profile, at_node: dict[int, list[Road]]) -> Iterator[Floats]:
    road = profile.road
    stripes = _stripes(road) if road.is_paved else []
    if not stripes:
        return
    length = road.stations.chainage[-1]
    chainage = np.linspace(0, length, max(2, round(length / _PIECE) + 1))
    centre, heights = road.at(chainage), profile.at(chainage)
    left = leftward(unit(np.gradient(centre, axis=0))) / road.scale
    cells = grid.to_cells((centre[:-1] + centre[1:]) / 2)
    numbers = np.flatnonzero(((cells >= 0) & (cells < CELLS)).all(axis=1))
    junctions = shapely.union_all(
        [other.outline(_JUNCTION_CLEARANCE, cap="flat") for other in _interrupting(road, at_node)]
    )
    from_end = np.minimum(numbers, len(cells) - 1 - numbers)
    for stripe in stripes:
        wanted = numbers % stripe.period < stripe.painted
        if stripe.only_at_ends:
            wanted &= (from_end > 1) & (from_end < _THRESHOLD_PIECES)
        at = numbers[wanted]
        at = at[~contains(junctions, (centre[at] + centre[at + 1]) / 2 + left[at] * stripe.offset)]
        inner, outer = (
            with_heights(centre + left * (stripe.offset + side * stripe.width / 2), heights)
            for side in (-1, 1)
        )
        yield quads(inner[at], inner[at + 1], outer[at + 1], outer[at])


def _interrupting(road: Road, at_node: dict[int, list[Road]]) -> list[Road]:
    """The roads that join this one, other than one that merely carries it on, and driveways."""
    found: dict[tuple[int, int], Road] = {}
    for node in road.feature.nodes:
        others = [other for other in at_node[node] if other is not road]
        ends = [node in (way.feature.nodes[0], way.feature.nodes[-1]) for way in (road, *others)]
        if ends != [True, True] and road.kind != "runway":
            found |= {other.key: other for other in others if other.kind not in ("service", "track")}
    return list(found.values())
