"""The drivers of a world with their journeys, and the steps that their plans are made of."""

from typing import TYPE_CHECKING, Any

import numpy as np

from earth_view.tiles.feed import keys_around
from earth_view.worlds.autopilots.autopilot import Autopilot
from earth_view.worlds.autopilots.driving.journey import OLD_POINTS, Journey, Outset
from sim.autopilots.car.roster import BEGIN, DriverRoster
from sim.autopilots.car.state import LINE, Surroundings
from sim.kinds.bodies import Body
from sim.physics.body import STEPS_PER_SECOND
from terrain.errors import RefusedError

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

# A driver that has failed at something tries again after this many steps.
RETRY_STEPS = 10 * STEPS_PER_SECOND
# A search looks at the ground this many metres beyond its reach.
_ELBOW_ROOM = 20.0


class Drivers:
    around: Surroundings
    """What they saw in this round."""

    def __init__(self, autopilot: Autopilot[Any]) -> None:
        self._autopilot = autopilot
        self.roster = DriverRoster()
        self.journeys: dict[Body, Journey] = {}

    @property
    def world(self) -> "EarthWorld":
        return self._autopilot.world

    def spot(self, body: Body) -> int:
        """The point of its line that a car is at."""
        return int(self.roster.path(body)[self.roster.guest(body).tail].spot)

    def left(self, body: Body) -> float:
        return float(self.roster.line(body)[self.spot(body)].left)

    def set_out(self, body: Body, departure: Outset) -> None:
        self.roster.carry(body)
        self.journeys[body], trip = departure.journey, self.roster.trip(body)
        line = departure.journey.line_of(departure.points, body.frame)
        trip.points, trip.is_whole = len(line), departure.journey.is_whole
        self.roster.line(body)[: len(line)], trip.kerb = line, -1.0 if departure.keeps_left else 1.0
        self.start_again(body, 0)

    def start_again(self, body: Body, near: int | None = None) -> float:
        """With a new path from where the car is. Returns how far that is from its line."""
        spot, distance = self.roster.nearest_point(body, self.spot(body) if near is None else near)
        self.roster.line(body)["shift"] = 0.0
        self.roster.change_path(self.world, body, BEGIN, spot)
        self.journeys[body].problem = None
        return distance

    def lengthen_line(self, body: Body) -> None:
        journey, trip, line = self.journeys[body], self.roster.trip(body), self.roster.line(body)
        try:
            new = journey.line_of(journey.next_points(self.world.place_data), body.frame)
        except RefusedError as error:
            self.give_up(body, str(error))
            return
        path = self.roster.path(body)[self.roster.guest(body).tail : trip.traced + 1]
        dropped = max(int(path["spot"].min()) - OLD_POINTS, trip.points + len(new) - LINE, 0)
        points = np.concatenate([line[dropped : trip.points].view(np.ndarray), new])
        line[: len(points)], path["spot"] = points, np.maximum(path["spot"] - dropped, 0)
        trip.points, trip.is_whole = len(points), journey.is_whole

    def can_see(self, body: Body, metres: float) -> bool:
        """Whether the ground is there for a search. In real time it may have yet to come."""
        world, count = self.world, len(self.world.resident)
        has_ground = world.streamer.fetch(keys_around(body.position, metres + _ELBOW_ROOM))
        if len(world.resident) != count:
            bays = world.parking.boxes() if world.parking.is_on else self.around.bays
            self.around = self.around._replace(ground=world.ground, bays=bays)
        return has_ground

    def arrive(self, body: Body) -> None:
        self._stand(body)
        self.roster.trip(body).is_there, self.journeys[body].problem = True, None

    def give_up(self, body: Body, problem: str) -> None:
        self._stand(body)
        self.journeys[body].problem, self.journeys[body].retry_at = problem, self.world.steps + RETRY_STEPS

    def _stand(self, body: Body) -> None:
        self.roster.rest(body)
        body.state["controls"] = 0.0, 0.0, 1.0
