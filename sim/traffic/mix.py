"""The cars that fill car parks and roads."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

from sim.kinds.car.specs import CarSpec
from sim.specs import Design

Choice = TypeVar("Choice")


class Appearance(NamedTuple):
    design: Design
    spec: CarSpec
    color: str


class CarMix(NamedTuple):
    """Each choice comes with its weight."""

    types: Sequence[tuple[tuple[Design, CarSpec], float]]
    colors: Sequence[tuple[str, float]]

    def draw(self, type_chance: float, color_chance: float) -> Appearance:
        """For two numbers in [0, 1)."""
        return Appearance(*pick(self.types, type_chance), pick(self.colors, color_chance))


def pick(choices: Sequence[tuple[Choice, float]], chance: float) -> Choice:
    limits = list(accumulate(weight for _, weight in choices))
    return choices[bisect(limits, chance * limits[-1])][0]
