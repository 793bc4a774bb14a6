"""The Cayuse's egg: its skin, glazing and everything inside."""

import numpy as np

from ..geometry.lining import lining
from ..geometry.lofting import loft, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, chamfered, prism
from ..geometry.solids import block, tube
from ..materials import Material
from .finishes import BLACK, BLUE, FASCIA, GLASS_OUTSIDE, GUNMETAL, WHITE, cockpit_lining
from .furniture import pedals, seat, stick, windows
from .insignia import with_star
from .panel import SLOW, panel
from .pods import Pod

LINING = cockpit_lining(0x8C918C)
LINING_DEPTH = 0.006

NOSE = 2.0
EGG = Pod(
    (
        (-1.9, 0.1, 1.08, 1.52),
        (-1.5, 0.34, 0.76, 1.72),
        (-1.0, 0.54, 0.52, 1.86),
        (-0.4, 0.66, 0.39, 1.95),
        (0.3, 0.7, 0.36, 1.99),
        (0.9, 0.68, 0.37, 1.94),
        (1.4, 0.59, 0.44, 1.76),
        (1.78, 0.4, 0.6, 1.46),
        (NOSE, 0.0, 1.0, 1.0),
    ),
    squareness=2.3,
    blunt=True,
)
PILOT, REAR_SEAT = (-0.28, 0.95, 0.62), (0.27, 0.88, -0.42)
FLOOR, BULKHEAD = 0.54, -0.68
# Towards the pilot's side, and low enough to see over.
PANEL, PANEL_TILT = (-0.15, 1.385, 1.32), 0.34

# Side views, as (z, y).
FRONT_DOOR = ((0.28, 0.6), (1.1, 0.6), (1.1, 1.15), (0.8, 1.86), (0.28, 1.86))
REAR_DOOR = ((-0.6, 0.66), (0.2, 0.6), (0.2, 1.83), (-0.6, 1.75))
WINDSCREEN = ((1.122, 1.13), (2.1, 1.13), (2.1, 2.1), (0.712, 2.1))
CHIN_WINDOW = ((1.125, 1.1), (1.125, 0.62), (2.1, 0.72), (2.1, 1.1))
# From above, as (x, z).
ROOF_WINDOW = ((0.03, 0.72), (0.03, 0.52), (0.2, 0.52), (0.3, 0.58), (0.27, 0.72))
DOOR_SEAM, DOOR_FRAME = 0.01, 0.025
DOORS = tuple(prism("zy", chamfered(door, 0.06)) for door in (FRONT_DOOR, REAR_DOOR))


def cabin(skin: Material) -> tuple[Mesh, list[Part]]:
    """What belongs to the body, and the nodes of the glass, the controls and the instruments."""
    shell = _glazed_half(skin)
    frame, glass = shell.only(skin), shell.only(GLASS_OUTSIDE).paired()
    inside = lining(frame.without(below("z", BULKHEAD - 0.05)), LINING_DEPTH, LINING)
    half = join(_with_markings(frame), inside, _seats())
    body = join(half.paired(), _partitions(), _pedestal())
    controls = [stick(PILOT, FLOOR), _collective(), *panel(PANEL, PANEL_TILT, SLOW)]
    return join(body, pedals(PILOT, FLOOR)), [windows(glass), *controls]


def _glazed_half(skin: Material) -> Mesh:
    front, rear = (door.shrunk(DOOR_FRAME) for door in DOORS)
    panes = (
        front & prism("zy", [(0.2, 1.08), (1.2, 0.82), (1.2, 2), (0.2, 2)]),
        rear & above("y", 1.12),
        prism("zy", WINDSCREEN) & above("x", 0.012),
        prism("zy", CHIN_WINDOW) & above("x", 0.09),
        prism("xz", ROOF_WINDOW) & above("y", 1.5),
    )
    return EGG.skin(skin, 20, sides=28).left_half().painted(GLASS_OUTSIDE, *panes)


def _with_markings(frame: Mesh) -> Mesh:
    (skin,) = frame.triangles
    panels = [(skin, door.shrunk(DOOR_SEAM)) for door in DOORS]
    seamed = frame.marked(*panels, *((BLACK, door) for door in DOORS))
    belly, line = (prism("zy", [(2.1, 0.56 + up), (2.1, 0), (-2, 0), (-2, 1.02 + up)]) for up in (0, 0.06))
    livery = join(seamed.only(BLACK), seamed.only(skin).marked((BLUE, belly), (WHITE, line)))
    return with_star(livery, "zy", (-1.12, 1.28), 0.19, above("x", 0))


def _seats() -> Mesh:
    x, y, z = PILOT
    leg = tube([(0, FLOOR, 0), (0, y - 0.15, 0)], 0.014, GUNMETAL, 4)
    legs = (leg.moved(-x + side, 0, z + ahead) for side in (-0.18, 0.18) for ahead in (-0.1, 0.24))
    bench = block((0.46, 0.2, 0.42), FASCIA, 0.02).moved(0.22, FLOOR + 0.09, REAR_SEAT[2] + 0.02)
    return join(seat((-x, y, z)), seat(REAR_SEAT), bench, *legs)


def _partitions() -> Mesh:
    """The floor, the engine's bulkhead, and the column that takes the controls up to the mast."""
    z = np.linspace(BULKHEAD, 1.62, 12)
    flanks = EGG.at(z[:, None], np.linspace(-np.pi / 2, 0, 30))
    edge = np.array([np.interp(FLOOR, flank[:, 1], flank[:, 0]) for flank in flanks]) - 2 * LINING_DEPTH
    floor = loft(points(edge[:, None] * (-1, 1), FLOOR, z[:, None]), FASCIA, closed=False)
    rim = EGG.at(BULKHEAD, np.linspace(0, 2 * np.pi, 28, endpoint=False))
    middle = rim.mean(axis=0)
    bulkhead = loft([middle + share * (rim - middle) for share in (0, 0.98)], LINING)
    column = block((0.1, 1.42, 0.12), LINING, 0.02).moved(0, FLOOR + 0.71, 0.3)
    return join(floor, bulkhead, column)


def _pedestal() -> Mesh:
    x, y, z = PANEL
    housing = block((0.39, 0.27, 0.13), FASCIA, 0.025).moved(z=0.07).turned("x", PANEL_TILT).moved(x, y, z)
    stand = block((0.16, 0.8, 0.2), FASCIA, 0.025).turned("x", 0.1).moved(-0.03, FLOOR + 0.38, z + 0.04)
    return join(housing, stand)


def _collective() -> Part:
    hinge = (0.0, PILOT[1] - 0.16, PILOT[2] - 0.2)
    lever = tube([(0, 0, 0), (0, 0.14, 0.42)], 0.014, GUNMETAL)
    grip = tube([(0, 0.12, 0.36), (0, 0.165, 0.495)], 0.022, BLACK, 8)
    head = block((0.06, 0.045, 0.06), BLACK, 0.01).moved(0, 0.175, 0.52)
    return Part("collective", join(lever, grip, head).moved(*hinge), hinge)
