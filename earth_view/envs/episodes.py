"""Many episodes of one task at once, each with a vehicle that meets no other."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from earth_view.api.earth import Earth
from earth_view.envs.courses import boat_courses, flight_courses, lane_courses
from earth_view.models import PartialPose
from earth_view.worlds.world import EarthWorld
from sim.conditions import Conditions
from sim.fleet.starts import settle
from sim.kinds.registry import kind_of
from sim.physics.body import STEPS_PER_SECOND
from sim.stepping.stepper import Stepper
from sim.tasks import lanes, waypoints
from sim.tasks.courses import LARGEST_OBSERVATION, POINT, PROGRESS, Trials
from sim.vehicle_types import VehicleType
from terrain.arrays import Floats, Ints, Records
from terrain.errors import InvalidInputError, RefusedError

# Tries for each course that is wanted.
_TRIES = 200


class Task(NamedTuple):
    kind: str
    vehicle: str
    controls: tuple[str, ...]
    observations: int
    courses: Callable[..., Iterator[Records | None]]
    lacking: str
    radius: float
    seconds: float
    """That an episode lasts at most."""


def _judge_boats(states: Records, trials: Trials, world: EarthWorld) -> None:
    """Their rays read the ground, also before a first step."""
    while missing := world.advance(0, pause=True):
        world.streamer.fetch(missing)
    waypoints.judge_boats(states, trials, world.ground)


_WHEEL, _FLIGHT = ("throttle", "steering"), ("pitch", "roll", "power")
TASKS = {
    "LaneKeeping": Task("car", "sedan", _WHEEL, lanes.OBSERVATIONS, lane_courses, "lane", 1000, 60),
    "WaypointFlight": Task(
        "aircraft", "p51d", _FLIGHT, waypoints.FLIGHT_OBSERVATIONS, flight_courses, "room to fly", 2000, 150
    ),
    "BoatNavigation": Task(
        "boat", "speedboat", _WHEEL, waypoints.BOAT_OBSERVATIONS, boat_courses, "open water", 600, 120
    ),
}
_JUDGES: dict[str, Callable[[Records, Trials, EarthWorld], None]] = {
    "LaneKeeping": lambda states, trials, _: lanes.judge_cars(states, trials),
    "WaypointFlight": lambda states, trials, _: waypoints.judge_aircraft(states, trials),
    "BoatNavigation": _judge_boats,
}


class EnvOptions(PartialPose):
    task: Literal["LaneKeeping", "WaypointFlight", "BoatNavigation"]
    num_envs: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    vehicle: str | None = None
    radius: Annotated[float, Field(ge=50, le=10_000)] | None = None
    courses: Annotated[int, Field(ge=1, le=100_000)] = 64
    course_seed: Annotated[int, Field(ge=0)] = 0
    dt: Annotated[float, Field(ge=1 / STEPS_PER_SECOND, le=1)] = 0.1
    seconds: Annotated[float, Field(ge=1, le=1e9)] | None = None
    max_episode_steps: Annotated[int, Field(ge=1)] | None = None
    """It only shortens, as the wrapper does that `gymnasium.make` adds for it."""
    threads: int | None = 1
    wind: tuple[float, float] = (0.0, 0.0)
    current: tuple[float, float] = (0.0, 0.0)


class Episodes:
    def __init__(self, earth: Earth, options: EnvOptions, conditions: Conditions) -> None:
        earth.check_batch_use("an environment")
        self.task = task = TASKS[options.task]
        self._steps = round(options.dt * STEPS_PER_SECOND)
        if abs(self._steps - options.dt * STEPS_PER_SECOND) > 1e-6:
            raise InvalidInputError(f"dt: should be a multiple of 1/{STEPS_PER_SECOND} s, not {options.dt}")
        usual = round((options.seconds or task.seconds) / options.dt)
        self.longest = min(options.max_episode_steps or usual, usual)
        vehicle = earth.catalogue.find(options.vehicle or task.vehicle, "vehicle")
        if vehicle.kind != task.kind:
            raise InvalidInputError(f"vehicle: {vehicle.id} is of kind {vehicle.kind}, not {task.kind}")
        middle = options.resolve(earth.home)
        earth.place_data.check_inside(middle)
        if kind_of(vehicle.spec).medium == "water":
            middle = earth.place_data.launch_site(middle, vehicle.spec.length)
        stepper = Stepper(options.threads, collisions=False)
        world = self._world = EarthWorld(earth.setting, middle.position, conditions, (), stepper)
        frame, radius, self._judge = world.frame, options.radius or task.radius, _JUDGES[options.task]
        tries = task.courses(
            earth.place_data, frame, radius, vehicle, np.random.default_rng(options.course_seed)
        )
        courses = list(
            islice((x for x in islice(tries, _TRIES * options.courses) if x is not None), options.courses)
        )
        if not courses:
            raise RefusedError(f"there is too little {task.lacking} within {radius:g} m for a course")
        self._starts = np.concatenate([self._start_of(vehicle, course) for course in courses])
        for _ in range(options.num_envs):
            self._world.spawn(vehicle.spec, self._starts[["x", "y", "z"]][0].item(), 0.0)
        self._states = np.asarray(self._world.pools[task.kind].states)
        points = np.zeros((len(courses), max(map(len, courses))), POINT)
        for row, course in zip(points, courses, strict=True):
            row[: len(course)] = course
        count, lengths = options.num_envs, np.array([len(course) for course in courses])
        seen = np.zeros((count, task.observations), np.float32)
        self._trials = Trials(points, lengths, np.zeros(count, PROGRESS), seen, np.zeros(count))
        self.ages = np.zeros(count, np.int64)

    @property
    def outcomes(self) -> Ints:
        found: Ints = self._trials.progress["outcome"]
        return found

    def act(self, actions: Any) -> None:
        """Each is clipped to [-1, 1], which for the power stands for none to full."""
        wanted = len(self._states), len(self.task.controls)
        try:
            values = np.atleast_2d(np.asarray(actions, float)).clip(-1.0, 1.0)
        except (TypeError, ValueError, OverflowError):
            values = np.zeros(0)
        if values.shape != wanted:
            raise InvalidInputError(f"action: should be a row of {wanted[1]} numbers for each environment")
        if np.isnan(values).any():
            raise InvalidInputError("action: should be numbers, not NaN")
        for name, column in zip(self.task.controls, values.T, strict=True):
            self._states["controls"][name] = (column + 1) / 2 if name == "power" else column
        self._world.run(self._steps / STEPS_PER_SECOND)
        self.ages += 1

    def begin(self, which: Ints, rng: np.random.Generator) -> None:
        """Start these afresh, each on a random course."""
        courses = rng.integers(len(self._starts), size=len(which))
        self._states[which], self._trials.progress[which], self.ages[which] = self._starts[courses], 0, 0
        self._trials.progress["course"][which] = courses

    def judge(self) -> tuple[Floats, Floats]:
        """Observations, and the rewards since the last judgement."""
        self._judge(self._states, self._trials, self._world)
        seen = self._trials.observations.clip(-LARGEST_OBSERVATION, LARGEST_OBSERVATION)
        return seen, np.where(self.ages > 0, self._trials.rewards, 0.0)

    def _start_of(self, vehicle: VehicleType, course: Records) -> Records:
        (x, y, z, heading, *_), world = course[0].item(), self._world
        world.load_around(world.frame.to_position(x, z), vehicle.spec.length)
        body = world.spawn(vehicle.spec, *settle(vehicle.spec, world.ground, x, z, y, heading, np.nan))
        record = np.asarray(body.pool.states)[[body.row]]
        world.remove(body)
        return record
