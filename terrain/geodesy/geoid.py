"""Mean sea level, by the EGM96 geoid."""

from functools import cache

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats, Ints
from terrain.data_files import DATA

_STEPS_PER_DEGREE = 4


@cache
def _centimetres() -> Ints:
    return np.fromfile(DATA / "egm96.bin", "<i2").reshape(180 * _STEPS_PER_DEGREE + 1, -1)


def geoid_heights(*, latitude: Floats, longitude: Floats) -> Floats:
    """Metres by which sea level lies above the WGS 84 ellipsoid."""
    cells = np.array([90 - latitude, (longitude + 180) % 360]) * _STEPS_PER_DEGREE
    return np.asarray(ndimage.map_coordinates(_centimetres(), cells, float, order=1, mode="nearest") / 100)
