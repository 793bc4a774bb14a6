"""A world on the Earth: vehicles, people, traffic, conditions and time, for any number of players."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from earth_view.catalogue import Catalogue
from earth_view.models import GeoPose
from earth_view.stamps.collection import Stamps
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.airfield_plan import AirfieldPlan
from earth_view.worlds.autopilots.autopilot import Autopilot, Engagement, Itinerary
from earth_view.worlds.ferries import FerryService
from earth_view.worlds.players import HOST, Placement, Player
from earth_view.worlds.replay_hooks import ReplayHooks
from earth_view.worlds.streaming import TileStreamer
from earth_view.worlds.tracks.log import TrackLog
from sim.conditions import Conditions
from sim.core import System, WorldCore
from sim.ferries import Ferries
from sim.kinds.bodies import Body
from sim.kinds.walker.wayfinding import HORIZON
from sim.parking import Parking
from sim.people.seating import People
from sim.stepping.stepper import Stepper
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame, Position

# The metres of ground that it takes to put someone down, or to find a way on foot.
ELBOW_ROOM = HORIZON + 15.0
# The frame is re-anchored when the players are this many metres from its anchor.
_REANCHOR_DISTANCE = 5_000.0
# What a restore leaves as it is.
_LASTING = "lock", "players", "placing", "paused", "boat_rule", "cuts", "restores", "track_log"


class Setting(NamedTuple):
    """What all worlds of one place share."""

    place_data: PlaceData
    catalogue: Catalogue
    stamps: Stamps


@dataclass
class AirfieldState:
    plan: AirfieldPlan | None = None
    aircraft: dict[str, str] = field(default_factory=dict)
    """The id of each that belongs there, by type."""
    bases: dict[str, Placement] = field(default_factory=dict)
    """Where each aircraft that began on the ground, there or elsewhere, starts again."""


class EarthWorld(WorldCore):
    """Its users hold `lock` to read it or to steer, and are `changing` it otherwise."""

    def __init__(
        self,
        setting: Setting,
        anchor: Position,
        conditions: Conditions,
        systems: Sequence[System] = (),
        stepper: Stepper | None = None,
        is_manual: bool = True,
    ) -> None:
        self.place_data, self.catalogue, self.stamps = self._setting = setting
        self.streamer = TileStreamer(self.place_data, self.stamps, waits=is_manual)
        super().__init__(Frame(**anchor._asdict()), self.streamer.terrain, conditions, systems, stepper)
        self.is_manual, self.paused, self.lock = is_manual, False, threading.RLock()
        self.players: dict[str, Player] = {}
        self.people = People(self, self.catalogue.person, self.catalogue.person.spec)
        self.parking = Parking(self, self.catalogue.mix)
        self.ferries = Ferries(self, self.catalogue.ferries)
        self.ferry_service = FerryService(self.streamer, self.people, self.ferries)
        self.airfield = AirfieldState()
        self.track_log = TrackLog()
        self.autopilots: dict[str, Autopilot[Any]] = {}
        """By kind, once one has been engaged."""
        self.engagements: dict[Body, Engagement] = {}
        self._engaged = 0
        self.placing: dict[str, Future[None]] = {}
        """The vehicles whose terrain has not come yet."""
        self.cuts = self.restores = 0
        """How often a page has had to start its picture afresh, and how often the state was replaced."""
        self._has_changed = True

    def __reduce__(self) -> NoReturn:
        raise TypeError("a view or a fleet cannot go to another process: send its snapshot() instead")

    def blank(self, anchor: Position, conditions: Conditions) -> "EarthWorld":
        """Return an empty world like this one, to be filled and then adopted."""
        stepper = Stepper(self.stepper.threads, self.stepper.collisions)
        world = EarthWorld(self._setting, anchor, conditions, self.systems, stepper, self.is_manual)
        world.reach = self.reach
        return world

    def adopt(self, other: "EarthWorld", *, is_cut: bool = True) -> None:
        """Take over all the state of another, which is then of no use."""
        if self.players.keys() != other.players.keys():
            raise RefusedError("other players are in this world: it cannot go back to a saved state")
        for name, player in self.players.items():
            own = {"track": player.track, "has_left": player.has_left}
            vars(player).update(vars(other.players[name]) | own)
        other.streamer.hooks, other.revision = self.hooks, max(self.revision, other.revision) + 1
        self.streamer.give_up()
        vars(self).update({name: value for name, value in vars(other).items() if name not in _LASTING})
        parts: list[Any] = [self.people, self.parking, self.ferries, self.ferry_service]
        for part in (*parts, *self.autopilots.values()):
            part.world = self
        self.cuts, self.restores = self.cuts + is_cut, self.restores + 1

    def join(self, focus: Placement) -> Player:
        """Add a player, in orbit."""
        with self.changing():
            player = Player(self.new_id("guest") if self.players else HOST, self.people, focus)
            self.players[player.id] = player
            return player

    def note_itinerary(self, body: Body, itinerary: Itinerary) -> None:
        self._engaged += 1
        self.engagements[body] = Engagement(self._engaged, itinerary)

    def take_over(self, body: Body) -> None:
        self.engagements.pop(body, None)
        super().take_over(body)

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            self._has_changed = True
            self.hooks.note_change()
            yield

    @contextmanager
    def working_at(self, position: Position, metres: float) -> Iterator[None]:
        """Change things at a point, however far off. The world runs on while the ground there is built."""
        self.place_data.build_around(position, metres)
        with self.changing(), self.visiting(position):
            self.load_around(position, metres)
            yield

    @property
    def hooks(self) -> ReplayHooks:
        return self.streamer.hooks

    def use_hooks(self, hooks: ReplayHooks) -> None:
        self.streamer.hooks = hooks
        if not hooks.is_playing:
            self.streamer.waits = self.is_manual

    def to_local(self, start: GeoPose) -> tuple[float, float, float]:
        """(x, z, heading) in the world's frame."""
        x, z = self.frame.to_local(latitude=start.latitude, longitude=start.longitude)
        return x, z, start.heading - self.frame.north_offset(x, z)

    def load_around(self, position: Position, metres: float = ELBOW_ROOM) -> None:
        self.streamer.load(keys_around(position, metres), self)

    def prepare_around(self, body: Body) -> None:
        """Bring in the ground and the parked cars that someone who gets in or out of a body can meet."""
        self.load_around(body.position, ELBOW_ROOM + body.spec.length)
        self.parking.wake_around(body.state.x, body.state.z)

    def keep_anchor_near(self, player: Player, position: Position) -> None:
        """Near the middle of where a player is about to be, and of the others who are not in orbit."""
        others = [x.position for x in self.players.values() if x is not player and x.person]
        points = [self.frame.to_local(**each._asdict()) for each in (position, *others)]
        x, z = (sum(values) / len(points) for values in zip(*points, strict=True))
        if math.hypot(x, z) > _REANCHOR_DISTANCE:
            self.reanchor(x, z)
            self.streamer.use_solids(self.streamer.solids, self)

    def note_tracks(self) -> None:
        self._has_changed = False
        for player in self.players.values():
            if person := player.person:
                player.track.note(person.body, self.time)

    def prepare_autopilots(self) -> None:
        for autopilot in self.autopilots.values():
            autopilot.prepare()

    def _run_until_due(self, most: int) -> int:
        hooks = self.hooks
        steps = super()._run_until_due(hooks.begin_run(most))
        hooks.settle()
        return steps

    def _take_steps(self, steps: int) -> None:
        first, streamer = self.steps, self.streamer
        if self._has_changed:
            self.note_tracks()
        streamer.collect(self)
        self.prepare_autopilots()
        try:
            while self.steps < first + steps:
                if missing := self.advance(first + steps - self.steps, pause=streamer.waits):
                    streamer.fetch(missing)
        finally:
            self.hooks.end_run(self.steps - first)
