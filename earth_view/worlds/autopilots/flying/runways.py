"""An airplane's take-off and its final approach."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earth_view.worlds.autopilots.flying.briefing import Briefing
from earth_view.worlds.autopilots.flying.fields import HALF_WIDTH, End, runways_near
from earth_view.worlds.autopilots.flying.performance import AirplanePerformance
from earth_view.worlds.autopilots.ground_tracks import RIGHT, GroundTrack
from sim.autopilots.flights import FINAL, ROLLOUT, TAKE_OFF, TAXI
from terrain.errors import RefusedError

# In m/s: how fast it taxis, and the difference in headwind that decides between two runways.
_TAXI_SPEED, _WIND_STEP = 8.0, 2.0
# The strongest crosswind, as a share of the speed of an approach.
_CROSSWIND_SHARE = 0.35
# It takes off with so many times the run that it needs, and taxis back for as much as the second gives.
_RUN_FACTOR, _AMPLE = 1.25, 2.0
# Turning round takes so many taxi radii of the runway's length.
_TURNING_ROOM = 3.0
# It may stand so many metres beyond a runway's end.
_OVERRUN = 50.0
# It is lined up within these radians, and within the metres of the taxi radius.
_LINED_UP = 0.25
# Its aim lies so many seconds beyond the threshold, or farther where that clears more.
_AIMS = 2.4, 5.0, 9.0
# The seconds that a final approach takes, in the order of choice, and its usual and its steepest slope.
_FINALS, _USUAL_SLOPE, _STEEPEST_SLOPE = (30.0, 18.0, 55.0, 100.0), 0.055, 0.11
# Before the threshold it clears all by these metres, and by this share of the distance, up to the third.
_OVER_FENCE, _CLEARING, _CLEARED = 1.0, 0.015, 30.0
_SPACING = 20.0


def wind_rank(end: End, wind: complex) -> int:
    """The lowest is best. Those with nearly the same headwind are equal."""
    return -round(end.headwind(wind) / _WIND_STEP)


def _performance(brief: Briefing, end: End) -> AirplanePerformance:
    performance = AirplanePerformance(brief.craft["spec"], brief.engines, brief.density(end.height(0.0)))
    across, most = abs((brief.wind / end.direction).imag), _CROSSWIND_SHARE * performance.approach
    if across > most:
        raise RefusedError(
            f"the crosswind is {across:.0f} m/s, and the {brief.label} can take {most:.0f} m/s"
        )
    if end.headwind(brief.wind) > 0.7 * performance.lift_off:
        raise RefusedError(f"the wind of {abs(brief.wind):.0f} m/s is too strong for the {brief.label}")
    return performance


def _too_short(brief: Briefing, end: End, needed: float, what: str) -> RefusedError:
    length, needed = end.runway.length * brief.chart.scale, needed * brief.chart.scale
    if math.isinf(needed):
        return RefusedError(f"the {brief.label} has too little thrust to take off here")
    return RefusedError(
        f"the runway is {length:,.0f} m long, and the {brief.label} needs {needed:,.0f} m to {what}"
    )


# Taking off


def take_offs(brief: Briefing) -> list[tuple[End, GroundTrack]]:
    """Each way from where it stands to where it lifts off, the best first."""
    ends = [
        end
        for runway in runways_near(brief.chart, 0j, brief.craft["spec"]["span"])
        for end in runway.ends
        if abs(end.local(0j).imag) < HALF_WIDTH / min(brief.chart.scale, 1.0)
        and runway.distance(0j) < _OVERRUN / min(brief.chart.scale, 1.0)
        and abs(end.height(end.local(0j).real) - brief.y) < 3.0 / min(brief.chart.scale, 1.0)
    ]
    if not ends:
        raise RefusedError(f"the {brief.label} is not on a runway: taxi onto one, or start it in the air")
    found, refusals = [], []
    for end in sorted(ends, key=lambda end: wind_rank(end, brief.wind)):
        try:
            found.append((end, _take_off(brief, end)))
        except RefusedError as error:
            refusals.append(error)
    if not found:
        raise refusals[0]
    return sorted(found, key=lambda way: (wind_rank(way[0], brief.wind), way[1].length))


def _take_off(brief: Briefing, end: End) -> GroundTrack:
    performance, length = _performance(brief, end), end.runway.length
    grade = max(end.height(length * share) - end.height(length * (share - 0.5)) for share in (0.5, 0.75, 1.0))
    run = max(performance.take_off_run(end.headwind(brief.wind), 2 * grade / length), 1.0)
    radius = 1.05 * brief.craft["spec"]["taxi_radius"]
    track = GroundTrack(0j, brief.heading, TAXI, 0, _TAXI_SPEED)
    is_facing = (cmath.rect(1.0, brief.heading) / end.direction).real > 0
    back = End(end.runway, end.at(length), -end.direction)
    track = _line_up(track, end if is_facing else back, radius)
    if not is_facing or end.local(track.point).real + _RUN_FACTOR * run > length:
        if (needed := _TURNING_ROOM * radius + _RUN_FACTOR * run) > length:
            raise _too_short(brief, end, needed, "take off")
        if is_facing:
            track = _turn_round(track, end, radius)
        start = max(length - _AMPLE * run, _TURNING_ROOM * radius)
        track = _turn_round(track.straight(max(end.local(track.point).real - start, 0.0)), back, radius)
    return track.marked(TAKE_OFF, 0, performance.lift_off).straight(1.1 * run)


def _line_up(track: GroundTrack, end: End, radius: float) -> GroundTrack:
    local, heading = end.local(track.point), cmath.phase(end.direction)
    turn = math.remainder(heading - track.heading, math.tau)
    if abs(turn) < _LINED_UP and abs(local.imag) < radius / 2:
        return replace(track, point=end.at(local.real), heading=track.heading + turn)
    return track.join(end.at(local.real + 4 * radius), heading, radius, radius)


def _turn_round(track: GroundTrack, end: End, radius: float) -> GroundTrack:
    """From the centre line and back onto it, no farther than one radius to either side."""
    if end.local(track.point).real + _TURNING_ROOM * radius > end.runway.length + _OVERRUN / 3:
        raise RefusedError("there is no room to turn round at the runway's end: taxi back from it")
    swing = math.pi / 3 * RIGHT
    track = track.turn(-swing, radius).turn(swing + math.pi * RIGHT + swing, radius)
    return track.turn(-swing, radius)


# Landing


class Final(NamedTuple):
    """A straight approach, `length` long, to an `aim` that is so far beyond the threshold."""

    end: End
    aim: float
    length: float
    slope: float
    speed: float
    braking: float
    stop: float
    """Beyond the threshold."""
    cost: float
    """The metres of flight that a more usual approach would be worth."""

    @property
    def fix(self) -> complex:
        """Where it begins."""
        return self.end.at(self.aim - self.length)

    @property
    def height(self) -> float:
        """At the fix."""
        return self.end.height(self.aim) + self.slope * self.length

    def flown(self, track: GroundTrack) -> GroundTrack:
        """From the fix to the runway's far end."""
        track = track.marked(FINAL, track.leg, self.speed).straight(self.length)
        return track.marked(ROLLOUT, track.leg, self.speed).straight(self.end.runway.length - self.aim)


