"""Rows of boxes that are moved from outside, such as trains. The stepper takes each for one more body.

Its owner gives each box a pose for now and one for the next upkeep. Rather than enter anything on the way
there, a convoy stops dead.
"""

import math

import numpy as np

from sim.physics.body import BODY, DT, UPKEEP_STEPS, StepContext, wrap_angle
from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way, move_box
from sim.physics.totals import hit
from terrain.arrays import Floats, Record, Records
from terrain.kernels.jit import compile_for, kernel
from terrain.sampling.boxes import Box, upright

MOST_PIECES = 4
MOVE_SECONDS = UPKEEP_STEPS * DT
# The columns of a pose.
X, Y, Z, HEADING, PITCH = range(5)
# It has `taken` so many steps of its `moves`. One that `is_held` has run up to something at `obstacle`.
CONVOY = np.dtype(
    [
        *((name, BODY[name]) for name in BODY.names or ()),
        ("size", "f8", 3),
        ("poses", "f8", (MOST_PIECES, 5)),
        ("moves", "f8", (MOST_PIECES, 5)),
        ("obstacle", "f8", 2),
        ("taken", "i8"),
        ("is_held", "?"),
    ],
    align=True,
)
# As the margin within which a body needs ground tiles, this asks for none.
_NO_GROUND = -1e4
_ADDRESSES: list[int] = []


@kernel
def set_convoy(convoys: Records, row: int, poses: Floats, size: tuple[float, float, float]) -> None:
    """Fill a blank record. `poses` has those for now and then those for the next upkeep.

    `size` is the length, width and height of each box.
    """
    convoy, count = convoys[row], len(poses) // 2
    for piece in range(count):
        for column in range(PITCH + 1):
            convoy.poses[piece, column] = poses[piece, column]
            convoy.moves[piece, column] = poses[count + piece, column] - poses[piece, column]
        convoy.moves[piece, HEADING] = wrap_angle(convoy.moves[piece, HEADING])
    convoy.size[0], convoy.size[1], convoy.size[2] = size
    # The stepper looks about this point, so it stays for the whole move.
    first, last, move = poses[0], poses[-1], convoy.moves[0]
    convoy.x, convoy.y, convoy.z = (
        (first[X] + last[X]) / 2,
        (first[Y] + last[Y]) / 2,
        (first[Z] + last[Z]) / 2,
    )
    reach = rise = 0.0
    for i in range(len(poses)):
        reach = max(reach, math.hypot(poses[i, X] - convoy.x, poses[i, Z] - convoy.z))
        rise = max(rise, abs(poses[i, Y] - convoy.y))
    convoy.radius = convoy.bound_radius = reach + size[0]
    convoy.vx, convoy.vy, convoy.vz = move[X] / MOVE_SECONDS, move[Y] / MOVE_SECONDS, move[Z] / MOVE_SECONDS
    convoy.bound_height, convoy.shoved_mass = rise + size[2], math.inf
    convoy.box, convoy.box_count = NO_BOX, count


def convoy_pool(convoys: Records, around: StepContext) -> tuple[object, ...]:
    """Return their row of the stepper's table of pools."""
    if not _ADDRESSES:
        _ADDRESSES[:] = (
            compile_for(step_convoy, convoys[0], around, 0.0, DT),
            compile_for(place_convoy, convoys[0], around.boxes),
        )
    step, place = _ADDRESSES
    return convoys.ctypes.data, convoys.itemsize, len(convoys), step, place, 0, 0, _NO_GROUND, 0.0, True


@kernel
def step_convoy(convoy: Record, around: StepContext, time: float, dt: float) -> None:
    if convoy.is_held or convoy.taken == UPKEEP_STEPS or not (convoy.vx or convoy.vz):
        return
    for piece in range(convoy.box_count):
        own = NO_BOX if convoy.box == NO_BOX else convoy.box + piece
        other = box_in_the_way(around.boxes, _box_of(convoy, piece, convoy.taken + 1), own, True)
        if other != NO_BOX:
            hit(convoy, around.boxes, other)
            convoy.obstacle[0], convoy.obstacle[1] = (
                around.boxes.records[other].x,
                around.boxes.records[other].z,
            )
            convoy.is_held = True
            return
    convoy.taken += 1


@kernel
def place_convoy(convoy: Record, boxes: Broadphase) -> None:
    rate = 0.0 if convoy.is_held else 1 / MOVE_SECONDS
    for piece in range(convoy.box_count):
        vx, vz = convoy.moves[piece, X] * rate, convoy.moves[piece, Z] * rate
        move_box(boxes.records[convoy.box + piece], _box_of(convoy, piece, convoy.taken), vx, vz)


@kernel
def first_blocked(
    boxes: Broadphase, poses: Floats, size: tuple[float, float, float], own: int
) -> tuple[int, int]:
    """The first pose at which a box would run into another, and that one's number. Or `NO_BOX` twice."""
    for i in range(len(poses)):
        box = upright(poses[i, X], poses[i, Y], poses[i, Z], poses[i, HEADING], size)
        other = box_in_the_way(boxes, box, own, True)
        if other != NO_BOX:
            return i, other
    return NO_BOX, NO_BOX


@kernel
def _box_of(convoy: Record, piece: int, taken: int) -> Box:
    pose, move, share = convoy.poses[piece], convoy.moves[piece], taken / UPKEEP_STEPS
    x, y, z = pose[X] + move[X] * share, pose[Y] + move[Y] * share, pose[Z] + move[Z] * share
    size = convoy.size[0], convoy.size[1], convoy.size[2]
    return upright(x, y, z, wrap_angle(pose[HEADING] + move[HEADING] * share), size)
