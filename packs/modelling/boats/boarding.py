"""Where people come aboard, on the left half of a hull."""

import numpy as np

from ..geometry.facets import box
from ..geometry.mesh import Mesh, join
from ..geometry.regions import above, between
from .finishes import IVORY, SOOT, YELLOW
from .seating import Point

HALF_WIDTH = 0.7


def with_gate(half: Mesh, sill: Point, height: float) -> Mesh:
    """A gap in the bulwark between yellow posts, with a step that reaches the full beam."""
    x, y, z = sill
    # The side is cut away behind the step and the posts too, since faces in one plane flicker.
    gap = between("z", z - HALF_WIDTH - 0.08, z + HALF_WIDTH + 0.08)
    opened = half.without(gap & above("y", y - 0.2) & above("x", x - 0.64))
    step = box((x - 0.9, x), (y - 0.2, y + 0.04), (z - HALF_WIDTH, z + HALF_WIDTH), YELLOW)
    post = box((x - 0.64, x), (y - 0.2, y + height), (z - 0.08, z + 0.08), YELLOW)
    return join(opened, step, post.moved(z=-HALF_WIDTH), post.moved(z=HALF_WIDTH))


def with_side_door(half: Mesh, sill: Point, deck: float) -> Mesh:
    """A pilot's door in a yellow frame, and a ladder from it to the deck, both flush with the side."""
    x, y, z = sill
    side = above("x", x - 0.1)
    door = side & between("z", z - HALF_WIDTH, z + HALF_WIDTH) & between("y", y, y + 2.2)
    ladder = side & between("z", z + 1.3, z + 2.0) & between("y", y, deck)
    gaps = [ladder.shrunk(0.08) & between("y", low, low + 0.32) for low in np.arange(y + 0.08, deck, 0.4)]
    return half.marked((SOOT, door), (YELLOW, door.shrunk(-0.25)), (IVORY, ladder)).painted(SOOT, *gaps)
