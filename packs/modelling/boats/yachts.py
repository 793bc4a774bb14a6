"""Motor yachts of three sizes: a flared hull, raked decks with dark glazing, and a bridge on top."""

from typing import NamedTuple

from ..geometry.facets import box
from ..geometry.mesh import Mesh, Part, join
from ..materials import paint
from .deckhouse import Glazing, Plan, deckhouse, slab
from .finishes import COAT, IVORY, NAVY, WOOD
from .fittings import bitts, mast
from .hull import Hull, shell
from .rails import railing_round
from .seating import Point, rows, seats
from .wheelhouse import Wheelhouse, with_wheelhouse

DECK = COAT.tinted(0xD9D2C2)
GLAZING = Glazing(2.6, 0.9, 0.42, 0.82)
STOREY, SLAB = 2.3, 0.2
# As shares: the station, the half-breadths at the rail and the waterline, the depth and the sheer.
LINES = (
    (-1.0, 0.9, 0.86, 0.45, 0.0),
    (-0.55, 1.0, 0.93, 1.0, 0.0),
    (0.0, 1.0, 0.88, 1.0, 0.1),
    (0.45, 0.85, 0.6, 1.0, 0.45),
    (0.8, 0.45, 0.22, 0.8, 0.8),
    (1.0, 0.0, 0.0, 0.4, 1.0),
)


class Yacht(NamedTuple):
    """In metres."""

    length: float
    beam: float
    draft: float
    deck: float
    """Aft, where one steps aboard."""
    sheer: float
    """By which the bow is higher."""
    storeys: int
    """Under the bridge."""

    @property
    def hull(self) -> Hull:
        """Its lines."""
        half, bulwark = self.beam / 2, 0.3 + 0.012 * self.length
        decks = [self.deck + self.sheer * row[4] for row in LINES]
        offsets = tuple(
            (z * self.length / 2, rail * half, waterline * half, depth * self.draft, deck, deck + bulwark)
            for (z, rail, waterline, depth, _), deck in zip(LINES, decks, strict=True)
        )
        white = paint(0xF3F2EE)
        return Hull(offsets, (0.0, 0.09 * self.length), 2.2, 0.16, white, NAVY, IVORY, DECK, 0.08)

    @property
    def decks(self) -> list[tuple[Plan, float]]:
        """The plan and the floor of each storey."""
        return [
            (
                Plan(
                    self.beam * (0.38 - 0.04 * n),
                    self.length * (0.09 * n - 0.3),
                    self.length * (0.24 - 0.05 * n),
                    0.16 * self.beam,
                ),
                self.deck + n * (STOREY + SLAB),
            )
            for n in range(self.storeys)
        ]

    @property
    def bridge(self) -> Wheelhouse:
        """On the top storey, or on a small boat just over the deck."""
        floor = self.deck + (self.storeys * (STOREY + SLAB) or 0.35)
        front = self.length * (0.1 - 0.02 * self.storeys)
        return Wheelhouse(
            Plan(min(0.34 * self.beam, 2.2), front - 2.4 - 0.08 * self.length, front, 0.5), floor, IVORY
        )

    @property
    def guests(self) -> list[Point]:
        """Their hips, on the after deck."""
        return rows([0.2 * self.beam], self.deck, [-0.41 * self.length])


YACHTS = {
    "cabin-cruiser": Yacht(12.4, 4.0, 1.0, 0.8, 0.7, 0),
    "motor-yacht": Yacht(23.6, 5.9, 1.6, 1.3, 1.2, 1),
    "superyacht": Yacht(44.0, 8.6, 2.4, 1.7, 2.4, 2),
}


def yacht(design: Yacht) -> list[Part]:
    """The yacht, its windows and its wheel."""
    bridge, length = design.bridge, design.length
    body = join(
        join(shell(design.hull), bitts(0.35).moved(0.36 * design.beam, design.deck, -0.46 * length)).paired(),
        *(_storey(plan, floor, length) for plan, floor in design.decks),
        *(() if design.storeys else _coachroof(design)),
        mast(0.7 + 0.07 * length).moved(y=bridge.roof, z=bridge.plan.back + 1.2),
        seats(design.guests, NAVY),
    )
    return with_wheelhouse(body, bridge)


def _storey(plan: Plan, floor: float, length: float) -> Mesh:
    """Its roof shades the deck behind it, and has sunbeds."""
    rake, top = 0.09 * length, floor + STOREY + SLAB
    roof = Plan(plan.half_width + 0.3, plan.back - 0.08 * length, plan.front - rake + 0.3, plan.corner)
    beds = box(
        (0.2, plan.half_width - 0.5), (top, top + 0.35), (roof.back + 0.6, roof.back + 2.5), IVORY, DECK
    )
    return join(
        deckhouse(plan, (floor, floor + STOREY), GLAZING, rake=rake),
        slab(roof, (floor + STOREY, top), IVORY),
        box((-plan.half_width, plan.half_width), (top, top + 0.02), (roof.back + 0.3, plan.back + 1.5), WOOD),
        railing_round(roof, top, 0.025),
        beds.paired(),
    )


def _coachroof(design: Yacht) -> tuple[Mesh, Mesh]:
    """The bridge's plinth, and the low cabin ahead of it."""
    bridge = design.bridge
    cabin = Plan(0.27 * design.beam, bridge.plan.front, 0.33 * design.length, 0.6)
    low = deckhouse(cabin, (design.deck, bridge.floor + 0.75), Glazing(1.2, 0.7, 0.6, 0.85), rake=0.9)
    return slab(bridge.plan, (design.deck, bridge.floor), IVORY), low
