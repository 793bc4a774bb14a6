"""A whole car, inside and out."""

from ..geometry.mesh import Part, join
from .body import clear_of_wheels, lower_body
from .cabin import greenhouse
from .controls import dials, instruments, steering
from .design import Design
from .fittings import fittings
from .interior import interior
from .surfaces import FINE, cabin_grid
from .wheels import wheels


def car(design: Design) -> list[Part]:
    """The body, windows, wheels, steering wheel and dials."""
    grid = cabin_grid(design, FINE)
    roof, glass = greenhouse(design, grid)
    inside = clear_of_wheels(design, interior(design, grid))
    half = join(lower_body(design, grid[0]), fittings(design, grid), inside)
    return [
        Part("body", join(half.paired(), roof, instruments(design, grid))),
        Part("windows", glass),
        *wheels(design),
        *steering(design),
        *dials(design),
    ]
