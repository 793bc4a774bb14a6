"""Whether a hull has room: on its own water, over the bed, under bridges, and clear of all else."""

import math

from sim.physics.body import StepContext, to_frame
from sim.physics.broadphase import NO_BOX, box_in_the_way
from sim.physics.footing import runs_into_solid
from terrain.arrays import Record
from terrain.geodesy.frame import frame_to_cells
from terrain.kernels.jit import kernel
from terrain.layout import OUTSIDE, TERRAIN, WATER
from terrain.sampling.boxes import Box, upright
from terrain.sampling.colliders import highest_collider
from terrain.sampling.resident_tiles import TileArrays
from terrain.sampling.sampler import surface_at
from water.sampler import DRY, depth_at, is_open_water, water_below

# In metres: between the samples of the outline, and how far outside the hull they lie. A corner of land
# no sharper than a right angle thus cannot reach the hull between two.
_SPACING, _SKIN = 0.5, 0.25
# How much longer than the keel the side of the bluntest bow is.
_TAPER_STRETCH = 1.21
# Water this many metres above or below the boat's, and this grade more, is beyond a weir or a cliff.
_LEVEL_STEP, _STEEPEST_RIVER = 1.5, 0.02
_DECK_DEPTH = 1.0
# Open water is looked for this many metres beyond the hull, and then not again until it has gone as far.
_LOOK_OUT = 12.0
# Waves die away over this many metres to the shore, as they do in the page's shader.
_SHELTERED = 20.0
_BEARINGS, _HALVINGS = 8, 5


@kernel
def boat_box(boat: Record) -> Box:
    return box_at(boat, boat.x, boat.z, boat.heading)


@kernel
def box_at(boat: Record, x: float, z: float, heading: float) -> Box:
    """At the mean level, so that waves do not change what it can pass."""
    return upright(x, boat.level, z, heading, (boat.spec.length, boat.spec.beam, boat.spec.height))


@kernel
def look_out(boat: Record, around: StepContext, travel: float) -> None:
    """Call before each move. While `in_open_water`, the outline needs no samples."""
    boat.looked_ahead -= travel
    if boat.looked_ahead <= 0 or (travel > 0 and not boat.in_open_water):
        boat.shelter = shelter_at(boat, around)
    if boat.looked_ahead <= 0:
        radius = math.hypot(boat.spec.length, boat.spec.beam) / 2 + _LOOK_OUT + 2 * _SKIN
        levels = boat.level - boat.spec.draft - _LEVEL_STEP / 2, boat.level, _LEVEL_STEP / 4
        near = upright(boat.x, boat.level, boat.z, 0.0, (2 * radius, 2 * radius, boat.spec.height))
        boat.in_open_water = is_open_water(around.ground, boat.x, boat.z, radius, levels) and math.isinf(
            highest_collider(around.ground.colliders, near)
        )
        boat.looked_ahead = _LOOK_OUT - travel


@kernel
def shelter_at(boat: Record, around: StepContext) -> float:
    """By the distance from its middle to the shore. A host draws its own water, and has none."""
    distance = _SHELTERED
    for bearing in range(0 if around.ground.resident.host.is_present else _BEARINGS):
        (east, south), wet = to_frame(bearing * math.tau / _BEARINGS, 1.0, 0.0), 0.0
        for _ in range(_HALVINGS if _is_shore(boat, around, east * distance, south * distance) else 0):
            middle = (wet + distance) / 2
            if _is_shore(boat, around, east * middle, south * middle):
                distance = middle
            else:
                wet = middle
    share = distance / _SHELTERED
    return 1.0 - share * share * (3.0 - 2.0 * share)


@kernel
def _is_shore(boat: Record, around: StepContext, east: float, south: float) -> bool:
    return bool(water_below(around.ground, boat.x + east, boat.z + south, boat.level + _LEVEL_STEP)[0] == DRY)


@kernel
def meets_obstacle(boat: Record, around: StepContext, box: Box) -> bool:
    if box_in_the_way(around.boxes, box, boat.box, True) != NO_BOX:
        return True
    return not boat.in_open_water and runs_into_solid(around.ground, box, boat_box(boat))


@kernel
def foul_samples(
    boat: Record, around: StepContext, box: Box, margin: float, enough: float
) -> tuple[int, int]:
    """How many points round a hull have no room, and how many of those are beyond the data.

    It stops counting once there are more than `enough`.
    """
    if boat.in_open_water:
        return 0, 0
    spec, fit = boat.spec, around.ground.cell_fit
    half_length, half_beam = box.half_length + _SKIN + margin, box.half_width + _SKIN + margin
    along = math.ceil(2 * half_length * _TAPER_STRETCH / _SPACING)
    across = math.ceil(2 * half_beam / _SPACING)
    # Across a hull, the map is linear to a millimetre.
    u, v = frame_to_cells(fit, box.x, box.z)
    bow = frame_to_cells(fit, box.x + box.sin, box.z - box.cos)
    side = frame_to_cells(fit, box.x + box.cos, box.z + box.sin)
    foul = outside = 0
    for i in range(along + 1):
        # From the end that leads, which is the likelier to touch.
        ahead = (1 - 2 * i / along) * math.copysign(half_length, boat.headway)
        taper = max(1.0 - (half_length - ahead) / spec.bow_length, 0.0) if spec.bow_length else 0.0
        # Bow and stern are sampled right across.
        for rib in range(0, across + 1, 1 if i == 0 or i == along else across):
            right = (2 * rib / across - 1) * (half_beam - taper * spec.beam / 3)
            cells = (
                u + ahead * (bow[0] - u) + right * (side[0] - u),
                v + ahead * (bow[1] - v) + right * (side[1] - v),
            )
            surface = _surface_for(boat, around.ground.resident, cells, abs(ahead))
            foul, outside = foul + (surface != WATER), outside + (surface == OUTSIDE)
        if foul > enough:
            break
    return foul, outside


@kernel
def has_room(boat: Record, around: StepContext, x: float, z: float, heading: float) -> bool:
    box = box_at(boat, x, z, heading)
    return not (meets_obstacle(boat, around, box) or foul_samples(boat, around, box, 0.0, 0.0)[0])


@kernel
def _surface_for(boat: Record, resident: TileArrays, cells: tuple[float, float], distance: float) -> int:
    """WATER only where it is the boat's own, deep enough as far as is known, and under no low bridge."""
    surface, level = surface_at(
        resident, cells[0], cells[1], boat.level + boat.spec.height + _DECK_DEPTH, True
    )
    if surface != WATER:
        return surface
    is_own = abs(level - boat.level) <= _LEVEL_STEP + _STEEPEST_RIVER * distance
    return (
        WATER if is_own and not depth_at(resident, cells[0], cells[1], level) < boat.spec.draft else TERRAIN
    )
