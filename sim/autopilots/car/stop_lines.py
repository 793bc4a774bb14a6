"""Finding the stop lines on a driver's way. They are marked on its line, which its path keeps close to."""

import math

from sim.autopilots.car.state import Driver
from sim.autopilots.car.tracing import offsets, pose_of
from terrain.kernels.jit import kernel
from terrain.sampling.stop_lines import STOP


@kernel
def line_ahead(driver: Driver, number: int, after: float, until: float) -> tuple[int, float]:
    """The first stop line that the car's front meets between two distances along its path.

    It is measured from a node. Returns the point of the line that marks it, or -1, and that distance.
    """
    node, line, front = driver.path[number], driver.line, driver.car.spec.length / 2
    along = node.along - offsets(line[node.spot], pose_of(node))[0] - front
    for spot in range(node.spot, driver.trip.points):
        point = line[spot]
        if point.rule >= STOP and after < along + point.to_line <= until:
            return spot, float(along + point.to_line)
        if along > until or point.turns_back or spot + 1 == driver.trip.points:
            break
        along += math.sqrt((line[spot + 1].x - point.x) ** 2 + (line[spot + 1].z - point.z) ** 2)
    return -1, math.inf
