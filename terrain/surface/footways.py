"""Strips that people walk on over the land: the decks of footbridges, their ramps, and flights of steps.

To the samplers they are bridges. Feet touch the slope through the middles of the treads.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import (
    Bools,
    Floats,
    Geometry,
    Ints,
    cross,
    distances_along,
    leftward,
    lengths,
    quads,
    smoothstep,
    unit,
    with_heights,
)
from terrain.geodesy.mercator import TileGrid
from terrain.layout import CELLS, TERRAIN
from terrain.roads.footbridges import is_span
from terrain.roads.road import mitres
from terrain.sources.osm.features import Feature, Tags, is_set
from terrain.sources.osm.measures import parse_length
from terrain.surface.relief import Relief

# The metres between the points at which the land is felt, under a footbridge and under steps.
SPACING, _TREAD = 1.5, 0.3
# In metres: steps lie so far over the land that it shows through no tread, and keep clear of a road by this.
_LIFT, KERB_ROOM = 0.14, 0.2
_WIDTH, _WIDTHS = 2.0, (0.8, 6.0)
# In metres: their sides reach at least so far down.
_FOOTING = 0.7
# In metres. On a cross slope they rise to the land on their uphill side, which is felt no farther off than
# the first figure. They do so by at most the second, and over the third from an end, where a walker gets on.
_FEELER, _HIGHEST_RISE, _EASING = 1.0, 1.0, 2.0
# In metres: how far a long piece may stray from the land.
_TOLERANCE = 0.03
# Steps within so many metres of a tile's edge may reach over it, so both tiles have to shape them alike.
_SEAM = _WIDTHS[1] / 2 + _FEELER


class Footway(NamedTuple):
    points: Floats
    """Of its middle: map x, map y and height."""
    sideways: Floats
    """From each to its left edge."""
    is_raised: bool
    """It belongs to a footbridge, and does not lie on the land."""
    footing: float = _FOOTING
    """The metres that the sides of steps on the land reach down."""

    @classmethod
    def along(cls, points: Floats, half_width: float, scale: float, is_raised: bool) -> "Footway":
        return cls(points, mitres(points[:, :2]) * (half_width / scale), is_raised)

    def edge(self, side: float) -> Floats:
        """The left one for 1, and the right one for -1."""
        return with_heights(self.points[:, :2] + side * self.sideways, self.points[:, 2])

    def outline(self, scale: float) -> Geometry:
        """The land needs vertices along it, or would not be where the deck expects it."""
        line = shapely.linestrings(self.points[:, :2])
        strip = line.buffer(lengths(self.sideways).min(), cap_style="square", join_style="bevel")
        return strip.segmentize(2 * SPACING / scale)

    def runs(self, is_kept: Bools) -> Iterator["Footway"]:
        """The unbroken stretches of some of its pieces."""
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(is_kept)) + 1), len(is_kept)]):
            if is_kept[first]:
                own = slice(first, last + 1)
                yield self._replace(points=self.points[own], sideways=self.sideways[own])

    @property
    def middles(self) -> Floats:
        return (self.points[:-1] + self.points[1:]) / 2

    @property
    def triangles(self) -> Floats:
        """Anticlockwise, also on the inside of a sharp bend."""
        left, right = self.edge(1), self.edge(-1)
        corners = quads(right[:-1], right[1:], left[1:], left[:-1])
        is_folded = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) < 0
        corners[is_folded] = corners[is_folded, ::-1]
        return corners


def half_width_of(tags: Tags) -> float:
    return (parse_length(tags.get("width"), *_WIDTHS) or _WIDTH) / 2


def raised_lines(decks: Sequence[Footway], scale: float) -> Geometry:
    """Return a narrow area that holds the stretches of paths which some decks carry."""
    lines = shapely.MultiLineString([deck.points[:, :2] for deck in decks])
    shapely.prepare(area := lines.buffer(2 * _TOLERANCE / scale, 1))
    return area


def straightened(points: Floats, scale: float, is_fixed: Bools | bool = False) -> Floats:
    """With only the points that are fixed, and those that its bends and its changes of slope need."""
    along = distances_along(points[:, :2]) * scale
    is_kept: Bools = np.full(len(points), is_fixed)
    for line in (np.column_stack([along, points[:, 2]]), (points[:, :2] - points[0, :2]) * scale):
        numbered = shapely.linestrings(with_heights(line, np.arange(len(line), dtype=float)))
        simple = shapely.simplify(numbered, _TOLERANCE, preserve_topology=False)
        is_kept[shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int)] = True
    return points[is_kept]


def steps_on_land(
    grid: TileGrid,
    paths: Sequence[Feature],
    decks: Sequence[Footway],
    relief: Relief,
    land_at: Callable[[Floats], tuple[Ints, Floats]],
) -> list[Footway]:
    """They stop short of roads, tracks and water, and where a footbridge's `decks` take them up."""
    steps = [
        x for x in paths if x.tags["highway"] == "steps" and not (is_span(x) or is_set(x.tags, "indoor"))
    ]
    if not steps:
        return []
    lines = shapely.segmentize([x.shape for x in steps], _TREAD / grid.scale)
    lines = shapely.remove_repeated_points(lines)
    points, owners = shapely.get_coordinates(lines, return_index=True)
    halves = np.array([half_width_of(x.tags) for x in steps])
    feel = partial(_land_across_seams, grid, relief=relief, land_at=land_at)
    surfaces, heights, on_seam = feel(points)
    room = np.minimum(relief.roads(points).gap, relief.tracks(points).gap) - halves[owners] - KERB_ROOM
    low, high = np.reshape(grid.padded(_SEAM / grid.scale), (2, 2))
    is_free = (room > 0) & (surfaces == TERRAIN) & ((points > low) & (points < high)).all(axis=1)
    is_free &= ~shapely.intersects_xy(raised_lines(decks, grid.scale), *points.T)
    starts = np.flatnonzero(np.diff(np.where(is_free, owners, -1), prepend=-2, append=-2))
    feelers = np.minimum(halves, _FEELER)[owners]
    sideways = _lefts(points, owners) * (feelers / grid.scale)[:, None]
    uphill = np.fmax(feel(points + sideways)[1], feel(points - sideways)[1])
    rises = np.nan_to_num((uphill - heights) * halves[owners] / feelers).clip(0.0, _HIGHEST_RISE)
    tips = (shapely.get_coordinates(shapely.get_point(lines, end))[owners] for end in (0, -1))
    to_end = np.min([room, *(lengths(points - tip) * grid.scale for tip in tips)], axis=0)
    rows = with_heights(points, heights + _LIFT + rises * (to_end / _EASING).clip(0.0, 1.0))
    return [
        Footway.along(
            straightened(rows[first:last], grid.scale, on_seam[first:last]),
            halves[owners[first]],
            grid.scale,
            False,
        )._replace(footing=_FOOTING + 2 * float(rises[first:last].max()))
        for first, last in pairwise(starts)
        if is_free[first] and last - first > 1
    ]


