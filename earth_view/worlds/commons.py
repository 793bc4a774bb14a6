"""What the regions of one world have in common: its players, its clock and its lock."""

import threading
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AwareDatetime, Field

from earth_view.models import GeoPose
from earth_view.worlds.allowance import Allowance
from earth_view.worlds.players import Player
from earth_view.worlds.tracks.log import TrackLog
from sim.kinds.bodies import Body
from sim.people.seating import Person
from sim.specs import Model
from terrain.errors import NotFoundError

if TYPE_CHECKING:
    from earth_view.worlds.races.race import Race
    from earth_view.worlds.world import EarthWorld


class WorldSettings(Model):
    """What the maker of a shared world has chosen for all."""

    time_of_day: Annotated[float, Field(ge=0, le=24)] | Literal["now"] | AwareDatetime | None = None
    """What pages light it by, as their setting `time`. With none, each page chooses."""
    is_open: bool = True
    """Whether new players may join."""


class Commons:
    """A private world or a fleet has one region. A shared world has one for each group of its players."""

    def __init__(self, first: "EarthWorld") -> None:
        self.lock = threading.RLock()
        self.regions = [first]
        self.id = ""
        self.start = GeoPose(**first.frame.anchor._asdict())
        """Where a player begins who joins while there is no other."""
        self.is_manual = first.is_manual
        self.is_shared = self.paused = self.has_had_maker = False
        self.settings = WorldSettings()
        self.race: Race | None = None
        self.players: dict[str, Player] = {}
        self.track_logs: defaultdict[str | None, TrackLog] = defaultdict(TrackLog)
        """By the player who keeps each. A fleet has none."""
        self.placing: dict[str, Future[None]] = {}
        """The vehicles whose terrain has not come yet."""
        self.cuts = self.restores = 0
        """How often a page has had to start its picture afresh, and how often the state was replaced."""
        self.itineraries = self.commands = self.notices = 0
        """How many have been given to autopilots, have been run, and have changed what `roster_of` gives."""
        self.in_use = Counter[object]()
        """The players and regions that a command is at work on, which regrouping leaves where they are."""
        self.allowance = Allowance()
        self.clock_cost = 0.0
        """The seconds of processor time that its real-time clock has taken."""
        self.is_held = False
        """Its real-time clock waits, because no player who is present has processor time left."""

    @property
    def steps(self) -> int:
        return max(region.steps for region in self.regions)

    @property
    def bodies(self) -> Mapping[str, Body]:
        return ChainMap(*(region.bodies for region in self.regions))

    @property
    def people(self) -> Mapping[str, Person]:
        return ChainMap(*(region.people.by_id for region in self.regions))

    @property
    def owners(self) -> dict[str, str]:
        """See `People.owners`. All regions have the same."""
        return self.regions[0].people.owners

    @property
    def is_asleep(self) -> bool:
        return all(player.is_away for player in list(self.players.values()))

    def give(self, name: str, player: Player) -> None:
        if self.is_shared:
            self.owners[name] = player.id

    def region_of(self, body: Body) -> "EarthWorld":
        for region in self.regions:
            if region.bodies.get(body.id) is body:
                return region
        raise NotFoundError(f"no vehicle has the id {body.id!r}")

    def player(self, player_id: str) -> Player:
        if player_id not in self.players:
            raise NotFoundError(f"no player has the id {player_id[:40]!r}")
        return self.players[player_id]

    @contextmanager
    def using(self, part: "Player | EarthWorld") -> Iterator[None]:
        with self.lock:
            self.in_use[part] += 1
        try:
            yield
        finally:
            with self.lock:
                self.in_use -= Counter([part])
