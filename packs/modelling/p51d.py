"""The North American P-51D Mustang, standing level on its main wheels over the origin."""

import numpy as np
from numpy.typing import ArrayLike

from .geometry.lofting import faired, loft, oval, points, superellipse
from .geometry.mesh import Mesh, Part, join
from .geometry.regions import Region, above, below, between, prism
from .geometry.solids import lathe, tube
from .materials import BLACK, RUBBER, TINTED_GLASS, WHITE, Material, paint
from .wings import Rib, Wing

METAL = paint(0xC4C9CF, roughness=0.36, metallic=0.5)
RED = Material("red", 0xC0181E, roughness=0.4)
YELLOW = Material("yellow", 0xF2BC1B)
OLIVE = Material("olive", 0x4A4D2C, roughness=0.85)
BLUE = Material("insignia_blue", 0x182A58)

THRUST_LINE = 1.9
NOSE = 3.3
TAIL = NOSE - 9.83
HALF_SPAN = 11.28 / 2
PROPELLER_Z = 2.8
PROPELLER_RADIUS = 1.7
RUDDER_HINGE = -5.92

# z, half-width, y of the underside, y of the top.
FUSELAGE = (
    (RUDDER_HINGE, 0.045, 1.74, 2.2),
    (-5.0, 0.16, 1.57, 2.25),
    (-3.6, 0.31, 1.33, 2.33),
    (-2.0, 0.42, 1.16, 2.39),
    (-0.5, 0.45, 1.1, 2.39),
    (0.8, 0.44, 1.13, 2.37),
    (1.8, 0.41, 1.26, 2.33),
    (2.35, 0.37, 1.4, 2.28),
    (2.66, 0.335, 1.54, 2.235),
)
SCOOP = (
    (-3.9, 0.14, 1.36, 1.6),
    (-3.1, 0.28, 1.02, 1.55),
    (-2.2, 0.37, 0.77, 1.45),
    (-1.5, 0.36, 0.73, 1.2),
    (-0.85, 0.29, 0.8, 1.07),
)
CANOPY = (
    (-2.3, 0.02, 2.3, 2.39),
    (-1.9, 0.2, 2.1, 2.59),
    (-1.3, 0.32, 1.9, 2.79),
    (-0.8, 0.34, 1.85, 2.85),
    (-0.3, 0.32, 1.9, 2.78),
    (0.22, 0.18, 2.2, 2.39),
)
# Radius, half-chord, half-thickness and pitch.
BLADE = (
    (0.2, 0.07, 0.05, 1.0),
    (0.5, 0.12, 0.035, 0.8),
    (1.0, 0.145, 0.02, 0.55),
    (1.5, 0.12, 0.012, 0.4),
    (PROPELLER_RADIUS, 0.04, 0.005, 0.35),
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


def p51d() -> list[Part]:
    """The airframe and its moving parts."""
    half = join(_fuselage(), _scoop(), _fixed_wing(), TAILPLANE.fixed(0, 2.01, RED), _exhausts())
    airframe = join(half.paired(), _fin(), _spinner(), _cockpit())
    flap = Part("flap_left", _with_stripes(WING.moving(*FLAP, WHITE)), WING.hinge(*FLAP))
    aileron = Part("aileron_left", WING.moving(*AILERON, METAL), WING.hinge(*AILERON))
    return [
        Part("body", airframe),
        Part("propeller", _blades(), (0.0, THRUST_LINE, PROPELLER_Z)),
        Part("gear", join(_main_leg().paired(), _tail_leg())),
        flap,
        flap.mirrored("flap_right"),
        aileron,
        aileron.mirrored("aileron_right"),
        Part("elevator", TAILPLANE.moving(0.08, 2.01, RED).paired(), TAILPLANE.hinge(0, 0)),
        Part("rudder", FIN.moving(1.72, 3.7, RED).turned("z", np.pi / 2), (0.0, 2.7, RUDDER_HINGE)),
    ]


def _pod(table: ArrayLike, material: Material, stations: int, squareness: float, sides: int) -> Mesh:
    """A streamlined body through rows of (z, half-width, bottom, top)."""
    rows = np.asarray(table)
    z = np.linspace(rows[0, 0], rows[-1, 0], stations)
    width, bottom, top = faired(rows, z)[..., None]
    u, v = oval(sides, squareness).T
    return loft(points(width * u, bottom + (top - bottom) * (v + 1) / 2, z[:, None]), material, capped=True)


def _fuselage() -> Mesh:
    skin = _pod(FUSELAGE, METAL, 17, 2.4, sides=24).left_half()
    anti_glare = between("z", 0.0, 2.1) & above("y", 2.0) & below("x", 0.26)
    cockpit = prism("xz", oval(8, 3.0) * (0.26, 0.95) + (0, -0.9)) & above("y", 2.0)
    chin_intake = above("z", 2.5) & below("y", 1.56) & below("x", 0.17)
    skin = skin.painted(RED, above("z", 2.1), below("z", -4.55)).painted(OLIVE, anti_glare)
    return _with_star(skin.painted(BLACK, cockpit, chin_intake), "zy", (-2.95, 1.85), 0.33, above("x", 0))


def _scoop() -> Mesh:
    return _pod(SCOOP, METAL, 8, 3.0, sides=16).left_half().painted(BLACK, above("z", SCOOP[-1][0] - 0.02))


def _fixed_wing() -> Mesh:
    inboard = _with_stripes(WING.fixed(*FLAP, WHITE))
    upper_side = prism("xy", [(0, WING.height(0)), (HALF_SPAN, WING.height(HALF_SPAN)), (0, 5)])
    outboard = _with_star(WING.fixed(*AILERON, METAL), "xz", (4.15, -0.17), 0.47, upper_side)
    guns = [
        tube([(0, 0, 0.5), (0, 0, 0.7)], 0.022, BLACK, 4).moved(x, WING.height(x)) for x in (2.0, 2.2, 2.4)
    ]
    root, tip = WING.whole(0, FLAP[0], METAL), WING.whole(AILERON[1], HALF_SPAN, RED)
    return join(root, inboard, outboard, tip, *guns)


def _with_stripes(panel: Mesh) -> Mesh:
    """Two black bands, which make five stripes of a white panel as long as the flap."""
    edges = np.linspace(*FLAP, 6)
    return panel.painted(BLACK, between("x", edges[1], edges[2]), between("x", edges[3], edges[4]))


def _with_star(skin: Mesh, axes: str, centre: tuple[float, float], radius: float, side: Region) -> Mesh:
    """The star and bars, with the bars along the first of `axes`."""

    def shape(outline: ArrayLike) -> Region:
        return prism(axes, np.asarray(outline) * radius + centre) & side

    square = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    tips = superellipse(np.pi / 2 + np.arange(5) * 2 * np.pi / 5) * 0.92
    # Three triangles, each across two tips and the notch that faces them, cover a pentagram.
    notches = -0.382 * tips
    star = [(WHITE, shape([tips[n - 1], tips[n + 1], notches[n]])) for n in range(3)]
    bars = [(WHITE, shape(square * (1.78, 0.24))), (BLUE, shape(square * (1.9, 0.36)))]
    return skin.marked(*star, (BLUE, shape(oval(18))), *bars)


def _fin() -> Mesh:
    dorsal = DORSAL_FILLET.whole(2.2, 2.8, METAL).painted(RED, below("z", -4.55))
    mast = tube([(0, 2.3, -2.75), (0, 2.85, -2.85)], 0.015, BLACK)
    return join(join(FIN.fixed(1.9, 3.7, RED), dorsal).turned("z", np.pi / 2), mast)


def _exhausts() -> Mesh:
    stack = tube([(0.33, 2.03, 0.08), (0.44, 2.03, 0.0), (0.47, 2.03, -0.09)], 0.04, BLACK, 4)
    return join(*(stack.moved(x=-0.03 * (z - 1.15), z=z) for z in np.linspace(1.15, 2.0, 6)))


def _spinner() -> Mesh:
    base = FUSELAGE[-1][0]
    along = 1 - np.linspace(1, 0, 6) ** 1.5
    profile = np.column_stack([base + along * (NOSE - base), 0.335 * (1 - along**2) ** 0.7])
    return lathe(profile, RED).turned("y", -np.pi / 2).moved(y=THRUST_LINE)


def _cockpit() -> Mesh:
    bubble = _pod(CANOPY, TINTED_GLASS, 13, 2.0, sides=20).without(below("y", 2.27))
    bubble = bubble.painted(METAL, between("z", -0.36, -0.3), below("y", 2.35), below("z", -2.1))
    armour = loft(points([[-0.16, 0.16], [-0.09, 0.09]], [[2.3], [2.68]], -1.12), BLACK, closed=False)
    return join(bubble, armour)


def _blades() -> Mesh:
    radii = np.array([0.2, 0.55, 1.0, 1.35, PROPELLER_RADIUS - 0.13, 1.66, PROPELLER_RADIUS])
    chord, thickness, pitch = faired(BLADE, radii)[..., None]
    u, v = oval(6).T
    section = (chord * u + 1j * thickness * v) * np.exp(-1j * pitch)
    blade = loft(points(section.real, radii[:, None], section.imag), BLACK, capped=True)
    blade = blade.painted(YELLOW, above("y", PROPELLER_RADIUS - 0.13))
    return join(*(blade.turned("z", n * np.pi / 2) for n in range(4))).moved(y=THRUST_LINE, z=PROPELLER_Z)


def _wheel(radius: float, sides: int) -> Mesh:
    side = np.array([(0.26, 0.5), (0.32, 0.8), (0.15, 1.0)]) * radius
    tyre = lathe(np.vstack([side * (-1, 1), side[::-1]]), RUBBER, sides)
    return join(tyre, lathe([side[0], (0.3 * radius, 0)], METAL, sides).paired())


def _main_leg() -> Mesh:
    radius, x, z = 0.343, 1.805, 0.58
    strut = tube([(x + 0.16, 1.42, z - 0.2), (x + 0.16, radius, z)], 0.05, METAL, 8)
    axle = tube([(x, radius, z), (x + 0.2, radius, z)], 0.04, METAL)
    door = loft(points(x + 0.22, [[1.4], [0.5]], [[z - 0.45, z], [z - 0.15, z + 0.1]]), METAL, closed=False)
    return join(_wheel(radius, 16).moved(x, radius, z), strut, axle, door)


def _tail_leg() -> Mesh:
    fork = tube([(0.03, 1.6, -4.45), (0.07, 1.17, -4.72)], 0.025, METAL).paired()
    return join(_wheel(0.16, 8).moved(y=1.17, z=-4.72), fork)
