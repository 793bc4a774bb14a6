"""Whether a car can pass a pose: by the ground under it, and by what stands there."""

import math

from sim.autopilots.car.state import Surroundings
from sim.autopilots.car.tracing import CarPose, rolled
from sim.physics.broadphase import NO_BOX, box_in_the_way
from sim.physics.footing import HIGHEST_STEP, footing
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.layout import BRIDGE, TERRAIN, WATER
from terrain.sampling.boxes import Box, upright
from terrain.sampling.sampler import Ground
from terrain.sampling.solids import meets_solid

# The ground is looked for within this many metres of where it is expected.
_OWN_LEVEL = 1.25
# Off its lane, a driver takes no steeper grades than these, along the car and across it.
_STEEPEST_AHEAD, _STEEPEST_ACROSS = 0.45, 0.33
# Walls are felt for at these shares of half the wheelbase, on a car that is wider by these metres.
_ALONG_THE_SIDE, _FEELERS = (-1.2, -0.75, -0.25, 0.25, 0.75, 1.2), 0.2
# An arc is tested every so many radians, and a straight every so many metres.
_TEST_TURN, _TEST_DISTANCE = 0.04, 2.0
# Between two tests a corner swings out by this many metres for each radian.
_SWEEP = 1.5


@kernel
def stance(ground: Ground, car: Record, pose: CarPose, near: float, is_rough: bool) -> tuple[float, int]:
    """The car's height at a pose, or NaN if it cannot stand there, and how many of six points are unpaved.

    Ground that `is_rough` is also tested for steps and slopes.
    """
    box = upright(pose.x, near, pose.z, pose.heading, (car.spec.wheelbase, car.spec.track, 0.0))
    a, b = _under(ground, car, box, 1.0, -1.0), _under(ground, car, box, 1.0, 1.0)
    c, d = _under(ground, car, box, -1.0, -1.0), _under(ground, car, box, -1.0, 1.0)
    height = (a[0] + b[0] + c[0] + d[0]) / 4
    if not is_rough:
        return height, 0
    left, right = _under(ground, car, box, 0.0, -1.0), _under(ground, car, box, 0.0, 1.0)
    bump = max(abs(2 * left[0] - a[0] - c[0]), abs(2 * right[0] - b[0] - d[0]))
    is_even = max(bump, abs(a[0] - b[0] - c[0] + d[0])) < 0.85 * HIGHEST_STEP
    is_gentle = abs(a[0] + b[0] - c[0] - d[0]) < 2 * _STEEPEST_AHEAD * car.spec.wheelbase
    is_gentle &= abs(a[0] + c[0] - b[0] - d[0]) < 2 * _STEEPEST_ACROSS * car.spec.track
    # The tip of a wall fits between those points.
    outline = upright(
        pose.x, height, pose.z, pose.heading, (car.spec.wheelbase, car.spec.width + _FEELERS, 0.0)
    )
    for ahead in _ALONG_THE_SIDE:
        for aside in (-1.0, 1.0) if abs(ahead) < 1 else (-0.35, 0.35):
            is_even &= not math.isnan(_under(ground, car, outline, ahead, aside)[0])
    unpaved = 0
    for _, surface in (a, b, c, d, left, right):
        unpaved += surface == TERRAIN
    return height if is_even and is_gentle and not math.isnan(left[0] + right[0]) else math.nan, unpaved


@kernel
def _under(ground: Ground, car: Record, box: Box, ahead: float, right: float) -> tuple[float, int]:
    ahead, right = ahead * box.half_length, right * box.half_width
    x, z = box.x + ahead * box.sin + right * box.cos, box.z + right * box.sin - ahead * box.cos
    surface, height = footing(ground, x, z, box.bottom + _OWN_LEVEL, car.spec.wading_depth)
    is_there = surface >= 0 and surface != WATER and abs(height - box.bottom) < _OWN_LEVEL
    return height if is_there else math.nan, surface


@kernel
def body_at(car: Record, pose: CarPose, height: float, margin: float) -> Box:
    size = car.spec.length + 2 * margin, car.spec.width + 2 * margin, car.spec.height
    return upright(pose.x, height, pose.z, pose.heading, size)


@kernel
def has_room(
    around: Surroundings,
    car: Record,
    end: CarPose,
    height: float,
    arc: tuple[float, float],
    margin: float,
    minds_all: bool,
) -> bool:
    """Along the arc of some curvature and length that ends at a pose.

    Unless it `minds_all` that stands, only parked cars and the scenery count.
    """
    curvature, metres = arc
    tests = 1 + int(max(abs(curvature * metres) / _TEST_TURN, abs(metres) / _TEST_DISTANCE - 0.01))
    margin += _SWEEP * abs(curvature * metres) / tests
    for test in range(tests):
        box = body_at(car, rolled(car, end, curvature, -metres * test / tests), height, margin)
        if meets_solid(around.ground, box) or _is_over_the_side(around.ground, car, box):
            return False
        other = box_in_the_way(around.standing, box, NO_BOX, True)
        if other != NO_BOX and (minds_all or around.standing.records[other].parked):
            return False
        if box_in_the_way(around.bays, box, NO_BOX, True) != NO_BOX:
            return False
    return True


@kernel
def _is_over_the_side(ground: Ground, car: Record, box: Box) -> bool:
    """Parapets and the walls of tunnels stand where the deck or the floor ends."""
    if _under(ground, car, box, 0.0, 0.0)[1] >= BRIDGE:
        for ahead in (1.0, -1.0):
            if math.isnan(_under(ground, car, box, ahead, 1.0)[0] + _under(ground, car, box, ahead, -1.0)[0]):
                return True
    return False
