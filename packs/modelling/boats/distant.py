"""Stand-ins for moored boats, of about a hundred triangles each, since a harbour holds hundreds."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..geometry.facets import bars, box, facets, wall_quads
from ..geometry.lofting import points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Floats
from ..materials import DARK_GLASS, Material, paint
from .deckhouse import Plan
from .finishes import IVORY, NAVY, ORANGE, STEEL
from .fishing_boat import DECK as TRAWLER_DECK
from .fishing_boat import HOUSE as TRAWLER_HOUSE
from .fishing_boat import HULL as TRAWLER_HULL
from .hull import Hull
from .sailboat import CLEW, MAST_Z, MASTHEAD
from .sailboat import HULL as SLOOP_HULL
from .wheelhouse import HEAD, ROOF, SILL, Wheelhouse
from .yachts import DECK, GLAZING, SLAB, STOREY, YACHTS, Yacht


def _shell(rail: Floats, waterline: Floats, side: Material, deck: Material) -> Mesh:
    """From points along the left side, from aft."""
    top, foot = (np.vstack([row[::-1], row[:-1] * (-1, 1, 1)]) for row in (rail, waterline - (0, 0.4, 0)))
    return join(facets(wall_quads(foot, top), side), facets(top, deck))


def _hull(hull: Hull) -> Mesh:
    z = np.array(hull.offsets)[:, 0]
    return _shell(hull.side(z, np.array(hull.offsets)[:, 4]), hull.side(z, 0), hull.paint, DECK)


def _house(plan: Plan, heights: tuple[float, float, float, float], rake: float = 0.0) -> Mesh:
    """Between its floor, the sills, the heads of its windows and its roof."""
    shares = (np.array(heights) - heights[0]) / (heights[-1] - heights[0])
    x = np.array([-0.7, 0.7, 1, -1]) * plan.half_width
    rings = [
        points(x, y, [plan.front - rake * share] * 2 + [plan.back] * 2)
        for y, share in zip(heights, shares, strict=True)
    ]
    walls = (facets(wall_quads(*rings[n : n + 2]), DARK_GLASS if n == 1 else IVORY) for n in range(3))
    return join(*walls, facets(rings[-1], IVORY))


def _bridge(house: Wheelhouse, base: float) -> Mesh:
    return _house(house.plan, (base, house.floor + SILL, house.floor + HEAD, house.floor + ROOF))


def _yacht(design: Yacht) -> list[Part]:
    levels = np.array([0, GLAZING.sill * STOREY, GLAZING.head * STOREY, STOREY + SLAB])
    storeys = [_house(plan, tuple(floor + levels), 0.09 * design.length) for plan, floor in design.decks]
    bridge = design.bridge
    spot = np.array([0, bridge.roof, bridge.plan.back + 1.2])
    mast = bars(spot, np.add(spot, (0, 0.7 + 0.07 * design.length, 0)), 0.005 * design.length, IVORY)
    return [Part("body", join(_hull(design.hull), *storeys, _bridge(bridge, bridge.floor - 0.35), mast))]


def _sailboat() -> list[Part]:
    mast = bars((0, 1.4, MAST_Z), (0, MASTHEAD, MAST_Z), 0.09, STEEL)
    boom = bars((0, 2.5, MAST_Z), CLEW, 0.14, NAVY)
    cabin = _house(Plan(1.0, -1.6, 3.0), (0.98, 1.2, 1.37, 1.48), 0.9)
    return [Part("body", join(_hull(SLOOP_HULL), cabin, mast, boom))]


def _fishing_boat() -> list[Part]:
    frame = np.array([(1.7, 0.8, -5.1), (1.3, 3.9, -5.5), (-1.3, 3.9, -5.5), (-1.7, 0.8, -5.1)])
    house = TRAWLER_HOUSE
    rig = (
        bars(frame[:-1], frame[1:], 0.1, ORANGE),
        bars((0, house.roof, 1), (0, house.roof + 3.2, 0.85), 0.08, IVORY),
    )
    return [Part("body", join(_hull(TRAWLER_HULL), _bridge(house, TRAWLER_DECK), *rig))]


def _speedboat() -> list[Part]:
    rail = points([1.15, 1.3, 0.9, 0], [0.7, 0.75, 0.85, 0.95], [-2.7, 0.2, 2.1, 3.3])
    screen = facets([(-1.0, 0.8, 0.9), (1.0, 0.8, 0.9), (0.95, 1.4, 0.45), (-0.95, 1.4, 0.45)], DARK_GLASS)
    fittings = (
        box((-0.8, 0.8), (0.5, 0.9), (-2.2, -0.2), NAVY),
        box((-0.25, 0.25), (0.2, 1.1), (-3.3, -2.7), NAVY),
    )
    return [
        Part("body", join(_shell(rail, rail * (0.85, 0, 0.88), paint(0xF3F2EE), IVORY), screen, *fittings))
    ]


STAND_INS: dict[str, Callable[[], list[Part]]] = {
    "speedboat": _speedboat,
    "sailboat": _sailboat,
    "fishing-boat": _fishing_boat,
    **{name: partial(_yacht, design) for name, design in YACHTS.items()},
}
