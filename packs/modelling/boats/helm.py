"""What the helmsman sits at: the wheel and the console."""

import numpy as np

from ..cars.finishes import DIAL, TRIM
from ..geometry.facets import bars, box, facets, solid
from ..geometry.lofting import oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import lathe, pebble, tube
from .finishes import GREEN, RADAR, RED, SOOT, STEEL, WOOD, YELLOW
from .seating import Point

# From the hip: high enough to clear the knees and to show at the foot of the view.
HUB = (0.0, 0.28, 0.62)
# The instrument panel rises from the desk at this angle, towards square with the line of sight.
PANEL_SLOPE = 0.7


def wheel(hip: Point, radius: float = 0.17) -> Part:
    """The node `helm`. A yellow mark on the king spoke shows how far it has turned."""
    u, v = oval(24).T
    ring = points(radius * v, radius * u, 0)
    rim = tube(np.vstack([ring, ring[:1]]), 0.014, WOOD)
    mark = tube(ring[[-1, 0, 1]], 0.017, YELLOW)
    boss = pebble((0.07, 0.07, 0.05), STEEL)
    x, y, z = np.add(hip, HUB).tolist()
    return Part("helm", join(rim, mark, boss, bars((0, 0, 0), ring[::4], 0.008, STEEL))).moved(x, y, z)


def console(hip: Point, floor: float, half_width: float, reach: float) -> Mesh:
    """A desk with screens, dials and levers, that ends `reach` ahead of the hip."""
    x = [-half_width, half_width, half_width, -half_width]
    desk = box((-half_width, half_width), (0.02, 0.08), (0.7, reach), TRIM)
    base = box((-half_width, half_width), (floor - hip[1], 0.02), (0.98, reach), TRIM)
    hood = solid(points(x, 0.08, [reach, reach, 0.8, 0.8]), points(x, 0.265, [1.06, 1.06, 1.02, 1.02]), TRIM)
    shaft = bars(HUB, (0, 0.07, 0.8), 0.025, SOOT)
    levers = [
        join(
            bars((at, 0.08, 0.74), (at, 0.24, 0.78), 0.008, STEEL),
            pebble((0.04,) * 3, knob).moved(at, 0.25, 0.78),
        )
        for at, knob in ((-0.3, RED), (-0.36, GREEN))
    ]
    panel = _instruments(half_width).turned("x", np.pi / 2 - PANEL_SLOPE).moved(y=0.176, z=0.905)
    return join(desk, base, hood, shaft, panel, *levers).moved(*hip)


def dial(radius: float) -> Mesh:
    """A round instrument that faces aft."""
    u, v = oval(14).T
    bezel = lathe([(0, 1.18 * radius), (0.008, 1.1 * radius), (0.003, radius)], STEEL, 14).turned(
        "y", np.pi / 2
    )
    needle = bars((0, 0, -0.006), (0.5 * radius, 0.7 * radius, -0.006), 0.003, RED)
    return join(facets(points(radius * v, radius * u, -0.003), DIAL), bezel, needle)


def _instruments(half_width: float) -> Mesh:
    """The panel's dials and radar screens, upright about the origin."""
    screens = []
    for x in np.arange(0.45, half_width - 0.18, 0.44):
        glass = box((-0.18, 0.18), (-0.11, 0.11), (-0.004, 0), RADAR)
        u, v = oval(12).T
        ring = points(0.085 * u, 0.085 * v, -0.005)
        trace = bars(np.vstack([np.roll(ring, 1, axis=0), (0, 0, -0.005)]), [*ring, ring[2]], 0.002, DIAL)
        screens.append(join(glass, trace).moved(x=x))
    return join(dial(0.055).moved(x=0.12, y=0.04), *screens).paired()
