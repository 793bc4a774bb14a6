"""The stand-in that is drawn for a car in the distance, hundreds at a time."""

import numpy as np

from ..geometry.lofting import half_shell, loft, oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Region, above, below, between
from ..materials import ALLOY, Material
from .cabin import LOAD_DOOR_WINDOW
from .design import Design, Outline
from .finishes import TAIL_LAMP
from .markings import on_nose, on_tail
from .surfaces import COARSE, SHOULDER, body_grid, cabin_grid, half_width

# Each material costs a draw call, so glass shares one with tyres, and headlamps one with rims.
DARK = Material("dark_glass", 0x161B21, roughness=0.4)
WHEEL_SIDES = 8


def stand_in(design: Design) -> list[Part]:
    """One node of a few hundred triangles."""
    wheels = (_wheel(design).moved(y=design.size.wheel_radius, z=axle) for axle in design.axles)
    return [Part("body", join(_body(design), _cabin(design), *wheels).paired())]


def _body(design: Design) -> Mesh:
    grid = body_grid(design, COARSE)
    # Room for the wheels to stand proud of the sides, which have no arches.
    grid[..., 0] *= 1 - 0.015 / half_width(design)
    face = design.face
    layers = [
        (ALLOY, _box(face.headlamp) & on_nose(design)),
        (DARK, _box(face.grille) & on_nose(design)),
        (TAIL_LAMP, _box(face.tail_lamp) & on_tail(design)),
    ]
    if design.bed:
        deck = above("y", design.body.belt_line[0][1] - 0.03) & below("x", half_width(design) - 2 * SHOULDER)
        layers.append((DARK, between("z", *design.bed) & deck))
    cells = np.zeros((len(grid) - 1, grid.shape[1] - 1), dtype=np.intp)
    cells[0] = 1
    return half_shell(grid, [design.paint, DARK], cells).marked(*layers)


def _cabin(design: Design) -> Mesh:
    grid = cabin_grid(design, COARSE)
    # The sides are two cells long: a panel up to the last window, then the glass.
    foot, top = design.cabin.glass_end
    for ring, end in zip(grid, (foot, top, top), strict=False):
        ring[3] = [np.interp(end, ring[:, 2], ring[:, axis]) for axis in range(3)]
    cells = np.zeros((len(grid) - 1, grid.shape[1] - 1), dtype=np.intp)
    cells[0, [3, -1]] = 1
    cells[0, 0] = design.bulkhead is None
    shell = half_shell(grid, [design.paint, DARK], cells)
    if design.bulkhead is not None:
        shell = shell.painted(DARK, _box(LOAD_DOOR_WINDOW) & on_tail(design))
    pillars = [between("z", z - 0.07, z + 0.01) for z in design.cabin.pillars]
    glass = shell.only(DARK)
    return join(shell.only(design.paint), glass.painted(design.paint, *pillars) if pillars else glass)


def _wheel(design: Design) -> Mesh:
    size = design.size
    u, v = oval(WHEEL_SIDES).T * size.wheel_radius
    side, rim = size.width / 2, 0.9 * design.rim
    back, face, hub = points(size.track - side, u, v), points(side, u, v), points(side, rim * u, rim * v)
    # Fans from a corner take fewer triangles than fans from the middle.
    first = [0] * WHEEL_SIDES
    return join(loft([back[first], back, face, hub], DARK), loft([hub, hub[first]], ALLOY))


def _box(outline: Outline) -> Region:
    """A rectangle of about the same area, which cuts fewer triangles."""
    (left, low), (right, high) = np.min(outline, axis=0), np.max(outline, axis=0)
    trim = 0.1 * (high - low)
    return between("x", left, right) & between("y", low + trim, high - trim)
