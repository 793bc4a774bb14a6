"""The wave sum, for callers with waves of their own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.conditions import Water
from sim.parsing import parse
from water.waves import wave_heights, wave_train


def sample_waves(waves: Sequence[Any], x: ArrayLike, z: ArrayLike, time: ArrayLike = 0.0) -> Any:
    """Return the height of some waves above the mean level, in metres, at points of a metric frame.

    It is Σ amplitude · sin(2π / wavelength · (x·sin d + z·cos d − speed · time)), where d is the direction.
    Each wave is `{amplitude, wavelength, direction, speed}`. The rest are scalars, or arrays that broadcast.
    """
    train = wave_train(parse(Water, {"waves": waves}).waves)
    heights = wave_heights(train, *(np.asarray(values, float) for values in (x, z, time)))
    return heights if heights.ndim else float(heights)
