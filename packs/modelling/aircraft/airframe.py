"""The Mustang's airframe, which the single and the twin share. It is drawn level, about the wing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import below
from ..geometry.solids import tube
from ..materials import Material
from .cockpit import cockpit, with_opening
from .finishes import BLACK
from .undercarriage import MAIN_WHEELS_Z, undercarriage
from .wings import Rib, Wing

THRUST_LINE = 1.9
NOSE = 3.3
TAIL = NOSE - 9.83
HALF_SPAN = 11.28 / 2
RUDDER_HINGE = -5.92
# Where the tail's colour begins.
TAIL_BAND = -4.55

# Up to the cowling, which each type finishes in its own way.
FUSELAGE = (
    (RUDDER_HINGE, 0.045, 1.74, 2.2),
    (-5.0, 0.16, 1.57, 2.25),
    (-3.6, 0.31, 1.33, 2.33),
    (-2.0, 0.42, 1.16, 2.39),
    (-0.5, 0.45, 1.1, 2.39),
    (0.8, 0.44, 1.13, 2.37),
    (1.8, 0.41, 1.26, 2.33),
)
WING = Wing(
    (
        Rib(0.0, 1.12, -1.36, -1.92, 0.4),
        Rib(0.45, 1.0, -1.32, -1.85, 0.38),
        Rib(1.4, 0.66, -1.2, -1.69, 0.33),
        Rib(5.3, 0.4, -0.7, -0.98, 0.16),
        Rib(5.5, 0.34, -0.68, -0.93, 0.13),
        Rib(5.6, 0.22, -0.66, -0.85, 0.08),
        Rib(HALF_SPAN, 0.02, -0.6, -0.68, 0.02),
    ),
    root_height=1.29,
    dihedral=float(np.radians(5)),
)
TAILPLANE = Wing(
    (
        Rib(0.0, -4.68, -5.52, -5.98, 0.13),
        Rib(1.8, -5.06, -5.52, -5.82, 0.08),
        Rib(1.95, -5.14, -5.52, -5.77, 0.05),
        Rib(2.01, -5.3, -5.52, -5.64, 0.02),
    ),
    root_height=2.16,
)
# Drawn as a wing whose span is height above the ground, then stood upright.
FIN = Wing(
    (
        Rib(1.72, -5.6, RUDDER_HINGE, -6.15, 0.08),
        Rib(1.85, -5.3, RUDDER_HINGE, -6.42, 0.11),
        Rib(2.15, -5.0, RUDDER_HINGE, TAIL, 0.14),
        Rib(2.6, -5.08, RUDDER_HINGE, -6.46, 0.13),
        Rib(3.52, -5.5, RUDDER_HINGE, -6.27, 0.08),
        Rib(3.65, -5.6, RUDDER_HINGE, -6.18, 0.05),
        Rib(3.7, -5.74, RUDDER_HINGE, -6.08, 0.02),
    )
)
DORSAL_FILLET = Wing(
    (Rib(2.2, -3.0, -5.5, -5.7, 0.12), Rib(2.58, -4.7, -5.5, -5.7, 0.07), Rib(2.8, -5.17, -5.5, -5.7, 0.03))
)
FLAP, AILERON = (0.45, 3.1), (3.1, 5.3)


class Livery(NamedTuple):
    """The colours, and what is painted on the left wing's inner and outer panels."""

    skin: Material
    tips: Material
    inboard: Callable[[Mesh], Mesh]
    outboard: Callable[[Mesh], Mesh]


def aeroplane(left_half: Mesh, livery: Livery, propellers: list[Part]) -> list[Part]:
    """A fuselage and its engines given wings, tail, cockpit and gear, the main wheels on the origin."""
    half = join(with_opening(left_half), _fixed_wing(livery), TAILPLANE.fixed(0, 2.01, livery.tips))
    fittings, cockpit_parts = cockpit(livery.skin)
    parts = [
        Part("body", join(half.paired(), _fin(livery), fittings)),
        *undercarriage(),
        *_control_surfaces(livery),
        *cockpit_parts,
        *propellers,
    ]
    return [part.moved(z=-MAIN_WHEELS_Z) for part in parts]


def _control_surfaces(livery: Livery) -> list[Part]:
    flap = Part("flap_left", livery.inboard(WING.moving(*FLAP, livery.skin)), WING.hinge(*FLAP))
    aileron = Part("aileron_left", WING.moving(*AILERON, livery.skin), WING.hinge(*AILERON))
    return [
        flap,
        flap.mirrored("flap_right"),
        aileron,
        aileron.mirrored("aileron_right"),
        Part("elevator", TAILPLANE.moving(0.08, 2.01, livery.tips).paired(), TAILPLANE.hinge(0, 0)),
        Part("rudder", FIN.moving(1.72, 3.7, livery.tips).turned("z", np.pi / 2), (0.0, 2.7, RUDDER_HINGE)),
    ]


def _fixed_wing(livery: Livery) -> Mesh:
    return join(
        WING.whole(0, FLAP[0], livery.skin),
        livery.inboard(WING.fixed(*FLAP, livery.skin)),
        livery.outboard(WING.fixed(*AILERON, livery.skin)),
        WING.whole(AILERON[1], HALF_SPAN, livery.tips),
    )


def _fin(livery: Livery) -> Mesh:
    dorsal = DORSAL_FILLET.whole(2.2, 2.8, livery.skin).painted(livery.tips, below("z", TAIL_BAND))
    mast = tube([(0, 2.3, -2.75), (0, 2.85, -2.85)], 0.015, BLACK)
    return join(join(FIN.fixed(1.9, 3.7, livery.tips), dorsal).turned("z", np.pi / 2), mast)
