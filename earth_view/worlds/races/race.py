"""A world's race: who has entered, how far each has come, and the results.

Changing it needs the world's lock. `status` and `edition` need none.
"""

import math
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from earth_view.worlds.players import HOST, Player
from earth_view.worlds.races.gates import Fix, crossing, offset
from earth_view.worlds.races.models import (
    MOST_POSES,
    MOST_RESULTS,
    RaceCourse,
    RaceGhost,
    RaceResult,
    RacerState,
    RaceStanding,
    RaceStatus,
)
from sim.kinds.bodies import Body, Pool
from sim.physics.body import DT, UPKEEP_STEPS, to_body, to_frame
from sim.physics.rotation import Vector

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

# Runs are judged on every so many steps, by the straight line from where they were the time before.
JUDGING_STEPS = 12
# In seconds. It is more than recovering can gain by turning a vehicle round, or by an aircraft's fresh speed.
PENALTY = 5.0
# Ambient cars vanish within this many metres of one that is on the grid.
CLOSED_ROAD = 25.0
# One that has come this many metres farther than its odometer says has been put there.
_JUMP = 1.0
_POSE_DIGITS = 3, 7, 7, 2, 3, 3, 3


class Trail:
    """The poses of a run. It starts at five a second, and halves that whenever it is full."""

    def __init__(self) -> None:
        self._values, self._stride, self._offers = array("d"), 2, -1

    def is_due(self) -> bool:
        self._offers += 1
        return self._offers % self._stride == 0

    def add(self, *pose: float) -> None:
        if len(self._values) == MOST_POSES * len(pose):
            self._values, self._stride = array("d", self._rows[::2].tobytes()), 2 * self._stride
        self._values.extend(pose)

    def poses(self) -> list[Any]:
        return [tuple(map(round, row, _POSE_DIGITS)) for row in self._rows.tolist()]

    @property
    def _rows(self) -> Any:
        return np.array(self._values).reshape(-1, len(_POSE_DIGITS))


@dataclass(eq=False)
class Racer:
    player: Player
    vehicle: str
    """The type's id."""
    slot: int
    body: Body | None
    """It has none once its run is over."""
    state: RacerState = "waiting"
    launch: Vector = 0.0, 0.0, 0.0
    """The velocity that it gets at the start: ahead, to the right and up."""
    start_step: int | None = None
    began_at: float = 0.0
    splits: list[float] = field(default_factory=list)
    penalty: float = 0.0
    autopilot: bool = False
    problem: str | None = None
    fix: Fix = 0.0, 0.0, 0.0
    odometer: float = 0.0
    """These two are as they were when it was last judged."""
    trail: Trail | None = None
    """Saving leaves it out, which keeps that cheap."""
    place: int = 0

    @property
    def is_held(self) -> bool:
        return self.state in ("waiting", "countdown")

    @property
    def is_aboard(self) -> bool:
        person = self.player.person
        return bool(person and person.body is self.body and person.steers)

    def take_fix(self, body: Body) -> None:
        state = body.state
        position = body.frame.to_position(state["x"], state["z"])
        self.fix, self.odometer = (*position, float(state["y"])), float(state["odometer"])

    def end(self, state: RacerState, problem: str | None = None) -> None:
        self.state, self.problem, self.body, self.trail = state, problem, None, None

    def describe(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("vehicle", "autopilot", "penalty")}
        return {"player": self.player.id, "name": self.player.name, **own}

    def standing(self) -> RaceStanding:
        splits = self.splits
        return RaceStanding(
            **self.describe(),
            place=self.place,
            state=self.state,
            gates=len(splits),
            split=splits[-1] if splits else None,
            starts_at=None if self.start_step is None else self.start_step * DT,
            began_at=self.began_at if splits else None,
            problem=self.problem,
        )


