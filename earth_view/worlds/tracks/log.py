"""The tracks of any number of a world's vehicles, which are noted together as arrays."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from earth_view.worlds.tracks.points import POINT, TrackData, Traveller, has_stood, is_jump, now
from sim.kinds.bodies import Body, Pool
from sim.parking import bay_of
from sim.physics.body import DT, UPKEEP_STEPS
from sim.physics.totals import TOTALS
from terrain.arrays import Ints, Records

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

log = logging.getLogger(__name__)

# Points are a whole number of these steps apart.
FINEST_PERIOD = 12
# Of all vehicles together, at 100 bytes each. Beyond that the older half goes.
MOST_IN_A_VIEW, MOST_IN_A_FLEET = 2**19, 2**22

# Of each traveller. `row` is where its `last` point is stored, or negative. That point `ends_halt` if it is
# where the one before it is.
_TRAVELLER = np.dtype([("period", "i8"), ("row", "i8"), ("last", POINT), ("ends_halt", "?")])
_Group = tuple[Pool, Ints, Ints]
"""A pool, some of its rows, and the numbers of those travellers."""


class TrackLog:
    """Its users hold the world's lock."""

    def __init__(self) -> None:
        self.period = 0
        """The steps between the calls of `note` that it needs, or zero."""
        self._travellers: list[Traveller] = []
        self._states = np.zeros(0, _TRAVELLER)
        self._numbers: dict[Traveller, int] = {}
        self._active: dict[str, int] = {}
        """The period of each body that keeps a track now."""
        self._groups: WeakKeyDictionary[EarthWorld, tuple[int, list[_Group]]] = WeakKeyDictionary()
        """Of each region, with its revision."""
        self._points, self._owners, self._count = np.zeros(0, POINT), np.zeros(0, np.int32), 0
        self._began = now()

    def start(self, world: "EarthWorld", bodies: Collection[Body], period: int) -> None:
        if not self._count:
            self._began = now()
        self._note_now(world, [body for body in bodies if body.id in self._active])
        self._active |= dict.fromkeys((body.id for body in bodies), period)
        self._note_now(world, bodies)
        self._renew()

    def stop(self, world: "EarthWorld", bodies: Iterable[Body]) -> None:
        bodies = [body for body in bodies if body.id in self._active]
        self._note_now(world, bodies)
        for body in bodies:
            del self._active[body.id]
        self._renew()

    def clear(self, world: "EarthWorld") -> None:
        """Those that keep a track begin it anew."""
        active = self._active
        vars(self).update(vars(TrackLog()), _active=active)
        self._note_now(world, list(filter(None, map(world.commons.bodies.get, active))))
        self._renew()

    def note(self, world: "EarthWorld") -> None:
        """Add a point for each vehicle that is due one."""
        if self._groups.get(world, (-1,))[0] != world.revision:
            # A parked car that goes back to being a bay may wake again.
            known = world.commons.bodies
            gone = [name for name in self._active if name not in known and bay_of(name) is None]
            for name in gone:
                del self._active[name]
            if gone:
                self._renew()
            here = filter(None, map(world.bodies.get, self._active))
            self._groups[world] = world.revision, self._group(world, here)
        for pool, rows, numbers in self._groups[world][1]:
            if (is_due := world.steps % self._states["period"][numbers] == 0).any():
                self._add(world, pool, rows[is_due], numbers[is_due])

    def read(self, name: str | None = None) -> TrackData | None:
        """Return the points of all vehicles or of one, or None for one that has never kept a track."""
        owners = self._owners[: self._count]
        if name is None:
            rows = np.argsort(owners, kind="stable")
        elif own := [number for number, x in enumerate(self._travellers) if str(x.id) == name]:
            rows = np.flatnonzero(np.isin(owners, own))
        else:
            return None
        present, numbers = np.unique(owners[rows], return_inverse=True)
        travellers = [self._travellers[number] for number in present.tolist()]
        return TrackData(self._points[rows], numbers, travellers, self._began, is_concurrent=True)

    def _renew(self) -> None:
        is_fine = any(period % UPKEEP_STEPS for period in self._active.values())
        self.period = FINEST_PERIOD if is_fine else UPKEEP_STEPS if self._active else 0
        self._groups.clear()

    def _note_now(self, world: "EarthWorld", bodies: Collection[Body]) -> None:
        for region in world.commons.regions:
            for group in self._group(region, bodies):
                self._add(region, *group)

    def _group(self, world: "EarthWorld", bodies: Iterable[Body]) -> list[_Group]:
        """A restore may give an id to a vehicle of another type, which is then another traveller."""
        found: dict[Pool, list[tuple[int, int, int]]] = defaultdict(list)
        for body in bodies:
            if (who := Traveller.of(body)) not in self._numbers:
                self._numbers[who] = len(self._travellers)
                self._travellers.append(who)
            if world.is_awake(body):
                found[body.pool].append((body.row, self._numbers[who], self._active[body.id]))
        if lacking := len(self._travellers) - len(self._states):
            new = np.zeros(lacking, _TRAVELLER)
            new["row"], new["last"]["leg"], new["last"]["time"] = -1, -1, math.inf
            self._states = np.concatenate([self._states, new])
        groups = []
        for pool, members in found.items():
            rows, numbers, periods = np.transpose(members)
            self._states["period"][numbers] = periods
            groups.append((pool, rows, numbers))
        return groups

    def _add(self, world: "EarthWorld", pool: Pool, rows: Ints, numbers: Ints) -> None:
        most = MOST_IN_A_VIEW if world.commons.players else MOST_IN_A_FLEET
        self._make_room(len(rows), int(most * world.commons.allowance.share))
        points, own = _points_of(pool, rows, world.time), self._states[numbers]
        jumps = is_jump(own["last"], points, (own["period"] + 0.5) * DT)
        points["leg"] = own["last"]["leg"] + jumps
        is_again = ~jumps & (own["last"]["time"] == world.time)
        stands = ~jumps & has_stood(own["last"], points)
        is_new = ~(is_again | (stands & own["ends_halt"])) | (own["row"] < 0)
        added = np.count_nonzero(is_new)
        own["row"][is_new] = self._count + np.arange(added)
        own["last"], own["ends_halt"] = points, stands & (own["ends_halt"] | ~is_again)
        self._points[own["row"]], self._owners[own["row"]] = points, numbers
        self._states[numbers], self._count = own, self._count + int(added)

    def _make_room(self, more: int, most: int) -> None:
        if self._count + more > most:
            log.warning("The vehicles' tracks have reached %s points, so the older half goes", f"{most:,}")
            dropped, self._count = self._count - self._count // 2, self._count // 2
            for column in (self._points, self._owners):
                column[: self._count] = column[dropped : dropped + self._count]
            self._states["row"] -= dropped
        if self._count + more > len(self._points):
            size = min(2 * (self._count + more), most)
            old, owners = self._points[: self._count], self._owners[: self._count]
            self._points, self._owners = np.zeros(size, POINT), np.zeros(size, np.int32)
            self._points[: self._count], self._owners[: self._count] = old, owners


def _points_of(pool: Pool, rows: Ints, time: float) -> Records:
    states, points = np.asarray(pool.states), np.zeros(len(rows), POINT)
    x, z, vx, vy, vz = (states[name][rows] for name in ("x", "z", "vx", "vy", "vz"))
    points["latitude"], points["longitude"] = pool.frame.to_positions(x, z)
    points["heading"] = (states["heading"][rows] + pool.frame.north_offsets(x, z)) % math.tau
    points["time"], points["altitude"], points["speed"] = (
        time,
        states["y"][rows],
        np.sqrt(vx**2 + vy**2 + vz**2),
    )
    for name in ("pitch", "roll", *TOTALS):
        points[name] = states[name][rows]
    return points
