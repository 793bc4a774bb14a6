"""What the driver looks at and holds."""

import numpy as np

from ..geometry.lofting import loft, oval, points, superellipse
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Floats
from ..geometry.solids import block, lathe, tube
from ..instruments.dials import Dial, gauge, on_panel
from ..materials import ALLOY, BLACK, Material
from .cabin import HEADER
from .design import Design
from .finishes import DIAL, DISPLAY, INDICATOR, TRIM
from .interior import DASH_REACH, DASH_RISE

WHEEL_RADIUS = 0.175
# The hub of the steering wheel, above and ahead of the driver's hip.
WHEEL_RISE, WHEEL_REACH = 0.355, 0.52
COLUMN_TILT = 0.36
DIAL_RADIUS = 0.05
SPEEDOMETER = Dial("speed", "KM/H", ("0", "40", "80", "120", "160"), (-135, 135), 4)
# In thousands of turns a minute.
TACHOMETER = Dial("tachometer", "RPM", tuple("01234567"), (-135, 135), 2)


def steering(design: Design) -> list[Part]:
    """A tilted column, and on it a wheel that turns about its own Z."""
    x, y, z = design.driver
    hub = (x, y + WHEEL_RISE, z + WHEEL_REACH)
    column = block((0.09, 0.08, 0.26), TRIM, 0.02).moved(z=0.16)
    stalks = tube([(0.03, 0.01, 0.09), (0.14, 0.03, 0.07)], 0.007, TRIM).paired()
    return [
        Part("steering_column", join(column, stalks).moved(*hub), hub, tilt=COLUMN_TILT),
        Part("steering_wheel", _wheel().moved(*hub), hub, parent="steering_column"),
    ]


def dials(design: Design) -> list[Part]:
    """The binnacle, and in it the speedometer and the tachometer. It can move across with the wheel."""
    x, y, z = design.driver
    gauges = [
        gauge(dial).at(side, 0, radius=DIAL_RADIUS)
        for dial, side in ((SPEEDOMETER, 0.072), (TACHOMETER, -0.072))
    ]
    panel = on_panel(_binnacle().moved(0, 0.005, 0.001), gauges, 0)
    return [part.moved(x, y + DASH_RISE - 0.017, z + DASH_REACH - 0.023) for part in panel]


def instruments(design: Design, cabin_grid: Floats) -> Mesh:
    """The centre console and the rear-view mirror."""
    _, y, z = design.driver
    brow_y, brow_z = y + DASH_RISE, z + DASH_REACH
    _, header_y, header_z = cabin_grid[HEADER, -1]
    return join(
        _screen().turned("x", 0.2).moved(0, brow_y - 0.025, brow_z - 0.025),
        _console(design),
        _mirror().moved(0, header_y - 0.05, header_z + 0.02),
    )


def _wheel() -> Mesh:
    rim = lathe((oval(6) * 0.016 + (0, WHEEL_RADIUS))[[*range(6), 0]], BLACK, 28).turned("y", np.pi / 2)
    boss = block((0.125, 0.1, 0.05), BLACK, 0.02)
    spoke = block((WHEEL_RADIUS, 0.04, 0.018), BLACK, 0.007).moved(x=WHEEL_RADIUS / 2, z=0.004)
    badge = _disc(0.017, 0, ALLOY).moved(z=-0.026)
    return join(rim, boss, badge, spoke.paired(), spoke.turned("z", -np.pi / 2))


def _binnacle() -> Mesh:
    u, v = superellipse(np.linspace(0, np.pi, 11), 3.5).T
    # Half-width, height and z: from the panel out to the lip of the hood, and back into the dashboard.
    arches = (
        (0.145, 0.125, 0),
        (0.148, 0.127, -0.04),
        (0.158, 0.137, -0.035),
        (0.155, 0.125, 0.1),
        (0.13, 0.05, 0.24),
    )
    rows = np.array([points(width * u, height * v - 0.065, z) for width, height, z in arches])
    panel = loft([rows[0], points(rows[0, :, 0], -0.065, 0)], BLACK, closed=False)
    readout = _plate(0.022, 0.04, DISPLAY).moved(z=-0.003)
    return join(loft(rows, TRIM, closed=False), panel, readout)


def _screen() -> Mesh:
    """A display that shows a road map."""
    road = _plate(0.004, 0.09, DIAL).moved(z=-0.015)
    turn = _plate(0.09, 0.003, DIAL).moved(-0.045, 0.015, -0.015)
    marker = _disc(0.007, 0, INDICATOR, 3).moved(y=-0.02, z=-0.017)
    glass = _plate(0.19, 0.1, DISPLAY).moved(z=-0.013)
    return join(block((0.215, 0.125, 0.022), BLACK, 0.006), glass, road, turn, marker)


def _console(design: Design) -> Mesh:
    _, y, z = design.driver
    depth = y + 0.04 - design.floor
    tunnel = block((0.19, depth, 1.1), TRIM, 0.03).moved(0, design.floor + depth / 2, z + 0.35)
    stack = block((0.24, 0.34, 0.16), TRIM, 0.03).moved(0, y + 0.15, z + DASH_REACH + 0.05)
    knobs = (
        _disc(0.018, 0.012, ALLOY, 10).moved(x, y + 0.25, z + DASH_REACH - 0.032) for x in (-0.06, 0, 0.06)
    )
    lever = tube([(0, y + 0.03, z + 0.42), (0, y + 0.14, z + 0.4)], 0.009, ALLOY)
    knob = block((0.045, 0.05, 0.055), BLACK, 0.015).moved(0, y + 0.15, z + 0.4)
    return join(tunnel, stack, lever, knob, *knobs)


def _mirror() -> Mesh:
    stem = tube([(0, 0.01, 0.01), (0, 0.042, -0.025)], 0.006, TRIM)
    housing = join(block((0.15, 0.044, 0.02), TRIM, 0.007), _plate(0.134, 0.03, ALLOY).moved(z=-0.011))
    return join(housing.turned("y", -0.3), stem)


def _plate(width: float, height: float, material: Material) -> Mesh:
    """A rectangle across Z."""
    return loft(
        [points([-width / 2, width / 2], y, 0) for y in (-height / 2, height / 2)], material, closed=False
    )


def _disc(outer: float, inner: float, material: Material, sides: int = 20) -> Mesh:
    """A flat ring across Z."""
    return lathe([(0, outer), (0, inner)], material, sides).turned("y", np.pi / 2)
