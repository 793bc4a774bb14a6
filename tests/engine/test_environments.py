import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from earth_view import InvalidInputError, RefusedError
from earth_view.envs import scripted_policy

TASKS = {
    "EarthView/LaneKeeping-v0": ((0, 0), 200),
    "EarthView/WaypointFlight-v0": ((0, 0), 50),
    "EarthView/BoatNavigation-v0": ((0, -850), 200),
}
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def options(plain, name):
    middle, radius = TASKS[name]
    return {"place": plain.earth, "radius": radius, "courses": 2, **plain.sketch.at(*middle)}


def first_episodes(environments, policy):
    """The return of each, and whether it succeeded."""
    seen, count = environments.reset(seed=3)[0], environments.num_envs
    returns, successes, is_going = np.zeros(count), np.zeros(count, bool), np.ones(count, bool)
    while is_going.any():
        seen, rewards, is_over, is_late, info = environments.step(policy(seen))
        assert seen in environments.observation_space
        returns, successes = returns + rewards * is_going, successes | (info["is_success"] & is_going)
        is_going &= ~(is_over | is_late)
    return returns, successes


@pytest.mark.parametrize("name", TASKS)
def test_it_passes_gymnasiums_checks(plain, name):
    with gymnasium.make(name, **options(plain, name)) as environment:
        check_env(environment.unwrapped)


@pytest.mark.parametrize("name", TASKS)
def test_a_scripted_policy_beats_a_random_one(plain, name):
    environments = gymnasium.make_vec(name, 6, **options(plain, name))
    environments.action_space.seed(0)
    scripted, successes = first_episodes(environments, scripted_policy(name))
    random, _ = first_episodes(environments, lambda _: environments.action_space.sample())
    assert scripted.min() > random.max() + 2
    assert successes.all() or "Lane" in name


def test_the_vector_form_matches_the_single_one_and_restarts_in_the_next_step(plain):
    name = "EarthView/LaneKeeping-v0"
    single, vector = (
        gymnasium.make(name, **options(plain, name)),
        gymnasium.make_vec(name, 1, **options(plain, name)),
    )
    single.reset(seed=1), vector.reset(seed=1)
    is_over, action = False, np.array([1, 0.5], np.float32)
    while not is_over:
        (seen, reward, is_over, *_), batch = single.step(action), vector.step(action[None])
        assert (seen.tolist(), reward, is_over) == (batch[0][0].tolist(), batch[1][0], batch[2][0])
    assert reward == -1
    assert vector.step(action[None])[0][0].tolist() == single.reset()[0].tolist()


def test_a_mistake_is_named(plain):
    with pytest.raises(RefusedError, match="too little lane"):
        gymnasium.make("EarthView/LaneKeeping-v0", place=plain.earth, radius=50, **plain.sketch.at(0, -800))
    with pytest.raises(InvalidInputError, match="vehicle: tug is of kind boat"):
        gymnasium.make("EarthView/LaneKeeping-v0", place=plain.earth, vehicle="tug")


def test_the_vector_form_takes_a_reset_mask_and_no_transposed_actions(plain):
    name = "EarthView/LaneKeeping-v0"
    environments = gymnasium.make_vec(name, 3, seconds=2, **options(plain, name))
    environments.reset(seed=0)
    with pytest.raises(InvalidInputError, match="a row of 2 numbers"):
        environments.step(np.ones((2, 3)))
    for _ in range(19):
        environments.step([(0.2, 0)] * 3)
    seen = environments.reset(options={"reset_mask": np.array([True, False, False])})[0]
    assert (seen[:, 2] > 0).tolist() == environments.step([(0.2, 0)] * 3)[3].tolist() == [False, True, True]
