"""A body's odometer and its count of contacts. Solvers say what they hit, and the stepper counts."""

import math

from sim.physics.broadphase import NO_BOX, Broadphase
from terrain.arrays import Record
from terrain.kernels.jit import inlined_kernel, kernel

TOTALS = "odometer", "energy", "contacts"
# A scrape or a shove is many touches. It is over after this many seconds without one, and with scenery only
# after this many metres too, so that what stands at a wall and pushes again has not hit it again.
_CLEAR_TIME, _CLEAR_DISTANCE = 1.0, 1.0


@kernel
def hit(body: Record, boxes: Broadphase, other: int) -> None:
    """Say that a body has run into the box with a number, or given `NO_BOX`, into the scenery."""
    if other == NO_BOX:
        body.hits_scenery = True
    else:
        body.hits_body = True
        touch_box(boxes, other)


@kernel
def touch_box(boxes: Broadphase, index: int) -> None:
    """Say that something has run into a box, which is a contact for its body."""
    boxes.records[boxes.records[index].owner].touched = True


@inlined_kernel
def count_step(body: Record, x: float, y: float, z: float, climbs: bool) -> None:
    """After a step from a point. The rise and fall of what floats is no travel."""
    body.odometer += math.sqrt((body.x - x) ** 2 + ((body.y - y) * climbs) ** 2 + (body.z - z) ** 2)
    if body.hits_scenery:
        body.contacts += body.odometer >= body.scrapes_until
        clear = max(math.sqrt(body.vx**2 + body.vz**2) * _CLEAR_TIME, _CLEAR_DISTANCE)
        body.scrapes_until, body.hits_scenery = body.odometer + clear, False


@inlined_kernel
def count_meeting(body: Record, boxes: Broadphase, time: float) -> None:
    """After all that a body could meet has taken its step."""
    if body.hits_body or boxes.records[body.box].touched:
        body.contacts += time >= body.touches_until
        body.touches_until, body.hits_body = time + _CLEAR_TIME, False
