"""The star and bars of United States military aircraft."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.lofting import oval, superellipse
from ..geometry.mesh import Mesh
from ..geometry.regions import Region, prism
from .finishes import BLUE, WHITE


def with_star(skin: Mesh, axes: str, centre: tuple[float, float], radius: float, side: Region) -> Mesh:
    """The star and bars, with the bars along the first of `axes`."""

    def shape(outline: ArrayLike) -> Region:
        return prism(axes, np.asarray(outline) * radius + centre) & side

    square = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    tips = superellipse(np.pi / 2 + np.arange(5) * 2 * np.pi / 5) * 0.92
    # Three triangles, each across two tips and the notch that faces them, cover a pentagram.
    notches = -0.382 * tips
    star = [(WHITE, shape([tips[n - 1], tips[n + 1], notches[n]])) for n in range(3)]
    bars = [(WHITE, shape(square * (1.78, 0.24))), (BLUE, shape(square * (1.9, 0.36)))]
    return skin.marked(*star, (BLUE, shape(oval(18))), *bars)
