"""Fans of beams that turn and tilt with their vehicle."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.autopilots.paths import lens_at
from sim.physics.rotation import FORWARD, LEFT, UP, Vector, add, dot, from_angles, rotate, scale
from sim.sensors.targets import TargetSet, gather
from terrain.arrays import Floats, Record, Records
from terrain.geodesy.frame import frame_to_cells
from terrain.geodesy.mercator import RADIUS
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.sampling.rays.cast import NO_FACE, PIECE, cast
from terrain.sampling.rays.fan import Fan, ScanPlane, sweep
from terrain.sampling.rays.tiles import FaceArrays

# A level plane is swept at once if its range in metres, squared, is within so much for each beam. Beyond
# the second, in metres, the Earth's curve would count.
_SWEPT_AREA, _FARTHEST_SWEEP = 60.0, 120.0
# The cosine of the tilt up to which a plane has a height at each point, as a sweep needs.
_UPRIGHT = 0.5


class Lidar(NamedTuple):
    fan: Fan
    elevations: Floats
    """A row of the sine and the cosine for each."""
    range: float
    height: float
    sweeps: bool
    """Whether a level plane is swept. That only leaves out the Earth's curve, of about a millimetre."""

    @classmethod
    def of(cls, beams: int, elevations: ArrayLike, range: float, height: float) -> "Lidar":
        angles, sweeps = (
            np.asarray(elevations, float),
            range <= _FARTHEST_SWEEP and range**2 <= _SWEPT_AREA * beams,
        )
        tilts = np.column_stack([np.sin(angles), np.cos(angles)])
        return cls(Fan.of(beams), tilts, float(range), float(height), sweeps)


class _Mount(NamedTuple):
    """A sensor's position and axes in the frame."""

    origin: Vector
    ahead: Vector
    right: Vector
    up: Vector


@kernel
def scan(
    faces: FaceArrays, fit: Floats, targets: TargetSet, poses: Records, lidar: Lidar, distances: Floats
) -> None:
    """Fill distances of the shape (poses, elevations, beams). The faces hold all the tiles within range."""
    for i in range(len(poses)):
        pose, own = poses[i], distances[i]
        attitude = from_angles(pose.heading, pose.pitch, pose.roll)
        ahead, right, up = (
            rotate(attitude, FORWARD),
            scale(rotate(attitude, LEFT), -1.0),
            rotate(attitude, UP),
        )
        mount = _Mount(add((pose.x, pose.y, pose.z), scale(up, lidar.height)), ahead, right, up)
        for plane in range(own.shape[0]):
            for beam in range(own.shape[1]):
                own[plane, beam] = lidar.range
        # Boxes first, since a beam that one stops has fewer cells to walk.
        for box in targets.near[: gather(targets, pose, lidar.range + abs(lidar.height))]:
            _scan_box(box, mount, lidar, own)
        for plane in range(own.shape[0]):
            if lidar.sweeps and lidar.elevations[plane, 0] == 0 and abs(up[1]) > _UPRIGHT:
                sweep(faces, _plane_of(fit, mount), lidar.range, lidar.fan, own[plane])
            else:
                _cast_beams(faces, fit, mount, lidar, plane, own[plane])


@inlined_kernel
def _direction(mount: _Mount, lidar: Lidar, plane: int, beam: int) -> Vector:
    level = add(scale(mount.right, lidar.fan.sines[beam]), scale(mount.ahead, lidar.fan.cosines[beam]))
    return add(scale(mount.up, lidar.elevations[plane, 0]), scale(level, lidar.elevations[plane, 1]))


@kernel
def _plane_of(fit: Floats, mount: _Mount) -> ScanPlane:
    (x, y, z), up = mount.origin, mount.up
    lens = lens_at(fit, x, z, 1.0)
    by_u = lens.x_by_u, -(lens.x_by_u * up[0] + lens.z_by_u * up[2]) / up[1], lens.z_by_u
    by_v = lens.x_by_v, -(lens.x_by_v * up[0] + lens.z_by_v * up[2]) / up[1], lens.z_by_v
    right = dot(by_u, mount.right), dot(by_v, mount.right)
    ahead = dot(by_u, mount.ahead), dot(by_v, mount.ahead)
    return ScanPlane(lens.u, lens.v, y, (by_u[1], by_v[1]), right, ahead)


@kernel
def _cast_beams(
    faces: FaceArrays, fit: Floats, mount: _Mount, lidar: Lidar, plane: int, distances: Floats
) -> None:
    x, y, z = mount.origin
    (u, v), pieces = frame_to_cells(fit, x, z), math.ceil(lidar.range / PIECE)
    length = lidar.range / pieces
    for beam in range(len(distances)):
        (east, up, south), start = _direction(mount, lidar, plane, beam), (u, v, y)
        for piece in range(pieces):
            metres = (piece + 1) * length
            end_u, end_v = frame_to_cells(fit, x + east * metres, z + south * metres)
            # The frame is flat, and the Earth falls away under a beam.
            height = y + up * metres + (1 - up * up) * metres * metres * (0.5 / RADIUS)
            step = end_u - start[0], end_v - start[1], height - start[2]
            limit = distances[beam] / length - piece
            share, face = cast(faces, start, step, min(limit, 1.0))
            if face > NO_FACE:
                distances[beam] = (piece + share) * length
            if face != NO_FACE or limit <= 1:
                break
            start = end_u, end_v, height


@kernel
def _scan_box(box: Record, mount: _Mount, lidar: Lidar, distances: Floats) -> None:
    """Only the beams that point at the sphere about it are tried."""
    half, beams = (box.half_length, box.half_width, (box.top - box.bottom) / 2), distances.shape[1]
    x, y, z = mount.origin
    middle = box.x - x, box.bottom + half[2] - y, box.z - z
    ahead, right, radius = dot(middle, mount.ahead), dot(middle, mount.right), math.sqrt(dot(half, half))
    first, last, square = 0, beams, ahead * ahead + right * right
    if square > radius * radius:
        bearing, spread = math.atan2(right, ahead), math.asin(radius / math.sqrt(square))
        first = math.ceil((bearing - spread) * beams / math.tau)
        last = math.floor((bearing + spread) * beams / math.tau) + 1
    offset = _in_box(box, middle)
    for plane in range(distances.shape[0]):
        for number in range(first, last):
            beam = number + beams if number < 0 else number
            way = _in_box(box, _direction(mount, lidar, plane, beam))
            distances[plane, beam] = min(distances[plane, beam], _distance_to_box(offset, half, way))


@inlined_kernel
def _in_box(box: Record, vector: Vector) -> Vector:
    """Along it, across it and up."""
    return vector[0] * box.sin - vector[2] * box.cos, vector[0] * box.cos + vector[2] * box.sin, vector[1]


@inlined_kernel
def _distance_to_box(middle: Vector, half: Vector, way: Vector) -> float:
    """By Kay and Kajiya's slabs. It is zero from within, and infinite for a miss."""
    enters, leaves = 0.0, math.inf
    for axis in range(3):
        inverse = 1.0 / way[axis]
        first, second = (middle[axis] - half[axis]) * inverse, (middle[axis] + half[axis]) * inverse
        enters, leaves = max(enters, min(first, second)), min(leaves, max(first, second))
    return enters if enters <= leaves else math.inf
