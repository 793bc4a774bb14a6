"""Areas out of outlines that are open, or that cross themselves."""

from collections.abc import Sequence

import shapely

from terrain.arrays import Floats, Geometry, lengths
from terrain.shapes import area_of

# A wider gap, as a share of the outline's length, is no slip: closing it would invent land or water.
_WIDEST_GAP = 0.35


def repair_area(outer: Sequence[Floats], inner: Sequence[Floats] = ()) -> Geometry:
    """What the outer lines enclose once joined and closed, less what the inner ones do. It may be empty."""
    return area_of(_enclosed(outer).difference(_enclosed(inner)))


def _enclosed(lines: Sequence[Floats]) -> Geometry:
    pieces = [shapely.linestrings(line) for line in lines if len(line) >= 2]
    areas = []
    for chain in shapely.get_parts(shapely.line_merge(shapely.MultiLineString(pieces))):
        points = shapely.get_coordinates(chain)
        if (
            len(points) >= 3 + chain.is_closed
            and lengths(points[-1] - points[0]) <= _WIDEST_GAP * chain.length
        ):
            areas.append(area_of(shapely.make_valid(shapely.Polygon(points))))
    return area_of(shapely.union_all(areas))
