"""The layout of a car park: rows beside its mapped aisles, then rows with aisles of their own. In metres."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Geometry, cross, lattice, leftward, lengths, unit
from terrain.shapes import contains, edges_of, polygons_of, segments_of
from terrain.sources.osm.features import Tags
from terrain.surface.parking.site import SURROUNDINGS, ParkingSite, kerb_reach
from terrain.surface.parking.stalls import (
    BAY_LENGTH,
    BAY_WIDTH,
    CAR_LENGTH,
    CAR_WIDTH,
    PARALLEL,
    PATTERNS,
    PERPENDICULAR,
    Pattern,
    Stalls,
    spaced,
)
from terrain.surface.parking.streets import traffic_sense

_AISLE = 6.0
_MODULE = 2 * BAY_LENGTH + _AISLE
_AISLE_CLASSES = {"service", "living_street", "residential", "unclassified", "track"}
# A shorter piece of road is only an entrance.
_SHORTEST_AISLE = 9.0
# Aisles and outlines count as straight where they stray by less.
_STRAIGHTNESS = 0.5
_ALIGNED = math.cos(math.radians(15))
# Outlines are drawn tight, so a car may stand this far over one. A strip's may also move aside for traffic.
_OVERHANG, _STRIP_OVERHANG = 0.45, 1.3
_STRIP_SHIFTS = (0.0, 0.3, -0.3, 0.6, 0.9, 1.2)
# A car park that is narrower has no room for an aisle, and under the second none for cars at right angles.
_STRIP_WIDTH, _PARALLEL_WIDTH = 10.0, 4.0
# How many positions of the rows are tried across one module.
_TRIALS = 6
# The gap that a car can be driven through.
_PASSAGE = 2.6


def lot_stalls(site: ParkingSite, tags: Tags) -> Stalls:
    """In map units."""
    width = _width(site.outline)
    if width < _STRIP_WIDTH:
        usual = PARALLEL if width < _PARALLEL_WIDTH else PERPENDICULAR
        orientation = tags.get("orientation") or tags.get("parking:orientation", "")
        stalls = _strip(site, width, PATTERNS.get(orientation, usual))
    else:
        stalls = _yard(site)
    return stalls._replace(middles=site.origin + stalls.middles / site.scale)


def _width(outline: Geometry) -> float:
    """Of the rectangle with the same area and perimeter, which holds for a curved strip too."""
    half = outline.length / 2
    return float(half - math.sqrt(max(half**2 - 4 * outline.area, 0.0))) / 2


def _without(area: Geometry, *others: Geometry) -> Geometry:
    rest = area.difference(shapely.union_all(others))
    shapely.prepare(rest)
    return rest


def _fitting(stalls: Stalls, free: Geometry) -> Stalls:
    stalls = stalls.only(contains(free, stalls.middles))
    return stalls.only(shapely.contains(free, stalls.cars()))


def _taken(stalls: Stalls) -> Geometry:
    # A little over a bay's width, so that a row is one polygon.
    return shapely.union_all(stalls.cars(width=1.02 * BAY_WIDTH))


def _longest_first(starts: Floats, ends: Floats, least: float) -> Iterator[tuple[Floats, Floats, float]]:
    """The start, direction and length of segments."""
    spans = lengths(ends - starts)
    for i in np.argsort(-spans.round(2), kind="stable"):
        if spans[i] >= least:
            yield starts[i], (ends[i] - starts[i]) / spans[i], spans[i]


def _sides(outline: Geometry, least: float) -> Iterator[tuple[Floats, Floats, float]]:
    return _longest_first(*edges_of(np.array([outline.simplify(_STRAIGHTNESS)]))[:2], least)


def _strip(site: ParkingSite, width: float, pattern: Pattern) -> Stalls:
    """One row, in a piece for each side of the outline that adds to it."""
    room = site.outline.buffer(_STRIP_OVERHANG, join_style="mitre")
    through = [line.buffer(kerb_reach(road), 2) for road, line in site.roads if line.crosses(site.outline)]
    free = _without(room, site.traffic, site.obstacles, site.rivals, *through)
    rows = []
    for start, along, length in _sides(site.outline, pattern.pitch):
        inward = leftward(along)
        middles = start + np.outer(spaced(length + _OVERHANG, pattern.pitch) - _OVERHANG / 2, along)
        ahead, outward = _approach(site, start + along * length / 2 + inward * width / 2, along)
        # Cars stand at the back, and leave the rest of the width to drive in.
        middles += inward * width / 2 + outward * max(width - pattern.depth - _OVERHANG, 0.0) / 2
        trials = (Stalls.in_row(middles + outward * x, ahead, outward, pattern) for x in _STRIP_SHIFTS)
        row = max((_fitting(trial, free) for trial in trials), key=lambda row: row.total)
        if row.total:
            rows.append(row)
            # A second row would shut the first in.
            across = row._replace(noses=np.broadcast_to(along, row.noses.shape))
            free = _without(free, *across.cars(width=2 * _STRIP_WIDTH))
    return Stalls.joined(rows)


def _approach(site: ParkingSite, point: Floats, along: Floats) -> tuple[Floats, Floats]:
    """For a row that runs `along`: the way that the nearest road's traffic passes, and the way from it."""
    if not site.roads:
        return along, -leftward(along)
    spot = shapely.Point(point)

    def frame(line: Geometry) -> tuple[Floats, Floats]:
        at = line.project(spot)
        back, front = shapely.get_coordinates(line.interpolate([max(at - 1, 0), at + 1]))
        return unit(front - back), point - (back + front) / 2

    # A road that runs beside the row goes before one that passes its end.
    road, line = min(
        site.roads, key=lambda x: x[1].distance(spot) + 2 * SURROUNDINGS * abs(cross(frame(x[1])[0], along))
    )
    tangent, away = frame(line)
    sense = traffic_sense(road, 1 if cross(tangent, away) > 0 else -1)
    return along * math.copysign(1, sense * tangent @ along), leftward(along) * math.copysign(
        1, cross(along, away)
    )


