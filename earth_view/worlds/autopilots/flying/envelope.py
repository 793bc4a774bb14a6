"""The speeds and heights along an airplane's track, and whether it can fly them."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from earth_view.worlds.autopilots.flying.briefing import LEAST_HEIGHT, Briefing, FlightLeg
from earth_view.worlds.autopilots.flying.fields import Runway
from earth_view.worlds.autopilots.flying.performance import AirplanePerformance
from earth_view.worlds.autopilots.flying.profiles import column, corridor, reaches, rounded
from earth_view.worlds.autopilots.flying.runways import Final
from earth_view.worlds.autopilots.ground_tracks import (
    GroundTrack,
    Samples,
    braked,
    falling_early,
    falling_late,
    rising_early,
    rising_late,
    summed,
)
from sim.autopilots.airplane import SAFE_SPEED, SLOW_CLIMB
from sim.autopilots.flights import APPROACH, CRUISE, FINAL, HOLD, ROLLOUT, TAXI
from sim.physics.body import GRAVITY
from terrain.arrays import Floats, Records
from terrain.errors import RefusedError

# The steepest gradients that are planned, and the least climb with which it flies at all.
_STEEPEST_CLIMB, _STEEPEST_DESCENT, _LEAST_CLIMB = 0.25, 0.15, 0.005
# In m/s²: how fast it slows, in the air and on the ground, and how hard it corners there.
_SLOWING, _TAXI_CORNERING = 0.5, 1.0
# It is never planned lower than this share of a height that was asked for, or without one than these metres.
_HEIGHT_SHARE, _FREE_HEIGHT = 0.85, 90.0
# From where it starts and toward where it lands, the corridor and the clearance taper by these shares of
# the distance.
_WIDENING, _CLEARING = 0.05, 0.02


class Care(NamedTuple):
    is_slow: bool
    """It keeps to its slowest, where no speed was asked for."""
    climb_share: float
    """Of its steepest climb."""
    is_tight: bool
    """It makes do with the least height above the ground, where there is no other way."""


ASKED, SLOW, TIGHT = Care(False, 0.65, False), Care(True, 0.7, False), Care(True, 0.8, True)


class Heights(NamedTuple):
    samples: Samples
    speeds: Floats
    y: Floats
    lowest: Floats
    shortfall: float
    """The metres that it lacks to clear the terrain."""
    excess: float
    """Those by which it is too high for its final approach."""
    fault: str | None

    @property
    def is_sound(self) -> bool:
        return self.fault is None


class FlightEnvelope:
    """For the air at the highest waypoint. The last of its legs is the hold or the approach."""

    def __init__(self, brief: Briefing, legs: Sequence[FlightLeg], care: Care) -> None:
        self._brief, self._legs, self._care, self._wind = brief, legs, care, abs(brief.wind)
        top = max(brief.y, *(max(x.altitude, brief.chart.ground(x.point) + x.height) for x in legs))
        self._can = can = self._performance_at(top)
        self.slowest = max(can.slowest, 1.3 * self._wind)
        if self.slowest > can.fastest:
            raise RefusedError(f"the wind of {self._wind:.0f} m/s is too strong for the {brief.label}")
        usual = 0.0 if care.is_slow else min(brief.craft["spec"]["start_speed"], 0.85 * can.fastest)
        fitting = self._fitting_speeds(max(usual, self.slowest))
        wanted = (leg.speed or speed for leg, speed in zip(legs, fitting.tolist(), strict=True))
        self.speeds = [max(min(speed, can.fastest), self.slowest) for speed in wanted]
        self._radius = cache(lambda speed: float(can.radius(speed, self._wind)))

    def radius(self, first: float, distance: float, speed: float) -> float:
        """Of a turn at a speed, or at what is left of the `first` after so many metres of slowing."""
        return self._radius(max(math.sqrt(max(first**2 - 2 * _SLOWING * distance, 0.0)), speed))

    def climb(self, speed: float) -> float:
        """The gradient over the ground, whatever the heading."""
        return float(self._climbs(speed) * speed / (speed + self._wind))

    def descent(self, speed: float) -> float:
        return min(float(self._can.descent(speed, False)), _STEEPEST_DESCENT) * speed / (speed + self._wind)

    def path(self, heights: Heights) -> Records:
        self._performance_at(heights.y.max())
        numbers = column(self._legs, "number", heights.samples.leg).astype(int)
        return self._brief.chart.path(heights.samples, numbers, heights.y, heights.lowest, heights.speeds)

    def heights(
        self, track: GroundTrack, runway: Runway | None, first_speed: float, final: Final | None
    ) -> Heights:
        """Of a track that begins on a runway or in the air, and may end with a final approach."""
        samples = track.samples()
        speeds, y = self._speeds(samples), np.zeros(len(samples.along))
        first, fix, aim = np.searchsorted(samples.stage, (CRUISE, FINAL, ROLLOUT)).tolist()
        y[: first + 1] = runway.surface(samples.point[: first + 1]) if runway else self._brief.y
        if final:
            y[aim:] = final.end.runway.surface(samples.point[aim:])
            y[fix:aim] = y[aim] + final.slope * (samples.along[aim] - samples.along[fix:aim])
        air, lowest = slice(first, fix + 1), y.copy()
        flown = Samples._make(values[air] for values in samples)
        y[air], lowest[air], shortfall, excess = self._profile(
            flown, speeds[air], y[first], first_speed, final
        )
        label = self._brief.label
        if self._leaves_data(Samples._make(x[first : aim + 3] for x in samples), speeds[first : aim + 3]):
            fault, shortfall, excess = (
                f"the {label} has no room to turn so near the edge of the data",
                0.0,
                0.0,
            )
        elif shortfall > 0:
            fault = f"the {label} cannot climb clear of the terrain"
        else:
            fault = "the terrain leaves no way down to the runway" if excess > 0 else ""
        return Heights(samples, speeds, y, lowest, shortfall, excess, fault or None)

    def _fitting_speeds(self, usual: float) -> Floats:
        """For each leg, the fastest at which the turns at its ends take no more than half of it."""
        ways = np.diff([0j, *(leg.point for leg in self._legs)])
        headings = np.angle(np.where(np.abs(ways) > 1.0, ways, np.roll(ways, 1)))
        turns = np.abs(np.angle(np.exp(1j * np.diff([self._brief.heading, *headings, headings[-1]]))))
        widest = np.abs(ways) / (turns[:-1] + turns[1:]).clip(1e-6)
        speeds = np.linspace(self.slowest, usual, 20)
        fitting = np.interp(widest, np.maximum.accumulate(self._can.radius(speeds, self._wind)), speeds)
        # A hold goes on at the speed of the last leg.
        return np.asarray(np.where(np.abs(ways) > 1.0, fitting, np.roll(fitting, 1)))

    def _performance_at(self, y: float) -> AirplanePerformance:
        brief = self._brief
        can = AirplanePerformance(brief.craft["spec"], brief.engines, brief.density(y))
        if can.climb(can.slowest) < _LEAST_CLIMB:
            how = " with the engines that it has left" if brief.engines["failed"].any() else ""
            raise RefusedError(f"the {brief.label} cannot climb to {y * brief.chart.scale:,.0f} m{how}")
        return can

    def _climbs(self, speeds: Floats | float) -> Floats:
        return (self._care.climb_share * self._can.climb(speeds)).clip(_LEAST_CLIMB / 2, _STEEPEST_CLIMB)

    def _speeds(self, samples: Samples) -> Floats:
        cornering = np.sqrt(_TAXI_CORNERING / np.abs(samples.bend).clip(1e-9))
        # The turn onto a final approach is planned for its slowest.
        wide = self._radius(self.slowest) * np.abs(samples.bend) < 0.99
        speeds = np.where((samples.stage == APPROACH) & ~wide, self.slowest, samples.speed)
        speeds = np.where(samples.stage == TAXI, np.minimum(speeds, cornering), speeds)
        first = np.searchsorted(samples.stage, CRUISE)
        parts = (slice(0, first), slice(first, None)) if first else (slice(None),)
        return np.concatenate([braked(speeds[part], samples.along[part], _SLOWING) for part in parts])

    def _profile(
        self, samples: Samples, speeds: Floats, start: float, first_speed: float, final: Final | None
    ) -> tuple[Floats, Floats, float, float]:
        """The heights that it flies, the lowest that are safe, the shortfall and the excess."""
        along = samples.along - samples.along[0]
        rise, fall = self._slopes(samples, along, speeds, first_speed)
        height, altitude = (column(self._legs, name, samples.leg) for name in ("height", "altitude"))
        floor = self._floor(samples, along, height, final)
        needed = floor + self._clearance(samples, along, rise, start - floor[0], final)
        needed[0] = min(needed[0], start)
        lowest = rising_early(needed, rise)
        shortfall = lowest[0] - start - min(self._brief.climb, 0.0) * (start - floor[0] > 2 * LEAST_HEIGHT[0])
        is_hold = samples.stage == HOLD
        floor[is_hold] = floor[is_hold].max(initial=-math.inf)
        clear = falling_late(rising_early(floor + height, rise), fall)
        clear = rounded(clear, along, speeds, self._brief.craft["spec"]["control_lag"])
        wanted = np.maximum(clear, altitude)
        y = rising_late(falling_late(np.append(start, wanted[1:]), fall), rise)
        if is_hold.any():
            laps = samples.piece >= samples.piece[-1] - 1
            y[laps] = max(floor[-1] + height[-1], altitude[-1])
        if final is None:
            return y, lowest, shortfall, 0.0
        # It does not come down before a waypoint that has an altitude.
        is_passing = np.append(np.diff(samples.leg) > 0, False) & np.isfinite(altitude)
        kept = np.append(start, np.where(is_passing, np.maximum(np.minimum(y, altitude), needed), needed)[1:])
        excess = falling_late(kept, fall)[-1] - final.height
        # Nor does it climb where it would only have to come down again.
        y = np.minimum(y, falling_early(np.append(y[:-1], final.height), fall))
        return (
            np.append(y[:-1], final.height),
            lowest,
            max(shortfall, final.height - start - rise[-1]),
            excess,
        )

    def _slopes(self, samples: Samples, along: Floats, speeds: Floats, first: float) -> tuple[Floats, Floats]:
        """The height that it can have gained by each point, and that it can have lost."""
        wind = self._brief.wind / np.exp(1j * samples.heading)
        over_ground = speeds / (wind.real + np.sqrt((speeds**2 - wind.imag**2).clip(1.0))).clip(1.0)
        climbs = self._climbs(speeds)
        # While it is slow, most of its thrust goes into speed.
        safe = SAFE_SPEED * self._can.stall
        spare = max(float(self._can.spare_thrust(max(first, self._can.lift_off), True)), _LEAST_CLIMB)
        speeding_up = (safe**2 - first**2) / (2 * GRAVITY * (1 - SLOW_CLIMB) * spare)
        climbs = np.where(along < speeding_up, np.minimum(climbs, SLOW_CLIMB * spare), climbs)
        descents = np.where(samples.stage >= APPROACH, *(self._can.descent(speeds, x) for x in (True, False)))
        # The first point's rates hold for about a second.
        has_begun = (along > 0) | self._brief.is_grounded
        rates = (x * over_ground * has_begun for x in (climbs, descents.clip(max=_STEEPEST_DESCENT)))
        return summed(next(rates), along), summed(next(rates), along)

    def _floor(self, samples: Samples, along: Floats, height: Floats, final: Final | None) -> Floats:
        span = self._brief.craft["spec"]["span"]
        nearest = np.minimum(along, along[-1] - along + final.length / 2) if final else along
        width = np.minimum(corridor(height, span), span + _WIDENING * nearest)
        return self._brief.chart.highest(samples.point, samples.heading, reaches(along), width)

    def _clearance(
        self, samples: Samples, along: Floats, rise: Floats, first: float, final: Final | None
    ) -> Floats:
        """The least, above the floor. It grows from what the airplane has at first."""
        height, is_free = (column(self._legs, name, samples.leg) for name in ("height", "is_free"))
        least = np.minimum(_HEIGHT_SHARE * height, np.where(is_free, _FREE_HEIGHT, math.inf))
        if self._care.is_tight:
            least = least.clip(max=_HEIGHT_SHARE * LEAST_HEIGHT[0])
        kept = first * (0.3 if self._care.is_tight else 0.8)
        least = np.minimum(least, min(kept, first - 2.0) + np.minimum(rise / 4, _CLEARING * along))
        if final:
            least = np.minimum(least, _CLEARING * (along[-1] - along + final.length / 2))
        return np.asarray(least)

    def _leaves_data(self, samples: Samples, speeds: Floats) -> bool:
        """Whether it would be turned back, which happens a turn's radius before the edge."""
        radius = self._can.radius(np.maximum(speeds, self.slowest), self._wind)
        reach = np.minimum(radius, 2.2 * (speeds + self._wind) ** 2 / GRAVITY) + 2 * speeds
        is_out = ~self._brief.chart.holds(samples.point + np.exp(1j * samples.heading) * reach)
        # One that is there already has its first turn to get away.
        grace = math.pi * radius[0] * (self._care.is_tight and not self._brief.is_grounded)
        return bool(is_out[samples.along - samples.along[0] >= grace].any())
