"""An airplane's flight. It tries tracks, the simplest first, until it finds one whose heights it can fly."""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, product
from typing import NamedTuple

import numpy as np

from earth_view.tiles.place_data import REACH
from earth_view.worlds.autopilots.flying.briefing import Briefing, Flight, FlightLeg
from earth_view.worlds.autopilots.flying.envelope import ASKED, SLOW, TIGHT, Care, FlightEnvelope, Heights
from earth_view.worlds.autopilots.flying.fields import NAMING, Runway, runways_near
from earth_view.worlds.autopilots.flying.runways import Final, finals, take_offs, wind_rank
from earth_view.worlds.autopilots.ground_tracks import LEFT, RIGHT, GroundTrack
from sim.autopilots.flights import APPROACH, CRUISE, HOLD, ROLLOUT
from terrain.errors import RefusedError

# It flies straight for these seconds before its first turn: in flight, and from under the metres below.
LEAD_IN, _CLIMB_OUT = 2.5, 12.0
_LOW = 20.0
# To get away from terrain it may turn by one of these angles, and then fly straight for some seconds.
_ESCAPE_TURNS = 0.0, *(side * math.pi / 4 * n for n in (1, 2, 3, 4) for side in (RIGHT, LEFT))
_ESCAPE_RUNS = 0.0, 15.0, 40.0, 90.0
# So many departures that are clear are tried with each ending, and so many tracks to a runway with each.
_MOST_DEPARTURES, _MOST_APPROACHES, _MOST_LAPS = 3, 60, 60
# It circles at a waypoint whose altitude it would miss by more metres than these.
_NEAR_ENOUGH = 25.0
# A waypoint that it would miss by this share of its turning radius is not worth a loop.
_CLOSE = 0.05
# Runways that are no more than this many metres farther than the nearest are of the same airfield.
_SAME_AIRFIELD = 1000.0


def plan_airplane(brief: Briefing, legs: Sequence[FlightLeg], landing: FlightLeg | None) -> Flight:
    """`landing` leads to the last waypoint."""
    legs, runways = list(legs), []
    if landing:
        if not (runways := runways_near(brief.chart, landing.point, brief.craft["spec"]["span"])):
            raise RefusedError(f"no mapped runway lies within {REACH / 1000:g} km of the last waypoint")
        if legs and runways[0].distance(landing.point) * brief.chart.scale < NAMING:
            legs.pop()
        groups = _approaches(brief, runways, landing.point)
        ending = brief.free_leg(landing.number + 1, (runways[0].first + runways[0].last) / 2)
        return _first_that_works(brief, legs, ending, groups)
    return _first_that_works(brief, legs, legs[-1]._replace(number=legs[-1].number + 1), None)


def plan_circling(brief: Briefing, number: int) -> Flight:
    """Close by, until it can go on to the waypoint of that number."""
    return _first_that_works(brief, [], brief.free_leg(number, 0j), None)


class _Approaches(NamedTuple):
    groups: list[list[Final]]
    """Those of one group have about the same wind. The best group is first."""


