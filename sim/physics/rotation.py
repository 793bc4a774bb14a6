"""Vectors and quaternions as tuples. Body axes: +Z forward, +Y up, +X to the left."""

import math
from typing import TypeAlias

from terrain.kernels.jit import kernel

Vector: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]
"""(w, x, y, z), from body axes to the frame."""

LEFT, UP, FORWARD = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
# Under this many radians, three terms of a series give the sine and the cosine to 1e-12.
_SMALL_TURN = 0.05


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
    square, old = dot(rotation, rotation), (q[1], q[2], q[3])
    if square < _SMALL_TURN**2:
        w, share = 1 - square * (1 / 8 - square * (1 / 384)), 1 / 2 - square * (1 / 48 - square * (1 / 3840))
    else:
        angle = math.sqrt(square)
        w, share = math.cos(angle / 2), math.sin(angle / 2) / angle
    axis = scale(rotation, share)
    new_w, new = w * q[0] - dot(axis, old), add(add(scale(old, w), scale(axis, q[0])), cross(axis, old))
    # One of Newton's steps toward a length of one, from which only rounding has taken it.
    mend = 1.5 - 0.5 * (new_w * new_w + dot(new, new))
    return new_w * mend, new[0] * mend, new[1] * mend, new[2] * mend


@kernel
def from_angles(heading: float, pitch: float, roll: float) -> Quaternion:
    rolled = turned((1.0, 0.0, 0.0, 0.0), scale(FORWARD, roll))
    return turned(turned(rolled, scale(LEFT, -pitch)), scale(UP, math.pi - heading))


@kernel
def to_angles(q: Quaternion) -> Vector:
    """(heading, pitch, roll)."""
    nose = rotate(q, FORWARD)
    pitch = math.atan(nose[1] / math.sqrt(nose[0] ** 2 + nose[2] ** 2))
    return angle_of(nose[0], -nose[2]), pitch, angle_of(rotate(q, LEFT)[1], rotate(q, UP)[1])


@kernel
def angle_of(y: float, x: float) -> float:
    """`atan2`, by way of `atan`, which takes half the time."""
    if x > 0:
        return math.atan(y / x)
    return math.atan(y / x) + math.copysign(math.pi, y) if x < 0 else math.atan2(y, x)
