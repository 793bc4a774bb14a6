"""What one client knows of the crowd, and the choice of what it is told next."""

import math
import struct
from typing import Any

import numpy as np

from earth_view.worlds.crowd import MOST_DRAWN, airfield_of
from earth_view.worlds.players import Player
from earth_view.worlds.replication.census import Census
from earth_view.worlds.replication.kernels import (
    COLUMNS,
    PACKED_POSE,
    RANK,
    SERIAL,
    VEHICLE,
    X,
    Z,
    find_due,
    pack_poses,
)
from sim.traffic.pedestrians.population import SIGHT
from sim.traffic.surroundings import VANISHING
from terrain.arrays import Floats, Ints

_HEAD = struct.Struct("<dH")
# So many poses are sent even when there are no bytes to spare, so that what is nearest keeps moving.
_FEWEST_POSES = 4
# The bytes of a pose with a car's parts.
_USUAL_POSE = PACKED_POSE.itemsize + 8
# No occupant has this serial, so a slot that the client knows by it is described anew, or emptied.
_STALE = -1.0
# In seconds: how often a client is told which pedestrians there are.
_ROLL_CALL = 1.0


class Replica:
    def __init__(self) -> None:
        self._census: Census | None = None
        self._known: Floats = np.zeros((0, COLUMNS))
        """The row of the census that was last sent for each slot."""
        self._make_room(0)
        self._absent: frozenset[str] = frozenset()
        self._scenery: object = None
        self._time = math.nan
        self._count = 0
        self._called_at = self._asked_at = math.nan

    def update(self, census: Census, player: Player, room: float) -> tuple[dict[str, Any], bytes]:
        """Return the fields of a `CrowdChanges`, and the packed poses. Either may be empty.

        The most urgent poses are sent, for about `room` bytes. Whatever is new to the client is sent anyway.
        """
        table, world, changes = census.table, census.world, dict[str, Any]()
        if is_new := census is not self._census:
            self._census = census
            self._known[self._known[:, SERIAL] != 0, SERIAL] = _STALE
        removed = self._make_room(len(table)) if len(table) != len(self._known) else []
        eye, leader = _eye(player), world.players.get(player.following or "")
        followed = census.slots.get(leader.person.body, -1) if leader and leader.person else -1
        reaches = *_reaches(census, eye), self._pedestrian_reach(world.time, is_new)
        due, changed = find_due(table, self._known, eye, reaches, followed, self._found, self._urgencies)
        slots = self._found[1, :changed].tolist()
        if removed := removed + [~slot for slot in slots if slot < 0]:
            changes["removed"] = removed
        if added := [census.describe(slot) for slot in slots if slot >= 0]:
            changes["added"] = added
        self._note_surroundings(census, changes)
        if changes:
            self._count = int(np.count_nonzero(self._known[:, SERIAL])) + len(added)
        elif not due and (world.time == self._time or not self._count):
            return changes, b""
        self._time = world.time
        chosen = self._found[0, :due]
        if due > (most := len(added) + max(int(room // _USUAL_POSE), _FEWEST_POSES)):
            chosen = chosen[np.argpartition(self._urgencies[:due], due - most)[due - most :]]
        return changes, self._pack(census, chosen)

    def _pedestrian_reach(self, time: float, is_new: bool) -> float:
        """They come and go in batches, since each change costs a message of its own. A pause has them all."""
        is_due = is_new or time == self._asked_at or not 0 <= time - self._called_at < _ROLL_CALL
        self._asked_at, self._called_at = time, time if is_due else self._called_at
        return SIGHT if is_due else math.nan

    def _make_room(self, size: int) -> list[int]:
        """Return the known slots that there are no more."""
        old, self._known = self._known, np.zeros((size, COLUMNS))
        self._known[: len(old)] = old[:size]
        self._found, self._urgencies = np.zeros((2, size), np.int64), np.zeros(size)
        self._packed = np.zeros(size, PACKED_POSE)
        gone: list[int] = (size + np.flatnonzero(old[size:, SERIAL])).tolist()
        return gone

    def _note_surroundings(self, census: Census, changes: dict[str, Any]) -> None:
        world, absent = census.world, census.absent
        if absent is not self._absent:
            for name, ids in (("absent", absent - self._absent), ("present", self._absent - absent)):
                if ids:
                    changes[name] = sorted(ids)
            self._absent = absent
        if (scenery := (airfield_of(world), world.stamps.version)) != self._scenery:
            changes["airfield"], changes["stamps"] = self._scenery = scenery

    def _pack(self, census: Census, slots: Ints) -> bytes:
        pack_poses(census.table, self._known, slots, census.world.frame.cell_fit, self._packed)
        first, parts_of = census.first_body, census.parts_of
        parts = [parts_of(slot) for slot in slots.tolist() if slot >= first]
        return b"".join([_HEAD.pack(self._time, len(slots)), self._packed[: len(slots)].tobytes(), *parts])


def _eye(player: Player) -> tuple[float, float, float]:
    world, person = player.world, player.person
    if person and world.is_awake(person.body):
        state = person.body.state
        return float(state.x), float(state.y), float(state.z)
    x, z = world.frame.to_local(**player.position._asdict())
    return float(x), float(player.focus.altitude), float(z)


def _reaches(census: Census, eye: tuple[float, float, float]) -> tuple[float, float, float]:
    """Of ambient cars, of bodies, and of the players' own."""
    reach = math.inf
    if len(census.slots) > MOST_DRAWN:
        table = census.table
        rows = table[(table[:, RANK] == VEHICLE) & (table[:, SERIAL] != 0)]
        if len(rows) > MOST_DRAWN:
            metres = np.hypot(rows[:, X] - eye[0], rows[:, Z] - eye[2])
            reach = float(np.sort(metres)[MOST_DRAWN - 1 : MOST_DRAWN + 1].mean())
    return VANISHING * census.world.traffic.settings.radius, reach, math.inf
