"""What passes between one world and its streams at each tick."""

import asyncio
import logging
import random
import threading
import time
from collections import deque
from collections.abc import Callable

from pydantic_core import to_json

from earth_view.api.solvers import Solvers
from earth_view.api.view import View
from earth_view.api.world import SharedWorld
from earth_view.runtime.cpu import working_time
from earth_view.service.problems import problem
from earth_view.worlds.crowd import MOST_DRAWN, crowd_of
from earth_view.worlds.players import Player, Report
from earth_view.worlds.replication.census import Census
from earth_view.worlds.replication.replica import Replica
from earth_view.worlds.replication.states import StatePacker
from earth_view.worlds.reports import publish
from earth_view.worlds.world import EarthWorld
from terrain.errors import EarthViewError

log = logging.getLogger(__name__)

# By whether the world is shared: the bytes a second of a compact stream, and the ticks between its crowds.
BYTES_PER_SECOND, _TICKS_PER_POSES = {True: 25_000, False: 100_000}, {True: 3, False: 4}
_TICKS_PER_CROWD = 5
# What WebSocket, TCP and IP add to a message.
_HEADER_BYTES = 56
# A stream saves up bytes for so many seconds, and owes them for so many after a burst.
_LONGEST_SAVING, _LONGEST_DEBT = 0.15, 0.5
# A stream with more messages waiting gets no new ones, so a slow client skips states and never lags.
_MOST_WAITING = 3
# A roster stands a second for each so many bytes of it, or a class that joins would get little else.
_ROSTER_BYTES_PER_SECOND = 6000


class Subscriber:
    """One stream, with what it has been told."""

    def __init__(self, view: View, *, is_compact: bool) -> None:
        self.view, self.is_compact = view, is_compact
        self.outbox: deque[str | bytes] = deque()
        self.has_mail = asyncio.Event()
        self.has_failed = False
        self.report: Report | None = None
        self.roster = ""
        self.race_edition: object = None
        self.crowd: bytes | None = None
        """The last in the plain format, without its time."""
        self.states, self.replica = StatePacker(), Replica()
        self.phase = random.randrange(12)
        """It spreads the crowds of a class over the ticks."""
        self.credit = 0.0
        """The bytes that it may be sent now."""

    def post(self, message: str | bytes) -> None:
        self.outbox.append(message)
        self.credit -= len(message) + _HEADER_BYTES

    def post_json(self, document: dict[str, object]) -> None:
        self.post(to_json(document).decode())


