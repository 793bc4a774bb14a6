"""The lines between the bays of car parks."""

from collections.abc import Callable

import numpy as np

from terrain.arrays import Floats, Ints, quads, with_heights
from terrain.layout import ROAD
from terrain.scenery.parts import PAINT, Part, coloured
from terrain.surface.parking.bays import Bays
from terrain.surface.parking.stalls import BAY_WIDTH, CAR_LENGTH, CAR_WIDTH, PARALLEL_BAY_LENGTH

# In metres. A line stops short of the car's nose, which may be over the edge of the paving.
_LINE_WIDTH, _HALF_LINE = 0.11, 2.3
# The quads of one bay, as (ahead, left) corners. Long lines are in two pieces, to follow the surface.
_CORNERS = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)])
_SIDE_LINES = np.concatenate(
    [
        _CORNERS * (_HALF_LINE, _LINE_WIDTH) + (back - CAR_LENGTH / 2, side * BAY_WIDTH / 2)
        for back in (0, _HALF_LINE)
        for side in (1, -1)
    ]
)
_END_LINES = np.concatenate(
    [
        _CORNERS * (_LINE_WIDTH, CAR_WIDTH) + ((end * PARALLEL_BAY_LENGTH - _LINE_WIDTH) / 2, 0)
        for end in (1, -1)
    ]
)


def bay_line_part(bays: Bays, scale: float, ground: Callable[[Floats], tuple[Ints, Floats]]) -> Part:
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
    surfaces, heights = ground(lines.reshape(-1, 2))
    corners = with_heights(lines, heights.reshape(-1, 4))[(surfaces == ROAD).reshape(-1, 4).all(axis=1)]
    return coloured(quads(*corners.transpose(1, 0, 2)), PAINT)
