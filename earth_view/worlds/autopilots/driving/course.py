"""A route as a driver keeps it, and the points along lanes that it is turned into, a stretch at a time."""

import math
from collections import ChainMap
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from earth_view.tiles.feed import keys_of
from earth_view.tiles.lane_tiles import Lanes
from earth_view.tiles.routing.models import RoutePlan
from sim.specs import Model
from terrain.arrays import Floats, Records
from terrain.errors import RefusedError
from terrain.geodesy.mercator import from_degrees, ground_scales, to_cells
from terrain.sampling.lane_tile import LANE_SPOT
from terrain.sampling.resident_tiles import TILES_ACROSS
from terrain.sampling.stop_lines import HOLD_FIELDS, apply_holds
from terrain.sampling.traffic_tile import KEYS_EACH, LANE_STEP, first_key

# Lanes and turns lie within this many metres of a route's line.
_CORRIDOR = 30.0
_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
# Lanes are chosen by the junctions up to this many metres past the stretch, and at most so many of them.
_FORESIGHT, _ARMS_AHEAD = 150.0, 8
# A change of lane takes this many spots, if the arm has them.
_LANE_CHANGE = 20
# Of one change of lane, and the metres that cost as much on a shorter arm or off the kerbside lane.
_CHANGE_COST, _SHORT_ARM, _OFF_KERB = 1.0, 60.0, 150.0
# A car waits so many spots short of the mouth of a minor road, or up to so many short of where it gives way.
_MOUTH, _GIVE_WAY = 5, 12

_Metres = Annotated[float, Field(ge=0, le=1e8)]
_OnMap = Annotated[float, Field(ge=-3e7, le=3e7)]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
# A spot with the metres along the route at which it lies.
COURSE_POINT = np.dtype([*LANE_SPOT.descr, ("along", "f8"), ("arm", "i4"), ("turns_back", "?"), *HOLD_FIELDS])
_SPOT_FIELDS = list(LANE_SPOT.names or ())


class CourseArm(NamedTuple):
    id: Annotated[str, Field(pattern=r"^-?\d+/")]
    lanes: Annotated[int, Field(ge=1, le=64)]
    end: _Metres
    x: _OnMap
    y: _OnMap
    """Where the route leaves it, on the map."""


class CarCourse(Model):
    arms: Annotated[list[CourseArm], Field(min_length=1)]
    tiles: list[tuple[_Metres, _Metres, Annotated[int, Field(ge=0, lt=TILES_ACROSS**2)]]]
    """From where to where along the route each is near."""
    legs: list[_Metres]
    """Where each of the last so many waypoints is reached."""

    @classmethod
    def of(cls, route: RoutePlan) -> "CarCourse":
        line = from_degrees(route.line[:, :2])

        def at(metres: Floats) -> Floats:
            return np.column_stack([np.interp(metres, route.distances, values) for values in line.T])

        ends = at(np.array([arm.end for arm in route.arms])).round(2).tolist()
        arms = [
            CourseArm(x.id, x.lanes, round(x.end, 2), *end) for x, end in zip(route.arms, ends, strict=True)
        ]
        along = np.arange(0.0, route.distance + _CORRIDOR, _CORRIDOR)
        corners = at(along)[:, None] + _CORNERS * (1.5 * _CORRIDOR / ground_scales(at(along)))[:, None, None]
        keys, tiles = keys_of(to_cells(corners.reshape(-1, 2))).reshape(-1, 4), []
        for key in np.unique(keys).tolist():
            rows = np.flatnonzero((keys == key).any(axis=1))
            gaps = np.flatnonzero(np.diff(rows) > 1)
            spans = zip(rows[[0, *(gaps + 1)]].tolist(), rows[[*gaps, -1]].tolist(), strict=True)
            tiles += [(first * _CORRIDOR, last * _CORRIDOR, key) for first, last in spans]
        return cls.model_construct(arms=arms, tiles=sorted(tiles), legs=[round(x, 2) for x in route.legs])

    @property
    def length(self) -> float:
        return self.arms[-1].end

    def keys(self, start: float, metres: float) -> list[int]:
        """Of the tiles that it takes to follow it for a stretch."""
        low, high = start - 2 * _CORRIDOR, start + metres + _FORESIGHT + 2 * _CORRIDOR
        return list(dict.fromkeys(key for first, last, key in self.tiles if last >= low and first <= high))


