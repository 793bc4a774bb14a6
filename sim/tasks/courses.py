"""Courses, and how far each vehicle has got along its own."""

from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Ints, Records
from terrain.kernels.jit import by_reference

# `along` is in metres from the course's start, and `speed` is what the road there allows.
POINT = np.dtype([(name, "f8") for name in ("x", "y", "z", "heading", "along", "speed")])
GOING, SUCCEEDED, FAILED = range(3)
# `place` is the point that it is at, or making for. `covered` is how much of the course lay behind it.
PROGRESS = np.dtype([("covered", "f8"), *((name, "i8") for name in ("course", "place", "outcome"))])
# No observation is larger.
LARGEST_OBSERVATION = 10.0


@by_reference
class Trials(NamedTuple):
    """The first two have a row for each course, and the rest for each vehicle."""

    points: Records
    lengths: Ints
    progress: Records
    observations: Floats
    rewards: Floats
