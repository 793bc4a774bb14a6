"""At the edge of a place's data an aircraft is warned, and then turned back."""

import math

from sim.body import GRAVITY, Surroundings, clamp, wrap_angle
from terrain.arrays import Record
from terrain.jit import kernel
from terrain.sampler import has_data

_BANK = 1.0
# The warning comes this many seconds before the turn.
_WARNING_TIME = 8.0
# Seconds to roll into the turn.
_ROLL_IN_TIME = 1.5
# The turn ends this close to the bearing of the place's middle.
_ON_COURSE = 0.25
_LEVEL_BANK = 0.03
# A gentle climb, in m/s, since the pilot has not chosen the ground that the turn leads over.
_CLIMB = 2.0


@kernel
def stick_with_turn_back(plane: Record, around: Surroundings) -> tuple[float, float]:
    """(pitch, roll): the pilot's, or the turn's. The pilot can override its pitch, but not its roll."""
    controls = plane.controls
    speed = math.hypot(plane.vx, plane.vz)
    seconds_to_turn = speed / (GRAVITY * math.tan(_BANK)) + _ROLL_IN_TIME
    plane.near_edge = plane.turning_back or _leaves_data(plane, around, seconds_to_turn + _WARNING_TIME)
    if not plane.near_edge or plane.grounded:
        plane.turning_back = False
        return controls.pitch, controls.roll
    bearing = math.atan2(around.middle[0] - plane.x, plane.z - around.middle[1])
    error = wrap_angle(bearing - math.atan2(plane.vx, -plane.vz))
    is_on_course = abs(error) < _ON_COURSE
    if not is_on_course and _leaves_data(plane, around, seconds_to_turn):
        plane.turning_back = True
    elif is_on_course and abs(plane.roll) < _LEVEL_BANK:
        plane.turning_back = False
    if not plane.turning_back:
        return controls.pitch, controls.roll
    bank = 0.0 if is_on_course else math.copysign(_BANK, error)
    hold = clamp(0.04 * (_CLIMB - plane.vy) - 2.0 * plane.stalled, -0.5, 0.5)
    return (controls.pitch if controls.pitch != 0 else hold), clamp(2.0 * (bank - plane.roll), -1.0, 1.0)


@kernel
def _leaves_data(plane: Record, around: Surroundings, seconds: float) -> bool:
    return not has_data(around.ground, plane.x + plane.vx * seconds, plane.z + plane.vz * seconds)
