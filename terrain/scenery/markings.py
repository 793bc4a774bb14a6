"""Lines along roads and runways."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, leftward, lengths, quads, unit, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.roads.rules.streets import RoadPoint
from terrain.roads.tapers import insets, traffic_edges
from terrain.scenery.parts import PAINT, Part, coloured, merge
from terrain.sources.osm.features import ROAD_PROMINENCE

# Lines are laid in pieces of this length, in metres, each of which follows the surface.
_PIECE = 3.0
_LINE_WIDTH, _NARROWEST_LANE = 0.14, 1.7
_EDGE_LINED = {"motorway", "trunk", "primary", "secondary", "tertiary"}
_CENTRE_LINED = {*_EDGE_LINED, "unclassified", "residential", "road"}
_JUNCTION_CLEARANCE = 0.8
# No piece has its middle within these metres of a crossing's.
_CROSSING_GAP = 3.2
_TAXIWAY_YELLOW = (228, 188, 60)
# In metres: no other road's middle is farther from one that it overlaps, nor farther in height.
_WIDEST, _SAME_LEVEL = 12.0, 2.0


class _Stripe(NamedTuple):
    offset: float
    width: float
    painted: int = 1
    period: int = 1
    """Of every `period` pieces, the first `painted` are."""
    clear_ends: int = 0
    """So many pieces at each end are left bare."""


def marking_part(
    grid: TileGrid,
    profiles: Sequence[Profile],
    heights: Callable[[Floats, Floats], Floats],
    gaps: Sequence[RoadPoint] = (),
) -> Part:
    """`heights` gives the drawn surface at map points, on the layer just under the given heights.

    The lines leave `gaps` for crossings.
    """
    lines = shapely.STRtree([profile.road.line for profile in profiles])
    pieces: dict[tuple[int, int, int], list[Floats]] = {PAINT: [], _TAXIWAY_YELLOW: []}
    crossings = np.reshape([gap.point for gap in gaps], (-1, 2))
    for profile in profiles:
        road = profile.road
        if road.is_paved and (stripes := _stripes(road)):
            colour = _TAXIWAY_YELLOW if road.kind == "taxiway" else PAINT
            pieces[colour] += _pieces(grid, profile, stripes, _interrupting(road, profiles, lines), crossings)
    return merge([laid(np.concatenate(own), colour, heights) for colour, own in pieces.items() if own])


def laid(corners: Floats, colour: tuple[int, int, int], heights: Callable[[Floats, Floats], Floats]) -> Part:
    """Triangles, moved onto the surface that they are about level with. Those across a step are left out."""
    corners[..., 2] = heights(corners[..., :2].reshape(-1, 2), corners[..., 2].ravel() + 1.0).reshape(-1, 3)
    return coloured(corners[np.ptp(corners[..., 2], axis=1) < _PIECE / 2], colour)


def _stripes(road: Road) -> list[_Stripe]:
    edge, lanes = road.section.width / 2, road.section.lanes
    if road.kind == "runway":
        return [_Stripe(0, 0.9, 10, 17, 22), _Stripe(edge - 0.5, 0.6), _Stripe(0.5 - edge, 0.6)]
    if road.kind == "taxiway":
        return [_Stripe(0, 0.3)]
    kind = road.kind.removesuffix("_link")
    stripes = [_Stripe(edge, _LINE_WIDTH), _Stripe(-edge, _LINE_WIDTH)] if kind in _EDGE_LINED else []
    traffic = sum(lane.use not in ("cycle", "parking") for lane in lanes)
    for left, right in pairwise(lanes if kind in _CENTRE_LINED else ()):
        is_solid = (left.direction != right.direction and traffic > 2) or left.use != right.use
        period = 2 if "parking" in (left.use, right.use) else 1 if is_solid else 3
        stripes.append(_Stripe(left.offset - left.width / 2, _LINE_WIDTH, 1, period))
    return stripes


def _pieces(
    grid: TileGrid, profile: Profile, stripes: list[_Stripe], others: list[Profile], crossings: Floats
) -> Iterator[Floats]:
    road = profile.road
    length = road.stations.chainage[-1]
    chainage = np.linspace(0, length, max(2, round(length / _PIECE) + 1))
    centre, heights = road.at(chainage), profile.at(chainage)
    left = leftward(unit(np.gradient(centre, axis=0))) / road.scale
    middles = (centre[:-1] + centre[1:]) / 2
    numbers = np.flatnonzero(grid.holds(middles))
    numbers = numbers[(lengths(middles[numbers, None] - crossings) * road.scale > _CROSSING_GAP).all(axis=1)]
    from_end = np.minimum(numbers, len(centre) - 2 - numbers)
    for stripe in stripes:
        offsets, is_there = _tapered(road, stripe, chainage)
        wanted = (numbers % stripe.period < stripe.painted) & is_there[numbers]
        at = numbers[wanted & (from_end >= stripe.clear_ends)]
        # The lines between lanes carry on past a lesser road, and only the edge line opens for it.
        is_edge = abs(stripe.offset) >= road.section.width / 2
        for other in others:
            if len(at) and (is_edge or ROAD_PROMINENCE[other.road.kind] >= ROAD_PROMINENCE[road.kind]):
                at = at[~_is_on(other, middles[at] + left[at] * offsets[at], heights[at])]
        inner, outer = (
            with_heights(centre + left * (offsets + side * stripe.width / 2), heights) for side in (-1, 1)
        )
        yield quads(inner[at], inner[at + 1], outer[at + 1], outer[at])


def _tapered(road: Road, stripe: _Stripe, chainage: Floats) -> tuple[Floats, Bools]:
    """A column of its offsets, and where it is painted, which is short of where it meets the edge line."""
    offsets, is_there = np.full(len(chainage), stripe.offset), np.ones(len(chainage), bool)
    if road.tapers:
        edges, side = np.array(traffic_edges(road.section)), int(stripe.offset < 0)
        if abs(stripe.offset) > edges[side] - _LINE_WIDTH:
            offsets -= np.sign(stripe.offset) * insets(road.tapers, chainage, of_kerbs=True)[side]
        else:
            left, right = edges[:, None] - insets(road.tapers, chainage)
            is_there = np.minimum(left - stripe.offset, right + stripe.offset) > _NARROWEST_LANE
    return offsets[:, None], is_there


def _interrupting(road: Road, profiles: Sequence[Profile], lines: shapely.STRtree) -> list[Profile]:
    """The roads close to this one, other than driveways."""
    near = lines.query(road.line, "dwithin", (road.half_width + _WIDEST) / road.scale)
    others = (profiles[number] for number in np.sort(near) if road.kind != "runway")
    return [
        other for other in others if other.road is not road and other.road.kind not in ("service", "track")
    ]


def _is_on(profile: Profile, points: Floats, heights: Floats) -> Bools:
    """Whether points lie on a road's paving. Those beyond its ends are on the road that carries it on."""
    road, spots = profile.road, shapely.points(points)
    is_on: Bools = shapely.dwithin(road.line, spots, (road.half_width + _JUNCTION_CLEARANCE) / road.scale)
    chainage = shapely.line_locate_point(road.line, spots[is_on]) * road.scale
    is_beside = (chainage > _PIECE / 6) & (chainage < road.stations.chainage[-1] - _PIECE / 6)
    is_on[is_on] = is_beside & (np.abs(profile.at(chainage) - heights[is_on]) < _SAME_LEVEL)
    return is_on
