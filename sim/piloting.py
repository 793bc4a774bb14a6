"""The contract of an autopilot, as far as a world's core knows it."""

from typing import TYPE_CHECKING, Literal, Protocol

from sim.specs import Result

if TYPE_CHECKING:
    from sim.kinds.bodies import Body

State = Literal["following", "arrived", "blocked"]


class AutopilotStatus(Result):
    """How a trip stands.

    Attributes:
        state: `following`, `arrived`, or `blocked` while it cannot go on.
        remaining: The metres that are left.
        problem: Why it is blocked.
    """

    state: State
    remaining: float
    problem: str | None = None


class Pilot(Protocol):
    def status(self, body: "Body") -> AutopilotStatus: ...

    def release(self, body: "Body") -> None:
        """Forget a body's trip, and leave its controls fit for a driver to take over."""
