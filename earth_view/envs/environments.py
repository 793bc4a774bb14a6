"""The tasks in Gymnasium's two forms."""

from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from earth_view.api.earth import Earth
from earth_view.envs.episodes import Episodes, Options
from earth_view.places.place import Location
from sim.conditions import Conditions
from sim.parsing import parse
from sim.tasks.courses import GOING, LARGEST_OBSERVATION, SUCCEEDED
from terrain.errors import InvalidInputError

Array = Any
Info = dict[str, Any]


class SingleEnv(gymnasium.Env[Array, Array]):
    def __init__(
        self, place: Location | Earth = "practice", render_mode: None = None, **options: Any
    ) -> None:
        """An `Earth` that is passed in stays open. Any other place is opened, and closed with this."""
        self._episodes, self._owned = _open(place, render_mode, options | {"num_envs": 1})
        self.observation_space, self.action_space = _spaces(self._episodes)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._episodes.begin(np.zeros(1, int), self.np_random)
        return self._episodes.judge()[0][0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        episodes = self._episodes
        episodes.act(action)
        (seen, rewards), outcome = episodes.judge(), int(episodes.outcomes[0])
        is_late = outcome == GOING and bool(episodes.ages[0] >= episodes.longest)
        return seen[0], float(rewards[0]), outcome != GOING, is_late, {"is_success": outcome == SUCCEEDED}

    def close(self) -> None:
        self._owned.close()


class VectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """All are stepped in one compiled call. One that has ended starts afresh in its next step."""

    def __init__(
        self, place: Location | Earth = "practice", render_mode: None = None, **options: Any
    ) -> None:
        self._episodes, self._owned = _open(place, render_mode, options)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = len(self._episodes.ages)
        self.single_observation_space, self.single_action_space = _spaces(self._episodes)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._has_ended: Array = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InvalidInputError("reset_mask: should be a flag for each environment")
        if self._has_ended is None:
            chosen = self._has_ended = np.ones(self.num_envs, bool)
        self._episodes.begin(np.flatnonzero(chosen), self.np_random)
        self._has_ended = self._has_ended & ~chosen
        return self._episodes.judge()[0], {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if self._has_ended is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        episodes = self._episodes
        episodes.act(actions)
        if self._has_ended.any():
            episodes.begin(np.flatnonzero(self._has_ended), self.np_random)
        seen, rewards = episodes.judge()
        is_over = episodes.outcomes != GOING
        is_late = (episodes.ages >= episodes.longest) & ~is_over
        self._has_ended = is_over | is_late
        info = {"is_success": episodes.outcomes == SUCCEEDED, "_is_success": np.ones(self.num_envs, bool)}
        return seen, rewards, is_over, is_late, info

    def close_extras(self, **_: Any) -> None:
        self._owned.close()


def _open(place: Location | Earth, render_mode: None, given: dict[str, Any]) -> tuple[Episodes, ExitStack]:
    if render_mode is not None:
        raise InvalidInputError("render_mode: these environments draw nothing")
    options = parse(Options, given)
    conditions = parse(Conditions, {"wind": options.wind, "water": {"current": options.current}})
    with ExitStack() as stack:
        earth = place if isinstance(place, Earth) else stack.enter_context(Earth.open(place))
        return Episodes(earth, options, conditions), stack.pop_all()


def _spaces(episodes: Episodes) -> tuple[Box, Box]:
    observations = Box(-LARGEST_OBSERVATION, LARGEST_OBSERVATION, (episodes.task.observations,), np.float32)
    return observations, Box(-1.0, 1.0, (len(episodes.task.controls),), np.float32)
