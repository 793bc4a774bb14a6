"""Pylons and poles, and the conductors between them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats
from terrain.landmarks.assembly import STEEL, Assembly, Footing, revolved
from terrain.landmarks.siting import Siting
from terrain.landmarks.sizes import height_of, sort_of
from terrain.landmarks.spans import half_span, planned_ends, sag_of, support_headings
from terrain.landmarks.towers import FOUNDATION, add_lattice
from terrain.layout import PHYSICS_ZOOM
from terrain.scenery.props import cuboid
from terrain.sources.osm.features import Feature, Tags, is_in_the_open
from terrain.sources.osm.measures import parse_count

# Poles and conductors show from this zoom on, and pylons from the next.
LINE_ZOOM, PYLON_ZOOM = PHYSICS_ZOOM - 1, PHYSICS_ZOOM - 3
# A pylon's metres by the volts of its line. From the last figure on, a line has two circuits.
_PYLON_HEIGHTS, _TWO_CIRCUITS = {20e3: 14.0, 110e3: 26.0, 220e3: 36.0, 400e3: 48.0}, 100e3
# In its height: half a pylon's width at the ground and the waist, each arm's reach and level, an insulator.
_BASE, _WAIST, _ARMS, _INSULATOR = 0.11, 0.03, ((0.17, 0.64), (0.21, 0.77), (0.15, 0.9)), 0.05
_POLE_RADIUS, _CROSSARM = 0.16, 1.1
# A conductor sags by this share of its span, but keeps so many metres over the ground.
_SAG, _CLEARANCE = 0.03, 6.0
_WOOD, _CONDUCTOR = (96, 76, 58), (62, 64, 68)

_Spot = tuple[float, float]


class _Support(NamedTuple):
    is_pylon: bool
    height: float

    def hangers(self, count: int) -> Floats:
        """Where three or seven conductors hang on its model. The last one is in the middle."""
        if not self.is_pylon:
            across = np.linspace(0.1, _CROSSARM - 0.1, count // 2 + 1)[1:]
            return np.array([(x, 0.0, self.height) for x in (*-across, *across, 0.0)])
        arms = [
            (side * reach, 0.0, level - _INSULATOR)
            for side in (-1, 1)
            for reach, level in _ARMS[: count // 2]
        ]
        return np.asarray(np.multiply([*arms, (0.0, 0.0, 1.0)], self.height))


def add_power(assembly: Assembly, siting: Siting, lines: Sequence[Feature], nodes: Sequence[Feature]) -> None:
    """Every vertex of a line has a support. `nodes` include the far ends of the spans that leave."""
    tags = {x.shape.coords[0]: x.tags for x in nodes if sort_of(x.tags) in ("pylon", "pole")}
    standing: dict[_Spot, tuple[_Support, Footing]] = {}
    for line in (line for line in lines if is_in_the_open(line.tags)):
        points, volts = shapely.get_coordinates(line.shape), _volts(line.tags)
        count, headings = 7 if volts >= _TWO_CIRCUITS else 3, support_headings(points)
        for i in np.flatnonzero(siting.is_near(points)).tolist():
            spots: list[_Spot] = [(x, y) for x, y in points[max(i - 1, 0) : i + 2].tolist()]
            supports = {spot: _support(tags.get(spot), volts) for spot in spots}
            if (here := spots[min(i, 1)]) not in standing:
                standing[here] = (
                    supports[here],
                    _raise(assembly, siting, here, supports[here], headings[i], count),
                )
            if standing[here][1].is_own and siting.grid.tile.z >= LINE_ZOOM:
                for there in (spot for spot in spots if spot != here):
                    _string(assembly, siting, standing[here], {x: supports[x] for x in (here, there)}, count)
    for spot, own in tags.items():
        if spot not in standing and siting.is_near(np.array(spot)):
            _raise(assembly, siting, spot, _support(own, _TWO_CIRCUITS), 0.0, 7)


def _volts(tags: Tags) -> float:
    usual = _TWO_CIRCUITS if tags["power"] == "line" else 0.0
    return parse_count(tags.get("voltage"), 100, 999_999) or usual


def _support(tags: Tags | None, volts: float) -> _Support:
    tags = tags or {"power": "tower" if volts >= _TWO_CIRCUITS else "pole"}
    if tags["power"] == "pole":
        return _Support(False, height_of(tags))
    return _Support(True, height_of(tags, float(np.interp(volts, *np.transpose([*_PYLON_HEIGHTS.items()])))))


def _raise(
    assembly: Assembly, siting: Siting, spot: _Spot, support: _Support, heading: float, count: int
) -> Footing:
    """Where its conductors hang from, even if it has no room to stand, as in a building."""
    point, height = np.array(spot), support.height
    if not (support.is_pylon or siting.grid.tile.z >= LINE_ZOOM):
        return siting.exactly(point, heading)
    if support.is_pylon and (at := siting.stand(point, math.sqrt(2) * _BASE * height, heading)):
        add_lattice(assembly, at, [(0.0, _BASE * height), (0.6 * height, _WAIST * height), (height, 0.1)])
        _add_arms(assembly, at, support, count)
    elif at := siting.stand(point, radius := _POLE_RADIUS * (1 + 2 * support.is_pylon), heading):
        # A pylon that has too little room for its legs is a steel tube.
        shaft = revolved([(radius, -FOUNDATION), (0.65 * radius, height)], 5)
        assembly.draw(at, shaft, STEEL if support.is_pylon else _WOOD)
        assembly.block(at, (-radius, -radius, -FOUNDATION), (radius, radius, height))
        _add_arms(assembly, at, support, count)
    return at or siting.exactly(point, heading)


def _add_arms(assembly: Assembly, at: Footing, support: _Support, count: int) -> None:
    if not support.is_pylon:
        low, high = (-_CROSSARM, -0.06, support.height - 0.2), (_CROSSARM, 0.06, support.height - 0.05)
        assembly.draw(at, cuboid(low, high), _WOOD)
        return
    for reach, level in _ARMS[: count // 2]:
        roots = [(-_WAIST / 2, level), (_WAIST / 2, level), (0.0, level + 0.06)]
        members = [[(0, y, z), (x, 0, level)] for x in (-reach, reach) for y, z in roots]
        members += [[(x, 0, level), (x, 0, level - _INSULATOR)] for x in (-reach, reach)]
        assembly.struts(at, np.multiply(members, support.height), 0.08, STEEL)
        low, high = (-reach, -_WAIST / 2, level), (reach, _WAIST / 2, level + 0.03)
        assembly.block(at, np.multiply(low, support.height), np.multiply(high, support.height))


def _string(
    assembly: Assembly, siting: Siting, own: tuple[_Support, Footing], ends: dict[_Spot, _Support], count: int
) -> None:
    """Half of the span from the first of two supports."""
    (support, at), points = own, np.array(list(ends))
    near, far = (each.hangers(count) for each in ends.values())
    start, end = planned_ends(siting, points, (near, far))
    is_reversed = math.cos(math.atan2(*(points[1] - points[0])) - at.heading) < 0
    hung = at.to_map(support.hangers(count) * (-1 if is_reversed else 1, 1, 1))
    if np.isfinite([start, end]).all():
        lowest = [0, count // 2]
        sag = sag_of(siting, start[lowest].mean(axis=0), end[lowest].mean(axis=0), _SAG, _CLEARANCE)
        pieces = (6 if support.is_pylon else 3) if siting.grid.is_finest else 2
        assembly.string(half_span(hung, start, end, sag, pieces), 0.03 if count > 3 else 0.014, _CONDUCTOR)
