"""The service's open views, and the clock that runs the real-time ones."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from earth_view.api.solvers import Solvers
from earth_view.api.view import View
from earth_view.worlds.commands.command import Runnable
from sim.statuses import Status
from terrain.errors import NotFoundError, RefusedError

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

TICKS_PER_SECOND = 60
MOST_VIEWS = 256
# A view that nobody has asked about for this many seconds is closed. One that runs costs time meanwhile.
IDLE_LIMITS = {"running": 600.0, "still": 3600.0}
# A page that is left pauses its view. Idle for these seconds, a paused view gives way to a new one.
_ABANDONED = 60.0
# A view that takes over this share of a core leaves the common clock, and runs in slices of these seconds.
_HEAVY, _SLICE = 0.15, 0.1
# In seconds: its load is averaged over the first, and one that lags by more than the second skips the rest.
_MEMORY, _LONGEST_LAG = 1.0, 3.0


@dataclass
class _OpenView:
    view: View
    used_at: float
    ticked_at: float
    load: float = 0.0
    turn: Future[None] | None = None

    @property
    def idle_limit(self) -> float:
        return IDLE_LIMITS["running" if self.view.clock == "realtime" and not self.view.paused else "still"]


class Views:
    """The clock's thread runs only while there is a real-time view."""

    def __init__(self, solvers: Solvers | None = None) -> None:
        self._solvers = solvers or Solvers()
        self._entries: dict[str, _OpenView] = {}
        self._last_steered: View | None = None
        self._lock = threading.RLock()
        self._slow_lane = ThreadPoolExecutor(1, "earth-view heavy views")
        self.is_ticking = False
        self.on_tick: Callable[[], object] = lambda: None

    def check_room(self) -> None:
        with self._lock:
            self._drop_idle()
            paused = [x for x in self._entries.values() if x.view.paused]
            oldest = min(paused, key=lambda x: x.used_at, default=None)
            if len(self._entries) >= MOST_VIEWS and oldest and time.monotonic() - oldest.used_at > _ABANDONED:
                self.remove(oldest.view.id)
            if len(self._entries) >= MOST_VIEWS:
                raise RefusedError(f"{MOST_VIEWS} views are open, which is the limit: delete one first")

    def add(self, view: View) -> None:
        with self._lock:
            self.check_room()
            self._entries[view.id] = _OpenView(view, time.monotonic(), time.monotonic())
            if view.clock == "realtime" and not self.is_ticking:
                self.is_ticking = True
                threading.Thread(target=self._tick, name="earth-view clock", daemon=True).start()

    def get(self, view_id: str) -> View:
        entry = self._entries.get(view_id)
        if entry is None:
            raise NotFoundError(
                "this view is not open, or is so no longer: reload the page, or create a new one"
            )
        entry.used_at = time.monotonic()
        return entry.view

    def remove(self, view_id: str) -> None:
        with self._lock:
            self._entries.pop(self.get(view_id).id).view.close()

    def note_steered(self, view: View) -> None:
        self._last_steered = view

    @overload
    def steer(self, view_id: str, command: Runnable[None]) -> Status: ...

    @overload
    def steer(self, view_id: str, command: Runnable[Outcome]) -> Outcome: ...

    def steer(self, view_id: str, command: Runnable[Any]) -> Any:
        view = self.get(view_id)
        result = view.do(command)
        self.note_steered(view)
        return result

    def last_steered(self) -> View:
        """Or else the newest view."""
        with self._lock:
            if self._last_steered and self._last_steered.id in self._entries:
                return self.get(self._last_steered.id)
            if not self._entries:
                raise NotFoundError("no view is open: open the page, or POST /api/views")
            return self.get(next(reversed(self._entries)))

    def _drop_idle(self) -> None:
        now, entries = time.monotonic(), self._entries.items()
        self._entries = {key: x for key, x in entries if now - x.used_at < x.idle_limit}

    def _tick(self) -> None:
        while True:
            with self._lock:
                self._drop_idle()
                running = [entry for entry in self._entries.values() if entry.view.clock == "realtime"]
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

    def _catch_up(self, entry: _OpenView, most: float) -> None:
        now, began = time.monotonic(), time.thread_time()
        lag = min(now - entry.ticked_at, _LONGEST_LAG)
        seconds = min(lag, most)
        try:
            if entry.view.catch_up(seconds):
                entry.ticked_at = now - lag + seconds
                entry.load = (entry.load * _MEMORY + time.thread_time() - began) / (_MEMORY + seconds)
        except Exception as error:
            # One view's fault must not stop the clock of the others. A closed Earth refuses, and is no fault.
            if not isinstance(error, RefusedError):
                log.exception("A view failed, and has been closed")
            with self._lock:
                self._entries.pop(entry.view.id, None)
