"""How our worker processes start and end."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import forkserver, resource_tracker
from typing import Any

from earth_view.runtime.memory import GC_THRESHOLD

# In seconds.
_PARENT_CHECK = 0.5
_NICENESS = 10
# Workers gain nothing from threads in BLAS, which would only contend with the solvers.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_fork_server: Any = None


def start_fork_server() -> None:
    """From now on, fork workers from one process that has imported all they need, in whose memory they share.

    It is for the command alone, since such workers import the main module, which a script may not allow.
    """
    global _fork_server
    if sys.platform == "linux":
        os.environ.update(ONE_THREAD)
        forkserver.set_forkserver_preload(["earth_view.tiles.preload"])
        # It needs a temporary folder for its socket.
        with suppress(OSError), without_interrupts():
            forkserver.ensure_running()
            _fork_server = multiprocessing.get_context("forkserver")


def start_pool(count: int, prepare: Callable[[], None] | None = None, niceness: int = _NICENESS) -> Any:
    """Return an executor whose processes run at a low priority, and end with this one.

    Without a fork server, loky starts them afresh, so a script needs no `__main__` guard.
    """
    import loky

    # A worker of Dask or of multiprocessing may have no children, lest they outlive it. Ours do not.
    multiprocessing.current_process().daemon = False
    return loky.ProcessPoolExecutor(
        count,
        context=_fork_server,
        initializer=_begin,
        initargs=(os.getpid(), bool(_fork_server), prepare, niceness),
        env=ONE_THREAD,
    )


@contextmanager
def without_interrupts() -> Iterator[None]:
    """A worker that is started meanwhile inherits the mask, which shields it from Ctrl+C while it imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Started by a pool, it would lift the mask.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(parent: int, is_forked: bool, prepare: Callable[[], None] | None, niceness: int) -> None:
    """Ctrl+C, which reaches the whole process group, is left to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent, is_forked), daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    # The clock and the controls go first.
    if hasattr(os, "nice"):
        os.nice(niceness)
    if prepare:
        prepare()


def _end_with(parent: int, is_forked: bool) -> None:
    """A parent that is killed cannot end its workers."""
    if is_forked and (owner := multiprocessing.parent_process()):
        owner.join()
    while os.getppid() == parent or os.name == "nt":
        time.sleep(_PARENT_CHECK)
    os._exit(1)
