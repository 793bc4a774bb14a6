"""Gets the solvers ready behind a service that already answers."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

import loky

from earth_view.catalogue import Catalogue
from earth_view.processes import follow_parent, without_interrupts
from sim.stepping import advance
from sim.warming import compile_kernels, compile_stepper
from terrain.jit import is_yet_to_keep

log = logging.getLogger(__name__)

# The stepper takes longer than all the rest, which thus leaves a core to the first picture for these seconds.
_HEAD_START = 15.0


class Solvers:
    """Unless it is told to prepare them, each kernel is compiled when it is first called."""

    def __init__(self) -> None:
        self._is_done = threading.Event()
        self._is_done.set()
        self._lock = threading.Lock()
        self._pool: Any = None
        self._is_closed = False

    @property
    def are_preparing(self) -> bool:
        return not self._is_done.is_set()

    def wait(self) -> None:
        self._is_done.wait()

    def prepare(self, catalogue: Catalogue) -> None:
        """The first time takes other processes, since a compiler here would hold up every request."""
        specs = [each.spec for each in catalogue.types.values()]
        jobs: list[Callable[[], None]] = [
            compile_stepper,
            partial(compile_kernels, specs, catalogue.person.spec),
        ]
        self._is_done.clear()

        def run() -> None:
            try:
                if is_yet_to_keep(advance):
                    self._compile_apart(jobs)
                # This loads them, and compiles whatever has failed there.
                for job in jobs:
                    if not self._is_closed:
                        job()
            finally:
                self._is_done.set()

        threading.Thread(target=run, name="earth-view solvers", daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._pool:
                self._pool.shutdown(kill_workers=True)

    def _compile_apart(self, jobs: Sequence[Callable[[], None]]) -> None:
        log.info("Compiling the solvers, which takes a minute the first time")
        started: list[Future[None]] = []
        for job in jobs:
            wait(started, _HEAD_START)
            with self._lock, without_interrupts():
                if self._is_closed:
                    return
                self._pool = self._pool or loky.ProcessPoolExecutor(
                    len(jobs), initializer=follow_parent, initargs=(os.getpid(),)
                )
                started.append(self._pool.submit(job))
        wait(started)
        with self._lock:
            if not self._is_closed:
                self._pool.shutdown()
                log.info("The solvers are compiled")
