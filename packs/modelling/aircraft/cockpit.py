"""The Mustang's cockpit and bubble canopy."""

import numpy as np

from ..geometry.lining import lining
from ..geometry.lofting import loft, points, superellipse
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, between, prism
from ..geometry.solids import block, tube
from ..materials import Material
from .finishes import BLACK, FASCIA, GLASS_OUTSIDE, GUNMETAL, RED, cockpit_lining
from .furniture import pedals, seat, stick, windows
from .panel import panel
from .pods import Pod

INTERIOR_GREEN = cockpit_lining(0x56653A)

# High enough for the eye to see seven degrees down over the nose.
HIP = (0.0, 1.98, -0.9)
PANEL = (0.0, 2.425, -0.23)
PANEL_TILT = 0.3
# The tub: its half-width, the y of its floor and sill, and the z of its back, the coaming and the firewall.
WALL, FLOOR, SILL = 0.28, 1.64, 2.3
BACK, COAMING, FIREWALL = -1.16, -0.2, 0.2
WINDSCREEN_ARCH = -0.36

CANOPY = Pod(
    (
        (-2.3, 0.02, 2.3, 2.39),
        (-1.9, 0.2, 2.1, 2.59),
        (-1.3, 0.32, 1.9, 2.81),
        (-0.8, 0.34, 1.85, 2.88),
        (-0.3, 0.32, 1.9, 2.8),
        (0.22, 0.18, 2.2, 2.39),
    )
)


def with_opening(fuselage: Mesh) -> Mesh:
    """The left half of a fuselage, open over the tub and dark under the rest of the canopy."""
    top = above("y", 2.0)
    deck = prism("xz", [(0, -2.15), (0.18, -1.9), (0.3, -1.3), (0.31, -0.3), (0.15, 0.2), (0, 0.2)])
    return fuselage.without(top & below("x", WALL) & between("z", BACK, COAMING)).painted(FASCIA, top & deck)


def cockpit(skin: Material) -> tuple[Mesh, list[Part]]:
    """What belongs to the body, and the nodes of the glass, the stick and the instruments."""
    bubble = CANOPY.skin(GLASS_OUTSIDE, 17, sides=24).without(below("y", 2.22))
    bubble = bubble.painted(skin, below("y", 2.35), below("z", -2.1))
    skirt = bubble.only(skin)
    fittings = join(
        skirt,
        lining(skirt, 0.004, INTERIOR_GREEN),
        _frames(),
        _tub(),
        _coaming(),
        _consoles(),
        _armour(),
        seat(HIP),
        pedals(HIP, FLOOR),
    )
    return fittings, [windows(bubble.only(GLASS_OUTSIDE)), stick(HIP, FLOOR), *panel(PANEL, PANEL_TILT)]


def _frames() -> Mesh:
    arch = tube(CANOPY.at(WINDSCREEN_ARCH, np.linspace(-0.1, np.pi + 0.1, 29)), 0.006, GUNMETAL, 5)
    post = tube(CANOPY.at(np.linspace(WINDSCREEN_ARCH, 0.22, 7), 0.85), 0.004, GUNMETAL)
    return join(arch, post.paired())


def _tub() -> Mesh:
    # The footwell is lower than the sill, to stay inside the narrowing cowling.
    x = WALL * np.array([1, 1, 1, -1, -1, -1])
    z = [BACK, COAMING, FIREWALL, FIREWALL, COAMING, BACK]
    rim = SILL - np.array([0, 0, 0.06, 0.06, 0, 0])
    rows = [points(0, FLOOR, z), points(x, FLOOR, z), points(x, rim, z)]
    rail = tube([(WALL, SILL, BACK), (WALL, SILL, COAMING)], 0.014, FASCIA)
    rib = block((0.024, SILL - FLOOR, 0.024), INTERIOR_GREEN, 0.004).moved(WALL, (SILL + FLOOR) / 2)
    return join(loft(rows, INTERIOR_GREEN), join(rail, rib.moved(z=-0.45), rib.moved(z=-0.85)).paired())


def _coaming() -> Mesh:
    """A hood that runs from round the panel down to the foot of the windscreen."""
    u, v = superellipse(np.linspace(0, np.pi, 17), 3.6).T
    # Half-width, top and z. The first arch is only a line, and closes the bulkhead behind the panel.
    arches = ((0.275, 2.26, -0.17), (0.275, 2.565, -0.17), (0.27, 2.572, -0.24), (0.24, 2.55, -0.1))
    rows = [points(width * u, 2.26 + (top - 2.26) * v, z) for width, top, z in (*arches, (0.12, 2.39, 0.16))]
    return loft(rows, FASCIA, closed=False)


def _consoles() -> Mesh:
    shelf = block((0.06, 0.14, 0.5), FASCIA, 0.01).moved(WALL - 0.03, 2.05, -0.5)
    throttle = tube([(0.25, 2.1, -0.5), (0.245, 2.2, -0.46)], 0.006, GUNMETAL)
    return join(shelf.paired(), throttle, block((0.05, 0.03, 0.03), RED, 0.01).moved(0.235, 2.21, -0.46))


def _armour() -> Mesh:
    half_widths = np.array([[WALL], [0.19], [0.12], [0.07]])
    plate = points(half_widths * (-1, 1), [[SILL], [2.4], [2.7], [2.76]], BACK)
    headrest = block((0.16, 0.16, 0.06), BLACK, 0.025).moved(0, 2.64, BACK + 0.03)
    return join(loft(plate, INTERIOR_GREEN, closed=False), headrest)
