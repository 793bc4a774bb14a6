"""Driving to waypoints by road, within the traffic's right of way."""

from typing import TYPE_CHECKING, Any

import numpy as np

from earth_view.tiles.feed import NEEDED_SOON
from earth_view.worlds.autopilots.autopilot import Autopilot, Itinerary, Origin
from earth_view.worlds.autopilots.driving.drivers import Drivers
from earth_view.worlds.autopilots.driving.jams import clear_jams
from earth_view.worlds.autopilots.driving.journey import FEW_POINTS, Outset, plan_journey
from earth_view.worlds.autopilots.driving.saving import load_trip, save_trip
from earth_view.worlds.autopilots.driving.setbacks import meet_need, try_again
from sim.autopilots.car.state import LINE
from sim.kinds.bodies import Body
from sim.physics.body import UPKEEP_STEPS
from sim.physics.broadphase import Broadphase
from sim.piloting import AutopilotStatus
from terrain.arrays import Ints, Records
from terrain.errors import InvalidInputError

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

# Seconds at a standstill in traffic after which a driver says that it is blocked. It goes on when it can.
_LONGEST_WAIT = 300.0
# Lanes are built this many metres ahead of need.
_AHEAD = 1500.0


class CarAutopilot(Autopilot[Outset]):
    def __init__(self, world: "EarthWorld") -> None:
        super().__init__(world)
        self.drivers = Drivers(self)
        self._no_bays = Broadphase.with_room_for(0, 0.0)
        self._bays: tuple[object, Broadphase] = None, self._no_bays
        self._is_warm = False

    def warm_up(self, body: Body) -> None:
        if not self._is_warm:
            self.drivers.roster.warm_up(self.world)
            self._is_warm = True

    def plan(self, origin: Origin, itinerary: Itinerary) -> Outset:
        if any(x.altitude is not None or x.altitude_agl is not None for x in itinerary.waypoints):
            raise InvalidInputError("waypoints: a car keeps to the road, and takes no altitude")
        return plan_journey(self.world.place_data, origin, itinerary.waypoints, [])

    def engage(self, body: Body, plan: Outset) -> None:
        body.kind.steer(body, {})
        self.drivers.roster.add(body)
        self.drivers.set_out(body, plan)

    def prepare(self) -> None:
        self.drivers.roster.publish(self.world)

    def steer(self) -> None:
        drivers, world, roster = self.drivers, self.world, self.drivers.roster
        if not roster.slots:
            return
        is_upkeep = world.steps % UPKEEP_STEPS == 0
        if is_upkeep:
            self._lengthen_lines()
        while (keys := roster.missing_ground(world)) and world.streamer.fetch(keys):
            pass
        drivers.around, needy = roster.drive(world, self._parked_cars())
        for body in needy:
            meet_need(drivers, body)
        if is_upkeep:
            clear_jams(drivers)
            for body in roster.bodies_at(~roster.trips["is_driving"] & ~roster.trips["is_there"]):
                try_again(drivers, body)

    def ways_ahead(self) -> tuple[Records, Ints]:
        roster = self.drivers.roster
        table, spots = roster.drivers(self.world), roster.spots(self.world)
        spans, trips = np.zeros((len(table.cars), 2), np.int64), table.trips
        slots = np.flatnonzero(trips["is_driving"] & (trips["row"] >= 0))
        spans[trips["row"][slots]] = (slots * LINE + [spots[slots], trips["points"][slots]]).T
        return table.lines, spans

    def status(self, body: Body) -> AutopilotStatus:
        drivers = self.drivers
        problem = drivers.journeys[body].problem or self.why_asleep(body)
        if (trip := drivers.roster.trip(body)).is_there:
            return AutopilotStatus(state="arrived", remaining=0.0)
        if not problem and trip.waited > _LONGEST_WAIT:
            problem = f"the traffic has not moved for {_LONGEST_WAIT / 60:g} minutes"
        state: Any = "blocked" if problem else "following"
        return AutopilotStatus(state=state, remaining=drivers.left(body), problem=problem)

    def release(self, body: Body) -> None:
        self.drivers.roster.remove(body)
        del self.drivers.journeys[body]
        body.set_controls(body.kind.controls())

    def save(self, body: Body) -> dict[str, Any]:
        return save_trip(self.drivers, body)

    def load(self, body: Body, saved: dict[str, Any]) -> None:
        load_trip(self.drivers, body, saved)

    def _lengthen_lines(self) -> None:
        drivers, roster = self.drivers, self.drivers.roster
        ahead = roster.trips["points"] - roster.spots(self.world)
        is_short = (ahead < FEW_POINTS) & ~roster.trips["is_whole"] & roster.trips["is_driving"]
        bodies = roster.bodies_at(is_short & (roster.trips["row"] >= 0))
        journeys = [drivers.journeys[body] for body in bodies]
        if bodies and self.world.streamer.has_lanes({key for x in journeys for key in x.next_tiles}):
            for body in bodies:
                drivers.lengthen_line(body)
            later = {key for x in journeys for key in x.course.keys(x.cursor.along, _AHEAD)}
            self.world.place_data.lane_tiles.request(later, NEEDED_SOON + 60.0)

    def _parked_cars(self) -> Broadphase:
        world = self.world
        if not world.parking.is_on:
            return self._no_bays
        # Cars leave their bays only as bodies are added, which changes the revision.
        if (version := (world.revision, tuple(world.resident))) != self._bays[0]:
            self._bays = version, world.parking.boxes()
        return self._bays[1]
