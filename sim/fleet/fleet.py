"""What a fleet on the Earth and one on a host's ground have in common."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sim.core import WorldCore
from sim.fleet.arguments import spec_and_design, split_controls, within
from sim.fleet.starts import Spawn
from sim.kinds.bodies import Body, Pool
from sim.physics.totals import TOTALS
from terrain.arrays import Ints, Records
from terrain.errors import InvalidInputError, NotFoundError, RefusedError

Core = TypeVar("Core", bound=WorldCore)

MOST_VEHICLES = 1_000_000
_LONGEST_STEP = 86_400.0
_MOTION = "x", "y", "z", "vx", "vy", "vz", "heading", "pitch", "roll"
STATE = [
    ("id", "i8"),
    *((name, "f8") for name in (*_MOTION, "speed", "airspeed", "altitude_agl")),
    *((name, "?") for name in ("grounded", "blocked", "stalled", "crashed", "near_edge")),
    *zip(TOTALS, ("f8", "f8", "i8"), strict=True),
]


class BaseFleet(Generic[Core]):
    """Many vehicles, steered and read as arrays, by ids that count up from zero. For one calling thread."""

    def __init__(self, world: Core) -> None:
        self._world = world
        self._directory: tuple[int, Ints] = -1, np.zeros(0, int)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def time(self) -> float:
        """The seconds that have been stepped."""
        return self._world.time

    @property
    def ids(self) -> Ints:
        """The vehicles' ids in the order in which they were added, which arrays follow by default."""
        return np.flatnonzero(self._places()[0] >= 0)

    @property
    def kinds(self) -> Any:
        """An array with each vehicle's kind, such as `car`, `aircraft` or `boat`."""
        return np.array([*self._world.pools])[self._places()[0, self.ids]]

    def control(self, ids: ArrayLike | None = None, /, **controls: ArrayLike) -> None:
        """Set controls, such as `throttle` or `roll`, each to one value or to one for each vehicle.

        `ids` is an id, an array of them or a mask, and by default all. A kind that lacks a control passes
        it over, and the others' autopilots let go. A value out of range raises `InvalidInputError`, and
        changes nothing.
        """
        parts = self._by_pool(chosen := self._chosen(ids))
        values = split_controls(controls, len(chosen), {pool.kind: own for pool, _, own in parts})
        for pool, rows, _ in parts:
            for row in rows.tolist() if self._world.pilots and values[pool.kind] else ():
                self._world.take_over(pool.bodies[row])
            for name, column in values[pool.kind].items():
                pool.states["controls"][name][rows] = column

    def step(self, seconds: float) -> None:
        """Advance time in steps of 1/120 s. A remainder carries over to the next call."""
        given = within("seconds", seconds, 0.0, _LONGEST_STEP)
        if given.ndim:
            raise InvalidInputError("seconds: should be one number")
        self._world.run(float(given))

    def states(self, ids: ArrayLike | None = None) -> Records:
        """Return a record array of positions, attitudes, speeds, flags and totals, or for one id a record.

        It is a copy, in metres, seconds and radians. `states().dtype.names` lists its fields.
        """
        states = self._read(self._chosen(ids)).view(np.recarray)
        return states if ids is None or np.ndim(ids) else states[0]

    def remove(self, ids: ArrayLike) -> None:
        """Remove vehicles, given an id, an array of them or a mask. An id is never used again."""
        for body in self._bodies(ids):
            self._world.remove(body)

    def _add(self, vehicles: Sequence[Any], starts: Sequence[Spawn]) -> Ints:
        world, first = self._world, self._world.named["vehicle"]
        for (spec, design), start in zip(map(spec_and_design, vehicles), starts, strict=True):
            world.spawn(spec, *start, body_id=str(world.named["vehicle"]), design=design)
            world.named["vehicle"] += 1
        return np.arange(first, world.named["vehicle"])

    def _place(self, bodies: Sequence[Body], starts: Sequence[Spawn]) -> None:
        for body, start in zip(bodies, starts, strict=True):
            self._world.place(body, *start)

    def _types(self, vehicles: Any, count: int) -> list[Any]:
        """One for each of some new vehicles."""
        if len(self._world.bodies) + count > MOST_VEHICLES:
            raise RefusedError(f"a fleet holds at most {MOST_VEHICLES:,} vehicles")
        return list(vehicles) if is_many(vehicles) else [vehicles] * count

    def _read(self, ids: Ints, fields: list[tuple[str, str]] = STATE) -> Records:
        states = np.zeros(len(ids), fields)
        states["id"], states["airspeed"], states["altitude_agl"] = ids, np.nan, np.nan
        for pool, rows, own in self._by_pool(ids):
            read = partial(_column, np.asarray(pool.states), rows)
            common = {name: read(name) for name in (*_MOTION, *TOTALS, "grounded", "near_edge")}
            for name, values in (common | pool.kind.columns(read)).items():
                states[name][own] = values
        states["heading"] %= math.tau
        return states

    def _bodies(self, ids: ArrayLike | None) -> list[Body]:
        chosen = self._chosen(ids).tolist()
        if len(set(chosen)) < len(chosen):
            raise InvalidInputError("ids: one is given twice")
        return [self._world.bodies[str(number)] for number in chosen]

    def _by_pool(self, ids: Ints) -> list[tuple[Pool, Ints, Ints]]:
        """For each kind among them: its pool, their rows there, and their places among the ids."""
        kinds, rows = self._places()[:, ids]
        return [
            (pool, rows[own], own)
            for number, pool in enumerate(self._world.pools.values())
            if pool.bodies and len(own := np.flatnonzero(kinds == number))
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
        """By id: the number of each one's pool, or -1 once it is gone, and its row."""
        world = self._world
        if self._directory[0] != world.revision:
            places = np.full((2, world.named["vehicle"]), -1)
            for number, pool in enumerate(world.pools.values()):
                rows = {int(body.id): body.row for body in pool.bodies if is_of_fleet(body)}
                places[0, [*rows]], places[1, [*rows]] = number, [*rows.values()]
            self._directory = world.revision, places
        return self._directory[1]


def _column(states: Records, rows: Ints, name: str) -> Any:
    return states[name][rows]


def is_of_fleet(body: Body) -> bool:
    """Parked cars and ferries have names."""
    return body.id.isdecimal()


def is_many(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) > 0
