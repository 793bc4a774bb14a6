"""At the edge of a place's data an aircraft is warned, and then turned back."""

import math

from sim.physics.body import GRAVITY, StepContext, clamp, to_body, wrap_angle
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.sampler import has_data

_STEEPEST_BANK = 1.0
# The turn asks the wing for at most this share of its greatest lift.
_LIFT_SHARE = 0.75
# The warning comes this many seconds before the turn.
_WARNING_TIME = 8.0
# Seconds to roll into the turn.
_ROLL_IN_TIME = 1.5
# The turn ends this close to the bearing of the place's middle, and this close to straight and level.
_ON_COURSE = 0.25
_LEVEL_BANK, _LEVEL_CLIMB = 0.005, 0.1
# A gentle climb, in m/s, since the pilot has not chosen the ground that the turn leads over.
_CLIMB = 2.0
# The throttle is fully open this many m/s under the speed at which the turn began.
_SPEED_BAND = 4.0
# A helicopter brakes with this share of its pitch limit, and comes back at this many m/s.
_BRAKING_SHARE, _RETURN_SPEED = 0.6, 8.0


@kernel
def airplane_controls(plane: Record, around: StepContext, pressure: float) -> tuple[float, float, float]:
    """(pitch, roll, power): the pilot's, or the turn's. The pilot can override all but its roll."""
    controls = plane.controls
    # Far from the edge, it is enough to look for it as often as for the scenery.
    if not (plane.near_edge or plane.has_looked):
        return controls.pitch, controls.roll, controls.power
    upright = _cosine_of_usable_bank(plane, pressure)
    pull = GRAVITY * math.sqrt(1.0 - upright**2) / upright
    seconds_to_turn = math.sqrt(plane.vx**2 + plane.vz**2) / pull + _ROLL_IN_TIME
    plane.near_edge = plane.turning_back or _leaves_data(plane, around, seconds_to_turn + _WARNING_TIME)
    if not plane.near_edge or plane.grounded:
        plane.turning_back = False
        return controls.pitch, controls.roll, controls.power
    bearing = math.atan2(around.middle[0] - plane.x, plane.z - around.middle[1])
    error = wrap_angle(bearing - math.atan2(plane.vx, -plane.vz))
    is_on_course = abs(error) < _ON_COURSE
    if not plane.turning_back:
        plane.turning_back = not is_on_course and _leaves_data(plane, around, seconds_to_turn)
        plane.turn_speed = plane.airspeed
    elif is_on_course and abs(plane.roll) + abs(plane.roll_rate) < _LEVEL_BANK:
        plane.turning_back = abs(plane.vy) > _LEVEL_CLIMB and controls.pitch == 0 and controls.engine > 0
    if not plane.turning_back:
        return controls.pitch, controls.roll, controls.power
    wanted_bank, climb = (0.0, 0.0) if is_on_course else (math.copysign(math.acos(upright), error), _CLIMB)
    hold = clamp(0.04 * (climb - plane.vy) - 2.0 * plane.stalled, -0.5, 0.5)
    return (
        controls.pitch if controls.pitch != 0 else hold,
        clamp(1.5 * (wanted_bank - plane.roll), -1.0, 1.0),
        clamp(controls.power + (plane.turn_speed - plane.airspeed) / _SPEED_BAND, controls.power, 1.0),
    )


@kernel
def helicopter_stick(craft: Record, around: StepContext) -> tuple[float, float]:
    """(pitch, roll): the pilot's, or those that stop it at the edge and start it back."""
    tilt = _BRAKING_SHARE * craft.spec.pitch_limit
    seconds_to_stop = math.hypot(craft.vx, craft.vz) / (2 * GRAVITY * math.tan(tilt)) + _ROLL_IN_TIME
    craft.near_edge = craft.turning_back or _leaves_data(craft, around, seconds_to_stop + _WARNING_TIME)
    x, z = around.middle[0] - craft.x, around.middle[1] - craft.z
    share = _RETURN_SPEED / max(math.hypot(x, z), 1.0)
    ahead, right = to_body(craft.heading, x * share - craft.vx, z * share - craft.vz)
    is_coming_back = math.hypot(ahead, right) < _RETURN_SPEED / 2
    if craft.turning_back:
        is_level = abs(craft.pitch) + abs(craft.roll) < _ON_COURSE / 4
        craft.turning_back = not (craft.grounded or (is_coming_back and is_level))
    elif craft.near_edge and not (craft.grounded or is_coming_back):
        craft.turning_back = _leaves_data(craft, around, seconds_to_stop)
    if not craft.turning_back:
        return craft.controls.pitch, craft.controls.roll
    gain = tilt / max(math.hypot(ahead, right), _RETURN_SPEED)
    return clamp(4 * (-gain * ahead - craft.pitch), -1.0, 1.0), clamp(
        3 * (gain * right - craft.roll), -1.0, 1.0
    )


@kernel
def _cosine_of_usable_bank(plane: Record, pressure: float) -> float:
    """A level turn needs a lift of W / cos(bank)."""
    spec = plane.spec
    most_lift = _LIFT_SHARE * pressure * spec.wing_area * spec.lift_slope * spec.stall_angle
    return clamp(spec.mass * GRAVITY / most_lift, math.cos(_STEEPEST_BANK), 0.9)


@kernel
def _leaves_data(plane: Record, around: StepContext, seconds: float) -> bool:
    reach = seconds * plane.scale
    return not has_data(around.ground, plane.x + plane.vx * reach, plane.z + plane.vz * reach)
