"""`Racing`: a view's part in its world's race."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from earth_view.api.routes import Route
from earth_view.worlds.commands.command import Executor
from earth_view.worlds.commands.racing import (
    EnterRace,
    RemoveRace,
    SetRace,
    StartRace,
    WithdrawFromRace,
    require_race,
)
from earth_view.worlds.players import Player
from earth_view.worlds.races.models import RaceCourse, RaceGhost, RaceMode, RaceResult, RaceStatus
from sim.statuses import Status

Run = TypeVar("Run", bound=RaceResult)

# The stream tells of so many of the order.
_LEADERS = 5


class Racing:
    """The world's race, as `View.race`. Without one, all but `set` and `status` raise `NotFoundError`."""

    def __init__(self, player: Player, do: Executor) -> None:
        self._player, self._commons, self._do = player, player.world.commons, do

    def set(
        self,
        waypoints: Sequence[Mapping[str, Any]] | Route,
        mode: RaceMode = "drive",
        *,
        vehicle: str | None = None,
        heading: float | None = None,
        slots: int | None = None,
        anyone_starts: bool = False,
    ) -> RaceCourse:
        """As the world's maker, lay out a race in place of any other and its results. Return its course.

        Args:
            waypoints: A route, or from 2 to 100 points with `latitude`, `longitude` and perhaps `altitude`.
            mode: `drive`, `fly` or `boat`.
            vehicle: The type that it is laid out for. By default the mode's own.
            heading: The way that cars face at the first waypoint, in radians.
            slots: The places on the grid. By default 32, or more in a world with over 25 players.
            anyone_starts: Let guests start it even while the maker is present.

        Raises:
            RefusedError: There is no way, or it is too short or too long.
        """
        waypoints = _stops_of(waypoints) if isinstance(waypoints, Route) else waypoints
        return self._do(SetRace.of(locals()))

    def remove(self) -> None:
        """As the world's maker, remove the race with its results and its ghost."""
        self._do(RemoveRace())

    def enter(self, vehicle: str | None = None) -> Status:
        """Take a new vehicle on the grid, by default of the race's type, and return the player's status."""
        return self._do(EnterRace.of(locals()))

    def withdraw(self) -> Status:
        """Leave the grid or give up a run, keeping the vehicle, and return the player's status."""
        return self._do(WithdrawFromRace())

    def start(self, countdown: float = 5.0) -> RaceStatus:
        """Let all who wait on the grid go after some seconds of the world's clock. Return the `status`."""
        return self._do(StartRace.of(locals()))

    def status(self) -> RaceStatus | None:
        """Return the live `order` and the player's `own` standing, or None if there is no race."""
        with self._commons.lock:
            return race.status(self._player) if (race := self._commons.race) else None

    def course(self) -> RaceCourse:
        """Return the gates, the grid, the line, and the waypoints for an autopilot."""
        return require_race(self._commons).course

    def results(self) -> list[RaceResult]:
        """Return each player's best run in each type of vehicle, the fastest first."""
        return [self._renamed(result) for result in require_race(self._commons).results]

    def ghost(self) -> RaceGhost | None:
        """Return the best run with its poses, or None until one has finished."""
        ghost = require_race(self._commons).ghost
        return None if ghost is None else self._renamed(ghost)

    @property
    def edition(self) -> object:
        """It changes when there is `news`, and is None while there is no race."""
        return (race := self._commons.race) and race.edition(self._player)

    def news(self) -> RaceStatus | None:
        """Return the `status` with only the leaders in its order. It never waits for the world."""
        return race.status(self._player, _LEADERS) if (race := self._commons.race) else None

    def _renamed(self, run: Run) -> Run:
        player = self._commons.players.get(run.player)
        return run.model_copy(update={"name": player.name}) if player and player.name else run


def _stops_of(route: Route) -> list[dict[str, float]]:
    stops = (step for step in route.steps if step.turn in ("depart", "waypoint", "arrive"))
    return [{"latitude": step.latitude, "longitude": step.longitude} for step in stops]
