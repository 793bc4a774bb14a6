"""Flying surfaces, split along a hinge line into fixed and moving panels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.lofting import loft, points
from ..geometry.mesh import Mesh
from ..geometry.regions import Floats
from ..materials import Material

HINGE_GAP = 0.012


class Rib(NamedTuple):
    """One section of a wing: its distance from the root, the z of three lines, and its thickness."""

    span: float
    leading: float
    hinge: float
    trailing: float
    thickness: float


@dataclass(frozen=True)
class Wing:
    """A left wing that runs along +X, straight-edged between its ribs."""

    ribs: tuple[Rib, ...]
    root_height: float = 0.0
    dihedral: float = 0.0

    def whole(self, inner: float, outer: float, material: Material) -> Mesh:
        """A stretch with no control surface."""
        rings = [self._ring(rib, rib.leading, rib.trailing, 7) for rib in self._ribs(inner, outer)]
        return loft(rings, material, capped=True)

    def fixed(self, inner: float, outer: float, material: Material) -> Mesh:
        """The panel ahead of the hinge."""
        rings = [self._ring(rib, rib.leading, rib.hinge, 7) for rib in self._ribs(inner, outer)]
        return loft(rings, material, capped=True)

    def moving(self, inner: float, outer: float, material: Material) -> Mesh:
        """The panel behind the hinge, a little clear of its neighbours so that its outline shows."""
        ribs = self._ribs(inner + HINGE_GAP, outer - HINGE_GAP)
        rings = [self._ring(rib, rib.hinge - HINGE_GAP, rib.trailing, 2) for rib in ribs]
        return loft(rings, material, capped=True)

    def hinge(self, inner: float, outer: float) -> tuple[float, float, float]:
        """The middle of a panel's hinge line."""
        rib = self._rib((inner + outer) / 2)
        return rib.span, self.height(rib.span), rib.hinge

    def height(self, span: float) -> float:
        """The y of the chord line."""
        return self.root_height + span * float(np.tan(self.dihedral))

    def _rib(self, span: float) -> Rib:
        columns = np.transpose(self.ribs)
        return Rib(*(float(np.interp(span, columns[0], column)) for column in columns))

    def _ribs(self, inner: float, outer: float) -> list[Rib]:
        return [self._rib(inner), *(rib for rib in self.ribs if inner < rib.span < outer), self._rib(outer)]

    def _ring(self, rib: Rib, front: float, back: float, count: int) -> Floats:
        # Squaring crowds the points towards the front, where the section curves most.
        z = front + (back - front) * np.linspace(0, 1, count) ** 2
        half = rib.thickness / 2 * _laminar_section((rib.leading - z) / (rib.leading - rib.trailing))
        return points(rib.span, self.height(rib.span) + np.append(half, -half[::-1]), np.append(z, z[::-1]))


def _laminar_section(chord: Floats) -> Floats:
    """Relative thickness √s·(1 − s^1.5), greatest at 40% of the chord as on a laminar-flow aerofoil."""
    share = np.clip(chord, 0, 1)
    return np.asarray(np.sqrt(share) * (1 - share**1.5) / 0.4725)
