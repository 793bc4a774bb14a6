"""`sim.World`: a fleet on a host's own ground."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.fleet.arguments import spec_and_design
from sim.fleet.fleet import BaseFleet, is_many
from sim.fleet.starts import settle_all, spawn_rows
from sim.hosting.environment import Environment, HostedWorld
from sim.kinds.walker.specs import WalkerSpec
from sim.people.cabins import free_exits, why_not_stopped
from sim.stepping.stepper import Stepper
from terrain.errors import RefusedError

# Who needs room to get out. Only the size matters.
_PERSON = WalkerSpec(
    mass=75, length=0.5, height=1.8, walking_speed=1.4, running_speed=4, acceleration=8, wading_depth=0.5
)


class World(BaseFleet[HostedWorld]):
    """A fleet on your own ground, where +X is east, +Y up and +Z south, and a heading runs clockwise from -Z.

    Args:
        environment: An `Environment`, or any object or dictionary with some of its functions.
        threads: How many threads step it, or None for all cores. The results are the same.
        collisions: Whether the vehicles meet each other.
    """

    def __init__(self, environment: Any = None, *, threads: int | None = 1, collisions: bool = True) -> None:
        self._environment = Environment.of(environment)
        super().__init__(self._environment.new_world(Stepper(threads, collisions)))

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
        """Add vehicles at rest, in metres and radians. Return an id, or for arrays, an array of them.

        `type` is from `earth_view.vehicle_types()`, a bare spec, or a list of these. An aircraft with a `y`
        starts in level flight. A point without the right ground or water raises `RefusedError`.
        """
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
        """Start existing vehicles afresh at new points, which are given as for `add`."""
        bodies = self._bodies(ids)
        rows = spawn_rows(len(bodies), "y", x=x, z=z, y=y, heading=heading, airspeed=airspeed)
        with self._world.asking():
            self._place(bodies, settle_all([body.spec for body in bodies], self._world.ground, rows))

    def find_exit(self, vehicle_id: int) -> tuple[float, float, float]:
        """Return the (x, y, z) of a stopped vehicle's first usable exit, or raise `RefusedError`."""
        (vehicle,), allows = self._bodies(vehicle_id), self._environment.can_exit
        if reason := why_not_stopped(vehicle) or vehicle.kind.why_not_shut_down(vehicle):
            raise RefusedError(reason)
        if not vehicle.design.exits:
            raise RefusedError("it has no exits: add it by a type that lists them, not by a bare spec")
        with self._environment.asking():
            sites = list(free_exits(vehicle, _PERSON, self._world.context()))
        if site := next((site for site in sites if allows is None or allows(*site)), None):
            return site
        raise RefusedError(f"every way out of the {vehicle.design.label} is blocked, or has no dry footing")
