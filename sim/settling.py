"""Stands a body that was saved on other ground on the ground as it is now."""

import math

from sim.kinds.aircraft.solver import set_down_aircraft
from sim.kinds.car.solver import set_down_car
from sim.kinds.walker.solver import set_down_walker
from sim.physics.body import to_frame
from sim.physics.rotation import Vector
from sim.pool import Body
from terrain.layout import BRIDGE, RUNWAY, TERRAIN, WATER
from terrain.sampling.sampler import Ground, ground_height

# Metres by which a height may differ after a change of frame, and still be the same ground.
SAME_HEIGHT = 1e-3
# Feet and wheels stand at most this many metres under the level of water.
_WADING = 2.0
# An aircraft keeps its altitude, unless that leaves it less than the clearance it had, up to these metres.
_CLEARANCE = 30.0
# Levels that fit a body's wheels to within these metres fit equally well.
_FIT = 0.7


def floor_of(body: Body) -> float:
    """Return the height of what a body stands on, floats on or flies over. It is NaN beyond the data."""
    state = body.state
    if body.kind == "car":
        return float(state.contacts.mean())
    return float(state.level if body.kind == "boat" else state.floor)


def set_floor(body: Body, floor: float) -> None:
    """Note what is under a body, without moving it."""
    body.state[{"car": "contacts", "boat": "level"}.get(body.kind, "floor")] = floor


def layer_of(body: Body, deck: float | None) -> int:
    """Return BRIDGE, TUNNEL, WATER, TERRAIN for open ground, or RUNWAY on a deck at the given height."""
    if body.kind == "boat":
        return WATER
    if deck is not None and abs(floor_of(body) - deck) < SAME_HEIGHT:
        return RUNWAY
    surface = TERRAIN if body.kind == "aircraft" else body.state["layer" if body.kind == "car" else "surface"]
    return int(surface) if surface >= BRIDGE else TERRAIN


def is_settled(body: Body, ground: Ground) -> bool:
    """Return whether the ground under a body is what the body takes it to be."""
    wading = _WADING if body.kind in ("car", "walker") else 0.0
    for x, floor, z in _footprints(body):
        if (
            math.isnan(floor)
            or abs(ground_height(ground, x, z, floor + SAME_HEIGHT)[1] - floor) < SAME_HEIGHT
        ):
            return True
        surface, level = ground_height(ground, x, z, floor + wading)
        if surface == WATER and floor < level <= floor + wading:
            return True
    return False


def settle(body: Body, ground: Ground, layer: int) -> None:
    """Raise or lower a body with its layer of the ground. Where there is no ground, it stays as it is."""
    if layer != RUNWAY:
        ground = ground._replace(slabs=ground.slabs[:0])
    state, floor = body.state, floor_of(body)
    clearance, floor = state.y - floor, floor + _rise(body, ground, layer)
    if math.isnan(floor):
        return
    if body.kind == "aircraft":
        _settle_aircraft(body, ground, floor, clearance)
        return
    was_grounded, state.y = state.grounded, floor
    if body.kind == "car":
        set_down_car(state, ground)
        state.room = 0.0
    elif body.kind == "walker":
        set_down_walker(state, ground)
    else:
        state.level, state.looked_ahead = floor, 0.0
    state.y, state.grounded = state.y + clearance, was_grounded


def _settle_aircraft(body: Body, ground: Ground, floor: float, clearance: float) -> None:
    state = body.state
    y = floor + clearance if state.grounded else max(state.y, floor + min(clearance, _CLEARANCE * body.scale))
    state.origin_y += y - state.y
    state.y, state.floor, state.looked_ahead = y, floor, 0.0
    if state.grounded and not (state.impact or state.vx or state.vz):
        set_down_aircraft(state, ground)


def _rise(body: Body, ground: Ground, layer: int) -> float:
    """At a portal or an abutment, open ground has two levels, of which only one fits all the wheels."""
    stacks = [
        [(surface, height - floor) for surface, height in _surfaces(ground, x, z)]
        for x, floor, z in _footprints(body)
    ]
    stacks = [stack for stack in stacks if stack]
    found = [each for stack in stacks for each in stack]
    rises = [rise for surface, rise in found if _is_in_layer(surface, layer, body)] or [x for _, x in found]

    def misfit(rise: float) -> tuple[float, float]:
        worst = max(min(abs(other - rise) for _, other in stack) for stack in stacks)
        return max(worst, _FIT), abs(rise)

    return min(rises, key=misfit, default=math.nan)


def _is_in_layer(surface: int, layer: int, body: Body) -> bool:
    if layer != TERRAIN:
        return surface == layer
    # An aircraft's record does not say whether its floor is a bridge.
    return surface < BRIDGE or (surface == BRIDGE and body.kind == "aircraft")


def _surfaces(ground: Ground, x: float, z: float) -> list[tuple[int, float]]:
    """From the top down."""
    found, below = [], math.inf
    while (next_down := ground_height(ground, x, z, below))[1] <= below:
        found.append(next_down)
        below = next_down[1] - SAME_HEIGHT
    return found


def _footprints(body: Body) -> list[Vector]:
    state = body.state
    if body.kind != "car":
        return [(state.x, floor_of(body), state.z)]
    ahead, right = state.spec.wheelbase / 2, state.spec.track / 2
    wheels = (to_frame(state.heading, a * ahead, b * right) for a in (1, -1) for b in (-1, 1))
    return [(state.x + x, y, state.z + z) for (x, z), y in zip(wheels, state.contacts.tolist(), strict=True)]
