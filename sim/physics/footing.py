"""What cars and walkers can stand on."""

import math

from terrain.geodesy.frame import frame_to_cells
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.layout import TERRAIN, WATER
from terrain.sampling.boxes import Box
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import meets_solid
from water.sampler import depth_at

STEEPEST_SLOPE = math.radians(35)
# A wheel or a foot climbs a step of this many metres.
HIGHEST_STEP = 0.35
# Shares of a box's width, by which is judged how deep it is in a wall.
_CORES = (1.0, 0.9, 0.7, 0.4, 0.1)


@inlined_kernel
def footing(ground: Ground, x: float, z: float, below: float, wading: float) -> tuple[int, float]:
    """Like `ground_height`, but water that is measured to be no deeper than `wading` gives its bed."""
    surface, height = ground_height(ground, x, z, below)
    if surface == WATER:
        u, v = frame_to_cells(ground.cell_fit, x, z)
        depth = depth_at(ground.resident, u, v, height)
        if depth <= wading:
            return TERRAIN, height - depth
    return surface, height


@kernel
def runs_into_solid(ground: Ground, box: Box, before: Box) -> bool:
    """What was put partly in a wall may move out of it or along it, but hardly any deeper."""
    for share in _CORES:
        if not meets_solid(ground, _core(box, share)):
            return False
        if not meets_solid(ground, _core(before, share)):
            return True
    return False


@kernel
def _core(box: Box, share: float) -> Box:
    inset = (1.0 - share) * box.half_width
    return Box(
        box.x, box.z, box.sin, box.cos, box.half_length - inset, box.half_width - inset, box.bottom, box.top
    )
