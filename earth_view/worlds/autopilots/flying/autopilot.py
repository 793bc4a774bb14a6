"""Engages aircraft, and plans their flights anew when something has changed."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from earth_view.worlds.autopilots.autopilot import MOST_WAYPOINTS, QUICK_PERIOD, Itinerary, Origin
from earth_view.worlds.autopilots.flying.airplane import LEAD_IN, plan_airplane, plan_circling
from earth_view.worlds.autopilots.flying.briefing import Briefing, Flight
from earth_view.worlds.autopilots.flying.helicopter import plan_helicopter, plan_hover
from earth_view.worlds.autopilots.following import PathFollower, PathTrip
from sim.autopilots import flights
from sim.autopilots.aircraft import look_out, steer_aircraft
from sim.kinds.aircraft.impacts import IMPACTS
from sim.kinds.bodies import Body
from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS
from sim.specs import Model
from terrain.arrays import Record
from terrain.errors import EarthViewError, RefusedError
from terrain.kernels.jit import compile_for

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

MOST_APPROACHES = 4
# In steps: how long a new plan is given to take hold, and how often one that is blocked tries again.
_SETTLING, _RETRY = 10 * STEPS_PER_SECOND, 30 * STEPS_PER_SECOND
# An airplane's plan is not changed while it rolls faster than these m/s, or flies under these metres.
_ROLLING, _LOW = 9.0, 30.0
_WHY_ROUND = {
    flights.OCCUPIED: "the runway was occupied",
    flights.UNSTABLE: "the approach was not steady",
    flights.TOO_LONG: "too little runway was left",
}


class Notes(Model):
    itinerary: Itinerary
    airfield: tuple[float, float, float, float] | None
    """The latitude, longitude, heading and height of the practice airfield that it was planned with."""
    planned_at: Annotated[int, Field(ge=0)] = 0
    misses: Annotated[int, Field(ge=0, le=MOST_WAYPOINTS)] = 0
    """How often it has gone round."""
    problem: Annotated[str, Field(max_length=500)] | None = None


class AircraftAutopilot(PathFollower[Notes]):
    period, kind, notes_type = QUICK_PERIOD, "aircraft", Notes
    record_type, schema = flights.FLIGHT, flights.FLIGHT_SCHEMA
    indices = "index", "aim", "loop_from", "loop_to"

    def __init__(self, world: "EarthWorld") -> None:
        super().__init__(world)
        self._checked: tuple[object] | None = None
        """The airfield with which all trips have been compared."""

    def warm_up(self, body: Body) -> None:
        with self.world.lock:
            tables, around = self.blank_tables(body), self.world.bare_context()
        compile_for(steer_aircraft, *tables, around.ground.cell_fit, (0.0, 0.0))
        compile_for(look_out, *tables, around)

    def plan(self, origin: Origin, itinerary: Itinerary) -> PathTrip[Notes]:
        """One that has flown on too far meanwhile is planned for again, which is quick the second time."""
        body, world = origin.body, self.world
        for number, waypoint in enumerate(itinerary.waypoints):
            if not world.place_data.has_data(waypoint):
                raise RefusedError(f"waypoints.{number}: it lies outside this place's data")
        for _ in range(2):
            with world.lock:
                brief, began, trip = Briefing(world, body), world.time, self._blank_trip(body, itinerary)
            self._fill(trip, _plan(brief, itinerary, 0))
            if brief.is_grounded or world.time - began < LEAD_IN / 2:
                break
        return trip

    def engage(self, body: Body, plan: PathTrip[Notes]) -> None:
        body.control(engine=True, engines={})
        plan.notes = plan.notes.model_copy(update={"planned_at": self.world.steps})
        self.keep(body, plan)

    def keep(self, body: Body, trip: PathTrip[Notes]) -> None:
        super().keep(body, trip)
        self._checked = None

    def release(self, body: Body) -> None:
        super().release(body)
        state = body.state
        is_standing = state.grounded and not (state.vx or state.vz)
        body.control(pitch=0.0, roll=0.0, yaw=0.0, brake=bool(state.controls.brake and is_standing))

    def problem(self, body: Body, trip: PathTrip[Notes]) -> str | None:
        record, state = trip.record, body.state
        if trouble := _trouble(state, body.design.label):
            return None if record["has_touched"] and state.grounded and not state.impact else trouble
        if record["is_obstructed"] and state.grounded and not record["has_touched"]:
            return "something stands in its way"
        return trip.notes.problem

    def steer(self) -> None:
        if not self.trips:
            return
        world, tables = self.world, self.tables()
        self._check_airfield()
        is_upkeep = world.steps % UPKEEP_STEPS == 0
        if is_upkeep:
            look_out(*tables, world.context())
        if steer_aircraft(*tables, world.frame.cell_fit, world.conditions.wind) or is_upkeep:
            bodies, trips = list(self.trips), tables.trips
            for number in np.flatnonzero((trips["alarm"] > 0) | (trips["is_halted"] & is_upkeep)).tolist():
                if world.is_awake(body := bodies[number]) and not body.state.impact:
                    self._review(body, self.trips[body])

    def _check_airfield(self) -> None:
        if self._checked is None or self._checked[0] is not self.world.airfield.plan:
            self._checked, airfield = (self.world.airfield.plan,), self._airfield()
            for trip in self.trips.values():
                if trip.notes.airfield != airfield:
                    is_landing = trip.path["stage"][trip.record["index"]] >= flights.FINAL
                    alarm = flights.UNSTABLE if is_landing else flights.CHANGED
                    trip.record["alarm"] = max(trip.record["alarm"], alarm)

    def _airfield(self) -> tuple[float, float, float, float] | None:
        plan = self.world.airfield.plan
        return (*plan.frame.anchor, plan.heading, plan.height) if plan else None

    def _review(self, body: Body, trip: PathTrip[Notes]) -> None:
        """Plan anew, if this is the time for it."""
        record, notes, state = trip.record, trip.notes, body.state
        alarm, age = int(record["alarm"]), self.world.steps - notes.planned_at
        if not alarm:
            is_due = age >= _RETRY and notes.misses < MOST_APPROACHES
        elif alarm == flights.CHANGED:
            is_due = True
        else:
            is_due = age >= _SETTLING or (alarm > flights.STRAYED and not notes.problem)
            # The kernel raises it again for as long as it holds.
            record["alarm"] = flights.NO_ALARM
        if state.grounded and record["has_touched"]:
            record["alarm"] = flights.NO_ALARM
        elif is_due and (alarm > flights.STRAYED or not _is_busy(body, trip)):
            self._plan_anew(body, trip, alarm)

    def _plan_anew(self, body: Body, old: PathTrip[Notes], alarm: int) -> None:
        """Where there is no way on, it waits in the air, and failing that keeps to its old path."""
        itinerary, brief = old.notes.itinerary, Briefing(self.world, body)
        trip, first = self._blank_trip(body, itinerary), int(old.path["leg"][old.record["index"]])
        has_missed = alarm in _WHY_ROUND and not body.state.is_helicopter
        misses, problem = 0 if alarm == flights.CHANGED else old.notes.misses + has_missed, None
        try:
            if has_missed and misses >= MOST_APPROACHES:
                raise RefusedError(f"it has gone round {misses} times, the last since {_WHY_ROUND[alarm]}")
            self._fill(trip, _plan(brief, itinerary, first))
        except EarthViewError as error:
            problem = old.notes.problem if misses >= MOST_APPROACHES and not has_missed else str(error)[:500]
            # One that waits already keeps to its place.
            self._fill(trip, _waiting(brief, old, first, is_settled=bool(old.notes.problem) and not alarm))
        trip.record["is_halted"], trip.record["over"] = problem is not None, old.record["over"]
        trip.record["has_arrived"] = old.record["has_arrived"] and not old.notes.problem
        changes = {"planned_at": self.world.steps, "misses": min(misses, MOST_APPROACHES), "problem": problem}
        trip.notes = trip.notes.model_copy(update=changes)
        self.keep(body, trip)

    def _blank_trip(self, body: Body, itinerary: Itinerary) -> PathTrip[Notes]:
        """With what it is planned for."""
        notes = Notes(itinerary=itinerary, airfield=self._airfield())
        trip, engines = PathTrip(np.zeros(1, self.record_type), None, notes), body.state.engines
        trip.record["wind_east"], trip.record["wind_south"] = self.world.conditions.wind
        trip.record["engines"] = body.state.engine_count - engines["failed"].sum()
        trip.record["over"] = flights.NO_HEIGHT
        return trip

    def _fill(self, trip: PathTrip[Notes], flight: Flight) -> None:
        trip.path = flight.path
        for name, value in flight.fields.items():
            trip.record[name] = value


def _trouble(craft: Record, label: str) -> str | None:
    if craft["impact"]:
        return f"the {label} has crashed: {IMPACTS[craft['impact']]}"
    failed = craft["engines"]["failed"][: craft["engine_count"]]
    if failed.all():
        return "the engine has failed" if len(failed) == 1 else "every engine has failed"
    return "an engine has failed, so it does not take off" if failed.any() and craft["grounded"] else None


def _plan(brief: Briefing, itinerary: Itinerary, first: int) -> Flight:
    """From the waypoint of that number on."""
    if trouble := _trouble(brief.craft, brief.label):
        raise RefusedError(trouble)
    waypoints, last = itinerary.waypoints, len(itinerary.waypoints) - 1
    legs = brief.legs(waypoints, first if itinerary.land else min(first, last))
    landing = brief.leg(last, waypoints[last]) if itinerary.land else None
    return (plan_helicopter if brief.craft["is_helicopter"] else plan_airplane)(brief, legs, landing)


def _waiting(brief: Briefing, old: PathTrip[Notes], first: int, *, is_settled: bool) -> Flight:
    if not (is_settled or brief.is_grounded or _trouble(brief.craft, brief.label)):
        with suppress(EarthViewError):
            flight = (plan_hover if brief.craft["is_helicopter"] else plan_circling)(brief, first)
            # What was left of the trip stays so.
            return flight._replace(fields=flight.fields | {"left": old.remaining})
    kept = "index along goal left braking pad best_climb fastest loop_from loop_to aim lands has_touched"
    return Flight(old.path, {name: old.record[name] for name in kept.split()})


def _is_busy(body: Body, trip: PathTrip[Notes]) -> bool:
    """Whether it is taking off or landing."""
    state, stage = body.state, trip.path["stage"][trip.record["index"]]
    if state.is_helicopter:
        return bool(trip.record["has_touched"]) and not trip.notes.problem
    if state.grounded:
        return bool(math.hypot(state.vx, state.vz) > _ROLLING * body.scale * (stage == flights.TAXI))
    return bool(
        stage >= flights.FINAL or state.y - state.floor < _LOW * body.scale * (stage <= flights.CRUISE)
    )
