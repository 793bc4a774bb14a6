"""The running lines of some tiles, joined up, and ways along them."""

import math
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate

import numpy as np

from terrain.arrays import Bools, Floats, Records, lengths, unit
from terrain.geodesy.mercator import ground_scales
from terrain.sampling.rail_records import TRAIN, point_keys

# The cosines of the sharpest turn at a junction, and where the line only bends.
_AT_POINTS, _AT_BEND = math.cos(math.radians(40)), math.cos(math.radians(80))
# In metres.
_LONGEST_WALK = 2500.0
# At a fork, the track of its own side is this many times as likely as one that has no side.
_OWN_SIDE = 20.0
# At most this share of a way may be on the wrong side, since which that is is mostly inferred.
_WRONG_SIDE = 0.25


class RailNetwork:
    """Each edge is there twice: as 2n in its own direction, and as 2n + 1 against it."""

    def __init__(self, rails: Records, is_in_tunnel: Bools) -> None:
        self.edges = edges = np.repeat(rails, 2)
        back = edges[1::2]
        back["start"], back["end"] = rails["end"], rails["start"]
        back["stop"], back["sense"] = 1 - rails["stop"], -rails["sense"]
        spans = (edges["end"] - edges["start"])[:, :2]
        self.metres = lengths(spans) * ground_scales(edges["start"][:, :2])
        self._directions, self._ends = unit(spans).tolist(), point_keys(edges["end"]).tolist()
        kinds, is_open = np.unique(rails["stock"][~is_in_tunnel]).tolist(), ~is_in_tunnel.repeat(2)
        self.of_stock = {kind: (edges["stock"] == kind) & is_open for kind in kinds}
        """For each kind of train, its edges in the open. One that nobody would see is not worth its steps."""
        self._metres, self._senses = self.metres.tolist(), edges["sense"].tolist()
        self._leaving: dict[tuple[int, bool], list[int]] = defaultdict(list)
        self._onward: dict[int, list[int]] = {}
        self._are_heavy = (edges["stock"] == TRAIN).tolist()
        rows = zip(point_keys(edges["start"]).tolist(), self._are_heavy, strict=True)
        for number, (key, is_heavy) in enumerate(rows):
            if key != self._ends[number]:
                self._leaving[key, is_heavy].append(number)

    def through(self, edge: int, rng: np.random.Generator) -> Floats | None:
        """Return the rows of a `Path` that takes an edge, and is as long as may be at both ends."""
        is_heavy = bool(self.edges["stock"][edge] == TRAIN)
        behind, ahead = (
            self._walk(self._ends[first], self._directions[first], is_heavy, sense, rng)
            for first, sense in ((edge ^ 1, -1), (edge, 1))
        )
        way = [*(number ^ 1 for number in reversed(behind)), edge, *ahead]
        first = [*self.edges["start"][way[0]], np.inf, np.nan]
        return np.vstack([first, self._rows(way)]) if self._keeps_its_side(way) else None

    def onward(self, rows: Floats, stock: int, rng: np.random.Generator) -> Floats | None:
        """Return the rows of a `Path` with more added, or None if the line goes no farther."""
        key, direction = int(point_keys(rows[-1:])[0]), unit(rows[-1, :2] - rows[-2, :2]).tolist()
        way = self._walk(key, direction, stock == TRAIN, 1, rng)
        return np.vstack([rows, self._rows(way)]) if way and self._keeps_its_side(way) else None

    def _walk(
        self, key: int, direction: list[float], is_heavy: bool, sense: int, rng: np.random.Generator
    ) -> list[int]:
        way, seen, metres = list[int](), set[int](), 0.0
        edge: int | None = None
        while metres < _LONGEST_WALK and key not in seen:
            seen.add(key)
            if not (ahead := self._ahead(key, direction, is_heavy) if edge is None else self._after(edge)):
                break
            edge = ahead[0]
            if len(ahead) > 1:
                totals = list(accumulate(_OWN_SIDE ** (sense * self._senses[x]) for x in ahead))
                edge = ahead[bisect_right(totals, rng.random() * totals[-1], hi=len(ahead) - 1)]
            way.append(edge)
            key, metres = self._ends[edge], metres + self._metres[edge]
        return way

    def _ahead(self, key: int, direction: list[float], is_heavy: bool) -> list[int]:
        """The edges that a train can go on to from a point."""
        leaving, (east, north) = self._leaving.get((key, is_heavy), []), direction
        least = _AT_POINTS if len(leaving) > 2 else _AT_BEND
        return [x for x in leaving if self._directions[x][0] * east + self._directions[x][1] * north > least]

    def _after(self, edge: int) -> list[int]:
        if edge not in self._onward:
            self._onward[edge] = self._ahead(self._ends[edge], self._directions[edge], self._are_heavy[edge])
        return self._onward[edge]

    def _keeps_its_side(self, way: list[int]) -> bool:
        metres = self.metres[way]
        return bool(metres[self.edges["sense"][way] < 0].sum() <= _WRONG_SIDE * metres.sum())

    def _rows(self, way: list[int]) -> Floats:
        edges = self.edges[way]
        return np.column_stack([edges["end"], edges["speed"], edges["stop"]])
