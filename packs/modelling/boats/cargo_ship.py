"""What cargo ships share: a tower aft with the bridge on top, mooring gear, rails and side doors."""

from itertools import pairwise

import numpy as np

from ..geometry.facets import bars, box
from ..geometry.mesh import Mesh, Part, join
from ..materials import Material
from .boarding import with_side_door
from .deckhouse import CABINS, Plan, deckhouse, slab
from .finishes import DECK_GREEN, GREY, IVORY, NAVY
from .fittings import bitts, funnel, lifeboat, mast, winch
from .hull import Hull, shell
from .rails import railing, railing_round
from .seating import Point, rows, seats
from .wheelhouse import Wheelhouse, with_wheelhouse

STOREY = 2.8
# Thicker than life, or they would shimmer from where a ship is watched.
RAIL_RADIUS = 0.05
WING_HALF_SPAN = 12.2


def wing_seats(bridge: Wheelhouse) -> list[Point]:
    """Hips on the bridge's open wings."""
    return rows([10.9, 10.1], bridge.floor, [bridge.plan.front - 2.4])


def cargo_ship(hull: Hull, bridge: Wheelhouse, gangway: Point, livery: Material, cargo: Mesh) -> list[Part]:
    """A ship's nodes, with `cargo` on its deck and `livery` on its funnel."""
    deck = hull.deck_height(0)
    stern, stem = hull.offsets[0][0], hull.offsets[-1][0]
    edge = hull.rail(
        np.interp(np.arange(9), [0, 3, 4, 8], [stern + 0.2, 0.6 * stern, 0.4 * stem, 0.72 * stem])
    )
    edge -= (0.2, 0, 0)
    half = join(
        with_side_door(shell(hull), gangway, deck),
        railing([edge[0] * (0, 1, 1), *edge], 1.0, RAIL_RADIUS, 4.5),
        winch(1.8, 0.8, GREY).moved(2.6, hull.deck_height(stem - 9), stem - 9),
        bitts(1.0).moved(7.0, deck, stern + 3),
        lifeboat(7.0).moved(10.0, deck + STOREY, bridge.plan.front - 7),
    )
    body = join(
        half.paired(),
        _tower(bridge, deck, livery),
        mast(7.0).moved(y=hull.deck_height(stem - 5), z=stem - 5),
        cargo,
    )
    return with_wheelhouse(body, bridge)


def _tower(bridge: Wheelhouse, deck: float, livery: Material) -> Mesh:
    front, top = bridge.plan.front, bridge.floor
    block, base = Plan(7.8, front - 9.5, front - 0.2, 0.6), Plan(11.4, front - 11.5, front, 0.6)
    levels = np.linspace(deck, top, round((top - deck) / STOREY) + 1)
    storeys = []
    for low, high in pairwise(levels):
        plan = base if low == deck else block
        storeys.append(deckhouse(plan, (low, high - 0.2), CABINS._replace(pitch=2.5)))
        storeys.append(slab(plan.grown(0.3), (high - 0.2, high), IVORY, DECK_GREEN))
    wing = box((8.1, WING_HALF_SPAN), (top - 0.3, top), (front - 4, front), IVORY, DECK_GREEN)
    corners = [
        (7.0, top, front),
        (WING_HALF_SPAN, top, front),
        (WING_HALF_SPAN, top, front - 4),
        (8, top, front - 4),
    ]
    brace = bars((11.6, top - 0.3, front - 2), (7.8, top - 4.5, front - 2), 0.25, IVORY)
    casing = top - 3 * STOREY
    return join(
        *storeys,
        join(wing, brace, railing(corners, radius=0.04)).paired(),
        railing_round(Plan(8.1, front - 9.8, front - 4, 0), top, 0.04),
        slab(Plan(3.6, front - 16.5, front - 9.5), (deck, casing), IVORY, DECK_GREEN),
        funnel(5.0, 4 * STOREY + 1, 6.0, livery).moved(y=casing, z=front - 13),
        mast(7.5).moved(y=bridge.roof, z=front - 3),
        seats(wing_seats(bridge), NAVY),
    )
