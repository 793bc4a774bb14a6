"""Cable cars, gondolas, chair lifts and drag lifts: their pylons, cables and what hangs from those."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, distances_along
from terrain.landmarks.assembly import GLASS, RED, STEEL, Assembly, Colour, Footing, Movement, revolved
from terrain.landmarks.siting import Siting
from terrain.landmarks.spans import (
    SHORTEST_SPAN,
    half_span,
    planned_ends,
    probe_shares,
    sag_of,
    span_metres,
    support_headings,
)
from terrain.landmarks.towers import FOUNDATION, add_lattice
from terrain.scenery.parts import Part, coloured, merge
from terrain.scenery.props import cuboid, placed, tube
from terrain.sources.osm.features import Feature


class _Lift(NamedTuple):
    """In metres and seconds."""

    pylon: float
    half_gauge: float
    longest_span: float
    spacing: float
    """Between its carriers."""
    period: float
    """In which a carrier takes the place of the next. A power of two, as the span of the page's clock is."""
    drop: float
    """From the cable to the foot of a carrier."""
    clearance: float
    """From there to the ground, at least."""


_DRAG = _Lift(7.0, 1.3, 110.0, 22.0, 8.0, 4.5, 0.3)
_CHAIR = _Lift(11.0, 2.4, 160.0, 22.0, 8.0, 3.2, 2.0)
_GONDOLA = _Lift(17.0, 2.8, 280.0, 72.0, 16.0, 4.2, 4.0)
_TRAMWAY = _Lift(28.0, 4.0, math.inf, 40.0, 0.0, 6.0, 8.0)
_LIFTS = {"cable_car": _TRAMWAY, "gondola": _GONDOLA, "mixed_lift": _GONDOLA, "chair_lift": _CHAIR}
# A cable sags by this share of its span.
_SAG = 0.02
# The metres of a carrier over the ground in a station.
_PLATFORM = 0.5
# For each metre from a station a carrier has to gain the first on the ground, and a pylon may the second.
_LEAST_CLIMB, _MOST_CLIMB = 0.05, 0.2
_CABLE, _SEAT = (44, 46, 50), (38, 62, 120)


def add_lift(assembly: Assembly, siting: Siting, line: Feature) -> None:
    lift = _LIFTS.get(line.tags["aerialway"], _DRAG)
    points, heights, is_cut = _supports(siting, line, lift)
    headings, along = support_headings(points), distances_along(points)
    for i in np.flatnonzero(siting.is_near(points)).tolist():
        standing = (
            None if is_cut[i] else _add_pylon(assembly, siting, points[i], headings[i], lift, heights[i])
        )
        at = standing or siting.exactly(points[i], headings[i])
        for j in (j for j in (i - 1, i + 1) if 0 <= j < len(points) and at.is_own):
            # Seen from this support, the cable on the right leads away.
            first, last, own = (
                np.array([(side * lift.half_gauge, 0.0, heights[k]) for side in (way, -way)])
                for k, way in ((i, 1), (j, 1), (i, j - i))
            )
            start, end = planned_ends(siting, points[[i, j]], (first, last))
            if np.isfinite([start, end]).all():
                sag = sag_of(siting, start.mean(axis=0), end.mean(axis=0), _SAG, lift.drop + lift.clearance)
                pieces = max(round(abs(along[j] - along[i]) * assembly.scale / 2 / lift.spacing), 1)
                cables = half_span(start if is_cut[i] else at.to_map(own), start, end, sag, pieces)
                assembly.string(cables, 0.035, _CABLE)
                shares = np.linspace(along[i], (along[i] + along[j]) / 2, pieces + 1) / along[-1]
                _add_carriers(assembly, lift, cables, shares if j > i else 1 - shares)


def _supports(siting: Siting, line: Feature, lift: _Lift) -> tuple[Floats, Floats, Bools]:
    """Their points and heights, and which are only where a vector tile has cut the line.

    The line's vertices are its pylons. Vector tiles leave those out, and so do many mappers.
    """
    mapped, tile = shapely.get_coordinates(line.shape), shapely.box(*siting.grid.padded(siting.grid.cell))
    if line.clip or len(mapped) == 2:
        longest = min(lift.longest_span / siting.grid.scale, line.shape.length + 1)
        mapped = shapely.get_coordinates(line.shape.segmentize(longest))
    is_cut = np.zeros(2, bool)
    if line.clip:
        is_cut = (np.abs(np.tile(mapped[[0, -1]], 2) - line.clip) < siting.grid.cell / 100).any(axis=1)
    heights = np.full(len(mapped), lift.pylon)
    heights[[0, -1]] = np.where(is_cut, lift.pylon, lift.drop + _PLATFORM)
    rows = [np.append(mapped[0], heights[0])]
    for start, end in pairwise(np.column_stack([mapped, heights])):
        is_near = shapely.linestrings([start[:2], end[:2]]).intersects(tile)
        rows += [*(_over_ridges(siting, start, end, lift) if is_near else ()), end]
    supports = np.array(rows)
    return (
        supports[:, :2],
        supports[:, 2],
        np.concatenate([is_cut[:1], np.zeros(len(rows) - 2, bool), is_cut[1:]]),
    )