def finals(brief: Briefing, end: End) -> list[Final]:
    """Those that clear the terrain and leave room to stop. Without any, it raises `RefusedError`."""
    performance, length = _performance(brief, end), end.runway.length
    headwind = end.headwind(brief.wind)
    speed, found = performance.approach - headwind, []
    steepest = float(performance.descent(performance.approach, True)) * performance.approach / speed
    steepest = min(1.15 * steepest, _STEEPEST_SLOPE)
    refusal = RefusedError("the terrain leaves no straight approach to the runway")
    others, heights, radii = brief.standing()
    is_level = np.abs(heights - end.runway.surface(others)) < 3.0
    others = (others - end.threshold) / end.direction
    taken = others.real[is_level & (np.abs(others.imag) < radii + brief.craft["spec"]["span"] / 2)]
    for rank, (aim, reach, slope) in enumerate(_slopes(brief, end, performance.approach, steepest)):
        braking = performance.braking((end.height(length) - end.height(aim)) / max(length - aim, 1.0))
        stop = aim + performance.flare(speed, slope) + speed**2 / (2 * braking)
        if stop + speed > length:
            refusal = refusal if rank else _too_short(brief, end, stop + speed, "land")
        elif ((taken > aim - 100.0) & (taken < min(stop + 100.0, length))).any():
            refusal = RefusedError("the runway is occupied")
        else:
            cost = (aim + abs(reach - _FINALS[0] * performance.approach)) * 3 + 3e4 * (slope - _USUAL_SLOPE)
            found.append(Final(end, aim, reach, slope, performance.approach, braking, stop, cost))
    if not found:
        raise refusal
    return found


def _slopes(brief: Briefing, end: End, speed: float, steepest: float) -> Iterator[tuple[float, float, float]]:
    """Aims, lengths and slopes that clear the terrain. A slope is the flattest that does, or the steepest."""
    along = np.arange(-_FINALS[-1] * speed, _AIMS[-1] * speed, _SPACING)
    before, points = (-along).clip(0), np.asarray(end.threshold + along * end.direction, complex)
    headings, reach = np.full(len(along), cmath.phase(end.direction)), np.full(len(along), _SPACING / 2)
    tops = brief.chart.highest(points, headings, reach, brief.craft["spec"]["span"] + 0.025 * before)
    tops += np.minimum(_OVER_FENCE + _CLEARING * before, _CLEARED) * (along < 0)
    for aim in (seconds * speed for seconds in _AIMS if seconds * speed < end.runway.length):
        for length in (seconds * speed for seconds in _FINALS):
            is_under = (aim - along <= length) & (aim - along > speed)
            needed = ((tops - end.height(aim))[is_under] / (aim - along[is_under])).max(initial=0)
            if needed <= steepest:
                slopes = {max(float(needed), min(_USUAL_SLOPE, steepest)), steepest}
                yield from ((aim, length, slope) for slope in sorted(slopes))
