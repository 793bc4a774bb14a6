"""A row of the table, and how two contestants are timed in turn."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

Run = Callable[[], float]
"""Does some work, and gives its rate or its cost."""


class Row(NamedTuple):
    work: str
    unit: str
    ours: float
    peer_name: str
    peer: float
    ratio: float
    target: float
    is_cost: bool = False
    """Then the ratio should be at most the target, and otherwise at least."""

    @property
    def is_met(self) -> bool:
        return self.ratio <= self.target if self.is_cost else self.ratio >= self.target


def rate(count: float, work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return count / (time.perf_counter() - start)


def race(
    work: str,
    unit: str,
    ours: Run,
    peer_name: str,
    peer: Run,
    target: float,
    *,
    rounds: int = 9,
    is_cost: bool = False,
) -> Row:
    """Medians, after a round that warms both. Ratios are taken within a round, as a machine's pace drifts."""
    pairs = [(ours(), peer()) for _ in range(rounds + 1)][1:]
    own, other = map(median, zip(*pairs, strict=True))
    return Row(work, unit, own, peer_name, other, median(a / b for a, b in pairs), target, is_cost)
