"""The clock that runs the service's real-time worlds."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from earth_view.api.solvers import Solvers
from earth_view.api.world import SharedWorld
from terrain.errors import RefusedError

log = logging.getLogger(__name__)

TICKS_PER_SECOND = 60
# A world that takes over this share of a core leaves the common clock, and runs in slices of these seconds.
_HEAVY, _SLICE = 0.15, 0.1
# In seconds: its load is averaged over the first, and one that lags by more than the second skips the rest.
_MEMORY, _LONGEST_LAG = 1.0, 3.0


@dataclass
class _Running:
    world: SharedWorld
    ticked_at: float = field(default_factory=time.monotonic)
    load: float = 0.0
    turn: Future[None] | None = None


class Clock:
    """Its thread runs only while some world is awake."""

    def __init__(self, solvers: Solvers, on_failure: Callable[[str], object]) -> None:
        """`on_failure` is given the id of a world that has failed, and is no longer run."""
        self._solvers, self._on_failure = solvers, on_failure
        self._running: dict[str, _Running] = {}
        self._lock = threading.Lock()
        self._slow_lane = ThreadPoolExecutor(1, "earth-view heavy worlds")
        self.is_ticking = False
        self.on_tick: Callable[[], object] = lambda: None

    def run(self, world: SharedWorld) -> None:
        """Until it falls asleep. A manual clock is left alone."""
        with self._lock:
            if world.id not in self._running and world.clock == "realtime" and not world.is_asleep:
                self._running[world.id] = _Running(world)
                if not self.is_ticking:
                    self.is_ticking = True
                    threading.Thread(target=self._tick, name="earth-view clock", daemon=True).start()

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
            for entry in running:
                if not self._solvers.can_step:
                    entry.ticked_at = time.monotonic()
                elif entry.turn and not entry.turn.done():
                    continue
                elif entry.load > _HEAVY:
                    entry.turn = self._slow_lane.submit(self._catch_up, entry, _SLICE)
                else:
                    self._catch_up(entry, _LONGEST_LAG)
            self.on_tick()
            time.sleep(-time.monotonic() % (1 / TICKS_PER_SECOND))

    def _catch_up(self, entry: _Running, most: float) -> None:
        now, began = time.monotonic(), time.thread_time()
        lag = min(now - entry.ticked_at, _LONGEST_LAG)
        seconds = min(lag, most)
        try:
            if entry.world.catch_up(seconds):
                entry.ticked_at = now - lag + seconds
                entry.load = (entry.load * _MEMORY + time.thread_time() - began) / (_MEMORY + seconds)
        except Exception as error:
            # One world's fault must not stop the others' clock. A closed Earth refuses, and is no fault.
            if not isinstance(error, RefusedError):
                log.exception("A world failed, and has been closed")
            self.stop(entry.world.id)
            self._on_failure(entry.world.id)
