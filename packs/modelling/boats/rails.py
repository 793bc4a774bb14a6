"""Guard rails."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.facets import bars
from ..geometry.mesh import Mesh, join
from ..materials import Material
from .deckhouse import Plan
from .finishes import IVORY


def railing(
    path: ArrayLike, height: float = 1.0, radius: float = 0.03, pitch: float = 1.6, material: Material = IVORY
) -> Mesh:
    """Two bars on stanchions at most `pitch` apart, along points on a deck."""
    corners, up = np.asarray(path, dtype=float), np.array([0, height, 0])
    legs = [
        np.linspace(a, b, int(np.ceil(np.linalg.norm(b - a) / pitch)), endpoint=False)
        for a, b in pairwise(corners)
    ]
    feet = np.vstack([*legs, corners[-1]])
    runs = [bars(corners[:-1] + up * share, corners[1:] + up * share, radius, material) for share in (0.5, 1)]
    return join(bars(feet, feet + up, radius, material), *runs)


def railing_round(plan: Plan, y: float, radius: float = 0.03) -> Mesh:
    """A rail round a deck, open at the front so that it does not cross the view from the helm."""
    return railing(plan.grown(-0.08).ring(y)[2:], radius=radius, pitch=55 * radius)
