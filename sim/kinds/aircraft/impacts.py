"""What an aircraft's hit boxes strike."""

import math

from sim.kinds.aircraft.airframe import hit_box, in_frame
from sim.physics.body import StepContext
from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way
from terrain import layout
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import Box
from terrain.sampling.colliders import highest_collider
from terrain.sampling.rooftops import or_roof
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import ceiling, meets_solid

IMPACTS = (
    None,
    "terrain",
    "water",
    "structure",
    "bridge",
    "vehicle",
    "object",
    "gear-up landing",
    "hard landing",
)
NOTHING, TERRAIN, WATER, STRUCTURE, BRIDGE, VEHICLE, OBJECT, GEAR_UP, HARD_LANDING = range(len(IMPACTS))
# Metres between samples at most, both along the path and round a hit box.
SAMPLE_SPACING = 1.0
# The highest thing about it is looked for this many metres beyond it, and again when it has gone as far.
LOOK_OUT = 12.0
# A surface this many metres overhead is still the one under the wheels. It is also a deck's depth.
_DECK_DEPTH = 1.0


@kernel
def floor_under(ground: Ground, x: float, y: float, z: float) -> tuple[int, float]:
    """An aircraft can pass under a bridge, but does not fit a tunnel. Beyond the data the height is NaN."""
    surface, height = ground_height(ground, x, z, y + _DECK_DEPTH)
    return ground_height(ground, x, z, math.inf) if surface == layout.TUNNEL else (surface, height)


@kernel
def own_floor(craft: Record, ground: Ground) -> tuple[int, float]:
    """What it would come down on, which for a helicopter may be a flat roof."""
    found = floor_under(ground, craft.x, craft.y, craft.z)
    if not craft.is_helicopter:
        return found
    return or_roof(ground, craft.x, craft.z, craft.y + _DECK_DEPTH * min(craft.scale, 1.0), found)


@kernel
def look_out(craft: Record, ground: Ground, travel: float) -> None:
    """Call before each move, which is then under the `ceiling` that this leaves."""
    craft.looked_ahead -= travel
    craft.has_looked = craft.looked_ahead <= 0
    if craft.has_looked:
        craft.ceiling = ceiling(ground, craft.x, craft.z, craft.radius + max(LOOK_OUT, travel))
        craft.looked_ahead = LOOK_OUT - travel


@kernel
def is_alone(craft: Record, boxes: Broadphase, margin: float) -> bool:
    radius = craft.radius + margin
    whole = Box(craft.x, craft.z, 0.0, 1.0, radius, radius, craft.y - radius, craft.y + radius)
    return box_in_the_way(boxes, whole, craft.box, True) == NO_BOX


@kernel
def strike(craft: Record, around: StepContext) -> tuple[int, int]:
    """The impact, and the box of the other vehicle if it is one."""
    if craft.y - craft.radius < craft.ceiling:
        for i in range(craft.box_count):
            impact = _strike_scenery(craft, craft.parts[i], around.ground)
            if impact:
                return impact, NO_BOX
    other = _vehicle_in_the_way(craft, around.boxes)
    return (NOTHING if other == NO_BOX else VEHICLE), other


@kernel
def crash(craft: Record, impact: int) -> None:
    craft.impact, craft.grounded = impact, True
    craft.stalled = craft.turning_back = craft.near_edge = False
    craft.vx = craft.vy = craft.vz = craft.airspeed = 0.0
    for i in range(craft.engine_count):
        craft.engines[i].rpm = craft.engines[i].thrust = 0.0


@kernel
def _strike_scenery(craft: Record, part: Record, ground: Ground) -> int:
    """Samples lie round the part's waist. The upright box about it all is only a first sieve for solids."""
    is_near_solid = meets_solid(ground, hit_box(craft, part))
    reach = SAMPLE_SPACING * min(craft.scale, 1.0) / 2
    across, along = math.ceil(part.half_x / reach), math.ceil(part.half_z / reach)
    for row in range(along + 1):
        for column in range(0, across + 1, 1 if row == 0 or row == along else across):
            left, forward = (2 * column / across - 1) * part.half_x, (2 * row / along - 1) * part.half_z
            x, y, z = in_frame(craft, (part.x + left, part.y, part.z + forward))
            surface, height = floor_under(ground, x, y + part.half_y, z)
            if height > y - part.half_y:
                return WATER if surface == layout.WATER else BRIDGE if surface == layout.BRIDGE else TERRAIN
            sample = Box(x, z, 0.0, 1.0, reach, reach, y - part.half_y, y + part.half_y)
            if is_near_solid and meets_solid(ground, sample):
                return STRUCTURE if math.isinf(highest_collider(ground.colliders, sample)) else OBJECT
    return NOTHING


@kernel
def _vehicle_in_the_way(craft: Record, boxes: Broadphase) -> int:
    for i in range(0 if is_alone(craft, boxes, 0.0) else craft.box_count):
        other = box_in_the_way(boxes, hit_box(craft, craft.parts[i]), craft.box + i, True)
        if other != NO_BOX:
            return other
    return NO_BOX
