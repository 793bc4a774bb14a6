"""A twin-engined racer on the Mustang's airframe."""

import numpy as np

from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, prism
from ..geometry.solids import tube
from ..materials import paint
from .airframe import FUSELAGE, NOSE, TAIL_BAND, Livery, aeroplane
from .finishes import BLACK, ENAMEL, WHITE, YELLOW
from .pods import Pod
from .propellers import propeller, spinner

SEA_BLUE = paint(0x1F4E8C, roughness=0.32)
ANTI_GLARE = ENAMEL.tinted(0x1A2333)

ENGINE_X, ENGINE_Y, PROPELLER_Z = 2.5, 1.68, 1.95
PROPELLER_RADIUS = 1.3
NOSE_CONE = ((2.5, 0.34, 1.41, 2.22), (3.05, 0.2, 1.58, 2.02), (NOSE, 0.0, 1.79, 1.79))
# It ends short of the flap, which has to drop behind it.
NACELLE = (
    (-1.04, 0.04, 1.44, 1.56),
    (-0.5, 0.24, 1.2, 1.8),
    (0.3, 0.35, 1.09, 1.99),
    (1.1, 0.35, 1.13, 2.03),
    (1.55, 0.31, 1.24, 1.99),
    (1.82, 0.265, 1.36, 1.945),
)


def twin() -> list[Part]:
    """The airframe and its moving parts."""
    cone = spinner(0.26, NACELLE[-1][0] - PROPELLER_Z, 0.42, YELLOW)
    propellers = [
        part
        for side, x in (("left", ENGINE_X), ("right", -ENGINE_X))
        for part in propeller(f"propeller_{side}", (x, ENGINE_Y, PROPELLER_Z), PROPELLER_RADIUS, 3, cone)
    ]
    half = join(_fuselage(), _nacelle().paired().moved(ENGINE_X))
    return aeroplane(half, Livery(SEA_BLUE, YELLOW, lambda panel: panel, _with_chevron), propellers)


def _fuselage() -> Mesh:
    skin = Pod(FUSELAGE + NOSE_CONE, 2.4, blunt=True).skin(SEA_BLUE, 23, sides=24).left_half()
    return skin.marked(
        (YELLOW, above("z", 2.95)),
        (YELLOW, below("z", TAIL_BAND)),
        (ANTI_GLARE, prism("xz", [(-0.1, 0), (0.26, 0), (0.2, 2.3), (-0.1, 2.95)]) & above("y", 2.0)),
        (YELLOW, prism("zy", [(3, 1.76), (3, 1.86), (-4.6, 1.95), (-4.6, 1.9)])),
        (WHITE, prism("zy", [(3, 1.76), (3, 0), (-4.6, 0), (-4.6, 1.9)])),
    )


def _nacelle() -> Mesh:
    """The left half of one, on the centre line."""
    skin = Pod(NACELLE, 2.3).skin(SEA_BLUE, 10, sides=20).left_half()
    chin_intake = above("z", 1.62) & below("y", 1.39) & below("x", 0.15)
    skin = skin.marked((BLACK, chin_intake), (YELLOW, above("z", 1.5)), (WHITE, below("y", 1.5)))
    stack = tube([(0.28, 1.75, 0.07), (0.37, 1.75, 0.0), (0.4, 1.75, -0.08)], 0.033, BLACK, 4)
    return join(skin, *(stack.moved(z=z) for z in np.linspace(0.8, 1.3, 4)))


def _with_chevron(panel: Mesh) -> Mesh:
    bands = [prism("xz", [(x, -1.2), (x + 0.2, -1.2), (x + 0.7, 0.7), (x + 0.5, 0.7)]) for x in (4.0, 4.35)]
    return panel.painted(WHITE, *bands)
