"""Gets the solvers ready behind a service that already answers."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

from earth_view.catalogue import Catalogue
from earth_view.runtime.processes import start_pool, without_interrupts
from earth_view.worlds.replication.kernels import compile_kernels, pack_changes
from sim import warming
from sim.kinds.registry import KINDS, kind_of
from sim.specs import Spec
from sim.warming import Solver, solver_of
from terrain.kernels.jit import is_yet_to_keep

log = logging.getLogger(__name__)

# A real-time view has parked cars, whatever its mode. Its traffic comes when that is ready.
_OF_EVERY_VIEW = "world", "car"
_STREAM = "stream"
SOLVERS = {
    **{name: warming.SOLVERS[name] for name in _OF_EVERY_VIEW},
    _STREAM: Solver(compile_kernels, pack_changes),
    **warming.SOLVERS,
}
# In seconds: how often the second compiler looks whether its core is free.
_GLANCE = 0.2
# A compiler gets more of the processors than a tile worker, since driving waits longest for it.
_NICENESS = 8


class Solvers:
    """Unless it is told to prepare them, each kernel is compiled when it is first called."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: list[str] = []
        self._unready: set[str] = set()
        self._wanted: set[str] = set()
        self._pools: list[Any] = []
        self._is_closed = False

    @property
    def are_preparing(self) -> bool:
        return bool(self._unready)

    @property
    def can_step(self) -> bool:
        return self._unready.isdisjoint(_OF_EVERY_VIEW)

    @property
    def can_pack(self) -> bool:
        """Whether the kernels of the compact stream are ready."""
        return _STREAM not in self._unready

    def is_ready(self, name: str) -> bool:
        return name not in self._unready

    def wait(self, kind: str) -> None:
        """Put what a kind needs first, and wait until that is ready."""
        needed = {*_OF_EVERY_VIEW, kind}
        with self._changed:
            self._wanted |= needed
            self._queue.sort(key=lambda name: name not in self._wanted)
            self._changed.wait_for(lambda: self._unready.isdisjoint(needed))

    def prepare(self, catalogue: Catalogue, has_spare_core: Callable[[], bool]) -> None:
        """The first time takes other processes, since a compiler here would hold up every request.

        The second of those leaves its core to the picture, until someone waits for a mode.
        """
        specs = [*(each.spec for each in catalogue.types.values()), catalogue.person.spec]
        self._queue = list({**SOLVERS, **KINDS})
        self._unready = set(self._queue)
        for may_start in (lambda: True, lambda: self._queue[0] in self._wanted or has_spare_core()):
            threading.Thread(
                target=self._work, args=(specs, may_start), name="earth-view solvers", daemon=True
            ).start()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._queue, self._unready = [], set()
            self._changed.notify_all()
            for pool in self._pools:
                pool.shutdown(kill_workers=True)

    def _work(self, specs: list[Spec], may_start: Callable[[], bool]) -> None:
        pool = None
        while name := self._take(may_start):
            try:
                # Another process would not know a kind that this program has added.
                solver, known = (
                    SOLVERS.get(name) or solver_of(name),
                    [x for x in specs if kind_of(x).name in SOLVERS],
                )
                if name in SOLVERS and is_yet_to_keep(solver.last):
                    log.info("Compiling the %s solver, which only a first start does", name)
                    with self._changed, without_interrupts():
                        if self._is_closed:
                            return
                        self._pools.append(pool := pool or start_pool(1, niceness=_NICENESS))
                        job = pool.submit(solver.prepare, known)
                    wait([job])
                # This loads its kernels, and compiles whatever has failed there.
                if not self._is_closed:
                    solver.prepare(specs)
            except Exception:
                log.exception("The %s solver could not be prepared", name)
                pool = None
            with self._changed:
                self._unready.discard(name)
                self._changed.notify_all()
        if pool and not self._is_closed:
            pool.shutdown()

    def _take(self, may_start: Callable[[], bool]) -> str | None:
        with self._changed:
            while self._queue and not may_start():
                self._changed.wait(_GLANCE)
            return self._queue.pop(0) if self._queue else None
