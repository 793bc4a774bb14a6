"""A geared bulk carrier with four holds."""

import numpy as np

from ..geometry.facets import bars, box
from ..geometry.lofting import points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import block, tube
from ..materials import DARK_GLASS, paint
from .cargo_ship import cargo_ship, wing_seats
from .deckhouse import Plan
from .finishes import BLUE, BUFF, COAT, DECK_RED, GREY, IVORY, RED, SOOT
from .hull import Hull
from .wheelhouse import Wheelhouse

DECK = 5.2
HULL = Hull(
    offsets=(
        (-67.5, 8.6, 5.0, 0.8, DECK, 5.4),
        (-58.0, 12.0, 10.0, 5.0, DECK, 5.4),
        (-42.0, 12.65, 12.65, 7.5, DECK, 5.4),
        (38.0, 12.65, 12.65, 7.5, DECK, 5.4),
        (50.0, 12.0, 11.0, 7.5, DECK, 5.4),
        (55.0, 10.8, 9.0, 7.5, 7.4, 8.6),
        (64.5, 5.2, 3.2, 7.4, 7.9, 9.1),
        (67.5, 0, 0, 6.8, 8.1, 9.3),
    ),
    overhangs=(2.5, 3.0),
    squareness=6.0,
    stripe=0.9,
    paint=paint(0x23272E),
    boot_top=RED,
    band=SOOT,
    deck=DECK_RED,
    plating=0.3,
)
HOUSE = Wheelhouse(Plan(7.0, -53.0, -47.0, 1.0), DECK + 14.0, BLUE)
SEATS = wing_seats(HOUSE)
GANGWAY = (12.65, 1.5, -30.0)
HOLDS = (-33.0, -10.0, 13.0, 36.0)
HATCH = COAT.tinted(0xB4553A)
# The cranes stand along the port side, where they leave the view from the bridge clear.
CRANE_X = 9.9


def bulk_carrier() -> list[Part]:
    """The ship, its windows and its wheel."""
    hatch, crane = _hatch(), _crane()
    hatches = [hatch.moved(y=DECK, z=z) for z in HOLDS]
    cranes = [crane.moved(CRANE_X, DECK, z + 11.5) for z in HOLDS[:-1]]
    return cargo_ship(HULL, HOUSE, GANGWAY, BLUE, join(*hatches, *cranes))


def _hatch() -> Mesh:
    """A stayed coaming under four folding panels."""
    stays = np.linspace(-8, 8, 7)
    panels = [box((-8.1, 8.1), (1.3, 2.0), (z + 0.12, z + 4.38), HATCH) for z in (-9.0, -4.5, 0.0, 4.5)]
    side = bars(points(8.5, 0, stays), points(7.7, 1.3, stays), 0.16, GREY)
    return join(box((-7.7, 7.7), (0, 1.5), (-8.6, 8.6), GREY, SOOT), side.paired(), *panels)


def _crane() -> Mesh:
    """A slewing crane with its jib topped up over the hold ahead."""
    tip = (0, 14.5, 19.5)
    jib = bars(points([-1.2, 1.2], 8.6, 1.4), tip, 0.42, BUFF)
    ties = bars(
        [(0.9, 10.1, 5.9), (0.6, 11.55, 10.45)], [(-0.9, 10.1, 5.9), (-0.6, 11.55, 10.45)], 0.25, BUFF
    )
    wires = bars([(0.7, 13.8, 0.2), (-0.7, 13.8, 0.2), (0, 9.5, 19.5)], tip, 0.06, SOOT)
    return join(
        tube([(0, 0, 0), (0, 8, 0)], 1.3, BUFF, 12),
        block((3.2, 6.0, 3.4), BUFF, 0.3).moved(y=11),
        box((-1.0, 1.0), (10.4, 12.4), (1.6, 2.5), IVORY),
        box((-1.08, 1.08), (11.1, 12.1), (1.8, 2.58), DARK_GLASS),
        box((-0.3, 0.3), (8.5, 9.5), (19.2, 19.8), RED),
        jib,
        ties,
        wires,
    )
