"""The Hughes OH-6 Cayuse, standing on its skids with the mast over the origin."""

import numpy as np

from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, between, prism
from ..geometry.solids import lathe, tube
from ..materials import paint
from .finishes import BLACK, BLUE, GUNMETAL, RED
from .oh6_cabin import LINING, NOSE, cabin
from .oh6_rotors import TAIL_HUB, main_rotor, tail_rotor
from .pods import Pod
from .wings import Rib, Wing

# It stands out against roofs, woods and water.
YELLOW = paint(0xF7BB12)

TAIL = NOSE - 7.01
SKID_X, SKID_RADIUS = 1.0, 0.035
BOOM_Y = TAIL_HUB[1]
# The fairing over the gearbox and the engine's intake, which tapers into the boom.
DOGHOUSE = Pod(
    (
        (-2.5, 0.1, 1.5, 1.74),
        (-1.7, 0.2, 1.36, 1.9),
        (-0.8, 0.27, 1.76, 2.12),
        (-0.1, 0.27, 1.86, 2.21),
        (0.25, 0.24, 1.88, 2.2),
        (0.45, 0.19, 1.9, 2.15),
    ),
    squareness=2.6,
)
BOOM = Pod(((-4.78, 0.03, 1.61, 1.67), (-4.65, 0.06, 1.575, 1.705), (-1.7, 0.15, 1.44, 1.77)))
# Drawn as wings from the boom outward, and then turned about it. None has a hinge.
UPPER_FIN = Wing(
    (Rib(0, -4.24, 0, -4.68, 0.06), Rib(0.92, -4.72, 0, TAIL, 0.035), Rib(0.96, -4.8, 0, TAIL, 0.01))
)
LOWER_FIN = Wing((Rib(0, -4.24, 0, -4.68, 0.06), Rib(0.72, -4.56, 0, -4.8, 0.03)))
STABILISER = Wing(
    (Rib(0, -4.22, 0, -4.66, 0.06), Rib(1.55, -4.4, 0, -4.7, 0.035), Rib(1.6, -4.46, 0, -4.67, 0.01))
)
# The stabiliser is on the right only, and rises at 25 degrees.
STABILISER_CANT = float(np.radians(25))


def oh6() -> list[Part]:
    """The airframe and its moving parts."""
    egg, cabin_parts = cabin(YELLOW)
    body = join(egg, _doghouse(), _boom(), _tail(), _exhaust(), _skid().paired())
    return [Part("body", body), *main_rotor(), *tail_rotor(), *cabin_parts]


def _doghouse() -> Mesh:
    intake = above("z", 0.445) & between("y", 2.0, 2.11) & between("x", -0.13, 0.13)
    in_the_cabin = prism("zy", [(-0.75, 1.86), (-0.2, 1.935), (0.5, 1.955), (0.5, 1), (-0.75, 1)])
    skin = DOGHOUSE.skin(YELLOW, 12, sides=16).marked((BLACK, intake), (LINING, in_the_cabin))
    return join(skin, tube([(0, 2.05, -0.9), (0, 2.16, -0.9)], 0.03, RED))


def _boom() -> Mesh:
    skin = BOOM.skin(YELLOW, 5, sides=12).painted(BLUE, between("z", -3.85, -3.55))
    gearbox = lathe([(0, 0.07), (0.1, 0.055), (0.13, 0.02)], GUNMETAL, 8).moved(0, BOOM_Y, TAIL_HUB[2])
    return join(skin, gearbox)


def _tail() -> Mesh:
    upper = UPPER_FIN.whole(0, 0.96, YELLOW).painted(BLUE, above("x", 0.76))
    stabiliser = STABILISER.whole(0, 1.6, YELLOW).painted(BLUE, above("x", 1.36))
    brace = [(0, 0.7, -4.74), (-0.95 * np.cos(STABILISER_CANT), 0.95 * np.sin(STABILISER_CANT), -4.5)]
    return join(
        upper.turned("z", np.pi / 2),
        LOWER_FIN.whole(0, 0.72, YELLOW).turned("z", -np.pi / 2),
        stabiliser.turned("z", STABILISER_CANT).mirrored(),
        tube(brace, 0.013, YELLOW),
        tube([(0, -0.7, -4.62), (0, -0.8, -4.76), (0, -0.8, -4.95)], 0.012, GUNMETAL),
    ).moved(y=BOOM_Y)


def _exhaust() -> Mesh:
    pipe = lathe([(0, 0.11), (0.3, 0.1), (0.3, 0.085), (0.22, 0.08), (0.22, 0)], GUNMETAL, 12)
    return pipe.painted(BLACK, between("x", 0.21, 0.23)).turned("y", np.pi / 2).moved(0, 1.2, -1.72)


def _skid() -> Mesh:
    rise = ((0, -0.95), (0, 1.1), (0, 1.25), (0.04, 1.42), (0.15, 1.58))
    runner = tube([(SKID_X, SKID_RADIUS + y, z) for y, z in rise], SKID_RADIUS, GUNMETAL, 8)
    legs = (
        tube([(0.42, 0.56, z), (0.72, 0.42, z), (0.9, 0.24, z), (SKID_X, 0.045, z)], 0.035, YELLOW, 8)
        for z in (0.85, -0.5)
    )
    return join(runner, *legs)
