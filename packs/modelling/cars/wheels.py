"""Tyres and rims."""

import numpy as np

from ..geometry.lofting import loft, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.solids import lathe
from ..materials import ALLOY, RUBBER
from .design import Design

SIDES = 20


def wheels(design: Design) -> list[Part]:
    """The four wheels, each pivoted at its hub."""
    wheel = _wheel(design)
    parts = []
    for axle, z in zip(("rear", "front"), design.axles, strict=True):
        hub = (design.size.track / 2, design.size.wheel_radius, z)
        left = Part(f"wheel_{axle}_left", wheel.moved(*hub), hub)
        parts += [left, left.mirrored(f"wheel_{axle}_right")]
    return parts


def _wheel(design: Design) -> Mesh:
    """A left wheel centred on the origin, as wide as just fits under its arch."""
    radius = design.size.wheel_radius
    face, rim = (design.size.width - design.size.track) / 2 - 0.016, design.rim * radius
    tread = [(-face, 0), (-face, radius), (0.7 * face, radius)]
    tyre = lathe([*tread, (face, 0.92 * radius), (face, rim), (0.3 * face, 0)], RUBBER, SIDES)
    lip = lathe([(face, rim + 0.008), (face + 0.006, rim - 0.006), (face - 0.02, rim - 0.02)], ALLOY, SIDES)
    hub = lathe([(face - 0.04, 0.075), (face, 0.055), (face + 0.004, 0)], ALLOY, 10)
    u, v = np.array([(-0.03, -1), (0, -0.6), (0, 0.6), (-0.03, 1)]).T
    rings = [points(face - 0.002 + u, y, width * v) for y, width in ((0.03, 0.026), (rim - 0.008, 0.03))]
    spoke = loft(rings, ALLOY, closed=False)
    angles = np.linspace(0, 2 * np.pi, design.spokes, endpoint=False)
    return join(tyre, lip, hub, *(spoke.turned("x", angle) for angle in angles))
