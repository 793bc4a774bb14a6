"""A drive-through ferry: a ramp at each end, and a saloon that bridges the car deck."""

import numpy as np

from ..geometry.facets import bars, box
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, below, between
from ..materials import paint
from .boarding import with_gate
from .deckhouse import CABINS, SALOON, Plan, deckhouse, slab
from .finishes import ASPHALT, BLUE, DECK_BLUE, GREY, IVORY, RED, SOOT, YELLOW
from .fittings import bitts, funnel, lifeboat, mast
from .hull import Hull, shell
from .rails import railing_round
from .seating import rows, seats
from .wheelhouse import Wheelhouse, with_wheelhouse

HALF_LENGTH, RAMP_HALF_WIDTH = 32.1, 4.4
DECK, SALOON_DECK, SUN_DECK = 1.5, 6.6, 9.6
HULL = Hull(
    offsets=(
        (-30.0, 5.6, 5.2, 0.7, DECK, 3.5),
        (-25.0, 7.6, 6.6, 2.2, DECK, 3.2),
        (-15.0, 8.8, 8.8, 3.0, DECK, 3.0),
        (15.0, 8.8, 8.8, 3.0, DECK, 3.0),
        (25.0, 7.4, 6.6, 2.4, DECK, 3.5),
        (30.0, 5.6, 5.0, 0.9, DECK, 4.0),
    ),
    overhangs=(0.6, 0.7),
    squareness=3.5,
    stripe=0.4,
    paint=paint(0x17468C),
    boot_top=RED,
    band=IVORY,
    deck=ASPHALT,
    plating=0.2,
)
TOP = Plan(8.3, -15.5, 11.5, 2.0)
HOUSE = Wheelhouse(Plan(4.8, 5.8, 10.4, 1.2), SUN_DECK + 0.3, BLUE)
SEATS = rows([7.1, 6.4], SUN_DECK, [-7.5, -10.5, -13.5])
GANGWAY = (8.8, DECK, 0.0)


def car_ferry() -> list[Part]:
    """The ferry with both ramps raised, its windows and its wheel."""
    casing = deckhouse(Plan(1.0, -13.0, 9.5, 0.5), (DECK, SALOON_DECK - 0.4), CABINS._replace(pitch=2.8))
    half = join(
        with_gate(_hull(), GANGWAY, 1.9),
        casing.moved(x=6.7),
        _ramp(1),
        _ramp(-1),
        lifeboat(5.5).moved(6.8, SUN_DECK, 0.5),
        *(bitts(0.7).moved(6.9, DECK, z) for z in (-20.0, 20.0)),
    )
    body = join(
        half.paired(),
        slab(TOP, (SALOON_DECK - 0.4, SALOON_DECK), HULL.paint, DECK_BLUE),
        deckhouse(TOP.grown(-0.4), (SALOON_DECK, SUN_DECK - 0.25), SALOON, rake=0.4),
        slab(TOP, (SUN_DECK - 0.25, SUN_DECK), IVORY, DECK_BLUE),
        railing_round(TOP, SUN_DECK, 0.04),
        slab(HOUSE.plan, (SUN_DECK, HOUSE.floor), IVORY),
        mast(5.5).moved(y=HOUSE.roof, z=7.8),
        funnel(3.2, 5.4, 5.2, RED).moved(y=SUN_DECK, z=-1.5),
        seats(SEATS, BLUE),
    )
    return with_wheelhouse(body, HOUSE)


def _hull() -> Mesh:
    """The left half, open at both ends and with lanes on its deck."""
    half = shell(HULL).without(below("x", RAMP_HALF_WIDTH) & above("y", DECK + 0.01))
    lanes = [between("x", x - 0.09, x + 0.09) for x in (1.4, 4.2)]
    return join(half.apart_from(ASPHALT), half.only(ASPHALT).painted(YELLOW, *lanes))


def _ramp(end: int) -> Mesh:
    """The left half of the bow's ramp, or of the stern's at -1, with its post and its cable."""
    length, lift = 3.9, 0.9
    plate = box((0, RAMP_HALF_WIDTH), (-0.25, 0), (0, length), HULL.paint, GREY)
    treads = [(SOOT, between("z", z, z + 0.12)) for z in np.arange(0.5, 3.2, 0.6)]
    surface = plate.only(GREY).marked((YELLOW, above("z", length - 0.4)), *treads)
    raised = join(plate.apart_from(GREY), surface).turned("x", -lift)
    hinge = HALF_LENGTH - length * np.cos(lift) - 0.25 * np.sin(lift)
    post = box((4.35, 4.95), (DECK, 6.4), (hinge - 1.1, hinge - 0.4), IVORY, YELLOW)
    cable = bars((4.4, 6.2, hinge - 0.5), (4.3, DECK + 2.8, hinge + 2.2), 0.05, SOOT)
    ramp = join(raised.moved(y=DECK, z=hinge), post, cable)
    return ramp if end > 0 else ramp.turned("y", np.pi).mirrored()
