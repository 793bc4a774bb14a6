"""The processor time that a thread has worked for, which is what a public service charges."""

import threading
import time
from collections.abc import Callable
from typing import ParamSpec

# Unlike the rest of `numba.core`, its events are a documented interface.
from numba.core import event  # noqa: TID251

from earth_view.runtime.callers import current_payer

Parameters = ParamSpec("Parameters")


class _Compiling(threading.local):
    depth = 0
    began = seconds = 0.0


class _CompilerWatch(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        if not _compiling.depth:
            _compiling.began = time.thread_time()
        _compiling.depth += 1

    def on_end(self, _: object) -> None:
        if _compiling.depth == 1:
            _compiling.seconds += time.thread_time() - _compiling.began
        # This module may have been imported while a thread was compiling.
        _compiling.depth = max(_compiling.depth - 1, 0)


_compiling = _Compiling()
event.register("numba:compiler_lock", _CompilerWatch())


def working_time() -> float:
    """The thread's seconds, without compiling, which falls on whoever happens to need a kernel first."""
    return time.thread_time() - _compiling.seconds


def charged(work: Callable[Parameters, None]) -> Callable[Parameters, None]:
    """For work that a request hands to another thread."""
    if (payer := current_payer.get()) is None:
        return work

    def run(*args: Parameters.args, **options: Parameters.kwargs) -> None:
        began = working_time()
        try:
            work(*args, **options)
        finally:
            payer.pay(working_time() - began)

    return run
