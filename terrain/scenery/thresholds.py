"""The paint at a runway's ends, after ICAO Annex 14: keys, number, aiming point and touchdown zone."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, quads, with_heights
from terrain.geodesy.mercator import TileGrid, around, true_heading
from terrain.roads.profiles import Profile
from terrain.roads.road import Road
from terrain.scenery.markings import laid
from terrain.scenery.parts import PAINT, Part

# Metres from the threshold, back and front, and right of the middle, left and right.
_Patch = tuple[float, float, float, float]

_PIECE = 3.0
_SHORTEST = 200.0
# The strokes of a figure 9 m tall and 3 m wide, and those that each digit has.
_STROKES: dict[str, _Patch] = {
    "t": (7.6, 9, 0, 3), "m": (3.8, 5.2, 0, 3), "b": (0, 1.4, 0, 3), "i": (0, 9, 1.1, 1.9),
    "L": (4.5, 9, 0, 0.8), "R": (4.5, 9, 2.2, 3), "l": (0, 4.5, 0, 0.8), "r": (0, 4.5, 2.2, 3),
}  # fmt: skip
_DIGITS = ("tbLRlr", "i", "tmbRl", "tmbRr", "mLRr", "tmbLr", "tmbLlr", "tRr", "tmbLRlr", "tmbLRr")


def threshold_part(
    grid: TileGrid,
    profiles: Sequence[Profile],
    roads_in: Callable[[Bounds], Sequence[Road]],
    heights: Callable[[Floats, Floats], Floats],
) -> Part:
    pieces: list[Floats] = [np.zeros((0, 3, 3))]
    for profile in profiles:
        road = profile.road
        if road.kind == "runway" and road.is_paved and road.stations.chainage[-1] > _SHORTEST:
            for end in (0, -1):
                if not runway_goes_on(road, road.points[end], roads_in):
                    pieces += _pieces(grid, profile, end)
    return laid(np.concatenate(pieces), PAINT, heights)


def runway_number(heading: float, ref: str) -> int:
    """That of a `ref` such as 08L/26R which is near a true heading, or else the heading's own."""
    tens = math.degrees(heading) / 10
    named = [
        int(x) for x in re.findall(r"\d+", ref) if int(x) <= 36 and abs((int(x) - tens + 18) % 36 - 18) < 4
    ]
    return named[0] if named else (round(tens) - 1) % 36 + 1


def runway_goes_on(road: Road, end: Floats, roads_in: Callable[[Bounds], Sequence[Road]]) -> bool:
    others = (
        other for other in roads_in(around(end, 1.0)) if other.kind == "runway" and other.key != road.key
    )
    return any(shapely.dwithin(other.line.boundary, shapely.Point(end), 1.0) for other in others)


def _pieces(grid: TileGrid, profile: Profile, end: int) -> Iterator[Floats]:
    road, sign = profile.road, 1 + 2 * end
    length = road.stations.chainage[-1]
    heading = true_heading(road.points[end], sign * (road.points[-1] - road.points[0]))
    number = runway_number(heading, road.feature.tags.get("ref", ""))
    for back, front, left, right in _patches(length, road.section.width / 2, number):
        chainage = length * -end + sign * np.linspace(back, front, math.ceil((front - back) / _PIECE) + 1)
        a, b = (with_heights(road.beside(chainage, -sign * x), profile.at(chainage)) for x in (left, right))
        at = np.flatnonzero(grid.holds((a[:-1, :2] + b[1:, :2]) / 2))
        yield quads(a[at], b[at], b[at + 1], a[at + 1])


def _patches(length: float, edge: float, number: int) -> list[_Patch]:
    aim = 400.0 if length >= 2400 else 300.0 if length >= 1200 else 150.0
    right: list[_Patch] = [(6, 36, x, x + 1.7) for x in np.arange(1.8, edge - 2.8, 3.4).tolist()]
    if length > 3 * aim:
        right.append((aim, aim + 45, 0.4 * edge, 0.68 * edge))
        zone = np.arange(150, min(length / 2 - 150, 901), 150).tolist()
        right += [(x, x + 22.5, 0.4 * edge, 0.53 * edge) for x in zone if abs(x - aim) > 60]
    figures = [
        (48 + back, 48 + front, shift + a, shift + b)
        for digit, shift in zip(divmod(number, 10), (-4.0, 1.0), strict=True)
        for back, front, a, b in map(_STROKES.__getitem__, _DIGITS[digit])
    ]
    return [*right, *((back, front, -b, -a) for back, front, a, b in right), *figures]
