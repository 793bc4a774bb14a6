"""Routes by boat. A search by blocks finds which water leads there, and a fairway is laid across that."""

import heapq
import itertools
import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from cachetools import LRUCache

from earth_view.tiles.map_queries import Block, MapQueries, block_bounds, blocks_in
from earth_view.tiles.routing.fairway import Fairway
from earth_view.tiles.routing.heights import filled
from earth_view.tiles.routing.models import RoutePlan, RouteRequest
from earth_view.tiles.routing.plans import check_length, finished
from earth_view.tiles.routing.sheets import ground_lengths
from earth_view.tiles.routing.steps import Cue, arrival, departure, turning
from earth_view.tiles.routing.waters import HullSize, NavigableWater, navigable
from earth_view.tiles.store import TileBackend
from terrain.arrays import Floats, Geometry, cross
from terrain.errors import RefusedError
from terrain.geodesy.mercator import around, ground_scale, to_degrees
from terrain.shapes import polygons_of

# In metres: a point goes to water within the first. One on land may pass over a pond by the second.
REACH, _PASSING_OVER = 500.0, 200.0
# A metre over land counts as so many by water.
_OVER_LAND = 20.0
# The search leans toward its goal by this factor, since open water has many ways that are almost as short.
_GREED = 1.15
# How many pools one leg's search may take in.
_BUDGET = 4000
# A block's side is crossed in so many places.
_GATES = 3
_CACHED_BLOCKS = 4096
# Levels are looked at every so many metres. A greater step between two is a weir, a dam or a fall.
_LEVEL_SPACING, _HIGHEST_STEP = 10.0, 1.7
# The metres between the points of the line.
_SPACING = 50.0
# Shares of the top speed, by the shore and in open water.
_INSHORE_SPEED, _CRUISE = 0.3, 0.8
# A change of course is a step if it is of so many degrees, within this many turning radii.
_NOTABLE, _ONE_TURN = 25.0, 4.0
# In map units, for rounding.
_TOUCH = 0.01

_Pool = tuple[Block, int]


class _NoPassageError(Exception):
    """Its text says why."""


class _Trip(NamedTuple):
    hull: HullSize
    only_files: bool
    detour: float


