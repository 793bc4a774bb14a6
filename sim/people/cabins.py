"""The geometry of getting in and out: where a vehicle's seats, entries and exits are in the world."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from sim.kinds.bodies import Body
from sim.kinds.walker.specs import WalkerSpec
from sim.physics.body import StepContext, to_body, to_frame
from sim.physics.footing import STEEPEST_SLOPE
from sim.physics.rotation import Vector, add, from_angles, rotate, scale
from sim.physics.sites import SiteQuery, find_site
from sim.specs import Offset, Seat
from terrain.sampling.boxes import upright
from terrain.sampling.rooftops import roof_height
from terrain.sampling.sampler import Ground
from terrain.sampling.solids import meets_solid

# Slower than this, in m/s, a vehicle counts as stopped.
STOPPED = 0.5
# In metres: how far above or under an exit the ground may be, and a walker from an entry.
_EXIT_STEP, _ENTRY_STEP = 0.9, 2.0
# What a step ashore leaves in hand, so that the way back is in reach too.
_SPARE = 0.3
_EXIT_SPACING = 2.0
# A wall between a person and a vehicle is looked for in a slot this wide, and between these heights.
_SLOT_WIDTH, _KNEE, _WAIST = 0.05, 0.5, 1.0
# Those who have no exit are set down within this many metres, on their own level if it has room.
SETTING_DOWN_REACH = 60.0
_OWN_LEVEL_REACH, _OWN_LEVEL = 12.0, 2.5
_NO_DISCS = np.zeros((0, 3))


def in_world(vehicle: Body, offset: Offset) -> Vector:
    state = vehicle.state
    return add(
        (state.x, state.y, state.z),
        rotate(from_angles(state.heading, state.pitch, state.roll), scale(offset, vehicle.scale)),
    )


def seat_offset(vehicle: Body, seat: Seat) -> Offset:
    """Only the driver's row changes sides, so a seat behind it stays where its name says."""
    rows = [each.position[2] for each in vehicle.design.seats if each.role == "driver"]
    return _sided(vehicle, seat.position) if seat.position[2] in rows else seat.position


def _sided(vehicle: Body, offset: Offset) -> Offset:
    return (-offset[0], offset[1], offset[2]) if vehicle.is_right_hand_drive else offset


def _floats(vehicle: Body) -> bool:
    return vehicle.kind.medium == "water"


def _way_in_or_out(vehicle: Body, offset: Offset) -> Vector:
    """A boat's is at the mean level, since one waits for the right wave to step across."""
    if not _floats(vehicle):
        return in_world(vehicle, offset)
    state, (left, up, forward) = vehicle.state, offset
    x, z = to_frame(state.heading, forward, -left)
    return state.x + x, vehicle.kind.floor(state) + up, state.z + z


def _exits(vehicle: Body) -> list[Offset]:
    """A boat that is boarded from any side is also left by any."""
    design, spec = vehicle.design, vehicle.spec
    if not _floats(vehicle) or design.entries:
        return [_sided(vehicle, offset) for offset in design.exits]
    sides, ends = (
        np.linspace(-size / 2, size / 2, math.ceil(size / _EXIT_SPACING) + 1).tolist()
        for size in (spec.length, spec.breadth)
    )
    around = [*product((ends[0], ends[-1]), sides), *product(ends[1:-1], (sides[0], sides[-1]))]
    return [*design.exits, *((left, _sill(vehicle), forward) for left, forward in around)]


def _sill(vehicle: Body) -> float:
    return vehicle.design.exits[0][1] if _floats(vehicle) and vehicle.design.exits else 0.0


def why_not_stopped(vehicle: Body) -> str | None:
    state = vehicle.state
    if not (_floats(vehicle) or state.grounded):
        return f"the {vehicle.design.label} is airborne: land first"
    if math.hypot(state.vx, state.vz) > STOPPED:
        return f"the {vehicle.design.label} {vehicle.kind.why_moving(vehicle, STOPPED)}"
    return None


