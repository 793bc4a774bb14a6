"""What a pedestrian has to keep clear of, and the way out of it."""

import math

from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way
from sim.traffic.claims import NODE_RADIUS, TrafficState
from sim.traffic.foot_network import FootLeg, place_on
from sim.traffic.guests import guest_rival
from sim.traffic.pedestrian_state import HALF_WIDTH, HEIGHT
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box

# In metres: how near to a hazard someone's middle comes, and from how far off they heed it.
MARGIN, NOTICE = 0.5, 3.0
# The way of what is steered by hand is foreseen for the first of these seconds, and the second more for each
# m/s, up to the third. That of an autopilot, which keeps to its lane and stops for people, is for the last.
_FORESIGHT, _FORESIGHT_GAIN, _LONGEST_FORESIGHT, _GUEST_FORESIGHT = 1.2, 0.1, 4.0, 0.4
# Ambient cars pass closely, and count only within this many metres of someone's side.
_BRUSH = 0.1
# A metre too far for the room that there is counts as this many on the way out.
_NO_ROOM = 10.0
_NOTHING = Box(0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def swept(body: Record, seconds: float) -> Box:
    """A body's box, with all that it passes over in some seconds if it goes straight on."""
    ahead = (body.vx * body.sin - body.vz * body.cos) * seconds / 2
    aside = (body.vx * body.cos + body.vz * body.sin) * seconds / 2
    x, z = body.x + body.vx * seconds / 2, body.z + body.vz * seconds / 2
    # It may be on a slope.
    rise = 0.2 * (abs(ahead) + abs(aside))
    half_length, half_width = body.half_length + abs(ahead), body.half_width + abs(aside)
    return Box(x, z, body.sin, body.cos, half_length, half_width, body.bottom - rise, body.top + rise)


@kernel
def in_box(box: Box, x: float, z: float) -> tuple[float, float]:
    """The metres by which a point lies ahead of a box's middle, and to its right."""
    east, south = x - box.x, z - box.z
    return east * box.sin - south * box.cos, east * box.cos + south * box.sin


@kernel
def gap_from(box: Box, x: float, z: float) -> float:
    """From a point to the farther of a box's sides that it is beyond. It is negative within the box."""
    ahead, aside = in_box(box, x, z)
    return max(abs(ahead) - box.half_length, abs(aside) - box.half_width)


@kernel
def nearest_hazard(roads: TrafficState, person: Record, boxes: Broadphase, bodies: int) -> tuple[Box, float]:
    """The box that is nearest within `NOTICE`, and the speed of what it is about. That is NaN if none is."""
    found, nearest, speed = _NOTHING, NOTICE, math.nan
    for i in range(bodies):
        body = boxes.records[i]
        reach = (
            (abs(body.vx) + abs(body.vz)) * _LONGEST_FORESIGHT + body.half_length + body.half_width + NOTICE
        )
        if body.parked or max(abs(body.x - person.x), abs(body.z - person.z)) > reach:
            continue
        own = math.hypot(body.vx, body.vz)
        box = swept(body, min(_FORESIGHT + _FORESIGHT_GAIN * own, _LONGEST_FORESIGHT))
        if (
            gap_from(box, person.x, person.z) < nearest
            and guest_rival(roads.guests, body, NODE_RADIUS, 0) >= 0
        ):
            box = swept(body, _GUEST_FORESIGHT)
        gap = gap_from(box, person.x, person.z)
        if gap < nearest and box.bottom < person.y + HEIGHT and box.top > person.y:
            found, nearest, speed = box, gap, own
    half = HALF_WIDTH + _BRUSH
    around = Box(person.x, person.z, 0.0, 1.0, half, half, person.y, person.y + HEIGHT)
    car = box_in_the_way(boxes, around, NO_BOX, False)
    if nearest >= MARGIN and car >= bodies:
        return swept(boxes.records[car], 0.0), math.hypot(boxes.records[car].vx, boxes.records[car].vz)
    return found, speed


@kernel
def way_out(hazard: Box, leg: FootLeg, x: float, z: float) -> tuple[float, float]:
    """The move (x, z) that takes a point out of a hazard's side: the shorter one, unless there is no room."""
    aside, best, metres = in_box(hazard, x, z)[1], math.inf, 0.0
    for side in (-1.0, 1.0):
        move = side * (hazard.half_width + 1.2 * MARGIN) - aside
        along, across = place_on(leg, x + move * hazard.cos, z + move * hazard.sin)
        lack = max(across - leg.right, -leg.left - across, 0.0)
        # What lies beyond a leg's ends is not known, but the way goes on there.
        cost = abs(move) + _NO_ROOM * lack + max(along - leg.length, -along, 0.0)
        if cost < best:
            # With a wall at their back they press against it, if that is enough to be missed.
            best, metres = cost, move - side * min(lack, 1.2 * MARGIN - HALF_WIDTH)
    return metres * hazard.cos, metres * hazard.sin