class Cursor(NamedTuple):
    """The next spot to follow, and the metres along the route before it."""

    arm: _Count
    lane: _Count
    spot: _Count
    along: _Metres


class LanesAhead:
    """The lanes of a course from a cursor on, as far as so many points reach."""

    def __init__(self, course: CarCourse, tiles: list[Lanes], start: float, points: int) -> None:
        self._arms, self._tiles, self._room = course.arms, tiles, points
        self._horizon = start + points * LANE_STEP + _FORESIGHT
        self._turns = ChainMap(*(tile.turns for tile in tiles))
        self.keeps_left = any(tile.tile.keeps_left[0] for tile in tiles)
        self._pieces: list[Records] = []
        self._exit = cache(self._best_exit)

    def start_at(self, point: Floats, offset: float) -> Cursor:
        """In the lane of the first arm that is nearest to a point on the map, some metres along that arm."""
        found = []
        for lane in range(self._arms[0].lanes):
            spots = self._lane(0, lane)
            row, distance = _nearest(spots, point, offset / LANE_STEP)
            found.append((distance, Cursor(0, lane, int(spots["key"][row] % KEYS_EACH), 0.0)))
        return min(found)[1]

    def follow(self, cursor: Cursor) -> tuple[Records, Cursor]:
        """The points, and the cursor after them, whose arm is one past the last at the goal."""
        try:
            while cursor.arm < len(self._arms) and self._room > 0:
                cursor = self._follow_arm(cursor)
        finally:
            del self._exit
        points = np.concatenate(self._pieces)
        apply_holds(points, np.concatenate([tile.tile.holds for tile in self._tiles]))
        for first in np.flatnonzero(points["gives_way"][1:] & ~points["gives_way"][:-1]).tolist():
            before = points[max(first + 1 - _GIVE_WAY, 0) : first + 1]
            # Or its claim would hold up the other road all the way from its last stop.
            before["can_stop"][np.flatnonzero(before["can_wait"])[-2:]] = True
        return points, cursor

    def _follow_arm(self, cursor: Cursor) -> Cursor:
        number, lane, first, along = cursor
        arm, is_last = self._arms[number], number == len(self._arms) - 1
        _, leaving, onward = self._exit(number, lane, min(number + _ARMS_AHEAD, len(self._arms) - 1))
        key = self._turn_key(number, leaving, onward) if not is_last else 0
        spots, turn = self._lane(number, leaving), self._turns.get(key)
        numbers, last = spots["key"] % KEYS_EACH, KEYS_EACH
        if arm.end <= self._horizon:
            ahead = first + (arm.end - along) / LANE_STEP
            last = turn[0] if turn else int(numbers[_nearest(spots, (arm.x, arm.y), ahead)[0]])
        # Where it starts or ends within a turn, it still has a spot to start from.
        first = min(first, last) if not self._pieces or is_last else first
        room = max(self._room, _LANE_CHANGE)
        piece = spots[(numbers >= first) & (numbers <= min(last, first + room - 1))]
        if len(piece) < min(last + 1 - first, 1):
            raise RefusedError("its route leaves the place's data")
        if leaving != lane and len(piece):
            piece = _changing(self._lane(number, lane), piece)
        is_done = first + len(piece) > last
        end = arm.end if is_done and not turn else min(along + len(piece) * LANE_STEP, arm.end)
        points = self._add(piece, number, along, end)
        if not is_done:
            return Cursor(number, leaving, first + len(piece), end)
        if is_last:
            return Cursor(number + 1, 0, 0, end)
        return self._turn(number, key, onward, points, end)

    def _turn(self, number: int, key: int, lane: int, before: Records, along: float) -> Cursor:
        arm, onward, spots = self._arms[number], self._arms[number + 1], self._lane(number + 1, lane)
        if key not in self._turns:
            row = _nearest(spots, (arm.x, arm.y), 0.0)[0]
            before[-1:]["turns_back"] = np.cos(before[-1:]["heading"] - spots["heading"][row]) < 0
            return Cursor(number + 1, lane, int(spots["key"][row] % KEYS_EACH), along)
        (_, joins, is_into_minor), turn = self._turns[key], self._spots(key)
        if is_into_minor:
            before[-_MOUTH:]["can_stop"] = before[-_MOUTH:]["can_wait"] = False
        end = max(min(arm.end + joins * LANE_STEP, onward.end), along)
        if number + 2 == len(self._arms) and end == onward.end and len(turn):
            self._add(turn[: _nearest(turn, (onward.x, onward.y), 0.0)[0] + 1], number + 1, along, end)
            return Cursor(number + 2, 0, 0, end)
        self._add(turn, number + 1, along, end)
        return Cursor(number + 1, lane, joins, end)

    def _add(self, spots: Records, arm: int, start: float, end: float) -> Records:
        points = np.zeros(len(spots), COURSE_POINT)
        points[_SPOT_FIELDS], points["arm"] = spots, arm
        points["along"] = start + (end - start) / max(len(spots), 1) * np.arange(1, len(spots) + 1)
        self._pieces.append(points)
        self._room -= len(spots)
        return points

    def _best_exit(self, number: int, lane: int, last: int) -> tuple[float, int, int]:
        """From a lane of an arm on: the least cost, the lane to leave it by, and the next arm's lane."""
        arm = self._arms[number]
        if number == last or arm.end > self._horizon:
            return 0.0, lane, 0
        length = max(arm.end - (self._arms[number - 1].end if number else 0.0), 1.0)
        pairs = [(a, b) for a in range(arm.lanes) for b in range(self._arms[number + 1].lanes)]
        if len(pairs) > 1:
            pairs = [x for x in pairs if self._turn_key(number, *x) in self._turns] or pairs
        kerbside = 0 if self.keeps_left else arm.lanes - 1
        return min(
            (
                abs(a - lane) * _CHANGE_COST * (1 + _SHORT_ARM / length)
                + abs(a - kerbside) * length / _OFF_KERB
                + self._exit(number + 1, b, last)[0],
                a,
                b,
            )
            for a, b in pairs
        )

    def _turn_key(self, number: int, lane: int, onward: int) -> int:
        return first_key(f"{self._arms[number].id}/{lane}>{self._arms[number + 1].id}/{onward}")

    def _lane(self, number: int, lane: int) -> Records:
        spots = self._spots(first_key(f"{self._arms[number].id}/{lane}"))
        if not len(spots):
            raise RefusedError("its route leaves the place's data")
        return spots

    def _spots(self, key: int) -> Records:
        parts = [tile.spots[key] for tile in self._tiles if key in tile.spots]
        if len(parts) == 1:
            return parts[0]
        spots = np.concatenate([np.zeros(0, LANE_SPOT), *parts])
        return spots[np.argsort(spots["key"])]


def _nearest(spots: Records, point: Floats | tuple[float, float], number: float) -> tuple[int, float]:
    """Its row and distance. Where a lane comes back on itself, it is the one nearer to a number."""
    distances = np.hypot(spots["x"] - point[0], spots["y"] - point[1])
    row = int((distances + 0.05 * np.abs(spots["key"] % KEYS_EACH - number)).argmin())
    return row, float(distances[row])


def _changing(old: Records, new: Records) -> Records:
    """The spots of a lane, beginning in another."""
    new, count = new.copy(), min(len(new), _LANE_CHANGE)
    rows = np.hypot(*(old[axis] - new[axis][:count, None] for axis in ("x", "y"))).argmin(axis=1)
    right = np.array([np.cos(new["heading"][:count]), -np.sin(new["heading"][:count])])
    aside = sum((old[axis][rows] - new[axis][:count]) * right[i] for i, axis in enumerate(("x", "y")))
    aside *= (1 + np.cos(math.pi * np.arange(count) / count)) / 2
    new["x"][:count] += aside * right[0]
    new["y"][:count] += aside * right[1]
    new["can_stop"][:count] = new["can_wait"][:count] = False
    return new
