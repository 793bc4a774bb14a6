"""The Cayuse's main and tail rotors."""

import numpy as np

from ..geometry.lofting import loft, oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above
from ..geometry.solids import block, lathe, tube
from .finishes import GUNMETAL, STEEL
from .propellers import BLADE, BLADE_TIP, around, disc, rotating

MAIN_HUB, MAIN_RADIUS, MAIN_TIP = (0.0, 2.42, 0.0), 8.05 / 2, 3.85
TAIL_HUB, TAIL_RADIUS, TAIL_TIP = (0.27, 1.64, -4.565), 0.65, 0.55


def main_rotor() -> list[Part]:
    """Four blades that lift when they turn about +Y, which is anticlockwise from above."""
    mast = ((-0.3, 0.05), (-0.17, 0.05), (-0.17, 0.15), (-0.14, 0.15), (-0.13, 0.05), (-0.05, 0.05))
    head = lathe((*mast, (-0.04, 0.15), (0.03, 0.15), (0.06, 0.08), (0.06, 0)), GUNMETAL, 12)
    grip = block((0.36, 0.06, 0.09), STEEL, 0.015).moved(0.29)
    link = tube([(0.12, -0.15, -0.07), (0.2, 0, -0.07)], 0.01, STEEL, 4)
    boss = join(head.turned("z", np.pi / 2), around("y", 4, join(grip, link)))
    blades = around("y", 4, _blade(0.42, MAIN_TIP, MAIN_RADIUS, 0.171))
    return rotating(
        "main_rotor", MAIN_HUB, boss, blades, disc(MAIN_RADIUS, MAIN_TIP, 1, 4).turned("z", np.pi / 2)
    )


def tail_rotor() -> list[Part]:
    """Two blades on the left of the boom, turning about X."""
    shaft = lathe([(-0.2, 0.02), (-0.04, 0.02), (-0.03, 0.05), (0.03, 0.05), (0.07, 0)], STEEL, 8)
    blades = around("x", 2, _blade(0.03, TAIL_TIP, TAIL_RADIUS, 0.122).turned("z", np.pi / 2))
    return rotating("tail_rotor", TAIL_HUB, shaft, blades, disc(TAIL_RADIUS, TAIL_TIP, 0, 2))


def _blade(root: float, tip: float, radius: float, chord: float) -> Mesh:
    """A blade along +X that leads with its -Z edge, painted from `tip` outward."""
    u, v = oval(6).T
    section = chord * (u / 2 + 0.07j * v) * np.exp(-0.1j)
    stations = ((root, 0.4), (root + chord, 1), (radius, 1))
    rings = [points(x, share * section.imag, share * section.real) for x, share in stations]
    return loft(rings, BLADE, capped=True).painted(BLADE_TIP, above("x", tip))
