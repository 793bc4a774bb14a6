"""One shared world with traffic: of each twenty players, seventeen drive, and the rest are afloat or fly."""

import argparse
import random
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.soak.drivers import Driver, Motorist, airplane, boat, helicopter
from benchmarks.soak.load import soak

_CARS = [partial(Motorist, None)] * 13 + [partial(Motorist, "van")] * 4
_MIX: list[Callable[[random.Random], Driver]] = [*_CARS, boat, helicopter, airplane]


def run(options: argparse.Namespace) -> dict[str, Any]:
    drivers = [_MIX[number % len(_MIX)](random.Random(number)) for number in range(options.players)]
    return soak(drivers, options.minutes, is_shared=True)
