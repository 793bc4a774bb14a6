"""What a fleet on the Earth and one on a host's ground have in common."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.core import WorldCore
from sim.fleet.arguments import control_values, numbers, spec_and_design
from sim.fleet.starts import Spawn
from sim.fleet.stepper import Stepper
from sim.physics.body import whole_steps
from sim.pool import Body, Kind
from terrain.arrays import Ints, Records
from terrain.errors import InvalidInputError, NotFoundError, RefusedError

MOST_VEHICLES = 1_000_000
_LONGEST_STEP = 86_400.0
_KINDS: tuple[Kind, ...] = "car", "aircraft", "boat"
_MOTION = "x", "y", "z", "vx", "vy", "vz", "heading", "pitch", "roll"
STATE = [
    ("id", "i8"),
    *((name, "f8") for name in (*_MOTION, "speed", "airspeed", "altitude_agl")),
    *((name, "?") for name in ("grounded", "blocked", "stalled", "crashed", "near_edge")),
]
# Seconds for which a car's throttle has got it nowhere.
_BLOCKED_AFTER = 0.5


class BaseFleet:
    """Vehicles go by ids that count up from zero. Not thread-safe."""

    def __init__(self, world: WorldCore, stepper: Stepper) -> None:
        self._world = world
        self._stepper = stepper
        self._spare = 0.0
        self._directory: Ints | None = None

    def __len__(self) -> int:
        return len(self._world.bodies)

    @property
    def time(self) -> float:
        return self._world.time

    @property
    def ids(self) -> Ints:
        """In the order in which they were added, which arrays follow where no ids are given."""
        return np.flatnonzero(self._places()[0] >= 0)

    @property
    def kinds(self) -> Any:
        """`car`, `aircraft` or `boat`, for each."""
        return np.array(_KINDS)[self._places()[0, self.ids]]

    def control(self, ids: ArrayLike | None = None, /, **controls: ArrayLike) -> None:
        """Each is one value or one for each vehicle, and is passed over by the kinds that lack it."""
        chosen = self._chosen(ids)
        values = {name: control_values(name, given, len(chosen)) for name, given in controls.items()}
        parts = [(records["controls"], rows, own) for records, rows, own in self._by_kind(chosen)]
        for name in values if parts else ():
            if not any(name in levers.dtype.names for levers, _, _ in parts):
                raise InvalidInputError(f"{name}: none of these vehicles has it")
        for levers, rows, own in parts:
            for name in values.keys() & levers.dtype.names:
                levers[name][rows] = values[name][own]

    def step(self, seconds: float) -> None:
        """In steps of 1/120 s. Part of a step carries over."""
        given = numbers("seconds", seconds, 0.0, _LONGEST_STEP)
        if given.ndim:
            raise InvalidInputError("seconds: should be one number")
        steps, spare = whole_steps(self._spare, float(given))
        last, self._spare = self._world.steps + steps, 0.0
        while self._world.steps < last:
            self._advance(last)
        self._spare = spare

    def states(self, ids: ArrayLike | None = None) -> Records:
        """A copy, with fields by name. One id gives one record."""
        states = self._read(self._chosen(ids)).view(np.recarray)
        return states if ids is None or np.ndim(ids) else states[0]

    def remove(self, ids: ArrayLike) -> None:
        for body in self._bodies(ids):
            self._world.remove(body)
        self._directory = None

    def _advance(self, last: int) -> None:
        """Toward a step, by as many as may pass without a look from Python."""
        raise NotImplementedError

    def _add(self, vehicles: Sequence[Any], starts: Sequence[Spawn]) -> Ints:
        world, first = self._world, self._world.named["vehicle"]
        self._directory = None
        for (spec, design), start in zip(map(spec_and_design, vehicles), starts, strict=True):
            world.spawn(spec, *start, body_id=str(world.named["vehicle"]), design=design)
            world.named["vehicle"] += 1
        return np.arange(first, world.named["vehicle"])

    def _place(self, bodies: Sequence[Body], starts: Sequence[Spawn]) -> None:
        for body, start in zip(bodies, starts, strict=True):
            self._world.place(body, *start)

    def _types(self, vehicles: Any, count: int) -> list[Any]:
        """One for each of some new vehicles."""
        if len(self) + count > MOST_VEHICLES:
            raise RefusedError(f"a fleet holds at most {MOST_VEHICLES:,} vehicles")
        return list(vehicles) if is_many(vehicles) else [vehicles] * count

    def _read(self, ids: Ints, fields: list[tuple[str, str]] = STATE) -> Records:
        states = np.zeros(len(ids), fields)
        states["id"], states["airspeed"], states["altitude_agl"] = ids, np.nan, np.nan
        for records, rows, own in self._by_kind(ids):
            columns = {name: records[name][rows] for name in (*_MOTION, "grounded", "near_edge")}
            columns["speed"] = np.sqrt(columns["vx"] ** 2 + columns["vy"] ** 2 + columns["vz"] ** 2)
            if "impact" in records.dtype.names:
                columns |= {name: records[name][rows] for name in ("airspeed", "stalled")}
                columns["altitude_agl"] = columns["y"] - records["floor"][rows]
                columns["crashed"] = records["impact"][rows] != 0
            elif "headway" in records.dtype.names:
                columns["speed"] = np.hypot(columns["vx"], columns["vz"])
                columns["blocked"] = records["held_up"][rows]
            else:
                columns["speed"] = np.abs(records["speed"][rows])
                columns["blocked"] = records["held_up"][rows] > _BLOCKED_AFTER
            for name, values in columns.items():
                states[name][own] = values
        states["heading"] %= math.tau
        return states

    def _bodies(self, ids: ArrayLike | None) -> list[Body]:
        chosen = self._chosen(ids).tolist()
        if len(set(chosen)) < len(chosen):
            raise InvalidInputError("ids: one is given twice")
        return [self._world.bodies[str(number)] for number in chosen]

    def _by_kind(self, ids: Ints) -> list[tuple[Records, Ints, Ints]]:
        """For each kind among them: its records, their rows there, and their places among the ids."""
        kinds, rows = self._places()[:, ids]
        return [
            (np.asarray(self._world.pools[kind].states), rows[own], own)
            for number, kind in enumerate(_KINDS)
            if len(own := np.flatnonzero(kinds == number))
        ]

    def _chosen(self, ids: ArrayLike | None) -> Ints:
        if ids is None:
            return self.ids
        chosen, kinds = np.atleast_1d(ids), self._places()[0]
        if chosen.dtype == bool and chosen.shape == (len(self),):
            return np.extract(chosen, self.ids)
        if chosen.ndim > 1 or (chosen.size and chosen.dtype.kind not in "iu"):
            raise InvalidInputError("ids: should be whole numbers, or a mask with a value for each vehicle")
        chosen = chosen.astype(np.int64)
        is_known = (chosen >= 0) & (chosen < len(kinds))
        is_known[is_known] = kinds[chosen[is_known]] >= 0
        if not is_known.all():
            raise NotFoundError(f"no vehicle has the id {chosen[~is_known][0]}")
        return chosen

    def _places(self) -> Ints:
        """By id: the number of each one's kind, or -1 once it is gone, and its row."""
        if self._directory is None:
            self._directory = np.full((2, self._world.named["vehicle"]), -1)
            for number, kind in enumerate(_KINDS):
                ids = [int(body.id) for body in self._world.pools[kind].bodies]
                self._directory[0, ids], self._directory[1, ids] = number, np.arange(len(ids))
        return self._directory


def is_many(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) > 0
