"""Trains and booms as clients are told of them, many times between two upkeeps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.convoys import HEADING, MOVE_SECONDS, PITCH
from sim.physics.body import UPKEEP_STEPS
from sim.railway.booms import Booms
from sim.railway.trains import Train
from terrain.arrays import Floats, Records, repeat_ranges


class Piece(NamedTuple):
    """A car of a train, or a boom."""

    id: str
    type: str
    color: str | None
    length: float


class Drawn:
    def __init__(self, trains: Sequence[Train], convoys: Records, booms: Booms) -> None:
        self._convoys, self._booms = convoys, booms
        self.pieces = [piece for train in trains for piece in _cars(train)]
        arms = zip(booms.keys, booms.records["length"].tolist(), strict=True)
        self.pieces += [Piece(f"boom-{key:x}", "boom", None, round(length, 2)) for key, length in arms]
        counts = convoys["box_count"][: len(trains)]
        self._owners, cars = repeat_ranges(counts)
        self._poses, self._moves = convoys["poses"][self._owners, cars], convoys["moves"][self._owners, cars]
        # The last car is a cab that faces backward.
        lasts = np.cumsum(counts) - 1
        self._poses[lasts, HEADING] += math.pi
        self._poses[lasts, PITCH] *= -1
        self._moves[lasts, PITCH] *= -1

    def states(self, time: float) -> Floats:
        """For each piece, the nine numbers with which a body's record begins."""
        convoys, owners, states = self._convoys, self._owners, np.zeros((len(self.pieces), 9))
        poses = self._poses + self._moves * (convoys["taken"][owners, None] / UPKEEP_STEPS)
        if self._booms.keys:
            poses = np.concatenate([poses, self._booms.poses(time)])
        states[:, :3], states[:, 6:8] = poses[:, :3], poses[:, HEADING:]
        states[: len(owners), 3:6] = self._moves[:, :3] * (~convoys["is_held"][owners, None] / MOVE_SECONDS)
        return states


def _cars(train: Train) -> list[Piece]:
    stock = train.stock
    color, ends = stock.colors[train.number % len(stock.colors)], (1, stock.cars)
    return [
        Piece(
            f"{stock.name}-{train.number}-{car}",
            f"{stock.name}-{'cab' if car in ends else 'car'}",
            color,
            stock.size[0],
        )
        for car in range(1, stock.cars + 1)
    ]
