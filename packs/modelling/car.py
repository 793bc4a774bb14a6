"""The shell and wheels of a car, from its dimensions. The origin is on the ground between the axles."""

from dataclasses import dataclass

import numpy as np

from .lofting import both_sides, faired, loft, oval, points
from .materials import ALLOY, BLACK, RUBBER, Material
from .mesh import Mesh, Part, join
from .regions import Floats, above, below, prism
from .solids import lathe

ARCH_GAP = 0.05
TYRE_WIDTH = 0.23
SPOKES = 5
CORNER_SQUARENESS = 3.0

# Share of the height from sill to belt line, share of the width, and the setback of nose and tail in
# metres. The widest levels are the bumpers, and the last ones close over as bonnet and boot lid.
BODY_LEVELS = (
    (0.00, 0.93, 0.10, 0.20),
    (0.10, 0.975, 0.03, 0.09),
    (0.28, 0.995, 0.00, 0.01),
    (0.45, 1.00, 0.00, 0.00),
    (0.50, 1.00, 0.005, 0.015),
    (0.53, 1.00, 0.015, 0.07),
    (0.76, 0.995, 0.05, 0.08),
    (0.90, 0.975, 0.09, 0.10),
    (0.97, 0.945, 0.14, 0.085),
    (1.01, 0.89, 0.21, 0.13),
    (1.05, 0.68, 0.28, 0.20),
    (1.08, 0.35, 0.34, 0.26),
    (1.09, 0.00, 0.38, 0.30),
)
# Share of the height from belt line to roof, share of the width, and how far each screen has leaned in.
CABIN_LEVELS = (
    (-0.08, 0.91, -0.06),
    (0.25, 0.865, 0.24),
    (0.55, 0.80, 0.55),
    (0.78, 0.735, 0.83),
    (0.88, 0.69, 0.99),
    (0.94, 0.61, 1.14),
    (0.98, 0.38, 1.3),
    (1.00, 0.00, 1.45),
)


@dataclass(frozen=True)
class CarShape:
    """A car's dimensions in metres."""

    length: float
    width: float
    height: float
    wheelbase: float
    track: float
    wheel_radius: float
    front_overhang: float
    sill: float
    belt_line: tuple[tuple[float, float], ...]  # (z, y) from tail to nose
    cabin: tuple[float, float]  # z at the foot of the rear screen and of the windscreen
    roof: tuple[float, float]  # z at the top of each

    @property
    def nose(self) -> float:
        return self.wheelbase / 2 + self.front_overhang

    @property
    def tail(self) -> float:
        return self.nose - self.length


def lower_body(shape: CarShape, paint: Material) -> Mesh:
    """The left half of the body below the windows, with its floor and wheel arches."""
    levels = [_body_level(shape, *level) for level in BODY_LEVELS]
    body = join(loft(levels, paint), loft([levels[0], levels[0] * (0, 1, 1)], BLACK)).left_half()
    for axle in (-shape.wheelbase / 2, shape.wheelbase / 2):
        body = _with_arch(body, shape, axle, paint)
    return body


def cabin(shape: CarShape, paint: Material) -> Mesh:
    """The left half of the roof and pillars, ready for windows to be painted on."""
    return loft([_cabin_level(shape, *level) for level in CABIN_LEVELS], paint).left_half()


def wheels(shape: CarShape) -> list[Part]:
    """The four wheels, each pivoted at its hub."""
    wheel = _wheel(shape.wheel_radius)
    parts = []
    for axle, z in (("front", shape.wheelbase / 2), ("rear", -shape.wheelbase / 2)):
        hub = (shape.track / 2, shape.wheel_radius, z)
        left = Part(f"wheel_{axle}_left", wheel.moved(*hub), hub)
        parts += [left, left.mirrored(f"wheel_{axle}_right")]
    return parts


def _plan(half_width: float, rear: float, front: float, corner: float) -> Floats:
    """An outline seen from above: straight sides, and ends rounded over a length of `corner`."""
    if half_width == 0:
        # A ridge ends in points: rounded ends would fold into slivers that dent the shading.
        corner = 0
    across = np.sin(np.linspace(0, np.pi / 2, 10))
    depth = (1 - across**CORNER_SQUARENESS) ** (1 / CORNER_SQUARENESS)
    side = np.linspace(rear + corner, front - corner, 9)[1:-1]
    x = np.concatenate([across, np.ones_like(side), across[::-1]]) * half_width
    z = np.concatenate([rear + corner * (1 - depth), side, front - corner * (1 - depth[::-1])])
    return both_sides(points(x, 0, z))[:-1]


def _body_level(shape: CarShape, rise: float, width: float, nose_back: float, tail_back: float) -> Floats:
    ring = _plan(width * shape.width / 2, shape.tail + tail_back, shape.nose - nose_back, corner=0.52)
    (belt,) = faired(shape.belt_line, ring[:, 2])
    ring[:, 1] = shape.sill + rise * (belt - shape.sill)
    return ring


def _cabin_level(shape: CarShape, rise: float, width: float, lean: float) -> Floats:
    rear, front = (foot + lean * (top - foot) for foot, top in zip(shape.cabin, shape.roof, strict=True))
    ring = _plan(width * shape.width / 2, rear, front, corner=min(0.36, (front - rear) / 4))
    (belt,) = faired(shape.belt_line, ring[:, 2])
    from_middle = (ring[:, 2] - np.mean(shape.roof)) / (shape.roof[1] - shape.roof[0])
    roof = shape.height - 0.08 * from_middle**2
    ring[:, 1] = belt + rise * (roof - belt)
    return ring


def _with_arch(body: Mesh, shape: CarShape, axle: float, paint: Material) -> Mesh:
    radius, side = shape.wheel_radius + ARCH_GAP, shape.width / 2
    inner = shape.track / 2 - 1.5 * TYRE_WIDTH
    opening = prism("zy", oval(20) * radius + (axle, shape.wheel_radius)) & above("x", inner)
    well = lathe([(inner, 0), (inner, radius), (side - 0.02, radius)], BLACK)
    lip = lathe([(side - 0.03, radius - 0.005), (side, radius), (side, radius + 0.02)], paint)
    flare = lathe([(side, radius + 0.02), (side - 0.04, radius + 0.07)], paint)
    arch = join(well, lip, flare).moved(y=shape.wheel_radius, z=axle).without(below("y", shape.sill))
    return join(body.without(opening), arch)


def _wheel(radius: float) -> Mesh:
    """A left wheel centred on the origin."""
    face, rim = TYRE_WIDTH / 2, 0.7 * radius
    tread = [(-face, 0.92 * radius), (-0.7 * face, radius), (0.7 * face, radius), (face, 0.92 * radius)]
    tyre = lathe([(-face, 0), *tread, (face, rim), (0.4 * face, rim), (0.4 * face, 0)], RUBBER, 24)
    lip = lathe([(face, rim + 0.008), (face + 0.006, rim - 0.008), (face - 0.03, rim - 0.02)], ALLOY, 24)
    hub = lathe([(face - 0.04, 0.065), (face, 0.055), (face + 0.004, 0)], ALLOY, 10)
    u, v = oval(4).T
    rings = [points(face - 0.018 + 0.018 * u, y, width * v) for y, width in ((0.03, 0.04), (rim, 0.028))]
    spoke = loft(rings, ALLOY)
    return join(tyre, lip, hub, *(spoke.turned("x", 2 * np.pi * n / SPOKES) for n in range(SPOKES)))
