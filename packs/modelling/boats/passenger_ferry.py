"""A harbour ferry with a glazed saloon and an open upper deck."""

from ..geometry.facets import bars
from ..geometry.lofting import points
from ..geometry.mesh import Part, join
from ..materials import paint
from .boarding import with_gate
from .deckhouse import SALOON, Plan, deckhouse, slab
from .finishes import BLUE, DECK_BLUE, IVORY, NAVY, ORANGE, WOOD, YELLOW
from .fittings import bitts, funnel, hoop, lifeboat, mast, winch
from .hull import Hull, fender, shell
from .rails import railing_round
from .seating import rows, seats
from .wheelhouse import Wheelhouse, with_wheelhouse

CAP_RAIL, DECK, UPPER_DECK = 0.08, 1.5, 4.4
HULL = Hull(
    offsets=(
        (-16.02, 4.1, 3.8, 0.6, DECK, 2.3),
        (-11.0, 4.67, 4.67, 1.3, DECK, 2.3),
        (-3.0, 4.67, 4.67, 1.5, DECK, 2.3),
        (4.0, 4.6, 4.1, 1.5, DECK, 2.35),
        (10.0, 3.6, 2.7, 1.5, 1.85, 2.75),
        (14.2, 1.5, 0.75, 1.3, 2.3, 3.2),
        (16.02, 0, 0, 0.9, 2.5, 3.4),
    ),
    overhangs=(0.4, 2.4),
    squareness=2.8,
    stripe=0.3,
    paint=paint(0x1B6B4C),
    boot_top=IVORY,
    band=YELLOW,
    deck=DECK_BLUE,
)
PROMENADE = Plan(4.3, -14.2, 8.2, 2.2)
HOUSE = Wheelhouse(Plan(2.4, 3.2, 7.2, 0.9), UPPER_DECK + 0.15, YELLOW)
SEATS = rows([3.2, 2.5], UPPER_DECK, [-5.5, -8.5, -11.5])
GANGWAY = (4.75, DECK, -7.0)


def passenger_ferry() -> list[Part]:
    """The ferry, its windows and its wheel."""
    posts = [-13.9, -10.5, -5.0, -1.0, 3.0]
    half = join(
        with_gate(join(shell(HULL), fender(HULL, CAP_RAIL, WOOD)), GANGWAY, 1.3),
        bars(points(4.15, DECK, posts), points(4.15, UPPER_DECK - 0.1, posts), 0.07, IVORY),
        bitts(0.5).moved(3.3, DECK, -14.9),
        lifeboat(3.6).moved(3.3, UPPER_DECK, 0.4),
        *(hoop(0.38, 0.14, ORANGE).moved(4.3, UPPER_DECK + 0.55, z) for z in (-4.0, -10.0)),
    )
    body = join(
        half.paired(),
        deckhouse(Plan(3.4, -11.5, 9.0, 2.2), (DECK, UPPER_DECK - 0.3), SALOON, rake=1.2),
        slab(PROMENADE, (UPPER_DECK - 0.3, UPPER_DECK), IVORY, WOOD),
        railing_round(PROMENADE, UPPER_DECK),
        slab(HOUSE.plan, (UPPER_DECK, HOUSE.floor), IVORY),
        mast(3.8).moved(y=HOUSE.roof, z=4.8),
        funnel(2.0, 3.7, 3.2, YELLOW, HULL.paint).moved(y=UPPER_DECK, z=-0.4),
        winch(1.0, 0.35, NAVY).moved(y=HULL.deck_height(12.4), z=12.6),
        seats(SEATS, BLUE),
    )
    return with_wheelhouse(body, HOUSE)
