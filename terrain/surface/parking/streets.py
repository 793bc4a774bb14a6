"""Stalls along the sides of a street, laid out from its whole way."""

from collections.abc import Iterator

import shapely

from terrain.arrays import Floats, leftward, lengths, unit
from terrain.roads.joints import Joints
from terrain.roads.kerbside import Side, parking_beside, parking_width
from terrain.roads.road import SHOULDER, Road
from terrain.surface.parking.stalls import CAR_LENGTH, PATTERNS, Stalls, spaced
from terrain.surface.parking.traffic import junctions, moving_lanes

# In metres: from the nearest lane, from the edge of a road that joins, and from the end of a way, where
# the lanes may shift.
_LANE_GAP = 0.2
_JUNCTION_GAP = 8.0
_END_GAP = 2.5
_SIDES: dict[Side, int] = {"left": 1, "right": -1}


def street_stalls(road: Road, joints: Joints) -> Stalls:
    stalls = Stalls.joined(_rows(road))
    for vertex in junctions(road, joints) if stalls.total else ():
        widest = max(other.half_width for other, _ in joints.others_at(road, vertex))
        metres = lengths(stalls.middles - road.points[vertex]) * road.scale
        stalls = stalls.only(metres > widest + _JUNCTION_GAP + CAR_LENGTH / 2)
    return stalls


def traffic_sense(road: Road, sign: int) -> int:
    """1 if the traffic on a road's left (`sign` 1) or right (-1) runs along its way, else -1."""
    lanes = [lane for lane in moving_lanes(road)[::sign] if lane.use != "bus"]
    if not lanes or lanes[0].direction == "both":
        return sign if road.keep_left else -sign
    return 1 if lanes[0].direction == "forward" else -1


def _rows(road: Road) -> Iterator[Stalls]:
    for side, sign in _SIDES.items():
        if road.section.lanes and (orientation := parking_beside(road.feature.tags, side)):
            pattern = PATTERNS[orientation]
            inner = road.section.width / 2 - (parking_width(road.feature.tags, side) or -SHOULDER)
            line = shapely.linestrings(
                road.offset(road.points, sign * (inner + _LANE_GAP + pattern.depth / 2))
            )
            chainage = _END_GAP + spaced(line.length * road.scale - 2 * _END_GAP, pattern.pitch)
            back, front = (
                _along(line, (chainage + step) / road.scale)
                for step in (-pattern.pitch / 2, pattern.pitch / 2)
            )
            ahead = unit(front - back)
            middles = _along(line, chainage / road.scale)
            yield Stalls.in_row(middles, ahead * traffic_sense(road, sign), leftward(ahead) * sign, pattern)


def _along(line: shapely.LineString, distances: Floats) -> Floats:
    points: Floats = shapely.get_coordinates(shapely.line_interpolate_point(line, distances))
    return points
