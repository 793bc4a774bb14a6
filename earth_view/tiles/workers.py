"""Worker processes that take the most urgent job first."""

import heapq
import itertools
import logging
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import cloudpickle
import loky

from earth_view.places.place import Place
from earth_view.runtime.memory import give_back_memory
from earth_view.runtime.processes import start_pool, without_interrupts
from earth_view.tiles.sources import Sources
from terrain.caching import cache_warnings
from terrain.caching.stages import UNCACHED, Stages
from terrain.errors import RefusedError, UnavailableError
from terrain.sources.osm.index import FeatureIndex

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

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
        self._queue: list[_Job] = []
        self._order = itertools.count()
        self._turns = itertools.count(1)
        self.running = 0
        self._is_closed = False

    def submit(
        self,
        priority: float,
        function: Callable[Concatenate[Sources, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Future[Result]:
        """Call `function(sources, ...)` in a worker. A lower priority goes first."""
        future: Future[Result] = Future()
        with self._lock:
            if self._is_closed:
                raise RefusedError(CLOSED)
            call = partial(_run, function, *args, **kwargs)
            heapq.heappush(self._queue, _Job(priority, next(self._order), call, future))
        self._dispatch()
        return future

    def prioritise(self, future: Future[Any], priority: float) -> None:
        """Bring a waiting job forward."""
        with self._lock:
            for place, job in enumerate(self._queue):
                if job.future is future and priority < job.priority:
                    self._queue[place] = job._replace(priority=priority)
                    heapq.heapify(self._queue)
                    return

    def cancel(self, future: Future[Any]) -> None:
        """Drop a job if it is still waiting."""
        with self._lock:
            kept = [job for job in self._queue if job.future is not future]
            is_waiting, self._queue = len(kept) < len(self._queue), kept
            heapq.heapify(self._queue)
        if is_waiting:
            future.cancel()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            waiting, self._queue = self._queue, []
        for job in waiting:
            job.future.set_exception(RefusedError(CLOSED))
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
        is_their_turn = next(self._turns) % _SHARE_OF_LAST == 0 and self._queue[0].priority > 0
        if is_their_turn and (last := [job for job in self._queue if job.priority == math.inf]):
            self._queue.remove(job := min(last))
            heapq.heapify(self._queue)
            return job
        return heapq.heappop(self._queue)

    def _hand_over(self, job: _Job) -> Any:
        with without_interrupts():
            return self._pool.submit(job.call)

    def _finish(self, job: _Job, done: Future[Any]) -> None:
        error = None if self._is_closed else done.exception()
        has_died = isinstance(error, loky.BrokenProcessPool)
        with self._lock:
            self.running -= 1
            if is_retried := has_died and job.tries < _MOST_TRIES and not self._is_closed:
                heapq.heappush(self._queue, job._replace(tries=job.tries + 1))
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
            result, warnings = done.result()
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


def _run(
    function: Callable[..., Result], /, *args: Any, **kwargs: Any
) -> tuple[Result, list[tuple[str, str]]]:
    try:
        return function(_sources(), *args, **kwargs), cache_warnings.unreported or []
    finally:
        give_back_memory()
