"""An aerobatic single in the manner of the Extra 300: a sunburst above, and chequers below."""

import numpy as np

from ..geometry.lofting import loft, oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Region, above, below, between, prism
from ..geometry.solids import block, tube
from ..materials import paint
from .cockpit import cockpit, with_opening
from .finishes import BLACK, ENAMEL, GUNMETAL, STEEL, WHITE, YELLOW
from .pods import Pod
from .propellers import propeller, spinner
from .undercarriage import wheel
from .wings import Rib, Wing

SCARLET = paint(0xE02A1B, roughness=0.3)
NAVY = ENAMEL.tinted(0x141C38)

# From where the Mustang has its cockpit to where this aeroplane does.
COCKPIT_SHIFT = np.array([0.0, -0.65, -0.5])
HUB = (0.0, 1.38, 1.5)
PROPELLER_RADIUS = 1.0
NOSE = 1.85
TAIL = NOSE - 6.9
HALF_SPAN = 7.5 / 2
# Each hinge is square to the fuselage, so that its surface turns about one axis.
AILERON_HINGE, ELEVATOR_HINGE, RUDDER_HINGE = -1.12, -4.22, -4.52
AILERON = (1.25, HALF_SPAN)
# The wing stops between the skin and the cockpit's wall.
WING_ROOT = 0.29
GUN_X, RAIL_X = 1.35, 2.2
# Large enough to be told apart from a few hundred metres.
CHEQUER = 0.625

FUSELAGE = Pod(
    (
        (RUDDER_HINGE, 0.035, 1.17, 1.56),
        (-3.6, 0.18, 1.03, 1.64),
        (-2.6, 0.33, 0.88, 1.72),
        (-1.6, 0.42, 0.78, 1.74),
        (-0.4, 0.43, 0.77, 1.74),
        (0.5, 0.43, 0.85, 1.7),
        (1.1, 0.41, 0.98, 1.64),
        (1.3, 0.36, 1.08, 1.6),
        (1.4, 0.17, 1.22, 1.54),
        (1.41, 0.0, 1.38, 1.38),
    ),
    squareness=2.6,
    blunt=True,
)
WING = Wing(
    (Rib(0.0, 0.15, AILERON_HINGE, -1.7, 0.28), Rib(HALF_SPAN, -0.35, AILERON_HINGE, -1.35, 0.12)),
    root_height=1.1,
)
TAILPLANE = Wing(
    (Rib(0.0, -3.55, ELEVATOR_HINGE, -4.62, 0.1), Rib(1.4, -3.95, ELEVATOR_HINGE, -4.55, 0.05)),
    root_height=1.5,
)
# Drawn as a wing whose span is height above the ground, then stood upright.
FIN = Wing(
    (
        Rib(1.17, -4.2, RUDDER_HINGE, -4.75, 0.06),
        Rib(1.3, -3.9, RUDDER_HINGE, TAIL, 0.08),
        Rib(1.58, -3.55, RUDDER_HINGE, -5.01, 0.1),
        Rib(2.5, -4.22, RUDDER_HINGE, -4.84, 0.06),
        Rib(2.56, -4.32, RUDDER_HINGE, -4.78, 0.03),
    )
)
SPAT = Pod(
    (
        (-0.62, 0.01, 0.24, 0.3),
        (-0.3, 0.09, 0.13, 0.41),
        (0.0, 0.125, 0.1, 0.46),
        (0.24, 0.1, 0.12, 0.39),
        (0.4, 0.0, 0.23, 0.23),
    ),
    squareness=2.4,
    blunt=True,
)


def stunt_plane() -> list[Part]:
    """The airframe and its moving parts, standing level on the main wheels."""
    fittings, cockpit_parts = cockpit(SCARLET)
    half = join(_fuselage(), _fixed_wing(), _tailplane(), _main_leg(), _weapons(), _exhaust())
    fin = _upright(FIN.fixed(1.5, 2.56, SCARLET))
    return [
        Part("body", join(half.paired(), fin, _tail_leg(), fittings.moved(*COCKPIT_SHIFT))),
        *_control_surfaces(),
        *(part.moved(*COCKPIT_SHIFT) for part in cockpit_parts),
        *propeller(
            "propeller", HUB, PROPELLER_RADIUS, 3, spinner(0.17, -0.1, NOSE - HUB[2], YELLOW), streaks=False
        ),
    ]


def _fuselage() -> Mesh:
    skin = FUSELAGE.skin(SCARLET, 24, sides=24).left_half()
    skin = with_opening(skin.moved(*-COCKPIT_SHIFT)).moved(*COCKPIT_SHIFT)
    return skin.marked(
        (BLACK, above("z", 1.2) & prism("xy", oval(10, 3.0) * (0.07, 0.06) + (0.26, 1.38))),
        (NAVY, prism("zy", [(2, 1.16), (2, 0), (TAIL, 0), (TAIL, 1.3)])),
        (WHITE, prism("zy", [(1.1, 1.3), (-1.2, 1.48), (TAIL, 1.46), (TAIL, 1.36)])),
        (YELLOW, prism("zy", [(2, 1.16), (2, 1.21), (TAIL, 1.34), (TAIL, 1.3)])),
    )


