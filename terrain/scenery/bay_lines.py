"""The lines between the bays of car parks."""

from collections.abc import Callable

import numpy as np

from terrain.arrays import Floats, quads, with_heights
from terrain.parking.bays import Bays
from terrain.parking.stalls import BAY_WIDTH, CAR_LENGTH, CAR_WIDTH, PARALLEL_BAY_LENGTH
from terrain.scenery.parts import Part

# In metres. A line that would climb more has run off the paving.
_LINE_WIDTH, _MOST_RISE = 0.11, 0.8
# The quads of one bay, as (ahead, left) corners. Long lines are in two pieces, to follow the surface.
_CORNERS = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)])
_SIDE_LINES = np.concatenate(
    [
        _CORNERS * (CAR_LENGTH / 2, _LINE_WIDTH) + (back, side * BAY_WIDTH / 2)
        for back in (-CAR_LENGTH / 2, 0)
        for side in (1, -1)
    ]
)
_END_LINES = np.concatenate(
    [
        _CORNERS * (_LINE_WIDTH, CAR_WIDTH) + ((end * PARALLEL_BAY_LENGTH - _LINE_WIDTH) / 2, 0)
        for end in (1, -1)
    ]
)


def bay_line_part(bays: Bays, scale: float, heights: Callable[[Floats], Floats]) -> Part:
    stalls = bays.stalls.only(bays.is_painted)
    is_parallel = stalls.angles == 0
    lines = np.concatenate(
        [
            stalls.only(chosen).points(corners, scale).reshape(-1, 4, 2)
            for chosen, corners in ((is_parallel, _END_LINES), (~is_parallel, _SIDE_LINES))
        ]
    )
    # Neighbours share a line.
    lines = lines[np.unique(lines.mean(axis=1).round(2), axis=0, return_index=True)[1]]
    corners = with_heights(lines, heights(lines.reshape(-1, 2)).reshape(-1, 4))
    return Part(quads(*corners[np.ptp(corners[..., 2], axis=1) < _MOST_RISE].transpose(1, 0, 2)), {})
