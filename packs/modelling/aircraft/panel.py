"""The instrument panel of every aircraft, in knots and feet."""

import numpy as np

from ..geometry.lofting import superellipse
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, between
from ..geometry.solids import block, lathe
from ..instruments import dials
from ..instruments.dials import LAYER, MARKS, MATT, NEEDLE, TACHOMETER, Dial, Gauge
from ..instruments.lettering import stroke
from ..materials import Material
from .propellers import Point

BOARD = MATT.tinted(0x3A3D42)
SKY = Material("horizon_sky", 0x2F86D6, roughness=1.0, glow=0.7)
GROUND = Material("horizon_ground", 0x8A5426, roughness=1.0, glow=0.7)

SPACING = 0.116
SIZE = (3 * SPACING + 0.02, 2 * SPACING + 0.016, 0.03)
# The horizon's ball is sunk in the panel until only a cap shows.
BALL_RADIUS, BALL_DEPTH = 0.062, 0.038

ALTIMETER = Dial("altimeter", "ALT", (*"0123456789", ""), (0, 360), 2)
# Airspeed, and climb in thousands of feet a minute.
FAST = (
    Dial("airspeed", "KN", ("0", "100", "200", "300", "400"), (-135, 135), 5),
    Dial("climb", "CLB", tuple("6420246"), (-252, 72), 2),
)
SLOW = (
    Dial("airspeed", "KN", ("0", "40", "80", "120", "160"), (-135, 135), 4),
    Dial("climb", "CLB", tuple("3210123"), (-252, 72), 2),
)


def panel(centre: Point, tilt: float, scales: tuple[Dial, Dial] = FAST) -> list[Part]:
    """The board, leaning away by `tilt` about the middle of its face, and the nodes that move on it."""
    airspeed, climb = map(dials.gauge, scales)
    rows = (airspeed, _horizon(), _altimeter()), (dials.gauge(TACHOMETER), dials.compass(), climb)
    gauges = [
        gauge.at((1 - column) * SPACING, (0.5 - row) * SPACING)
        for row, members in enumerate(rows)
        for column, gauge in enumerate(members)
    ]
    board = block(SIZE, BOARD, 0.012).moved(z=SIZE[2] / 2)
    return [part.moved(*centre) for part in dials.on_panel(board, gauges, tilt)]


def _altimeter() -> Gauge:
    """The short hand reads thousands of feet, and the long one hundreds."""
    thousands = dials.needle("altimeter_needle", 0, length=0.027, width=0.007)
    hundreds = dials.needle("altimeter_hundreds_needle", 0, width=0.003, layer=4)
    return Gauge(dials.scale(ALTIMETER), [thousands, hundreds._replace(mesh=hundreds.mesh.all_in(MARKS))])


def _horizon() -> Gauge:
    bank = join(*(dials.tick(angle, True) for angle in np.radians([-60, -30, 0, 30, 60]))).moved(z=-0.006)
    wing = stroke([(0.03, 0), (0.01, 0), (0.005, -0.005), (0, 0)], 0.003, NEEDLE)
    face = join(dials.face(), bank, wing.paired().moved(z=BALL_DEPTH - BALL_RADIUS - LAYER))
    # Gimbals: one node would pitch before it rolled, and show no pitch in a steep bank.
    gimbals = Part("horizon", join()), Part("horizon_ball", _ball(), parent="horizon")
    return Gauge(face, [part.moved(z=BALL_DEPTH) for part in gimbals])


def _ball() -> Mesh:
    """Sky over ground, with a rung for every ten degrees of pitch."""
    profile = superellipse(np.linspace(-np.pi / 2, np.pi / 2, 13))[:, ::-1] * BALL_RADIUS
    ball = lathe(profile, SKY, 20).turned("z", np.pi / 2)
    rungs = [
        between("y", y - 0.0005, y + 0.0005) & between("x", -half, half) & below("z", 0)
        for pitch, half in ((-20, 0.014), (-10, 0.008), (10, 0.008), (20, 0.014))
        for y in [BALL_RADIUS * np.sin(np.radians(pitch))]
    ]
    line = above("y", 0) & below("y", 0.0012)
    return ball.painted(GROUND, below("y", 0)).painted(MARKS, line, *rungs)
