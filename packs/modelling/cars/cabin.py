"""The windows, pillars and roof."""

from itertools import pairwise

import numpy as np
from scipy.spatial import ConvexHull

from ..geometry.lining import lining, reveal
from ..geometry.lofting import half_shell
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats, Region, above, below, between, chamfered, prism
from ..materials import BLACK, Material
from .design import Design
from .finishes import GLASS_INSIDE, GLASS_OUTSIDE, HEADLINING, TRIM
from .markings import SEAM
from .surfaces import FINE

# The rows of the grid at the foot and at the top of the glass.
SILL, HEADER = 1, len(FINE.glass_levels) - 1
# The column at the side of the windscreen pillar.
PILLAR = -1 - FINE.end - FINE.corner
LINING_DEPTH = 0.018
WINDOW_FRAME = 0.016
PILLAR_WIDTH = 0.08
# How far back a pillar between side windows leans, per metre of height.
PILLAR_LEAN = 0.16
LOAD_DOOR_WINDOW = ((0.07, 1.35), (0.68, 1.35), (0.64, 1.76), (0.07, 1.76))

# Marks the cells that side windows may be cut from.
_SIDE = Material("side", 0)


def greenhouse(design: Design, grid: Floats) -> tuple[Mesh, Mesh]:
    """The roof and pillars with their lining, and the glass."""
    shell = _glazed_half(design, grid)
    frame, glass = shell.apart_from(GLASS_OUTSIDE), shell.only(GLASS_OUTSIDE).paired()
    inside = lining(frame, LINING_DEPTH, HEADLINING)
    if design.bulkhead is not None:
        inside = inside.without(below("z", design.bulkhead - 0.05))
        frame = _with_load_doors(design, frame)
    solid = join(join(frame, inside).paired(), reveal(glass, LINING_DEPTH, TRIM))
    return solid, join(glass, lining(glass, 0.002, GLASS_INSIDE))


def _glazed_half(design: Design, grid: Floats) -> Mesh:
    finishes = [design.paint, GLASS_OUTSIDE, _SIDE, BLACK]
    screen, flank, cowl = range(1, len(finishes))
    cells = np.zeros((len(grid) - 1, grid.shape[1] - 1), dtype=np.intp)
    cells[:SILL, -FINE.end :] = cowl
    cells[SILL:HEADER, -FINE.end :] = screen
    if design.bulkhead is None:
        cells[SILL:HEADER, : FINE.end] = screen
    cells[:, FINE.end + FINE.corner : PILLAR + 1] = flank
    shell = half_shell(grid, finishes, cells)
    outline = _side_glass(design, grid)
    panes = [(GLASS_OUTSIDE, gap & outline.shrunk(WINDOW_FRAME)) for gap in _between_pillars(design, grid)]
    side = shell.only(_SIDE).all_in(design.paint).marked(*panes, (BLACK, outline))
    return join(shell.apart_from(_SIDE), side)


def _side_glass(design: Design, grid: Floats) -> Region:
    foot_end, top_end = design.cabin.glass_end
    sill, header = (grid[row, FINE.end + FINE.corner : PILLAR + 1, :0:-1] for row in (SILL, HEADER))
    middle = (top_end + header[-1, 0]) / 2
    corners = np.array(
        [
            *grid[SILL : HEADER + 1 : HEADER - SILL, PILLAR, :0:-1],
            (middle, np.interp(middle, *header.T) + 0.008),
            (top_end, np.interp(top_end, *header.T)),
            (foot_end, np.interp(foot_end, *sill.T)),
            grid[SILL + 1, PILLAR, :0:-1],
        ]
    )
    return prism("zy", chamfered(corners[ConvexHull(corners).vertices], 0.045))


def _between_pillars(design: Design, grid: Floats) -> list[Region]:
    y = grid[SILL, PILLAR, 1]
    gaps = []
    for rear, front in pairwise([-9.0, *design.cabin.pillars, 9.0]):
        rear, front = rear + PILLAR_WIDTH / 2, front - PILLAR_WIDTH / 2
        edges = [(rear, -1), (front, -1), (front, 1), (rear, 1)]
        gaps.append(prism("zy", [(z - PILLAR_LEAN * up, y + up) for z, up in edges]))
    return gaps


def _with_load_doors(design: Design, frame: Mesh) -> Mesh:
    """A van's sliding door and the pair at its back."""
    _, front, rear = design.doors
    head = design.size.height - design.cabin.roof_depth - 0.05
    flank, back = above("x", 0.6) & below("y", head + SEAM), below("z", design.cabin.top[0] + 0.05)
    window = prism("xy", chamfered(LOAD_DOOR_WINDOW, 0.04))
    return frame.painted(
        BLACK,
        *(between("z", z, z + SEAM) & flank for z in (rear, front)),
        between("z", rear, front) & above("y", head) & flank,
        back & below("x", SEAM / 2) & below("y", head + 0.05),
        back & window,
    )