class BoatRouter:
    """Threads may share it."""

    def __init__(self, backend: TileBackend) -> None:
        self._backend = backend
        self._kept: LRUCache[tuple[Block, HullSize, bool], NavigableWater] = LRUCache(_CACHED_BLOCKS)
        self._lock = threading.Lock()

    def route(self, request: RouteRequest, points: Floats, only_files: bool, detour: float) -> RoutePlan:
        figures = {
            name: getattr(request.spec, name) for name in HullSize._fields if hasattr(request.spec, name)
        }
        trip, legs, start, metres = _Trip(HullSize(**figures), only_files, detour), [], points[0], 0.0
        for number, goal in enumerate(points[1:]):
            try:
                line, *room = self._leg(trip, start, goal)
                (levels,) = self._backend.ask_each(_levels_along, [(line,)])
            except _NoPassageError as error:
                ends = (request.position(number + i) for i in (0, 1))
                raise RefusedError("no way by boat from {} to {}: {}".format(*ends, error)) from None
            legs.append(np.column_stack([line, levels * request.heights, *room]))
            start, metres = line[-1], metres + ground_lengths(line).sum()
            check_length(metres)
        return _plan(legs, trip.hull)

    def _waters(self, trip: _Trip, blocks: Iterable[Block]) -> dict[Block, NavigableWater]:
        keys = [(block, trip.hull, trip.only_files) for block in sorted(set(blocks))]
        with self._lock:
            found = {key: self._kept[key] for key in keys if key in self._kept}
        if missing := [key for key in keys if key not in found]:
            found |= zip(missing, self._backend.ask_each(navigable, missing), strict=True)
            with self._lock:
                self._kept.update(found)
        return {key[0]: found[key] for key in keys}

    def _leg(self, trip: _Trip, start: Floats, goal: Floats) -> tuple[Floats, Floats, Floats]:
        """Its points, and the openness of the water and the leeway at each."""
        scale, hull = ground_scale((start[1] + goal[1]) / 2), trip.hull
        blocks, ends = self._passage(trip, start, goal)
        near = ((x + east, y + south) for x, y in blocks for east in (-1, 0, 1) for south in (-1, 0, 1))
        water = shapely.union_all([x.open for x in self._waters(trip, near).values()])
        rooms = polygons_of(water.buffer(-hull.margin / scale, 2))
        gaps = shapely.distance(rooms[:, None], ends).max(axis=1)
        if not len(rooms) or gaps.min() > 2 * hull.margin / scale:
            raise _NoPassageError(_apart(hull))
        room = rooms[gaps.argmin()]
        first, last = (_nearest(room, end) for end in ends)
        if not room.intersects(shapely.points(goal)):
            last = _with_room_to_swing(room, last, hull, scale)
        fairway = Fairway(room, hull, scale)
        if (line := fairway.line(first, last)) is None:
            raise _NoPassageError(_apart(hull))
        if math.dist(first, last) > _TOUCH:
            line = shapely.get_coordinates(shapely.linestrings(line).segmentize(_SPACING / scale))
        return line, fairway.openness(line), fairway.leeway(line) * scale

    def _pools_near(self, trip: _Trip, point: Floats) -> dict[_Pool, Floats]:
        """Each with its point that is nearest."""
        spot, scale = shapely.points(point), ground_scale(point[1])
        for radius in (0.0, REACH):
            waters = self._waters(trip, blocks_in(around(point, radius)))
            pools = {(block, i): pool for block, own in waters.items() for i, pool in enumerate(own.pools)}
            gaps = {key: pool.distance(spot) * scale for key, pool in pools.items()}
            if (least := min(gaps.values(), default=math.inf)) <= radius:
                is_afloat = any(x.open.intersects(spot) for x in waters.values())
                reach = min(least + (0.0 if is_afloat else _PASSING_OVER), REACH)
                return {key: _nearest(pools[key], spot) for key, gap in gaps.items() if gap <= reach}
        longitude, latitude = to_degrees(point).tolist()
        raise _NoPassageError(
            f"no mapped water within {REACH:g} m of {latitude:.5f},{longitude:.5f} fits {_size(trip.hull)}"
        )

    def _passage(self, trip: _Trip, start: Floats, goal: Floats) -> tuple[set[Block], Geometry]:
        """The blocks that the way passes through, and the two points at which it starts and ends."""
        sources, goals = self._pools_near(trip, start), self._pools_near(trip, goal)
        longest = math.dist(start, goal) + (trip.detour + 4 * REACH) / ground_scale(start[1])
        order, before = itertools.count(), dict[_Pool, tuple[_Pool | None, Floats]]()
        # Each entry is a place where a block is entered. One without a block is the end of the way.
        queue: list[tuple[float, int, float, Block | None, Geometry, _Pool | None]] = []

        def push(cost: float, block: Block | None, gate: Geometry, pool: _Pool | None) -> None:
            left = gate.distance(shapely.points(goal))
            if left + gate.distance(shapely.points(start)) <= longest:
                heapq.heappush(queue, (cost + _GREED * left, next(order), cost, block, gate, pool))

        for (home, _), point in sources.items():
            push(_OVER_LAND * math.dist(point, start), home, shapely.points(point), None)
        while queue and len(before) < _BUDGET:
            _, _, cost, block, gate, previous = heapq.heappop(queue)
            if block is None:
                blocks, first = set(), start
                while previous:
                    blocks.add(previous[0])
                    previous, first = before[previous]
                return blocks, np.array([shapely.points(first), gate], object)
            entry = shapely.get_coordinates(gate).mean(axis=0)
            for number, shape in enumerate(self._waters(trip, [block])[block].pools):
                if (pool := (block, number)) not in before and shape.distance(gate) < _TOUCH:
                    before[pool] = previous, entry
                    if (end := goals.get(pool)) is not None:
                        rest = math.dist(entry, end) + _OVER_LAND * math.dist(end, goal)
                        push(cost + rest, None, shapely.points(end), pool)
                    for beyond, way_out in _gates(block, shape):
                        push(cost + math.dist(entry, way_out.centroid.coords[0]), beyond, way_out, pool)
        raise _NoPassageError(
            "the search gave up before it found one: add a point between them" if queue else _apart(trip.hull)
        )


