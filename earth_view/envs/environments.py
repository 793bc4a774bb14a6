"""The tasks in Gymnasium's two forms."""

import inspect
from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from earth_view.api.earth import Earth
from earth_view.envs.episodes import EnvOptions, Episodes
from earth_view.places.place import Location
from sim.conditions import Conditions
from sim.parsing import parse
from sim.tasks.courses import GOING, LARGEST_OBSERVATION, SUCCEEDED
from terrain.errors import InvalidInputError

Array = Any
Info = dict[str, Any]
_OPENING = inspect.signature(Earth.open).parameters.keys() - {"place"}


class SingleEnv(gymnasium.Env[Array, Array]):
    """One vehicle on one of the tasks. `gymnasium.make("EarthView/LaneKeeping-v0", ...)` makes it.

    `place` is what `Earth.open` takes, with its options, or an open `Earth`, which then stays open.
    """

    def __init__(
        self, place: Location | Earth = "practice", render_mode: None = None, **options: Any
    ) -> None:
        self._episodes, self._owned = _open(place, render_mode, options | {"num_envs": 1})
        self.observation_space, self.action_space = _spaces(self._episodes)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start on a random course, and return the first observation. It takes no `options`."""
        _check_known(options, ())
        super().reset(seed=seed)
        self._episodes.begin(np.zeros(1, int), self.np_random)
        return self._episodes.judge()[0][0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        """Hold an action for `dt` seconds. Return the observation, reward, end, timeout and info."""
        episodes = self._episodes
        episodes.act(action)
        (seen, rewards), outcome = episodes.judge(), int(episodes.outcomes[0])
        is_late = outcome == GOING and bool(episodes.ages[0] >= episodes.longest)
        return seen[0], float(rewards[0]), outcome != GOING, is_late, {"is_success": outcome == SUCCEEDED}

    def close(self) -> None:
        """Close the place, unless it was given as an open `Earth`."""
        self._owned.close()


class VectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """Many vehicles that do not meet, from `gymnasium.make_vec`. One that ends starts afresh next."""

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
        """Start all on random courses, or those of `options["reset_mask"]`, and return the observations."""
        _check_known(options, ("reset_mask",))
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
        """Hold the actions for `dt` seconds. Return the observations, rewards, ends, timeouts and info."""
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
        """Close the place, unless it was given as an open `Earth`."""
        self._owned.close()


def _open(place: Location | Earth, render_mode: None, given: dict[str, Any]) -> tuple[Episodes, ExitStack]:
    if render_mode is not None:
        raise InvalidInputError("render_mode: these environments draw nothing")
    opening = {name: given[name] for name in given.keys() & _OPENING}
    if opening and isinstance(place, Earth):
        raise InvalidInputError(f"{min(opening)}: this Earth is open already, so give that to Earth.open")
    options = parse(EnvOptions, {name: value for name, value in given.items() if name not in opening})
    conditions = parse(Conditions, {"wind": options.wind, "water": {"waves": (), "current": options.current}})
    with ExitStack() as stack:
        earth = place if isinstance(place, Earth) else stack.enter_context(Earth.open(place, **opening))
        return Episodes(earth, options, conditions), stack.pop_all()


def _check_known(options: Info | None, known: tuple[str, ...]) -> None:
    if unknown := [name for name in options or () if name not in known]:
        advice = f"only {', '.join(known)}" if known else "none"
        raise InvalidInputError(f"options: {unknown[0]!r} is unknown; reset takes {advice}")


def _spaces(episodes: Episodes) -> tuple[Box, Box]:
    observations = Box(-LARGEST_OBSERVATION, LARGEST_OBSERVATION, (episodes.task.observations,), np.float32)
    return observations, Box(-1.0, 1.0, (len(episodes.task.controls),), np.float32)
