"""What is bolted to the outside of the left half."""

import numpy as np

from ..geometry.lofting import faired, half_shell, loft, points
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats, chamfered
from ..geometry.solids import block, tube
from ..materials import ALLOY, BLACK
from .cabin import HEADER, PILLAR, SILL
from .design import Design
from .surfaces import FINE, RAIL_HEIGHT, half_width, roof_height


def fittings(design: Design, cabin_grid: Floats) -> Mesh:
    """A mirror and door handles, and the roof rail and spoiler of a car that has them."""
    parts = [_door_mirror(design, cabin_grid), *_handles(design)]
    if design.roof_rails:
        parts.append(_roof_rail(design, cabin_grid[HEADER, PILLAR, 0] - 0.08))
    if design.spoiler:
        parts.append(_spoiler(design, cabin_grid))
    return join(*parts)


def _door_mirror(design: Design, cabin_grid: Floats) -> Mesh:
    """A mirror at the foot of the windscreen pillar. Working cars have tall black ones."""
    x, y, z = cabin_grid[SILL, PILLAR]
    working = design.bed or design.bulkhead is not None
    height, finish = (0.18, BLACK) if working else (0.11, design.paint)
    shell = block((0.16, height, 0.07), finish, 0.022)
    u, v = chamfered(np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (0.064, height / 2 - 0.016), 0.012).T
    glass = points(u, v, -0.037)
    housing = join(shell, loft([glass, glass * (0, 0, 1)], ALLOY))
    stalk = tube([(x, y - 0.005, z - 0.06), (x + 0.11, y + 0.025, z - 0.06)], 0.016, BLACK)
    return join(housing.turned("y", 0.2).moved(x + 0.13, y + height / 2 + 0.005, z - 0.065), stalk)


def _handles(design: Design) -> list[Mesh]:
    places = [design.doors[1] + 0.16]
    if design.bulkhead is not None:
        places.append(design.doors[1] - 0.16)
    elif design.rear_seat:
        places.append(design.rear_seat[2] - 0.05)
    handle = block((0.04, 0.03, 0.17), BLACK if design.bulkhead is not None else ALLOY, 0.01)
    (belt,) = faired(design.body.belt_line, places)
    return [handle.moved(half_width(design) - 0.005, y - 0.13, z) for y, z in zip(belt, places, strict=True)]


def _roof_rail(design: Design, x: float) -> Mesh:
    rear, front = design.cabin.top
    z = np.interp([0, 0.06, 0.3, 0.5, 0.7, 0.94, 1], [0, 1], [rear + 0.2, front - 0.4])
    lift = RAIL_HEIGHT * np.array([-0.3, *[0.7] * 5, -0.3])
    return tube(points(x, roof_height(design, np.array(x), z) + lift, z), 0.016, ALLOY)


def _spoiler(design: Design, cabin_grid: Floats) -> Mesh:
    """The roof, drawn out over the rear screen."""
    columns = FINE.end + FINE.corner
    under, over = cabin_grid[[HEADER, HEADER + len(FINE.roof_levels)], :columns]
    reach = np.interp(np.arange(columns), [FINE.end, columns - 1], [1, 0])[:, None]
    tip = under + reach * (0, 0.035, -0.11)
    return half_shell([under, tip, tip + reach * (0, 0.018, 0), over], [design.paint])