class Channel:
    """It never waits for the world's lock, so a long step of one world holds up no other."""

    def __init__(self, world: SharedWorld, solvers: Solvers) -> None:
        self.world, self._solvers = world, solvers
        self.subscribers: list[Subscriber] = []
        """It is replaced whole, so reading it needs no lock."""
        self.ticked_at = 0.0
        """When a real-time clock last saw to it."""
        self.has_ticked = False
        """The players' reports are older than the world, and are left to it to renew."""
        self._inputs: deque[tuple[Subscriber, Callable[[], object]]] = deque()
        self._telling = threading.Lock()
        self._told_at = time.monotonic()
        # Or the crowds of all worlds would fall on one tick.
        self._ticks = random.randrange(_TICKS_PER_CROWD * max(_TICKS_PER_POSES.values()))
        self._roster, self._roster_notices, self._roster_stands_until = "", -1, 0.0
        self._censuses: dict[EarthWorld, Census] = {}
        self._renewed: set[EarthWorld] = set()
        self._crowds: dict[EarthWorld, tuple[bytes, str]] = {}

    def queue(self, subscriber: Subscriber, change: Callable[[], object]) -> int:
        """Make it now if the world is free, and else before the next tick. Return how many are waiting."""
        self._inputs.append((subscriber, change))
        self.take_inputs()
        return len(self._inputs)

    def take_inputs(self) -> bool:
        """Return whether none is left."""
        return not self._inputs or self.world.if_free(self._take_inputs) is not None

    def tell(self) -> None:
        """Fill the outboxes. If another thread has the world, they get only the latest states."""
        if self._telling.acquire(blocking=False):
            try:
                if self.world.if_free(self._tell_all) is None and not self.has_ticked:
                    self._tell(has_world=False)
            except Exception:
                _fail(*self.subscribers)
            finally:
                self._telling.release()

    def _tell_all(self) -> bool:
        commons, has_ticked, self.has_ticked = self.world.commons, self.has_ticked, False
        began = working_time() if has_ticked else 0.0
        self._take_inputs()
        if has_ticked and not (commons.paused or commons.is_held):
            publish(commons)
        self._tell(has_world=True)
        if has_ticked:
            commons.clock_cost += working_time() - began
        return True

    def _take_inputs(self) -> bool:
        while self._inputs:
            subscriber, change = self._inputs.popleft()
            try:
                change()
            except EarthViewError as error:
                subscriber.post_json({"problem": problem(error).model_dump()})
            except Exception:
                _fail(subscriber)
        return True

    def _tell(self, *, has_world: bool) -> None:
        commons, now = self.world.commons, time.monotonic()
        rate, seconds, self._told_at = BYTES_PER_SECOND[commons.is_shared], now - self._told_at, now
        self._ticks += has_world
        self._renewed, self._crowds = set(), {}
        for subscriber in self.subscribers:
            credit = max(subscriber.credit, -rate * _LONGEST_DEBT) + rate * seconds
            subscriber.credit = min(credit, rate * _LONGEST_SAVING)
            player = commons.players.get(subscriber.view.player)
            if player and not (
                player.has_left or subscriber.has_failed or len(subscriber.outbox) > _MOST_WAITING
            ):
                try:
                    self._tell_news(subscriber, now)
                    self._tell_motion(subscriber, player, has_world=has_world)
                except Exception:
                    _fail(subscriber)
        if has_world and len(self._censuses) > len(self._renewed):
            self._censuses = {x: census for x, census in self._censuses.items() if x in commons.regions}

    def _tell_news(self, subscriber: Subscriber, now: float) -> None:
        """What changes seldom."""
        commons, race = self.world.commons, subscriber.view.race
        if commons.is_shared and commons.notices != self._roster_notices and now >= self._roster_stands_until:
            self._roster_notices = commons.notices
            self._roster = to_json({"world": self.world.roster()}).decode()
            self._roster_stands_until = now + len(self._roster) / _ROSTER_BYTES_PER_SECOND
        if subscriber.roster is not self._roster:
            subscriber.roster = self._roster
            subscriber.post(self._roster)
        if (edition := race.edition) != subscriber.race_edition:
            subscriber.race_edition = edition
            subscriber.post_json({"race": race.news()})

    def _tell_motion(self, subscriber: Subscriber, player: Player, *, has_world: bool) -> None:
        commons, state = self.world.commons, b""
        if (report := player.report) is not subscriber.report:
            subscriber.report = report
            # The model's own serializer need not find out what each field is.
            status = report.status.__pydantic_serializer__.to_json(report.status)
            state = b'{"status":%b,%b' % (status, to_json({**report.scene, "paused": commons.paused})[1:])
        if subscriber.is_compact and self._solvers.can_pack:
            is_due = (
                player.following
                or (self._ticks + subscriber.phase) % _TICKS_PER_POSES[commons.is_shared] == 0
            )
            self._tell_compactly(subscriber, player, state, with_crowd=has_world and bool(is_due))
            return
        if state:
            subscriber.post(state.decode())
        if has_world and (subscriber.crowd is None or self._ticks % _TICKS_PER_CROWD == 0):
            timeless, text = self._crowd_of(player)
            if timeless != subscriber.crowd:
                subscriber.crowd = timeless
                subscriber.post(text)

    def _tell_compactly(
        self, subscriber: Subscriber, player: Player, state: bytes, *, with_crowd: bool
    ) -> None:
        values = poses = b""
        if state and not (values := subscriber.states.pack(state) or b""):
            subscriber.post(state.decode())
        if with_crowd:
            room = subscriber.credit - len(values) - _HEADER_BYTES
            changes, poses = subscriber.replica.update(self._census_of(player.world), player, room)
            if changes:
                subscriber.post_json({"changes": changes})
        if values or poses:
            subscriber.post(len(values).to_bytes(2, "little") + values + poses)

    def _census_of(self, region: EarthWorld) -> Census:
        if region not in self._renewed:
            if region not in self._censuses or self._censuses[region].is_outdated:
                self._censuses[region] = Census(region)
            self._censuses[region].renew()
            self._renewed.add(region)
        return self._censuses[region]

    def _crowd_of(self, player: Player) -> tuple[bytes, str]:
        """Without its time, and as a message. One that leaves nothing out does for all in the region."""
        region = player.world
        if region not in self._crowds or len(region.bodies) > MOST_DRAWN:
            text = to_json({"crowd": crowd_of(region, player)})
            self._crowds[region] = text[text.index(b'"rows"') :], text.decode()
        return self._crowds[region]


def _fail(*subscribers: Subscriber) -> None:
    """A stream's fault must not end its world, or the streams of others."""
    log.exception("A stream failed, and has been closed")
    for subscriber in subscribers:
        subscriber.has_failed = True