def _yard(site: ParkingSite) -> Stalls:
    room = site.outline.buffer(_OVERHANG, join_style="mitre")
    free = _without(room, site.paving, site.traffic, site.obstacles, site.rivals)
    rows = []
    for trials in _aisle_rows(site, room):
        row = max((_fitting(trial, free) for trial in trials), key=lambda row: row.total)
        if row.total:
            rows.append(row)
            free = _without(free, _taken(row), shapely.union_all(row.exits()))
    mapped = Stalls.joined(rows)
    blocked = shapely.union_all([site.obstacles, _taken(mapped)])
    drivable = _without(room.union(site.paving), blocked, site.rivals)
    added = max(_own_rows(site, free, drivable), key=lambda rows: rows.total, default=Stalls.joined([]))
    return Stalls.joined([mapped, _with_way_out(added, site, blocked)])


def _aisle_rows(site: ParkingSite, room: Geometry) -> Iterator[list[Stalls]]:
    """The rows that each side of each straight piece of aisle might have. The main direction goes first."""
    limits = shapely.union_all([line for _, line in site.roads])
    pieces = [
        (kerb_reach(road), *piece)
        for road, line in site.roads
        if road.kind in _AISLE_CLASSES
        for piece in _longest_first(
            *segments_of(shapely.get_parts(line.simplify(_STRAIGHTNESS).intersection(room)))[:2],
            _SHORTEST_AISLE,
        )
    ]
    directions, spans = np.reshape([x[2] for x in pieces], (-1, 2)), np.array([x[3] for x in pieces])
    parallel = (np.abs(directions @ directions.T) > _ALIGNED) @ spans
    for number, sign in product(np.lexsort(-np.round([spans, parallel], 2)), (1, -1)):
        kerb, start, along, length = pieces[number]
        outward = leftward(along) * sign
        feet = start + np.outer(spaced(length, BAY_WIDTH), along)
        # The aisle narrows where that makes room for a row, or for two back to back.
        to_edge, to_road = (_distance_to(x, feet + outward * kerb, outward) for x in (room.boundary, limits))
        depth = min(to_edge + kerb, (to_road + kerb) / 2) - BAY_LENGTH
        setback = max(min(depth, _AISLE / 2), kerb + BAY_LENGTH - CAR_LENGTH)
        middles = feet + outward * (setback + BAY_LENGTH / 2)
        shifts = np.array([0, 1, -1]) * BAY_WIDTH / 3
        yield [Stalls.in_row(middles + along * x, along, outward, PERPENDICULAR) for x in shifts]


