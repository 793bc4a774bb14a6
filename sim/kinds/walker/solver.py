"""A person on foot, who is steered by controls or follows a route."""

import math

from sim.kinds.walker.specs import WalkerControls, WalkerSpec
from sim.physics.body import GRAVITY, StepContext, state_type, to_frame, wrap_angle
from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way, move_box
from sim.physics.footing import HIGHEST_STEP, STEEPEST_SLOPE, footing, runs_into_solid
from sim.physics.totals import hit
from terrain.arrays import Record
from terrain.geodesy.frame import turn_clockwise
from terrain.kernels.jit import kernel
from terrain.layout import BRIDGE, OUTSIDE, WATER
from terrain.sampling.boxes import Box, upright
from terrain.sampling.rooftops import or_roof
from terrain.sampling.sampler import Ground

MOST_WAYPOINTS = 12
# `floor` is the height that it stands on or falls to. `route` is followed from `waypoints` - 1 down to 0.
# It was planned in steps of `lattice` metres.
WALKER = state_type(
    (WalkerSpec,),
    WalkerControls,
    "floor lattice",
    "",
    ("route", "f8", (MOST_WAYPOINTS, 2)),
    ("waypoints", "i8"),
    ("surface", "i8"),
)

# A walker steps off an edge that is no higher than this, and climbs as far out of the water, in metres.
_HIGHEST_DROP = 1.5
# One who was put in deep water swims, with this share of the body under it, at this share of the speed.
_SUBMERGED, _SWIMMING_SPEED = 0.8, 0.5
# A slope counts if it lasts for a stride, so that the side of a kerb is none. In metres.
_STRIDE, _PROBE = 0.6, 0.02
# Blocked, a walker tries these angles to either side, and so slides along a wall.
_DODGES = (0.0, 0.25, -0.25, 0.55, -0.55, 0.85, -0.85, 1.15, -1.15, 1.4, -1.4)
# The share of a step of the lattice within which a waypoint is reached.
_ARRIVED = 0.4
_TURN_RATE = 8.0


@kernel
def step_walker(walker: Record, around: StepContext, time: float, dt: float) -> None:
    wanted = _follow_route(walker, dt) if walker.waypoints else _follow_controls(walker)
    if walker.grounded:
        _accelerate(walker, wanted, dt)
    _walk_on(walker, around, dt)
    _fall(walker, dt)


@kernel
def walker_box(walker: Record) -> Box:
    return _box_at(walker.spec, walker.x, walker.y, walker.z)


@kernel
def place_walker_box(walker: Record, boxes: Broadphase) -> None:
    move_box(boxes.records[walker.box], walker_box(walker), walker.vx, walker.vz)


@kernel
def set_down_walker(walker: Record, ground: Ground) -> None:
    """Stand a walker on the surface just under its present height."""
    walker.surface, floor = _floor_at(walker.spec, ground, walker.x, walker.z, walker.y + HIGHEST_STEP)
    walker.y = walker.floor = walker.y if math.isnan(floor) else floor
    walker.grounded = True


@kernel
def stride(
    walker: Record, around: StepContext, start: tuple[int, float], x: float, z: float
) -> tuple[int, float]:
    """The (surface, floor) at a point close to one of `start`. The floor is NaN if it cannot be reached."""
    spec, ground, (old_surface, old_floor) = walker.spec, around.ground, start
    is_swimming = old_surface == WATER
    reach = old_floor + (_SUBMERGED * spec.height + _HIGHEST_DROP if is_swimming else HIGHEST_STEP)
    surface, floor = _floor_at(spec, ground, x, z, reach)
    # A bridge has parapets.
    drop = HIGHEST_STEP if old_surface == BRIDGE else _HIGHEST_DROP
    if not old_floor - drop <= floor <= reach or (surface == WATER and not is_swimming):
        return surface, math.nan
    box = _box_at(spec, x, floor, z)
    # One who was put in a wall or on a cliff may leave it. What is steep and built is a stair.
    if (
        box_in_the_way(around.boxes, box, walker.box, True) != NO_BOX
        or runs_into_solid(ground, box, walker_box(walker))
        or (
            surface != BRIDGE
            and is_steep(spec, ground, x, floor, z)
            and not (floor < old_floor and is_steep(spec, ground, walker.x, walker.floor, walker.z))
        )
    ):
        return surface, math.nan
    return surface, floor