def _gates(block: Block, pool: Geometry) -> Iterator[tuple[Block, Geometry]]:
    """The stretches of a block's sides that a pool lies against, each with the block beyond."""
    (x, y), (west, south, east, north) = block, block_bounds(block)
    sides = {
        (x - 1, y): [(west, south), (west, north)],
        (x + 1, y): [(east, south), (east, north)],
        (x, y - 1): [(west, north), (east, north)],
        (x, y + 1): [(west, south), (east, south)],
    }
    for beyond, (first, last) in sides.items():
        shares = shapely.linestrings(list(itertools.pairwise(np.linspace(first, last, _GATES + 1))))
        yield from (
            (beyond, part) for part in shapely.get_parts(pool.intersection(shares)) if part.length > 0
        )


def _nearest(shape: Geometry, point: Geometry) -> Floats:
    nearest: Floats = shapely.get_coordinates(shapely.shortest_line(shape, point))[0]
    return nearest


def _with_room_to_swing(room: Geometry, point: Floats, hull: HullSize, scale: float) -> Floats:
    """A goal on the shore becomes one at which the boat can lie at any heading, if there is such close by."""
    spot = shapely.points(point)
    wide = room.intersection(spot.buffer(3 * hull.length / scale)).buffer(-hull.length / 2 / scale, 2)
    return point if wide.is_empty else _nearest(wide, spot)


def _levels_along(queries: MapQueries, line: Floats) -> Floats:
    along = np.append(0.0, np.cumsum(ground_lengths(line)))
    steps = np.linspace(0, along[-1], math.ceil(along[-1] / _LEVEL_SPACING) + 2)
    points = np.column_stack([np.interp(steps, along, x) for x in line.T])
    levels = filled(queries.water_levels(points), steps)
    if (falls := np.abs(np.diff(levels))).max() > _HIGHEST_STEP:
        longitude, latitude = to_degrees(points[falls.argmax()]).tolist()
        raise _NoPassageError(
            f"the water's level changes by {falls.max():.1f} m at {latitude:.5f},{longitude:.5f},"
            " as at a dam, a lock or a fall"
        )
    return np.asarray(np.interp(along, steps, levels))


def _size(hull: HullSize) -> str:
    return f"a boat that is {hull.beam:g} m wide, draws {hull.draft:g} m and stands {hull.height:g} m high"


def _apart(hull: HullSize) -> str:
    return f"no water within reach joins them that is wide, deep and clear enough for {_size(hull)}"


def _plan(legs: list[Floats], hull: HullSize) -> RoutePlan:
    """Each leg has rows of map x, map y, level, openness and leeway."""
    rows = np.concatenate(legs)
    metres = np.append(0.0, ground_lengths(rows))
    speeds = hull.top_speed * (_INSHORE_SPEED + (_CRUISE - _INSHORE_SPEED) * rows[:, 3])
    distances, ends = np.cumsum(metres), (np.cumsum([len(leg) for leg in legs]) - 1).tolist()
    cues = [departure(math.atan2(*(rows[1, :2] - rows[0, :2])), "")]
    for number, (leg, last) in enumerate(zip(legs, ends, strict=True)):
        first = last + 1 - len(leg)
        cues += _course_changes(leg[:, :2], distances[first : last + 1], first, hull)
        cues.append(arrival(last, number, last == ends[-1], ""))
    plan = finished(rows[:, :2], rows[:, 2], distances, np.cumsum(metres / speeds), cues, ends, [], [])
    return replace(plan, leeway=rows[np.searchsorted(distances, plan.distances, "right") - 1, 4])


def _course_changes(points: Floats, distances: Floats, offset: int, hull: HullSize) -> Iterator[Cue]:
    steps = np.diff(points, axis=0)
    angles = np.degrees(np.arctan2(cross(steps[:-1], steps[1:]), (steps[:-1] * steps[1:]).sum(axis=1)))
    bends = np.flatnonzero(np.abs(angles) > 0.1)
    is_apart = np.diff(distances[bends + 1]) > _ONE_TURN * hull.turning_radius
    for own in np.split(bends, np.flatnonzero(is_apart | (np.diff(np.sign(angles[bends])) != 0)) + 1):
        if abs(angle := float(angles[own].sum())) > _NOTABLE:
            yield turning(offset + int(own[0]) + 1, angle)
