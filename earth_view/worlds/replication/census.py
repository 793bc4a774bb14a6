"""All that moves in one region, as one table for all who watch it. Its users hold the world's lock."""

import struct
from collections import defaultdict
from typing import Any

import numpy as np

from earth_view.worlds.crowd import pedestrian_look
from earth_view.worlds.replication.kernels import (
    COLUMNS,
    IS_BUSY,
    PEDESTRIAN,
    PLAYER,
    POSE_COLUMNS,
    RANK,
    SERIAL,
    TIME,
    VEHICLE,
    VX,
    VZ,
)
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.railway.drawn import Piece
from terrain.arrays import Floats, Ints, Records

_LARGEST_HALF = float(np.finfo(np.float16).max)
_Rider = tuple[str, str | None, str]


class Census:
    """Ambient cars and then pedestrians have the first slots. A body keeps its own while it is there.

    A parked car that stands untouched in its bay has none, since a client draws that from its tile.
    """

    def __init__(self, world: EarthWorld) -> None:
        self.world, self._cars = world, world.traffic.roads.cars
        self._people = world.traffic.roads.pedestrians.people
        self.first_body = len(self._cars) + len(self._people)
        self.table: Floats = np.zeros((self.first_body, COLUMNS))
        self.table[len(self._cars) :, RANK] = PEDESTRIAN
        self.slots: dict[Body, int] = {}
        self.absent: frozenset[str] = frozenset()
        """The parked cars that have left their bays. It stays the same object while they are the same."""
        self._occupants: dict[int, tuple[Body, str | None, list[_Rider] | None]] = {}
        self._piece_slots: dict[Piece, int] = {}
        self._pieces: dict[int, Piece] = {}
        self._listed: list[Piece] = []
        self._listed_slots: Ints = np.zeros(0, int)
        self._part_names: dict[int, list[str]] = {}
        self._parts: dict[int, bytes] = {}
        self._free: list[int] = []
        self._made = 0

    @property
    def is_outdated(self) -> bool:
        """After a restore, or a fresh start of the traffic, its serial numbers would mean other cars."""
        return self._cars is not self.world.traffic.roads.cars

    def renew(self) -> None:
        world, cars = self.world, self._cars
        riders: dict[Body, list[_Rider]] = defaultdict(list)
        for person in world.people.by_id.values():
            if person.seat:
                riders[person.body].append((person.id, person.color, person.seat.id))
        former, self.slots, self._parts, in_bays = self.slots, {}, {}, set[str]()
        for pool in (pool for pool in world.pools.values() if pool.bodies):
            bodies, states, poses = pool.bodies, pool.states, _poses(pool.states)
            flags = zip(*(states[name].tolist() for name in ("parked", "resting", "waiting")), strict=True)
            # Each has its turn in Python for its slot, and most pools are too small to gain from NumPy.
            for row, (body, (is_parked, is_resting, is_waiting)) in enumerate(
                zip(bodies, flags, strict=True)
            ):
                if is_parked:
                    in_bays.add(body.id)
                    continue
                slot = self._slot_of(body, former.pop(body, None), riders.get(body))
                self.table[slot, :POSE_COLUMNS], self.table[slot, IS_BUSY] = poses[row], not is_resting
                if is_waiting:
                    self.table[slot, VX : VZ + 1] = 0.0
        for slot in former.values():
            self.table[slot, SERIAL] = 0
            del self._occupants[slot]
            self._free.append(slot)
        self._renew_railway()
        table, ambient = self.table, self.table[: len(cars)]
        table[self.first_body :, RANK], table[:, TIME] = VEHICLE, world.time
        for body in (x.person.body for x in world.players.values() if x.person):
            if body in self.slots:
                table[self.slots[body], RANK] = PLAYER
        ambient[:, :POSE_COLUMNS], ambient[:, SERIAL] = _poses(cars), cars["serial"]
        ambient[:, IS_BUSY] = cars["speed"] > 0
        if world.traffic.roads.pedestrians.made[0]:
            walking = table[len(cars) : self.first_body]
            walking[:, :POSE_COLUMNS], walking[:, SERIAL] = _poses(self._people), self._people["serial"]
        if (absent := world.parking.absent - in_bays) != self.absent:
            self.absent = frozenset(absent)

    def describe(self, slot: int) -> tuple[Any, ...]:
        """As `CrowdChanges.added` has it."""
        if len(self._cars) <= slot < self.first_body:
            name, jacket = pedestrian_look(self._people[slot - len(self._cars)])
            return slot, name, self.world.catalogue.person.id, jacket, None, ()
        if slot < self.first_body:
            look = self.world.traffic.looks[slot]
            return slot, f"traffic-{int(self.table[slot, SERIAL])}", look.design.id, look.color, None, ()
        if piece := self._pieces.get(slot):
            return slot, *piece[:3], ["length"], ()
        body, color, riders = self._occupants[slot]
        return slot, body.id, body.design.id, color, self._part_names[slot], riders or ()

    def parts_of(self, slot: int) -> bytes:
        """Of a body, as floats of 16 bits."""
        if piece := self._pieces.get(slot):
            return struct.pack("<e", piece.length)
        if (packed := self._parts.get(slot)) is None:
            body, names = self._occupants[slot][0], self._part_names[slot]
            parts = body.kind.parts(body)
            values = (max(min(parts.get(name, 0.0), _LARGEST_HALF), -_LARGEST_HALF) for name in names)
            packed = self._parts[slot] = struct.pack(f"<{len(names)}e", *values)
        return packed

    def _renew_railway(self) -> None:
        railway, former = self.world.railway, self._piece_slots
        if not (former or railway.trains or railway.booms.keys):
            return
        pieces, states = railway.pieces()
        if pieces != self._listed:
            self._piece_slots = {x: former.pop(x) if x in former else self._new_piece_slot() for x in pieces}
            self._pieces = {slot: piece for piece, slot in self._piece_slots.items()}
            self.table[list(former.values()), SERIAL] = 0
            self._free += former.values()
            self._listed, self._listed_slots = pieces, np.array([self._piece_slots[x] for x in pieces], int)
        self.table[self._listed_slots, :POSE_COLUMNS] = states
        self.table[self._listed_slots, IS_BUSY] = states[:, VX : VZ + 1].any(axis=1)

    def _new_piece_slot(self) -> int:
        slot, self._made = self._free_slot(), self._made + 1
        self.table[slot, SERIAL] = self._made
        return slot

    def _free_slot(self) -> int:
        if not self._free:
            count, more = len(self.table), len(self.table) - self.first_body + 4
            self.table = np.concatenate([self.table, np.zeros((more, COLUMNS))])
            self._free += reversed(range(count, count + more))
        return self._free.pop()

    def _slot_of(self, body: Body, slot: int | None, riders: list[_Rider] | None) -> int:
        """With another colour or other riders it gets another serial, so that it is described anew."""
        slot = self._free_slot() if slot is None else slot
        if self._occupants.get(slot) != (occupant := (body, body.color, riders)):
            self._made += 1
            self._occupants[slot], self._part_names[slot] = occupant, list(body.kind.parts(body))
            self.table[slot, SERIAL] = self._made
        self.slots[body] = slot
        return slot


def _poses(records: Records) -> Floats:
    numbers: Floats = records.view(np.float64).reshape(len(records), records.itemsize // 8)
    return numbers[:, :POSE_COLUMNS]
