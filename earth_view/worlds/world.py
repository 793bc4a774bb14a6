"""A view's world with its people and parked cars, kept supplied with tiles and run by its clock."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from earth_view.catalogue import AircraftType, Catalogue
from earth_view.models import Camera, GeoPose, Orbit, ViewRequest
from earth_view.stamps.collection import Stamps
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.airfield_plan import AirfieldPlan
from earth_view.worlds.ferries import FerryService
from earth_view.worlds.replay_hooks import ReplayHooks
from earth_view.worlds.streaming import TileStreamer
from earth_view.worlds.track import Track
from sim.conditions import Conditions
from sim.core import WorldCore
from sim.ferries import Ferries
from sim.kinds.walker.wayfinding import HORIZON
from sim.parking import Parking
from sim.people.goals import pursue
from sim.people.seating import People, Person
from sim.physics.body import whole_steps
from sim.pool import Body
from sim.stepping import UPKEEP_STEPS
from sim.traffic.ambient import VANISHING, TrafficSettings
from terrain.geodesy.frame import Frame, Position
from terrain.sampling.sampler import Ground

PLAYER = "player"
# The metres of ground that it takes to put someone down, or to find a way on foot.
ELBOW_ROOM = HORIZON + 15.0
# The frame is re-anchored when the player is this many metres from its anchor.
_REANCHOR_DISTANCE = 5_000.0
# A traffic tile is kept until it is this many metres farther than where it is needed.
_TRAFFIC_SLACK = 200.0
# A player who is faster than this, in m/s, would be gone before new traffic had come.
_OUTRUNS_TRAFFIC = 60.0


class Placement(NamedTuple):
    start: GeoPose
    altitude: float
    airspeed: float | None = None
    scale: float = 1.0


class Simulation:
    """Its users hold `lock` to read it or to give an order, and are `changing` it otherwise."""

    def __init__(
        self,
        catalogue: Catalogue,
        supplies: TileStreamer,
        world: WorldCore,
        conditions: Conditions,
        focus: Placement,
    ) -> None:
        self.place_data = supplies.place_data
        self.catalogue = catalogue
        self.stamps = supplies.stamps
        self.is_manual = supplies.waits
        self.lock = threading.RLock()
        self.track = Track()
        self.cuts = 0
        """How often it has jumped to a saved state, after which a page starts its picture afresh."""
        self._has_changed = True

        self.supplies = supplies
        self.world = world
        self.spare = 0.0
        self.conditions = conditions
        self.people = People(world, catalogue.person, catalogue.person.spec)
        self.parking = Parking(world, catalogue.mix)
        self.ferries = Ferries(world, catalogue.ferries)
        self.ferry_service = FerryService(supplies, self.people, self.ferries)
        self.focus = focus
        """What an orbit looks at, which then counts as the player's position."""
        self.orbit: Orbit | None = None
        self.cameras: dict[bool, Camera] = {False: "cockpit", True: "chase"}
        """By whether the player is seated."""
        self.loans: list[str] = []
        """The vehicles that modes have made, the oldest first."""
        self.airfield: AirfieldPlan | None = None
        self.airfield_aircraft: dict[str, str] = {}
        """The id of each that belongs there, by type."""
        self.bases: dict[str, Placement] = {}
        """Where each aircraft that began on the ground starts again, by id."""

    @classmethod
    def begin(
        cls, place_data: PlaceData, catalogue: Catalogue, stamps: Stamps, start: GeoPose, request: ViewRequest
    ) -> Self:
        supplies, water = TileStreamer(place_data, stamps, waits=request.clock == "manual"), request.water
        frame = Frame(**position_of(start)._asdict())
        world = WorldCore(
            frame, supplies.terrain, waves=water.waves, current=water.current, wind=request.wind
        )
        focus = Placement(start, place_data.queries.require(start.latitude, start.longitude))
        simulation = cls(catalogue, supplies, world, Conditions(water=water, wind=request.wind), focus)
        simulation.set_traffic(
            request.traffic or (TrafficSettings(density=0) if supplies.waits else TrafficSettings())
        )
        return simulation

    def take_over(self, other: "Simulation", *, is_cut: bool = True) -> None:
        """All its state. The lock, the track, the tape and the host's rule stay."""
        other.world.boat_rule, other.supplies.tape = self.world.boat_rule, self.tape
        self.supplies.give_up()
        vars(self).update(vars(other) | {"lock": self.lock, "track": self.track, "cuts": self.cuts + is_cut})

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            self._has_changed = True
            self.tape.note_change()
            yield

    @property
    def tape(self) -> ReplayHooks:
        return self.supplies.tape

    def use_tape(self, tape: ReplayHooks) -> None:
        self.supplies.tape = tape
        if not tape.is_playing:
            self.supplies.waits = self.is_manual

    @property
    def position(self) -> Position:
        """The player's."""
        return whereabouts(self.player.body) if self.player else position_of(self.focus.start)

    @property
    def player(self) -> Person | None:
        return self.people.by_id.get(PLAYER)

    def to_local(self, start: GeoPose) -> tuple[float, float, float]:
        """(x, z, heading) in the world's frame."""
        x, z = self.world.frame.to_local(latitude=start.latitude, longitude=start.longitude)
        return x, z, start.heading - self.world.frame.north_offset(x, z)

    def load_around(self, position: Position, metres: float = ELBOW_ROOM) -> None:
        self.supplies.load(keys_around(position, metres), self.world)

    def prepare_around(self, body: Body) -> None:
        """Bring in the ground and the parked cars that someone who gets in or out of a body can meet."""
        self.load_around(whereabouts(body), ELBOW_ROOM + body.spec.length)
        self.parking.wake_around(body.state.x, body.state.z)

    def keep_anchor_near(self, position: Position) -> None:
        x, z = self.world.frame.to_local(**position._asdict())
        if math.hypot(x, z) > _REANCHOR_DISTANCE:
            self.world.reanchor(x, z)
            self.supplies.use_solids(self.supplies.solids, self.world)

    def set_traffic(self, settings: TrafficSettings) -> None:
        self.world.traffic.start_over(settings)
        self.ferry_service.stop()
        self._keep_traffic()

    def greet_player(self, *, is_new_here: bool = True) -> None:
        """After the player has changed bodies or places."""
        self.world.traffic.is_fresh |= is_new_here
        pilot = self.player.body if self.player and self.player.steers else None
        weapons = pilot.design.weapons if pilot and isinstance(pilot.design, AircraftType) else None
        self.world.practice.begin(pilot, weapons)
        self.world.practice.keep_targets(self._ground_at)
        if self.player:
            body = self.player.body
            self.parking.wake_around(body.state.x, body.state.z)
            self._prefetch()

    def run(self, seconds: float, check: Callable[[], None]) -> None:
        """Part of a step carries over. Upkeep falls on fixed steps, however the caller divides its time.

        `check` is called between those, and ends the run by raising.
        """
        check()
        steps, spare = whole_steps(self.spare, seconds)
        # After a tile that could not be built, the clock stays where the world stopped.
        self.spare = 0.0
        while steps:
            steps -= self._advance(min(steps, UPKEEP_STEPS - self.world.steps % UPKEEP_STEPS))
            if steps:
                check()
        self.spare = spare

    def _advance(self, most: int) -> int:
        world, tape, supplies = self.world, self.tape, self.supplies
        first, last = world.steps, world.steps + tape.begin_run(most)
        if self._has_changed:
            self._note_track()
        supplies.collect(world)
        try:
            while (missing := world.advance(last - world.steps, pause=supplies.waits)) is not None:
                supplies.fetch([missing])
        finally:
            tape.end_run(world.steps - first)
        if world.steps % UPKEEP_STEPS == 0:
            self._keep_up()
        tape.settle()
        return last - first

    def _note_track(self) -> None:
        self._has_changed = False
        if self.player:
            self.track.note(self.player.body, self.world.time)

    def _keep_up(self) -> None:
        errands = {person: person.errand for person in self.people.by_id.values() if person.errand}
        self.parking.update({errand.vehicle for errand in errands.values()})
        for person in errands:
            body = person.body
            if self.world.is_awake(body) and self.supplies.fetch(keys_around(whereabouts(body), ELBOW_ROOM)):
                self.parking.wake_around(body.state.x, body.state.z)
                pursue(self.people, person)
        if self.player:
            self.keep_anchor_near(whereabouts(self.player.body))
        self.world.sleep_distant()
        self.supplies.feed.make_room()
        self.ferries.steer()
        self._prefetch()
        self._keep_practice()
        self._keep_traffic()
        self._note_track()

    def _keep_practice(self) -> None:
        practice = self.world.practice
        if practice.shooter and not (self.player and self.player.body is practice.shooter):
            practice.begin(None, None)
        practice.keep_targets(self._ground_at)

    def _ground_at(self, x: float, z: float, radius: float) -> Ground | None:
        """Once its tiles are resident."""
        is_there = self.supplies.fetch(keys_around(self.world.frame.to_position(x, z), 1.1 * radius))
        return self.world.ground if is_there else None

    def _keep_traffic(self) -> None:
        world, traffic, body = self.world, self.world.traffic, self.player and self.player.body
        if not len(traffic.roads.cars):
            traffic.use(self.supplies.wait_for_traffic(()), world.frame)
            return
        position, reach = self.position, VANISHING * traffic.settings.radius
        keys = traffic.tiles.keys() & keys_around(position, reach + _TRAFFIC_SLACK)
        if not (body and math.hypot(body.state.vx, body.state.vz) > _OUTRUNS_TRAFFIC):
            keys.update(keys_around(position, reach))
            if traffic.settings.ferries:
                self.ferry_service.keep_up(position)
        if (tiles := self.supplies.traffic(keys)) is not None:
            traffic.use(tiles, world.frame)
        x, z = world.frame.to_local(**position._asdict())
        traffic.populate(x, z, self.catalogue.mix, world.surroundings().boxes)

    def _prefetch(self) -> None:
        """Along the way of the player, and of each ferry."""
        bodies = [*([self.player.body] if self.player else []), *self.ferries.voyages]
        self.supplies.prefetch(list(filter(self.world.is_awake, bodies)))


def position_of(start: GeoPose) -> Position:
    return Position(start.latitude, start.longitude)


def whereabouts(body: Body) -> Position:
    return body.frame.to_position(body.state.x, body.state.z)
