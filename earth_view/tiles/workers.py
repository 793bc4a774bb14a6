"""Worker processes that take the most urgent job first."""

import itertools
import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import cloudpickle
import loky

from earth_view.places.place import Place
from earth_view.runtime.callers import Payer, current_payer
from earth_view.runtime.memory import give_back_memory
from earth_view.runtime.processes import start_pool, without_interrupts
from earth_view.tiles.sources import Sources
from terrain.caching import cache_warnings
from terrain.caching.stages import UNCACHED, Stages
from terrain.errors import RefusedError, UnavailableError
from terrain.sources.osm.index import FeatureIndex

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

log = logging.getLogger(__name__)

CLOSED = "this Earth has been closed"
# Each worker holds up to 300 MB.
_MOST_WORKERS = 4
# A job whose worker dies is run again, unless it seems to be the cause.
_MOST_TRIES = 3
# One turn in so many goes to the jobs that come last.
_SHARE_OF_LAST = 4


class _Job(NamedTuple):
    priority: float
    order: int
    call: Callable[[], Any]
    future: Future[Any]
    payer: Payer | None
    tries: int = 1


class Workers:
    """Processes, because tile builds in threads would delay the solvers."""

    def __init__(
        self, place: Place, index_path: Path, count: int | None = None, stages: Stages = UNCACHED
    ) -> None:
        self.count = count or min(loky.cpu_count(), _MOST_WORKERS)
        # A fork server's own pickler cannot carry a source that a script defines.
        self._setup = cloudpickle.dumps((place, index_path, stages))
        self._pool = self._start_pool()
        self._lock = threading.RLock()
        self._queue: dict[Future[Any], _Job] = {}
        self._order = itertools.count()
        self._turns = itertools.count(1)
        self._last_turns: dict[str, int] = {}
        """Of the visitors who have had one since the queue was last empty."""
        self.running = 0
        self._is_closed = False

    def submit(
        self, priority: float, function: Callable[[Sources, *Arguments], Result], *args: *Arguments
    ) -> Future[Result]:
        """Call `function(sources, ...)` in a worker. A lower priority goes first."""
        future: Future[Result] = Future()
        with self._lock:
            if self._is_closed:
                raise RefusedError(CLOSED)
            call = partial(_run, function, *args)
            self._queue[future] = _Job(priority, next(self._order), call, future, current_payer.get())
        self._dispatch()
        return future

    def prioritise(self, future: Future[Any], priority: float) -> None:
        """Bring a waiting job forward."""
        with self._lock:
            if (job := self._queue.get(future)) and priority < job.priority:
                self._queue[future] = job._replace(priority=priority)

    def cancel(self, future: Future[Any]) -> None:
        """Drop a job if it is still waiting."""
        with self._lock:
            job = self._queue.pop(future, None)
        if job:
            future.cancel()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            waiting, self._queue = self._queue, {}
        for future in waiting:
            future.set_exception(RefusedError(CLOSED))
        self._pool.shutdown(kill_workers=True)

    def _start_pool(self) -> Any:
        return start_pool(self.count, partial(_prepare, self._setup))

    def _dispatch(self) -> None:
        started = []
        with self._lock:
            while self._queue and self.running < self.count:
                job = self._take()
                self.running += 1
                try:
                    started.append((job, self._hand_over(job)))
                except loky.BrokenProcessPool:
                    log.warning("A tile worker died, and has been replaced")
                    self._pool = self._start_pool()
                    started.append((job, self._hand_over(job)))
        # Outside the lock, since a job that is done already calls back at once, into its owner's lock.
        for job, running in started:
            running.add_done_callback(partial(self._finish, job))

    def _take(self) -> _Job:
        """Jobs whose priority is infinite get some turns too, but none that a job of priority 0 waits for."""
        job = min(self._queue.values())
        if (turn := next(self._turns)) % _SHARE_OF_LAST == 0 and job.priority > 0:
            job = min((each for each in self._queue.values() if each.priority == math.inf), default=job)
        if job.payer:
            job = self._in_turn(turn)
        del self._queue[job.future]
        if not self._queue:
            self._last_turns.clear()
        return job

    def _in_turn(self, turn: int) -> _Job:
        """A public service's visitors take turns, since each may claim that its own tiles are urgent."""
        jobs = ((job, job.payer.visitor.id) for job in self._queue.values() if job.payer)
        job, visitor = min(jobs, key=lambda x: (x[0].priority > 0, self._last_turns.get(x[1], 0), x[0]))
        self._last_turns[visitor] = turn
        return job

    def _hand_over(self, job: _Job) -> Any:
        with without_interrupts():
            return self._pool.submit(job.call)

    def _finish(self, job: _Job, done: Future[Any]) -> None:
        error = None if self._is_closed else done.exception()
        has_died = isinstance(error, loky.BrokenProcessPool)
        with self._lock:
            self.running -= 1
            if is_retried := has_died and job.tries < _MOST_TRIES and not self._is_closed:
                self._queue[job.future] = job._replace(tries=job.tries + 1)
        self._dispatch()
        if not self.running:
            give_back_memory()
        if is_retried:
            return
        if self._is_closed:
            job.future.set_exception(RefusedError(CLOSED))
        elif has_died:
            job.future.set_exception(
                UnavailableError("tile workers keep dying on this job: is memory short?")
            )
        elif error:
            job.future.set_exception(error)
        else:
            result, warnings, seconds = done.result()
            if job.payer:
                job.payer.pay_for_building(seconds)
            for warning in warnings:
                cache_warnings.warn_of_cache(*warning)
            job.future.set_result(result)


_setup: list[bytes] = []


def _prepare(setup: bytes) -> None:
    cache_warnings.unreported = []
    _setup.append(setup)


@cache
def _sources() -> Sources:
    place, index_path, stages = cloudpickle.loads(_setup[0])
    return Sources.open(place, FeatureIndex.open(index_path), stages)


def _run(function: Callable[..., Result], *args: Any) -> tuple[Result, list[tuple[str, str]], float]:
    began = time.process_time()
    try:
        return function(_sources(), *args), cache_warnings.unreported or [], time.process_time() - began
    finally:
        give_back_memory()
