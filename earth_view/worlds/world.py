"""A world on the Earth, or one region of it: vehicles, people, traffic and conditions in one frame."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NoReturn, cast

from earth_view.catalogue import Catalogue
from earth_view.models import GeoPose
from earth_view.stamps.collection import Stamps
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.airfield_plan import AirfieldPlan
from earth_view.worlds.autopilots.autopilot import Autopilot, Engagement, Itinerary
from earth_view.worlds.commons import Commons
from earth_view.worlds.ferries import FerryService
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.replay_hooks import ReplayHooks, Source
from earth_view.worlds.streaming import TileStreamer
from sim.conditions import Conditions
from sim.core import System, WorldCore
from sim.ferries import Ferries
from sim.kinds.bodies import Body
from sim.kinds.walker.wayfinding import HORIZON
from sim.parking import Parking
from sim.people.seating import People
from sim.physics.rotation import Vector
from sim.physics.totals import TOTALS
from sim.railway.dispatch import Railway
from sim.stepping.stepper import Stepper
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame, Position
from terrain.sources.countries import keeps_left_at

# The metres of ground that it takes to put someone down, or to find a way on foot.
ELBOW_ROOM = HORIZON + 15.0
# The frame is re-anchored when the players are this many metres from its anchor.
_REANCHOR_DISTANCE = 5_000.0
# What a restore leaves as it is.
_LASTING = "commons", "boat_rule"
_LASTING_OF_PLAYER = "report", "name", "track", "is_away", "has_left"


class Setting(NamedTuple):
    """What all worlds of one place share."""

    place_data: PlaceData
    catalogue: Catalogue
    stamps: Stamps
    is_compiled: Callable[[str], bool] = lambda _: True
    """Whether a solver can be called without holding up a running clock."""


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
        self.place_data, self.catalogue, self.stamps, _ = self._setting = setting
        self.streamer = TileStreamer(self.place_data, self.stamps, waits=is_manual)
        super().__init__(Frame(**anchor._asdict()), self.streamer.terrain, conditions, systems, stepper)
        self.is_manual = is_manual
        self.commons = Commons(self)
        self.players: dict[str, Player] = {}
        """Those in this region."""
        self.is_running = True
        """A region of a shared world is stepped only while a player is present in it."""
        self.people = People(self, self.catalogue.person, self.catalogue.person.spec)
        self.parking = Parking(self, self.catalogue.mix, self.catalogue.moored)
        self.ferries = Ferries(self, self.catalogue.ferries)
        self.ferry_service = FerryService(self.streamer, self.people, self.ferries)
        self.railway = Railway(self)
        self.airfield = AirfieldState()
        self.autopilots: dict[str, Autopilot[Any]] = {}
        """By kind, once one has been engaged."""
        self.engagements: dict[Body, Engagement] = {}
        self._has_changed = True

    def __reduce__(self) -> NoReturn:
        raise TypeError("a view or a fleet cannot go to another process: send its snapshot() instead")

    def blank(self, anchor: Position, conditions: Conditions) -> "EarthWorld":
        """Return an empty world like this one, to be filled and then adopted."""
        stepper = Stepper(self.stepper.threads, self.stepper.collisions)
        world = EarthWorld(self._setting, anchor, conditions, self.systems, stepper, self.is_manual)
        world.reach = self.reach
        return world

    @property
    def lock(self) -> threading.RLock:
        return self.commons.lock

    def add_region(self, region: "EarthWorld") -> None:
        """Make another a part of the same world."""
        region.commons, region.named, region.boat_rule = self.commons, self.named, self.boat_rule
        region.airfield, region.decks = self.airfield, self.decks
        region.parking.absent, region.people.owners = self.parking.absent, self.people.owners
        self.commons.regions = [*self.commons.regions, region]

    def adopt(self, other: "EarthWorld", *, is_cut: bool = True) -> None:
        """Take over all the state of another, which has the same players and is then of no use."""
        commons, loaded = self.commons, other.commons
        other.streamer.hooks, other.revision = self.hooks, max(self.revision, other.revision) + 1
        for region in commons.regions:
            region.streamer.give_up()
        vars(self).update({name: value for name, value in vars(other).items() if name not in _LASTING})
        parts: list[Any] = [self.people, self.parking, self.ferries, self.ferry_service, self.railway]
        for part in (*parts, *self.autopilots.values()):
            part.world = self
        commons.regions = [self]
        for region in loaded.regions:
            if region is not other:
                self.add_region(region)
        for name, player in commons.players.items():
            state = vars(loaded.players[name]) | {x: vars(player)[x] for x in _LASTING_OF_PLAYER}
            vars(player).update(state, world=self if state["world"] is other else state["world"])
            player.world.players[name] = player
        commons.itineraries = max(commons.itineraries, loaded.itineraries)
        commons.cuts, commons.restores = commons.cuts + is_cut, commons.restores + 1
        if commons.race:
            commons.race.review("the world was restored")

    def add_player(self, player_id: str, focus: Placement) -> Player:
        """In orbit."""
        player = self.players[player_id] = self.commons.players[player_id] = Player(player_id, self, focus)
        return player

    def keeps_left_at(self, position: Position) -> bool:
        return keeps_left_at(**position._asdict())

    def has_solver(self, name: Literal["traffic", "pedestrians", "railway"]) -> bool:
        """Whether one that a real-time clock can start without may be called now."""
        return self.streamer.has_come(cast(Source, f"{name} solver"), [self._setting.is_compiled(name)])

    def use_airfield(self, plan: AirfieldPlan | None) -> None:
        self.airfield.plan, decks = plan, plan.decks() if plan else None
        for region in self.commons.regions:
            region.decks = decks

    def note_itinerary(self, body: Body, itinerary: Itinerary) -> None:
        self.commons.itineraries += 1
        self.engagements[body] = Engagement(self.commons.itineraries, itinerary)

    def start_again(
        self, body: Body, position: Vector, heading: float, airspeed: float | None = None
    ) -> None:
        """`place` it, with its totals. Its trip goes on, and a crash is not to be wiped from that."""
        totals = {name: body.state[name] for name in TOTALS}
        self.place(body, position, heading, airspeed)
        for name, total in totals.items():
            body.state[name] = total

    def remove(self, body: Body) -> None:
        if body.kind.is_vehicle:
            self.people.owners.pop(body.id, None)
        super().remove(body)

    def take_over(self, body: Body) -> None:
        self.engagements.pop(body, None)
        super().take_over(body)

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            if self not in self.commons.regions:
                raise RefusedError("the world was restored meanwhile: try again")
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
        """Near the middle between where a player is about to be, and the others who are present."""
        others = [x.position for x in self.players.values() if x is not player and not x.is_away]
        points = [self.frame.to_local(**each._asdict()) for each in (position, *others)]
        x, z = ((min(values) + max(values)) / 2 for values in zip(*points, strict=True))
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

    def advance(self, steps: int, *, pause: bool) -> list[int]:
        if (race := self.commons.race) is None:
            return super().advance(steps, pause=pause)
        with race.holding(self):
            return super().advance(steps, pause=pause)

    def _move(self, new: Frame, x: float, z: float) -> None:
        super()._move(new, x, z)
        self.railway.carry()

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
