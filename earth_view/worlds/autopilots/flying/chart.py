"""The plane in which a flight is planned, and the heights in it."""

import math
from typing import Protocol

import numpy as np

from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.airfield_plan import DECKS, AirfieldPlan
from earth_view.worlds.autopilots.ground_tracks import Points, Samples
from sim.autopilots.paths import POINT
from terrain.arrays import Bools, Floats, Ints, Records
from terrain.geodesy.frame import Frame, Position
from terrain.geodesy.mercator import HALF_WORLD, ground_scales, to_cells, to_map

# Obstacles are read so many map units apart, which is the size of their cells, and at most so often across.
_STEP, _MOST_STEPS = 38.0, 17
# Only a corridor that is narrower than this many metres to each side can go by a runway's own heights.
_NARROW = 60.0


class Strip(Protocol):
    def tops(self, points: Points, reach: Floats) -> Floats:
        """The highest thing within some metres along it of each point. It is NaN for a point off it."""


class Chart:
    """Its origin is the aircraft. Its lengths and heights are in metres at that aircraft's full size."""

    def __init__(self, place_data: PlaceData, origin: Position, scale: float, airfield: AirfieldPlan | None):
        self.place_data, self.scale, self.airfield = place_data, scale, airfield
        self._frame = Frame(**origin._asdict())
        self.strips: list[Strip] = []
        """Those that have been surveyed. What they know goes before the DEM."""

    def point(self, position: Position) -> complex:
        x, z = self._frame.to_local(**position._asdict())
        return complex(-z, x) / self.scale

    def points(self, latitudes: Floats, longitudes: Floats) -> Points:
        x, z = self._frame.to_locals(latitudes, longitudes)
        return np.asarray((x * 1j - z) / self.scale, complex)

    def position(self, point: complex) -> Position:
        return self._frame.to_position(point.imag * self.scale, -point.real * self.scale)

    def positions(self, points: Points) -> tuple[Floats, Floats]:
        return self._frame.to_positions(points.imag * self.scale, -points.real * self.scale)

    def holds(self, points: Points) -> Bools:
        """Whether they lie in the place's data."""
        return self.place_data.holds(*self.positions(points))

    def ground(self, point: complex) -> float:
        """The top of the land and the large buildings at a point."""
        return float(self.place_data.obstacles.heights(self._on_map(np.array([point])))[0] / self.scale)

    def highest(self, points: Points, headings: Floats, reach: Floats, width: Floats) -> Floats:
        """In a rectangle about each point, which extends by `reach` along a heading and by `width` across."""
        middles = self._on_map(points)
        ahead = self._on_map(points + np.exp(1j * headings)) - middles
        ahead[:, 0] = (ahead[:, 0] + HALF_WORLD) % (2 * HALF_WORLD) - HALF_WORLD
        step = _STEP * ground_scales(middles).min() / self.scale
        along, across = (
            np.linspace(-1, 1, min(2 * math.ceil(size.max() / step) + 1, _MOST_STEPS))
            for size in (reach, width)
        )
        lengthwise, sideways = ahead * reach[:, None], ahead[:, ::-1] * (1, -1) * width[:, None]
        spots = middles + along[:, None, None, None] * lengthwise + across[:, None, None] * sideways
        heights = self.place_data.obstacles.heights(spots.reshape(-1, 2)).reshape(-1, len(points))
        tops = np.maximum(heights.max(axis=0) / self.scale, self._deck_near(points, np.hypot(reach, width)))
        for strip in self.strips:
            own = strip.tops(points, reach)
            tops = np.where(np.isnan(own) | (width > _NARROW), tops, own)
        return np.asarray(tops)

    def path(self, samples: Samples, legs: Ints, y: Floats, lowest: Floats, speed: Floats) -> Records:
        """As kernels follow it. It is rounded, to be short when it is saved."""
        path = np.zeros(len(y), POINT)
        path["u"], path["v"] = to_cells(self._on_map(samples.point)).round(6).T
        path["y"], path["lowest"] = (y * self.scale).round(3), (lowest * self.scale).round(1)
        path["along"], path["turned"] = samples.along.round(3), samples.heading.round(5)
        path["speed"], path["stage"], path["leg"] = speed.round(2), samples.stage, legs
        return path

    def _on_map(self, points: Points) -> Floats:
        latitudes, longitudes = self.positions(points)
        return to_map(latitude=latitudes, longitude=longitudes)

    def _deck_near(self, points: Points, radius: Floats) -> Floats:
        tops = np.full(len(points), -np.inf)
        if plan := self.airfield:
            middle = self.point(plan.frame.anchor)
            local = (points - middle) / (self.point(plan.position(1.0, 0.0)) - middle)
            for deck in DECKS:
                nearest = local.real.clip(deck.back, deck.front) + 1j * local.imag.clip(deck.left, deck.right)
                tops[np.abs(local - nearest) < radius * self.scale] = plan.height / self.scale
        return tops
