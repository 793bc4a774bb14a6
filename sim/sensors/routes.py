"""The ways that vehicles are to take, as polylines in the frame."""

import math
from typing import NamedTuple

import numpy as np

from sim.autopilots.paths import lens_at, offset_of
from terrain.arrays import Floats, Ints, Records
from terrain.kernels.jit import kernel

# As many as a driver knows of its way.
_MOST_POINTS = 576


class Polylines(NamedTuple):
    points: Floats
    """Rows of x, y and z."""
    spans: Ints
    """For each vehicle: the last point that it has passed, and one past its last. They are equal for none."""

    @classmethod
    def with_room_for(cls, count: int) -> "Polylines":
        firsts = np.arange(count) * _MOST_POINTS
        return cls(np.empty((count * _MOST_POINTS, 3)), np.column_stack([firsts, firsts]))


@kernel
def copy_lines(points: Records, spans: Ints, rows: Ints, metres: float, routes: Polylines) -> None:
    """Take some metres from each span of points that have `x`, `y` and `z`, for those rows of the routes."""
    for i in range(len(rows)):
        along = 0.0
        for number in range(spans[i, 0], min(spans[i, 1], spans[i, 0] + _MOST_POINTS)):
            along += _append(routes, rows[i], points[number].x, points[number].y, points[number].z)
            if along > metres:
                break


@kernel
def copy_paths(
    points: Records, spans: Ints, rows: Ints, metres: float, routes: Polylines, fit: Floats, poses: Records
) -> None:
    """Likewise for points that have `u`, `v` and `y`. The first piece may be long, and does not count."""
    for i in range(len(rows)):
        pose, along = poses[rows[i]], 0.0
        lens = lens_at(fit, pose.x, pose.z, 1.0)
        for number in range(spans[i, 0], min(spans[i, 1], spans[i, 0] + _MOST_POINTS)):
            x, z = offset_of(lens, points[number])
            length = _append(routes, rows[i], pose.x + x, points[number].y, pose.z + z)
            along += length if number > spans[i, 0] + 1 else 0.0
            if along > metres:
                break


@kernel
def _append(routes: Polylines, row: int, x: float, y: float, z: float) -> float:
    """Returns the metres that it adds."""
    points, end = routes.points, routes.spans[row, 1]
    points[end, 0], points[end, 1], points[end, 2] = x, y, z
    routes.spans[row, 1] = end + 1
    if end == routes.spans[row, 0]:
        return 0.0
    return math.sqrt((x - points[end - 1, 0]) ** 2 + (z - points[end - 1, 2]) ** 2)
