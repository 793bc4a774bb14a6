"""A cruising sloop under motor, with its sails sheeted to port, where they leave the helmsman his view."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.facets import bars, box, facets, wall_quads
from ..geometry.lofting import loft, oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import above, between, prism
from ..geometry.solids import block, tube
from ..materials import Material, paint
from .deckhouse import Glazing, Plan, deckhouse
from .finishes import ANTIFOULING, BUFF, IVORY, NAVY, ORANGE, RED, SOOT, STEEL, WOOD
from .fittings import hoop
from .helm import HUB, instruments, wheel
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
# The ends of the forestay, and of the boom.
HEAD, TACK, CLEW = (0.0, MASTHEAD - 0.1, MAST_Z), (0.0, 1.3, 5.2), (0.85, 2.62, -3.0)
SAILCLOTH = Material("sailcloth", 0xFFFFFF, roughness=0.85, glow=0.12)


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
    x, y, z = np.add(HELM, HUB).tolist()
    panel = instruments(block((0.42, 0.15, 0.08), SOOT, 0.012).moved(z=0.04), (0.125, -0.125, 0), 0.053, 0.45)
    return [
        Part("body", body),
        Part("sails", _sails()),
        wheel(HELM, 0.24),
        *(part.moved(x, y + 0.02, z + 0.28) for part in panel),
    ]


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
    stalk = tube([(x, y - 0.12, z + 0.3), (x, y, z + 0.33)], 0.025, IVORY)
    chairs = [seats([hip], NAVY, hip[1] - SOLE) for hip in (HELM, *SEATS)]
    return join(well, door, pedestal, stalk, *chairs)


def _rig() -> Mesh:
    head, tack, clew = np.array([HEAD, TACK, CLEW])
    spars = join(
        tube([(0, 1.4, MAST_Z), (0, MASTHEAD, MAST_Z)], 0.075, STEEL, 8),
        tube([(0, 2.5, MAST_Z), clew], 0.06, STEEL),
        bars((0, 1.55, MAST_Z), (0, 2.52, 0), 0.02, STEEL),
    )
    shroud = np.array([HULL.rail(0.7) - (0.08, 0, 0), (1.15, 6.0, 0.85), (0.8, 10.3, 0.9), head])
    roots = points(0, shroud[1:3, 1], MAST_Z)
    wires = bars([*shroud[:-1], shroud[0], head], [*shroud[1:], roots[0], (1.2, 1.05, -5.25)], 0.011, STEEL)
    side = join(wires, bars(roots, shroud[1:3], 0.025, STEEL))
    return join(spars, side.paired(), bars(head, tack, 0.011, STEEL))


def _sails() -> Mesh:
    head, tack = np.array([HEAD, TACK])
    main = _sail(
        (0, 2.58, MAST_Z - 0.07), (0, MASTHEAD - 0.3, MAST_Z - 0.07), np.add(CLEW, (0, 0.08, 0)), 0.2
    )
    jib = _sail(tack + 0.05 * (head - tack), tack + 0.93 * (head - tack), (1.15, 2.35, 1.2), 0.0)
    bands = (
        (SAILCLOTH.tinted(0x1C3054), between("y", 9.0, 9.9)),
        (SAILCLOTH.tinted(0xC42F26), between("y", 8.45, 8.75)),
    )
    return join(main, jib).marked(*bands)


def _sail(tack: ArrayLike, head: ArrayLike, clew: ArrayLike, roach: float) -> Mesh:
    """A triangle with a belly to port. `roach` rounds its after edge."""
    up, aft = np.linspace(0, 1, 11)[:, None, None], np.linspace(0, 1, 8)[None, :, None]
    chord = np.subtract(clew, tack) * (1 - 0.97 * up) * (1 + 4 * roach * up)
    belly = 0.1 * np.abs(chord[..., 2:]) * np.sin(np.pi * aft**0.8) * np.minimum(0.3 + 4 * up, 1)
    grid = np.add(tack, up * np.subtract(head, tack)) + aft * chord + belly * (1, 0, 0)
    return loft(grid, SAILCLOTH.tinted(0xF6F3EA), closed=False)
