"""The left half of the body below the windows."""

import numpy as np

from ..geometry.lofting import half_shell, loft, oval, points
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats, Region, above, below, between, prism
from ..geometry.solids import lathe
from ..materials import BLACK
from .design import Design
from .finishes import TRIM
from .markings import SKIRT, markings
from .surfaces import FINE, SHOULDER, body_grid, deck_height, half_width

ARCH_GAP = 0.05
# From the middle of a tyre to the back of its well: room for full lock.
WELL_DEPTH = 0.35
BED_DEPTH = 0.5


def lower_body(design: Design, cabin_foot: Floats) -> Mesh:
    """The skin, open under the cabin, with its underside, wheel arches and load bed."""
    grid = body_grid(design, FINE)
    hatch = prism("xz", cabin_foot[:, ::2]).shrunk(0.004)
    # The outline's last edge is the centre line, where the opening goes on into the other half.
    skin = half_shell(grid, [design.paint]).without(Region(hatch.planes[:-1]))
    skin = skin.marked(*markings(design))
    if design.bed:
        skin = join(skin.without(_bed_opening(design, *design.bed)), _bed(design, *design.bed))
    underside = loft([grid[0], grid[0] * (0, 1, 1)], BLACK, closed=False)
    body = clear_of_wheels(design, join(skin, underside))
    return join(body, *(_arch(design, axle) for axle in design.axles))


def clear_of_wheels(design: Design, mesh: Mesh) -> Mesh:
    """A left half, less whatever would show inside the wheel wells."""
    radius = design.size.wheel_radius
    for axle in design.axles:
        circle = oval(20) * (radius + ARCH_GAP + 0.002) + (axle, radius)
        mesh = mesh.without(above("x", design.size.track / 2 - WELL_DEPTH) & prism("zy", circle))
    return mesh


def _bed(design: Design, rear: float, front: float) -> Mesh:
    """The walls and ribbed floor of the load bed."""
    side = _bed_half_width(design)
    x, z = np.array(
        [(0, rear), (side / 2, rear), (side, rear), (side, front), (side / 2, front), (0, front)]
    ).T
    rim = points(x, deck_height(design, x, z), z)
    floor = rim[2, 1] - BED_DEPTH
    walls = loft([rim, points(x, floor, z)], design.paint, closed=False)
    across = np.linspace(0, side, 21)
    ribs = floor + 0.02 * (np.arange(21) % 4 // 2)
    return join(walls, loft([points(across, ribs, end) for end in (rear, front)], TRIM, closed=False))


def _bed_half_width(design: Design) -> float:
    return half_width(design) - SHOULDER - 0.06


def _bed_opening(design: Design, rear: float, front: float) -> Region:
    return between("z", rear, front) & below("x", _bed_half_width(design))


def _arch(design: Design, axle: float) -> Mesh:
    size = design.size
    radius, side, inner = size.wheel_radius + ARCH_GAP, size.width / 2, size.track / 2 - WELL_DEPTH
    well = lathe([(inner, 0), (inner, radius), (side, radius)], BLACK)
    finish, band = (BLACK, 0.05) if design.body.cladding else (design.paint, 0.012)
    lip = [(side, radius), (side, radius + band)]
    flare = lathe([*lip, (side - 0.06, radius + band + 0.055)], finish)
    arch = join(well, flare).moved(y=size.wheel_radius, z=axle).without(below("y", design.body.sill))
    return arch if design.body.cladding else arch.painted(BLACK, below("y", design.body.sill + SKIRT))
