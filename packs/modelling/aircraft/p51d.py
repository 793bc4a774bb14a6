"""The North American P-51D Mustang, standing level on its main wheels."""

import numpy as np

from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, between, prism
from ..geometry.solids import tube
from ..materials import paint
from .airframe import FLAP, FUSELAGE, HALF_SPAN, NOSE, TAIL_BAND, THRUST_LINE, WING, Livery, aeroplane
from .finishes import BLACK, ENAMEL, RED, WHITE
from .insignia import with_star
from .pods import Pod
from .propellers import propeller, spinner

METAL = paint(0xC4C9CF, roughness=0.36, metallic=0.5)
OLIVE = ENAMEL.tinted(0x4A4D2C)

PROPELLER_Z = 2.8
PROPELLER_RADIUS = 1.7
COWLING = ((2.35, 0.37, 1.4, 2.28), (2.66, 0.335, 1.54, 2.235))
SCOOP = (
    (-3.9, 0.14, 1.36, 1.6),
    (-3.1, 0.28, 1.02, 1.55),
    (-2.2, 0.37, 0.77, 1.45),
    (-1.5, 0.36, 0.73, 1.2),
    (-0.85, 0.29, 0.8, 1.07),
)


def p51d() -> list[Part]:
    """The airframe and its moving parts."""
    half = join(_fuselage(), _scoop(), _exhausts(), _guns())
    cone = spinner(0.335, COWLING[-1][0] - PROPELLER_Z, NOSE - PROPELLER_Z, RED)
    blades = propeller("propeller", (0.0, THRUST_LINE, PROPELLER_Z), PROPELLER_RADIUS, 4, cone)
    return aeroplane(half, Livery(METAL, RED, _with_stripes, _with_wing_star), blades)


def _fuselage() -> Mesh:
    skin = Pod(FUSELAGE + COWLING, 2.4).skin(METAL, 17, sides=24).left_half()
    anti_glare = between("z", 0.0, 2.1) & above("y", 2.0) & below("x", 0.26)
    chin_intake = above("z", 2.5) & below("y", 1.56) & below("x", 0.17)
    skin = skin.painted(RED, above("z", 2.1), below("z", TAIL_BAND)).painted(OLIVE, anti_glare)
    return with_star(skin.painted(BLACK, chin_intake), "zy", (-2.95, 1.85), 0.33, above("x", 0))


def _scoop() -> Mesh:
    skin = Pod(SCOOP, 3.0).skin(METAL, 8, sides=16).left_half()
    return skin.painted(BLACK, above("z", SCOOP[-1][0] - 0.02))


def _guns() -> Mesh:
    barrel = tube([(0, 0, 0.5), (0, 0, 0.7)], 0.022, BLACK, 4)
    return join(*(barrel.moved(x, WING.height(x)) for x in (2.0, 2.2, 2.4)))


def _exhausts() -> Mesh:
    stack = tube([(0.33, 2.03, 0.08), (0.44, 2.03, 0.0), (0.47, 2.03, -0.09)], 0.04, BLACK, 4)
    return join(*(stack.moved(x=-0.03 * (z - 1.15), z=z) for z in np.linspace(1.15, 2.0, 6)))


def _with_stripes(panel: Mesh) -> Mesh:
    """Five invasion stripes along a panel as long as the flap."""
    edges = np.linspace(*FLAP, 6)
    bands = between("x", edges[1], edges[2]), between("x", edges[3], edges[4])
    return panel.all_in(WHITE).painted(BLACK, *bands)


def _with_wing_star(panel: Mesh) -> Mesh:
    upper_side = prism("xy", [(0, WING.height(0)), (HALF_SPAN, WING.height(HALF_SPAN)), (0, 5)])
    return with_star(panel, "xz", (4.15, -0.17), 0.47, upper_side)
