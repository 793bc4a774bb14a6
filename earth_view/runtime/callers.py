"""Long work asks here, now and then, whether anyone still waits for it."""

import threading
from contextvars import ContextVar

from terrain.errors import RefusedError

caller_has_gone: ContextVar[threading.Event | None] = ContextVar("caller_has_gone", default=None)
"""The service gives each request one. A script has none, since it waits in the thread that does the work."""


def check_still_wanted() -> None:
    if (has_gone := caller_has_gone.get()) and has_gone.is_set():
        raise RefusedError("the request was given up, or the service is stopping")
