"""A view's world with its people and parked cars, kept supplied with tiles and run by its clock."""

import math
import threading
from typing import NamedTuple

import numpy as np

from earth_view.airfield.plan import Plan
from earth_view.catalogue import AircraftType, Catalogue
from earth_view.geography import Geography
from earth_view.models import Conditions, Home, ViewRequest
from earth_view.stamps import Stamps
from earth_view.tiles.feed import NEEDED_NOW, NEEDED_SOON, keys_around, keys_of
from earth_view.views.ferries import FerryService
from sim.body import STEPS_PER_SECOND
from sim.fleet import Body
from sim.land.wayfinding import HORIZON
from sim.parking import Parking
from sim.people.errands import pursue
from sim.people.seating import People, Person
from sim.sea.ferries import Ferries
from sim.stepping import UPKEEP_STEPS
from sim.traffic.ambient import VANISHING, TrafficSettings
from sim.world import World
from terrain.arrays import Floats, lattice
from terrain.frame import Frame, Position, frame_to_cells
from terrain.sampler import Ground

PLAYER = "player"
# The metres of ground that it takes to put someone down, or to find a way on foot.
ELBOW_ROOM = HORIZON + 15.0
# The frame is re-anchored when the player is this many metres from its anchor.
_REANCHOR_DISTANCE = 5_000.0
# Tiles are fetched this many metres around the path of the next few seconds.
_PREFETCH_RADIUS = 120.0
_PREFETCH_SECONDS = np.arange(0.0, 10.1, 1.0)
# With its middles, since near the poles a tile is smaller than the square that is fetched.
_SQUARE = lattice(np.linspace(-1, 1, 3), np.linspace(-1, 1, 3))
# A traffic tile is kept until it is this many metres farther than where it is needed.
_TRAFFIC_SLACK = 200.0
# A player who is faster than this, in m/s, would be gone before new traffic had come.
_OUTRUNS_TRAFFIC = 60.0


class Placement(NamedTuple):
    start: Home
    altitude: float
    airspeed: float | None = None
    scale: float = 1.0


