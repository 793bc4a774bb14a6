"""A hollow wheelhouse or bridge, glazed all round."""

from typing import NamedTuple

import numpy as np

from ..cars.finishes import GLASS_INSIDE, GLASS_OUTSIDE, HEADLINING, TRIM
from ..geometry.facets import bars, facets, wall_quads
from ..geometry.lining import lining
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Floats
from ..materials import Material
from .deckhouse import Plan, divided, slab
from .finishes import IVORY, NAVY, WOOD
from .helm import console, console_parts, wheel
from .seating import Point, seats

# Heights above the floor. The chair is tall, so that the bow shows over the sill.
HIP, SILL, HEAD, CEILING, ROOF = 0.8, 0.95, 2.05, 2.2, 2.36
# From the helmsman's hip to the front wall.
REACH = 1.25
# The windows lean out at the top, as real ones do against reflections.
LEAN = 0.16
PANE_WIDTH = 1.7


class Wheelhouse(NamedTuple):
    """Where a wheelhouse stands, and the colour of its roof's edge."""

    plan: Plan
    floor: float
    trim: Material

    @property
    def hip(self) -> Point:
        """The helmsman's."""
        return (0.0, self.floor + HIP, self.plan.front - REACH)

    @property
    def desk(self) -> float:
        """Half the width of its console."""
        return min(self.plan.half_width - self.plan.corner, 1.6)

    @property
    def roof(self) -> float:
        """The height of its top."""
        return self.floor + ROOF


def with_wheelhouse(body: Mesh, house: Wheelhouse) -> list[Part]:
    """A craft's nodes: its body with the wheelhouse on it, `windows`, and the controls."""
    walls = wall_quads(*_rings(house, SILL, HEAD))
    panes = np.vstack([_panes(wall) for wall in walls])
    glass = facets(panes, GLASS_OUTSIDE)
    frames = bars(panes[:, 0], panes[:, 3], 0.035, IVORY)
    return [
        Part("body", join(body, _shell(house), frames, _interior(house))),
        Part("windows", join(glass, lining(glass, 0.002, GLASS_INSIDE))),
        wheel(house.hip),
        *console_parts(house.hip, house.desk),
    ]


def _rings(house: Wheelhouse, *heights: float, margin: float = 0.0) -> list[Floats]:
    return [house.plan.grown(margin + LEAN * (y > SILL)).ring(house.floor + y) for y in heights]


def _panes(wall: Floats) -> Floats:
    """An odd number, so that no frame stands straight ahead of the helm."""
    count = 2 * int(np.linalg.norm(wall[1] - wall[0]) / PANE_WIDTH / 2) + 1
    return divided(wall, np.linspace(0, 1, count + 1))


def _walls(house: Wheelhouse, margin: float, material: Material) -> Mesh:
    spans = ((0, SILL), (HEAD, CEILING))
    return facets([wall_quads(*_rings(house, *span, margin=margin)) for span in spans], material)


def _shell(house: Wheelhouse) -> Mesh:
    roof = slab(house.plan.grown(LEAN + 0.18), (house.floor + CEILING, house.roof), house.trim, IVORY)
    return join(_walls(house, 0, IVORY), roof)


def _interior(house: Wheelhouse) -> Mesh:
    thickness = 0.07
    floor, ceiling = _rings(house, 0.05, CEILING - 0.05, margin=-thickness)
    ledges = wall_quads(*(np.array(_rings(house, SILL, HEAD, margin=margin)) for margin in (0, -thickness)))
    return join(
        _walls(house, -thickness, HEADLINING),
        facets(ledges, TRIM),
        facets(floor, WOOD),
        facets(ceiling[::-1], HEADLINING),
        console(house.hip, house.floor, house.desk, REACH - thickness),
        seats([house.hip], NAVY, HIP),
    )
