"""Wind turbines. Each is built facing north, and the page turns it into the wind."""

import math
from itertools import pairwise

import numpy as np

from terrain.arrays import Floats
from terrain.landmarks.assembly import WHITE, Assembly, Footing, Movement, revolved
from terrain.landmarks.sizes import TurbineSize
from terrain.scenery.parts import coloured
from terrain.scenery.props import tube

# All in rotor radii. Along a blade: the distance from the hub, and the chord.
_BLADE = ((0.02, 0.04), (0.2, 0.095), (0.6, 0.055), (1.0, 0.012))
_NACELLE, _OVERHANG, _TAIL = 0.052, 0.11, 0.17
# In metres. Ground may slope, and a sea has waves.
_FOUNDATION = 4.0


def tower_radius(size: TurbineSize) -> float:
    return 0.026 * size.hub


def add_turbine(assembly: Assembly, at: Footing, size: TurbineSize, phase: float) -> None:
    """`phase` is the share of a turn at which its rotor starts."""
    (hub, radius), base = size, tower_radius(size)
    assembly.draw(at, revolved([(base, -_FOUNDATION), (0.52 * base, hub)], 10), WHITE)
    assembly.column(at, base, -_FOUNDATION, hub / 2)
    assembly.column(at, 0.75 * base, hub / 2, hub + _NACELLE * radius)
    if not at.is_own:
        return
    pivot = at.to_map((0.0, 0.0, hub))
    for corners, movement in ((_nacelle(), Movement.YAW), (_rotor(), Movement.SPIN)):
        placed = at.to_map(corners * radius + (0.0, 0.0, hub))
        assembly.move(coloured(placed, WHITE), placed - pivot, movement, (radius, phase))


def _nacelle() -> Floats:
    profile = [
        (0, -_TAIL),
        (0.7 * _NACELLE, -_TAIL),
        (_NACELLE, 0),
        (_NACELLE, 0.07),
        (0.03, 0.14),
        (0, 0.17),
    ]
    return revolved(profile)[..., [1, 2, 0]]


def _rotor() -> Floats:
    pieces = [
        tube((0, 0, start), (0, 0, end), (0.7 * first, 0.7 * last))
        for (start, first), (end, last) in pairwise(_BLADE)
    ]
    blade = np.concatenate(pieces) * (1.0, 0.3, 1.0) + (0.0, _OVERHANG, 0.0)
    turns = [(math.cos(angle), math.sin(angle)) for angle in np.arange(3) * math.tau / 3]
    return np.concatenate(
        [blade @ np.array([(cos, 0, sin), (0, 1, 0), (-sin, 0, cos)]) for cos, sin in turns]
    )
