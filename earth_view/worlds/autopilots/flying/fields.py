"""Runways and helipads. They are surveyed on the ground tiles, since that is what wheels will touch."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import REACH
from earth_view.worlds.airfield_plan import RUNWAY_LENGTH, STANDS
from earth_view.worlds.autopilots.flying.chart import Chart
from earth_view.worlds.autopilots.ground_tracks import Points
from terrain.arrays import Floats
from terrain.geodesy.frame import Frame
from terrain.layout import WATER
from terrain.sampling.rooftops import ground_or_roof
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import ceiling, is_solid

# A last waypoint within these metres of where it lands only names that, and is not flown over.
NAMING = 500.0
# In metres: a runway's strip to each side, how far beyond its ends that is surveyed, and how finely.
HALF_WIDTH, _BEYOND, _SPACING = 25.0, 300.0, 10.0
# A helicopter's spots on a runway are so many metres apart. It lands on no steeper grade than this.
_SPOT_SPACING, _STEEPEST_PAD = 40.0, 0.12


class _Survey:
    """The ground about a point of a chart. Its tiles are its own, since a replay repeats a world's."""

    def __init__(self, chart: Chart, middle: complex) -> None:
        self._chart, self._frame = chart, Frame(**chart.position(middle)._asdict())
        self._terrain, self._feed = chart.place_data.new_terrain()

    def around(self, points: Points, radius: float) -> tuple[Ground, list[tuple[float, float]]]:
        """The ground within some metres of the points, and their (x, z) on it."""
        positions = [self._chart.position(point) for point in points.tolist()]
        self._feed.load(sorted({key for position in positions for key in keys_around(position, radius)}))
        ground = Ground(self._feed.resident.arrays, self._frame.cell_fit, self._terrain.edges)
        if self._chart.airfield:
            ground = ground._replace(slabs=self._chart.airfield.decks().slabs_in(self._frame))
        return ground, [self._frame.to_local(**position._asdict()) for position in positions]


class Runway:
    """A straight one. It is surveyed when its heights are first needed, and the chart then knows it."""

    def __init__(self, chart: Chart, first: complex, last: complex, span: float) -> None:
        self.first, self.last, self.length = first, last, abs(last - first)
        self._chart, self._span, self._direction = chart, span, (last - first) / self.length

    @property
    def ends(self) -> tuple["End", "End"]:
        return End(self, self.first, self._direction), End(self, self.last, -self._direction)

    def distance(self, point: complex) -> float:
        local = (point - self.first) / self._direction
        return abs(local - min(max(local.real, 0.0), self.length))

    def surface(self, points: Points) -> Floats:
        along, heights, _ = self._heights
        return np.interp(((points - self.first) / self._direction).real, along, heights)

    def tops(self, points: Points, reach: Floats) -> Floats:
        (along, _, tops), local = self._heights, (points - self.first) / self._direction
        found = np.full(len(points), np.nan)
        is_on = (np.abs(local.imag) < HALF_WIDTH) & (local.real - reach > along[0])
        for i in np.flatnonzero(is_on & (local.real + reach < along[-1])).tolist():
            found[i] = tops[np.abs(along - local[i].real) <= max(reach[i], _SPACING)].max()
        return found

    @cached_property
    def _heights(self) -> tuple[Floats, Floats, Floats]:
        """Distances along it, the height of its surface there, and that of all that a wing could touch."""
        scale, along = self._chart.scale, np.arange(-_BEYOND, self.length + _BEYOND, _SPACING)
        radius = (self._span / 2 + _SPACING / 2) * scale
        survey = _Survey(self._chart, (self.first + self.last) / 2)
        ground, spots = survey.around(np.asarray(self.first + along * self._direction, complex), radius)
        heights = np.array([ground_height(ground, x, z, math.inf)[1] for x, z in spots])
        is_on = (along >= 0) & (along <= self.length) & ~np.isnan(heights)
        heights = np.interp(along, along[is_on], heights[is_on])
        beyond = (heights[i] if is_on[i] else ceiling(ground, x, z, radius) for i, (x, z) in enumerate(spots))
        self._chart.strips.append(self)
        return along, heights / scale, np.fromiter(beyond, float).clip(heights.min() - _BEYOND) / scale


class End(NamedTuple):
    """A runway in one of its directions."""

    runway: Runway
    threshold: complex
    direction: complex

    def local(self, point: complex) -> complex:
        """Along it from its threshold, and to the right."""
        return (point - self.threshold) / self.direction

    def at(self, local: complex) -> complex:
        return self.threshold + local * self.direction

    def height(self, along: float) -> float:
        return float(self.runway.surface(np.array([self.at(along)]))[0])

    def headwind(self, wind: complex) -> float:
        return -(wind / self.direction).real


def runways_near(chart: Chart, point: complex, span: float) -> list[Runway]:
    """The map's and the practice airfield's, the nearest first."""
    lines = chart.place_data.airstrips_near(chart.position(point)).runways
    if plan := chart.airfield:
        lines = [*lines, (plan.position(-RUNWAY_LENGTH / 2, 0.0), plan.position(RUNWAY_LENGTH / 2, 0.0))]
    runways = [Runway(chart, chart.point(first), chart.point(last), span) for first, last in lines]
    near = (runway for runway in runways if runway.distance(point) * chart.scale <= REACH)
    return sorted(near, key=lambda runway: runway.distance(point))


def pads_near(chart: Chart, point: complex) -> list[complex]:
    """Where a helicopter might land, the nearest first: the helipads, and spots along the runways."""
    pads = [
        chart.point(position) for position in chart.place_data.airstrips_near(chart.position(point)).helipads
    ]
    if plan := chart.airfield:
        pads += [chart.point(plan.position(*stand)) for stand in STANDS[True]]
    for runway in runways_near(chart, point, 0.0):
        pads += _spots(runway.ends[0], point)
    return sorted((x for x in pads if abs(x - point) * chart.scale <= REACH), key=lambda x: abs(x - point))


def _spots(end: End, point: complex) -> Iterator[complex]:
    last = end.runway.length - _SPOT_SPACING / 2
    nearest = min(max(end.local(point).real, _SPOT_SPACING / 2), last)
    first = _SPOT_SPACING / 2 + (nearest - _SPOT_SPACING / 2) % _SPOT_SPACING
    return (end.at(along) for along in np.arange(first, last + 1e-6, _SPOT_SPACING).tolist())


def pad_height(chart: Chart, pad: complex, radius: float) -> float | None:
    """None if it is wet or steep, or has something solid within the radius. It may be on a flat roof."""
    radius *= chart.scale
    ground, ((x, z),) = _Survey(chart, pad).around(np.array([pad]), 2 * radius)
    surface, height = ground_or_roof(ground, x, z, math.inf)
    steps = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)]) * radius / 2
    rises = [abs(ground_or_roof(ground, x + a, z + b, math.inf)[1] - height) for a, b in steps.tolist()]
    is_level = surface != WATER and all(rise < _STEEPEST_PAD * radius / 2 for rise in rises)
    if not is_level or is_solid(ground, (x, z), 0.0, (radius, radius), (height + 0.5, math.inf)):
        return None
    return height / chart.scale
