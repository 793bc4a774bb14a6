"""`SharedWorld`: a world that several views have joined."""

from collections.abc import Callable
from typing import Literal, TypeVar

from earth_view.runtime.callers import check_still_wanted
from earth_view.runtime.cpu import working_time
from earth_view.worlds import regions
from earth_view.worlds.commands.settings import Step
from earth_view.worlds.commons import Commons, WorldSettings
from earth_view.worlds.reports import publish
from earth_view.worlds.roster import PlayerStatus, Roster, player_statuses, roster_of
from sim.physics.body import STEPS_PER_SECOND

Outcome = TypeVar("Outcome")


class SharedWorld:
    """A world in which views meet, made by `Earth.world` or `View.invite`, and joined with `Earth.view`.

    Its players have one clock, one weather and one traffic, wherever on Earth they are.
    """

    def __init__(self, commons: Commons) -> None:
        self.commons = commons

    @property
    def id(self) -> str:
        """The invitation, with which a service lets others join."""
        return self.commons.id

    @property
    def clock(self) -> Literal["realtime", "manual"]:
        """`manual` if it moves only in a `step`."""
        return "manual" if self.commons.is_manual else "realtime"

    @property
    def time(self) -> float:
        """The seconds for which it has run."""
        return self.commons.steps / STEPS_PER_SECOND

    @property
    def paused(self) -> bool:
        """Whether its maker has stopped a real-time clock."""
        return self.commons.paused

    @property
    def settings(self) -> WorldSettings:
        """The `time_of_day` that its maker has chosen, and whether it `is_open` to new players."""
        return self.commons.settings

    def players(self) -> list[PlayerStatus]:
        """Return the name, the vehicle and the position of each player, in the order in which they joined."""
        return player_statuses(self.commons)

    def step(self, seconds: float) -> float:
        """Advance a manual clock for all players, as `View.step` does, and return the time."""
        step = Step.of({"seconds": seconds})
        with self.commons.lock:
            try:
                step.advance(self.commons, check_still_wanted)
            finally:
                publish(self.commons)
            return self.time

    def roster(self) -> Roster:
        """Return its players' names with all else that seldom changes, as a page is told them."""
        return roster_of(self.commons)

    @property
    def is_asleep(self) -> bool:
        """Whether no player is present."""
        return self.commons.is_asleep

    def catch_up(self, seconds: float, *, reports: bool = True) -> bool:
        """Advance a real-time clock without ever waiting. Return false if another thread has the world.

        Without `reports`, the players' statuses stay as they were until the caller renews them.
        """
        commons = self.commons
        return bool(self.if_free(lambda: commons.paused or commons.is_held or self._tick(seconds, reports)))

    def if_free(self, act: Callable[[], Outcome]) -> Outcome | None:
        """Call a function and return its result, unless another thread has the world."""
        if not self.commons.lock.acquire(blocking=False):
            return None
        try:
            return act()
        finally:
            self.commons.lock.release()

    def _tick(self, seconds: float, reports: bool) -> bool:
        began = working_time()
        regions.run(self.commons, seconds)
        if reports:
            publish(self.commons)
        self.commons.clock_cost += working_time() - began
        return True
