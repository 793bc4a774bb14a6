"""One vehicle and one step at a time, for a host that keeps its own list of vehicles.

A state is the solver's own record. It belongs to no `World`, so nothing else steps it, and it meets no other.
"""

from typing import Any

import numpy as np

from sim.core import WorldCore
from sim.fleet.arguments import batch_controls, spec_and_design
from sim.fleet.starts import settle, spawn_rows
from sim.hosting.environment import Environment
from sim.kinds.registry import KINDS, kind_of
from sim.parsing import parse
from sim.physics.body import DT, StepContext
from sim.physics.totals import count_step
from terrain.arrays import Record
from terrain.errors import InvalidInputError

# Longer steps than this, in seconds, would let a car pass through a wall.
_LONGEST_STEP = 1 / 30


def initial_car(
    type: Any, environment: Environment, *, x: float = 0.0, z: float = 0.0, heading: float = 0.0
) -> Record:
    """Return the state of a car at rest on the ground, for `step_car`. `type` is a car's type or spec."""
    return _initial("car", type, environment, x=x, z=z, y=None, heading=heading, airspeed=None)


def initial_aircraft(
    type: Any,
    environment: Environment,
    *,
    x: float = 0.0,
    z: float = 0.0,
    y: float | None = None,
    heading: float = 0.0,
    airspeed: float | None = None,
) -> Record:
    """Return a state for `step_aircraft`: in level flight at `y`, or without one, parked and shut down."""
    return _initial("aircraft", type, environment, x=x, z=z, y=y, heading=heading, airspeed=airspeed)


def initial_boat(
    type: Any, environment: Environment, *, x: float = 0.0, z: float = 0.0, heading: float = 0.0
) -> Record:
    """Return the state of a boat at rest on the water, for `step_boat`. `type` is a boat's type or spec."""
    return _initial("boat", type, environment, x=x, z=z, y=None, heading=heading, airspeed=None)


def step_car(state: Record, environment: Environment, *, dt: float = DT, **controls: float) -> None:
    """Advance a state from `initial_car` in place, by `dt` seconds of at most 1/30.

    The controls are `throttle`, `steering` and `brake`. One that is left out keeps its value.
    """
    _step("car", state, environment, 0.0, dt, controls)


def step_aircraft(
    state: Record, environment: Environment, *, time: float = 0.0, dt: float = DT, **controls: float
) -> None:
    """Advance a state from `initial_aircraft` in place, by `dt` seconds of at most 1/30 from `time`.

    The controls are `power`, `pitch`, `roll`, `yaw`, `engine`, `gear`, `flaps` and `brake`. One that is
    left out keeps its value.
    """
    _step("aircraft", state, environment, time, dt, controls)


def step_boat(
    state: Record, environment: Environment, *, time: float = 0.0, dt: float = DT, **controls: float
) -> None:
    """Advance a state from `initial_boat` in place, by `dt` seconds of at most 1/30 from `time`.

    The controls are `throttle`, `steering` and `anchor`. One that is left out keeps its value.
    """
    _step("boat", state, environment, time, dt, controls)


def _initial(name: str, vehicle: Any, environment: Environment, **start: float | None) -> Record:
    spec, world = spec_and_design(vehicle)[0], _world_of(environment)[0]
    if kind_of(spec).name != name:
        raise InvalidInputError(f"type: is of kind {kind_of(spec).name}, not {name}")
    with environment.asking():
        body = world.spawn(spec, *settle(spec, world.ground, *spawn_rows(1, "y", **start)[0].tolist()))
        state = body.pool.states[[body.row]][0]
        world.remove(body)
    return state


def _step(
    name: str, state: Record, environment: Environment, time: float, dt: float, controls: dict[str, float]
) -> None:
    kind, around = type(KINDS[name]), _world_of(environment)[1]
    if not (isinstance(state, np.void) and state.dtype == kind.state):
        raise InvalidInputError(f"state: should come from initial_{name}; a World steps its own vehicles")
    if not 0 < dt <= _LONGEST_STEP:
        raise InvalidInputError(f"dt: should be above 0 and at most {_LONGEST_STEP:.4f}, not {dt}")
    if not np.isfinite(time):
        raise InvalidInputError(f"time: should be finite, not {time}")
    if unknown := controls.keys() - (known := batch_controls(KINDS[name])):
        raise InvalidInputError(f"{unknown.pop()}: unknown control; the controls are {', '.join(known)}")
    checked, levers = parse(kind.controls, controls), state["controls"]
    for control in controls:
        levers[control] = getattr(checked, control)
    with environment.asking(state.base):
        if not (kind.is_resting and kind.is_resting(state)):
            x, y, z = state.item()[:3]
            kind.step(state, around, float(time), float(dt))
            count_step(state, x, y, z, kind.medium != "water")


def _world_of(environment: Environment) -> tuple[WorldCore, StepContext]:
    if not isinstance(environment, Environment):
        raise InvalidInputError("environment: should be a sim.Environment; Environment.of(host) makes one")
    return environment.for_single_steps
