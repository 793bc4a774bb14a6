"""Streamlined bodies along Z: fuselages, canopies and nacelles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.lofting import faired, loft, points, superellipse
from ..geometry.mesh import Mesh
from ..geometry.regions import Floats
from ..materials import Material

# z, half-width, y of the underside, y of the top.
Sections = tuple[tuple[float, float, float, float], ...]


@dataclass(frozen=True)
class Pod:
    """A body through sections that run from tail to nose. A `blunt` one closes to a round nose."""

    sections: Sections
    squareness: float = 2.0
    blunt: bool = False

    def skin(self, material: Material, stations: int, sides: int) -> Mesh:
        """The closed surface."""
        ends = self._eased([self.sections[0][0], self.sections[-1][0]])
        angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        along = np.linspace(ends[0], ends[1], stations)
        z = self.sections[-1][0] - along**2 if self.blunt else along
        return loft(self.at(z[:, None], angles), material, capped=True)

    def at(self, z: ArrayLike, angles: ArrayLike) -> Floats:
        """Points on the surface, at angles from the left side over the top."""
        table = np.array(self.sections)
        table[:, 0] = self._eased(table[:, 0])
        width, bottom, top = faired(table, self._eased(z).ravel()).reshape(3, *np.shape(z))
        u, v = superellipse(angles, self.squareness).T
        return points(width * u, bottom + (top - bottom) * (v + 1) / 2, z)

    def _eased(self, z: ArrayLike) -> Floats:
        """A round nose widens as the root of the distance from its tip, so it is faired against that root."""
        along = np.asarray(z, dtype=float)
        return np.asarray(-np.sqrt(self.sections[-1][0] - along)) if self.blunt else along
