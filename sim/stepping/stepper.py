"""Runs the compiled loop, on one thread or several."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from sim.kinds.bodies import Pool
from sim.kinds.kind import Kind
from sim.physics.body import DT, StepContext
from sim.physics.broadphase import Broadphase
from sim.stepping.islands import KERNELS, POOL, CompiledSystems, Islands, find_islands
from sim.stepping.loop import RUN_STEPS, advance
from terrain.arrays import Records
from terrain.errors import InvalidInputError
from terrain.kernels.jit import compile_for
from terrain.sampling.resident_tiles import NO_TILE

MOST_THREADS = 256
# With fewer vehicles than this for each thread, waking it takes longer than their steps.
_LEAST_SHARE = 32
_ADDRESSES: dict[Kind, list[int]] = {}


def pool_table(pools: Iterable[Pool], around: StepContext, more: Iterable[tuple[Any, ...]] = ()) -> Records:
    """A kind's kernels are compiled, or loaded, when the first of its bodies is in one."""
    rows = [
        (x.address, x.states.itemsize, len(x.bodies), *_kernels(x, around), *_traits(x.kind))
        for x in pools
        if x.bodies
    ]
    return np.array([*rows, *more], POOL)


def _traits(kind: Kind) -> tuple[float, float, bool]:
    return kind.margin, kind.lookahead, kind.medium != "water"


def _kernels(pool: Pool, around: StepContext) -> list[int]:
    if pool.kind not in _ADDRESSES:
        rest: dict[str, tuple[Any, ...]] = {"step": (around, 0.0, DT), "is_resting": ()}
        # From the class, which does not bind them. The step comes last, and so shows that all are on disk.
        found = [(getattr(type(pool.kind), x), rest.get(x, (around.boxes,))) for x in KERNELS[::-1]]
        _ADDRESSES[pool.kind] = [compile_for(x, pool.states[0], *more) if x else 0 for x, more in found][::-1]
    return _ADDRESSES[pool.kind]


class Stepper:
    """Plain threads, since numba's own are unsafe beside a fork or a second caller."""

    def __init__(self, threads: int | None = 1, collisions: bool = True) -> None:
        if threads is None:
            usable = (
                os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
            )
            threads = min(len(usable), MOST_THREADS)
        if not (isinstance(threads, int | np.integer) and 1 <= threads <= MOST_THREADS):
            raise InvalidInputError(
                f"threads: should be from 1 to {MOST_THREADS}, or None for all cores, not {threads!r}"
            )
        self.collisions = bool(collisions)
        self.threads = int(threads)
        self.steps = 0
        self._helpers = ThreadPoolExecutor(self.threads, "stepper")
        self._islands = Islands.with_room_for(0, self.collisions)
        self._boxes: list[Broadphase] = []

    def advance(
        self, pools: Records, systems: CompiledSystems, around: StepContext, steps: int, pause: bool
    ) -> list[int]:
        """Take steps, and return the keys of the tiles that are lacking. Without steps it only looks."""
        count, last = sum(pools["count"].tolist()), self.steps + steps
        if (count + 1, self.collisions) != (len(self._islands.members), self._islands.collide):
            self._islands = Islands.with_room_for(count, self.collisions)
        # A shot may need a tile in any step, and only between runs do all islands stand at one time.
        run = 1 if pause and len(systems.shooters) else RUN_STEPS
        shared, threads = (pools, systems, self._islands), min(self.threads, count // _LEAST_SHARE)
        if not steps:
            find_islands(*shared, around.ground, 1)
        elif threads <= 1:
            self.steps = advance(*shared, around, (self.steps, last, run), (0, 1), pause)
        else:
            own = self._contexts(around, threads)
            while self.steps < last and (
                find_islands(*shared, around.ground, min(run, last - self.steps)) or not pause
            ):
                self._share_out(shared, own, (self.steps, min(self.steps + run, last), run))
        if steps and pause and self.steps == last:
            return []
        return sorted(set(self._islands.members["missing"].tolist()) - {NO_TILE})

    def _contexts(self, around: StepContext, threads: int) -> list[StepContext]:
        """Each thread has boxes of its own."""
        if len(self._boxes) != threads or len(self._boxes[0].records) != len(around.boxes.records):
            self._boxes = [Broadphase.with_room_for(len(around.boxes.records), 0.0) for _ in range(threads)]
        return [around._replace(boxes=x._replace(radius=around.boxes.radius)) for x in self._boxes]

    def _share_out(
        self,
        shared: tuple[Records, CompiledSystems, Islands],
        own: list[StepContext],
        steps: tuple[int, int, int],
    ) -> None:
        others = [
            self._helpers.submit(advance, *shared, own[i], steps, (i, len(own)), False)
            for i in range(1, len(own))
        ]
        try:
            advance(*shared, own[0], steps, (0, len(own)), False)
        finally:
            # Also after Ctrl+C, so that all vehicles stay at one time.
            wait(others)
            self.steps = steps[1]
        for other in others:
            other.result()
