"""The clock that runs the service's real-time worlds."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Protocol

from earth_view.api.solvers import Solvers
from earth_view.api.world import SharedWorld
from terrain.errors import RefusedError

log = logging.getLogger(__name__)

TICKS_PER_SECOND = 60
# The rate of shared worlds, and of all in a busy service. It leaves 30 when a few are missed.
FEWEST_TICKS_PER_SECOND = 32
# The service is busy from when its common clock takes the first share of a core, until it takes the second.
_BUSY, _AT_EASE = 0.33, 0.15
# A world that takes over this share of a core leaves the common clock.
_HEAVY = 0.15
# A tick is worth at most so many seconds, so a service that cannot keep up runs slow and goes on answering.
_SLICE = 0.1
# In seconds: its load is averaged over the first, and one that lags by more than the second skips the rest.
_MEMORY, _LONGEST_LAG = 1.0, 3.0
# A world that another thread has is tried again after so many seconds.
_RETRY = 0.003


class Audience(Protocol):
    """It is called in the clock's threads, and must not wait."""

    def is_behind(self, world: SharedWorld) -> bool:
        """Whether it is about to report that world's last tick, for which it needs the world."""

    def before_tick(self, world: SharedWorld) -> bool:
        """Return whether it watches that world, and so will renew its reports after the tick."""

    def after_tick(self, world: SharedWorld, *, is_heavy: bool) -> None: ...

    def standing_aside(self) -> AbstractContextManager[None]:
        """Around a round of a busy service. This alone may wait, for the audience to end its work."""

    def after_batch(self) -> None:
        """Some worlds have had their tick."""


@dataclass
class _Running:
    world: SharedWorld
    cost: float
    """Its `clock_cost` at the last tick."""
    ticked_at: float = field(default_factory=time.monotonic)
    due_at: float = 0.0
    load: float = 0.0
    turn: Future[None] | None = None


class Clock:
    """Its thread runs only while some world is awake."""

    def __init__(self, solvers: Solvers, on_failure: Callable[[str], object]) -> None:
        """`on_failure` is given the id of a world that has failed, and is no longer run."""
        self.solvers, self._on_failure = solvers, on_failure
        self._running: dict[str, _Running] = {}
        self._lock = threading.Lock()
        self._alarm = threading.Event()
        """Set when a world is due sooner than the clock had planned for."""
        # By whether they are shared, so that a class never waits for one visitor's thousand vehicles.
        self._slow_lanes = {x: ThreadPoolExecutor(1, "earth-view heavy worlds") for x in (False, True)}
        self._second_hand = ThreadPoolExecutor(1, "earth-view clock")
        self._is_busy = self.is_ticking = False
        self.audience: Audience | None = None

    def run(self, world: SharedWorld) -> None:
        """Until it falls asleep. A manual clock is left alone."""
        with self._lock:
            if world.id not in self._running and world.clock == "realtime" and not world.is_asleep:
                self._running[world.id] = _Running(world, world.commons.clock_cost)
                if not self.is_ticking:
                    self.is_ticking = True
                    threading.Thread(target=self._tick, name="earth-view clock", daemon=True).start()

    def is_running(self, world_id: str) -> bool:
        return world_id in self._running and self.solvers.can_step

    def stop(self, world_id: str) -> None:
        with self._lock:
            self._running.pop(world_id, None)

    def _tick(self) -> None:
        while True:
            with self._lock:
                self._running = {name: x for name, x in self._running.items() if not x.world.is_asleep}
                running = list(self._running.values())
                self.is_ticking = bool(running)
            if not running:
                return
            with self.audience.standing_aside() if self.audience and self._is_busy else nullcontext():
                self._go_round(running)
            self._alarm.wait(min(entry.due_at for entry in running) - time.monotonic())
            self._alarm.clear()

    def _go_round(self, running: list[_Running]) -> None:
        """Ticks lie on one grid of times. The same work for one world after another keeps the caches warm."""
        load, now = sum(x.load for x in running if x.load <= _HEAVY), time.monotonic()
        audience, due = self.audience, []
        self._is_busy = load > (_AT_EASE if self._is_busy else _BUSY)
        for entry in (x for x in running if x.due_at <= now):
            is_shared = entry.world.commons.is_shared
            rate = FEWEST_TICKS_PER_SECOND if self._is_busy or is_shared else TICKS_PER_SECOND
            entry.due_at = (now * rate // 1 + 1) / rate
            if not self.solvers.can_step:
                entry.ticked_at = now
            elif (entry.turn and not entry.turn.done()) or (audience and audience.is_behind(entry.world)):
                entry.due_at = now + _RETRY
            elif entry.load > _HEAVY:
                entry.turn = self._slow_lanes[is_shared].submit(self._take_turn, entry)
            else:
                due.append(entry)
        if due:
            self._tick_all(iter(due))

    def _tick_all(self, due: Iterator[_Running]) -> None:
        """In a busy service two threads share them, so one runs a kernel while the other has the GIL."""

        def work() -> None:
            for entry in due:
                self._catch_up(entry, is_heavy=False)

        others = [self._second_hand.submit(work)] if self._is_busy else []
        work()
        wait(others)
        self._end_batch()

    def _take_turn(self, entry: _Running) -> None:
        self._catch_up(entry, is_heavy=True)
        self._end_batch()

    def _end_batch(self) -> None:
        if audience := self.audience:
            audience.after_batch()

    def _catch_up(self, entry: _Running, *, is_heavy: bool) -> None:
        now, audience, world = time.monotonic(), self.audience, entry.world
        lag = min(now - entry.ticked_at, _LONGEST_LAG)
        seconds = min(lag, _SLICE)
        try:
            is_watched = audience is not None and audience.before_tick(world)
            if not world.catch_up(seconds, reports=not is_watched):
                entry.due_at = now + _RETRY
                self._alarm.set()
                return
            if audience and is_watched:
                audience.after_tick(world, is_heavy=is_heavy)
            entry.ticked_at = now - lag + seconds
            # Asking for a thread's time invites the scheduler to set it aside, GIL and all, so not again.
            cost, entry.cost = world.commons.clock_cost - entry.cost, world.commons.clock_cost
            entry.load = (entry.load * _MEMORY + cost) / (_MEMORY + seconds)
        except Exception as error:
            # One world's fault must not stop the others' clock. A closed Earth refuses, and is no fault.
            if not isinstance(error, RefusedError):
                log.exception("A world failed, and has been closed")
            self.stop(entry.world.id)
            self._on_failure(entry.world.id)