def nearest_entry(vehicle: Body, x: float, z: float) -> Vector:
    """Of its entries, or if it lists none, of the points of its outline."""
    offsets = tuple(_sided(vehicle, offset) for offset in vehicle.design.entries)
    if not offsets:
        state, spec = vehicle.state, vehicle.spec
        ahead, right = to_body(state.heading, x - state.x, z - state.z)
        half_length, half_width = spec.length / 2, spec.breadth / 2
        left = -min(max(right, -half_width), half_width)
        offsets = ((left, _sill(vehicle), min(max(ahead, -half_length), half_length)),)
    points = (_way_in_or_out(vehicle, offset) for offset in offsets)
    return min(points, key=lambda point: math.hypot(point[0] - x, point[2] - z))


def gap_to(vehicle: Body, walker: Body, ground: Ground) -> float:
    """Metres to the nearest entry. Infinite from another level, or from behind a wall."""
    state = walker.state
    entry = nearest_entry(vehicle, state.x, state.z)
    gap = math.hypot(entry[0] - state.x, entry[2] - state.z)
    # A boat that is boarded from any side is also climbed into from the water.
    lowest = entry[1] - (0.0 if vehicle.design.entries else _sill(vehicle))
    is_apart = not lowest - _ENTRY_STEP <= state.y <= entry[1] + _ENTRY_STEP
    if is_apart or (
        gap <= vehicle.design.reach and _is_walled_off(ground, entry, (state.x, state.y, state.z))
    ):
        return math.inf
    return gap


def free_exits(vehicle: Body, walker: WalkerSpec, around: StepContext) -> Iterator[Vector]:
    """Those that are free, dry and supported, in order. From a boat one can step as far as its reach."""
    reach, step = (
        (vehicle.design.reach - _SPARE, _ENTRY_STEP - _SPARE) if _floats(vehicle) else (0.0, _EXIT_STEP)
    )
    for offset in _exits(vehicle):
        x, y, z = _way_in_or_out(vehicle, offset)
        need = _standing_room(walker, y - step, y + step, on_roofs=vehicle.spec.stands_on_roofs)
        site = find_site(around, need, (x, z), reach, _NO_DISCS)
        if not math.isnan(site[0]) and not _is_walled_off(around.ground, nearest_entry(vehicle, x, z), site):
            yield site


def standing_room_near(point: Vector, walker: WalkerSpec, around: StepContext) -> Vector | None:
    """An infinite height asks for the top surface. A roof will do only for a point that is over one."""
    x, y, z = point
    searches = [(_standing_room(walker, -math.inf, math.inf), SETTING_DOWN_REACH)]
    if math.isfinite(y):
        is_over_roof = roof_height(around.ground, x, z, y + _KNEE) > y - _OWN_LEVEL
        need = _standing_room(walker, y - _OWN_LEVEL, y + _OWN_LEVEL, on_roofs=is_over_roof)
        searches.insert(0, (need, _OWN_LEVEL_REACH))
    sites = (find_site(around, need, (x, z), reach, _NO_DISCS) for need, reach in searches)
    return next((site for site in sites if not math.isnan(site[0])), None)


def _standing_room(walker: WalkerSpec, lowest: float, highest: float, *, on_roofs: bool = False) -> SiteQuery:
    size = walker.length, walker.length, walker.height
    return SiteQuery(size, 0.0, 0.9 * math.tan(STEEPEST_SLOPE), (lowest, highest), on_roofs=on_roofs)


def _is_walled_off(ground: Ground, a: Vector, b: Vector) -> bool:
    east, south = b[0] - a[0], b[2] - a[2]
    size = max(math.hypot(east, south), _SLOT_WIDTH), _SLOT_WIDTH, _WAIST - _KNEE
    heading = math.atan2(east, -south)
    return meets_solid(ground, upright(a[0] + east / 2, b[1] + _KNEE, a[2] + south / 2, heading, size))
