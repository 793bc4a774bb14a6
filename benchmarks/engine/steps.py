"""Steps of vehicles and of an environment, in Innsbruck, with roads, bridges and collisions."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import highway_env  # noqa: F401
import jsbsim
import numpy as np
from highway_env.vehicle.kinematics import Vehicle

from benchmarks.engine.rows import Row, Run, race, rate
from benchmarks.places import INNSBRUCK, open_place
from earth_view import Earth, Fleet
from earth_view.envs import scripted_policy
from sim.physics.body import STEPS_PER_SECOND

_ENVIRONMENT, _ENVIRONMENTS = "EarthView/LaneKeeping-v0", 1024
# Of 100 vehicles.
_MIX = {"sedan": 50, "van": 15, "suv": 15, "p51d": 8, "oh6": 7, "speedboat": 5}


class _Silent(jsbsim.FGLogger):  # type: ignore[misc]
    """JSBSim would print its notes into the table."""


def _stepping(fleet: Fleet, seconds: float) -> Run:
    """Seconds of its clock for each real one, from the same state each time."""
    start = fleet.snapshot()

    def run() -> float:
        fleet.restore(start)
        # Its tiles come back into memory.
        fleet.step(0.1)
        return rate(seconds, lambda: fleet.step(seconds))

    return run


def vehicles() -> Iterator[Row]:
    with open_place("innsbruck") as earth:
        yield _aircraft(earth)
        yield _cars(earth)
        yield _lane_keeping(earth, 1)
        yield _lane_keeping(earth, 12)


def _aircraft(earth: Earth) -> Row:
    fleet, seconds = earth.fleet(), 10
    start: dict[str, Any] = {**INNSBRUCK, "altitude": earth.ground_height(**INNSBRUCK) + 150, "heading": 1.35}
    plane = fleet.add("p51d", **start)

    def ours() -> float:
        fleet.place(plane, **start)
        fleet.control(power=1.0)
        found = rate(3 * seconds * STEPS_PER_SECOND, lambda: fleet.step(3 * seconds))
        assert not fleet.states(plane).crashed
        return found

    jsbsim.FGJSBBase().debug_lvl = 0
    model = jsbsim.FGFDMExec(None)
    jsbsim.set_logger(_Silent())
    model.load_model("p51d")
    model.set_dt(1 / STEPS_PER_SECOND)

    def peer() -> float:
        model["ic/h-sl-ft"], model["ic/vc-kts"] = 15_000, 220
        model.reset_to_initial_conditions(0)
        model["propulsion/set-running"], model["fcs/throttle-cmd-norm"] = -1, 1
        steps = range(seconds * STEPS_PER_SECOND)
        found = rate(len(steps), lambda: [model.run() for _ in steps])
        assert model["position/h-agl-ft"] > 1000
        return found

    return race("p51d", "steps/s", ours, "JSBSim", peer, 40, rounds=21)


def _cars(earth: Earth) -> Row:
    fleet, count = earth.fleet(), 1000
    fleet.scatter("sedan", count, radius=1500, **INNSBRUCK)
    fleet.control(throttle=0.3, steering=np.random.default_rng(0).uniform(-0.02, 0.02, count))
    run, others = (
        _stepping(fleet, 3),
        [Vehicle(None, np.array([8.0 * i, 0.0]), speed=5) for i in range(count)],
    )
    for other in others:
        other.act({"acceleration": 1.0, "steering": 0.01})

    def peer() -> float:
        return rate(30 * count, lambda: [x.step(1 / STEPS_PER_SECOND) for _ in range(30) for x in others])

    return race("1,000 cars", "steps/s", lambda: run() * count * STEPS_PER_SECOND, "highway-env", peer, 10)


def _lane_keeping(earth: Earth, solver_steps: int) -> Row:
    """The peer takes one solver step for each action, and ours by default 12. Policies are not timed."""
    ours = gymnasium.make_vec(
        _ENVIRONMENT, _ENVIRONMENTS, place=earth, dt=solver_steps / STEPS_PER_SECOND, **INNSBRUCK
    )
    theirs, policy = gymnasium.make("lane-keeping-v0"), scripted_policy(_ENVIRONMENT)
    seen = [ours.reset(seed=0)[0]]
    theirs.reset(seed=0)

    def one_step() -> float:
        actions = policy(seen.pop())
        return 1 / rate(_ENVIRONMENTS, lambda: seen.append(ours.step(actions)[0]))

    def peer_steps() -> None:
        for _ in range(1000):
            if any(theirs.step(np.zeros(1, np.float32))[2:4]):
                theirs.reset()

    def own_steps() -> float:
        return 30 / sum(one_step() for _ in range(30))

    return race(
        f"Lane keeping, dt {solver_steps}/{STEPS_PER_SECOND} s",
        "steps/s",
        own_steps,
        "highway-env",
        lambda: rate(1000, peer_steps),
        100,
    )


def crowds() -> Iterator[Row]:
    """Within 4 km of the old town, with the boats on the Inn."""
    with open_place("innsbruck") as earth:
        many, few = (_stepping(_mixed(earth, count), 2) for count in (10_000, 1000))
        yield race("10,000 mixed, two cores", "× real time", many, "real time", lambda: 1, 1, rounds=5)
        costs = (lambda: 1 / many()), "1,000 mixed", (lambda: 1 / few())
        yield race("10,000 mixed, two cores", "s/s", *costs, 12, rounds=5, is_cost=True)


def _mixed(earth: Earth, count: int) -> Fleet:
    fleet = earth.fleet(threads=2)
    for seed, (name, share) in enumerate(_MIX.items()):
        fleet.scatter(name, count * share // 100, seed=seed, radius=4000, **INNSBRUCK)
    fleet.control(throttle=0.3)
    return fleet
