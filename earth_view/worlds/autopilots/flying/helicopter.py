"""A helicopter's flight. It flies straight, and slows for corners and for steep climbs."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from earth_view.tiles.place_data import REACH
from earth_view.worlds.autopilots.flying.briefing import Briefing, Flight, FlightLeg
from earth_view.worlds.autopilots.flying.fields import NAMING, pad_height, pads_near
from earth_view.worlds.autopilots.flying.performance import HelicopterPerformance
from earth_view.worlds.autopilots.flying.profiles import column, corridor, reaches, rounded
from earth_view.worlds.autopilots.ground_tracks import (
    GroundTrack,
    Samples,
    braked,
    falling_late,
    rising_early,
    rising_late,
    summed,
)
from sim.autopilots.flights import CRUISE
from sim.autopilots.helicopter import FASTEST_DESCENT, PLANNED_SHARE, TILT_SHARE
from sim.physics.body import GRAVITY
from terrain.arrays import Floats
from terrain.errors import RefusedError

# The shares of its top speed at which it cruises, and of its fastest climb that a plan counts on.
_CRUISE_SHARE, _CLIMB_SHARE = 0.65, 0.7
# The gradient at which it follows the ground. One that leads to an altitude may be steeper.
_GRADIENT = 0.3
# It leaves and approaches the ground vertically, up to this many metres above all that is about it.
_VERTICAL = 25.0
# It swings at most this many metres wide of a corner.
_SWING = 40.0
# In m/s: slower than this it can set off any way, and with less of a vertical climb it is at its ceiling.
_HOVERING, _LEAST_CLIMB = 2.0, 0.5
# So many pads are surveyed at most.
_MOST_PADS = 12


def plan_helicopter(brief: Briefing, legs: Sequence[FlightLeg], landing: FlightLeg | None) -> Flight:
    """Without legs or a landing, it stops and hovers. `landing` leads to the last waypoint."""
    legs, pad = list(legs), None
    if landing:
        point, pad = _find_pad(brief, landing.point)
        if legs and abs(landing.point - point) * brief.chart.scale < NAMING:
            landing = landing._replace(number=legs.pop().number)
        else:
            landing = brief.free_leg(landing.number + 1, point)
        legs.append(landing._replace(point=point))
    return _HelicopterPlanner(brief, legs, pad).flight()


def plan_hover(brief: Briefing, number: int) -> Flight:
    """Where it can stop, until it can go on to the waypoint of that number."""
    point = brief.velocity * abs(brief.velocity) / (2 * PLANNED_SHARE * _acceleration(brief))
    leg = brief.free_leg(number, point)
    return _HelicopterPlanner(brief, [leg._replace(altitude=brief.y, height=2 * _VERTICAL)], None).flight()


def _find_pad(brief: Briefing, goal: complex) -> tuple[complex, float]:
    radius, (others, _, radii) = brief.craft["radius"] / brief.chart.scale, brief.standing()
    if not (pads := pads_near(brief.chart, goal)):
        raise RefusedError(
            f"no mapped helipad or runway lies within {REACH / 1000:g} km of the last waypoint"
        )
    free = [pad for pad in pads if (np.abs(others - pad) > radii + 1.5 * radius).all()]
    for pad in free[:_MOST_PADS]:
        if (height := pad_height(brief.chart, pad, radius)) is not None:
            return pad, height
    raise RefusedError("each helipad near the last waypoint is occupied, too steep or too tight")


def _acceleration(brief: Briefing) -> float:
    spec = brief.craft["spec"]
    return GRAVITY * math.tan(TILT_SHARE * min(spec["pitch_limit"], spec["bank_limit"], 0.6))


class _HelicopterPlanner:
    def __init__(self, brief: Briefing, legs: list[FlightLeg], pad: float | None) -> None:
        self._brief, self._legs, self._pad, self._most = brief, legs, pad, _acceleration(brief)
        tilt = 0.4 * brief.craft["spec"]["pitch_limit"]
        self._fastest = HelicopterPerformance(brief.craft, brief.density(brief.y)).fastest(tilt)
        self._fastest = max(self._fastest, 2 * _HOVERING)
        if abs(brief.wind) > 0.8 * self._fastest:
            raise RefusedError(f"the wind of {abs(brief.wind):.0f} m/s is too strong for the {brief.label}")

    def flight(self) -> Flight:
        samples = self._track().samples()
        heights, top = self._heights(samples)
        self._check_ceiling(top)
        numbers = column(self._legs, "number", samples.leg).astype(int)
        can = HelicopterPerformance(self._brief.craft, self._brief.density(top))
        climb = min(can.climb(share * self._fastest) for share in (0.15, 0.5))
        speeds = self._speeds(samples, heights, _CLIMB_SHARE * climb)
        path = self._brief.chart.path(samples, numbers, heights, heights, speeds)
        landing = {"lands": self._pad is not None, "pad": (self._pad or 0.0) * self._brief.chart.scale}
        return Flight(
            path, {"goal": path["along"][-1], "best_climb": climb, "fastest": self._fastest, **landing}
        )

    def _check_ceiling(self, y: float) -> None:
        brief = self._brief
        if HelicopterPerformance(brief.craft, brief.density(y)).climb(0.0) < _LEAST_CLIMB:
            raise RefusedError(f"the {brief.label} cannot climb to {y * brief.chart.scale:,.0f} m")

    def _airspeed(self, leg: FlightLeg) -> float:
        usual = max(_CRUISE_SHARE * self._fastest, 1.2 * abs(self._brief.wind))
        return min(leg.speed or usual, self._fastest)

    def _track(self) -> GroundTrack:
        speed, first = abs(self._brief.velocity), self._legs[0].point
        if speed > _HOVERING:
            track = GroundTrack(0j, cmath.phase(self._brief.velocity), CRUISE, 0, speed)
            corner = self._radius(track, self._legs[0]) * self._turning * (abs(first) > speed**2 / self._most)
            track = track.straight(max(speed**2 - corner, 0.0) / (1.2 * self._most) + speed)
        else:
            heading = cmath.phase(first) if abs(first) > 1.0 else self._brief.heading
            track = GroundTrack(cmath.rect(-1.0, heading), heading, CRUISE, 0, _HOVERING).straight(1.0)
        for number, leg in enumerate(self._legs):
            track = track.marked(CRUISE, number, self._airspeed(leg))
            track = track.toward(leg.point, self._radius(track, leg))
        return track

    @property
    def _turning(self) -> float:
        return 1.3 * PLANNED_SHARE * self._most

    def _radius(self, track: GroundTrack, leg: FlightLeg) -> float:
        """Of the turn onto a leg. The waypoint has to lie well outside its circle."""
        angle, distance = abs(track.bearing(leg.point)), abs(leg.point - track.point)
        widest = (self._airspeed(leg) + abs(self._brief.wind)) ** 2 / self._turning
        near = distance / max(2.5 * math.sin(min(angle, math.pi / 2)), 1e-6)
        return max(min(widest, near, _SWING / max(1 - math.cos(angle), 1e-6)), 1e-3)

    def _heights(self, samples: Samples) -> tuple[Floats, float]:
        """And the highest of them that it has to reach. It may start above that."""
        brief, along, left = self._brief, samples.along, samples.along[-1] - samples.along
        height, altitude = (column(self._legs, name, samples.leg) for name in ("height", "altitude"))
        # The point at which a leg ends is the first of the next.
        altitude = np.append(altitude[0], altitude[:-1])
        breadth = brief.craft["spec"]["rotor_diameter"]
        nearest = np.minimum(along, left) if self._pad is not None else along
        width = np.minimum(corridor(height, breadth), 2 * breadth + 0.2 * nearest)
        floor = brief.chart.highest(samples.point, samples.heading, reaches(along).clip(breadth), width)
        wanted = max(floor[-1] + height[-1], altitude[-1])
        start = max(brief.y, floor[0] + min(height[0], _VERTICAL))
        height = np.minimum(height, start - floor[0] + _GRADIENT * along)
        if self._pad is not None:
            floor[-1] = max(floor[-1], self._pad)
            height = np.minimum(height, _VERTICAL + _GRADIENT / 2 * left)
            altitude = np.minimum(altitude, floor[-1] + _VERTICAL + _GRADIENT * left)
        rise = summed(self._gradients(samples, start), along)
        clear = falling_late(rising_early(floor + height, rise), rise)
        clear = rounded(clear, along, samples.speed, brief.craft["spec"]["control_lag"])
        heights = np.maximum(clear, altitude)
        top = float(heights.max())
        heights[0] = max(start, clear[0])
        heights = np.maximum(rising_late(falling_late(heights, rise), rise), clear)
        if self._pad is None:
            # It rises or sinks on the spot to the height that was asked for.
            heights[-1] = wanted
        return heights, top

    def _gradients(self, samples: Samples, start: float) -> Floats:
        """Steep enough to reach each waypoint's altitude."""
        lengths = np.bincount(samples.leg[:-1], np.diff(samples.along), len(self._legs)).clip(1.0)
        levels = [start, *(max(x.altitude, self._brief.chart.ground(x.point) + x.height) for x in self._legs)]
        has_altitude = np.isfinite([leg.altitude for leg in self._legs])
        gradients = np.maximum(1.05 * np.abs(np.diff(levels)) / lengths * has_altitude, _GRADIENT)
        return np.asarray(gradients[samples.leg])

    def _speeds(self, samples: Samples, heights: Floats, climb: float) -> Floats:
        """Over the ground."""
        brief, direction = self._brief, np.exp(1j * samples.heading)
        wind = brief.wind / direction
        speeds = (wind.real + np.sqrt((samples.speed**2 - wind.imag**2).clip(0))).clip(samples.speed / 5)
        speeds = np.minimum(speeds, np.sqrt(self._turning / np.abs(samples.bend).clip(1e-9)))
        slopes = np.append(np.diff(heights) / np.diff(samples.along), 0.0)
        rates = np.where(slopes > 0, max(climb, _LEAST_CLIMB), 0.9 * FASTEST_DESCENT)
        speeds = np.minimum(speeds, rates / np.abs(slopes).clip(1e-9))
        # It is turned back at the edge of the data, unless it is slow enough to stop well before it.
        for _ in range(4):
            stopping = speeds * (speeds / self._most + 2.0)
            speeds = np.where(brief.chart.holds(samples.point + direction * stopping), speeds, speeds / 2)
        return braked(speeds.clip(0.2), samples.along, PLANNED_SHARE * self._most)
