"""A host program's own ground, water, walls and wind, which kernels ask for by address in place of tiles."""

import ctypes
import math
from collections.abc import Callable
from typing import NamedTuple

from terrain.kernels.internals import call_back
from terrain.kernels.jit import by_reference, kernel
from terrain.layout import OUTSIDE, TERRAIN, WATER

# A host's function is handed one array: two answers, which start as NaN, and then the arguments.
ANSWERS = 2
CALLBACK = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_double))


@by_reference
class Host(NamedTuple):
    """Each address is zero where the host has no such function."""

    is_present: bool = False
    ground_height: int = 0
    water_at: int = 0
    can_occupy: int = 0
    wind: int = 0


NO_HOST = Host()


ask: Callable[[int, tuple[float, ...]], tuple[float, float]] = call_back


@kernel
def host_bed(host: Host, x: float, z: float) -> float:
    return ask(host.ground_height, (x, z))[0] if host.ground_height else 0.0


@kernel
def host_surface(host: Host, x: float, z: float) -> tuple[int, float]:
    """Water counts where the ground is no higher than it."""
    height = host_bed(host, x, z)
    level = ask(host.water_at, (x, z))[0] if host.water_at else math.nan
    if not (math.isnan(level) or height > level):
        return WATER, level
    return (OUTSIDE if math.isnan(height) else TERRAIN), height
