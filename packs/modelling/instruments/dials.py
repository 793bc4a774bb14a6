"""Round instruments that face aft. Each scale is linear, so that a needle turns by gain × value.

Seen from the seat, a turn about +Z is clockwise.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.facets import facets
from ..geometry.lofting import points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import lathe
from ..materials import Material
from .lettering import stroke, text

MATT = Material("panel", 0xFFFFFF, roughness=1.0)
FACE = MATT.tinted(0x08090B)
BEZEL = Material("bezel", 0x767B83, roughness=0.45, glow=0.12)
MARKS = Material("dial_marks", 0xE8EEF0, glow=0.8)
NEEDLE = Material("needle", 0xFFA126, glow=0.8)

RADIUS = 0.052
# Each layer of a dial stands this far proud of the last, so that none flickers.
LAYER = 0.001


class Dial(NamedTuple):
    """Angles are degrees clockwise from the top. The labels are spread evenly over `arc`."""

    name: str
    caption: str
    labels: tuple[str, ...]
    arc: tuple[float, float]
    ticks_per_label: int

    @property
    def zero(self) -> float:
        """Where its needle rests."""
        return float(np.linspace(*self.arc, len(self.labels))[self.labels.index("0")])


# In tens of per cent.
TACHOMETER = Dial("tachometer", "RPM", ("0", "2", "4", "6", "8", "10"), (-135, 135), 2)


class Gauge(NamedTuple):
    """What stays on the panel, and what turns on it."""

    face: Mesh
    hands: list[Part]

    def at(self, x: float, y: float, z: float = 0.0, radius: float = RADIUS) -> "Gauge":
        """A copy of one that is on the origin, at another place and size."""
        size = radius / RADIUS
        hands = [hand._replace(mesh=hand.mesh.scaled(size)).moved(x, y, z) for hand in self.hands]
        return Gauge(self.face.scaled(size).moved(x, y, z), hands)


def on_panel(board: Mesh, gauges: list[Gauge], tilt: float) -> list[Part]:
    """The node `panel`, leaning away by `tilt` about the origin, and the nodes that move on it."""
    hands = (hand._replace(parent=hand.parent or "panel") for gauge in gauges for hand in gauge.hands)
    return [Part("panel", join(board, *(gauge.face for gauge in gauges)), tilt=tilt), *hands]


def gauge(dial: Dial) -> Gauge:
    """A scale and its needle."""
    return Gauge(scale(dial), [needle(f"{dial.name}_needle", dial.zero)])


def compass() -> Gauge:
    """A card that turns under a mark."""
    wings, tail = [(-0.014, 0.002), (0, 0.006), (0.014, 0.002)], [(-0.006, -0.011), (0.006, -0.011)]
    paths = [(0, -0.012), (0, 0.018)], wings, tail
    index = stroke([(0, RADIUS - 0.009), (0, RADIUS + 0.002)], 0.003, NEEDLE)
    marks = join(index, *(stroke(path, 0.0025, NEEDLE) for path in paths)).moved(z=-3 * LAYER)
    ticks = (tick(n * np.pi / 18, n % 3 == 0) for n in range(36))
    upright = (text(letter, 0.014, MARKS).moved(y=0.032) for letter in "NESW")
    letters = (letter.turned("z", n * np.pi / 2) for n, letter in enumerate(upright))
    return Gauge(join(face(), marks), [Part("compass_card", join(*ticks, *letters).moved(z=-2 * LAYER))])


def scale(dial: Dial) -> Mesh:
    """A face with its ticks, labels and caption."""
    angles = np.radians(np.linspace(*dial.arc, (len(dial.labels) - 1) * dial.ticks_per_label + 1))
    marks = [tick(angle, n % dial.ticks_per_label == 0) for n, angle in enumerate(angles)]
    for label, angle in zip(dial.labels, angles[:: dial.ticks_per_label], strict=True):
        # Long labels are smaller and further in, to clear the ticks.
        height, reach = (0.011, 0.034) if len(label) < 2 else (0.009, 0.03)
        marks.append(text(label, height, MARKS).moved(-np.sin(angle) * reach, np.cos(angle) * 0.034))
    has_gap = dial.arc[1] - dial.arc[0] <= 270
    marks.append(text(dial.caption, 0.0075, MARKS).moved(y=-0.039 if has_gap else 0.014))
    return join(face(), join(*marks).moved(z=-2 * LAYER))


def needle(name: str, zero: float, length: float = 0.046, width: float = 0.004, layer: int = 3) -> Part:
    """It rests `zero` degrees clockwise from the top."""
    across = np.array([0, 1, 1, -1, -1]) * width / 2
    along = [length, 0.6 * length, -0.01, -0.01, 0.6 * length]
    blade = join(facets(points(across, along, 0), NEEDLE), _disc(0.005, NEEDLE, 8))
    return Part(name, blade.turned("z", np.radians(zero)).moved(z=-layer * LAYER))


def face() -> Mesh:
    """A black disc in a bezel."""
    profile = [(0, RADIUS + 0.0055), (0.004, RADIUS + 0.004), (LAYER, RADIUS + 0.002)]
    bezel = lathe(profile, BEZEL, 28).turned("y", np.pi / 2)
    return join(_disc(RADIUS + 0.002, FACE, 28).moved(z=-LAYER), bezel)


def tick(angle: float, major: bool) -> Mesh:
    """On the rim, at radians clockwise from the top."""
    length, width = (0.008, 0.0022) if major else (0.005, 0.0012)
    return stroke([(0, RADIUS - length), (0, RADIUS - 0.001)], width, MARKS).turned("z", angle)


def _disc(radius: float, material: Material, sides: int) -> Mesh:
    return lathe([(0, radius), (0, 0)], material, sides).turned("y", np.pi / 2)