def _lefts(points: Floats, owners: Ints) -> Floats:
    """Unit vectors to the left at the points of several lines."""
    pieces = np.diff(points, axis=0) * (np.diff(owners) == 0)[:, None]
    return leftward(unit(np.pad(pieces, ((1, 0), (0, 0))) + np.pad(pieces, ((0, 1), (0, 0)))))


def _land_across_seams(
    grid: TileGrid, points: Floats, relief: Relief, land_at: Callable[[Floats], tuple[Ints, Floats]]
) -> tuple[Ints, Floats, Bools]:
    """Surfaces and heights, and which points lie by an edge of the tile.

    A tile has no triangles of its neighbour's, so there they follow from the edge and the relief alone.
    """
    surfaces, heights = land_at(points)
    cells = grid.to_cells(points)
    offsets = cells - np.where(cells < CELLS / 2, 0, CELLS)
    across = np.arange(len(points)), np.abs(offsets).argmin(axis=1)
    metres = np.abs(offsets[across]) * grid.cell * grid.scale
    cells[across] -= offsets[across]
    if (is_near := metres < 2 * _SEAM).any():
        feet = grid.from_cells(cells[is_near])
        kinds, on_edge = land_at(feet)
        shared = on_edge + relief.land(points[is_near]) - relief.land(feet)
        heights[is_near] = shared + (heights[is_near] - shared) * smoothstep(
            _SEAM, 2 * _SEAM, metres[is_near]
        )
        surfaces[is_near] = np.where(metres[is_near] < _SEAM, kinds, surfaces[is_near])
    return surfaces, heights, metres < _SEAM