def _distance_to(lines: Geometry, starts: Floats, direction: Floats) -> float:
    """The lower quartile along some rays, up to a module."""
    rays = shapely.linestrings(np.stack([starts, starts + direction * _MODULE], axis=1))
    distances = shapely.distance(shapely.points(starts), shapely.intersection(rays, lines))
    return float(np.quantile(np.nan_to_num(distances, nan=_MODULE), 0.25))


def _own_rows(site: ParkingSite, free: Geometry, drivable: Geometry) -> Iterator[Stalls]:
    """Trial layouts along the longest side, in modules of a row, an aisle and a row."""
    for start, along, _ in list(_sides(site.outline, BAY_WIDTH))[:1]:
        inward = leftward(along)
        axes = np.array([along, inward])
        corners = (shapely.get_coordinates(site.outline) - start) @ axes.T
        (first, low), (last, high) = corners.min(axis=0), corners.max(axis=0)
        if high - low > _MODULE + BAY_LENGTH:
            # One aisle across the end that is nearer a road joins the others.
            ends = shapely.points(start + np.array([(x, (low + high) / 2) for x in (first, last)]) @ axes)
            to_first, to_last = shapely.distance(ends, site.paving)
            first, last = (first, last - _AISLE) if to_last < to_first else (first + _AISLE, last)
        steps = first + spaced(last - first, BAY_WIDTH)
        flush = [0.0, -BAY_LENGTH, high, high + BAY_LENGTH]
        for phase in (*flush, *np.arange(1, _TRIALS) * _MODULE / _TRIALS):
            backs = np.arange(low - (low - phase) % _MODULE, high + _MODULE, _MODULE)
            rows = Stalls.joined(
                Stalls.in_row(
                    start + lattice(steps, backs + sign * BAY_LENGTH / 2) @ axes,
                    along,
                    -sign * inward,
                    PERPENDICULAR,
                )
                for sign in (1, -1)
            )
            rows = _fitting(rows, free)
            yield _without_strays(rows.only(shapely.contains(drivable, rows.exits())))


def _without_strays(stalls: Stalls) -> Stalls:
    """One or two in a leftover corner would look abandoned, so only runs of three or more are kept."""
    tree, reach = cKDTree(stalls.middles), 1.1 * BAY_WIDTH
    is_inner = tree.query_ball_point(stalls.middles, reach, return_length=True) > 2
    return stalls.only(cKDTree(stalls.middles[is_inner]).query(stalls.middles)[0] < reach)


def _with_way_out(stalls: Stalls, site: ParkingSite, blocked: Geometry) -> Stalls:
    """Those whose aisle leads to a road or into the open."""
    if not stalls.total:
        return stalls
    around = site.outline.buffer(SURROUNDINGS / 2, 2)
    passable = around.difference(shapely.union_all([blocked, _taken(stalls)]).buffer(_PASSAGE / 2, 2))
    yards = polygons_of(passable)
    outside = shapely.union_all([site.paving, around.boundary.buffer(CAR_WIDTH / 2, 1)])
    open_yards = shapely.multipolygons(yards[shapely.intersects(yards, outside)])
    return stalls.only(shapely.intersects(open_yards, stalls.exits()))
