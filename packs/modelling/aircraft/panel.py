"""The instrument panel of every aircraft. Each scale is linear, so that a needle turns by gain × value.

Seen from the seat, a turn about +Z is clockwise. Units are those of the page's head-up display.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.lofting import superellipse
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, between
from ..geometry.solids import block, lathe
from ..materials import Material
from .lettering import stroke, text
from .propellers import Point

_MATT = Material("panel", 0xFFFFFF, roughness=1.0)
BOARD, FACE = _MATT.tinted(0x3A3D42), _MATT.tinted(0x08090B)
MARKS = Material("dial_marks", 0xE8EEF0, glow=0.8)
NEEDLE = Material("needle", 0xFFA126, glow=0.8)
SKY = Material("horizon_sky", 0x2F86D6, roughness=1.0, glow=0.7)
GROUND = Material("horizon_ground", 0x8A5426, roughness=1.0, glow=0.7)

RADIUS, SPACING = 0.052, 0.116
SIZE = (3 * SPACING + 0.02, 2 * SPACING + 0.016, 0.03)
# Each layer of a dial stands this far proud of the last, so that none flickers.
LAYER = 0.001
# The horizon's ball is sunk in the panel until only a cap shows.
BALL_RADIUS, BALL_DEPTH = 0.062, 0.038


class Dial(NamedTuple):
    """A gauge. Angles are degrees clockwise from the top, and its labels are spread evenly over `arc`."""

    name: str
    caption: str
    column: int
    row: float
    labels: tuple[str, ...]
    arc: tuple[float, float]
    ticks_per_label: int
    zero: float


DIALS = (
    Dial("airspeed", "KN", -1, 0.5, ("0", "100", "200", "300", "400"), (-160, 160), 5, -160),
    # In thousands of feet, ten to a turn.
    Dial("altimeter", "ALT", 1, 0.5, (*"0123456789", ""), (0, 360), 2, 0),
    # In tens of per cent.
    Dial("tachometer", "RPM", -1, -0.5, ("0", "2", "4", "6", "8", "10"), (-135, 135), 2, -135),
    # In thousands of feet a minute.
    Dial("climb", "CLB", 1, -0.5, tuple("6420246"), (-252, 72), 2, -90),
)


def panel(centre: Point, tilt: float) -> list[Part]:
    """The board, leaning away by `tilt` about the middle of its face, and the nodes that move on it."""
    horizon, compass = (0.0, SPACING / 2, BALL_DEPTH), (0.0, -SPACING / 2, 0.0)
    board = join(
        block(SIZE, BOARD, 0.012).moved(z=SIZE[2] / 2),
        *(_scale(dial).moved(*_place(dial)) for dial in DIALS),
        _horizon_face().moved(y=horizon[1]),
        _compass_face().moved(*compass),
    )
    parts = [
        Part("panel", board, tilt=tilt),
        *(_needle(dial) for dial in DIALS),
        Part("compass_card", _compass_card().moved(*compass), compass, "panel"),
        # Gimbals: one node would pitch before it rolled, and show no pitch in a steep bank.
        Part("horizon", join(), horizon, "panel"),
        Part("horizon_ball", _ball().moved(*horizon), horizon, "horizon"),
    ]
    return [part.moved(*centre) for part in parts]


def _place(dial: Dial) -> Point:
    return -dial.column * SPACING, dial.row * SPACING, 0.0


def _ring(inner: float, outer: float, material: Material, sides: int = 24) -> Mesh:
    return lathe([(0, outer), (0, inner)], material, sides).turned("y", np.pi / 2)


def _face() -> Mesh:
    return _ring(0, RADIUS + 0.003, FACE).moved(z=-LAYER)


def _tick(angle: float, major: bool) -> Mesh:
    length, width = (0.008, 0.0022) if major else (0.005, 0.0012)
    return stroke([(0, RADIUS - length), (0, RADIUS - 0.001)], width, MARKS).turned("z", angle)


def _scale(dial: Dial) -> Mesh:
    angles = np.radians(np.linspace(*dial.arc, (len(dial.labels) - 1) * dial.ticks_per_label + 1))
    marks = [_tick(angle, n % dial.ticks_per_label == 0) for n, angle in enumerate(angles)]
    for label, angle in zip(dial.labels, angles[:: dial.ticks_per_label], strict=True):
        # Long labels are smaller and further in, to clear the ticks.
        height, reach = (0.011, 0.034) if len(label) < 2 else (0.009, 0.03)
        marks.append(text(label, height, MARKS).moved(-np.sin(angle) * reach, np.cos(angle) * 0.034))
    marks.append(text(dial.caption, 0.0075, MARKS).moved(y=0.013))
    return join(_face(), join(*marks).moved(z=-2 * LAYER))


def _needle(dial: Dial) -> Part:
    blade = join(stroke([(0, -0.01), (0, 0.03)], 0.004, NEEDLE), stroke([(0, 0), (0, 0.046)], 0.002, NEEDLE))
    needle = join(blade, _ring(0, 0.005, NEEDLE, 8)).turned("z", np.radians(dial.zero)).moved(z=-3 * LAYER)
    return Part(f"{dial.name}_needle", needle.moved(*_place(dial)), _place(dial), "panel")


def _compass_face() -> Mesh:
    wings, tail = [(-0.014, 0.002), (0, 0.006), (0.014, 0.002)], [(-0.006, -0.011), (0.006, -0.011)]
    paths = [(0, -0.012), (0, 0.018)], wings, tail
    index = stroke([(0, RADIUS - 0.009), (0, RADIUS + 0.003)], 0.003, NEEDLE)
    return join(_face(), join(index, *(stroke(path, 0.0025, NEEDLE) for path in paths)).moved(z=-3 * LAYER))


def _compass_card() -> Mesh:
    ticks = (_tick(n * np.pi / 18, n % 3 == 0) for n in range(36))
    upright = (text(letter, 0.014, MARKS).moved(y=0.032) for letter in "NESW")
    letters = (letter.turned("z", n * np.pi / 2) for n, letter in enumerate(upright))
    return join(*ticks, *letters).moved(z=-2 * LAYER)


def _horizon_face() -> Mesh:
    bank = join(*(_tick(angle, True) for angle in np.radians([-60, -30, 0, 30, 60]))).moved(z=-0.006)
    wing = stroke([(0.03, 0), (0.01, 0), (0.005, -0.005), (0, 0)], 0.003, NEEDLE)
    return join(_face(), bank, wing.paired().moved(z=BALL_DEPTH - BALL_RADIUS - LAYER))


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
