"""A feeder ship, stacked with forty-foot containers."""

import numpy as np

from ..geometry.facets import box
from ..geometry.mesh import Mesh, Part, join
from ..materials import paint
from .cargo_ship import cargo_ship, wing_seats
from .deckhouse import Plan
from .finishes import COAT, DECK_RED, GREY, IVORY, ORANGE, RED
from .hull import Hull
from .wheelhouse import Wheelhouse

DECK, HATCH_TOP = 6.0, 7.4
HULL = Hull(
    offsets=(
        (-75.0, 11.0, 6.0, 0.7, DECK, 6.2),
        (-62.0, 13.0, 11.0, 4.8, DECK, 6.2),
        (-44.0, 13.2, 13.2, 7.0, DECK, 6.2),
        (26.0, 13.2, 13.2, 7.0, DECK, 6.2),
        (54.0, 11.2, 7.4, 7.0, DECK, 6.2),
        (60.0, 9.6, 5.2, 7.0, 8.6, 9.8),
        (71.5, 3.8, 1.2, 6.9, 9.4, 10.6),
        (75.0, 0, 0, 6.4, 9.7, 10.9),
    ),
    overhangs=(3.0, 6.5),
    squareness=4.5,
    stripe=0.9,
    paint=paint(0x1A5A94),
    boot_top=RED,
    band=IVORY,
    deck=DECK_RED,
    plating=0.3,
)
HOUSE = Wheelhouse(Plan(7.0, -59.0, -53.0, 1.0), DECK + 22.4, ORANGE)
SEATS = wing_seats(HOUSE)
GANGWAY = (13.2, 1.5, -30.0)

WIDTH, HEIGHT, LENGTH = 2.44, 2.59, 12.19  # ISO 668, size 1AA
# The z, rows and tiers of each bay. They step down forward, under the sight line from the helm to the bow.
BAYS = (
    (-44.0, 9, 5),
    (-30.4, 9, 5),
    (-16.8, 9, 5),
    (-3.2, 9, 4),
    (10.4, 9, 4),
    (24.0, 9, 3),
    (37.6, 7, 3),
    (50.4, 5, 2),
)
COLOURS = (0xB5392C, 0x22599C, 0xDD7A22, 0x2F7D57, 0xDCDCD4, 0x7C3129, 0x4FA3C7, 0xD9AE32, 0x7E878C)


def container_ship() -> list[Part]:
    """The ship, its windows and its wheel."""
    return cargo_ship(HULL, HOUSE, GANGWAY, ORANGE, _cargo())


def _cargo() -> Mesh:
    # Gaps between the boxes draw their outlines.
    size = ((-WIDTH / 2, WIDTH / 2), (0.1, HEIGHT), (-LENGTH / 2, LENGTH / 2))
    boxes = [box(*size, COAT.tinted(colour)) for colour in COLOURS]
    pitch, random = WIDTH + 0.14, np.random.default_rng(7)
    cargo = []
    for z, count, tiers in BAYS:
        half = count * pitch / 2
        cargo.append(box((-half, half), (DECK, HATCH_TOP + 0.1), (z - 6.3, z + 6.3), GREY))
        for x in (np.arange(count) - (count - 1) / 2) * pitch:
            stack = random.integers(len(boxes), size=tiers - (random.random() < 0.35))
            cargo += [boxes[n].moved(x, HATCH_TOP + tier * HEIGHT, z) for tier, n in enumerate(stack)]
    return join(*cargo)
