"""Deckhouses and decks above the hull, from their plans."""

from typing import NamedTuple

import numpy as np

from ..geometry.facets import Span, facets, solid, wall_quads
from ..geometry.lofting import points
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats
from ..materials import DARK_GLASS, Material
from .finishes import IVORY


class Plan(NamedTuple):
    """A rectangle on the centre line, with its front corners cut off."""

    half_width: float
    back: float
    front: float
    corner: float = 0.3

    def grown(self, margin: float) -> "Plan":
        """The plan with a border."""
        return Plan(self.half_width + margin, self.back - margin, self.front + margin, self.corner)

    def ring(self, y: float) -> Floats:
        """The corners at a height, anticlockwise from above, starting with the front wall."""
        side, nose, shoulder = self.half_width, self.half_width - self.corner, self.front - self.corner
        z = [self.front, self.front, shoulder, self.back, self.back, shoulder]
        return points([-nose, nose, side, side, -side, -side], y, z)


class Glazing(NamedTuple):
    """A row of dark windows. Heights are shares of the storey's, and `width` is a share of `pitch`."""

    pitch: float
    width: float
    sill: float
    head: float


CABINS = Glazing(1.9, 0.36, 0.46, 0.74)
SALOON = Glazing(1.7, 0.84, 0.38, 0.8)


def deckhouse(plan: Plan, y: Span, glazing: Glazing, roof: Material = IVORY, rake: float = 0.0) -> Mesh:
    """One storey, whose front leans back by `rake`. Windows are let into the walls, so none flickers."""
    low, high = plan.ring(y[0]), plan._replace(front=plan.front - rake).ring(y[1])
    sill, head = (low + (high - low) * share for share in (glazing.sill, glazing.head))
    plain = facets([wall_quads(low, sill), wall_quads(head, high)], IVORY)
    return join(plain, *(_windows(wall, glazing) for wall in wall_quads(sill, head)), facets(high, roof))


def slab(plan: Plan, y: Span, edge: Material, top: Material | None = None) -> Mesh:
    """A deck or a roof."""
    return solid(plan.ring(y[0]), plan.ring(y[1]), edge, top)


def divided(wall: Floats, shares: Floats) -> Floats:
    """The quads that a wall falls into when it is cut upright at shares of its length."""
    low, high = (start + shares[:, None] * (end - start) for start, end in (wall[[0, 1]], wall[[3, 2]]))
    return wall_quads(low, high)[:-1]


def _windows(wall: Floats, glazing: Glazing) -> Mesh:
    count = round(float(np.linalg.norm(wall[1] - wall[0])) / glazing.pitch)
    edges = (np.arange(count)[:, None] + 0.5 + np.array([-0.5, 0.5]) * glazing.width) / max(count, 1)
    quads = divided(wall, np.concatenate([[0], edges.ravel(), [1]]))
    return join(facets(quads[::2], IVORY), facets(quads[1::2], DARK_GLASS))
