"""The vehicles that are nearest to each vehicle, and the next traffic light on its way."""

import math

import numpy as np

from sim.sensors.levels import Viewpoint, is_level, viewpoint_at
from sim.sensors.masks import shows_box
from sim.sensors.routes import Polylines
from sim.sensors.targets import NO_OWNER, TargetSet, first_from, gather
from terrain.arrays import Floats, Ints, Record, Records
from terrain.geodesy.frame import frame_to_cells
from terrain.kernels.jit import kernel
from terrain.sampling.rays.tiles import VEHICLE, FaceArrays

NO_KIND = NO_LIGHT = -1
_MEASURES = "distance ahead right up heading speed_ahead speed_right length width"
NEIGHBOUR = np.dtype([("id", "i8"), ("kind", "i8"), *((name, "f8") for name in _MEASURES.split())])
# A stop line in the frame. `sin` and `cos` are of the heading of the traffic that it holds.
LIGHT = np.dtype([(name, "f8") for name in ("x", "y", "z", "sin", "cos", "half_width")])

# A line holds a vehicle whose middle passes up to these metres beyond its ends.
_BESIDE = 1.0
# The cosine of the angle within which a route crosses a line the way of its traffic. A vehicle without a
# route has to head that way within the second, and may be to one side by this share of the distance.
_SAME_WAY, _HEADS_FOR, _STRAY = 0.5, 0.7, 0.05


@kernel
def list_neighbours(
    plans: FaceArrays, fit: Floats, targets: TargetSet, poses: Records, reach: float, table: Records
) -> None:
    """Fill a table of the shape (poses, count), the nearest first. Spare rows have `NO_KIND`."""
    for i in range(len(poses)):
        pose, rows = poses[i], table[i]
        u, v = frame_to_cells(fit, pose.x, pose.z)
        viewpoint = viewpoint_at(plans, u, v, pose.y)
        for row in rows:
            row.id, row.kind, row.distance, row.heading = NO_OWNER, NO_KIND, reach, 0.0
            row.ahead = row.right = row.up = row.speed_ahead = row.speed_right = row.length = row.width = 0.0
        for box in targets.near[: gather(targets, pose, reach)]:
            distance = math.sqrt((box.x - pose.x) ** 2 + (box.bottom - pose.y) ** 2 + (box.z - pose.z) ** 2)
            place = len(rows) - 1
            is_near = box.what == VEHICLE and not box.is_part and distance < rows[place].distance
            if is_near and shows_box(plans, fit, viewpoint, pose, box):
                while place and rows[place - 1].distance > distance:
                    rows[place] = rows[place - 1]
                    place -= 1
                _describe(rows[place], pose, box, distance)


@kernel
def _describe(row: Record, pose: Record, box: Record, distance: float) -> None:
    sin, cos = math.sin(pose.heading), math.cos(pose.heading)
    x, z, vx, vz = box.x - pose.x, box.z - pose.z, box.vx - pose.vx, box.vz - pose.vz
    row.id, row.kind, row.distance, row.up = box.id, box.kind, distance, box.bottom - pose.y
    row.ahead, row.right = x * sin - z * cos, x * cos + z * sin
    row.speed_ahead, row.speed_right = vx * sin - vz * cos, vx * cos + vz * sin
    row.heading = math.atan2(box.sin * cos - box.cos * sin, box.cos * cos + box.sin * sin)
    row.length, row.width = 2 * box.half_length, 2 * box.half_width


@kernel
def find_lights(
    lights: Records, poses: Records, routes: Polylines, reach: float, numbers: Ints, distances: Floats
) -> None:
    """For each pose, the first of the lights, which are sorted by x, and the metres to it from its bow."""
    for i in range(len(poses)):
        pose, route = poses[i], routes.points[routes.spans[i, 0] : routes.spans[i, 1]]
        numbers[i], distances[i], farthest = NO_LIGHT, reach, reach + pose.front
        for number in range(first_from(lights, pose.x - farthest), first_from(lights, pose.x + farthest)):
            light = lights[number]
            if abs(light.z - pose.z) < farthest:
                distance = _along_route(light, pose, route) if len(route) > 1 else _straight_on(light, pose)
                if distance < distances[i]:
                    numbers[i], distances[i] = number, distance


@kernel
def _along_route(light: Record, pose: Record, route: Floats) -> float:
    x, z = route[1, 0] - route[0, 0], route[1, 2] - route[0, 2]
    passed = ((pose.x - route[0, 0]) * x + (pose.z - route[0, 2]) * z) / max(math.hypot(x, z), 1e-9)
    along, before = -passed - pose.front, _from_line(light, route[0, 0], route[0, 2])
    for i in range(1, len(route)):
        after = _from_line(light, route[i, 0], route[i, 2])
        length = math.sqrt((after[0] - before[0]) ** 2 + (after[1] - before[1]) ** 2)
        if before[0] <= 0 < after[0] and after[0] - before[0] > _SAME_WAY * length:
            share = before[0] / (before[0] - after[0])
            is_across = abs(before[1] + share * (after[1] - before[1])) < light.half_width + _BESIDE
            is_ahead = along + share * length >= 0
            if is_across and is_ahead and is_level(Viewpoint(route[i, 1], False), light.y, length):
                return float(along + share * length)
        along, before = along + length, after
    return math.inf


@kernel
def _straight_on(light: Record, pose: Record) -> float:
    """The way is taken for an arc, whose chord runs halfway between the two headings."""
    sin, cos = math.sin(pose.heading), math.cos(pose.heading)
    if sin * light.sin + cos * light.cos < _HEADS_FOR:
        return math.inf
    x, z, sin, cos = light.x - pose.x, light.z - pose.z, sin + light.sin, cos + light.cos
    ahead, right = (x * sin - z * cos) / math.hypot(sin, cos), (x * cos + z * sin) / math.hypot(sin, cos)
    is_across = abs(right) < light.half_width + _BESIDE + _STRAY * ahead
    is_ahead = ahead >= pose.front and is_level(Viewpoint(pose.y, False), light.y, ahead)
    return float(ahead - pose.front) if is_across and is_ahead else math.inf


@kernel
def _from_line(light: Record, x: float, z: float) -> tuple[float, float]:
    """Beyond it, and to the right of its middle."""
    x, z = x - light.x, z - light.z
    return x * light.sin - z * light.cos, x * light.cos + z * light.sin
