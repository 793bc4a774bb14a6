"""Wheels and skids on the ground."""

import math

from sim.kinds.aircraft.impacts import GEAR_UP, HARD_LANDING, NOTHING, TERRAIN, WATER, floor_under, own_floor
from sim.physics.body import GRAVITY, to_body, to_frame
from terrain import layout
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.sampler import Ground

# In metres at full size: wheels this near to the ground are on it, and they roll over a step of this height.
_STRUT_TRAVEL, _HIGHEST_STEP = 0.05, 0.35
# The slope is felt this many metres to each side. Ground that is off by more than the second is an edge.
_FEEL, _EDGE = 2.0, 1.0
# A blow counts as no more than this many times the weight, for friction.
_MOST_LOAD = 2.0


@kernel
def feel_ground(craft: Record, ground: Ground) -> int:
    """After a move. Returns the impact, if that is one."""
    was_grounded = craft.grounded
    surface, craft.floor = own_floor(craft, ground)
    if surface < 0:
        # Beyond the data a dive ends at sea level, or as far under it as the last ground was.
        return TERRAIN if was_grounded or craft.y <= craft.abyss else NOTHING
    craft.abyss = min(craft.floor, 0.0)
    craft.grounded = craft.y < craft.floor + craft.scale * (
        _HIGHEST_STEP / 2 if craft.load else _STRUT_TRAVEL
    )
    if not craft.grounded:
        craft.load = 0.0
        return NOTHING
    if surface == layout.WATER:
        return WATER
    if was_grounded and craft.floor - craft.y > _HIGHEST_STEP * craft.scale:
        return TERRAIN
    feel_slope(craft, ground)
    if craft.load or craft.y < craft.floor:
        craft.y = craft.floor
    return _judge_touchdown(craft, was_grounded)


@kernel
def feel_slope(craft: Record, ground: Ground) -> None:
    craft.rise_ahead = _rise(craft, ground, _FEEL, 0.0) - _rise(craft, ground, -_FEEL, 0.0)
    craft.rise_right = _rise(craft, ground, 0.0, _FEEL) - _rise(craft, ground, 0.0, -_FEEL)


@kernel
def bear_weight(craft: Record, dt: float) -> None:
    """The ground takes out the velocity that goes into it, which leaves gravity's pull down the slope."""
    sink = max(_sink(craft), 0.0) / (1.0 + craft.rise_ahead**2 + craft.rise_right**2)
    x, z = to_frame(craft.heading, craft.rise_ahead * sink, craft.rise_right * sink)
    craft.vx, craft.vy, craft.vz = craft.vx - x, craft.vy + sink, craft.vz - z
    craft.load = min(sink / dt, _MOST_LOAD * GRAVITY)


@kernel
def slide_over_ground(craft: Record, ahead: float, right: float) -> None:
    craft.vx, craft.vz = to_frame(craft.heading, ahead, right)
    if craft.load:
        craft.vy = craft.rise_ahead * ahead + craft.rise_right * right


@kernel
def _rise(craft: Record, ground: Ground, ahead: float, right: float) -> float:
    x, z = to_frame(craft.heading, ahead * craft.scale, right * craft.scale)
    rise = (floor_under(ground, craft.x + x, craft.floor, craft.z + z)[1] - craft.floor) / craft.scale
    return rise / (2 * _FEEL) if abs(rise) < _EDGE else 0.0


@kernel
def _sink(craft: Record) -> float:
    ahead, right = to_body(craft.heading, craft.vx, craft.vz)
    return float(craft.rise_ahead * ahead + craft.rise_right * right - craft.vy)


@kernel
def _judge_touchdown(craft: Record, was_grounded: bool) -> int:
    spec = craft.spec
    is_banked = abs(craft.roll + math.atan(craft.rise_right)) > spec.landing_bank
    is_diving = math.atan(craft.rise_ahead) - craft.pitch > spec.landing_dive
    if craft.gear_position < 1.0:
        return GEAR_UP
    is_askew = (is_banked or is_diving) and not was_grounded
    return HARD_LANDING if is_askew or _sink(craft) > spec.impact_speed * craft.scale else NOTHING