def _fixed_wing() -> Mesh:
    panels = join(WING.fixed(WING_ROOT, HALF_SPAN, SCARLET), WING.moving(WING_ROOT, AILERON[0], SCARLET))
    return _with_wing_livery(panels)


def _with_wing_livery(panel: Mesh) -> Mesh:
    underside = below("y", WING.root_height)
    chequers = [
        (NAVY, underside & _square(column, row))
        for column in range(6)
        for row in range(3)
        if (column + row) % 2
    ]
    rays = [
        (WHITE, prism("xz", [(0.2, 0.2), (inner, -2.0), (outer, -2.0)]))
        for inner, outer in ((0.75, 1.25), (2.0, 2.9), (4.4, 7.2))
    ]
    return panel.marked(*chequers, (WHITE, underside), (YELLOW, above("x", HALF_SPAN - 0.25)), *rays)


def _square(column: int, row: int) -> Region:
    x, z = column * CHEQUER, WING.ribs[0].leading - row * CHEQUER
    return between("x", x, x + CHEQUER) & between("z", z - CHEQUER, z)


def _tailplane() -> Mesh:
    return _with_tailplane_livery(TAILPLANE.fixed(0, 1.4, SCARLET))


def _with_tailplane_livery(panel: Mesh) -> Mesh:
    underside, band = below("y", TAILPLANE.root_height), between("x", 0.55, 0.95)
    return panel.marked((WHITE, band), (NAVY, underside), (YELLOW, above("x", 1.22)))


def _upright(fin: Mesh) -> Mesh:
    """A panel of the fin, stood up and painted."""
    flash = prism("zy", [(-3.6, 1.62), (-5.2, 1.95), (-5.2, 2.35)])
    return fin.turned("z", np.pi / 2).marked((YELLOW, above("y", 2.38)), (WHITE, flash))


def _control_surfaces() -> list[Part]:
    aileron = Part("aileron_left", _with_wing_livery(WING.moving(*AILERON, SCARLET)), WING.hinge(*AILERON))
    elevator = _with_tailplane_livery(TAILPLANE.moving(0.1, 1.4, SCARLET))
    return [
        aileron,
        aileron.mirrored("aileron_right"),
        Part("elevator", elevator.paired(), TAILPLANE.hinge(0, 0)),
        Part("rudder", _upright(FIN.moving(1.17, 2.56, SCARLET)), (0.0, 1.85, RUDDER_HINGE)),
    ]


def _main_leg() -> Mesh:
    """A leaf spring down to a wheel in its spat."""
    radius, x = 0.19, 0.9
    u, v = oval(8).T
    # The x and y of each section of the leaf, and its half-chord.
    sections = ((0.2, 0.9, 0.13), (0.48, 0.76, 0.11), (0.7, 0.54, 0.085), (x - 0.06, 0.3, 0.06))
    leaf = loft([points(out + 0.016 * v, y + 0.016 * v, chord * u) for out, y, chord in sections], WHITE)
    spat = SPAT.skin(SCARLET, 10, sides=12).painted(WHITE, between("y", 0.24, 0.29))
    return join(leaf, join(spat, wheel(radius).moved(y=radius)).moved(x))


def _tail_leg() -> Mesh:
    spring = tube([(0, 1.15, -4.05), (0, 1.08, -4.35), (0, 1.06, -4.52)], 0.018, STEEL)
    fork = tube([(0.01, 1.07, -4.5), (0.035, 0.96, -4.58)], 0.012, STEEL, 4)
    return join(spring, fork.paired(), wheel(0.08).moved(y=0.96, z=-4.58))


def _weapons() -> Mesh:
    fairing = tube([(0, 0, -0.75), (0, 0, -0.02)], 0.045, GUNMETAL, 8)
    barrel = tube([(0, 0, -0.02), (0, 0, 0.35)], 0.018, BLACK)
    pylon = block((0.03, 0.12, 0.5), GUNMETAL, 0.008).moved(RAIL_X, 0.99, -0.65)
    rail = block((0.06, 0.04, 1.0), STEEL, 0.01).moved(RAIL_X, 0.92, -0.6)
    return join(join(fairing, barrel).moved(GUN_X, 0.98), pylon, rail)


def _exhaust() -> Mesh:
    return tube([(0.16, 0.92, 0.6), (0.17, 0.8, 0.45), (0.17, 0.76, 0.28)], 0.032, STEEL)
