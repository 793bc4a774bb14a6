"""A track over the ground, of straights and arcs.

A point is the complex number north + east·i, so a heading is an argument, and times i is to the right.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sim.autopilots.paths import MOST_POINTS
from terrain.arrays import Floats, Ints, repeat_ranges
from terrain.errors import RefusedError

Points: TypeAlias = NDArray[np.complex128]

LEFT, RIGHT = -1, 1
# Points lie a second apart, but no closer than these metres on a straight, and no wider than this on an arc.
_CLOSEST, _WIDEST_TURN = 10.0, 0.15
# A piece of fewer metres is left out.
_SHORTEST = 0.5


class TrackPiece(NamedTuple):
    start: complex
    heading: float
    length: float
    bend: float
    """In radians per metre to the right."""
    stage: int
    leg: int
    speed: float


class Samples(NamedTuple):
    """Points along a track. Each has the marks of the piece that goes on from it."""

    point: Points
    heading: Floats
    along: Floats
    bend: Floats
    piece: Ints
    stage: Ints
    leg: Ints
    speed: Floats


@dataclass(frozen=True)
class GroundTrack:
    """It ends at `point`, along `heading`, which is never wrapped. New pieces get its present marks."""

    point: complex
    heading: float
    stage: int = 0
    leg: int = 0
    speed: float = 1.0
    length: float = 0.0
    pieces: tuple[TrackPiece, ...] = ()

    def marked(self, stage: int, leg: int, speed: float) -> Self:
        return replace(self, stage=stage, leg=leg, speed=speed)

    def straight(self, length: float) -> Self:
        return self._with(self.point + cmath.rect(length, self.heading), 0.0, length)

    def turn(self, angle: float, radius: float) -> Self:
        """To the right, or by a negative angle to the left."""
        spoke = cmath.rect(math.copysign(radius, angle), self.heading) * 1j
        return self._with(self.point + spoke - spoke * cmath.rect(1.0, angle), angle, abs(angle) * radius)

    def bearing(self, point: complex) -> float:
        """To the right of its heading."""
        return math.remainder(cmath.phase(point - self.point) - self.heading, math.tau)

    def toward(self, point: complex, radius: float) -> Self:
        """By the shortest turn and straight that lead through a point."""
        return min(self.joins(point, 0.0, radius, 0.0), key=lambda track: track.length)

    def joins(self, point: complex, heading: float, first: float, last: float) -> list[Self]:
        """Each way to a pose by a turn, a straight and a turn with these radii, after Dubins.

        With a `last` of zero, the heading is free.
        """
        found = []
        for side in (LEFT, RIGHT):
            for last_side in (LEFT, RIGHT) if last else (RIGHT,):
                centre = self.point + cmath.rect(side * first, self.heading) * 1j
                between = point + cmath.rect(last_side * last, heading) * 1j - centre
                step = last_side * last - side * first
                if (square := abs(between) ** 2 - step**2) > -1e-6:
                    length = math.sqrt(max(square, 0.0))
                    course = cmath.phase(between) - math.atan2(step, length)
                    track = self.turn(_swing(course - self.heading, side), first).straight(length)
                    found.append(track.turn(_swing(heading - course, last_side), last) if last else track)
        return found

    def join(self, point: complex, heading: float, first: float, last: float) -> Self:
        """The shortest of `joins`."""
        return min(self.joins(point, heading, first, last), key=lambda track: track.length)

    def samples(self) -> Samples:
        start, heading, length, bend, stage, leg, speed = map(np.array, zip(*self.pieces, strict=True))
        counts = np.maximum(length / np.maximum(speed, _CLOSEST), np.abs(bend) * length / _WIDEST_TURN)
        counts = np.ceil(counts).astype(int)
        if counts.sum() >= MOST_POINTS:
            raise RefusedError("the way is too long for one trip at that speed: go in stages")
        piece, rank = repeat_ranges(counts)
        piece, rank = np.append(piece, piece[-1]), np.append(rank, counts[-1])
        run = length[piece] * rank / counts[piece]
        turn = bend[piece] * run
        chord = run * np.sinc(turn / math.tau) * np.exp(1j * (heading[piece] + turn / 2))
        along = (np.cumsum(length) - length)[piece] + run
        marks = bend[piece], piece, stage[piece], leg[piece], speed[piece]
        return Samples(start[piece] + chord, heading[piece] + turn, along, *marks)

    def _with(self, end: complex, turn: float, length: float) -> Self:
        if length < _SHORTEST:
            return replace(self, point=end, heading=self.heading + turn)
        piece = TrackPiece(self.point, self.heading, length, turn / length, self.stage, self.leg, self.speed)
        moved = replace(self, point=end, heading=self.heading + turn, length=self.length + length)
        return replace(moved, pieces=(*self.pieces, piece))


def _swing(angle: float, side: int) -> float:
    """The same angle, as a turn to one side. Rounding never makes a whole circle of none."""
    return side * max((side * angle + 1e-7) % math.tau - 1e-7, 0.0)


def rising_early(values: Floats, rise: Floats) -> Floats:
    """The least that is nowhere under `values`, and rises no faster than `rise` does."""
    return np.maximum.accumulate((values - rise)[::-1])[::-1] + rise


def falling_late(values: Floats, fall: Floats) -> Floats:
    """The least that is nowhere under `values`, and falls no faster than `fall` rises."""
    return np.maximum.accumulate(values + fall) - fall


def falling_early(values: Floats, fall: Floats) -> Floats:
    """The most that is nowhere over `values`, and falls no faster than `fall` rises."""
    return -rising_early(-values, fall)


def rising_late(values: Floats, rise: Floats) -> Floats:
    """The most that is nowhere over `values`, and rises no faster than `rise` does."""
    return -falling_late(-values, rise)


def summed(rates: Floats | float, along: Floats) -> Floats:
    """From the first point to each, of a rate per metre that holds from each point to the next."""
    return np.append(0.0, np.cumsum(np.broadcast_to(rates, along.shape)[:-1] * np.diff(along)))


def braked(speeds: Floats, along: Floats, braking: float, at_points: Floats | float = math.inf) -> Floats:
    """Slowed in time for each lower speed. Each of `speeds` holds as far as the next point."""
    speeds = np.minimum(np.minimum(speeds, np.append(speeds[0], speeds[:-1])), at_points)
    return np.asarray(np.sqrt(falling_early(speeds**2, summed(2 * braking, along)).clip(0)))