@kernel
def is_steep(spec: Record, ground: Ground, x: float, y: float, z: float) -> bool:
    below, limit = y + _STRIDE, math.tan(STEEPEST_SLOPE)
    east = (_floor_at(spec, ground, x + _PROBE, z, below)[1] - y) / _PROBE
    south = (_floor_at(spec, ground, x, z + _PROBE, below)[1] - y) / _PROBE
    slope = math.hypot(east, south)
    if not slope > limit:
        return False
    east, south = east / slope * _STRIDE / 2, south / slope * _STRIDE / 2
    above = _floor_at(spec, ground, x + east, z + south, below)[1] - y
    under = y - _floor_at(spec, ground, x - east, z - south, below)[1]
    return min(above, under) > limit * _STRIDE / 2


@kernel
def _box_at(spec: Record, x: float, y: float, z: float) -> Box:
    """It does not turn with the walker, who thus can always turn."""
    return upright(x, y, z, 0.0, (spec.length, spec.length, spec.height))


@kernel
def _floor_at(spec: Record, ground: Ground, x: float, z: float, below: float) -> tuple[int, float]:
    surface, height = or_roof(ground, x, z, below, footing(ground, x, z, below, spec.wading_depth))
    return surface, height - _SUBMERGED * spec.height * (surface == WATER)


@kernel
def _top_speed(walker: Record) -> float:
    speed = walker.spec.running_speed if walker.controls.run else walker.spec.walking_speed
    return float(speed * (_SWIMMING_SPEED if walker.surface == WATER else 1.0))


@kernel
def _follow_controls(walker: Record) -> tuple[float, float]:
    forward, right = walker.controls.forward, walker.controls.right
    speed = _top_speed(walker) / max(math.hypot(forward, right), 1.0)
    return to_frame(walker.heading, forward * speed, right * speed)


@kernel
def _follow_route(walker: Record, dt: float) -> tuple[float, float]:
    last = walker.waypoints - 1
    x, z = walker.route[last, 0] - walker.x, walker.route[last, 1] - walker.z
    distance = math.hypot(x, z)
    if distance < _ARRIVED * walker.lattice:
        walker.waypoints = last
        return 0.0, 0.0
    error = wrap_angle(math.atan2(x, -z) - walker.heading)
    walker.heading = wrap_angle(walker.heading + error * min(_TURN_RATE * dt, 1.0))
    speed = min(_top_speed(walker), math.sqrt(walker.spec.acceleration * distance))
    return x / distance * speed, z / distance * speed


@kernel
def _accelerate(walker: Record, wanted: tuple[float, float], dt: float) -> None:
    x, z = wanted[0] - walker.vx, wanted[1] - walker.vz
    share = min(walker.spec.acceleration * dt / max(math.hypot(x, z), 1e-9), 1.0)
    walker.vx, walker.vz = walker.vx + x * share, walker.vz + z * share


@kernel
def _walk_on(walker: Record, around: StepContext, dt: float) -> None:
    if walker.vx == 0 and walker.vz == 0:
        return
    for dodge in _DODGES:
        vx, vz = turn_clockwise(walker.vx * math.cos(dodge), walker.vz * math.cos(dodge), dodge)
        x, z = walker.x + vx * dt, walker.z + vz * dt
        surface, floor = stride(walker, around, (walker.surface, walker.floor), x, z)
        if dodge == 0:
            walker.near_edge = surface == OUTSIDE
        if not math.isnan(floor):
            walker.x, walker.z, walker.surface, walker.floor = x, z, surface, floor
            walker.vx, walker.vz = vx, vz
            return
        if dodge == 0:
            _bump(walker, around, _box_at(walker.spec, x, walker.floor, z))
    walker.vx = walker.vz = 0.0


@kernel
def _bump(walker: Record, around: StepContext, box: Box) -> None:
    """To stop at a shore, a drop or a steep slope is to hit nothing."""
    other = box_in_the_way(around.boxes, box, walker.box, True)
    if other != NO_BOX or runs_into_solid(around.ground, box, walker_box(walker)):
        hit(walker, around.boxes, other)


@kernel
def _fall(walker: Record, dt: float) -> None:
    """Feet keep to the ground down a slope or a kerb."""
    if not walker.grounded or walker.y - walker.floor > HIGHEST_STEP:
        walker.vy -= GRAVITY * dt
        walker.y += walker.vy * dt
        walker.grounded = walker.y <= walker.floor
    if walker.grounded:
        walker.y, walker.vy = walker.floor, 0.0
