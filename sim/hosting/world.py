"""`sim.World`: a fleet on a host's own ground."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.fleet.arguments import spec_and_design
from sim.fleet.fleet import BaseFleet, is_many
from sim.fleet.starts import settle_all, spawn_rows
from sim.fleet.stepper import Stepper
from sim.hosting.environment import Environment
from sim.people.cabins import free_exits, why_not_shut_down, why_not_stopped
from sim.physics.body import STEPS_PER_SECOND
from sim.specs import WalkerSpec
from terrain.errors import RefusedError

# Who needs room to get out. Only the size matters.
_PERSON = WalkerSpec(
    mass=75, length=0.5, height=1.8, walking_speed=1.4, running_speed=4, acceleration=8, wading_depth=0.5
)


class World(BaseFleet):
    """+X is east, +Y up and +Z south, in metres. A heading runs clockwise from -Z."""

    def __init__(self, environment: Any = None, *, threads: int | None = 1, collisions: bool = True) -> None:
        """`environment` is an `Environment`, or any object or dictionary with some of its functions."""
        self._environment = Environment.of(environment)
        super().__init__(self._environment.new_world(), Stepper(threads, collisions, lambda _: None))

    def add(
        self,
        type: Any,
        *,
        x: ArrayLike = 0.0,
        z: ArrayLike = 0.0,
        y: ArrayLike | None = None,
        heading: ArrayLike = 0.0,
        airspeed: ArrayLike | None = None,
    ) -> Any:
        """Returns an id, or for arrays or a list of types, an array of them. An aircraft with a `y` flies."""
        rows = spawn_rows(
            len(type) if is_many(type) else None, "y", x=x, z=z, y=y, heading=heading, airspeed=airspeed
        )
        types, first = self._types(type, len(rows)), self._world.named["vehicle"]
        try:
            with self._environment.asking():
                ids = self._add(
                    types, settle_all([spec_and_design(x)[0] for x in types], self._world.ground, rows)
                )
        except BaseException:
            self.remove(np.arange(first, self._world.named["vehicle"]))
            raise
        return ids if any(map(is_many, (type, x, z, y, heading, airspeed))) else int(ids[0])

    def place(
        self,
        ids: ArrayLike | None = None,
        /,
        *,
        x: ArrayLike,
        z: ArrayLike,
        y: ArrayLike | None = None,
        heading: ArrayLike = 0.0,
        airspeed: ArrayLike | None = None,
    ) -> None:
        """Start some afresh, as `add` does."""
        bodies = self._bodies(ids)
        rows = spawn_rows(len(bodies), "y", x=x, z=z, y=y, heading=heading, airspeed=airspeed)
        with self._environment.asking(*self._world.records):
            self._place(bodies, settle_all([body.spec for body in bodies], self._world.ground, rows))

    def find_exit(self, vehicle_id: int) -> tuple[float, float, float]:
        """The (x, y, z) of the first of its exits that is dry, free and allowed by `can_exit`."""
        (vehicle,), allows = self._bodies(vehicle_id), self._environment.can_exit
        if reason := why_not_stopped(vehicle) or why_not_shut_down(vehicle):
            raise RefusedError(reason)
        if not vehicle.design.exits:
            raise RefusedError("it has no exits: add it by a type that lists them, not by a bare spec")
        with self._environment.asking():
            sites = list(free_exits(vehicle, _PERSON, self._world.surroundings()))
        if site := next((site for site in sites if allows is None or allows(*site)), None):
            return site
        raise RefusedError(f"every way out of the {vehicle.design.label} is blocked, or has no dry footing")

    def _advance(self, last: int) -> None:
        first = self._world.steps
        with self._environment.asking(*self._world.records):
            self._stepper.advance(self._world, min(last, first + STEPS_PER_SECOND))
            if self._environment.has_failed:
                self._world.steps = first
