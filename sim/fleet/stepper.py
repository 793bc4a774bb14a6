"""Steps a fleet's islands, on one thread or several."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from sim.core import WorldCore
from sim.fleet.islands import RUN_STEPS, Islands, advance_fleet, find_islands
from sim.physics.broadphase import Broadphase
from terrain.errors import InvalidInputError
from terrain.sampling.resident_tiles import NO_TILE

MOST_THREADS = 256
# With fewer vehicles than this for each thread, waking it takes longer than their steps.
_LEAST_SHARE = 32


class Stepper:
    """Plain threads, since numba's own are unsafe beside a fork or a second caller."""

    def __init__(self, threads: int | None, collisions: bool, load: Callable[[list[int]], None]) -> None:
        """`load` makes tiles resident."""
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
        self._threads = int(threads)
        self._load = load
        self._helpers = ThreadPoolExecutor(self._threads, "fleet")
        self._islands = Islands.with_room_for(0, self.collisions)
        self._boxes: list[Broadphase] = []

    def advance(self, world: WorldCore, last: int) -> None:
        self._make_room(world)
        threads = max(min(self._threads, len(world.bodies) // _LEAST_SHARE), 1)
        while world.steps < last:
            if threads == 1:
                around = world.unfiled_surroundings()
                world.steps = advance_fleet(world.records, self._islands, around, (world.steps, last), (0, 1))
            else:
                self._share_out(world, last, threads)
            if world.steps < last:
                self._load_missing()

    def prepare(self, world: WorldCore) -> None:
        """Bring in the tiles about the vehicles, without a step."""
        self._make_room(world)
        while not find_islands(world.records, self._islands, world.unfiled_surroundings(), 1):
            self._load_missing()

    def _make_room(self, world: WorldCore) -> None:
        if len(world.bodies) != len(self._islands.members) or self.collisions != self._islands.collide:
            self._islands = Islands.with_room_for(len(world.bodies), self.collisions)

    def _load_missing(self) -> None:
        missing = self._islands.members["missing"]
        self._load(np.unique(missing[missing != NO_TILE]).tolist())

    def _share_out(self, world: WorldCore, last: int, threads: int) -> None:
        bodies, islands, around = world.records, self._islands, world.unfiled_surroundings()
        if len(self._boxes) != threads or len(self._boxes[0].records) != len(around.boxes.records):
            self._boxes = [Broadphase.with_room_for(len(around.boxes.records), 0.0) for _ in range(threads)]
        own = [around._replace(boxes=x._replace(radius=around.boxes.radius)) for x in self._boxes]
        while world.steps < last and find_islands(
            bodies, islands, around, min(RUN_STEPS, last - world.steps)
        ):
            steps = world.steps, min(world.steps + RUN_STEPS, last)
            others = [
                self._helpers.submit(advance_fleet, bodies, islands, own[i], steps, (i, threads))
                for i in range(1, threads)
            ]
            try:
                advance_fleet(bodies, islands, own[0], steps, (0, threads))
            finally:
                # Also after Ctrl+C, so that all vehicles stay at one time.
                wait(others)
                world.steps = steps[1]
            for other in others:
                other.result()
