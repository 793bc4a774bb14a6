"""The contract of a command."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Protocol, Self, TypeVar, overload

from earth_view.worlds.players import Player
from earth_view.worlds.world import EarthWorld
from sim.parsing import parse
from sim.specs import Model
from sim.statuses import Status

Outcome = TypeVar("Outcome", covariant=True)


Access = Literal["anyone", "maker", "private"]


class Runnable(Protocol[Outcome]):
    access: ClassVar[Access]
    is_light: ClassVar[bool]

    @property
    def subjects(self) -> Sequence[str | None]: ...

    def run(self, world: EarthWorld, player: Player) -> Outcome:
        """Make the change on a player's behalf, or raise and change nothing.

        It takes the world's lock itself, so that the world runs on while it searches the map.
        """


class Executor(Protocol):
    """It runs a command for its player, and returns the outcome, or else the player's status."""

    @overload
    def __call__(self, command: Runnable[None], /) -> Status: ...

    @overload
    def __call__(self, command: Runnable[Outcome], /) -> Outcome: ...


class Command(Model):
    access: ClassVar[Access] = "maker"
    """Who may give it in a shared world. With `private`, nobody may."""
    is_light: ClassVar[bool] = False
    """It puts nobody anywhere, so the regions need no look afterwards."""

    @property
    def subjects(self) -> Sequence[str | None]:
        """The ids of the vehicles and people that it changes, which must not be another player's."""
        return ()

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        """From the `locals()` of a method whose parameters are its fields, or from a dictionary."""
        return parse(cls, {name: value for name, value in arguments.items() if name != "self"})
