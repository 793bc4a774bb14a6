"""Ferries in a sheet. Each segment of a crossing is an arm, and a landing joins the nearest junction."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise, product

import mercantile
import numpy as np
import shapely

from earth_view.tiles.routing.sheets import Draft, Edge, Edges, SheetTurn, ground_lengths, tiles_in
from terrain.arrays import Floats, lengths
from terrain.geodesy.mercator import TileGrid, around, ground_scale
from terrain.roads.access import one_way
from terrain.sources.osm.features import Feature

# No timetable is known, so each crossing is taken to begin with so many seconds of waiting and boarding.
BOARDING = 600.0
# In m/s: a ferry whose duration is not mapped, the range that is believed, and on the way to the ramp.
_USUAL_SPEED, _SLOWEST, _FASTEST, _ON_THE_RAMP = 5.5, 0.3, 20.0, 2.0
# In metres: how far a crossing may end from its road, and a stop on the way lie from one.
LANDING_REACH, _STOP_REACH = 100.0, 0.5
# In map units: how far apart two vector tiles may have the halves of one line.
_EDGE_SLACK = 30.0
_DURATION = re.compile(r"(?:(\d{1,3}):)?(\d{1,4})(?::\d\d)?")
_PERIOD = re.compile(r"PT(?:(\d{1,3})H)?(?:(\d{1,4})M)?")

_Point = tuple[float, float]


def with_ferries(
    tile: mercantile.Tile,
    ferries: Iterable[Feature],
    draft: Callable[[mercantile.Tile], Draft],
    reach: float = LANDING_REACH,
) -> Draft:
    """Return a tile's draft with ferries added. A landing near its edge needs its neighbour's as well."""
    edges, turns = draft(tile)
    grid = TileGrid(tile)
    near = shapely.box(*grid.padded(reach / grid.scale + _EDGE_SLACK))
    crossings: Edges = {}
    ends: set[_Point] = set()
    for ferry in ferries:
        crossings |= _segments(ferry, near)
        ends |= {(x, y) for x, y in shapely.get_coordinates(ferry.shape)[[0, -1]].tolist()}
    arriving, leaving = _by_end(crossings, -1), _by_end(crossings, 0)
    stops = sorted(point for point in {*arriving, *leaving} if shapely.intersects_xy(near, *point))
    reaches = {point: reach if point in ends else _STOP_REACH for point in stops}
    land = dict(edges)
    needed = {x for point in stops for x in tiles_in(around(np.array(point), reaches[point]), tile.z)}
    for other in sorted(needed - {tile}):
        land |= draft(other)[0]
    entering, exiting = (_by_end(land, -1), _by_end(land, 0)) if stops else ({}, {})
    junctions = np.reshape(sorted({*entering, *exiting}), (-1, 2))
    for point in stops:
        gaps = lengths(junctions - point) * ground_scale(point[1])
        if is_landing := bool(len(gaps) and gaps.min() <= reaches[point]):
            (x, y), ramp = junctions[gaps.argmin()].tolist(), float(gaps.min()) / _ON_THE_RAMP
            boarding = product(entering.get((x, y), ()), leaving.get(point, ()))
            turns += [SheetTurn(a, b, 0.0, BOARDING + ramp) for a, b in boarding]
            turns += [
                SheetTurn(a, b, 0.0, ramp)
                for a, b in product(arriving.get(point, ()), exiting.get((x, y), ()))
            ]
            edges |= {name: land[name] for name in (*entering.get((x, y), ()), *exiting.get((x, y), ()))}
        is_cut = point in ends and not is_landing
        halves = [x for x in ends if x != point and math.dist(x, point) < _EDGE_SLACK] if is_cut else []
        onward = [name for each in (point, *halves) for name in leaving.get(each, ())]
        for a, b in product(arriving.get(point, ()), onward):
            if not np.array_equal(crossings[a].points, crossings[b].points[::-1]):
                is_change = is_landing and crossings[a].way != crossings[b].way
                turns.append(SheetTurn(a, b, 0.0, BOARDING * is_change))
    return edges | crossings, turns


def _segments(ferry: Feature, near: shapely.Polygon) -> Edges:
    points, direction = shapely.get_coordinates(ferry.shape), one_way(ferry.tags)
    speed, tags = _speed(ferry, points), {**ferry.tags, "route": "ferry"}
    lines = [
        line for line, way in ((points, "forward"), (points[::-1], "backward")) if direction in (None, way)
    ]
    pairs = (np.array(pair) for line in lines for pair in pairwise(line))
    return {
        "ferry/{}/{:.2f},{:.2f}/{:.2f},{:.2f}".format(ferry.id, *pair.ravel()): Edge(
            pair, ferry.id, tags, speed
        )
        for pair in pairs
        if near.intersects(shapely.linestrings(pair))
    }


def _speed(ferry: Feature, points: Floats) -> float:
    text = ferry.tags.get("duration", "").strip()
    found = _DURATION.fullmatch(text) or _PERIOD.fullmatch(text)
    seconds = 3600 * int(found[1] or 0) + 60 * int(found[2] or 0) if found else 0
    speed = float(ground_lengths(points).sum()) / seconds if seconds else 0.0
    return speed if _SLOWEST <= speed <= _FASTEST else _USUAL_SPEED


def _by_end(edges: Edges, end: int) -> dict[_Point, list[str]]:
    found = defaultdict(list)
    for name, edge in edges.items():
        if not edge.base or end == -1:
            found[float(edge.points[end, 0]), float(edge.points[end, 1])].append(name)
    return dict(found)