class Race:
    def __init__(self, course: RaceCourse, anyone_starts: bool) -> None:
        self.course, self.anyone_starts = course, anyone_starts
        self.number = zlib.crc32(course.model_dump_json().encode())
        self.racers: dict[str, Racer] = {}
        """By player."""
        self.results: list[RaceResult] = []
        self.ghost: RaceGhost | None = None
        self.finishes = 0
        self._active: list[Racer] = []
        self._held: list[Racer] = []
        self._order: list[Racer] = []
        self._edition, self._has_news = object(), False

    def is_on(self, world: "EarthWorld") -> bool:
        return any(racer.player.world is world for racer in self._active)

    def holds(self, body: Body) -> bool:
        return any(racer.body is body and racer.is_held for racer in self._held)

    def may_start(self, player: Player) -> bool:
        maker = player.world.commons.players.get(HOST)
        return self.anyone_starts or maker is None or maker is player or maker.is_away

    def edition(self, player: Player) -> object:
        """It changes at once with a player's own run, and up to twice a second with the others'."""
        own = self.racers.get(player.id)
        return self._edition, self.may_start(player), own and (own.state, len(own.splits), own.penalty)

    def status(self, player: Player, most: int | None = None) -> RaceStatus:
        own, order = self.racers.get(player.id), self._order
        return RaceStatus(
            course=self.number,
            finishes=self.finishes,
            best=self.ghost.time if self.ghost else None,
            entered=len(order),
            waiting=sum(racer.state == "waiting" for racer in self._held),
            order=[racer.standing() for racer in order[:most]],
            own=own.standing() if own else None,
            may_start=self.may_start(player),
            may_change=player.is_maker,
        )

    def rank(self) -> None:
        """By the gates that each has passed, and then by the time at the last of them."""
        order = sorted(
            self.racers.values(),
            key=lambda x: (x.state == "retired", -len(x.splits), x.splits[-1:], x.is_held, x.slot),
        )
        for place, racer in enumerate(order, 1):
            racer.place = place
        self._order, self._active = order, [racer for racer in self.racers.values() if racer.body]
        self._held = [racer for racer in self._active if racer.is_held]

    def announce(self) -> None:
        self.rank()
        self._edition, self._has_news = object(), False

    def enter(self, player: Player, body: Body, slot: int) -> None:
        """Hold a player's new vehicle where it is. It joins a countdown that is under way."""
        state, racer = body.state, Racer(player, body.design.id, slot, body)
        racer.launch = (*to_body(state.heading, state.vx, state.vz), float(state.vy))
        state.vx = state.vy = state.vz = 0.0
        if other := next((x for x in self._held if (x.start_step or 0) > player.world.steps), None):
            racer.state, racer.start_step = "countdown", other.start_step
        self.racers[player.id] = racer
        self.announce()

    def withdraw(self, player: Player) -> None:
        if racer := self.racers.pop(player.id, None):
            _let_go(racer)
            self.announce()

    def start(self, step: int, now: int) -> None:
        """Count down for all who wait. Those whose runs are over leave the order."""
        self.racers = {name: racer for name, racer in self.racers.items() if racer.body}
        for racer in self.racers.values():
            if racer.state == "waiting":
                racer.state, racer.start_step = "countdown", step - step % JUDGING_STEPS
                _start_if_due(racer, now)
        self.announce()

    def review(self, problem: str = "left the vehicle") -> None:
        """End the run of each who no longer steers the vehicle that it began in."""
        strays = [x for x in self._active if x.body and (x.player.has_left or not x.is_aboard)]
        for racer in strays:
            if racer.is_held:
                self.withdraw(racer.player)
            else:
                racer.end("retired", "left the world" if racer.player.has_left else problem)
        if strays:
            self.announce()

    def note_recovery(self, racer: Racer, body: Body) -> None:
        racer.take_fix(body)
        if racer.splits:
            racer.penalty, racer.began_at = racer.penalty + PENALTY, racer.began_at - PENALTY

    @contextmanager
    def holding(self, world: "EarthWorld") -> Iterator[None]:
        """Undo whatever the steps that are taken meanwhile do to those on the grid."""
        rows: dict[Pool, list[int]] = {}
        for racer in self._held:
            if (body := racer.body) and racer.is_held and world.bodies.get(body.id) is body:
                rows.setdefault(body.pool, []).append(body.row)
        kept = {pool: pool.states[own] for pool, own in rows.items()}
        try:
            yield
        finally:
            for pool, states in kept.items():
                pool.states[rows[pool]] = states

    def judge(self, world: "EarthWorld") -> None:
        """For those in one region, on every `JUDGING_STEPS`."""
        self.review()
        for racer in self._active:
            if (body := racer.body) and racer.player.world is world:
                if racer.is_held:
                    self._has_news |= _start_if_due(racer, world.steps)
                else:
                    self._follow(racer, body, world)
        if world.steps % UPKEEP_STEPS == 0 and self.course.mode == "drive":
            for body in (x.body for x in self._held if x.body and x.is_held and x.player.world is world):
                close_road(world, body.state["x"], body.state["z"])
        if self._has_news and world.steps % UPKEEP_STEPS == 0:
            self.announce()

    def _follow(self, racer: Racer, body: Body, world: "EarthWorld") -> None:
        before, odometer, gates = racer.fix, racer.odometer, self.course.gates
        racer.take_fix(body)
        if math.hypot(*offset(before, racer.fix)[:2]) > racer.odometer - odometer + _JUMP:
            racer.end("retired", "was moved")
            self.announce()
            return
        racer.autopilot |= body in world.pilots
        passed, is_ring = 0.0, self.course.mode == "fly"
        for number in range(len(racer.splits), len(gates)):
            share = crossing(gates[number], before, racer.fix, is_ring=is_ring)
            if share is None or share < passed:
                break
            time = (world.steps - (1 - share) * JUDGING_STEPS) * DT
            if not number:
                racer.began_at, racer.trail = time, Trail()
            racer.splits, passed = [*racer.splits, round(time - racer.began_at, 3)], share
            self._has_news = True
        is_over = len(racer.splits) == len(gates)
        if racer.trail and (racer.trail.is_due() or is_over):
            state = body.state
            heading = (state["heading"] + body.north) % math.tau
            racer.trail.add(world.time - racer.began_at, *racer.fix, heading, state["pitch"], state["roll"])
        if is_over:
            self._finish(racer)
        elif passed:
            self.rank()

    def _finish(self, racer: Racer) -> None:
        result = RaceResult(**racer.describe(), time=racer.splits[-1], splits=racer.splits)
        if racer.trail and (self.ghost is None or result.time < self.ghost.time):
            self.ghost = RaceGhost(**result, poses=racer.trail.poses())
        others, key = [], (result.player, result.vehicle, result.autopilot)
        for old in self.results:
            if (old.player, old.vehicle, old.autopilot) == key:
                result = min(old, result, key=lambda x: x.time).model_copy(update={"runs": old.runs + 1})
            else:
                others.append(old)
        self.results = sorted([*others, result], key=lambda x: (x.time, x.player))[:MOST_RESULTS]
        self.finishes += 1
        racer.end("finished")
        self.announce()


def close_road(world: "EarthWorld", x: float, z: float) -> None:
    cars = world.traffic.roads.cars
    cars["serial"][np.hypot(cars["x"] - x, cars["z"] - z) < CLOSED_ROAD] = 0


def _start_if_due(racer: Racer, now: int) -> bool:
    if racer.body is None or racer.start_step is None or now < racer.start_step:
        return False
    racer.take_fix(racer.body)
    _let_go(racer)
    return True


def _let_go(racer: Racer) -> None:
    if (body := racer.body) and racer.is_held:
        # One that has been removed has lost its record.
        if racer.player.world.commons.bodies.get(body.id) is body:
            state, (ahead, right, up) = body.state, racer.launch
            (state.vx, state.vz), state.vy = to_frame(state.heading, ahead, right), up
        racer.state = "racing"
