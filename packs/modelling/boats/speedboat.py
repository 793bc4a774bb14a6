"""An open deep-V runabout. Its length runs from the stem to the back of the outboard."""

import numpy as np

from ..cars.finishes import TRIM
from ..geometry.lofting import both_sides, loft, oval, points, superellipse
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Floats, above, between, prism
from ..geometry.solids import block, pebble, tube
from ..materials import ALLOY, BLACK, TINTED_GLASS, WHITE, Material, paint
from .helm import instruments, rim
from .planing_hull import STATIONS, HullShape, deck, hull

RUB_RAIL = 0.03
SHAPE = HullShape(
    transom=-2.62,
    stem=3.3 - RUB_RAIL * 0.7,
    beam=2.6 - 2 * RUB_RAIL,
    draft=0.5,
    stern_freeboard=0.68,
    bow_freeboard=0.95,
    camber=0.16,
)
# High enough that ripples on the water's surface stay below it.
FLOOR = 0.28
HELM_X = -0.5
# Height, half-width, and the z of the front and of the back measured from the transom.
ENGINE = (
    (-0.5, 0.005, -0.36, -0.44),
    (-0.36, 0.02, -0.2, -0.44),
    (-0.3, 0.06, -0.12, -0.48),
    (-0.22, 0.03, -0.17, -0.44),
    (0.2, 0.07, -0.12, -0.46),
    (0.52, 0.12, -0.08, -0.52),
    (0.62, 0.21, -0.02, -0.62),
    (0.78, 0.245, 0.02, -0.68),
    (1.0, 0.235, 0.02, -0.66),
    (1.12, 0.19, -0.04, -0.61),
    (1.17, 0.11, -0.16, -0.52),
)

PAINT = paint(0x124A94)
TEAK = Material("teak", 0xA9743F, roughness=0.75)
UPHOLSTERY = Material("upholstery", 0xE6D6B5, roughness=0.7)
RED = Material("red", 0xD8352A)


def speedboat() -> list[Part]:
    """The boat and its outboard."""
    shell = hull(SHAPE, WHITE, [(0.16, WHITE), (0.24, RED), (0.3, WHITE), (0.86, PAINT), (1.0, WHITE)])
    rub_rail = tube(SHAPE.sheer(STATIONS), RUB_RAIL, BLACK, 4)
    half = join(_deck(), rub_rail, _bow_rail(), _seat().moved(x=HELM_X), _platform(), _cleats())
    body = join(shell, half.paired(), _cockpit(), _windscreen(), _bench())
    return [Part("body", body), _outboard(), *_helm(), *_console()]


def _cockpit_outline() -> Floats:
    """The rim of the cockpit, as points on the deck."""
    x, z = (oval(24, 7.0) * (1.0, 1.52) + (0, -0.68)).T
    return SHAPE.on_deck(x, z)


def _deck() -> Mesh:
    stripes = [between("x", *band) & above("z", 0) for band in ((0.05, 0.3), (0.35, 0.39))]
    return deck(SHAPE, WHITE).without(prism("xz", _cockpit_outline()[:, ::2])).painted(PAINT, *stripes)


def _cockpit() -> Mesh:
    edge = _cockpit_outline()
    foot = points(0.95 * edge[:, 0], FLOOR, edge[:, 2])
    seams = [between("x", x - 0.006, x + 0.006) for x in np.linspace(-0.75, 0.75, 11)]
    boards = points([[-0.97], [0.97]], FLOOR, [edge[:, 2].min(), edge[:, 2].max() - 0.1, edge[:, 2].max()])
    floor = loft(boards * [(1, 1, 1), (1, 1, 1), (0.7, 1, 1)], TEAK, closed=False).painted(BLACK, *seams)
    coaming = tube(np.vstack([edge, edge[:1]]), 0.045, UPHOLSTERY)
    return join(loft([edge, foot], WHITE), floor, coaming)


def _windscreen() -> Mesh:
    across, ahead = superellipse(np.linspace(0, np.pi / 2, 11), 2.8).T
    foot = SHAPE.on_deck(1.12 * across, -0.55 + 1.95 * ahead)
    height = 0.04 + 0.4 * np.sin(np.minimum(1.5 * ahead, 1) * np.pi / 2)
    top = foot + points(-0.3 * across * height, height, -1.05 * ahead * height)
    posts = join(*(tube([foot[n], top[n]], 0.014, ALLOY) for n in (4, 9))).paired()
    edges = [both_sides(foot), both_sides(top)]
    frame = join(tube(edges[0], 0.022, BLACK, 4), tube(edges[1], 0.022, ALLOY, 4), posts)
    return join(loft(edges, TINTED_GLASS, closed=False), frame)


