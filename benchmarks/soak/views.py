"""Private views with traffic: two in five are cars, and the rest boats, helicopters and airplanes."""

import argparse
import random
from functools import partial
from typing import Any

from benchmarks.soak.drivers import Motorist, airplane, boat, helicopter
from benchmarks.soak.load import soak

_MIX = partial(Motorist, None), partial(Motorist, "van"), boat, helicopter, airplane


def run(options: argparse.Namespace) -> dict[str, Any]:
    drivers = [_MIX[number % len(_MIX)](random.Random(number)) for number in range(options.views)]
    return soak(drivers, options.minutes, is_shared=False)
