"""The left half of the cabin below the windows: doors, floor, dashboard and seats."""

import numpy as np

from ..geometry.lofting import half_shell, loft, points
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats, above, below, between
from ..geometry.solids import block, tube
from ..materials import ALLOY, BLACK
from .cabin import HEADER, PILLAR, SILL
from .design import Design, Point
from .finishes import TRIM

DOOR_THICKNESS = 0.045
# The brow of the dashboard, above and ahead of the driver's hip.
DASH_RISE, DASH_REACH = 0.41, 0.7
FOOTWELL = 1.12
RECLINE = 0.1


def interior(design: Design, grid: Floats) -> Mesh:
    """All that both sides of the cabin have in common."""
    sill = grid[SILL]
    door = sill[PILLAR, 0] - DOOR_THICKNESS
    parts = [_tub(design, sill), _dashboard(design, sill), _door_fittings(design.driver, door)]
    parts.append(_seat(design, design.driver, 0.5))
    if design.rear_seat:
        parts += [_bench(design, design.rear_seat, door), _shelf(sill, design.rear_seat[2] - 0.3)]
    if design.bulkhead is not None:
        return join(
            join(*parts).without(below("z", design.bulkhead)), _bulkhead(design, grid, design.bulkhead)
        )
    return join(*parts)


def _tub(design: Design, sill: Floats) -> Mesh:
    x, y, z = sill.T
    middle = (z[0] + z[-1]) / 2
    x = x * (1 - DOOR_THICKNESS / x.max())
    z = middle + (z - middle) * (1 - DOOR_THICKNESS / (z[-1] - middle))
    hip = design.driver[1]
    heights = (y - 0.012, y - 0.11, hip + 0.06, design.floor)
    rings = [sill, *(points(x, height, z) for height in heights), points(0, design.floor, z)]
    cells = np.zeros((len(rings) - 1, len(sill) - 1), dtype=np.intp)
    cells[2] = 1
    return half_shell(rings, [TRIM, design.upholstery], cells)


def _dashboard(design: Design, sill: Floats) -> Mesh:
    _, hip_y, hip_z = design.driver
    cowl = sill[PILLAR:]
    x = cowl[:, 0] * (1 - 0.02 / cowl[0, 0])
    y = hip_y + DASH_RISE - 0.03 * (x / x[0]) ** 2
    z = hip_z + DASH_REACH - 0.05 * (x / x[0]) ** 4
    # Drop and depth from the brow: over the vents, a bright strip, and the knee panel.
    profile = (
        (-0.008, 0.07),
        (0.005, 0.015),
        (0.035, 0),
        (0.115, 0),
        (0.125, -0.004),
        (0.2, 0.02),
        (0.27, 0.14),
    )
    rows = [cowl, *(points(x, y - drop, z + depth) for drop, depth in profile)]
    rows += [points(x, height, hip_z + FOOTWELL) for height in (hip_y + 0.1, design.floor)]
    cells = np.zeros((len(rows) - 1, len(cowl) - 1), dtype=np.intp)
    cells[4], cells[5:7] = 1, 2
    dashboard = half_shell(rows, [TRIM, ALLOY, design.upholstery], cells)
    top = hip_y + DASH_RISE - 0.065
    vent = between("x", x[0] - 0.2, x[0] - 0.08) & between("y", top - 0.055, top) & below("z", z[-1] + 0.02)
    slats = [(TRIM, between("y", top - drop - 0.005, top - drop) & vent) for drop in (0.015, 0.035)]
    return dashboard.marked(*slats, (BLACK, vent))


def _door_fittings(hip: Point, door: float) -> Mesh:
    _, y, z = hip
    armrest = block((0.09, 0.05, 0.5), TRIM, 0.02).moved(door - 0.015, y + 0.19, z + 0.2)
    return join(armrest, tube([(door - 0.008, y + 0.29, z + reach) for reach in (0.42, 0.53)], 0.012, ALLOY))


def _seat(design: Design, hip: Point, width: float) -> Mesh:
    x, y, z = hip
    cloth = design.upholstery
    cushion = block((width, 0.14, 0.54), cloth, 0.045).turned("x", -0.1).moved(x, y - 0.14, z + 0.11)
    depth = y - 0.18 - design.floor
    base = block((width - 0.08, depth, 0.44), TRIM, 0.01).moved(x, design.floor + depth / 2, z + 0.08)
    back = block((width, 0.58, 0.13), cloth, 0.05).moved(y=0.27)
    # The headrest stays below the eye, so that the driver can look back over it.
    rest = block((0.23, 0.15, 0.09), cloth, 0.03).moved(y=0.655)
    posts = tube([(0.06, 0.55, 0), (0.06, 0.6, 0)], 0.007, ALLOY, 3).paired()
    return join(cushion, base, join(back, rest, posts).turned("x", -RECLINE).moved(x, y - 0.1, z - 0.17))


def _bench(design: Design, hip: Point, door: float) -> Mesh:
    _, y, z = hip
    cloth = design.upholstery
    cushion = block((2 * door, 0.2, 0.52), cloth, 0.045).moved(y=y - 0.17, z=z + 0.1)
    back = block((2 * door - 0.04, 0.6, 0.12), cloth, 0.05).moved(y=0.28)
    rest = block((0.23, 0.15, 0.09), cloth, 0.035).moved(hip[0], 0.64, 0.01)
    return join(cushion, join(back, rest).turned("x", -RECLINE).moved(y=y - 0.1, z=z - 0.17)).left_half()


def _shelf(sill: Floats, front: float) -> Mesh:
    """The cover over the boot."""
    edge = sill * (0.98, 1, 1) - (0, 0.03, -0.03)
    return loft([edge, edge * (0, 1, 1)], TRIM, closed=False).without(above("z", front + 0.04))


def _bulkhead(design: Design, grid: Floats, z: float) -> Mesh:
    x, y = np.array([[np.interp(z, ring[:, 2], ring[:, axis]) for ring in grid[SILL:]] for axis in (0, 1)])
    edge = points(np.append(x[0], x) * 0.98, np.append(design.floor, y - 0.016), z)
    wall = loft([edge, edge * (0, 1, 1)], TRIM, closed=False)
    return wall.painted(design.upholstery, between("y", y[0], y[HEADER - SILL] - 0.08) & below("x", 0.66))
