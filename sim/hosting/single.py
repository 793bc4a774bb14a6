"""One vehicle and one step at a time, for a host that keeps its own list of vehicles.

A state is the solver's own record. It belongs to no `World`, so nothing else steps it, and it meets no other.
"""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sim.core import WorldCore
from sim.fleet.arguments import CONTROL_RANGES, SWITCHES, spec_and_design
from sim.fleet.starts import settle, spawn_rows
from sim.hosting.environment import Environment
from sim.kinds.aircraft import solver as aircraft
from sim.kinds.boat import solver as boat
from sim.kinds.car import solver as car
from sim.physics.body import StepContext
from sim.pool import KINDS, RECORDS, Kind
from sim.stepping import DT
from terrain.arrays import Record
from terrain.errors import InvalidInputError

# Longer steps than this, in seconds, would let a car pass through a wall.
_LONGEST_STEP = 1 / 30
_WORLDS: WeakKeyDictionary[Environment, tuple[WorldCore, StepContext]] = WeakKeyDictionary()


def initial_car(
    type: Any, environment: Environment, *, x: float = 0.0, z: float = 0.0, heading: float = 0.0
) -> Record:
    """At rest on the ground."""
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
    """In trimmed flight at `y`, or without one, parked with the engine off."""
    return _initial("aircraft", type, environment, x=x, z=z, y=y, heading=heading, airspeed=airspeed)


def initial_boat(
    type: Any, environment: Environment, *, x: float = 0.0, z: float = 0.0, heading: float = 0.0
) -> Record:
    """At rest on the water."""
    return _initial("boat", type, environment, x=x, z=z, y=None, heading=heading, airspeed=None)


def step_car(state: Record, environment: Environment, *, dt: float = DT, **controls: float) -> None:
    """Changes the state in place. A control that is left out keeps its value."""
    around = _prepare("car", state, environment, dt, controls)
    with environment.asking(state.base):
        if not car.is_car_resting(state):
            car.step_car(state, around, float(dt))


def step_aircraft(
    state: Record, environment: Environment, *, time: float = 0.0, dt: float = DT, **controls: float
) -> None:
    """Likewise. `time` is that of the step's start, for the wind."""
    around = _prepare("aircraft", state, environment, dt, controls, time)
    with environment.asking(state.base):
        if not aircraft.is_aircraft_resting(state):
            aircraft.step_aircraft(state, around, float(time), float(dt))


def step_boat(
    state: Record, environment: Environment, *, time: float = 0.0, dt: float = DT, **controls: float
) -> None:
    """Likewise. `time` is that of the step's start, for the waves."""
    around = _prepare("boat", state, environment, dt, controls, time)
    with environment.asking(state.base):
        boat.step_boat(state, around, float(time), float(dt))


def _initial(kind: Kind, vehicle: Any, environment: Environment, **wish: float | None) -> Record:
    spec, world = spec_and_design(vehicle)[0], _world_of(environment)[0]
    if KINDS[type(spec)] != kind:
        raise InvalidInputError(f"type: is of kind {KINDS[type(spec)]}, not {kind}")
    with environment.asking():
        body = world.spawn(spec, *settle(spec, world.ground, *spawn_rows(1, "y", **wish)[0].tolist()))
        state = body.pool.states[[body.row]][0]
        world.remove(body)
    return state


def _prepare(
    kind: Kind,
    state: Record,
    environment: Environment,
    dt: float,
    controls: dict[str, float],
    time: float = 0.0,
) -> StepContext:
    if not (isinstance(state, np.void) and state.dtype == RECORDS[kind]):
        raise InvalidInputError(f"state: should come from initial_{kind}; a World steps its own vehicles")
    if not 0 < dt <= _LONGEST_STEP:
        raise InvalidInputError(f"dt: should be above 0 and at most {_LONGEST_STEP:.4f}, not {dt}")
    if not np.isfinite(time):
        raise InvalidInputError(f"time: should be finite, not {time}")
    levers = state["controls"]
    for name, value in controls.items():
        if name not in CONTROL_RANGES or name not in levers.dtype.names:
            known = ", ".join(x for x in levers.dtype.names if x in CONTROL_RANGES)
            raise InvalidInputError(f"{name}: unknown control; the controls are {known}")
        low, high = CONTROL_RANGES[name]
        if not (value in (0, 1) if name in SWITCHES else low <= value <= high):
            wanted = "true or false" if name in SWITCHES else f"between {low:g} and {high:g}"
            raise InvalidInputError(f"{name}: should be {wanted}, not {value}")
    for name, value in controls.items():
        levers[name] = value
    return _world_of(environment)[1]


def _world_of(environment: Environment) -> tuple[WorldCore, StepContext]:
    if not isinstance(environment, Environment):
        raise InvalidInputError("environment: should be a sim.Environment; Environment.of(host) makes one")
    if environment not in _WORLDS:
        world = environment.new_world()
        _WORLDS[environment] = world, world.unfiled_surroundings()
    return _WORLDS[environment]
