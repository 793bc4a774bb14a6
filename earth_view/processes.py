"""How our worker processes start and end."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

from earth_view.memory import GC_THRESHOLD

# In seconds.
_PARENT_CHECK = 0.5
_NICENESS = 10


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


def make_way() -> None:
    """In a worker: the clock and the controls go first."""
    gc.set_threshold(GC_THRESHOLD)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def follow_parent(parent: int) -> None:
    """In a worker: leave Ctrl+C, which reaches the whole process group, to the parent, and end with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent or os.name == "nt":
        time.sleep(_PARENT_CHECK)
    os._exit(1)
