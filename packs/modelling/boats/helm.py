"""What the helmsman sits at: the wheel and the console."""

import numpy as np

from ..cars.finishes import TRIM
from ..geometry.facets import bars, box, solid
from ..geometry.lofting import oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, between
from ..geometry.solids import lathe, pebble, tube
from ..instruments.dials import TACHOMETER, Dial, compass, gauge, on_panel
from ..materials import Material
from .finishes import RADAR, RED, SOOT, STEEL, SWEEP, WOOD, YELLOW
from .seating import Point

# From the hip: high enough to clear the knees and to show at the foot of the view.
HUB = (0.0, 0.28, 0.62)
# The instrument panel rises from the desk at this angle, towards square with the line of sight.
PANEL_SLOPE = 0.7
LOG = Dial("speed", "KN", ("0", "10", "20", "30", "40"), (-135, 135), 5)


def wheel(hip: Point, radius: float = 0.17) -> Part:
    """The node `helm`. A yellow mark on the king spoke shows how far it has turned."""
    king = above("y", 0) & between("x", -0.035, 0.035)
    u, v = oval(6).T
    spokes = bars((0, 0, 0), points(radius * v, radius * u, 0), 0.007, STEEL)
    mesh = join(rim(radius, WOOD).painted(YELLOW, king), pebble((0.07, 0.07, 0.05), STEEL), spokes)
    return Part("helm", mesh).moved(*np.add(hip, HUB).tolist())


def rim(radius: float, material: Material) -> Mesh:
    """Of a wheel that turns about Z."""
    return lathe((oval(8) * 0.015 + (0, radius))[[*range(8), 0]], material, 36).turned("y", np.pi / 2)


def console(hip: Point, floor: float, half_width: float, reach: float) -> Mesh:
    """A desk that ends `reach` ahead of the hip."""
    x = [-half_width, half_width, half_width, -half_width]
    desk = box((-half_width, half_width), (0.02, 0.08), (0.7, reach), TRIM)
    base = box((-half_width, half_width), (floor - hip[1], 0.02), (0.98, reach), TRIM)
    hood = solid(points(x, 0.08, [reach, reach, 0.8, 0.8]), points(x, 0.265, [1.06, 1.06, 1.02, 1.02]), TRIM)
    return join(desk, base, hood, bars(HUB, (0, 0.07, 0.8), 0.025, SOOT)).moved(*hip)


def console_parts(hip: Point, half_width: float) -> list[Part]:
    """The dials and radar screens on a console, clear of the wheel, and the node `throttle`."""
    screens = [_radar().moved(x=x).paired() for x in np.arange(0.86, half_width - 0.18, 0.44)]
    panel = instruments(join(*screens), (0.35, 0.54, -0.35), 0.075, np.pi / 2 - PANEL_SLOPE)
    grip = tube([(-0.045, 0.17, 0), (0.045, 0.17, 0)], 0.016, RED, 8)
    lever = Part("throttle", join(bars((0, 0, 0), (0, 0.17, 0), 0.008, STEEL), grip)).moved(-0.46, 0.08, 0.73)
    return [part.moved(*hip) for part in (*(each.moved(y=0.206, z=0.944) for each in panel), lever)]


def instruments(board: Mesh, places: tuple[float, float, float], radius: float, tilt: float) -> list[Part]:
    """A log, a tachometer and a compass, each at an x on a panel about the origin."""
    gauges = gauge(LOG), gauge(TACHOMETER), compass()
    return on_panel(
        board, [each.at(x, 0, radius=radius) for each, x in zip(gauges, places, strict=True)], tilt
    )


def _radar() -> Mesh:
    rings = (lathe([(0, r), (0, r - 0.002)], SWEEP, 24).turned("y", np.pi / 2) for r in (0.027, 0.054, 0.08))
    bow = bars((0, 0, 0), (0, 0.08, 0), 0.0015, SWEEP)
    glass = box((-0.17, 0.17), (-0.14, 0.088), (-0.004, 0), RADAR)
    return join(glass, join(bow, *rings).moved(y=-0.005, z=-0.006))
