"""The Mustang's main wheels and tail wheel."""

import numpy as np

from ..geometry.lofting import loft, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import lathe, tube
from .finishes import BLACK, STEEL

MAIN_WHEELS_Z = 0.58


def undercarriage() -> list[Part]:
    """The node `gear`, and under it the legs, each pivoted where it folds."""
    left = Part("gear_left", _main_leg(), (1.965, 1.42, MAIN_WHEELS_Z - 0.2), "gear")
    tail = Part("gear_tail", _tail_leg(), (0.0, 1.6, -4.45), "gear")
    return [Part("gear", join()), left, left.mirrored("gear_right"), tail]


def wheel(radius: float) -> Mesh:
    """A tyre on its hub, with the axle along X through the origin."""
    side = np.array([(0.26, 0.5), (0.32, 0.8), (0.15, 1.0)]) * radius
    tyre = lathe(np.vstack([side * (-1, 1), side[::-1]]), BLACK, 16)
    return join(tyre, lathe([side[0], (0.3 * radius, 0)], STEEL, 16).paired())


def _main_leg() -> Mesh:
    radius, x, z = 0.343, 1.805, MAIN_WHEELS_Z
    strut = tube([(x + 0.16, 1.42, z - 0.2), (x + 0.16, radius, z)], 0.05, STEEL, 8)
    axle = tube([(x, radius, z), (x + 0.2, radius, z)], 0.04, STEEL)
    door = loft(points(x + 0.22, [[1.4], [0.5]], [[z - 0.45, z], [z - 0.15, z + 0.1]]), STEEL, closed=False)
    return join(wheel(radius).moved(x, radius, z), strut, axle, door)


def _tail_leg() -> Mesh:
    fork = tube([(0.03, 1.6, -4.45), (0.07, 1.17, -4.72)], 0.025, STEEL).paired()
    return join(wheel(0.16).moved(y=1.17, z=-4.72), fork)