def _over_ridges(siting: Siting, start: Floats, end: Floats, lift: _Lift) -> list[Floats]:
    """The pylons that keep carriers off the ground between two supports, as rows of x, y and height."""
    if (metres := span_metres(start, end)) < 2 * SHORTEST_SPAN:
        return []
    shares = probe_shares(metres, SHORTEST_SPAN / metres)
    spots = start[:2] + np.array([0.0, *shares, 1.0])[:, None] * (end - start)[:2]
    ground = siting.terrain(spots)
    cable = ground[0] + start[2] + shares * (ground[-1] + end[2] - ground[0] - start[2])
    heights, apart = np.array([[start[2]], [end[2]]]), np.array([shares, 1 - shares]) * metres
    needed = np.minimum((heights + _LEAST_CLIMB * apart).min(axis=0), lift.drop + lift.clearance)
    lack = np.nan_to_num(ground[1:-1] + needed - cable)
    if lack[worst := lack.argmax()] <= 0:
        return []
    pylon = np.append(spots[1 + worst], min((heights + _MOST_CLIMB * apart)[:, worst].min(), lift.pylon))
    return [*_over_ridges(siting, start, pylon, lift), pylon, *_over_ridges(siting, pylon, end, lift)]


def _add_pylon(
    assembly: Assembly, siting: Siting, point: Floats, heading: float, lift: _Lift, height: float
) -> Footing | None:
    """None where it has no room, or where the cable ends in a station."""
    is_lattice = lift is _TRAMWAY and height > lift.drop + _PLATFORM
    radius = 0.12 * height if is_lattice else 0.15 + 0.1 * lift.half_gauge
    if siting.is_in_building(point) or not (at := siting.stand(point, radius, heading)):
        return None
    if is_lattice:
        add_lattice(assembly, at, [(0.0, 0.7 * radius), (height, 0.8)])
    else:
        assembly.draw(at, revolved([(radius, -FOUNDATION), (0.7 * radius, height + 0.3)], 6), STEEL)
        assembly.column(at, radius, -FOUNDATION, height)
    reach = lift.half_gauge
    assembly.box(at, (-reach - 0.1, -0.18, height + 0.15), (reach + 0.1, 0.18, height + 0.5), STEEL)
    for x in (-reach, reach):
        assembly.draw(at, cuboid((x - 0.08, -1.2, height - 0.1), (x + 0.08, 1.2, height + 0.2)), _CABLE)
    return at


def _add_carriers(assembly: Assembly, lift: _Lift, cables: Floats, shares: Floats) -> None:
    """One for each piece of cable. The page shows a tramway's only on the piece that it has got to."""
    model, heading = _carrier(lift), math.atan2(*(cables[0, -1] - cables[0, 0])[:2])
    for cable, turn, reached in ((cables[0], 0.0, shares), (cables[1, ::-1], math.pi, 1 - shares[::-1])):
        carriers = placed(model, cable[:-1], heading + turn, assembly.scale)
        steps, stretches = (
            np.repeat(x, len(model.corners), axis=0)[:, None]
            for x in (np.diff(cable, axis=0), np.column_stack([reached[:-1], reached[1:]]))
        )
        if lift is _TRAMWAY:
            assembly.move(carriers, steps, Movement.SHUTTLE, stretches)
        else:
            assembly.move(carriers, steps, Movement.LOOP, (lift.period, 0.0))


def _carrier(lift: _Lift) -> Part:
    """It hangs from the origin."""
    floor = -lift.drop
    boxes: list[tuple[tuple[float, ...], tuple[float, ...], Colour]]
    if lift is _DRAG:
        boxes = [((-0.55, -0.04, floor), (0.55, 0.04, floor + 0.08), RED)]
    elif lift is _CHAIR:
        boxes = [
            ((-1.0, 0.0, floor), (1.0, 0.55, floor + 0.1), _SEAT),
            ((-1.0, -0.08, floor), (1.0, 0.0, floor + 0.65), _SEAT),
        ]
    else:
        x, y = (1.4, 2.2) if lift is _TRAMWAY else (0.95, 0.95)
        bands = ((0.0, 0.95, RED), (0.95, 1.95, GLASS), (1.95, 2.2, RED))
        boxes = [((-x, -y, floor + low), (x, y, floor + high), colour) for low, high, colour in bands]
    hanger = coloured(tube((0, 0, 0), (0, 0, boxes[-1][1][2]), 0.02 * lift.drop, 3), STEEL)
    return merge([hanger, *(coloured(cuboid(low, high), colour) for low, high, colour in boxes)])
