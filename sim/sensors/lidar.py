"""Fans of beams that turn and tilt with their vehicle."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.physics.rotation import FORWARD, LEFT, UP, Vector, add, dot, from_angles, rotate, scale
from sim.sensors.targets import TargetSet, gather
from terrain.arrays import Floats, Record, Records
from terrain.geodesy.frame import frame_to_cells
from terrain.geodesy.mercator import RADIUS
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.sampling.rays.cast import NO_FACE, PIECE, cast
from terrain.sampling.rays.tiles import FaceArrays


class Lidar(NamedTuple):
    azimuths: Floats
    elevations: Floats
    """These two have a row of the sine and the cosine for each."""
    range: float
    height: float

    @classmethod
    def of(cls, beams: int, elevations: ArrayLike, range: float, height: float) -> "Lidar":
        angles = np.arange(beams) * (math.tau / beams), np.asarray(elevations, float)
        azimuths, tilts = (np.column_stack([np.sin(x), np.cos(x)]) for x in angles)
        return cls(azimuths, tilts, float(range), float(height))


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
        _scan_faces(faces, fit, mount, lidar, own)


@inlined_kernel
def _direction(mount: _Mount, lidar: Lidar, plane: int, beam: int) -> Vector:
    level = add(scale(mount.right, lidar.azimuths[beam, 0]), scale(mount.ahead, lidar.azimuths[beam, 1]))
    return add(scale(mount.up, lidar.elevations[plane, 0]), scale(level, lidar.elevations[plane, 1]))


@kernel
def _scan_faces(faces: FaceArrays, fit: Floats, mount: _Mount, lidar: Lidar, distances: Floats) -> None:
    x, y, z = mount.origin
    (u, v), pieces = frame_to_cells(fit, x, z), math.ceil(lidar.range / PIECE)
    length = lidar.range / pieces
    for plane in range(distances.shape[0]):
        for beam in range(distances.shape[1]):
            (east, up, south), start = _direction(mount, lidar, plane, beam), (u, v, y)
            for piece in range(pieces):
                metres = (piece + 1) * length
                end_u, end_v = frame_to_cells(fit, x + east * metres, z + south * metres)
                # The frame is flat, and the Earth falls away under a beam.
                height = y + up * metres + (1 - up * up) * metres * metres * (0.5 / RADIUS)
                step = end_u - start[0], end_v - start[1], height - start[2]
                limit = distances[plane, beam] / length - piece
                share, face = cast(faces, start, step, min(limit, 1.0))
                if face > NO_FACE:
                    distances[plane, beam] = (piece + share) * length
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
