"""Paint across the road: stop lines, give-way lines and crossings."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from terrain.arrays import Floats, leftward, quads, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.profiles import Profile
from terrain.roads.rules.lines import CROSSING_WIDTH, Crosswalk, StopLine
from terrain.roads.rules.rules import TileRules, height_of
from terrain.roads.rules.streets import RoadPoint
from terrain.sampling.stop_lines import GIVE_WAY
from terrain.scenery.markings import laid
from terrain.scenery.parts import PAINT, Part, merge

# In metres: a stop line's breadth and its pieces' length, a stripe's breadth, and a tooth's base and length.
_STOP_LINE, _PIECE, _STRIPE, _TOOTH = 0.45, 1.6, 0.5, (0.5, 0.7)
# The dots on both sides of a crossing that has no stripes.
_DOT = 0.4, 0.15
_YELLOW, _YELLOW_CROSSINGS = (236, 196, 44), {"CH", "LI"}
# These countries mark where to give way with dashes, and the others with teeth.
_DASHES = {"GB", "IE", "FR", "MC", "DE", "ES", "AU", "NZ"}


def junction_paint_part(
    grid: TileGrid, rules: TileRules, profiles: Sequence[Profile], heights: Callable[[Floats, Floats], Floats]
) -> Part:
    """Each triangle is drawn by the tile that holds its middle."""
    by_road, pieces = {x.road.key: x for x in profiles}, defaultdict(list)
    for at, shapes, colour in _paint(rules):
        if at.road.is_paved and not math.isnan(height := height_of(at, by_road)):
            ahead = np.array([math.sin(at.heading), math.cos(at.heading)]) / at.road.scale
            points = at.point + shapes @ np.array([-leftward(ahead), ahead])
            pieces[colour].append(with_heights(points, height)[grid.holds(points.mean(axis=1))])
    triangles = {colour: np.concatenate(own) for colour, own in pieces.items()}
    return merge([laid(own, colour, heights) for colour, own in triangles.items() if len(own)])


def _paint(rules: TileRules) -> Iterator[tuple[RoadPoint, Floats, tuple[int, int, int]]]:
    """Triangles in metres to the right of a point and ahead of it."""
    for line in rules.lines:
        yield line.at, _line(line), PAINT
    for crossing in rules.crossings:
        is_yellow = crossing.at.road.country.code[:2] in _YELLOW_CROSSINGS
        yield crossing.at, _crossing(crossing), _YELLOW if is_yellow else PAINT


def _line(line: StopLine) -> Floats:
    offset, half = line.span
    middle = -offset * line.at.step
    if line.rule != GIVE_WAY:
        count = math.ceil(2 * half / _PIECE)
        return _bars(middle + _spaced(count, 2 * half / count), 2 * half / count, 0.0, _STOP_LINE)
    base, length = _TOOTH
    if line.at.road.country.code[:2] in _DASHES:
        return _bars(middle + _spaced(int(half / base + 0.5), 2 * base), base, 0.0, _STOP_LINE)
    tooth = np.array([(base / 2, length), (-base / 2, length), (0.0, 0.0)])
    middles = middle + _spaced(int(2 * half / length), length)
    return np.asarray(tooth + middles[:, None, None] * (1.0, 0.0))


def _crossing(crossing: Crosswalk) -> Floats:
    width, half = crossing.at.road.section.width, CROSSING_WIDTH / 2
    if crossing.paint == "stripes":
        return _bars(_spaced(int(width / (2 * _STRIPE) + 0.4), 2 * _STRIPE), _STRIPE, -half, half)
    length, breadth = _DOT
    middles = _spaced(int(width / (1.5 * length)), 1.5 * length)
    return np.concatenate([_bars(middles, length, at, at + breadth) for at in (-half, half - breadth)])


def _spaced(count: int, pitch: float) -> Floats:
    return (np.arange(count) - (count - 1) / 2) * pitch


def _bars(middles: Floats, width: float, near: float, far: float) -> Floats:
    corners = (-width / 2, near), (width / 2, near), (width / 2, far), (-width / 2, far)
    return quads(*(np.column_stack([middles + x, np.full(len(middles), y)]) for x, y in corners))
