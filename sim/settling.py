"""Stands a body that was saved on other ground on the ground as it is now."""

import math
from collections.abc import Callable

from sim.kinds.bodies import Body
from terrain.layout import BRIDGE, RUNWAY, TERRAIN, WATER
from terrain.sampling.rooftops import ground_or_roof, roof_height
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import is_solid

# Metres by which a height may differ after a change of frame, and still be the same ground.
SAME_HEIGHT = 1e-3
# Feet and wheels stand at most this many metres under the level of water.
_WADING = 2.0
# Levels that fit a body's wheels to within these metres fit equally well.
_FIT = 0.7
# A body is indoors if a cube that reaches this many metres each way, and stands on its feet, is solid.
_PROBE = 0.01


def layer_of(body: Body, deck: float | None) -> int:
    """Return BRIDGE, TUNNEL, WATER, TERRAIN for open ground, or RUNWAY on a deck at the given height."""
    kind = body.kind
    if kind.medium == "water":
        return WATER
    if deck is not None and abs(kind.floor(body.state) - deck) < SAME_HEIGHT:
        return RUNWAY
    surface = body.state[kind.layer_field] if kind.layer_field else TERRAIN
    return int(surface) if surface >= BRIDGE else TERRAIN


def is_settled(body: Body, ground: Ground) -> bool:
    """Return whether the ground under a body is what the body takes it to be."""
    wading = _WADING if body.kind.medium == "land" else 0.0
    for x, floor, z in body.kind.footprints(body.state):
        if (
            math.isnan(floor)
            or abs(ground_height(ground, x, z, floor + SAME_HEIGHT)[1] - floor) < SAME_HEIGHT
        ):
            return True
        if body.spec.stands_on_roofs and roof_height(ground, x, z, floor + SAME_HEIGHT) > floor - SAME_HEIGHT:
            return True
        surface, level = ground_height(ground, x, z, floor + wading)
        if surface == WATER and floor < level <= floor + wading:
            return True
    return False


def settle(body: Body, ground: Ground, layer: int) -> None:
    """Raise or lower a body with its layer of the ground. Where there is no ground, it stays as it is."""
    if layer != RUNWAY:
        ground = ground._replace(slabs=ground.slabs[:0])
    floor = body.kind.floor(body.state)
    if not math.isnan(new := _rise(body, ground, layer) + floor):
        body.kind.settle(body, ground, new, body.state.y - floor)


def _rise(body: Body, ground: Ground, layer: int) -> float:
    """At a portal or an abutment, open ground has two levels, of which only one fits all the wheels."""
    stacks = [
        [(surface, height - floor) for surface, height in _levels(body, ground, x, z)]
        for x, floor, z in body.kind.footprints(body.state)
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
    # Not every record says whether its floor is a bridge.
    return surface < BRIDGE or (surface == BRIDGE and not body.kind.layer_field)


def _levels(body: Body, ground: Ground, x: float, z: float) -> list[tuple[int, float]]:
    """No record says whether its floor is a roof, but that cannot be a level that would leave it indoors."""
    if not body.spec.stands_on_roofs or math.isinf(roof_height(ground, x, z, math.inf)):
        return _surfaces(ground_height, ground, x, z)
    levels, feet = (
        _surfaces(ground_or_roof, ground, x, z),
        body.state.y - body.kind.floor(body.state) + _PROBE,
    )
    return [
        (surface, height)
        for surface, height in levels
        if not is_solid(ground, (x, z), 0.0, (_PROBE, _PROBE), (height + feet, height + feet + 2 * _PROBE))
    ] or levels


def _surfaces(
    lookup: Callable[[Ground, float, float, float], tuple[int, float]], ground: Ground, x: float, z: float
) -> list[tuple[int, float]]:
    """From the top down."""
    found, below = [], math.inf
    while (next_down := lookup(ground, x, z, below))[1] <= below:
        found.append(next_down)
        below = next_down[1] - SAME_HEIGHT
    return found