def _approaches(brief: Briefing, runways: list[Runway], goal: complex) -> _Approaches:
    """To the nearest airfield that has any."""
    refusals, apart = [], _SAME_AIRFIELD / brief.chart.scale
    for _, airfield in groupby(runways, lambda x: (x.distance(goal) - runways[0].distance(goal)) // apart):
        ends = sorted((end for x in airfield for end in x.ends), key=lambda end: wind_rank(end, brief.wind))
        groups: dict[int, list[Final]] = {}
        for end in ends:
            try:
                found = finals(brief, end)
            except RefusedError as error:
                refusals.append(error)
            else:
                groups.setdefault(wind_rank(end, brief.wind), []).extend(found)
        if groups:
            return _Approaches(list(groups.values()))
    raise refusals[0]


def _first_that_works(
    brief: Briefing, legs: list[FlightLeg], ending: FlightLeg, landing: _Approaches | None
) -> Flight:
    starts = _starts(brief)
    refusal = RefusedError()
    for care in (ASKED, SLOW, TIGHT):
        planner = _AirplanePlanner(brief, legs, ending, care)
        for start in starts:
            for track in islice(planner.departures(start), _MOST_DEPARTURES):
                if (
                    flight := planner.landing(start, track, landing)
                    if landing
                    else planner.hold(start, track)
                ):
                    return flight
        refusal = planner.refusal()
    raise refusal


class _Start(NamedTuple):
    track: GroundTrack
    """Up to where it is airborne."""
    runway: Runway | None
    speed: float


def _starts(brief: Briefing) -> list[_Start]:
    if brief.is_grounded:
        return [_Start(track, end.runway, track.speed) for end, track in take_offs(brief)]
    course = cmath.phase(brief.velocity) if abs(brief.velocity) > 1.0 else brief.heading
    return [_Start(GroundTrack(0j, course), None, abs(brief.velocity - brief.wind))]


class _AirplanePlanner:
    def __init__(self, brief: Briefing, legs: list[FlightLeg], ending: FlightLeg, care: Care) -> None:
        self._brief, self._legs, self._ending = brief, legs, ending
        self._envelope = FlightEnvelope(brief, [*legs, ending], care)
        self._faults: dict[str, int] = {}
        """Why tracks have failed, each with how far it had got."""

    def refusal(self) -> RefusedError:
        return RefusedError(max(self._faults, key=self._faults.__getitem__))

    def departures(self, start: _Start) -> Iterator[GroundTrack]:
        """Tracks through all the waypoints, along which it can clear the terrain."""
        envelope, craft = self._envelope, self._brief.craft
        # As when it goes round.
        is_low = craft["y"] - craft["floor"] < _LOW * craft["scale"] and craft["flap_position"] > 0
        track = start.track.marked(CRUISE, 0, envelope.speeds[0])
        track = track.straight(max(start.speed, 20.0) * (_CLIMB_OUT if start.runway or is_low else LEAD_IN))
        for angle, seconds in sorted(
            product(_ESCAPE_TURNS, _ESCAPE_RUNS), key=lambda x: abs(x[0]) * 10 + x[1]
        ):
            away = track.turn(angle, self._radius(start, track)).straight(seconds * track.speed)
            if not self._heights(start, away, 0).is_sound:
                continue
            heights = self._heights(start, through := self._through_waypoints(start, away), 1)
            if heights.is_sound:
                yield through
            elif heights.shortfall > 0:
                yield from self._after_circling(start, away, heights.shortfall)

    def hold(self, start: _Start, track: GroundTrack) -> Flight | None:
        """It circles to the side that has the lower ground. The last of two laps is repeated."""
        track, found = track.marked(HOLD, len(self._legs), self._envelope.speeds[-1]), []
        for side in (RIGHT, LEFT):
            lap, radius = side * math.tau, self._radius(start, track)
            heights = self._heights(start, track.turn(lap, radius).turn(lap, radius).turn(lap / 4, radius), 2)
            found += [heights] if heights.is_sound else []
        if not found:
            return None
        heights = min(found, key=lambda each: round(each.y[-1] / _NEAR_ENOUGH))
        pieces = heights.samples.piece
        loop_to, loop_from = np.searchsorted(pieces, (pieces[-1] - 1, pieces[-1])).tolist()
        return Flight(
            self._envelope.path(heights), {"goal": track.length, "loop_to": loop_to, "loop_from": loop_from}
        )

    def landing(self, start: _Start, track: GroundTrack, approaches: _Approaches) -> Flight | None:
        radius = self._radius(start, track)
        track = track.marked(APPROACH, len(self._legs), self._envelope.speeds[-1])
        for group in approaches.groups:
            ways = [(final, way) for final in group for way in self._joins(track, radius, final)]
            for final, way in sorted(ways, key=lambda x: x[1].length + x[0].cost)[:_MOST_APPROACHES]:
                heights = self._heights(start, final.flown(way), 2, final)
                if heights.excess > 0:
                    heights = self._after_descending(start, (track, way), final, heights)
                if heights.is_sound:
                    aim = int(np.searchsorted(heights.samples.stage, ROLLOUT))
                    goal = heights.samples.along[aim] + final.stop - final.aim
                    return Flight(
                        self._envelope.path(heights), {"goal": goal, "aim": aim, "braking": final.braking}
                    )
        return None

    def _heights(
        self, start: _Start, track: GroundTrack, progress: int, final: Final | None = None
    ) -> Heights:
        heights = self._envelope.heights(track, start.runway, start.speed, final)
        if heights.fault:
            self._faults[heights.fault] = max(progress, self._faults.get(heights.fault, 0))
        return heights

    def _radius(self, start: _Start, track: GroundTrack) -> float:
        return self._envelope.radius(start.speed, track.length - start.track.length, track.speed)

    def _after_circling(self, start: _Start, track: GroundTrack, shortfall: float) -> Iterator[GroundTrack]:
        radius = self._radius(start, track)
        laps = math.ceil(1.1 * shortfall / (math.tau * radius * self._envelope.climb(track.speed)))
        for side in (RIGHT, LEFT) if laps <= _MOST_LAPS else ():
            through = self._through_waypoints(start, track.turn(side * laps * math.tau, radius))
            if self._heights(start, through, 1).is_sound:
                yield through

    def _through_waypoints(self, start: _Start, track: GroundTrack) -> GroundTrack:
        """It passes over each, on a heading between those of the legs that meet there."""
        envelope, level, level_at = self._envelope, self._brief.y, start.track.length
        for number, leg in enumerate(self._legs):
            track = track.marked(CRUISE, number, envelope.speeds[number])
            radius, following = self._radius(start, track), [*self._legs, self._ending][number + 1].point
            before, after = leg.point - track.point, following - leg.point
            # The longer leg has more say, so that the lines of a survey are straight.
            through = before * abs(before) ** 2 + after * abs(after) ** 2
            if abs(after) > 1.0 and max(abs(before), abs(after)) > 2 * radius:
                track = self._over(
                    track, leg.point, cmath.phase(through), radius, abs(after) > 3 * abs(before)
                )
            else:
                track = self._near(track, leg.point, radius)
            previous, level = level, max(leg.altitude, self._brief.chart.ground(leg.point) + leg.height)
            if math.isfinite(leg.altitude):
                gradient = (envelope.climb if level > previous else envelope.descent)(track.speed)
                lacking = (abs(level - previous) - _NEAR_ENOUGH) / gradient - (track.length - level_at)
                laps = min(max(math.ceil(lacking / (math.tau * radius)), 0), _MOST_LAPS)
                track = track.turn(math.copysign(laps * math.tau, track.bearing(following)), radius)
            level_at = track.length
        return track

    def _over(
        self, track: GroundTrack, point: complex, heading: float, radius: float, leads_to_line: bool
    ) -> GroundTrack:
        """On that heading. If that takes a loop, it is worth it only to turn onto a long line."""
        aligned, direct = track.join(point, heading, radius, radius), self._near(track, point, radius)
        is_nearly = abs(math.remainder(direct.heading - heading, math.tau)) < math.pi / 4
        is_looping = aligned.length > direct.length + math.pi * radius
        return direct if is_looping and (is_nearly or not leads_to_line) else aligned

    def _near(self, track: GroundTrack, point: complex, radius: float) -> GroundTrack:
        """One that lies just inside its turn is passed as closely as it can be, without a loop."""
        if len(track.pieces) == 1:
            behind = (track.point - point) / cmath.rect(1.0, track.heading)
            if 0 <= behind.real <= track.length and abs(behind.imag) < _CLOSE * radius:
                # It has flown over it before it could begin to turn.
                return track
        side = math.copysign(1.0, track.bearing(point))
        spoke = -cmath.rect(side * radius, track.heading) * 1j
        from_centre = point - (track.point - spoke)
        angle = cmath.phase(from_centre / spoke)
        if (1 - _CLOSE) * radius < abs(from_centre) < radius and side * angle >= 0:
            return track.turn(angle, radius)
        return track if abs(point - track.point) < _CLOSE * radius else track.toward(point, radius)

    def _joins(self, track: GroundTrack, radius: float, final: Final) -> list[GroundTrack]:
        last = self._envelope.radius(0.0, 0.0, self._envelope.slowest)
        return track.joins(final.fix, cmath.phase(final.end.direction), radius, last)

    def _after_descending(
        self, start: _Start, tracks: tuple[GroundTrack, GroundTrack], final: Final, high: Heights
    ) -> Heights:
        """With laps to lose height: at the start of the final approach, or else before the way there."""
        (track, way), slowest = tracks, self._envelope.slowest
        radius = self._envelope.radius(0.0, 0.0, slowest)
        laps = math.ceil(1.1 * high.excess / (math.tau * radius * self._envelope.descent(slowest)))
        for side in (RIGHT, LEFT) if laps <= _MOST_LAPS else ():
            circled = way.marked(APPROACH, way.leg, slowest).turn(side * laps * math.tau, radius)
            if (heights := self._heights(start, final.flown(circled), 2, final)).is_sound:
                return heights
            circled = track.turn(side * laps * math.tau, first := self._radius(start, track))
            circled = min(self._joins(circled, first, final), key=lambda each: each.length)
            if (heights := self._heights(start, final.flown(circled), 2, final)).is_sound:
                return heights
        return high
