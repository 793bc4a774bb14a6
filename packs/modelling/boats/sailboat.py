"""A cruising sloop under motor, with its sails furled."""

import numpy as np

from ..geometry.facets import bars, box, facets, wall_quads
from ..geometry.lofting import loft, oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, prism
from ..geometry.solids import block, tube
from ..materials import paint
from .deckhouse import Glazing, Plan, deckhouse
from .finishes import ANTIFOULING, BUFF, IVORY, NAVY, ORANGE, RED, SOOT, STEEL, WOOD
from .fittings import hoop
from .helm import HUB, dial, wheel
from .hull import Hull, shell
from .rails import railing
from .seating import SITTING, seats

HULL = Hull(
    offsets=(
        (-5.35, 1.42, 1.0, 0.05, 1.0, 1.05),
        (-3.4, 1.7, 1.42, 0.32, 0.98, 1.03),
        (-0.8, 1.8, 1.56, 0.52, 1.0, 1.05),
        (1.8, 1.48, 1.18, 0.46, 1.08, 1.13),
        (4.0, 0.72, 0.48, 0.24, 1.19, 1.24),
        (5.35, 0, 0, 0.03, 1.27, 1.32),
    ),
    overhangs=(0.35, 0.9),
    squareness=2.0,
    stripe=0.13,
    paint=paint(0xF3F1E8),
    boot_top=RED,
    band=NAVY,
    deck=BUFF,
    plating=0.05,
)
COCKPIT, SOLE = Plan(1.05, -4.95, -1.6, 0.05), 0.62
# To starboard, where the mast does not hide the bow.
HELM = (-0.55, 1.34, -4.45)
# To port, out of the helmsman's view.
SEATS = [(0.68, SOLE + SITTING, z) for z in (-2.55, -3.55, -4.55)]
MAST_Z, MASTHEAD = 1.1, 14.6


def sailboat() -> list[Part]:
    """The yacht and its wheel."""
    half = shell(HULL).without(prism("xz", COCKPIT.ring(0)[:, ::2]) & above("y", SOLE))
    edge = HULL.rail(np.linspace(-5.25, 5.0, 10)) - (0.06, 0.03, 0)
    lifelines = railing([edge[0] * (0.4, 1, 1), *edge, (0, 1.28, 5.25)], 0.58, 0.011, 2.0, STEEL)
    coachroof = deckhouse(Plan(1.0, -1.6, 3.0, 0.6), (0.98, 1.48), Glazing(1.2, 0.7, 0.45, 0.78), rake=0.9)
    hatches = [box((-0.3, 0.3), (1.48, 1.52), z, SOOT) for z in ((-1.62, -0.8), (1.35, 1.85))]
    buoy = hoop(0.26, 0.1, ORANGE).moved(1.36, 1.36, -4.8)
    fins = join(_fin(-0.4, -1.5, 0.3, 0.95, 0.12), _fin(-0.1, -1.25, -4.2, 0.3, 0.04))
    body = join(join(half, lifelines).paired(), coachroof, *hatches, buoy, fins, _cockpit(), _rig())
    return [Part("body", body), wheel(HELM, 0.24)]


def _fin(top: float, foot: float, z: float, half_chord: float, half_thickness: float) -> Mesh:
    u, v = oval(12).T
    root = points(half_thickness * u, top, z + half_chord * v)
    tip = points(half_thickness * u, foot, z + half_chord * (0.65 * v - 0.3))
    return loft([root, tip], ANTIFOULING, capped=True)


def _cockpit() -> Mesh:
    floor, rim, lip = COCKPIT.ring(SOLE), COCKPIT.ring(1.14), COCKPIT.grown(0.14).ring(0.97)
    well = join(facets([wall_quads(rim, floor), wall_quads(lip, rim)], IVORY), facets(floor, WOOD))
    door = box((-0.3, 0.3), (SOLE + 0.1, 1.48), (-1.64, -1.6), WOOD)
    x, y, z = np.add(HELM, HUB)
    pedestal = tube([(x, SOLE, z + 0.36), (x, y - 0.1, z + 0.3), (x, y, z + 0.03)], 0.045, IVORY, 8)
    pod = join(block((0.36, 0.16, 0.08), SOOT, 0.02), dial(0.05).moved(0.08, 0, -0.04).paired())
    chairs = [seats([hip], NAVY, hip[1] - SOLE) for hip in (HELM, *SEATS)]
    return join(well, door, pedestal, pod.turned("x", 0.5).moved(x, y - 0.02, z + 0.3), *chairs)


def _rig() -> Mesh:
    head, tack, clew = np.array([(0, MASTHEAD - 0.1, MAST_Z), (0, 1.3, 5.2), (0, 2.62, -3.1)])
    spars = join(
        tube([(0, 1.4, MAST_Z), (0, MASTHEAD, MAST_Z)], 0.075, STEEL, 8),
        tube([(0, 2.5, MAST_Z), clew], 0.06, STEEL),
        bars((0, 1.55, MAST_Z), (0, 2.52, 0), 0.02, STEEL),
    )
    shroud = np.array([HULL.rail(0.7) - (0.08, 0, 0), (1.15, 6.0, 0.85), (0.8, 10.3, 0.9), head])
    roots = points(0, shroud[1:3, 1], MAST_Z)
    wires = bars([*shroud[:-1], shroud[0], head], [*shroud[1:], roots[0], (1.2, 1.05, -5.25)], 0.011, STEEL)
    side = join(wires, bars(roots, shroud[1:3], 0.025, STEEL))
    jib = tube(tack + (head - tack) * [[0.05], [0.9]], 0.05, IVORY)
    return join(spars, side.paired(), bars(head, [tack, clew], 0.011, STEEL), jib, _furled_mainsail())


def _furled_mainsail() -> Mesh:
    u, v = oval(8).T
    # z, half-width and half-height of the cover, which peaks where the sail's slides stack on the mast.
    sections = (
        (1.03, 0.09, 0.55),
        (0.6, 0.15, 0.3),
        (-0.6, 0.16, 0.2),
        (-2.0, 0.12, 0.15),
        (-2.95, 0.06, 0.08),
    )
    return loft([points(w * u, 2.54 - 0.028 * z + h * (v + 1), z) for z, w, h in sections], NAVY, capped=True)
