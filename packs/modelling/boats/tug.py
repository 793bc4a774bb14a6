"""A harbour tug, fendered all round, with a tall wheelhouse and a clear towing deck."""

import numpy as np

from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import tube
from ..materials import paint
from .boarding import with_gate
from .deckhouse import CABINS, Plan, deckhouse, slab
from .finishes import BUFF, DECK_GREEN, IVORY, NAVY, ORANGE, RED, SOOT, YELLOW
from .fittings import bitts, funnel, hoop, mast, winch
from .hull import Hull, fender, shell
from .rails import railing_round
from .seating import rows, seats
from .wheelhouse import Wheelhouse, with_wheelhouse

FENDER, DECK, BOAT_DECK = 0.3, 1.5, 4.3
HULL = Hull(
    offsets=(
        (-11.8, 1.7, 1.3, 0.5, DECK, 2.2),
        (-11.0, 3.1, 2.7, 0.8, DECK, 2.2),
        (-8.5, 4.0, 3.8, 1.8, DECK, 2.2),
        (-4.0, 4.2, 4.2, 2.7, DECK, 2.2),
        (2.0, 4.2, 4.2, 2.7, DECK, 2.45),
        (7.5, 3.7, 3.1, 2.7, 2.2, 3.25),
        (10.8, 2.0, 1.2, 2.4, 2.7, 3.75),
        (11.8, 0, 0, 1.9, 2.85, 3.9),
    ),
    overhangs=(0.8, 1.3),
    squareness=3.0,
    stripe=0.3,
    paint=paint(0xB92A22),
    boot_top=IVORY,
    band=SOOT,
    deck=DECK_GREEN,
)
CASING = Plan(2.8, -3.2, 6.2, 1.2)
HOUSE = Wheelhouse(Plan(1.9, 1.2, 5.0, 0.9), 4.9, RED)
SEATS = rows([0.45], BOAT_DECK, [-2.3, -0.8])
GANGWAY = (4.5, DECK, -2.0)


def tug() -> list[Part]:
    """The tug, its windows and its wheel."""
    half = join(
        with_gate(join(shell(HULL), fender(HULL, FENDER, SOOT)), GANGWAY, 1.2),
        _tyres(),
        funnel(1.05, 3.2, 1.7, YELLOW, SOOT).moved(2.05, BOAT_DECK, -1.0),
        bitts(0.7).moved(2.8, DECK, -8.2),
        hoop(0.38, 0.14, ORANGE).moved(1.97, 5.15, 2.6),
        tube([(1.5, DECK, -8.8), (1.4, 2.8, -8.8), (1.0, 3.15, -8.8), (0, 3.15, -8.8)], 0.16, YELLOW, 8),
    )
    body = join(
        half.paired(),
        deckhouse(CASING, (DECK, BOAT_DECK - 0.15), CABINS._replace(sill=0.58, head=0.8), rake=0.4),
        slab(CASING.grown(0.15), (BOAT_DECK - 0.15, BOAT_DECK), IVORY, DECK_GREEN),
        railing_round(CASING.grown(0.15), BOAT_DECK),
        slab(HOUSE.plan, (BOAT_DECK, HOUSE.floor), IVORY),
        mast(4.6).moved(y=HOUSE.roof, z=2.6),
        winch(2.0, 0.9, NAVY, BUFF).moved(y=DECK, z=-5.2),
        winch(1.4, 0.55, NAVY, BUFF).moved(y=HULL.deck_height(8.0), z=8.4),
        seats(SEATS, NAVY),
    )
    return with_wheelhouse(body, HOUSE)


def _tyres() -> Mesh:
    z = np.array([-9.6, -7.8, -6.0, -4.2, 0.2, 2.0, 3.8, 5.6, 7.3, 8.9, 10.2, 11.2])
    y = HULL.rail(z)[:, 1] - 0.85
    along = HULL.side(z + 0.1, y) - HULL.side(z - 0.1, y)
    tyre = hoop(0.55, FENDER, SOOT).moved(x=FENDER / 2 - 0.02)
    placed = zip(HULL.side(z, y), np.arctan2(along[:, 0], along[:, 2]), strict=True)
    return join(*(tyre.turned("y", heading).moved(*at) for at, heading in placed))