class Simulation:
    """Not thread-safe: its users hold `lock`."""

    def __init__(
        self, geography: Geography, catalogue: Catalogue, stamps: Stamps, start: Home, request: ViewRequest
    ) -> None:
        self.geography = geography
        self.catalogue = catalogue
        self.stamps = stamps
        self._stamped: tuple[int, Frame] | None = None
        self.is_manual = request.clock == "manual"
        self.lock = threading.RLock()
        terrain, self._feed = geography.new_terrain()
        frame, water = Frame(**position_of(start)._asdict()), request.water
        self.world = World(frame, terrain, waves=water.waves, current=water.current, wind=request.wind)
        self.conditions = Conditions(water=water, wind=request.wind)
        self.people = People(self.world, catalogue.person, catalogue.person.spec)
        self.parking = Parking(self.world, catalogue.mix)
        self.focus = position_of(start)
        """What counts as the player's position in orbit."""
        self.airfield: Plan | None = None
        self.bases: dict[str, Placement] = {}
        """Where each aircraft that began on the ground starts again, by id."""
        self._traffic_feed = geography.new_traffic_feed()
        self._ferries = Ferries(self.world, catalogue.ferries)
        self._ferry_service = FerryService(geography, self.people, self._ferries, self._fetch)
        self._seconds = 0.0
        self.set_traffic(
            request.traffic or (TrafficSettings(density=0) if self.is_manual else TrafficSettings())
        )

    @property
    def player(self) -> Person | None:
        return self.people.by_id.get(PLAYER)

    def to_local(self, start: Home) -> tuple[float, float, float]:
        """(x, z, heading) in the world's frame."""
        x, z = self.world.frame.to_local(latitude=start.latitude, longitude=start.longitude)
        return x, z, start.heading - self.world.frame.north_offset(x, z)

    def load_around(self, position: Position, metres: float = ELBOW_ROOM) -> None:
        self._feed.load(keys_around(position, metres))
        self._keep_stamps()

    def prepare_around(self, body: Body) -> None:
        """Bring in the ground and the parked cars that someone who gets in or out of a body can meet."""
        self.load_around(whereabouts(body), ELBOW_ROOM + body.spec.length)
        self.parking.wake_around(body.state.x, body.state.z)

    def keep_anchor_near(self, position: Position) -> None:
        x, z = self.world.frame.to_local(**position._asdict())
        if math.hypot(x, z) > _REANCHOR_DISTANCE:
            self.world.reanchor(x, z)
            self._keep_stamps()

    def set_traffic(self, settings: TrafficSettings) -> None:
        self.world.traffic.start_over(settings)
        self._ferry_service.stop()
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

    def run(self, seconds: float) -> None:
        """Part of a step carries over. Upkeep falls on fixed steps, however the caller divides its time."""
        world = self.world
        last = math.floor((self._seconds + seconds) * STEPS_PER_SECOND + 1e-6)
        try:
            while world.steps < last:
                self._advance(min(last - world.steps, UPKEEP_STEPS - world.steps % UPKEEP_STEPS))
                if world.steps % UPKEEP_STEPS == 0:
                    self._keep_up()
        finally:
            # After a tile that could not be built, the clock stays where the world stopped.
            self._seconds = self._seconds + seconds if world.steps >= last else world.time

    def _advance(self, steps: int) -> None:
        last = self.world.steps + steps
        self._feed.collect()
        self._keep_stamps()
        while (missing := self.world.advance(last - self.world.steps, pause=self.is_manual)) is not None:
            self._fetch([missing])

    def _fetch(self, keys: list[int]) -> bool:
        """Whether the tiles are resident, which a manual clock waits for."""
        if self.is_manual:
            self._feed.load(keys)
        elif not self._feed.is_backing_off:
            self._feed.request(keys, NEEDED_NOW)
        return all(key in self.world.atlas for key in keys)

    def _keep_up(self) -> None:
        errands = {person: person.errand for person in self.people.by_id.values() if person.errand}
        self.parking.update({errand.vehicle for errand in errands.values()})
        for person in errands:
            body = person.body
            if self.world.is_awake(body) and self._fetch(keys_around(whereabouts(body), ELBOW_ROOM)):
                self.parking.wake_around(body.state.x, body.state.z)
                pursue(self.people, person)
        if self.player:
            self.keep_anchor_near(whereabouts(self.player.body))
        self.world.lull_strays()
        self._feed.make_room()
        self._ferries.steer()
        self._prefetch()
        self._keep_practice()
        self._keep_traffic()

    def _keep_stamps(self) -> None:
        world, wanted = self.world, (self.stamps.version, self.world.frame)
        if wanted[0] and wanted != self._stamped:
            self._stamped, world.fixtures = wanted, self.stamps.fixtures(world.frame)

    def _keep_practice(self) -> None:
        practice = self.world.practice
        if practice.shooter and not (self.player and self.player.body is practice.shooter):
            practice.begin(None, None)
        practice.keep_targets(self._ground_at)

    def _ground_at(self, x: float, z: float, radius: float) -> Ground | None:
        """Once its tiles are resident."""
        is_there = self._fetch(keys_around(self.world.frame.to_position(x, z), 1.1 * radius))
        return self.world.ground if is_there else None

    def _keep_traffic(self) -> None:
        world, traffic, body = self.world, self.world.traffic, self.player and self.player.body
        if not len(traffic.roads.cars):
            traffic.use(self._traffic_feed.gather((), wait=False) or {}, world.frame)
            return
        position, reach = whereabouts(body) if body else self.focus, VANISHING * traffic.settings.radius
        keys = traffic.tiles.keys() & keys_around(position, reach + _TRAFFIC_SLACK)
        if not (body and math.hypot(body.state.vx, body.state.vz) > _OUTRUNS_TRAFFIC):
            keys.update(keys_around(position, reach))
            if traffic.settings.ferries:
                self._ferry_service.keep_up(position, wait=self.is_manual)
        if (tiles := self._traffic_feed.gather(keys, wait=self.is_manual)) is not None:
            traffic.use(tiles, world.frame)
        x, z = world.frame.to_local(**position._asdict())
        traffic.populate(x, z, self.catalogue.mix, world.surroundings().boxes)

    def _prefetch(self) -> None:
        """Along the way of the player, and of each ferry."""
        bodies = [*([self.player.body] if self.player else []), *self._ferries.voyages]
        if self._feed.is_backing_off or not bodies:
            return
        wanted: set[int] = set()
        for body in filter(self.world.is_awake, bodies):
            state = body.state
            moving = math.hypot(state.vx, state.vz) * _PREFETCH_SECONDS[-1] > _PREFETCH_RADIUS
            for seconds in _PREFETCH_SECONDS if moving else _PREFETCH_SECONDS[[0, -1]]:
                middle = state.x + state.vx * seconds, state.z + state.vz * seconds
                keys = _tile_keys(self.world.frame, middle + _SQUARE * (_PREFETCH_RADIUS + state.radius))
                self._feed.request(keys, NEEDED_SOON + seconds)
                wanted |= keys
        self._feed.keep_only(wanted)


def position_of(start: Home) -> Position:
    return Position(start.latitude, start.longitude)


def whereabouts(body: Body) -> Position:
    return body.frame.to_position(body.state.x, body.state.z)


def _tile_keys(frame: Frame, points: Floats) -> set[int]:
    return set(keys_of(np.array([frame_to_cells(frame.cell_fit, x, z) for x, z in points])).tolist())