def _backrest(width: float, height: float) -> Mesh:
    return pebble((width, height, 0.15), UPHOLSTERY, 5.0).turned("x", -0.2)


def _seat() -> Mesh:
    cushion = pebble((0.54, 0.36, 0.54), UPHOLSTERY, 5.0).moved(y=FLOOR + 0.18, z=-0.2)
    back = _backrest(0.54, 0.62).moved(y=FLOOR + 0.55, z=-0.5)
    return join(cushion, back).painted(PAINT, between("x", -0.08, 0.08))


def _bench() -> Mesh:
    cushion = pebble((0.92, 0.32, 0.62), UPHOLSTERY, 7.0).moved(y=FLOOR + 0.16, z=-1.75)
    back = _backrest(0.92, 0.46).moved(y=FLOOR + 0.46, z=-2.05)
    return join(cushion, back).painted(PAINT, between("x", -0.08, 0.08)).moved(x=0.45).paired()


def _console() -> list[Part]:
    """To starboard, as is usual."""
    pod = block((0.56, 0.2, 0.24), TRIM, 0.035).moved(y=-0.02, z=0.12)
    return [part.moved(HELM_X, 1.08, 0.66) for part in instruments(pod, (0.125, -0.125, 0), 0.053, 0.4)]


def _helm() -> list[Part]:
    """The wheel, under a node that carries its rake so that it turns about its own Z."""
    u, v = oval(12).T
    ring = points(0.17 * u, 0.17 * v, 0)
    spokes = [tube([(0, 0, 0.03), ring[n]], 0.011, ALLOY) for n in (0, 6, 9)]
    boss = tube([(0, 0, 0.015), (0, 0, 0.3)], 0.032, BLACK, 12)
    wheel = join(rim(0.17, BLACK), boss, *spokes)
    parts = [Part("helm_column", join(), tilt=0.4), Part("helm", wheel, parent="helm_column")]
    return [part.moved(HELM_X, 0.98, 0.36) for part in parts]


def _bow_rail() -> Mesh:
    x, _, z = SHAPE.sheer(np.linspace(0.7, 0.96, 7)).T
    feet = SHAPE.on_deck(x - 0.12, z)
    rail = feet + points(0, [0, 0.13, 0.16, 0.16, 0.16, 0.13, 0], 0)
    return join(tube(rail, 0.016, ALLOY, 4), *(tube([feet[n], rail[n]], 0.011, ALLOY) for n in (2, 4)))


def _cleats() -> Mesh:
    horn = tube([(0, 0.04, -0.1), (0, 0.015, 0), (0, 0.04, 0.1)], 0.016, ALLOY)
    return horn.moved(*SHAPE.on_deck(1.03, -2.38))


def _platform() -> Mesh:
    step = pebble((0.7, 0.09, 0.72), WHITE, 6.0).painted(TEAK, above("y", 0.038))
    return step.moved(0.72, 0.26, SHAPE.transom - 0.16)


def _outboard() -> Part:
    u, v = oval(16, 3.0).T
    rings = [points(width * u, y, back + (front - back) * (v + 1) / 2) for y, width, front, back in ENGINE]
    engine = loft(rings, BLACK, capped=True).painted(ALLOY, between("y", 0.86, 0.95))
    engine = engine.painted(RED, between("y", 0.81, 0.84))
    plate = pebble((0.26, 0.025, 0.48), BLACK, 3.0).moved(y=-0.12, z=-0.42)
    bracket = pebble((0.26, 0.4, 0.24), BLACK, 5.0).moved(y=0.42, z=-0.04)
    blade = pebble((0.11, 0.17, 0.015), ALLOY).turned("y", 0.5).moved(y=0.08)
    screw = join(*(blade.turned("z", n * 2 * np.pi / 3) for n in range(3))).moved(y=-0.3, z=-0.51)
    mesh = join(engine, plate, bracket, screw).moved(z=SHAPE.transom)
    return Part("outboard", mesh, (0.0, 0.5, SHAPE.transom - 0.08))
