"""The booms of level crossings, which come down before a train and are solid then."""

import math

import numpy as np

from sim.convoys import HEADING, PITCH, X, Y, Z, first_blocked
from sim.physics.broadphase import NO_BOX, Broadphase
from sim.railway.path import STEP, in_frame
from sim.railway.trains import TrainTable
from terrain.arrays import Bools, Floats, Records
from terrain.geodesy.frame import Frame
from terrain.kernels.jit import kernel
from terrain.sampling.rail_records import point_keys

# In seconds: how long before a train a boom comes down, and how long that takes.
_WARNING, _SWING = 30.0, 3.0
_UPRIGHT = math.radians(86)
# In metres: a boom's box, and how far over or under it a track is another level's.
_THICKNESS, _HEIGHT, _OTHER_LEVEL = 0.3, 1.2, 3.0
# A boom waits for a car that could not stop at these m/s², with these metres to spare.
_BRAKING, _CAR_ROOM = 3.0, 4.0


class Booms:
    def __init__(self, booms: Records, frame: Frame, swings: dict[int, tuple[bool, float]]) -> None:
        self.records, self.swings = booms, swings
        """For each that is not up and at rest, by its key: whether it is coming down, and since when."""
        self.keys: list[int] = point_keys(booms["point"]).tolist()
        self._pivots = np.zeros((len(booms), 5))
        self._travel, self._reaches = np.zeros(len(booms)), booms["reach"].astype(float)
        if len(booms):
            self._pivots[:, [X, Z]], self._pivots[:, Y] = (
                in_frame(booms["point"], frame),
                booms["point"][:, 2],
            )
            north = frame.north_offsets(self._pivots[:, X].copy(), self._pivots[:, Z].copy())
            self._pivots[:, HEADING], self._travel = booms["across"] - north, booms["along"] - north

    @property
    def lowered(self) -> list[int]:
        """Those that are not fully up."""
        return [number for number, key in enumerate(self.keys) if key in self.swings] if self.swings else []

    def box(self, number: int) -> tuple[Floats, tuple[float, float, float]]:
        """The pose and the size of one that is down."""
        pose, length = self._pivots[number : number + 1].copy(), float(self.records["length"][number])
        pose[0, X] += math.sin(pose[0, HEADING]) * length / 2
        pose[0, Z] -= math.cos(pose[0, HEADING]) * length / 2
        return pose, (length, _THICKNESS, _HEIGHT)

    def poses(self, time: float) -> Floats:
        """Of each one's pivot."""
        poses = self._pivots.copy()
        for number, key in enumerate(self.keys):
            is_down, since = self.swings.get(key, (False, -math.inf))
            share = min((time - since) / _SWING, 1.0)
            poses[number, PITCH] = _UPRIGHT * (1 - share if is_down else share)
        return poses

    def work(self, table: TrainTable, cars: Records, boxes: Broadphase, time: float) -> None:
        """`cars` are the slots of the ambient ones."""
        swings, are_due = {}, np.zeros(len(self.keys), bool)
        if not ((self.keys and mark_due(table, self._pivots, self._reaches, are_due)) or self.swings):
            return
        for number, (key, is_due) in enumerate(zip(self.keys, are_due.tolist(), strict=True)):
            is_down, since = self.swings.get(key, (False, -math.inf))
            if is_due != is_down and (is_down or self._is_clear(number, cars[cars["serial"] > 0], boxes)):
                is_down, since = is_due, time
            if is_down or time - since < _SWING:
                swings[key] = is_down, since
        self.swings = swings

    def _is_clear(self, number: int, cars: Records, boxes: Broadphase) -> bool:
        """It comes down on nothing, before no car that cannot stop, and if it is full shuts none in."""
        (pose, size), boom, travel = self.box(number), self.records[number], self._travel[number]
        offsets = (cars["x"] - pose[0, X] + 1j * (cars["z"] - pose[0, Z])) * np.exp(-1j * travel)
        before, room = offsets.imag, cars["speed"] ** 2 / (2 * _BRAKING) + _CAR_ROOM
        is_coming = (
            (before > 0) & (before < room) & (np.cos(cars["heading"] - travel) > 0) & (cars["speed"] > 0)
        )
        is_within = boom["is_full"] & (before <= 0) & (-before < boom["reach"] + room)
        is_at_risk = (is_coming | is_within) & (np.abs(offsets.real) < size[0] + np.abs(before) / 2)
        return not is_at_risk.any() and first_blocked(boxes, pose, size, NO_BOX)[1] == NO_BOX


@kernel
def mark_due(table: TrainTable, pivots: Floats, reaches: Floats, are_due: Bools) -> bool:
    """Mark the booms that a train other than a tram is at or could soon get to. Returns whether any is."""
    is_any = False
    for row in range(len(table.trains)):
        train = table.trains[row]
        # The sweep is of the cars' middles, so it begins a little behind the last.
        first = max(int((train.nose - train.length) / STEP), 0)
        last = int((train.nose + _WARNING * train.top_speed) / STEP)
        poses = table.sweep[train.steps[0] : train.steps[1]][first:last]
        for boom in range(0 if train.is_tram else len(pivots)):
            are_due[boom] |= _passes(poses, pivots[boom], reaches[boom])
            is_any |= are_due[boom]
    return is_any


@kernel
def _passes(poses: Floats, pivot: Floats, reach: float) -> bool:
    number = 0
    while number < len(poses):
        pose = poses[number]
        gap = math.sqrt((pose[X] - pivot[X]) ** 2 + (pose[Z] - pivot[Z]) ** 2) - reach
        if gap < 0 and abs(pose[Y] - pivot[Y]) < _OTHER_LEVEL:
            return True
        number += max(int(gap / STEP), 1)
    return False
