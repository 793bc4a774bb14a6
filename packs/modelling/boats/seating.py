"""Seats, placed by the hip of whoever sits in them."""

from collections.abc import Sequence

from ..geometry.facets import bars
from ..geometry.mesh import Mesh, join
from ..geometry.solids import block
from ..materials import Material
from .finishes import GREY

Point = tuple[float, float, float]

# The hip above the deck, with the heels resting on it.
SITTING = 0.42


def seats(hips: Sequence[Point], cloth: Material, height: float = SITTING) -> Mesh:
    """A seat facing forward under each hip, on a post that reaches `height` below it."""
    cushion = block((0.56, 0.1, 0.48), cloth, 0.03).moved(y=-0.13, z=0.07)
    back = block((0.56, 0.52, 0.08), cloth, 0.03).turned("x", -0.14).moved(y=0.16, z=-0.2)
    seat = join(cushion, back, bars((0, -height, 0.03), (0, -0.16, 0.03), 0.07, GREY))
    return join(*(seat.moved(*hip) for hip in hips))


def rows(xs: Sequence[float], deck: float, zs: Sequence[float]) -> list[Point]:
    """Hips in rows across a deck, with each of `xs` to port and to starboard."""
    return [(side * x, deck + SITTING, z) for z in zs for x in xs for side in (1, -1)]
