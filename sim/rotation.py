"""Vectors and quaternions as tuples. Body axes: +Z forward, +Y up, +X to the left."""

import math
from typing import TypeAlias

from terrain.jit import kernel

Vector: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]
"""(w, x, y, z), from body axes to the frame."""

LEFT, UP, FORWARD = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


@kernel
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def direction(a: Vector) -> Vector:
    """The unit vector, or zero for zero."""
    return scale(a, 1.0 / max(math.sqrt(dot(a, a)), 1e-9))


@kernel
def rotate(q: Quaternion, v: Vector) -> Vector:
    axis = q[1], q[2], q[3]
    twice = scale(cross(axis, v), 2.0)
    return add(add(v, scale(twice, q[0])), cross(axis, twice))


@kernel
def turned(q: Quaternion, rotation: Vector) -> Quaternion:
    """The attitude after a turn about the frame vector `rotation`, by its length."""
    half = math.sqrt(dot(rotation, rotation)) / 2
    w, axis, old = math.cos(half), scale(direction(rotation), math.sin(half)), (q[1], q[2], q[3])
    new_w, new = w * q[0] - dot(axis, old), add(add(scale(old, w), scale(axis, q[0])), cross(axis, old))
    size = math.sqrt(new_w * new_w + dot(new, new))
    return new_w / size, new[0] / size, new[1] / size, new[2] / size


@kernel
def from_angles(heading: float, pitch: float, roll: float) -> Quaternion:
    rolled = turned((1.0, 0.0, 0.0, 0.0), scale(FORWARD, roll))
    return turned(turned(rolled, scale(LEFT, -pitch)), scale(UP, math.pi - heading))


@kernel
def to_angles(q: Quaternion) -> Vector:
    """(heading, pitch, roll)."""
    nose = rotate(q, FORWARD)
    pitch = math.atan2(nose[1], math.hypot(nose[0], nose[2]))
    return math.atan2(nose[0], -nose[2]), pitch, math.atan2(rotate(q, LEFT)[1], rotate(q, UP)[1])
