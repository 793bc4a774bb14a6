"""Who has asked for the work in hand. Long work asks here, now and then, whether it is to go on."""

import threading
from contextvars import ContextVar
from typing import NamedTuple, Protocol

from terrain.errors import RefusedError


class Visitor(NamedTuple):
    """Whoever asks, as far as a public service can tell people apart."""

    id: str
    """A digest of the key that was sent, or else the address."""
    address: str


ANYONE = Visitor("", "")
"""Every caller of a service that is not public, and its operator."""


class Payer(Protocol):
    """A visitor's request, which is charged for the processor time that it causes."""

    @property
    def visitor(self) -> Visitor: ...

    def check(self) -> None:
        """In the request's own thread. Raise if it is to stop."""

    def check_building(self) -> None:
        """Raise if no more tiles are to be built for it."""

    def pay(self, seconds: float) -> None:
        """For work in another thread."""

    def pay_for_building(self, seconds: float) -> None:
        """For work in a tile worker."""


caller_has_gone: ContextVar[threading.Event | None] = ContextVar("caller_has_gone", default=None)
"""The service gives each request one. A script has none, since it waits in the thread that does the work."""
current_payer: ContextVar[Payer | None] = ContextVar("current_payer", default=None)
"""Only the requests of a public service have one."""


def check_still_wanted() -> None:
    if (has_gone := caller_has_gone.get()) and has_gone.is_set():
        raise RefusedError("the request was given up, or the service is stopping")
    if payer := current_payer.get():
        payer.check()
