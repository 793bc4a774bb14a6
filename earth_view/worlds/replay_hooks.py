"""The points at which a recording listens to a view's run, and at which a replay drives it."""

from typing import Any, Literal

InputKind = Literal["controls", "conditions", "missile"]
Source = Literal["traffic", "ferries", "lanes", "traffic solver", "pedestrians solver", "railway solver"]


class ReplayHooks:
    """These do neither."""

    is_playing = False

    @property
    def state(self) -> str | None:
        """As a view reports it."""
        return None

    def note_change(self) -> None:
        """Someone is about to change the view in any way."""

    def note_input(self, kind: InputKind, body: str | None, changes: dict[str, Any]) -> None:
        """Someone has changed the view in one of a few small ways."""

    def note_lateness(self, source: Source) -> None:
        """An upkeep has had to do without something that had not come."""

    def was_late(self, source: Source) -> bool:
        return False

    def begin_run(self, steps: int) -> int:
        """How many of the steps may be taken at once."""
        return steps

    def note_arrivals(self, tiles: list[int]) -> None:
        """These have come in before a run, and perhaps other stamps."""

    def end_run(self, steps: int) -> None:
        """Before any upkeep that is due."""

    def settle(self) -> None:
        """After it."""
