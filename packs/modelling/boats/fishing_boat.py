"""An inshore trawler: wheelhouse forward, and a net drum and gantry on the working deck."""

import numpy as np

from ..geometry.facets import bars, box
from ..geometry.lofting import points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import pebble, tube
from ..materials import paint
from .deckhouse import Plan, slab
from .finishes import BLUE, GREEN, GREY, IVORY, NAVY, ORANGE, RED, SOOT, WOOD, YELLOW
from .fittings import bitts, funnel, hoop, mast, winch
from .hull import Hull, fender, shell
from .seating import rows, seats
from .wheelhouse import Wheelhouse, with_wheelhouse

CAP_RAIL, DECK = 0.06, 0.8
HULL = Hull(
    offsets=(
        (-6.04, 1.85, 1.6, 0.35, DECK, 1.42),
        (-3.6, 2.16, 2.0, 1.0, DECK, 1.36),
        (-0.6, 2.24, 2.08, 1.2, DECK, 1.48),
        (2.4, 2.06, 1.62, 1.2, 1.2, 1.9),
        (4.8, 1.15, 0.62, 1.05, 1.65, 2.32),
        (6.04, 0, 0, 0.7, 1.9, 2.55),
    ),
    overhangs=(0.3, 1.1),
    squareness=2.3,
    stripe=0.2,
    paint=paint(0x1D7F96),
    boot_top=IVORY,
    band=IVORY,
    deck=WOOD,
    plating=0.08,
)
HOUSE = Wheelhouse(Plan(1.25, 0.1, 2.8, 0.4), 1.45, RED)
SEATS = rows([1.3], DECK, [-1.7])


def fishing_boat() -> list[Part]:
    """The boat, its windows and its wheel."""
    buoys = [pebble((0.36, 0.46, 0.36), ORANGE).moved(1.72, 1.3, z) for z in (-3.0, -3.4)]
    lifebuoy = hoop(0.32, 0.12, ORANGE).moved(1.31, 2.05, 1.0)
    half = join(shell(HULL), fender(HULL, CAP_RAIL, WOOD), _gantry(), _outrigger(), lifebuoy, *buoys)
    body = join(
        half.paired(),
        slab(HOUSE.plan, (DECK, HOUSE.floor), IVORY),
        mast(3.2).moved(y=HOUSE.roof, z=1.0),
        funnel(0.4, 1.0, 0.55, RED).moved(0.8, HOUSE.roof, 0.5),
        winch(1.5, 0.6, GREY, GREEN).moved(y=DECK, z=-4.3),
        bitts(0.4).moved(y=HULL.deck_height(4.7) - 0.05, z=4.6),
        box((-0.6, 0.6), (DECK, DECK + 0.3), (-2.9, -1.6), IVORY, GREY),
        _crates(),
        seats(SEATS, NAVY),
    )
    return with_wheelhouse(body, HOUSE)


def _gantry() -> Mesh:
    frame = tube([(1.7, DECK, -5.1), (1.4, 3.6, -5.5), (1.1, 3.95, -5.55), (0, 3.95, -5.55)], 0.09, ORANGE)
    door = box((1.62, 1.7), (1.6, 2.4), (-5.85, -4.85), SOOT)
    warps = bars([(0.8, 3.9, -5.55)], [(0.5, 1.8, -4.3), (0, HOUSE.roof + 2.8, 0.86)], 0.014, SOOT)
    return join(frame, bars((1.85, DECK, -3.9), (1.45, 3.2, -5.44), 0.06, ORANGE), door, warps)


def _outrigger() -> Mesh:
    """A boom hoisted for steaming."""
    tip = (2.1, 7.2, -0.7)
    stay = bars(tip, points(0, HOUSE.roof + np.array([3.0]), 0.85), 0.014, SOOT)
    return join(tube([(1.75, DECK, -0.3), tip], 0.05, IVORY), stay)


def _crates() -> Mesh:
    crate = ((-0.3, 0.3), (0, 0.28), (-0.22, 0.22))
    stacks = ((-0.4, 0, BLUE), (-0.38, 1, YELLOW), (0.35, 0, RED), (0.37, 1, BLUE), (0.33, 2, BLUE))
    return join(*(box(*crate, colour).moved(x, DECK + 0.29 * tier, -0.4) for x, tier, colour in stacks))
