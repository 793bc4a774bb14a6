"""A host's functions, in the form in which kernels call them."""

import ctypes
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted

from sim.conditions import STRONGEST_WIND, Conditions
from sim.core import Terrain, WorldCore
from sim.fleet.starts import HIGHEST, LOWEST
from sim.parsing import parse
from sim.physics.body import STEPS_PER_SECOND, StepContext
from sim.stepping.stepper import Stepper
from terrain.arrays import Records
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import Frame
from terrain.sampling.host import ANSWERS, CALLBACK, Host
from terrain.sampling.resident_tiles import ResidentTiles

NAMES = "ground_height", "water_at", "wind", "can_occupy", "can_exit"
_Answer = Callable[[Any], None]


class Space(NamedTuple):
    """An upright box that a vehicle, or a part of one, is about to fill. `y` is its bottom."""

    x: float
    y: float
    z: float
    heading: float
    length: float
    width: float
    height: float


class Environment:
    """Your own ground, water, walls and wind, on a flat frame of +X east, +Y up and +Z south, in metres.

    Each function is plain Python, or jitted with numba and then must not raise. Without any, the world is
    dry, level and empty.

    Args:
        ground_height: Given x and z, returns the height, or None or NaN beyond the world.
        water_at: Given x and z, returns the water's level, or None.
        wind: A steady (east, south) in m/s, or a function of x, y, z and the time that returns one.
        can_occupy: Given a `Space`, returns whether it is free.
        can_exit: Given x, y and z, returns whether someone may get out there.
        waves: Dictionaries of `amplitude`, `wavelength`, `direction` and `speed`.
        current: (east, south) in m/s.
    """

    def __init__(
        self,
        *,
        ground_height: Callable[[float, float], float | None] | None = None,
        water_at: Callable[[float, float], float | None] | None = None,
        wind: Callable[[float, float, float, float], tuple[float, float]] | tuple[float, float] | None = None,
        can_occupy: Callable[[Space], bool] | None = None,
        can_exit: Callable[[float, float, float], bool] | None = None,
        waves: Sequence[Any] = (),
        current: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        functions = {"ground_height": ground_height, "water_at": water_at, "can_occupy": can_occupy}
        for name, function in (functions | {"can_exit": can_exit}).items():
            if not (function is None or callable(function)):
                raise InvalidInputError(f"{name}: should be a function, not {repr(function)[:40]}")
        self.can_exit = can_exit
        steady = (0.0, 0.0) if wind is None or callable(wind) else wind
        self._conditions = parse(Conditions, {"water": {"waves": waves, "current": current}, "wind": steady})
        self._error: BaseException | None = None
        self._is_plain = False
        # Kernels hold only their addresses.
        self._callbacks = {
            name: self._callback(name, function)
            for name, function in (functions | {"wind": wind}).items()
            if callable(function)
        }

    @classmethod
    def of(cls, host: Any) -> "Environment":
        """Return the `Environment` of any object or dictionary that has some of its functions."""
        if isinstance(host, Environment):
            return host
        if isinstance(host, dict) and (unknown := host.keys() - {*NAMES, "waves", "current"}):
            raise InvalidInputError(f"environment: {unknown.pop()!r} is none of {', '.join(NAMES)}")
        given = host if isinstance(host, dict) else {x: getattr(host, x) for x in NAMES if hasattr(host, x)}
        if not (given or host is None or isinstance(host, dict)):
            raise InvalidInputError(f"environment: should have some of {', '.join(NAMES)}")
        return cls(**given)

    def new_world(self, stepper: Stepper | None = None) -> "HostedWorld":
        """Return an empty world on this environment, for `sim.World` to run."""
        addresses = {
            name: getattr(callback, "address", 0) or ctypes.cast(callback, ctypes.c_void_p).value or 0
            for name, callback in self._callbacks.items()
        }
        # A flat world has no place on the Earth, and never re-anchors.
        frame = Frame(latitude=0.0, longitude=0.0)
        terrain = Terrain(ResidentTiles(Host(True, **addresses)), np.zeros((0, 4)), frame.anchor)
        world = HostedWorld(frame, terrain, self._conditions, (), stepper)
        world.environment = self
        return world

    @cached_property
    def for_single_steps(self) -> tuple[WorldCore, StepContext]:
        """The empty world, and the view of it, that `step_car` and the like work in."""
        world = self.new_world()
        return world, world.bare_context()

    @property
    def has_failed(self) -> bool:
        """Whether one of the functions has raised an exception that has not been passed on yet."""
        return self._error is not None

    @contextmanager
    def asking(self, *states: Records) -> Iterator[None]:
        """Raise what a function raises inside a kernel when the block ends, and put the states back."""
        before = [x.copy() for x in states] if self._is_plain else []
        try:
            yield
        finally:
            error, self._error = self._error, None
            if error:
                for records, old in zip(states, before, strict=True):
                    records[...] = old
                raise error

    def _callback(self, name: str, function: Any) -> Any:
        answer = _ANSWERS[name](function, name)
        if is_jitted(function):
            return numba.cfunc(numba.types.void(numba.types.CPointer(numba.types.float64)))(answer)
        self._is_plain = True

        def guarded(slots: Any) -> None:
            try:
                if self._error is None:
                    answer(slots)
            except BaseException as error:
                self._error = error

        return CALLBACK(guarded)


class HostedWorld(WorldCore):
    """It needs no tiles. After a host's exception, it is put back by at most a second."""

    environment: Environment

    def asking(self) -> AbstractContextManager[None]:
        return self.environment.asking(*(pool.states for pool in self.pools.values()))

    def _run_until_due(self, most: int) -> int:
        return super()._run_until_due(min(most, STEPS_PER_SECOND))

    def _take_steps(self, steps: int) -> None:
        with self.asking():
            self.advance(steps, pause=True)
            if self.environment.has_failed:
                self.stepper.steps -= steps


def _height_answer(function: Any, name: str) -> _Answer:
    fault = f"{name}: should return None, or a height between {LOWEST:g} and {HIGHEST:g}"

    def answer(slots: Any) -> None:
        height = function(slots[ANSWERS], slots[ANSWERS + 1])
        if height is not None:
            if not (LOWEST <= height <= HIGHEST or math.isnan(height)):
                raise InvalidInputError(fault)
            slots[0] = height

    return answer


def _wind_answer(function: Any, name: str) -> _Answer:
    fault = f"{name}: should return (east, south), each within {STRONGEST_WIND:g} m/s"

    def answer(slots: Any) -> None:
        east, south = function(slots[ANSWERS], slots[ANSWERS + 1], slots[ANSWERS + 2], slots[ANSWERS + 3])
        if not (abs(east) <= STRONGEST_WIND and abs(south) <= STRONGEST_WIND):
            raise InvalidInputError(fault)
        slots[0], slots[1] = east, south

    return answer


def _room_answer(function: Any, _: str) -> _Answer:
    def answer(slots: Any) -> None:
        x, y, z, heading = slots[ANSWERS], slots[ANSWERS + 1], slots[ANSWERS + 2], slots[ANSWERS + 3]
        space = Space(x, y, z, heading, slots[ANSWERS + 4], slots[ANSWERS + 5], slots[ANSWERS + 6])
        slots[0] = 1.0 if function(space) else 0.0

    return answer


_ANSWERS = {
    "ground_height": _height_answer,
    "water_at": _height_answer,
    "wind": _wind_answer,
    "can_occupy": _room_answer,
}
